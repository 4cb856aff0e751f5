#include "worker/halo2/verify_files.h"

#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/system.h"
#include "proofs/wrapping.h"
#include "worker/input_files.h"

enum { KEY, INSTANCES, PROOF };

typedef enum { NOT_HALO2, VERIFYING_KEY, PROVING_KEY } key_kind;

static key_kind kind_of(const char *path)
{
    char start[ZK_PEEK_BYTES], in_hex[2 * sizeof ZK_HALO2_VKEY_MAGIC] = "\"";
    const size_t size = zk_peek(start, path);
    zk_hex_encode(in_hex + 1, ZK_HALO2_VKEY_MAGIC, strlen(ZK_HALO2_VKEY_MAGIC));
    if (zk_starts_with(start, size, ZK_HALO2_KEY_MAGIC)) return PROVING_KEY;
    return zk_starts_with(start, size, ZK_HALO2_VKEY_MAGIC) || zk_is_text_with(start, size, in_hex)
               ? VERIFYING_KEY
               : NOT_HALO2;
}

bool zk_is_halo2_key(const char *path)
{
    return kind_of(path) != NOT_HALO2;
}

static zk_status verify_with(zk_halo2_verdict *out, const zk_halo2_vkey *vkey, const char *const *paths,
                             zk_error *err)
{
    uint8_t *json, *proof = NULL;
    size_t json_size, proof_size;
    zk_halo2_instances instances = {0};
    zk_status status = zk_input_read(&json, &json_size, paths[INSTANCES], ZK_HALO2_MAX_INSTANCES_BYTES, err);
    if (status == ZK_OK)
        status = zk_input_named(paths[INSTANCES],
                                zk_halo2_instances_from_json(&instances, json, json_size, err), err);
    if (status == ZK_OK)
        status = zk_input_unwrap(&proof, &proof_size, zk_halo2_system.name, paths[PROOF],
                                 ZK_HALO2_MAX_PROOF_BYTES, err);
    if (status == ZK_OK)
        status = zk_input_named(paths[INSTANCES],
                                zk_halo2_verify(out, vkey, &instances, proof, proof_size, err), err);
    zk_halo2_instances_free(&instances);
    free(proof);
    free(json);
    return status;
}

static zk_status read_vkey(zk_halo2_vkey **out, const char *path, zk_error *err)
{
    uint8_t *bytes;
    size_t size;
    zk_status status =
        zk_input_unwrap(&bytes, &size, zk_halo2_system.name, path, ZK_HALO2_MAX_VKEY_BYTES, err);
    if (status == ZK_OK) status = zk_input_named(path, zk_halo2_vkey_read(out, bytes, size, err), err);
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
