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
#include "pool/curl.h"

#define POLL_SECONDS 0.05
#define FIRST_PAUSE_SECONDS 0.05
#define LONGEST_PAUSE_SECONDS 2
#define STALL_SECONDS 10 /* after which a new connection is a better bet than the old one */
#define MAX_REDIRECTS 5L
#define BUFFER_BYTES (512L * 1024)

enum { HTTP_OK = 200, HTTP_PARTIAL = 206, HTTP_UNAUTHORIZED = 401, HTTP_FORBIDDEN = 403 };
enum {
    HTTP_NOT_FOUND = 404,
    HTTP_TIMEOUT = 408,
    HTTP_BAD_RANGE = 416,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERROR = 500
};

struct zk_fetcher {
    zk_pool_access pool;
    zk_curl to_pool, to_store; /* open from the first download for this pool */
    zk_tls_check check;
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

/* libcurl undoes percent-encoding in these, and the link does not. */
static CURLcode set_login_part(CURL *easy, CURLoption option, const char *text)
{
    char *escaped = curl_easy_escape(easy, text, 0);
    const CURLcode result = escaped ? curl_easy_setopt(easy, option, escaped) : CURLE_OUT_OF_MEMORY;
    curl_free(escaped);
    return result;
}

static bool use_proxy(CURL *easy, const zk_proxy *proxy)
{
    const CURLcode results[] = {
        curl_easy_setopt(easy, CURLOPT_PROXY, zk_endpoint_format(&proxy->endpoint).text),
        curl_easy_setopt(easy, CURLOPT_PROXYTYPE, (long)CURLPROXY_SOCKS5_HOSTNAME),
        curl_easy_setopt(easy, CURLOPT_SOCKS5_AUTH, CURLAUTH_BASIC),
        curl_easy_setopt(easy, CURLOPT_NOPROXY, ""), /* or the environment could make exceptions */
        proxy->user[0] ? set_login_part(easy, CURLOPT_PROXYUSERNAME, proxy->user) : CURLE_OK,
        proxy->user[0] ? set_login_part(easy, CURLOPT_PROXYPASSWORD, proxy->password) : CURLE_OK,
    };
    return are_accepted(results, ZK_COUNT_OF(results));
}

/* The token is set on one handle, which follows no redirect and takes the same way as stratum. */
static bool configure(const zk_fetcher *fetcher)
{
    CURL *to_pool = fetcher->to_pool.easy, *to_store = fetcher->to_store.easy;
    const char *token = fetcher->pool.password[0] ? fetcher->pool.password : NULL;
    const zk_proxy *proxy = &fetcher->pool.proxy;
    const CURLcode results[] = {
        curl_easy_setopt(to_pool, CURLOPT_PROXY, ""),
        curl_easy_setopt(to_pool, CURLOPT_HTTPAUTH, token ? CURLAUTH_BEARER : CURLAUTH_BASIC),
        curl_easy_setopt(to_pool, CURLOPT_XOAUTH2_BEARER, token),
        curl_easy_setopt(to_store, CURLOPT_FOLLOWLOCATION, 1L),
        curl_easy_setopt(to_store, CURLOPT_MAXREDIRS, MAX_REDIRECTS),
    };
    return are_accepted(results, ZK_COUNT_OF(results)) &&
           (!zk_proxy_is_set(proxy) || (use_proxy(to_pool, proxy) && use_proxy(to_store, proxy)));
}

static void close_handles(zk_fetcher *fetcher)
{
    zk_curl_close(&fetcher->to_pool);
    zk_curl_close(&fetcher->to_store);
}

static zk_status open_handles(zk_fetcher *fetcher, zk_error *err)
{
    const double stall_seconds = fmin(STALL_SECONDS, fetcher->patience);
    zk_status status = zk_curl_open(&fetcher->to_pool, stall_seconds, err);
    if (status == ZK_OK) status = zk_curl_open(&fetcher->to_store, stall_seconds, err);
    if (status == ZK_OK && !configure(fetcher))
        status = zk_fail(err, ZK_E_SYSTEM, "libcurl has no memory, or lacks HTTP or SOCKS5");
    if (status == ZK_OK)
        status = zk_tls_apply_to_curl(fetcher->to_pool.easy, &fetcher->check, &fetcher->pool.pin, err);
    if (status != ZK_OK) close_handles(fetcher);
    return status;
}

zk_status zk_fetcher_new(zk_fetcher **out, double patience, zk_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "no memory for downloads");
    **out = (zk_fetcher){.patience = patience};
    return ZK_OK;
}

