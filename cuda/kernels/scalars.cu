/* The kernels over each scalar field. */
#include "cuda/kernels/elementwise.cuh"
#include "cuda/kernels/horner.cuh"
#include "cuda/kernels/list.h"
#include "cuda/kernels/ntt.cuh"

#define DEFINE_FOR_BLS377_FR(name) ZK_DEFINE_KERNEL(name, bls377_fr, ZK_SCALAR_THREADS)
ZK_FIELD_KERNELS(DEFINE_FOR_BLS377_FR)
