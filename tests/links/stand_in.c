#include "tests/links/stand_in.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pool/link.h"
#include "pool/loop.h"
#include "tests/pool/certificate.h"
#include "tests/pool/transcript.h"

#define TERMS "[null,null,null,{'jobs':1,'http_port':8080,'heartbeat_ms':3600000}]"

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_stand_in *pool = argument;
    bufferevent_write_buffer(pool->link, pool->held);
}

void zk_stand_in_say(zk_stand_in *pool, const char *format, ...)
{
    char line[sizeof pool->line];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    evbuffer_add_printf(pool->held, "%s\n", zk_requote(line));
    if (!evtimer_pending(pool->timer, NULL)) zk_event_add_seconds(pool->timer, pool->delay);
}

void zk_stand_in_hang_up(zk_stand_in *pool)
{
    if (pool->link) bufferevent_free(pool->link);
    pool->link = NULL;
    evtimer_del(pool->timer);
    evbuffer_drain(pool->held, SIZE_MAX);
}

static void answer(zk_stand_in *pool, const char *line)
{
    const char *id = strstr(line, "\"id\":");
    if (!id) return;
    const bool is_subscribe = strstr(line, "mining.subscribe");
    zk_stand_in_say(pool, RESULT("%s", "%lu"),
                    !is_subscribe    ? "true"
                    : pool->has_jobs ? TERMS
                                     : "[null,null,'" POOL "']",
                    strtoul(id + strlen("\"id\":"), NULL, 10));
    pool->shares += strstr(line, "mining.submit") != NULL;
    pool->offers += strstr(line, "jobs.offer") != NULL;
    if (!strstr(line, "mining.authorize")) return;
    snprintf(pool->login, sizeof pool->login, "%s", line);
    if (!pool->has_no_work && !pool->has_jobs) zk_stand_in_say(pool, SET_TARGET("512") "\n" NOTIFY);
}

static void on_input(struct bufferevent *link, void *argument)
{
    zk_stand_in *pool = argument;
    for (char *line; (line = evbuffer_readln(bufferevent_get_input(link), NULL, EVBUFFER_EOL_LF));
         free(line)) {
        snprintf(pool->line, sizeof pool->line, "%s", line);
        if (!pool->is_mute) answer(pool, line);
    }
}

static void on_event(struct bufferevent *link, short what, void *pool)
{
    (void)link;
    if (what != BEV_EVENT_CONNECTED) zk_stand_in_hang_up(pool);
}

static void on_caller(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
                      int length, void *argument)
{
    (void)listener;
    zk_stand_in *pool = argument;
    zk_stand_in_hang_up(pool);
    pool->callers++;
    snprintf(pool->caller, sizeof pool->caller, "%s", zk_endpoint_of(address, (socklen_t)length).host);
    if (pool->hangs_up) {
        close(fd);
        return;
    }
    pool->link = pool->tls ? bufferevent_openssl_socket_new(zk_loop, fd, SSL_new(pool->tls),
                                                            BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE)
                           : bufferevent_socket_new(zk_loop, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_setcb(pool->link, on_input, NULL, on_event, pool);
    bufferevent_enable(pool->link, EV_READ);
}

/* With SO_REUSEPORT, a second socket can listen on the port, and close, while the first keeps it ours. */
static int bind_port(zk_endpoint *endpoint)
{
    struct sockaddr_in6 ipv6 = {AF_INET6, htons(endpoint->port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    struct sockaddr_in ipv4 = {AF_INET, htons(endpoint->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const bool is_ipv6 = strchr(endpoint->host, ':');
    struct sockaddr *address = is_ipv6 ? (struct sockaddr *)&ipv6 : (struct sockaddr *)&ipv4;
    socklen_t length = is_ipv6 ? sizeof ipv6 : sizeof ipv4;
    const int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Before the first bind, the option could pick a port that another test holds in the same way. */
    if (endpoint->port) setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    ck_assert_msg(bind(fd, address, length) == 0, "cannot bind to %s", endpoint->host);
    setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int));
    ck_assert_int_eq(getsockname(fd, address, &length), 0);
    endpoint->port = zk_endpoint_of(address, length).port;
    return fd;
}

void zk_stand_in_bind(zk_stand_in *pool, bool is_ipv6)
{
    *pool = (zk_stand_in){.timer = evtimer_new(zk_loop, on_timer, pool), .held = evbuffer_new()};
    snprintf(pool->endpoint.host, sizeof pool->endpoint.host, "%s", is_ipv6 ? "::1" : "127.0.0.1");
    pool->socket = bind_port(&pool->endpoint);
}

void zk_stand_in_open(zk_stand_in *pool)
{
    pool->listener =
        evconnlistener_new(zk_loop, on_caller, pool, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1,
                           bind_port(&pool->endpoint));
    ck_assert_ptr_nonnull(pool->listener);
}

const char *zk_stand_in_secure(zk_stand_in *pool, zk_fingerprint *fingerprint, long seconds)
{
    zk_credentials credentials = zk_test_certificate(fingerprint, seconds);
    const char *folder = zk_test_temp_dir();
    const char *certificate = zk_test_write_text(folder, "certificate.pem", credentials.certificate);
    const char *key = zk_test_write_text(folder, "key.pem", credentials.key);
    zk_credentials_free(&credentials);
    SSL_CTX_free(pool->tls);
    pool->tls = SSL_CTX_new(TLS_server_method());
    ck_assert(SSL_CTX_use_certificate_chain_file(pool->tls, certificate) == 1 &&
              SSL_CTX_use_PrivateKey_file(pool->tls, key, SSL_FILETYPE_PEM) == 1);
    pool->endpoint.is_tls = true;
    return certificate;
}

void zk_stand_in_close(zk_stand_in *pool)
{
    zk_stand_in_hang_up(pool);
    if (pool->listener) evconnlistener_free(pool->listener);
    pool->listener = NULL;
}

void zk_stand_in_free(zk_stand_in *pool)
{
    zk_stand_in_close(pool);
    close(pool->socket);
    SSL_CTX_free(pool->tls);
    event_free(pool->timer);
    evbuffer_free(pool->held);
}
