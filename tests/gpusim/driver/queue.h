/* Streams of operations, and the threads that carry them out. Callers hold the lock. */
#pragma once

#include "tests/gpusim/driver/driver.h"
#include "tests/gpusim/machine/grid.h"

/* A point in a stream, shared by the event that recorded it and by all that wait for it. */
typedef struct {
    zk_sim_card *card;
    unsigned holders;
    bool is_reached, is_awaited_by_stream;
    uint64_t reached_ns; /* by its stream's clock */
} zk_sim_mark;

typedef enum {
    ZK_SIM_UPLOAD,
    ZK_SIM_DOWNLOAD,
    ZK_SIM_COPY,
    ZK_SIM_MEMSET,
    ZK_SIM_KERNEL,
    ZK_SIM_RECORD,
    ZK_SIM_WAIT,
    ZK_SIM_CALLBACK,
} zk_sim_operation_kind;

/* Rows of bytes, already checked, as the host sees them. A memset repeats `pattern`. */
typedef struct {
    uint8_t *to;
    const uint8_t *from;
    size_t to_pitch, from_pitch, width, height;
    uint32_t pattern;
} zk_sim_transfer;

typedef struct zk_sim_operation {
    struct zk_sim_operation *next;
    zk_sim_operation_kind kind;
    const char *name; /* of the kernel, or else of the entry point */
    uint64_t queued_ns, began_ns;
    uint64_t delayed_ns; /* by the settings or a fault */
    bool is_running;
    zk_sim_transfer transfer;
    zk_sim_launch launch; /* owns its parameters */
    zk_sim_grid *grid;
    zk_sim_mark *mark; /* held */
    CUhostFn callback;
    void *callback_data;
} zk_sim_operation;

struct zk_sim_stream {
    zk_sim_stream *next;
    zk_sim_card *card;
    unsigned number;
    uint64_t clock_ns; /* the sum of its operations' delays, so that what events measure is repeatable */
    bool is_destroyed; /* it goes when its work is done */
    zk_sim_operation *first, *last;
};

/* queue.c */

/* Copies the operation to the end of the stream. */
void zk_sim_enqueue(zk_sim_stream *stream, const zk_sim_operation *operation);

/* Queues a mark and returns it, held for the caller. */
zk_sim_mark *zk_sim_enqueue_mark(zk_sim_stream *stream);
zk_sim_mark *zk_sim_hold_mark(zk_sim_mark *mark);
void zk_sim_drop_mark(zk_sim_mark *mark);

/* Sleeps without the lock until the mark is reached, drops it, and returns its context's error. */
CUresult zk_sim_wait_for_mark(zk_sim_mark *mark);

/* Sleeps without the lock until no operation of the card is in the middle of a step. It then stays so
 * while the caller keeps the lock. On a card that hangs, this hangs. */
void zk_sim_wait_until_still(zk_sim_card *card);

/* Drops the card's operations, except any that is in the middle of a step. */
void zk_sim_discard_work(zk_sim_card *card);

/* Gives the card its sticky error, unless it has one. */
void zk_sim_fail_card(zk_sim_card *card, CUresult error);

/* The first unfinished operation of the card for which the test holds, or NULL. */
const zk_sim_operation *zk_sim_find_operation(const zk_sim_card *card,
                                              bool (*test)(const zk_sim_operation *, const void *),
                                              const void *argument);

/* execute.c */

/* Carries out a step of the operation, giving up the lock meanwhile. Returns true if it is finished. */
bool zk_sim_execute(zk_sim_card *card, zk_sim_operation *operation);

/* Sleeps without the lock. */
void zk_sim_sleep(uint64_t nanoseconds);

/* trace.c */

void zk_sim_trace(const zk_sim_stream *stream, const zk_sim_operation *operation);

/* copy.c */

/* Whether a copy or memset starts within this memory of the host. */
bool zk_sim_transfer_uses(const zk_sim_transfer *transfer, const uint8_t *start, size_t size);
