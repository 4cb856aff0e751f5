/* Transactions that share a commit on SQLite. */
#include <pthread.h>
#include <unistd.h>

#include "pool/server/store/sql.h"
#include "tests/store/fixture.h"

typedef struct {
    zk_database *database;
    zk_sql_mode mode;
    const char *statement;
    zk_status status;
    zk_error err;
    int64_t committed_before; /* rows that a reader saw while it was open */
    pthread_t thread;
} writer;

static int64_t count_rows(zk_database *database)
{
    zk_error err;
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_READ, &err);
    const int64_t count = zk_sql_integer(ZK_SQL(&tx, "SELECT count(*) FROM t"));
    ZK_ASSERT_OK(zk_sql_commit(&tx));
    return count;
}

static void *write_row(void *argument)
{
    writer *self = argument;
    zk_transaction tx = zk_sql_begin(self->database, self->mode, &self->err);
    ZK_SQL(&tx, "INSERT INTO t VALUES (1)");
    self->committed_before = count_rows(self->database);
    ZK_SQL(&tx, self->statement);
    self->status = zk_sql_commit(&tx);
    return NULL;
}

/* The second of three writers behind an open transaction does something else. */
static const struct {
    const char *statement;
    zk_sql_mode mode;
    unsigned failures; /* a bit for the open transaction, and then one for each writer */
} cases[] = {
    {"SELECT 1", ZK_SQL_LAZY, 0},
    {"SELECT 1", ZK_SQL_UNGROUPED, 0},
    {"INSERT INTO t VALUES (NULL)", ZK_SQL_DURABLE, 1 << 2},
    {"INSERT OR ROLLBACK INTO t VALUES (NULL)", ZK_SQL_DURABLE, 1 | 1 << 1 | 1 << 2}, /* as a full disk */
};

static int run_group(unsigned *failures, writer writers[3], zk_database *database, size_t index)
{
    zk_error err;
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_DURABLE, &err);
    ZK_SQL(&tx, "DELETE FROM t");
    ZK_ASSERT_OK(zk_sql_commit(&tx));
    tx = zk_sql_begin(database, ZK_SQL_DURABLE, &err);
    ZK_SQL(&tx, "INSERT INTO t VALUES (1)");
    for (int i = 0; i < 3; i++) {
        writers[i] = (writer){database, ZK_SQL_DURABLE, .statement = "SELECT 1"};
        if (i == 1) writers[i] = (writer){database, cases[index].mode, .statement = cases[index].statement};
        ck_assert_int_eq(pthread_create(&writers[i].thread, NULL, write_row, &writers[i]), 0);
        usleep(10000);
    }
    *failures = zk_sql_commit(&tx) != ZK_OK;
    for (int i = 0; i < 3; i++) {
        pthread_join(writers[i].thread, NULL);
        *failures |= (unsigned)(writers[i].status != ZK_OK) << (i + 1);
        if (writers[i].status != ZK_OK) ZK_ASSERT_CONTAINS(writers[i].err.message, "NOT NULL");
    }
    return (int)count_rows(database);
}

/* Nothing shows that a thread is waiting, so this is repeated until they have queued in order. In any order,
 * a row is there exactly if its writer was told so. */
START_TEST(a_group_keeps_what_it_acknowledges)
{
    zk_error err;
    zk_database *database;
    ZK_ASSERT_OK(zk_database_open_sqlite(&database, zk_test_path(zk_test_temp_dir(), "db"), &err));
    zk_transaction tx = zk_sql_begin(database, ZK_SQL_DURABLE, &err);
    ZK_SQL(&tx, "CREATE TABLE t (n BIGINT NOT NULL)");
    ZK_ASSERT_OK(zk_sql_commit(&tx));
    for (bool is_as_expected = false; !is_as_expected;) {
        writer writers[3];
        unsigned failures;
        const int rows = run_group(&failures, writers, database, _i);
        ck_assert_int_eq(rows, 4 - __builtin_popcount(failures));
        const int64_t seen = cases[_i].mode == ZK_SQL_UNGROUPED ? 2 : 0;
        is_as_expected = failures == cases[_i].failures && writers[1].committed_before == seen;
    }
    zk_database_close(database);
}
END_TEST

void add_group_tests(TCase *tests)
{
    if (!on_postgres()) tcase_add_loop_test(tests, a_group_keeps_what_it_acknowledges, 0, ZK_COUNT_OF(cases));
}
