/* What follows when a job comes back unproved. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/store/fixture.h"

static void expect_job(const char *worker, const zk_stored_job *job)
{
    zk_stored_lease lease = claim(worker);
    ck_assert_str_eq(lease.job, job->id);
}

static zk_stored_job submit_input(int32_t priority)
{
    return submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "a", .is_input = true, .priority = priority},
                     "{}");
}

static void prove_an_input(const char *worker)
{
    zk_stored_job good = submit_input(1);
    finish(claim(worker).id);
    ck_assert_int_eq(job_of(good.id).state, ZK_STORED_DONE);
}

/* The rig's trouble */

START_TEST(trouble_costs_no_attempt)
{
    static const zk_lease_ending troubles[] = {ZK_LEASE_FAILED, ZK_LEASE_NO_KEY, ZK_LEASE_LOST,
                                               ZK_LEASE_BAD_PROOF};
    settings.max_attempts = 1;
    settings.max_strikes = 99;
    reopen();
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (int i = 0; i < 3; i++) ck_assert_int_eq(attempt("w", troubles[_i], "no\x1b\xff"), ZK_STORED_QUEUED);
    job = job_of(job.id);
    ck_assert_uint_eq(job.attempts, 0);
    ck_assert_str_eq(job.reason, "no\\x1b\\xff");
    ck_assert_int_eq(finish(claim("w").id), ZK_STORE_DONE);
}
END_TEST

START_TEST(a_rig_backs_off_from_one_circuit_until_its_key_is_renewed)
{
    settings.retry_seconds = 900;
    reopen();
    put_circuit("far", "far", "https://keys.example/1");
    join("w", NULL, NULL);
    zk_stored_job first = submit("far"), second = submit("far"), other = submit("b");
    attempt("w", ZK_LEASE_NO_KEY, "HTTP status 403");
    expect_job("w", &other);
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
    second = reviewed(&second);
    ZK_ASSERT_CONTAINS(second.waiting, "renew that");
    ZK_ASSERT_CONTAINS(second.waiting, "w#w: HTTP status 403");
    ck_assert_int_eq(second.missing, ZK_MISSING_KEY);

    put_circuit("far", "far", "https://keys.example/2");
    ck_assert_int_eq(job_of(second.id).missing, ZK_MISSING_NOTHING);
    expect_job("w", &first);
}
END_TEST

START_TEST(one_rigs_back_off_holds_up_no_other)
{
    settings.retry_seconds = 900;
    reopen();
    join("broken", NULL, NULL);
    join("sound", NULL, NULL);
    zk_stored_job first = submit("a"), second = submit("a");
    attempt("broken", ZK_LEASE_FAILED, NULL);
    ck_assert(!reviewed(&second).waiting[0]);
    expect_job("sound", &first);
}
END_TEST

START_TEST(a_job_says_what_it_waits_for)
{
    zk_test_log_capture();
    zk_stored_job job = submit_input(0);
    ZK_ASSERT_CONTAINS(reviewed(&job).waiting, "no rig is connected");
    join("plain", NULL, NULL);
    ZK_ASSERT_CONTAINS(reviewed(&job).waiting, "has a witness program");
    join("able", NULL, "a");
    for (unsigned i = 0; i < settings.max_strikes; i++) attempt("able", ZK_LEASE_BAD_PROOF, NULL);
    reviewed(&job);
    ZK_ASSERT_CONTAINS(reviewed(&job).waiting, "is benched");
    ck_assert_uint_eq(zk_test_log_count("inputs of a are waiting"), 3);

    run_sql("UPDATE jobs SET deadline_at = 1");
    sweep();
    ZK_ASSERT_CONTAINS(job_of(job.id).reason,
                       "passed while it was queued: every rig that could prove it is benched");
}
END_TEST

/* The name of one system may be the start of another's. */
START_TEST(only_rigs_of_its_system_get_or_judge_a_job)
{
    zk_error err;
    run_sql("UPDATE circuits SET system = 'halo2'");
    join("old", NULL, NULL);
    zk_worker_report report = {origin_of("other"), "other", {100, 200}, .systems = "halo22,groth16"};
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
    zk_stored_job job = submit("a");
    ck_assert(try_claim("old", false) == ZK_STORE_MISSING && try_claim("other", false) == ZK_STORE_MISSING);
    ZK_ASSERT_CONTAINS(reviewed(&job).waiting, "no rig that is connected makes halo2 proofs");

    report.systems = "groth16,halo2";
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
    ck_assert_int_eq(attempt("other", ZK_LEASE_BAD_WITNESS, "row 3"), ZK_STORED_FAILED);
}
END_TEST

