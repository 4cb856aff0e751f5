#include "pool/server/store/lanes.h"

#include <stdlib.h>

int64_t zk_store_jury_horizon(const zk_store *store, int64_t now)
{
    /* However long the pool was down, its workers have that long to come back. */
    int64_t presence = zk_milliseconds(store->rules.presence_seconds);
    return now - store->opened_at < presence ? 0 : now - presence;
}

#define FRESH_LANE ZK_FRESH_LANE("client", "circuit_serial", "is_input")

/* Only a job that has been tried has a reason. */
void zk_store_enqueue(zk_transaction *tx, int64_t job)
{
    ZK_SQL(tx,
           "UPDATE jobs SET lane = CASE WHEN lacks_witness = 0 THEN " FRESH_LANE
           " || CASE WHEN reason IS NULL THEN '' ELSE '" ZK_RETRY_SUFFIX "' END END,"
           " requeued_at = CASE WHEN reason IS NULL THEN requeued_at ELSE $2 END,"
           " attempts = attempts - CASE WHEN lease IS NULL THEN 0 ELSE 1 END, state = 'queued',"
           " lease = NULL, lease_ends_at = NULL, started_at = NULL, worker = NULL, session = NULL,"
           " rig = NULL, process = NULL WHERE serial = $1",
           zk_integer(job), zk_integer(tx->now));
}

zk_status zk_store_list_demand(zk_demand **out, size_t *count, zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *heads = ZK_SQL(
        &tx,
        ZK_SELECT_HEADS("j.circuit, j.key_hash, j.is_input, " ZK_MEMORY_NEEDED ", " ZK_FORMAT_NEEDED
                        ", (SELECT owners FROM clients WHERE name = j.client), " ZK_OF_CIRCUIT("system")),
        zk_integer(tx.now));
    zk_demand *demand = calloc(heads->count + 1, sizeof *demand);
    if (!demand) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    *count = 0;
    for (size_t i = 0; demand && i < heads->count; i++) {
        zk_sql_row row = zk_sql_row_at(heads, i);
        zk_demand *next = &demand[*count];
        zk_row_copy(next->circuit, sizeof next->circuit, &row);
        zk_row_hex(next->key, sizeof next->key, &row);
        next->is_input = zk_row_integer(&row);
        next->needs = zk_row_memory(&row);
        zk_row_copy(next->format, sizeof next->format, &row);
        zk_row_copy(next->owners, sizeof next->owners, &row);
        zk_row_copy(next->system, sizeof next->system, &row);
        *count += next->circuit[0] != '\0';
    }
    if (zk_sql_commit(&tx) != ZK_OK) {
        free(demand);
        demand = NULL;
        *count = 0;
    }
    *out = demand;
    return tx.status;
}
