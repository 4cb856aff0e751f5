/* How proofs share two cards, and keys a card's memory. The cards are deferred devices. */
#include <stdlib.h>
#include <unistd.h>

#include "proofs/workloads.h"
#include "runtime/scheduler.h"
#include "tests/devices/deferred.h"
#include "tests/jobs/circuits.h"
#include "tests/jobs/web.h"
#include "tests/support/test.h"
#include "worker/jobs/provers.h"

#define CARDS 2

static zk_error err;
static zk_devices *host, rig;
static zk_budget card_memory[CARDS];
static zk_key_cache *cache;
static zk_cached_key *keys[ZK_TEST_CIRCUITS];
static zk_provers *provers;
static zk_scheduler *mining;
static uint64_t mined_before_proof, mined_during_proof;

static void fetch_keys(void)
{
    zk_web *pool = zk_web_start();
    const zk_endpoint http = zk_web_endpoint(pool);
    zk_fetcher *fetcher;
    ZK_ASSERT_OK(zk_fetcher_new(&fetcher, 120, &err));
    zk_fetcher_aim(fetcher, &(zk_pool_access){.endpoint = http});
    ZK_ASSERT_OK(zk_key_cache_new(&cache, zk_test_temp_dir(), UINT64_MAX, &err));
    for (size_t i = 0; i < ZK_TEST_CIRCUITS; i++) {
        const zk_test_circuit *circuit = zk_test_circuit_at(i);
        zk_web_serve(pool, circuit->route, (zk_web_page){circuit->key, .bytes = circuit->key_bytes});
        const zk_key_request request = {circuit->hash, circuit->key_bytes, fetcher, .path = circuit->route,
                                        .system = &zk_groth16_system};
        ZK_ASSERT_OK(zk_key_acquire(&keys[i], cache, &request, &err));
    }
    zk_fetcher_free(fetcher);
    zk_web_stop(pool);
}

/* With two streams, a card has one proof in flight. */
static void open_cards(size_t count)
{
    fetch_keys();
    ZK_ASSERT_OK(zk_devices_open(&host, &(zk_device_choice){.cpu_only = true, .threads = 2}, &err));
    for (rig.host = host->host; rig.count < count; rig.count++) {
        card_memory[rig.count].limit = UINT64_C(1) << 30;
        ZK_ASSERT_OK(zk_deferred_open(&rig.workers[rig.count], zk_test_random(), rig.host.threads,
                                      &card_memory[rig.count], &host->memory, &err));
    }
    ZK_ASSERT_OK(zk_executor_new(&rig.executor, &rig.host, rig.workers, count, 600, &err));
    ZK_ASSERT_OK(zk_provers_new(&provers, &rig, &(zk_prover_settings){.request.streams = 2}, &err));
    zk_test_log_capture();
}

static void close_cards(void)
{
    ck_assert(zk_provers_free(provers) && zk_executor_free(rig.executor));
    for (size_t i = 0; i < rig.count; i++) {
        zk_device_close(rig.workers[i]);
        ck_assert_uint_eq(card_memory[i].used, 0);
    }
    for (size_t i = 0; i < ZK_TEST_CIRCUITS; i++) zk_key_release(keys[i]);
    zk_key_cache_free(cache);
    zk_devices_close(host);
}

typedef struct {
    size_t circuit;
    pthread_t thread;
    zk_proof_text result;
    zk_error error;
    bool has_bad_witness;
    atomic_bool has_begun, is_cancelled;
} proof;

static bool is_cancelled(void *context)
{
    return ((proof *)context)->is_cancelled;
}

static void on_begun(void *context)
{
    ((proof *)context)->has_begun = true;
    if (!mining) return;
    mined_before_proof = zk_scheduler_stats(mining, 0).operations;
    usleep(200000); /* in which a card that was not held would mine on */
    mined_during_proof = zk_scheduler_stats(mining, 0).operations - mined_before_proof;
}

static void *prove(void *argument)
{
    proof *it = argument;
    const zk_test_circuit *circuit = zk_test_circuit_at(it->circuit);
    const zk_proof_request request = {it->has_bad_witness ? circuit->bad_witness : circuit->witness,
                                      circuit->witness_bytes,
                                      .watcher = {.cancelled = is_cancelled, it, on_begun}};
    it->error.status =
        zk_provers_prove(&it->result, provers, &zk_groth16_system, keys[it->circuit], &request, &it->error);
    return NULL;
}

static void assert_valid(const proof *it)
{
    ck_assert_msg(it->error.status == ZK_OK, "%s", it->error.message);
    ck_assert(zk_test_circuit_accepts_json(zk_test_circuit_at(it->circuit), it->result.proof));
    free(it->result.proof);
}

static bool is_out(size_t card)
{
    return zk_executor_status(rig.executor, card).fault != NULL;
}

/* Gives whether the key had to be loaded. */
static bool prove_circuit(size_t circuit)
{
    const size_t loads = zk_test_log_count(" takes up ");
    proof it = {.circuit = circuit};
    prove(&it);
    assert_valid(&it);
    return zk_test_log_count(" takes up ") > loads;
}

START_TEST(a_forgotten_key_leaves_the_card_and_the_others_stay)
{
    open_cards(1);
    ck_assert(prove_circuit(0) && prove_circuit(1));
    const uint64_t used = card_memory[0].used;
    zk_provers_forget(provers, zk_key_hash_of(keys[0]));
    ck_assert_uint_lt(card_memory[0].used, used);
    ck_assert(!prove_circuit(1) && prove_circuit(0));
}
END_TEST

