#include "pool/client/fetch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "proofs/download.h"

#define POLL_SECONDS 0.05
#define FIRST_PAUSE_SECONDS 0.05
#define LONGEST_PAUSE_SECONDS 2
#define STALL_SECONDS 10 /* after which a new connection is a better bet than the old one */
#define MAX_REDIRECTS 5L
#define BUFFER_BYTES (512L * 1024)

enum { HTTP_OK = 200, HTTP_PARTIAL = 206, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };
enum { HTTP_TIMEOUT = 408, HTTP_BAD_RANGE = 416, HTTP_TOO_MANY = 429, HTTP_SERVER_ERROR = 500 };

struct zk_fetcher {
    CURLM *multi; /* owns the open connections */
    CURL *to_pool, *to_store;
    zk_tls_check check;
    zk_endpoint pool;
    double patience;
};

/* One download, over all its requests. */
typedef struct {
    const zk_fetch_order *order;
    uint64_t have;
    bool may_pass; /* the last failure */

    /* The request that is under way. */
    CURL *easy;
    bool has_begun;
    double heard_at;
    zk_error refusal; /* of what was received */
} download;

zk_status zk_pause(double seconds, zk_canceller canceller, zk_error *err)
{
    for (const double end = zk_now() + seconds; !zk_is_cancelled(canceller);) {
        const double left = end - zk_now();
        if (left <= 0) return ZK_OK;
        usleep((useconds_t)ceil(1e6 * fmin(left, POLL_SECONDS)));
    }
    return zk_fail(err, ZK_E_CANCELLED, "cancelled");
}

/* Receiving */

static long status_of(CURL *easy)
{
    long code = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

static bool is_content(long code)
{
    return code == HTTP_OK || code == HTTP_PARTIAL;
}

static size_t receive(const char *data, size_t item_size, size_t items, void *context)
{
    download *work = context;
    const zk_fetch_order *order = work->order;
    const size_t size = item_size * items;
    if (!is_content(status_of(work->easy))) return size;
    if (!work->has_begun && status_of(work->easy) == HTTP_OK) work->have = 0;
    work->has_begun = true;
    work->heard_at = zk_now();
    if (size > order->bytes - work->have)
        zk_error_set(&work->refusal, ZK_E_INPUT, "it sent more than the expected %" PRIu64 " bytes",
                     order->bytes);
    else if (order->store(order->context, work->have, data, size, &work->refusal) == ZK_OK)
        work->have += size;
    return work->refusal.status == ZK_OK ? size : 0;
}

/* Handles */

static bool are_accepted(const CURLcode *results, size_t count)
{
    while (count > 0 && results[count - 1] == CURLE_OK) count--;
    return count == 0;
}

static bool configure(CURL *easy)
{
    const CURLcode results[] = {
        curl_easy_setopt(easy, CURLOPT_USERAGENT, "zkrig/" ZK_VERSION),
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive),
        curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BUFFER_BYTES),
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L),
#if CURL_AT_LEAST_VERSION(7, 85, 0)
        curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https"),
#else
        curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)),
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
        curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L), /* or cancelling would wait for a slow resolver */
#endif
    };
    return are_accepted(results, ZK_COUNT_OF(results));
}

/* The token is set on one handle, which follows no redirect and, like stratum, goes through no proxy. */
static bool configure_both(zk_fetcher *fetcher, const char *token)
{
    const CURLcode results[] = {
        curl_easy_setopt(fetcher->to_pool, CURLOPT_PROXY, ""),
        curl_easy_setopt(fetcher->to_pool, CURLOPT_HTTPAUTH, token ? CURLAUTH_BEARER : CURLAUTH_BASIC),
        curl_easy_setopt(fetcher->to_pool, CURLOPT_XOAUTH2_BEARER, token),
        curl_easy_setopt(fetcher->to_store, CURLOPT_FOLLOWLOCATION, 1L),
        curl_easy_setopt(fetcher->to_store, CURLOPT_MAXREDIRS, MAX_REDIRECTS),
    };
    return are_accepted(results, ZK_COUNT_OF(results)) && configure(fetcher->to_pool) &&
           configure(fetcher->to_store);
}

