/* The kernels over Goldilocks. */
#include "cuda/kernels/goldilocks_ntt.cuh"
#include "cuda/kernels/list.h"
#include "cuda/kernels/poseidon2.cuh"

#define DEFINE_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_GL_THREADS)
ZK_GOLDILOCKS_KERNELS(DEFINE_KERNEL)
