#include "worker/groth16/verify_files.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/sys/log.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/verify_json.h"
#include "proofs/groth16/zkey.h"

enum { KEY, SIGNALS, PROOF };

/* The caller frees out->text either way. */
static zk_status read_document(zk_document *out, const char *path, zk_error *err)
{
    uint8_t *bytes;
    const zk_status status = zk_input_read(&bytes, &out->length, path, ZK_GROTH16_MAX_JSON_BYTES, err);
    out->name = zk_input_name(path);
    out->text = (const char *)bytes;
    return status;
}

/* A part of a chunked key counts, so that it is named whatever its size, and so does the name that its parts
 * share. A pipe is not looked into, as that would take from it. */
static bool is_zkey(const char *path)
{
    struct stat about;
    zk_source source;
    if (stat(path, &about) != 0) return fnmatch("*.zkey", path, 0) == 0;
    if (!zk_source_open_regular(&source, path)) return false;
    char magic[2];
    bool is = zk_source_read(magic, &source, 0, sizeof magic, NULL) == ZK_OK &&
              memcmp(magic, "zk", sizeof magic) == 0;
    zk_source_close(&source);
    return is;
}

zk_status zk_read_key_input(zk_key_input *out, const char *path, zk_error *err)
{
    *out = (zk_key_input){.path = path};
    return is_zkey(path) ? ZK_OK
                         : zk_input_read(&out->bytes, &out->size, path, ZK_GROTH16_MAX_JSON_BYTES, err);
}

static zk_status load_verifier(zk_groth16_verifier **out, const zk_key_input *key, zk_error *err)
{
    if (key->bytes)
        return zk_groth16_verifier_of_json(
            out, (zk_document){zk_input_name(key->path), (const char *)key->bytes, key->size}, err);
    zk_groth16_key *zkey;
    zk_status status = zk_zkey_open(&zkey, key->path, err);
    if (status == ZK_OK) status = zk_groth16_verifier_of_key(out, zkey, err);
    zk_groth16_key_close(zkey);
    return status;
}

zk_status zk_verify_files(zk_groth16_verdict *out, const zk_key_input *key, const char *const *paths,
                          zk_error *err)
{
    zk_groth16_verifier *verifier = NULL;
    zk_document signals = {0}, proof = {0};
    zk_status status = load_verifier(&verifier, key, err);
    if (status == ZK_OK && zk_groth16_verifier_is_forgeable(verifier))
        zk_log(ZK_LOG_WARNING, "%s: %s", zk_input_name(paths[KEY]), ZK_GROTH16_FORGEABLE);
    if (status == ZK_OK) status = read_document(&signals, paths[SIGNALS], err);
    if (status == ZK_OK) status = read_document(&proof, paths[PROOF], err);
    if (status == ZK_OK) status = zk_groth16_verify_json(out, verifier, signals, proof, err);
    free((void *)proof.text);
    free((void *)signals.text);
    zk_groth16_verifier_free(verifier);
    return status;
}
