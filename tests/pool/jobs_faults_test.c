/* Workers that vanish, stall or lie, and a store that fails. */
#include <string.h>

#include "tests/pool/jobs_fixture.h"

static const zk_test_offer plain = {.devices = 1};
static const zk_test_offer keyed = {.devices = 1, .has_key = true};

START_TEST(retries_a_lost_workers_job_at_once)
{
    zk_peer lost, heir;
    zk_jobs_join(&lost, "lost", keyed);
    zk_jobs_join(&heir, "heir", plain);
    zk_test_id job = zk_jobs_submit();
    zk_jobs_hear_lease(&lost);
    zk_peer_close(&lost);
    zk_jobs_prove(&heir, zk_jobs_hear_lease(&heir));
    zk_jobs_expect_state(job, ZK_STORED_DONE, 1);
}
END_TEST

enum { LINK_IS_CUT, OLD_LINK_LINGERS, POOL_RESTARTS, WORKER_RESTARTS, WAYS_BACK };

START_TEST(keeps_a_lease_for_the_process_that_had_it)
{
    zk_test_offer offer = {.devices = 1, .rig = "machine", .process = "first"};
    zk_peer before, after;
    zk_jobs_join(&before, "rig", offer);
    zk_test_id job = zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&before);
    if (_i == POOL_RESTARTS) zk_jobs_stop();
    if (_i != OLD_LINK_LINGERS) zk_peer_close(&before);
    if (_i == LINK_IS_CUT || _i == WORKER_RESTARTS) zk_loop_await_log("it is still leased");
    zk_jobs_expect_state(job, ZK_STORED_RUNNING, 1);

    if (_i == WORKER_RESTARTS) offer.process = "second";
    zk_jobs_log_in(&after, "rig");
    zk_jobs_send_offer(&after, offer);
    zk_test_lease again = zk_jobs_hear_lease(&after);
    ck_assert((strcmp(again.id.text, lease.id.text) == 0) == (_i != WORKER_RESTARTS));
    if (_i == OLD_LINK_LINGERS) zk_peer_close(&before);
    zk_jobs_prove(&after, again);
    zk_jobs_expect_state(job, ZK_STORED_DONE, 1);
    ck_assert_uint_eq(zk_jobs_credits("rig"), 1);
}
END_TEST

START_TEST(passes_on_a_lease_that_nobody_resumes)
{
    zk_jobs.settings.store.lease_seconds = zk_test_small() ? 5 : 2;
    zk_peer worker;
    zk_jobs_join(&worker, "rig", (zk_test_offer){.devices = 1, .rig = "machine", .process = "first"});
    zk_test_id job = zk_jobs_submit();
    zk_jobs_hear_lease(&worker);
    zk_peer_close(&worker);
    zk_loop_await_log("it is queued again");
    zk_jobs_expect_state(job, ZK_STORED_QUEUED, 0);
}
END_TEST

START_TEST(keeps_the_result_of_a_worker_that_then_left)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&worker);
    zk_threads_enter(zk_jobs.settings.stratum.threads);
    zk_jobs_deliver(&worker, lease, zk_jobs.proof, NULL);
    zk_peer_close(&worker);
    ZK_AWAIT(zk_pool_get_totals(zk_jobs.pool).stratum.workers == 0);
    zk_threads_leave(zk_jobs.settings.stratum.threads);
    zk_jobs_stop();
    zk_jobs_expect_state(job, ZK_STORED_DONE, 1);
    ck_assert_uint_eq(zk_jobs_credits("rig"), 1);
}
END_TEST

START_TEST(hands_jobs_back_when_it_stops)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_jobs_hear_lease(&worker);
    zk_jobs_stop();
    zk_peer_expect_hang_up(&worker);
    zk_jobs_expect_state(job, ZK_STORED_QUEUED, 0);
    zk_jobs_join(&worker, "rig", plain);
    zk_jobs_prove(&worker, zk_jobs_hear_lease(&worker));
}
END_TEST

START_TEST(keeps_a_lease_only_while_heartbeats_name_it)
{
    const double term = zk_jobs.settings.store.lease_seconds = zk_test_small() ? 5 : 2;
    zk_test_id kept = zk_jobs_submit();
    zk_jobs_submit();
    zk_peer worker;
    zk_jobs_log_in(&worker, "rig");
    zk_jobs_send_offer(&worker, (zk_test_offer){.devices = 2});
    zk_test_lease named = zk_jobs_hear_lease(&worker), forgotten = zk_jobs_hear_lease(&worker);
    double start = zk_now();
    do {
        zk_loop_run_for(0.02);
        ck_assert_double_lt(zk_now(), start + ZK_PATIENCE);
        zk_peer_say(&worker, JOBS_REQUEST("heartbeat", "'leases':['%s']"), named.id.text);
        ck_assert_ptr_nonnull(zk_peer_hear(&worker));
    } while (!strstr(worker.line, "jobs.cancel"));
    ZK_ASSERT_CONTAINS(worker.line, forgotten.id.text);
    ck_assert_double_gt(zk_now(), start + term / 2);

    zk_jobs_deliver(&worker, named, zk_jobs.proof, NULL);
    ZK_AWAIT(zk_jobs_credits("rig") == 1);
    zk_jobs_expect_state(kept, ZK_STORED_DONE, 1);
}
END_TEST

