/* gnark's files, against what gnark itself wrote. */
#include "core/algebra/scalar.h"
#include "core/algebra/solve_y.h"
#include "proofs/groth16/gnark/omissions.h"
#include "proofs/groth16/gnark/points.h"
#include "proofs/groth16/gnark/solution.h"
#include "proofs/groth16/zkey.h"
#include "tests/gnark/fixture.h"

static zk_status try_key(zk_groth16_key **out, zk_blob file, const zk_gnark_key_extras *extras, zk_error *err)
{
    return zk_gnark_key_open(out, zk_source_of_memory(file.data, file.size, "the key"), extras, err);
}

static zk_groth16_key *open_key(int curve, const char *form)
{
    zk_error err;
    zk_groth16_key *key;
    const zk_gnark_key_extras extras = zk_gnark_extras(curve);
    ZK_ASSERT_OK(try_key(&key, zk_gnark_file(curve, form), &extras, &err));
    return key;
}

/* A dump needs no decoding, so it says what the other forms must come to. */
START_TEST(every_range_of_every_form_is_the_dump)
{
    zk_error err;
    zk_groth16_key *dump = open_key(_i, "pk.dump");
    for (size_t form = 0; form < ZK_KEY_FORMS; form++) {
        zk_groth16_key *key = open_key(_i, zk_key_forms[form]);
        ck_assert_mem_eq(zk_groth16_header_of(key), zk_groth16_header_of(dump), sizeof(zk_groth16_header));
        for (zk_groth16_array array = 0; array < ZK_GROTH16_ARRAYS; array++) {
            const uint64_t total = zk_groth16_key_point_count(key, array);
            const size_t each = zk_groth16_point_bytes(zk_curve_of(_i), array);
            const zk_blob whole = zk_blob_new(total * each);
            ZK_ASSERT_OK(zk_groth16_key_read_points(whole.data, dump, array, 0, total, &err));
            for (uint64_t first = 0; first < total; first++)
                for (uint64_t count = 1; count <= total - first; count += 3) {
                    const zk_blob part = zk_blob_new(count * each);
                    memset(part.data, 0xaa, part.size);
                    ZK_ASSERT_OK(zk_groth16_key_read_points(part.data, key, array, first, count, &err));
                    ck_assert_mem_eq(part.data, whole.data + first * each, part.size);
                }
        }
        zk_groth16_key_close(key);
    }
    zk_groth16_key_close(dump);
}
END_TEST

START_TEST(omissions_count_across_words)
{
    enum { WIRES = 5 * 64 };
    zk_error err;
    zk_gnark_omissions omissions;
    ZK_ASSERT_OK(zk_gnark_omissions_init(&omissions, WIRES, &err));
    uint64_t before[WIRES + 1] = {0};
    for (uint64_t wire = 0; wire < WIRES; wire++) {
        const bool is_omitted = zk_test_random_below(2);
        if (is_omitted) zk_gnark_omit(&omissions, wire);
        before[wire + 1] = before[wire] + !is_omitted;
    }
    zk_gnark_omissions_index(&omissions);
    for (uint64_t wire = 0; wire <= WIRES; wire++)
        ck_assert_uint_eq(zk_gnark_listed_before(&omissions, wire), before[wire]);
    zk_gnark_omissions_free(&omissions);
}
END_TEST

START_TEST(writes_a_proof_as_gnark_does)
{
    zk_error err;
    const zk_blob raw = zk_gnark_file(_i, "proof.raw"), compressed = zk_gnark_file(_i, "proof.compressed");
    zk_gnark_proof proof;
    uint8_t bytes[ZK_GNARK_MAX_PROOF_BYTES];
    ZK_ASSERT_OK(zk_gnark_proof_read(&proof, zk_curve_of(_i), raw.data, raw.size, &err));
    ck_assert_uint_eq(zk_gnark_proof_write(bytes, zk_curve_of(_i), &proof), compressed.size);
    ck_assert_mem_eq(bytes, compressed.data, compressed.size);
    ZK_ASSERT_FAILS(zk_gnark_proof_read(&proof, zk_curve_of(!_i), raw.data, raw.size, &err), ZK_E_INPUT,
                    _i ? "it is a proof on BLS12-381, but the key is for BN254" : "it is a proof on BN254");
}
END_TEST

