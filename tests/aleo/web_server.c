#include "tests/aleo/web_server.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/threads.h"
#include "tests/support/test.h"

struct zk_test_web {
    const char *folder;
    zk_test_web_behaviour behaviour;
    int listener;
    pthread_t thread; /* has every signal blocked, SIGPIPE among them */
    atomic_uint requests;
    char url[64];
};

static bool send_all(int client, const uint8_t *data, size_t size)
{
    for (ssize_t sent; size > 0; data += sent, size -= (size_t)sent) {
        sent = send(client, data, size, MSG_NOSIGNAL);
        if (sent <= 0) return false;
    }
    return true;
}

static bool read_path(char path[256], int client)
{
    char request[2048] = "";
    for (size_t length = 0; !strstr(request, "\r\n\r\n");) {
        ssize_t got = read(client, request + length, sizeof request - 1 - length);
        if (got <= 0) return false;
        length += (size_t)got;
    }
    return sscanf(request, "GET %255[^ ?]", path) == 1;
}

static void wait_for_goodbye(int client)
{
    char byte;
    while (read(client, &byte, 1) > 0) continue;
}

static void redirect(int client, const char *base, const char *name)
{
    dprintf(client, "HTTP/1.0 302 Found\r\nLocation: %s%s\r\nContent-Length: 0\r\n\r\n", base, name);
}

static void send_file(int client, zk_test_web_behaviour behaviour, const uint8_t *data, size_t size)
{
    if (behaviour == ZK_WEB_ENDLESS) {
        dprintf(client, "HTTP/1.0 200 OK\r\n\r\n");
        while (send_all(client, data, size)) continue;
        return;
    }
    dprintf(client, "HTTP/1.0 200 OK\r\nContent-Length: %zu\r\n\r\n", size);
    send_all(client, data, behaviour == ZK_WEB_HANG_UP || behaviour == ZK_WEB_STALL ? size / 2 : size);
    if (behaviour == ZK_WEB_STALL) wait_for_goodbye(client);
}

static void answer(zk_test_web *web, int client, const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    bool is_first = strncmp(path, "/files/", strlen("/files/")) == 0;
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s/%s", web->folder, name);
    uint8_t *data = NULL;
    size_t size;
    if (web->behaviour == ZK_WEB_SILENT)
        wait_for_goodbye(client);
    else if (web->behaviour == ZK_WEB_REDIRECT_LOOP || (web->behaviour == ZK_WEB_REDIRECT && is_first))
        redirect(client, "/moved/", name);
    else if (web->behaviour == ZK_WEB_REDIRECT_FILE)
        redirect(client, "file://", file);
    else if ((is_first || web->behaviour == ZK_WEB_REDIRECT) &&
             zk_file_read(&data, &size, file, 1 << 24, NULL) == ZK_OK)
        send_file(client, web->behaviour, data, size);
    else
        dprintf(client, "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n");
    free(data);
}

static void *serve(void *argument)
{
    zk_test_web *web = argument;
    for (int client; (client = accept(web->listener, NULL, NULL)) >= 0; close(client)) {
        char path[256];
        if (!read_path(path, client)) continue;
        web->requests++;
        answer(web, client, path);
    }
    return NULL;
}

/* Binds a port by number: the kernel would take back one of its own choosing at zk_test_web_refuse. */
static int listen_on_loopback(unsigned *port)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_ge(listener, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    for (*port = 20000 + (unsigned)zk_test_random_below(10000);; ++*port) {
        ck_assert_uint_le(*port, UINT16_MAX);
        address.sin_port = htons((uint16_t)*port);
        if (bind(listener, (struct sockaddr *)&address, sizeof address) == 0) break;
    }
    ck_assert_int_eq(listen(listener, 16), 0);
    return listener;
}

zk_test_web *zk_test_web_start(const char *folder, zk_test_web_behaviour behaviour)
{
    zk_error err;
    ck_assert_int_eq(setenv("no_proxy", "*", true), 0);
    zk_test_web *web = malloc(sizeof *web);
    ck_assert_ptr_nonnull(web);
    unsigned port;
    *web = (zk_test_web){.folder = folder, .behaviour = behaviour, .listener = listen_on_loopback(&port)};
    snprintf(web->url, sizeof web->url, "http://127.0.0.1:%u/files/", port);
    ZK_ASSERT_OK(zk_thread_start(&web->thread, "web", serve, web, &err));
    return web;
}

const char *zk_test_web_url(const zk_test_web *web)
{
    return web->url;
}

unsigned zk_test_web_requests(const zk_test_web *web)
{
    return web->requests;
}

void zk_test_web_refuse(zk_test_web *web)
{
    shutdown(web->listener, SHUT_RDWR);
}

void zk_test_web_stop(zk_test_web *web)
{
    zk_test_web_refuse(web);
    pthread_join(web->thread, NULL);
    close(web->listener);
    free(web);
}
