/* The kernels over the group ZK_INSTANCE. */
#include "cuda/kernels/list.h"
#include "cuda/kernels/msm_accumulate.cuh"
#include "cuda/kernels/msm_reduce.cuh"
#include "cuda/kernels/table.cuh"

/* No least count of blocks is asked for. Left alone, ptxas fits BLS12-377's accumulation in 128 registers,
 * so four blocks share a multiprocessor; asked for three, it takes all 168, and spills from sm_90 on. */
#define DEFINE_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_POINT_THREADS)
ZK_GROUP_KERNELS(DEFINE_KERNEL)
