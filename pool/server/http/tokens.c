/* Adding, listing and revoking tokens. */
#include <stdlib.h>

#include "core/sys/log.h"
#include "pool/server/http/routes.h"

static void put_token(zk_json_writer *json, const zk_stored_token *token, const char *secret)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", token->name);
    zk_put_text(json, "role", zk_role_name(token->role));
    zk_put_text(json, "principal", token->principal);
    zk_put_time(json, "created_at", token->created_at);
    if (secret) zk_put_text(json, "token", secret);
    zk_put_close(json, '}');
}

void zk_list_tokens(zk_exchange *exchange)
{
    const bool has_builtins = exchange->shared->settings.credentials->client_token != NULL;
    zk_token_list list;
    zk_error err;
    if (zk_store_list_tokens(&list, exchange->store, -1, &err) != ZK_OK) zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "tokens");
    if (json) {
        for (size_t i = 0; i < list.count; i++)
            if (has_builtins || !list.tokens[i].is_builtin) put_token(json, &list.tokens[i], NULL);
        zk_put_close(json, ']');
        zk_put_close(json, '}');
    }
    zk_reply_end_json(exchange, MHD_HTTP_OK);
    free(list.tokens);
}

void zk_add_token(zk_exchange *exchange)
{
    zk_token_order order = {zk_query(exchange, "name"), .principal = zk_query(exchange, "principal")};
    zk_client_terms terms;
    if (!zk_query_required(exchange, "name") || !zk_query_required(exchange, "role") ||
        !zk_query_terms(&order.terms, &terms, exchange))
        return;
    zk_store_outcome outcome;
    zk_stored_token token;
    char secret[ZK_TOKEN_SIZE];
    zk_error err;
    if (zk_role_parse(&order.role, zk_query(exchange, "role"), &err) != ZK_OK ||
        zk_store_add_token(&outcome, &token, secret, exchange->store, &order, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_CONFLICT) {
        zk_refuse(
            exchange, ZK_REFUSE_CONFLICT,
            "the name %s is taken: to replace a token, add one with another name and the same principal",
            order.name);
    } else {
        zk_log(ZK_LOG_INFO, "added the token %s, for the %s %s", token.name, zk_role_name(token.role),
               token.principal);
        zk_json_writer *json = zk_reply_begin(exchange);
        if (json) put_token(json, &token, secret);
        zk_reply_end_json(exchange, MHD_HTTP_CREATED);
    }
    explicit_bzero(secret, sizeof secret);
}

void zk_revoke_token(zk_exchange *exchange)
{
    const char *name = exchange->subject;
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_revoke_token(&outcome, exchange->store, name, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        /* It is not quoted, as it may be the token itself. */
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "no token has that name: GET /v1/tokens lists them");
    } else {
        zk_log(ZK_LOG_INFO, "revoked the token %s", name);
        zk_reply_empty(exchange, MHD_HTTP_NO_CONTENT);
    }
}
