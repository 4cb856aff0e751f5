/* The daemon takes a reply before a body or after it, but not in the middle. A reply before it closes the
 * connection, and a client that is still sending would see only a reset. So unless the client has asked
 * first, a refused body is read and dropped, up to a limit, and the refusal follows. */
#include "pool/server/http/serve.h"

#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "pool/server/http/acceptor.h"
#include "pool/server/http/body.h"
#include "pool/server/http/routes.h"

#define MAX_DROPPED_BYTES ((uint64_t)256 << 20)

static enum MHD_Result send_reply(zk_exchange *exchange)
{
    /* Before the reply, so that a client that has it finds nothing of a refused upload on the disk. */
    zk_body_drop(exchange);
    exchange->is_reply_sent = true;
    if (!exchange->response) return MHD_NO;
    return MHD_queue_response(exchange->connection, exchange->status, exchange->response);
}

static bool count_request(zk_exchange *exchange)
{
    zk_acceptor *acceptor = exchange->shared->acceptor;
    /* What anyone may ask for is answered at once, and holds no file. */
    if (exchange->route->roles == 0) return true;
    /* Clients that wait for their jobs must not keep out the downloads that those jobs need, or an admin. */
    const unsigned capacity = zk_acceptor_capacity(acceptor);
    const bool is_client = exchange->roles & ZK_AS_CLIENT && exchange->route->roles != ZK_AS_WORKER;
    char caller[1 + ZK_PRINCIPAL_SIZE];
    snprintf(caller, sizeof caller, "%c%s", is_client ? 'c' : 'o', exchange->principal.text);
    const zk_request_limits limits = {
        is_client ? capacity - capacity / 4 : capacity,
        zk_is_operator(exchange) ? capacity : (unsigned)zk_div_ceil(capacity, is_client ? 8 : 4), caller};
    const zk_request_admission outcome = zk_acceptor_begin_request(acceptor, exchange->connection, &limits);
    if (outcome == ZK_REQUEST_ADMITTED) return true;
    if (outcome == ZK_OVER_CALLER_LIMIT)
        zk_refuse(exchange, ZK_REFUSE_BUSY, "%s has its limit of %u requests under way: try again%s",
                  exchange->principal.text, limits.most_of_caller,
                  is_client ? ", or wait for many jobs at once with POST /v1/follow" : "");
    else
        zk_refuse(
            exchange, ZK_REFUSE_BUSY,
            "the pool is serving its limit of %u requests at once, which its limit on open files may have "
            "lowered: try again, or raise that limit",
            limits.most);
    zk_reply_add_header(exchange, "Connection", "close");
    return false;
}

static enum MHD_Result begin(zk_exchange *exchange, const char *method, const char *path)
{
    if (zk_route_request(exchange, method, path) && count_request(exchange) && exchange->route->admit)
        exchange->route->admit(exchange);
    if (!exchange->status) return MHD_YES;
    const char *expectation = zk_header(exchange, "Expect");
    uint64_t length = zk_body_length(exchange);
    bool has_asked = expectation && strcasecmp(expectation, "100-continue") == 0;
    return has_asked || (length != UINT64_MAX && length > MAX_DROPPED_BYTES) ? send_reply(exchange) : MHD_YES;
}

static enum MHD_Result take_piece(zk_exchange *exchange, const char *piece, size_t *size)
{
    if (!zk_body_add(exchange, piece, *size)) exchange->dropped += *size;
    *size = 0;
    return exchange->dropped > MAX_DROPPED_BYTES ? MHD_NO : MHD_YES;
}

enum MHD_Result zk_serve(void *shared, struct MHD_Connection *connection, const char *path,
                         const char *method, const char *version, const char *piece, size_t *piece_size,
                         void **state)
{
    (void)version;
    zk_exchange *exchange = *state;
    if (!exchange) {
        *state = exchange = malloc(sizeof *exchange);
        if (!exchange) return MHD_NO;
        *exchange = (zk_exchange){.shared = shared, .connection = connection};
        exchange->store = exchange->shared->settings.store;
        return begin(exchange, method, path);
    }
    if (*piece_size > 0) return take_piece(exchange, piece, piece_size);
    if (!exchange->status && (!exchange->body || zk_body_seal(exchange))) exchange->route->answer(exchange);
    return send_reply(exchange);
}

/* The daemon would hang up on an unfinished request without a word. It has sent nothing of a reply and is yet
 * to close the socket, so the refusal can go straight there. It is dropped if the socket will not take it. */
static void say_farewell(const zk_exchange *exchange)
{
    if (!exchange->response || !exchange->buffer) return;
    char *reply;
    int length = asprintf(&reply,
                          "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: application/json\r\n"
                          "Content-Length: %zu\r\n\r\n%s",
                          exchange->status, MHD_get_reason_phrase_for(exchange->status),
                          exchange->buffer_size, exchange->buffer);
    if (length < 0) return;
    struct MHD_Connection *connection = exchange->connection;
    const union MHD_ConnectionInfo *tls =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION);
    if (tls)
        gnutls_record_send(tls->tls_session, reply, (size_t)length);
    else
        send(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, reply,
             (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL);
    free(reply);
}

static void refuse_unfinished(zk_exchange *exchange, enum MHD_RequestTerminationCode why)
{
    if (why == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED)
        zk_refuse(exchange, ZK_REFUSE_STALLED,
                  "nothing came for %g s, after %" PRIu64 " bytes of the body: send the request again",
                  exchange->shared->settings.stall_seconds, exchange->received);
    else if (why == MHD_REQUEST_TERMINATED_CLIENT_ABORT || why == MHD_REQUEST_TERMINATED_READ_ERROR)
        zk_refuse(exchange, ZK_REFUSE_CUT_OFF,
                  "the body was cut off after %" PRIu64 " bytes: send the request again", exchange->received);
    else if (exchange->dropped <= MAX_DROPPED_BYTES)
        return; /* the server is stopping, or the daemon has answered a malformed request itself */
    zk_body_drop(exchange);
    say_farewell(exchange);
}

void zk_serve_completed(void *shared, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why)
{
    zk_exchange *exchange = *state;
    if (!exchange) return;
    zk_acceptor_end_request(((zk_http_shared *)shared)->acceptor, connection);
    if (!exchange->is_reply_sent) refuse_unfinished(exchange, why);
    zk_exchange_destroy(exchange);
    free(exchange);
    *state = NULL;
}
