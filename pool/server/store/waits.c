/* Why no rig takes the jobs of a lane. */
#include <stdio.h>

#include "pool/server/store/lanes.h"

/* What stops the worker that gets furthest. These numbers are stored, and the query below gives them. */
typedef enum { NO_RIG, NO_SYSTEM, NO_PROGRAM, NO_MEMORY, BENCHED, FAILING, NOTHING } obstacle;

#define IS_PRESENT "s.seen_at > $2 AND s.has_left = 0"

/* clang-format off */
#define OBSTACLE \
    "CASE WHEN j.serial IS NULL" \
    " OR (SELECT 1 FROM sessions s WHERE " IS_PRESENT " AND " ZK_IS_ABLE " AND " ZK_FAILURES " = 0 LIMIT 1) = 1" \
    " THEN 6 ELSE (SELECT max(CASE WHEN NOT " ZK_HAS_SYSTEM " THEN 1 WHEN NOT " ZK_CAN_GET_WITNESS " THEN 2" \
    " WHEN NOT " ZK_HAS_MEMORY " THEN 3 WHEN " ZK_IS_BENCHED " THEN 4 ELSE 5 END)" \
    " FROM sessions s WHERE " IS_PRESENT " AND " ZK_IS_ALLOWED ") END"

#define HEADS ZK_SELECT_HEADS( \
    OBSTACLE ", j.circuit, j.circuit_serial, j.is_input, j.key_hash, " ZK_OF_CIRCUIT("url") ", " ZK_MEMORY_NEEDED ", " \
    ZK_FORMAT_NEEDED ", " ZK_OF_CIRCUIT("generator_hash") ", (SELECT owners FROM clients WHERE name = j.client), " \
    ZK_OF_CIRCUIT("system"))
/* clang-format on */

typedef struct {
    obstacle obstacle;
    const char *circuit;
    int64_t circuit_serial;
    bool is_input;
    zk_missing_file missing;
    char reason[2 * ZK_STORE_REASON_SIZE];
} wait;

static void explain_failures(wait *it, zk_transaction *tx, zk_sql_value horizon, bool has_copy, bool has_url,
                             bool lacks_generator)
{
    zk_sql_row last = zk_sql_row_at(
        ZK_SQL(tx,
               "SELECT b.lacks_key, b.reason FROM sessions s LEFT JOIN backoffs b ON b.process = s.process"
               " AND b.circuit_serial = $1 AND b.is_input = $3 AND b.failures > 0 WHERE " IS_PRESENT
               " ORDER BY coalesce(b.retry_at, 0) DESC LIMIT 1",
               zk_integer(it->circuit_serial), horizon, zk_integer(it->is_input)),
        0);
    const bool has_no_download = zk_row_integer(&last);
    const char *reason = zk_row_text(&last), *remedy = "";
    if (lacks_generator) {
        it->missing = ZK_MISSING_GENERATOR;
        remedy = "the pool's copy of the generator is lost or damaged: upload it again; ";
    } else if (!has_copy && (has_no_download || !has_url)) {
        it->missing = ZK_MISSING_KEY;
        remedy = has_url ? "rigs cannot get the key from its URL: renew that, or upload the key; "
                         : "the pool's copy of the key is lost or damaged: upload it again; ";
    }
    snprintf(it->reason, sizeof it->reason,
             "%severy rig that could prove it has failed, and will try again: %s", remedy,
             reason ? reason : "");
}

static wait explain(zk_transaction *tx, const zk_store *store, zk_sql_value horizon, zk_sql_row row)
{
    static const char *const plain_reasons[] = {
        [NO_RIG] = "no rig is connected, or none has a device to offer",
        [NO_PROGRAM] =
            "no rig that is connected has a witness program for the circuit, which has no generator",
        [BENCHED] = "every rig that could prove it is benched",
    };
    wait it = {.obstacle = (obstacle)zk_row_integer(&row)};
    it.circuit = zk_row_text(&row);
    it.circuit_serial = zk_row_integer(&row);
    it.is_input = zk_row_integer(&row);
    const char *key = zk_row_text(&row), *url = zk_row_text(&row);
    const zk_proving_memory needs = zk_row_memory(&row);
    const char *format = zk_row_text(&row), *generator = zk_row_text(&row), *owners = zk_row_text(&row);
    const char *system = zk_row_text(&row);
    if (it.obstacle == NO_RIG && owners && *owners)
        snprintf(it.reason, sizeof it.reason,
                 "no rig is connected of the owners that the client is tied to: %.400s", owners);
    else if (it.obstacle == NO_SYSTEM)
        snprintf(it.reason, sizeof it.reason, "no rig that is connected makes %s proofs: upgrade one",
                 system);
    else if (it.obstacle == FAILING)
        explain_failures(&it, tx, horizon, zk_data_exists(&store->folder, ZK_SHELF_KEYS, key), url != NULL,
                         format && !zk_data_exists(&store->folder, ZK_SHELF_GENERATORS, generator));
    else if (it.obstacle == NO_PROGRAM && format)
        snprintf(it.reason, sizeof it.reason,
                 "no rig that is connected can run a %s generator, or has a witness program for the circuit",
                 format);
    else if (it.obstacle == NO_MEMORY)
        snprintf(
            it.reason, sizeof it.reason,
            "no rig that is connected has the memory for the circuit, which takes at least %s on a device "
            "and %s on the host",
            zk_bytes_text(needs.device_bytes).text, zk_bytes_text(needs.host_bytes).text);
    else if (it.obstacle != NOTHING)
        snprintf(it.reason, sizeof it.reason, "%s", plain_reasons[it.obstacle]);
    return it;
}

static void record(zk_transaction *tx, const wait *it)
{
    const zk_sql_value circuit = zk_integer(it->circuit_serial), is_input = zk_integer(it->is_input);
    const zk_sql_value kind = zk_integer(it->obstacle), missing = zk_integer(it->missing);
    const zk_reason_text reason = zk_clean_reason(it->reason);
    const zk_sql_rows *same = ZK_SQL(
        tx,
        "SELECT 1 FROM waits WHERE circuit_serial = $1 AND is_input = $2 AND obstacle = $3 AND missing = $4",
        circuit, is_input, kind, missing);
    if (same->count == 0)
        zk_sql_log_on_commit(tx, ZK_LOG_WARNING, "%s of %s are waiting: %s", it->is_input ? "inputs" : "jobs",
                             it->circuit, reason.text);
    ZK_SQL(tx,
           "INSERT INTO waits VALUES ($1, $2, $6, $3, $4, $5, 1) ON CONFLICT (circuit_serial, is_input)"
           " DO UPDATE SET obstacle = $3, missing = $4, reason = $5, is_current = 1",
           circuit, is_input, kind, missing, zk_text(reason.text), zk_text(it->circuit));
}

zk_status zk_store_review_waits(zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    ZK_SQL(&tx, "{alone}");
    const zk_sql_value horizon = zk_integer(tx.now - zk_milliseconds(store->rules.presence_seconds));
    const zk_sql_rows *heads = ZK_SQL(&tx, HEADS, zk_integer(tx.now), horizon);
    ZK_SQL(&tx, "UPDATE waits SET is_current = 0");
    for (size_t i = 0; i < heads->count; i++) {
        const wait it = explain(&tx, store, horizon, zk_sql_row_at(heads, i));
        if (it.obstacle != NOTHING) record(&tx, &it);
    }
    ZK_SQL(&tx, "DELETE FROM waits WHERE is_current = 0");
    return zk_sql_commit(&tx);
}
