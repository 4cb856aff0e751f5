/* What the store's files share. "The books" are the one pool-wide lock, which zk_store_lock_books takes.
 * Locks are taken in the order job, books, circuit; whoever holds the books waits for no job. A row of
 * `turns` or `backlogs` is taken last. */
#pragma once

#include <math.h>
#include <string.h>

#include "core/sys/text.h"
#include "pool/server/store/folder.h"
#include "pool/server/store/sql.h"
#include "pool/server/store/store.h"

#define ZK_SESSION_MEMORY_SECONDS 3600

struct zk_store {
    zk_database *database;
    zk_data_folder folder;
    zk_store_settings rules; /* without its strings */
    int64_t opened_at;
};

extern const int64_t zk_store_latest_version;

/* Makes the schema, or brings it up to that version. */
void zk_store_migrate(zk_transaction *tx, int64_t target);

/* Takes the one lock that covers the ledger, accounts, tallies, tokens, all blame and the circuits' files. */
void zk_store_lock_books(zk_transaction *tx);

/* Gives false, and all zero, if there is no such job. */
bool zk_store_read_job(zk_stored_job *out, zk_transaction *tx, const char *id, const char *client);

/* Makes a locked, unfinished job final. Its witness is removed once that is committed. */
void zk_store_close_job(zk_transaction *tx, const zk_store *store, int64_t job, zk_stored_state state,
                        zk_failure_cause cause, const char *reason);

/* Queues a job again that lacked its witness, in a transaction of its own. */
zk_status zk_store_restore_job(zk_store *store, const char *id, zk_error *err);

/* Removes the file of a key or a generator, unless the statement finds a user of the hash $1. This is for
 * after the change that freed the file is durable, and if it fails, the file is only left. */
void zk_store_drop_file(zk_store *store, zk_shelf shelf, const char *hash, const char *select_users);

#define ZK_SELECT_KEY_USERS "SELECT 0 FROM circuits WHERE key_hash = $1 LIMIT 1"
#define ZK_SELECT_GENERATOR_USERS "SELECT 0 FROM circuits WHERE generator_hash = $1 LIMIT 1"

/* For a key or a generator that has just been seen whole: lets rigs try its circuits' jobs again at once.
 * Needs the books. */
void zk_store_end_pauses(zk_transaction *tx, const char *hash);

/* For a key or a generator that may have lost its last circuit: has the rigs drop it. Needs the books. */
void zk_store_note_deletion(zk_transaction *tx, const char *hash);

/* Whether the owner is among those of the client, as zk_owners_include says. Names hold no commas. */
#define ZK_MAY_SERVE(owner, client) \
    "((SELECT t.owners = '' OR " ZK_IS_LISTED(owner, "t.owners") " FROM clients t WHERE t.name = " client "))"

/* For names with commas between. */
#define ZK_IS_LISTED(name, list) \
    "(replace(',' || " list " || ',', ',' || " name " || ',', '') <> ',' || " list " || ',')"

/* For a row of `circuits` c, and the zk_file_seeker in $2 and $3. */
#define ZK_IS_WITHIN_REACH                                                                                   \
    "c.client = coalesce($2, c.client) AND ($3 IS NULL OR " ZK_MAY_SERVE(                                    \
        "$3", "c.client") " OR EXISTS (SELECT 1 FROM jobs WHERE circuit = c.name AND state = 'running' AND " \
                          "owner = $3))"

/* Counts a job that has ended in its circuit's figures. Needs the books. */
void zk_store_tally(zk_transaction *tx, const char *circuit, zk_stored_state state, int64_t latency,
                    int64_t waiting);

/* The state of that name, or ZK_STORED_STATES. */
zk_stored_state zk_stored_state_of(const char *name);

/* Anything beyond 3,000 years is for ever, and cannot overflow when added to a time. */
static inline int64_t zk_milliseconds(double seconds)
{
    return llround(fmax(fmin(seconds, 1e11), -1e11) * 1000);
}

/* 0 for a time that has passed. */
static inline double zk_seconds_until(const zk_transaction *tx, int64_t time)
{
    return fmax((double)(time - tx->now) / 1000, 0);
}

static inline zk_proving_memory zk_row_memory(zk_sql_row *row)
{
    const uint64_t host_bytes = (uint64_t)zk_row_integer(row);
    return (zk_proving_memory){host_bytes, (uint64_t)zk_row_integer(row)};
}

#define ZK_GENERATOR_COLUMNS "generator_format, generator_hash, generator_bytes"

static inline zk_stored_generator zk_row_generator(zk_sql_row *row)
{
    zk_stored_generator out = {0};
    zk_row_copy(out.format, sizeof out.format, row);
    zk_row_hex(out.sha256, sizeof out.sha256, row);
    out.bytes = (uint64_t)zk_row_integer(row);
    return out;
}

typedef struct {
    char text[2 * ZK_SHA256_BYTES + 1];
} zk_hash_text;

static inline zk_hash_text zk_hash_text_of(const uint8_t hash[ZK_SHA256_BYTES])
{
    zk_hash_text out;
    zk_hex_encode(out.text, hash, ZK_SHA256_BYTES);
    return out;
}

/* A peer's text, made fit for either database: PostgreSQL refuses what is not UTF-8. NULL becomes "". */
typedef struct {
    char text[ZK_STORE_WORKER_SIZE];
} zk_clean_text;

static inline zk_clean_text zk_clean(const char *text)
{
    zk_clean_text out;
    zk_escape(out.text, sizeof out.text, text ? text : "", text ? strlen(text) : 0);
    return out;
}

/* The same for a reason, which may have been cut in the middle of a character. */
typedef struct {
    char text[ZK_STORE_REASON_SIZE];
} zk_reason_text;

static inline zk_reason_text zk_clean_reason(const char *text)
{
    zk_reason_text out;
    zk_escape(out.text, sizeof out.text, text, strlen(text));
    return out;
}
