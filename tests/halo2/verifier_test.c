/* The verifier and `zkrig verify`, on halo2-axiom's proofs of the circuits in
 * tests/interop/halo2/src/whole/examples. `halo2-peer whole CIRCUIT FOLDER check-verifier ZKRIG` leaves such
 * files in the folder. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/halo2/verifier.h"
#include "tests/worker/process.h"

#define LOOKUPS FIXTURES "/lookups-blake2b-shplonk"
#define PHASES FIXTURES "/phases-keccak256-gwc"
#define BARE FIXTURES "/bare-blake2b-gwc"

static const char *const stems[] = {LOOKUPS, PHASES, BARE};

/* Each has a spare byte after it. */
static struct {
    uint8_t *bytes;
    size_t size;
} key, json, proof;

static zk_halo2_vkey *vkey;
static zk_halo2_instances instances;
static zk_process process;
static zk_error err;

static void read_file(uint8_t **bytes, size_t *size, const char *stem, const char *extension)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%s", stem, extension);
    ZK_ASSERT_OK(zk_file_read(bytes, size, path, 1 << 20, &err));
}

static void load(const char *stem)
{
    read_file(&key.bytes, &key.size, stem, "vkey");
    read_file(&json.bytes, &json.size, stem, "json");
    read_file(&proof.bytes, &proof.size, stem, "proof");
    ZK_ASSERT_OK(zk_halo2_vkey_read(&vkey, key.bytes, key.size, &err));
    ZK_ASSERT_OK(zk_halo2_instances_from_json(&instances, json.bytes, json.size, &err));
}

static void unload(void)
{
    zk_halo2_instances_free(&instances);
    zk_halo2_vkey_free(vkey);
    free(key.bytes);
    free(json.bytes);
    free(proof.bytes);
    vkey = NULL;
    key.bytes = json.bytes = proof.bytes = NULL;
}

static zk_halo2_verdict verdict(void)
{
    zk_halo2_verdict out;
    ZK_ASSERT_OK(zk_halo2_verify(&out, vkey, &instances, proof.bytes, proof.size, &err));
    return out;
}

static void assert_invalid(const char *reason)
{
    const zk_halo2_verdict found = verdict();
    ck_assert(!found.is_valid);
    ZK_ASSERT_CONTAINS(found.reason, reason);
}

static zk_status set_instances(const char *text)
{
    zk_halo2_instances_free(&instances);
    return zk_halo2_instances_from_json(&instances, text, strlen(text), &err);
}

/* Proofs */

/* Bit 254 is a point's sign, so that change always gives another point. Bit 255 marks infinity. */
START_TEST(a_true_proof_holds_until_any_element_changes)
{
    static const unsigned bits[] = {0, 254, 255};
    load(stems[_i]);
    ck_assert(verdict().is_valid);
    for (size_t at = 0; at < proof.size; at += ZK_HALO2_ELEMENT_BYTES)
        for (size_t i = 0; i < ZK_COUNT_OF(bits); i++) {
            if (zk_test_small() && zk_test_random_below(8) != 0) continue;
            proof.bytes[at + bits[i] / 8] ^= (uint8_t)(1 << bits[i] % 8);
            ck_assert_msg(!verdict().is_valid, "bit %u of the element at %zu does not count", bits[i], at);
            proof.bytes[at + bits[i] / 8] ^= (uint8_t)(1 << bits[i] % 8);
        }
}
END_TEST

START_TEST(a_proof_of_another_length_is_invalid)
{
    load(LOOKUPS);
    proof.size++;
    assert_invalid("it has 2241 bytes, and this key's proofs have 2240");
    proof.size -= 2;
    assert_invalid("it has 2239 bytes, and this key's proofs have 2240");
    proof.size = 0;
    assert_invalid("it has 0 bytes, and this key's proofs have 2240");
}
END_TEST

static void add_modulus(void *bytes, const zk_modulus *field)
{
    uint64_t words[ZK_SCALAR_WORDS];
    memcpy(words, bytes, sizeof words);
    uint64_t carry = 0;
    for (size_t i = 0; i < ZK_SCALAR_WORDS; i++) words[i] = zk_multiply_add(words[i], 1, field->p[i], &carry);
    memcpy(bytes, words, sizeof words);
}

/* This proof has seven points, of which the last three are at infinity, and then its scalars. */
START_TEST(other_spellings_of_an_element_are_invalid)
{
    load(BARE);
    add_modulus(proof.bytes + 224, &zk_bn254_fr_modulus);
    assert_invalid("its element at byte 224 is not below the modulus");
    proof.bytes[192 + 31] = 0xc0;
    assert_invalid("its element at byte 192 is marked as infinity, but is not zero");
    proof.bytes[160 + 31] = 0;
    assert_invalid("its element at byte 160 is zero");
    memcpy(proof.bytes + 32, &(zk_scalar){{4}}, sizeof(zk_scalar));
    assert_invalid("its element at byte 32 is not on the curve");
    memcpy(proof.bytes, &(zk_scalar){{1}}, sizeof(zk_scalar));
    add_modulus(proof.bytes, &zk_bn254_fq_modulus);
    assert_invalid("its element at byte 0 has a coordinate that is not below the modulus");
}
END_TEST

