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

#define MAX_BEFORE_NEWLINE (ZK_STRATUM_MAX_LINE + 1) /* with a carriage return */
#define KERNEL_SEND_BYTES (64 * 1024)                /* left alone, it grows to megabytes for a slow reader */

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

/* Pauses by hand: at a read watermark, libevent 2.1 calls back without end until the input is drained. */
static void on_input(struct bufferevent *socket, void *argument)
{
    zk_link *link = argument;
    if (evbuffer_get_length(bufferevent_get_input(socket)) > MAX_BEFORE_NEWLINE) {
        bufferevent_disable(socket, EV_READ);
        link->is_paused = true;
    }
    link->ready(link->context);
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
    bufferevent_setcb(link->socket, on_input, NULL, on_event, link);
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

zk_status zk_link_new(zk_link **out, struct event_base *base, int fd, void (*ready)(void *context),
                      void *context, zk_error *err)
{
    return zk_link_new_tls(out, base, fd, NULL, NULL, ready, context, err);
}

zk_status zk_link_new_tls(zk_link **out, struct event_base *base, int fd, zk_tls *tls, const char *host,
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

static zk_status refuse_long_line(struct evbuffer *input, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the line '%s' is too long: expected at most %d bytes",
                   input_excerpt(input).text, ZK_STRATUM_MAX_LINE);
}

static zk_status take_line(zk_message *message, struct evbuffer *input, size_t newline, zk_error *err)
{
    const char *line = (const char *)evbuffer_pullup(input, (ssize_t)newline + 1);
    if (!line) return zk_fail(err, ZK_E_NOMEM, "no memory for a line of %zu bytes", newline);
    size_t length = newline - (newline > 0 && line[newline - 1] == '\r');
    if (length > ZK_STRATUM_MAX_LINE) return refuse_long_line(input, err);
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

zk_link_outcome zk_link_receive(zk_link *link, zk_message *message, zk_error *err)
{
    if (link->fault) {
        zk_error_set(err, ZK_E_SYSTEM, "%s", link->fault);
        return ZK_LINK_FAILED;
    }
    if (!link->socket) return ZK_LINK_WAIT;
    struct evbuffer *input = bufferevent_get_input(link->socket);
    ssize_t newline = find_newline(link, input);
    if (newline >= 0)
        return take_line(message, input, (size_t)newline, err) == ZK_OK ? ZK_LINK_MESSAGE : ZK_LINK_FAILED;
    if (evbuffer_get_length(input) > MAX_BEFORE_NEWLINE) {
        refuse_long_line(input, err);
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

static void queue(zk_link *link, const char *text, size_t length)
{
    _Static_assert(ZK_LINK_MAX_UNSENT / 1024 == 256, "the message below has the figure");
    if (link->fault) return;
    struct evbuffer *output = bufferevent_get_output(link->socket);
    if (evbuffer_get_length(output) + length > ZK_LINK_MAX_UNSENT || evbuffer_add(output, text, length) != 0)
        fail_later(link, "it is not reading: 256 KiB are waiting to be sent");
}

void zk_link_send(zk_link *link, const zk_line *line)
{
    queue(link, line->text, line->length);
}

void zk_link_send_text(zk_link *link, char *text)
{
    if (text)
        queue(link, text, strlen(text));
    else
        fail_later(link, "a message for it was too long, or there was no memory to write it");
    free(text);
}

static void send_last(zk_link *link)
{
    int fd = bufferevent_getfd(link->socket);
    struct evbuffer *output = bufferevent_get_output(link->socket);
    const void *unsent = evbuffer_pullup(output, -1);
    size_t length = evbuffer_get_length(output);
    if (!link->tls) {
        if (unsent) send(fd, unsent, length, MSG_NOSIGNAL);
    } else if (SSL_is_init_finished(link->tls) && !link->tls_error && !link->end_errno) {
        if (!unsent || SSL_write(link->tls, unsent, (int)length) > 0) SSL_shutdown(link->tls);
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
