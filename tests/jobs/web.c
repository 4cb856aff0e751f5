#include "tests/jobs/web.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/threads.h"
#include "tests/support/test.h"

#define MOST_PAGES 128
#define MOST_CONNECTIONS 128
#define PATIENCE_SECONDS 120
#define RANGE "Range: bytes="

typedef struct {
    char path[256];
    zk_web_page page;
} entry;

typedef struct {
    zk_web *web;
    int socket;
    struct sockaddr_in caller;
    pthread_t thread;
} connection;

struct zk_web {
    int socket;
    zk_endpoint endpoint;
    pthread_t thread;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    entry entries[MOST_PAGES];
    connection connections[MOST_CONNECTIONS];
    size_t entry_count, connection_count;
    char heads[1 << 16];
    bool is_stopping;
};

static entry *find(zk_web *web, const char *path)
{
    for (entry *it = web->entries; it < web->entries + web->entry_count; it++)
        if (strcmp(it->path, path) == 0) return it;
    return NULL;
}

static bool read_head(char *head, size_t size, int socket)
{
    size_t length = 0;
    for (ssize_t got; length < size - 1 && (got = read(socket, head + length, size - 1 - length)) > 0;) {
        length += (size_t)got;
        head[length] = '\0';
        if (strstr(head, "\r\n\r\n")) return true;
    }
    return false;
}

