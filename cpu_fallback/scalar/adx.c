/* The tier for x86-64 since Broadwell and Zen: mulx with two carry chains, and AVX2 for hashes and
 * Goldilocks. */
#include "core/algebra/adx.h"

#define ZK_LANES 1
#define ZK_HASH_LANES 4
#define ZK_BANK_BYTES (192 << 10)
#define ZK_NATIVE_IS_PACKED true
#define ZK_LANES_TEMPLATE "cpu_fallback/scalar/lanes.tmpl.h"
#define ZK_MONTGOMERY zk_adx_montgomery
#include "cpu_fallback/lanes/tier.h"

const zk_cpu_tier zk_tier_adx = ZK_TIER("adx", &zk_gl_avx2);
