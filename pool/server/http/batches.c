/* Many jobs in one request, as the parts of a form. The whole body is received first and read twice: once for
 * its shape, so that a malformed one queues nothing, and once for its jobs. Each part is taken as an exchange
 * of its own, which can be refused alone, and parts are committed in groups. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/text.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"
#include "pool/server/http/submission.h"

#define MAX_PARTS 1000
#define MAX_PART_NAME 64
#define MOST_IN_GROUP 32 /* each holds a descriptor until its commit */
#define PIECE_BYTES ((size_t)64 << 10)

typedef struct {
    zk_exchange exchange;
    zk_job_submission order; /* borrows the batch's circuit */
    char idempotency_key[ZK_STORE_MAX_IDEMPOTENCY_KEY + MAX_PART_NAME + 2];
} part;

typedef struct {
    zk_exchange *exchange;
    char names[MAX_PARTS][MAX_PART_NAME + 1];
    size_t count;  /* of the parts that this reading has begun */
    bool has_data; /* the last of those */

    bool is_queueing;
    size_t group_size, grouped; /* the most parts in a group, and those in this one */
    part parts[MOST_IN_GROUP];
} batch;

void zk_admit_batch(zk_exchange *exchange)
{
    if (!zk_is_media_type(zk_header(exchange, "Content-Type"), "multipart/form-data"))
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                  "expected a body of the type multipart/form-data, with a part for each job");
    else if (zk_submission_read(exchange, true))
        zk_body_expect(exchange, exchange->shared->settings.max_witness_bytes);
}

static bool note_name(batch *it, const char *name)
{
    zk_exchange *exchange = it->exchange;
    const char *key = exchange->submission->job.idempotency_key;
    if (it->count == MAX_PARTS)
        return zk_refuse(exchange, ZK_REFUSE_TOO_LARGE, "the batch has over %d parts: send several",
                         MAX_PARTS);
    if (strlen(name) > MAX_PART_NAME || zk_idempotency_key_check(name, NULL) != ZK_OK)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                         "part %zu has the name \"%s\": expected 1 to %d ASCII characters", it->count + 1,
                         zk_excerpt(name, strlen(name)).text, MAX_PART_NAME);
    if (key && strlen(key) + 1 + strlen(name) > ZK_STORE_MAX_IDEMPOTENCY_KEY)
        return zk_refuse(
            exchange, ZK_REFUSE_BAD_REQUEST,
            "the Idempotency-Key and the name \"%s\" have over %d characters together: shorten one", name,
            ZK_STORE_MAX_IDEMPOTENCY_KEY - 1);
    for (size_t i = 0; i < it->count; i++)
        if (strcmp(it->names[i], name) == 0)
            return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                             "two parts have the name \"%s\": give each its own", name);
    memcpy(it->names[it->count], name, strlen(name) + 1);
    return true;
}

static void put_result(batch *it, const char *name, const zk_exchange *own, const zk_stored_job *job)
{
    zk_json_writer *json = &it->exchange->text;
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", name);
    if (own->refusal_code)
        zk_put_error(json, own->refusal_code, own->refusal_message);
    else
        zk_put_job(json, "job", own, job);
    zk_put_close(json, '}');
}

static void queue_group(batch *it)
{
    zk_job_entry entries[MOST_IN_GROUP], *entry_of[MOST_IN_GROUP] = {0};
    size_t sound = 0;
    for (size_t i = 0; i < it->grouped; i++) {
        zk_exchange *own = &it->parts[i].exchange;
        if (!own->status && zk_body_seal(own) &&
            zk_submission_check(&entries[sound], &it->parts[i].order, own))
            entry_of[i] = &entries[sound++];
    }
    zk_error err;
    const zk_status status = sound > 0 ? zk_store_submit(it->exchange->store, entries, sound, &err) : ZK_OK;
    for (size_t i = 0; i < it->grouped; i++) {
        part *each = &it->parts[i];
        zk_job_entry *entry = entry_of[i];
        if (entry && status != ZK_OK) zk_refuse_for_error(&each->exchange, &err);
        if (entry && status == ZK_OK) zk_submission_conclude(entry, &each->exchange);
        put_result(it, it->names[it->count - it->grouped + i], &each->exchange, entry ? &entry->job : NULL);
        if (entry) zk_stored_job_destroy(&entry->job);
        free(each->order.signals);
        free(each->order.fixed);
        zk_exchange_destroy(&each->exchange);
    }
    it->grouped = 0;
}

