/* halo2's keys and provers, on the circuit of two phases in tests/interop/halo2/src/whole/examples.
 * `halo2-peer whole phases FOLDER export` leaves its key in the folder, as gwc.pk. */
#include <stdio.h>
#include <string.h>

#include "tests/library/child.h"
#include "tests/library/fixture.h"

#define KEY_FILE FIXTURES "/phases.pk"

enum { ROWS = 16, DIGITS = 5, FIXED = 1, SIGMAS = 2, POINT_BYTES = 64, PROOF_ITEM_BYTES = 32 };
enum { DIGIT, SUM, SQUARE, ADVICE };
enum { WEIGHT, POINT, CHALLENGES };

static const uint8_t digits[DIGITS] = {3, 1, 4, 1, 5};
static const zkrig_column instance = {digits, DIGITS, 1};
static const zkrig_status refused = ZKRIG_E_ARGUMENT;

static zkrig_error err;
static zkrig_engine *engine;
static zkrig_halo2_key *key;
static zkrig_halo2_prover *prover;
static zkrig_halo2_key_parts parts;
static zkrig_column key_columns[FIXED + SIGMAS], advice[ADVICE];
static uint16_t squares[DIGITS];
static zk_scalar sums[DIGITS + 1], challenges[CHALLENGES];
static const uint8_t *proof;
static size_t proof_size;