/* The transcript does not depend on the constraints, so only their own check can tell. */
START_TEST(each_kind_of_constraint_is_checked)
{
    load(LOOKUPS);
    zk_halo2_circuit *circuit = &vkey->circuit;
    uint32_t *const indices[] = {&circuit->gates[1], &circuit->lookups[0].table, &circuit->lookups[2].input,
                                 &circuit->permuted[7]};
    *indices[_i] = 0;
    assert_invalid("the pairing check fails");
}
END_TEST

/* Instances */

START_TEST(instances_are_read_in_any_spelling_and_never_reduced)
{
    load(PHASES);
    ZK_ASSERT_OK(set_instances("\xef\xbb\xbf[\r\n[3, \"0x1\", \"04\", 1, \"5\"]]\r\n"));
    ck_assert(verdict().is_valid);
    add_modulus(&instances.columns[0].values[2], &zk_bn254_fr_modulus);
    assert_invalid("instance column 0, row 2 is not below the modulus");
    ZK_ASSERT_OK(set_instances("[[3, 1, 4, 1, 6]]"));
    assert_invalid("the pairing check fails");
}
END_TEST

START_TEST(instances_of_another_shape_fail_the_call)
{
    load(PHASES);
    ZK_ASSERT_FAILS(set_instances("[\"3\", \"1\"]"), ZK_E_INPUT, "write even a single column as [[");
    ZK_ASSERT_FAILS(set_instances("[[], [1, \"-1\"]]"), ZK_E_INPUT,
                    "column 1, row 1: expected decimal digits");
    zk_halo2_verdict out;
    ZK_ASSERT_OK(set_instances("[[3, 1, 4, 1, 5], []]"));
    ZK_ASSERT_FAILS(zk_halo2_verify(&out, vkey, &instances, proof.bytes, proof.size, &err), ZK_E_INPUT,
                    "instance columns is 2, but the key's circuit has 1");
    ZK_ASSERT_OK(set_instances("[[3, 1, 4, 1, 5, 0, 0, 0, 0, 0, 0]]"));
    ZK_ASSERT_FAILS(zk_halo2_verify(&out, vkey, &instances, proof.bytes, proof.size, &err), ZK_E_INPUT,
                    "has 11 values, but the key's circuit has 10 usable rows");
}
END_TEST

/* Keys */

static void assert_key_refused(size_t size, const char *message)
{
    zk_halo2_vkey *other;
    ZK_ASSERT_FAILS(zk_halo2_vkey_read(&other, key.bytes, size, &err), ZK_E_INPUT, message);
    ck_assert_ptr_null(other);
}

START_TEST(a_key_of_another_length_is_refused)
{
    load(PHASES);
    for (size_t size = 0; size < key.size; size++) assert_key_refused(size, "cut short");
    assert_key_refused(key.size + 1, "before the file does");
}
END_TEST

/* A section's words count from its body, after its number and its size. */
enum { NUMBER = -2, SIZE = -1 };

static const struct {
    const char *stem;
    unsigned section;
    int word;
    uint32_t value;
    const char *message;
} damages[] = {
    {BARE, 0, -6, 0, "starts with \"halo2 vk\""},
    {BARE, 0, -4, 2, "its version is 2, expected 1"},
    {BARE, 0, -3, 0, "before the file does"},
    {BARE, 2, NUMBER, 17, "section 17 is unknown"},
    {BARE, 2, NUMBER, 1, "section of advice columns is repeated"},
    {BARE, 3, SIZE, 25, "section of queries is repeated, or ends within one"},
    {BARE, 4, SIZE, 1U << 31, "has 67108864 constants, and the limit is 1048576"},
    {BARE, 4, SIZE, 1U << 25, "cut short"},
    {BARE, 0, 0, 3, "transcript 3 is unknown"},
    {BARE, 0, 1, 2, "opening 2 is unknown"},
    {BARE, 0, 2, 28, "k is 28, expected 1 to 27"},
    {BARE, 0, 3, 2, "the degree is 2"},
    {BARE, 0, 4, 6, "6 blinding rows leave fewer than two of the 8 rows usable"},
    {BARE, 0, 5, 1U << 20, "the number of instance columns"},
    {BARE, 0, 13, UINT32_MAX, "the digest is not below"},
    {BARE, 0, 14, 5, "a point of the setup"},
    {BARE, 0, 30, 5, "a point of the setup"},
    {BARE, 0, 62, 5, "a point of the setup"},
    {PHASES, 1, 1, 3, "the phase of advice column 1 is 3"},
    {PHASES, 2, 0, 3, "the phase of challenge 0 is 3"},
    {LOOKUPS, 3, 0, 3, "query 0 is of a column that does not exist"},
    {LOOKUPS, 3, 1, 5, "query 0 is of a column that does not exist"},
    {LOOKUPS, 3, 4, 0, "two queries of one column reach the same row"},
    {LOOKUPS, 3, 2, 7, "permuted column 0 is not a query of rotation 0"},
    {LOOKUPS, 4, 7, UINT32_MAX, "constant 0 is not below"},
    {LOOKUPS, 5, 0, 8, "instruction 0 has the unknown opcode 8"},
    {LOOKUPS, 5, 0, ZK_HALO2_NEGATE, "instruction 0 has an operand that does not exist"},
    {LOOKUPS, 5, 1, 18, "instruction 0 has an operand that does not exist"},
    {LOOKUPS, 6, 1, 35, "the instruction of gate 1 is 35"},
    {LOOKUPS, 7, 3, 35, "lookup 1 has an instruction that does not exist"},
    {LOOKUPS, 8, 2, 18, "permuted column 2 is not a query"},
    {LOOKUPS, 9, 0, 5, "number 0 of the fixed commitments is not on the curve"},
    {LOOKUPS, 10, 16, 5, "number 1 of the sigma commitments is not on the curve"},
};

