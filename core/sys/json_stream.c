#include "core/sys/json_stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/encoding.h"
#include "core/sys/file.h"

#define PIECE_BYTES (32 << 10)
#define WINDOW_BYTES (ZK_JSON_MAX_NUMBER + ZK_DECODED_BYTES(PIECE_BYTES))

typedef struct {
    const char *path;
    int file; /* or -1, for the bytes at `unread` */
    const uint8_t *unread;
    uint64_t unread_bytes;
    zk_json_respeller *respell; /* it has this or `visit` */
    const void *rules;
    zk_json_visitor *visit;
    zk_writer *write;
    void *context;

    zk_decoder decoder;
    zk_json_scanner scan; /* over `window` */
    zk_json_copy copy;
    bool has_begun, has_ended;
    const char *uncopied; /* the start of what has been scanned, and is to be copied as it is */
    size_t raw_bytes, output_bytes;
    char raw[PIECE_BYTES], window[WINDOW_BYTES], respelt[ZK_JSON_RESPELT_SIZE], output[2 * WINDOW_BYTES];
} stream;

static zk_status flush(stream *self, zk_error *err)
{
    const size_t size = self->output_bytes;
    self->output_bytes = 0;
    return size > 0 ? self->write(self->context, self->output, size, err) : ZK_OK;
}

/* Needs size <= WINDOW_BYTES. */
static zk_status put(stream *self, const char *text, size_t size, zk_error *err)
{
    self->copy.bytes += size;
    if (!self->write) return ZK_OK;
    memcpy(self->output + self->output_bytes, text, size);
    self->output_bytes += size;
    return self->output_bytes > WINDOW_BYTES ? flush(self, err) : ZK_OK;
}

/* Copies what comes before `stop`, and leaves out what lies between that and the scanner. */
static zk_status copy_up_to(stream *self, const char *stop, zk_error *err)
{
    const char *start = self->uncopied;
    self->uncopied = self->scan.at;
    self->copy.is_same &= stop == self->scan.at;
    return put(self, start, (size_t)(stop - start), err);
}

static ssize_t read_piece(stream *self)
{
    char *end = self->raw + self->raw_bytes;
    const size_t room = PIECE_BYTES - self->raw_bytes, size = zk_min(room, self->unread_bytes);
    if (self->file >= 0) return zk_read_all(self->file, end, room);
    if (size == 0) return 0;
    memcpy(end, self->unread, size);
    self->unread += size;
    self->unread_bytes -= size;
    return (ssize_t)size;
}

/* Moves what is unread, at most ZK_JSON_MAX_NUMBER bytes, to the start of the window, and adds a piece. */
static zk_status refill(stream *self, zk_error *err)
{
    zk_json_scanner *scan = &self->scan;
    zk_status status = copy_up_to(self, scan->at, err);
    if (status != ZK_OK) return status;
    const ssize_t got = read_piece(self);
    if (got < 0) return zk_fail_on_path(err, "read", self->path);

    const char *piece = self->raw;
    size_t size = self->raw_bytes + (size_t)got;
    const bool is_last = size < PIECE_BYTES;
    if (!self->has_begun) status = zk_decoder_open(&self->decoder, &piece, &size, err);
    if (status != ZK_OK) return status;
    self->has_begun = true;

    const size_t kept = (size_t)(scan->end - scan->at);
    scan->at = self->uncopied = memmove(self->window, scan->at, kept);
    scan->end = scan->at + kept + zk_decode(self->window + kept, &self->decoder, &piece, &size, is_last);
    memmove(self->raw, piece, size);
    self->raw_bytes = size;
    self->has_ended = is_last || self->decoder.is_damaged;
    return ZK_OK;
}

/* For the token that has just been scanned. */
static zk_status locate(const stream *self, zk_status status, size_t length, zk_error *err)
{
    if (status != ZK_OK)
        zk_error_context(err, "line %" PRIu64 ", column %" PRIu64, self->scan.lines + 1,
                         self->scan.column - length + 1);
    return status;
}

static zk_status take_token(stream *self, zk_json_token token, const char *start, zk_error *err)
{
    const size_t length = (size_t)(self->scan.at - start);
    if (token == ZK_JSON_PADDING) return copy_up_to(self, start, err);
    if (token == ZK_JSON_SPACE || self->scan.fault) return ZK_OK;
    if (self->visit) return locate(self, self->visit(self->context, start, length, err), length, err);
    if (token != ZK_JSON_NUMBER) return ZK_OK;
    self->respelt[0] = '\0';
    zk_status status =
        locate(self, self->respell(self->respelt, start, length, self->rules, err), length, err);
    if (status != ZK_OK || !self->respelt[0]) return status;
    status = copy_up_to(self, start, err);
    return status == ZK_OK ? put(self, self->respelt, strlen(self->respelt), err) : status;
}

static zk_status copy_all(stream *self, zk_error *err)
{
    zk_json_scanner *scan = &self->scan;
    zk_status status = ZK_OK;
    while (status == ZK_OK && !scan->fault && (scan->at < scan->end || !self->has_ended)) {
        if (!self->has_ended && scan->end - scan->at <= ZK_JSON_MAX_NUMBER) {
            status = refill(self, err);
            continue;
        }
        const char *start = scan->at;
        status = take_token(self, zk_json_scan(scan), start, err);
    }
    if (status != ZK_OK) return status;
    zk_json_scan_finish(scan);
    if (scan->fault) return zk_json_scan_refuse(scan, err);
    self->copy.is_same &= !self->decoder.has_mark;
    status = copy_up_to(self, scan->at, err);
    return status == ZK_OK ? flush(self, err) : status;
}

static stream *new_stream(const char *path, void *context)
{
    stream *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->path = path;
    self->context = context;
    self->scan = (zk_json_scanner){self->window, self->window, ZK_JSON_OBJECT, .takes_padding = true};
    self->uncopied = self->window;
    self->copy.is_same = true;
    return self;
}

static void free_stream(stream *self)
{
    zk_decoder_close(&self->decoder);
    explicit_bzero(self, sizeof *self);
    free(self);
}

zk_status zk_json_stream(zk_json_copy *out, const char *path, zk_json_respeller *respell, const void *rules,
                         zk_writer *write, void *context, zk_error *err)
{
    *out = (zk_json_copy){0};
    stream *self = new_stream(path, context);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory to read JSON");
    self->respell = respell;
    self->rules = rules;
    self->write = write;
    self->file = zk_path_open(path, O_RDONLY);
    const zk_status status = self->file < 0 ? zk_fail_on_path(err, "read", path) : copy_all(self, err);
    if (status == ZK_OK) *out = self->copy;
    if (self->file >= 0) close(self->file);
    free_stream(self);
    return status;
}

zk_status zk_json_walk(const zk_source *source, zk_json_visitor *visit, void *context, zk_error *err)
{
    stream *self = new_stream(source->name, context);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory to read JSON");
    self->visit = visit;
    self->file = source->file;
    self->unread = source->memory;
    self->unread_bytes = source->size;
    const zk_status status = copy_all(self, err);
    free_stream(self);
    return status;
}
