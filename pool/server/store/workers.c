/* Who is connected, to any server. None of it need outlast a power cut. */
#include <stdio.h>
#include <stdlib.h>

#include "pool/server/store/leases.h"

/* A rig that announces no id is known as NAME@HOST. */
zk_rig_label zk_rig_label_of(const char *name, const char *rig)
{
    zk_rig_label out;
    if (strchr(rig, '@'))
        snprintf(out.text, sizeof out.text, "%s", rig);
    else
        snprintf(out.text, sizeof out.text, "%.128s#%.6s", name, rig);
    return out;
}

static void hold_files(zk_transaction *tx, const zk_worker_origin *origin,
                       const uint8_t (*hashes)[ZK_SHA256_BYTES], size_t count, bool are_generators)
{
    for (size_t i = 0; i < count; i++) {
        const zk_hash_text hash = zk_hash_text_of(hashes[i]);
        ZK_SQL(tx, "INSERT INTO held_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
               zk_text(origin->session), zk_text(hash.text), zk_integer(are_generators));
        if (ZK_SQL(tx, "SELECT 1 FROM deleted_files WHERE hash = $1", zk_text(hash.text))->count > 0)
            zk_store_notify(tx, ZK_NOTICE_DELETION, origin->owner, zk_clean(origin->rig).text, hash.text, 0);
    }
}

zk_status zk_store_announce(zk_store *store, const zk_worker_report *report, zk_error *err)
{
    const zk_worker_origin *origin = &report->origin;
    zk_sql_value session = zk_text(origin->session);
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    ZK_SQL(&tx,
           "INSERT INTO sessions (session, rig, slot, process, name, details, host_bytes,"
           " device_bytes, joined_at, seen_at, has_left, owner, token, systems)"
           " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $9, 0, $10, $11, $12) ON CONFLICT (session)"
           " DO UPDATE SET details = $6, host_bytes = $7, device_bytes = $8, seen_at = $9,"
           " has_left = 0, systems = $12",
           session, zk_text(zk_clean(origin->rig).text), zk_integer(origin->slot), zk_text(origin->process),
           zk_text(zk_clean(report->name).text), zk_text(report->details),
           zk_integer((int64_t)report->memory.host_bytes), zk_integer((int64_t)report->memory.device_bytes),
           zk_integer(tx.now), zk_text(origin->owner), zk_text(origin->token),
           zk_text(report->systems ? report->systems : ZK_DEFAULT_SYSTEM));
    ZK_SQL(&tx, "DELETE FROM held_keys WHERE session = $1", session);
    hold_files(&tx, origin, report->keys, report->key_count, false);
    hold_files(&tx, origin, report->generators, report->generator_count, true);
    ZK_SQL(&tx, "DELETE FROM programs WHERE session = $1", session);
    for (size_t i = 0; i < report->program_count; i++)
        if (zk_is_full_circuit_name(report->programs[i]))
            ZK_SQL(&tx, "INSERT INTO programs VALUES ($1, $2) ON CONFLICT DO NOTHING", session,
                   zk_text(report->programs[i]));
    ZK_SQL(&tx, "DELETE FROM formats WHERE session = $1", session);
    for (size_t i = 0; i < report->format_count; i++)
        ZK_SQL(&tx, "INSERT INTO formats VALUES ($1, $2) ON CONFLICT DO NOTHING", session,
               zk_text(zk_clean(report->formats[i]).text));
    return zk_sql_commit(&tx);
}

zk_status zk_store_touch(bool *is_known, zk_store *store, const char *const *sessions, size_t count,
                         zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    for (size_t i = 0; i < count; i++) {
        const zk_sql_rows *touched =
            ZK_SQL(&tx, "UPDATE sessions SET seen_at = $2 WHERE session = $1 AND has_left = 0",
                   zk_text(sessions[i]), zk_integer(tx.now));
        if (is_known) is_known[i] = touched->changed > 0;
    }
    return zk_sql_commit(&tx);
}

zk_status zk_store_leave(zk_store *store, const char *session, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    ZK_SQL(&tx, "UPDATE sessions SET has_left = 1, seen_at = $2, details = NULL WHERE session = $1",
           zk_text(session), zk_integer(tx.now));
    ZK_SQL(&tx, "DELETE FROM held_keys WHERE session = $1", zk_text(session));
    return zk_sql_commit(&tx);
}

static void read_worker(zk_stored_worker *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->session, sizeof out->session, &row);
    zk_row_copy(out->rig, sizeof out->rig, &row);
    zk_row_copy(out->name, sizeof out->name, &row);
    zk_row_copy(out->owner, sizeof out->owner, &row);
    out->details = zk_row_duplicate(tx, &row);
    out->joined_at = zk_row_integer(&row);
    out->seen_at = zk_row_integer(&row);
    out->keys = (unsigned)zk_row_integer(&row);
    out->leases = (unsigned)zk_row_integer(&row);
    const int64_t bench_end = zk_row_integer(&row);
    out->benched_until = bench_end > tx->now ? bench_end : 0;
}

zk_status zk_store_list_workers(zk_stored_worker *out, size_t *count, size_t most, zk_store *store,
                                const char *owner, const char *after, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows = ZK_SQL(
        &tx,
        "SELECT session, rig, name, owner, details, joined_at, seen_at,"
        " (SELECT count(*) FROM held_keys k WHERE k.session = s.session AND is_generator = 0),"
        " (SELECT count(*) FROM jobs j WHERE j.rig = s.rig AND j.session = s.session),"
        " " ZK_SESSION_BENCH_END " FROM sessions s WHERE session > $1 AND has_left = 0 AND seen_at > $4"
        " AND owner = coalesce($3, owner) AND NOT " ZK_IS_SUPERSEDED " ORDER BY session LIMIT $2",
        zk_text(zk_clean(after).text), zk_integer((int64_t)most), zk_text(owner),
        zk_integer(tx.now - zk_milliseconds(store->rules.presence_seconds)));
    for (*count = 0; *count < rows->count; ++*count)
        read_worker(&out[*count], &tx, zk_sql_row_at(rows, *count));
    if (zk_sql_commit(&tx) != ZK_OK)
        while (*count > 0) zk_stored_worker_destroy(&out[--*count]);
    return tx.status;
}

void zk_stored_worker_destroy(zk_stored_worker *worker)
{
    free(worker->details);
    worker->details = NULL;
}
