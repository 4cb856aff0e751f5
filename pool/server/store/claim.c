/* Choosing a worker's next job. The work grows with the keys and programs that it has, not with the queue. */
#include <stdlib.h>

#include "pool/server/store/leases.h"

/* Whether the job `j` is one for the rig $3 at the time $1, when sessions seen since $2 are present.
 * Only a job that has been tried has a reason. */
#define IS_ELIGIBLE                                                                                       \
    "(j.deadline_at IS NULL OR j.deadline_at > $1) AND (j.reason IS NULL OR NOT EXISTS ("                 \
    "SELECT 1 FROM attempts mine WHERE mine.job = j.serial AND mine.rig = $3"                             \
    " AND (mine.has_accused = 1 OR mine.retry_at > $1 OR EXISTS (" ZK_ABLE_SESSIONS " AND s.has_left = 0" \
    " AND NOT EXISTS (SELECT 1 FROM attempts a WHERE a.job = j.serial AND a.rig = s.rig)))))"

#define HEAD_OF(lane)                                             \
    "SELECT j.serial FROM jobs j WHERE " lane " AND " IS_ELIGIBLE \
    " ORDER BY j.priority DESC, j.serial LIMIT 1"

/* The first job that the session $4 could take of all witness jobs, of each key that it holds, and of each
 * circuit that it has a program for. */
/* clang-format off */
#define HEADS \
    "SELECT (" HEAD_OF("j.lane = ''") ")" \
    " UNION SELECT (" HEAD_OF("j.key_lane = held.key_hash") ") FROM held_keys held WHERE held.session = $4" \
    " UNION SELECT (" HEAD_OF("j.lane = own.circuit") ") FROM programs own WHERE own.session = $4"
/* clang-format on */

typedef struct {
    zk_transaction *tx;
    const zk_store_settings *rules;
    zk_sql_value now, horizon, rig, name, session;
} claimant;

typedef struct {
    int64_t serial; /* 0 for none */
    int64_t priority, submitted_at;
    const char *lane, *key_lane;
    bool is_held;
} candidate;

static candidate examine(const claimant *who, int64_t serial)
{
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(who->tx,
                             "SELECT serial, priority, submitted_at, lane, key_lane,"
                             " (SELECT 1 FROM held_keys k WHERE k.session = $2 AND k.key_hash = j.key_hash)"
                             " FROM jobs j WHERE serial = $1",
                             zk_integer(serial), who->session),
                      0);
    candidate out;
    out.serial = zk_row_integer(&row);
    out.priority = zk_row_integer(&row);
    out.submitted_at = zk_row_integer(&row);
    out.lane = zk_row_text(&row);
    out.key_lane = zk_row_text(&row);
    out.is_held = zk_row_integer(&row);
    return out;
}

static bool precedes(const candidate *a, const candidate *b)
{
    return b->serial == 0 || (a->priority != b->priority ? a->priority > b->priority : a->serial < b->serial);
}

/* Only jobs submitted within overtake_seconds of the first can pass it, so it does not starve. */
static candidate choose(const claimant *who)
{
    const zk_sql_rows *heads = ZK_SQL(who->tx, HEADS, who->now, who->horizon, who->rig, who->session);
    candidate first = {0}, first_held = {0};
    for (size_t i = 0; i < heads->count; i++) {
        zk_sql_row row = zk_sql_row_at(heads, i);
        int64_t serial = zk_row_integer(&row);
        if (serial == 0) continue;
        candidate head = examine(who, serial);
        if (precedes(&head, &first)) first = head;
        if (head.is_held && precedes(&head, &first_held)) first_held = head;
    }
    bool overtakes =
        first_held.serial != 0 && first_held.priority == first.priority &&
        first_held.submitted_at - first.submitted_at <= zk_milliseconds(who->rules->overtake_seconds);
    return overtakes ? first_held : first;
}

/* Locks the candidate or, if another server is taking it, the next in its lane. */
static int64_t lock_head(const claimant *who, const candidate *head, int64_t least_priority)
{
    bool by_key = head->is_held && head->key_lane;
    return zk_sql_integer(ZK_SQL(who->tx,
                                 by_key ? HEAD_OF("j.key_lane = $4 AND j.priority >= $5") " {skip}"
                                        : HEAD_OF("j.lane = $4 AND j.priority >= $5") " {skip}",
                                 who->now, who->horizon, who->rig,
                                 zk_text(by_key ? head->key_lane : head->lane), zk_integer(least_priority)));
}

