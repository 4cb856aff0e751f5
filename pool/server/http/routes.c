#include "pool/server/http/routes.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"

#define DEFAULT_PAGE 100

/* clang-format off */
static const zk_route routes[] = {
    {"GET", "/v1/circuits", ZK_FOR_CLIENTS, "sha256 generator after limit", zk_list_circuits, NULL},
    {"PUT", "/v1/circuits/{name}", ZK_FOR_CLIENTS, "sha256 system", zk_register_circuit, zk_admit_circuit},
    {"GET", "/v1/circuits/{name}", ZK_FOR_CLIENTS, "", zk_get_circuit, NULL},
    {"DELETE", "/v1/circuits/{name}", ZK_FOR_CLIENTS, "", zk_delete_circuit, NULL},
    {"PUT", "/v1/circuits/{name}/generator", ZK_FOR_CLIENTS, "sha256", zk_put_generator, zk_admit_generator},
    {"DELETE", "/v1/circuits/{name}/generator", ZK_FOR_CLIENTS, "", zk_delete_generator, NULL},
    {"POST", "/v1/jobs", ZK_FOR_CLIENTS, "circuit priority deadline public wait", zk_submit_job, zk_admit_job},
    {"GET", "/v1/jobs", ZK_FOR_CLIENTS, "circuit state after limit", zk_list_jobs, NULL},
    {"GET", "/v1/jobs/{id}", ZK_FOR_CLIENTS, "wait", zk_get_job, NULL},
    {"POST", "/v1/jobs/{id}/cancel", ZK_FOR_CLIENTS, "", zk_cancel_job, NULL},
    {"GET", "/v1/workers", ZK_FOR_CLIENTS, "after limit", zk_list_workers, NULL},
    {"GET", "/v1/accounts", ZK_FOR_CLIENTS, "after limit", zk_list_accounts, NULL},
    {"GET", "/v1/ledger.csv", ZK_FOR_CLIENTS, "after", zk_export_ledger, NULL},
    {"GET", "/v1/status", ZK_FOR_CLIENTS, "", zk_get_status, NULL},
    {"GET", "/v1/keys/{sha256}", ZK_FOR_WORKERS, "", zk_download_key, NULL},
    {"GET", "/v1/generators/{sha256}", ZK_FOR_WORKERS, "", zk_download_generator, NULL},
    {"GET", "/v1/leases/{lease}/witness", ZK_FOR_WORKERS, "", zk_download_witness, NULL},
    {"GET", "/metrics", ZK_FOR_CLIENTS, "", zk_get_metrics, NULL},
    {"GET", "/healthz", ZK_FOR_ANYONE, "", zk_get_health, NULL},
    {"GET", "/", ZK_FOR_ANYONE, "", zk_get_page, NULL},
    {"GET", "/page.js", ZK_FOR_ANYONE, "", zk_get_page_script, NULL},
    {"GET", "/page.css", ZK_FOR_ANYONE, "", zk_get_page_style, NULL},
};
/* clang-format on */

/* A subject that is too long is cut, to a length that no name or id has. */
static bool path_matches(char subject[ZK_SUBJECT_SIZE], const char *pattern, const char *path)
{
    size_t fixed = strcspn(pattern, "{");
    if (!pattern[fixed]) return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, fixed) != 0) return false;
    size_t length = strcspn(path + fixed, "/");
    if (length == 0 || strcmp(strchr(pattern, '}') + 1, path + fixed + length) != 0) return false;
    snprintf(subject, ZK_SUBJECT_SIZE, "%.*s", (int)zk_min(length, ZK_SUBJECT_SIZE), path + fixed);
    return true;
}

static bool has_word(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && memcmp(words, word, length) == 0) return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

/* A misspelt deadline, or expected signals cut at a NUL, must not pass unnoticed. */
static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       size_t name_size, const char *value, size_t value_size)
{
    (void)kind;
    zk_exchange *exchange = context;
    const char *known = exchange->route->parameters;
    if (strlen(name) != name_size || !has_word(known, name))
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "unknown parameter \"%s\": this takes %s",
                  zk_excerpt(name, name_size).text, *known ? known : "none");
    else if (!value || strlen(value) != value_size)
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "%s needs a value, without NULs", name);
    else if (zk_query(exchange, name) != value)
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "%s is given twice: give it once", name);
    return exchange->status ? MHD_NO : MHD_YES;
}

static bool find_route(zk_exchange *exchange, const char *method, const char *path)
{
    char allowed[64] = "";
    if (strcmp(method, "HEAD") == 0) method = "GET"; /* the daemon leaves out the body */
    for (const zk_route *route = routes; route < routes + ZK_COUNT_OF(routes); route++) {
        if (!path_matches(exchange->subject, route->path, path)) continue;
        if (strcmp(route->method, method) == 0) {
            exchange->route = route;
            return true;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", route->method);
    }
    if (!*allowed)
        return zk_refuse(exchange, ZK_REFUSE_NOT_FOUND, "there is nothing at %s: the API is under /v1",
                         zk_excerpt(path, strlen(path)).text);
    zk_refuse(exchange, ZK_REFUSE_WRONG_METHOD, "the method is %s: expected %s",
              zk_excerpt(method, strlen(method)).text, allowed);
    zk_reply_add_header(exchange, "Allow", allowed);
    return false;
}

bool zk_route_request(zk_exchange *exchange, const char *method, const char *path)
{
    if (!find_route(exchange, method, path) || !zk_check_access(exchange)) return false;
    /* Health checkers and links add parameters of their own. */
    if (exchange->route->audience != ZK_FOR_ANYONE)
        MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, check_parameter, exchange);
    return !exchange->status;
}

void *zk_page_new(size_t *limit, zk_exchange *exchange, size_t item_size)
{
    /* A real one is a name or a number, and PostgreSQL takes only valid text. */
    const char *after = zk_page_start(exchange);
    char printable[2 * ZK_STORE_WORKER_SIZE];
    if (strcmp(after, zk_escape(printable, sizeof printable, after, strlen(after))) != 0) {
        zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "after is not the member next of an earlier page");
        return NULL;
    }
    int64_t asked = DEFAULT_PAGE;
    if (!zk_query_integer(&asked, exchange, "limit", 1, ZK_MAX_PAGE)) return NULL;
    *limit = (size_t)asked;
    void *items = calloc(*limit, item_size);
    if (!items) zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool has no memory for a list");
    return items;
}

const char *zk_page_start(const zk_exchange *exchange)
{
    const char *after = zk_query(exchange, "after");
    return after ? after : "";
}

zk_json_writer *zk_page_begin(zk_exchange *exchange, const char *name)
{
    zk_json_writer *json = zk_reply_begin(exchange);
    if (!json) return NULL;
    zk_put_open(json, NULL, '{');
    zk_put_open(json, name, '[');
    return json;
}

void zk_page_end(zk_exchange *exchange, const char *next)
{
    if (exchange->status) return;
    zk_put_close(&exchange->text, ']');
    zk_put_text(&exchange->text, "next", next);
    zk_put_close(&exchange->text, '}');
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}
