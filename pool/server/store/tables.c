#include "pool/server/store/tables.h"

/* A row for each table: its name, its columns, their number, and its {serial} column if it has one. These
 * names go into statements, so one that would need quotes is left out. */
#define SELECT_TABLES                                                                 \
    "SELECT t.name, group_concat(c.name), count(*),"                                  \
    " max(CASE WHEN c.pk = 1 AND c.type = 'INTEGER' THEN c.name END)"                 \
    " FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"       \
    " AND t.name NOT GLOB 'sqlite_*' AND t.name || c.name NOT GLOB '*[^A-Za-z0-9_]*'" \
    " GROUP BY t.rowid ORDER BY t.rowid"

static bool share_failure(zk_transaction *one, zk_transaction *other)
{
    if (one->status == ZK_OK) one->status = other->status;
    if (other->status == ZK_OK) other->status = one->status;
    return one->status != ZK_OK;
}

/* The highest serial in a table says too little, as its row may have been deleted. */
static void copy_counter(zk_transaction *to, zk_transaction *from, const char *table, const char *column)
{
    const int64_t last = zk_sql_integer(ZK_SQL(from, "{get_counter}", zk_text(table), zk_text(column)));
    if (last > 0) ZK_SQL(to, "{set_counter}", zk_text(table), zk_text(column), zk_integer(last));
}

void zk_store_copy_tables(zk_transaction *to, zk_transaction *from, zk_transaction *model,
                          zk_canceller canceller)
{
    const zk_sql_rows *tables = ZK_SQL(model, SELECT_TABLES);
    for (size_t i = 0; !share_failure(to, from) && i < tables->count; i++) {
        zk_sql_row row = zk_sql_row_at(tables, i);
        zk_sql_table table;
        table.name = zk_row_text(&row);
        table.columns = zk_row_text(&row);
        table.width = (size_t)zk_row_integer(&row);
        const char *serial = zk_row_text(&row);
        zk_sql_copy_table(to, from, &table, canceller);
        if (serial && !share_failure(to, from)) copy_counter(to, from, table.name, serial);
    }
}