START_TEST(hangs_up_on_a_silent_worker)
{
    zk_jobs.settings.store.lease_seconds = 0.2;
    zk_peer worker;
    zk_jobs_log_in(&worker, "rig");
    zk_jobs_send_offer(&worker, plain);
    zk_peer_expect_hang_up(&worker);
    ZK_ASSERT_LOGGED("it sent no jobs.heartbeat in 0.2 s");
}
END_TEST

START_TEST(cancels_a_lease_that_it_does_not_know)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_peer_say(&worker, JOBS_REQUEST("heartbeat", "'leases':['old']"));
    zk_peer_expect(
        &worker,
        "{'jsonrpc':'2.0','method':'jobs.cancel','params':{'lease':'old','reason':'the lease is over'}}");
    zk_peer_expect(&worker, JOBS_YES);
}
END_TEST

START_TEST(holds_no_rigs_fault_against_the_job)
{
    static const char *const faults[] = {"worker", "key",    "from a later version",
                                         "unable", "no_key", "program"};
    zk_jobs.settings.store.max_attempts = 1;
    zk_peer workers[ZK_COUNT_OF(faults)];
    zk_test_id job = zk_jobs_submit();
    for (size_t i = 0; i < ZK_COUNT_OF(faults); i++) {
        zk_jobs_log_in(&workers[i], faults[i]);
        zk_jobs_send_offer(&workers[i], plain);
        zk_test_lease lease = zk_jobs_hear_lease(&workers[i]);
        zk_jobs_send_offer(&workers[i], (zk_test_offer){.devices = 0});
        zk_jobs_fail(&workers[i], lease, faults[i]);
    }
    zk_jobs_expect_state(job, ZK_STORED_QUEUED, 0);
    ZK_ASSERT_LOGGED("it is \\x1b[1m so; it is queued again");
    ck_assert_uint_eq(zk_test_log_count("\x1b"), 0);
}
END_TEST

START_TEST(asks_a_second_worker_about_a_bad_witness)
{
    const bool agrees = _i;
    zk_peer first, second;
    zk_jobs_join(&first, "first", keyed);
    zk_jobs_join(&second, "second", plain);
    zk_test_id job = zk_jobs_submit();
    zk_jobs_fail(&first, zk_jobs_hear_lease(&first), "witness");
    zk_test_lease lease = zk_jobs_hear_lease(&second);
    if (agrees)
        zk_jobs_fail(&second, lease, "witness");
    else
        zk_jobs_prove(&second, lease);
    zk_stored_job stored = zk_jobs_get(job);
    ck_assert_int_eq(stored.state, agrees ? ZK_STORED_FAILED : ZK_STORED_DONE);
    ck_assert_int_eq(stored.cause, agrees ? ZK_CAUSE_BAD_WITNESS : ZK_CAUSE_NONE);
    zk_stored_job_destroy(&stored);
    ck_assert_uint_eq(zk_test_log_count("it is \\x1b"), 0); /* the words might have quoted the witness */
}
END_TEST

START_TEST(benches_a_worker_for_wrong_proofs)
{
    zk_jobs.settings.store.max_strikes = 1;
    zk_jobs.settings.store.bench_seconds = ZK_NEVER;
    zk_peer cheat, honest;
    const zk_test_offer known = {.devices = 1, .has_key = true, .rig = "machine", .process = "first"};
    zk_jobs_join(&cheat, "cheat", _i ? known : keyed);
    zk_test_id job = zk_jobs_submit();
    zk_jobs_deliver(&cheat, zk_jobs_hear_lease(&cheat), zk_jobs.wrong_proof, NULL);
    zk_peer_expect(&cheat, JOBS_NO(20, "Invalid proof"));
    if (_i)
        ZK_ASSERT_CONTAINS(zk_peer_hear(&cheat), "\"jobs.strike\",\"params\":{\"reason\":\"strike 1 of 1");
    ZK_ASSERT_CONTAINS(zk_peer_hear(&cheat), "\"jobs.bench\",\"params\":{\"duration_ms\":3");

    zk_peer_close(&cheat);
    zk_jobs_join(&cheat, _i ? "renamed" : "cheat", _i ? known : keyed);
    ZK_ASSERT_CONTAINS(zk_peer_hear(&cheat), "\"jobs.bench\"");
    zk_jobs_join(&honest, "honest", plain);
    zk_jobs_prove(&honest, zk_jobs_hear_lease(&honest));
    zk_jobs_submit();
    zk_jobs_prove(&honest, zk_jobs_hear_lease(&honest));
    zk_jobs_beat(&cheat, NULL);
    zk_jobs_expect_state(job, ZK_STORED_DONE, 1);
    ck_assert_uint_eq(zk_jobs_credits("cheat"), 0);
}
END_TEST

