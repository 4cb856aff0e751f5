/* A workload is one table. lib/scheduler.h drives it, and knows nothing else of any proof system.
 *
 *     load      once: what every device shares
 *     plan      for each device: what fits its memory
 *     attach    for each device: allocate all of that
 *     step      again and again, from one feeder thread for each stream
 *     verify    on the CPU, for every result, before anyone else sees it
 */
#pragma once

#include "core/backend.h"

/* What one device is asked for, and then what it will use. */
typedef struct {
    unsigned streams;
    uint64_t max_batch;     /* operations a step; asked as 0 when the workload should choose */
    uint64_t scratch_bytes; /* for each stream */
    uint64_t device_bytes;  /* in all, scratch included */
    uint64_t host_bytes;
} zk_plan;

typedef enum {
    ZK_STEP_MORE, /* work is queued: step again when the stream has finished it */
    ZK_STEP_IDLE, /* nothing to do: step again when woken */
    ZK_STEP_DONE,
    ZK_STEP_FAILED, /* the error says why */
} zk_step_outcome;

/* One turn of one feeder. Its stream is idle, so the results of its last step are ready. */
typedef struct {
    unsigned stream_index;
    zk_stream *stream;
    uint64_t finished; /* out: operations that the last step completed, for the rate */
    /* Hands over a result to be verified. Copies it and never blocks. */
    void (*emit)(void *sink, const void *result);
    void *sink;
} zk_step;

typedef struct {
    const char *name;
    size_t result_bytes;

    zk_status (*load)(void **shared, const void *settings, zk_device *cpu, zk_error *err);
    void (*unload)(void *shared);

    /* Fails with ZK_E_NOMEM, the bytes needed and the bytes free if even the least plan does not fit. */
    zk_status (*plan)(zk_plan *plan, const void *shared, const zk_device *device, zk_error *err);
    zk_status (*attach)(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                        zk_error *err);
    void (*detach)(void *attachment);

    /* Takes the last results and queues about 100 ms of work, without waiting for anything. */
    zk_step_outcome (*step)(void *attachment, zk_step *step, zk_error *err);

    /* Keeps "the result is wrong" (*valid) apart from "the check could not run" (the status). */
    zk_status (*verify)(bool *valid, void *shared, const void *result, zk_error *err);
} zk_workload;
