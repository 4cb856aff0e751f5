/* Queueing jobs. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "pool/server/store/lanes.h"
#include "pool/server/store/quota.h"

zk_status zk_idempotency_key_check(const char *key, zk_error *err)
{
    if (!key) return ZK_OK;
    size_t length = 0;
    while (key[length] >= ' ' && key[length] <= '~') length++;
    if (length > 0 && length <= ZK_STORE_MAX_IDEMPOTENCY_KEY && key[length] == '\0') return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the idempotency key \"%s\" must be 1 to %d printable ASCII characters",
                   zk_excerpt(key, strlen(key)).text, ZK_STORE_MAX_IDEMPOTENCY_KEY);
}

/* What a repeat must have in common with the first request. A deadline counts from now, so it may differ. */
static zk_status take_fingerprint(zk_hash_text *out, const zk_job_order *order, const zk_upload *upload,
                                  zk_error *err)
{
    char *text;
    int length =
        asprintf(&text, "%s\n%d\n%" PRId32 "\n%s\n%s", order->circuit, order->is_input, order->priority,
                 zk_hash_text_of(zk_upload_sha256(upload)).text, order->signals ? order->signals : "");
    if (length < 0) return zk_fail(err, ZK_E_NOMEM, "no memory for a job");
    uint8_t hash[ZK_SHA256_BYTES];
    zk_status status = zk_sha256(hash, text, (size_t)length, err);
    *out = zk_hash_text_of(hash);
    free(text);
    return status;
}

typedef struct {
    zk_transaction tx;
    zk_principal client;
    zk_backlog allowance, added;
} intake;

/* One job, as it is to be stored. */
typedef struct {
    zk_job_entry *entry;
    const char *key;
    int64_t work, named_since;
    zk_hash_text fingerprint;
    const char *idempotency_key;
} new_job;

/* Does nothing if the idempotency key is taken. */
static bool insert_job(intake *in, const new_job *it)
{
    const zk_job_order *order = &it->entry->order;
    const zk_upload *upload = it->entry->upload;
    const int64_t now = in->tx.now;
    const int64_t deadline =
        order->deadline_seconds != 0 ? now + zk_milliseconds(order->deadline_seconds) : 0;
    const zk_sql_rows *inserted = ZK_SQL(
        &in->tx,
        "INSERT INTO jobs (id, circuit, key_hash, is_input, witness_hash, witness_bytes,"
        " signals, priority, idempotency_key, fingerprint, submitted_at, deadline_at, fixed,"
        " client, circuit_serial, work, state, lane)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, NULLIF($12, 0), $13, $14, $15,"
        " $16, 'queued', " ZK_FRESH_LANE("$14", "$15", "$4") ") ON CONFLICT DO NOTHING",
        zk_text(zk_upload_id(upload)), zk_text(order->circuit), zk_text(it->key), zk_integer(order->is_input),
        zk_text(zk_hash_text_of(zk_upload_sha256(upload)).text), zk_integer((int64_t)zk_upload_size(upload)),
        zk_text(order->signals), zk_integer(order->priority), zk_text(it->idempotency_key),
        zk_text(it->fingerprint.text), zk_integer(now), zk_integer(deadline), zk_text(order->fixed),
        zk_text(in->client.text), zk_integer(order->circuit_serial), zk_integer(it->work));
    return inserted->changed > 0;
}

/* The fingerprint covers the bytes, so the upload of a repeat is a good copy of the job's witness. */
static zk_store_outcome meet_earlier_job(zk_transaction *tx, const new_job *it, zk_store_outcome otherwise)
{
    zk_job_entry *entry = it->entry;
    zk_sql_row row = zk_sql_row_at(ZK_SQL(tx, "SELECT id, fingerprint FROM jobs WHERE idempotency_key = $1",
                                          zk_text(it->idempotency_key)),
                                   0);
    const char *id = zk_row_text(&row);
    if (!zk_store_read_job(&entry->job, tx, id, NULL)) return otherwise;
    /* Its key may have been replaced since. A circuit that was deleted, and has come back with another, is
     * not its own. */
    const bool has_circuit = entry->job.submitted_at > it->named_since ||
                             strcmp(zk_hash_text_of(entry->job.key).text, it->key) == 0;
    if (!has_circuit || strcmp(zk_row_text(&row), it->fingerprint.text) != 0) return ZK_STORE_CONFLICT;
    if (entry->job.missing == ZK_MISSING_WITNESS && tx->status == ZK_OK) {
        tx->status = zk_upload_move(entry->upload, ZK_SHELF_WITNESSES, id, tx->err);
        if (tx->status == ZK_OK) zk_upload_keep(entry->upload);
    }
    return ZK_STORE_REPEAT;
}

