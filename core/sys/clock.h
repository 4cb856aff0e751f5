/* Monotonic time, and waits measured against it. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Seconds since an arbitrary start. */
double zk_now(void);

/* Initialises a condition variable for zk_cond_wait_until. */
void zk_cond_init(pthread_cond_t *cond);

/* Waits like pthread_cond_wait. Gives false once zk_now() has passed the deadline, which may be INFINITY. */
bool zk_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, double deadline);
