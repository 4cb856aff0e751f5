#include "runtime/watchdog.h"

#include <math.h>

#include "core/sys/clock.h"
#include "core/sys/threads.h"

bool zk_watchdog_is_cancelled(zk_watchdog *watchdog)
{
    if (watchdog->canceller.is_cancelled && zk_now() >= watchdog->asked_at + ZK_POLL_SECONDS) {
        zk_threads *paused = zk_threads_pause();
        watchdog->is_cancelled |= zk_is_cancelled(watchdog->canceller);
        watchdog->asked_at = zk_now();
        zk_threads_resume(paused);
    }
    return watchdog->is_cancelled;
}

zk_status zk_watchdog_wait(zk_watchdog *watchdog, zk_event *event, zk_error *err)
{
    const double deadline = zk_now() + (watchdog->has_fired && *watchdog->has_fired ? 0 : watchdog->seconds);
    const double slice = watchdog->canceller.is_cancelled ? ZK_POLL_SECONDS : (double)INFINITY;
    for (;;) {
        const double left = deadline - zk_now();
        zk_error reason;
        const zk_status status = zk_event_wait(event, fmin(left, slice), &reason);
        if (status == ZK_OK) return ZK_OK;
        if (status != ZK_E_TIMEOUT) return zk_fail(err, status, "%s", reason.message);
        if (left <= slice) break;
        zk_watchdog_is_cancelled(watchdog);
    }
    if (watchdog->has_fired) *watchdog->has_fired = true;
    return zk_fail(err, ZK_E_TIMEOUT, "its work has not finished in %g s", watchdog->seconds);
}
