/* Listing benches, turning rigs away, and letting them back. */
#include "pool/server/store/benches.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "pool/server/http/routes.h"

#define MAX_BENCH_SECONDS (365.0 * 86400)

static void put_bench(zk_json_writer *json, const zk_exchange *exchange, const zk_stored_bench *bench)
{
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "id", zk_cursor_of(exchange, bench->serial).text);
    zk_put_text(json, "owner", bench->owner);
    zk_put_text(json, "rig", *bench->rig.text ? bench->rig.text : NULL);
    zk_put_time(json, "until", bench->until == ZK_BENCHED_FOR_GOOD ? 0 : bench->until);
    zk_put_text(json, "reason", bench->reason);
    zk_put_close(json, '}');
}

void zk_list_benches(zk_exchange *exchange)
{
    size_t limit, count = 0;
    int64_t after = 0;
    zk_error err;
    zk_stored_bench *benches =
        zk_page_serial(&after, exchange) ? zk_page_new(&limit, exchange, sizeof *benches) : NULL;
    if (!benches) return;
    if (zk_store_list_benches(benches, &count, limit, exchange->store, zk_owner_scope(exchange), after,
                              &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_page_begin(exchange, "benches");
    for (size_t i = 0; json && i < count; i++) put_bench(json, exchange, &benches[i]);
    zk_page_end(exchange, count == limit ? zk_page_next(exchange, benches[count - 1].serial).text : NULL);
    free(benches);
}

void zk_add_bench(zk_exchange *exchange)
{
    const char *owner = zk_query(exchange, "owner"), *rig = zk_query(exchange, "rig");
    double seconds = INFINITY;
    zk_store_outcome outcome;
    zk_stored_bench bench;
    zk_error err;
    if (!zk_query_required(exchange, "owner") ||
        !zk_query_seconds(&seconds, exchange, "seconds", MAX_BENCH_SECONDS))
        return;
    if (seconds == 0) {
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST,
                  "seconds is 0: give more, or leave it out for a bench with no end");
    } else if (zk_store_bench(&outcome, &bench, exchange->store, owner, rig, seconds, &err) != ZK_OK) {
        zk_refuse_for_error(exchange, &err);
    } else if (outcome == ZK_STORE_MISSING) {
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND,
                  "there is no owner \"%s\"%s: GET /v1/workers has their names",
                  zk_excerpt(owner, strlen(owner)).text, rig ? " with that rig" : "");
    } else {
        zk_json_writer *json = zk_reply_begin(exchange);
        if (json) put_bench(json, exchange, &bench);
        zk_reply_end_json(exchange, MHD_HTTP_CREATED);
    }
}

void zk_lift_bench(zk_exchange *exchange)
{
    zk_store_outcome outcome;
    zk_error err;
    if (zk_store_lift_bench(&outcome, exchange->store, zk_cursor_serial(exchange, exchange->subject), &err) !=
        ZK_OK)
        zk_refuse_for_error(exchange, &err);
    else if (outcome == ZK_STORE_MISSING)
        zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "no bench in force has that id: GET /v1/benches lists them");
    else
        zk_reply_empty(exchange, MHD_HTTP_NO_CONTENT);
}