START_TEST(accepts_gnarks_proof_and_no_change_of_it)
{
    ck_assert(zk_gnark_accepts(_i, zk_gnark_file(_i, "proof.raw")));
    const zk_blob proof = zk_gnark_file(_i, "proof.compressed");
    ck_assert(zk_gnark_accepts(_i, proof));
    /* The other y of A, B, C, each commitment and the proof of knowledge: all stay in their groups. */
    const size_t x = zk_fq_bytes(zk_curve_of(_i)), starts[] = {0, x, 3 * x, 4 * x + 4, 5 * x + 4, 6 * x + 4};
    ck_assert_uint_eq(proof.size, 7 * x + 4);
    for (size_t i = 0; i < ZK_COUNT_OF(starts); i++) {
        const char first = (char)(proof.data[starts[i]] ^ (_i == ZK_CURVE_BN254 ? 0x40 : 0x20));
        ck_assert(!zk_gnark_accepts(_i, zk_blob_splice(proof, starts[i], 1, &first, 1)));
    }
}
END_TEST

START_TEST(infinity_has_one_encoding)
{
    const zk_curve *curve = zk_curve_of(_i);
    static const uint8_t flags[ZK_CURVE_IDS][2] = {{0x00, 0x40}, {0x40, 0xc0}};
    for (int is_compressed = 0; is_compressed < 2; is_compressed++) {
        const zk_gnark_encoding encoding = {curve, curve->g2, is_compressed};
        uint8_t bytes[sizeof(zk_any_g2)];
        zk_any_g2 point = {{0}};
        zk_gnark_encode_point(bytes, encoding, &point);
        ck_assert_uint_eq(bytes[0], flags[_i][is_compressed]);
        point.word[0] = 1;
        ck_assert_ptr_null(zk_gnark_decode_point(&point, encoding, bytes));
        ck_assert(zk_g2_is_infinity(&point));
        bytes[5] = 1;
        if (bytes[0])
            ZK_ASSERT_CONTAINS(zk_gnark_decode_point(&point, encoding, bytes), "marked as infinity");
    }
}
END_TEST

/* With x = 0 and a b of our own, y^2 is any element: also one with no imaginary half, as no random x gives.
 */
START_TEST(finds_roots_of_real_numbers_in_fq2)
{
    zk_curve curve = *zk_curve_of(_i);
    const zk_modulus *fq = curve.fq;
    const uint64_t zero[2 * ZK_MAX_WORDS] = {0};
    uint64_t b[2 * ZK_MAX_WORDS] = {0}, y[2 * ZK_MAX_WORDS], square[ZK_MAX_WORDS];
    curve.g2_ops.b = b;
    for (size_t half = 0; half < 2; half++) { /* 1 = 1^2, and -1 = i^2 */
        memcpy(b, fq->one, zk_fq_bytes(&curve));
        if (half) zk_words_sub(b, fq->p, b, fq->words);
        ck_assert(zk_g2_solve_y(y, &curve, zero));
        zk_mod_mul(square, y + half * fq->words, y + half * fq->words, fq);
        ck_assert_mem_eq(square, fq->one, zk_fq_bytes(&curve));
        ck_assert_mem_eq(y + (1 - half) * fq->words, zero, zk_fq_bytes(&curve));
    }
}
END_TEST

START_TEST(names_a_file_that_is_cut_short)
{
    zk_error err;
    zk_groth16_key *key;
    const zk_gnark_key_extras extras = zk_gnark_extras(_i);
    for (size_t form = 0; form <= ZK_KEY_FORMS; form++) {
        const bool is_own = form < ZK_KEY_FORMS;
        const zk_blob file = zk_gnark_file(_i, is_own ? zk_key_forms[form] : "key.zkrig");
        for (size_t size = file.size - 1; size > 0; size -= zk_min(size, 1 + zk_test_random_below(200)))
            ZK_ASSERT_FAILS(try_key(&key, (zk_blob){file.data, size}, is_own ? &extras : NULL, &err),
                            ZK_E_INPUT, "the key: it is cut short: it ends after");
        ZK_ASSERT_FAILS(
            try_key(&key, zk_blob_splice(file, file.size, 0, "abc", 3), is_own ? &extras : NULL, &err),
            ZK_E_INPUT, "3 bytes follow its end");
    }
    const zk_blob witness = zk_gnark_file(_i, "witness.zkrig");
    for (size_t size = sizeof ZK_GNARK_SOLUTION_MAGIC; size < witness.size; size += 7) {
        zk_gnark_solution solution = {.source = zk_source_of_memory(witness.data, size, "the witness")};
        ZK_ASSERT_FAILS(zk_gnark_solution_read(&solution, false, &err), ZK_E_INPUT,
                        "the witness: it is cut short");
    }
}
END_TEST