/* Accusations */

START_TEST(a_bad_witness_blames_nobody)
{
    settings.max_strikes = 1;
    reopen();
    join("one", NULL, NULL);
    join("two", NULL, NULL);
    join("three", NULL, NULL);
    zk_stored_job job = submit("a");
    ck_assert_int_eq(attempt("one", ZK_LEASE_BAD_WITNESS, "row 3"), ZK_STORED_QUEUED);
    ck_assert_int_eq(attempt("two", ZK_LEASE_BAD_WITNESS, "row 3"), ZK_STORED_FAILED);
    job = job_of(job.id);
    ck_assert(job.cause == ZK_CAUSE_BAD_WITNESS && strcmp(job.reason, "row 3") == 0 && !job.worker[0]);
    ck_assert(try_claim("one", false) == ZK_STORE_MISSING && try_claim("two", false) == ZK_STORE_MISSING);
    ck_assert_uint_eq(account_of("one").bad_proofs + count_files("witnesses"), 0);
}
END_TEST

START_TEST(a_false_accusation_fails_nothing_and_is_a_strike)
{
    settings.max_strikes = 1;
    reopen();
    join("liar", NULL, NULL);
    join("honest", NULL, NULL);
    zk_stored_job job = submit("a");
    attempt("honest", ZK_LEASE_LOST, NULL);
    leave("honest");
    ck_assert_int_eq(attempt("liar", ZK_LEASE_BAD_WITNESS, NULL), ZK_STORED_QUEUED);
    ck_assert_int_eq(try_claim("liar", false), ZK_STORE_MISSING);
    /* Then the pool is down for hours. */
    run_sql("UPDATE sessions SET seen_at = 1");
    reopen();
    ck_assert_uint_eq(sweep().failed, 0);

    zk_test_log_capture();
    join("honest", NULL, NULL);
    ck_assert_int_eq(finish(claim("honest").id), ZK_STORE_DONE);
    ck_assert_int_eq(job_of(job.id).cause, ZK_CAUSE_NONE);
    ck_assert_int_eq(try_claim("liar", false), ZK_STORE_CONFLICT);
    ZK_ASSERT_LOGGED("liar#liar has strike 1 of 1: it called the witness");
    ZK_ASSERT_LOGGED("liar#liar is benched for 600 s");
}
END_TEST

