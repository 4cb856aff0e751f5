#include "cuda/images.h"

#include "core/sys/compiler.h"

/* The section is the one in which cuobjdump and profilers look. */
#define EMBED(id, instance)                                           \
    __asm__(".pushsection .nv_fatbin, \"a\"\n"                        \
            ".balign 8\n"                                             \
            ".globl zk_gpu_" #instance "_image\n"                     \
            ".hidden zk_gpu_" #instance "_image\n"                    \
            "zk_gpu_" #instance "_image:\n"                           \
            ".incbin \"" ZK_FATBIN_FOLDER "/" #instance ".fatbin\"\n" \
            ".popsection");

ZK_ALL_INSTANCES(EMBED)

static const unsigned built[] = {ZK_CUDA_ARCHITECTURES};

unsigned zk_gpu_built_architecture(size_t index)
{
    return index < ZK_COUNT_OF(built) ? built[index] : 0;
}

bool zk_gpu_has_machine_code(unsigned architecture)
{
    for (size_t i = 0; i < ZK_COUNT_OF(built); i++)
        if (built[i] / 10 == architecture / 10 && built[i] <= architecture) return true;
    return false;
}

unsigned zk_gpu_oldest_architecture(void)
{
    return ZK_CUDA_PTX_ARCHITECTURE;
}
