/* gnark's files through the commands, and through what a pool checks. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "proofs/groth16/gnark/points.h"
#include "proofs/groth16/gnark/system.h"
#include "proofs/groth16/gnark/verifier.h"
#include "proofs/wrapping.h"
#include "tests/gnark/fixture.h"
#include "tests/worker/process.h"

#define FILE_OF(name) zk_gnark_path(_i, name)

enum { WIRES_AT = 16, ROWS_AT = 20, COMMITMENTS_AT = 32 }; /* in a witness */

static zk_process zkrig;

static const char *wrapped(zk_blob bytes)
{
    zk_error err;
    char *text;
    ZK_ASSERT_OK(zk_wrap(&text, "gnark", bytes.data, bytes.size, &err));
    const zk_blob kept = zk_blob_splice(zk_blob_new(0), 0, 0, text, strlen(text));
    free(text);
    return kept.data;
}

START_TEST(proves_and_verifies)
{
    const char *folder = zk_test_temp_dir(), *proof = zk_test_path(folder, "proof"),
               *inputs = zk_test_path(folder, "public.json");
    zk_process_run(&zkrig, WORDS("prove", FILE_OF("key.zkrig"), FILE_OF("witness.zkrig"), proof, inputs), 0);
    ck_assert(zk_gnark_accepts(_i, zk_blob_of_file(proof)));
    const char *keys[] = {FILE_OF("vk.raw"), FILE_OF("vk.compressed"), FILE_OF("key.zkrig"),
                          zk_test_write_text(folder, "vk.json", wrapped(zk_gnark_file(_i, "vk.raw")))},
               *proofs[] = {proof, zk_test_write_text(folder, "proof.json", wrapped(zk_blob_of_file(proof)))};
    for (size_t i = 0; i < ZK_COUNT_OF(keys); i++) {
        zk_process_run(&zkrig,
                       WORDS("verify", keys[i], i < 2 ? inputs : FILE_OF("public.bin"), proofs[i % 2]), 0);
        ck_assert_str_eq(zkrig.out, "valid\n");
    }
    zk_process_run(&zkrig,
                   WORDS("verify", keys[0], zk_test_write_text(folder, "two", "[\"1\",\"2\"]"), proof), 1);
    ck_assert_str_eq(zkrig.out, "invalid\n");
    zk_process_run(&zkrig, WORDS("verify", keys[0], zk_test_write_text(folder, "one", "[\"1\"]"), proof), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "wrong number of public inputs: found 1, but the key is for 2");
    zk_process_run(&zkrig, WORDS("verify", keys[0], proof, inputs), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "check the order of the arguments");
    zk_process_run(&zkrig, WORDS("verify", zk_gnark_path(ZK_BLS377_FOLDER, "vk.compressed"), inputs, proof),
                   1);
    ZK_ASSERT_CONTAINS(zkrig.log, "expected gnark's Groth16 verifying key for BN254 or BLS12-381");
}
END_TEST

/* With the count at `place` changed, and the file's length to match. */
static zk_blob lengthened(zk_blob witness, size_t place, uint32_t more, size_t vectors)
{
    const zk_blob zeros = zk_blob_new(more * vectors * sizeof(zk_scalar)),
                  longer = zk_blob_splice(witness, witness.size, 0, zeros.data, zeros.size);
    *(uint32_t *)(longer.data + place) += more;
    return longer;
}

START_TEST(tells_a_key_by_its_members)
{
    const char *folder = zk_test_temp_dir(), *key = wrapped(zk_gnark_file(0, "vk.raw"));
    const char *sorted = zk_json_with(zk_json_with(key, "protocol", NULL), "protocol", "\"gnark\"");
    const char *proof = wrapped(zk_gnark_file(0, "proof.raw"));
    static const char note[] = "\"by\":\"gnark\",\"at\":\"Z\u00fcrich\",";
    const zk_blob noted = zk_blob_splice((zk_blob){(char *)proof, strlen(proof)}, 1, 0, note, strlen(note));
    const char *keys[] = {zk_test_write_text(folder, "sorted", sorted), zk_gnark_path(0, "vk.compressed")};
    for (size_t i = 0; i < ZK_COUNT_OF(keys); i++) {
        const int input = open(keys[i], O_RDONLY);
        zk_process_launch(&zkrig, (zk_launch){.input = input},
                          WORDS("verify", "-", zk_gnark_path(0, "public.bin"), zk_blob_save(noted, "proof")));
        zk_process_finish(&zkrig, 0);
        close(input);
    }
    const zk_blob of_snarkjs =
        zk_blob_splice(zk_fixture("cubic/verification_key.json"), 1, 0, note, strlen(note));
    zk_process_run(&zkrig,
                   WORDS("verify", zk_blob_save(of_snarkjs, "key"), zk_fixture_path("cubic/public.json"),
                         zk_fixture_path("cubic/proof.json")),
                   0);
}
END_TEST

