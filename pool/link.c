#include "pool/link.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_BEFORE_NEWLINE (ZK_STRATUM_MAX_LINE + 1) /* with a carriage return */
#define KERNEL_SEND_BYTES (64 * 1024)                /* left alone, it grows to megabytes for a slow reader */

struct zk_link {
    struct bufferevent *socket;
    void (*ready)(void *context);
    void *context;
    size_t searched; /* bytes at the start of the input that hold no newline */
    bool is_paused;
    bool is_ended;      /* nothing more will arrive, though what has arrived still counts */
    int end_errno;      /* 0 for an orderly close */
    bool is_backlogged; /* a line could not be queued */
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

static void on_end(struct bufferevent *socket, short what, void *argument)
{
    (void)socket;
    zk_link *link = argument;
    if (!link->is_ended && (what & BEV_EVENT_ERROR)) link->end_errno = errno;
    link->is_ended = true;
    link->ready(link->context);
}

zk_status zk_link_new(zk_link **out, struct event_base *base, int fd, void (*ready)(void *context),
                      void *context, zk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ignore_sigpipe);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){KERNEL_SEND_BYTES}, sizeof(int));

    *out = NULL;
    zk_link *link = malloc(sizeof *link);
    struct bufferevent *socket = link ? bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE) : NULL;
    if (!socket) {
        free(link);
        close(fd);
        return zk_fail(err, ZK_E_NOMEM, "no memory for a connection");
    }
    *link = (zk_link){.socket = socket, .ready = ready, .context = context};
    bufferevent_setcb(socket, on_input, NULL, on_end, link);
    bufferevent_enable(socket, EV_READ | EV_WRITE);
    *out = link;
    return ZK_OK;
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
    return zk_excerpt(start, length > 0 ? (size_t)length : 0);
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

static zk_link_outcome explain_end(const zk_link *link, struct evbuffer *input, zk_error *err)
{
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
    if (link->is_backlogged) {
        zk_error_set(err, ZK_E_SYSTEM, "it is not reading: %d KiB are waiting to be sent",
                     ZK_LINK_MAX_UNSENT / 1024);
        return ZK_LINK_FAILED;
    }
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

void zk_link_send(zk_link *link, const zk_line *line)
{
    if (link->is_backlogged) return;
    struct evbuffer *output = bufferevent_get_output(link->socket);
    if (evbuffer_get_length(output) + line->length <= ZK_LINK_MAX_UNSENT &&
        evbuffer_add(output, line->text, line->length) == 0)
        return;
    link->is_backlogged = true;
    bufferevent_trigger_event(link->socket, BEV_EVENT_WRITING | BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
}

void zk_link_free(zk_link *link)
{
    if (!link) return;
    int fd = bufferevent_getfd(link->socket);
    struct evbuffer *output = bufferevent_get_output(link->socket);
    const void *unsent = evbuffer_pullup(output, -1);
    if (unsent) send(fd, unsent, evbuffer_get_length(output), MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR); /* libevent closes only on the loop's next turn, and there may be none */
    bufferevent_free(link->socket);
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
