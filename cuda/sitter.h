/* No blocking call of the driver takes a deadline, and on a hung card none returns. A sitter is a thread
 * that sits through such calls, one at a time, so that its owner can sleep with a deadline instead. */
#pragma once

#include "cuda/driver.h"

/* `arguments` is a copy, so a call that outlives its owner's patience refers to nothing of the owner's. */
typedef CUresult zk_blocking_fn(const void *arguments);
#define ZK_SITTER_ARGUMENT_BYTES 96

/* Used by one thread at a time. */
typedef struct zk_sitter zk_sitter;

/* `context` is current during the calls. */
zk_status zk_sitter_new(zk_sitter **out, CUcontext context, zk_error *err);

/* Needs the last call to have ended, as zk_sitter_await tells. Allocates nothing. */
void zk_sitter_begin(zk_sitter *sitter, zk_blocking_fn *call, const void *arguments, size_t bytes);

/* Sleeps until the last call has ended, and gives its result. Gives false if zk_now() passes the deadline
 * first. */
bool zk_sitter_await(zk_sitter *sitter, double deadline, CUresult *result);

/* Never waits for a call: a busy sitter frees itself if its call ever ends. NULL is allowed. */
void zk_sitter_free(zk_sitter *sitter);
