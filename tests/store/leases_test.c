/* Who gets which job, and what follows when it comes back unproved. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/store/fixture.h"

static void expect_job(const char *worker, const zk_stored_job *job)
{
    zk_stored_lease lease = claim(worker);
    ck_assert_str_eq(lease.job, job->id);
}

static zk_stored_job submit_at(const char *circuit, int32_t priority)
{
    return submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = circuit, .priority = priority}, "witness");
}

static void leave(const char *name)
{
    zk_error err;
    ZK_ASSERT_OK(zk_store_leave(store, name, &err));
}

static bool renew(const char *lease)
{
    zk_error err;
    bool stands;
    ZK_ASSERT_OK(zk_store_renew(&stands, store, &lease, 1, &err));
    return stands;
}

START_TEST(priority_comes_before_keys_and_keys_before_age)
{
    zk_stored_job low = submit_at("b", INT32_MIN), old = submit_at("a", 0), held = submit_at("b", 0);
    zk_stored_job young = submit_at("a", 0), urgent = submit_at("a", INT32_MAX);
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
    join("w", "b", NULL);
    run_sql("UPDATE jobs SET submitted_at = 1");
    ck_assert_int_eq(try_claim("w", true), ZK_STORE_MISSING);
    const zk_stored_job *order[] = {&urgent, &held, &old, &young};
    for (size_t i = 0; i < ZK_COUNT_OF(order); i++) expect_job("w", order[i]);
    ck_assert_int_eq(try_claim("w", true), ZK_STORE_DONE);
    ck_assert_int_eq(job_of(low.id).state, ZK_STORED_RUNNING);
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
}
END_TEST

START_TEST(a_job_is_not_overtaken_for_ever)
{
    join("w", "b", NULL);
    zk_stored_job old = submit("a");
    run_sql("UPDATE jobs SET submitted_at = submitted_at - 31000");
    submit("b");
    expect_job("w", &old);
}
END_TEST

START_TEST(an_input_needs_a_program)
{
    zk_error err;
    zk_stored_job input =
        submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "a", .is_input = true, .priority = 1}, "{}");
    zk_stored_job witness = submit("b");
    zk_demand *demand;
    size_t count;
    ZK_ASSERT_OK(zk_store_list_demand(&demand, &count, store, &err));
    ck_assert(count == 2 && demand[0].is_input != demand[1].is_input);
    ck_assert_str_eq(demand[0].circuit, demand[0].is_input ? "a" : "b");
    free(demand);

    join("plain", "a", "b");
    join("able", NULL, "a");
    expect_job("plain", &witness);
    ck_assert_int_eq(try_claim("plain", false), ZK_STORE_MISSING);
    zk_stored_lease lease = claim("able");
    ck_assert(lease.is_input && strcmp(lease.job, input.id) == 0);
    ZK_ASSERT_OK(zk_store_list_demand(&demand, &count, store, &err));
    ck_assert_uint_eq(count, 0);
    free(demand);
    /* The other worker could not try it, so one word is enough. */
    ck_assert_int_eq(end_lease(lease.id, ZK_LEASE_BAD_WITNESS, NULL).state, ZK_STORED_FAILED);
}
END_TEST

static bool can_read_witness(const char *lease)
{
    zk_error err;
    zk_store_outcome outcome;
    int file;
    uint64_t size;
    char text[16] = "";
    ZK_ASSERT_OK(zk_store_open_witness(&outcome, &file, &size, store, lease, &err));
    if (outcome != ZK_STORE_DONE) return false;
    ck_assert_int_eq(read(file, text, sizeof text), (ssize_t)size);
    ck_assert_str_eq(text, "witness");
    close(file);
    return true;
}

START_TEST(only_the_holder_reads_the_witness)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    ck_assert(!can_read_witness("") && !can_read_witness(job.id));
    zk_stored_lease first = claim("w");
    ck_assert(can_read_witness(first.id) && !can_read_witness(job.id));
    end_lease(first.id, ZK_LEASE_RELEASED, NULL);
    zk_stored_lease second = claim("w");
    ck_assert(can_read_witness(second.id) && !can_read_witness(first.id));
    ck_assert_uint_eq(job_of(job.id).attempts, 1);
    finish(second.id);
    ck_assert(!can_read_witness(second.id) && !renew(second.id));
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

START_TEST(a_lease_expires_unless_renewed)
{
    join("w", NULL, NULL);
    submit("a");
    zk_stored_job dropped = submit("a");
    settings.lease_seconds = 0;
    reopen();
    zk_stored_lease kept = claim("w"), lost = claim("w");
    settings.lease_seconds = 900;
    reopen();
    ck_assert(renew(kept.id));
    ck_assert_uint_eq(sweep().requeued, 1);
    ck_assert(!renew(lost.id));
    ck_assert_int_eq(finish(lost.id), ZK_STORE_MISSING);
    expect_job("w", &dropped);

    settings.longest_lease_seconds = 0;
    reopen();
    ck_assert(!renew(kept.id));
}
END_TEST

