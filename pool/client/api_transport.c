#include "pool/client/api_transport.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "net/curl.h"
#include "pool/server/credentials.h"

#define STALL_SECONDS 120          /* the pool may take long to sync a large key */
#define FIRST_CONTACT_SECONDS 10.0 /* a pool that never answered is more likely mistyped than restarting */
#define LAST_ACT_SECONDS 3L
#define MOST_CUT_UPLOADS 5 /* of one body, while the pool answers other requests */
#define MOST_REPLY_VALUES ((size_t)2 << 20)
#define MOST_REPLY_BYTES ((size_t)256 << 20)
#define UPLOAD_BUFFER_BYTES (512L << 10)
#define PROXY "a proxy in front of the pool"
#define RAISE_THE_LIMIT "raise its limit (in nginx, client_max_body_size)"

struct zk_api {
    zk_api_settings settings;
    int url_length; /* without a final slash */
    zk_curl curl;
    bool has_answered;
};

typedef struct {
    const zk_source *body;
    bool is_repeat;
    uint64_t sent;
    zk_error read_error;
    FILE *sink;
    char *reply;
    size_t reply_size;
    bool is_worth_repeating;
    bool is_cut; /* the connection was closed on a request with a body, with no answer */
} attempt;

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

zk_status zk_api_url_check(const char *url, zk_error *err)
{
    if (strchr(url, '@')) /* not repeated, since it may hold a password */
        return zk_fail(err, ZK_E_SETTING, "the URL holds a login before \"@\": give the token with --token");
    CURLU *parsed = curl_url();
    bool is_valid = (has_scheme(url, "http://") || has_scheme(url, "https://")) && !strpbrk(url, "?# ") &&
                    parsed && curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    if (is_valid) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "found \"%s\"; expected the pool's HTTP port, as http://HOST:PORT or https://HOST:PORT",
                   zk_excerpt(url, strcspn(url, "?#")).text);
}

bool zk_api_url_is_private(const char *url)
{
    zk_endpoint host;
    return has_scheme(url, "https://") || (zk_url_parse(&host, zk_host_of_url(url).text, NULL) == ZK_OK &&
                                           zk_host_names_loopback(host.host));
}

static zk_status read_pin(zk_fingerprint *pin, const zk_api_settings *settings, zk_error *err)
{
    if (!settings->fingerprint) return ZK_OK;
    if (has_scheme(settings->url, "https://")) return zk_fingerprint_parse(pin, settings->fingerprint, err);
    return zk_fail(err, ZK_E_SETTING, "there is a fingerprint, but the URL has no TLS: write https://");
}

zk_status zk_api_new(zk_api **out, const zk_api_settings *settings, zk_error *err)
{
    *out = NULL;
    zk_fingerprint pin = {0};
    zk_status status = zk_api_url_check(settings->url, err);
    if (status == ZK_OK && settings->token) status = zk_token_check(settings->token, err);
    if (status == ZK_OK) status = read_pin(&pin, settings, err);
    if (status != ZK_OK) return status;
    zk_api *api = malloc(sizeof *api);
    if (!api) return zk_fail(err, ZK_E_NOMEM, "no memory for the pool's client");
    *api = (zk_api){.settings = *settings, .url_length = (int)strlen(settings->url)};
    while (settings->url[api->url_length - 1] == '/') api->url_length--;
    const zk_curl_settings way = {STALL_SECONDS, .is_pool = true, .token = settings->token, .pin = &pin};
    status = zk_curl_open(&api->curl, &way, err);
    if (status != ZK_OK) {
        zk_api_free(api);
        return status;
    }
    curl_easy_setopt(api->curl.easy, CURLOPT_UPLOAD_BUFFERSIZE, UPLOAD_BUFFER_BYTES);
    *out = api;
    return ZK_OK;
}

void zk_api_free(zk_api *api)
{
    if (api) zk_curl_close(&api->curl);
    free(api);
}

