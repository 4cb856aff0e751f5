/* The kernels over the scalar field ZK_INSTANCE. */
#include "cuda/kernels/elementwise.cuh"
#include "cuda/kernels/horner.cuh"
#include "cuda/kernels/list.h"
#include "cuda/kernels/msm_sift.cuh"
#include "cuda/kernels/msm_sort.cuh"
#include "cuda/kernels/ntt.cuh"
#include "cuda/kernels/scan.cuh"
#include "cuda/kernels/sparse.cuh"

#define DEFINE_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_FIELD_KERNELS(DEFINE_KERNEL)
