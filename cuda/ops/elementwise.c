/* The operations that are one launch of one thread an element. */
#include "cuda/kernels/column_parameters.h"
#include "cuda/launch.h"

void zk_gpu_hash(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_hash_op *op = &any_op->hash;
    const zk_hash_parameters hash = {zk_gpu_view_of(op->out), zk_gpu_view_of(op->seeds), op->count,
                                     op->batch};
    zk_launch(launcher, ZK_KERNEL_hash, op->field, zk_grid_over(op->count * op->batch, ZK_SCALAR_THREADS),
              &hash);
}

void zk_gpu_vector(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_vector_op *op = &any_op->vector;
    const zk_vector_parameters vector = {
        .out = zk_gpu_view_of(op->out),
        .a = zk_gpu_view_of(op->a),
        .b = zk_gpu_view_of(op->b),
        .count = op->count,
        .batch = op->batch,
        .multiply = op->kind == ZK_VECTOR_MUL,
        .subtract = op->kind == ZK_VECTOR_SUB,
    };
    zk_launch(launcher, ZK_KERNEL_vector, op->field, zk_grid_over(op->count * op->batch, ZK_SCALAR_THREADS),
              &vector);
}

void zk_gpu_widen(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_widen_op *op = &any_op->widen;
    const zk_widen_parameters widen = {zk_gpu_address_of(op->out), zk_gpu_address_of(op->integers),
                                       (uint32_t)op->count, op->width};
    zk_launch(launcher, ZK_KERNEL_widen, op->field, zk_grid_over(op->count, ZK_SCALAR_THREADS), &widen);
}
