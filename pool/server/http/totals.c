/* What each owner has earned in a period, or each client has used. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "pool/server/http/routes.h"

static const char *grouping(const zk_totals_query *query)
{
    return query->by_client ? "client" : "owner";
}

static bool read_query(zk_totals_query *out, zk_exchange *exchange)
{
    const char *by = zk_query(exchange, "by");
    *out = (zk_totals_query){exchange->roles == ZK_AS_CLIENT, zk_owner_scope(exchange), 0, INT64_MAX};
    if (by && strcmp(by, "owner") != 0 && strcmp(by, "client") != 0)
        return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "by is \"%s\": expected owner or client",
                         zk_excerpt(by, strlen(by)).text);
    if (by && out->only && strcmp(by, grouping(out)) != 0)
        return zk_refuse(exchange, ZK_REFUSE_WRONG_TOKEN,
                         "totals by %s need a token with the role monitor or admin", by);
    if (by) out->by_client = strcmp(by, "client") == 0;
    return zk_query_time(&out->from, exchange, "from") && zk_query_time(&out->to, exchange, "to") &&
           (out->from <= out->to ||
            zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "from is after to: swap them"));
}

typedef void totals_writer(zk_exchange *exchange, const zk_totals_query *query, const zk_total *totals,
                           size_t count);

static void answer(zk_exchange *exchange, totals_writer *write)
{
    zk_totals_query query;
    zk_total *totals;
    size_t count;
    zk_error err;
    if (!read_query(&query, exchange)) return;
    if (zk_store_get_totals(&totals, &count, exchange->store, &query, &err) != ZK_OK)
        zk_refuse_for_error(exchange, &err);
    if (zk_reply_begin(exchange)) write(exchange, &query, totals, count);
    free(totals);
}

static void write_json(zk_exchange *exchange, const zk_totals_query *query, const zk_total *totals,
                       size_t count)
{
    zk_json_writer *json = &exchange->text;
    zk_put_open(json, NULL, '{');
    zk_put_text(json, "by", grouping(query));
    zk_put_time(json, "from", query->from);
    zk_put_time(json, "to", query->to == INT64_MAX ? 0 : query->to);
    zk_put_open(json, "totals", '[');
    for (size_t i = 0; i < count; i++) {
        zk_put_open(json, NULL, '{');
        zk_put_text(json, "name", totals[i].name);
        zk_put_earnings(json, &totals[i].earned);
        zk_put_close(json, '}');
    }
    zk_put_close(json, ']');
    zk_put_close(json, '}');
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}

/* No principal's name has a quote, or begins as a formula does. */
static void write_csv(zk_exchange *exchange, const zk_totals_query *query, const zk_total *totals,
                      size_t count)
{
    FILE *out = exchange->text.out;
    fprintf(out, "%s,jobs,work,shares,share_credit\r\n", grouping(query));
    for (const zk_total *it = totals; it < totals + count; it++)
        fprintf(out, "\"%s\",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%.0f\r\n", it->name, it->earned.jobs,
                it->earned.work, it->earned.shares, it->earned.share_credit);
    zk_reply_end(exchange, MHD_HTTP_OK, "text/csv; charset=utf-8");
}

void zk_get_totals(zk_exchange *exchange)
{
    answer(exchange, write_json);
}

void zk_export_totals(zk_exchange *exchange)
{
    answer(exchange, write_csv);
}
