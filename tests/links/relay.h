/* The network between a client and a pool: it passes lines both ways, and spoils one connection. */
#pragma once

#include "tests/pool/peer.h"

typedef enum {
    ZK_RELAY_CLOSES,
    ZK_RELAY_SWALLOWS,    /* all bytes, and closes nothing */
    ZK_RELAY_HALF_CLOSES, /* it sends the client no more, but goes on reading */
    ZK_RELAY_FAULTS,
} zk_relay_fault;

typedef struct {
    zk_relay_fault fault;
    size_t lines_before; /* that pass on a connection, either way, until the fault strikes */
    bool has_struck;     /* later connections are sound */

    zk_endpoint endpoint;
    uint16_t pool_port;
    struct evconnlistener *listener;
    struct bufferevent *client, *pool;
    size_t lines;
    bool is_spoilt;
} zk_relay;

void zk_relay_open(zk_relay *relay, const zk_endpoint *pool, zk_relay_fault fault, size_t lines_before);
void zk_relay_close(zk_relay *relay);
