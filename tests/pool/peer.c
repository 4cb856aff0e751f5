#include "tests/pool/peer.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pool/link.h"

struct event_base *zk_loop;

void zk_loop_open(void)
{
    zk_test_log_capture();
    zk_loop = event_base_new();
    ck_assert_ptr_nonnull(zk_loop);
}

void zk_loop_close(void)
{
    event_base_free(zk_loop);
    zk_loop = NULL;
}

void zk_loop_turn(double deadline, const char *awaited)
{
    if (zk_now() > deadline) ck_abort_msg("gave up waiting for: %s", awaited);
    usleep(200);
    event_base_loop(zk_loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
}

void zk_loop_run_for(double seconds)
{
    double end = zk_now() + seconds;
    do {
        zk_loop_turn(end + ZK_NEVER, "time to pass");
    } while (zk_now() < end);
}

void zk_loop_await_log(const char *text)
{
    double deadline = zk_now() + ZK_PATIENCE;
    while (zk_test_log_count(text) == 0 && zk_now() < deadline) zk_loop_run_for(0);
    ZK_ASSERT_LOGGED(text);
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int zk_peer_bind(zk_endpoint *endpoint)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = loopback(0);
    socklen_t length = sizeof address;
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, length), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &length), 0);
    *endpoint = zk_endpoint_of((struct sockaddr *)&address, length);
    return fd;
}

static void adopt(zk_peer *peer, int fd)
{
    *peer = (zk_peer){.fd = fd};
    ck_assert_int_eq(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    ck_assert_int_eq(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
}

void zk_peer_accept(zk_peer *peer, int listener)
{
    int fd;
    ZK_AWAIT((fd = accept(listener, NULL, NULL)) >= 0);
    adopt(peer, fd);
}

void zk_peer_connect(zk_peer *peer, uint16_t port)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = loopback(port);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    adopt(peer, fd);
}

void zk_peer_close(zk_peer *peer)
{
    if (peer->fd >= 0) close(peer->fd);
    peer->fd = -1;
}

bool zk_peer_send(zk_peer *peer, const void *bytes, size_t size)
{
    double deadline = zk_now() + ZK_PATIENCE;
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(peer->fd, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) return false;
        if (sent < 0)
            zk_loop_turn(deadline, "room to send");
        else
            done += (size_t)sent;
    }
    return true;
}

char *zk_requote(char *text)
{
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    return text;
}

bool zk_peer_say(zk_peer *peer, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    ck_assert_int_ge(length, 0);
    zk_requote(line)[length] = '\n';
    bool is_sent = zk_peer_send(peer, line, (size_t)length + 1);
    free(line);
    return is_sent;
}

const char *zk_peer_hear(zk_peer *peer)
{
    double deadline = zk_now() + ZK_PATIENCE;
    for (size_t length = 0; length < sizeof peer->line;) {
        ssize_t got = recv(peer->fd, &peer->line[length], 1, 0);
        if (got < 0 && errno == EAGAIN) {
            zk_loop_turn(deadline, "a line or a hang-up");
        } else if (got <= 0) {
            return NULL;
        } else if (peer->line[length++] == '\n') {
            peer->line[length - 1] = '\0';
            return peer->line;
        }
    }
    ck_abort_msg("a line is longer than a stock peer would read");
    return NULL;
}

void zk_peer_expect(zk_peer *peer, const char *format, ...)
{
    char expected[sizeof peer->line];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    const char *heard = zk_peer_hear(peer);
    ck_assert_pstr_eq(heard, zk_requote(expected));
}

void zk_peer_expect_hang_up(zk_peer *peer)
{
    const char *heard = zk_peer_hear(peer);
    ck_assert_msg(!heard, "expected a hang-up, heard %s", heard);
    zk_peer_close(peer);
}
