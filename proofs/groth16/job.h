/* One proof on its way through a device, and the queue in which it waits for one. The queue is what the
 * devices of the workload (workload.h) share. */
#pragma once

#include <sys/queue.h>

#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"
#include "runtime/workload.h"

/* The arrays of a key that are summed: the witness against the first three, and the quotient against H. */
#define ZK_GROTH16_SUMS (ZK_ZKEY_H + 1)

typedef enum {
    ZK_JOB_PENDING,
    ZK_JOB_SUMMED,
    ZK_JOB_CANCELLED,
    ZK_JOB_WITNESS_UNREAD, /* the job's error says why, for these two */
    ZK_JOB_KEY_UNREAD,
    ZK_JOB_LOST, /* its device failed, or no device is left */
} zk_job_outcome;

/* Starts as all zero but for the witness, which has one value for each wire and is not an unheld stream. */
typedef struct zk_groth16_job {
    const zk_wtns *witness;

    /* Safe to read at any time. An outcome, once there is one, never changes. */
    _Atomic zk_job_outcome outcome;
    _Atomic(const zk_device *) device; /* NULL until one takes it */
    _Atomic uint64_t progress;         /* of ZK_JOB_WHOLE */

    zk_any_point sums[ZK_GROTH16_SUMS]; /* with ZK_JOB_SUMMED; they are secrets, which the owner wipes */
    zk_error error;                     /* complete once the job is released */

    /* The queue's own. */
    TAILQ_ENTRY(zk_groth16_job) link;
    atomic_bool *device_distrusted;
    bool released;
} zk_groth16_job;

#define ZK_JOB_WHOLE (UINT64_C(1) << 32)

/* What a queue's devices plan for. */
typedef struct {
    const zk_zkey *key;
    bool resident;             /* keep the key where it fits */
    bool table;                /* and multiples of its points, where they fit too */
    uint64_t spare_host_bytes; /* to be left in the host's budget */
} zk_groth16_wishes;

typedef struct {
    zk_groth16_wishes wishes;
    zk_threads *threads;

    pthread_mutex_t lock; /* for the rest, and the jobs' own members */
    pthread_cond_t changed;
    TAILQ_HEAD(, zk_groth16_job) waiting;
    unsigned devices;
    zk_waker waker;
} zk_groth16_queue;

void zk_groth16_queue_init(zk_groth16_queue *queue, const zk_groth16_wishes *wishes, zk_threads *threads);
void zk_groth16_queue_destroy(zk_groth16_queue *queue);

/* For a job's owner, from any thread. The job and its witness are the queue's until the job is released,
 * which is when its device has wiped all that it had of them, or has failed. */

void zk_groth16_submit(zk_groth16_queue *queue, zk_groth16_job *job);

/* Each gives false if `seconds` pass first; they may be INFINITY. */
bool zk_groth16_await_outcome(zk_groth16_queue *queue, const zk_groth16_job *job, double seconds);
bool zk_groth16_await_release(zk_groth16_queue *queue, const zk_groth16_job *job, double seconds);

/* Does nothing to a job that has its outcome. */
void zk_groth16_cancel(zk_groth16_queue *queue, zk_groth16_job *job);

/* Makes the device that summed the job fail, once it has finished and wiped what it is working on. */
void zk_groth16_distrust(zk_groth16_queue *queue, const zk_groth16_job *job);

/* For devices. */

void zk_groth16_queue_set_waker(void *shared, const zk_waker *waker);
void zk_groth16_queue_wake(zk_groth16_queue *queue);
void zk_groth16_queue_join(zk_groth16_queue *queue);

/* The last device to leave loses the jobs that wait, and all later ones. */
void zk_groth16_queue_leave(zk_groth16_queue *queue);

/* Gives the oldest job, or NULL. zk_groth16_distrust will set the flag. */
zk_groth16_job *zk_groth16_take(zk_groth16_queue *queue, const zk_device *device, atomic_bool *distrusted);

/* Gives the job its outcome, unless it has one. The error may be NULL. */
void zk_groth16_decide(zk_groth16_queue *queue, zk_groth16_job *job, zk_job_outcome outcome,
                       const zk_error *error);

/* A job that has no outcome yet is lost. It may be gone as soon as this is called. */
void zk_groth16_release(zk_groth16_queue *queue, zk_groth16_job *job);
