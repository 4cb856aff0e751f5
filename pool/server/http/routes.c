#include "pool/server/http/routes.h"

#include <string.h>

#include "core/sys/text.h"

enum {
    ANYONE = 0,
    CLIENT = ZK_AS_CLIENT,
    WORKER = ZK_AS_WORKER,
    MONITOR = ZK_AS_MONITOR,
    ADMIN = ZK_AS_ADMIN,
    BUILTIN = ZK_AS_BUILTIN,
};

/* clang-format off */
static const zk_route routes[] = {
    {"GET", "/v1/circuits", CLIENT | ADMIN, "sha256 generator client after limit", zk_list_circuits, NULL},
    {"PUT", "/v1/circuits/{name}", CLIENT | ADMIN, "sha256 system replace client", zk_register_circuit, zk_admit_circuit},
    {"GET", "/v1/circuits/{name}", CLIENT | ADMIN, "client", zk_get_circuit, NULL},
    {"DELETE", "/v1/circuits/{name}", CLIENT | ADMIN, "client", zk_delete_circuit, NULL},
    {"PUT", "/v1/circuits/{name}/generator", CLIENT | ADMIN, "sha256 client", zk_put_generator, zk_admit_generator},
    {"DELETE", "/v1/circuits/{name}/generator", CLIENT | ADMIN, "client", zk_delete_generator, NULL},

    {"POST", "/v1/jobs", CLIENT | ADMIN, "circuit priority deadline public wait client", zk_submit_job, zk_admit_job},
    {"GET", "/v1/jobs", CLIENT | ADMIN, "circuit state client after limit", zk_list_jobs, NULL},
    {"GET", "/v1/jobs/{id}", CLIENT | ADMIN, "wait", zk_get_job, NULL},
    {"DELETE", "/v1/jobs/{id}", CLIENT | ADMIN, "", zk_delete_job, NULL},
    {"POST", "/v1/jobs/{id}/cancel", CLIENT | ADMIN, "", zk_cancel_job, NULL},
    {"POST", "/v1/batches", CLIENT | ADMIN, "circuit priority deadline client", zk_submit_batch, zk_admit_batch},
    {"POST", "/v1/follow", CLIENT | ADMIN, "wait", zk_follow_jobs, zk_admit_follower},

    {"GET", "/v1/workers", WORKER | MONITOR | ADMIN, "after limit", zk_list_workers, NULL},
    {"GET", "/v1/benches", WORKER | MONITOR | ADMIN, "after limit", zk_list_benches, NULL},
    {"POST", "/v1/benches", ADMIN, "owner rig seconds", zk_add_bench, NULL},
    {"DELETE", "/v1/benches/{id}", ADMIN, "", zk_lift_bench, NULL},

    {"GET", "/v1/accounts", WORKER | MONITOR | ADMIN, "after limit", zk_list_accounts, NULL},
    {"GET", "/v1/totals", CLIENT | WORKER | MONITOR | ADMIN, "by from to", zk_get_totals, NULL},
    {"GET", "/v1/totals.csv", CLIENT | WORKER | MONITOR | ADMIN, "by from to", zk_export_totals, NULL},
    {"GET", "/v1/ledger.csv", ADMIN | BUILTIN, "after", zk_export_ledger, NULL},
    {"POST", "/v1/ledger/rollup", ADMIN, "before", zk_roll_up_ledger, NULL},

    {"GET", "/v1/tokens", ADMIN, "", zk_list_tokens, NULL},
    {"POST", "/v1/tokens", ADMIN, "name role principal max_jobs max_bytes may_fetch owners", zk_add_token, NULL},
    {"DELETE", "/v1/tokens/{name}", ADMIN, "", zk_revoke_token, NULL},
    {"GET", "/v1/clients", MONITOR | ADMIN, "after limit", zk_list_clients, NULL},
    {"GET", "/v1/clients/{name}", CLIENT | MONITOR | ADMIN, "", zk_get_client, NULL},
    {"PATCH", "/v1/clients/{name}", ADMIN, "max_jobs max_bytes may_fetch owners", zk_change_client, NULL},

    {"GET", "/v1/keys/{sha256}", WORKER, "", zk_download_key, NULL},
    {"GET", "/v1/generators/{sha256}", WORKER, "", zk_download_generator, NULL},
    {"GET", "/v1/leases/{lease}/witness", WORKER, "", zk_download_witness, NULL},

    {"GET", "/v1/status", MONITOR | ADMIN, "", zk_get_status, NULL},
    {"GET", "/metrics", MONITOR | ADMIN, "", zk_get_metrics, NULL},
    {"GET", "/healthz", ANYONE, "", zk_get_health, NULL},
    {"GET", "/", ANYONE, "", zk_get_page, NULL},
    {"GET", "/page.js", ANYONE, "", zk_get_page_script, NULL},
    {"GET", "/page.css", ANYONE, "", zk_get_page_style, NULL},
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
    if (!find_route(exchange, method, path)) return false;
    if (exchange->route->roles == ANYONE)
        return true; /* health checkers and links add parameters of their own */
    if (!zk_check_access(exchange)) return false;
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, check_parameter, exchange);
    return !exchange->status && zk_choose_client(exchange);
}
