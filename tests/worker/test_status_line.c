#include <math.h>
#include <stdio.h>

#include "tests/support/test.h"
#include "worker/status_line.h"

/* 100 s of work: `rate` a second, and twice that in the last 10 s. */
static void count(zk_rates *attempts, uint64_t rate)
{
    zk_rates_start(attempts, 0, 0);
    zk_rates_record(attempts, 90, 90 * rate);
    zk_rates_record(attempts, 100, 110 * rate);
}

START_TEST(a_worker_line_has_every_figure)
{
    static zk_progress progress = {
        .devices = {{.id = "cpu", .stats = {.wrong = 4, .dropped = 1}}},
        .device_count = 1,
        .shares = {.accepted = 12, .stale = 2, .rejected = 3, .withheld = 2, .unanswered = 4},
    };
    progress.shares.target = UINT64_MAX;
    progress.shares.credited = 6144;
    count(&progress.attempts, 60);
    zk_test_log_capture();
    zk_log_worker_status(&progress);
    ZK_ASSERT_LOGGED("120.0 attempts/s (60 s: 70.0, run: 66.0) | shares: 12 accepted, 2 stale, 3 rejected, "
                     "4 failed our check, 7 dropped | target 18446744073709551615 | credited 61.4/s");
    ck_assert_uint_eq(zk_test_log_count("attempts/s"), 1);
    ck_assert_uint_eq(zk_test_log_count("idle") + zk_test_log_count("practice"), 0);
}
END_TEST

START_TEST(several_devices_get_a_line_each)
{
    static zk_progress progress = {
        .devices = {{.id = "gpu0", .stats = {.verified = 9}},
                    {.id = "gpu1", .stats = {.wrong = 3, .fault = "it hung"}}},
        .device_count = 2,
    };
    count(&progress.attempts, 90);
    count(&progress.devices[0].attempts, 60);
    count(&progress.devices[1].attempts, 30);
    zk_test_log_capture();
    zk_log_worker_status(&progress);
    ZK_ASSERT_LOGGED("180.0 attempts/s");
    ZK_ASSERT_LOGGED("gpu0: 120.0 attempts/s (60 s: 70.0, run: 66.0) | shares: 9 found, 0 failed our check");
    ZK_ASSERT_LOGGED("gpu1: 60.0 attempts/s (60 s: 35.0, run: 33.0) | shares: 0 found, 3 failed our check | "
                     "failed: it hung");
}
END_TEST

START_TEST(an_idle_worker_says_why)
{
    static zk_progress progress = {.is_practice = true, .is_warming_up = true, .idle = "no link"};
    zk_test_log_capture();
    zk_log_worker_status(&progress);
    ZK_ASSERT_LOGGED("- attempts/s (60 s: -, run: -)");
    ZK_ASSERT_LOGGED("| target - | credited -/s | practice setup | idle: no link");
    progress.idle[0] = '\0';
    zk_log_worker_status(&progress);
    ZK_ASSERT_LOGGED("| practice setup | warming up");
}
END_TEST

START_TEST(a_pool_line_has_every_figure)
{
    zk_server_totals totals = {.workers = 2, .accepted = 30, .credited = 500, .epoch = 7};
    totals.stale = 1, totals.duplicate = 2, totals.weak = 3, totals.invalid = 4;
    zk_test_log_capture();
    zk_log_pool_status(&totals, 20, false);
    ZK_ASSERT_LOGGED("epoch 7 | workers: 2 | shares: 30 accepted, 1 stale, 2 duplicate, 3 weak, 4 invalid | "
                     "credited 25.0/s");
}
END_TEST

START_TEST(rates_keep_three_figures)
{
    char all[128];
    snprintf(all, sizeof all, "%.9s %.9s %.9s %.9s %.9s", zk_rate_text(0).text, zk_rate_text(0.01234).text,
             zk_rate_text(2.5).text, zk_rate_text(123456.78).text, zk_rate_text(NAN).text);
    ck_assert_str_eq(all, "0.0 0.0123 2.50 123456.8 -");
}
END_TEST

START_TEST(lines_keep_their_beat_and_do_not_catch_up)
{
    ck_assert_double_eq(zk_next_tick(10, 10, 10), 20);
    ck_assert_double_eq(zk_next_tick(10, 10, 10.5), 20);
    ck_assert_double_eq(zk_next_tick(10, 10, 3605), 3610);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("status line");
    TCase *tests = tcase_create("lines");
    tcase_add_test(tests, a_worker_line_has_every_figure);
    tcase_add_test(tests, several_devices_get_a_line_each);
    tcase_add_test(tests, an_idle_worker_says_why);
    tcase_add_test(tests, a_pool_line_has_every_figure);
    tcase_add_test(tests, rates_keep_three_figures);
    tcase_add_test(tests, lines_keep_their_beat_and_do_not_catch_up);
    suite_add_tcase(suite, tests);
    return suite;
}
