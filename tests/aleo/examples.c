#include "tests/aleo/examples.h"

#include <openssl/evp.h>

#include "core/sys/text.h"
#include "tests/support/test.h"

void zk_test_unhex(void *out, size_t size, const char *hex)
{
    zk_error err;
    ZK_ASSERT_OK(zk_hex_decode(out, size, hex, strlen(hex), &err));
}

zk_aleo_share zk_test_vector_share(const zk_aleo_vector *vector)
{
    zk_error err;
    zk_aleo_share share = {.nonce = vector->nonce};
    uint8_t challenge[ZK_ALEO_CHALLENGE_BYTES];
    zk_test_unhex(challenge, sizeof challenge, vector->challenge_hex);
    ZK_ASSERT_OK(zk_aleo_challenge_decode(&share.challenge, challenge, &err));
    ZK_ASSERT_OK(zk_aleo_address_parse(&share.address, vector->address, &err));
    zk_test_unhex(share.commitment, sizeof share.commitment, vector->commitment_hex);
    zk_test_unhex(share.proof, sizeof share.proof, vector->proof_hex);
    return share;
}

static zk_bls377_fr hash_to_scalar(const void *message, size_t size)
{
    uint8_t hash[EVP_MAX_MD_SIZE];
    if (!EVP_Digest(message, size, hash, NULL, EVP_blake2b512(), NULL)) ck_abort_msg("BLAKE2b failed");
    return zk_bls377_fr_from_wide_bytes(hash);
}

zk_bls377_fr zk_test_coefficient(const uint8_t seed[ZK_SEED_BYTES], uint32_t index)
{
    uint8_t message[ZK_SEED_BYTES + sizeof index];
    memcpy(message, seed, ZK_SEED_BYTES);
    memcpy(message + ZK_SEED_BYTES, &index, sizeof index);
    return hash_to_scalar(message, sizeof message);
}

static zk_bls377_fr evaluate(const uint8_t seed[ZK_SEED_BYTES], uint32_t degree, zk_bls377_fr point)
{
    zk_bls377_fr value = zk_bls377_fr_zero();
    for (uint32_t i = degree + 1; i-- > 0;)
        value = zk_bls377_fr_add(zk_bls377_fr_mul(value, point), zk_test_coefficient(seed, i));
    return value;
}

zk_bls377_fr zk_test_product_at(const zk_aleo_share *share, zk_bls377_fr point)
{
    uint8_t epoch_seed[ZK_SEED_BYTES], attempt_seed[ZK_SEED_BYTES];
    ck_assert(zk_aleo_epoch_seed(epoch_seed, &share->challenge));
    ck_assert(zk_aleo_attempt_seed(attempt_seed, &share->challenge, &share->address, share->nonce));
    return zk_bls377_fr_mul(evaluate(epoch_seed, share->challenge.degree, point),
                            evaluate(attempt_seed, share->challenge.degree, point));
}

/* Spelt out again, because a change would part old miners from new pools. */
zk_bls377_fr zk_test_practice_beta(void)
{
    const char *phrase = "zkrig practice setup 1";
    return hash_to_scalar(phrase, strlen(phrase));
}

static zk_bls377_g1_affine times_generator(zk_bls377_fr factor)
{
    zk_bls377_fr integer = zk_bls377_fr_to_integer(factor);
    return zk_bls377_g1_to_affine(zk_bls377_g1_mul(zk_bls377_g1_generator, integer.word, ZK_SCALAR_WORDS));
}

void zk_test_practice_solve(zk_aleo_share *share)
{
    zk_bls377_fr beta = zk_test_practice_beta(), at_beta = zk_test_product_at(share, beta);
    zk_bls377_g1_affine commitment = times_generator(at_beta);
    zk_bls377_fr z = zk_aleo_opening_point(commitment);
    zk_bls377_fr quotient = zk_bls377_fr_mul(zk_bls377_fr_sub(at_beta, zk_test_product_at(share, z)),
                                             zk_bls377_fr_invert(zk_bls377_fr_sub(beta, z)));
    zk_aleo_point_encode(share->commitment, commitment);
    zk_aleo_proof_encode(share->proof, times_generator(quotient));
}

zk_aleo_share zk_test_practice_share(uint32_t degree)
{
    zk_aleo_share share = {
        .challenge = {.epoch = (uint32_t)zk_test_random(), .degree = degree},
        .address = zk_aleo_address_for_practice("pool"),
    };
    share.nonce = zk_test_random();
    zk_test_random_bytes(share.challenge.block_hash, ZK_ALEO_BLOCK_HASH_BYTES - 1);
    zk_test_practice_solve(&share);
    return share;
}
