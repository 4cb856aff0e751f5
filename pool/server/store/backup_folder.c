#include "pool/server/store/backup_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/store/file_tree.h"

#define SUMS_FILE "SHA256SUMS"
#define TITLE "zkrig pool backup "
enum { VERSION = 1, HASH_DIGITS = 2 * ZK_SHA256_BYTES };

const zk_shelf zk_backup_shelves[] = {ZK_SHELF_KEYS, ZK_SHELF_GENERATORS, ZK_SHELF_WITNESSES};

zk_status zk_backup_make_shelves(const char *folder, zk_error *err)
{
    for (size_t i = 0; i < ZK_COUNT_OF(zk_backup_shelves); i++) {
        const zk_path path = zk_path_in(folder, zk_shelf_name(zk_backup_shelves[i]));
        if (mkdir(path.text, 0700) != 0) return zk_fail_on_path(err, "make the folder", path.text);
    }
    return ZK_OK;
}

/* Sealing */

typedef struct {
    const char *folder;
    const char *shelf; /* whose files are being listed, or "" for the top */
    FILE *sums;
    zk_backup_size *size;
    zk_canceller canceller;
} listing;

static zk_status list_file(void *context, const char *name, zk_error *err)
{
    const listing *it = context;
    if (strcmp(name, SUMS_FILE) == 0) return ZK_OK;
    const zk_path inner = *it->shelf ? zk_path_in(it->shelf, name) : zk_path_of(name);
    zk_file_digest digest;
    const zk_status status =
        zk_file_hash(&digest, zk_path_in(it->folder, inner.text).text, it->canceller, err);
    if (status != ZK_OK) return status;
    if (strcspn(name, ".") == HASH_DIGITS && strncmp(name, digest.sha256, HASH_DIGITS) != 0)
        zk_log(ZK_LOG_WARNING, "the pool's %s is damaged, and so is the backup's copy: upload it again",
               inner.text);
    fprintf(it->sums, "%s  %s\n", digest.sha256, inner.text);
    it->size->files++;
    it->size->bytes += digest.bytes;
    return ZK_OK;
}

static zk_status write_header(const char *folder, const zk_backup_header *header, zk_error *err)
{
    char text[128];
    snprintf(text, sizeof text, TITLE "%d\nbegan %" PRId64 "\nfiles %" PRIu64 "\n", VERSION, header->began_at,
             header->files);
    const zk_path path = zk_path_in(folder, ZK_BACKUP_HEADER_FILE);
    const zk_status status = zk_file_write(path.text, text, strlen(text), err);
    if (status == ZK_OK) chmod(path.text, 0600);
    return status;
}

zk_status zk_backup_seal(zk_backup_size *size, const char *folder, int64_t began_at, zk_canceller canceller,
                         zk_error *err)
{
    const zk_path path = zk_path_in(folder, SUMS_FILE);
    listing it = {folder, "", fopen(path.text, "wxe"), size, canceller};
    if (!it.sums) return zk_fail_on_path(err, "write", path.text);
    fchmod(fileno(it.sums), 0600);

    zk_status status = zk_folder_each_file(folder, list_file, &it, err);
    for (size_t i = 0; i < ZK_COUNT_OF(zk_backup_shelves) && status == ZK_OK; i++) {
        it.shelf = zk_shelf_name(zk_backup_shelves[i]);
        status = zk_folder_each_file(zk_path_in(folder, it.shelf).text, list_file, &it, err);
    }
    it.shelf = "";
    if (status == ZK_OK) status = write_header(folder, &(zk_backup_header){began_at, size->files}, err);
    if (status == ZK_OK) status = list_file(&it, ZK_BACKUP_HEADER_FILE, err);

    const bool is_whole = !ferror(it.sums);
    if ((fclose(it.sums) != 0 || !is_whole) && status == ZK_OK)
        return zk_fail_on_path(err, "write", path.text);
    return status;
}

/* Reading */

static zk_status fail_damaged(zk_error *err, const char *backup, const char *file, const char *fault)
{
    return zk_fail(err, ZK_E_INPUT, "the backup %s is damaged: %s %s; copy it again, or restore another",
                   backup, file, fault);
}

/* Reads a line that is the label and a number. Gives -1 for any other. */
static int64_t read_field(char **lines, const char *label)
{
    const char *line = strsep(lines, "\n");
    uint64_t value;
    const bool is_sound = line && *lines && zk_starts_with(line, strlen(line), label) &&
                          zk_parse_unsigned(&value, line + strlen(label), 0, INT64_MAX, NULL) == ZK_OK;
    return is_sound ? (int64_t)value : -1;
}

