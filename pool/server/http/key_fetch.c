#include "pool/server/http/key_fetch.h"

#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#include "pool/curl.h"
#include "pool/server/http/body.h"

#define MAX_REDIRECTS 5L

typedef struct {
    zk_exchange *exchange;
    bool is_probe, has_answered;
} fetch;

static size_t receive(const char *data, size_t item_size, size_t items, void *context)
{
    fetch *job = context;
    job->has_answered = true;
    return !job->is_probe && zk_body_add(job->exchange, data, item_size * items) ? item_size * items : 0;
}

static bool is_abandoned(void *exchange)
{
    return zk_client_is_gone(exchange);
}

static bool is_plain_http_url(const char *url)
{
    for (const char *at = url; *at; at++)
        if ((uint8_t)*at <= ' ' || (uint8_t)*at > '~') return false;
    return strlen(url) < ZK_STORE_MAX_URL && (strncasecmp(url, "http://", strlen("http://")) == 0 ||
                                              strncasecmp(url, "https://", strlen("https://")) == 0);
}

static bool transfer(fetch *job, const char *url)
{
    zk_exchange *exchange = job->exchange;
    if (!is_plain_http_url(url))
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "url is not an http:// or https:// URL of fewer than %d characters, all printable "
                         "ASCII: for an S3-style store, give a signed https:// one",
                         ZK_STORE_MAX_URL);
    zk_curl curl;
    zk_error err;
    if (zk_curl_open(&curl, exchange->shared->settings.stall_seconds, &err) != ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    curl_easy_setopt(curl.easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl.easy, CURLOPT_WRITEDATA, job);
    curl_easy_setopt(curl.easy, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl.easy, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl.easy, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
    CURLcode result = zk_curl_perform(&curl, url, is_abandoned, exchange);
    long status = 0;
    curl_easy_getinfo(curl.easy, CURLINFO_RESPONSE_CODE, &status);
    zk_curl_close(&curl);

    if (result == CURLE_OK || (job->is_probe && job->has_answered)) return true;
    if (result == CURLE_HTTP_RETURNED_ERROR)
        return zk_refuse(
            exchange, ZK_REFUSE_KEY_UNREACHABLE,
            "the key's URL gave HTTP status %ld: check it, and that its signature has not expired", status);
    return zk_refuse(exchange, ZK_REFUSE_KEY_UNREACHABLE, "the pool cannot fetch the key's URL: %s",
                     curl_easy_strerror(result));
}

bool zk_fetch_key(zk_exchange *exchange, const char *url)
{
    return zk_body_restart(exchange, ZK_NO_BODY_LIMIT) && transfer(&(fetch){.exchange = exchange}, url) &&
           zk_body_seal(exchange);
}

bool zk_probe_key(zk_exchange *exchange, const char *url)
{
    return transfer(&(fetch){.exchange = exchange, .is_probe = true}, url);
}
