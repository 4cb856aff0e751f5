#include "core/sys/log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "core/sys/threads.h"
#include "tests/support/test.h"

typedef struct {
    unsigned count;
    zk_log_level level;
    char line[8192];
} last_line;

static void remember(void *context, zk_log_level level, const char *line)
{
    last_line *last = context;
    last->count++;
    last->level = level;
    snprintf(last->line, sizeof last->line, "%s", line);
    errno = EPIPE;
}

START_TEST(only_wanted_levels_reach_the_sink)
{
    static last_line last;
    zk_log(ZK_LOG_ERROR, "before any sink");
    zk_log_set_sink(remember, &last, ZK_LOG_WARNING);
    errno = ENOENT;
    zk_log(ZK_LOG_WARNING, "share %d", 7);
    ck_assert_int_eq(errno, ENOENT);
    zk_log(ZK_LOG_INFO, "too quiet");
    zk_log_set_sink(NULL, NULL, ZK_LOG_DEBUG);
    zk_log(ZK_LOG_ERROR, "after the sink");
    ck_assert_uint_eq(last.count, 1);
    ck_assert_int_eq(last.level, ZK_LOG_WARNING);
    ck_assert_str_eq(last.line, "share 7");
}
END_TEST

START_TEST(lines_are_escaped_and_cut)
{
    static last_line last;
    zk_log_set_sink(remember, &last, ZK_LOG_INFO);
    zk_log(ZK_LOG_INFO, "pool says %s%c", "a\n\x1b[2J\xff", 0);
    ck_assert_str_eq(last.line, "pool says a\\n\\x1b[2J\\xff\\x00");
    zk_log(ZK_LOG_INFO, "%0100000d", 1);
    ck_assert_str_eq(last.line + strspn(last.line, "0"), "...");
}
END_TEST

static void log_item(void *context, uint64_t item, unsigned runner)
{
    (void)context, (void)item;
    zk_log(ZK_LOG_INFO, "from runner %u", runner);
}

START_TEST(calls_to_the_sink_never_overlap)
{
    static last_line last;
    zk_error err;
    zk_threads *threads;
    zk_log_set_sink(remember, &last, ZK_LOG_INFO);
    ZK_ASSERT_OK(zk_threads_new(&threads, 4, &err));
    zk_threads_enter(threads);
    zk_parallel_for(threads, 20000, log_item, NULL);
    zk_threads_leave(threads);
    zk_threads_free(threads);
    ck_assert_uint_eq(last.count, 20000);
}
END_TEST

START_TEST(tests_can_capture_lines)
{
    zk_test_log_capture();
    zk_log(ZK_LOG_DEBUG, "an old line");
    zk_test_log_capture();
    zk_log(ZK_LOG_DEBUG, "a new line");
    ck_assert_uint_eq(zk_test_log_count("line"), 1);
    ck_assert(zk_test_log_wait("new", 0) && !zk_test_log_wait("old", 0.01));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("log");
    tcase_add_test(tests, only_wanted_levels_reach_the_sink);
    tcase_add_test(tests, lines_are_escaped_and_cut);
    tcase_add_test(tests, calls_to_the_sink_never_overlap);
    tcase_add_test(tests, tests_can_capture_lines);
    Suite *suite = suite_create("log");
    suite_add_tcase(suite, tests);
    return suite;
}
