/* Times submit and claim with 1,000 and with 100,000 jobs queued, and the crediting of shares.
 *
 *     store_benchmark NEW_FOLDER                                                 on SQLite
 *     python3 tests/support/postgres.py --durable store_benchmark NEW_FOLDER     on PostgreSQL
 *
 * The queue is filled through SQL, by copying jobs, as 100,000 durable submissions would take minutes. Half
 * of it is inputs of top priority that the worker has no program for, and it holds one of the two keys. */
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "pool/server/store/state.h"

enum { SAMPLES = 300, SHARE_BATCH = 50 };

static zk_store *store;
static zk_error err;
static zk_stored_circuit circuits[2] = {
    {.name = "cold", .key = {1}, .url = "file:///cold", .vkey = "{}", .serial = 1},
    {.name = "held", .key = {2}, .url = "file:///held", .vkey = "{}", .serial = 2},
};

static void check(zk_status status)
{
    if (status == ZK_OK) return;
    fprintf(stderr, "store_benchmark: %s\n", err.message);
    exit(EXIT_FAILURE);
}

static void expect_done(zk_store_outcome outcome)
{
    if (outcome != ZK_STORE_DONE) check(zk_fail(&err, ZK_E_INPUT, "a call was refused; is the pool new?"));
}

static void submit(const zk_stored_circuit *circuit, bool is_input)
{
    static const uint8_t witness[1024];
    zk_job_order order = {.circuit = circuit->name,
                          .circuit_serial = circuit->serial,
                          .is_input = is_input,
                          .priority = is_input};
    zk_upload *upload;
    zk_store_outcome outcome;
    zk_stored_job job;
    check(zk_store_begin_upload(&upload, store, &err));
    check(zk_upload_write(upload, witness, sizeof witness, &err));
    check(zk_upload_seal(upload, &err));
    check(zk_store_submit(&outcome, &job, store, &order, upload, &err));
    expect_done(outcome);
    zk_upload_free(upload);
}

static void fill_queue(int64_t length)
{
    for (int64_t missing = 1; missing > 0;) {
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, &err);
        missing = length - zk_sql_integer(ZK_SQL(&tx, "SELECT count(*) FROM jobs WHERE state = 'queued'"));
        int64_t last = zk_sql_integer(ZK_SQL(&tx, "SELECT max(serial) FROM jobs"));
        ZK_SQL(
            &tx,
            "INSERT INTO jobs (id, circuit, key_hash, is_input, witness_hash, witness_bytes, priority,"
            " fingerprint, state, lane, submitted_at) SELECT serial || ' of ' || $2,"
            " circuit, key_hash, is_input, witness_hash, witness_bytes, priority, fingerprint, state, lane,"
            " submitted_at FROM jobs WHERE state = 'queued' ORDER BY serial LIMIT $1",
            zk_integer(missing), zk_integer(last));
        check(zk_sql_commit(&tx));
    }
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_milliseconds(double *seconds)
{
    qsort(seconds, SAMPLES, sizeof *seconds, compare);
    return 1000 * seconds[SAMPLES / 2];
}

static void time_queue(int length)
{
    fill_queue(length);
    double submits[SAMPLES], claims[SAMPLES], finishes[SAMPLES], sweeps[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        zk_store_outcome outcome;
        zk_stored_lease lease;
        zk_sweep_totals totals;
        double start = zk_now();
        submit(&circuits[i % 2], false);
        double submitted = zk_now();
        check(zk_store_claim(&outcome, &lease, &(size_t){0}, store, &(zk_lease_request){.session = "worker"},
                             &err));
        expect_done(outcome);
        double claimed = zk_now();
        check(zk_store_finish(store, &(zk_job_proof){lease.id, "{}", .signals = "[]"}, 1, &err));
        double finished = zk_now();
        check(zk_store_sweep(&totals, store, true, &err));
        check(zk_store_review_waits(store, &err));
        sweeps[i] = zk_now() - finished;
        finishes[i] = finished - claimed;
        claims[i] = claimed - submitted;
        submits[i] = submitted - start;
        zk_stored_lease_destroy(&lease);
    }
    printf("%6d queued, median ms: submit %.2f, claim %.2f, finish %.2f, sweep %.2f\n", length,
           median_milliseconds(submits), median_milliseconds(claims), median_milliseconds(finishes),
           median_milliseconds(sweeps));
}

static void time_shares(void)
{
    zk_share_credit shares[SHARE_BATCH];
    uint64_t count = 0;
    double start = zk_now();
    while (zk_now() < start + 1) {
        for (int i = 0; i < SHARE_BATCH; i++)
            shares[i] =
                (zk_share_credit){.name = "miner", .nonce = ++count * 0x9e3779b97f4a7c15, .target = 1};
        check(zk_store_credit_shares(store, shares, SHARE_BATCH, &err));
    }
    printf("%.0f shares a second, %d to a call\n", (double)count / (zk_now() - start), SHARE_BATCH);
}

int main(int count, char **arguments)
{
    if (count != 2) check(zk_fail(&err, ZK_E_SETTING, "expected one argument, a new folder"));
    zk_store_settings settings = zk_store_defaults();
    settings.data = arguments[1];
    settings.url = getenv("ZKRIG_TEST_POSTGRES");
    check(zk_store_open(&store, &settings, &err));
    puts(zk_store_description(store));
    for (size_t i = 0; i < ZK_COUNT_OF(circuits); i++) {
        zk_store_outcome outcome;
        check(zk_store_put_circuit(&outcome, store, &circuits[i], NULL, &err));
        expect_done(outcome);
        submit(&circuits[i], false);
        submit(&circuits[i], true);
    }
    zk_worker_report report = {.origin = {"worker", "worker", .process = "worker"},
                               .name = "worker",
                               .keys = &circuits[1].key,
                               .key_count = 1};
    check(zk_store_announce(store, &report, &err));
    time_queue(1000);
    time_queue(100000);
    time_shares();
    zk_store_close(store);
    return EXIT_SUCCESS;
}
