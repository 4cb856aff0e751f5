/* Accepts connections for libmicrohttpd's daemon, and limits them and their requests. At its capacity, an
 * idle connection is closed to admit a new one, so that silent ones keep nobody out. */
#pragma once

#include <microhttpd.h>

#include "net/url.h"

#define ZK_ACCEPTOR_OVERFLOW 16 /* connections beyond the capacity, which are accepted only to be refused */

typedef struct zk_acceptor zk_acceptor;

/* Binds. Fails: ZK_E_SETTING; ZK_E_SYSTEM; ZK_E_NOMEM. */
zk_status zk_acceptor_new(zk_acceptor **out, const zk_endpoint *listen, unsigned capacity, zk_error *err);

/* Accepts on a thread of its own until it is stopped. */
zk_status zk_acceptor_start(zk_acceptor *acceptor, struct MHD_Daemon *daemon, zk_error *err);

/* The first is due before the daemon stops, and the second after. Both allow NULL. */
void zk_acceptor_stop(zk_acceptor *acceptor);
void zk_acceptor_free(zk_acceptor *acceptor);

zk_endpoint zk_acceptor_endpoint(const zk_acceptor *acceptor);
unsigned zk_acceptor_capacity(const zk_acceptor *acceptor);
unsigned zk_acceptor_connections(zk_acceptor *acceptor);

/* For the daemon's MHD_OPTION_NOTIFY_CONNECTION. */
void zk_acceptor_notice(zk_acceptor *acceptor, struct MHD_Connection *connection, void **who,
                        enum MHD_ConnectionNotificationCode what);

/* How many requests may be under way, this one included: of all, which is at most the capacity, and of
 * this caller's, which is at least 1. */
typedef struct {
    unsigned most, most_of_caller;
    const char *caller;
} zk_request_limits;

typedef enum { ZK_REQUEST_ADMITTED, ZK_OVER_TOTAL_LIMIT, ZK_OVER_CALLER_LIMIT } zk_request_admission;

/* Between these two a request counts as under way, and its connection is not closed to admit another. */
zk_request_admission zk_acceptor_begin_request(zk_acceptor *acceptor, struct MHD_Connection *connection,
                                               const zk_request_limits *limits);
void zk_acceptor_end_request(zk_acceptor *acceptor, struct MHD_Connection *connection);
