/* libzkrig_rapidsnark.so, through its exported functions. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/rapidsnark/prover.h"
#include "lib/rapidsnark/verifier.h"
#include "tests/groth16_formats/bad_inputs.h"
#include "tests/library/child.h"

#define MESSAGE(buffers) (buffers).message, sizeof(buffers).message
#define JOB(witness, buffers)                                                                  \
    (witness).data, (witness).size, (buffers).proof, &(buffers).proof_size, (buffers).signals, \
        &(buffers).signals_size, MESSAGE(buffers)

typedef struct {
    unsigned long long proof_size, signals_size;
    char proof[810], signals[82 * 3 + 4], message[600];
} buffers;

static const buffers fresh = {sizeof fresh.proof, sizeof fresh.signals, .message = ""};

static zk_blob key, witness, vkey;
static const char *key_path;

static void load(const char *set)
{
    key_path = zk_test_path(zk_fixture_path(set), "circuit.zkey");
    key = zk_blob_of_file(key_path);
    witness = zk_blob_of_file(zk_test_path(zk_fixture_path(set), "witness.wtns"));
    vkey = zk_blob_of_file(zk_test_path(zk_fixture_path(set), "verification_key.json"));
}

static void prepare(void)
{
    clearenv();
    setenv("ZKRIG_CPU_ONLY", "1", 1);
    setenv("ZKRIG_THREADS", "2", 1);
    load("cubic");
}

static void assert_proved(int code, buffers *out)
{
    ck_assert_msg(code == PROVER_OK, "%s", out->message);
    ck_assert_uint_eq(out->proof_size, strlen(out->proof));
    ck_assert_uint_eq(out->signals_size, strlen(out->signals));
    ck_assert_int_eq(groth16_verify(out->proof, out->signals, vkey.data, MESSAGE(*out)),
                     VERIFIER_VALID_PROOF);
}

START_TEST(every_way_to_prove)
{
    load(_i ? "cubic" : "silent");
    buffers out[6] = {fresh, fresh, fresh, fresh, fresh, fresh};
    groth16_proof_size(&out[0].proof_size);
    ck_assert_int_eq(groth16_public_size_for_zkey_buf(key.data, key.size, &out[0].signals_size, NULL, 0), 0);
    ck_assert_int_eq(groth16_public_size_for_zkey_file(key_path, &out[1].signals_size, NULL, 0), 0);
    ck_assert_uint_eq(out[0].proof_size, 810);
    for (size_t i = 0; i < 2; i++) ck_assert_uint_eq(out[i].signals_size, _i ? 82 * 3 + 4 : 4);
    assert_proved(groth16_prover(key.data, key.size, JOB(witness, out[0])), &out[0]);
    assert_proved(groth16_prover_zkey_file(key_path, JOB(witness, out[1])), &out[1]);

    void *provers[2];
    const char *copy = zk_blob_save(key, "key");
    ck_assert_int_eq(groth16_prover_create(&provers[0], key.data, key.size, NULL, 0), PROVER_OK);
    setenv("ZKRIG_TABLE", "1", 1);
    ck_assert_int_eq(groth16_prover_create_zkey_file(&provers[1], copy, NULL, 0), PROVER_OK);
    unlink(copy);
    for (size_t i = 2; i < ZK_COUNT_OF(out); i++)
        assert_proved(groth16_prover_prove(provers[i % 2], JOB(witness, out[i])), &out[i]);
    for (size_t i = 0; i < 2; i++) groth16_prover_destroy(provers[i]);

    for (size_t i = 0; i < ZK_COUNT_OF(out); i++) {
        ck_assert_str_eq(out[i].signals, _i ? CUBIC_SIGNALS : "[]");
        for (size_t j = 0; j < i; j++) ck_assert_str_ne(out[i].proof, out[j].proof);
    }
}
END_TEST

START_TEST(a_short_buffer_says_what_would_do)
{
    buffers out = fresh;
    if (_i)
        out.proof_size = 100;
    else
        out.signals_size = strlen(CUBIC_SIGNALS);
    ck_assert_int_eq(groth16_prover(key.data, key.size, JOB(witness, out)), PROVER_ERROR_SHORT_BUFFER);
    ZK_ASSERT_CONTAINS(out.message, "too short");
    ck_assert(!out.proof[0] && !out.signals[0]);
    ck_assert_uint_eq(out.proof_size, 810);
    ck_assert_uint_eq(out.signals_size, sizeof CUBIC_SIGNALS);
    assert_proved(groth16_prover(key.data, key.size, JOB(witness, out)), &out);
}
END_TEST

static void assert_refused(int code, const buffers *out, const zk_bad_job *job)
{
    bool is_length = job->rapidsnark && strstr(job->rapidsnark, "witness length");
    ck_assert_int_eq(code, is_length ? PROVER_INVALID_WITNESS_LENGTH : PROVER_ERROR);
    if (job->rapidsnark) ck_assert_ptr_eq(strstr(out->message, job->rapidsnark), out->message);
    if (!is_length) ZK_ASSERT_CONTAINS(out->message, job->cause);
    ck_assert(!out->proof[0] && !out->signals[0]);
}

/* A prover that refused a witness still takes a good one. */
static void assert_both_provers_refuse(zk_bad_job job)
{
    buffers once = fresh, kept = fresh;
    assert_refused(groth16_prover(job.key.data, job.key.size, JOB(job.witness, once)), &once, &job);

    void *prover = &prover;
    int code = groth16_prover_create(&prover, job.key.data, job.key.size, MESSAGE(kept));
    ck_assert((code == PROVER_OK) == (prover != NULL));
    assert_refused(prover ? groth16_prover_prove(prover, JOB(job.witness, kept)) : code, &kept, &job);
    if (job.key.size == key.size && memcmp(job.key.data, key.data, key.size) == 0)
        assert_proved(groth16_prover_prove(prover, JOB(witness, kept)), &kept);
    groth16_prover_destroy(prover);
}

