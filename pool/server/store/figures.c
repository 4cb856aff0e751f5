/* Queue depth and latency. Jobs are tallied as they end, so the figures outlast them. */
#include <stdlib.h>

#include "pool/server/store/state.h"

/* The tallies hold indices into this: changing it takes a migration. */
const double zk_latency_bounds[ZK_LATENCY_BUCKETS] = {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1,    2.5,
                                                      5,    10,    30,   60,  150,  600, 3600, INFINITY};

void zk_store_tally(zk_transaction *tx, const char *circuit, zk_stored_state state, int64_t latency,
                    int64_t waiting)
{
    if (state != ZK_STORED_DONE || latency < 0 || waiting < 0) latency = waiting = 0; /* clocks step back */
    int bucket = 0;
    while ((double)latency / 1000 > zk_latency_bounds[bucket]) bucket++;
    ZK_SQL(tx,
           "INSERT INTO tallies VALUES ($1, $2, $3, 1, $4, $5) ON CONFLICT (circuit, state, bucket) DO UPDATE"
           " SET jobs = tallies.jobs + 1, latency = tallies.latency + $4, waiting = tallies.waiting + $5",
           zk_text(circuit), zk_text(zk_stored_state_name(state)), zk_integer(bucket), zk_integer(latency),
           zk_integer(waiting));
}

static int compare_name(const void *name, const void *figures)
{
    return strcmp(name, ((const zk_circuit_figures *)figures)->circuit);
}

static void add_tally(zk_circuit_figures *all, size_t count, zk_sql_row row)
{
    zk_circuit_figures *figures = bsearch(zk_row_text(&row), all, count, sizeof *all, compare_name);
    zk_stored_state state = zk_stored_state_of(zk_row_text(&row));
    uint64_t bucket = (uint64_t)zk_row_integer(&row), jobs = (uint64_t)zk_row_integer(&row);
    if (!figures || state == ZK_STORED_STATES || bucket >= ZK_LATENCY_BUCKETS) return;
    figures->jobs[state] += jobs;
    if (state != ZK_STORED_DONE) return;
    figures->latency[bucket] += jobs;
    figures->latency_seconds += (double)zk_row_integer(&row) / 1000;
    figures->waiting_seconds += (double)zk_row_integer(&row) / 1000;
}

zk_status zk_store_get_figures(zk_circuit_figures **out, size_t *count, zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *circuits = ZK_SQL(
        &tx, "SELECT name, (SELECT count(*) FROM jobs WHERE circuit = c.name AND state = 'queued'),"
             " (SELECT count(*) FROM jobs WHERE circuit = c.name AND state = 'running'),"
             " (SELECT submitted_at FROM jobs WHERE circuit = c.name AND state = 'queued'"
             " ORDER BY serial LIMIT 1), coalesce((SELECT min(reason) FROM waits WHERE circuit = c.name),"
             " (SELECT 'the pool has lost a witness or input that a client must send again' FROM jobs"
             " WHERE lacks_witness > 0 AND circuit || '' = c.name LIMIT 1)) FROM circuits c"
             " WHERE retired_at IS NULL ORDER BY name");
    const zk_sql_rows *tallies =
        ZK_SQL(&tx, "SELECT circuit, state, bucket, jobs, latency, waiting FROM tallies");
    zk_circuit_figures *all = calloc(circuits->count + 1, sizeof *all);
    if (!all) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    for (*count = 0; all && *count < circuits->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(circuits, *count);
        zk_circuit_figures *figures = &all[*count];
        zk_row_copy(figures->circuit, sizeof figures->circuit, &row);
        figures->jobs[ZK_STORED_QUEUED] = (uint64_t)zk_row_integer(&row);
        figures->jobs[ZK_STORED_RUNNING] = (uint64_t)zk_row_integer(&row);
        figures->oldest_queued_at = zk_row_integer(&row);
        zk_row_copy(figures->waiting, sizeof figures->waiting, &row);
    }
    for (size_t i = 0; all && i < tallies->count; i++) add_tally(all, *count, zk_sql_row_at(tallies, i));
    if (zk_sql_commit(&tx) != ZK_OK) {
        free(all);
        all = NULL;
        *count = 0;
    }
    *out = all;
    return tx.status;
}
