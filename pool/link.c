#include "pool/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pool/loop.h"

#define KERNEL_SEND_BYTES (64 * 1024) /* left alone, it grows to megabytes for a slow reader */

#define RESULT_BYTES ((size_t)4096) /* four times a Groth16 proof's */

#define TLS_HANDSHAKE_BYTE 0x16

struct zk_link {
    struct bufferevent *socket; /* NULL while a server waits for the first byte, or if that went wrong */
    struct event *first_byte;
    zk_tls *offered;
    SSL *tls;                /* the socket's */
    const char *tls_version; /* NULL until the handshake is over */
    zk_tls_check check;
    void (*ready)(void *context);
    void *context;
    void (*drained)(void *context);
    void *drained_context;
    size_t extra_unsent; /* allowed beyond ZK_LINK_MAX_UNSENT */
    size_t bulk_bytes;   /* likewise: attachments and large results, queued since the output was last empty */

    bool takes_attachments;
    zk_message lease; /* one whose attachment is still arriving, if is_attaching */
    bool is_attaching;
    uint8_t *attachment;    /* ZK_JOBS_MAX_ATTACHED bytes, from the first on */
    size_t attachment_size; /* so far */

    bool takes_long_lines;
    size_t searched; /* bytes at the start of the input that hold no newline */
    bool is_paused;
    bool is_ended;           /* nothing more will arrive, though what has arrived still counts */
    int end_errno;           /* 0 for an orderly close */
    unsigned long tls_error; /* OpenSSL's, or 0 */
    const char *fault;       /* what failed on this side */
};

/* libevent writes with writev, which has no MSG_NOSIGNAL. */
static void ignore_sigpipe(void)
{
    struct sigaction present;
    if (sigaction(SIGPIPE, NULL, &present) == 0 && present.sa_handler == SIG_DFL) signal(SIGPIPE, SIG_IGN);
}

static size_t longest_line(const zk_link *link)
{
    return link->takes_long_lines ? ZK_JOBS_MAX_RESULT : ZK_STRATUM_MAX_LINE;
}

/* Whether so much input must hold a newline. A carriage return may come before it. */
static bool is_overfull(const zk_link *link, const struct evbuffer *input)
{
    return evbuffer_get_length(input) > longest_line(link) + 1;
}

/* Pauses by hand: at a read watermark, libevent 2.1 calls back without end until the input is drained. */
static void on_input(struct bufferevent *socket, void *argument)
{
    zk_link *link = argument;
    if (is_overfull(link, bufferevent_get_input(socket))) {
        bufferevent_disable(socket, EV_READ);
        link->is_paused = true;
    }
    link->ready(link->context);
}

static void on_output(struct bufferevent *socket, void *argument)
{
    zk_link *link = argument;
    if (evbuffer_get_length(bufferevent_get_output(socket)) > 0) return;
    link->bulk_bytes = 0;
    if (link->drained) link->drained(link->drained_context);
}

/* libevent lists the codes of SSL_get_error among OpenSSL's own. */
static unsigned long tls_error_of(struct bufferevent *socket)
{
    unsigned long found = 0;
    for (unsigned long code; (code = bufferevent_get_openssl_error(socket));)
        if (ERR_GET_LIB(code) == ERR_LIB_SSL) found = code;
    return found;
}

static void on_event(struct bufferevent *socket, short what, void *argument)
{
    zk_link *link = argument;
    if (what == BEV_EVENT_CONNECTED) {
        link->tls_version = SSL_get_version(link->tls);
        link->ready(link->context);
        return;
    }
    if (!link->is_ended && (what & BEV_EVENT_ERROR)) {
        link->end_errno = errno == EAGAIN ? 0 : errno;
        if (link->tls) link->tls_error = tls_error_of(socket);
    }
    link->is_ended = true;
    link->ready(link->context);
}

/* Gives false without memory. The descriptor is then still the caller's. */
static bool open_socket(zk_link *link, struct event_base *base, int fd, zk_tls *tls, const char *host)
{
    if (tls) {
        SSL *connection = zk_tls_connection(tls, host, &link->check);
        if (!connection) return false;
        link->socket = bufferevent_openssl_socket_new(
            base, fd, connection, host ? BUFFEREVENT_SSL_CONNECTING : BUFFEREVENT_SSL_ACCEPTING,
            BEV_OPT_CLOSE_ON_FREE);
        if (!link->socket) return false;
        link->tls = connection;
        bufferevent_openssl_set_allow_dirty_shutdown(link->socket, 1);
    } else {
        link->socket = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
        if (!link->socket) return false;
    }
    bufferevent_setcb(link->socket, on_input, on_output, on_event, link);
    bufferevent_set_max_single_write(link->socket, ZK_JOBS_MAX_ATTACHED);
    bufferevent_enable(link->socket, EV_READ | EV_WRITE);
    return true;
}

