/* A loopback port of the test's own, which stands in for a pool or a mirror. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    int socket;
    int peer; /* the latest connection */
    char endpoint[32], http_url[48];
} zk_listener;

zk_listener zk_listener_open(void);

/* Whether a connection is waiting to be accepted, even one that has since been closed. */
bool zk_listener_was_called(const zk_listener *listener);

/* Waits for the next connection, then hangs up on the last. */
void zk_listener_accept(zk_listener *listener);

/* Waits for a line, and asserts that it holds the text. The line lasts until the next call. */
const char *zk_listener_expect(zk_listener *listener, const char *text);

/* The peer may hang up part of the way through. */
void zk_listener_send(zk_listener *listener, const char *text);

/* Accepts a worker and answers its subscribe and authorize. Gives the authorize. */
const char *zk_listener_log_in(zk_listener *listener);

/* Sends a target of 1 and a job of degree 15. */
void zk_listener_send_job(zk_listener *listener);

/* Waits for a share and refuses it as an invalid proof. */
void zk_listener_reject_share(zk_listener *listener);
