/* The JSON readers and writers, against what snarkjs wrote. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/bn254_tower.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/zkey.h"
#include "tests/groth16_formats/fixture.h"

#define BN254 zk_curve_of(ZK_CURVE_BN254)

/* Frees ours. snarkjs ends a file without a newline. */
static void assert_as_snarkjs(char *ours, const char *name)
{
    zk_blob theirs = zk_fixture(name);
    ck_assert_str_eq(ours, zk_blob_splice(theirs, theirs.size, 0, "\n", 1).data);
    free(ours);
}

START_TEST(a_key_is_exported_as_snarkjs_does)
{
    static const char *const sets[][2] = {{"silent/circuit.zkey", "silent/verification_key.json"},
                                          {"cubic/circuit.zkey", "cubic/verification_key.json"},
                                          {"bls12381/circuit.zkey", "bls12381/verification_key.json"}};
    const char *expected = sets[_i][1];
    zk_error err;
    zk_groth16_key *zkey;
    zk_groth16_vkey keys[2];
    ZK_ASSERT_OK(zk_zkey_open(&zkey, zk_fixture_path(sets[_i][0]), &err));
    ZK_ASSERT_OK(zk_groth16_key_read_vkey(&keys[0], zkey, &err));
    zk_groth16_key_close(zkey);
    zk_blob json = zk_fixture(expected);
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&keys[1], json.data, json.size, &err));
    for (size_t i = 0; i < 2; i++) {
        char *text;
        ZK_ASSERT_OK(zk_groth16_vkey_to_json(&text, &keys[i], &err));
        assert_as_snarkjs(text, expected);
        free(keys[i].ic);
    }
}
END_TEST

START_TEST(a_proof_is_written_in_both_styles)
{
    const char *name = _i == ZK_CURVE_BN254 ? "cubic/proof.json" : "bls12381/proof.json";
    zk_blob json = zk_fixture(name);
    zk_error err;
    zk_groth16_proof proof;
    char *text;
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&proof, zk_curve_of(_i), json.data, json.size, &err));
    ZK_ASSERT_OK(zk_groth16_proof_to_json(&text, zk_curve_of(_i), &proof, ZK_JSON_AS_SNARKJS, &err));
    assert_as_snarkjs(text, name);
    ZK_ASSERT_OK(zk_groth16_proof_to_json(&text, zk_curve_of(_i), &proof, ZK_JSON_AS_RAPIDSNARK, &err));
    ck_assert_str_eq(text, zk_json_with(json.data, "curve", NULL));
    free(text);
}
END_TEST

START_TEST(infinity_is_written_as_snarkjs_does)
{
    zk_error err;
    zk_groth16_proof nothing = {0}, again;
    char *text;
    ZK_ASSERT_OK(zk_groth16_proof_to_json(&text, BN254, &nothing, ZK_JSON_AS_RAPIDSNARK, &err));
    ck_assert_str_eq(zk_json_member(text, "pi_a"), "[\"0\",\"1\",\"0\"]");
    ck_assert_str_eq(zk_json_member(text, "pi_b"), "[[\"0\",\"0\"],[\"1\",\"0\"],[\"0\",\"0\"]]");
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&again, BN254, text, strlen(text), &err));
    ck_assert_mem_eq(&again, &nothing, sizeof again);
    free(text);
}
END_TEST

START_TEST(numbers_keep_every_digit)
{
    const char *json = "[\"0\",\"10000000000000000000\",\"18446744073709551616\","
                       "\"115792089237316195423570985008687907853269984665640564039457584007913129639935\"]";
    const zk_scalar expected[] = {{{0}}, {{10000000000000000000U}}, {{0, 1}}, {{~0UL, ~0UL, ~0UL, ~0UL}}};
    zk_error err;
    zk_scalar *signals;
    uint64_t count;
    char *text;
    ZK_ASSERT_OK(zk_groth16_signals_from_json(&signals, &count, json, strlen(json), &err));
    ck_assert_uint_eq(count, ZK_COUNT_OF(expected));
    ck_assert_mem_eq(signals, expected, sizeof expected);
    ZK_ASSERT_OK(zk_groth16_signals_to_json(&text, signals, count, ZK_JSON_AS_RAPIDSNARK, &err));
    ck_assert_str_eq(text, json);
    free(text);
    free(signals);
}
END_TEST

START_TEST(hex_is_read_in_either_case)
{
    const char *json = "[\"0x0\",\"0X00fF\",\"0x10000000000000000\",\"010\","
                       "\"0x00ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff\"]";
    const zk_scalar expected[] = {{{0}}, {{255}}, {{0, 1}}, {{10}}, {{~0UL, ~0UL, ~0UL, ~0UL}}};
    zk_error err;
    zk_scalar *signals;
    uint64_t count;
    ZK_ASSERT_OK(zk_groth16_signals_from_json(&signals, &count, json, strlen(json), &err));
    ck_assert_uint_eq(count, ZK_COUNT_OF(expected));
    ck_assert_mem_eq(signals, expected, sizeof expected);
    free(signals);
}
END_TEST

static char *put_hex(char *end, zk_bn254_fq coordinate, const char *after)
{
    const zk_bn254_fq integer = zk_bn254_fq_to_integer(coordinate);
    end = stpcpy(end, "\"0x");
    for (size_t i = ZK_SCALAR_WORDS; i-- > 0;) end += sprintf(end, "%016" PRIx64, integer.word[i]);
    return end + sprintf(end, "\"%s", after);
}