static uint32_t take_word(const uint8_t **at)
{
    uint32_t word;
    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

static void read_parts(void)
{
    static uint8_t bytes[4096];
    static uint64_t points[ROWS * POINT_BYTES / sizeof(uint64_t)];
    FILE *file = fopen(KEY_FILE, "rb");
    ck_assert_ptr_nonnull(file);
    const uint8_t *end = bytes + fread(bytes, 1, sizeof bytes, file), *at = bytes + 12;
    fclose(file);
    const uint32_t size = take_word(&at);
    parts = (zkrig_halo2_key_parts){sizeof parts,        at,    size, points, ROWS, key_columns, FIXED,
                                    key_columns + FIXED, SIGMAS};
    at += size;
    for (size_t i = 0; i < ZK_COUNT_OF(key_columns); i++) {
        key_columns[i].rows = take_word(&at);
        key_columns[i].width = take_word(&at);
    }
    memcpy(points, at, sizeof points);
    at += sizeof points;
    for (size_t i = 0; i < ZK_COUNT_OF(key_columns); i++) {
        key_columns[i].values = at;
        at += (size_t)key_columns[i].rows * key_columns[i].width;
    }
    ck_assert_ptr_eq(at, end);
}

static void set_up(void)
{
    zk_ref_use(ZK_FIELD_BN254_FR);
    engine = zk_open_engine(0);
    read_parts();
    SUCCEEDS(zkrig_halo2_key_new(&key, engine, &parts, &err));
    for (size_t row = 0; row < DIGITS; row++) squares[row] = (uint16_t)(digits[row] * digits[row]);
    advice[DIGIT] = instance;
    advice[SUM] = (zkrig_column){NULL, UINT32_MAX, 3}; /* of the second phase, and so not read in the first */
    advice[SQUARE] = (zkrig_column){squares, DIGITS, sizeof *squares};
}

static void tear_down(void)
{
    zkrig_halo2_prover_free(prover);
    zkrig_halo2_key_free(key);
    zkrig_engine_free(engine);
    prover = NULL;
}

static void start(const zkrig_halo2_transcript *transcript)
{
    zkrig_halo2_prover_free(prover);
    SUCCEEDS(zkrig_halo2_prover_new(&prover, key, &instance, 1, transcript, &err));
}

static zkrig_status commit(void)
{
    return zkrig_halo2_prover_commit(prover, challenges, CHALLENGES, advice, ADVICE, &err);
}

static zkrig_status finish(void)
{
    for (size_t row = 0; row < DIGITS; row++)
        sums[row + 1] = zk_ref_add(zk_ref_mul(sums[row], challenges[POINT]), zk_ref_scalar(digits[row]));
    advice[SUM] = (zkrig_column){sums, DIGITS + 1, ZKRIG_WIDTH_MONTGOMERY};
    return zkrig_halo2_prover_finish(prover, &proof, &proof_size, advice, ADVICE, &err);
}

START_TEST(a_prover_outlives_the_handles_of_its_key_and_engine)
{
    if (_i == 1) {
        zkrig_halo2_key_free(key);
        SUCCEEDS(zkrig_halo2_key_open(&key, engine, KEY_FILE, &err));
    }
    start(NULL);
    zkrig_engine_free(engine);
    zkrig_halo2_key_free(key);
    engine = NULL, key = NULL;
    SUCCEEDS(commit());
    SUCCEEDS(finish());
    ck_assert_uint_gt(proof_size, 0);
    FAILS(finish(), refused, "has finished or failed");
    ck_assert_ptr_null(proof);
}
END_TEST

START_TEST(a_broken_witness_is_told_by_gate_and_row)
{
    squares[2]++;
    start(NULL);
    SUCCEEDS(commit());
    FAILS(finish(), ZKRIG_E_INPUT, "Horner's rule");
    ZK_ASSERT_CONTAINS(err.message, "row 2");
    FAILS(finish(), refused, "has finished or failed");
}
END_TEST

/* A transcript whose challenges are random. */
typedef struct {
    size_t sent, common;
    int answer;
    bool is_unreduced, calls_back;
} tally;

static int take(void *context, const void *item, int is_sent)
{
    tally *it = context;
    ck_assert_ptr_nonnull(item);
    it->sent += is_sent != 0;
    it->common += is_sent == 0;
    if (is_sent && it->calls_back) FAILS(commit(), refused, "in another call");
    return is_sent ? it->answer : 0;
}

static int squeeze(void *context, void *challenge)
{
    *(zk_scalar *)challenge = zk_ref_random();
    if (((tally *)context)->is_unreduced) memset(challenge, 0xff, sizeof(zk_scalar));
    return 0;
}

START_TEST(the_callers_transcript_takes_the_proof_and_may_stop_it)
{
    tally it = {.calls_back = true};
    const zkrig_halo2_transcript transcript = {sizeof transcript, &it, take, take, squeeze};
    start(&transcript);
    SUCCEEDS(commit());
    ck_assert_uint_eq(it.sent, 2);
    SUCCEEDS(finish());
    ck_assert_uint_eq(it.common, 1 + DIGITS);
    ck_assert_uint_eq(it.sent * PROOF_ITEM_BYTES, proof_size);

    it = (tally){.answer = 7};
    start(&transcript);
    FAILS(commit(), ZKRIG_E_CANCELLED, "take_point returned 7");
    FAILS(commit(), refused, "has finished or failed");
    it = (tally){.is_unreduced = true};
    start(&transcript);
    FAILS(commit(), ZKRIG_E_INPUT, "challenge[0] is not below");
}
END_TEST

START_TEST(wrong_parts_of_a_key_are_named)
{
    zkrig_halo2_key *other;
    zkrig_halo2_key_parts wrong;
#define REFUSES(change, status, text) \
    FAILS((wrong = parts, (change), zkrig_halo2_key_new(&other, engine, &wrong, &err)), status, text)
    REFUSES(wrong.size = 8, refused, "parts->size is 8");
    REFUSES(wrong.verifying_key = NULL, refused, "verifying_key is NULL");
    REFUSES(wrong.verifying_key_size--, ZKRIG_E_INPUT, "cut short");
    REFUSES(wrong.g_lagrange = NULL, refused, "g_lagrange is a null");
    REFUSES(wrong.point_count = 8, refused, "g_lagrange has 8 entries, and the key's circuit needs 16");
    REFUSES(wrong.fixed_count = 0, refused, "fixed has 0 entries");
    REFUSES(wrong.sigmas = NULL, refused, "sigmas is a null");
    REFUSES(key_columns[FIXED + 1].rows = ROWS + 1, refused, "sigmas[1]: rows is 17");
    REFUSES(key_columns[0].width = 3, refused, "fixed[0]: width is 3");
#undef REFUSES
    ck_assert_ptr_null(other);
    FAILS(zkrig_halo2_key_new(NULL, engine, &parts, &err), refused, "out is a null");
    FAILS(zkrig_halo2_key_new(&other, NULL, &parts, &err), refused, "engine is a null");
    FAILS(zkrig_halo2_key_new(&other, engine, NULL, &err), refused, "parts is a null");
    FAILS(zkrig_halo2_key_open(&other, engine, NULL, &err), refused, "path is NULL");
    FAILS(zkrig_halo2_key_open(&other, engine, FIXTURES "/absent", &err), ZKRIG_E_SYSTEM, "absent");
    const char *foreign = zk_test_write_text(zk_test_temp_dir(), "foreign", "no key of any proof system");
    FAILS(zkrig_halo2_key_open(&other, engine, foreign, &err), ZKRIG_E_INPUT, "foreign");
}
END_TEST

START_TEST(wrong_instances_and_transcripts_are_named)
{
    zk_scalar too_large;
    memset(&too_large, 0xff, sizeof too_large);
    const zkrig_column as_integer = {&too_large, 1, sizeof too_large}, too_long = {digits, ROWS, 1};
    const zkrig_halo2_transcript lacking = {sizeof lacking, NULL, take, take, NULL};
    FAILS(zkrig_halo2_prover_new(NULL, key, &instance, 1, NULL, &err), refused, "out is a null");
    FAILS(zkrig_halo2_prover_new(&prover, NULL, &instance, 1, NULL, &err), refused, "key is a null");
    FAILS(zkrig_halo2_prover_new(&prover, key, NULL, 1, NULL, &err), refused, "instances is a null");
    FAILS(zkrig_halo2_prover_new(&prover, key, NULL, 0, NULL, &err), refused, "instances has 0 entries");
    FAILS(zkrig_halo2_prover_new(&prover, key, &too_long, 1, NULL, &err), refused, "rows is 16");
    FAILS(zkrig_halo2_prover_new(&prover, key, &as_integer, 1, NULL, &err), ZKRIG_E_INPUT, "instance");
    FAILS(zkrig_halo2_prover_new(&prover, key, &instance, 1, &lacking, &err), refused, "all three");
    ck_assert_ptr_null(prover);
    FAILS(commit(), refused, "prover is a null");
}
END_TEST

START_TEST(a_wrong_argument_does_not_end_the_proof)
{
    start(NULL);
    FAILS(finish(), refused, "phase 1 of the circuit's 2, so call zkrig_halo2_prover_commit");
    FAILS(zkrig_halo2_prover_commit(prover, NULL, CHALLENGES, advice, ADVICE, &err), refused,
          "challenges is");
    FAILS(zkrig_halo2_prover_commit(prover, challenges, 1, advice, ADVICE, &err), refused,
          "challenges has 1");
    FAILS(zkrig_halo2_prover_commit(prover, challenges, CHALLENGES, advice, 2, &err), refused,
          "advice has 2");
    advice[DIGIT].values = NULL;
    FAILS(commit(), refused, "advice[0]: values is NULL");
    advice[DIGIT] = (zkrig_column){(const uint8_t *)sums + 4, 1, ZKRIG_WIDTH_MONTGOMERY};
    FAILS(commit(), refused, "aligned to 8");
    zk_scalar unreduced[2] = {0};
    unreduced[1].word[3] = UINT64_MAX;
    advice[DIGIT] = (zkrig_column){unreduced, 2, ZKRIG_WIDTH_MONTGOMERY};
    FAILS(commit(), ZKRIG_E_INPUT, "advice[0]: values[1] is not below");

    advice[DIGIT] = instance;
    SUCCEEDS(commit());
    FAILS(commit(), refused, "so call zkrig_halo2_prover_finish");
    FAILS(zkrig_halo2_prover_finish(prover, NULL, &proof_size, advice, ADVICE, &err), refused, "proof is a");
    SUCCEEDS(finish());
}
END_TEST

static void use_the_parents_handles(void)
{
    zkrig_halo2_key *other_key;
    zkrig_halo2_prover *other_prover;
    FAILS(zkrig_halo2_key_open(&other_key, engine, KEY_FILE, &err), refused, "before a fork()");
    FAILS(zkrig_halo2_prover_new(&other_prover, key, &instance, 1, NULL, &err), refused, "before a fork()");
    FAILS(finish(), refused, "before a fork()");
    tear_down();
}

START_TEST(a_child_cannot_go_on_with_its_parents_proof)
{
    start(NULL);
    SUCCEEDS(commit());
    zk_check_in_child(use_the_parents_handles);
    SUCCEEDS(finish());
}
END_TEST

void zk_add_halo2_prover_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_prover_outlives_the_handles_of_its_key_and_engine, 0, 2);
    tcase_add_test(tests, a_broken_witness_is_told_by_gate_and_row);
    tcase_add_test(tests, the_callers_transcript_takes_the_proof_and_may_stop_it);
    tcase_add_test(tests, wrong_parts_of_a_key_are_named);
    tcase_add_test(tests, wrong_instances_and_transcripts_are_named);
    tcase_add_test(tests, a_wrong_argument_does_not_end_the_proof);
    if (ZK_CAN_TEST_FORKS) tcase_add_test(tests, a_child_cannot_go_on_with_its_parents_proof);
}