static void on_first_byte(evutil_socket_t fd, short what, void *argument)
{
    (void)what;
    zk_link *link = argument;
    uint8_t first = 0;
    bool is_tls = recv(fd, &first, 1, MSG_PEEK) == 1 && first == TLS_HANDSHAKE_BYTE;
    if (is_tls && !link->offered)
        link->fault = "it began TLS, which this pool does not offer: it should use stratum+tcp://";
    else if (!open_socket(link, event_get_base(link->first_byte), fd, is_tls ? link->offered : NULL, NULL))
        link->fault = "no memory for its connection";
    if (link->fault) {
        link->ready(link->context);
        return;
    }
    event_free(link->first_byte);
    link->first_byte = NULL;
}

static zk_link *new_link(int fd, void (*ready)(void *context), void *context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ignore_sigpipe);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){KERNEL_SEND_BYTES}, sizeof(int));
    zk_link *link = malloc(sizeof *link);
    if (link) *link = (zk_link){.ready = ready, .context = context};
    return link;
}

static zk_status abandon(zk_link **link, int fd, zk_error *err)
{
    free(*link);
    *link = NULL;
    close(fd);
    return zk_fail(err, ZK_E_NOMEM, "no memory for a connection");
}

zk_status zk_link_new(zk_link **out, struct event_base *base, int fd, zk_tls *tls, const char *host,
                      void (*ready)(void *context), void *context, zk_error *err)
{
    *out = new_link(fd, ready, context);
    return *out && open_socket(*out, base, fd, tls, host) ? ZK_OK : abandon(out, fd, err);
}

zk_status zk_link_accept(zk_link **out, struct event_base *base, int fd, zk_tls *tls,
                         void (*ready)(void *context), void *context, zk_error *err)
{
    zk_link *link = *out = new_link(fd, ready, context);
    if (!link) return abandon(out, fd, err);
    link->offered = tls;
    link->first_byte = event_new(base, fd, EV_READ, on_first_byte, link);
    if (link->first_byte && event_add(link->first_byte, NULL) == 0) return ZK_OK;
    zk_event_discard(link->first_byte);
    return abandon(out, fd, err);
}

bool zk_link_is_tls(const zk_link *link)
{
    return link->tls != NULL;
}

zk_link_security zk_link_get_security(const zk_link *link)
{
    return link->tls_version ? (zk_link_security){link->tls_version, link->check.seen}
                             : (zk_link_security){0};
}

/* The offset of the first newline, or -1. A line that arrives in pieces is searched only once. */
static ssize_t find_newline(zk_link *link, struct evbuffer *input)
{
    struct evbuffer_ptr start;
    if (link->searched == evbuffer_get_length(input)) return -1;
    evbuffer_ptr_set(input, &start, link->searched, EVBUFFER_PTR_SET);
    ssize_t offset = evbuffer_search_eol(input, &start, NULL, EVBUFFER_EOL_LF).pos;
    link->searched = offset < 0 ? evbuffer_get_length(input) : 0;
    return offset;
}

static zk_short_text input_excerpt(struct evbuffer *input)
{
    char start[2 * sizeof(zk_short_text)];
    ssize_t length = evbuffer_copyout(input, start, sizeof start);
    return zk_line_excerpt(start, length > 0 ? (size_t)length : 0);
}

static zk_status refuse_long_line(const zk_link *link, struct evbuffer *input, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the line '%s' is too long: expected at most %zu bytes",
                   input_excerpt(input).text, longest_line(link));
}

static zk_status take_line(zk_message *message, const zk_link *link, struct evbuffer *input, size_t newline,
                           zk_error *err)
{
    const char *line = (const char *)evbuffer_pullup(input, (ssize_t)newline + 1);
    if (!line) return zk_fail(err, ZK_E_NOMEM, "no memory for a line of %zu bytes", newline);
    size_t length = newline - (newline > 0 && line[newline - 1] == '\r');
    if (length > longest_line(link)) return refuse_long_line(link, input, err);
    zk_status status = zk_message_read(message, line, length, err);
    evbuffer_drain(input, newline + 1);
    return status;
}

/* Gives false if TLS is not what went wrong. */
static bool explain_tls(const zk_link *link, zk_error *err)
{
    if (zk_tls_was_refused(&link->check, err)) return true;
    bool is_unanswered = !SSL_is_server(link->tls) && !link->check.seen.is_set;
    if (!link->tls_error && !is_unanswered) return false;
    const char *reason = link->tls_error ? ERR_reason_error_string(link->tls_error) : "it hung up";
    zk_error_set(err, ZK_E_SYSTEM, "TLS failed: %s%s", reason ? reason : "OpenSSL gives no reason",
                 is_unanswered ? "; if this port has no TLS, use stratum+tcp://" : "");
    return true;
}

