/* The scheduler's insides. A feeder is a thread that keeps one stream busy with a workload's steps. A group
 * is the feeders of one device, with their counts and their queue of results.
 * Each group has its own lock, and nothing else is locked while it is held. */
#pragma once

#include <semaphore.h>

#include "runtime/scheduler.h"

#define ZK_MAX_CHECKERS 16

typedef struct zk_feeder_group zk_feeder_group;

typedef struct {
    zk_feeder_group *group;
    unsigned index;
    zk_stream *stream;
    zk_event *step_end;
    _Atomic double stepping_since; /* 0 between steps */
    pthread_t thread;
    bool started;
} zk_feeder;

struct zk_feeder_group {
    zk_scheduler *scheduler;
    zk_device *device;
    double watchdog;
    zk_step_outcome (*step)(void *attachment, zk_step *step, zk_error *err);
    void *attachment;
    zk_feeder feeders[ZK_MAX_STREAMS];
    unsigned feeder_count;

    pthread_mutex_t lock;   /* for the rest */
    pthread_cond_t woken;   /* feeders wait for it */
    pthread_cond_t settled; /* the owner waits for it */
    uint64_t wakes;
    bool held, stopping, ended;
    unsigned feeders_left;
    unsigned active;   /* feeders that are stepping, or waiting for their stream */
    unsigned counted;  /* those of them whose work counts for the rate... */
    double busy_since; /* ...and the time from which that is not yet in stats.busy_seconds */
    zk_device_stats stats;
    zk_error fault;

    uint8_t *results; /* a ring */
    size_t first_result, result_count;
    size_t unchecked; /* in the ring, or with a checker */
};

typedef struct {
    zk_scheduler *scheduler;
    void *state; /* the workload's */
    void *result;
    pthread_t thread;
    bool started;
} zk_checker;

struct zk_scheduler {
    zk_scheduler_settings settings;
    zk_host host;
    size_t device_count;
    zk_checker checkers[ZK_MAX_CHECKERS];
    unsigned checker_count;
    sem_t results_waiting; /* counts the results in all rings */
    atomic_bool stopping;
    atomic_size_t devices_left;
    zk_feeder_group groups[]; /* one for each device, then one for the workload's host step */
};

/* feeder_group.c */

void zk_feeder_group_init(zk_feeder_group *group, zk_scheduler *scheduler, zk_device *device);

/* Plans, attaches and makes the streams. */
zk_status zk_feeder_group_prepare(zk_feeder_group *group, zk_error *err);
zk_status zk_feeder_group_prepare_for_host(zk_feeder_group *group, zk_error *err);

/* Undoes either, or what a failed one left. */
void zk_feeder_group_release(zk_feeder_group *group);
void zk_feeder_group_destroy(zk_feeder_group *group);

/* Ends the work on the device, and takes it out unless the work never started there. The host's group takes
 * every device with it. */
void zk_feeder_group_fail(zk_feeder_group *group, const zk_error *reason);

/* Tells whoever waits on the group that it has changed, and unlocks it. */
void zk_feeder_group_settle_and_unlock(zk_feeder_group *group);

/* feeder.c */

zk_status zk_feeder_start(zk_feeder *feeder, zk_error *err);

/* checker.c */

#define ZK_RESULT_QUEUE_LENGTH 1024 /* for each device */

zk_status zk_checker_prepare(zk_checker *checker, zk_scheduler *scheduler, zk_error *err);
zk_status zk_checker_start(zk_checker *checker, zk_error *err);
void zk_checker_release(zk_checker *checker);

/* A step's `emit`, whose sink is the group. */
void zk_checker_submit(void *sink, const void *result);

static inline zk_feeder_group *zk_host_feeders(zk_scheduler *scheduler)
{
    return &scheduler->groups[scheduler->device_count];
}