START_TEST(retries_are_bounded_and_spaced)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (unsigned i = 1; i <= settings.max_attempts; i++)
        ck_assert_int_eq(
            end_lease(claim("w").id, i % 2 ? ZK_LEASE_LOST : ZK_LEASE_FAILED, "no\x1b\xff").state,
            i < settings.max_attempts ? ZK_STORED_QUEUED : ZK_STORED_FAILED);
    job = job_of(job.id);
    ck_assert_int_eq(job.cause, ZK_CAUSE_ATTEMPTS);
    ck_assert_str_eq(job.reason, "given up after attempt 8: no\\x1b\\xff");
    ck_assert_uint_eq(count_files("witnesses"), 0);

    settings.retry_seconds = 900;
    reopen();
    job = submit("a");
    end_lease(claim("w").id, ZK_LEASE_FAILED, NULL);
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
    join("other", NULL, NULL);
    expect_job("other", &job);
}
END_TEST

START_TEST(small_rigs_do_not_use_up_a_job_that_a_large_one_has_yet_to_try)
{
    settings.max_attempts = 1;
    reopen();
    join("small", NULL, NULL);
    join("tiny", NULL, NULL);
    join("large", NULL, NULL);
    zk_stored_job job = submit("a");
    ck_assert_int_eq(end_lease(claim("small").id, ZK_LEASE_DECLINED, NULL).state, ZK_STORED_QUEUED);
    ck_assert_int_eq(end_lease(claim("tiny").id, ZK_LEASE_DECLINED, NULL).state, ZK_STORED_QUEUED);
    ck_assert_int_eq(try_claim("small", false), ZK_STORE_MISSING);
    ck_assert_int_eq(end_lease(claim("large").id, ZK_LEASE_DECLINED, "no room").state, ZK_STORED_FAILED);
    ck_assert_str_eq(job_of(job.id).reason, "given up after attempt 1: no room");
}
END_TEST

START_TEST(a_failed_job_goes_to_another_rig)
{
    join("one", NULL, NULL);
    join("two", NULL, NULL);
    zk_stored_job job = submit("a"), next = submit("a");
    end_lease(claim("one").id, ZK_LEASE_FAILED, NULL);
    expect_job("one", &next);
    ck_assert_int_eq(try_claim("one", false), ZK_STORE_MISSING);
    end_lease(claim("two").id, ZK_LEASE_FAILED, NULL);
    end_lease(claim("one").id, ZK_LEASE_FAILED, NULL); /* both have tried, so either may */
    join("three", NULL, NULL);
    ck_assert_int_eq(try_claim("one", false), ZK_STORE_MISSING);
    leave("three");
    expect_job("one", &job);
}
END_TEST

START_TEST(a_bad_witness_blames_nobody)
{
    settings.max_strikes = 1;
    reopen();
    join("one", NULL, NULL);
    join("two", NULL, NULL);
    join("three", NULL, NULL);
    zk_stored_job job = submit("a");
    ck_assert_int_eq(end_lease(claim("one").id, ZK_LEASE_BAD_WITNESS, "row 3").state, ZK_STORED_QUEUED);
    ck_assert_int_eq(end_lease(claim("two").id, ZK_LEASE_BAD_WITNESS, "row 3").state, ZK_STORED_FAILED);
    job = job_of(job.id);
    ck_assert(job.cause == ZK_CAUSE_BAD_WITNESS && strcmp(job.reason, "row 3") == 0 && !job.worker[0]);
    ck_assert(try_claim("one", false) == ZK_STORE_MISSING && try_claim("two", false) == ZK_STORE_MISSING);
    ck_assert_uint_eq(account_of("one").bad_proofs + count_files("witnesses"), 0);
}
END_TEST

START_TEST(a_false_accusation_fails_nothing)
{
    settings.max_attempts = 2;
    settings.max_strikes = 1;
    reopen();
    join("liar", NULL, NULL);
    join("honest", NULL, NULL);
    zk_stored_job job = submit("a");
    /* The honest one crashes with the job, and is still away when the last attempt is used up. */
    end_lease(claim("honest").id, ZK_LEASE_LOST, NULL);
    leave("honest");
    ck_assert_int_eq(end_lease(claim("liar").id, ZK_LEASE_BAD_WITNESS, NULL).state, ZK_STORED_QUEUED);
    ck_assert_int_eq(try_claim("liar", false), ZK_STORE_MISSING);
    /* Then the pool is down for hours. */
    run_sql("UPDATE sessions SET seen_at = 1");
    reopen();
    ck_assert_uint_eq(sweep().failed, 0);

    join("honest", NULL, NULL);
    ck_assert_int_eq(finish(claim("honest").id), ZK_STORE_DONE);
    ck_assert_int_eq(job_of(job.id).cause, ZK_CAUSE_NONE);
    ck_assert_int_eq(try_claim("liar", false), ZK_STORE_CONFLICT);
}
END_TEST

