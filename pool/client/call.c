#include "pool/client/call.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/clock.h"

#define KEEPALIVE_IDLE_SECONDS 60
#define KEEPALIVE_PROBE_SECONDS 5
#define KEEPALIVE_PROBES 4

static const zk_proxy *proxy_of(const zk_call *call)
{
    const zk_proxy *proxy = &call->account->access.proxy;
    return zk_proxy_is_set(proxy) ? proxy : NULL;
}

/* Ends each step. The call may be gone when it returns. */
static void tell(zk_call *call, zk_status status)
{
    call->failure.status = status;
    call->miner->has_news(call->miner->owner);
}

static zk_status begin_dialogue(zk_call *call, int fd, zk_error *err)
{
    zk_miner *miner = call->miner;
    zk_link *link;
    zk_status status = zk_link_new(&link, miner->base, fd, call->tls, call->account->access.endpoint.host,
                                   miner->has_news, miner->owner, err);
    if (status == ZK_OK) zk_dialogue_begin(&call->dialogue, miner, call->account, link);
    return status;
}

static void on_proxy_spoke(evutil_socket_t fd, short what, void *argument)
{
    (void)what;
    zk_call *call = argument;
    zk_status status = zk_socks_advance(&call->socks, &call->failure);
    if (status == ZK_OK && call->socks.stage == ZK_SOCKS_THROUGH) {
        event_free(call->proxy_spoke);
        call->proxy_spoke = NULL;
        status = begin_dialogue(call, fd, &call->failure);
    }
    tell(call, status);
}

static zk_status ask_proxy(zk_call *call, int fd, zk_error *err)
{
    call->proxy_spoke = event_new(call->miner->base, fd, EV_READ | EV_PERSIST, on_proxy_spoke, call);
    if (!call->proxy_spoke) {
        close(fd);
        return zk_fail(err, ZK_E_NOMEM, "no memory for a connection");
    }
    event_add(call->proxy_spoke, NULL);
    call->deadline = zk_now() + call->miner->settings.connect_seconds;
    return zk_socks_begin(&call->socks, fd, proxy_of(call), &call->account->access.endpoint, err);
}

static void keep_alive(int fd)
{
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_PROBE_SECONDS}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
}

static zk_status use_socket(zk_call *call, int fd, zk_error *err)
{
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &length) == 0)
        call->peer = zk_endpoint_of((struct sockaddr *)&peer, length);
    if (call->account->keepalive) keep_alive(fd);
    return proxy_of(call) ? ask_proxy(call, fd, err) : begin_dialogue(call, fd, err);
}

static void on_dialled(void *context, int fd, const zk_error *failure)
{
    zk_call *call = context;
    if (failure)
        tell(call, zk_fail(&call->failure, ZK_E_SYSTEM, "%s: check %s is running", failure->message,
                           proxy_of(call) ? "--proxy and that the proxy" : "the URL and that the pool"));
    else
        tell(call, use_socket(call, fd, &call->failure));
}

static void on_looked_up(void *context)
{
    zk_call *call = context;
    const struct addrinfo *addresses;
    call->deadline = INFINITY; /* the dial keeps its own time */
    zk_status status = zk_lookup_result(&addresses, call->lookup, &call->failure);
    if (status == ZK_OK)
        status = zk_dial_start(&call->dial, call->miner->base, addresses,
                               call->miner->settings.connect_seconds, on_dialled, call, &call->failure);
    tell(call, status);
}

zk_status zk_call_start(zk_call **out, zk_miner *miner, const zk_account *account, zk_tls *tls, zk_error *err)
{
    zk_call *call = *out = calloc(1, sizeof *call);
    if (!call) return zk_fail(err, ZK_E_NOMEM, "a connection needs %zu bytes", sizeof *call);
    call->miner = miner;
    call->account = account;
    call->tls = tls;
    call->deadline = zk_now() + miner->settings.connect_seconds;
    const zk_endpoint *first_hop = proxy_of(call) ? &proxy_of(call)->endpoint : &account->access.endpoint;
    zk_status status = zk_lookup_start(&call->lookup, miner->base, first_hop, on_looked_up, call, err);
    if (status != ZK_OK) {
        zk_call_free(call);
        *out = NULL;
    }
    return status;
}

static zk_status check_progress(const zk_call *call, zk_error *err)
{
    const double seconds = call->miner->settings.connect_seconds;
    if (call->failure.status != ZK_OK) return zk_fail(err, call->failure.status, "%s", call->failure.message);
    if (zk_now() < call->deadline) return ZK_OK;
    if (!call->proxy_spoke)
        return zk_fail(err, ZK_E_TIMEOUT, "looking up its name took more than %g s: check this machine's DNS",
                       seconds);
    if (call->socks.stage == ZK_SOCKS_CONNECTING)
        return zk_fail(err, ZK_E_TIMEOUT, "it did not reach the pool in %g s: check the URL", seconds);
    return zk_fail(err, ZK_E_TIMEOUT, "it did not answer in %g s: check that it is a SOCKS5 proxy", seconds);
}

zk_status zk_call_advance(zk_call *call, double *deadline, zk_error *err)
{
    if (call->dialogue.link) return zk_dialogue_advance(&call->dialogue, deadline, err);
    *deadline = call->deadline;
    const zk_status status = check_progress(call, err);
    if (status != ZK_OK && proxy_of(call))
        zk_error_context(err, "the proxy %s", zk_endpoint_format(&proxy_of(call)->endpoint).text);
    return status;
}

void zk_call_free(zk_call *call)
{
    if (!call) return;
    zk_dialogue_end(&call->dialogue);
    if (call->proxy_spoke) {
        const int fd = event_get_fd(call->proxy_spoke);
        event_free(call->proxy_spoke);
        close(fd);
    }
    zk_dial_free(call->dial);
    zk_lookup_free(call->lookup);
    free(call);
}
