/* Reading a request's headers and query. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "core/sys/text.h"
#include "pool/server/http/exchange.h"
#include "pool/server/http/waiters.h"

#define LAST_TIME INT64_C(253402300799999)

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
    if (end == text || *end || text[strspn(text, "0123456789.eE+-")] || seconds < 0 || seconds > most)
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

bool zk_query_flag(bool *out, zk_exchange *exchange, const char *name)
{
    const char *text = zk_query(exchange, name);
    if (!text) return true;
    *out = strcmp(text, "true") == 0;
    return *out || strcmp(text, "false") == 0 ||
           zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "%s is \"%s\": expected true or false", name,
                     zk_excerpt(text, strlen(text)).text);
}

/* Reads what follows the seconds: any fraction, and the offset, whose '+' a query turns into a space. */
static bool read_fraction_and_offset(int64_t *milliseconds, const char *text)
{
    if (*text == '.') {
        const size_t digits = strspn(++text, "0123456789");
        for (size_t i = 0, unit = 100; i < digits; i++, unit /= 10)
            *milliseconds += (text[i] - '0') * (int64_t)unit;
        if (digits == 0) return false;
        text += digits;
    }
    if (strcasecmp(text, "Z") == 0) return true;
    struct tm offset = {0};
    const char *end = strlen(text) == strlen("+00:00") && strchr("+- ", *text)
                          ? strptime(text + 1, "%H:%M", &offset)
                          : NULL;
    *milliseconds -= (*text == '-' ? -60000 : 60000) * (int64_t)(60 * offset.tm_hour + offset.tm_min);
    return end && !*end;
}

static bool parse_time(int64_t *out, const char *text)
{
    struct tm day = {0}, clock = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &day);
    if (rest != text + strlen("2031-05-17")) return false;
    const int stated = day.tm_mday;
    *out = 1000 * (int64_t)timegm(&day);
    if (day.tm_mday != stated) return false; /* the month is shorter */
    if (!*rest) return true;
    const char *end = strchr("Tt ", *rest) ? strptime(rest + 1, "%H:%M:%S", &clock) : NULL;
    *out += 1000 * (int64_t)(3600 * clock.tm_hour + 60 * clock.tm_min + clock.tm_sec);
    return end == rest + strlen("T09:30:00") && read_fraction_and_offset(out, end);
}

bool zk_query_time(int64_t *out, zk_exchange *exchange, const char *name)
{
    const char *text = zk_query(exchange, name);
    if (!text) return true;
    if (!parse_time(out, text))
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "%s is \"%s\": expected a date such as 2031-05-17, or a time with its zone, such as "
                         "2031-05-17T09:30:00Z",
                         name, zk_excerpt(text, strlen(text)).text);
    *out = *out < 0 ? 0 : *out > LAST_TIME ? LAST_TIME : *out;
    return true;
}

bool zk_query_required(zk_exchange *exchange, const char *name)
{
    return zk_query(exchange, name) || zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                                                 "the parameter %s is missing: add it to the query", name);
}

bool zk_is_media_type(const char *header, const char *type)
{
    return header && strcspn(header, "; \t") == strlen(type) && strncasecmp(header, type, strlen(type)) == 0;
}

bool zk_body_is_json(const zk_exchange *exchange)
{
    return zk_is_media_type(zk_header(exchange, "Content-Type"), "application/json");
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

static bool is_abandoned(void *exchange)
{
    return zk_client_is_gone(exchange);
}

zk_canceller zk_exchange_canceller(zk_exchange *exchange)
{
    return (zk_canceller){is_abandoned, exchange};
}

bool zk_is_id(const char *text)
{
    return strlen(text) == ZK_STORE_ID_SIZE - 1 && !text[strspn(text, "0123456789abcdef")];
}
