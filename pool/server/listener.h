/* The listening socket. When descriptors run out it pauses, and leaves callers waiting in the backlog. It
 * takes only a few at each turn of the loop, so that a crowd's handshakes do not hold up those who are
 * connected. */
#pragma once

#include "net/url.h"
#include "pool/loop.h"

typedef struct zk_listener zk_listener;

/* Takes a non-blocking socket. */
typedef void zk_accepted_fn(void *context, int fd, const zk_endpoint *peer);

/* Binds to the first of the host's addresses that allows it. A name is looked up before this returns.
 * Fails:  ZK_E_SETTING if the name is unknown; ZK_E_SYSTEM, with the remedy. */
zk_status zk_listener_new(zk_listener **out, struct event_base *base, const zk_endpoint *endpoint,
                          zk_accepted_fn *accepted, void *context, zk_error *err);

zk_endpoint zk_listener_endpoint(const zk_listener *listener);

/* NULL is allowed. */
void zk_listener_free(zk_listener *listener);
