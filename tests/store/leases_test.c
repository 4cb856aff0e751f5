/* Who gets which job, and for how long. */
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
}
END_TEST

static bool can_read_witness(const char *lease)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_file stored;
    char text[16] = "";
    ZK_ASSERT_OK(zk_store_open_witness(&outcome, &stored, store, lease, NULL, &err));
    if (outcome != ZK_STORE_DONE) return false;
    ck_assert_int_eq(read(stored.file, text, sizeof text), (ssize_t)stored.bytes);
    ck_assert_str_eq(text, "witness");
    close(stored.file);
    return true;
}

START_TEST(only_the_holder_reads_the_witness)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    ck_assert(!can_read_witness("") && !can_read_witness(job.id));
    zk_stored_lease first = claim("w");
    ck_assert(can_read_witness(first.id) && !can_read_witness(job.id));
    end_lease("w", first.id, ZK_LEASE_RELEASED, NULL);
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
    zk_error err;
    zk_sweep_totals unsteady;
    ZK_ASSERT_OK(zk_store_sweep(&unsteady, store, false, &err));
    ck_assert_uint_eq(unsteady.requeued, 0);
    ck_assert_uint_eq(sweep().requeued, 1);
    ck_assert_uint_eq(job_of(dropped.id).attempts, 0);
    ck_assert(!renew(lost.id));
    ck_assert_int_eq(finish(lost.id), ZK_STORE_MISSING);
    expect_job("w", &dropped);

    settings.longest_lease_seconds = 0;
    reopen();
    ck_assert(!renew(kept.id));
}
END_TEST

START_TEST(a_job_goes_only_to_a_rig_with_the_memory)
{
    zk_error err;
    zk_stored_job job = submit("a");
    const zk_proving_memory too_little[] = {{99, 200}, {100, 199}};
    const zk_worker_report small = {origin_of("small"), "small", .memory = too_little[_i]};
    ZK_ASSERT_OK(zk_store_announce(store, &small, &err));
    ck_assert_int_eq(try_claim("small", false), ZK_STORE_MISSING);
    ZK_ASSERT_OK(zk_store_review_waits(store, &err));
    ZK_ASSERT_CONTAINS(job_of(job.id).waiting, "takes at least 200 B on a device and 100 B on the host");
    join("large", NULL, NULL);
    ZK_ASSERT_OK(zk_store_review_waits(store, &err));
    job = job_of(job.id);
    ck_assert_str_eq(job.waiting, "");
    expect_job("large", &job);
}
END_TEST

START_TEST(a_lease_passes_to_a_new_session_of_its_process)
{
    zk_error err;
    zk_resumption found;
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    zk_stored_lease lease = claim("w");
    zk_lease_report cut = {lease.id, "w", ZK_LEASE_LOST, .grace_seconds = 900};
    ZK_ASSERT_OK(zk_store_end_leases(store, &cut, 1, &err));
    ck_assert(cut.state == ZK_STORED_RUNNING && sweep().requeued == 0);

    /* Another worker of that machine is neither its heir nor its successor. */
    ZK_ASSERT_OK(zk_store_resume(
        &found, store, &(zk_worker_origin){"2", "w", 1, "sibling", .owner = ZK_DEFAULT_PRINCIPAL}, &err));
    ck_assert(found.count == 0 && job_of(job.id).state == ZK_STORED_RUNNING);
    free(found.leases);

    ZK_ASSERT_OK(zk_store_resume(&found, store,
                                 &(zk_worker_origin){"3", "w", 0, "w", .owner = ZK_DEFAULT_PRINCIPAL}, &err));
    ck_assert_uint_eq(found.count, 1);
    ck_assert_str_eq(found.leases[0].id, lease.id);
    zk_stored_lease_destroy(&found.leases[0]);
    free(found.leases);
    cut.grace_seconds = 0;
    ZK_ASSERT_OK(zk_store_end_leases(store, &cut, 1, &err));
    ck_assert_int_eq(cut.outcome, ZK_STORE_MISSING);
    ck_assert_int_eq(finish(lease.id), ZK_STORE_DONE);
    ck_assert_uint_eq(job_of(job.id).attempts, 1);
}
END_TEST

START_TEST(a_job_waits_for_a_witness_that_is_lost)
{
    zk_error err;
    join("w", NULL, NULL);
    const zk_job_order order = {.circuit = "a", .idempotency_key = "once"};
    zk_stored_job job = submit_as(ZK_STORE_DONE, order, "witness");
    const char *shelf = zk_test_path(settings.data, "witnesses");
    zk_test_write_text(shelf, job.id, "witn");
    ck_assert(!can_read_witness(claim("w").id));
    job = job_of(job.id);
    ck_assert(job.state == ZK_STORED_QUEUED && job.missing == ZK_MISSING_WITNESS && job.attempts == 0);
    ck_assert_uint_eq(count_files("set-aside"), 1);
    ZK_ASSERT_OK(zk_store_find_witnesses(store, &err));
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);

    if (_i == 0) submit_as(ZK_STORE_REPEAT, order, "witness");
    if (_i == 1) zk_test_write_text(shelf, job.id, "witness");
    if (_i == 1) ZK_ASSERT_OK(zk_store_find_witnesses(store, &err));
    ck_assert(can_read_witness(claim("w").id));
}
END_TEST

START_TEST(every_server_sees_the_workers)
{
    zk_error err;
    zk_store *other;
    ZK_ASSERT_OK(zk_store_open(&other, &settings, &err));
    zk_worker_report report = {.origin = origin_of("1"), .name = "=';\x1b\xff", .details = "{\"gpus\":2}"};
    ZK_ASSERT_OK(zk_store_announce(other, &report, &err));
    zk_store_close(other);
    join("2", "a", NULL);
    join("3", NULL, NULL);
    leave("3");
    submit("a");
    claim("2");

    zk_stored_worker workers[3];
    size_t count;
    ZK_ASSERT_OK(zk_store_list_workers(workers, &count, 3, store, NULL, "", &err));
    ck_assert_uint_eq(count, 2);
    ck_assert_str_eq(workers[0].name, "=';\\x1b\\xff");
    ck_assert_str_eq(workers[0].details, "{\"gpus\":2}");
    ck_assert(workers[0].leases == 0 && workers[1].leases == 1 && workers[1].keys == 1);
    while (count > 0) zk_stored_worker_destroy(&workers[--count]);

    run_sql("UPDATE sessions SET seen_at = 1");
    ZK_ASSERT_OK(zk_store_list_workers(workers, &count, 3, store, NULL, "", &err));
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
    tcase_add_loop_test(tests, a_job_goes_only_to_a_rig_with_the_memory, 0, 2);
    tcase_add_test(tests, a_lease_passes_to_a_new_session_of_its_process);
    tcase_add_loop_test(tests, a_job_waits_for_a_witness_that_is_lost, 0, 2);
    tcase_add_test(tests, every_server_sees_the_workers);
}
