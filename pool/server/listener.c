#include "pool/server/listener.h"

#include <errno.h>
#include <event2/listener.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/link.h"

#define REST_SECONDS 0.1
#define WARNING_SECONDS 60
#define MOST_AT_A_TURN 16

struct zk_listener {
    struct evconnlistener *socket;
    struct event *rest;
    double next_warning;
    unsigned accepted_count;
    zk_accepted_fn *accepted;
    void *context;
};

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *address, int length,
                      void *argument)
{
    zk_listener *listener = argument;
    if (++listener->accepted_count % MOST_AT_A_TURN == 0) {
        evconnlistener_disable(socket);
        zk_event_add_seconds(listener->rest, 0);
    }
    zk_endpoint peer = zk_endpoint_of(address, (socklen_t)length);
    listener->accepted(listener->context, fd, &peer);
}

static void on_accept_error(struct evconnlistener *socket, void *argument)
{
    zk_listener *listener = argument;
    int cause = errno;
    if (zk_now() >= listener->next_warning) {
        zk_log(ZK_LOG_WARNING, "cannot accept connections for now: %s%s", strerror(cause),
               cause == EMFILE ? "; raise the limit with ulimit -n" : "");
        listener->next_warning = zk_now() + WARNING_SECONDS;
    }
    evconnlistener_disable(socket);
    zk_event_add_seconds(listener->rest, REST_SECONDS);
}

static void on_rested(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_listener *listener = argument;
    evconnlistener_enable(listener->socket);
}

static const char *remedy(int cause)
{
    if (cause == EADDRINUSE) return "; stop the program that has the port, or choose another";
    if (cause == EADDRNOTAVAIL) return "; choose an address of this machine, or 0.0.0.0 for all of them";
    return cause == EACCES ? "; choose a port above 1023" : "";
}

static zk_status open_socket(zk_listener *listener, struct event_base *base, const zk_endpoint *endpoint,
                             zk_error *err)
{
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", endpoint->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int failure = getaddrinfo(endpoint->host, port, &hints, &addresses);
    if (failure)
        return zk_fail(err, ZK_E_SETTING, "%s; expected a name or address of this machine",
                       gai_strerror(failure));

    const unsigned options = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
    int cause = 0;
    /* A port in use is not sought on the next address, where clients would find one program or the other. */
    for (struct addrinfo *at = addresses; at && !listener->socket && cause != EADDRINUSE; at = at->ai_next) {
        listener->socket = evconnlistener_new_bind(base, on_accept, listener, options, SOMAXCONN, at->ai_addr,
                                                   (int)at->ai_addrlen);
        cause = errno;
    }
    freeaddrinfo(addresses);
    if (!listener->socket) return zk_fail(err, ZK_E_SYSTEM, "%s%s", strerror(cause), remedy(cause));
    evconnlistener_set_error_cb(listener->socket, on_accept_error);
    return ZK_OK;
}

zk_status zk_listener_new(zk_listener **out, struct event_base *base, const zk_endpoint *endpoint,
                          zk_accepted_fn *accepted, void *context, zk_error *err)
{
    *out = NULL;
    zk_listener *listener = malloc(sizeof *listener);
    if (!listener) return zk_fail(err, ZK_E_NOMEM, "no memory to listen");
    *listener = (zk_listener){
        .rest = evtimer_new(base, on_rested, listener), .accepted = accepted, .context = context};
    zk_status status = listener->rest ? open_socket(listener, base, endpoint, err)
                                      : zk_fail(err, ZK_E_NOMEM, "no memory for a timer");
    if (status != ZK_OK) {
        zk_error_context(err, "cannot listen on %s", zk_endpoint_format(endpoint).text);
        zk_listener_free(listener);
        return status;
    }
    *out = listener;
    return ZK_OK;
}

zk_endpoint zk_listener_endpoint(const zk_listener *listener)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    getsockname(evconnlistener_get_fd(listener->socket), (struct sockaddr *)&address, &length);
    return zk_endpoint_of((struct sockaddr *)&address, length);
}

void zk_listener_free(zk_listener *listener)
{
    if (!listener) return;
    if (listener->socket) evconnlistener_free(listener->socket);
    zk_event_discard(listener->rest);
    free(listener);
}
