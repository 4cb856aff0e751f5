/* The process's compute threads: a fixed number of slots, and helpers that fill the free ones.
 *
 * A thread computes only while it holds a slot, so the slot count (-t) bounds feeders, streams, checks
 * and helpers together, however many of them exist. Slots are handed out first come, first served. */
#pragma once

#include <pthread.h>

#include "core/sys/error.h"

#define ZK_MAX_THREADS 1024

typedef struct zk_threads zk_threads;

/* How many threads can usefully run: the affinity mask, capped by the cgroup's CPU quota. At least 1. */
unsigned zk_threads_available(void);

/* Needs 1 <= count <= ZK_MAX_THREADS. */
zk_status zk_threads_new(zk_threads **out, unsigned count, zk_error *err);

/* Needs no slot to be held. NULL is allowed. */
void zk_threads_free(zk_threads *threads);

unsigned zk_threads_count(const zk_threads *threads);

/* Take and give back the calling thread's slot. A thread holds at most one. */
void zk_threads_enter(zk_threads *threads);
void zk_threads_leave(zk_threads *threads);

/* Goes to the back of the queue if others wait and the slot has been held for a time slice (10 ms). The
 * slice lets a chain of short operations finish without queueing behind long ones between each two. */
void zk_threads_yield(zk_threads *threads);

/* Bracket a sleep: pause gives up the caller's slot if it has one, and resume takes it again. */
zk_threads *zk_threads_pause(void);
void zk_threads_resume(zk_threads *paused);

/* `runner` is below min(items, slots), and no two calls in progress for one loop share it: it indexes
 * per-thread scratch. */
typedef void zk_item_fn(void *context, uint64_t item, unsigned runner);

/* Runs fn for every item, in rising order of start, and returns when all have finished. The caller holds
 * a slot and takes part; helpers join as slots come free, and everyone yields between items. Loops may
 * run from many threads at once but do not nest. Allocates nothing. */
void zk_parallel_for(zk_threads *threads, uint64_t items, zk_item_fn *fn, void *context);

/* Starts a named thread with all signals but faults blocked, so that they reach only the program's own. */
zk_status zk_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                          zk_error *err);
