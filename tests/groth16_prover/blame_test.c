/* Proofs that go wrong: who is blamed, and that the prover goes on. Deferred devices stand in for cards. */
#include <stdlib.h>
#include <string.h>

#include "tests/groth16_prover/proving.h"

static const zk_test_shape shape = {.wires = 9, .signals = 2, .constraints = 10, .terms_a_row = 3};

static zk_test_circuit circuit;
static zk_test_rig *rig;
static zk_prover *prover;

static void make_circuit(void)
{
    circuit = zk_test_circuit_make(shape);
    zk_test_log_capture();
}

static void open_on_cards(size_t cards)
{
    rig = zk_test_rig_open(cards, cards == 0, 2);
    prover = zk_test_prover_open(rig, &circuit, (zk_prover_settings){0});
}

static void close_prover(void)
{
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}

static void free_all(void)
{
    close_prover();
    zk_test_circuit_free(&circuit);
}

static void check_proves_on(const char *device_id, zk_blame blame)
{
    zk_prove_result result = zk_test_prove(prover, &circuit);
    ck_assert_str_eq(result.device_id, device_id);
    ck_assert_int_eq(result.blame, blame);
}

/* For loops over the number of cards, 0 or 1. */
static void check_still_proves(int cards)
{
    check_proves_on(cards ? "deferred" : "cpu", ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_log_count("faulty") + zk_test_log_count("taken out"), 0);
}

/* Witnesses */

START_TEST(a_false_witness_is_blamed_and_no_device)
{
    open_on_cards(_i);
    zk_test_spoil_witness(&circuit);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "does not satisfy the circuit");
    zk_test_spoil_witness(&circuit);
    check_still_proves(_i);
}
END_TEST

START_TEST(a_witness_that_its_reader_refuses_is_blamed)
{
    open_on_cards(_i);
    circuit.values[0].word[0] = 2;
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "not the constant 1");
    circuit.values[0].word[0] = 1;
    check_still_proves(_i);
}
END_TEST

START_TEST(a_wrong_length_is_told_apart)
{
    zk_error err;
    open_on_cards(0);
    zk_test_circuit other = zk_test_circuit_make((zk_test_shape){.wires = 2});
    zk_test_prove_fails(prover, &other, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS_LENGTH, "9");

    /* Even where there is too little memory to prove. */
    zk_prove_result result;
    zk_prover_settings settings = {.devices.max_memory = 1};
    ZK_ASSERT_FAILS(zk_prove_once(&result, circuit.key, zk_test_witness_open(&other), &settings, NULL, &err),
                    ZK_E_INPUT, "9");
    ck_assert_int_eq(result.blame, ZK_BLAME_WITNESS_LENGTH);
    zk_test_circuit_free(&other);
}
END_TEST

/* Keys */

/* Wire 0 is 1, and is in the first row's A or B, so the first point of each array counts. */
START_TEST(a_point_off_its_curve_blames_the_key)
{
    static const uint32_t sections[] = {ZK_TEST_A, ZK_TEST_B2, ZK_TEST_C, ZK_TEST_H};
    zk_test_section(circuit.key_file, sections[_i])[0] ^= 1;
    if (sections[_i] == ZK_TEST_C) zk_test_spoil_witness(&circuit); /* this point's wire may be 0 */
    open_on_cards(_i % 2);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_KEY, "curve");
}
END_TEST

START_TEST(a_hole_in_b_blames_the_key)
{
    memset(zk_test_section(circuit.key_file, ZK_TEST_B2), 0, sizeof(zk_bn254_g2_affine));
    open_on_cards(0);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_KEY, "point 0 of B is zeros in G2");
}
END_TEST

START_TEST(b1_is_needed_neither_to_prove_nor_to_blame_a_witness)
{
    memset(zk_test_section(circuit.key_file, ZK_TEST_B1), 0, circuit.wires * sizeof(zk_bn254_g1_affine));
    open_on_cards(_i);
    ck_assert_int_eq(zk_test_prove(prover, &circuit).blame, ZK_BLAME_NOTHING);
    zk_test_spoil_witness(&circuit);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "does not satisfy");
}
END_TEST

