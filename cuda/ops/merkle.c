/* ZK_OP_ABSORB and ZK_OP_JOIN: one permutation in each thread. */
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/launch.h"

void zk_gpu_absorb(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_absorb_op *op = &any_op->absorb;
    zk_absorb_parameters chunk = {
        .sponges = zk_gpu_view_of(op->sponges).address,
        .rows = op->rows,
        .column_count = op->column_count,
        .is_first = op->is_first,
        .is_last = op->is_last,
    };
    for (unsigned i = 0; i < op->column_count; i++) chunk.columns[i] = zk_gpu_view_of(op->columns[i]).address;
    zk_launch(launcher, ZK_KERNEL_absorb, 0, zk_grid_over(op->rows, ZK_GL_THREADS), &chunk);
}

void zk_gpu_join(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_join_op *op = &any_op->join;
    const uint64_t blocks = zk_div_ceil(op->count, ZK_GL_THREADS);
    const zk_join_parameters layer = {zk_gpu_view_of(op->parents), zk_gpu_view_of(op->children), op->count,
                                      (uint32_t)blocks};
    zk_launch(launcher, ZK_KERNEL_join, 0, (zk_grid){op->batch * blocks, .threads = ZK_GL_THREADS}, &layer);
}
