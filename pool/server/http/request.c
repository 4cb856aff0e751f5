/* Reading a request's headers and query. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/sys/text.h"
#include "pool/server/http/exchange.h"
#include "pool/server/http/waiters.h"

#define JSON_TYPE "application/json"

const char *zk_header(const zk_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

const char *zk_query(const zk_exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_GET_ARGUMENT_KIND, name);
}

bool zk_query_integer(int64_t *out, zk_exchange *exchange, const char *name, int64_t least, int64_t most)
{
    const char *text = zk_query(exchange, name);
    if (!text) return true;
    bool is_negative = *text == '-';
    uint64_t size = 0;
    bool is_number = zk_parse_unsigned(&size, text + is_negative, 0, INT64_MAX, NULL) == ZK_OK;
    int64_t value = is_negative ? -(int64_t)size : (int64_t)size;
    if (!is_number || value < least || value > most)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "%s is \"%s\": expected an integer from %" PRId64 " to %" PRId64, name,
                         zk_excerpt(text, strlen(text)).text, least, most);
    *out = value;
    return true;
}

bool zk_query_seconds(double *out, zk_exchange *exchange, const char *name, double most)
{
    const char *text = zk_query(exchange, name);
    if (!text) return true;
    char *end;
    double seconds = strtod(text, &end);
    if (end == text || *end || text[strspn(text, "0123456789.")] || seconds > most)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "%s is \"%s\": expected a number of seconds from 0 to %.0f", name,
                         zk_excerpt(text, strlen(text)).text, most);
    *out = seconds;
    return true;
}

bool zk_query_sha256(uint8_t out[ZK_SHA256_BYTES], zk_exchange *exchange, const char *name)
{
    const char *text = zk_query(exchange, name);
    return !text || zk_hex_decode(out, ZK_SHA256_BYTES, text, strlen(text), NULL) == ZK_OK ||
           zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "%s is \"%s\": expected 64 hex digits", name,
                     zk_excerpt(text, strlen(text)).text);
}

bool zk_body_is_json(const zk_exchange *exchange)
{
    const char *type = zk_header(exchange, "Content-Type");
    return type && strcspn(type, "; \t") == strlen(JSON_TYPE) &&
           strncasecmp(type, JSON_TYPE, strlen(JSON_TYPE)) == 0;
}

uint64_t zk_body_length(const zk_exchange *exchange)
{
    if (zk_header(exchange, "Transfer-Encoding")) return UINT64_MAX;
    const char *length = zk_header(exchange, "Content-Length");
    return length ? zk_min(strtoull(length, NULL, 10), UINT64_MAX - 1) : 0;
}

bool zk_client_is_gone(const zk_exchange *exchange)
{
    struct pollfd socket = {
        .fd = MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .events = POLLRDHUP,
    };
    return zk_waiters_are_dismissed(exchange->shared->waiters) || poll(&socket, 1, 0) > 0;
}

bool zk_is_id(const char *text)
{
    return strlen(text) == ZK_STORE_ID_SIZE - 1 && !text[strspn(text, "0123456789abcdef")];
}
