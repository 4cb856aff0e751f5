/* Connects to the first of a host's addresses that answers. */
#pragma once

#include <netdb.h>

#include "pool/loop.h"

typedef struct zk_dial zk_dial;

/* Takes a connected, non-blocking socket; or -1, and what became of each address. May free the dial. */
typedef void zk_dial_done(void *context, int fd, const zk_error *failure);

/* Gives each address `seconds`. The addresses outlive the dial. `done` is called once, from the loop. */
zk_status zk_dial_start(zk_dial **out, struct event_base *base, const struct addrinfo *addresses,
                        double seconds, zk_dial_done *done, void *context, zk_error *err);

/* Gives up, if it has not finished. NULL is allowed. */
void zk_dial_free(zk_dial *dial);
