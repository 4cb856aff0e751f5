/* zkrig token add, list and revoke. They work on the pool's database, where a running pool finds the change.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/sys/log.h"
#include "pool/server/store/database.h"
#include "worker/commands/commands.h"
#include "worker/console.h"
#include "worker/stop.h"

/* Nobody has its secret, and it is not to stay valid. */
static void withdraw(zk_store *store, const char *name, zk_error *err)
{
    zk_store_outcome outcome;
    zk_error why;
    if (zk_store_revoke_token(&outcome, store, name, &why) == ZK_OK)
        zk_error_context(err, "the token %s could not be shown, and has been revoked", name);
    else
        zk_error_context(err, "run zkrig token revoke %s, which failed here (%s)", name, why.message);
}

static zk_status add_token(zk_store *store, const zk_settings *settings, zk_error *err)
{
    const zk_token_order order = zk_settings_token_order(settings);
    zk_store_outcome outcome;
    zk_stored_token token;
    char secret[ZK_TOKEN_SIZE];
    zk_status status = zk_store_add_token(&outcome, &token, secret, store, &order, err);
    if (status != ZK_OK) return status;
    if (outcome != ZK_STORE_DONE)
        return zk_fail(err, ZK_E_INPUT,
                       "the name %s is taken; to replace that token, add one of another name with its "
                       "--principal, and then revoke it",
                       order.name);
    puts(secret);
    status = zk_console_flush(err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO, "added the %s token %s, which acts for %s; it cannot be shown again",
               zk_role_name(token.role), token.name, token.principal);
    else
        withdraw(store, token.name, err);
    return status;
}

static void print_tokens(const zk_token_list *list)
{
    size_t width = strlen("PRINCIPAL");
    for (const zk_stored_token *it = list->tokens; it < list->tokens + list->count; it++)
        width = zk_max(width, zk_max(strlen(it->name), strlen(it->principal)));
    printf("%-*s  ROLE     %-*s  CREATED\n", (int)width, "NAME", (int)width, "PRINCIPAL");
    for (const zk_stored_token *it = list->tokens; it < list->tokens + list->count; it++) {
        char created[32] = "built-in";
        const time_t seconds = it->created_at / 1000;
        struct tm parts;
        if (!it->is_builtin && gmtime_r(&seconds, &parts))
            strftime(created, sizeof created, "%FT%TZ", &parts);
        printf("%-*s  %-7s  %-*s  %s\n", (int)width, it->name, zk_role_name(it->role), (int)width,
               it->principal, created);
    }
}

static zk_status list_tokens(zk_store *store, zk_error *err)
{
    zk_token_list found;
    const zk_status status = zk_store_list_tokens(&found, store, -1, err);
    if (status != ZK_OK) return status;
    print_tokens(&found);
    free(found.tokens);
    return ZK_OK;
}

static zk_status revoke_token(zk_store *store, const char *name, zk_error *err)
{
    zk_store_outcome outcome;
    const zk_status status = zk_store_revoke_token(&outcome, store, name, err);
    if (status != ZK_OK) return status;
    /* The name is not repeated, as it may be the secret, given by mistake. */
    if (outcome != ZK_STORE_DONE)
        return zk_fail(err, ZK_E_INPUT, "no token has that name; zkrig token list shows the names");
    zk_log(ZK_LOG_INFO, "revoked the token %s", name);
    return ZK_OK;
}

zk_status zk_command_token(const zk_settings *settings, zk_error *err)
{
    zk_store_settings place = zk_store_defaults();
    place.data = settings->data;
    place.url = settings->store;
    const zk_token_action action = settings->token_action;
    zk_store *store = NULL;
    bool is_new;
    zk_status status = zk_store_check_current(&is_new, place.data, place.url, action == ZK_TOKEN_ADD, err);
    if (status == ZK_OK) status = zk_store_open(&store, &place, err);
    if (status != ZK_OK) return status;
    if (is_new) zk_log(ZK_LOG_WARNING, "there was no pool in %s, so a new one has been made", place.data);
    zk_stop_install(); /* so that no signal comes between a token and its secret */
    status = action == ZK_TOKEN_ADD    ? add_token(store, settings, err)
             : action == ZK_TOKEN_LIST ? list_tokens(store, err)
                                       : revoke_token(store, settings->files[1], err);
    zk_store_close(store);
    return status;
}
