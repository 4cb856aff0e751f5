/* Circuits and jobs, as a client sees them. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/sys/file.h"
#include "tests/store/fixture.h"

static zk_store_outcome delete_circuit(const char *name)
{
    zk_error err;
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_delete_circuit(&outcome, store, name, &err));
    return outcome;
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    ck_assert_msg(stat(path, &status) == 0, "%s is missing", path);
    return status.st_mode & 0777;
}

START_TEST(a_circuit_keeps_its_key)
{
    zk_error err;
    ck_assert_int_eq(put_circuit("c", "abc", NULL), ZK_STORE_DONE);
    ck_assert_int_eq(put_circuit("c", "abc", NULL), ZK_STORE_REPEAT);
    ck_assert_int_eq(put_circuit("c", "other", NULL), ZK_STORE_CONFLICT);
    ck_assert_uint_eq(count_files("keys"), 3);
    ck_assert_uint_eq(count_files("uploads"), 0);
    reopen();

    zk_store_outcome outcome;
    zk_stored_circuit circuit;
    char path[PATH_MAX];
    ZK_ASSERT_OK(zk_store_get_circuit(&outcome, &circuit, store, "c", ZK_CIRCUIT_WITH_VKEY, &err));
    ck_assert(circuit.key_bytes == 3 && circuit.signals == 2 && circuit.wires == 9 && !circuit.url);
    ck_assert_str_eq(circuit.vkey, "{\"vk\":1}");
    zk_store_key_path(path, store, circuit.key);
    ZK_ASSERT_CONTAINS(path,
                       "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"); /* FIPS 180 */
    uint8_t *bytes;
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&bytes, &size, path, 10, &err));
    ck_assert_str_eq((char *)bytes, "abc");
    free(bytes);

    /* A second name needs no upload, and the file stays as long as either does. */
    circuit.name[0] = 'd';
    ZK_ASSERT_OK(zk_store_put_circuit(&outcome, store, &circuit, NULL, false, &err));
    ck_assert_int_eq(outcome, ZK_STORE_DONE);
    ck_assert_int_eq(delete_circuit("c"), ZK_STORE_DONE);
    ck_assert(zk_file_exists(path));
    ck_assert_int_eq(delete_circuit("d"), ZK_STORE_DONE);
    ck_assert(!zk_file_exists(path));
    ck_assert_int_eq(delete_circuit("d"), ZK_STORE_MISSING);
    ZK_ASSERT_OK(zk_store_put_circuit(&outcome, store, &circuit, NULL, false, &err));
    ck_assert_int_eq(outcome, ZK_STORE_MISSING);

    zk_upload *upload = upload_of("abd");
    ZK_ASSERT_FAILS(zk_store_put_circuit(&outcome, store, &circuit, upload, false, &err), ZK_E_INPUT,
                    "not ba7816bf");
    zk_upload_free(upload);
    memcpy(circuit.name, "../x", 5);
    ZK_ASSERT_FAILS(zk_store_put_circuit(&outcome, store, &circuit, NULL, false, &err), ZK_E_INPUT,
                    "cannot name");
    ck_assert_uint_eq(count_files("keys") + count_files("uploads"), 2);
    zk_stored_circuit_destroy(&circuit);
}
END_TEST

START_TEST(circuits_by_url_are_listed_and_leased)
{
    zk_error err;
    ck_assert_int_eq(put_circuit("B", "far", "https://keys.example/1"), ZK_STORE_DONE);
    ck_assert_int_eq(put_circuit("B", "far", "https://keys.example/2"), ZK_STORE_REPEAT);
    zk_stored_circuit page[2];
    size_t count;
    ZK_ASSERT_OK(zk_store_list_circuits(page, &count, 2, store, &(zk_circuit_filter){.after = ""}, &err));
    ck_assert(count == 2 && strcmp(page[0].name, "B") == 0 && strcmp(page[1].name, "a") == 0);
    ck_assert_str_eq(page[0].url, "https://keys.example/2");
    zk_stored_circuit_destroy(&page[0]);
    ZK_ASSERT_OK(zk_store_list_circuits(page, &count, 2, store, &(zk_circuit_filter){.after = "a"}, &err));
    ck_assert(count == 1 && strcmp(page[0].name, "b") == 0);

    submit("B");
    join("w", NULL, NULL);
    zk_store_outcome outcome;
    zk_stored_lease lease;
    ZK_ASSERT_OK(
        zk_store_claim(&outcome, &lease, &(size_t){0}, store, &(zk_lease_request){.session = "w"}, &err));
    ck_assert_str_eq(lease.signals, "[\"1\"]");
    ck_assert(lease.key_bytes == 3 && lease.witness_bytes == 7);
    zk_stored_lease_destroy(&lease);
}
END_TEST

