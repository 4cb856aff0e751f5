/* Opening keys, generators and witnesses, and what follows when one is lost or damaged. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/server/store/leases.h"

/* The job waits outside its lane. */
static zk_status hold_job(zk_store *store, const char *id, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    const int64_t job = zk_sql_integer(
        ZK_SQL(&tx, "SELECT serial FROM jobs WHERE id = $1 AND finished_at IS NULL {lock}", zk_text(id)));
    if (job != 0 && !zk_data_exists(&store->folder, ZK_SHELF_WITNESSES, id)) {
        ZK_SQL(&tx, "UPDATE jobs SET lacks_witness = 1 WHERE serial = $1", zk_integer(job));
        zk_store_enqueue(&tx, job);
        zk_sql_log_on_commit(&tx, ZK_LOG_ERROR,
                             "job %s is waiting: %s/witnesses has no good copy of its witness: restore that "
                             "file, or have the client send it again",
                             id, store->folder.path);
    }
    return zk_sql_commit(&tx);
}

zk_status zk_store_restore_job(zk_store *store, const char *id, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx, "SELECT serial, lacks_witness FROM jobs WHERE id = $1 {lock}", zk_text(id)), 0);
    const int64_t job = zk_row_integer(&row);
    if (zk_row_integer(&row)) {
        ZK_SQL(&tx, "UPDATE jobs SET lacks_witness = 0 WHERE serial = $1", zk_integer(job));
        zk_store_enqueue(&tx, job);
        zk_sql_log_on_commit(&tx, ZK_LOG_INFO, "job %s has its witness again", id);
    }
    return zk_sql_commit(&tx);
}

zk_status zk_store_find_witnesses(zk_store *store, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *jobs = ZK_SQL(&tx, "SELECT id FROM jobs WHERE lacks_witness > 0");
    char(*ids)[ZK_STORE_ID_SIZE] = calloc(jobs->count + 1, sizeof *ids);
    if (!ids) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    const size_t count = ids ? jobs->count : 0;
    for (size_t i = 0; i < count; i++) {
        zk_sql_row row = zk_sql_row_at(jobs, i);
        zk_row_copy(ids[i], sizeof *ids, &row);
    }
    zk_status status = zk_sql_commit(&tx);
    for (size_t i = 0; i < count && status == ZK_OK; i++)
        if (zk_data_exists(&store->folder, ZK_SHELF_WITNESSES, ids[i]))
            status = zk_store_restore_job(store, ids[i], err);
    free(ids);
    return status;
}

typedef struct {
    char path[PATH_MAX], aside[PATH_MAX];
} place;

static place place_of(const zk_store *store, const zk_stored_file *file)
{
    const zk_hash_text hash = zk_hash_text_of(file->sha256);
    const zk_shelf shelf = file->job[0]         ? ZK_SHELF_WITNESSES
                           : file->is_generator ? ZK_SHELF_GENERATORS
                                                : ZK_SHELF_KEYS;
    place out;
    zk_data_path(out.path, &store->folder, shelf, file->job[0] ? file->job : hash.text);
    zk_data_aside_path(out.aside, &store->folder, shelf, file->job[0] ? file->job : hash.text, true);
    return out;
}

zk_status zk_store_report_damage(zk_store *store, const zk_stored_file *file, zk_error *err)
{
    const place at = place_of(store, file);
    struct stat read, there;
    /* A good copy may have taken its name meanwhile. */
    if (fstat(file->file, &read) != 0 || stat(at.path, &there) != 0 || read.st_ino != there.st_ino)
        return ZK_OK;
    if (rename(at.path, at.aside) != 0) return zk_fail_on_path(err, "set aside", at.path);
    zk_log(ZK_LOG_ERROR, "%s is damaged, and has been set aside as %s: check this disk", at.path, at.aside);
    return file->job[0] ? hold_job(store, file->job, err) : ZK_OK;
}

static zk_status open_file(zk_store_outcome *outcome, zk_stored_file *file, zk_store *store, zk_error *err)
{
    const place at = place_of(store, file);
    *outcome = ZK_STORE_MISSING;
    file->file = open(at.path, O_RDONLY | O_CLOEXEC);
    if (file->file < 0 && errno != ENOENT) return zk_fail_on_path(err, "read", at.path);
    if (file->file < 0) return file->job[0] ? hold_job(store, file->job, err) : ZK_OK;

    struct stat about;
    zk_status status = fstat(file->file, &about) == 0 ? ZK_OK : zk_fail_on_path(err, "read", at.path);
    if (status == ZK_OK && (uint64_t)about.st_size == file->bytes) {
        *outcome = ZK_STORE_DONE;
        return ZK_OK;
    }
    if (status == ZK_OK) status = zk_store_report_damage(store, file, err);
    close(file->file);
    return status;
}

zk_status zk_store_open_key(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                            const zk_stored_circuit *circuit, zk_error *err)
{
    *out = (zk_stored_file){.bytes = circuit->key_bytes};
    memcpy(out->sha256, circuit->key, sizeof out->sha256);
    return open_file(outcome, out, store, err);
}

zk_status zk_store_open_generator(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                                  const uint8_t sha256[ZK_SHA256_BYTES], zk_file_seeker seeker, zk_error *err)
{
    *outcome = ZK_STORE_MISSING;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const int64_t bytes = zk_sql_integer(ZK_SQL(
        &tx,
        "SELECT generator_bytes FROM circuits c WHERE generator_hash = $1 AND " ZK_IS_WITHIN_REACH " LIMIT 1",
        zk_text(zk_hash_text_of(sha256).text), zk_text(seeker.client), zk_text(seeker.owner)));
    if (zk_sql_commit(&tx) != ZK_OK || bytes == 0) return tx.status;
    *out = (zk_stored_file){.bytes = (uint64_t)bytes, .is_generator = true};
    memcpy(out->sha256, sha256, sizeof out->sha256);
    return open_file(outcome, out, store, err);
}

zk_status zk_store_open_witness(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                                const char *lease, const char *owner, zk_error *err)
{
    *outcome = ZK_STORE_MISSING;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    zk_sql_row row = zk_sql_row_at(
        ZK_SQL(&tx,
               "SELECT id, witness_hash, witness_bytes FROM jobs WHERE lease = $1 AND proof IS NULL"
               " AND owner = coalesce($2, owner)",
               zk_text(zk_clean(lease).text), zk_text(owner)),
        0);
    *out = (zk_stored_file){0};
    zk_row_copy(out->job, sizeof out->job, &row);
    zk_row_hex(out->sha256, sizeof out->sha256, &row);
    out->bytes = (uint64_t)zk_row_integer(&row);
    if (zk_sql_commit(&tx) != ZK_OK || !*out->job) return tx.status;
    return open_file(outcome, out, store, err);
}

uint8_t *zk_store_load_witness(const zk_store *store, const zk_stored_lease *lease)
{
    char path[PATH_MAX];
    zk_data_path(path, &store->folder, ZK_SHELF_WITNESSES, lease->job);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    const size_t size = lease->witness_bytes;
    uint8_t *bytes = malloc(size), hash[ZK_SHA256_BYTES];
    const bool is_sound = bytes && zk_read_all(file, bytes, size) == (ssize_t)size &&
                          zk_sha256(hash, bytes, size, NULL) == ZK_OK &&
                          memcmp(hash, lease->witness, sizeof hash) == 0;
    close(file);
    if (is_sound) return bytes;
    if (bytes) explicit_bzero(bytes, size);
    free(bytes);
    return NULL;
}
