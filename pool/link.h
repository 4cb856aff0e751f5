/* One connection that carries stratum messages, with bounded buffers in both directions.
 *
 * The owner pulls messages, so one that stops pulling holds the peer back. */
#pragma once

#include <sys/socket.h>

#include "net/tls.h"
#include "net/url.h"
#include "pool/stratum.h"

#define ZK_LINK_MAX_UNSENT (256 * 1024) /* bytes; a peer that falls further behind is dropped */

struct event_base;
typedef struct zk_link zk_link;

typedef enum {
    ZK_LINK_MESSAGE, /* the caller releases it */
    ZK_LINK_WAIT,    /* `ready` will be called when there is more */
    ZK_LINK_CLOSED,  /* the peer hung up between messages */
    ZK_LINK_FAILED,  /* the stream is broken or cannot be trusted */
} zk_link_outcome;

/* Takes a connected, non-blocking socket, and closes it on failure. `ready` is called from the loop when
 * zk_link_receive may have news, and may free the link.
 *
 * The link is a TLS client of the host that was dialled, unless `tls` is NULL. Lines may be queued at once:
 * none is sent before the certificate has been accepted. */
zk_status zk_link_new(zk_link **out, struct event_base *base, int fd, zk_tls *tls, const char *host,
                      void (*ready)(void *context), void *context, zk_error *err);

/* The same, as a server that speaks TLS if the peer's first byte does. `tls` outlives the link, and is NULL
 * if there is none to offer. Nothing is to be sent before a message has been received. */
zk_status zk_link_accept(zk_link **out, struct event_base *base, int fd, zk_tls *tls,
                         void (*ready)(void *context), void *context, zk_error *err);

bool zk_link_is_tls(const zk_link *link);

/* All zero on a plain link, and until the handshake is over. */
typedef struct {
    const char *version;        /* such as "TLSv1.3"; it lasts for ever */
    zk_fingerprint fingerprint; /* of the server's certificate, on a client's link */
} zk_link_security;

zk_link_security zk_link_get_security(const zk_link *link);

/* The error gives the cause of ZK_LINK_CLOSED and ZK_LINK_FAILED, after which the link is to be freed. Its
 * status is ZK_E_SETTING if the peer's certificate was refused. */
zk_link_outcome zk_link_receive(zk_link *link, zk_message *message, zk_error *err);

/* Queues a line. A failure is reported later, through `ready`. */
void zk_link_send(zk_link *link, const zk_line *line);

/* The same for what one of the extension's writers gave, which it frees. NULL fails the link. */
void zk_link_send_text(zk_link *link, char *text);

/* The same for a jobs.result. A large one does not count towards ZK_LINK_MAX_UNSENT: there is one for a
 * lease. */
void zk_link_send_result(zk_link *link, char *text);

/* Queues the data of an attached lease, after its line. It does not count towards ZK_LINK_MAX_UNSENT.
 * Takes the block, of which it makes no copy, and wipes and frees it once it is sent or dropped. */
void zk_link_send_attachment(zk_link *link, uint8_t *data, size_t size);

/* The bytes that are queued, and that the kernel has yet to take. */
size_t zk_link_unsent(const zk_link *link);

/* Has `drained` called from the loop whenever the kernel has taken all that was queued. NULL ends that. */
void zk_link_watch_output(zk_link *link, void (*drained)(void *context), void *context);

/* For a worker's link with proof jobs: lets leases have attachments, and makes room for a result of each. */
void zk_link_open_for_jobs(zk_link *link);

/* For the pool's end of such a link: reads lines of up to ZK_JOBS_MAX_RESULT. */
void zk_link_take_results(zk_link *link);

/* Hands the kernel what it will take of the unsent lines, and hangs up. NULL is allowed. */
void zk_link_free(zk_link *link);

/* The numeric form of a socket's address. */
zk_endpoint zk_endpoint_of(const struct sockaddr *address, socklen_t length);
