/* SQLite in write-ahead mode, where readers never wait for the writer. */
#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "pool/server/store/driver.h"
#include "pool/server/store/store.h"

enum { BUSY_SECONDS = 5 }; /* for another program's lock, after which it is told as a fault */
enum { BUSY_PAUSE_MICROSECONDS = 200 };

typedef enum { BEGIN_READ, BEGIN_WRITE, COMMIT, NEST, KEEP_NESTED, UNDO_NESTED, CONTROLS } control;

static const char *const control_texts[CONTROLS] = {
    "BEGIN", "BEGIN IMMEDIATE", "COMMIT", "SAVEPOINT nested", "RELEASE nested", "ROLLBACK TO nested"};

typedef struct {
    sqlite3 *handle;
    zk_sql_mode synced_as; /* ZK_SQL_READ before its first write */
    double busy_since;
    sqlite3_stmt *controls[CONTROLS];
    sqlite3_stmt *statements[ZK_SQL_MAX_STATEMENTS];
    sqlite3_stmt *loader; /* of the table that is being loaded */
} sqlite_link;

static zk_status fail(sqlite3 *handle, zk_error *err)
{
    int code = sqlite3_errcode(handle);
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(handle) : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)
        return zk_fail(err, ZK_E_SYSTEM, "cannot write to the database: " ZK_STORE_DISK_FULL);
    return zk_fail(err, code == SQLITE_NOMEM ? ZK_E_NOMEM : ZK_E_SYSTEM, "SQLite: %s%s%s",
                   sqlite3_errmsg(handle), cause ? ": " : "", cause ? strerror(cause) : "");
}

static zk_status execute(sqlite3 *handle, const char *script, zk_error *err)
{
    return sqlite3_exec(handle, script, NULL, NULL, NULL) == SQLITE_OK ? ZK_OK : fail(handle, err);
}

static zk_status run_control(sqlite_link *link, control which, zk_error *err)
{
    sqlite3_stmt **statement = &link->controls[which];
    if (!*statement &&
        sqlite3_prepare_v2(link->handle, control_texts[which], -1, statement, NULL) != SQLITE_OK)
        return fail(link->handle, err);
    const zk_status status = sqlite3_step(*statement) == SQLITE_DONE ? ZK_OK : fail(link->handle, err);
    sqlite3_reset(*statement);
    return status;
}

static void disconnect(void *context)
{
    sqlite_link *link = context;
    for (size_t i = 0; i < ZK_COUNT_OF(link->statements); i++) sqlite3_finalize(link->statements[i]);
    for (size_t i = 0; i < CONTROLS; i++) sqlite3_finalize(link->controls[i]);
    sqlite3_finalize(link->loader);
    sqlite3_close(link->handle);
    free(link);
}

/* A busy pool lets go of the lock only for an instant between two groups. SQLite's own handler tries ten
 * times a second, so zkrig token would often miss every such instant. */
static int wait_for_lock(void *context, int tries)
{
    sqlite_link *link = context;
    if (tries == 0) link->busy_since = zk_now();
    usleep(BUSY_PAUSE_MICROSECONDS);
    return zk_now() - link->busy_since < BUSY_SECONDS;
}

static zk_status configure(sqlite_link *link, zk_error *err)
{
    sqlite3 *handle = link->handle;
    sqlite3_busy_handler(handle, wait_for_lock, link);
    /* Two processes that both switch a new file to this mode are refused without any wait. The read opens
     * the log, which would otherwise need descriptors later. */
    for (int waited = 0;; waited += sqlite3_sleep(10)) {
        zk_status status = execute(
            handle, "PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY; SELECT 1 FROM sqlite_master",
            err);
        if (status == ZK_OK || sqlite3_errcode(handle) != SQLITE_BUSY || waited >= 1000) return status;
    }
}

static zk_status connect_to(void **out, const char *path, zk_error *err)
{
    /* SQLite would let everyone read a new file, and gives its logs the file's mode. Closing a descriptor of
     * our own would drop this process's locks, so none is opened. */
    mknod(path, S_IFREG | 0600, 0);

    sqlite_link *link = calloc(1, sizeof *link);
    if (!link) return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    zk_status status = sqlite3_open_v2(path, &link->handle, flags, NULL) == SQLITE_OK
                           ? configure(link, err)
                           : fail(link->handle, err);
    if (status == ZK_OK) {
        *out = link;
    } else {
        zk_error_context(err, "cannot open %s", path);
        disconnect(link);
    }
    return status;
}

