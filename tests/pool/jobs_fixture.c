#include "tests/pool/jobs_fixture.h"

#include <glob.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "pool/client/api.h"
#include "pool/server/store/ledger.h"
#include "pool/stratum.h"

#define CIRCUIT "cubic"
#define FIXTURE(name) ZK_FIXTURES "/" CIRCUIT "/" name

zk_jobs_fixture zk_jobs;

static char worker_token[] = WORKER_TOKEN, client_token[] = "the-clients-token";
static char url[64];
static zk_api *api;

static char *one_line(json_object *document)
{
    ck_assert_ptr_nonnull(document);
    return strdup(json_object_to_json_string_ext(document, JSON_C_TO_STRING_PLAIN));
}

static void read_fixture(void)
{
    json_object *proof = json_object_from_file(FIXTURE("proof.json"));
    json_object *signals = json_object_from_file(FIXTURE("public.json"));
    zk_jobs.proof = one_line(proof);
    zk_jobs.signals = one_line(signals);
    json_object_object_add(proof, "pi_c", json_object_get(json_object_object_get(proof, "pi_a")));
    zk_jobs.wrong_proof = one_line(proof);
    json_object_put(proof);
    json_object_put(signals);

    zk_error err;
    uint8_t *key, hash[ZK_SHA256_BYTES];
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&key, &size, FIXTURE("circuit.zkey"), 1 << 20, &err));
    ZK_ASSERT_OK(zk_sha256(hash, key, size, &err));
    zk_hex_encode(zk_jobs.key, hash, sizeof hash);
    free(key);
}

static void set_up(void)
{
    zk_jobs = (zk_jobs_fixture){.settings = zk_pool_defaults(),
                                .credentials = {.worker_token = worker_token, .client_token = client_token}};
    zk_pool_settings *settings = &zk_jobs.settings;
    settings->stratum = zk_server_host.settings;
    settings->stratum.setup = NULL;
    settings->credentials = &zk_jobs.credentials;
    settings->http.listen.port = 0;
    settings->store.data = zk_test_temp_dir();
    settings->store.lease_seconds = ZK_NEVER;
    settings->store.retry_seconds = 0.001;
    read_fixture();
}

static void tear_down(void)
{
    zk_jobs_stop();
    zk_store_close(zk_jobs.store);
    free(zk_jobs.proof);
    free(zk_jobs.wrong_proof);
    free(zk_jobs.signals);
}

