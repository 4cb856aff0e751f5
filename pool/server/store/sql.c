#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/sys/text.h"
#include "pool/server/store/driver.h"

#define MOST_IN_GROUP 64

/* A thread that sleeps until it is given a connection, or until its group has been committed. Each is woken
 * alone, as hundreds may be asleep. */
typedef struct waiter {
    STAILQ_ENTRY(waiter) next;
    zk_transaction *tx;
    sem_t woken;
} waiter;

typedef STAILQ_HEAD(, waiter) waiter_list;

struct zk_sql_connection {
    void *link; /* NULL while it is lost */
    bool is_busy;
    waiter_list group; /* those whose changes are in its open transaction */
    unsigned group_size;
    bool must_sync;
    int folder;
    unsigned prepared;
    const char *statements[ZK_SQL_MAX_STATEMENTS];
};

typedef struct zk_sql_effect {
    struct zk_sql_effect *next;
    bool is_unlink; /* of the path in `text`, which is otherwise a line for the log */
    zk_log_level level;
    char text[];
} effect;

struct zk_database {
    const zk_sql_driver *driver;
    char *address; /* may hold a password */
    char description[320];
    pthread_mutex_t lock; /* guards is_busy and the queues */
    waiter_list writers;  /* for the one connection that writes, if there is such */
    waiter_list others;
    zk_sql_connection connections[];
};

zk_status zk_database_open(zk_database **out, const zk_sql_driver *driver, const char *address, zk_error *err)
{
    *out = NULL;
    zk_database *database = calloc(1, sizeof *database + driver->links * sizeof(zk_sql_connection));
    if (!database) return zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    database->driver = driver;
    database->address = strdup(address);
    pthread_mutex_init(&database->lock, NULL);
    STAILQ_INIT(&database->writers);
    STAILQ_INIT(&database->others);
    for (unsigned i = 0; i < driver->links; i++) STAILQ_INIT(&database->connections[i].group);

    zk_status status = database->address ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for the store");
    for (unsigned i = 0; i < driver->links && status == ZK_OK; i++)
        status = driver->connect(&database->connections[i].link, address, err);
    if (status != ZK_OK) {
        zk_database_close(database);
        return status;
    }
    driver->describe(database->description, sizeof database->description, database->connections[0].link);
    *out = database;
    return ZK_OK;
}

static void disconnect(const zk_database *database, zk_sql_connection *connection)
{
    if (connection->link) database->driver->disconnect(connection->link);
    connection->link = NULL;
    connection->prepared = 0;
}

void zk_database_close(zk_database *database)
{
    if (!database) return;
    for (unsigned i = 0; i < database->driver->links; i++) disconnect(database, &database->connections[i]);
    pthread_mutex_destroy(&database->lock);
    free(database->address);
    free(database);
}

const char *zk_database_description(const zk_database *database)
{
    return database->description;
}

static void enlist(waiter *self, waiter_list *list, zk_transaction *tx)
{
    self->tx = tx;
    sem_init(&self->woken, 0, 0);
    STAILQ_INSERT_TAIL(list, self, next);
}

static void sleep_until_woken(waiter *self)
{
    while (sem_wait(&self->woken) != 0) continue;
    sem_destroy(&self->woken);
}

static void take_connection(zk_transaction *tx)
{
    zk_database *database = tx->database;
    const bool is_writer = database->driver->has_one_writer && tx->mode != ZK_SQL_READ;
    const unsigned first = database->driver->has_one_writer && !is_writer;
    const unsigned end = is_writer ? 1 : database->driver->links;

    waiter self;
    zk_sql_connection *taken = NULL;
    pthread_mutex_lock(&database->lock);
    for (unsigned i = first; i < end && !taken; i++)
        if (!database->connections[i].is_busy) taken = tx->connection = &database->connections[i];
    if (taken)
        taken->is_busy = true;
    else
        enlist(&self, is_writer ? &database->writers : &database->others, tx);
    pthread_mutex_unlock(&database->lock);
    if (!taken) sleep_until_woken(&self);
}

static bool is_only_writer(const zk_transaction *tx)
{
    return tx->database->driver->has_one_writer && tx->connection == tx->database->connections;
}

