/* Puts the practice files into a folder. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/practice.h"
#include "proofs/groth16/zkey.h"

/* A file that has another name until it is whole. */
typedef struct {
    char path[PATH_MAX], draft_path[PATH_MAX];
    int file;
} draft;

static zk_status draft_open(draft *out, const char *folder, const char *name, zk_error *err)
{
    char draft_name[64];
    snprintf(draft_name, sizeof draft_name, "%s.%d.part", name, (int)syscall(SYS_gettid));
    zk_status status = zk_path_join(out->path, sizeof out->path, folder, name, err);
    if (status == ZK_OK)
        status = zk_path_join(out->draft_path, sizeof out->draft_path, folder, draft_name, err);
    if (status != ZK_OK) return status;
    out->file = open(out->draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return out->file >= 0 ? ZK_OK
                          : zk_fail(err, ZK_E_SYSTEM, "cannot make %s: %s", out->draft_path, strerror(errno));
}

/* Keeps the file if all has gone well so far, and removes it otherwise. */
static zk_status draft_close(const draft *it, zk_status status, zk_error *err)
{
    if (it->file < 0) return status;
    bool closed = close(it->file) == 0;
    if (status == ZK_OK && (!closed || rename(it->draft_path, it->path) != 0))
        status = zk_fail(err, ZK_E_SYSTEM, "cannot write %s: %s", it->path, strerror(errno));
    if (status != ZK_OK) unlink(it->draft_path);
    return status;
}

static zk_status export_vkey(const char *folder, const char *zkey_path, zk_error *err)
{
    char path[PATH_MAX], *json = NULL;
    zk_groth16_key *key = NULL;
    zk_groth16_vkey vkey = {0};
    zk_status status = zk_path_join(path, sizeof path, folder, ZK_PRACTICE_VKEY, err);
    if (status == ZK_OK) status = zk_zkey_open(&key, zkey_path, err);
    if (status == ZK_OK) status = zk_groth16_key_read_vkey(&vkey, key, err);
    if (status == ZK_OK) status = zk_groth16_vkey_to_json(&json, &vkey, err);
    if (status == ZK_OK) status = zk_file_write(path, json, strlen(json), err);
    free(json);
    free(vkey.ic);
    zk_groth16_key_close(key);
    return status;
}

/* Real circuits' files have these names too. */
static zk_status check_folder(const char *folder, zk_error *err)
{
    static const char *const names[] = {ZK_PRACTICE_ZKEY, ZK_PRACTICE_WTNS, ZK_PRACTICE_VKEY};
    for (size_t i = 0; i < ZK_COUNT_OF(names); i++) {
        char path[PATH_MAX];
        zk_status status = zk_path_join(path, sizeof path, folder, names[i], err);
        if (status != ZK_OK) return status;
        if (!zk_file_exists(path)) continue;
        if (i == 0 && zk_practice_is_key(path)) break;
        return zk_fail(err, ZK_E_SETTING,
                       "--save would replace %s, which may be another circuit's: name another folder", path);
    }
    return ZK_OK;
}

zk_status zk_practice_save(const char *folder, zk_practice_shape shape, const zk_host *host,
                           const zk_practice_watcher *watcher, zk_error *err)
{
    draft key = {.file = -1}, witness = {.file = -1};
    zk_status status = zk_folder_make(folder, err);
    if (status == ZK_OK) status = check_folder(folder, err);
    if (status == ZK_OK) status = draft_open(&key, folder, ZK_PRACTICE_ZKEY, err);
    if (status == ZK_OK) status = draft_open(&witness, folder, ZK_PRACTICE_WTNS, err);
    if (status == ZK_OK) status = zk_practice_write(key.file, witness.file, shape, host, watcher, err);
    if (status == ZK_OK) status = export_vkey(folder, key.draft_path, err);
    return draft_close(&witness, draft_close(&key, status, err), err);
}
