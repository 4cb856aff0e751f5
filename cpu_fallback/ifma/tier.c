/* The tier for AVX-512 IFMA (Ice Lake, Zen 4 and later): eight elements at once, in 52-bit limbs. */
#include "cpu_fallback/ifma/products.h"
#include "cpu_fallback/ifma/transpose.h"

#include "cpu_fallback/ifma/bls377_constants.h"
#include "cpu_fallback/ifma/bls381_constants.h"
#include "cpu_fallback/ifma/bn254_constants.h"

#define ZK_LANES 8
#define ZK_HASH_LANES 8
#define ZK_BANK_BYTES (320 << 10)
#define ZK_NATIVE_IS_PACKED false
#define ZK_LANES_TEMPLATE "cpu_fallback/limbs/lanes.tmpl.h"
#define ZK_PRODUCTS_TEMPLATE "cpu_fallback/ifma/products.tmpl.h"
#include "cpu_fallback/lanes/tier.h"

const zk_cpu_tier zk_tier_ifma = ZK_TIER("ifma", &zk_gl_avx512);