START_TEST(an_accusation_stands_once_nobody_else_can_try)
{
    join("one", NULL, NULL);
    join("two", NULL, NULL);
    zk_stored_job job = submit("a");
    attempt("one", ZK_LEASE_BAD_WITNESS, "row 3");
    attempt("two", ZK_LEASE_FAILED, NULL);
    ck_assert_uint_eq(sweep().failed, 0);
    for (int i = 0; _i == 0 && i < 6; i++) attempt("two", ZK_LEASE_FAILED, NULL);
    if (_i == 1) settings.presence_seconds = 0;
    reopen();
    ck_assert_uint_eq(sweep().failed, 1);
    job = job_of(job.id);
    ck_assert(job.cause == ZK_CAUSE_BAD_WITNESS && strcmp(job.reason, "row 3") == 0);
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

START_TEST(a_program_is_believed_only_once_it_has_worked)
{
    join("one", NULL, "a");
    join("two", NULL, "a");
    zk_stored_job bad = submit_input(0);
    for (int i = 0; i < 20; i++)
        ck_assert_int_eq(attempt(i % 2 ? "one" : "two", ZK_LEASE_BAD_WITNESS, "status 1"), ZK_STORED_QUEUED);
    ck_assert_uint_eq(sweep().failed, 0);
    bad = job_of(bad.id);
    ZK_ASSERT_CONTAINS(bad.reason, "either the input or the witness program may be at fault");
    ck_assert_uint_eq(bad.attempts, 0);

    /* The doubtful one does not keep a later input from showing that the program works. */
    zk_stored_job good = submit_input(-1);
    finish(claim("one").id);
    ck_assert_int_eq(job_of(good.id).state, ZK_STORED_DONE);
    ck_assert_int_eq(attempt("one", ZK_LEASE_BAD_WITNESS, "status 1"), ZK_STORED_FAILED);
    ck_assert_int_eq(job_of(bad.id).cause, ZK_CAUSE_BAD_WITNESS);
}
END_TEST

START_TEST(a_program_that_was_shown_wrong_is_believed_no_more)
{
    join("broke", NULL, "a");
    prove_an_input("broke");
    join("sound", NULL, "a");
    submit_input(0);
    attempt("broke", ZK_LEASE_BAD_WITNESS, NULL);
    finish(claim("sound").id);
    zk_stored_job next = submit_input(0);
    attempt("broke", ZK_LEASE_BAD_WITNESS, NULL);
    ZK_ASSERT_CONTAINS(job_of(next.id).reason, "either");
}
END_TEST

START_TEST(a_program_that_refuses_all_is_believed_no_more)
{
    join("w", NULL, "a");
    prove_an_input("w");
    for (int i = 0; i < 40; i++) {
        submit_input(0);
        ck_assert_int_eq(attempt("w", ZK_LEASE_BAD_WITNESS, NULL),
                         i < 32 ? ZK_STORED_FAILED : ZK_STORED_QUEUED);
    }
    prove_an_input("w");
    ck_assert_int_eq(attempt("w", ZK_LEASE_BAD_WITNESS, NULL), ZK_STORED_FAILED);
}
END_TEST

START_TEST(bad_inputs_do_not_put_off_a_good_one_for_longer_each)
{
    settings.retry_seconds = 900;
    reopen();
    join("w", NULL, "a");
    for (int i = 0; i < 4; i++) submit_input(0);
    for (int i = 0; i < 3; i++) {
        attempt("w", ZK_LEASE_BAD_WITNESS, NULL);
        ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
        run_sql("UPDATE backoffs SET retry_at = retry_at - 900000");
    }
    ck_assert_int_eq(finish(claim("w").id), ZK_STORE_DONE);
}
END_TEST

START_TEST(every_retry_gets_its_turn)
{
    enum { JOBS = 80 };
    join("w", NULL, NULL);
    zk_stored_job last;
    for (int i = 0; i < JOBS; i++) last = submit("a");
    for (int i = 0; i < JOBS; i++) attempt("w", ZK_LEASE_FAILED, NULL);
    run_sql("UPDATE jobs SET requeued_at = serial");
    run_sql("UPDATE attempts SET retry_at = job");
    for (int i = 0; i < JOBS - 1; i++) attempt("w", ZK_LEASE_FAILED, NULL);
    expect_job("w", &last);
}
END_TEST

/* Charges */

START_TEST(a_rig_that_a_job_has_not_crashed_is_waited_for)
{
    join("able", NULL, "a");
    join("weak", NULL, "a");
    prove_an_input("weak");
    zk_stored_job job = submit_input(0);
    attempt("able", ZK_LEASE_FAILED, "a download broke");
    attempt("weak", ZK_LEASE_PROGRAM, "killed after 1 s");
    ck_assert_int_eq(try_claim("weak", false), ZK_STORE_MISSING);
    expect_job("able", &job);
}
END_TEST

START_TEST(a_programs_crash_counts_only_between_successes)
{
    settings.max_attempts = 2;
    reopen();
    join("w", NULL, "a");
    prove_an_input("w");
    zk_stored_job job = submit_input(0);
    for (int i = 0; i < 5; i++)
        ck_assert_int_eq(attempt("w", ZK_LEASE_PROGRAM, "signal 11"), ZK_STORED_QUEUED);
    ck_assert_uint_eq(job_of(job.id).attempts, 1);
    prove_an_input("w");
    ck_assert_int_eq(attempt("w", ZK_LEASE_PROGRAM, "signal 11"), ZK_STORED_FAILED);
    job = job_of(job.id);
    ck_assert_int_eq(job.cause, ZK_CAUSE_ATTEMPTS);
    ck_assert_str_eq(job.reason, "given up after attempt 2, on rigs that prove other jobs well: signal 11");
}
END_TEST

static char session[16] = "w";
static bool is_anonymous;

/* The rig "w" loses its connection with these leases, and comes back as the same process or as another. */
static void drop_out(const zk_stored_lease *leases, size_t count, bool has_died)
{
    static char process[16] = "w";
    static unsigned lives;
    for (size_t i = 0; i < count; i++) end_lease(session, leases[i].id, ZK_LEASE_LOST, NULL);
    leave(session);
    snprintf(session, sizeof session, "%u", ++lives);
    if (has_died) memcpy(process, session, sizeof process);

    zk_error err;
    zk_resumption found;
    const zk_worker_report report = {
        {session, "w", 0, process, is_anonymous, ZK_DEFAULT_PRINCIPAL, ""}, "w", .memory = {100, 200}};
    ZK_ASSERT_OK(zk_store_resume(&found, store, &report.origin, &err));
    free(found.leases);
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
}

static void prove_a_witness(void)
{
    submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "b", .priority = 1}, "witness");
    finish(claim(session).id);
}