static zk_canceller canceller_of(const zk_api *api)
{
    return (zk_canceller){api->settings.cancelled, api->settings.context};
}

bool zk_api_is_cancelled(const zk_api *api)
{
    return zk_is_cancelled(canceller_of(api));
}

const char *zk_api_text(json_object *object, const char *name)
{
    json_object *member = json_object_object_get(object, name);
    return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : "";
}

static size_t send_body(char *out, size_t item_size, size_t items, void *context)
{
    attempt *turn = context;
    if (!turn->body) return 0;
    size_t size = zk_min(item_size * items, turn->body->size - turn->sent);
    if (zk_source_read(out, turn->body, turn->sent, size, &turn->read_error) != ZK_OK)
        return CURL_READFUNC_ABORT;
    turn->sent += size;
    return size;
}

/* libcurl starts again by itself when a kept connection turns out to be closed. */
static int rewind_body(void *context, curl_off_t offset, int origin)
{
    ((attempt *)context)->sent = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static size_t take_reply(const char *data, size_t item_size, size_t items, void *context)
{
    const attempt *turn = context;
    return (size_t)ftell(turn->sink) > MOST_REPLY_BYTES ? 0 : fwrite(data, item_size, items, turn->sink);
}

static bool add_header(struct curl_slist **headers, const char *start, const char *value)
{
    char line[2 * ZK_MAX_TOKEN_BYTES];
    if (!value) return true;
    snprintf(line, sizeof line, "%s%s", start, value);
    struct curl_slist *longer = curl_slist_append(*headers, line);
    if (longer) *headers = longer;
    return longer != NULL;
}

/* A body waits to be asked for, so that a refusal is not lost when the connection is closed under the upload.
 * A small one saves that round trip the first time. */
static bool make_headers(struct curl_slist **headers, const zk_api_request *request, bool is_repeat)
{
    const char *type = request->is_json ? "application/json" : "application/octet-stream";
    bool waits = request->body && (is_repeat || request->body->size > UPLOAD_BUFFER_BYTES);
    return add_header(headers, "Idempotency-Key: ", request->idempotency_key) &&
           add_header(headers, "Content-Type: ", request->body ? type : NULL) &&
           add_header(headers, "Expect:", waits ? " 100-continue" : "");
}

static CURLcode transfer(attempt *turn, zk_api *api, const zk_api_request *request)
{
    CURL *easy = api->curl.easy;
    struct curl_slist *headers = NULL;
    CURLcode result = CURLE_OUT_OF_MEMORY;
    char *url;
    if (asprintf(&url, "%.*s%s", api->url_length, api->settings.url, request->path) < 0) return result;
    turn->sink = open_memstream(&turn->reply, &turn->reply_size);
    if (turn->sink && make_headers(&headers, request, turn->is_repeat)) {
        /* Proxies want a PUT to state its length, even of nothing. */
        curl_easy_setopt(easy, CURLOPT_UPLOAD, (long)(request->body || strcmp(request->method, "PUT") == 0));
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE,
                         (curl_off_t)(request->body ? request->body->size : 0));
        curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, send_body);
        curl_easy_setopt(easy, CURLOPT_READDATA, turn);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, turn);
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_reply);
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, turn);
        curl_easy_setopt(easy, CURLOPT_TIMEOUT, request->is_last_act ? LAST_ACT_SECONDS : 0L);
        result =
            zk_curl_perform(&api->curl, url, request->is_last_act ? (zk_canceller){0} : canceller_of(api));
    }
    if (turn->sink && fclose(turn->sink) != 0) result = CURLE_OUT_OF_MEMORY;
    curl_slist_free_all(headers);
    free(url);
    return result;
}

