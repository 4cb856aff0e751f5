/* Provers under load: batches, proofs in parts, tables, and many keys in little memory. Deferred devices
 * stand in for cards. */
#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/layout.h"
#include "proofs/groth16/zkey.h"
#include "runtime/pieces.h"
#include "runtime/residents.h"
#include "tests/groth16_prover/batch.h"

#define BATCH 6
#define KEYS 3

static const zk_prover_settings one_in_flight = {.request.streams = 2};

/* Made once, before the tests are forked. */
static zk_test_circuit keys[KEYS], large, *const small = &keys[0];

static void make_circuits(void)
{
    for (uint64_t i = 0; i < KEYS; i++)
        keys[i] = zk_test_circuit_make((zk_test_shape){
            .wires = 9 + 4 * i, .signals = 2, .constraints = 10, .terms_a_row = 3, .shuffled = i == 1});
    large = zk_test_circuit_practice(11, ZK_WITNESS_BITS);
}

static void free_circuits(void)
{
    for (size_t i = 0; i < KEYS; i++) zk_test_circuit_free(&keys[i]);
    zk_test_circuit_free(&large);
}

static uint64_t count_ops(const zk_test_rig *rig, size_t card, zk_op_kind kind)
{
    return zk_deferred_count(rig->devices[card]).ops[kind];
}

/* Batches */

enum { FIRST, FALSE_WITNESS, CANCELLED };

static void queue_batch(zk_test_caller *callers, zk_prover *prover)
{
    callers[CANCELLED].cancels_once_begun = true;
    for (size_t i = 0; i < BATCH; i++) {
        if (i == FALSE_WITNESS) zk_test_spoil_witness(small);
        zk_test_caller_start(&callers[i], prover, small);
        if (i == FALSE_WITNESS) zk_test_spoil_witness(small);
        if (i == FIRST) zk_test_caller_await_queued(&callers[i]);
    }
    for (size_t i = 0; i < BATCH; i++) zk_test_caller_await_queued(&callers[i]);
}

static void check_outcomes(zk_test_caller *callers, const char *device_id, zk_blame blame)
{
    for (size_t i = 0; i < BATCH; i++) {
        const zk_status status = zk_test_caller_join(&callers[i]);
        zk_prove_result *result = &callers[i].result;
        ck_assert_int_eq(status, i == FALSE_WITNESS ? ZK_E_INPUT : i == CANCELLED ? ZK_E_CANCELLED : ZK_OK);
        ck_assert_int_eq(result->blame, status == ZK_OK      ? blame
                                        : i == FALSE_WITNESS ? ZK_BLAME_WITNESS
                                                             : ZK_BLAME_NOTHING);
        if (status != ZK_OK) continue;
        ck_assert_str_eq(result->device_id, device_id);
        zk_test_check_result(result, small);
        for (const zk_test_caller *other = callers; other < callers + i; other++) {
            ck_assert_mem_ne(&result->proof.a, &other->result.proof.a, sizeof result->proof.a);
            ck_assert_mem_ne(&result->proof.b, &other->result.proof.b, sizeof result->proof.b);
            ck_assert_mem_ne(&result->proof.c, &other->result.proof.c, sizeof result->proof.c);
        }
    }
}

enum { SOUND, ON_THE_CPU, WRONG, BROKEN, BROKEN_WITH_A_SPARE, CONDITIONS };

START_TEST(each_job_of_a_batch_gets_its_own_outcome)
{
    const size_t cards = _i == ON_THE_CPU ? 0 : _i == BROKEN_WITH_A_SPARE ? 2 : 1;
    zk_test_rig *rig = zk_test_rig_open(cards, cards == 0, BATCH);
    zk_prover *prover = zk_test_prover_open(rig, small, one_in_flight);
    zk_test_log_capture();
    zk_test_prove(prover, small);
    if (_i == WRONG) zk_deferred_spoil_msms(rig->devices[0], UINT64_MAX);
    if (_i >= BROKEN) zk_deferred_fail_after(rig->devices[0], BATCH + 3);

    zk_test_caller callers[BATCH] = {0};
    for (size_t i = 0; i < rig->count; i++) zk_executor_rest(rig->executor, i, true);
    queue_batch(callers, prover);
    zk_executor_rest(rig->executor, 0, false);
    if (cards == 2) {
        ck_assert(zk_test_log_wait("taken out", 60));
        zk_executor_rest(rig->executor, 1, false);
    }
    const bool cpu_stands_in = _i == WRONG || _i == BROKEN;
    check_outcomes(callers, cards == 0 || cpu_stands_in ? "cpu" : "deferred",
                   cpu_stands_in ? ZK_BLAME_DEVICE : ZK_BLAME_NOTHING);
    if (_i == SOUND) ck_assert_uint_eq(count_ops(rig, 0, ZK_OP_MSM), 2 + 2);
    ck_assert_uint_eq(zk_test_log_count("taken out"), _i >= WRONG);
    ck_assert(zk_resident_exists(rig->executor, cards, prover, false) == (cards == 0));
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}
END_TEST

/* One proof on several cards */

