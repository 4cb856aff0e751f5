/* Replies and refusals. */
#include <libgen.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/exchange.h"

/* Uploads leave this much, so that the database can still finish jobs, which frees their witnesses. */
#define RESERVED_DISK_BYTES ((uint64_t)32 << 20)
#define WARNING_SECONDS 10

static const struct {
    unsigned status;
    const char *code;
} refusals[] = {
    [ZK_REFUSE_BAD_REQUEST] = {400, "bad_request"},
    [ZK_REFUSE_CUT_OFF] = {400, "cut_off"},
    [ZK_REFUSE_NO_TOKEN] = {401, "no_token"},
    [ZK_REFUSE_WRONG_TOKEN] = {403, "wrong_token"},
    [ZK_REFUSE_CROSS_ORIGIN] = {403, "cross_origin"},
    [ZK_REFUSE_NOT_ALLOWED] = {403, "not_allowed"},
    [ZK_REFUSE_NOT_FOUND] = {404, "not_found"},
    [ZK_REFUSE_UNKNOWN_KEY] = {404, "unknown_key"},
    [ZK_REFUSE_UNKNOWN_GENERATOR] = {404, "unknown_generator"},
    [ZK_REFUSE_WRONG_METHOD] = {405, "wrong_method"},
    [ZK_REFUSE_STALLED] = {408, "stalled"},
    [ZK_REFUSE_CONFLICT] = {409, "conflict"},
    [ZK_REFUSE_TOO_LARGE] = {413, "too_large"},
    [ZK_REFUSE_BAD_RANGE] = {416, "bad_range"},
    [ZK_REFUSE_WRONG_HASH] = {422, "wrong_hash"},
    [ZK_REFUSE_BAD_KEY] = {422, "bad_key"},
    [ZK_REFUSE_KEY_UNREACHABLE] = {422, "key_unreachable"},
    [ZK_REFUSE_BAD_GENERATOR] = {422, "bad_generator"},
    [ZK_REFUSE_BAD_WITNESS] = {422, "bad_witness"},
    [ZK_REFUSE_OVER_QUOTA] = {429, "over_quota"},
    [ZK_REFUSE_BUSY] = {503, "busy"},
    [ZK_REFUSE_UNAVAILABLE] = {503, "unavailable"},
    [ZK_REFUSE_DISK_FULL] = {507, "disk_full"},
};

void zk_reply_add_header(zk_exchange *exchange, const char *name, const char *value)
{
    if (exchange->response) MHD_add_response_header(exchange->response, name, value);
}

void zk_reply(zk_exchange *exchange, unsigned status, const char *type, struct MHD_Response *response)
{
    if (exchange->status) {
        if (response) MHD_destroy_response(response);
        return;
    }
    exchange->status = status;
    exchange->response = response;
    if (type) zk_reply_add_header(exchange, "Content-Type", type);
    zk_reply_add_header(exchange, "Cache-Control", "no-store");
    zk_reply_add_header(exchange, "X-Content-Type-Options", "nosniff");
}

void zk_reply_empty(zk_exchange *exchange, unsigned status)
{
    zk_reply(exchange, status, NULL, MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT));
}

static void drop_text(zk_exchange *exchange)
{
    if (exchange->text.out) fclose(exchange->text.out);
    free(exchange->buffer);
    exchange->text = (zk_json_writer){0};
    exchange->buffer = NULL;
}

zk_json_writer *zk_reply_begin(zk_exchange *exchange)
{
    if (exchange->status) return NULL;
    drop_text(exchange);
    exchange->text.out = open_memstream(&exchange->buffer, &exchange->buffer_size);
    if (exchange->text.out) {
        __fsetlocking(exchange->text.out, FSETLOCKING_BYCALLER);
        return &exchange->text;
    }
    zk_reply(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, NULL, NULL);
    return NULL;
}

void zk_reply_end(zk_exchange *exchange, unsigned status, const char *type)
{
    if (exchange->status) return;
    bool is_whole = fflush(exchange->text.out) == 0 && !ferror(exchange->text.out);
    zk_reply(exchange, status, type,
             is_whole ? MHD_create_response_from_buffer(exchange->buffer_size, exchange->buffer,
                                                        MHD_RESPMEM_MUST_COPY)
                      : NULL);
}