zk_status zk_backup_read_header(zk_backup_header *out, const char *backup, zk_error *err)
{
    const zk_path path = zk_path_in(backup, ZK_BACKUP_HEADER_FILE);
    if (!zk_file_exists(path.text))
        return zk_fail(err, ZK_E_SETTING,
                       "%s is no backup, or not a whole one: it has no " ZK_BACKUP_HEADER_FILE
                       "; give a folder that zkrig backup made",
                       backup);
    uint8_t *text;
    size_t size;
    const zk_status status = zk_file_read(&text, &size, path.text, 4096, err);
    if (status != ZK_OK) return status;
    char *lines = (char *)text;
    const int64_t version = read_field(&lines, TITLE);
    const int64_t began_at = read_field(&lines, "began ");
    const int64_t files = read_field(&lines, "files ");
    free(text);
    if (version > VERSION)
        return zk_fail(err, ZK_E_SETTING,
                       "the backup %s has version %" PRId64
                       ", and this zkrig knows up to %d; use a newer zkrig",
                       backup, version, VERSION);
    if (version < 1 || began_at < 0 || files < 0)
        return fail_damaged(err, backup, ZK_BACKUP_HEADER_FILE, "is malformed");
    *out = (zk_backup_header){began_at, (uint64_t)files};
    return ZK_OK;
}

/* Whether it names a file at the top of a backup or on one of its shelves, and so none outside it. */
static bool is_inner_path(const char *path)
{
    for (size_t i = 0; i < ZK_COUNT_OF(zk_backup_shelves); i++) {
        const char *shelf = zk_shelf_name(zk_backup_shelves[i]);
        if (zk_starts_with(path, strlen(path), shelf) && path[strlen(shelf)] == '/')
            return zk_name_is_plain(path + strlen(shelf) + 1);
    }
    return zk_name_is_plain(path);
}

static zk_status unpack_file(zk_backup_size *size, const char *folder, const char *backup, char *line,
                             zk_canceller canceller, zk_error *err)
{
    line[strcspn(line, "\n")] = '\0';
    const char *inner = line + HASH_DIGITS + 2;
    if (strlen(line) < HASH_DIGITS + 2 || !is_inner_path(inner))
        return fail_damaged(err, backup, SUMS_FILE, "has a malformed line");
    const zk_path copy = zk_path_in(folder, inner);
    if (zk_file_exists(copy.text)) return fail_damaged(err, backup, inner, "is listed twice");

    zk_file_digest digest;
    zk_status status = zk_file_copy(copy.text, zk_path_in(backup, inner).text, canceller, err);
    if (status == ZK_OK && !zk_file_exists(copy.text)) return fail_damaged(err, backup, inner, "is missing");
    if (status == ZK_OK) status = zk_file_hash(&digest, copy.text, canceller, err);
    if (status != ZK_OK) return status;
    if (strncmp(line, digest.sha256, HASH_DIGITS) != 0)
        return fail_damaged(err, backup, inner, "has been changed or cut short");
    size->files++;
    size->bytes += digest.bytes;
    return ZK_OK;
}

zk_status zk_backup_unpack(zk_backup_size *size, const char *folder, const char *backup,
                           const zk_backup_header *header, zk_canceller canceller, zk_error *err)
{
    const zk_path path = zk_path_in(backup, SUMS_FILE);
    if (!zk_file_exists(path.text)) return fail_damaged(err, backup, SUMS_FILE, "is missing");
    FILE *sums = fopen(path.text, "re");
    if (!sums) return zk_fail_on_path(err, "read", path.text);
    zk_status status = ZK_OK;
    for (char line[512]; status == ZK_OK && fgets(line, sizeof line, sums);)
        status = unpack_file(size, folder, backup, line, canceller, err);
    if (status == ZK_OK && ferror(sums)) status = zk_fail_on_path(err, "read", path.text);
    fclose(sums);
    if (status != ZK_OK) return status;
    /* The header is listed too, so its count has been checked if its copy is there. */
    if (unlink(zk_path_in(folder, ZK_BACKUP_HEADER_FILE).text) != 0 || size->files != header->files + 1)
        return fail_damaged(err, backup, SUMS_FILE, "has lost lines");
    return ZK_OK;
}
