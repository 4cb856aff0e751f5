/* The kernels over the scalar field ZK_INSTANCE. */
#include "cuda/kernels/elementwise.cuh"
#include "cuda/kernels/horner.cuh"
#include "cuda/kernels/list.h"
#include "cuda/kernels/msm_bins.cuh"
#include "cuda/kernels/msm_sift.cuh"
#include "cuda/kernels/msm_tiles.cuh"
#include "cuda/kernels/ntt.cuh"
#include "cuda/kernels/scan.cuh"
#include "cuda/kernels/sparse.cuh"

#define DEFINE_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_FIELD_KERNELS(DEFINE_KERNEL)

#define DEFINE_SORT_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_SORT_THREADS, ZK_SORT_BLOCKS)
ZK_SORT_KERNELS(DEFINE_SORT_KERNEL)