/* Gives the connection to the longest waiting, or else frees it. */
static void pass_connection(const zk_transaction *tx)
{
    zk_database *database = tx->database;
    waiter_list *queue = is_only_writer(tx) ? &database->writers : &database->others;
    pthread_mutex_lock(&database->lock);
    waiter *next = STAILQ_FIRST(queue);
    if (next) {
        STAILQ_REMOVE_HEAD(queue, next);
        next->tx->connection = tx->connection;
    }
    tx->connection->is_busy = next != NULL;
    pthread_mutex_unlock(&database->lock);
    if (next) sem_post(&next->woken);
}

zk_transaction zk_sql_begin(zk_database *database, zk_sql_mode mode, zk_error *err)
{
    const zk_sql_driver *driver = database->driver;
    zk_transaction tx = {.database = database, .mode = mode, .err = err};
    take_connection(&tx);
    if (mode == ZK_SQL_UNGROUPED) mode = ZK_SQL_LAZY;
    zk_sql_connection *connection = tx.connection;
    if (connection->group_size > 0) {
        tx.status = driver->begin_nested(&tx.now, connection->link, err);
        return tx;
    }
    if (connection->link) {
        /* A link that broke while it was idle shows it only now. */
        tx.status = driver->begin(&tx.now, connection->link, mode, err);
        if (tx.status == ZK_OK || !driver->is_lost(connection->link)) return tx;
        disconnect(database, connection);
    }
    tx.status = driver->connect(&connection->link, database->address, err);
    if (tx.status == ZK_OK) tx.status = driver->begin(&tx.now, connection->link, mode, err);
    return tx;
}

static void free_results(zk_sql_rows *rows)
{
    while (rows) {
        zk_sql_rows *earlier = rows->earlier;
        for (size_t i = 0; i < rows->count * rows->columns; i++) free(rows->cells[i]);
        free(rows->cells);
        free(rows);
        rows = earlier;
    }
}

#define MOST_RATIONED_WARNINGS 4

static void defer(zk_transaction *tx, bool is_unlink, zk_log_level level, const char *text)
{
    if (tx->status != ZK_OK) return;
    effect *made = malloc(sizeof *made + strlen(text) + 1);
    if (!made) {
        tx->status = zk_fail(tx->err, ZK_E_NOMEM, "no memory for a transaction");
        return;
    }
    *made = (effect){tx->effects, is_unlink, level};
    memcpy(made->text, text, strlen(text) + 1);
    tx->effects = made;
}

