/* Who gets which job, and when. */
#include "tests/pool/jobs_fixture.h"

#define RECALL "{'jsonrpc':'2.0','method':'jobs.recall','params':{'lease':'%s'}}"

static const zk_test_offer plain = {.devices = 1};
static const zk_test_offer keyed = {.devices = 1, .has_key = true};
static const zk_test_offer batching = {
    .devices = 1, .has_key = true, .more = "'batches':{'count':2,'jobs':4,'bytes':9999},"};
static const zk_test_offer programmed = {.devices = 1, .has_program = true};

START_TEST(proves_a_job_and_credits_it_once)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&worker);
    ck_assert_str_eq(lease.job.text, job.text);
    ZK_ASSERT_CONTAINS(worker.line, zk_jobs.key);
    ZK_ASSERT_CONTAINS(worker.line, "\"data\":\"witness\"");

    zk_jobs_prove(&worker, lease);
    zk_stored_job stored = zk_jobs_get(job);
    ck_assert_int_eq(stored.state, ZK_STORED_DONE);
    ck_assert_str_eq(stored.worker, "rig");
    ck_assert_double_eq_tol(stored.times.prove_seconds, 0.25, 1e-3);
    json_object *kept = json_tokener_parse(stored.proof), *sent = json_tokener_parse(zk_jobs.proof);
    ck_assert(json_object_equal(kept, sent));
    json_object_put(kept);
    json_object_put(sent);
    zk_stored_job_destroy(&stored);

    zk_jobs_deliver(&worker, lease, zk_jobs.proof, NULL);
    zk_peer_expect(&worker, JOBS_NO(21, "The lease is over"));
    ck_assert_uint_eq(zk_jobs_credits("rig"), 1);
    ck_assert_uint_eq(zk_test_log_count(lease.id.text), 0);
}
END_TEST

START_TEST(takes_no_result_for_anothers_lease)
{
    zk_peer holder, thief;
    zk_jobs_join(&holder, "holder", plain);
    zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&holder);
    zk_jobs_join(&thief, "thief", plain);
    zk_jobs_deliver(&thief, lease, zk_jobs.proof, NULL);
    zk_peer_expect(&thief, JOBS_NO(21, "The lease is over"));
    zk_jobs_prove(&holder, lease);
    ck_assert_uint_eq(zk_jobs_credits("thief"), 0);
}
END_TEST

START_TEST(prefers_the_worker_that_holds_the_key)
{
    zk_peer before, holder, after;
    zk_jobs_join(&before, "before", plain);
    zk_jobs_join(&holder, "holder", keyed);
    zk_jobs_join(&after, "after", plain);
    for (int i = 0; i < 3; i++) {
        zk_jobs_submit();
        zk_jobs_prove(&holder, zk_jobs_hear_lease(&holder));
    }
    zk_jobs_beat(&before, NULL);
    zk_jobs_beat(&after, NULL);
}
END_TEST

START_TEST(serves_an_idle_worker_before_a_busy_one_with_the_key)
{
    zk_peer holder, other;
    zk_jobs_join(&holder, "holder", keyed);
    zk_jobs_join(&other, "other", plain);
    zk_jobs_submit();
    zk_jobs_hear_lease(&holder);
    zk_jobs_submit();
    zk_jobs_hear_lease(&other);
    zk_jobs_beat(&holder, NULL);
}
END_TEST

START_TEST(gives_each_device_a_job_and_the_next)
{
    zk_test_id jobs[6];
    for (size_t i = 0; i < ZK_COUNT_OF(jobs); i++) jobs[i] = zk_jobs_submit();
    zk_peer worker;
    zk_jobs_join(&worker, "rig", (zk_test_offer){.devices = 2});
    zk_test_lease leases[4];
    for (size_t i = 0; i < ZK_COUNT_OF(leases); i++) {
        leases[i] = zk_jobs_hear_lease(&worker);
        ck_assert_str_eq(leases[i].job.text, jobs[i].text);
    }
    zk_loop_run_for(0.1);
    zk_jobs_expect_state(jobs[4], ZK_STORED_QUEUED, 0);

    /* The next comes without waiting for the verdict, which cannot be reached without the compute slot. */
    zk_threads_enter(zk_jobs.settings.stratum.threads);
    zk_jobs_deliver(&worker, leases[0], zk_jobs.proof, NULL);
    ck_assert_str_eq(zk_jobs_hear_lease(&worker).job.text, jobs[4].text);
    zk_threads_leave(zk_jobs.settings.stratum.threads);
    zk_peer_expect(&worker, JOBS_YES);
    zk_jobs_expect_state(jobs[5], ZK_STORED_QUEUED, 0);
}
END_TEST

