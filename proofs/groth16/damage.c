#include "proofs/groth16/damage.h"

#include <string.h>

#include "core/algebra/bn254_pairing.h"
#include "proofs/groth16/reading.h"

/* Whether they are the same multiple of beta, each in its own group. */
static bool are_twins(zk_bn254_g1_affine in_g1, zk_bn254_g2_affine in_g2, const zk_zkey_header *key)
{
    if (!zk_bn254_g2_in_subgroup(in_g2)) return false;
    zk_bn254_g2_prepared prepared[2];
    zk_bn254_g2_prepare(&prepared[0], key->beta2);
    zk_bn254_g2_prepare(&prepared[1], in_g2);
    const zk_bn254_pair pairs[] = {{in_g1, &prepared[0]}, {zk_bn254_g1_affine_neg(key->beta1), &prepared[1]}};
    return zk_bn254_pairing_is_one(pairs, ZK_COUNT_OF(pairs));
}

zk_status zk_groth16_find_damage(const zk_zkey *key, const zk_any_point sums[ZK_GROTH16_SUMS],
                                 zk_threads *threads, zk_error *err)
{
    for (zk_zkey_array array = 0; array < ZK_GROTH16_SUMS; array++) {
        zk_status status = zk_groth16_check_points(key, array, threads, err);
        if (status != ZK_OK) return status;
    }

    const zk_zkey_header *header = zk_zkey_header_of(key);
    zk_bn254_g1_affine b1;
    zk_bn254_g2_affine b2;
    zk_group_of(ZK_GROUP_BN254_G1)->to_affine(&b1, &sums[ZK_ZKEY_B1]);
    zk_group_of(ZK_GROUP_BN254_G2)->to_affine(&b2, &sums[ZK_ZKEY_B2]);
    const char *unlike = !are_twins(header->delta1, header->delta2, header) ? "beta and delta"
                         : !are_twins(b1, b2, header)                       ? "points B"
                                                                            : NULL;
    explicit_bzero(&b1, sizeof b1);
    explicit_bzero(&b2, sizeof b2);
    if (!unlike) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "%s: its %s in G1 do not match those in G2, so the key is damaged; fetch it again",
                   zk_zkey_name(key), unlike);
}
