/* Monotonic time, and waits measured against it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Seconds since an arbitrary start. */
double zk_now(void);

/* The same for any clock, such as a thread's CPU time. Gives 0 if it cannot be read. */
double zk_clock_seconds(clockid_t clock);

/* Initialises a condition variable for zk_cond_wait_until. */
void zk_cond_init(pthread_cond_t *cond);

/* Waits like pthread_cond_wait. Gives false once zk_now() has passed the deadline, which may be INFINITY. */
bool zk_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, double deadline);
