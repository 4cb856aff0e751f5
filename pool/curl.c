#include "pool/curl.h"

#include <math.h>

#include "core/sys/trust.h"
#include "proofs/download.h"

#define POLL_MILLISECONDS 100

zk_status zk_curl_open(zk_curl *out, double stall_seconds, zk_error *err)
{
    *out = (zk_curl){0};
    if (zk_curl_start(err) != ZK_OK) return ZK_E_SYSTEM;
    *out = (zk_curl){curl_easy_init(), curl_multi_init()};
    if (!out->easy || !out->multi) {
        zk_curl_close(out);
        return zk_fail(err, ZK_E_SYSTEM, "libcurl cannot start: check the limits on memory and open files");
    }
    curl_easy_setopt(out->easy, CURLOPT_USERAGENT, "zkrig/" ZK_VERSION);
    curl_easy_setopt(out->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(out->easy, CURLOPT_CAINFO, zk_trusted_roots_file());
    curl_easy_setopt(out->easy, CURLOPT_CONNECTTIMEOUT, (long)ceil(stall_seconds));
    curl_easy_setopt(out->easy, CURLOPT_LOW_SPEED_TIME, (long)ceil(stall_seconds));
    curl_easy_setopt(out->easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(out->easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(out->easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(out->easy, CURLOPT_QUICK_EXIT, 1L); /* or cancelling would wait for a slow resolver */
#endif
    return ZK_OK;
}

void zk_curl_close(zk_curl *curl)
{
    curl_multi_cleanup(curl->multi);
    curl_easy_cleanup(curl->easy);
    *curl = (zk_curl){0};
}

static CURLcode drive(CURLM *multi, bool (*cancelled)(void *context), void *context)
{
    for (int running = 1; running;) {
        if (cancelled && cancelled(context)) return CURLE_ABORTED_BY_CALLBACK;
        if (curl_multi_perform(multi, &running) != CURLM_OK ||
            (running && curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL) != CURLM_OK))
            return CURLE_FAILED_INIT;
    }
    int left;
    const CURLMsg *message = curl_multi_info_read(multi, &left);
    return message ? message->data.result : CURLE_FAILED_INIT;
}

CURLcode zk_curl_perform(zk_curl *curl, const char *url, bool (*cancelled)(void *context), void *context)
{
    CURLcode result = curl_easy_setopt(curl->easy, CURLOPT_URL, url);
    if (result != CURLE_OK) return result;
    if (curl_multi_add_handle(curl->multi, curl->easy) != CURLM_OK) return CURLE_FAILED_INIT;
    result = drive(curl->multi, cancelled, context);
    curl_multi_remove_handle(curl->multi, curl->easy);
    return result;
}
