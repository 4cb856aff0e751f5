/* The kernels over the group ZK_INSTANCE. */
#include "cuda/kernels/msm_accumulate.cuh"
#include "cuda/kernels/msm_merge.cuh"
#include "cuda/kernels/msm_reduce.cuh"
#include "cuda/kernels/prepare.cuh"

ZK_DEFINE_KERNEL(accumulate, ZK_INSTANCE, ZK_POINT_THREADS, zk::ZK_INSTANCE::hot_blocks)

/* These make calls, around which ptxas would spill to gain a block unless told that one is enough. */
ZK_DEFINE_KERNEL(prepare_bases, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(mend_runs, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(merge_heads, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(reduce_buckets, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(sum_planes, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(join_windows, ZK_INSTANCE, ZK_POINT_THREADS, 1)
