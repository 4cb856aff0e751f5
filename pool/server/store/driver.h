/* What sql.c needs of a database's client library. A link is used by one thread at a time. */
#pragma once

#include "pool/server/store/sql.h"

typedef struct {
    const char *word, *meaning;
} zk_sql_spelling;

/* Takes a row as text, with NULL for SQL's NULL. */
typedef zk_status zk_sql_row_sink(void *context, const char *const *cells, zk_error *err);

typedef struct {
    const zk_sql_spelling *spellings; /* ends with a NULL word */
    unsigned links;
    bool has_one_writer; /* then the first link does all the writing, and nothing else */

    zk_status (*connect)(void **link, const char *address, zk_error *err);
    void (*disconnect)(void *link); /* its prepared statements go with it */
    bool (*is_lost)(void *link);
    void (*describe)(char *out, size_t size, void *link);

    zk_status (*begin)(int64_t *now, void *link, zk_sql_mode mode, zk_error *err);
    zk_status (*commit)(void *link, zk_error *err);
    void (*roll_back)(void *link);

    /* With one writer: bracket a transaction inside an open one. If the second fails, the outer one is lost.
     */
    zk_status (*begin_nested)(int64_t *now, void *link, zk_error *err);
    zk_status (*end_nested)(void *link, bool keeps, zk_error *err);

    /* `number` counts the link's prepared statements from 0. */
    zk_status (*prepare)(void *link, unsigned number, const char *statement, const zk_sql_value *values,
                         zk_error *err);
    zk_status (*run)(zk_sql_rows *out, void *link, unsigned number, const zk_sql_value *values,
                     zk_error *err);

    /* Whole tables, row by row. A load empties its table first. Only roll_back may follow a failure. */
    zk_status (*scan)(void *link, const zk_sql_table *table, zk_sql_row_sink *sink, void *context,
                      zk_error *err);
    zk_status (*begin_load)(void *link, const zk_sql_table *table, zk_error *err);
    zk_sql_row_sink *load_row; /* given the link */
    zk_status (*end_load)(void *link, zk_error *err);
} zk_sql_driver;

#define ZK_SQL_MAX_COLUMNS 128
#define ZK_SQL_MAX_STATEMENTS 384

zk_status zk_database_open(zk_database **out, const zk_sql_driver *driver, const char *address,
                           zk_error *err);

/* Adds a row of `columns` NULL cells, for the driver to fill with strings from malloc. NULL without memory.
 */
char **zk_sql_add_row(zk_sql_rows *rows);