void zk_reply_end_json(zk_exchange *exchange, unsigned status)
{
    if (!exchange->status) fputc('\n', exchange->text.out);
    zk_reply_end(exchange, status, "application/json");
}

/* A full disk refuses every upload, and a line for each would bury the log. */
static void warn_sparingly(zk_refusal refusal, const char *message)
{
    static _Atomic double next_warnings[ZK_COUNT_OF(refusals)];
    double now = zk_now(), next = next_warnings[refusal];
    if (now >= next && atomic_compare_exchange_strong(&next_warnings[refusal], &next, now + WARNING_SECONDS))
        zk_log(ZK_LOG_WARNING, "refusing requests: %s", message);
}

void zk_put_error(zk_json_writer *json, const char *code, const char *message)
{
    zk_put_open(json, "error", '{');
    zk_put_text(json, "code", code);
    zk_put_text(json, "message", message);
    zk_put_close(json, '}');
}

bool zk_refuse(zk_exchange *exchange, zk_refusal refusal, const char *format, ...)
{
    if (exchange->status) return false;
    char raw[sizeof exchange->refusal_message], *message = exchange->refusal_message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    zk_escape(message, sizeof raw, raw, strlen(raw));
    exchange->refusal_code = refusals[refusal].code;

    zk_json_writer *json = zk_reply_begin(exchange);
    if (!json) return false;
    unsigned status = refusals[refusal].status;
    exchange->shared->refusals++;
    if (status >= MHD_HTTP_INTERNAL_SERVER_ERROR)
        warn_sparingly(refusal, message);
    else
        zk_log(ZK_LOG_DEBUG, "refused a request: %u %s", status, refusals[refusal].code);
    zk_put_open(json, NULL, '{');
    zk_put_error(json, exchange->refusal_code, message);
    zk_put_close(json, '}');
    zk_reply_end_json(exchange, status);
    if (status == MHD_HTTP_UNAUTHORIZED) zk_reply_add_header(exchange, "WWW-Authenticate", "Bearer");
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE || status == MHD_HTTP_TOO_MANY_REQUESTS)
        zk_reply_add_header(exchange, "Retry-After", "1");
    return false;
}

bool zk_require_room(zk_exchange *exchange, uint64_t bytes)
{
    char path[PATH_MAX];
    struct statvfs disk;
    zk_store_key_path(path, exchange->store, (uint8_t[ZK_SHA256_BYTES]){0});
    /* Some file systems do not tell their size. */
    if (statvfs(dirname(path), &disk) != 0 || disk.f_blocks == 0) return true;
    uint64_t free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (free_bytes >= RESERVED_DISK_BYTES && free_bytes - RESERVED_DISK_BYTES >= bytes) return true;
    return zk_refuse(exchange, ZK_REFUSE_DISK_FULL,
                     "the pool's disk is full: it has %s free, needs %s and keeps %s for its database; let "
                     "jobs finish, delete a circuit or give it more room",
                     zk_bytes_text(free_bytes).text, zk_bytes_text(bytes).text,
                     zk_bytes_text(RESERVED_DISK_BYTES).text);
}

bool zk_refuse_for_error(zk_exchange *exchange, const zk_error *err)
{
    if (err->status == ZK_E_INPUT) return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "%s", err->message);
    if (strstr(err->message, ZK_STORE_DISK_FULL))
        return zk_refuse(exchange, ZK_REFUSE_DISK_FULL, "%s", err->message);
    warn_sparingly(ZK_REFUSE_UNAVAILABLE, err->message);
    return zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool cannot serve this now: %s",
                     zk_is_operator(exchange) ? err->message
                                              : "its log has the cause"); /* which may name hosts and paths */
}

bool zk_refuse_body(zk_exchange *exchange, zk_refusal refusal, const char *what, const zk_error *err)
{
    if (err->status != ZK_E_INPUT) return zk_refuse_for_error(exchange, err);
    const char *file = strrchr(zk_upload_path(exchange->body), '/');
    const char *named = file ? strstr(err->message, file) : NULL;
    if (named) return zk_refuse(exchange, refusal, "%s%s", what, named + strlen(file));
    return zk_refuse(exchange, refusal, "%s: %s", what, err->message);
}

void zk_exchange_destroy(zk_exchange *exchange)
{
    drop_text(exchange);
    zk_upload_free(exchange->body);
    zk_job_submission_free(exchange->submission);
    if (exchange->response) MHD_destroy_response(exchange->response);
}