void zk_sql_log_on_commit(zk_transaction *tx, zk_log_level level, const char *format, ...)
{
    char line[ZK_LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    defer(tx, false, level, line);
}

zk_log_level zk_sql_ration_warning(zk_transaction *tx)
{
    return tx->rationed_warnings++ < MOST_RATIONED_WARNINGS ? ZK_LOG_WARNING : ZK_LOG_DEBUG;
}

void zk_sql_unlink_on_commit(zk_transaction *tx, const char *path)
{
    defer(tx, true, ZK_LOG_DEBUG, path);
}

void zk_sql_sync_before_commit(zk_transaction *tx, int folder)
{
    tx->connection->must_sync = true;
    tx->connection->folder = folder;
}

static void run_effects(zk_transaction *tx)
{
    effect *oldest = NULL;
    for (effect *it; (it = tx->effects); oldest = it) {
        tx->effects = it->next;
        it->next = oldest;
    }
    for (effect *it; (it = oldest); free(it)) {
        oldest = it->next;
        if (tx->status == ZK_OK && it->is_unlink) unlink(it->text);
        if (tx->status == ZK_OK && !it->is_unlink) zk_log(it->level, "%s", it->text);
    }
    if (tx->status == ZK_OK && tx->rationed_warnings > MOST_RATIONED_WARNINGS)
        zk_log(ZK_LOG_WARNING, "and %u more like that, which --verbose shows",
               tx->rationed_warnings - MOST_RATIONED_WARNINGS);
}

/* Whether to leave the commit to a writer that is waiting. None is ever waited for. */
static bool has_successor(const zk_transaction *tx)
{
    const unsigned group_size = tx->connection->group_size;
    if (!is_only_writer(tx) || (group_size == 0 && tx->mode != ZK_SQL_DURABLE) ||
        group_size + 1 == MOST_IN_GROUP)
        return false;
    pthread_mutex_lock(&tx->database->lock);
    const waiter *next = STAILQ_FIRST(&tx->database->writers);
    const bool is_waiting = next && next->tx->mode != ZK_SQL_UNGROUPED;
    pthread_mutex_unlock(&tx->database->lock);
    return is_waiting;
}

static void fail_with(zk_transaction *tx, const zk_error *fault)
{
    if (tx->status == ZK_OK && fault->status != ZK_OK)
        tx->status = zk_fail(tx->err, fault->status, "%s", fault->message);
}

/* Ends the connection's open transaction, which is lost if there is a fault, and tells its group how. */
static void end_group(zk_transaction *tx, zk_error *fault)
{
    zk_database *database = tx->database;
    zk_sql_connection *connection = tx->connection;
    if (fault->status == ZK_OK && connection->must_sync && fsync(connection->folder) != 0 && errno != EINVAL)
        zk_error_set(fault, ZK_E_SYSTEM, "cannot sync the pool's data folder: %s", strerror(errno));
    connection->must_sync = false;
    if (fault->status == ZK_OK) fault->status = database->driver->commit(connection->link, fault);
    if (fault->status != ZK_OK && connection->link) {
        database->driver->roll_back(connection->link);
        if (database->driver->is_lost(connection->link)) disconnect(database, connection);
    }
    waiter *member = STAILQ_FIRST(&connection->group);
    STAILQ_INIT(&connection->group);
    connection->group_size = 0;
    pass_connection(tx);
    fail_with(tx, fault);
    for (waiter *next; member; member = next) {
        next = STAILQ_NEXT(member, next);
        fail_with(member->tx, fault);
        sem_post(&member->woken);
    }
}

zk_status zk_sql_commit(zk_transaction *tx)
{
    zk_sql_connection *connection = tx->connection;
    zk_error fault = {.status = tx->status};
    if (connection->group_size > 0) {
        fault.status = tx->database->driver->end_nested(connection->link, tx->status == ZK_OK, &fault);
        /* What undid the whole group, as a full disk may, says more than that there is nothing to undo. */
        if (fault.status != ZK_OK && tx->status != ZK_OK && tx->err)
            zk_error_set(&fault, ZK_E_SYSTEM, "%s", tx->err->message);
    }
    if (fault.status == ZK_OK && has_successor(tx)) {
        waiter self;
        enlist(&self, &connection->group, tx);
        connection->group_size++;
        pass_connection(tx);
        sleep_until_woken(&self);
    } else {
        end_group(tx, &fault);
    }

    free_results(tx->results);
    tx->results = NULL;
    run_effects(tx);
    return tx->status;
}

/* Gives the statement as the driver's database spells it, or NULL without memory. */
static char *respell(const zk_sql_driver *driver, const char *statement)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out) return NULL;
    while (*statement) {
        const zk_sql_spelling *spelling = driver->spellings;
        while (spelling->word && strncmp(statement, spelling->word, strlen(spelling->word)) != 0) spelling++;
        if (spelling->word) {
            fputs(spelling->meaning, out);
            statement += strlen(spelling->word);
        } else {
            fputc(*statement++, out);
        }
    }
    bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole) return text;
    free(text);
    return NULL;
}

static zk_status prepare(unsigned *number, zk_transaction *tx, const char *statement,
                         const zk_sql_value *values)
{
    zk_sql_connection *connection = tx->connection;
    for (*number = 0; *number < connection->prepared; ++*number)
        if (connection->statements[*number] == statement) return ZK_OK;
    if (*number == ZK_SQL_MAX_STATEMENTS)
        return zk_fail(tx->err, ZK_E_MISUSE, "the store has more than %d statements", ZK_SQL_MAX_STATEMENTS);

    char *text = respell(tx->database->driver, statement);
    if (!text) return zk_fail(tx->err, ZK_E_NOMEM, "no memory for a statement");
    zk_status status = tx->database->driver->prepare(connection->link, *number, text, values, tx->err);
    free(text);
    if (status == ZK_OK) connection->statements[connection->prepared++] = statement;
    return status;
}

