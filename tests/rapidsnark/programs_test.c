/* The drop-in prover and verifier, as a script written for rapidsnark's runs them. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/groth16_formats/bad_inputs.h"
#include "tests/worker/process.h"

#define CUBIC(name) zk_fixture_path("cubic/" name)
#define CUBIC_JOB WORDS(CUBIC("circuit.zkey"), CUBIC("witness.wtns"), "proof", "public")

static zk_process process;

static void enter_folder(void)
{
    ck_assert_int_eq(chdir(zk_test_temp_dir()), 0);
}

/* Gives what it wrote to stderr. Neither program writes to stdout. */
static const char *run(zk_launch launch, const char *const *arguments, int code)
{
    zk_process_launch(&process, launch, arguments);
    zk_process_finish(&process, code);
    ck_assert_str_eq(process.out, "");
    return process.log;
}

static const char *prover(const char *const *arguments, int code)
{
    return run((zk_launch){.program = PROVER}, arguments, code);
}

static const char *verifier(const char *const *arguments, int code)
{
    return run((zk_launch){.program = VERIFIER}, arguments, code);
}

static void assert_error(const char *log, const char *start, const char *cause)
{
    ck_assert_msg(strncmp(log, "Error: ", 7) == 0 && strncmp(log + 7, start, strlen(start)) == 0, "%s", log);
    ck_assert_msg(strchr(log, '\n') == log + strlen(log) - 1, "not one line: %s", log);
    ZK_ASSERT_CONTAINS(log, cause);
}

START_TEST(proves_in_silence_and_verifies)
{
    const char *set = zk_fixture_path(_i ? "cubic" : "silent"),
               *vkey = zk_test_path(set, "verification_key.json");
    const char *log = prover(
        WORDS(zk_test_path(set, "circuit.zkey"), zk_test_path(set, "witness.wtns"), "proof", "public"), 0);
    ck_assert_str_eq(log, "");
    ck_assert_str_eq(zk_blob_of_file("public").data, _i ? CUBIC_SIGNALS : "[]");
    const char *proof = zk_blob_of_file("proof").data;
    ck_assert_str_eq(proof, zk_json_with(proof, "curve", NULL)); /* one line, and no such member */
    ck_assert_str_eq(zk_json_member(proof, "protocol"), "\"groth16\"");
    ck_assert_str_eq(verifier(WORDS(vkey, "public", "proof"), 0), "Result: Valid proof\n");
    verifier(WORDS(vkey, zk_test_path(set, "public.json"), zk_test_path(set, "proof.json")), 0);
}
END_TEST

START_TEST(the_programs_take_bls12_381)
{
    prover(WORDS(zk_fixture_path("bls12381/circuit.zkey"), zk_fixture_path("bls12381/witness.wtns"), "proof",
                 "public"),
           0);
    verifier(WORDS(zk_fixture_path("bls12381/verification_key.json"), "public", "proof"), 0);
}
END_TEST

START_TEST(the_prover_refuses)
{
    zk_bad_job job = zk_bad_job_at(_i);
    const char *log =
        prover(WORDS(zk_blob_save(job.key, "a"), zk_blob_save(job.witness, "b"), "proof", "public"), 1);
    bool is_reworded_whole = job.rapidsnark && strstr(job.rapidsnark, "witness length");
    assert_error(log, job.rapidsnark ? job.rapidsnark : "", is_reworded_whole ? "" : job.cause);
    ck_assert_str_eq(zk_folder_listing("."), "");
}
END_TEST

START_TEST(the_verifier_refuses)
{
    zk_bad_claim claim = zk_bad_claim_at(_i);
    const char *log =
        verifier(WORDS(zk_test_write_text(".", "a", claim.vkey), zk_test_write_text(".", "b", claim.signals),
                       zk_test_write_text(".", "c", claim.proof)),
                 1);
    if (claim.is_false)
        ck_assert_str_eq(log, "Result: Invalid proof\n");
    else
        assert_error(log, "", claim.cause);
}
END_TEST

