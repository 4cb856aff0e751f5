/* Where a pool is, and where one listens. Nothing here touches the network. */
#pragma once

#include "core/sys/error.h"

#define ZK_DEFAULT_PORT 3333
#define ZK_DEFAULT_LISTEN_HOST "127.0.0.1"
#define ZK_MAX_HOST_LENGTH 253

typedef struct {
    char host[ZK_MAX_HOST_LENGTH + 1]; /* a name or a numeric address, without brackets */
    uint16_t port;
    bool is_tls; /* the URL asked for it */
} zk_endpoint;

typedef struct {
    char text[ZK_MAX_HOST_LENGTH + sizeof "[]:65535"];
} zk_endpoint_text;

/* Reads [SCHEME://]HOST[:PORT][/], where HOST may be [IPv6]. The scheme, in any case, is stratum+tcp, which
 * is the default, or for TLS stratum+ssl or stratum+tls.
 * Fails:  ZK_E_SETTING, naming the part that is wrong; out is then unchanged. */
zk_status zk_url_parse(zk_endpoint *out, const char *url, zk_error *err);

/* Reads HOST:PORT, HOST, :PORT or PORT. The host defaults to loopback, and port 0 means any free one.
 * Fails:  as zk_url_parse does. */
zk_status zk_listen_parse(zk_endpoint *out, const char *text, zk_error *err);

/* HOST:PORT or [IPv6]:PORT, for example in zk_log(..., "%s", zk_endpoint_format(&pool).text). */
zk_endpoint_text zk_endpoint_format(const zk_endpoint *endpoint);