static int64_t lock_next_job(const claimant *who, bool held_only)
{
    /* After a lost race the lanes are compared afresh. The last round takes whatever its lane has. */
    enum { ROUNDS = 3 };
    for (int round = 1; round <= ROUNDS; round++) {
        candidate head = choose(who);
        if (head.serial == 0 || (held_only && !head.is_held)) return 0;
        int64_t job = lock_head(who, &head, round < ROUNDS ? head.priority : INT32_MIN);
        if (job != 0) return job;
    }
    return 0;
}

static zk_store_outcome claim(zk_stored_lease *out, zk_transaction *tx, const zk_store *store,
                              const char *session, bool held_only)
{
    const zk_sql_rows *rows =
        ZK_SQL(tx,
               "SELECT rig, name, (SELECT benched_until FROM rigs r WHERE r.rig = s.rig) FROM sessions s"
               " WHERE session = $1 AND has_left = 0",
               zk_text(session));
    if (rows->count == 0) return ZK_STORE_MISSING;
    zk_sql_row row = zk_sql_row_at(rows, 0);
    claimant who = {
        .tx = tx,
        .rules = &store->rules,
        .now = zk_integer(tx->now),
        .horizon = zk_integer(tx->now - zk_milliseconds(store->rules.presence_seconds)),
        .session = zk_text(session),
    };
    who.rig = zk_text(zk_row_text(&row));
    who.name = zk_text(zk_row_text(&row));
    if (zk_row_integer(&row) > tx->now) return ZK_STORE_CONFLICT;

    int64_t job = lock_next_job(&who, held_only);
    if (job == 0) return ZK_STORE_MISSING;
    char lease[ZK_STORE_ID_SIZE] = "";
    tx->status = zk_new_id(lease, tx->err);
    ZK_SQL(tx,
           "UPDATE jobs SET state = 'running', lane = NULL, key_lane = NULL, attempts = attempts + 1,"
           " lease = $2, started_at = $3, lease_ends_at = $4, rig = $5, worker = $6 WHERE serial = $1",
           zk_integer(job), zk_text(lease), who.now,
           zk_integer(tx->now + zk_milliseconds(store->rules.lease_seconds)), who.rig, who.name);
    return zk_store_read_lease(out, tx, lease);
}

/* If a power cut undoes a claim, the job is queued again and the lease unknown: it need not be durable. */
zk_status zk_store_claim(zk_store_outcome *outcome, zk_stored_lease *out, zk_store *store,
                         const char *session, bool held_only, zk_error *err)
{
    *out = (zk_stored_lease){0};
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    *outcome = claim(out, &tx, store, session, held_only);
    if (zk_sql_commit(&tx) != ZK_OK) zk_stored_lease_destroy(out);
    return tx.status;
}

zk_status zk_store_list_demand(zk_demand **out, size_t *count, zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(
        &tx,
        "SELECT name, key_hash, 0 FROM circuits c WHERE (SELECT 1 FROM jobs WHERE key_lane = c.key_hash"
        " ORDER BY priority DESC, serial LIMIT 1) = 1"
        " UNION ALL SELECT name, key_hash, 1 FROM circuits c WHERE (SELECT 1 FROM jobs WHERE lane = c.name"
        " ORDER BY priority DESC, serial LIMIT 1) = 1");
    zk_demand *demand = calloc(rows->count + 1, sizeof *demand);
    if (!demand) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    for (*count = 0; demand && *count < rows->count; ++*count) {
        zk_sql_row row = zk_sql_row_at(rows, *count);
        zk_row_copy(demand[*count].circuit, sizeof demand->circuit, &row);
        zk_row_hex(demand[*count].key, sizeof demand->key, &row);
        demand[*count].is_input = zk_row_integer(&row);
    }
    if (zk_sql_commit(&tx) != ZK_OK) {
        free(demand);
        demand = NULL;
        *count = 0;
    }
    *out = demand;
    return tx.status;
}