const zk_sql_rows *zk_sql_run(zk_transaction *tx, const char *statement, const zk_sql_value *values)
{
    static const zk_sql_rows none;
    unsigned number;
    if (tx->status == ZK_OK) tx->status = prepare(&number, tx, statement, values);
    if (tx->status != ZK_OK) return &none;

    zk_sql_rows *rows = calloc(1, sizeof *rows);
    if (!rows) {
        tx->status = zk_fail(tx->err, ZK_E_NOMEM, "no memory for the store's answer");
        return &none;
    }
    rows->earlier = tx->results;
    tx->results = rows;
    tx->status = tx->database->driver->run(rows, tx->connection->link, number, values, tx->err);
    return tx->status == ZK_OK ? rows : &none;
}

typedef struct {
    const zk_transaction *to;
    zk_canceller canceller;
} table_copy;

static zk_status copy_row(void *context, const char *const *cells, zk_error *err)
{
    const table_copy *copy = context;
    if (zk_is_cancelled(copy->canceller)) return zk_fail(err, ZK_E_CANCELLED, "stopped by a signal");
    return copy->to->database->driver->load_row(copy->to->connection->link, cells, err);
}

void zk_sql_copy_table(zk_transaction *to, zk_transaction *from, const zk_sql_table *table,
                       zk_canceller canceller)
{
    const zk_sql_driver *writer = to->database->driver, *reader = from->database->driver;
    zk_error *err = to->err;
    zk_status status = table->width <= ZK_SQL_MAX_COLUMNS
                           ? writer->begin_load(to->connection->link, table, err)
                           : zk_fail(err, ZK_E_MISUSE, "it has more than %d columns", ZK_SQL_MAX_COLUMNS);
    if (status == ZK_OK)
        status = reader->scan(from->connection->link, table, copy_row, &(table_copy){to, canceller}, err);
    if (status == ZK_OK) status = writer->end_load(to->connection->link, err);
    if (status != ZK_OK) zk_error_context(err, "copying the table %s", table->name);
    to->status = from->status = status;
}

char **zk_sql_add_row(zk_sql_rows *rows)
{
    /* The array has room for the next power of two. */
    if ((rows->count & (rows->count - 1)) == 0) {
        char **grown = reallocarray(rows->cells, zk_max(2 * rows->count, 1) * rows->columns, sizeof *grown);
        if (!grown) return NULL;
        rows->cells = grown;
    }
    char **row = rows->cells + rows->count++ * rows->columns;
    return memset(row, 0, rows->columns * sizeof *row);
}

zk_sql_row zk_sql_row_at(const zk_sql_rows *rows, size_t index)
{
    if (index >= rows->count) return (zk_sql_row){NULL, NULL};
    char *const *first = rows->cells + index * rows->columns;
    return (zk_sql_row){first, first + rows->columns};
}

const char *zk_row_text(zk_sql_row *row)
{
    return row->next != row->end ? *row->next++ : NULL;
}

int64_t zk_row_integer(zk_sql_row *row)
{
    const char *text = zk_row_text(row);
    return text ? strtoll(text, NULL, 10) : 0;
}

void zk_row_copy(char *out, size_t size, zk_sql_row *row)
{
    const char *text = zk_row_text(row);
    snprintf(out, size, "%s", text ? text : "");
}

void zk_row_hex(uint8_t *out, size_t size, zk_sql_row *row)
{
    const char *text = zk_row_text(row);
    if (!text || zk_hex_decode(out, size, text, strlen(text), NULL) != ZK_OK) memset(out, 0, size);
}

char *zk_row_duplicate(zk_transaction *tx, zk_sql_row *row)
{
    const char *text = zk_row_text(row);
    char *copy = text ? strdup(text) : NULL;
    if (text && !copy) tx->status = zk_fail(tx->err, ZK_E_NOMEM, "no memory for the store's answer");
    return copy;
}

int64_t zk_sql_integer(const zk_sql_rows *rows)
{
    zk_sql_row row = zk_sql_row_at(rows, 0);
    return zk_row_integer(&row);
}
