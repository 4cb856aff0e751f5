/* The kernels over each group. */
#include "cuda/kernels/msm_accumulate.cuh"
#include "cuda/kernels/msm_reduce.cuh"
#include "cuda/kernels/msm_sort.cuh"
#include "cuda/kernels/table.cuh"

/* No least count of blocks is asked for. Left alone, ptxas fits the accumulation in 128 registers, so four
 * blocks share a multiprocessor; asked for three, it takes all 168, and spills from sm_90 on. */
#define DEFINE_KERNELS(group)                                 \
    ZK_DEFINE_KERNEL(build_table, group, ZK_POINT_THREADS)    \
    ZK_DEFINE_KERNEL(count_digits, group, ZK_SORT_THREADS)    \
    ZK_DEFINE_KERNEL(total_counts, group, ZK_SORT_THREADS)    \
    ZK_DEFINE_KERNEL(scan_counts, group, ZK_SORT_THREADS)     \
    ZK_DEFINE_KERNEL(place_digits, group, ZK_SORT_THREADS)    \
    ZK_DEFINE_KERNEL(accumulate, group, ZK_POINT_THREADS)     \
    ZK_DEFINE_KERNEL(merge_heads, group, ZK_POINT_THREADS)    \
    ZK_DEFINE_KERNEL(reduce_buckets, group, ZK_POINT_THREADS) \
    ZK_DEFINE_KERNEL(join_windows, group, ZK_POINT_THREADS)

DEFINE_KERNELS(bls377_g1)
