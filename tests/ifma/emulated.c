#include "tests/ifma/emulated.h"

#define zk_tier_ifma zk_tier_ifma_emulated
#define zk_gl_avx512 zk_gl_avx512_emulated
#include "cpu_fallback/ifma/tier.c" /* NOLINT(bugprone-suspicious-include) */

const zk_cpu_tier *zk_test_emulated_ifma(void)
{
    return &zk_tier_ifma_emulated;
}
