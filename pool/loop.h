/* Small aids for code that runs on an event loop. */
#pragma once

#include <event2/event.h>

#include "core/sys/error.h"

#define ZK_MAX_WAIT_SECONDS (366.0 * 24 * 3600)

/* Adds the event with a time-out, which is brought within 0..ZK_MAX_WAIT_SECONDS. */
void zk_event_add_seconds(struct event *event, double seconds);

/* event_free that allows NULL. */
void zk_event_discard(struct event *event);

/* Fails:  ZK_E_SETTING, naming `what`, unless the duration is from a millisecond to a year. */
zk_status zk_duration_check(double seconds, const char *what, zk_error *err);

/* Lets any thread have a function called on the loop, which needs no locking for it. */
typedef struct zk_wakeup zk_wakeup;

zk_status zk_wakeup_new(zk_wakeup **out, struct event_base *base, void (*woken)(void *context), void *context,
                        zk_error *err);

/* Never blocks. Signals that come close together may share one call. */
void zk_wakeup_signal(zk_wakeup *wakeup);

/* May be called from `woken`. Needs no signal in progress. NULL is allowed. */
void zk_wakeup_free(zk_wakeup *wakeup);
