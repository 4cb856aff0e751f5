/* Pauses that can be cancelled, and the back-off between the tries of an HTTP request. */
#pragma once

#include "core/sys/cancel.h"
#include "core/sys/error.h"

/* Sleeps. Fails: ZK_E_CANCELLED, as soon as it is. */
zk_status zk_pause(double seconds, zk_canceller canceller, zk_error *err);

typedef struct {
    double patience; /* seconds from the first failure, after which no further try is planned */
    zk_canceller canceller;
    const char *log_prefix; /* or NULL */
    unsigned failures;      /* in a row; set it to 0 after progress */
    double first_failed_at;
} zk_backoff;

/* Logs a failure and sleeps until the next try: for 50 ms, doubling up to 2 s, or for `retry_after` seconds
 * if that is longer.
 * Fails:  with `cause` once the patience is spent, and at once if retry_after would outlast it;
 *         ZK_E_CANCELLED. */
zk_status zk_backoff_wait(zk_backoff *backoff, const zk_error *cause, double retry_after, zk_error *err);
