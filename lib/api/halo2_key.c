#include "lib/api/halo2_key.h"

#include <stdlib.h>

#include "lib/api/columns.h"
#include "proofs/halo2/key_file.h"

#define FIRST_PARTS_SIZE (offsetof(zkrig_halo2_key_parts, sigma_count) + sizeof(size_t))

static zk_status no_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a key");
}

/* The handle */

/* Sets the handle's `key`, `owner` and `close`. If it fails once `close` is set, that is called. */
typedef zk_status key_loader(zkrig_halo2_key *handle, const void *from, zk_error *err);

static zk_status key_new(zkrig_halo2_key **out, zkrig_engine *engine, key_loader *load, const void *from,
                         zk_error *err)
{
    zk_status status = zk_api_check_pointer(out, "out", err);
    if (status != ZK_OK) return status;
    *out = NULL;
    status = zk_api_check_engine(engine, err);
    if (status != ZK_OK) return status;
    zkrig_halo2_key *key = calloc(1, sizeof *key);
    if (!key) return no_memory(err);
    atomic_init(&key->holders, 1);
    key->engine = zk_api_hold(engine);
    status = load(key, from, err);
    if (status == ZK_OK)
        *out = key;
    else
        zkrig_halo2_key_free(key);
    return status;
}

/* All of a public constructor but its loader. */
static zkrig_status construct(zkrig_halo2_key **out, zkrig_engine *engine, key_loader *load, const void *from,
                              zkrig_error *err)
{
    zk_error reason;
    return zk_api_answer(key_new(out, engine, load, from, &reason), &reason, err);
}

void zkrig_halo2_key_free(zkrig_halo2_key *key)
{
    if (!key || zk_api_is_inherited(key->engine) || atomic_fetch_sub(&key->holders, 1) > 1) return;
    if (key->close) key->close(key->owner);
    zkrig_engine_free(key->engine);
    free(key);
}

/* From parts in memory */

typedef struct {
    zk_halo2_vkey *vkey;
    zk_column *fixed, *sigmas;
} owned_parts;

static void close_parts(void *owner)
{
    owned_parts *owned = owner;
    zk_halo2_vkey_free(owned->vkey);
    free(owned->fixed);
    free(owned->sigmas);
    free(owned);
}

static zk_status read_columns(zk_column **out, const zkrig_engine *engine, const zkrig_column *theirs,
                              size_t count, uint32_t rows, const char *name, zk_error *err)
{
    *out = calloc(zk_max(count, 1), sizeof **out);
    zk_status status = *out ? ZK_OK : no_memory(err);
    for (size_t i = 0; status == ZK_OK && i < count; i++)
        status = zk_api_read_column(&(*out)[i], engine, theirs, i, rows, name, err);
    return status;
}

static zk_status read_arrays(owned_parts *owned, const zkrig_engine *engine,
                             const zkrig_halo2_key_parts *parts, zk_error *err)
{
    const zk_halo2_circuit *circuit = &owned->vkey->circuit;
    const uint32_t rows = 1U << circuit->log_n;
    zk_status status = zk_api_check_entries(parts->g_lagrange, parts->point_count, rows, "g_lagrange", err);
    if (status == ZK_OK)
        status = zk_api_check_entries(parts->fixed, parts->fixed_count,
                                      circuit->column_counts[ZK_HALO2_FIXED], "fixed", err);
    if (status == ZK_OK)
        status =
            zk_api_check_entries(parts->sigmas, parts->sigma_count, circuit->permuted_count, "sigmas", err);
    if (status == ZK_OK)
        status = read_columns(&owned->fixed, engine, parts->fixed, parts->fixed_count, rows, "fixed", err);
    if (status == ZK_OK)
        status = read_columns(&owned->sigmas, engine, parts->sigmas, parts->sigma_count, rows, "sigmas", err);
    return status;
}

static zk_status load_parts(zkrig_halo2_key *handle, const void *theirs, zk_error *err)
{
    zkrig_halo2_key_parts parts;
    zk_status status = zk_api_read_struct(&parts, sizeof parts, FIRST_PARTS_SIZE, theirs, "parts", err);
    if (status == ZK_OK) status = zk_api_check_given(parts.verifying_key, "verifying_key", err);
    if (status != ZK_OK) return status;
    owned_parts *owned = handle->owner = calloc(1, sizeof *owned);
    if (!owned) return no_memory(err);
    handle->close = close_parts;

    status = zk_halo2_vkey_read(&owned->vkey, parts.verifying_key, parts.verifying_key_size, err);
    if (status != ZK_OK) zk_error_context(err, "verifying_key");
    if (status == ZK_OK) status = read_arrays(owned, handle->engine, &parts, err);
    handle->key = (zk_halo2_key){owned->vkey, {.memory = parts.g_lagrange}, owned->fixed, owned->sigmas};
    return status;
}

zkrig_status zkrig_halo2_key_new(zkrig_halo2_key **out, zkrig_engine *engine,
                                 const zkrig_halo2_key_parts *parts, zkrig_error *err)
{
    return construct(out, engine, load_parts, parts, err);
}

/* From a file */

static void close_file(void *owner)
{
    zk_halo2_key_close(owner);
}

static zk_status load_file(zkrig_halo2_key *handle, const void *path, zk_error *err)
{
    zk_halo2_key_file *file = NULL;
    zk_status status = zk_api_check_given(path, "path", err);
    if (status == ZK_OK) status = zk_halo2_key_open(&file, path, err);
    if (status != ZK_OK) return status;
    handle->key = file->key;
    handle->owner = file;
    handle->close = close_file;
    return ZK_OK;
}

zkrig_status zkrig_halo2_key_open(zkrig_halo2_key **out, zkrig_engine *engine, const char *path,
                                  zkrig_error *err)
{
    return construct(out, engine, load_file, path, err);
}
