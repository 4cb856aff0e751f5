#include "pool/server/http/key_fetch.h"

#include <string.h>
#include <strings.h>

#include "net/download.h"
#include "pool/server/http/body.h"

#define PATIENCE_SECONDS 20 /* the client is waiting, perhaps behind a proxy that allows a minute */

/* A failure has refused the request already. */
static zk_status add_to_body(void *context, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    zk_exchange *exchange = context;
    const bool is_in_place = offset == exchange->received || zk_body_restart(exchange, ZK_NO_BODY_LIMIT);
    if (is_in_place && zk_body_add(exchange, data, size)) return ZK_OK;
    return zk_fail(err, ZK_E_CANCELLED, "refused");
}

static bool is_plain_http_url(const char *url)
{
    for (const char *at = url; *at; at++)
        if ((uint8_t)*at <= ' ' || (uint8_t)*at > '~') return false;
    return strlen(url) < ZK_STORE_MAX_URL && (strncasecmp(url, "http://", strlen("http://")) == 0 ||
                                              strncasecmp(url, "https://", strlen("https://")) == 0);
}

static bool download(zk_exchange *exchange, const char *url)
{
    if (!is_plain_http_url(url))
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "url is not an http:// or https:// URL of fewer than %d characters, all printable "
                         "ASCII: for an S3-style store, give a signed https:// one",
                         ZK_STORE_MAX_URL);
    zk_curl curl;
    zk_error err;
    const zk_curl_settings settings = {.stall_seconds = exchange->shared->settings.stall_seconds};
    if (zk_curl_open(&curl, &settings, &err) != ZK_OK) return zk_refuse_for_error(exchange, &err);
    const zk_download_order order = {
        .curl = &curl,
        .url = url,
        .bytes = ZK_ANY_SIZE,
        .sink = add_to_body,
        .context = exchange,
        .patience = PATIENCE_SECONDS,
        .canceller = zk_exchange_canceller(exchange),
    };
    const zk_status status = zk_download(&order, &err);
    const long code = zk_curl_status(&curl);
    zk_curl_close(&curl);
    if (status == ZK_OK) return true;
    if (exchange->status) return false;
    return zk_refuse(exchange, ZK_REFUSE_KEY_UNREACHABLE, "the pool cannot download the key %s; %s",
                     err.message,
                     zk_is_transient_http_status(code) ? "try again later"
                     : code >= MHD_HTTP_BAD_REQUEST ? "check the URL, and that its signature has not expired"
                                                    : "check the URL, and that the pool can reach it");
}

bool zk_fetch_key(zk_exchange *exchange, const char *url)
{
    return zk_body_restart(exchange, ZK_NO_BODY_LIMIT) && download(exchange, url) && zk_body_seal(exchange);
}
