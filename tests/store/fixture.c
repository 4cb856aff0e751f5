#include "tests/store/fixture.h"

#include <dirent.h>
#include <libpq-fe.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

zk_store *store;
zk_store_settings settings;

bool on_postgres(void)
{
    return getenv("ZKRIG_TEST_POSTGRES") != NULL;
}

static void run_on_postgres(const char *url, const char *sql)
{
    PGconn *link = PQconnectdb(url);
    PGresult *result = PQexec(link, sql);
    ExecStatusType status = PQresultStatus(result);
    ck_assert_msg(status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK, "%s", PQerrorMessage(link));
    PQclear(result);
    PQfinish(link);
}

void run_sql(const char *sql)
{
    if (on_postgres()) {
        run_on_postgres(settings.url, sql);
        return;
    }
    sqlite3 *link;
    ck_assert_int_eq(sqlite3_open(zk_test_path(settings.data, "pool.sqlite"), &link), SQLITE_OK);
    ck_assert_msg(sqlite3_exec(link, sql, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(link));
    sqlite3_close(link);
}

zk_store_settings new_pool_settings(void)
{
    static char urls[4][512];
    static unsigned pools;
    zk_store_settings out = zk_store_defaults();
    const char *folder = zk_test_temp_dir();
    out.data = zk_test_path(folder, "data");
    out.retry_seconds = 0;
    if (!on_postgres()) return out;

    /* A schema is much quicker to make than a database. */
    const char *server = getenv("ZKRIG_TEST_POSTGRES"), *schema = strrchr(folder, '/') + 1;
    char sql[64], *url = urls[pools++ % ZK_COUNT_OF(urls)];
    snprintf(sql, sizeof sql, "CREATE SCHEMA pool_%s", schema);
    run_on_postgres(server, sql);
    snprintf(url, sizeof urls[0], "%s&options=-csearch_path%%3Dpool_%s", server, schema);
    out.url = url;
    return out;
}

void reopen(void)
{
    zk_error err;
    zk_store_close(store);
    ZK_ASSERT_OK(zk_store_open(&store, &settings, &err));
}

void store_set_up(void)
{
    settings = new_pool_settings();
    reopen();
    ck_assert_int_eq(put_circuit("a", "a", NULL), ZK_STORE_DONE);
    ck_assert_int_eq(put_circuit("b", "b", NULL), ZK_STORE_DONE);
}

void store_tear_down(void)
{
    zk_store_close(store);
    store = NULL;
}

unsigned count_files(const char *shelf)
{
    DIR *folder = opendir(zk_test_path(settings.data, shelf));
    ck_assert_ptr_nonnull(folder);
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

zk_upload *upload_of(const char *text)
{
    zk_error err;
    zk_upload *upload;
    size_t half = strlen(text) / 2;
    ZK_ASSERT_OK(zk_store_begin_upload(&upload, store, &err));
    ZK_ASSERT_OK(zk_upload_write(upload, text, half, &err));
    ZK_ASSERT_OK(zk_upload_write(upload, text + half, strlen(text + half), &err));
    ZK_ASSERT_OK(zk_upload_seal(upload, &err));
    return upload;
}

zk_store_outcome put_circuit(const char *name, const char *key, const char *url)
{
    zk_error err;
    zk_stored_circuit circuit = {.system = ZK_DEFAULT_SYSTEM,
                                 .key_bytes = strlen(key),
                                 .signals = 2,
                                 .wires = 9,
                                 .needs = {100, 200},
                                 .work = 10,
                                 .url = (char *)url,
                                 .vkey = "{\"vk\":1}"};
    snprintf(circuit.name, sizeof circuit.name, "%s", name);
    ZK_ASSERT_OK(zk_sha256(circuit.key, key, strlen(key), &err));
    zk_upload *upload = upload_of(key);
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_put_circuit(&outcome, store, &circuit, upload, false, &err));
    zk_upload_free(upload);
    return outcome;
}

zk_stored_job submit_as(zk_store_outcome expected, zk_job_order order, const char *witness)
{
    zk_error err;
    zk_store_outcome outcome;
    if (order.circuit_serial == 0) {
        zk_stored_circuit circuit;
        ZK_ASSERT_OK(zk_store_get_circuit(&outcome, &circuit, store, order.circuit, ZK_CIRCUIT_BRIEF, &err));
        order.circuit_serial = circuit.serial;
        zk_stored_circuit_destroy(&circuit);
    }
    zk_job_entry entry = {order, .upload = upload_of(witness)};
    ZK_ASSERT_OK(zk_store_submit(store, &entry, 1, &err));
    zk_upload_free(entry.upload);
    zk_stored_job_destroy(&entry.job);
    ck_assert_int_eq(entry.outcome, expected);
    return entry.job;
}

zk_stored_job submit(const char *circuit)
{
    return submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = circuit, .signals = "[\"1\"]"}, "witness");
}

