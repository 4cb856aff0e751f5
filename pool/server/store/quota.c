/* Clients' terms, and what they have used. A backlog is the sum of several rows, so that on PostgreSQL
 * submissions do not wait for each other's commits; those that overlap may pass a limit together. Row 0 is
 * for the jobs that end, and is changed under the books. */
#include "pool/server/store/quota.h"

#include <stdatomic.h>

enum { SUBMISSION_SHARDS = 16 };

#define BACKLOG_JOBS "(SELECT coalesce(sum(jobs), 0) FROM backlogs WHERE client = t.name)"
#define BACKLOG_BYTES "(SELECT coalesce(sum(bytes), 0) FROM backlogs WHERE client = t.name)"

static void change_backlog(zk_transaction *tx, const char *client, unsigned shard, zk_backlog change)
{
    ZK_SQL(tx,
           "INSERT INTO backlogs VALUES ($1, $2, $3, $4) ON CONFLICT (client, shard)"
           " DO UPDATE SET jobs = backlogs.jobs + $3, bytes = backlogs.bytes + $4",
           zk_text(client), zk_integer(shard), zk_integer(change.jobs), zk_integer(change.bytes));
}

void zk_store_grow_backlog(zk_transaction *tx, const char *client, zk_backlog added)
{
    static atomic_uint calls;
    if (added.jobs > 0) change_backlog(tx, client, 1 + calls++ % SUBMISSION_SHARDS, added);
}

void zk_store_shrink_backlog(zk_transaction *tx, const char *client, int64_t bytes)
{
    change_backlog(tx, client, 0, (zk_backlog){-1, -bytes});
}

zk_backlog zk_store_read_allowance(zk_transaction *tx, const char *client)
{
    zk_sql_row row = zk_sql_row_at(ZK_SQL(tx,
                                          "SELECT max_jobs - " BACKLOG_JOBS ", max_bytes - " BACKLOG_BYTES
                                          " FROM clients t WHERE name = $1",
                                          zk_text(client)),
                                   0);
    const int64_t jobs = zk_row_integer(&row);
    return (zk_backlog){jobs, zk_row_integer(&row)};
}

zk_client_terms zk_default_terms(void)
{
    return (zk_client_terms){.max_jobs = 1000000, .max_bytes = (int64_t)64 << 30};
}

void zk_store_add_client(zk_transaction *tx, const char *name)
{
    const zk_client_terms terms = zk_default_terms();
    ZK_SQL(tx, "INSERT INTO clients VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", zk_text(name),
           zk_integer(terms.max_jobs), zk_integer(terms.max_bytes), zk_integer(terms.may_fetch),
           zk_text(terms.owners));
}

bool zk_store_set_terms(zk_transaction *tx, const char *name, const zk_client_change *change)
{
    char owners[ZK_OWNERS_SIZE] = "";
    if (change->owners && tx->status == ZK_OK) tx->status = zk_owners_parse(owners, change->owners, tx->err);
    const zk_sql_rows *changed = ZK_SQL(
        tx,
        "UPDATE clients SET max_jobs = coalesce(NULLIF($2, -1), max_jobs),"
        " max_bytes = coalesce(NULLIF($3, -1), max_bytes), may_fetch = coalesce(NULLIF($4, -1),"
        " may_fetch), owners = coalesce($5, owners) WHERE name = $1",
        zk_text(zk_clean(name).text), zk_integer(change->max_jobs ? *change->max_jobs : -1),
        zk_integer(change->max_bytes ? *change->max_bytes : -1),
        zk_integer(change->may_fetch ? *change->may_fetch : -1), zk_text(change->owners ? owners : NULL));
    return changed->changed > 0;
}

zk_status zk_store_change_client(zk_store_outcome *outcome, zk_store *store, const char *name,
                                 const zk_client_change *change, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    *outcome = zk_store_set_terms(&tx, name, change) ? ZK_STORE_DONE : ZK_STORE_MISSING;
    return zk_sql_commit(&tx);
}

/* A file counts once for each client that has it, whoever else does. */
/* clang-format off */
#define BYTES_OF(file, condition) \
    "(SELECT coalesce(sum(" file "_bytes), 0) FROM circuits c WHERE client = t.name AND " condition " AND NOT EXISTS" \
    " (SELECT 1 FROM circuits d WHERE d." file "_hash = c." file "_hash AND d.client || '' = c.client" \
    " AND " condition " AND d.serial < c.serial))"

#define SELECT_CLIENTS(condition) \
    "SELECT name, max_jobs, max_bytes, may_fetch, owners, " BACKLOG_JOBS ", " BACKLOG_BYTES ", " \
    BYTES_OF("key", "url IS NULL") " + " BYTES_OF("generator", "generator_bytes > 0") \
    " FROM clients t WHERE " condition " ORDER BY name LIMIT $2"
/* clang-format on */

static zk_status read_clients(zk_stored_client *out, size_t *count, size_t most, zk_store *store,
                              const char *statement, const char *name, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(&tx, statement, zk_text(zk_clean(name).text), zk_integer((int64_t)most));
    for (*count = 0; *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_stored_client *client = &out[*count];
        zk_row_copy(client->name, sizeof client->name, &row);
        client->terms.max_jobs = zk_row_integer(&row);
        client->terms.max_bytes = zk_row_integer(&row);
        client->terms.may_fetch = zk_row_integer(&row);
        zk_row_copy(client->terms.owners, sizeof client->terms.owners, &row);
        client->jobs = zk_row_integer(&row);
        client->job_bytes = zk_row_integer(&row);
        client->circuit_bytes = zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) *count = 0;
    return tx.status;
}

zk_status zk_store_get_client(zk_store_outcome *outcome, zk_stored_client *out, zk_store *store,
                              const char *name, zk_error *err)
{
    size_t count;
    const zk_status status = read_clients(out, &count, 1, store, SELECT_CLIENTS("name = $1"), name, err);
    *outcome = count > 0 ? ZK_STORE_DONE : ZK_STORE_MISSING;
    return status;
}

zk_status zk_store_list_clients(zk_stored_client *out, size_t *count, size_t most, zk_store *store,
                                const char *after, zk_error *err)
{
    return read_clients(out, count, most, store, SELECT_CLIENTS("name > $1"), after, err);
}
