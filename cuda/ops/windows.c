#include "cuda/ops/windows.h"

#include <math.h>

#define MOST_WINDOW_BITS 20 /* beyond it, the buckets' memory outweighs the saving */
#define MOST_WINDOWS 63     /* so that a window has 4 bits or more */

/* In multiplies. A bucket's first point is free, and reducing it takes a little over two full additions. */
#define DIGIT_COST 9.5
#define BUCKET_COST (2.3 * 13.5 - DIGIT_COST)

zk_gpu_windows zk_gpu_windows_for(const zk_bases_shape *shape, uint64_t count)
{
    const unsigned bits = zk_field_of(zk_group_of(shape->group)->scalar_field)->bits;
    const double points = (double)(shape->table ? shape->count : count);
    zk_gpu_windows best = {0};
    double least_cost = INFINITY;
    for (unsigned n = (unsigned)zk_div_ceil(bits, MOST_WINDOW_BITS); n <= MOST_WINDOWS; n++) {
        zk_gpu_windows windows = {n, bits / n, bits % n};
        uint64_t buckets = shape->table ? UINT64_C(1) << zk_gpu_log_buckets(windows)
                                        : (uint64_t)(n + windows.wide_count) << (windows.narrow_bits - 1);
        double cost = DIGIT_COST * points * n + BUCKET_COST * (double)buckets;
        if (cost < least_cost) least_cost = cost, best = windows;
    }
    return best;
}

uint64_t zk_gpu_base_bytes(const zk_bases_shape *shape)
{
    uint64_t points = shape->table ? zk_gpu_windows_for(shape, shape->count).count : 1;
    return points * zk_group_of(shape->group)->point_bytes;
}