static zk_link_outcome explain_end(const zk_link *link, struct evbuffer *input, zk_error *err)
{
    if (link->tls && explain_tls(link, err)) return ZK_LINK_FAILED;
    if (link->is_attaching) {
        zk_error_set(err, ZK_E_INPUT, "the connection ended in the middle of a witness");
        return ZK_LINK_FAILED;
    }
    if (evbuffer_get_length(input) > 0) {
        zk_error_set(err, ZK_E_INPUT, "the connection ended in the middle of the line '%s'",
                     input_excerpt(input).text);
        return ZK_LINK_FAILED;
    }
    /* A peer that closes with input unread causes a reset, so that too is only a hang-up. */
    if (link->end_errno == 0 || link->end_errno == ECONNRESET || link->end_errno == EPIPE) {
        zk_error_set(err, ZK_E_SYSTEM, "it closed the connection");
        return ZK_LINK_CLOSED;
    }
    zk_error_set(err, ZK_E_SYSTEM, "the connection broke: %s", strerror(link->end_errno));
    return ZK_LINK_FAILED;
}

static void wipe_attachment(zk_link *link)
{
    if (link->attachment) explicit_bzero(link->attachment, link->attachment_size);
    link->attachment_size = 0;
}

/* Takes the message. */
static zk_status await_attachment(zk_link *link, zk_message *message, zk_error *err)
{
    if (link->takes_attachments && !link->attachment) link->attachment = malloc(ZK_JOBS_MAX_ATTACHED);
    link->is_attaching = link->attachment != NULL;
    if (link->is_attaching) {
        link->lease = *message;
        return ZK_OK;
    }
    zk_message_release(message);
    return link->takes_attachments ? zk_fail(err, ZK_E_NOMEM, "no memory for a witness")
                                   : zk_fail(err, ZK_E_INPUT, "it sent a witness that was not asked for");
}

/* Leaves no copy in the input's buffers. Gives whether it is whole. */
static bool gather_attachment(zk_link *link, struct evbuffer *input)
{
    const size_t size = link->lease.lease.data_bytes;
    for (size_t piece;
         (piece = zk_min(evbuffer_get_contiguous_space(input), size - link->attachment_size));) {
        uint8_t *bytes = evbuffer_pullup(input, (ssize_t)piece);
        memcpy(link->attachment + link->attachment_size, bytes, piece);
        explicit_bzero(bytes, piece);
        evbuffer_drain(input, piece);
        link->attachment_size += piece;
    }
    /* libevent would read a plain socket 4 KiB at a turn of the loop. It is left to see the stream's end. */
    if (!link->tls && !link->is_ended && link->attachment_size < size) {
        const ssize_t got = recv(bufferevent_getfd(link->socket), link->attachment + link->attachment_size,
                                 size - link->attachment_size, MSG_DONTWAIT);
        if (got > 0) link->attachment_size += (size_t)got;
    }
    return link->attachment_size == size;
}

zk_link_outcome zk_link_receive(zk_link *link, zk_message *message, zk_error *err)
{
    if (link->fault) {
        zk_error_set(err, ZK_E_SYSTEM, "%s", link->fault);
        return ZK_LINK_FAILED;
    }
    if (!link->socket) return ZK_LINK_WAIT;
    struct evbuffer *input = bufferevent_get_input(link->socket);
    if (!link->is_attaching) wipe_attachment(link);
    const ssize_t newline = link->is_attaching ? -1 : find_newline(link, input);
    if (newline >= 0) {
        if (take_line(message, link, input, (size_t)newline, err) != ZK_OK) return ZK_LINK_FAILED;
        if (message->kind != ZK_MESSAGE_LEASE || !message->lease.is_attached) return ZK_LINK_MESSAGE;
        if (await_attachment(link, message, err) != ZK_OK) return ZK_LINK_FAILED;
    }
    if (link->is_attaching && gather_attachment(link, input)) {
        link->is_attaching = false;
        *message = link->lease;
        message->lease.data = link->attachment;
        return ZK_LINK_MESSAGE;
    }
    if (is_overfull(link, input)) {
        refuse_long_line(link, input, err);
        return ZK_LINK_FAILED;
    }
    if (link->is_ended) return explain_end(link, input, err);
    if (link->is_paused) bufferevent_enable(link->socket, EV_READ);
    link->is_paused = false;
    return ZK_LINK_WAIT;
}