static void begin_part(batch *it, const char *name, const char *type)
{
    const zk_exchange *whole = it->exchange;
    if (it->grouped == it->group_size) queue_group(it);
    part *next = &it->parts[it->grouped++];
    *next = (part){
        {whole->shared, whole->store, whole->connection, .roles = whole->roles, .principal = whole->principal,
         .client = whole->client},
        .order = *whole->submission,
    };
    zk_job_order *job = &next->order.job;
    job->is_input = zk_is_media_type(type, "application/json");
    if (job->idempotency_key) {
        snprintf(next->idempotency_key, sizeof next->idempotency_key, "%s/%s", job->idempotency_key, name);
        job->idempotency_key = next->idempotency_key;
    }
    zk_body_restart(&next->exchange, whole->body_limit);
}

/* The library may open a part with an empty piece, and then give offset 0 again. */
static enum MHD_Result take_piece(void *context, enum MHD_ValueKind kind, const char *name, const char *file,
                                  const char *type, const char *encoding, const char *data, uint64_t offset,
                                  size_t size)
{
    (void)kind, (void)file, (void)encoding;
    batch *it = context;
    if (!name) name = "";
    if (offset == 0 && (it->count == 0 || it->has_data || strcmp(name, it->names[it->count - 1]) != 0)) {
        if (!it->is_queueing && !note_name(it, name)) return MHD_NO;
        if (it->is_queueing) begin_part(it, name, type);
        it->count++;
    }
    it->has_data = offset + size > 0;
    if (it->is_queueing) zk_body_add(&it->parts[it->grouped - 1].exchange, data, size);
    return MHD_YES;
}

static bool read_form(batch *it, int file)
{
    zk_exchange *exchange = it->exchange;
    struct MHD_PostProcessor *form =
        MHD_create_post_processor(exchange->connection, PIECE_BYTES, take_piece, it);
    char piece[16 << 10];
    ssize_t size = 0;
    bool is_sound = form != NULL;
    it->count = 0;
    for (off_t at = 0; is_sound && (size = pread(file, piece, sizeof piece, at)) > 0; at += size)
        is_sound = MHD_post_process(form, piece, (size_t)size) == MHD_YES;
    is_sound &= MHD_destroy_post_processor(form) == MHD_YES;
    if (size < 0)
        return zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool cannot read the body back from its disk");
    return (is_sound && it->count > 0) ||
           zk_refuse(
               exchange, ZK_REFUSE_BAD_REQUEST,
               "the body is malformed or ends after %zu parts: expected a whole form with 1 to %d, and the "
               "boundary that its type names",
               it->count, MAX_PARTS);
}

static void queue_parts(batch *it, int file)
{
    zk_exchange *exchange = it->exchange;
    _Atomic int *spare = &exchange->shared->spare_descriptors;
    const int borrowed = atomic_fetch_sub(spare, MOST_IN_GROUP) >= MOST_IN_GROUP;
    if (!borrowed) *spare += MOST_IN_GROUP;
    it->group_size = borrowed ? MOST_IN_GROUP : 1;
    it->is_queueing = true;
    const bool is_whole = read_form(it, file);
    if (is_whole) queue_group(it);
    while (it->grouped > 0) zk_exchange_destroy(&it->parts[--it->grouped].exchange);
    if (borrowed) *spare += MOST_IN_GROUP;
    if (!is_whole) return;
    zk_put_close(&exchange->text, ']');
    zk_put_close(&exchange->text, '}');
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}

void zk_submit_batch(zk_exchange *exchange)
{
    zk_error err;
    batch *it = calloc(1, sizeof *it);
    const int file = open(zk_upload_path(exchange->body), O_RDONLY | O_CLOEXEC);
    if (it && file >= 0) {
        it->exchange = exchange;
        if (read_form(it, file) && zk_page_begin(exchange, "results")) queue_parts(it, file);
    } else {
        zk_fail_on_path(&err, "read", "the batch");
        zk_refuse_for_error(exchange, &err);
    }
    if (file >= 0) close(file);
    free(it);
}
