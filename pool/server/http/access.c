/* Who may use a route. */
#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#include "core/sys/text.h"
#include "pool/server/http/routes.h"

#define BEARER "Bearer "

/* Never asks the resolver: a page's own name can be made to resolve to loopback. */
static bool names_loopback(const char *authority)
{
    zk_endpoint endpoint;
    if (zk_url_parse(&endpoint, authority, NULL) != ZK_OK) return false;
    struct in6_addr address;
    bool is_numeric =
        inet_pton(AF_INET, endpoint.host, &address) == 1 || inet_pton(AF_INET6, endpoint.host, &address) == 1;
    return is_numeric ? zk_host_is_loopback(endpoint.host) : strcasecmp(endpoint.host, "localhost") == 0;
}

static bool is_own_origin(const char *origin, const char *host)
{
    const char *authority = strstr(origin, "://");
    return authority && host && strcasecmp(authority + strlen("://"), host) == 0;
}

/* A pool without tokens trusts the programs of its own machine. A browser is one, but the pages in it are
 * not: they give themselves away by a foreign Origin or Sec-Fetch-Site, or by their name in Host. */
static bool check_not_foreign(zk_exchange *exchange)
{
    const char *host = zk_header(exchange, "Host"), *origin = zk_header(exchange, "Origin");
    const char *site = zk_header(exchange, "Sec-Fetch-Site");
    if (host && !names_loopback(host))
        return zk_refuse(exchange, ZK_REFUSE_CROSS_ORIGIN,
                         "the request is for the host \"%s\", but a pool without tokens answers only to "
                         "localhost and loopback addresses: use one of those, or give the pool tokens",
                         zk_excerpt(host, strlen(host)).text);
    if ((origin && !is_own_origin(origin, host)) ||
        (site && strcmp(site, "same-origin") != 0 && strcmp(site, "none") != 0))
        return zk_refuse(
            exchange, ZK_REFUSE_CROSS_ORIGIN,
            "the request comes from another site's page, which may not use a pool without tokens");
    return true;
}

static const char *offered_token(const zk_exchange *exchange)
{
    const char *header = zk_header(exchange, "Authorization");
    if (!header || strncasecmp(header, BEARER, strlen(BEARER)) != 0) return NULL;
    header += strlen(BEARER);
    return header + strspn(header, " ");
}

bool zk_check_access(zk_exchange *exchange)
{
    if (exchange->route->audience == ZK_FOR_ANYONE) return true;
    const zk_credentials *credentials = exchange->shared->settings.credentials;
    bool is_for_workers = exchange->route->audience == ZK_FOR_WORKERS;
    const char *token = is_for_workers ? credentials->worker_token : credentials->client_token;
    const char *whose = is_for_workers ? "worker" : "client";
    if (!token) return check_not_foreign(exchange);

    const char *offered = offered_token(exchange);
    if (!offered)
        return zk_refuse(exchange, ZK_REFUSE_NO_TOKEN,
                         "this needs the pool's %s token, in the header \"Authorization: Bearer TOKEN\"",
                         whose);
    return zk_token_matches(token, offered) ||
           zk_refuse(exchange, ZK_REFUSE_WRONG_TOKEN,
                     "the token is not the pool's %s token: workers and clients each have their own", whose);
}