START_TEST(recalls_a_waiting_job_for_an_idle_worker)
{
    zk_peer busy, idle;
    zk_jobs_submit();
    zk_test_id second = zk_jobs_submit();
    zk_jobs_join(&busy, "busy", plain);
    zk_jobs_hear_lease(&busy);
    zk_test_lease waiting = zk_jobs_hear_lease(&busy);

    zk_jobs_join(&idle, "idle", _i ? plain : keyed);
    zk_peer_expect(&busy, RECALL, waiting.id.text);
    zk_jobs_fail(&busy, waiting, "returned");
    zk_jobs_prove(&idle, zk_jobs_hear_lease(&idle));
    zk_jobs_expect_state(second, ZK_STORED_DONE, 1);
}
END_TEST

START_TEST(leases_as_many_as_a_worker_can_batch)
{
    static const struct {
        zk_test_offer offer;
        unsigned leases;
    } cases[] = {
        {{1, .has_key = true, .more = "'batches':{'count':2,'jobs':3,'bytes':9999},"}, 6},
        {{1, .has_key = true, .more = "'batches':{'count':3,'jobs':9,'bytes':1},"}, 3},
        {{1, .has_key = false, .more = "'batches':{'count':2,'jobs':3,'bytes':9999},"}, 2},
    };
    zk_peer worker;
    for (int i = 0; i < 7; i++) zk_jobs_submit();
    zk_jobs_join(&worker, "rig", cases[_i].offer);
    const zk_test_lease first = zk_jobs_hear_lease(&worker);
    for (unsigned i = 1; i < cases[_i].leases; i++) zk_jobs_hear_lease(&worker);
    zk_loop_run_for(0.02);
    zk_jobs_beat(&worker, &first);
    ck_assert_uint_eq(zk_pool_get_totals(zk_jobs.pool).leases, cases[_i].leases);
}
END_TEST

START_TEST(shares_a_backlog_of_leases_with_an_idle_worker)
{
    zk_peer busy, idle;
    zk_test_lease held[8];
    zk_jobs_join(&busy, "busy", batching);
    for (size_t i = 0; i < ZK_COUNT_OF(held); i++) {
        zk_jobs_submit();
        held[i] = zk_jobs_hear_lease(&busy);
    }
    zk_jobs_join(&idle, "idle", batching);
    for (size_t i = 8; i-- > 4;) zk_peer_expect(&busy, RECALL, held[i].id.text);
    for (size_t i = 4; i < 8; i++) {
        zk_jobs_fail(&busy, held[i], "returned");
        ck_assert_str_eq(zk_jobs_hear_lease(&idle).job.text, held[i].job.text);
    }
    zk_jobs_beat(&busy, NULL);
}
END_TEST

START_TEST(recalls_a_job_once)
{
    zk_peer first, second;
    zk_jobs.settings.store.retry_seconds = 60;
    zk_jobs_join(&first, "first", batching);
    zk_jobs_submit();
    const zk_test_lease kept = zk_jobs_hear_lease(&first);
    zk_jobs_submit();
    const zk_test_lease spare = zk_jobs_hear_lease(&first);
    zk_jobs_join(&second, "second", batching);
    zk_peer_expect(&first, RECALL, spare.id.text);
    zk_jobs_fail(&first, spare, "returned");
    zk_jobs_fail(&second, zk_jobs_hear_lease(&second), "unable");
    ck_assert_str_eq(zk_jobs_hear_lease(&first).job.text, spare.job.text);
    zk_loop_run_for(0.05);
    zk_jobs_beat(&first, &kept);
}
END_TEST