START_TEST(a_circuit_outlasts_its_jobs)
{
    zk_stored_job job = submit("a");
    ck_assert_int_eq(delete_circuit("a"), ZK_STORE_CONFLICT);
    join("w", NULL, NULL);
    zk_stored_lease lease = claim("w");
    ck_assert_int_eq(delete_circuit("a"), ZK_STORE_CONFLICT);
    finish(lease.id);
    ck_assert_int_eq(delete_circuit("a"), ZK_STORE_DONE);
    ck_assert_int_eq(job_of(job.id).state, ZK_STORED_DONE);

    /* A witness that was checked against the old key is not queued for the new one. */
    put_circuit("a", "new", NULL);
    submit_as(ZK_STORE_MISSING, (zk_job_order){.circuit = "a", .circuit_serial = lease.circuit_serial}, "w");
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

START_TEST(a_repeat_is_told_from_a_conflict)
{
    zk_job_order order = {.circuit = "a", .signals = "[\"1\"]", .idempotency_key = "it's 1"};
    zk_stored_job job = submit_as(ZK_STORE_DONE, order, "witness");
    reopen();
    order.deadline_seconds = 60;
    zk_stored_job again = submit_as(ZK_STORE_REPEAT, order, "witness");
    ck_assert_str_eq(again.id, job.id);
    submit_as(ZK_STORE_CONFLICT, order, "witnesz");
    zk_job_order others[] = {order, order, order, order};
    others[0].circuit = "b";
    others[1].signals = NULL;
    others[2].priority = 1;
    others[3].is_input = true;
    for (size_t i = 0; i < ZK_COUNT_OF(others); i++) submit_as(ZK_STORE_CONFLICT, others[i], "witness");
    ck_assert_uint_eq(count_files("witnesses"), 1);

    cancel(job.id);
    delete_circuit("a");
    put_circuit("a", "of a new ceremony", NULL);
    submit_as(ZK_STORE_CONFLICT, order, "witness");

    zk_error err;
    zk_upload *upload = upload_of("witness");
    order.idempotency_key = "\xff";
    ZK_ASSERT_FAILS(zk_store_submit(store, &(zk_job_entry){order, .upload = upload}, 1, &err), ZK_E_INPUT,
                    "printable");
    zk_upload_free(upload);
}
END_TEST

START_TEST(files_are_private)
{
    umask(0);
    settings = new_pool_settings();
    reopen();
    put_circuit("a", "a", NULL);
    zk_stored_job job = submit("a");
    const char *witnesses = zk_test_path(settings.data, "witnesses");
    ck_assert_uint_eq(mode_of(settings.data), 0700);
    ck_assert_uint_eq(mode_of(witnesses), 0700);
    ck_assert_uint_eq(mode_of(zk_test_path(settings.data, "uploads")), 0700);
    ck_assert_uint_eq(mode_of(zk_test_path(witnesses, job.id)), 0600);
    if (!on_postgres()) ck_assert_uint_eq(mode_of(zk_test_path(settings.data, "pool.sqlite-wal")), 0600);
}
END_TEST

static size_t count_by_pages(zk_job_filter filter)
{
    zk_error err;
    zk_stored_job page[3];
    size_t total = 0;
    for (size_t count = 1; count > 0; total += count) {
        ZK_ASSERT_OK(zk_store_list_jobs(page, &count, 3, store, &filter, &err));
        for (size_t i = 0; i < count; i++) {
            ck_assert(filter.before == 0 || page[i].serial < filter.before);
            filter.before = page[i].serial;
        }
    }
    return total;
}

START_TEST(jobs_are_listed_by_pages)
{
    for (int i = 0; i < 10; i++) {
        zk_stored_job job = submit(i < 7 ? "a" : "b");
        if (i % 2) cancel(job.id);
    }
    zk_stored_state queued = ZK_STORED_QUEUED;
    ck_assert_uint_eq(count_by_pages((zk_job_filter){0}), 10);
    ck_assert_uint_eq(count_by_pages((zk_job_filter){.circuit = "a"}), 7);
    ck_assert_uint_eq(count_by_pages((zk_job_filter){.has_state = true, .state = queued}), 5);
    ck_assert_uint_eq(count_by_pages((zk_job_filter){.circuit = "b", .has_state = true, .state = queued}), 1);
    ck_assert_uint_eq(count_by_pages((zk_job_filter){.circuit = "\xff'"}), 0);
}
END_TEST

START_TEST(cancelling_voids_the_lease)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a"), other = submit("a");
    zk_stored_lease lease = claim("w");
    ck_assert_int_eq(cancel(job.id), ZK_STORE_DONE);
    ck_assert_int_eq(cancel(job.id), ZK_STORE_REPEAT);
    ck_assert_int_eq(finish(lease.id), ZK_STORE_MISSING);
    ck_assert_int_eq(job_of(job.id).state, ZK_STORED_CANCELLED);
    ck_assert_uint_eq(count_files("witnesses"), 1);
    ck_assert_uint_eq(account_of("w").earned.jobs, 0);
    finish(claim("w").id);
    ck_assert_int_eq(cancel(other.id), ZK_STORE_CONFLICT);
    ck_assert_int_eq(cancel("../format\xff"), ZK_STORE_MISSING);
}
END_TEST

