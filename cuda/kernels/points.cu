/* The kernels over the group ZK_INSTANCE. */
#include "cuda/kernels/msm_accumulate.cuh"
#include "cuda/kernels/msm_reduce.cuh"
#include "cuda/kernels/table.cuh"

/* No least count of blocks is asked for the accumulation. Left alone, ptxas fits BLS12-377's in 128
 * registers, so four blocks share a multiprocessor; asked for three, it takes all 168, and spills from sm_90
 * on. The others make calls, around which it would spill to gain a block unless told that one is enough. */
ZK_DEFINE_KERNEL(accumulate, ZK_INSTANCE, ZK_POINT_THREADS)
ZK_DEFINE_KERNEL(build_table, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(merge_heads, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(reduce_buckets, ZK_INSTANCE, ZK_POINT_THREADS, 1)
ZK_DEFINE_KERNEL(join_windows, ZK_INSTANCE, ZK_POINT_THREADS, 1)