START_TEST(gives_each_proof_of_a_batch_its_own_verdict)
{
    const char *const proofs[] = {zk_jobs.proof, zk_jobs.proof, zk_jobs.wrong_proof,
                                  "{}",          zk_jobs.proof, zk_jobs.proof};
    enum { COUNT = ZK_COUNT_OF(proofs), CANCELLED = 4 };
    zk_peer worker;
    zk_test_lease leases[COUNT];
    zk_jobs_join(&worker, "rig", batching);
    for (size_t i = 0; i < COUNT; i++) {
        zk_jobs_submit();
        leases[i] = zk_jobs_hear_lease(&worker);
    }
    zk_jobs_send_offer(&worker, (zk_test_offer){.devices = 0});
    zk_threads_enter(zk_jobs.settings.stratum.threads);
    for (size_t i = 0; i < COUNT; i++) zk_jobs_deliver(&worker, leases[i], proofs[i], NULL);
    zk_jobs_beat(&worker, NULL);
    zk_jobs_cancel(leases[CANCELLED].job);
    zk_threads_leave(zk_jobs.settings.stratum.threads);

    ZK_AWAIT(zk_pool_get_totals(zk_jobs.pool).leases == 0);
    for (size_t i = 0; i < COUNT; i++) {
        const zk_stored_state state = proofs[i] == zk_jobs.proof ? ZK_STORED_DONE : ZK_STORED_QUEUED;
        zk_jobs_expect_state(leases[i].job, i == CANCELLED ? ZK_STORED_CANCELLED : state,
                             proofs[i] == zk_jobs.proof);
    }
    ck_assert_uint_eq(zk_jobs_credits("rig"), 3);
    ck_assert_uint_eq(zk_pool_get_totals(zk_jobs.pool).bad_proofs, 2);
}
END_TEST

START_TEST(gives_a_draining_worker_no_more)
{
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&worker);
    zk_jobs_send_offer(&worker, (zk_test_offer){.devices = 0});
    ZK_AWAIT(zk_pool_get_totals(zk_jobs.pool).devices == 0);
    zk_test_id later = zk_jobs_submit();
    zk_jobs_prove(&worker, lease);
    ck_assert_uint_eq(zk_jobs_credits("rig"), 1);
    zk_jobs_expect_state(later, ZK_STORED_QUEUED, 0);

    zk_jobs_send_offer(&worker, plain);
    zk_jobs_prove(&worker, zk_jobs_hear_lease(&worker));
}
END_TEST

START_TEST(tells_the_worker_of_a_cancellation)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_peer worker;
    zk_jobs_join(&worker, "rig", plain);
    zk_test_id job = zk_jobs_submit();
    zk_test_lease lease = zk_jobs_hear_lease(&worker);
    if (_i == 0)
        zk_jobs_cancel(job);
    else /* as another server would */
        ZK_ASSERT_OK(zk_store_cancel(&outcome, zk_jobs.store, job.text, NULL, &err));
    ZK_ASSERT_CONTAINS(zk_peer_hear(&worker), "jobs.cancel");
    ZK_ASSERT_CONTAINS(worker.line, lease.id.text);
    zk_jobs_deliver(&worker, lease, zk_jobs.proof, NULL);
    zk_peer_expect(&worker, JOBS_NO(21, "The lease is over"));
    ck_assert_uint_eq(zk_jobs_credits("rig"), 0);
}
END_TEST

