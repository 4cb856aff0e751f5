/* The ledger as CSV (RFC 4180), read from the store as the client takes it; and rolling it up. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "pool/server/http/routes.h"

#define HEADING "serial,time,worker,kind,reference,circuit,amount,owner,client,work,entries\r\n"
#define PAGE_ENTRIES 100
#define MAX_ROW_BYTES (2 * sizeof(zk_ledger_entry) + 256)
#define BLOCK_BYTES ((size_t)32 << 10)

typedef struct {
    zk_store *store;
    int64_t after;
    bool is_last_page;
    size_t sent, size;
    zk_ledger_entry entries[PAGE_ENTRIES];
    char text[sizeof HEADING + PAGE_ENTRIES * MAX_ROW_BYTES];
} ledger_export;

/* Quotes do not keep a spreadsheet from running a formula, but a leading apostrophe does. One is also put
 * before an apostrophe, so that taking one away always gives the text back. */
static char *put_text(char *at, const char *text)
{
    *at++ = '"';
    if (*text && strchr("=+-@ '", *text)) *at++ = '\'';
    for (; *text; text++) {
        if (*text == '"') *at++ = '"';
        *at++ = *text;
    }
    return stpcpy(at, "\",");
}

static char *put_row(char *at, const zk_ledger_entry *entry)
{
    const char *end = at + MAX_ROW_BYTES;
    at += snprintf(at, (size_t)(end - at), "%" PRId64 ",%s,", entry->serial, zk_time_format(entry->at).text);
    at = put_text(at, entry->name);
    at = stpcpy(at, entry->is_share ? "share," : "job,");
    at = put_text(at, entry->reference);
    at = put_text(at, zk_circuit_own_name(entry->circuit));
    at += snprintf(at, (size_t)(end - at), "%" PRIu64 ",", entry->amount);
    at = put_text(at, entry->owner);
    at = put_text(at, entry->is_share ? "" : zk_circuit_client(entry->circuit).text);
    return at + snprintf(at, (size_t)(end - at), "%" PRIu64 ",%" PRIu64 "\r\n", entry->work, entry->entries);
}

static zk_status read_page(ledger_export *csv, const char *heading, zk_error *err)
{
    size_t count;
    zk_status status = zk_store_read_ledger(csv->entries, &count, PAGE_ENTRIES, csv->store, csv->after, err);
    if (status != ZK_OK) return status;
    char *at = stpcpy(csv->text, heading);
    for (size_t i = 0; i < count; i++) {
        at = put_row(at, &csv->entries[i]);
        csv->after = csv->entries[i].serial;
    }
    csv->is_last_page = count < PAGE_ENTRIES;
    csv->sent = 0;
    csv->size = (size_t)(at - csv->text);
    return ZK_OK;
}

/* A failure breaks off the chunks, so that the client cannot take a part for the whole. */
static ssize_t read_on(void *context, uint64_t position, char *out, size_t most)
{
    (void)position;
    ledger_export *csv = context;
    zk_error err;
    if (csv->sent == csv->size && !csv->is_last_page && read_page(csv, "", &err) != ZK_OK) {
        zk_log(ZK_LOG_WARNING, "an export of the ledger was broken off: %s", err.message);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    size_t size = zk_min(most, csv->size - csv->sent);
    memcpy(out, csv->text + csv->sent, size);
    csv->sent += size;
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
}

void zk_export_ledger(zk_exchange *exchange)
{
    int64_t after = 0;
    if (!zk_query_integer(&after, exchange, "after", 0, INT64_MAX)) return;
    ledger_export *csv = malloc(sizeof *csv);
    if (!csv) {
        zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool has no memory for the ledger");
        return;
    }
    csv->store = exchange->store;
    csv->after = after;
    zk_error err;
    struct MHD_Response *response = NULL;
    if (read_page(csv, HEADING, &err) == ZK_OK)
        response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_on, csv, free);
    else
        zk_refuse_for_error(exchange, &err);
    if (!response) free(csv);
    zk_reply(exchange, MHD_HTTP_OK, "text/csv; charset=utf-8", response);
}

void zk_roll_up_ledger(zk_exchange *exchange)
{
    int64_t before = 0, now;
    uint64_t removed = 0;
    zk_error err;
    if (!zk_query_required(exchange, "before") || !zk_query_time(&before, exchange, "before")) return;
    before -= before % ZK_ROLLUP_GRAIN_MILLISECONDS;
    zk_status status = zk_store_now(&now, exchange->store, &err);
    if (status == ZK_OK && before > now)
        status = zk_fail(&err, ZK_E_INPUT, "before is %s: expected a time that has passed",
                         zk_time_format(before).text);
    if (status == ZK_OK)
        status = zk_store_roll_up(&removed, exchange->store, before, zk_exchange_canceller(exchange), &err);
    if (status != ZK_OK) zk_refuse_for_error(exchange, &err);
    zk_json_writer *json = zk_reply_begin(exchange);
    if (!json) return;
    zk_log(ZK_LOG_INFO, "rolled up the ledger before %s, which removed %" PRIu64 " rows",
           zk_time_format(before).text, removed);
    zk_put_open(json, NULL, '{');
    zk_put_integer(json, "rows", (int64_t)removed);
    zk_put_text(json, "before", zk_time_format(before).text);
    zk_put_close(json, '}');
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}