/* What could not be read is not kept as resident. */
START_TEST(a_key_that_cannot_be_read_fails_only_that_proof)
{
    const bool in_terms = _i / 2;
    uint8_t *byte = in_terms ? zk_test_section(circuit.key_file, ZK_TEST_TERMS) + sizeof(uint32_t) +
                                   offsetof(zk_sparse_term, row) + 3
                             : zk_test_section(circuit.key_file, ZK_TEST_C) + sizeof(zk_bn254_fq) - 1;
    open_on_cards(_i % 2);
    *byte ^= 0x80;
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_KEY, in_terms ? "row" : "point 0");
    *byte ^= 0x80;
    check_still_proves(_i % 2);
}
END_TEST

/* Cards */

START_TEST(a_wrong_card_is_blamed_and_left_out)
{
    open_on_cards(1);
    zk_deferred_spoil_msms(rig->devices[0], 1);
    check_proves_on("cpu", ZK_BLAME_DEVICE);
    ZK_ASSERT_LOGGED("the card is faulty");
    ck_assert(zk_test_log_wait("deferred is taken out: it made a wrong proof", 60));
    const uint64_t msms = zk_deferred_count(rig->devices[0]).ops[ZK_OP_MSM];
    check_proves_on("cpu", ZK_BLAME_DEVICE);
    ck_assert_uint_eq(zk_deferred_count(rig->devices[0]).ops[ZK_OP_MSM], msms);
}
END_TEST

START_TEST(the_other_card_goes_on)
{
    open_on_cards(2);
    zk_deferred_spoil_msms(rig->devices[1], UINT64_MAX);
    while (zk_test_log_count("taken out") == 0) zk_test_prove_from_threads(prover, &circuit, 4, 1);
    check_proves_on("deferred", ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_log_count("taken out"), 1);
}
END_TEST

START_TEST(a_false_witness_on_a_wrong_card_blames_the_witness)
{
    open_on_cards(1);
    zk_deferred_spoil_msms(rig->devices[0], UINT64_MAX);
    zk_test_spoil_witness(&circuit);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "does not satisfy the circuit");
}
END_TEST

START_TEST(a_cpu_that_was_taken_out_as_a_worker_still_judges)
{
    rig = zk_test_rig_open(1, true, 2);
    prover = zk_test_prover_open(rig, &circuit, (zk_prover_settings){0});
    zk_executor_take_out(rig->executor, 1, &(zk_error){ZK_E_TIMEOUT, "it mined too slowly"});
    zk_test_spoil_witness(&circuit);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_INPUT, ZK_BLAME_WITNESS, "does not satisfy the circuit");
}
END_TEST

/* A second caller is waiting when it fails. */
START_TEST(a_card_may_fail_at_any_operation)
{
    open_on_cards(1);
    zk_test_prove(prover, &circuit);
    const zk_deferred_counts counts = zk_deferred_count(rig->devices[0]);
    uint64_t ops = 0;
    for (size_t kind = 0; kind < ZK_OP_KINDS; kind++) ops += counts.ops[kind];

    const uint64_t stride = zk_test_small() ? 5 : 1;
    for (uint64_t spared = zk_test_random_below(stride); spared < ops; spared += stride) {
        close_prover();
        open_on_cards(1);
        zk_test_log_capture();
        zk_deferred_fail_after(rig->devices[0], spared);
        zk_test_prove_from_threads(prover, &circuit, 2, 1);
        ZK_ASSERT_LOGGED("taken out: the test injected a fault");
    }
}
END_TEST

START_TEST(a_hung_card_holds_nobody)
{
    rig = zk_test_rig_open(1, false, 2);
    zk_test_rig_set_watchdog(rig, 0.05);
    prover = zk_test_prover_open(rig, &circuit, (zk_prover_settings){0});
    zk_deferred_hang(rig->devices[0], true);
    check_proves_on("cpu", ZK_BLAME_DEVICE);
    ZK_ASSERT_LOGGED("seems to have hung");
    ck_assert(!zk_executor_free(rig->executor));
    zk_deferred_hang(rig->devices[0], false); /* so that it can be closed after all */
}
END_TEST