START_TEST(each_card_takes_its_own_proof_and_the_rest_wait)
{
    open_cards(2);
    proof proofs[] = {{.circuit = 0}, {.circuit = 0}, {.circuit = 1}, {.circuit = 1, .is_cancelled = true}};
    for (size_t i = 0; i < CARDS; i++) zk_deferred_hang(rig.workers[i], true);
    for (size_t i = 0; i < ZK_COUNT_OF(proofs); i++) {
        ZK_ASSERT_OK(zk_thread_start(&proofs[i].thread, "proof", prove, &proofs[i], &err));
        while (i < CARDS && !proofs[i].has_begun) usleep(1000);
    }
    pthread_join(proofs[3].thread, NULL);
    ck_assert(proofs[3].error.status == ZK_E_CANCELLED && !proofs[2].has_begun);

    zk_deferred_hang(rig.workers[1], false);
    pthread_join(proofs[2].thread, NULL);
    zk_deferred_hang(rig.workers[0], false);
    for (size_t i = 0; i < CARDS; i++) pthread_join(proofs[i].thread, NULL);
    for (size_t i = 0; i < 3; i++) assert_valid(&proofs[i]);
    const uint64_t msms = zk_deferred_count(rig.workers[0]).ops[ZK_OP_MSM];
    ck_assert_uint_eq(zk_deferred_count(rig.workers[1]).ops[ZK_OP_MSM], 2 * msms);
    ck_assert(!prove_circuit(1));
    ck_assert_uint_eq(zk_deferred_count(rig.workers[1]).ops[ZK_OP_MSM], 3 * msms);
}
END_TEST

START_TEST(keys_stay_while_they_fit_and_the_least_recently_used_goes)
{
    open_cards(1);
    ck_assert(prove_circuit(2) && prove_circuit(3));
    card_memory[0].limit = card_memory[0].used;
    const uint64_t cold = zk_deferred_count(rig.workers[0]).ops[ZK_OP_PREPARE];
    ck_assert(!prove_circuit(3) && !prove_circuit(2));
    ck_assert_uint_eq(zk_deferred_count(rig.workers[0]).ops[ZK_OP_PREPARE], cold);

    ck_assert(prove_circuit(0));
    ck_assert(!prove_circuit(2) && !prove_circuit(0));
    ck_assert(prove_circuit(3));
}
END_TEST

START_TEST(a_key_goes_to_a_card_that_can_hold_it_or_is_declined)
{
    open_cards(2);
    card_memory[0].limit = 1000;
    ck_assert(prove_circuit(0) && zk_deferred_count(rig.workers[1]).ops[ZK_OP_MSM] > 0);
    const uint64_t limit = card_memory[1].limit;
    card_memory[1].limit = 1000;
    proof it = {.circuit = 2};
    prove(&it);
    card_memory[1].limit = limit;
    ck_assert_int_eq(it.error.status, ZK_E_SETTING);
    ZK_ASSERT_CONTAINS(it.error.message, "with 1000 B in all: a proof with this key needs ");
    ck_assert(!is_out(0) && !prove_circuit(0));
}
END_TEST

START_TEST(a_faulty_card_is_taken_out_and_a_bad_witness_blames_none)
{
    open_cards(2);
    proof it = {.has_bad_witness = true};
    prove(&it);
    ck_assert(it.error.status == ZK_E_INPUT && it.result.blame == ZK_BLAME_WITNESS);
    ck_assert(!is_out(0));

    if (_i == 0)
        zk_deferred_spoil_msms(rig.workers[0], UINT64_MAX);
    else
        zk_deferred_fail_after(rig.workers[0], 2);
    prove_circuit(0);
    ck_assert(is_out(0) && !is_out(1));
    prove_circuit(0);
    ck_assert_uint_gt(zk_deferred_count(rig.workers[1]).ops[ZK_OP_MSM], 0);
}
END_TEST

static void await_more_than(uint64_t operations)
{
    while (zk_scheduler_stats(mining, 0).operations <= operations) usleep(1000);
}

/* Any endless workload will do for mining. */
START_TEST(a_card_stops_mining_for_a_proof_and_then_goes_on)
{
    open_cards(1);
    zk_scheduler_settings settings = {.executor = rig.executor, .request.batch = 1, .watchdog = 600};
    ZK_ASSERT_OK(zk_workload_named(&settings.workload, "ntt-bn254", &err));
    ZK_ASSERT_OK(settings.workload->load(&settings.shared, settings.workload,
                                         &(zk_workload_options){.log_n = 4}, &rig.host, &err));
    ZK_ASSERT_OK(zk_scheduler_start(&mining, &settings, &err));
    await_more_than(0);
    mined_during_proof = UINT64_MAX;
    prove_circuit(0);
    ck_assert_uint_le(mined_during_proof, ZK_DEFAULT_STREAMS); /* the steps that were queued */
    await_more_than(mined_before_proof + ZK_DEFAULT_STREAMS);
    ck_assert(zk_scheduler_free(mining, 120));
    settings.workload->unload(settings.shared);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("provers");
    TCase *tests = tcase_create("cards");
    tcase_add_unchecked_fixture(tests, zk_test_circuits_make, NULL);
    tcase_add_checked_fixture(tests, NULL, close_cards);
    tcase_add_test(tests, a_forgotten_key_leaves_the_card_and_the_others_stay);
    tcase_add_test(tests, each_card_takes_its_own_proof_and_the_rest_wait);
    tcase_add_test(tests, keys_stay_while_they_fit_and_the_least_recently_used_goes);
    tcase_add_test(tests, a_key_goes_to_a_card_that_can_hold_it_or_is_declined);
    tcase_add_test(tests, a_card_stops_mining_for_a_proof_and_then_goes_on);
    tcase_add_loop_test(tests, a_faulty_card_is_taken_out_and_a_bad_witness_blames_none, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
