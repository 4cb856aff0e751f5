#include "tests/worker/listener.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/worker/process.h"

#define BLOCK_HASH "87329bc1cfbede0ff2b33db3c93372ad71336483d3979bcb55e4a1925575a706"

static bool is_readable(int socket, int seconds)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, seconds * 1000) == 1;
}

zk_listener zk_listener_open(void)
{
    zk_listener listener = {.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), .peer = -1};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    ck_assert_int_eq(bind(listener.socket, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(listen(listener.socket, 16), 0);
    ck_assert_int_eq(getsockname(listener.socket, (struct sockaddr *)&address, &size), 0);
    snprintf(listener.endpoint, sizeof listener.endpoint, "127.0.0.1:%u", ntohs(address.sin_port));
    snprintf(listener.http_url, sizeof listener.http_url, "http://127.0.0.1:%u/", ntohs(address.sin_port));
    return listener;
}

bool zk_listener_was_called(const zk_listener *listener)
{
    return is_readable(listener->socket, 0);
}

void zk_listener_accept(zk_listener *listener)
{
    ck_assert_msg(is_readable(listener->socket, ZK_PATIENCE_SECONDS), "nothing connected");
    if (listener->peer >= 0) close(listener->peer);
    listener->peer = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
    ck_assert_int_ge(listener->peer, 0);
}

const char *zk_listener_expect(zk_listener *listener, const char *text)
{
    static char line[16384];
    size_t length = 0;
    while (length < sizeof line - 1 && is_readable(listener->peer, ZK_PATIENCE_SECONDS) &&
           read(listener->peer, line + length, 1) == 1 && line[length] != '\n')
        length++;
    line[length] = '\0';
    ZK_ASSERT_CONTAINS(line, text);
    return line;
}

void zk_listener_send(zk_listener *listener, const char *text)
{
    ck_assert_int_gt(send(listener->peer, text, strlen(text), MSG_NOSIGNAL), 0);
}

static const char *answer(zk_listener *listener, const char *method, const char *member)
{
    const char *request = zk_listener_expect(listener, method);
    const char *id = strstr(request, "\"id\":");
    ck_assert_ptr_nonnull(id);
    char reply[256];
    snprintf(reply, sizeof reply, "{\"jsonrpc\":\"2.0\",%s,\"id\":%llu}\n", member,
             strtoull(id + strlen("\"id\":"), NULL, 10));
    zk_listener_send(listener, reply);
    return request;
}

const char *zk_listener_log_in(zk_listener *listener)
{
    zk_listener_accept(listener);
    answer(listener, "mining.subscribe", "\"result\":[null,null,\"" ADDRESS "\"]");
    return answer(listener, "mining.authorize", "\"result\":true");
}

void zk_listener_send_job(zk_listener *listener)
{
    zk_listener_send(listener, "{\"jsonrpc\":\"2.0\",\"method\":\"mining.set_target\",\"params\":[1]}\n"
                               "{\"jsonrpc\":\"2.0\",\"method\":\"mining.notify\",\"params\":"
                               "[\"20010000\",\"20010000" BLOCK_HASH "0f000000\",null,true]}\n");
}

void zk_listener_reject_share(zk_listener *listener)
{
    answer(listener, "mining.submit", "\"error\":{\"code\":20,\"message\":\"Invalid proof\"}");
}
