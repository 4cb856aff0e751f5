/* The simulated driver's trace, read as the batches that each card has finished. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_TRACE_MAX_CARDS 8

/* Times are the trace's, and are only ever compared. */
typedef struct {
    unsigned stream;
    uint64_t size;   /* attempts, or openings */
    uint64_t queued; /* when the last of it was */
    uint64_t ended;
} zk_traced_batch;

typedef struct {
    zk_traced_batch batches[4096]; /* in the order in which they ended; any more are left out */
    size_t count;
} zk_traced_card;

/* Has the driver trace from its start, in this process and in the programs that it starts. */
void zk_trace_begin(void);

/* The batches of one card that were queued after `since`, a zk_now(). The next call for that card overwrites
 * them. */
const zk_traced_card *zk_trace_read(unsigned card, double since);

/* Waits until there are `count` of those. */
const zk_traced_card *zk_trace_await(unsigned card, double since, size_t count);

/* How many of the first `count` batches ended with no other wholly queued. Needs a later one to have ended.
 */
size_t zk_trace_count_dry(const zk_traced_card *card, size_t count);

unsigned zk_trace_count_streams(const zk_traced_card *card);
uint64_t zk_trace_largest_batch(const zk_traced_card *card);
