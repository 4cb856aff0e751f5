/* No blocking call of the driver takes a deadline, and on a hung card none returns. A call thread makes
 * such calls, one at a time, so that its owner can sleep with a deadline instead. */
#pragma once

#include "cuda/driver.h"

/* `arguments` is a copy, so a call that outlives its owner's deadline refers to nothing of the owner's. */
typedef CUresult zk_blocking_fn(const void *arguments);
#define ZK_CALL_ARGUMENT_BYTES 96

/* Used by one thread at a time. */
typedef struct zk_call_thread zk_call_thread;

/* `context` is current during the calls. */
zk_status zk_call_thread_new(zk_call_thread **out, CUcontext context, zk_error *err);

/* Needs the last call to have ended, as zk_call_thread_await tells. Allocates nothing. */
void zk_call_thread_begin(zk_call_thread *self, zk_blocking_fn *call, const void *arguments, size_t bytes);

/* Sleeps until the last call has ended, and gives its result. Gives false if zk_now() passes the deadline
 * first. */
bool zk_call_thread_await(zk_call_thread *self, double deadline, CUresult *result);

/* Never waits for a call: a busy thread frees itself if its call ever ends. NULL is allowed. */
void zk_call_thread_free(zk_call_thread *self);