START_TEST(provers_refuse)
{
    for (int i = 0; i < zk_bad_job_count; i++) assert_both_provers_refuse(zk_bad_job_at(i));
}
END_TEST

static pthread_attr_t least_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (!zk_test_small()) pthread_attr_setstacksize(&attributes, 128 << 10); /* sanitizers need more */
    return attributes;
}

static void *verify_on_bls12_381(void *code)
{
    *(int *)code = groth16_verify(zk_fixture("bls12381/proof.json").data,
                                  zk_fixture("bls12381/public.json").data, vkey.data, NULL, 0);
    return NULL;
}

/* Its pairing takes the most stack of any. */
START_TEST(bls12_381_is_verified_but_not_proved)
{
    assert_both_provers_refuse((zk_bad_job){zk_fixture("bls12381/circuit.zkey"),
                                            zk_fixture("bls12381/witness.wtns"), "found one for BLS12-381",
                                            "zkey curve not supported"});
    load("bls12381");
    int code;
    pthread_t thread;
    const pthread_attr_t attributes = least_stack();
    ck_assert_int_eq(pthread_create(&thread, &attributes, verify_on_bls12_381, &code), 0);
    pthread_join(thread, NULL);
    ck_assert_int_eq(code, VERIFIER_VALID_PROOF);
}
END_TEST

START_TEST(the_verifier_refuses)
{
    for (int i = 0; i < zk_bad_claim_count; i++) {
        zk_bad_claim claim = zk_bad_claim_at(i);
        buffers out = fresh;
        ck_assert_int_eq(groth16_verify(claim.proof, claim.signals, claim.vkey, MESSAGE(out)),
                         claim.is_false ? VERIFIER_INVALID_PROOF : VERIFIER_ERROR);
        ZK_ASSERT_CONTAINS(out.message, claim.cause);
    }
}
END_TEST

