/* Tallying a lookup, and sorting it: see kernels/lookups.cuh. */
#include "cuda/kernels/column_parameters.h"
#include "cuda/ops/counts.h"

uint64_t zk_gpu_tally_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    return zk_tally_slots(&op->tally) * sizeof(uint32_t);
}

void zk_gpu_tally(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_tally_op *op = &any_op->tally;
    if (op->count == 0) return;
    const zk_hash_table_parameters tally = {
        .tallies = zk_gpu_address_of(op->tallies),
        .missing = zk_gpu_address_of(op->missing),
        .inputs = zk_gpu_address_of(op->inputs),
        .table = zk_gpu_address_of(op->table),
        .slots = launcher->scratch,
        .seed = op->seed,
        .count = (uint32_t)op->count,
        .slot_mask = (uint32_t)zk_tally_slots(op) - 1,
    };
    const zk_grid over_rows = zk_grid_over(op->count, ZK_SCALAR_THREADS);
    zk_launch_zero(launcher, tally.slots, zk_gpu_tally_scratch(launcher->shape, any_op));
    zk_launch(launcher, ZK_KERNEL_hash_table, op->field, over_rows, &tally);
    zk_launch(launcher, ZK_KERNEL_tally_inputs, op->field, over_rows, &tally);
}

typedef struct {
    zk_gpu_address sums, unused, totals;
} arrangement;

static arrangement lay_out(const zk_gpu_shape *shape, uint64_t count, zk_gpu_address *scratch)
{
    arrangement pieces;
    pieces.sums = zk_gpu_take(scratch, 2 * count, sizeof(uint32_t));
    pieces.unused = zk_gpu_take(scratch, count, sizeof(uint32_t));
    pieces.totals = zk_gpu_take_count_totals(scratch, shape);
    return pieces;
}

uint64_t zk_gpu_arrange_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    zk_gpu_address end = 0;
    lay_out(shape, op->arrange.count, &end);
    return end;
}

void zk_gpu_arrange(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_arrange_op *op = &any_op->arrange;
    if (op->count == 0) return;
    zk_gpu_address scratch = launcher->scratch;
    const arrangement pieces = lay_out(launcher->shape, op->count, &scratch);
    const zk_arrange_parameters arrange = {
        .inputs = zk_gpu_address_of(op->inputs),
        .beside = zk_gpu_address_of(op->beside),
        .tallies = zk_gpu_address_of(op->tallies),
        .table = zk_gpu_address_of(op->table),
        .sums = pieces.sums,
        .unused = pieces.unused,
        .count = (uint32_t)op->count,
    };
    const zk_grid over_rows = zk_grid_over(op->count, ZK_SCALAR_THREADS);
    zk_launch(launcher, ZK_KERNEL_mark_tallies, op->field, over_rows, &arrange);
    zk_gpu_scan_counts(launcher, op->field, pieces.sums, 2 * arrange.count, pieces.totals);
    zk_launch(launcher, ZK_KERNEL_list_unused, op->field, over_rows, &arrange);
    zk_launch(launcher, ZK_KERNEL_arrange, op->field, over_rows, &arrange);
}