zk_stored_job job_of(const char *id)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_job job;
    ZK_ASSERT_OK(zk_store_get_job(&outcome, &job, store, id, NULL, &err));
    ck_assert_int_eq(outcome, ZK_STORE_DONE);
    zk_stored_job_destroy(&job);
    return job;
}

zk_worker_origin origin_of(const char *name)
{
    return (zk_worker_origin){.session = name,
                              .rig = name,
                              .process = name,
                              .owner = ZK_DEFAULT_PRINCIPAL,
                              .token = ZK_WORKER_TOKEN_NAME};
}

void leave(const char *name)
{
    zk_error err;
    ZK_ASSERT_OK(zk_store_leave(store, name, &err));
}

void join(const char *name, const char *key, const char *program)
{
    zk_error err;
    uint8_t keys[1][ZK_SHA256_BYTES];
    if (key) ZK_ASSERT_OK(zk_sha256(keys[0], key, strlen(key), &err));
    zk_worker_report report = {.origin = origin_of(name),
                               .name = name,
                               .memory = {100, 200},
                               .details = "{}",
                               .keys = keys,
                               .key_count = key != NULL,
                               .programs = &program,
                               .program_count = program != NULL};
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
}

static zk_store_outcome claim_into(zk_stored_lease *lease, const char *name, bool held_only)
{
    zk_error err;
    zk_store_outcome outcome;
    *lease = (zk_stored_lease){0};
    ZK_ASSERT_OK(zk_store_claim(
        &outcome, lease, &(size_t){0}, store,
        &(zk_lease_request){name, .lacking_key = held_only ? ZK_KEY_DECLINE : ZK_KEY_DOWNLOAD}, &err));
    zk_stored_lease_destroy(lease);
    return outcome;
}

zk_stored_lease claim(const char *name)
{
    zk_stored_lease lease;
    ck_assert_msg(claim_into(&lease, name, false) == ZK_STORE_DONE, "%s was given no job", name);
    return lease;
}

zk_store_outcome try_claim(const char *name, bool held_only)
{
    zk_stored_lease lease;
    return claim_into(&lease, name, held_only);
}

zk_store_outcome finish(const char *lease)
{
    zk_error err;
    zk_job_proof proof = {lease, "{\"proof\":1}", .signals = "[\"1\"]"};
    ZK_ASSERT_OK(zk_store_finish(store, &proof, 1, &err));
    return proof.outcome;
}

zk_stored_state end_lease(const char *session, const char *lease, zk_lease_ending ending, const char *reason)
{
    zk_error err;
    zk_lease_report report = {lease, session, ending, .reason = reason};
    ZK_ASSERT_OK(zk_store_end_leases(store, &report, 1, &err));
    ck_assert_int_eq(report.outcome, ZK_STORE_DONE);
    return report.state;
}

zk_stored_state attempt(const char *session, zk_lease_ending ending, const char *reason)
{
    return end_lease(session, claim(session).id, ending, reason);
}

zk_stored_job reviewed(const zk_stored_job *job)
{
    zk_error err;
    ZK_ASSERT_OK(zk_store_review_waits(store, &err));
    return job_of(job->id);
}

zk_store_outcome cancel(const char *id)
{
    zk_error err;
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_cancel(&outcome, store, id, NULL, &err));
    return outcome;
}

zk_sweep_totals sweep(void)
{
    zk_error err;
    zk_sweep_totals totals;
    ZK_ASSERT_OK(zk_store_sweep(&totals, store, true, &err));
    return totals;
}

void sweep_files(void)
{
    zk_error err;
    ZK_ASSERT_OK(zk_store_sweep_files(store, &err));
}

zk_stored_account account_of(const char *name)
{
    zk_error err;
    zk_stored_account account = {0};
    for (size_t count = 1; count > 0;) {
        const zk_stored_account after = account;
        ZK_ASSERT_OK(zk_store_list_accounts(&account, &count, 1, store, NULL, &after, &err));
        if (count > 0 && strcmp(account.name, name) == 0) return account;
    }
    return (zk_stored_account){0};
}