START_TEST(null_is_an_error_and_messages_are_cut)
{
    buffers out = fresh;
    void *prover;
    const int codes[] = {
        groth16_public_size_for_zkey_buf(NULL, 9, &out.signals_size, NULL, 9),
        groth16_public_size_for_zkey_file(key_path, NULL, NULL, 0),
        groth16_prover_create(NULL, key.data, key.size, NULL, 0),
        groth16_prover_create_zkey_file(&prover, NULL, NULL, 0),
        groth16_prover_prove(NULL, JOB(witness, out)),
        groth16_prover_zkey_file(NULL, JOB(witness, out)),
        groth16_prover(key.data, key.size, NULL, 9, out.proof, &out.proof_size, out.signals,
                       &out.signals_size, NULL, 0),
        groth16_prover(key.data, key.size, witness.data, witness.size, NULL, NULL, NULL, NULL, NULL, 0),
    };
    for (size_t i = 0; i < ZK_COUNT_OF(codes); i++) ck_assert_int_eq(codes[i], PROVER_ERROR);
    ck_assert_int_eq(groth16_verify(NULL, NULL, NULL, NULL, 0), VERIFIER_ERROR);
    groth16_proof_size(NULL);

    char message[] = "0123456789";
    groth16_prover_create_zkey_file(&prover, "/no/such/file", message, 0);
    ck_assert_str_eq(message, "0123456789");
    groth16_prover_create_zkey_file(&prover, "/no/such/file", message, 7);
    ck_assert_mem_eq(message,
                     "cannot\0"
                     "789",
                     sizeof message);
}
END_TEST

START_TEST(a_variable_reaches_both_kinds_of_prover)
{
    buffers out[2] = {fresh, fresh};
    void *prover;
    setenv("ZKRIG_MAX_MEMORY", "1M", 1);
    ck_assert_int_eq(groth16_prover_create(&prover, key.data, key.size, MESSAGE(out[0])), PROVER_ERROR);
    ck_assert_int_eq(groth16_prover(key.data, key.size, JOB(witness, out[1])), PROVER_ERROR);
    for (size_t i = 0; i < 2; i++) ZK_ASSERT_CONTAINS(out[i].message, "needs");
}
END_TEST

/* Each proves a statement of its own, so that a proof or a signal in the wrong hands would show. */
typedef struct {
    pthread_t thread;
    void *prover;
    uint64_t slope;
    zk_blob witness;
} caller;

static void *call(void *argument)
{
    const caller *self = argument;
    for (int round = 0; round < 3; round++) {
        buffers out = fresh;
        int code = round == 1 ? groth16_prover_zkey_file(key_path, JOB(self->witness, out))
                              : groth16_prover_prove(self->prover, JOB(self->witness, out));
        assert_proved(code, &out);
        ck_assert_uint_eq(strtoull(out.signals + 2, NULL, 10), 32 + 3 * self->slope);
    }
    return NULL;
}

START_TEST(many_threads_prove_and_verify_at_once)
{
    void *prover;
    ck_assert_int_eq(groth16_prover_create_zkey_file(&prover, key_path, NULL, 0), PROVER_OK);
    caller callers[8];
    pthread_attr_t small_stack = least_stack();
    for (uint64_t i = 0; i < ZK_COUNT_OF(callers); i++) {
        callers[i] = (caller){.prover = prover, .slope = i, .witness = zk_fixture("cubic/witness.wtns")};
        char *values = zk_blob_section(callers[i].witness, 2).data;
        values[1 * 32] = (char)(32 + 3 * i);
        values[3 * 32] = (char)i;
        ck_assert_int_eq(pthread_create(&callers[i].thread, &small_stack, call, &callers[i]), 0);
    }
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++) pthread_join(callers[i].thread, NULL);
    pthread_attr_destroy(&small_stack);
    groth16_prover_destroy(prover);
}
END_TEST

/* In the first process, since a child of fork has one thread whatever its parent had. */
static void assert_loading_started_no_thread(void)
{
    ZK_ASSERT_CONTAINS(zk_blob_of_file("/proc/self/status").data, "\nThreads:\t1\n");
}

