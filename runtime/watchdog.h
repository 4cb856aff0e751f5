/* Waiting for a device that may have hung. */
#pragma once

#include "core/backend.h"
#include "core/sys/cancel.h"

#define ZK_DEFAULT_WATCHDOG_SECONDS 30
#define ZK_POLL_SECONDS 0.1 /* between two questions to a canceller */

typedef struct {
    double seconds; /* that one wait may take; may be INFINITY */
    atomic_bool
        *has_fired; /* if set, is shared by those who wait for one device, so that it is waited out once */
    zk_canceller canceller; /* is asked during a wait too, which goes on: queued work cannot be taken back */
    double asked_at;
    bool is_cancelled;
} zk_watchdog;

/* As zk_event_wait. Fails:  ZK_E_TIMEOUT; ZK_E_DEVICE. */
zk_status zk_watchdog_wait(zk_watchdog *watchdog, zk_event *event, zk_error *err);

/* Cheap: the canceller is asked only every ZK_POLL_SECONDS. It may be a user's callback, so the caller's
 * compute slot is given up meanwhile. */
bool zk_watchdog_is_cancelled(zk_watchdog *watchdog);