static zk_store_outcome queue(intake *in, zk_job_entry *entry)
{
    zk_transaction *tx = &in->tx;
    const zk_job_order *order = &entry->order;
    zk_sql_row circuit = zk_sql_row_at(
        ZK_SQL(tx,
               "SELECT key_hash, work, created_at, generator_hash FROM circuits WHERE serial = $1 {share}",
               zk_integer(order->circuit_serial)),
        0);
    new_job it = {entry, .key = zk_row_text(&circuit), .idempotency_key = order->idempotency_key};
    it.work = zk_row_integer(&circuit);
    it.named_since = zk_row_integer(&circuit);
    uint8_t generator[ZK_SHA256_BYTES];
    zk_row_hex(generator, sizeof generator, &circuit);
    if (!it.key || (order->is_input && memcmp(generator, order->generator.sha256, sizeof generator) != 0))
        return ZK_STORE_MISSING;
    tx->status = take_fingerprint(&it.fingerprint, order, entry->upload, tx->err);

    char scoped[ZK_PRINCIPAL_SIZE + ZK_STORE_MAX_IDEMPOTENCY_KEY + 1]; /* no key has a line break */
    if (it.idempotency_key && !zk_is_default_principal(in->client.text)) {
        snprintf(scoped, sizeof scoped, "%s\n%s", in->client.text, order->idempotency_key);
        it.idempotency_key = scoped;
    }
    const zk_backlog grown = {in->added.jobs + 1, in->added.bytes + (int64_t)zk_upload_size(entry->upload)};
    if (grown.jobs > in->allowance.jobs || grown.bytes > in->allowance.bytes)
        return meet_earlier_job(tx, &it, ZK_STORE_FULL);
    if (!insert_job(in, &it)) return meet_earlier_job(tx, &it, ZK_STORE_MISSING);
    in->added = grown;
    zk_store_read_job(&entry->job, tx, zk_upload_id(entry->upload), NULL);
    return ZK_STORE_DONE;
}

zk_status zk_store_submit(zk_store *store, zk_job_entry *entries, size_t count, zk_error *err)
{
    zk_job_entry *const end = entries + count;
    zk_status status = ZK_OK;
    for (zk_job_entry *it = entries; it < end; it++) {
        it->job = (zk_stored_job){0};
        if (status == ZK_OK) status = zk_idempotency_key_check(it->order.idempotency_key, err);
        if (status == ZK_OK)
            status = zk_upload_move(it->upload, ZK_SHELF_WITNESSES, zk_upload_id(it->upload), err);
    }
    if (status != ZK_OK) return status;

    intake in = {zk_sql_begin(store->database, ZK_SQL_DURABLE, err),
                 .client = zk_circuit_client(entries->order.circuit)};
    zk_sql_sync_before_commit(&in.tx, store->folder.shelves[ZK_SHELF_WITNESSES]);
    in.allowance = zk_store_read_allowance(&in.tx, in.client.text);
    for (zk_job_entry *it = entries; it < end; it++) it->outcome = queue(&in, it);
    zk_store_grow_backlog(&in.tx, in.client.text, in.added);
    /* Even a commit that fails may have taken effect. If not, the files are set aside. */
    for (zk_job_entry *it = entries; it < end && in.tx.status == ZK_OK; it++)
        if (it->outcome == ZK_STORE_DONE) zk_upload_keep(it->upload);
    status = zk_sql_commit(&in.tx);

    for (zk_job_entry *it = entries; it < end && status == ZK_OK; it++)
        if (it->outcome == ZK_STORE_REPEAT && it->job.missing == ZK_MISSING_WITNESS)
            status = zk_store_restore_job(store, it->job.id, err);
    for (zk_job_entry *it = entries; it < end && status != ZK_OK; it++) zk_stored_job_destroy(&it->job);
    return status;
}