/* [x z^2, y z^3, z], in hex. */
static const char *jacobian(zk_bn254_g2_affine point, zk_bn254_fq2 z, bool is_g2)
{
    const zk_bn254_fq2 square = zk_bn254_fq2_sqr(z);
    const zk_bn254_fq2 xyz[] = {zk_bn254_fq2_mul(point.x, square),
                                zk_bn254_fq2_mul(point.y, zk_bn254_fq2_mul(square, z)), z};
    char *text = zk_blob_new(512).data, *end = text;
    for (size_t i = 0; i < ZK_COUNT_OF(xyz); i++) {
        end = stpcpy(end, i == 0 ? "[" : ",");
        end = is_g2 ? put_hex(put_hex(stpcpy(end, "["), xyz[i].c0, ","), xyz[i].c1, "]")
                    : put_hex(end, xyz[i].c0, "");
    }
    *end = ']';
    return text;
}

START_TEST(jacobian_points_are_the_same_points)
{
    const char *json = zk_fixture("cubic/proof.json").data;
    zk_error err;
    zk_groth16_proof proof, again;
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&proof, BN254, json, strlen(json), &err));
    const zk_bn254_fq2 z = {zk_bn254_fq_from_u64(zk_test_random() | 2), zk_bn254_fq_from_u64(5)};
    zk_bn254_g2_affine a = {0}, b;
    memcpy(&a.x.c0, proof.a.word, sizeof a.x.c0);
    memcpy(&a.y.c0, proof.a.word + ZK_COUNT_OF(a.x.c0.word), sizeof a.y.c0);
    memcpy(&b, &proof.b, sizeof b);
    json = zk_json_with(json, "pi_a", jacobian(a, (zk_bn254_fq2){.c0 = z.c0}, false));
    json = zk_json_with(json, "pi_b", jacobian(b, z, true));
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&again, BN254, json, strlen(json), &err));
    ck_assert_mem_eq(&again, &proof, sizeof proof);
}
END_TEST

static const char *const labels[][2] = {
    {"protocol", "\"groth\""}, {"protocol", "\"Groth-16\""}, {"curve", "\"bn-128\""},
    {"curve", "\"BN_254\""},   {"curve", "\"alt_bn128\""},   {"curve", "\"alt bn 128\""},
    {"nPublic", "\"3\""},      {"nPublic", "\"0x03\""},
};

START_TEST(labels_are_read_as_snarkjs_reads_them)
{
    const char *json =
        zk_json_with(zk_fixture("cubic/verification_key.json").data, labels[_i][0], labels[_i][1]);
    zk_error err;
    zk_groth16_vkey vkey;
    char *text;
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&vkey, json, strlen(json), &err));
    ZK_ASSERT_OK(zk_groth16_vkey_to_json(&text, &vkey, &err));
    assert_as_snarkjs(text, "cubic/verification_key.json");
    free(vkey.ic);
}
END_TEST

START_TEST(nothing_doubtful_is_a_signal)
{
    static const char *const lists[] = {
        "[\"\"]",    "[\" 1\"]",  "[\"1 \"]",        "[\"+1\"]",
        "[\"0x\"]",  "[\"0xg\"]", "[\"-0x1\"]",      "[\"ff\"]",
        "[\"0b1\"]", "[\"1e3\"]", "[\"1\\u00002\"]", "[-1]",
        "[1.0]",     "[null]",    "[true]",          "[[\"1\"]]",
        "[\"1\",]",  "['1']",     "[1] [2]",         "[9007199254740992]",
        "null",      "\"1\"",
    };
    zk_error err;
    zk_scalar *signals;
    uint64_t count;
    for (size_t i = 0; i < ZK_COUNT_OF(lists); i++)
        ZK_ASSERT_FAILS(zk_groth16_signals_from_json(&signals, &count, lists[i], strlen(lists[i]), &err),
                        ZK_E_INPUT, "expected");
}
END_TEST

START_TEST(a_flood_of_values_is_refused_before_it_is_built)
{
    zk_blob json = zk_blob_new(2 * (ZK_GROTH16_MAX_SIGNALS + 1) + 1);
    for (size_t i = 0; i < json.size; i++) json.data[i] = ",0"[i % 2];
    json.data[0] = '[';
    json.data[json.size - 1] = ']';
    zk_error err;
    zk_scalar *signals;
    uint64_t count;
    ZK_ASSERT_FAILS(zk_groth16_signals_from_json(&signals, &count, json.data, json.size, &err), ZK_E_INPUT,
                    "more than the limit of 1048576 values");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("Groth16's JSON");
    TCase *tests = tcase_create("json");
    tcase_add_loop_test(tests, a_key_is_exported_as_snarkjs_does, 0, 3);
    tcase_add_loop_test(tests, a_proof_is_written_in_both_styles, 0, ZK_CURVE_IDS);
    tcase_add_test(tests, infinity_is_written_as_snarkjs_does);
    tcase_add_test(tests, numbers_keep_every_digit);
    tcase_add_test(tests, hex_is_read_in_either_case);
    tcase_add_test(tests, jacobian_points_are_the_same_points);
    tcase_add_loop_test(tests, labels_are_read_as_snarkjs_reads_them, 0, ZK_COUNT_OF(labels));
    tcase_add_test(tests, nothing_doubtful_is_a_signal);
    tcase_add_test(tests, a_flood_of_values_is_refused_before_it_is_built);
    suite_add_tcase(suite, tests);
    return suite;
}