static const char *hint_for(const zk_api *api, CURLcode result)
{
    if (api->has_answered) return "";
    if (result == CURLE_COULDNT_CONNECT) return "; check that the pool runs, and the address of its --http";
    if (result == CURLE_SSL_CONNECT_ERROR) return "; if the pool has no TLS, write http://";
    if (result == CURLE_GOT_NOTHING || result == CURLE_RECV_ERROR || result == CURLE_UNSUPPORTED_PROTOCOL)
        return "; check that this is the pool's HTTP port, and write https:// if it has TLS";
    return "";
}

static zk_status judge_failure(attempt *turn, const zk_api *api, CURLcode result, zk_error *err)
{
    if (turn->read_error.status != ZK_OK)
        return zk_fail(err, turn->read_error.status, "%s: %s", turn->body->name, turn->read_error.message);
    if (result == CURLE_ABORTED_BY_CALLBACK) return zk_fail(err, ZK_E_CANCELLED, "stopped");
    if (result == CURLE_OUT_OF_MEMORY) return zk_fail(err, ZK_E_NOMEM, "no memory to talk to the pool");
    if (zk_curl_was_untrusted(&api->curl, result, err)) return ZK_E_SETTING;
    if (result == CURLE_WRITE_ERROR || result == CURLE_BAD_CONTENT_ENCODING)
        return zk_fail(err, ZK_E_SYSTEM, "%s gave an answer that %s: check that it is a zkrig pool",
                       api->settings.url, result == CURLE_WRITE_ERROR ? "is too long" : "cannot be decoded");
    turn->is_worth_repeating = true;
    turn->is_cut = turn->body && (result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
                                  result == CURLE_GOT_NOTHING || result == CURLE_HTTP2_STREAM);
    return zk_fail(err, ZK_E_SYSTEM, "cannot reach the pool at %s: %s%s", api->settings.url,
                   curl_easy_strerror(result), hint_for(api, result));
}

static zk_status status_of_refusal(long code)
{
    if (code == 401 || code == 403) return ZK_E_SETTING;
    return zk_is_transient_http_status(code) ? ZK_E_SYSTEM : ZK_E_INPUT;
}

static const char *advice_for(long code)
{
    if (code == 401 || code == 403)
        return PROXY " denies access; have it let this machine in, and pass the Authorization header on";
    if (code == 400) return "check that it is a zkrig pool, and write https:// if it has TLS";
    if (code == 429) return PROXY " limits the rate of requests; raise that limit, or --patience";
    if (zk_is_transient_http_status(code)) return "if " PROXY " gave it, see that proxy's log";
    return "check that it is a zkrig pool, and that any proxy passes on all requests under /v1/";
}

/* For an answer that is not the pool's own. */
static zk_status judge_foreign_reply(const attempt *turn, const zk_api *api, long code, zk_error *err)
{
    const char *url = api->settings.url;
    char *location = NULL;
    curl_easy_getinfo(api->curl.easy, CURLINFO_REDIRECT_URL, &location);
    if (location)
        return zk_fail(err, ZK_E_SYSTEM,
                       "%s redirects to %s%s (HTTP status %ld), and the token follows no redirect: give "
                       "--pool the pool's final URL",
                       url, has_scheme(location, "https://") ? "https://" : "", zk_host_of_url(location).text,
                       code);
    if (code == 413 && turn->body)
        return zk_fail(err, ZK_E_SYSTEM,
                       "%s gave HTTP status 413: " PROXY " limits the size of a body, and %s has %" PRIu64
                       " bytes (%s); " RAISE_THE_LIMIT,
                       url, turn->body->name, turn->body->size, zk_bytes_text(turn->body->size).text);
    return zk_fail(err, ZK_E_SYSTEM, "%s gave HTTP status %ld and not the API's JSON: %s", url, code,
                   advice_for(code));
}

static bool may_pass(long code, const char *refusal, const zk_api_request *request)
{
    if (strcmp(refusal, "over_quota") == 0) return request->waits_for_quota;
    return zk_is_transient_http_status(code) && strcmp(refusal, "disk_full") != 0;
}

