/* Challenges, seeds, targets and the encodings of points. */
#include <stdio.h>

#include "tests/aleo/examples.h"
#include "tests/support/test.h"

#define LAST (ZK_ALEO_POINT_BYTES - 1)

static void expect_scalar(zk_bls377_fr found, const char *hex)
{
    uint8_t bytes[sizeof found], expected[sizeof found];
    zk_bls377_fr_to_bytes(bytes, found);
    zk_test_unhex(expected, sizeof expected, hex);
    ck_assert_mem_eq(bytes, expected, sizeof bytes);
}

START_TEST(challenges_match_the_vectors)
{
    const zk_aleo_vector *vector = &zk_aleo_vectors[_i];
    zk_aleo_challenge challenge = zk_test_vector_share(vector).challenge;
    ck_assert_uint_eq(challenge.epoch, vector->epoch);
    ck_assert_uint_eq(challenge.degree, vector->degree);
    uint8_t bytes[ZK_ALEO_CHALLENGE_BYTES], expected[ZK_ALEO_CHALLENGE_BYTES];
    zk_aleo_challenge_encode(bytes, &challenge);
    zk_test_unhex(expected, sizeof expected, vector->challenge_hex);
    ck_assert_mem_eq(bytes, expected, sizeof bytes);
}
END_TEST

START_TEST(seeds_match_the_vectors)
{
    const zk_aleo_vector *vector = &zk_aleo_vectors[_i];
    zk_aleo_share share = zk_test_vector_share(vector);
    uint8_t seed[ZK_SEED_BYTES];
    ck_assert(zk_aleo_epoch_seed(seed, &share.challenge));
    expect_scalar(zk_test_coefficient(seed, 0), vector->epoch_coefficient_0_hex);
    ck_assert(zk_aleo_attempt_seed(seed, &share.challenge, &share.address, share.nonce));
    expect_scalar(zk_test_coefficient(seed, 0), vector->attempt_coefficient_0_hex);
    expect_scalar(zk_test_coefficient(seed, vector->degree), vector->attempt_coefficient_last_hex);
}
END_TEST

START_TEST(points_match_the_vectors)
{
    zk_error err;
    const zk_aleo_vector *vector = &zk_aleo_vectors[_i];
    zk_aleo_share share = zk_test_vector_share(vector), again;
    zk_bls377_g1_affine commitment, witness;
    ZK_ASSERT_OK(zk_aleo_point_decode(&commitment, share.commitment, &err));
    ZK_ASSERT_OK(zk_aleo_proof_decode(&witness, share.proof, &err));
    memset(&again, 0xff, sizeof again);
    zk_aleo_point_encode(again.commitment, commitment);
    zk_aleo_proof_encode(again.proof, witness);
    ck_assert_mem_eq(again.commitment, share.commitment, sizeof share.commitment);
    ck_assert_mem_eq(again.proof, share.proof, sizeof share.proof);

    ck_assert_uint_eq(zk_aleo_target(share.commitment), vector->target);
    zk_bls377_fr z = zk_aleo_opening_point(commitment);
    expect_scalar(z, vector->opening_point_hex);
    expect_scalar(zk_test_product_at(&share, z), vector->opening_value_hex);
}
END_TEST

START_TEST(target_matches_the_chain)
{
    uint8_t commitment[ZK_ALEO_POINT_BYTES];
    zk_test_unhex(commitment, sizeof commitment, ZK_ALEO_ON_CHAIN_COMMITMENT_HEX);
    ck_assert_uint_eq(zk_aleo_target(commitment), ZK_ALEO_ON_CHAIN_TARGET);
}
END_TEST

START_TEST(only_thirteen_degrees_are_allowed)
{
    zk_error err;
    uint64_t next_allowed = 1;
    for (uint64_t degree = 0; degree < 16383; degree++) {
        ck_assert_int_eq(zk_aleo_degree_check(degree, NULL) == ZK_OK, degree == next_allowed);
        if (degree == next_allowed) next_allowed = 2 * degree + 1;
    }
    ZK_ASSERT_FAILS(zk_aleo_degree_check(UINT64_C(1) << 32 | 31, &err), ZK_E_INPUT, "4294967327");

    const uint32_t refused[] = {0, 8192, 16383, UINT32_MAX};
    for (size_t i = 0; i < ZK_COUNT_OF(refused); i++) {
        uint8_t bytes[ZK_ALEO_CHALLENGE_BYTES];
        zk_aleo_challenge challenge = {.degree = 7};
        zk_aleo_challenge_encode(bytes, &(zk_aleo_challenge){.degree = refused[i]});
        char message[64];
        snprintf(message, sizeof message, "the degree is %u: expected", refused[i]);
        ZK_ASSERT_FAILS(zk_aleo_challenge_decode(&challenge, bytes, &err), ZK_E_INPUT, message);
        ck_assert_uint_eq(challenge.degree, 7);
    }
}
END_TEST

START_TEST(a_block_hash_is_below_r)
{
    zk_error err;
    zk_aleo_challenge challenge = {.degree = 1};
    uint8_t bytes[ZK_ALEO_CHALLENGE_BYTES];
    memcpy(challenge.block_hash, zk_bls377_fr_modulus.p, sizeof challenge.block_hash);
    zk_aleo_challenge_encode(bytes, &challenge);
    ZK_ASSERT_FAILS(zk_aleo_challenge_decode(&challenge, bytes, &err), ZK_E_INPUT, "block hash");
    challenge.block_hash[0]--;
    ZK_ASSERT_OK(zk_aleo_challenge_check(&challenge, &err));
}
END_TEST

