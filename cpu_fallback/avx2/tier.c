/* The adx tier, for x86-64 without AVX-512 IFMA: four elements at once with AVX2. On Zen 4 that multiplies
 * twice as fast as one at a time with the instructions that name the tier. */
#include "cpu_fallback/avx2/products.h"
#include "cpu_fallback/avx2/transpose.h"

#include "cpu_fallback/avx2/bls377_constants.h"
#include "cpu_fallback/avx2/bls381_constants.h"
#include "cpu_fallback/avx2/bn254_constants.h"

#define ZK_LANES 4
#define ZK_HASH_LANES 4
#define ZK_BANK_BYTES (320 << 10)
#define ZK_NATIVE_IS_PACKED false
#define ZK_LANES_TEMPLATE "cpu_fallback/limbs/lanes.tmpl.h"
#define ZK_PRODUCTS_TEMPLATE "cpu_fallback/avx2/products.tmpl.h"
#include "cpu_fallback/lanes/tier.h"

const zk_cpu_tier zk_tier_adx = ZK_TIER("adx", &zk_gl_avx2);
