/* Starting, crashing, and running out of things. */
#include <fcntl.h>
#include <libpq-fe.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/store/fixture.h"

static void *open_and_close(void *argument)
{
    (void)argument;
    zk_error err;
    zk_store *server;
    ZK_ASSERT_OK(zk_store_open(&server, &settings, &err));
    zk_store_close(server);
    return NULL;
}

START_TEST(servers_may_start_at_once)
{
    settings = new_pool_settings();
    pthread_t threads[4];
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, open_and_close, NULL), 0);
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
    reopen();
    ck_assert_int_eq(put_circuit("a", "a", NULL), ZK_STORE_DONE);
}
END_TEST

START_TEST(newer_formats_are_refused_and_older_ones_migrated)
{
    zk_error err;
    zk_store *other;
    run_sql("UPDATE zkrig_pool SET version = 99");
    ZK_ASSERT_FAILS(zk_store_open(&other, &settings, &err), ZK_E_SETTING, "schema version 99");

    settings = new_pool_settings();
    if (!on_postgres()) ck_assert_int_eq(mkdir(settings.data, 0700), 0);
    run_sql(
        "CREATE TABLE zkrig_pool (version BIGINT NOT NULL, id TEXT PRIMARY KEY, has_folder BIGINT NOT NULL);"
        "INSERT INTO zkrig_pool VALUES (0, '00112233445566778899aabbccddeeff', 0)");
    reopen();
    ck_assert_int_eq(put_circuit("a", "a", NULL), ZK_STORE_DONE);

    zk_test_write_text(settings.data, "format", "zkrig pool data 2\n");
    ZK_ASSERT_FAILS(zk_store_open(&other, &settings, &err), ZK_E_SETTING, "has version 2");
}
END_TEST

START_TEST(a_folder_belongs_to_one_database)
{
    zk_error err;
    zk_store *other;
    submit("a");
    zk_store_close(store);
    store = NULL;
    zk_store_settings stranger = settings;
    if (on_postgres())
        stranger.url = new_pool_settings().url;
    else
        ck_assert_int_eq(
            rename(zk_test_path(settings.data, "pool.sqlite"), zk_test_path(settings.data, "old")), 0);
    ZK_ASSERT_FAILS(zk_store_open(&other, &stranger, &err), ZK_E_SETTING, "belongs to another database");
    ck_assert_uint_eq(count_files("witnesses"), 1);

    stranger = settings;
    stranger.data = zk_test_temp_dir();
    if (!on_postgres())
        ck_assert_int_eq(
            rename(zk_test_path(settings.data, "old"), zk_test_path(stranger.data, "pool.sqlite")), 0);
    ZK_ASSERT_FAILS(zk_store_open(&other, &stranger, &err), ZK_E_SETTING, "share one --data folder");
}
END_TEST

/* None of these reaches a server: the socket's folder is the test's own, and empty. */
START_TEST(no_message_shows_the_password)
{
    static const char *const starts[] = {
        "postgresql://u:hunter2@/db?",
        "POSTGRES://u:hunter2@/db?",
        "postgresql://u:x@hunter2@/db?",
        "postgresql://u:hunter2/x@/db?",
        "postgresql://u:hunter2%zz@/db?",
        "postgresql://u:hunter2@[/db?",
        "postgresql:///db?password=x&hunter2&",
        "postgresql://?password=hunter2@x&",
        "mysql://u:hunter2@/db?",
        "password=hunter2 ",
    };
    zk_test_log_capture();
    for (size_t i = 0; i < ZK_COUNT_OF(starts); i++) {
        char url[PATH_MAX];
        snprintf(url, sizeof url, "%shost=%s", starts[i], settings.data);
        zk_store_settings wrong = settings;
        wrong.url = url;
        zk_error err;
        zk_store *other;
        ZK_ASSERT_FAILS(zk_store_open(&other, &wrong, &err), i < 2 ? ZK_E_SYSTEM : ZK_E_SETTING,
                        i < 2 ? settings.data : "not shown");
        ck_assert_msg(!strstr(err.message, "hunter2"), "%s", err.message);
    }
    ck_assert_uint_eq(zk_test_log_count("hunter2"), 0);
}
END_TEST

