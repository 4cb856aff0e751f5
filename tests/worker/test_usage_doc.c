/* Keeps docs/usage.md in step with the tables of settings, commands and workloads. A failure prints the row
 * that the page should have. */
#include "proofs/workloads.h"
#include "tests/worker/load.h"
#include "worker/settings/suggest.h"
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

static zk_word_list commands_of(const zk_setting *setting)
{
    zk_word_list list = {0};
    unsigned count = 0;
    for (zk_command_id id = 0; id < ZK_COMMAND_NONE; id++) {
        if (!zk_setting_applies(setting, id)) continue;
        zk_list_add(&list, zk_commands[id].name);
        count++;
    }
    return count == ZK_COMMAND_NONE ? (zk_word_list){"all"} : list;
}

START_TEST(settings)
{
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        char letter[8] = "", row[512];
        if (setting->letter) snprintf(letter, sizeof letter, "-%c, ", setting->letter);
        snprintf(row, sizeof row, "\n| `%s--%s%s%s` | %s | %s | %s |\n", letter, setting->name,
                 setting->placeholder ? " " : "", setting->placeholder ? setting->placeholder : "",
                 commands_of(setting).text, setting->fallback ? setting->fallback : "", setting->help);
        assert_row(row);
    }
    ck_assert_uint_eq(count_rows("\n| `-"), ZK_SETTING_COUNT);
}
END_TEST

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

START_TEST(workloads)
{
    for (size_t i = 0; zk_workload_at(i); i++) {
        const zk_workload *workload = zk_workload_at(i);
        char row[256];
        snprintf(row, sizeof row, "\n| `%s` | %u to %u | %u |", workload->name, workload->least_log_n,
                 workload->most_log_n, workload->default_log_n);
        assert_row(row);
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("docs/usage.md");
    TCase *tests = tcase_create("tables");
    tcase_add_checked_fixture(tests, read_page, free_page);
    tcase_add_test(tests, settings);
    tcase_add_test(tests, commands);
    tcase_add_test(tests, workloads);
    suite_add_tcase(suite, tests);
    return suite;
}