/* The proof is right for the worker's signals, and the job's witness has others. */
START_TEST(checks_against_the_witnesses_own_signals)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_circuit circuit;
    zk_stored_job job;
    zk_upload *upload;
    zk_jobs_cancel(zk_jobs_submit());
    ZK_ASSERT_OK(zk_store_get_circuit(&outcome, &circuit, zk_jobs.store, "cubic", ZK_CIRCUIT_BRIEF, &err));
    const zk_job_order order = {
        .circuit = "cubic", .circuit_serial = circuit.serial, .signals = "[\"1\",\"2\"]"};
    ZK_ASSERT_OK(zk_store_begin_upload(&upload, zk_jobs.store, &err));
    ZK_ASSERT_OK(zk_upload_seal(upload, &err));
    zk_job_entry entry = {order, .upload = upload};
    ZK_ASSERT_OK(zk_store_submit(zk_jobs.store, &entry, 1, &err));
    job = entry.job;
    zk_upload_free(upload);
    zk_stored_job_destroy(&job);
    zk_stored_circuit_destroy(&circuit);

    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_jobs_deliver(&worker, zk_jobs_hear_lease(&worker), zk_jobs.proof, zk_jobs.signals);
    zk_peer_expect(&worker, JOBS_NO(20, "Invalid proof"));
}
END_TEST

START_TEST(loses_nothing_while_the_store_fails)
{
    zk_jobs_add_puzzle();
    zk_peer worker, late;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&worker);

    zk_jobs_break_store(true);
    zk_jobs_deliver(&worker, lease, zk_jobs.proof, NULL);
    zk_loop_await_log("for now, and will keep trying");
    zk_jobs_beat(&worker, NULL);
    zk_jobs_log_in(&late, "late");
    zk_jobs_send_offer(&late, keyed);
    zk_aleo_share share = zk_host_mine(1, UINT64_MAX);
    zk_host_submit(&late, &share, 7);
    zk_peer_expect(&late, JOBS_NO(20, "The pool cannot store shares now"));
    zk_loop_await_log("cannot credit shares for now");
    ck_assert_uint_eq(zk_jobs_credits("rig") + zk_jobs_credits("late"), 0);

    zk_jobs_break_store(false);
    zk_peer_expect(&worker, JOBS_YES);
    zk_jobs_expect_state(job, ZK_STORED_DONE, 1);
    ZK_AWAIT(zk_jobs_credits("late") == 1);
    ck_assert_uint_eq(zk_jobs_credits("rig"), 1);
    zk_jobs_submit();
    zk_jobs_hear_lease(&late);
}
END_TEST

START_TEST(stops_while_the_store_fails)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_jobs_hear_lease(&worker);
    zk_jobs_break_store(true);
    zk_jobs_stop();
    ZK_ASSERT_LOGGED("1 jobs will be tried again");
    zk_jobs_expect_state(job, ZK_STORED_RUNNING, 1);
}
END_TEST

TCase *zk_jobs_fault_tests(void)
{
    TCase *tests = zk_jobs_case("faults");
    tcase_add_test(tests, retries_a_lost_workers_job_at_once);
    tcase_add_loop_test(tests, keeps_a_lease_for_the_process_that_had_it, 0, WAYS_BACK);
    tcase_add_test(tests, passes_on_a_lease_that_nobody_resumes);
    tcase_add_test(tests, keeps_the_result_of_a_worker_that_then_left);
    tcase_add_test(tests, hands_jobs_back_when_it_stops);
    tcase_add_test(tests, keeps_a_lease_only_while_heartbeats_name_it);
    tcase_add_test(tests, hangs_up_on_a_silent_worker);
    tcase_add_test(tests, cancels_a_lease_that_it_does_not_know);
    tcase_add_test(tests, holds_no_rigs_fault_against_the_job);
    tcase_add_loop_test(tests, asks_a_second_worker_about_a_bad_witness, 0, 2);
    tcase_add_loop_test(tests, benches_a_worker_for_wrong_proofs, 0, 2);
    tcase_add_test(tests, checks_against_the_witnesses_own_signals);
    tcase_add_test(tests, loses_nothing_while_the_store_fails);
    tcase_add_test(tests, stops_while_the_store_fails);
    return tests;
}