static bool is_lost(void *context)
{
    (void)context;
    return false;
}

static void describe(char *out, size_t size, void *context)
{
    const sqlite_link *link = context;
    snprintf(out, size, "SQLite in %s", sqlite3_db_filename(link->handle, "main"));
}

static int64_t read_clock(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static zk_status begin(int64_t *now, void *context, zk_sql_mode mode, zk_error *err)
{
    sqlite_link *link = context;
    zk_status status = ZK_OK;
    if (mode != ZK_SQL_READ && mode != link->synced_as) {
        status =
            execute(link->handle,
                    mode == ZK_SQL_LAZY ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = FULL", err);
        link->synced_as = status == ZK_OK ? mode : ZK_SQL_READ;
    }
    if (status == ZK_OK) status = run_control(link, mode == ZK_SQL_READ ? BEGIN_READ : BEGIN_WRITE, err);
    *now = read_clock();
    return status;
}

static zk_status commit(void *link, zk_error *err)
{
    return run_control(link, COMMIT, err);
}

static zk_status begin_nested(int64_t *now, void *link, zk_error *err)
{
    *now = read_clock();
    return run_control(link, NEST, err);
}

static zk_status end_nested(void *link, bool keeps, zk_error *err)
{
    const zk_status status = keeps ? ZK_OK : run_control(link, UNDO_NESTED, err);
    return status == ZK_OK ? run_control(link, KEEP_NESTED, err) : status;
}

static void roll_back(void *context)
{
    const sqlite_link *link = context;
    if (!sqlite3_get_autocommit(link->handle)) execute(link->handle, "ROLLBACK", NULL);
}

static zk_status prepare(void *context, unsigned number, const char *statement, const zk_sql_value *values,
                         zk_error *err)
{
    (void)values;
    sqlite_link *link = context;
    int code = sqlite3_prepare_v3(link->handle, statement, -1, SQLITE_PREPARE_PERSISTENT,
                                  &link->statements[number], NULL);
    return code == SQLITE_OK ? ZK_OK : fail(link->handle, err);
}

static bool copy_row(zk_sql_rows *out, sqlite3_stmt *statement)
{
    out->columns = (size_t)sqlite3_column_count(statement);
    char **cells = zk_sql_add_row(out);
    for (int i = 0; cells && i < (int)out->columns; i++) {
        if (sqlite3_column_type(statement, i) == SQLITE_NULL) continue;
        const char *text = (const char *)sqlite3_column_text(statement, i);
        cells[i] = text ? strdup(text) : NULL;
        if (!cells[i]) return false;
    }
    return cells != NULL;
}

static zk_status run(zk_sql_rows *out, void *context, unsigned number, const zk_sql_value *values,
                     zk_error *err)
{
    const sqlite_link *link = context;
    sqlite3_stmt *statement = link->statements[number];
    int code = SQLITE_OK;
    for (int i = 0; i < sqlite3_bind_parameter_count(statement) && code == SQLITE_OK; i++)
        code = values[i].type == ZK_SQL_INTEGER
                   ? sqlite3_bind_int64(statement, i + 1, values[i].integer)
                   : sqlite3_bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC);
    if (code == SQLITE_OK) code = sqlite3_step(statement);
    while (code == SQLITE_ROW && copy_row(out, statement)) code = sqlite3_step(statement);

    zk_status status = ZK_OK;
    if (code == SQLITE_ROW)
        status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    else if (code != SQLITE_DONE)
        status = fail(link->handle, err);
    out->changed = (size_t)sqlite3_changes(link->handle);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return status;
}

/* Frees the text, which is NULL if there was no memory for it. */
static zk_status prepare_text(sqlite3_stmt **out, sqlite3 *handle, char *text, zk_error *err)
{
    *out = NULL;
    if (!text) return zk_fail(err, ZK_E_NOMEM, "no memory for a statement");
    const int code = sqlite3_prepare_v2(handle, text, -1, out, NULL);
    sqlite3_free(text);
    return code == SQLITE_OK ? ZK_OK : fail(handle, err);
}

static zk_status scan(void *context, const zk_sql_table *table, zk_sql_row_sink *sink, void *sink_context,
                      zk_error *err)
{
    const sqlite_link *link = context;
    sqlite3_stmt *select;
    zk_status status = prepare_text(&select, link->handle,
                                    sqlite3_mprintf("SELECT %s FROM %s", table->columns, table->name), err);
    for (int code; status == ZK_OK && (code = sqlite3_step(select)) != SQLITE_DONE;) {
        const char *cells[ZK_SQL_MAX_COLUMNS];
        for (int i = 0; code == SQLITE_ROW && i < (int)table->width; i++) {
            cells[i] = (const char *)sqlite3_column_text(select, i);
            if (!cells[i] && sqlite3_errcode(link->handle) == SQLITE_NOMEM) code = SQLITE_NOMEM;
        }
        status = code == SQLITE_ROW ? sink(sink_context, cells, err) : fail(link->handle, err);
    }
    sqlite3_finalize(select);
    return status;
}

static zk_status load_row(void *context, const char *const *cells, zk_error *err)
{
    const sqlite_link *link = context;
    int code = SQLITE_OK;
    for (int i = 0; i < sqlite3_bind_parameter_count(link->loader) && code == SQLITE_OK; i++)
        code = sqlite3_bind_text(link->loader, i + 1, cells[i], -1, SQLITE_STATIC);
    if (code == SQLITE_OK) code = sqlite3_step(link->loader);
    const zk_status status = code == SQLITE_DONE ? ZK_OK : fail(link->handle, err);
    sqlite3_reset(link->loader);
    return status;
}

static zk_status end_load(void *context, zk_error *err)
{
    (void)err;
    sqlite_link *link = context;
    sqlite3_finalize(link->loader);
    link->loader = NULL;
    return ZK_OK;
}

static zk_status begin_load(void *context, const zk_sql_table *table, zk_error *err)
{
    sqlite_link *link = context;
    zk_status status =
        prepare_text(&link->loader, link->handle, sqlite3_mprintf("DELETE FROM %s", table->name), err);
    if (status == ZK_OK && sqlite3_step(link->loader) != SQLITE_DONE) status = fail(link->handle, err);
    end_load(link, err);
    if (status != ZK_OK) return status;
    sqlite3_str *insert = sqlite3_str_new(link->handle);
    sqlite3_str_appendf(insert, "INSERT INTO %s (%s) VALUES (", table->name, table->columns);
    for (size_t left = table->width; left > 0; left--) sqlite3_str_appendall(insert, left > 1 ? "?, " : "?)");
    return prepare_text(&link->loader, link->handle, sqlite3_str_finish(insert), err);
}

zk_status zk_database_open_sqlite(zk_database **out, const char *path, zk_error *err)
{
    static const zk_sql_spelling spellings[] = {
        {"$", "?"},
        {"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT"},
        {"{name}", "TEXT"},
        {"{lock}", ""},
        {"{share}", ""},
        {"{skip}", ""},
        {"{alone}", "SELECT 1"},
        {"{tables}", "sqlite_master"},
        {"{bulk}", "PRAGMA cache_size = -32768"}, /* KiB, in place of 2,000, for the indexes */
        {"{get_counter}", "SELECT seq FROM sqlite_sequence WHERE name = ?1"},
        {"{set_counter}", "REPLACE INTO sqlite_sequence (rowid, name, seq)"
                          " VALUES ((SELECT rowid FROM sqlite_sequence WHERE name = ?1), ?1, ?3)"},
        {NULL, NULL},
    };
    static const zk_sql_driver driver = {
        .spellings = spellings,
        .links = 3,
        .has_one_writer = true,
        .connect = connect_to,
        .disconnect = disconnect,
        .is_lost = is_lost,
        .describe = describe,
        .begin = begin,
        .commit = commit,
        .roll_back = roll_back,
        .begin_nested = begin_nested,
        .end_nested = end_nested,
        .prepare = prepare,
        .run = run,
        .scan = scan,
        .begin_load = begin_load,
        .load_row = load_row,
        .end_load = end_load,
    };
    /* Its statistics take one lock around every allocation. This fails harmlessly once SQLite is in use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    return zk_database_open(out, &driver, path, err);
}