TCase *zk_jobs_case(const char *name)
{
    TCase *tests = zk_host_case(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void zk_jobs_add_puzzle(void)
{
    zk_jobs.settings.stratum.setup = zk_server_host.settings.setup;
}

void zk_jobs_start(void)
{
    if (zk_jobs.pool) return;
    zk_error err;
    ZK_ASSERT_OK(zk_pool_new(&zk_jobs.pool, zk_loop, &zk_jobs.settings, &err));
    zk_store_settings store = zk_jobs.settings.store;
    store.presence_seconds = store.lease_seconds;
    if (!zk_jobs.store) ZK_ASSERT_OK(zk_store_open(&zk_jobs.store, &store, &err));
}

void zk_jobs_stop(void)
{
    zk_api_free(api);
    zk_pool_free(zk_jobs.pool);
    api = NULL;
    zk_jobs.pool = NULL;
}

/* Jobs */

static void need_circuit(void)
{
    zk_jobs_start();
    if (api) return;
    zk_error err;
    zk_source key;
    zk_api_circuit circuit;
    snprintf(url, sizeof url, "http://127.0.0.1:%u", zk_pool_http_endpoint(zk_jobs.pool).port);
    ZK_ASSERT_OK(zk_api_new(&api, &(zk_api_settings){.url = url, .token = client_token}, &err));
    ZK_ASSERT_OK(zk_source_open(&key, FIXTURE("circuit.zkey"), &err));
    ZK_ASSERT_OK(zk_api_register(&circuit, api, CIRCUIT, &key, &err));
    zk_source_close(&key);
}

static zk_test_id id_of(const char *text)
{
    zk_test_id id;
    snprintf(id.text, sizeof id.text, "%.*s", ZK_JOBS_MAX_ID, text);
    return id;
}

zk_test_id zk_jobs_submit(void)
{
    need_circuit();
    zk_error err;
    zk_source witness;
    zk_api_ticket ticket;
    ZK_ASSERT_OK(zk_source_open(&witness, FIXTURE("witness.wtns"), &err));
    ZK_ASSERT_OK(zk_api_submit(&ticket, api, &(zk_api_job){.circuit = CIRCUIT, .witness = &witness}, &err));
    zk_source_close(&witness);
    return id_of(ticket.id);
}

void zk_jobs_cancel(zk_test_id job)
{
    zk_error err;
    ZK_ASSERT_OK(zk_api_cancel(api, job.text, &err));
}

zk_test_id zk_jobs_submit_input(const char *signals)
{
    need_circuit();
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_circuit circuit;
    ZK_ASSERT_OK(zk_store_get_circuit(&outcome, &circuit, zk_jobs.store, CIRCUIT, ZK_CIRCUIT_BRIEF, &err));
    const zk_job_order order = {
        .circuit = CIRCUIT, .circuit_serial = circuit.serial, .is_input = true, .signals = signals};
    zk_stored_circuit_destroy(&circuit);

    zk_upload *upload;
    ZK_ASSERT_OK(zk_store_begin_upload(&upload, zk_jobs.store, &err));
    ZK_ASSERT_OK(zk_upload_write(upload, "{}", 2, &err));
    ZK_ASSERT_OK(zk_upload_seal(upload, &err));
    zk_job_entry entry = {order, .upload = upload};
    ZK_ASSERT_OK(zk_store_submit(zk_jobs.store, &entry, 1, &err));
    ck_assert_int_eq(entry.outcome, ZK_STORE_DONE);
    zk_upload_free(upload);
    zk_test_id id = id_of(entry.job.id);
    zk_stored_job_destroy(&entry.job);
    return id;
}

zk_stored_job zk_jobs_get(zk_test_id job)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_job stored;
    ZK_ASSERT_OK(zk_store_get_job(&outcome, &stored, zk_jobs.store, job.text, NULL, &err));
    ck_assert_int_eq(outcome, ZK_STORE_DONE);
    return stored;
}

void zk_jobs_expect_state(zk_test_id job, zk_stored_state state, unsigned attempts)
{
    zk_stored_job stored = zk_jobs_get(job);
    ck_assert_str_eq(zk_stored_state_name(stored.state), zk_stored_state_name(state));
    ck_assert_uint_eq(stored.attempts, attempts);
    zk_stored_job_destroy(&stored);
}

size_t zk_jobs_credits(const char *name)
{
    zk_error err;
    zk_ledger_entry entries[64];
    size_t count, credits = 0;
    ZK_ASSERT_OK(zk_store_read_ledger(entries, &count, ZK_COUNT_OF(entries), zk_jobs.store, 0, &err));
    for (size_t i = 0; i < count; i++) credits += strcmp(entries[i].name, name) == 0;
    return credits;
}

static int add_statement(void *script, int columns, char **values, char **names)
{
    (void)columns, (void)names;
    sqlite3_str_appendall(script, values[0]);
    return 0;
}

void zk_jobs_break_store(bool is_broken)
{
    static const char breaking[] =
        "SELECT printf('CREATE TRIGGER broken_%s_%s BEFORE %s ON %s BEGIN SELECT RAISE(ABORT, %Q); END;',"
        "              name, column1, column1, name, 'the disk is full')"
        "  FROM sqlite_master, (VALUES ('INSERT'), ('UPDATE'), ('DELETE'))"
        "  WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    static const char mending[] = "SELECT printf('DROP TRIGGER %s;', name) FROM sqlite_master"
                                  "  WHERE name LIKE 'broken%'";
    glob_t logs;
    ck_assert_int_eq(glob(zk_test_path(zk_jobs.settings.store.data, "*-wal"), 0, NULL, &logs), 0);
    *strrchr(logs.gl_pathv[0], '-') = '\0';
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open(logs.gl_pathv[0], &database), SQLITE_OK);
    globfree(&logs);
    sqlite3_busy_timeout(database, (int)(1000 * ZK_PATIENCE));

    sqlite3_str *script = sqlite3_str_new(database);
    sqlite3_str_appendall(script, "BEGIN IMMEDIATE;");
    ck_assert_int_eq(sqlite3_exec(database, is_broken ? breaking : mending, add_statement, script, NULL), 0);
    sqlite3_str_appendall(script, "COMMIT;");
    char *statements = sqlite3_str_finish(script);
    ck_assert_int_eq(sqlite3_exec(database, statements, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_free(statements);
    sqlite3_close(database);
}

/* Workers */

void zk_jobs_connect(zk_peer *worker)
{
    zk_jobs_start();
    zk_peer_connect(worker, zk_pool_stratum_endpoint(zk_jobs.pool).port);
}

void zk_jobs_log_in(zk_peer *worker, const char *name)
{
    zk_jobs_connect(worker);
    zk_peer_say(worker, JOBS_SUBSCRIBE "\n" JOBS_AUTHORIZE, name, WORKER_TOKEN);
    ZK_ASSERT_CONTAINS(zk_peer_hear(worker), "{\"jobs\":1,\"http_port\":");
    zk_peer_expect(worker, AUTHORIZED);
    if (!zk_jobs.settings.stratum.setup) return;
    zk_peer_expect(worker, SET_TARGET("1"));
    zk_host_hear_job(worker);
}

void zk_jobs_send_offer(zk_peer *worker, zk_test_offer offer)
{
    static const char *const devices[] = {
        "", "{'id':'cpu','name':'One','memory':9999}",
        "{'id':'gpu0','name':'A','memory':9999},{'id':'gpu1','name':'B','memory':9999}"};
    char key[sizeof zk_jobs.key + 2] = "";
    if (offer.has_key) snprintf(key, sizeof key, "'%s'", zk_jobs.key);
    char identity[160] = "null";
    if (offer.rig)
        snprintf(identity, sizeof identity, "{'rig':'%s','slot':0,'process':'%s'}", offer.rig, offer.process);
    zk_peer_say(
        worker,
        JOBS_REQUEST("offer", "%s'memory':%d,'devices':[%s],'keys':[%s],'programs':[%s],'identity':%s"),
        offer.more ? offer.more : "", offer.is_small ? 9 : 99999, devices[offer.devices], key,
        offer.has_program ? "'" CIRCUIT "'" : "'another'", identity);
    zk_peer_expect(worker, JOBS_YES);
}

static size_t listed_workers(void)
{
    zk_error err;
    zk_stored_worker workers[64];
    size_t count;
    ZK_ASSERT_OK(zk_store_list_workers(workers, &count, ZK_COUNT_OF(workers), zk_jobs.store, NULL, "", &err));
    for (size_t i = 0; i < count; i++) zk_stored_worker_destroy(&workers[i]);
    return count;
}

void zk_jobs_join(zk_peer *worker, const char *name, zk_test_offer offer)
{
    zk_jobs_log_in(worker, name);
    zk_jobs_send_offer(worker, offer);
    ZK_AWAIT(listed_workers() == zk_pool_get_totals(zk_jobs.pool).stratum.workers);
}

zk_test_lease zk_jobs_hear_lease(zk_peer *worker)
{
    zk_error err;
    zk_message message;
    ck_assert_ptr_nonnull(zk_peer_hear(worker));
    ZK_ASSERT_OK(zk_message_read(&message, worker->line, strlen(worker->line), &err));
    ck_assert_msg(message.kind == ZK_MESSAGE_LEASE, "expected a lease, heard %s", worker->line);
    zk_test_lease lease = {id_of(message.lease.lease), id_of(message.lease.job)};
    zk_message_release(&message);
    return lease;
}

void zk_jobs_beat(zk_peer *worker, const zk_test_lease *lease)
{
    if (lease)
        zk_peer_say(worker, JOBS_REQUEST("heartbeat", "'leases':['%s']"), lease->id.text);
    else
        zk_peer_say(worker, JOBS_REQUEST("heartbeat", "'leases':[]"));
    zk_peer_expect(worker, JOBS_YES);
}

void zk_jobs_deliver(zk_peer *worker, zk_test_lease lease, const char *proof, const char *signals)
{
    zk_peer_say(worker, JOBS_REQUEST("result", "'lease':'%s','proof':%s,'signals':%s,'prove_us':250000"),
                lease.id.text, proof, signals ? signals : "null");
}

void zk_jobs_fail(zk_peer *worker, zk_test_lease lease, const char *fault)
{
    zk_peer_say(worker, JOBS_REQUEST("fail", "'lease':'%s','fault':'%s','reason':'it is \\u001b[1m so'"),
                lease.id.text, fault);
    zk_peer_expect(worker, JOBS_YES);
}

void zk_jobs_prove(zk_peer *worker, zk_test_lease lease)
{
    zk_jobs_deliver(worker, lease, zk_jobs.proof, NULL);
    zk_peer_expect(worker, JOBS_YES);
}