zk_status zk_fetcher_new(zk_fetcher **out, const zk_fetcher_settings *settings, zk_error *err)
{
    *out = NULL;
    if (zk_curl_start(err) != ZK_OK) return ZK_E_SYSTEM;
    zk_fetcher *fetcher = malloc(sizeof *fetcher);
    if (!fetcher) return zk_fail(err, ZK_E_SYSTEM, "no memory for downloads");
    *fetcher =
        (zk_fetcher){curl_multi_init(), curl_easy_init(), curl_easy_init(), .patience = settings->patience};
    const char *token = settings->token && *settings->token ? settings->token : NULL;
    zk_status status =
        fetcher->multi && fetcher->to_pool && fetcher->to_store && configure_both(fetcher, token)
            ? zk_tls_apply_to_curl(fetcher->to_pool, &fetcher->check, &settings->pin, err)
            : zk_fail(err, ZK_E_SYSTEM, "libcurl has no memory, or lacks HTTP");
    if (status == ZK_OK)
        *out = fetcher;
    else
        zk_fetcher_free(fetcher);
    return status;
}

void zk_fetcher_aim(zk_fetcher *fetcher, const zk_endpoint *pool)
{
    fetcher->pool = *pool;
}

void zk_fetcher_free(zk_fetcher *fetcher)
{
    if (!fetcher) return;
    curl_multi_cleanup(fetcher->multi);
    curl_easy_cleanup(fetcher->to_pool);
    curl_easy_cleanup(fetcher->to_store);
    free(fetcher);
}

/* One request */

/* curl_easy_perform, but quick to cancel whatever the transfer is waiting for. */
static CURLcode perform(const zk_fetcher *fetcher, download *work)
{
    const double stall_seconds = fmin(STALL_SECONDS, fetcher->patience);
    for (int running;;) {
        if (curl_multi_perform(fetcher->multi, &running) != CURLM_OK) return CURLE_FAILED_INIT;
        if (!running) break;
        if (zk_is_cancelled(work->order->canceller)) return CURLE_ABORTED_BY_CALLBACK;
        if (zk_now() > work->heard_at + stall_seconds) return CURLE_OPERATION_TIMEDOUT;
        curl_multi_poll(fetcher->multi, NULL, 0, (int)(1000 * POLL_SECONDS), NULL);
    }
    int left;
    const CURLMsg *message = curl_multi_info_read(fetcher->multi, &left);
    return message ? message->data.result : CURLE_FAILED_INIT;
}

static CURLcode request(const zk_fetcher *fetcher, CURL *easy, const char *url, download *work)
{
    char range[32];
    snprintf(range, sizeof range, "%" PRIu64 "-", work->have);
    work->easy = easy;
    work->has_begun = false;
    work->heard_at = zk_now();
    const CURLcode results[] = {
        curl_easy_setopt(easy, CURLOPT_URL, url),
        curl_easy_setopt(easy, CURLOPT_RANGE, work->have ? range : NULL),
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, work),
    };
    if (!are_accepted(results, ZK_COUNT_OF(results)) ||
        curl_multi_add_handle(fetcher->multi, easy) != CURLM_OK)
        return CURLE_FAILED_INIT;
    const CURLcode result = perform(fetcher, work);
    curl_multi_remove_handle(fetcher->multi, easy);
    return result;
}

static bool is_lasting(CURLcode result)
{
    return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_UNSUPPORTED_PROTOCOL ||
           result == CURLE_URL_MALFORMAT || result == CURLE_TOO_MANY_REDIRECTS;
}

