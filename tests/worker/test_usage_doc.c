/* Keeps docs/usage.md in step with the table of commands. A failure prints the row that the page should
 * have. */
#include "tests/worker/load.h"
#include "worker/settings/table.h"

static char *page;

static void read_page(void)
{
    page = zk_test_source_file("docs/usage.md");
}

static void free_page(void)
{
    free(page);
}

static void assert_row(const char *row)
{
    ck_assert_msg(strstr(page, row), "docs/usage.md lacks:%s", row);
}

static size_t count_rows(const char *start)
{
    size_t count = 0;
    for (const char *at = strstr(page, start); at; at = strstr(at + 1, start)) count++;
    return count;
}

START_TEST(commands)
{
    for (size_t id = 0; id < ZK_COMMAND_NONE; id++) {
        char row[256];
        snprintf(row, sizeof row, "\n| `zkrig %s%s` | %s |\n", zk_commands[id].name, zk_commands[id].usage,
                 zk_commands[id].summary);
        assert_row(row);
    }
    ck_assert_uint_eq(count_rows("\n| `zkrig "), ZK_COMMAND_NONE);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("docs/usage.md");
    TCase *tests = tcase_create("tables");
    tcase_add_checked_fixture(tests, read_page, free_page);
    tcase_add_test(tests, commands);
    suite_add_tcase(suite, tests);
    return suite;
}
