#include "pool/client/socks.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

enum { VERSION = 5, LOGIN_VERSION = 1, COMMAND_CONNECT = 1 };
enum { METHOD_NONE = 0, METHOD_PASSWORD = 2 };
enum { ADDRESS_IPV4 = 1, ADDRESS_NAME = 3, ADDRESS_IPV6 = 4 };
enum { STATUS_BYTES = 2, HEADER_BYTES = 4, PORT_BYTES = 2 };

/* Requests */

typedef struct {
    uint8_t bytes[3 + 2 * ZK_MAX_PROXY_LOGIN];
    size_t size;
} request;

static void put(request *out, const void *bytes, size_t size)
{
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_byte(request *out, size_t value)
{
    out->bytes[out->size++] = (uint8_t)value;
}

static void put_text(request *out, const char *text)
{
    put_byte(out, strlen(text));
    put(out, text, strlen(text));
}

/* The socket's buffer is empty, and so takes all of a request or none. */
static zk_status ask(zk_socks *socks, zk_socks_stage stage, const request *what, zk_error *err)
{
    socks->stage = stage;
    socks->received = 0;
    if (send(socks->fd, what->bytes, what->size, MSG_NOSIGNAL) == (ssize_t)what->size) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM, "the connection broke: %s", strerror(errno));
}

zk_status zk_socks_begin(zk_socks *socks, int fd, const zk_proxy *proxy, const zk_endpoint *target,
                         zk_error *err)
{
    static const request open = {{VERSION, 1, METHOD_NONE}, 3};
    static const request with_login = {{VERSION, 2, METHOD_NONE, METHOD_PASSWORD}, 4};
    *socks = (zk_socks){.fd = fd, .proxy = proxy, .target = target};
    return ask(socks, ZK_SOCKS_GREETING, proxy->user[0] ? &with_login : &open, err);
}

static zk_status log_in(zk_socks *socks, zk_error *err)
{
    request login = {{LOGIN_VERSION}, 1};
    put_text(&login, socks->proxy->user);
    put_text(&login, socks->proxy->password);
    return ask(socks, ZK_SOCKS_LOGGING_IN, &login, err);
}

static zk_status ask_for_target(zk_socks *socks, zk_error *err)
{
    const zk_endpoint *target = socks->target;
    request order = {{VERSION, COMMAND_CONNECT, 0}, 3};
    struct in6_addr binary;
    if (inet_pton(AF_INET, target->host, &binary) == 1) {
        put_byte(&order, ADDRESS_IPV4);
        put(&order, &binary, sizeof(struct in_addr));
    } else if (inet_pton(AF_INET6, target->host, &binary) == 1) {
        put_byte(&order, ADDRESS_IPV6);
        put(&order, &binary, sizeof binary);
    } else {
        put_byte(&order, ADDRESS_NAME);
        put_text(&order, target->host);
    }
    put(&order, &(uint16_t){htons(target->port)}, PORT_BYTES);
    return ask(socks, ZK_SOCKS_CONNECTING, &order, err);
}

/* Replies */

/* As far as what has come of it can tell. A refusal is read no further than its code. */
static size_t reply_size(const zk_socks *socks)
{
    const uint8_t *reply = socks->reply;
    if (socks->stage != ZK_SOCKS_CONNECTING || socks->received < STATUS_BYTES || reply[1] != 0)
        return STATUS_BYTES;
    if (socks->received <= HEADER_BYTES) return HEADER_BYTES + 1;
    if (reply[3] == ADDRESS_NAME) return HEADER_BYTES + 1 + reply[HEADER_BYTES] + PORT_BYTES;
    return HEADER_BYTES + (reply[3] == ADDRESS_IPV6 ? sizeof(struct in6_addr) : sizeof(struct in_addr)) +
           PORT_BYTES;
}

static const char *refusal_text(uint8_t code)
{
    static const char *const texts[] = {
        [1] = "it gives no reason",      [2] = "its rules forbid it",
        [3] = "network unreachable",     [4] = "host unreachable",
        [5] = "connection refused",      [6] = "timed out",
        [7] = "it makes no connections", [8] = "it does not take this kind of address",
    };
    return texts[code < ZK_COUNT_OF(texts) ? code : 1];
}

static zk_status on_reply(zk_socks *socks, zk_error *err)
{
    const uint8_t code = socks->reply[1];
    if (socks->stage == ZK_SOCKS_LOGGING_IN)
        return code == 0
                   ? ask_for_target(socks, err)
                   : zk_fail(err, ZK_E_SETTING, "it refused the login: check the USER:PASSWORD in --proxy");
    if (socks->reply[0] != VERSION)
        return zk_fail(err, ZK_E_SYSTEM, "its answer is not SOCKS5, the only kind that --proxy takes");
    if (socks->stage == ZK_SOCKS_GREETING) {
        if (code == METHOD_NONE) return ask_for_target(socks, err);
        if (code == METHOD_PASSWORD && socks->proxy->user[0]) return log_in(socks, err);
        return zk_fail(err, ZK_E_SETTING, "%s",
                       socks->proxy->user[0] ? "it takes no login by password, the only kind that zkrig has"
                                             : "it wants a login: write --proxy USER:PASSWORD@HOST:PORT");
    }
    if (code != 0)
        return zk_fail(err, ZK_E_SYSTEM,
                       "it cannot reach the pool (%s): check the URL and that the pool is running",
                       refusal_text(code));
    socks->stage = ZK_SOCKS_THROUGH;
    return ZK_OK;
}

zk_status zk_socks_advance(zk_socks *socks, zk_error *err)
{
    while (socks->received < reply_size(socks)) {
        const ssize_t size =
            recv(socks->fd, socks->reply + socks->received, reply_size(socks) - socks->received, 0);
        if (size < 0 && (errno == EAGAIN || errno == EINTR)) return ZK_OK;
        if (size <= 0)
            return zk_fail(err, ZK_E_SYSTEM, "it closed the connection: check that it is a SOCKS5 proxy");
        socks->received += (size_t)size;
    }
    return on_reply(socks, err);
}