enum { LINK_FAILS, RIG_IS_BROKEN, RIG_HAS_NO_IDENTITY, JOB_KILLS };

START_TEST(only_a_job_that_kills_a_sound_rig_is_given_up)
{
    settings.max_attempts = 3;
    is_anonymous = _i == RIG_HAS_NO_IDENTITY;
    reopen();
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (int i = 0; i < 2 + 3; i++) {
        if (_i != RIG_IS_BROKEN || i == 0) prove_a_witness();
        const zk_stored_lease lease = claim(session);
        drop_out(&lease, 1, _i != LINK_FAILS);
    }
    job = job_of(job.id);
    ck_assert_int_eq(job.state, _i == JOB_KILLS ? ZK_STORED_FAILED : ZK_STORED_QUEUED);
    ck_assert_uint_eq(job.attempts, _i == JOB_KILLS ? 3 : 0);
    if (_i == JOB_KILLS)
        ZK_ASSERT_CONTAINS(job.reason, "the worker of w#w died while it held this job alone");
}
END_TEST

START_TEST(jobs_that_die_together_are_then_run_alone)
{
    settings.max_attempts = 1;
    reopen();
    join("w", NULL, NULL);
    zk_stored_job innocent = submit("a"), killer = submit("a");
    for (int i = 0; i < 2; i++) {
        prove_a_witness();
        zk_stored_lease both[2] = {claim(session)};
        both[1] = claim(session);
        drop_out(both, 2, true);
    }
    /* A rig that has just died first shows that it can prove at all. */
    zk_stored_job later = submit("b");
    zk_stored_lease lease = claim(session);
    ck_assert_str_eq(lease.job, later.id);
    ck_assert_int_eq(try_claim(session, false), ZK_STORE_MISSING);
    finish(lease.id);

    lease = claim(session);
    submit("b");
    ck_assert_int_eq(try_claim(session, false), ZK_STORE_MISSING);
    finish(lease.id);
    lease = claim(session);
    drop_out(&lease, 1, true);
    ck_assert_int_eq(job_of(innocent.id).state, ZK_STORED_DONE);
    ck_assert_int_eq(job_of(killer.id).cause, ZK_CAUSE_ATTEMPTS);
}
END_TEST

START_TEST(a_job_that_may_kill_goes_to_another_rig_first)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    const zk_stored_lease lease = claim("w");
    drop_out(&lease, 1, true);
    join("other", NULL, NULL);
    ck_assert_int_eq(try_claim(session, false), ZK_STORE_MISSING);
    leave("other");
    expect_job(session, &job);
}
END_TEST

START_TEST(a_link_that_its_process_has_replaced_gets_no_job)
{
    zk_error err;
    join("old", NULL, NULL);
    run_sql("UPDATE sessions SET joined_at = 1");
    zk_worker_report report = {origin_of("old"), "old", .memory = {100, 200}};
    report.origin.session = "new";
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
    zk_stored_job job = submit("a");
    ck_assert_int_eq(try_claim("old", false), ZK_STORE_MISSING);
    expect_job("new", &job);
}
END_TEST

