/* PostgreSQL through libpq. Transactions read what is committed, and lock the rows that they decide on. */
#include <inttypes.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "pool/server/store/driver.h"
#include "pool/server/store/store.h"

enum { BIGINT_OID = 20, TEXT_OID = 25 };

/* A server that freezes must not keep its locks. A queue's statistics are always out of date, and every
 * statement has an index meant for it, so the planner is held to those. */
#define SETTINGS(are_local)                                                                     \
    "SELECT set_config(name, value, " are_local                                                 \
    ") FROM (VALUES ('idle_in_transaction_session_timeout', '30s'),"                            \
    " ('statement_timeout', '60s'), ('plan_cache_mode', 'force_generic_plan'), ('jit', 'off')," \
    " ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_sort', 'off'),"         \
    " ('enable_hashjoin', 'off'), ('enable_mergejoin', 'off'), ('synchronous_commit',"          \
    " replace(current_setting('synchronous_commit'), 'off', 'on'))) AS settings (name, value);"

typedef struct {
    PGconn *server;
    /* Behind a pooler such as PgBouncer, each transaction may get another backend, which then serves other
     * clients. So settings last one transaction, and statements are kept here and not prepared there. */
    bool is_pooled;
    char *statements[ZK_SQL_MAX_STATEMENTS];
    size_t load_width; /* of the table that is being loaded */
    bool is_read_only; /* it is no longer the primary, and only a new connection can find that */
} postgres_link;