START_TEST(an_accusation_stands_once_nobody_else_is_left)
{
    join("one", NULL, NULL);
    join("two", NULL, NULL);
    zk_stored_job job = submit("a");
    end_lease(claim("one").id, ZK_LEASE_BAD_WITNESS, "row 3");
    end_lease(claim("two").id, ZK_LEASE_LOST, NULL);
    settings.presence_seconds = 0;
    reopen();
    ck_assert_uint_eq(sweep().failed, 1);
    job = job_of(job.id);
    ck_assert(job.cause == ZK_CAUSE_BAD_WITNESS && strcmp(job.reason, "row 3") == 0);
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

START_TEST(bad_proofs_bench_a_rig_for_longer_each_time)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    for (int round = 1; round <= 2; round++) {
        run_sql("UPDATE rigs SET benched_until = 1");
        for (unsigned i = 1; i <= settings.max_strikes; i++) {
            zk_lease_aftermath aftermath = end_lease(claim("w").id, ZK_LEASE_BAD_PROOF, NULL);
            ck_assert(aftermath.is_benched == (i == settings.max_strikes));
            ck_assert(aftermath.bench_seconds == aftermath.is_benched * round * settings.bench_seconds);
        }
        ck_assert_int_eq(try_claim("w", false), ZK_STORE_CONFLICT);
    }
    zk_error err;
    ZK_ASSERT_OK(
        zk_store_announce(store, &(zk_worker_report){.session = "new", .rig = "w", .name = "w"}, &err));
    ck_assert_int_eq(try_claim("new", false), ZK_STORE_CONFLICT);
    ck_assert_uint_eq(account_of("w").bad_proofs, 6);
    join("honest", NULL, NULL);
    expect_job("honest", &job);
}
END_TEST

START_TEST(every_server_sees_the_workers)
{
    zk_error err;
    zk_store *other;
    ZK_ASSERT_OK(zk_store_open(&other, &settings, &err));
    zk_worker_report report = {.session = "1", .rig = "r", .name = "=';\x1b\xff", .details = "{\"gpus\":2}"};
    ZK_ASSERT_OK(zk_store_announce(other, &report, &err));
    zk_store_close(other);
    join("2", "a", NULL);
    join("3", NULL, NULL);
    leave("3");
    submit("a");
    claim("2");

    zk_stored_worker workers[3];
    size_t count;
    ZK_ASSERT_OK(zk_store_list_workers(workers, &count, 3, store, "", &err));
    ck_assert_uint_eq(count, 2);
    ck_assert_str_eq(workers[0].name, "=';\\x1b\\xff");
    ck_assert_str_eq(workers[0].details, "{\"gpus\":2}");
    ck_assert(workers[0].leases == 0 && workers[1].leases == 1 && workers[1].keys == 1);
    while (count > 0) zk_stored_worker_destroy(&workers[--count]);

    run_sql("UPDATE sessions SET seen_at = 1");
    ZK_ASSERT_OK(zk_store_list_workers(workers, &count, 3, store, "", &err));
    ck_assert_uint_eq(count, 0);
    settings.presence_seconds = 0;
    reopen();
    bool is_known[2];
    ZK_ASSERT_OK(zk_store_touch(is_known, store, (const char *[]){"1"}, 1, &err));
    sweep();
    ZK_ASSERT_OK(zk_store_touch(is_known, store, (const char *[]){"1", "2"}, 2, &err));
    ck_assert(is_known[0] && !is_known[1]);
}
END_TEST

void add_lease_tests(TCase *tests)
{
    tcase_add_test(tests, priority_comes_before_keys_and_keys_before_age);
    tcase_add_test(tests, a_job_is_not_overtaken_for_ever);
    tcase_add_test(tests, an_input_needs_a_program);
    tcase_add_test(tests, only_the_holder_reads_the_witness);
    tcase_add_test(tests, a_lease_expires_unless_renewed);
    tcase_add_test(tests, retries_are_bounded_and_spaced);
    tcase_add_test(tests, small_rigs_do_not_use_up_a_job_that_a_large_one_has_yet_to_try);
    tcase_add_test(tests, a_failed_job_goes_to_another_rig);
    tcase_add_test(tests, a_bad_witness_blames_nobody);
    tcase_add_test(tests, a_false_accusation_fails_nothing);
    tcase_add_test(tests, an_accusation_stands_once_nobody_else_is_left);
    tcase_add_test(tests, bad_proofs_bench_a_rig_for_longer_each_time);
    tcase_add_test(tests, every_server_sees_the_workers);
}