/* Submits jobs without end, and writes each id that was acknowledged. */
static void submit_until_killed(int ids)
{
    reopen();
    for (;;) {
        zk_stored_job job = submit("a");
        if (write(ids, job.id, sizeof job.id) != sizeof job.id) _exit(EXIT_FAILURE);
    }
}

START_TEST(a_kill_loses_no_acknowledged_job)
{
    store_tear_down();
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) submit_until_killed(ends[1]);
    close(ends[1]);
    char ids[1024][ZK_STORE_ID_SIZE];
    size_t count = 0;
    for (; count < ZK_COUNT_OF(ids) && read(ends[0], ids[count], sizeof ids[0]) > 0; count++) {
        if (count != 10) continue;
        usleep((useconds_t)zk_test_random_below(3000));
        kill(child, SIGKILL);
    }
    waitpid(child, NULL, 0);
    ck_assert_uint_gt(count, 10);

    reopen();
    sweep_files();
    ck_assert_uint_eq(count_files("uploads"), 0);
    for (size_t i = 0; i < count; i++) {
        ck_assert_int_eq(job_of(ids[i]).state, ZK_STORED_QUEUED);
        ck_assert_int_eq(access(zk_test_path(zk_test_path(settings.data, "witnesses"), ids[i]), R_OK), 0);
    }
}
END_TEST

START_TEST(leftovers_go_and_unknown_files_are_set_aside)
{
    submit("a");
    zk_stored_job ended = submit("a");
    cancel(ended.id);
    zk_test_write_text(zk_test_path(settings.data, "witnesses"), ended.id, "left by a crash");
    zk_test_write_text(settings.data, "witnesses/0123456789abcdef0123456789abcdef", "never committed");
    zk_test_write_text(settings.data, "uploads/0123456789abcdef0123456789abcdef", "cut off");
    zk_test_write_text(settings.data,
                       "keys/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.zkey", "");
    zk_test_write_text(settings.data, "keys/notes.txt", "the operator's");
    zk_upload *live = upload_of("on its way");

    zk_error err;
    zk_store *other;
    ZK_ASSERT_OK(zk_store_open(&other, &settings, &err));
    ZK_ASSERT_OK(zk_store_sweep_files(other, &err));
    zk_store_close(other);
    ck_assert_uint_eq(count_files("set-aside"), 2);
    ck_assert(count_files("witnesses") == 1 && count_files("uploads") == 1 && count_files("keys") == 3);
    zk_upload_free(live);
    ck_assert_uint_eq(count_files("uploads"), 0);
}
END_TEST

START_TEST(what_was_set_aside_returns_with_its_rows)
{
    submit("a");
    run_sql(
        "CREATE TABLE kept_jobs AS SELECT * FROM jobs; CREATE TABLE kept_circuits AS SELECT * FROM circuits;"
        "UPDATE jobs SET id = 'another'; UPDATE circuits SET key_hash = 'another'");
    sweep_files();
    ck_assert(count_files("set-aside") == 3 && count_files("witnesses") + count_files("keys") == 0);
    run_sql(
        "UPDATE jobs SET id = (SELECT id FROM kept_jobs);"
        "UPDATE circuits SET key_hash = (SELECT key_hash FROM kept_circuits k WHERE k.name = circuits.name)");
    sweep_files();
    ck_assert(count_files("set-aside") == 0 && count_files("witnesses") == 1 && count_files("keys") == 2);
}
END_TEST

START_TEST(a_full_disk_refuses_an_upload)
{
    zk_error err;
    int file = open("/dev/full", O_WRONLY), next = dup(file);
    close(next);
    zk_upload *upload;
    ZK_ASSERT_OK(zk_store_begin_upload(&upload, store, &err));
    ck_assert_int_eq(dup2(file, next), next); /* the upload took the lowest free descriptor */
    ZK_ASSERT_FAILS(zk_upload_write(upload, "witness", 7, &err), ZK_E_SYSTEM, ZK_STORE_DISK_FULL);
    ck_assert(zk_upload_ran_out_of_space(upload));
    ZK_ASSERT_FAILS(zk_upload_seal(upload, &err), ZK_E_SYSTEM, ZK_STORE_DISK_FULL);
    zk_upload_free(upload);
    ck_assert_uint_eq(count_files("uploads"), 0);
}
END_TEST

