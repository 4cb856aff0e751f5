/* Who may use a route. */
#include <string.h>
#include <strings.h>

#include "core/sys/text.h"
#include "pool/origin.h"
#include "pool/server/http/routes.h"

#define BEARER "Bearer "

static bool check_not_foreign(zk_exchange *exchange)
{
    const char *host = zk_header(exchange, "Host");
    const zk_origin_headers headers = {host, zk_header(exchange, "Origin"),
                                       zk_header(exchange, "Sec-Fetch-Site")};
    const zk_request_origin origin = zk_origin_of(&headers, NULL, false);
    if (origin == ZK_ORIGIN_FOREIGN_HOST)
        return zk_refuse(exchange, ZK_REFUSE_CROSS_ORIGIN,
                         "the request is for the host \"%s\", but a pool without tokens answers only to "
                         "localhost and loopback addresses: use one of those, or give the pool tokens",
                         zk_excerpt(host, strlen(host)).text);
    if (origin == ZK_ORIGIN_FOREIGN_PAGE)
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

/* "client or admin" */
static zk_short_text name_roles(unsigned roles)
{
    zk_short_text out = {""};
    char *end = out.text;
    roles &= ZK_AS_BUILTIN - 1;
    for (zk_role role = 0; role < ZK_ROLES; role++) {
        if (!(roles >> role & 1)) continue;
        if (end > out.text) end = stpcpy(end, roles >> role > 1 ? ", " : " or ");
        end = stpcpy(end, zk_role_name(role));
    }
    return out;
}

/* The store is asked each time, so that a token stops working the moment that it is revoked. The roles stay
 * empty for one that it does not know. */
static bool identify(bool *is_open, zk_exchange *exchange, const char *offered)
{
    const zk_credentials *credentials = exchange->shared->settings.credentials;
    const char *builtin = zk_token_matches(credentials->client_token, offered)   ? ZK_CLIENT_TOKEN_NAME
                          : zk_token_matches(credentials->worker_token, offered) ? ZK_WORKER_TOKEN_NAME
                                                                                 : NULL;
    const bool is_named = !builtin && offered && zk_starts_with(offered, strlen(offered), ZK_TOKEN_PREFIX);
    *is_open = false;
    if (credentials->client_token && !builtin && !is_named) return true;

    uint8_t hash[ZK_SHA256_BYTES];
    zk_store_outcome outcome;
    zk_stored_token token;
    int64_t revision;
    zk_error err;
    if ((is_named && zk_sha256(hash, offered, strlen(offered), &err) != ZK_OK) ||
        zk_store_find_token(&outcome, &token, &revision, exchange->store, is_named ? hash : NULL, builtin,
                            &err) != ZK_OK) {
        if (builtin || exchange->shared->was_open) exchange->principal = (zk_principal){ZK_DEFAULT_PRINCIPAL};
        return zk_refuse_for_error(exchange, &err);
    }
    exchange->shared->was_open = *is_open = revision == 0 && !credentials->client_token;
    if (outcome != ZK_STORE_DONE) return true;
    exchange->roles = 1U << token.role;
    if (token.is_builtin && token.role == ZK_ROLE_CLIENT) exchange->roles |= ZK_AS_MONITOR | ZK_AS_BUILTIN;
    memcpy(exchange->principal.text, token.principal, sizeof token.principal);
    return true;
}

bool zk_check_access(zk_exchange *exchange)
{
    const unsigned needed = exchange->route->roles;
    const char *offered = offered_token(exchange);
    bool is_open;
    if (!identify(&is_open, exchange, offered)) return false;
    if (is_open) {
        exchange->roles = ~0U;
        exchange->principal = (zk_principal){ZK_DEFAULT_PRINCIPAL};
        return check_not_foreign(exchange);
    }
    if (exchange->roles & needed) return true;
    if (!offered)
        return zk_refuse(exchange, ZK_REFUSE_NO_TOKEN,
                         "this needs a token with the role %s, in the header \"Authorization: Bearer TOKEN\"",
                         name_roles(needed).text);
    return zk_refuse(exchange, ZK_REFUSE_WRONG_TOKEN, "the token %s: this needs one with the role %s",
                     exchange->roles ? "has another role" : "is unknown to the pool, or has been revoked",
                     name_roles(needed).text);
}

bool zk_choose_client(zk_exchange *exchange)
{
    const char *named = zk_query(exchange, "client");
    if (!(exchange->roles & ZK_AS_ADMIN)) {
        exchange->client = exchange->principal;
        return !named || strcmp(named, exchange->principal.text) == 0 ||
               zk_refuse(exchange, ZK_REFUSE_WRONG_TOKEN,
                         "only an admin may act as another client: leave out client");
    }
    zk_stored_client client = {.name = ZK_DEFAULT_PRINCIPAL};
    if (named && !zk_require_client(&client, exchange, named)) return false;
    memcpy(exchange->client.text, client.name, sizeof client.name);
    return true;
}

bool zk_is_operator(const zk_exchange *exchange)
{
    return exchange->roles & (ZK_AS_MONITOR | ZK_AS_ADMIN) ||
           zk_is_default_principal(exchange->principal.text);
}

const char *zk_client_scope(const zk_exchange *exchange)
{
    return exchange->roles & ZK_AS_ADMIN && !zk_query(exchange, "client") ? NULL : exchange->client.text;
}

const char *zk_owner_scope(const zk_exchange *exchange)
{
    return exchange->roles & (ZK_AS_MONITOR | ZK_AS_ADMIN) ? NULL : exchange->principal.text;
}
