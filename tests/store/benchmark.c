/* Times submit, claim and totals with 1,000 and with 100,000 jobs queued, and then with 1,000 and with a
 * million rows in the ledger; the roll-up of those; and the crediting of shares.
 *
 *     store_benchmark NEW_FOLDER                                                 on SQLite
 *     python3 tests/support/postgres.py --durable store_benchmark NEW_FOLDER     on PostgreSQL
 *
 * The tables are filled through SQL, as so many durable transactions would take minutes. Half of the queue is
 * inputs of top priority that the worker has no program for, and it holds one of the two keys. The ledger has
 * a row a second, of ten owners in turn, each with its balance. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "pool/server/store/ledger.h"
#include "pool/server/store/state.h"
#include "pool/server/store/tokens.h"

enum { SAMPLES = 300, SHARE_BATCH = 50 };

#define LEDGER_START INT64_C(1500000000000)

static zk_store *store;
static zk_error err;
static zk_stored_circuit circuits[2] = {
    {.name = "cold", .key = {1}, .url = "file:///cold", .vkey = "{}", .serial = 1, .work = 7},
    {.name = "held", .key = {2}, .url = "file:///held", .vkey = "{}", .serial = 2, .work = 7},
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
    zk_job_entry entry = {.order = {.circuit = circuit->name,
                                    .circuit_serial = circuit->serial,
                                    .is_input = is_input,
                                    .priority = is_input}};
    check(zk_store_begin_upload(&entry.upload, store, &err));
    check(zk_upload_write(entry.upload, witness, sizeof witness, &err));
    check(zk_upload_seal(entry.upload, &err));
    check(zk_store_submit(store, &entry, 1, &err));
    expect_done(entry.outcome);
    zk_upload_free(entry.upload);
}

#define COPIED                                                                                   \
    "circuit, circuit_serial, work, key_hash, is_input, witness_hash, witness_bytes, priority, " \
    "fingerprint, state, lane, submitted_at"

static void fill_queue(int64_t length)
{
    for (int64_t missing = 1; missing > 0;) {
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, &err);
        missing = length - zk_sql_integer(ZK_SQL(&tx, "SELECT count(*) FROM jobs WHERE state = 'queued'"));
        int64_t last = zk_sql_integer(ZK_SQL(&tx, "SELECT max(serial) FROM jobs"));
        ZK_SQL(&tx,
               "INSERT INTO jobs (id, " COPIED ") SELECT serial || ' of ' || $2, " COPIED
               " FROM jobs WHERE state = 'queued' ORDER BY serial LIMIT $1",
               zk_integer(missing), zk_integer(last));
        check(zk_sql_commit(&tx));
    }
}

#define NUMBERS "WITH RECURSIVE n (i) AS (SELECT $1 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $2) "
#define OWNER "'owner' || (i % 10)"

static void fill_ledger(int64_t rows)
{
    static int64_t filled;
    while (filled < rows) {
        const zk_sql_value first = zk_integer(filled), start = zk_integer(LEDGER_START);
        const zk_sql_value end =
            zk_integer(filled = (int64_t)zk_min((uint64_t)filled + 50000, (uint64_t)rows));
        zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, &err);
        ZK_SQL(&tx,
               NUMBERS "INSERT INTO ledger (at, is_share, owner, name, reference, circuit, amount, work)"
                       " SELECT $3 + 1000 * i, 0, " OWNER ", 'rig', 'job' || i, 'held', 1, 7 FROM n",
               first, end, start);
        ZK_SQL(&tx,
               NUMBERS "INSERT INTO balances SELECT " OWNER ", 'default', $3 + 1000 * i, i / 10 + 1,"
                       " 7 * (i / 10 + 1), 0, 0, 0 FROM n",
               first, end, start);
        ZK_SQL(&tx, NUMBERS "INSERT INTO pairs SELECT " OWNER ", 'default' FROM n WHERE i < 10", first, end);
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

/* Over the middle half of so many rows. */
static void read_totals(int rows)
{
    const zk_totals_query query = {.from = LEDGER_START + 250 * (int64_t)rows,
                                   .to = LEDGER_START + 750 * (int64_t)rows};
    zk_total *totals;
    size_t count;
    check(zk_store_get_totals(&totals, &count, store, &query, &err));
    if (count != 10 || totals[0].earned.jobs != (uint64_t)rows / 20)
        check(zk_fail(&err, ZK_E_INPUT, "the totals are wrong"));
    free(totals);
}