START_TEST(a_job_that_never_ends_is_given_up_too)
{
    settings.max_attempts = 1;
    reopen();
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (unsigned i = 1; i <= 3; i++) {
        prove_a_witness();
        claim("w");
        run_sql("UPDATE jobs SET started_at = 1, lease_ends_at = 1 WHERE state = 'running'");
        ck_assert_uint_eq(sweep().failed, i == 3);
    }
    ZK_ASSERT_CONTAINS(job_of(job.id).reason, "passed --attempt-seconds");
}
END_TEST

/* Strikes */

START_TEST(bad_proofs_bench_a_rig_for_longer_each_time)
{
    zk_error err;
    zk_stored_notice notices[3];
    size_t count;
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (int round = 1; round <= 2; round++) {
        run_sql("UPDATE benches SET benched_until = 1");
        for (unsigned i = 1; i <= settings.max_strikes; i++) {
            attempt("w", ZK_LEASE_BAD_PROOF, NULL);
            ZK_ASSERT_OK(zk_store_list_notices(notices, &count, ZK_COUNT_OF(notices), store, 0, &err));
            for (size_t k = 0; k < count; k++)
                ZK_ASSERT_OK(zk_store_mark_notice_told(store, notices[k].serial, &err));
            ck_assert(count == (i == settings.max_strikes ? 2 : 1) && notices[0].kind == ZK_NOTICE_STRIKE);
            const double expected = (double)(count - 1) * round * settings.bench_seconds;
            ck_assert(notices[count - 1].bench_seconds <= expected &&
                      notices[count - 1].bench_seconds >= 0.75 * expected);
        }
        ck_assert_int_eq(try_claim("w", false), ZK_STORE_CONFLICT);
    }
    const zk_worker_report renamed = {
        {"new", "w", .process = "new", .owner = ZK_DEFAULT_PRINCIPAL, .token = ""},
        "another name",
        .memory = {100, 200}};
    ZK_ASSERT_OK(zk_store_announce(store, &renamed, &err));
    ck_assert_int_eq(try_claim("new", false), ZK_STORE_CONFLICT);
    ck_assert_uint_eq(account_of("w").bad_proofs, 6);

    const zk_worker_report namesake = {origin_of("honest"), "w", .memory = {100, 200}};
    ZK_ASSERT_OK(zk_store_announce(store, &namesake, &err));
    expect_job("honest", &job);
}
END_TEST

void add_blame_tests(TCase *tests)
{
    tcase_add_loop_test(tests, trouble_costs_no_attempt, 0, 4);
    tcase_add_test(tests, a_rig_backs_off_from_one_circuit_until_its_key_is_renewed);
    tcase_add_test(tests, one_rigs_back_off_holds_up_no_other);
    tcase_add_test(tests, a_job_says_what_it_waits_for);
    tcase_add_test(tests, only_rigs_of_its_system_get_or_judge_a_job);
    tcase_add_test(tests, a_bad_witness_blames_nobody);
    tcase_add_test(tests, a_false_accusation_fails_nothing_and_is_a_strike);
    tcase_add_loop_test(tests, an_accusation_stands_once_nobody_else_can_try, 0, 2);
    tcase_add_test(tests, a_program_is_believed_only_once_it_has_worked);
    tcase_add_test(tests, a_program_that_was_shown_wrong_is_believed_no_more);
    tcase_add_test(tests, a_program_that_refuses_all_is_believed_no_more);
    tcase_add_test(tests, bad_inputs_do_not_put_off_a_good_one_for_longer_each);
    tcase_add_test(tests, every_retry_gets_its_turn);
    tcase_add_test(tests, a_rig_that_a_job_has_not_crashed_is_waited_for);
    tcase_add_test(tests, a_link_that_its_process_has_replaced_gets_no_job);
    tcase_add_test(tests, a_programs_crash_counts_only_between_successes);
    tcase_add_loop_test(tests, only_a_job_that_kills_a_sound_rig_is_given_up, LINK_FAILS, JOB_KILLS + 1);
    tcase_add_test(tests, jobs_that_die_together_are_then_run_alone);
    tcase_add_test(tests, a_job_that_may_kill_goes_to_another_rig_first);
    tcase_add_test(tests, a_job_that_never_ends_is_given_up_too);
    tcase_add_test(tests, bad_proofs_bench_a_rig_for_longer_each_time);
}
