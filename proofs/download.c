#include "proofs/download.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash/digest.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "core/sys/trust.h"

#define MAX_REDIRECTS 5L
#define STALLED_BYTES_PER_SECOND 1024L
#define POLL_MILLISECONDS 50

typedef struct {
    const zk_download_source *source;
    uint8_t *out;
    uint64_t capacity, received;
    bool overflowed;
    char *url, *shown_url; /* libcurl's to free */
    char detail[CURL_ERROR_SIZE];
} transfer;

zk_status zk_known_file_check(const zk_known_file *file, const uint8_t *data, uint64_t bytes, zk_error *err)
{
    if (bytes != file->bytes)
        return zk_fail(err, ZK_E_INPUT, "%s: it has %" PRIu64 " bytes, expected %" PRIu64,
                       bytes < file->bytes ? "is cut short" : "is too long", bytes, file->bytes);
    uint8_t hash[ZK_SHA256_BYTES];
    char hex[2 * ZK_SHA256_BYTES + 1];
    zk_status status = zk_sha256(hash, data, bytes, err);
    if (status == ZK_OK && strcmp(zk_hex_encode(hex, hash, sizeof hash), file->sha256) != 0)
        status = zk_fail(err, ZK_E_INPUT, "is damaged: its SHA-256 starts %.12s, expected %.12s", hex,
                         file->sha256);
    return status;
}

static CURLcode curl_start_result;

static void start_curl(void)
{
    curl_start_result = curl_global_init(CURL_GLOBAL_DEFAULT);
}

zk_status zk_curl_start(zk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_curl);
    if (curl_start_result != CURLE_OK)
        return zk_fail(err, ZK_E_SYSTEM, "libcurl cannot start: %s", curl_easy_strerror(curl_start_result));
    return ZK_OK;
}

static bool is_http(CURLU *url)
{
    char *scheme = NULL;
    bool http = curl_url_get(url, CURLUPART_SCHEME, &scheme, 0) == CURLUE_OK &&
                (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);
    curl_free(scheme);
    return http;
}

static bool append_to_path(CURLU *url, const char *name)
{
    char *folder = NULL, *path = NULL;
    if (curl_url_get(url, CURLUPART_PATH, &folder, 0) != CURLUE_OK) return false;
    bool joined = asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) >= 0;
    bool appended = joined && curl_url_set(url, CURLUPART_PATH, path, 0) == CURLUE_OK;
    if (joined) free(path);
    curl_free(folder);
    return appended;
}

static bool remove_secrets(CURLU *url)
{
    return curl_url_set(url, CURLUPART_USER, NULL, 0) == CURLUE_OK &&
           curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) == CURLUE_OK &&
           curl_url_set(url, CURLUPART_QUERY, NULL, 0) == CURLUE_OK;
}

static zk_status form_urls(transfer *job, const char *name, zk_error *err)
{
    CURLU *url = curl_url();
    zk_status status = ZK_OK;
    if (url && (curl_url_set(url, CURLUPART_URL, job->source->base_url, 0) != CURLUE_OK || !is_http(url)))
        status = zk_fail(err, ZK_E_SETTING,
                         "the address to download %s from is not an http:// or https:// URL", name);
    else if (!url || !append_to_path(url, name) ||
             curl_url_get(url, CURLUPART_URL, &job->url, 0) != CURLUE_OK || !remove_secrets(url) ||
             curl_url_get(url, CURLUPART_URL, &job->shown_url, 0) != CURLUE_OK)
        status = zk_fail(err, ZK_E_NOMEM, "no memory to form the URL of %s", name);
    curl_url_cleanup(url);
    return status;
}

static size_t receive(const char *data, size_t item_size, size_t items, void *context)
{
    transfer *job = context;
    size_t bytes = item_size * items;
    job->overflowed = bytes > job->capacity - job->received;
    if (job->overflowed) return 0;
    memcpy(job->out + job->received, data, bytes);
    job->received += bytes;
    return bytes;
}