/* The exporter writes every section, in order. */
static uint8_t *body_of(unsigned section)
{
    uint8_t *body = key.bytes + 24;
    for (uint32_t size; section-- > 0; body += size + 8) memcpy(&size, body - sizeof size, sizeof size);
    return body;
}

START_TEST(a_damaged_key_is_refused)
{
    load(damages[_i].stem);
    memcpy(body_of(damages[_i].section) + (ptrdiff_t)4 * damages[_i].word, &damages[_i].value, 4);
    assert_key_refused(key.size, damages[_i].message);
}
END_TEST

/* With s G2 at infinity, or G2, one side of the pairing check would be 1 for every proof. */
START_TEST(a_setup_at_infinity_is_refused)
{
    static const size_t starts[] = {56, 120, 248, 376};
    load(BARE);
    memset(body_of(0) + starts[_i], 0, starts[_i + 1] - starts[_i]);
    assert_key_refused(key.size, "a point of the setup is at infinity");
}
END_TEST

/* The command */

static void verify(const char *const *arguments, int code, const char *out, const char *log)
{
    zk_process_run(&process, arguments, code);
    ck_assert_str_eq(process.out, out);
    ZK_ASSERT_CONTAINS(process.log, log);
}

START_TEST(the_command_tells_a_false_proof_from_a_failure)
{
    verify(WORDS("verify", PHASES ".vkey", PHASES ".json", PHASES ".proof"), 0, "valid\n", "");
    verify(WORDS("verify", PHASES ".vkey", PHASES ".json", BARE ".proof"), 1, "invalid\n",
           "the proof is invalid: it has 352 bytes");
    verify(WORDS("verify", PHASES ".vkey", BARE ".json", PHASES ".proof"), 1, "",
           "gwc.json: the number of instance columns is 0");
    verify(WORDS("verify", PHASES ".vkey", PHASES ".proof", PHASES ".json"), 1, "", "gwc.proof: ");
    verify(WORDS("verify", PHASES ".vkey", PHASES ".json", PHASES ".none"), 1, "", "gwc.none");
}
END_TEST

static void verify_with_input(const char *path, const char *const *arguments, int code)
{
    const int input = open(path, O_RDONLY);
    ck_assert_int_gt(input, 0);
    zk_process_launch(&process, (zk_launch){.input = input}, arguments);
    zk_process_finish(&process, code);
    close(input);
}

START_TEST(the_proof_or_the_key_may_be_standard_input)
{
    verify_with_input(BARE ".proof", WORDS("verify", BARE ".vkey", BARE ".json", "-"), 0);
    verify_with_input(BARE ".vkey", WORDS("verify", "-", BARE ".json", BARE ".proof"), 0);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("verifier");
    tcase_set_timeout(tcase, 600);
    tcase_add_checked_fixture(tcase, NULL, unload);
    tcase_add_loop_test(tcase, a_true_proof_holds_until_any_element_changes, 0, ZK_COUNT_OF(stems));
    tcase_add_test(tcase, a_proof_of_another_length_is_invalid);
    tcase_add_test(tcase, other_spellings_of_an_element_are_invalid);
    tcase_add_loop_test(tcase, each_kind_of_constraint_is_checked, 0, 4);
    tcase_add_test(tcase, instances_are_read_in_any_spelling_and_never_reduced);
    tcase_add_test(tcase, instances_of_another_shape_fail_the_call);
    tcase_add_test(tcase, a_key_of_another_length_is_refused);
    tcase_add_loop_test(tcase, a_damaged_key_is_refused, 0, ZK_COUNT_OF(damages));
    tcase_add_loop_test(tcase, a_setup_at_infinity_is_refused, 0, 3);
    tcase_add_test(tcase, the_command_tells_a_false_proof_from_a_failure);
    tcase_add_test(tcase, the_proof_or_the_key_may_be_standard_input);
    Suite *suite = suite_create("halo2_verifier");
    suite_add_tcase(suite, tcase);
    return suite;
}
