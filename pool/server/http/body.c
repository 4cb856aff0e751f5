#include "pool/server/http/body.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "core/sys/text.h"

#define ROOM_CHECK_BYTES ((uint64_t)1 << 20) /* others fill the disk too */

static bool refuse_size(zk_exchange *exchange)
{
    return zk_refuse(exchange, ZK_REFUSE_TOO_LARGE,
                     "the body is larger than the limit of %s: check that it is the right file",
                     zk_bytes_text(exchange->body_limit).text);
}

void zk_body_drop(zk_exchange *exchange)
{
    zk_upload_free(exchange->body);
    exchange->body = NULL;
}

bool zk_body_restart(zk_exchange *exchange, uint64_t limit)
{
    zk_error err;
    zk_body_drop(exchange);
    exchange->body_limit = limit;
    exchange->received = 0;
    return zk_store_begin_upload(&exchange->body, exchange->store, &err) == ZK_OK ||
           zk_refuse_for_error(exchange, &err);
}

bool zk_body_expect(zk_exchange *exchange, uint64_t limit)
{
    uint64_t length = zk_body_length(exchange);
    exchange->body_limit = limit;
    if (length == 0) return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "the request has no body: send one");
    if (length == UINT64_MAX) length = 0;
    if (length > limit) return refuse_size(exchange);
    return zk_require_room(exchange, length) && zk_body_restart(exchange, limit);
}

static bool write_piece(zk_exchange *exchange, const void *piece, size_t size)
{
    zk_error err;
    if (!exchange->body) return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "this request takes no body");
    if (exchange->received > exchange->body_limit) return refuse_size(exchange);
    bool is_check_due = exchange->received % ROOM_CHECK_BYTES < size;
    if (is_check_due && !zk_require_room(exchange, size)) return false;
    return zk_upload_write(exchange->body, piece, size, &err) == ZK_OK || zk_refuse_for_error(exchange, &err);
}

bool zk_body_add(zk_exchange *exchange, const void *piece, size_t size)
{
    exchange->received += size;
    if (!exchange->status && write_piece(exchange, piece, size)) return true;
    zk_body_drop(exchange);
    return false;
}

bool zk_body_seal(zk_exchange *exchange)
{
    zk_error err;
    return zk_upload_seal(exchange->body, &err) == ZK_OK || zk_refuse_for_error(exchange, &err);
}

bool zk_body_require_hash(zk_exchange *exchange, const uint8_t expected[ZK_SHA256_BYTES], const char *what)
{
    const uint8_t *hash = zk_upload_sha256(exchange->body);
    char found[2 * ZK_SHA256_BYTES + 1], stated[sizeof found];
    return memcmp(hash, expected, ZK_SHA256_BYTES) == 0 ||
           zk_refuse(exchange, ZK_REFUSE_WRONG_HASH,
                     "%s's SHA-256 is %s, expected %s: check both, and send it again", what,
                     zk_hex_encode(found, hash, ZK_SHA256_BYTES),
                     zk_hex_encode(stated, expected, ZK_SHA256_BYTES));
}

bool zk_body_read_object(zk_json *out, zk_exchange *exchange)
{
    uint8_t *text;
    size_t size;
    zk_error err;
    *out = (zk_json){0};
    zk_status status = zk_file_read(&text, &size, zk_upload_path(exchange->body), exchange->body_limit, &err);
    if (status == ZK_OK) status = zk_json_read_object(out, (const char *)text, size, &err);
    free(text);
    return status == ZK_OK || zk_refuse_body(exchange, ZK_REFUSE_BAD_REQUEST, "the body", &err);
}