/* Gives false if any option is refused. */
static bool configure(CURL *easy, transfer *job)
{
    const long patience = job->source->patience;
    const CURLcode results[] = {
        curl_easy_setopt(easy, CURLOPT_URL, job->url),
        curl_easy_setopt(easy, CURLOPT_USERAGENT, "zkrig/" ZK_VERSION),
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive),
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, job),
        curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, job->detail),
        curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L),
        curl_easy_setopt(easy, CURLOPT_CAINFO, zk_trusted_roots_file()),
        curl_easy_setopt(easy, CURLOPT_FAILONERROR, 1L),
        curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L),
        curl_easy_setopt(easy, CURLOPT_MAXREDIRS, MAX_REDIRECTS),
        curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, patience),
        curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, patience),
        curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, STALLED_BYTES_PER_SECOND),
#if CURL_AT_LEAST_VERSION(7, 85, 0)
        curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https"),
#else
        curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)),
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
        curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L), /* or cancelling would wait for a slow resolver */
#endif
    };
    for (size_t i = 0; i < ZK_COUNT_OF(results); i++)
        if (results[i] != CURLE_OK) return false;
    return true;
}

/* curl_easy_perform, but quick to cancel whatever the transfer is waiting for. */
static CURLcode perform(CURLM *multi, const zk_download_source *source)
{
    for (int running = 1; running;) {
        if (source->cancelled && source->cancelled(source->context)) return CURLE_ABORTED_BY_CALLBACK;
        if (curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL) != CURLM_OK ||
            curl_multi_perform(multi, &running) != CURLM_OK)
            return CURLE_FAILED_INIT;
    }
    int left;
    const CURLMsg *message = curl_multi_info_read(multi, &left);
    return message ? message->data.result : CURLE_FAILED_INIT;
}

static CURLcode fetch(transfer *job)
{
    CURLcode result = CURLE_FAILED_INIT;
    CURL *easy = curl_easy_init();
    CURLM *multi = curl_multi_init();
    if (easy && multi && configure(easy, job) && curl_multi_add_handle(multi, easy) == CURLM_OK) {
        result = perform(multi, job->source);
        curl_multi_remove_handle(multi, easy);
    }
    curl_multi_cleanup(multi);
    curl_easy_cleanup(easy);
    return result;
}

static zk_status judge(const transfer *job, CURLcode result, const zk_known_file *file, zk_error *err)
{
    if (job->overflowed)
        return zk_fail(err, ZK_E_INPUT, "the server sent more than the expected %" PRIu64 " bytes",
                       file->bytes);
    if (result == CURLE_ABORTED_BY_CALLBACK) return zk_fail(err, ZK_E_SYSTEM, "cancelled");
    if (result == CURLE_OPERATION_TIMEDOUT)
        return zk_fail(err, ZK_E_SYSTEM, "timed out after %u s with next to nothing from the server",
                       job->source->patience);
    if (result != CURLE_OK) {
        const char *detail = job->detail[0] ? job->detail : curl_easy_strerror(result);
        return zk_fail(err, ZK_E_SYSTEM, "%s", zk_excerpt(detail, strlen(detail)).text);
    }
    zk_error fault;
    zk_status status = zk_known_file_check(file, job->out, job->received, &fault);
    if (status == ZK_OK) return ZK_OK;
    return zk_fail(err, status, "%s%s", status == ZK_E_INPUT ? "the server's copy " : "", fault.message);
}

zk_status zk_download(uint8_t *out, const zk_known_file *file, const zk_download_source *source,
                      zk_error *err)
{
    if (zk_curl_start(err) != ZK_OK) return ZK_E_SYSTEM;
    transfer job = {.source = source, .capacity = file->bytes};
    job.out = out;
    zk_status status = form_urls(&job, file->name, err);
    if (status == ZK_OK) {
        zk_log(ZK_LOG_INFO, "downloading %s (%s)", job.shown_url, zk_bytes_text(file->bytes).text);
        status = judge(&job, fetch(&job), file, err);
        if (status != ZK_OK) zk_error_context(err, "cannot download %s", job.shown_url);
    }
    curl_free(job.url);
    curl_free(job.shown_url);
    return status;
}
