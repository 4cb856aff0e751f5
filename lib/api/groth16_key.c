#include "lib/api/groth16_key.h"

#include <stdlib.h>

#include "core/sys/text.h"
#include "lib/api/bases.h"
#include "proofs/groth16/zkey.h"

#define FIRST_PARTS_SIZE (offsetof(zkrig_groth16_key_parts, committed_wire_count) + sizeof(size_t))
#define FIRST_SHAPE_SIZE (offsetof(zkrig_groth16_shape, commitments) + sizeof(size_t))

zk_status zk_api_check_groth16_key(const zkrig_groth16_key *key, zk_error *err)
{
    const zk_status status = zk_api_check_pointer(key, "key", err);
    return status == ZK_OK ? zk_api_check_engine(key->engine, err) : status;
}

static zk_status check_parts(const zkrig_groth16_key_parts *parts, zk_error *err)
{
    if (!parts->path == !parts->bytes)
        return zk_fail(err, ZK_E_MISUSE, "%s of path and bytes are set, expected one",
                       parts->path ? "both" : "neither");
    if (parts->committed_wire_count == 0) return ZK_OK;
    const zk_status status = zk_api_check_given(parts->committed_wires, "committed_wires", err);
    return status == ZK_OK ? zk_api_check_given(parts->verifying_key, "verifying_key", err) : status;
}

/* A key that says what it is needs nothing beside it. */
static zk_status open_file(zk_groth16_key **out, const zkrig_groth16_key_parts *parts, zk_error *err)
{
    zk_source source = zk_source_of_memory(parts->bytes, parts->byte_count, "the key");
    if (parts->path && zk_source_open(&source, parts->path, err) != ZK_OK) return ZK_E_SYSTEM;
    char start[sizeof ZK_GNARK_KEY_MAGIC];
    const size_t size = source.is_stream ? 0 : zk_min(source.size, sizeof start);
    const bool is_for_pool = zk_source_read(start, &source, 0, size, NULL) == ZK_OK &&
                             zk_starts_with(start, size, ZK_GNARK_KEY_MAGIC);
    if (is_for_pool && !parts->verifying_key) return zk_gnark_key_open(out, source, NULL, err);
    if (!parts->verifying_key) return zk_zkey_open_source(out, source, err);
    const zk_gnark_key_extras extras = {parts->verifying_key, parts->verifying_key_size,
                                        parts->committed_wires, parts->committed_wire_count};
    return zk_gnark_key_open(out, source, &extras, err);
}

static void destroy(zkrig_groth16_key *key)
{
    for (size_t i = 0; i < ZK_COUNT_OF(key->bases); i++) zkrig_bases_free(key->bases[i]);
    zk_prover_close(key->prover);
    zk_groth16_key_close(key->key);
    zkrig_engine_free(key->engine);
    free(key);
}

static zk_status key_open(zkrig_groth16_key **out, zkrig_engine *engine,
                          const zkrig_groth16_key_parts *theirs, zk_error *err)
{
    zk_status status = zk_api_check_pointer(out, "out", err);
    if (status != ZK_OK) return status;
    *out = NULL;
    zkrig_groth16_key_parts parts;
    status = zk_api_check_engine(engine, err);
    if (status == ZK_OK)
        status = zk_api_read_struct(&parts, sizeof parts, FIRST_PARTS_SIZE, theirs, "parts", err);
    if (status == ZK_OK) status = check_parts(&parts, err);
    if (status != ZK_OK) return status;

    zkrig_groth16_key *handle = malloc(sizeof *handle);
    if (!handle) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a key");
    *handle = (zkrig_groth16_key){zk_api_hold(engine), .lock = PTHREAD_MUTEX_INITIALIZER};
    status = open_file(&handle->key, &parts, err);
    if (status == ZK_OK)
        status = zk_prover_open_on(&handle->prover, handle->key, &(zk_prover_settings){0},
                                   zk_api_executor(engine), err);
    if (status == ZK_OK)
        *out = handle;
    else
        destroy(handle);
    return status;
}

zkrig_status zkrig_groth16_key_open(zkrig_groth16_key **out, zkrig_engine *engine,
                                    const zkrig_groth16_key_parts *parts, zkrig_error *err)
{
    zk_error reason;
    return zk_api_answer(key_open(out, engine, parts, &reason), &reason, err);
}

void zkrig_groth16_key_free(zkrig_groth16_key *key)
{
    if (key && !zk_api_is_inherited(key->engine)) destroy(key);
}

zkrig_status zkrig_groth16_key_shape(const zkrig_groth16_key *key, zkrig_groth16_shape *shape,
                                     zkrig_error *err)
{
    zk_error reason;
    zkrig_groth16_shape theirs;
    zk_status status = zk_api_check_groth16_key(key, &reason);
    if (status == ZK_OK)
        status = zk_api_read_struct(&theirs, sizeof theirs, FIRST_SHAPE_SIZE, shape, "shape", &reason);
    if (status == ZK_OK) {
        const zk_groth16_header *header = zk_groth16_header_of(key->key);
        *shape = (zkrig_groth16_shape){shape->size,
                                       zk_api_public_group(header->curve->g1),
                                       zk_api_public_group(header->curve->g2),
                                       header->wires,
                                       header->signals,
                                       header->rows,
                                       header->commitments};
    }
    return zk_api_answer(status, &reason, err);
}
