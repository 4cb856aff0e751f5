/* A worker's return. If it is the same process, only its link had failed, and it keeps its leases. If another
 * has taken its slot, it died, and that may be the doing of a job that it held. */
#include <stdlib.h>

#include "pool/server/store/leases.h"

static void take_over_leases(zk_resumption *out, zk_transaction *tx, const zk_store *store,
                             const zk_worker_origin *origin, zk_sql_value rig)
{
    const zk_sql_rows *held = ZK_SQL(tx,
                                     "SELECT lease FROM jobs WHERE rig = $1 AND process = $2"
                                     " ORDER BY started_at, serial {lock}",
                                     rig, zk_text(origin->process));
    out->leases = calloc(held->count + 1, sizeof *out->leases);
    if (!out->leases) tx->status = zk_fail(tx->err, ZK_E_NOMEM, "no memory for the store's answer");
    for (size_t i = 0; out->leases && i < held->count; i++) {
        zk_sql_row row = zk_sql_row_at(held, i);
        const char *lease = zk_row_text(&row);
        ZK_SQL(tx, "UPDATE jobs SET session = $2, lease_ends_at = $3 WHERE lease = $1", zk_text(lease),
               zk_text(origin->session), zk_integer(tx->now + zk_milliseconds(store->rules.lease_seconds)));
        out->count += zk_store_read_lease(&out->leases[out->count], tx, lease);
    }
}

static void settle_deaths(zk_resumption *out, zk_transaction *tx, const zk_store *store,
                          const zk_worker_origin *origin, zk_sql_value rig)
{
    const zk_sql_rows *lost = ZK_SQL(
        tx, "SELECT job, process, lease, worker, was_alone FROM disconnects WHERE rig = $1 AND slot = $2",
        rig, zk_integer(origin->slot));
    for (size_t i = 0; i < lost->count; i++) { /* all of them before the books */
        zk_sql_row row = zk_sql_row_at(lost, i);
        zk_store_lock_job(tx, zk_row_integer(&row));
    }
    for (size_t i = 0; i < lost->count; i++) {
        zk_sql_row row = zk_sql_row_at(lost, i);
        const zk_locked_job job = zk_store_lock_job(tx, zk_row_integer(&row));
        const bool has_died = strcmp(zk_row_text(&row), origin->process) != 0;
        zk_death death = {.rig = rig.text, .how = origin->is_anonymous ? "died or lost its link" : "died"};
        death.lease = zk_row_text(&row);
        death.worker = zk_row_text(&row);
        death.was_alone = zk_row_integer(&row) && !origin->is_anonymous;
        const bool is_open =
            ZK_SQL(tx, "DELETE FROM disconnects WHERE lease = $1", zk_text(death.lease))->changed > 0;
        if (is_open && has_died) out->failed += zk_blame_death(tx, store, &job, &death) == ZK_STORED_FAILED;
    }
}

zk_status zk_store_resume(zk_resumption *out, zk_store *store, const zk_worker_origin *origin, zk_error *err)
{
    *out = (zk_resumption){0};
    const zk_clean_text rig = zk_clean(origin->rig);
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    take_over_leases(out, &tx, store, origin, zk_text(rig.text));
    settle_deaths(out, &tx, store, origin, zk_text(rig.text));
    out->bench_seconds =
        zk_seconds_until(&tx, zk_sql_integer(ZK_SQL(&tx, "SELECT " ZK_BENCH_END("$1", "$2"),
                                                    zk_text(origin->owner), zk_text(rig.text))));
    if (zk_sql_commit(&tx) == ZK_OK) return ZK_OK;
    while (out->count > 0) zk_stored_lease_destroy(&out->leases[--out->count]);
    free(out->leases);
    *out = (zk_resumption){0};
    return tx.status;
}
