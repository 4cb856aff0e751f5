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
static const char session_settings[] =
    "SET idle_in_transaction_session_timeout = '30s'; SET statement_timeout = '60s';"
    "SET plan_cache_mode = force_generic_plan; SET jit = off; SET enable_seqscan = off;"
    "SET enable_bitmapscan = off; SET enable_sort = off; SET enable_hashjoin = off;"
    "SET enable_mergejoin = off;"
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = "
    "'off'";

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

static zk_status configure(PGconn *link, zk_error *err)
{
    PQsetNoticeReceiver(link, log_notice, NULL);
    const char *encoding = PQparameterStatus(link, "server_encoding");
    if (encoding && strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return zk_fail(err, ZK_E_SETTING,
                       "the PostgreSQL database has the encoding %s; make one with ENCODING 'UTF8'",
                       encoding);
    if (PQserverVersion(link) < 120000)
        return zk_fail(err, ZK_E_SETTING, "the server is PostgreSQL %d; the store needs 12 or later",
                       PQserverVersion(link) / 10000);
    return check_and_clear(link, PQexec(link, session_settings), err);
}

static zk_status connect_to(void **out, const char *url, zk_error *err)
{
    /* The URL overrides what comes before it. */
    const char *const names[] = {"fallback_application_name",
                                 "connect_timeout",
                                 "keepalives_idle",
                                 "tcp_user_timeout",
                                 "dbname",
                                 "client_encoding",
                                 NULL};
    const char *const values[] = {"zkrig", "10", "10", "30000", url, "UTF8", NULL};
    PGconn *link = PQconnectdbParams(names, values, true);
    if (!link) return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    zk_status status = PQstatus(link) == CONNECTION_OK ? configure(link, err) : fail(link, NULL, err);
    if (status == ZK_OK)
        *out = link;
    else
        PQfinish(link);
    return status;
}

static void disconnect(void *link)
{
    PQfinish(link);
}

static bool is_lost(void *link)
{
    return PQstatus(link) != CONNECTION_OK;
}

static void describe(char *out, size_t size, void *link)
{
    snprintf(out, size, "PostgreSQL database %s at %s:%s", PQdb(link), PQhost(link), PQport(link));
}

#define SELECT_NOW "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"

static zk_status begin(int64_t *now, void *link, zk_sql_mode mode, zk_error *err)
{
    static const char *const scripts[] = {
        [ZK_SQL_READ] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" SELECT_NOW,
        [ZK_SQL_LAZY] =
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = off;" SELECT_NOW,
        [ZK_SQL_DURABLE] = "BEGIN ISOLATION LEVEL READ COMMITTED;" SELECT_NOW,
    };
    PGresult *result = PQexec(link, scripts[mode]);
    if (PQntuples(result) == 1) *now = strtoll(PQgetvalue(result, 0, 0), NULL, 10);
    return check_and_clear(link, result, err);
}

static zk_status commit(void *link, zk_error *err)
{
    return check_and_clear(link, PQexec(link, "COMMIT"), err);
}

static void roll_back(void *link)
{
    if (PQtransactionStatus(link) != PQTRANS_IDLE) PQclear(PQexec(link, "ROLLBACK"));
}

typedef struct {
    char text[24];
} number_text;

static zk_status prepare(void *link, unsigned number, const char *statement, const zk_sql_value *values,
                         zk_error *err)
{
    Oid types[ZK_SQL_MAX_VALUES];
    int count = 0;
    for (; values[count].type != ZK_SQL_END; count++)
        types[count] = values[count].type == ZK_SQL_INTEGER ? BIGINT_OID : TEXT_OID;
    number_text name;
    snprintf(name.text, sizeof name.text, "zkrig%u", number);
    return check_and_clear(link, PQprepare(link, name.text, statement, count, types), err);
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

static zk_status run(zk_sql_rows *out, void *link, unsigned number, const zk_sql_value *values, zk_error *err)
{
    number_text name, numbers[ZK_SQL_MAX_VALUES];
    const char *texts[ZK_SQL_MAX_VALUES];
    int count = 0;
    for (; values[count].type != ZK_SQL_END; count++) {
        snprintf(numbers[count].text, sizeof numbers[count].text, "%" PRId64, values[count].integer);
        texts[count] = values[count].type == ZK_SQL_INTEGER ? numbers[count].text : values[count].text;
    }
    snprintf(name.text, sizeof name.text, "zkrig%u", number);
    PGresult *result = PQexecPrepared(link, name.text, count, texts, NULL, NULL, 0);
    zk_status status = check(link, result, err);
    if (status == ZK_OK && !copy_rows(out, result))
        status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    PQclear(result);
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
    };
    *out = NULL;
    zk_status status = check_url(url, err);
    return status == ZK_OK ? zk_database_open(out, &driver, url, err) : status;
}