static zk_status judge_reply(zk_api_reply *out, attempt *turn, zk_api *api, const zk_api_request *request,
                             zk_error *err)
{
    const long code = zk_curl_status(&api->curl);
    zk_json json;
    zk_json_parse(&json, json_type_object, turn->reply, turn->reply_size, MOST_REPLY_VALUES, NULL);
    api->has_answered |= json.root != NULL;
    if (json.root && code / 100 == 2) {
        out->root = json.root;
        return ZK_OK;
    }
    json_object *refusal = json_object_object_get(json.root, "error");
    snprintf(out->refusal, sizeof out->refusal, "%s", zk_api_text(refusal, "code"));
    turn->is_worth_repeating = may_pass(code, out->refusal, request);
    zk_status status = status_of_refusal(code);
    if (!*out->refusal)
        status = judge_foreign_reply(turn, api, code, err);
    else if (code == 401 && api->settings.token)
        zk_error_set(err, status, "the pool got no token: have " PROXY " pass the Authorization header on");
    else if (code == 401)
        zk_error_set(err, status, "the pool needs its client token: give --token, or set ZKRIG_TOKEN");
    else
        zk_error_set(err, status, "the pool refused: %s", zk_api_text(refusal, "message"));
    json_object_put(json.root);
    return status;
}

static zk_status try_once(zk_api_reply *out, attempt *turn, zk_api *api, const zk_api_request *request,
                          zk_error *err)
{
    *out = (zk_api_reply){0};
    const CURLcode result = transfer(turn, api, request);
    /* Whoever refuses a body may hang up without reading the rest of it. */
    const bool is_refused =
        (result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR) && zk_curl_status(&api->curl) == 413;
    const zk_status status = result == CURLE_OK || is_refused ? judge_reply(out, turn, api, request, err)
                                                              : judge_failure(turn, api, result, err);
    free(turn->reply);
    return status;
}

/* Tells an upload that a proxy has cut from one that met a restart of the pool. */
static bool answers_without_a_body(zk_api *api)
{
    const zk_api_request request = {.method = "GET", .path = "/v1/circuits?limit=1"};
    zk_api_reply reply;
    const zk_status status = try_once(&reply, &(attempt){0}, api, &request, NULL);
    json_object_put(reply.root);
    return status == ZK_OK;
}

zk_status zk_api_call(zk_api_reply *out, zk_api *api, const zk_api_request *request, zk_error *err)
{
    zk_backoff backoff = {.canceller = canceller_of(api)};
    bool is_rate_limited = false;
    for (unsigned cuts = 0;;) {
        attempt turn = {request->body, .is_repeat = backoff.failures > 0};
        zk_error fault;
        const zk_status status = try_once(out, &turn, api, request, &fault);
        if (status == ZK_OK) return ZK_OK;
        if (!turn.is_worth_repeating || request->is_last_act)
            return zk_fail(err, status, "%s", fault.message);

        const double retry_after = zk_curl_retry_after(&api->curl);
        is_rate_limited |= zk_curl_status(&api->curl) == 429 || retry_after > 0;
        if (turn.is_cut && answers_without_a_body(api)) {
            zk_error_set(&fault, status,
                         "%s answers, but hung up on the upload of %s, of %" PRIu64 " bytes (%s): if " PROXY
                         " limits the size of a body, " RAISE_THE_LIMIT,
                         api->settings.url, turn.body->name, turn.body->size,
                         zk_bytes_text(turn.body->size).text);
            if (++cuts == MOST_CUT_UPLOADS) return zk_fail(err, status, "%s", fault.message);
        }
        backoff.patience = api->has_answered || is_rate_limited
                               ? api->settings.patience
                               : fmin(api->settings.patience, FIRST_CONTACT_SECONDS);
        const zk_status waited = zk_backoff_wait(&backoff, &fault, retry_after, err);
        if (waited != ZK_OK) return waited == ZK_E_CANCELLED ? zk_fail(err, waited, "stopped") : waited;
    }
}
