/* A workload is one table. runtime/scheduler.h drives it, and knows nothing else of any proof system.
 *
 *     load      once: what every device shares
 *     plan      for each device: what fits its memory
 *     attach    for each device: allocate all of that
 *     step      again and again, from one feeder thread for each stream
 *     verify    on the CPU, for every result, before anyone else sees it
 *
 * Steps and checks are called with a compute slot held; the other entries, without. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

#define ZK_DEFAULT_STREAMS 2 /* so that a device has its next batch queued when one ends */
#define ZK_MAX_STREAMS 16
#define ZK_MAX_BATCH 65536
#define ZK_MAX_BENCH_COLUMNS 65536

/* The host's side of any work, whichever devices do the rest. */
typedef struct {
    zk_device *cpu;
    zk_threads *threads; /* those that `cpu` runs on */
} zk_host;

/* What the user asks of every device. Zero leaves a choice to the workload. */
typedef struct {
    unsigned streams;
    uint64_t batch; /* operations a step */
} zk_request;

/* What one device will use. */
typedef struct {
    unsigned streams;
    uint64_t max_batch;
    bool fixed_batch;        /* steps have max_batch operations, however long they take */
    bool one_stream_will_do; /* its steps overlap the host's work with the device's by themselves */
    bool table;              /* bases keep their multiples */
    uint64_t scratch_bytes;  /* for each stream */
    uint64_t device_bytes;   /* in all, scratch included */
    uint64_t host_bytes;
} zk_plan;

typedef enum {
    ZK_STEP_MORE, /* work is queued: step again when the stream has finished it */
    ZK_STEP_IDLE, /* nothing is queued: step again when woken */
    ZK_STEP_DONE,
    ZK_STEP_FAILED, /* the error says why */
} zk_step_outcome;

/* One turn of one feeder. Its stream is idle, so the results of its last step are ready. */
typedef struct {
    unsigned stream_index;
    zk_stream *stream;
    double last_seconds; /* from queueing to finishing, for the last step that gave ZK_STEP_MORE */

    /* Hands over a result to be verified. Copies it and never waits for a check. */
    void (*emit)(void *sink, const void *result);
    void *sink;

    uint64_t operations; /* out, with ZK_STEP_MORE: how many the queued work counts for in the rate */
    double wake_at;      /* out, with ZK_STEP_IDLE: a zk_now() at which to step again unwoken, if any */
} zk_step;

/* Makes idle feeders step again. Cheap, and safe from any thread. */
typedef struct {
    void (*wake)(void *context);
    void *context;
} zk_waker;

/* For a workload that makes up its own inputs, as in a benchmark. */
typedef struct {
    unsigned log_n;
    unsigned columns;   /* commitments: how many; 0 for other work */
    bool table;         /* MSMs: keep multiples of the bases */
    bool natural_order; /* NTTs: leave the output in natural order, not bit-reversed */
} zk_workload_options;

typedef struct zk_workload zk_workload;

/* Entries that are marked optional may be NULL. */
struct zk_workload {
    const char *name;
    const char *summary; /* what one operation is */
    unsigned variant;    /* which field or group, where several tables share their functions */
    unsigned least_log_n, default_log_n, most_log_n;
    unsigned default_columns, most_columns; /* 0 if it has no columns */
    bool has_table_option, has_order_option;
    size_t result_bytes;

    /* Optional, for lib/bench.h: makes up inputs. A proof system's own header says how to give real ones. */
    zk_status (*load)(void **shared, const zk_workload *workload, const zk_workload_options *options,
                      const zk_host *host, zk_error *err);
    void (*unload)(void *shared);

    /* Fails with ZK_E_NOMEM, the bytes needed and the bytes free if even the least plan does not fit. */
    zk_status (*plan)(zk_plan *plan, const void *shared, const zk_device *device, const zk_request *request,
                      zk_error *err);
    /* Comes for one device at a time, and queues nothing: what a device must compute first takes steps. */
    zk_status (*attach)(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                        zk_error *err);
    /* Optional: the device has failed, so nothing should wait for it. Its steps may still be running. */
    void (*retire)(void *attachment);
    /* Needs the device's streams to be idle, or the device to have failed. */
    void (*detach)(void *attachment);

    /* Takes the last results and queues about 100 ms of work, without waiting for the device. An MSM that
     * would be slower in parts may take longer, but its size is bounded. */
    zk_step_outcome (*step)(void *attachment, zk_step *step, zk_error *err);

    /* Optional: work that all devices need, stepped on a stream of the CPU's own. It emits nothing. */
    uint64_t (*host_scratch)(const void *shared);
    zk_step_outcome (*host_step)(void *shared, zk_step *step, zk_error *err);

    /* Optional: says how to end ZK_STEP_IDLE. Once it returns, the earlier waker is no longer called. */
    void (*set_waker)(void *shared, const zk_waker *waker_or_null);

    /* Optional: what one checking thread needs for itself. Without them, `checker` is `shared`. */
    zk_status (*checker_new)(void **checker, void *shared, zk_error *err);
    void (*checker_free)(void *checker);
    /* Keeps "the result is wrong" (*valid) apart from "the check could not run" (the status). */
    zk_status (*verify)(bool *valid, void *checker, const void *result, zk_error *err);

    /* Optional, for benchmarks: whether every device is past its slower start... */
    bool (*at_full_rate)(void *shared);
    /* ...and, where results are rare, to have each device give some from now on. */
    void (*demand_results)(void *shared);
};
