#include "tests/links/relay.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <unistd.h>

static void cut(zk_relay *relay)
{
    if (relay->client) bufferevent_free(relay->client);
    if (relay->pool) bufferevent_free(relay->pool);
    relay->client = relay->pool = NULL;
}

static void strike_if_due(zk_relay *relay)
{
    if (relay->has_struck || relay->lines < relay->lines_before) return;
    relay->has_struck = relay->is_spoilt = true;
    if (relay->fault == ZK_RELAY_CLOSES) cut(relay);
    if (relay->fault == ZK_RELAY_HALF_CLOSES) shutdown(bufferevent_getfd(relay->client), SHUT_WR);
}

/* Lines go straight to the socket, so that a fault comes after all that has passed. */
static void on_input(struct bufferevent *from, void *argument)
{
    zk_relay *relay = argument;
    size_t length;
    for (char *line;
         relay->client && (line = evbuffer_readln(bufferevent_get_input(from), &length, EVBUFFER_EOL_LF));
         free(line)) {
        if (relay->is_spoilt) continue;
        line[length] = '\n';
        send(bufferevent_getfd(from == relay->client ? relay->pool : relay->client), line, length + 1,
             MSG_NOSIGNAL);
        relay->lines++;
        strike_if_due(relay);
    }
}

static void on_end(struct bufferevent *from, short what, void *relay)
{
    (void)from, (void)what;
    cut(relay);
}

static struct bufferevent *watch(zk_relay *relay, int fd)
{
    struct bufferevent *side = bufferevent_socket_new(zk_loop, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(side, on_input, NULL, on_end, relay);
    bufferevent_enable(side, EV_READ);
    return side;
}

static void on_caller(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
                      int length, void *argument)
{
    (void)listener, (void)address, (void)length;
    zk_relay *relay = argument;
    zk_peer onward;
    cut(relay);
    zk_peer_connect(&onward, relay->pool_port);
    relay->client = watch(relay, fd);
    relay->pool = watch(relay, onward.fd);
    relay->lines = 0;
    relay->is_spoilt = false;
    strike_if_due(relay);
}

void zk_relay_open(zk_relay *relay, const zk_endpoint *pool, zk_relay_fault fault, size_t lines_before)
{
    *relay = (zk_relay){fault, lines_before, .pool_port = pool->port};
    relay->listener = evconnlistener_new(zk_loop, on_caller, relay, LEV_OPT_CLOSE_ON_FREE, -1,
                                         zk_peer_bind(&relay->endpoint));
    ck_assert_ptr_nonnull(relay->listener);
}

void zk_relay_close(zk_relay *relay)
{
    cut(relay);
    if (relay->listener) evconnlistener_free(relay->listener);
}