START_TEST(a_job_fails_at_its_deadline)
{
    join("w", NULL, NULL);
    zk_stored_job late =
        submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "a", .deadline_seconds = -1}, "w");
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);
    zk_stored_job job =
        submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "a", .deadline_seconds = 900}, "w");
    ck_assert_int_eq(job.deadline_at, job.submitted_at + 900000);
    zk_stored_lease lease = claim("w");
    ck_assert_uint_eq(sweep().failed, 1);
    ck_assert_int_eq(job_of(late.id).cause, ZK_CAUSE_DEADLINE);

    run_sql("UPDATE jobs SET deadline_at = 1");
    zk_error err;
    bool stands;
    ZK_ASSERT_OK(zk_store_renew(&stands, store, (const char *[]){lease.id}, 1, &err));
    ck_assert(!stands);
    ck_assert_uint_eq(sweep().failed, 1);
    job = job_of(job.id);
    ck_assert_str_eq(job.reason, "its deadline passed while it was running");
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

START_TEST(figures_follow_the_jobs)
{
    join("w", NULL, NULL);
    for (int i = 0; i < 5; i++) submit("a");
    cancel(submit("b").id);
    run_sql("UPDATE jobs SET submitted_at = submitted_at - 700000");
    finish(claim("w").id);
    claim("w");
    zk_stored_lease next = claim("w");
    end_lease("w", next.id, ZK_LEASE_RELEASED, NULL);

    zk_error err;
    zk_circuit_figures *figures;
    size_t count;
    ZK_ASSERT_OK(zk_store_get_figures(&figures, &count, store, &err));
    ck_assert_uint_eq(count, 2);
    ck_assert_mem_eq(figures[0].jobs, ((uint64_t[]){3, 1, 1, 0, 0}), sizeof figures->jobs);
    ck_assert_mem_eq(figures[1].jobs, ((uint64_t[]){0, 0, 0, 0, 1}), sizeof figures->jobs);
    ck_assert_int_eq(figures[0].oldest_queued_at, job_of(next.job).submitted_at);
    ck_assert(zk_latency_bounds[14] == 3600 && figures[0].latency[14] == 1);
    ck_assert(figures[0].latency_seconds >= figures[0].waiting_seconds && figures[0].waiting_seconds >= 700);
    free(figures);
}
END_TEST

void add_job_tests(TCase *tests)
{
    tcase_add_test(tests, a_circuit_keeps_its_key);
    tcase_add_test(tests, circuits_by_url_are_listed_and_leased);
    tcase_add_test(tests, a_circuit_outlasts_its_jobs);
    tcase_add_test(tests, a_repeat_is_told_from_a_conflict);
    tcase_add_test(tests, files_are_private);
    tcase_add_test(tests, jobs_are_listed_by_pages);
    tcase_add_test(tests, cancelling_voids_the_lease);
    tcase_add_test(tests, a_job_fails_at_its_deadline);
    tcase_add_test(tests, figures_follow_the_jobs);
}
