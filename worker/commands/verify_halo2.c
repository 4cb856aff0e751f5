#include "worker/commands/verify_halo2.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "core/sys/file.h"
#include "core/sys/source.h"

enum { KEY, INSTANCES, PROOF };

bool zk_is_halo2_vkey(const char *path)
{
    struct stat about;
    zk_source source;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || zk_source_open(&source, path, NULL) != ZK_OK)
        return false;
    char magic[sizeof ZK_HALO2_VKEY_MAGIC - 1];
    const bool is = zk_source_read(magic, &source, 0, sizeof magic, NULL) == ZK_OK &&
                    memcmp(magic, ZK_HALO2_VKEY_MAGIC, sizeof magic) == 0;
    zk_source_close(&source);
    return is;
}

static zk_status named(const char *path, zk_status status, zk_error *err)
{
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return status;
}

zk_status zk_verify_halo2_files(zk_halo2_verdict *out, const char *const *paths, zk_error *err)
{
    static const size_t limits[] = {
        [KEY] = ZK_HALO2_MAX_VKEY_BYTES,
        [INSTANCES] = ZK_HALO2_MAX_INSTANCES_BYTES,
        [PROOF] = ZK_HALO2_MAX_PROOF_BYTES,
    };
    uint8_t *bytes[ZK_COUNT_OF(limits)] = {0};
    size_t sizes[ZK_COUNT_OF(limits)] = {0};
    zk_halo2_vkey *vkey = NULL;
    zk_halo2_instances instances = {0};
    zk_status status = ZK_OK;
    for (size_t i = 0; status == ZK_OK && i < ZK_COUNT_OF(limits); i++)
        status = zk_file_read(&bytes[i], &sizes[i], strcmp(paths[i], "-") == 0 ? "/dev/stdin" : paths[i],
                              limits[i], err);
    if (status == ZK_OK)
        status = named(paths[KEY], zk_halo2_vkey_read(&vkey, bytes[KEY], sizes[KEY], err), err);
    if (status == ZK_OK) {
        status = zk_halo2_instances_from_json(&instances, bytes[INSTANCES], sizes[INSTANCES], err);
        if (status == ZK_OK) status = zk_halo2_verify(out, vkey, &instances, bytes[PROOF], sizes[PROOF], err);
        status = named(paths[INSTANCES], status, err);
    }
    zk_halo2_instances_free(&instances);
    zk_halo2_vkey_free(vkey);
    for (size_t i = 0; i < ZK_COUNT_OF(limits); i++) free(bytes[i]);
    return status;
}