START_TEST(without_memory_on_the_cpu_only_a_certain_fault_is_blamed)
{
    open_on_cards(1);
    check_still_proves(1);
    rig->cpu->host_memory.limit = rig->cpu->host_memory.used;
    zk_deferred_spoil_msms(rig->devices[0], 1);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_NOMEM, ZK_BLAME_NOTHING,
                        "whether the card or the witness");
    zk_deferred_fail_after(rig->devices[0], 3);
    zk_test_prove_fails(prover, &circuit, NULL, ZK_E_DEVICE, ZK_BLAME_DEVICE,
                        "the test injected a fault, and the CPU cannot stand in");
}
END_TEST

/* Watchers */

static void expect_no_progress(void *unused, const char *device_id, double fraction)
{
    (void)unused;
    ck_assert_str_eq(device_id, "deferred");
    ck_assert_double_eq(fraction, 0);
}

static bool second_time(void *calls)
{
    return (*(unsigned *)calls)++ > 0;
}

START_TEST(a_waiting_proof_is_cancelled_without_its_device)
{
    open_on_cards(1);
    zk_executor_rest(rig->executor, 0, true);
    unsigned calls = 0;
    zk_test_prove_fails(prover, &circuit,
                        &(zk_prove_watcher){expect_no_progress, second_time, .context = &calls},
                        ZK_E_CANCELLED, ZK_BLAME_NOTHING, "cancelled");
    ck_assert_uint_eq(zk_deferred_count(rig->devices[0]).bytes_to_device, 0);
    zk_executor_rest(rig->executor, 0, false);
    check_still_proves(1);
}
END_TEST

static bool has_waited(void *polls)
{
    return atomic_load((atomic_uint *)polls) > 1;
}

static void count_poll(void *polls, const char *device_id, double fraction)
{
    (void)device_id, (void)fraction;
    atomic_fetch_add((atomic_uint *)polls, 1);
}

static void *resume_card_later(void *polls)
{
    ZK_WAIT_UNTIL(has_waited(polls));
    usleep(500 * 1000); /* for the few instructions between the callback and the cancelling */
    zk_deferred_hang(rig->devices[0], false);
    return NULL;
}

START_TEST(a_proof_under_way_is_cancelled_between_steps)
{
    open_on_cards(1);
    zk_deferred_hang(rig->devices[0], true);
    atomic_uint polls = 0;
    pthread_t resumer;
    ck_assert_int_eq(pthread_create(&resumer, NULL, resume_card_later, &polls), 0);
    zk_test_prove_fails(prover, &circuit, &(zk_prove_watcher){count_poll, has_waited, .context = &polls},
                        ZK_E_CANCELLED, ZK_BLAME_NOTHING, "cancelled");
    pthread_join(resumer, NULL);
    ck_assert_uint_eq(zk_deferred_count(rig->devices[0]).ops[ZK_OP_MSM], 0);
    check_still_proves(1);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_blame");
    TCase *cases = tcase_create("blame");
    tcase_add_checked_fixture(cases, make_circuit, free_all);
    tcase_add_loop_test(cases, a_false_witness_is_blamed_and_no_device, 0, 2);
    tcase_add_loop_test(cases, a_witness_that_its_reader_refuses_is_blamed, 0, 2);
    tcase_add_test(cases, a_wrong_length_is_told_apart);
    tcase_add_loop_test(cases, a_point_off_its_curve_blames_the_key, 0, 4);
    tcase_add_test(cases, a_hole_in_b_blames_the_key);
    tcase_add_loop_test(cases, b1_is_needed_neither_to_prove_nor_to_blame_a_witness, 0, 2);
    tcase_add_loop_test(cases, a_key_that_cannot_be_read_fails_only_that_proof, 0, 4);
    tcase_add_test(cases, a_wrong_card_is_blamed_and_left_out);
    tcase_add_test(cases, the_other_card_goes_on);
    tcase_add_test(cases, a_false_witness_on_a_wrong_card_blames_the_witness);
    tcase_add_test(cases, a_cpu_that_was_taken_out_as_a_worker_still_judges);
    tcase_add_test(cases, a_card_may_fail_at_any_operation);
    tcase_add_test(cases, a_hung_card_holds_nobody);
    tcase_add_test(cases, without_memory_on_the_cpu_only_a_certain_fault_is_blamed);
    tcase_add_test(cases, a_waiting_proof_is_cancelled_without_its_device);
    tcase_add_test(cases, a_proof_under_way_is_cancelled_between_steps);
    suite_add_tcase(suite, cases);
    return suite;
}
