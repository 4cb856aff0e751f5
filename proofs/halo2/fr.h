/* Short names for the arithmetic of BN254's scalars, for the files here that are mostly formulas. */
#pragma once

#include "core/algebra/bn254.h"
#include "core/algebra/scalar.h"
#include "core/sys/random.h"

#define fr_zero zk_bn254_fr_zero
#define fr_one zk_bn254_fr_one
#define fr_add zk_bn254_fr_add
#define fr_sub zk_bn254_fr_sub
#define fr_mul zk_bn254_fr_mul
#define fr_invert zk_bn254_fr_invert

static inline zk_scalar fr_pow(zk_scalar base, uint64_t exponent)
{
    return zk_scalar_pow(base, exponent, &zk_bn254_fr_modulus);
}

/* From the operating system. Fails: ZK_E_SYSTEM. */
static inline zk_status fr_random(zk_scalar *out, zk_error *err)
{
    uint8_t wide[2 * sizeof *out] = {0};
    const zk_status status = zk_random_bytes(wide, sizeof wide, err);
    *out = zk_bn254_fr_from_wide_bytes(wide);
    return status;
}
