#include "tests/ifma/emulated.h"

#include <stdio.h>
#include <stdlib.h>

#define ZK_CHECK_BOUNDS
#define zk_tier_ifma zk_tier_ifma_emulated
#define zk_gl_avx512 zk_gl_avx512_emulated
#include "cpu_fallback/ifma/tier.c" /* NOLINT(bugprone-suspicious-include) */

void zk_bounds_exceeded(const char *function, zk_bounds found, zk_bounds allowed)
{
    fprintf(stderr, "%s may be given a value from %g p to %g p, and takes only %g p to %g p\n", function,
            found.least, found.most, allowed.least, allowed.most);
    abort();
}

const zk_cpu_tier *zk_test_emulated_ifma(void)
{
    return &zk_tier_ifma_emulated;
}