START_TEST(wrong_arguments_give_status_1)
{
    ZK_ASSERT_CONTAINS(prover(NO_WORDS, 1),
                       "Usage: prover <circuit.zkey> <witness.wtns> <proof.json> <public.json>");
    ZK_ASSERT_CONTAINS(prover(WORDS("a", "b", "c", "d", "e"), 1), "Usage: prover");
    ZK_ASSERT_CONTAINS(verifier(WORDS("a", "b"), 1), "Usage: verifier <verification_key.json>");
    assert_error(prover(WORDS("a\n\033[2J", "b", "c", "d"), 1), "cannot read a\\n\\x1b[2J", "No such file");
    assert_error(prover(WORDS(CUBIC("circuit.zkey"), CUBIC("witness.wtns"), "proof", "absent/public"), 1),
                 "cannot write absent/public", "No such file");
    ck_assert_str_eq(zk_folder_listing("."), "");
}
END_TEST

START_TEST(the_witness_may_be_a_pipe)
{
    int ends[2];
    zk_blob witness = zk_fixture("cubic/witness.wtns");
    ck_assert(pipe2(ends, O_CLOEXEC) == 0 && write(ends[1], witness.data, witness.size) > 0 &&
              close(ends[1]) == 0);
    run((zk_launch){.program = PROVER, .input = ends[0]},
        WORDS(CUBIC("circuit.zkey"), "/dev/stdin", "proof", "public"), 0);
    verifier(WORDS(CUBIC("verification_key.json"), "public", "proof"), 0);
}
END_TEST

START_TEST(variables_take_effect)
{
    zk_launch launch = {PROVER,
                        .variables = WORDS("ZKRIG_VERBOSE=1", "ZKRIG_CPU_TIER=portable", "ZKRIG_THREADS=3",
                                           "ZKRIG_MAX_MEMORY=auto", "ZKRIG_DEVICES=")};
    const char *log = run(launch, CUBIC_JOB, 0);
    ZK_ASSERT_CONTAINS(log, "portable");
    ZK_ASSERT_CONTAINS(log, "3 threads");

    launch.program = VERIFIER;
    zk_test_write_text(".", "public", "[1, 2, 3]");
    ZK_ASSERT_CONTAINS(run(launch, WORDS(CUBIC("verification_key.json"), "public", "proof"), 1),
                       "the pairing check fails");
}
END_TEST

START_TEST(a_wrong_variable_is_named)
{
    static const char *const cases[][2] = {
        {"ZKRIG_THREADS=0", "ZKRIG_THREADS: "},
        {"ZKRIG_MAX_MEMORY=8", "ZKRIG_MAX_MEMORY: "},
        {"ZKRIG_MAX_MEMORY=1M", "ZKRIG_MAX_MEMORY (less a reserve"},
        {"ZKRIG_CPU_TIER=sse", "ZKRIG_CPU_TIER: "},
        {"ZKRIG_CPU_ONLY=maybe", "ZKRIG_CPU_ONLY: "},
        {"ZKRIG_DEVICES=cpu,,", "ZKRIG_DEVICES: "},
        {"ZKRIG_DEVICES=31", "31"},
        {"ZKRIG_VERBOSE=2", "ZKRIG_VERBOSE: "},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++)
        assert_error(run((zk_launch){PROVER, .variables = WORDS(cases[i][0])}, CUBIC_JOB, 1), "",
                     cases[i][1]);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the drop-in programs");
    TCase *tests = tcase_create("programs");
    tcase_set_timeout(tests, 2 * ZK_PATIENCE_SECONDS);
    tcase_add_checked_fixture(tests, enter_folder, NULL);
    tcase_add_loop_test(tests, proves_in_silence_and_verifies, 0, 2);
    tcase_add_test(tests, the_programs_take_bls12_381);
    tcase_add_loop_test(tests, the_prover_refuses, 0, zk_bad_job_count);
    tcase_add_loop_test(tests, the_verifier_refuses, 0, zk_bad_claim_count);
    tcase_add_test(tests, wrong_arguments_give_status_1);
    tcase_add_test(tests, the_witness_may_be_a_pipe);
    tcase_add_test(tests, variables_take_effect);
    tcase_add_test(tests, a_wrong_variable_is_named);
    suite_add_tcase(suite, tests);
    return suite;
}