/* Shows no detail of the server's, which may quote a row. */
static zk_status fail(PGconn *link, const PGresult *result, zk_error *err)
{
    const char *code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (code && strcmp(code, "53100") == 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot write to PostgreSQL: " ZK_STORE_DISK_FULL);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message) message = PQerrorMessage(link);
    return zk_fail(err, ZK_E_SYSTEM, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

static zk_status check(PGconn *link, const PGresult *result, zk_error *err)
{
    ExecStatusType status = PQresultStatus(result);
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ? ZK_OK : fail(link, result, err);
}

static zk_status check_and_clear(PGconn *link, PGresult *result, zk_error *err)
{
    zk_status status = check(link, result, err);
    PQclear(result);
    return status;
}

static void log_notice(void *context, const PGresult *notice)
{
    (void)context;
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    if (message) zk_log(ZK_LOG_DEBUG, "PostgreSQL: %s", message);
}

static zk_status configure(postgres_link *link, zk_error *err)
{
    PGconn *server = link->server;
    PQsetNoticeReceiver(server, log_notice, NULL);
    const char *encoding = PQparameterStatus(server, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return zk_fail(err, ZK_E_SETTING,
                       "the PostgreSQL database has the encoding %s; make one with ENCODING 'UTF8'",
                       encoding);
    if (PQserverVersion(server) < 120000)
        return zk_fail(err, ZK_E_SETTING, "the server is PostgreSQL %d; the store needs 12 or later",
                       PQserverVersion(server) / 10000);

    /* A pooler greets its clients with a process id of its own making. */
    PGresult *backend = PQexec(server, "SELECT pg_backend_pid()");
    link->is_pooled =
        PQntuples(backend) == 1 && strtol(PQgetvalue(backend, 0, 0), NULL, 10) != PQbackendPID(server);
    zk_status status = check_and_clear(server, backend, err);
    return status != ZK_OK || link->is_pooled
               ? status
               : check_and_clear(server, PQexec(server, SETTINGS("false")), err);
}

static void disconnect(void *context)
{
    postgres_link *link = context;
    PQfinish(link->server);
    for (size_t i = 0; i < ZK_COUNT_OF(link->statements); i++) free(link->statements[i]);
    free(link);
}

static zk_status connect_to(void **out, const char *url, zk_error *err)
{
    /* The URL overrides what comes before it. */
    const char *const names[] = {
        "fallback_application_name", "connect_timeout", "keepalives_idle", "tcp_user_timeout",
        "target_session_attrs",      "dbname",          "client_encoding", NULL};
    const char *const values[] = {"zkrig", "10", "10", "30000", "read-write", url, "UTF8", NULL};
    postgres_link *link = calloc(1, sizeof *link);
    if (!link) return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    link->server = PQconnectdbParams(names, values, true);
    zk_status status =
        PQstatus(link->server) == CONNECTION_OK ? configure(link, err) : fail(link->server, NULL, err);
    if (status == ZK_OK)
        *out = link;
    else
        disconnect(link);
    return status;
}

static bool is_lost(void *context)
{
    const postgres_link *link = context;
    return link->is_read_only || PQstatus(link->server) != CONNECTION_OK;
}

static void describe(char *out, size_t size, void *context)
{
    const postgres_link *link = context;
    snprintf(out, size, "PostgreSQL database %s at %s:%s%s", PQdb(link->server), PQhost(link->server),
             PQport(link->server), link->is_pooled ? ", through a pooler" : "");
}

static zk_status begin(int64_t *now, void *context, zk_sql_mode mode, zk_error *err)
{
    postgres_link *link = context;
    char script[sizeof SETTINGS("true") + 512];
    snprintf(script, sizeof script,
             "BEGIN ISOLATION LEVEL %s;%s%s SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint,"
             " pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean",
             mode == ZK_SQL_READ ? "REPEATABLE READ READ ONLY" : "READ COMMITTED",
             link->is_pooled ? SETTINGS("true") : "",
             mode == ZK_SQL_LAZY ? "SET LOCAL synchronous_commit = off;" : "");
    PGresult *result = PQexec(link->server, script);
    if (PQntuples(result) == 1) {
        *now = strtoll(PQgetvalue(result, 0, 0), NULL, 10);
        link->is_read_only = *PQgetvalue(result, 0, 1) == 't';
    }
    const zk_status status = check_and_clear(link->server, result, err);
    return link->is_read_only
               ? zk_fail(err, ZK_E_SYSTEM, "PostgreSQL: the server is read-only, and not the primary")
               : status;
}

static zk_status commit(void *context, zk_error *err)
{
    const postgres_link *link = context;
    return check_and_clear(link->server, PQexec(link->server, "COMMIT"), err);
}

static void roll_back(void *context)
{
    const postgres_link *link = context;
    if (PQtransactionStatus(link->server) != PQTRANS_IDLE) PQclear(PQexec(link->server, "ROLLBACK"));
}

typedef struct {
    char text[24];
} number_text;

static int list_types(Oid types[ZK_SQL_MAX_VALUES], const zk_sql_value *values)
{
    int count = 0;
    for (; values[count].type != ZK_SQL_END; count++)
        types[count] = values[count].type == ZK_SQL_INTEGER ? BIGINT_OID : TEXT_OID;
    return count;
}

static zk_status prepare(void *context, unsigned number, const char *statement, const zk_sql_value *values,
                         zk_error *err)
{
    postgres_link *link = context;
    if (link->is_pooled) {
        link->statements[number] = strdup(statement);
        return link->statements[number] ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for a statement");
    }
    Oid types[ZK_SQL_MAX_VALUES];
    const int count = list_types(types, values);
    number_text name;
    snprintf(name.text, sizeof name.text, "zkrig%u", number);
    return check_and_clear(link->server, PQprepare(link->server, name.text, statement, count, types), err);
}

static bool copy_rows(zk_sql_rows *out, PGresult *result)
{
    out->columns = (size_t)PQnfields(result);
    out->changed = strtoull(PQcmdTuples(result), NULL, 10);
    for (int row = 0; row < PQntuples(result); row++) {
        char **cells = zk_sql_add_row(out);
        if (!cells) return false;
        for (int column = 0; column < (int)out->columns; column++) {
            if (PQgetisnull(result, row, column)) continue;
            cells[column] = strdup(PQgetvalue(result, row, column));
            if (!cells[column]) return false;
        }
    }
    return true;
}

static zk_status run(zk_sql_rows *out, void *context, unsigned number, const zk_sql_value *values,
                     zk_error *err)
{
    const postgres_link *link = context;
    number_text name, numbers[ZK_SQL_MAX_VALUES];
    const char *texts[ZK_SQL_MAX_VALUES];
    Oid types[ZK_SQL_MAX_VALUES];
    const int count = list_types(types, values);
    for (int i = 0; i < count; i++) {
        snprintf(numbers[i].text, sizeof numbers[i].text, "%" PRId64, values[i].integer);
        texts[i] = values[i].type == ZK_SQL_INTEGER ? numbers[i].text : values[i].text;
    }
    snprintf(name.text, sizeof name.text, "zkrig%u", number);
    PGresult *result = link->is_pooled ? PQexecParams(link->server, link->statements[number], count, types,
                                                      texts, NULL, NULL, 0)
                                       : PQexecPrepared(link->server, name.text, count, texts, NULL, NULL, 0);
    zk_status status = check(link->server, result, err);
    if (status == ZK_OK && !copy_rows(out, result))
        status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    PQclear(result);
    return status;
}

static zk_status scan(void *context, const zk_sql_table *table, zk_sql_row_sink *sink, void *sink_context,
                      zk_error *err)
{
    const postgres_link *link = context;
    char *select;
    if (asprintf(&select, "SELECT %s FROM %s", table->columns, table->name) < 0)
        return zk_fail(err, ZK_E_NOMEM, "no memory for a statement");
    const bool is_sent = PQsendQuery(link->server, select) && PQsetSingleRowMode(link->server);
    free(select);
    zk_status status = is_sent ? ZK_OK : fail(link->server, NULL, err);
    for (PGresult *result; status == ZK_OK && (result = PQgetResult(link->server)); PQclear(result)) {
        if (PQresultStatus(result) != PGRES_SINGLE_TUPLE) {
            status = check(link->server, result, err);
            continue;
        }
        const char *cells[ZK_SQL_MAX_COLUMNS];
        for (int i = 0; i < (int)table->width; i++)
            cells[i] = PQgetisnull(result, 0, i) ? NULL : PQgetvalue(result, 0, i);
        status = sink(sink_context, cells, err);
    }
    return status;
}

static zk_status begin_load(void *context, const zk_sql_table *table, zk_error *err)
{
    postgres_link *link = context;
    link->load_width = table->width;
    char *script;
    if (asprintf(&script, "DELETE FROM %s; COPY %s (%s) FROM STDIN", table->name, table->name,
                 table->columns) < 0)
        return zk_fail(err, ZK_E_NOMEM, "no memory for a statement");
    PGresult *result = PQexec(link->server, script);
    const zk_status status =
        PQresultStatus(result) == PGRES_COPY_IN ? ZK_OK : fail(link->server, result, err);
    PQclear(result);
    free(script);
    return status;
}

/* In COPY's text format. */
static void put_cell(FILE *out, const char *cell)
{
    static const char specials[] = "\\\t\n\r", letters[] = "\\tnr";
    if (!cell) fputs("\\N", out);
    while (cell && *cell) {
        const size_t plain = strcspn(cell, specials);
        fwrite(cell, 1, plain, out);
        cell += plain;
        if (*cell) fprintf(out, "\\%c", letters[strchr(specials, *cell++) - specials]);
    }
}

/* libpq sends rows as its buffer fills, and waits for no answer. */
static zk_status load_row(void *context, const char *const *cells, zk_error *err)
{
    const postgres_link *link = context;
    char *line = NULL;
    size_t size;
    FILE *out = open_memstream(&line, &size);
    if (!out) return zk_fail(err, ZK_E_NOMEM, "no memory for a row");
    for (size_t i = 0; i < link->load_width; i++) {
        put_cell(out, cells[i]);
        fputc(i + 1 < link->load_width ? '\t' : '\n', out);
    }
    const bool is_whole = !ferror(out);
    zk_status status = fclose(out) == 0 && is_whole ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for a row");
    if (status == ZK_OK && PQputCopyData(link->server, line, (int)size) != 1)
        status = fail(link->server, NULL, err);
    free(line);
    return status;
}

static zk_status end_load(void *context, zk_error *err)
{
    const postgres_link *link = context;
    zk_status status = PQputCopyEnd(link->server, NULL) == 1 ? ZK_OK : fail(link->server, NULL, err);
    for (PGresult *result; status == ZK_OK && (result = PQgetResult(link->server));)
        status = check_and_clear(link->server, result, err);
    return status;
}

/* libpq quotes a URL that it cannot parse. It takes a password with a bare '@' or '/' for a host, a port or
 * a database, which it quotes when they are not found. Such URLs go no further than here. */
static zk_status check_url(const char *url, zk_error *err)
{
    const char *authority = strstr(url, "//") + 2;
    const char *last_at = strrchr(authority, '@');
    bool is_plain = !last_at || last_at == authority + strcspn(authority, "@/?");
    PQconninfoOption *options = is_plain ? PQconninfoParse(url, NULL) : NULL;
    if (!options)
        return zk_fail(err, ZK_E_SETTING,
                       "the store's URL is malformed (it is not shown, as it may hold a password); expected "
                       "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with any @ / ? %% or & "
                       "inside a part written as %%40 %%2F %%3F %%25 or %%26");
    PQconninfoFree(options);
    return ZK_OK;
}

zk_status zk_database_open_postgres(zk_database **out, const char *url, zk_error *err)
{
    static const zk_sql_spelling spellings[] = {
        {"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY"},
        {"{name}", "TEXT COLLATE \"C\""},
        {"{lock}", "FOR UPDATE"},
        {"{share}", "FOR KEY SHARE"},
        {"{skip}", "FOR UPDATE SKIP LOCKED"},
        /* The two halves of the lock's name are "zkrg" and the schema, which may be a pool's own. */
        {"{alone}", "SELECT pg_advisory_xact_lock(2053861991, hashtext(current_schema()))"},
        {"{tables}", "(SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()) AS t"},
        {"{bulk}", "SELECT set_config('statement_timeout', '0', true),"
                   " set_config('idle_in_transaction_session_timeout', '0', true)"},
        {"{get_counter}", "SELECT pg_sequence_last_value(pg_get_serial_sequence($1, $2))"},
        {"{set_counter}", "SELECT setval(pg_get_serial_sequence($1, $2), $3)"},
        {NULL, NULL},
    };
    static const zk_sql_driver driver = {
        .spellings = spellings,
        .links = 4,
        .connect = connect_to,
        .disconnect = disconnect,
        .is_lost = is_lost,
        .describe = describe,
        .begin = begin,
        .commit = commit,
        .roll_back = roll_back,
        .prepare = prepare,
        .run = run,
        .scan = scan,
        .begin_load = begin_load,
        .load_row = load_row,
        .end_load = end_load,
    };
    *out = NULL;
    zk_status status = check_url(url, err);
    return status == ZK_OK ? zk_database_open(out, &driver, url, err) : status;
}
