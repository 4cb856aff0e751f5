/* What workers fetch: keys, generators, and the witnesses of their leases. */
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"

#define RANGE_UNIT "bytes="
#define DIGITS "0123456789"
#define BLOCK_BYTES ((size_t)256 << 10)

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

/* A file is hashed as it is sent, and the last block of one that is damaged is withheld. */
typedef struct {
    zk_store *store;
    zk_stored_file stored;
    byte_range range;
    EVP_MD_CTX *digest; /* NULL if it is not checked */
    uint64_t hashed;
} transfer;

/* Catches up on what is outside the range. */
static bool hash_up_to(transfer *it, uint64_t end)
{
    char piece[16 << 10];
    while (it->hashed < end) {
        const ssize_t got =
            pread(it->stored.file, piece, zk_min(end - it->hashed, sizeof piece), (off_t)it->hashed);
        if (got <= 0 || !EVP_DigestUpdate(it->digest, piece, (size_t)got)) return false;
        it->hashed += (uint64_t)got;
    }
    return true;
}

static bool check_block(transfer *it, uint64_t offset, const char *block, size_t size)
{
    if (!hash_up_to(it, offset) || it->hashed != offset || !EVP_DigestUpdate(it->digest, block, size))
        return false;
    it->hashed += size;
    if (it->hashed < it->range.end) return true;
    uint8_t found[ZK_SHA256_BYTES];
    if (!hash_up_to(it, it->stored.bytes) || !EVP_DigestFinal_ex(it->digest, found, NULL)) return false;
    if (memcmp(found, it->stored.sha256, sizeof found) == 0) return true;
    zk_error err;
    if (zk_store_report_damage(it->store, &it->stored, &err) != ZK_OK)
        zk_log(ZK_LOG_ERROR, "a stored file is damaged: %s", err.message);
    return false;
}

static ssize_t read_block(void *context, uint64_t position, char *out, size_t most)
{
    transfer *it = context;
    const uint64_t offset = it->range.first + position;
    const ssize_t got = pread(it->stored.file, out, zk_min(most, it->range.end - offset), (off_t)offset);
    const bool is_good = got > 0 && (!it->digest || check_block(it, offset, out, (size_t)got));
    return is_good ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void end_transfer(void *context)
{
    transfer *it = context;
    close(it->stored.file);
    EVP_MD_CTX_free(it->digest);
    free(it);
}

/* Takes the file. A part of a key or a generator is not checked, as it may be a small one of gigabytes: the
 * rig checks what it has put together, and if that is wrong asks for the whole. */
static struct MHD_Response *respond_with(const zk_exchange *exchange, const zk_stored_file *stored,
                                         byte_range range)
{
    transfer *it = malloc(sizeof *it);
    if (!it) {
        close(stored->file);
        return NULL;
    }
    const uint64_t size = range.end - range.first;
    const bool is_checked = stored->job[0] || size == stored->bytes;
    *it = (transfer){exchange->store, *stored, range, .digest = is_checked ? EVP_MD_CTX_new() : NULL};
    struct MHD_Response *response = NULL;
    if (!is_checked || (it->digest && EVP_DigestInit_ex(it->digest, EVP_sha256(), NULL)))
        response = MHD_create_response_from_callback(size, zk_min(size + 1, BLOCK_BYTES), read_block, it,
                                                     end_transfer);
    if (!response) end_transfer(it);
    return response;
}

static void send_file(zk_exchange *exchange, const zk_stored_file *file)
{
    const uint64_t size = file->bytes;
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
        close(file->file);
        snprintf(place, sizeof place, "bytes */%" PRIu64, size);
        zk_refuse(exchange, ZK_REFUSE_BAD_RANGE, "the range has none of the file's %" PRIu64 " bytes", size);
    }
    zk_reply_add_header(exchange, "Content-Range", place);
}

static void serve_key(zk_exchange *exchange, const zk_stored_circuit *circuit)
{
    zk_store_outcome outcome;
    zk_stored_file file;
    zk_error err;
    if (zk_store_open_key(&outcome, &file, exchange->store, circuit, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_DONE) {
        send_file(exchange, &file);
    } else if (circuit->url) {
        zk_reply_empty(exchange, MHD_HTTP_TEMPORARY_REDIRECT);
        zk_reply_add_header(exchange, "Location", circuit->url);
    } else {
        zk_refuse(exchange, ZK_REFUSE_UNKNOWN_KEY, "the pool's copy of the key of %s is lost or damaged",
                  circuit->name);
    }
}

static zk_file_seeker owner_of(const zk_exchange *exchange)
{
    return (zk_file_seeker){.owner = exchange->principal.text};
}

void zk_download_key(zk_exchange *exchange)
{
    uint8_t key[ZK_SHA256_BYTES];
    zk_stored_circuit circuit = {0};
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_error err;
    if (zk_hex_decode(key, sizeof key, exchange->subject, strlen(exchange->subject), NULL) == ZK_OK &&
        zk_store_find_key(&outcome, &circuit, exchange->store, key, owner_of(exchange), &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_DONE)
        serve_key(exchange, &circuit);
    else
        zk_refuse(exchange, ZK_REFUSE_UNKNOWN_KEY, "the pool has no key with the SHA-256 \"%s\"",
                  exchange->subject);
    zk_stored_circuit_destroy(&circuit);
}

void zk_download_generator(zk_exchange *exchange)
{
    uint8_t hash[ZK_SHA256_BYTES];
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_stored_file file;
    zk_error err;
    if (zk_hex_decode(hash, sizeof hash, exchange->subject, strlen(exchange->subject), NULL) == ZK_OK &&
        zk_store_open_generator(&outcome, &file, exchange->store, hash, owner_of(exchange), &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_DONE)
        send_file(exchange, &file);
    else
        zk_refuse(exchange, ZK_REFUSE_UNKNOWN_GENERATOR,
                  "the pool has no good copy of a generator with the SHA-256 \"%s\"", exchange->subject);
}

void zk_download_witness(zk_exchange *exchange)
{
    const char *lease = exchange->subject;
    zk_store_outcome outcome = ZK_STORE_MISSING;
    zk_stored_file file;
    zk_error err;
    if (zk_is_id(lease) && zk_store_open_witness(&outcome, &file, exchange->store, lease,
                                                 exchange->principal.text, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_DONE)
        send_file(exchange, &file);
    else
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "there is no such lease, or it has ended: drop its job");
}
