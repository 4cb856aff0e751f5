#include "tests/load/peer.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>

#include "core/sys/clock.h"
#include "pool/loop.h"

enum { SUBSCRIBE_ID = 1, AUTHORIZE_ID };

static void on_reply(zk_crowd *crowd, const zk_message *message)
{
    zk_error err;
    if (message->reply.is_error) zk_load_die("the pool refused a request: %s", message->reply.text);
    if (message->id.number == SUBSCRIBE_ID)
        ZK_MUST(zk_subscription_read(&crowd->subscription, message->reply.result, &err));
    crowd->logins += message->id.number == AUTHORIZE_ID;
    crowd->confirmations += message->id.number == ZK_LOAD_COUNTED_ID;
}

static void on_job(zk_load_peer *peer, const zk_aleo_challenge *challenge)
{
    zk_crowd *crowd = peer->crowd;
    if (challenge->epoch > crowd->challenge.epoch) {
        crowd->challenge = *challenge;
        crowd->on_challenge = 0;
    }
    if (challenge->epoch == crowd->challenge.epoch && challenge->epoch != peer->epoch) {
        crowd->on_challenge++;
        crowd->last_heard = zk_now();
    }
    peer->epoch = challenge->epoch;
}

static void on_ready(void *context)
{
    zk_load_peer *peer = context;
    zk_error err;
    zk_message message;
    for (zk_link_outcome outcome; (outcome = zk_link_receive(peer->link, &message, &err)) != ZK_LINK_WAIT;) {
        if (outcome != ZK_LINK_MESSAGE) zk_load_die("a worker lost the pool: %s", err.message);
        if (message.kind == ZK_MESSAGE_REPLY) on_reply(peer->crowd, &message);
        if (message.kind == ZK_MESSAGE_NOTIFY) on_job(peer, &message.job.challenge);
        if (message.kind == ZK_MESSAGE_LEASE) peer->crowd->leased(peer->crowd->context, &message.lease);
        zk_message_release(&message);
    }
}

void zk_load_peer_connect(zk_load_peer *peer, zk_crowd *crowd, const char *name)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)crowd->pool->child.stratum_port),
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) != 0)
        zk_load_die("cannot connect: %s%s", strerror(errno), errno == EMFILE ? "; raise ulimit -n" : "");
    evutil_make_socket_nonblocking(fd);

    zk_error err;
    zk_line line;
    *peer = (zk_load_peer){.crowd = crowd};
    ZK_MUST(zk_link_new(&peer->link, crowd->base, fd, crowd->pool->tls, "127.0.0.1", on_ready, peer, &err));
    zk_write_subscribe_for_jobs(&line, SUBSCRIBE_ID);
    zk_link_send(peer->link, &line);
    zk_write_authorize(&line, AUTHORIZE_ID, name, crowd->pool->credentials.worker_token);
    zk_link_send(peer->link, &line);
}

static void ignore(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what, (void)argument;
}

void zk_crowd_turn(zk_crowd *crowd)
{
    struct event *timer = evtimer_new(crowd->base, ignore, NULL);
    zk_event_add_seconds(timer, 0.1);
    event_base_loop(crowd->base, EVLOOP_ONCE);
    event_free(timer);
}
