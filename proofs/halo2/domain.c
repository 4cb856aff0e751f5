#include "proofs/halo2/domain.h"

#include "core/algebra/scalar.h"

/* 7^((r - 1) / 2^28) and 7^(2 (r - 1) / 3), as integers. */
static const zk_scalar largest_root = {
    {0xd34f1ed960c37c9c, 0x3215cf6dd39329c8, 0x98865ea93dd31f74, 0x03ddb9f5166d18b7}};
static const zk_scalar zeta = {
    {0xb8ca0b2d36636f23, 0xcc37a73fec2bc5e9, 0x048b6e193fd84104, 0x30644e72e131a029}};

zk_scalar zk_halo2_root(unsigned log_n)
{
    zk_scalar root = zk_bn254_fr_from_integer(largest_root);
    for (unsigned i = log_n; i < ZK_HALO2_MAX_LOG_EXTENDED; i++) root = zk_bn254_fr_sqr(root);
    return root;
}

zk_scalar zk_halo2_part_shift(unsigned log_n, unsigned log_extension, uint64_t part)
{
    zk_scalar step = zk_scalar_pow(zk_halo2_root(log_n + log_extension), part, &zk_bn254_fr_modulus);
    return zk_bn254_fr_mul(zk_bn254_fr_from_integer(zeta), step);
}

zk_scalar zk_halo2_delta(void)
{
    return zk_scalar_pow(zk_bn254_fr_from_u64(7), 1U << ZK_HALO2_MAX_LOG_EXTENDED, &zk_bn254_fr_modulus);
}