START_TEST(names_a_key_of_another_kind)
{
    zk_error err;
    zk_groth16_key *key;
    const zk_gnark_key_extras extras = zk_gnark_extras(_i), of_other = zk_gnark_extras(!_i);
    const zk_blob dump = zk_gnark_file(_i, "pk.dump");
    ZK_ASSERT_FAILS(try_key(&key, dump, &of_other, &err), ZK_E_INPUT,
                    _i ? "for BLS12-381, but the verifying key for BN254"
                       : "for BN254, but the verifying key for");
    ZK_ASSERT_FAILS(try_key(&key, zk_gnark_file(ZK_BLS377_FOLDER, "pk.compressed"), &extras, &err),
                    ZK_E_INPUT, "for BN254 or BLS12-381, found one for BLS12-377");
    ZK_ASSERT_FAILS(try_key(&key, zk_fixture("cubic/circuit.zkey"), &extras, &err), ZK_E_INPUT,
                    "expected gnark's Groth16 proving key, found a proving key (.zkey)");
    ZK_ASSERT_FAILS(try_key(&key, zk_gnark_file(_i, "vk.raw"), &extras, &err), ZK_E_INPUT,
                    "is it the verifying key");
    for (size_t form = 0; form < ZK_KEY_FORMS; form++) {
        ZK_ASSERT_FAILS(zk_zkey_open(&key, zk_gnark_path(_i, zk_key_forms[form]), &err), ZK_E_INPUT,
                        "gnark's own proving key");
        const zk_blob file = zk_gnark_file(_i, zk_key_forms[form]);
        ZK_ASSERT_FAILS(try_key(&key, dump, &(zk_gnark_key_extras){file.data, .vkey_size = file.size}, &err),
                        ZK_E_INPUT, "expected gnark's verifying key, found");
    }
}
END_TEST

START_TEST(names_extras_that_do_not_belong)
{
    zk_error err;
    zk_groth16_key *key;
    const zk_blob dump = zk_gnark_file(_i, "pk.dump"), vkey = zk_gnark_file(_i, "vk.raw");
    zk_gnark_key_extras extras = zk_gnark_extras(_i);
    extras.committed_wire_count--;
    ZK_ASSERT_FAILS(try_key(&key, dump, &extras, &err), ZK_E_INPUT, "take those from the constraint system");
    extras.committed_wires = (uint32_t[]){5, 4};
    extras.committed_wire_count = 2;
    ZK_ASSERT_FAILS(try_key(&key, dump, &extras, &err), ZK_E_INPUT,
                    "committed wire 1 is 4, expected one above 5");

    const size_t point = zk_g1_bytes(zk_curve_of(_i));
    extras = zk_gnark_extras(_i);
    extras.vkey = zk_blob_splice(vkey, 0, point, vkey.data + point, point).data; /* beta for alpha */
    extras.vkey_size = vkey.size;
    ZK_ASSERT_FAILS(try_key(&key, dump, &extras, &err), ZK_E_INPUT, "do not belong together");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("gnark's readers");
    TCase *tests = tcase_create("readers");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, every_range_of_every_form_is_the_dump, 0, ZK_CURVE_IDS);
    tcase_add_test(tests, omissions_count_across_words);
    tcase_add_loop_test(tests, writes_a_proof_as_gnark_does, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, accepts_gnarks_proof_and_no_change_of_it, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, infinity_has_one_encoding, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, finds_roots_of_real_numbers_in_fq2, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, names_a_file_that_is_cut_short, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, names_a_key_of_another_kind, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, names_extras_that_do_not_belong, 0, ZK_CURVE_IDS);
    suite_add_tcase(suite, tests);
    return suite;
}
