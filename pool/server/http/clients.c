/* Clients' terms, and what they have used of them. */
#include <stdlib.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"

static bool refuse_unknown(zk_exchange *exchange, const char *name)
{
    return zk_refuse(exchange, ZK_REFUSE_NOT_FOUND,
                     "there is no client \"%s\": a client begins with its first token",
                     zk_excerpt(name, strlen(name)).text);
}

bool zk_require_client(zk_stored_client *out, zk_exchange *exchange, const char *name)
{
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_get_client(&outcome, out, exchange->store, name, &err) != ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    return outcome == ZK_STORE_DONE || refuse_unknown(exchange, name);
}

bool zk_require_storage(uint64_t *most, zk_exchange *exchange, zk_circuit_filter file, uint64_t bytes)
{
    zk_stored_client client;
    zk_stored_circuit twin = {0};
    size_t twins;
    zk_error err;
    file.client = exchange->client.text;
    if (!zk_require_client(&client, exchange, file.client)) return false;
    if (zk_store_list_circuits(&twin, &twins, 1, exchange->store, &file, &err) != ZK_OK)
        return zk_refuse_for_error(exchange, &err);
    const bool is_counted = twins > 0 && !(file.key && twin.url);
    zk_stored_circuit_destroy(&twin);

    const uint64_t limit = (uint64_t)client.terms.max_bytes, used = (uint64_t)client.circuit_bytes;
    if (most) *most = zk_max(limit, !is_counted ? 0 : file.key ? twin.key_bytes : twin.generator.bytes);
    if (is_counted || bytes == UINT64_MAX || (used <= limit && bytes <= limit - used)) return true;
    return zk_refuse(
        exchange, ZK_REFUSE_OVER_QUOTA,
        "the client has %s of keys and generators, and %s more would pass its limit of %s: delete a "
        "circuit, or ask the pool's admin for more",
        zk_bytes_text(used).text, zk_bytes_text(bytes).text, zk_bytes_text(limit).text);
}

bool zk_query_terms(zk_client_change *out, zk_client_terms *room, zk_exchange *exchange)
{
    *out = (zk_client_change){
        .max_jobs = zk_query(exchange, "max_jobs") ? &room->max_jobs : NULL,
        .max_bytes = zk_query(exchange, "max_bytes") ? &room->max_bytes : NULL,
        .may_fetch = zk_query(exchange, "may_fetch") ? &room->may_fetch : NULL,
        .owners = zk_query(exchange, "owners"),
    };
    return zk_query_integer(&room->max_jobs, exchange, "max_jobs", 0, ZK_MAX_EXACT_INTEGER) &&
           zk_query_integer(&room->max_bytes, exchange, "max_bytes", 0, ZK_MAX_EXACT_INTEGER) &&
           zk_query_flag(&room->may_fetch, exchange, "may_fetch");
}

/* Takes the list of owners apart. */
static void put_client(zk_json_writer *json, zk_stored_client *client)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "name", client->name);
    zk_put_integer(json, "max_jobs", client->terms.max_jobs);
    zk_put_integer(json, "max_bytes", client->terms.max_bytes);
    zk_put_json(json, "may_fetch", client->terms.may_fetch ? "true" : "false");
    zk_put_open(json, "owners", '[');
    for (char *rest = client->terms.owners; rest && *rest;) zk_put_text(json, NULL, strsep(&rest, ","));
    zk_put_close(json, ']');
    zk_put_integer(json, "jobs", client->jobs);
    zk_put_integer(json, "job_bytes", client->job_bytes);
    zk_put_integer(json, "circuit_bytes", client->circuit_bytes);
    zk_put_close(json, '}');
}

void zk_get_client(zk_exchange *exchange)
{
    const char *name = exchange->subject;
    zk_stored_client client;
    if (exchange->roles == ZK_AS_CLIENT && strcmp(name, exchange->principal.text) != 0) {
        refuse_unknown(exchange, name);
    } else if (zk_require_client(&client, exchange, name)) {
        zk_json_writer *json = zk_reply_begin(exchange);
        if (json) put_client(json, &client);
        zk_reply_end_json(exchange, MHD_HTTP_OK);
    }
}

void zk_list_clients(zk_exchange *exchange)
{
    size_t limit, count = 0;
    zk_error err;
    zk_stored_client *clients = zk_page_new(&limit, exchange, sizeof *clients);
    if (!clients) return;
    if (zk_store_list_clients(clients, &count, limit, exchange->store, zk_page_start(exchange), &err) !=
        ZK_OK)
        zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "clients");
    for (size_t i = 0; json && i < count; i++) put_client(json, &clients[i]);
    zk_page_end(exchange, count == limit ? clients[count - 1].name : NULL);
    free(clients);
}

void zk_change_client(zk_exchange *exchange)
{
    zk_client_change change;
    zk_client_terms terms;
    zk_store_outcome outcome;
    zk_error err;
    if (!zk_query_terms(&change, &terms, exchange)) return;
    if (zk_store_change_client(&outcome, exchange->store, exchange->subject, &change, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
        return;
    }
    if (outcome == ZK_STORE_DONE)
        zk_log(ZK_LOG_INFO, "changed the terms of the client %s", exchange->subject);
    zk_get_client(exchange);
}
