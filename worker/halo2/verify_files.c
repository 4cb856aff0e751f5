#include "worker/halo2/verify_files.h"

#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/system.h"
#include "proofs/wrapping.h"

enum { KEY, INSTANCES, PROOF };

bool zk_is_halo2_vkey(const zk_key_input *key)
{
    return zk_starts_with((const char *)key->bytes, key->size, ZK_HALO2_VKEY_MAGIC) ||
           zk_is_wrapped(zk_halo2_system.name, key->bytes, key->size);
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
        status = zk_input_read(&proof, &proof_size, paths[PROOF], ZK_HALO2_MAX_PROOF_BYTES, err);
    if (status == ZK_OK)
        status = zk_input_unwrap(&proof, &proof_size, zk_halo2_system.name, paths[PROOF], err);
    if (status == ZK_OK)
        status = zk_input_named(paths[INSTANCES],
                                zk_halo2_verify(out, vkey, &instances, proof, proof_size, err), err);
    zk_halo2_instances_free(&instances);
    free(proof);
    free(json);
    return status;
}

static zk_status read_vkey(zk_halo2_vkey **out, zk_key_input *key, zk_error *err)
{
    const zk_status status = zk_input_unwrap(&key->bytes, &key->size, zk_halo2_system.name, key->path, err);
    if (status != ZK_OK) return status;
    return zk_input_named(key->path, zk_halo2_vkey_read(out, key->bytes, key->size, err), err);
}

zk_status zk_verify_halo2_files(zk_halo2_verdict *out, zk_key_input *key, const char *const *paths,
                                zk_error *err)
{
    zk_halo2_key_file *file = NULL;
    zk_halo2_vkey *vkey = NULL;
    zk_status status = key->bytes ? read_vkey(&vkey, key, err) : zk_halo2_key_open(&file, paths[KEY], err);
    if (status == ZK_OK) status = verify_with(out, file ? file->key.vkey : vkey, paths, err);
    zk_halo2_vkey_free(vkey);
    zk_halo2_key_close(file);
    return status;
}