/* A connection that was kept had its certificate judged by the old pin. */
void zk_fetcher_aim(zk_fetcher *fetcher, const zk_pool_access *pool)
{
    if (!zk_pool_access_equal(&fetcher->pool, pool)) close_handles(fetcher);
    fetcher->pool = *pool;
}

void zk_fetcher_free(zk_fetcher *fetcher)
{
    if (fetcher) close_handles(fetcher);
    free(fetcher);
}

/* One request */

static CURLcode request(zk_curl *curl, const char *url, download *work)
{
    char range[32];
    snprintf(range, sizeof range, "%" PRIu64 "-", work->have);
    work->easy = curl->easy;
    work->has_begun = false;
    const CURLcode results[] = {
        curl_easy_setopt(curl->easy, CURLOPT_RANGE, work->have ? range : NULL),
        curl_easy_setopt(curl->easy, CURLOPT_BUFFERSIZE, BUFFER_BYTES),
        curl_easy_setopt(curl->easy, CURLOPT_WRITEFUNCTION, receive),
        curl_easy_setopt(curl->easy, CURLOPT_WRITEDATA, work),
    };
    if (!are_accepted(results, ZK_COUNT_OF(results))) return CURLE_FAILED_INIT;
    const zk_canceller canceller = work->order->canceller;
    return zk_curl_perform(curl, url, canceller.is_cancelled, canceller.context);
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
    const zk_endpoint_text pool = zk_endpoint_format(&fetcher->pool.endpoint);
    char url[2 * sizeof pool], *elsewhere = NULL;
    snprintf(url, sizeof url, "%s://%s%s", fetcher->pool.endpoint.is_tls ? "https" : "http", pool.text,
             work->order->path);
    const CURLcode result = request(&fetcher->to_pool, url, work);
    if (result == CURLE_OK && work->order->may_redirect)
        curl_easy_getinfo(fetcher->to_pool.easy, CURLINFO_REDIRECT_URL, &elsewhere);

    zk_status status = judge(work, elsewhere ? request(&fetcher->to_store, elsewhere, work) : result, err);
    if (status == ZK_OK || status == ZK_E_CANCELLED) return status;
    if (result == CURLE_PEER_FAILED_VERIFICATION && zk_tls_was_refused(&fetcher->check, err))
        err->status = status;
    if (elsewhere)
        zk_error_context(err, "from the store at %s", host_of(elsewhere).text);
    else
        zk_error_context(err, "from the pool's HTTP port, %s", pool.text);
    if (zk_proxy_is_set(&fetcher->pool.proxy))
        zk_error_context(err, "through %s", zk_proxy_format(&fetcher->pool.proxy).text);
    return status;
}

static zk_status refuse_content(void *context, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    (void)context, (void)offset, (void)data, (void)size;
    return zk_fail(err, ZK_E_INPUT, "it has a witness for a lease that does not exist");
}

zk_status zk_fetcher_probe(zk_fetcher *fetcher, zk_error *err)
{
    if (!fetcher->to_pool.easy && open_handles(fetcher, err) != ZK_OK) return ZK_E_SYSTEM;
    const zk_fetch_order order = {"/v1/leases/probe/witness", UINT64_MAX, .store = refuse_content};
    download work = {.order = &order};
    zk_error cause;
    const zk_status status = try_once(fetcher, &work, &cause);
    const long code = status_of(work.easy);
    if (code == HTTP_NOT_FOUND) return ZK_OK;
    return zk_fail(err, code == HTTP_UNAUTHORIZED || code == HTTP_FORBIDDEN ? ZK_E_SETTING : status, "%s",
                   cause.message);
}

zk_status zk_fetch(zk_fetcher *fetcher, const zk_fetch_order *order, zk_error *err)
{
    if (!fetcher->to_pool.easy && open_handles(fetcher, err) != ZK_OK) return ZK_E_SYSTEM;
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