START_TEST(challenges_differ_in_every_field)
{
    const zk_aleo_challenge challenge = zk_test_vector_share(&zk_aleo_vectors[0]).challenge;
    zk_aleo_challenge others[] = {challenge, challenge, challenge, challenge};
    others[1].epoch++;
    others[2].block_hash[ZK_ALEO_BLOCK_HASH_BYTES - 1]--;
    others[3].degree = 31;
    for (size_t i = 0; i < ZK_COUNT_OF(others); i++)
        ck_assert_int_eq(zk_aleo_challenge_equal(&challenge, &others[i]), i == 0);
}
END_TEST

START_TEST(infinity_is_written_as_snarkvm_writes_it)
{
    zk_error err;
    const uint8_t compressed[ZK_ALEO_POINT_BYTES] = {[LAST] = 0x40};
    const uint8_t uncompressed[ZK_ALEO_UNCOMPRESSED_BYTES] = {[48] = 1, [95] = 0x40};
    uint8_t bytes[ZK_ALEO_UNCOMPRESSED_BYTES];
    zk_bls377_g1_affine point = zk_bls377_g1_generator;
    ZK_ASSERT_OK(zk_aleo_point_decode(&point, compressed, &err));
    ck_assert(zk_bls377_g1_affine_is_infinity(point));
    zk_aleo_point_encode(bytes, point);
    ck_assert_mem_eq(bytes, compressed, sizeof compressed);
    zk_aleo_point_encode_uncompressed(bytes, point);
    ck_assert_mem_eq(bytes, uncompressed, sizeof uncompressed);
}
END_TEST

static const struct {
    uint8_t bytes[ZK_ALEO_PROOF_BYTES];
    const char *message;
} bad_points[] = {
    {{[LAST] = 0xc0}, "both set"},
    {{[0] = 1, [LAST] = 0x40}, "x is not zero"},
    {{[LAST] = 0x02}, "not below"},
    {{[LAST] = 0x20}, "not below"},
    {{[LAST] = 0x42}, "not below"},
    {{[0] = 4}, "no point of the curve"},   /* 65 is not a square */
    {{0}, "subgroup"},                      /* order 3 */
    {{[0] = 2, [LAST] = 0x80}, "subgroup"}, /* order 6 */
    {{[0] = 1}, "subgroup"},
};

START_TEST(bad_points_are_named)
{
    zk_error err;
    zk_bls377_g1_affine point;
    ZK_ASSERT_FAILS(zk_aleo_point_decode(&point, bad_points[_i].bytes, &err), ZK_E_INPUT,
                    bad_points[_i].message);
    ZK_ASSERT_FAILS(zk_aleo_proof_decode(&point, bad_points[_i].bytes, &err), ZK_E_INPUT,
                    bad_points[_i].message);
}
END_TEST

START_TEST(x_is_never_reduced)
{
    zk_error err;
    zk_bls377_g1_affine point;
    zk_bls377_fq x = zk_bls377_fq_to_integer(zk_bls377_g1_generator.x);
    zk_words_add(x.word, x.word, zk_bls377_fq_modulus.p, ZK_COUNT_OF(x.word));
    ZK_ASSERT_FAILS(zk_aleo_point_decode(&point, (const uint8_t *)&x, &err), ZK_E_INPUT, "not below");
    memcpy(&x, zk_bls377_fq_modulus.p, sizeof x);
    ZK_ASSERT_FAILS(zk_aleo_point_decode(&point, (const uint8_t *)&x, &err), ZK_E_INPUT, "not below");
    x.word[0]--; /* the point of order 2 */
    ZK_ASSERT_FAILS(zk_aleo_point_decode(&point, (const uint8_t *)&x, &err), ZK_E_INPUT, "subgroup");
}
END_TEST

START_TEST(a_proof_hides_nothing)
{
    zk_error err;
    zk_bls377_g1_affine witness;
    zk_aleo_share share = zk_test_vector_share(&zk_aleo_vectors[0]);
    share.proof[ZK_ALEO_POINT_BYTES] = 1;
    ZK_ASSERT_FAILS(zk_aleo_proof_decode(&witness, share.proof, &err), ZK_E_INPUT, "0x01: expected 0");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("puzzle");
    tcase_add_loop_test(tcase, challenges_match_the_vectors, 0, ZK_COUNT_OF(zk_aleo_vectors));
    tcase_add_loop_test(tcase, seeds_match_the_vectors, 0, ZK_COUNT_OF(zk_aleo_vectors));
    tcase_add_loop_test(tcase, points_match_the_vectors, 0, ZK_COUNT_OF(zk_aleo_vectors));
    tcase_add_test(tcase, target_matches_the_chain);
    tcase_add_test(tcase, only_thirteen_degrees_are_allowed);
    tcase_add_test(tcase, a_block_hash_is_below_r);
    tcase_add_test(tcase, challenges_differ_in_every_field);
    tcase_add_test(tcase, infinity_is_written_as_snarkvm_writes_it);
    tcase_add_loop_test(tcase, bad_points_are_named, 0, ZK_COUNT_OF(bad_points));
    tcase_add_test(tcase, x_is_never_reduced);
    tcase_add_test(tcase, a_proof_hides_nothing);
    Suite *suite = suite_create("aleo_puzzle");
    suite_add_tcase(suite, tcase);
    return suite;
}
