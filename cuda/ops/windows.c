#include "cuda/ops/windows.h"

#include <math.h>

#include "cuda/kernels/msm_sort_parameters.h"

#define MOST_WINDOW_BITS 22

/* The buckets of windows wider than this take gigabytes. They are chosen only where there are so many digits
 * that the sort needs as much for its tiles, whose memory the buckets take over: 4 bytes a digit, for 128 a
 * bucket of BN254's G1. */
#define MOST_BITS_AT_ANY_SIZE 20
#define LEAST_DIGITS_A_WIDE_BUCKET 32

/* Near the fewest multiplies, a few more of them save half the buckets, which are most of the
 * scratch. So without a table, a choice with fewer buckets is taken if it costs no more than this. */
#define TOLERANCE 1.02

/* In digits. Reducing a bucket takes two full additions, which are 2.6 to 3 mixed ones and run less
 * efficiently. In XYZZ the bucket's first point is free. This figure is the best on the modelled H100 and RTX
 * 4090. */
#define BUCKET_COST 2.7

static zk_gpu_windows cut(unsigned bits, unsigned count)
{
    return (zk_gpu_windows){count, bits / count, bits % count};
}

static double cost_of(zk_gpu_windows windows, uint64_t points, bool table)
{
    const uint64_t buckets = table ? UINT64_C(1) << zk_gpu_log_buckets(windows)
                                   : (uint64_t)(windows.count + windows.wide_count)
                                         << (windows.narrow_bits - 1);
    return (double)points * windows.count + BUCKET_COST * (double)buckets;
}

static bool has_memory_for(zk_gpu_windows windows, uint64_t points, bool table)
{
    const unsigned log_buckets = zk_gpu_log_buckets(windows);
    const uint64_t digits_a_set = table ? points * windows.count : points;
    return log_buckets < MOST_BITS_AT_ANY_SIZE || digits_a_set >> log_buckets >= LEAST_DIGITS_A_WIDE_BUCKET;
}

zk_gpu_windows zk_gpu_windows_for(const zk_bases_shape *shape, uint64_t count)
{
    const unsigned bits = zk_field_of(zk_group_of(shape->group)->scalar_field)->bits;
    const uint64_t points = shape->table ? shape->count : count;
    zk_gpu_windows best = {0};
    double least_cost = INFINITY;
    for (unsigned n = (unsigned)zk_div_ceil(bits, MOST_WINDOW_BITS); n <= ZK_MOST_WINDOWS; n++) {
        const zk_gpu_windows windows = cut(bits, n);
        if (!has_memory_for(windows, points, shape->table)) continue;
        const double cost = cost_of(windows, points, shape->table);
        if (cost < least_cost)
            least_cost = cost, best = windows;
        else if (!shape->table && cost <= TOLERANCE * least_cost &&
                 zk_gpu_log_buckets(windows) < zk_gpu_log_buckets(best))
            best = windows;
    }
    return best;
}

zk_gpu_windows zk_gpu_row_of(const zk_bases_shape *shape)
{
    return shape->table ? zk_gpu_windows_for(shape, shape->count) : (zk_gpu_windows){.count = 1};
}

uint64_t zk_gpu_base_bytes(const zk_bases_shape *shape)
{
    return zk_gpu_row_of(shape).count * zk_gpu_prepared_point_bytes(shape->group);
}