static struct rlimit lower_limit(int resource, rlim_t most)
{
    struct rlimit old;
    ck_assert_int_eq(getrlimit(resource, &old), 0);
    setrlimit(resource, &(struct rlimit){most, old.rlim_max});
    return old;
}

/* SQLite's log may not grow; PostgreSQL's last statement is refused with the code of a full disk. */
START_TEST(a_failed_write_changes_nothing)
{
    join("w", NULL, NULL);
    zk_stored_job job = submit("a");
    zk_stored_lease lease = claim("w");
    if (on_postgres())
        run_sql("CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
                "CREATE TRIGGER refuse BEFORE INSERT ON worker_accounts EXECUTE FUNCTION refuse()");
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit old = lower_limit(RLIMIT_FSIZE, 0);
    zk_error err;
    zk_status status = zk_store_finish(store, &(zk_job_proof){lease.id, "{}", .signals = "[]"}, 1, &err);
    setrlimit(RLIMIT_FSIZE, &old);
    ck_assert_int_eq(status, ZK_E_SYSTEM);
    ZK_ASSERT_CONTAINS(err.message, on_postgres() ? ZK_STORE_DISK_FULL : "I/O error");
    ck_assert(job_of(job.id).state == ZK_STORED_RUNNING && count_files("witnesses") == 1);

    if (on_postgres()) run_sql("DROP TRIGGER refuse ON worker_accounts");
    ck_assert_int_eq(finish(lease.id), ZK_STORE_DONE);
    ck_assert_uint_eq(account_of("w").earned.jobs, 1);
}
END_TEST

START_TEST(work_goes_on_at_the_descriptor_limit)
{
    zk_error err;
    reopen();
    zk_upload *begun = upload_of("witness"), *refused;
    int next = dup(STDERR_FILENO);
    close(next);
    struct rlimit old = lower_limit(RLIMIT_NOFILE, (rlim_t)next);

    ZK_ASSERT_FAILS(zk_store_begin_upload(&refused, store, &err), ZK_E_SYSTEM, "too many open files");
    zk_job_entry entry = {{.circuit = "a", .circuit_serial = 1}, .upload = begun};
    ZK_ASSERT_OK(zk_store_submit(store, &entry, 1, &err));
    join("w", NULL, NULL);
    ck_assert_int_eq(finish(claim("w").id), ZK_STORE_DONE);
    ck_assert_int_eq(job_of(entry.job.id).state, ZK_STORED_DONE);
    setrlimit(RLIMIT_NOFILE, &old);
    zk_upload_free(begun);
}
END_TEST

START_TEST(lost_connections_are_mended)
{
    join("w", NULL, NULL);
    submit("a");
    zk_stored_lease lease = claim("w");
    run_sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'zkrig'");
    ck_assert_int_eq(finish(lease.id), ZK_STORE_DONE);
    submit("a");
    claim("w");
}
END_TEST

START_TEST(a_claim_skips_a_locked_job)
{
    join("w", NULL, NULL);
    submit("a");
    zk_stored_job second = submit("a");
    PGconn *rival = PQconnectdb(settings.url);
    PQclear(PQexec(rival, "BEGIN; SELECT 1 FROM jobs ORDER BY serial LIMIT 1 FOR UPDATE"));
    zk_stored_lease lease = claim("w");
    ck_assert_str_eq(lease.job, second.id);
    PQfinish(rival);
}
END_TEST

void add_fault_tests(TCase *tests)
{
    tcase_add_test(tests, servers_may_start_at_once);
    tcase_add_test(tests, newer_formats_are_refused_and_older_ones_migrated);
    tcase_add_test(tests, a_folder_belongs_to_one_database);
    tcase_add_test(tests, no_message_shows_the_password);
    tcase_add_test(tests, a_kill_loses_no_acknowledged_job);
    tcase_add_test(tests, leftovers_go_and_unknown_files_are_set_aside);
    tcase_add_test(tests, what_was_set_aside_returns_with_its_rows);
    tcase_add_test(tests, a_full_disk_refuses_an_upload);
    tcase_add_test(tests, a_failed_write_changes_nothing);
    tcase_add_test(tests, work_goes_on_at_the_descriptor_limit);
    if (!on_postgres()) return;
    tcase_add_test(tests, lost_connections_are_mended);
    tcase_add_test(tests, a_claim_skips_a_locked_job);
}
