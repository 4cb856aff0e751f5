#include "pool/loop.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct zk_wakeup {
    int fd;
    struct event *readable;
    void (*woken)(void *context);
    void *context;
};

void zk_event_add_seconds(struct event *event, double seconds)
{
    int64_t micros = (int64_t)ceil(1e6 * fmin(fmax(seconds, 0), ZK_MAX_WAIT_SECONDS));
    event_add(event, &(struct timeval){.tv_sec = micros / 1000000, .tv_usec = micros % 1000000});
}

void zk_event_discard(struct event *event)
{
    if (event) event_free(event);
}

zk_status zk_duration_check(double seconds, const char *what, zk_error *err)
{
    if (seconds >= 0.001 && seconds <= ZK_MAX_WAIT_SECONDS) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "%s is %g seconds: expected from 0.001 seconds to a year", what,
                   seconds);
}

static void on_signal(evutil_socket_t fd, short what, void *argument)
{
    (void)what;
    zk_wakeup *wakeup = argument;
    eventfd_t signals;
    if (eventfd_read(fd, &signals) == 0) wakeup->woken(wakeup->context);
}

zk_status zk_wakeup_new(zk_wakeup **out, struct event_base *base, void (*woken)(void *context), void *context,
                        zk_error *err)
{
    *out = NULL;
    zk_wakeup *wakeup = malloc(sizeof *wakeup);
    if (!wakeup) return zk_fail(err, ZK_E_NOMEM, "no memory for an event");
    *wakeup = (zk_wakeup){.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), .woken = woken, .context = context};
    if (wakeup->fd >= 0)
        wakeup->readable = event_new(base, wakeup->fd, EV_READ | EV_PERSIST, on_signal, wakeup);
    if (!wakeup->readable || event_add(wakeup->readable, NULL) != 0) {
        zk_error_set(err, ZK_E_SYSTEM, "cannot make an event descriptor: %s", strerror(errno));
        zk_wakeup_free(wakeup);
        return ZK_E_SYSTEM;
    }
    *out = wakeup;
    return ZK_OK;
}

void zk_wakeup_signal(zk_wakeup *wakeup)
{
    eventfd_write(wakeup->fd, 1);
}

void zk_wakeup_free(zk_wakeup *wakeup)
{
    if (!wakeup) return;
    zk_event_discard(wakeup->readable);
    if (wakeup->fd >= 0) close(wakeup->fd);
    free(wakeup);
}
