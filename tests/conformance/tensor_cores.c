/* With ZKRIG_TEST_TENSOR_CORES=N, every Nth accumulation that could go to the tensor cores does, whatever its
 * size and whichever kernel the card would choose. The linker sends each zk_launch here. */
#include <stdatomic.h>
#include <stdlib.h>

#include "cuda/tensor_trial.h"

static bool is_their_turn(void)
{
    static atomic_ulong accumulations;
    const char *setting = getenv("ZKRIG_TEST_TENSOR_CORES");
    const unsigned long period = setting ? strtoul(setting, NULL, 10) : 0;
    return period > 0 && ++accumulations % period == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_launch) __real_zk_launch, __wrap_zk_launch;

void __wrap_zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
                      const void *parameters)
{
    if (kernel == ZK_KERNEL_accumulate && zk_gpu_has_tensor_kernels(launcher->shape, instance) &&
        is_their_turn())
        kernel = ZK_KERNEL_warp_accumulate;
    __real_zk_launch(launcher, kernel, instance, grid, parameters);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
