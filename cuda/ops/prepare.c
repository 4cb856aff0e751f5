/* Prepared bases: packed points, each followed by its multiples if there is a table. */
#include "cuda/launch.h"
#include "cuda/ops/windows.h"

/* Enough threads to fill a card. Each needs a few kilobytes of scratch. */
#define BASES_A_MULTIPROCESSOR 256

uint64_t zk_gpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape)
{
    (void)device;
    return shape->count * zk_gpu_base_bytes(shape);
}

/* Leaves the most bases of one launch as the count. */
static zk_build_table_parameters lay_out(const zk_gpu_shape *card, const zk_prepare_op *op,
                                         zk_gpu_address *scratch)
{
    const zk_bases_shape *shape = &op->bases->shape;
    const size_t point_bytes = zk_group_of(shape->group)->point_bytes;
    zk_build_table_parameters build = {
        .count = (uint32_t)zk_min(op->count, (uint64_t)card->multiprocessors * BASES_A_MULTIPROCESSOR),
        .windows = zk_gpu_windows_for(shape, shape->count),
    };
    build.multiples = zk_gpu_take(scratch, (uint64_t)build.count * build.windows.count, 2 * point_bytes);
    build.products = zk_gpu_take(scratch, (uint64_t)build.count * build.windows.count, point_bytes / 2);
    return build;
}

uint64_t zk_gpu_prepare_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    zk_gpu_address end = 0;
    if (op->prepare.bases->shape.table) lay_out(shape, &op->prepare, &end);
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
    if (!shape->table) {
        zk_launch_copy(launcher, bases, points, prepare->count * point_bytes);
        return;
    }
    zk_gpu_address scratch = launcher->scratch;
    zk_build_table_parameters build = lay_out(launcher->shape, prepare, &scratch);
    for (uint64_t done = 0; done < prepare->count; done += build.count) {
        build.count = (uint32_t)zk_min(build.count, prepare->count - done);
        build.points = points + done * point_bytes;
        build.table = bases + done * base_bytes;
        zk_launch(launcher, ZK_KERNEL_build_table, shape->group, zk_grid_over(build.count, ZK_POINT_THREADS),
                  &build);
    }
}