START_TEST(bounds_a_verifying_key)
{
    zk_error err;
    zk_proving_key *key;
    zk_key_info info;
    const zk_blob zeros = zk_blob_new(8 << 20),
                  padded = zk_blob_splice(zk_gnark_file(0, "key.zkrig"), 20, 0, zeros.data, zeros.size);
    *(uint32_t *)(padded.data + 12) += (uint32_t)zeros.size;
    ZK_ASSERT_FAILS(zk_gnark_system.open_key(&key, &info, zk_blob_save(padded, "key"), &err), ZK_E_INPUT,
                    "and the limit is 8 MiB");

    zk_gnark_vkey vkey;
    const zk_blob raw = zk_gnark_file(0, "vk.raw");
    const size_t first_list = 9 * 64 + 4 + 5 * 64 + 4; /* after the six points, K and the number of lists */
    raw.data[first_list + 3] = 3;
    ZK_ASSERT_FAILS(zk_gnark_vkey_read(&vkey, raw.data, raw.size, &err), ZK_E_INPUT,
                    "hashes 3 public wires, of 2");
}
END_TEST

/* Without commitments, nothing uses it. */
START_TEST(checks_an_unused_proof_of_knowledge)
{
    zk_error err;
    const zk_curve *curve = zk_curve_of(ZK_CURVE_BLS381);
    const zk_gnark_vkey vkey = {.groth16.curve = curve};
    zk_gnark_commitments none = {0};
    zk_groth16_verdict verdict;
    const uint8_t x_is_4[48] = {0x80, [47] = 4};
    ck_assert_ptr_null(
        zk_gnark_decode_point(&none.knowledge, (zk_gnark_encoding){curve, curve->g1, true}, x_is_4));
    ZK_ASSERT_OK(zk_gnark_verify_knowledge(&verdict, &vkey, &none, NULL, &err));
    ck_assert(!verdict.is_valid);
}
END_TEST

START_TEST(names_a_wrong_witness)
{
    const zk_blob good = zk_gnark_file(_i, "witness.zkrig");
    const size_t point = zk_g1_bytes(zk_curve_of(_i));
    const char *first = good.data + COMMITMENTS_AT;
    const struct {
        zk_blob witness;
        const char *message;
    } cases[] = {
        {lengthened(good, WIRES_AT, 1, 1), "has the wrong length: "},
        {lengthened(good, ROWS_AT, 64, 2), "rows and 2 commitments, but the key needs"},
        {zk_gnark_file(!_i, "witness.zkrig"),
         _i ? "is for BN254, but the key is for BLS12-381" : "is for BLS12-381"},
        {zk_fixture("cubic/witness.wtns"), "found a witness (.wtns)"},
        {zk_gnark_file(_i, "public.bin"), "gnark's own witness has only the inputs"},
        {zk_blob_splice(good, COMMITMENTS_AT, point, first + point, point), "proof of knowledge is false"},
        {zk_blob_splice(good, COMMITMENTS_AT, 8, "damaged!", 8), "a commitment is not on the curve"},
        {zk_blob_splice(good, good.size - 32, 8, "damaged!", 8), "does not satisfy the circuit"},
    };
    const char *folder = zk_test_temp_dir();
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++) {
        zk_process_run(&zkrig,
                       WORDS("prove", FILE_OF("key.zkrig"), zk_blob_save(cases[i].witness, "witness"),
                             zk_test_path(folder, "proof"), zk_test_path(folder, "public")),
                       1);
        ZK_ASSERT_CONTAINS(zkrig.log, cases[i].message);
    }
    ck_assert_str_eq(zk_folder_listing(folder), "");
}
END_TEST

