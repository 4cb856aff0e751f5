#include "tests/gpu_mining/trace.h"

#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/algebra/bls377.h"
#include "tests/support/test.h"

#define MAX_STREAMS 64 /* that one card ever makes */
#define POLL_MICROSECONDS 50000

typedef struct {
    zk_traced_card all, recent;
    uint64_t downloaded[MAX_STREAMS]; /* bytes, since the stream's last event */
} card_history;

static FILE *trace;
static card_history cards[ZK_TRACE_MAX_CARDS];

void zk_trace_begin(void)
{
    const char *path = zk_test_write_text(zk_test_temp_dir(), "trace", "");
    setenv("GPUSIM_TRACE", path, true);
    trace = fopen(path, "re");
    ck_assert_ptr_nonnull(trace);
}

static uint64_t number(json_object *operation, const char *key)
{
    return (uint64_t)json_object_get_int64(json_object_object_get(operation, key));
}

/* A batch ends by bringing down one point for each member, and recording an event. */
static void note(json_object *operation)
{
    const char *kind = json_object_get_string(json_object_object_get(operation, "kind"));
    uint64_t device = number(operation, "device"), stream = number(operation, "stream");
    if (!kind || device >= ZK_TRACE_MAX_CARDS || stream >= MAX_STREAMS)
        ck_abort_msg("unexpected in the trace: %s", json_object_to_json_string(operation));
    card_history *card = &cards[device];
    if (strcmp(kind, "download") == 0) card->downloaded[stream] += number(operation, "bytes");
    if (strcmp(kind, "record") != 0) return;

    uint64_t size = card->downloaded[stream] / sizeof(zk_bls377_g1_affine);
    card->downloaded[stream] = 0;
    if (size == 0 || card->all.count == ZK_COUNT_OF(card->all.batches)) return;
    card->all.batches[card->all.count++] =
        (zk_traced_batch){(unsigned)stream, size, number(operation, "queued"), number(operation, "ended")};
}

/* A line that is still being written is left for the next time. */
static void catch_up(void)
{
    char line[1024];
    long position = ftell(trace);
    for (; fgets(line, sizeof line, trace) && strchr(line, '\n'); position += (long)strlen(line)) {
        json_object *operation = json_tokener_parse(line);
        note(operation);
        json_object_put(operation);
    }
    if (fseek(trace, position, SEEK_SET) != 0) ck_abort_msg("cannot seek in the trace");
}

const zk_traced_card *zk_trace_read(unsigned card, double since)
{
    catch_up();
    const zk_traced_card *all = &cards[card].all;
    zk_traced_card *recent = &cards[card].recent;
    recent->count = 0;
    for (size_t i = 0; i < all->count; i++)
        if ((double)all->batches[i].queued > since * 1e9) recent->batches[recent->count++] = all->batches[i];
    return recent;
}

const zk_traced_card *zk_trace_await(unsigned card, double since, size_t count)
{
    while (zk_trace_read(card, since)->count < count) usleep(POLL_MICROSECONDS);
    return &cards[card].recent;
}

size_t zk_trace_count_dry(const zk_traced_card *card, size_t count)
{
    ck_assert_uint_gt(card->count, count);
    size_t dry = 0;
    for (size_t i = 0; i < count; i++) {
        bool has_next = false;
        for (size_t j = i + 1; j < card->count; j++)
            has_next |= card->batches[j].queued < card->batches[i].ended;
        dry += !has_next;
    }
    return dry;
}

unsigned zk_trace_count_streams(const zk_traced_card *card)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < card->count; i++) seen |= UINT64_C(1) << card->batches[i].stream;
    return (unsigned)__builtin_popcountll(seen);
}

uint64_t zk_trace_largest_batch(const zk_traced_card *card)
{
    uint64_t largest = 0;
    for (size_t i = 0; i < card->count; i++) largest = zk_max(largest, card->batches[i].size);
    return largest;
}
