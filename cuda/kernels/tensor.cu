/* The kernels over the group ZK_INSTANCE that only a card with int8 tensor cores loads. */
#include "cuda/kernels/msm_warp_accumulate.cuh"

ZK_DEFINE_KERNEL(warp_accumulate, ZK_INSTANCE, ZK_POINT_THREADS, zk::ZK_INSTANCE::hot_blocks)
ZK_DEFINE_KERNEL(digest_sums, ZK_INSTANCE, ZK_POINT_THREADS)