START_TEST(no_descriptor_outlives_a_call)
{
    const char *before = zk_folder_listing("/proc/self/fd");
    buffers out = fresh;
    void *prover;
    ck_assert_int_eq(groth16_prover_zkey_file(key_path, JOB(witness, out)), PROVER_OK);
    ck_assert_int_eq(groth16_prover_create_zkey_file(&prover, key_path, NULL, 0), PROVER_OK);
    groth16_prover_destroy(prover);
    ck_assert_int_eq(groth16_prover_create_zkey_file(&prover, zk_fixture_path("cubic/proof.json"), NULL, 0),
                     PROVER_ERROR);
    ck_assert_str_eq(zk_folder_listing("/proc/self/fd"), before);
}
END_TEST

static void *parents_prover;

static void prove_in_child(void)
{
    buffers out[3] = {fresh, fresh, fresh};
    ck_assert_int_eq(groth16_prover_prove(parents_prover, JOB(witness, out[0])), PROVER_ERROR);
    ZK_ASSERT_CONTAINS(out[0].message, "created before a fork()");
    const char *descriptors = zk_folder_listing("/proc/self/fd");
    groth16_prover_destroy(parents_prover);
    ck_assert_str_eq(zk_folder_listing("/proc/self/fd"), descriptors);

    void *own;
    ck_assert_int_eq(groth16_prover_create_zkey_file(&own, key_path, NULL, 0), PROVER_OK);
    assert_proved(groth16_prover_prove(own, JOB(witness, out[1])), &out[1]);
    groth16_prover_destroy(own);
    assert_proved(groth16_prover(key.data, key.size, JOB(witness, out[2])), &out[2]);
}

START_TEST(a_child_of_fork_proves_with_all_but_its_parents_prover)
{
    buffers out[2] = {fresh, fresh};
    ck_assert_int_eq(groth16_prover_create_zkey_file(&parents_prover, key_path, NULL, 0), PROVER_OK);
    assert_proved(groth16_prover_prove(parents_prover, JOB(witness, out[0])), &out[0]);
    zk_check_in_child(prove_in_child);
    assert_proved(groth16_prover_prove(parents_prover, JOB(witness, out[1])), &out[1]);
    groth16_prover_destroy(parents_prover);
}
END_TEST

static atomic_bool is_over;

/* With next to no text, much of its time goes on the parser's locks. */
static int verify_nothing(void)
{
    return groth16_verify("{}", "[]", "{}", NULL, 0);
}

static void *keep_verifying(void *unused)
{
    while (!is_over) verify_nothing();
    return unused;
}

static void verify_in_child(void)
{
    ck_assert_int_eq(verify_nothing(), VERIFIER_ERROR);
}

START_TEST(a_child_of_fork_verifies_though_its_parent_was_verifying)
{
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, keep_verifying, NULL), 0);
    for (int i = 0; i < 400; i++) zk_check_in_child(verify_in_child);
    is_over = true;
    pthread_join(thread, NULL);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("libzkrig_rapidsnark");
    TCase *tests = tcase_create("library");
    tcase_set_timeout(tests, 120);
    tcase_add_unchecked_fixture(tests, assert_loading_started_no_thread, NULL);
    tcase_add_checked_fixture(tests, prepare, NULL);
    tcase_add_loop_test(tests, every_way_to_prove, 0, 2);
    tcase_add_loop_test(tests, a_short_buffer_says_what_would_do, 0, 2);
    tcase_add_test(tests, provers_refuse);
    tcase_add_test(tests, bls12_381_is_verified_but_not_proved);
    tcase_add_test(tests, the_verifier_refuses);
    tcase_add_test(tests, null_is_an_error_and_messages_are_cut);
    tcase_add_test(tests, a_variable_reaches_both_kinds_of_prover);
    tcase_add_test(tests, many_threads_prove_and_verify_at_once);
    tcase_add_test(tests, no_descriptor_outlives_a_call);
    if (ZK_CAN_TEST_FORKS) tcase_add_test(tests, a_child_of_fork_proves_with_all_but_its_parents_prover);
    if (!zk_test_small()) tcase_add_test(tests, a_child_of_fork_verifies_though_its_parent_was_verifying);
    suite_add_tcase(suite, tests);
    return suite;
}