static void fail_later(zk_link *link, const char *fault)
{
    if (link->fault) return;
    link->fault = fault;
    bufferevent_trigger_event(link->socket, BEV_EVENT_WRITING | BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
}

static void queue(zk_link *link, const void *text, size_t length)
{
    _Static_assert(ZK_LINK_MAX_UNSENT / 1024 == 256, "the message below has the figure");
    if (link->fault) return;
    struct evbuffer *output = bufferevent_get_output(link->socket);
    const size_t most = ZK_LINK_MAX_UNSENT + link->extra_unsent + link->bulk_bytes;
    if (evbuffer_get_length(output) + length > most || evbuffer_add(output, text, length) != 0)
        fail_later(link, "it is not reading: 256 KiB are waiting to be sent");
}

void zk_link_send(zk_link *link, const zk_line *line)
{
    queue(link, line->text, line->length);
}

static void allow_bulk(zk_link *link, size_t size)
{
    link->bulk_bytes = zk_min(link->bulk_bytes, zk_link_unsent(link)) + size;
}

void zk_link_send_text(zk_link *link, char *text)
{
    if (text)
        queue(link, text, strlen(text));
    else
        fail_later(link, "a message for it was too long, or there was no memory to write it");
    free(text);
}

void zk_link_send_result(zk_link *link, char *text)
{
    if (text && strlen(text) > RESULT_BYTES) allow_bulk(link, strlen(text));
    zk_link_send_text(link, text);
}

static void wipe_and_free(const void *data, size_t size, void *block)
{
    (void)data;
    explicit_bzero(block, size);
    free(block);
}

void zk_link_send_attachment(zk_link *link, uint8_t *data, size_t size)
{
    allow_bulk(link, size);
    struct evbuffer *output = bufferevent_get_output(link->socket);
    if (!link->fault && evbuffer_add_reference(output, data, size, wipe_and_free, data) == 0) return;
    wipe_and_free(data, size, data);
    fail_later(link, "there was no memory to send it a witness");
}

size_t zk_link_unsent(const zk_link *link)
{
    return evbuffer_get_length(bufferevent_get_output(link->socket));
}

void zk_link_watch_output(zk_link *link, void (*drained)(void *context), void *context)
{
    link->drained = drained;
    link->drained_context = context;
}

void zk_link_open_for_jobs(zk_link *link)
{
    link->takes_attachments = true;
    link->extra_unsent = ZK_JOBS_MAX_LEASES * RESULT_BYTES;
}

void zk_link_take_results(zk_link *link)
{
    link->takes_long_lines = true;
}

/* Gives whether all of it was taken. It goes piece by piece, since joining them would copy attachments. */
static bool send_unsent(zk_link *link)
{
    struct evbuffer *output = bufferevent_get_output(link->socket);
    const int fd = bufferevent_getfd(link->socket);
    for (size_t sent = 0; sent < evbuffer_get_length(output);) {
        struct evbuffer_ptr start;
        struct evbuffer_iovec piece;
        if (evbuffer_ptr_set(output, &start, sent, EVBUFFER_PTR_SET) != 0 ||
            evbuffer_peek(output, 1, &start, &piece, 1) < 1)
            return false;
        const ssize_t taken = link->tls ? SSL_write(link->tls, piece.iov_base, (int)piece.iov_len)
                                        : send(fd, piece.iov_base, piece.iov_len, MSG_NOSIGNAL);
        if (taken <= 0) return false;
        sent += (size_t)taken;
    }
    return true;
}

static void send_last(zk_link *link)
{
    int fd = bufferevent_getfd(link->socket);
    if (!link->tls) {
        send_unsent(link);
    } else if (SSL_is_init_finished(link->tls) && !link->tls_error && !link->end_errno) {
        if (send_unsent(link)) SSL_shutdown(link->tls);
        ERR_clear_error();
    }
    shutdown(fd, SHUT_WR); /* libevent closes only on the loop's next turn, and there may be none */
}

void zk_link_free(zk_link *link)
{
    if (!link) return;
    if (link->socket) {
        send_last(link);
        bufferevent_disable(link->socket, EV_READ | EV_WRITE); /* a handshake would use link->check */
        bufferevent_free(link->socket);
    } else {
        int fd = event_get_fd(link->first_byte);
        event_free(link->first_byte);
        close(fd);
    }
    if (link->is_attaching) zk_message_release(&link->lease);
    wipe_attachment(link);
    free(link->attachment);
    free(link);
}

zk_endpoint zk_endpoint_of(const struct sockaddr *address, socklen_t length)
{
    zk_endpoint endpoint = {.host = "unknown"};
    char port[sizeof "65535"] = "0";
    getnameinfo(address, length, endpoint.host, sizeof endpoint.host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    endpoint.port = (uint16_t)strtoul(port, NULL, 10);
    return endpoint;
}
