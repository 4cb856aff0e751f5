/* zkrig witness and zkrig fullprove, as a user runs them. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/groth16_formats/fixture.h"
#include "tests/worker/process.h"

#define CUBIC(name) zk_fixture_path("cubic/" name)
#define BLS381(name) zk_fixture_path("bls12381/" name)

static const char *const generators[] = {"cubic/circuit.wasm", "cubic/circuit.graph"};
static const char *const bls381_generators[] = {"bls12381/circuit.wasm", "bls12381/circuit.graph"};

static zk_process zkrig;
static const char *folder, *witness, *proof, *signals;

static void name_outputs(void)
{
    folder = zk_test_temp_dir();
    witness = zk_test_path(folder, "witness.wtns");
    proof = zk_test_path(folder, "proof.json");
    signals = zk_test_path(folder, "public.json");
}

static const char *input_of(const char *text)
{
    return zk_blob_save(zk_blob_encode(text, "UTF-8"), "input.json");
}

static void assert_refused(const char *const *arguments, const char *message)
{
    zk_process_run(&zkrig, arguments, 1);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "error: "), message);
    ck_assert_str_eq(zk_folder_listing(folder), "");
}

START_TEST(the_witness_is_snarkjs_s)
{
    const zk_blob expected = zk_fixture("cubic/witness.wtns");
    const int input =
        open(zk_blob_save(zk_blob_encode("{\"x\": 3,\r\n\"slope\": \"0x2\"}", "UTF-16"), "in"), O_RDONLY);
    zk_process_launch(&zkrig, (zk_launch){.input = input},
                      WORDS("witness", zk_fixture_path(generators[_i]), "-", witness));
    zk_process_finish(&zkrig, 0);
    close(input);
    ck_assert_str_eq(zkrig.log, "");
    ck_assert_uint_eq(zk_blob_of_file(witness).size, expected.size);
    ck_assert_mem_eq(zk_blob_of_file(witness).data, expected.data, expected.size);
}
END_TEST

START_TEST(an_input_is_proved)
{
    zk_process_run(&zkrig,
                   WORDS("fullprove", CUBIC("input.json"), zk_fixture_path(generators[_i]),
                         CUBIC("circuit.zkey"), proof, signals),
                   0);
    ck_assert_str_eq(zk_folder_listing(folder), "proof.json public.json ");
    zk_process_run(&zkrig, WORDS("verify", CUBIC("verification_key.json"), CUBIC("public.json"), proof), 0);
    ZK_ASSERT_CONTAINS(zk_blob_of_file(signals).data, CUBIC_INVERSE);
}
END_TEST

/* Its x is 3 only modulo this curve's r. */
START_TEST(a_generator_may_be_for_bls12_381)
{
    const char *generator = zk_fixture_path(bls381_generators[_i]),
               *input = input_of(
                   "{\"slope\": 2, \"x\": "
                   "-52435875175126190479447740508185965837690552500527637822603658699938581184510}");
    const zk_blob expected = zk_fixture("bls12381/witness.wtns");
    zk_process_run(&zkrig, WORDS("witness", generator, input, witness), 0);
    ck_assert_uint_eq(zk_blob_of_file(witness).size, expected.size);
    ck_assert_mem_eq(zk_blob_of_file(witness).data, expected.data, expected.size);
    zk_process_run(&zkrig, WORDS("fullprove", input, generator, BLS381("circuit.zkey"), proof, signals), 0);
    zk_process_run(&zkrig, WORDS("verify", BLS381("verification_key.json"), BLS381("public.json"), proof), 0);
}
END_TEST

/* A graph has no assertions, so only the proof shows it. */
START_TEST(a_broken_constraint_is_refused)
{
    assert_refused(WORDS("fullprove", input_of("{\"x\": 0, \"slope\": 4711}"),
                         zk_fixture_path(generators[_i]), CUBIC("circuit.zkey"), proof, signals),
                   _i ? "does not satisfy" : "input.json: ");
    ck_assert_ptr_null(strstr(zkrig.log, "4711"));
}
END_TEST

START_TEST(wrong_files_are_named)
{
    const char *generator = zk_fixture_path(generators[_i]), *input = CUBIC("input.json"),
               *key = CUBIC("circuit.zkey");
    assert_refused(WORDS("witness", generator, input_of("{\"y\": 1}"), witness),
                   "input.json: line 1, column 7: the circuit has no input signal \"y\"");
    assert_refused(WORDS("witness", input, generator, witness),
                   "input.json: expected circom's .wasm or a graph of circom-witnesscalc's, found JSON");
    assert_refused(WORDS("witness", key, input, witness), "found a proving key");
    assert_refused(WORDS("witness", input_of(""), input, witness), "it is empty");
    assert_refused(WORDS("witness", "absent.wasm", input, witness), "cannot read absent.wasm");
    assert_refused(
        WORDS("fullprove", input, generator, zk_fixture_path("silent/circuit.zkey"), proof, signals),
        "it makes witnesses of 7 values, but the key's circuit has 3 wires");
    assert_refused(WORDS("fullprove", input, generator, BLS381("circuit.zkey"), proof, signals),
                   "for BN254, but the key is for BLS12-381; compile the circuit with --prime bls12381");
    assert_refused(WORDS("prove", BLS381("circuit.zkey"), CUBIC("witness.wtns"), proof, signals),
                   "the scalar field of BLS12-381, which is the key's curve, found one for BN254");
    assert_refused(WORDS("fullprove", input, key, generator, proof, signals),
                   "check the order of the arguments");
    assert_refused(WORDS("prove", key, generator, proof, signals), "zkrig fullprove");
    assert_refused(WORDS("prove", key, input, proof, signals), "zkrig fullprove");

    const char *copy = zk_blob_save(zk_blob_of_file(generator), "copy");
    assert_refused(WORDS("witness", copy, input, copy), "would overwrite an input");
    assert_refused(WORDS("fullprove", input, copy, key, proof, copy), "would overwrite an input");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("witness and fullprove");
    TCase *tests = tcase_create("generating");
    tcase_add_checked_fixture(tests, name_outputs, NULL);
    tcase_set_timeout(tests, 2 * ZK_PATIENCE_SECONDS);
    tcase_add_loop_test(tests, the_witness_is_snarkjs_s, 0, ZK_COUNT_OF(generators));
    tcase_add_loop_test(tests, an_input_is_proved, 0, ZK_COUNT_OF(generators));
    tcase_add_loop_test(tests, a_generator_may_be_for_bls12_381, 0, ZK_COUNT_OF(bls381_generators));
    tcase_add_loop_test(tests, a_broken_constraint_is_refused, 0, ZK_COUNT_OF(generators));
    tcase_add_loop_test(tests, wrong_files_are_named, 0, ZK_COUNT_OF(generators));
    suite_add_tcase(suite, tests);
    return suite;
}
