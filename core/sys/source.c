#include "core/sys/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"

/* A very long name loses its start, so that a message keeps its reason. */
static void set_name(zk_source *source, const char *name)
{
    size_t length = strlen(name), cut = length - zk_min(length, sizeof source->name - sizeof "...");
    snprintf(source->name, sizeof source->name, "%s%s", cut ? "..." : "", name + cut);
}

zk_status zk_source_open(zk_source *out, const char *path, zk_error *err)
{
    bool is_dash = strcmp(path, "-") == 0;
    *out = (zk_source){0};
    set_name(out, is_dash ? "standard input" : path);
    out->file = zk_path_open(is_dash ? "/dev/stdin" : path, O_RDONLY);

    struct stat about = {0};
    const char *fault = NULL;
    if (out->file < 0 || fstat(out->file, &about) != 0)
        fault = strerror(errno);
    else if (S_ISDIR(about.st_mode))
        fault = strerror(EISDIR);
    else if (S_ISCHR(about.st_mode) && isatty(out->file))
        fault = "it is a terminal; name a file, or pipe one in";
    if (fault) {
        zk_source_close(out);
        return zk_fail(err, ZK_E_SYSTEM, "cannot read %s: %s", out->name, fault);
    }
    /* Standard input starts where its last reader stopped. */
    out->is_stream = !S_ISREG(about.st_mode) || (is_dash && lseek(out->file, 0, SEEK_CUR) != 0);
    out->size = out->is_stream ? UINT64_MAX : (uint64_t)about.st_size;
    return ZK_OK;
}

bool zk_source_open_regular(zk_source *out, const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && zk_source_open(out, path, NULL) == ZK_OK;
}

zk_source zk_source_of_memory(const void *memory, uint64_t size, const char *name)
{
    zk_source source = {.file = -1, .memory = memory, .size = size};
    set_name(&source, name);
    return source;
}

void zk_source_close(zk_source *source)
{
    if (source->file >= 0) close(source->file);
    source->file = -1;
}

static zk_status fail_at_end(uint64_t end, uint64_t wanted, zk_error *err)
{
    if (end == 0) return zk_fail(err, ZK_E_INPUT, "it is empty");
    return zk_fail(err, ZK_E_INPUT,
                   "it is cut short: it ends after %" PRIu64 " bytes, of %" PRIu64 " or more", end, wanted);
}

static zk_status fail_to_read(uint64_t offset, zk_error *err)
{
    return zk_fail(err, ZK_E_SYSTEM, "cannot read byte %" PRIu64 ": %s", offset, strerror(errno));
}

zk_status zk_source_read(void *out, const zk_source *source, uint64_t offset, uint64_t size, zk_error *err)
{
    if (offset > source->size || size > source->size - offset)
        return fail_at_end(source->size, offset + size, err);
    if (source->file < 0) {
        if (size > 0) memcpy(out, source->memory + offset, size);
        return ZK_OK;
    }
    for (uint64_t done = 0; done < size;) {
        ssize_t got = pread(source->file, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (got == 0) return zk_fail(err, ZK_E_INPUT, "it was cut short while it was in use");
        if (got < 0 && errno != EINTR) return fail_to_read(offset + done, err);
        if (got > 0) done += (uint64_t)got;
    }
    return ZK_OK;
}

static zk_status read_stream(uint8_t *out, zk_source *source, uint64_t size, zk_error *err)
{
    const uint64_t end = source->position + size;
    const ssize_t got = zk_read_all(source->file, out, size);
    if (got < 0) return fail_to_read(source->position, err);
    source->position += (uint64_t)got;
    return source->position == end ? ZK_OK : fail_at_end(source->position, end, err);
}

zk_status zk_source_read_on(void *out, zk_source *source, uint64_t offset, uint64_t size, zk_error *err)
{
    if (!source->is_stream) return zk_source_read(out, source, offset, size, err);
    uint8_t skipped[4096];
    zk_status status = ZK_OK;
    while (status == ZK_OK && source->position < offset)
        status = read_stream(skipped, source, zk_min(offset - source->position, sizeof skipped), err);
    return status == ZK_OK ? read_stream(out, source, size, err) : status;
}

zk_status zk_extent_read(void *out, zk_extent extent, uint64_t at, uint64_t size, zk_error *err)
{
    if (!extent.file) {
        if (size > 0) memcpy(out, (const uint8_t *)extent.memory + extent.offset + at, size);
        return ZK_OK;
    }
    const zk_status status = zk_source_read(out, extent.file, extent.offset + at, size, err);
    if (status != ZK_OK) zk_error_context(err, "%s", extent.file->name);
    return status;
}
