/* What workers fetch: keys, and the witnesses of their leases. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"

#define RANGE_UNIT "bytes="
#define DIGITS "0123456789"
#define BLOCK_BYTES ((size_t)64 << 10)

typedef struct {
    uint64_t first, end;
} byte_range;

/* Reads FIRST-LAST, FIRST- or -COUNT. Gives false for any other, which RFC 9110 lets a server ignore. */
static bool parse_range(byte_range *out, const char *header, uint64_t size)
{
    if (!header || strncmp(header, RANGE_UNIT, strlen(RANGE_UNIT)) != 0) return false;
    const char *first = header + strlen(RANGE_UNIT), *dash = first + strspn(first, DIGITS);
    if (*dash != '-' || dash[1 + strspn(dash + 1, DIGITS)] || (dash == first && !dash[1])) return false;
    uint64_t last = dash[1] ? strtoull(dash + 1, NULL, 10) : UINT64_MAX;
    if (dash == first) {
        *out = (byte_range){size - zk_min(last, size), size};
        return true;
    }
    *out = (byte_range){strtoull(first, NULL, 10), last < size ? last + 1 : size};
    return out->first <= last;
}

typedef struct {
    int file;
    uint64_t first;
} file_part;

static ssize_t read_part(void *context, uint64_t position, char *out, size_t most)
{
    const file_part *part = context;
    ssize_t got = pread(part->file, out, most, (off_t)(part->first + position));
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void close_part(void *part)
{
    close(((file_part *)part)->file);
    free(part);
}

/* Takes the file. The daemon has the kernel send a file where it can, but under TLS reads it 4 KiB at a time.
 */
static struct MHD_Response *respond_with(const zk_exchange *exchange, int file, byte_range range)
{
    struct MHD_Response *response = NULL;
    uint64_t size = range.end - range.first;
    file_part *part = exchange->shared->settings.credentials->certificate ? malloc(sizeof *part) : NULL;
    if (part) {
        *part = (file_part){file, range.first};
        response = MHD_create_response_from_callback(size, BLOCK_BYTES, read_part, part, close_part);
    } else {
        response = MHD_create_response_from_fd_at_offset64(size, file, range.first);
    }
    if (response) return response;
    free(part);
    close(file);
    return NULL;
}

static void send_file(zk_exchange *exchange, int file, uint64_t size)
{
    char place[80];
    byte_range range;
    if (!parse_range(&range, zk_header(exchange, "Range"), size)) {
        zk_reply(exchange, MHD_HTTP_OK, "application/octet-stream",
                 respond_with(exchange, file, (byte_range){0, size}));
        zk_reply_add_header(exchange, "Accept-Ranges", "bytes");
        return;
    }
    if (range.first < range.end) {
        snprintf(place, sizeof place, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, range.first, range.end - 1,
                 size);
        zk_reply(exchange, MHD_HTTP_PARTIAL_CONTENT, "application/octet-stream",
                 respond_with(exchange, file, range));
    } else {
        close(file);
        snprintf(place, sizeof place, "bytes */%" PRIu64, size);
        zk_refuse(exchange, ZK_REFUSE_BAD_RANGE, "the range has none of the file's %" PRIu64 " bytes", size);
    }
    zk_reply_add_header(exchange, "Content-Range", place);
}

static void refuse_unknown_key(zk_exchange *exchange)
{
    zk_refuse(exchange, ZK_REFUSE_UNKNOWN_KEY, "the pool has no key with the SHA-256 \"%s\"",
              exchange->subject);
}

static void redirect_to_key(zk_exchange *exchange, const uint8_t key[ZK_SHA256_BYTES])
{
    zk_stored_circuit circuit;
    if (!zk_find_circuit_of_key(&circuit, exchange, key)) return;
    if (circuit.url) {
        zk_reply_empty(exchange, MHD_HTTP_TEMPORARY_REDIRECT);
        zk_reply_add_header(exchange, "Location", circuit.url);
    } else {
        refuse_unknown_key(exchange);
    }
    zk_stored_circuit_destroy(&circuit);
}

void zk_download_key(zk_exchange *exchange)
{
    uint8_t key[ZK_SHA256_BYTES];
    if (zk_hex_decode(key, sizeof key, exchange->subject, strlen(exchange->subject), NULL) != ZK_OK) {
        refuse_unknown_key(exchange);
        return;
    }
    char path[PATH_MAX];
    zk_store_key_path(path, exchange->store, key);
    struct stat about;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && fstat(file, &about) == 0) {
        send_file(exchange, file, (uint64_t)about.st_size);
    } else if (file < 0 && errno == ENOENT) {
        redirect_to_key(exchange, key);
    } else {
        zk_error err;
        zk_fail_on_path(&err, "read", path);
        zk_refuse_for_error(exchange, &err);
        if (file >= 0) close(file);
    }
}

void zk_download_witness(zk_exchange *exchange)
{
    const char *lease = exchange->subject;
    zk_store_outcome outcome = ZK_STORE_MISSING;
    int file;
    uint64_t size;
    zk_error err;
    if (zk_is_id(lease) &&
        zk_store_open_witness(&outcome, &file, &size, exchange->store, lease, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_DONE)
        send_file(exchange, file, size);
    else
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "there is no such lease, or it has ended: drop its job");
}
