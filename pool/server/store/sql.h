/* Transactions on SQLite or PostgreSQL, for statements that are written once for both.
 *
 * A transaction's first failure is sticky: later statements do nothing and give no rows, and zk_sql_commit
 * reports it. So a caller checks only where it would otherwise act outside the database.
 *
 * Commits are grouped. PostgreSQL does that itself. On SQLite, a durable transaction that finds other writers
 * waiting stays open for them, and all are synced together. Each still fails alone, unless the commit does.
 */
#pragma once

#include "core/sys/cancel.h"
#include "core/sys/error.h"
#include "core/sys/log.h"

typedef struct zk_database zk_database;
typedef struct zk_sql_connection zk_sql_connection;

/* Opens every connection that it will use, so that it goes on working at the descriptor limit.
 * Fails:  ZK_E_SETTING for a wrong URL; ZK_E_SYSTEM; ZK_E_NOMEM. */
zk_status zk_database_open_sqlite(zk_database **out, const char *path, zk_error *err);
zk_status zk_database_open_postgres(zk_database **out, const char *url, zk_error *err);

/* NULL is allowed. */
void zk_database_close(zk_database *database);

const char *zk_database_description(const zk_database *database);

typedef enum {
    ZK_SQL_READ,
    ZK_SQL_LAZY,      /* a power cut may undo it, unless a durable one followed */
    ZK_SQL_DURABLE,   /* on the disk when the commit returns */
    ZK_SQL_UNGROUPED, /* lazy, and sees nothing that may yet be undone: for one that removes files */
} zk_sql_mode;

/* A statement's whole result, as text. It lasts until the transaction ends. */
typedef struct zk_sql_rows {
    size_t count, columns;
    size_t changed; /* by an INSERT, UPDATE or DELETE */
    char **cells;
    struct zk_sql_rows *earlier;
} zk_sql_rows;

typedef struct {
    zk_database *database;
    zk_sql_connection *connection;
    zk_sql_rows *results;
    struct zk_sql_effect *effects; /* the latest first */
    int64_t now;                   /* Unix milliseconds at the start, on the database's clock */
    zk_sql_mode mode;
    zk_status status;
    zk_error *err;
    unsigned rationed_warnings;
} zk_transaction;

/* Waits for a free connection, and mends it if it was lost. zk_sql_commit must follow in every case. */
zk_transaction zk_sql_begin(zk_database *database, zk_sql_mode mode, zk_error *err);

/* Commits, or rolls back if anything has failed. */
zk_status zk_sql_commit(zk_transaction *tx);

/* Has the open folder synced before the commit, once for a whole group, so that no row outlasts the name of
 * its file. Every transaction that does so must give the same folder. */
void zk_sql_sync_before_commit(zk_transaction *tx, int folder);

/* What must not happen unless the transaction does. Each takes effect, in order, once it is committed. */
void zk_sql_log_on_commit(zk_transaction *tx, zk_log_level level, const char *format, ...) ZK_PRINTF(3, 4);
void zk_sql_unlink_on_commit(zk_transaction *tx, const char *path);

/* The level for a line on what can befall hundreds of rows at once: a warning for the first few of the
 * transaction, and debugging for the rest. The commit logs how many those were. */
zk_log_level zk_sql_ration_warning(zk_transaction *tx);

typedef struct {
    enum { ZK_SQL_END, ZK_SQL_INTEGER, ZK_SQL_TEXT } type;
    int64_t integer;
    const char *text; /* valid UTF-8, or NULL for SQL's NULL */
} zk_sql_value;

#define ZK_SQL_MAX_VALUES 16

static inline zk_sql_value zk_integer(int64_t integer)
{
    return (zk_sql_value){.type = ZK_SQL_INTEGER, .integer = integer};
}

static inline zk_sql_value zk_text(const char *text)
{
    return (zk_sql_value){.type = ZK_SQL_TEXT, .text = text};
}

/* Runs one statement on the values $1, $2... It is prepared once and known by its address, so it must be a
 * constant. These words stand for what the two databases spell differently:
 *     {serial}    the type of a primary key that rises and is never reused
 *     {name}      the type of text that sorts by its bytes
 *     {lock}      after a SELECT: keeps other writers off its rows; {share} lets others of its kind in;
 *                 {skip} passes over rows that are locked. SQLite has one writer at a time and needs none.
 *     {alone}     a statement: waits until no other transaction that ran it is open
 *     {tables}    a table of the tables, by `name`
 *     {bulk}      a statement: suits the transaction to moving whole tables, for however long that takes
 *     {get_counter}, {set_counter}
 *                 statements: give, or set to $3, the last {serial} that the table $1 drew for its column $2
 * The values end at the first that is zero. The one before them is there because C has no empty lists. */
#define ZK_SQL(tx, statement, ...) \
    zk_sql_run(tx, statement, (const zk_sql_value[ZK_SQL_MAX_VALUES + 2]){{0}, ##__VA_ARGS__} + 1)

const zk_sql_rows *zk_sql_run(zk_transaction *tx, const char *statement, const zk_sql_value *values);

typedef struct {
    const char *name;
    const char *columns; /* with commas between */
    size_t width;        /* their number */
} zk_sql_table;

/* Replaces the rows of a table by those that another database has in it. They are streamed, and not kept.
 * Needs:  neither transaction has failed.
 * Fails:  both of them; with ZK_E_CANCELLED too. */
void zk_sql_copy_table(zk_transaction *to, zk_transaction *from, const zk_sql_table *table,
                       zk_canceller canceller);

/* Reads a row's columns from left to right. NULL, and a row that is not there, read as NULL, "" or 0. */
typedef struct {
    char *const *next, *const *end;
} zk_sql_row;

zk_sql_row zk_sql_row_at(const zk_sql_rows *rows, size_t index);
const char *zk_row_text(zk_sql_row *row);
int64_t zk_row_integer(zk_sql_row *row);
void zk_row_copy(char *out, size_t size, zk_sql_row *row);
void zk_row_hex(uint8_t *out, size_t size, zk_sql_row *row);

/* For the caller to free. Fails the transaction if there is no memory. */
char *zk_row_duplicate(zk_transaction *tx, zk_sql_row *row);

/* The first column of the first row. */
int64_t zk_sql_integer(const zk_sql_rows *rows);