/* libcurl's detailed messages are not used, since some quote the URL. */
static zk_status judge(download *work, CURLcode result, zk_error *err)
{
    const long code = status_of(work->easy);
    const uint64_t bytes = work->order->bytes;
    work->may_pass = false;
    if (work->refusal.status != ZK_OK) return zk_fail(err, work->refusal.status, "%s", work->refusal.message);
    if (result == CURLE_ABORTED_BY_CALLBACK) return zk_fail(err, ZK_E_CANCELLED, "cancelled");
    if (work->have == bytes) return ZK_OK;
    if (result != CURLE_OK) {
        work->may_pass = !is_lasting(result);
        return zk_fail(err, ZK_E_SYSTEM, "%s, after %" PRIu64 " of %" PRIu64 " bytes",
                       curl_easy_strerror(result), work->have, bytes);
    }
    if (is_content(code) || code == HTTP_BAD_RANGE) {
        curl_off_t length = -1; /* without one, the end of the file looks like a break */
        curl_easy_getinfo(work->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
        work->may_pass = length < 0 && is_content(code);
        return zk_fail(err, ZK_E_INPUT, "its file ends within %" PRIu64 " bytes, expected %" PRIu64,
                       work->have, bytes);
    }
    work->may_pass = code >= HTTP_SERVER_ERROR || code == HTTP_TOO_MANY || code == HTTP_TIMEOUT;
    return zk_fail(err, ZK_E_SYSTEM, "it answered with HTTP status %ld%s", code,
                   code == HTTP_UNAUTHORIZED || code == HTTP_FORBIDDEN ? ", which denies access" : "");
}

static zk_short_text host_of(const char *url)
{
    zk_short_text out = {"an address that is no URL"};
    char *host = NULL;
    CURLU *parts = curl_url();
    if (parts && curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
        curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK)
        out = zk_excerpt(host, strlen(host));
    curl_free(host);
    curl_url_cleanup(parts);
    return out;
}

/* Starts at the pool each time, since the URL that it redirects to may have been renewed. */
static zk_status try_once(zk_fetcher *fetcher, download *work, zk_error *err)
{
    const zk_endpoint_text pool = zk_endpoint_format(&fetcher->pool);
    char url[2 * sizeof pool], *elsewhere = NULL;
    snprintf(url, sizeof url, "%s://%s%s", fetcher->pool.is_tls ? "https" : "http", pool.text,
             work->order->path);
    const CURLcode result = request(fetcher, fetcher->to_pool, url, work);
    if (result == CURLE_OK && work->order->may_redirect)
        curl_easy_getinfo(fetcher->to_pool, CURLINFO_REDIRECT_URL, &elsewhere);

    zk_status status =
        judge(work, elsewhere ? request(fetcher, fetcher->to_store, elsewhere, work) : result, err);
    if (status == ZK_OK || status == ZK_E_CANCELLED) return status;
    if (result == CURLE_PEER_FAILED_VERIFICATION && zk_tls_was_refused(&fetcher->check, err))
        err->status = status;
    if (elsewhere)
        zk_error_context(err, "from the store at %s", host_of(elsewhere).text);
    else
        zk_error_context(err, "from the pool's HTTP port, %s", pool.text);
    return status;
}

zk_status zk_fetch(zk_fetcher *fetcher, const zk_fetch_order *order, zk_error *err)
{
    download work = {order, .have = order->have};
    uint64_t most = order->have;
    double pause = FIRST_PAUSE_SECONDS, progressed_at = zk_now();
    zk_error cause;
    while (work.have < order->bytes) {
        const zk_status status = try_once(fetcher, &work, &cause);
        if (status == ZK_OK) break;
        if (work.have > most) {
            most = work.have;
            progressed_at = work.heard_at;
            pause = FIRST_PAUSE_SECONDS;
        }
        if (!work.may_pass || zk_now() > progressed_at + fetcher->patience)
            return zk_fail(err, status, "%s", cause.message);
        zk_log(pause == FIRST_PAUSE_SECONDS ? ZK_LOG_WARNING : ZK_LOG_DEBUG,
               "a download broke off, and will be resumed: %s", cause.message);
        if (zk_pause(pause, order->canceller, err) != ZK_OK) return ZK_E_CANCELLED;
        pause = fmin(2 * pause, LONGEST_PAUSE_SECONDS);
    }
    return ZK_OK;
}
