#include "pool/client/dial.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pool/link.h"

struct zk_dial {
    struct event_base *base;
    const struct addrinfo *address; /* the one being tried */
    double seconds;
    zk_dial_done *done;
    void *context;
    int fd; /* -1 between attempts */
    struct event *event;
    char failures[400];
};

static void on_event(evutil_socket_t fd, short what, void *argument);

static void give_up_address(zk_dial *dial, int cause)
{
    zk_endpoint tried = zk_endpoint_of(dial->address->ai_addr, dial->address->ai_addrlen);
    size_t used = strlen(dial->failures);
    snprintf(dial->failures + used, sizeof dial->failures - used, "%s%.64s: %s", used ? "; " : "", tried.host,
             strerror(cause));
    if (dial->fd >= 0) close(dial->fd);
    dial->fd = -1;
    dial->address = dial->address->ai_next;
}

static bool begin_attempt(zk_dial *dial)
{
    const struct addrinfo *address = dial->address;
    dial->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (dial->fd < 0) return false;
    if (connect(dial->fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS) return false;
    event_assign(dial->event, dial->base, dial->fd, EV_WRITE, on_event, dial);
    zk_event_add_seconds(dial->event, dial->seconds);
    return true;
}

static void try_remaining(zk_dial *dial)
{
    while (dial->address) {
        if (begin_attempt(dial)) return;
        give_up_address(dial, errno);
    }
    zk_error failure;
    zk_error_set(&failure, ZK_E_SYSTEM, "cannot connect (%s)", dial->failures);
    dial->done(dial->context, -1, &failure);
}

static int attempt_errno(int fd, short what)
{
    int cause = 0;
    if (!(what & EV_WRITE)) return ETIMEDOUT;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) == 0 ? cause : errno;
}

static void on_event(evutil_socket_t fd, short what, void *argument)
{
    zk_dial *dial = argument;
    if (fd >= 0) {
        int cause = attempt_errno(fd, what);
        if (cause == 0) {
            dial->fd = -1;
            dial->done(dial->context, fd, NULL);
            return;
        }
        give_up_address(dial, cause);
    }
    try_remaining(dial);
}

zk_status zk_dial_start(zk_dial **out, struct event_base *base, const struct addrinfo *addresses,
                        double seconds, zk_dial_done *done, void *context, zk_error *err)
{
    *out = NULL;
    zk_dial *dial = malloc(sizeof *dial);
    struct event *event = dial ? evtimer_new(base, on_event, dial) : NULL;
    if (!event) {
        free(dial);
        return zk_fail(err, ZK_E_NOMEM, "no memory to connect");
    }
    *dial = (zk_dial){.base = base,
                      .address = addresses,
                      .seconds = seconds,
                      .done = done,
                      .context = context,
                      .fd = -1,
                      .event = event};
    zk_event_add_seconds(event, 0);
    *out = dial;
    return ZK_OK;
}

void zk_dial_free(zk_dial *dial)
{
    if (!dial) return;
    event_free(dial->event);
    if (dial->fd >= 0) close(dial->fd);
    free(dial);
}