static void time_calls(int queued, int rows)
{
    enum { SUBMIT, CLAIM, FINISH, SWEEP, TOTALS, LIST, CALLS };
    static const char *const names[CALLS] = {"submit", "claim", "finish", "sweep", "totals", "list"};
    double seconds[CALLS][SAMPLES];
    fill_queue(queued);
    fill_ledger(rows);
    for (int i = 0; i < SAMPLES; i++) {
        zk_store_outcome outcome;
        zk_stored_lease lease;
        zk_stored_job page[10];
        double at[CALLS + 1] = {zk_now()};
        submit(&circuits[i % 2], false);
        at[CLAIM] = zk_now();
        check(zk_store_claim(&outcome, &lease, &(size_t){0}, store, &(zk_lease_request){.session = "worker"},
                             &err));
        expect_done(outcome);
        at[FINISH] = zk_now();
        check(zk_store_finish(store, &(zk_job_proof){lease.id, "{}", .signals = "[]"}, 1, &err));
        at[SWEEP] = zk_now();
        check(zk_store_sweep(&(zk_sweep_totals){0}, store, true, &err));
        check(zk_store_review_waits(store, &err));
        at[TOTALS] = zk_now();
        read_totals(rows);
        at[LIST] = zk_now();
        check(zk_store_list_jobs(page, &(size_t){0}, ZK_COUNT_OF(page), store,
                                 &(zk_job_filter){.client = ZK_DEFAULT_PRINCIPAL}, &err));
        at[CALLS] = zk_now();
        for (int call = 0; call < CALLS; call++) seconds[call][i] = at[call + 1] - at[call];
        zk_stored_lease_destroy(&lease);
    }
    printf("%6d queued, %7d in the ledger, median ms:", queued, rows);
    for (int call = 0; call < CALLS; call++)
        printf(" %s %.2f", names[call], median_milliseconds(seconds[call]));
    putchar('\n');
}

static void time_rollup(int rows)
{
    uint64_t removed;
    const int64_t end = LEDGER_START + 1000 * (int64_t)rows;
    const double start = zk_now();
    check(
        zk_store_roll_up(&removed, store, end - end % ZK_ROLLUP_GRAIN_MILLISECONDS, (zk_canceller){0}, &err));
    printf("a roll-up removed %" PRIu64 " rows in %.1f s\n", removed, zk_now() - start);
}

static void time_shares(void)
{
    zk_share_credit shares[SHARE_BATCH];
    uint64_t count = 0;
    double start = zk_now();
    while (zk_now() < start + 1) {
        for (int i = 0; i < SHARE_BATCH; i++)
            shares[i] = (zk_share_credit){ZK_DEFAULT_PRINCIPAL, "miner",
                                          .nonce = ++count * 0x9e3779b97f4a7c15, .target = 1};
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
    settings.presence_seconds = 3600;
    check(zk_store_open(&store, &settings, &err));
    puts(zk_store_description(store));
    for (size_t i = 0; i < ZK_COUNT_OF(circuits); i++) {
        zk_store_outcome outcome;
        check(zk_store_put_circuit(&outcome, store, &circuits[i], NULL, false, &err));
        expect_done(outcome);
        submit(&circuits[i], false);
        submit(&circuits[i], true);
    }
    zk_worker_report report = {
        .origin = {"worker", "worker", .process = "worker", .owner = ZK_DEFAULT_PRINCIPAL, .token = ""},
        .name = "worker",
        .keys = &circuits[1].key,
        .key_count = 1};
    check(zk_store_announce(store, &report, &err));
    time_calls(1000, 1000);
    time_calls(100000, 1000);
    time_calls(100000, 1000000);
    time_rollup(1000000);
    time_shares();
    zk_store_close(store);
    return EXIT_SUCCESS;
}