/* A prover that could choose its commitments could cancel the signals' sum with them. */
static zk_blob with_own_commitment(int curve_id, const zk_gnark_vkey *vkey)
{
    zk_error err;
    const zk_curve *curve = zk_curve_of(curve_id);
    const zk_blob stock = zk_gnark_file(curve_id, "proof.raw");
    zk_gnark_proof proof;
    ZK_ASSERT_OK(zk_gnark_proof_read(&proof, curve, stock.data, stock.size, &err));
    proof.groth16 = (zk_groth16_proof){vkey->groth16.alpha1, .b = vkey->groth16.beta2};
    proof.commitments.points[0] = zk_g1_neg(curve, zk_g1_at(curve, vkey->groth16.ic, 0));
    zk_blob bytes = zk_blob_new(ZK_GNARK_MAX_PROOF_BYTES);
    bytes.size = zk_gnark_proof_write((uint8_t *)bytes.data, curve, &proof);
    return bytes;
}

START_TEST(a_pool_holds_a_proof_to_its_witness)
{
    zk_error err;
    const zk_system *system = zk_system_of_key_file(FILE_OF("key.zkrig"));
    zk_proving_key *key;
    zk_key_info info;
    zk_verifier *verifier;
    char *vkey, *statement, *none;
    ZK_ASSERT_OK(system->open_key(&key, &info, FILE_OF("key.zkrig"), &err));
    ZK_ASSERT_OK(system->export_verifying_key(&vkey, key, &err));
    ZK_ASSERT_OK(system->open_verifier(&verifier, vkey, &err));
    ZK_ASSERT_OK(system->check_witness(&statement, FILE_OF("witness.zkrig"), info.shape, info.witness_form,
                                       NULL, &err));
    const zk_blob longer = lengthened(zk_gnark_file(_i, "witness.zkrig"), ROWS_AT, 64, 2);
    ZK_ASSERT_FAILS(system->check_witness(&none, zk_blob_save(longer, "witness"), info.shape,
                                          info.witness_form, NULL, &err),
                    ZK_E_INPUT, "has the wrong length");

    const char *folder = zk_test_temp_dir(), *path = zk_test_path(folder, "proof");
    zk_process_run(&zkrig, WORDS("prove", FILE_OF("key.zkrig"), FILE_OF("witness.zkrig"), path, "-"), 0);
    const zk_blob honest = zk_blob_of_file(path);
    const char other_y = (char)(honest.data[0] ^ (_i == ZK_CURVE_BN254 ? 0x40 : 0x20));
    zk_proof_claim claims[] = {
        {wrapped(honest), .expected = statement},
        {wrapped(zk_blob_splice(honest, 0, 1, &other_y, 1)), .expected = statement},
        {wrapped(with_own_commitment(_i, zk_gnark_key_vkey((zk_groth16_key *)key))), .expected = statement},
        {wrapped(honest), .expected = wrapped(zk_gnark_file(!_i, "witness.zkrig"))},
    };
    ZK_ASSERT_OK(
        system->verify((zk_proof_claim *[]){claims, claims + 1, claims + 2, claims + 3}, 4, verifier, &err));
    ck_assert_int_eq(claims[0].verdict, ZK_PROOF_VALID);
    ck_assert_str_eq(claims[0].clean_signals, zkrig.out);
    ck_assert_int_eq(claims[1].verdict, ZK_PROOF_INVALID);
    ZK_ASSERT_CONTAINS(claims[1].reason.message, "the pairing check fails");
    ck_assert_int_eq(claims[2].verdict, ZK_PROOF_INVALID);
    ZK_ASSERT_CONTAINS(claims[2].reason.message, "its commitments are not those of the job's witness");
    ck_assert_int_eq(claims[3].verdict, ZK_PROOF_UNCHECKABLE);

    zk_proof_claim_destroy(claims);
    free(statement);
    free(vkey);
    system->close_verifier(verifier);
    system->close_key(key);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("gnark's jobs");
    TCase *tests = tcase_create("jobs");
    tcase_set_timeout(tests, ZK_PATIENCE_SECONDS);
    tcase_add_loop_test(tests, proves_and_verifies, 0, ZK_CURVE_IDS);
    tcase_add_test(tests, tells_a_key_by_its_members);
    tcase_add_test(tests, bounds_a_verifying_key);
    tcase_add_test(tests, checks_an_unused_proof_of_knowledge);
    tcase_add_loop_test(tests, names_a_wrong_witness, 0, ZK_CURVE_IDS);
    tcase_add_loop_test(tests, a_pool_holds_a_proof_to_its_witness, 0, ZK_CURVE_IDS);
    suite_add_tcase(suite, tests);
    return suite;
}
