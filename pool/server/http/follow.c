/* Following many jobs on one connection: a line of JSON for each, sent as it ends. */
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"
#include "pool/server/http/waiters.h"

#define MAX_JOBS 10000
#define MAX_REQUEST_BYTES ((size_t)1 << 20)
#define BLOCK_BYTES ((size_t)32 << 10)

typedef struct {
    zk_exchange *exchange; /* lasts for as long as the reply is read */
    zk_waiters *waiters;
    zk_waiter waiter;
    double deadline;
    json_object *request; /* holds the ids */

    const char **ids;
    bool *news, *are_due, *are_told; /* the first is the waiter's */
    size_t count, left;
    size_t next; /* to be looked at, in this round */

    char *text; /* of lines that are ready */
    size_t size, sent;
} follower;

void zk_admit_follower(zk_exchange *exchange)
{
    zk_body_expect(exchange, MAX_REQUEST_BYTES);
}

/* In JSON a line break is never more than a space. NULL is allowed. */
static void join_lines(char *json)
{
    while (json && (json = strchr(json, '\n'))) *json = ' ';
}

/* Writes the job's line, unless it is still worth waiting for. */
static zk_status look_at(follower *it, size_t index, FILE *out, zk_error *err)
{
    const char *id = it->ids[index];
    const zk_exchange *exchange = it->exchange;
    zk_store_outcome outcome;
    zk_stored_job job;
    const zk_status status =
        zk_store_get_job(&outcome, &job, exchange->store, id, zk_client_scope(exchange), err);
    if (status != ZK_OK ||
        (outcome == ZK_STORE_DONE && job.state < ZK_STORED_DONE && zk_now() < it->deadline))
        return status;
    zk_json_writer json = {.out = out};
    if (outcome == ZK_STORE_DONE) {
        join_lines(job.proof);
        join_lines(job.signals);
        zk_put_job(&json, NULL, exchange, &job);
    } else {
        zk_put_open(&json, NULL, '{');
        zk_put_text(&json, "id", zk_excerpt(id, strlen(id)).text);
        zk_put_error(&json, "not_found", "there is no such job: " ZK_UNKNOWN_JOB);
        zk_put_close(&json, '}');
    }
    fputc('\n', out);
    zk_stored_job_destroy(&job);
    it->are_told[index] = true;
    it->left--;
    return ZK_OK;
}

/* Waits until there is at least one line. */
static zk_status write_lines(follower *it, FILE *out, zk_error *err)
{
    for (;;) {
        for (; it->next < it->count && ftell(out) < (long)BLOCK_BYTES; it->next++)
            if (it->are_due[it->next] && !it->are_told[it->next] && look_at(it, it->next, out, err) != ZK_OK)
                return err->status;
        if (ftell(out) > 0) return ZK_OK;
        if (zk_client_is_gone(it->exchange)) return zk_fail(err, ZK_E_CANCELLED, "the connection is closing");
        zk_waiter_sleep(it->are_due, &it->waiter, it->waiters, it->deadline);
        it->next = 0;
    }
}

/* The time spent here is not the client's silence, and setting the time-out from 0 starts it anew. */
static zk_status refill(follower *it, zk_error *err)
{
    struct MHD_Connection *connection = it->exchange->connection;
    const unsigned patience =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_TIMEOUT)->connection_timeout;
    free(it->text);
    it->text = NULL;
    it->sent = it->size = 0;
    FILE *out = open_memstream(&it->text, &it->size);
    if (!out) return zk_fail(err, ZK_E_NOMEM, "no memory for a reply");
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    const zk_status status = write_lines(it, out, err);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, patience);
    const bool is_whole = !ferror(out);
    return fclose(out) == 0 && is_whole ? status : zk_fail(err, ZK_E_NOMEM, "no memory for a reply");
}

/* A failure breaks off the chunks, so that the client cannot take a part for the whole. */
static ssize_t read_on(void *context, uint64_t position, char *out, size_t most)
{
    (void)position;
    follower *it = context;
    zk_error err;
    if (it->sent == it->size && it->left == 0) return MHD_CONTENT_READER_END_OF_STREAM;
    if (it->sent == it->size && refill(it, &err) != ZK_OK) {
        zk_log(ZK_LOG_DEBUG, "stopped following %zu jobs: %s", it->left, err.message);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    const size_t size = zk_min(most, it->size - it->sent);
    memcpy(out, it->text + it->sent, size);
    it->sent += size;
    return (ssize_t)size;
}

static void free_follower(void *context)
{
    follower *it = context;
    zk_waiter_leave(&it->waiter, it->waiters);
    json_object_put(it->request);
    free(it->text);
    free(it);
}

/* NULL unless the request is {"ids": [STRING...]}, with as many as are allowed. */
static json_object *list_of(json_object *request)
{
    json_object *ids = json_object_object_get(request, "ids");
    const size_t count = json_object_is_type(ids, json_type_array) ? json_object_array_length(ids) : 0;
    bool is_sound = count > 0 && count <= MAX_JOBS && json_object_object_length(request) == 1;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = json_object_is_type(json_object_array_get_idx(ids, i), json_type_string);
    return is_sound ? ids : NULL;
}

/* Holds the request. NULL without memory. */
static follower *new_follower(zk_exchange *exchange, json_object *request, json_object *list, double seconds)
{
    const size_t most = json_object_array_length(list);
    follower *it = calloc(1, sizeof *it + most * (sizeof *it->ids + 3 * sizeof(bool)));
    if (!it) return NULL;
    *it = (follower){exchange, exchange->shared->waiters, .deadline = zk_now() + seconds,
                     .request = json_object_get(request), .ids = (void *)(it + 1)};
    it->news = (bool *)(it->ids + most);
    it->are_due = it->news + most;
    it->are_told = it->are_due + most;
    for (size_t i = 0; i < most; i++) it->ids[i] = json_object_get_string(json_object_array_get_idx(list, i));
    qsort(it->ids, most, sizeof *it->ids, zk_compare_ids);
    for (size_t i = 0; i < most; i++) {
        if (i > 0 && strcmp(it->ids[i], it->ids[it->count - 1]) == 0) continue;
        it->are_due[it->count] = true;
        it->ids[it->count++] = it->ids[i];
    }
    it->left = it->count;
    zk_waiter_join(&it->waiter, it->waiters, it->ids, it->news, it->count);
    return it;
}

static void follow(zk_exchange *exchange, json_object *request, double seconds)
{
    json_object *list = list_of(request);
    if (!list) {
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "expected the body {\"ids\": [...]}, with 1 to %d strings",
                  MAX_JOBS);
        return;
    }
    follower *it = new_follower(exchange, request, list, seconds);
    struct MHD_Response *response =
        it ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_on, it, free_follower)
           : NULL;
    if (it && !response) free_follower(it);
    zk_reply(exchange, MHD_HTTP_OK, "application/x-ndjson", response);
    zk_reply_add_header(exchange, "X-Accel-Buffering", "no"); /* or nginx would hold the lines back */
}

void zk_follow_jobs(zk_exchange *exchange)
{
    double seconds = ZK_MAX_POLL_SECONDS;
    zk_json request = {0};
    if (zk_query_seconds(&seconds, exchange, "wait", ZK_MAX_POLL_SECONDS) &&
        zk_body_read_object(&request, exchange))
        follow(exchange, request.root, seconds);
    json_object_put(request.root);
}