START_TEST(gives_input_only_to_a_worker_with_the_program)
{
    zk_peer crowd[20], able; /* more than one pass would ask */
    zk_test_id job = zk_jobs_submit_input(_i ? zk_jobs.signals : NULL);
    for (size_t i = 0; i < ZK_COUNT_OF(crowd); i++) zk_jobs_join(&crowd[i], "crowd", keyed);
    zk_jobs_join(&able, "able", programmed);
    zk_test_lease lease = zk_jobs_hear_lease(&able);
    ZK_ASSERT_CONTAINS(able.line, "\"data\":\"input\"");
    zk_jobs_deliver(&able, lease, zk_jobs.proof, zk_jobs.signals);
    zk_peer_expect(&able, JOBS_YES);

    zk_stored_job stored = zk_jobs_get(job);
    json_object *kept = json_tokener_parse(stored.signals);
    ck_assert_str_eq(json_object_to_json_string_ext(kept, JSON_C_TO_STRING_PLAIN), zk_jobs.signals);
    json_object_put(kept);
    zk_stored_job_destroy(&stored);
}
END_TEST

START_TEST(passes_over_workers_that_are_too_small)
{
    zk_peer crowd[20], able;
    zk_jobs_submit();
    for (size_t i = 0; i < ZK_COUNT_OF(crowd); i++)
        zk_jobs_join(&crowd[i], "crowd", (zk_test_offer){.devices = 1, .has_key = true, .is_small = true});
    zk_jobs_join(&able, "able", plain);
    zk_jobs_prove(&able, zk_jobs_hear_lease(&able));
}
END_TEST

START_TEST(blames_the_input_for_unexpected_signals)
{
    zk_peer worker;
    zk_test_id job = zk_jobs_submit_input("[\"1\",\"2\"]");
    zk_jobs_join(&worker, "rig", programmed);
    zk_jobs_deliver(&worker, zk_jobs_hear_lease(&worker), zk_jobs.proof, zk_jobs.signals);
    zk_peer_expect(&worker, JOBS_NO(20, "Unexpected signals"));
    zk_stored_job stored = zk_jobs_get(job);
    ck_assert_int_eq(stored.cause, ZK_CAUSE_BAD_WITNESS);
    ZK_ASSERT_CONTAINS(stored.reason, "other public signals than were expected");
    zk_stored_job_destroy(&stored);
    ck_assert_uint_eq(zk_pool_get_totals(zk_jobs.pool).bad_proofs, 0);
}
END_TEST

START_TEST(refuses_an_inputs_proof_for_false_signals)
{
    static const char *const claims[] = {"['1','2']", "[]", NULL};
    zk_peer worker;
    zk_jobs_submit_input(NULL);
    zk_jobs_join(&worker, "rig", programmed);
    zk_jobs_deliver(&worker, zk_jobs_hear_lease(&worker), zk_jobs.proof, claims[_i]);
    zk_peer_expect(&worker, JOBS_NO(20, "Invalid proof"));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_jobs_case("leases");
    tcase_add_test(tests, proves_a_job_and_credits_it_once);
    tcase_add_test(tests, takes_no_result_for_anothers_lease);
    tcase_add_test(tests, prefers_the_worker_that_holds_the_key);
    tcase_add_test(tests, serves_an_idle_worker_before_a_busy_one_with_the_key);
    tcase_add_test(tests, gives_each_device_a_job_and_the_next);
    tcase_add_loop_test(tests, recalls_a_waiting_job_for_an_idle_worker, 0, 2);
    tcase_add_loop_test(tests, leases_as_many_as_a_worker_can_batch, 0, 3);
    tcase_add_test(tests, shares_a_backlog_of_leases_with_an_idle_worker);
    tcase_add_test(tests, recalls_a_job_once);
    tcase_add_test(tests, gives_each_proof_of_a_batch_its_own_verdict);
    tcase_add_test(tests, gives_a_draining_worker_no_more);
    tcase_add_loop_test(tests, tells_the_worker_of_a_cancellation, 0, 2);
    tcase_add_loop_test(tests, gives_input_only_to_a_worker_with_the_program, 0, 2);
    tcase_add_test(tests, passes_over_workers_that_are_too_small);
    tcase_add_test(tests, blames_the_input_for_unexpected_signals);
    tcase_add_loop_test(tests, refuses_an_inputs_proof_for_false_signals, 0, 3);

    Suite *suite = suite_create("pool_jobs");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, zk_jobs_fault_tests());
    suite_add_tcase(suite, zk_jobs_login_tests());
    return suite;
}
