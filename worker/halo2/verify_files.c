#include "worker/halo2/verify_files.h"

#include <stdlib.h>

#include "core/sys/file.h"
#include "core/sys/text.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/wrapping.h"

enum { KEY, INSTANCES, PROOF };

typedef enum { NOT_HALO2, VERIFYING_KEY, PROVING_KEY } key_kind;

static key_kind kind_of(const char *path)
{
    zk_source source;
    if (!zk_source_open_regular(&source, path)) return NOT_HALO2;
    char start[256];
    const size_t size = zk_min(source.size, sizeof start);
    const bool is_read = !source.is_stream && zk_source_read(start, &source, 0, size, NULL) == ZK_OK;
    zk_source_close(&source);
    if (!is_read) return NOT_HALO2;
    if (zk_starts_with(start, size, ZK_HALO2_KEY_MAGIC)) return PROVING_KEY;
    return zk_starts_with(start, size, ZK_HALO2_VKEY_MAGIC) || zk_halo2_starts_wrapped_vkey(start, size)
               ? VERIFYING_KEY
               : NOT_HALO2;
}

bool zk_is_halo2_key(const char *path)
{
    return kind_of(path) != NOT_HALO2;
}

static zk_status named(const char *path, zk_status status, zk_error *err)
{
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return status;
}

static zk_status read_file(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err)
{
    return zk_file_read(bytes, size, strcmp(path, "-") == 0 ? "/dev/stdin" : path, most, err);
}

/* A file of bytes, or of those in JSON. */
static zk_status read_bytes(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err)
{
    zk_status status = read_file(bytes, size, path, most, err);
    if (status != ZK_OK || !zk_halo2_is_text(*bytes, *size)) return status;
    uint8_t *text = *bytes;
    status = zk_halo2_unwrap(bytes, size, text, *size, err);
    free(text);
    return named(path, status, err);
}

static zk_status verify_with(zk_halo2_verdict *out, const zk_halo2_vkey *vkey, const char *const *paths,
                             zk_error *err)
{
    uint8_t *json, *proof = NULL;
    size_t json_size, proof_size;
    zk_halo2_instances instances = {0};
    zk_status status = read_file(&json, &json_size, paths[INSTANCES], ZK_HALO2_MAX_INSTANCES_BYTES, err);
    if (status == ZK_OK)
        status = named(paths[INSTANCES], zk_halo2_instances_from_json(&instances, json, json_size, err), err);
    if (status == ZK_OK)
        status = read_bytes(&proof, &proof_size, paths[PROOF], ZK_HALO2_MAX_PROOF_BYTES, err);
    if (status == ZK_OK)
        status = named(paths[INSTANCES], zk_halo2_verify(out, vkey, &instances, proof, proof_size, err), err);
    zk_halo2_instances_free(&instances);
    free(proof);
    free(json);
    return status;
}

static zk_status read_vkey(zk_halo2_vkey **out, const char *path, zk_error *err)
{
    uint8_t *bytes;
    size_t size;
    zk_status status = read_bytes(&bytes, &size, path, ZK_HALO2_MAX_VKEY_BYTES, err);
    if (status == ZK_OK) status = named(path, zk_halo2_vkey_read(out, bytes, size, err), err);
    free(bytes);
    return status;
}

zk_status zk_verify_halo2_files(zk_halo2_verdict *out, const char *const *paths, zk_error *err)
{
    zk_halo2_key_file *file = NULL;
    zk_halo2_vkey *vkey = NULL;
    zk_status status = kind_of(paths[KEY]) == PROVING_KEY ? zk_halo2_key_open(&file, paths[KEY], err)
                                                          : read_vkey(&vkey, paths[KEY], err);
    if (status == ZK_OK) status = verify_with(out, file ? file->key.vkey : vkey, paths, err);
    zk_halo2_vkey_free(vkey);
    zk_halo2_key_close(file);
    return status;
}
