/* Sorts a lookup by its tallies. The table's rows are first listed, the used ones before the unused, with the
 * place where each used one's copies start. The outputs are then shared out evenly, however skewed the
 * tallies are. */
#include <string.h>

#include "cpu_fallback/operations.h"

#define ROWS_AN_ITEM 16384

typedef struct {
    uint64_t copies, used_rows;
} totals;

typedef struct {
    const uint32_t *tallies;
    const zk_scalar *table;
    zk_scalar *inputs, *beside;
    uint64_t count, used_rows;
    totals *items; /* of each item, and then of all before it */
    uint32_t *rows, *starts;
} arrange_job;

static arrange_job lay_out(zk_arena *arena, uint64_t count)
{
    arrange_job job = {.count = count};
    job.items = zk_arena_take(arena, zk_div_ceil(count, ROWS_AN_ITEM), sizeof *job.items);
    job.rows = zk_arena_take(arena, count, sizeof *job.rows);
    job.starts = zk_arena_take(arena, count, sizeof *job.starts);
    return job;
}

uint64_t zk_cpu_arrange_scratch(const zk_cpu *cpu, const zk_op *op)
{
    (void)cpu;
    zk_arena arena = {0};
    lay_out(&arena, op->arrange.count);
    return arena.used;
}

static uint64_t end_of(const arrange_job *job, uint64_t item)
{
    return zk_min((item + 1) * ROWS_AN_ITEM, job->count);
}

static void total_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const arrange_job *job = context;
    totals sum = {0};
    for (uint64_t row = item * ROWS_AN_ITEM, end = end_of(job, item); row < end; row++)
        sum.copies += job->tallies[row], sum.used_rows += job->tallies[row] != 0;
    job->items[item] = sum;
}

static void list_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const arrange_job *job = context;
    totals before = job->items[item];
    for (uint64_t row = item * ROWS_AN_ITEM, end = end_of(job, item); row < end; row++) {
        if (job->tallies[row] == 0) {
            job->rows[job->used_rows + row - before.used_rows] = (uint32_t)row;
            continue;
        }
        job->rows[before.used_rows] = (uint32_t)row;
        job->starts[before.used_rows++] = (uint32_t)before.copies;
        before.copies += job->tallies[row];
    }
}

static void fill_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const arrange_job *job = context;
    const uint64_t first = item * ROWS_AN_ITEM;
    uint64_t begun = 0; /* how many used rows start before the place that is being filled */
    for (uint64_t most = job->used_rows; begun < most;) {
        const uint64_t middle = (begun + most) / 2;
        if (job->starts[middle] < first)
            begun = middle + 1;
        else
            most = middle;
    }
    for (uint64_t place = first, end = end_of(job, item); place < end; place++) {
        const bool is_start = begun < job->used_rows && job->starts[begun] == place;
        begun += is_start;
        job->inputs[place] = job->table[job->rows[begun - 1]];
        job->beside[place] = job->table[job->rows[is_start ? begun - 1 : job->used_rows + place - begun]];
    }
}

void zk_cpu_arrange(const zk_cpu *cpu, const zk_op *any, void *scratch)
{
    const zk_arrange_op *op = &any->arrange;
    arrange_job job = lay_out(&(zk_arena){scratch, 0}, op->count);
    job.tallies = zk_view_address(op->tallies, 0), job.table = zk_view_address(op->table, 0);
    job.inputs = zk_view_address(op->inputs, 0), job.beside = zk_view_address(op->beside, 0);
    const uint64_t items = zk_div_ceil(op->count, ROWS_AN_ITEM);
    zk_parallel_for(cpu->threads, items, total_item, &job);

    totals sum = {0};
    for (uint64_t item = 0; item < items; item++) {
        const totals own = job.items[item];
        job.items[item] = sum;
        sum.copies += own.copies, sum.used_rows += own.used_rows;
    }
    if (sum.copies != op->count) {
        memset(job.inputs, 0, op->count * sizeof(zk_scalar));
        memset(job.beside, 0, op->count * sizeof(zk_scalar));
        return;
    }
    job.used_rows = sum.used_rows;
    zk_parallel_for(cpu->threads, items, list_item, &job);
    zk_parallel_for(cpu->threads, items, fill_item, &job);
}
