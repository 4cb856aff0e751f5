/* Counts a lookup's inputs, by a hash table with linear probing that all threads fill and then search. A slot
 * holds the least row that has its element, so equal rows take one slot between them. */
#include <stdatomic.h>
#include <string.h>

#include "core/algebra/words.h"
#include "cpu_fallback/operations.h"

#define EMPTY UINT32_MAX
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define ROWS_AN_ITEM 16384
#define ROWS_A_BATCH 32 /* whose cache misses overlap */
#define PENDING_ROWS 256

typedef struct {
    const zk_scalar *table, *inputs;
    _Atomic uint32_t *slots, *tallies, *missing;
    uint64_t count, slot_count, seed;
} tally_job;

uint64_t zk_cpu_tally_scratch(const zk_cpu *cpu, const zk_op *op)
{
    (void)cpu;
    return zk_tally_slots(&op->tally) * sizeof(uint32_t);
}

static bool are_equal(const zk_scalar *a, const zk_scalar *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static uint32_t read_word(_Atomic uint32_t *word)
{
    return atomic_load_explicit(word, memory_order_relaxed);
}

static void lower(_Atomic uint32_t *word, uint32_t value)
{
    uint32_t seen = read_word(word);
    while (value < seen && !atomic_compare_exchange_weak(word, &seen, value)) continue;
}

/* Gives the first slot to try for each of some elements, and prefetches what trying it will read. */
static void find_homes(uint64_t *homes, const tally_job *job, const zk_scalar *elements, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = job->seed;
        for (unsigned j = 0; j < ZK_SCALAR_WORDS; j++) {
            const zk_u128 product = (zk_u128)(hash ^ elements[i].word[j]) * GOLDEN_RATIO;
            hash = (uint64_t)product ^ (uint64_t)(product >> 64);
        }
        homes[i] = hash & (job->slot_count - 1);
        __builtin_prefetch((const void *)&job->slots[homes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = read_word(&job->slots[homes[i]]);
        if (row != EMPTY) __builtin_prefetch(&job->table[row]);
    }
}

static void clear_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const tally_job *job = context;
    const uint64_t first = item * ROWS_AN_ITEM;
    memset((void *)(job->slots + first), 0xff,
           zk_min(job->slot_count - first, ROWS_AN_ITEM) * sizeof(uint32_t));
}

static void insert(const tally_job *job, uint32_t row, uint64_t slot)
{
    for (;; slot = (slot + 1) & (job->slot_count - 1)) {
        uint32_t held = read_word(&job->slots[slot]);
        if (held == EMPTY && atomic_compare_exchange_strong(&job->slots[slot], &held, row)) return;
        if (are_equal(&job->table[held], &job->table[row])) break;
    }
    lower(&job->slots[slot], row);
}

static void insert_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const tally_job *job = context;
    const uint64_t end = zk_min((item + 1) * ROWS_AN_ITEM, job->count);
    for (uint64_t first = item * ROWS_AN_ITEM; first < end; first += ROWS_A_BATCH) {
        const size_t count = zk_min(end - first, ROWS_A_BATCH);
        const zk_scalar *elements = job->table + first;
        if (first > 0 && memcmp(elements - 1, elements, count * sizeof *elements) == 0)
            continue; /* padding */
        uint64_t homes[ROWS_A_BATCH];
        find_homes(homes, job, elements, count);
        for (size_t i = 0; i < count; i++) insert(job, (uint32_t)(first + i), homes[i]);
    }
}

static uint32_t find(const tally_job *job, const zk_scalar *element, uint64_t slot)
{
    for (;; slot = (slot + 1) & (job->slot_count - 1)) {
        const uint32_t row = read_word(&job->slots[slot]);
        if (row == EMPTY || are_equal(&job->table[row], element)) return row;
    }
}

/* A count that has yet to be added, so that threads do not fight over the tallies of common values. */
typedef struct {
    uint32_t row, count;
} pending_tally;

static void flush(const tally_job *job, pending_tally pending)
{
    if (pending.count)
        atomic_fetch_add_explicit(&job->tallies[pending.row], pending.count, memory_order_relaxed);
}

static void count_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const tally_job *job = context;
    pending_tally pending[PENDING_ROWS] = {0};
    const uint64_t end = zk_min((item + 1) * ROWS_AN_ITEM, job->count);
    for (uint64_t first = item * ROWS_AN_ITEM; first < end; first += ROWS_A_BATCH) {
        const size_t count = zk_min(end - first, ROWS_A_BATCH);
        uint64_t homes[ROWS_A_BATCH];
        find_homes(homes, job, job->inputs + first, count);
        for (size_t i = 0; i < count; i++) {
            const uint32_t row = find(job, &job->inputs[first + i], homes[i]);
            if (row == EMPTY) {
                lower(job->missing, (uint32_t)(first + i));
                continue;
            }
            pending_tally *entry = &pending[row % PENDING_ROWS];
            if (entry->row != row) {
                flush(job, *entry);
                *entry = (pending_tally){row, 0};
                __builtin_prefetch((const void *)&job->tallies[row]);
            }
            entry->count++;
        }
    }
    for (size_t i = 0; i < PENDING_ROWS; i++) flush(job, pending[i]);
}

void zk_cpu_tally(const zk_cpu *cpu, const zk_op *any, void *scratch)
{
    const zk_tally_op *op = &any->tally;
    tally_job job = {
        .table = zk_view_address(op->table, 0),
        .inputs = zk_view_address(op->inputs, 0),
        .slots = scratch,
        .tallies = zk_view_address(op->tallies, 0),
        .missing = zk_view_address(op->missing, 0),
        .count = op->count,
        .slot_count = zk_tally_slots(op),
        .seed = op->seed,
    };
    zk_parallel_for(cpu->threads, zk_div_ceil(job.slot_count, ROWS_AN_ITEM), clear_item, &job);
    zk_parallel_for(cpu->threads, zk_div_ceil(job.count, ROWS_AN_ITEM), insert_item, &job);
    zk_parallel_for(cpu->threads, zk_div_ceil(job.count, ROWS_AN_ITEM), count_item, &job);
}
