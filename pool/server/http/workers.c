/* The workers that are present, and the accounts of all that ever earned. */
#include <stdlib.h>

#include "pool/server/http/routes.h"

static void put_worker(zk_json_writer *json, const zk_stored_worker *worker)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", worker->name);
    zk_put_text(json, "owner", worker->owner);
    zk_put_text(json, "rig", zk_rig_label_of(worker->name, worker->rig).text);
    zk_put_integer(json, "keys", worker->keys);
    zk_put_integer(json, "jobs", worker->leases);
    zk_put_time(json, "joined_at", worker->joined_at);
    zk_put_time(json, "seen_at", worker->seen_at);
    zk_put_time(json, "benched_until", worker->benched_until);
    zk_put_json(json, "details", worker->details && *worker->details ? worker->details : "{}");
    zk_put_close(json, '}');
}

void zk_list_workers(zk_exchange *exchange)
{
    size_t limit, count = 0;
    zk_error err;
    zk_stored_worker *workers = zk_page_new(&limit, exchange, sizeof *workers);
    if (!workers) return;
    if (zk_store_list_workers(workers, &count, limit, exchange->store, zk_owner_scope(exchange),
                              zk_page_start(exchange), &err) == ZK_OK) {
        zk_json_writer *json = zk_page_begin(exchange, "workers");
        for (size_t i = 0; json && i < count; i++) put_worker(json, &workers[i]);
        zk_page_end(exchange, count == limit ? workers[count - 1].session : NULL);
        for (size_t i = 0; i < count; i++) zk_stored_worker_destroy(&workers[i]);
    } else {
        zk_refuse_for_error(exchange, &err);
    }
    free(workers);
}

void zk_put_earnings(zk_json_writer *json, const zk_earnings *earned)
{
    zk_put_integer(json, "jobs", (int64_t)earned->jobs);
    zk_put_integer(json, "work", (int64_t)earned->work);
    zk_put_integer(json, "shares", (int64_t)earned->shares);
    zk_put_real(json, "share_credit", earned->share_credit);
}

static void put_account(zk_json_writer *json, const zk_stored_account *account)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", account->name);
    zk_put_text(json, "owner", account->owner);
    zk_put_earnings(json, &account->earned);
    zk_put_integer(json, "bad_proofs", (int64_t)account->bad_proofs);
    zk_put_time(json, "credited_at", account->credited_at);
    zk_put_close(json, '}');
}

/* The cursor is OWNER/NAME. */
static bool read_cursor(zk_stored_account *out, zk_exchange *exchange)
{
    const char *after = zk_page_start(exchange), *slash = strchr(after, '/');
    *out = (zk_stored_account){0};
    if (!slash) return !*after || zk_refuse_page_start(exchange);
    snprintf(out->owner, sizeof out->owner, "%.*s", (int)(slash - after), after);
    snprintf(out->name, sizeof out->name, "%s", slash + 1);
    return true;
}

void zk_list_accounts(zk_exchange *exchange)
{
    size_t limit, count = 0;
    zk_error err;
    zk_stored_account after;
    zk_stored_account *accounts =
        read_cursor(&after, exchange) ? zk_page_new(&limit, exchange, sizeof *accounts) : NULL;
    if (!accounts) return;
    if (zk_store_list_accounts(accounts, &count, limit, exchange->store, zk_owner_scope(exchange), &after,
                               &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "accounts");
    for (size_t i = 0; json && i < count; i++) put_account(json, &accounts[i]);
    char next[sizeof after.owner + sizeof after.name];
    snprintf(next, sizeof next, "%s/%s", accounts[limit - 1].owner, accounts[limit - 1].name);
    zk_page_end(exchange, count == limit ? next : NULL);
    free(accounts);
}