START_TEST(idle_cards_share_a_large_proof_and_only_the_wrong_one_is_blamed)
{
    zk_test_rig *rig = zk_test_rig_open(3, false, 2);
    zk_prover *prover = zk_test_prover_open(rig, &large, (zk_prover_settings){0});
    zk_test_prove(prover, &large);
    ck_assert_uint_eq(count_ops(rig, 1, ZK_OP_MSM) + count_ops(rig, 2, ZK_OP_MSM), 0);

    /* A card that has its part goes no further until all have one. */
    for (size_t i = 0; i < rig->count; i++) zk_deferred_hang(rig->devices[i], true);
    zk_deferred_spoil_msms(rig->devices[1], _i ? UINT64_MAX : 0);
    zk_test_caller caller = {0};
    zk_test_caller_start(&caller, prover, &large);
    for (size_t i = 0; i < rig->count; i++)
        ZK_WAIT_UNTIL(zk_executor_status(rig->executor, i).in_flight == 1);
    for (size_t i = 0; i < rig->count; i++) zk_deferred_hang(rig->devices[i], false);
    ck_assert_int_eq(zk_test_caller_join(&caller), ZK_OK);
    zk_test_check_result(&caller.result, &large);
    ck_assert_int_eq(caller.result.blame, _i ? ZK_BLAME_DEVICE : ZK_BLAME_NOTHING);

    uint64_t quotients = 0;
    for (size_t i = 0; i < rig->count; i++) {
        quotients += count_ops(rig, i, ZK_OP_SPARSE);
        ck_assert_uint_eq(zk_executor_status(rig->executor, i).wrong_results, _i && i == 1);
    }
    ck_assert_uint_eq(quotients, 1 + 1);
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}
END_TEST

/* The whole is cut into three pieces of 441, and the part alone would be cut into two of 471. */
START_TEST(a_part_of_a_streamed_key_fits_its_bases)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, 1);
    const zk_groth16_header key = zk_zkey_outline(zk_curve_of(ZK_CURVE_BN254), 1323, 0, 11);
    const zk_groth16_plan plan = {&key, rig->devices[0], .piece = 512};
    const zk_groth16_layout layout =
        zk_groth16_lay_out(&plan, false, (zk_groth16_part){.wires = {0, 942}}, 1, NULL);
    ck_assert_uint_eq(layout.sums[0].piece, layout.shapes.of[ZK_GROTH16_A].count);
    zk_test_rig_close(rig);
}
END_TEST

/* Tables */

static bool has_table(const zk_test_rig *rig, zk_prover *prover)
{
    zk_prover_await_table(prover);
    return zk_resident_exists(rig->executor, 0, prover, true);
}

START_TEST(a_key_that_is_used_enough_gets_a_table_which_goes_before_any_key)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, 2);
    zk_prover *prover = zk_test_prover_open(
        rig, small, (zk_prover_settings){.table = _i ? ZK_TABLE_NEVER : ZK_TABLE_ONCE_USED});
    zk_test_prove_from_threads(prover, small, 1, 31);
    ck_assert(!has_table(rig, prover));
    zk_test_prove_from_threads(prover, small, 3, 2);
    ck_assert(has_table(rig, prover) == !_i);
    ck_assert_int_eq(zk_test_prove(prover, small).blame, ZK_BLAME_NOTHING);

    while (zk_executor_shed(rig->executor) && has_table(rig, prover)) continue;
    ck_assert(!has_table(rig, prover) && zk_resident_exists(rig->executor, 0, prover, false));
    ck_assert_int_eq(zk_test_prove(prover, small).blame, ZK_BLAME_NOTHING);
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}
END_TEST

/* Memory */

static zk_status prove_with_each(void *provers, uint64_t caller, zk_error *err)
{
    (void)err;
    for (uint64_t i = caller; i < caller + KEYS; i++)
        ck_assert_int_eq(zk_test_prove(((zk_prover **)provers)[i % KEYS], &keys[i % KEYS]).blame,
                         ZK_BLAME_NOTHING);
    return ZK_OK;
}

/* A budget refuses whatever would pass its limit, so this fails if the executor counts on more. */
START_TEST(any_number_of_callers_and_keys_share_the_memory_of_a_proof_or_two)
{
    zk_error err;
    const size_t cards = _i % 2;
    zk_test_rig *rig = zk_test_rig_open(cards, cards == 0, 2);
    zk_budget *memory = cards ? &rig->card_memory[0] : &rig->cpu->host_memory;
    zk_prover *provers[KEYS];
    for (size_t i = 0; i < KEYS; i++)
        provers[i] = zk_test_prover_open(rig, &keys[i], (zk_prover_settings){0});
    const uint64_t before = memory->used;
    zk_test_prove(provers[KEYS - 1], &keys[KEYS - 1]);
    memory->limit = before + (memory->used - before) * (1 + _i / 2);
    ZK_ASSERT_OK(zk_run_concurrently(12, 12, prove_with_each, (void *)provers, &err));
    for (size_t i = 0; i < KEYS; i++) zk_prover_close(provers[i]);
    zk_test_rig_close(rig);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_load");
    TCase *cases = tcase_create("load");
    tcase_add_unchecked_fixture(cases, make_circuits, free_circuits);
    tcase_add_loop_test(cases, each_job_of_a_batch_gets_its_own_outcome, 0, CONDITIONS);
    tcase_add_loop_test(cases, idle_cards_share_a_large_proof_and_only_the_wrong_one_is_blamed, 0, 2);
    tcase_add_test(cases, a_part_of_a_streamed_key_fits_its_bases);
    tcase_add_loop_test(cases, a_key_that_is_used_enough_gets_a_table_which_goes_before_any_key, 0, 2);
    tcase_add_loop_test(cases, any_number_of_callers_and_keys_share_the_memory_of_a_proof_or_two, 0, 4);
    suite_add_tcase(suite, cases);
    return suite;
}
