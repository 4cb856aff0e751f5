#include "runtime/column_program.h"

#include <stdlib.h>

/* Steps times rows. More is waited for in pieces, so that no wait looks like a hang: this is about a second
 * of a card. */
#define MOST_STEPS_AT_ONCE (UINT64_C(1) << 34)

/* Where the spilled columns go. Row r of one is at place r mod `rows` of its window. */
typedef struct {
    uint32_t *columns, count;
    uint32_t rows;
    int32_t lowest, highest; /* rotations */
} windows;

static uint64_t steps_bytes(const zk_column_program *program)
{
    return zk_round_up(program->step_count * sizeof *program->steps, ZK_VIEW_ALIGNMENT);
}

uint64_t zk_column_program_bytes(const zk_column_program *program)
{
    return steps_bytes(program) + program->cell_count * sizeof(zk_row_cell) +
           program->constant_count * sizeof *program->constants;
}

/* At least half of a window's rows are then new each time. */
uint64_t zk_least_window_elements(uint32_t columns, uint32_t span)
{
    return (uint64_t)columns << zk_bit_length(2 * span + 1);
}

void zk_cache_want(zk_column_cache *cache, uint32_t column)
{
    cache->columns[column].is_wanted = true;
    if (cache->columns[column].slot || (cache->shape.can_slide && !zk_cache_has_free_slot(cache))) return;
    zk_cache_hold(cache, column);
    zk_cache_release(cache, column);
}

static uint32_t window_of(const windows *sliding, uint32_t column)
{
    uint32_t window = 0;
    while (window < sliding->count && sliding->columns[window] != column) window++;
    return window;
}

static void list_windows(windows *out, zk_column_cache *cache, const zk_column_program *program)
{
    for (const zk_column_cell *cell = program->cells; cell < program->cells + program->cell_count; cell++) {
        cache->columns[cell->column].is_wanted = false;
        if (cache->columns[cell->column].slot) continue;
        if (window_of(out, cell->column) == out->count) out->columns[out->count++] = cell->column;
        const int32_t rotation = zk_shortest_rotation(cell->rotation, cache->shape.log_n);
        if (rotation < out->lowest) out->lowest = rotation;
        if (rotation > out->highest) out->highest = rotation;
    }
    out->rows = 1U << cache->shape.log_n;
    while (out->rows > 1 && (uint64_t)out->rows * out->count > cache->shape.window_elements) out->rows /= 2;
}

static void place_cells(zk_row_cell *out, const zk_column_cache *cache, const zk_column_program *program,
                        const windows *sliding)
{
    const uint64_t n = UINT64_C(1) << cache->shape.log_n;
    for (uint32_t i = 0; i < program->cell_count; i++) {
        const zk_column_cell cell = program->cells[i];
        const uint32_t slot = cache->columns[cell.column].slot,
                       mask = (slot ? (uint32_t)n : sliding->rows) - 1;
        const uint64_t first =
            slot ? (slot - 1) * n
                 : cache->shape.slots * n + (uint64_t)window_of(sliding, cell.column) * sliding->rows;
        out[i] = (zk_row_cell){first, (uint32_t)cell.rotation & mask, mask};
    }
}

/* A window's length divides a column's, so neither wraps within one of the two pieces. */
static void fill_windows(zk_column_cache *cache, const windows *sliding, uint32_t first_row)
{
    const uint32_t last_row = (1U << cache->shape.log_n) - 1, mask = sliding->rows - 1,
                   head = sliding->rows - (first_row & mask);
    const struct {
        uint32_t row, count;
    } pieces[] = {{first_row & last_row, head}, {(first_row + head) & last_row, sliding->rows - head}};
    for (uint64_t window = 0; window < sliding->count; window++)
        for (size_t i = 0; i < ZK_COUNT_OF(pieces); i++) {
            zk_extent from = cache->columns[sliding->columns[window]].spilled.values;
            from.offset += pieces[i].row * sizeof(zk_scalar);
            const uint64_t place = window * sliding->rows + (pieces[i].row & mask);
            zk_queue_upload(&cache->queue, zk_view_after(cache->windows, place * sizeof(zk_scalar)), from,
                            pieces[i].count * sizeof(zk_scalar));
        }
}

static void run(zk_column_cache *cache, const zk_column_program *program, const zk_row_cell *cells,
                const windows *sliding)
{
    const uint32_t n = 1U << cache->shape.log_n;
    const uint64_t cells_bytes = program->cell_count * sizeof *cells;
    zk_program_op op = {
        .field = cache->shape.field,
        .columns = {.buffer = cache->windows.buffer},
        .steps = cache->program,
        .cells = zk_view_after(cache->program, steps_bytes(program)),
        .constants = zk_view_after(cache->program, steps_bytes(program) + cells_bytes),
        .elements = cache->program.offset / sizeof(zk_scalar),
        .step_count = program->step_count,
        .cell_count = program->cell_count,
        .constant_count = program->constant_count,
        .registers = program->registers,
        .first_row = program->first_row,
    };
    zk_column_queue *queue = &cache->queue;
    zk_queue_upload(queue, op.steps, zk_extent_of(program->steps),
                    program->step_count * sizeof *program->steps);
    zk_queue_upload(queue, op.cells, zk_extent_of(cells), cells_bytes);
    zk_queue_upload(queue, op.constants, zk_extent_of(program->constants),
                    program->constant_count * sizeof *program->constants);

    const uint32_t in_windows =
        sliding->rows == n ? n : sliding->rows - (uint32_t)(sliding->highest - sliding->lowest);
    const uint32_t step = (uint32_t)zk_min(in_windows, MOST_STEPS_AT_ONCE / program->step_count);
    for (; op.first_row < n && !zk_queue_has_failed(queue); op.first_row += step) {
        op.rows = (uint32_t)zk_min(step, n - op.first_row);
        fill_windows(cache, sliding, op.first_row + (uint32_t)sliding->lowest);
        zk_queue_op(queue, (zk_op){ZK_OP_PROGRAM, .program = op});
        if ((uint64_t)program->step_count * (n - program->first_row) > MOST_STEPS_AT_ONCE / 8)
            zk_queue_wait(queue);
    }
}

void zk_cache_run(zk_column_cache *cache, const zk_column_program *program)
{
    if (zk_queue_has_failed(&cache->queue)) return;
    zk_error *err = &cache->queue.failure;
    zk_row_cell *cells = calloc(program->cell_count, sizeof *cells);
    windows sliding = {.columns = calloc(program->cell_count, sizeof *sliding.columns)};
    if (!cells || !sliding.columns) {
        zk_error_set(err, ZK_E_NOMEM, "out of memory for a program's %u cells", program->cell_count);
        goto done;
    }
    list_windows(&sliding, cache, program);
    const bool can_advance = sliding.rows == 1U << cache->shape.log_n ||
                             sliding.rows > (uint32_t)(sliding.highest - sliding.lowest);
    if (!can_advance || zk_column_program_bytes(program) > cache->shape.program_bytes) {
        zk_error_set(err, ZK_E_MISUSE, "a program of %u steps is larger than was planned",
                     program->step_count);
        goto done;
    }
    place_cells(cells, cache, program, &sliding);
    run(cache, program, cells, &sliding);
    /* So that the store only ever has to hold one program's worth of what can be had again. */
    for (uint32_t i = 0; i < sliding.count; i++)
        if (cache->columns[sliding.columns[i]].worth != ZK_ONLY_COPY)
            zk_cache_drop(cache, sliding.columns[i]);
done:
    free(sliding.columns);
    free(cells);
}
