/* The tier for any 64-bit processor: plain C. */
#define ZK_LANES 1
#define ZK_HASH_LANES 1
#define ZK_BANK_BYTES (192 << 10)
#define ZK_NATIVE_IS_PACKED true
#define ZK_LANES_TEMPLATE "cpu_fallback/scalar/lanes.tmpl.h"
#include "cpu_fallback/lanes/tier.h"

const zk_cpu_tier zk_tier_portable = ZK_TIER("portable", &zk_gl_portable);
