/* Prepared bases: points in the form that the kernels add, each followed by its multiples if there is a
 * table. */
#include "cuda/launch.h"
#include "cuda/ops/windows.h"

/* Enough threads to fill a card. Each needs a few kilobytes of scratch. */
#define THREADS_A_MULTIPROCESSOR 256

/* Bases that share an inversion, where each has no row of multiples to share it with. */
#define RUN_WITHOUT_TABLE 8

uint64_t zk_gpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape)
{
    (void)device;
    return shape->count * zk_gpu_base_bytes(shape);
}

static bool is_plain_copy(const zk_bases_shape *shape)
{
    return !shape->table && !zk_gpu_has_edwards_form(shape->group);
}

/* Leaves the most bases of one launch as the count. */
static zk_prepare_bases_parameters lay_out(const zk_gpu_shape *card, const zk_prepare_op *op,
                                           zk_gpu_address *scratch)
{
    const zk_bases_shape *shape = &op->bases->shape;
    const uint32_t run = shape->table ? 1 : RUN_WITHOUT_TABLE;
    zk_prepare_bases_parameters piece = {
        .count =
            (uint32_t)zk_min(op->count, (uint64_t)card->multiprocessors * THREADS_A_MULTIPROCESSOR * run),
        .run = run,
        .row = zk_gpu_row_of(shape),
    };
    const uint64_t entries = (uint64_t)piece.count * piece.row.count;
    piece.multiples = zk_gpu_take(scratch, entries, zk_gpu_sum_bytes(shape->group));
    piece.products = zk_gpu_take(scratch, entries, zk_gpu_coordinate_bytes(shape->group));
    return piece;
}

uint64_t zk_gpu_prepare_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    zk_gpu_address end = 0;
    if (!is_plain_copy(&op->prepare.bases->shape)) lay_out(shape, &op->prepare, &end);
    return end;
}

void zk_gpu_prepare(zk_launcher *launcher, const zk_op *op)
{
    const zk_prepare_op *prepare = &op->prepare;
    const zk_bases_shape *shape = &prepare->bases->shape;
    const uint64_t point_bytes = zk_group_of(shape->group)->point_bytes,
                   base_bytes = zk_gpu_base_bytes(shape);
    const zk_gpu_address points = zk_gpu_view_of(prepare->points).address;
    const zk_gpu_address bases = (uintptr_t)prepare->bases->storage->address + prepare->first * base_bytes;
    if (is_plain_copy(shape)) {
        zk_launch_copy(launcher, bases, points, prepare->count * point_bytes);
        return;
    }
    zk_gpu_address scratch = launcher->scratch;
    zk_prepare_bases_parameters piece = lay_out(launcher->shape, prepare, &scratch);
    for (uint64_t done = 0; done < prepare->count; done += piece.count) {
        piece.count = (uint32_t)zk_min(piece.count, prepare->count - done);
        piece.points = points + done * point_bytes;
        piece.bases = bases + done * base_bytes;
        zk_launch(launcher, ZK_KERNEL_prepare_bases, shape->group,
                  zk_grid_over(zk_div_ceil(piece.count, piece.run), ZK_POINT_THREADS), &piece);
    }
}