static bool say(int socket, const void *data, size_t size)
{
    return size == 0 || send(socket, data, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool say_head(int socket, const zk_web_page *page, int status, const char *header, size_t length)
{
    char head[1024], framing[64] = "Connection: close";
    if (!page->has_no_length) snprintf(framing, sizeof framing, "Content-Length: %zu", length);
    snprintf(head, sizeof head, "HTTP/1.1 %d -\r\n%s%s%s\r\n\r\n", status, page->headers ? page->headers : "",
             header, framing);
    return say(socket, head, strlen(head));
}

static bool say_page(const connection *self, const entry *found, zk_web_page page, const char *head)
{
    const char *range = page.ignores_ranges ? NULL : strstr(head, RANGE);
    size_t first = range ? strtoul(range + strlen(RANGE), NULL, 10) : 0, promised = page.bytes;
    if (first >= page.bytes && range) return say_head(self->socket, &(zk_web_page){0}, 416, "", 0);
    if (range && page.block) {
        first -= first % page.block;
        promised = zk_min(first + page.block, page.bytes);
    }
    char header[128] = "";
    if (range)
        snprintf(header, sizeof header, "Content-Range: bytes %zu-%zu/%zu\r\n", first, promised - 1,
                 page.bytes);
    const size_t end = page.cut_after ? zk_min(first + page.cut_after, promised) : promised;
    const size_t pause = page.is_held ? zk_clamp(page.hold_after, first, end) : end;
    const char *data = page.data;
    if (!say_head(self->socket, &page, range ? 206 : 200, header, promised - first) ||
        !say(self->socket, data + first, pause - first))
        return false;
    zk_web *web = self->web;
    pthread_mutex_lock(&web->lock);
    while (page.is_held && found->page.is_held && !web->is_stopping)
        pthread_cond_wait(&web->changed, &web->lock);
    pthread_mutex_unlock(&web->lock);
    return say(self->socket, data + pause, end - pause) && end == promised && !page.has_no_length;
}

static bool answer(const connection *self, const char *head)
{
    zk_web *web = self->web;
    char path[256] = "", header[512];
    sscanf(head, "%*s %255[^ ?]", path);
    pthread_mutex_lock(&web->lock);
    strncat(web->heads, head, sizeof web->heads - strlen(web->heads) - 1);
    entry *found = find(web, path);
    const zk_web_page page = found ? found->page : (zk_web_page){0};
    if (page.busy) found->page.busy--;
    if (page.cuts && !page.busy && --found->page.cuts == 0) found->page.cut_after = 0;
    pthread_cond_broadcast(&web->changed);
    const double due = zk_now() + page.delay;
    while (page.delay > 0 && !web->is_stopping && zk_cond_wait_until(&web->changed, &web->lock, due))
        continue;
    pthread_mutex_unlock(&web->lock);

    if (page.is_mute) return false;
    const int refusal = !found ? 404 : page.status ? page.status : 503;
    const char *body = page.refusal ? page.refusal : "junk";
    if (!found || page.busy)
        return say_head(self->socket, &page, refusal, "", strlen(body)) &&
               say(self->socket, body, strlen(body));
    if (!page.redirect) return say_page(self, found, page, head);
    snprintf(header, sizeof header, "Location: %s\r\n", page.redirect);
    return say_head(self->socket, &page, 307, header, 0);
}

static void *converse(void *argument)
{
    const connection *self = argument;
    char head[2048];
    while (read_head(head, sizeof head, self->socket) && answer(self, head) && strstr(head, "GET ") == head)
        continue;
    shutdown(self->socket, SHUT_RDWR);
    return NULL;
}

static void *welcome(void *argument)
{
    zk_web *web = argument;
    for (int socket; (socket = accept4(web->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        pthread_mutex_lock(&web->lock);
        if (web->connection_count == MOST_CONNECTIONS) abort();
        connection *it = &web->connections[web->connection_count++];
        *it = (connection){web, .socket = socket};
        getpeername(socket, (struct sockaddr *)&it->caller, &(socklen_t){sizeof it->caller});
        if (zk_thread_start(&it->thread, "web", converse, it, NULL) != ZK_OK) abort();
        pthread_mutex_unlock(&web->lock);
    }
    return NULL;
}

zk_web *zk_web_start(void)
{
    zk_error err;
    zk_web *web = calloc(1, sizeof *web);
    ck_assert(web && setenv("no_proxy", "*", 1) == 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    web->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(web->socket, (struct sockaddr *)&address, size) == 0 && listen(web->socket, 16) == 0 &&
              getsockname(web->socket, (struct sockaddr *)&address, &size) == 0);
    web->endpoint = (zk_endpoint){"127.0.0.1", .port = ntohs(address.sin_port)};
    pthread_mutex_init(&web->lock, NULL);
    zk_cond_init(&web->changed);
    ZK_ASSERT_OK(zk_thread_start(&web->thread, "web", welcome, web, &err));
    return web;
}

void zk_web_stop(zk_web *web)
{
    shutdown(web->socket, SHUT_RDWR);
    pthread_join(web->thread, NULL);
    pthread_mutex_lock(&web->lock);
    web->is_stopping = true;
    pthread_cond_broadcast(&web->changed);
    pthread_mutex_unlock(&web->lock);
    for (const connection *it = web->connections; it < web->connections + web->connection_count; it++) {
        shutdown(it->socket, SHUT_RDWR);
        pthread_join(it->thread, NULL);
        close(it->socket);
    }
    close(web->socket);
    free(web);
}

zk_endpoint zk_web_endpoint(const zk_web *web)
{
    return web->endpoint;
}

const char *zk_web_url(const zk_web *web, const char *path)
{
    char origin[32];
    snprintf(origin, sizeof origin, "http://127.0.0.1:%u", web->endpoint.port);
    return zk_test_path(origin, path + 1);
}

zk_web_page zk_web_gzipped(const void *data, size_t bytes)
{
    static uint8_t *packed[MOST_PAGES]; /* kept for as long as any server */
    static _Atomic size_t count;
    zk_error err;
    const char *folder = zk_test_temp_dir();
    const char *command[] = {"gzip", zk_test_write_file(folder, "page", data, bytes), NULL};
    pid_t child;
    int status;
    ck_assert(posix_spawnp(&child, *command, NULL, NULL, (char *const *)command, environ) == 0 &&
              waitpid(child, &status, 0) == child && status == 0);
    uint8_t **out = &packed[count++];
    ZK_ASSERT_OK(zk_file_read(out, &bytes, zk_test_path(folder, "page.gz"), SIZE_MAX / 2, &err));
    return (zk_web_page){*out, bytes, .headers = "Content-Encoding: gzip\r\n"};
}

void zk_web_serve(zk_web *web, const char *path, zk_web_page page)
{
    pthread_mutex_lock(&web->lock);
    entry *it = find(web, path);
    if (!it && web->entry_count == MOST_PAGES) abort();
    if (!it) it = &web->entries[web->entry_count++];
    snprintf(it->path, sizeof it->path, "%s", path);
    it->page = page;
    pthread_cond_broadcast(&web->changed);
    pthread_mutex_unlock(&web->lock);
}

/* Gives the count once it has reached `least`, or the time is up. */
static size_t count_up_to(zk_web *web, const char *text, size_t least)
{
    const double deadline = zk_now() + PATIENCE_SECONDS;
    size_t count;
    pthread_mutex_lock(&web->lock);
    do {
        count = 0;
        for (const char *at = strstr(web->heads, text); at; at = strstr(at + 1, text)) count++;
    } while (count < least && zk_cond_wait_until(&web->changed, &web->lock, deadline));
    pthread_mutex_unlock(&web->lock);
    return count;
}

size_t zk_web_count(zk_web *web, const char *text)
{
    return count_up_to(web, text, 0);
}

void zk_web_await(zk_web *web, const char *text, size_t count)
{
    ck_assert_msg(count_up_to(web, text, count) >= count, "no request came with \"%s\"", text);
}

size_t zk_web_connections(zk_web *web)
{
    pthread_mutex_lock(&web->lock);
    const size_t count = web->connection_count;
    pthread_mutex_unlock(&web->lock);
    return count;
}

size_t zk_web_callers_from(zk_web *web, const char *address)
{
    size_t count = 0;
    pthread_mutex_lock(&web->lock);
    for (size_t i = 0; i < web->connection_count; i++)
        count += web->connections[i].caller.sin_addr.s_addr == inet_addr(address);
    pthread_mutex_unlock(&web->lock);
    return count;
}
