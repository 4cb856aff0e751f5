/* What the provers of all proof systems have in common. */
#pragma once

#include "runtime/devices.h"

/* The batches that a device has in flight. Four hide a card's uploads and its serial tails. */
#define ZK_CARD_DEPTH 4
#define ZK_CPU_DEPTH 2

/* A batch fills a card as one witness of this size does. The CPU's threads do better with a proof each than
 * by sharing one, up to the second size. */
#define ZK_MAX_PROOF_BATCH 32
#define ZK_CARD_BATCH_BYTES (UINT64_C(32) << 20)
#define ZK_CPU_SMALL_BYTES (UINT64_C(2) << 20)

/* A device's depth, given the streams that were asked for, or 0. A batch takes two. */
static inline unsigned zk_proving_depth(unsigned usual, uint64_t streams)
{
    return streams > 0 ? (unsigned)zk_max(streams / 2, 1) : usual;
}

/* The proofs in a batch, given how many would fill the device, and the most that were asked for, or 0. */
static inline unsigned zk_proving_batch(uint64_t filling, uint64_t asked)
{
    return (unsigned)zk_clamp(filling, 1, asked ? zk_min(asked, ZK_MAX_PROOF_BATCH) : ZK_MAX_PROOF_BATCH);
}

/* When a device that keeps the key also keeps multiples of its points, if they fit. */
typedef enum { ZK_TABLE_ONCE_USED, ZK_TABLE_NEVER, ZK_TABLE_AT_ONCE } zk_table_rule;

/* All zero is the default. */
typedef struct {
    zk_device_choice devices;
    zk_request request; /* a proof takes two of the streams; the batch is in proofs */
    zk_table_rule table;
    bool is_for_one_proof; /* the key is streamed */
} zk_prover_settings;

/* All are optional. The first two are called on the caller's own thread: at once, and then about ten times a
 * second. A proof that waits for a device is reported as the first one's. */
typedef struct {
    void (*progress)(void *context, const char *device_id, double fraction); /* from 0 again on a redo */
    bool (*cancelled)(void *context); /* true ends the proof with the work that is queued */
    void *context;
    void (*begun)(void *context); /* a device has taken it; from any thread, and perhaps again */
} zk_prove_watcher;

typedef enum {
    ZK_BLAME_NOTHING,        /* also for what the status says in full: memory, a file, a setting... */
    ZK_BLAME_WITNESS_LENGTH, /* it has not one value for each wire */
    ZK_BLAME_WITNESS,        /* it is malformed, or does not satisfy the circuit */
    ZK_BLAME_KEY,            /* it is damaged */
    ZK_BLAME_DEVICE,         /* a GPU failed or computed wrongly; with ZK_OK, the CPU stood in for it */
} zk_blame;
