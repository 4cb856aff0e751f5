/* The table and the status lines. */
#include "worker/status/table.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/rig/fixture.h"
#include "worker/status/lines.h"
#include "worker/status/metrics.h"

static void set_up(void)
{
    zk_test_rig_open(2);
}

static void work(double seconds, uint64_t first_rate, uint64_t second_rate)
{
    report.made_at += seconds;
    report.devices[0].counts.attempts += (uint64_t)seconds * first_rate;
    report.devices[1].counts.attempts += (uint64_t)seconds * second_rate;
    zk_tally_take(tally, &report);
}

static const char *table(void)
{
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    zk_table_print(out, tally, false);
    fclose(out);
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        ck_assert_uint_le(strcspn(line, "\n"), 80);
    return text;
}

START_TEST(a_worker_line_has_every_figure)
{
    report.shares = (zk_client_totals){12, 2, 3, .unanswered = 4, .withheld = 2, .credited = 6144};
    report.shares.target = UINT64_MAX;
    report.devices[0].counts = (zk_device_counts){.wrong = 4, .dropped = 1};
    work(90, 40, 20);
    work(10, 80, 40);
    zk_log_worker_status(tally);
    ZK_ASSERT_LOGGED("120.0 attempts/s (60 s: 70.0, run: 66.0) | shares: 12 accepted, 2 stale, 3 rejected, "
                     "4 failed our check, 7 dropped | target 18446744073709551615 | credited 61.4/s");
    ck_assert_uint_eq(zk_test_log_count("idle") + zk_test_log_count("practice"), 0);
}
END_TEST

START_TEST(the_table_has_a_row_for_each_card)
{
    report.devices[0].counts.shares = (zk_answers){1290, 2, 0};
    report.devices[0].sensors = (zk_sensor_reading){.celsius = 64, .watts = 310, .fan_percent = 55};
    work(10, 0, 0);
    work(840, 12000, 40);
    report.devices[1].duty = ZK_DUTY_COOLING;
    strcpy(report.devices[1].reason, "it reached 85C");
    work(60, 12400, 0);
    ZK_ASSERT_CONTAINS(table(),
                       "DEV  PCI   NAME      STATE     10s   60s   15m     A/S/R/HW TEMP  FAN    W  P/kJ\n"
                       "gpu0 01:00 RTX 4090  proving 12.4k 12.4k 12.0k   1290/2/0/0  64C  55%  310 40.0k\n"
                       "gpu1 02:00 RTX 4090  cooling   0.0   0.0  37.3      0/0/0/0    -    -    -     -\n"
                       "all        1 of 2            12.4k 12.4k 12.1k   1290/2/0/0            310\n"
                       "! gpu1: it reached 85C\n");
}
END_TEST

START_TEST(counts_are_carried_over_a_restart)
{
    report.shares = (zk_client_totals){.accepted = 5, .waiting = 2};
    report.devices[1].counts.shares.accepted = 5;
    work(10, 10, 10);
    zk_tally_carry(tally, "the worker is restarting");
    ZK_ASSERT_CONTAINS(table(), "! idle: the worker is restarting\n");
    report.shares = (zk_client_totals){.accepted = 1};
    report.devices[0].counts = (zk_device_counts){.attempts = 7, .shares.accepted = 1};
    report.device_count = 1;
    zk_tally_take(tally, &report);
    ck_assert(tally->now.shares.accepted == 6 && tally->all.shares.accepted == 6 && tally->row_count == 2);
    ck_assert(tally->all.attempts == 207 && zk_dropped_shares(tally) == 2);
}
END_TEST

START_TEST(answers_stay_when_the_kind_of_work_changes)
{
    report.devices[0].counts =
        (zk_device_counts){.wrong_proofs = 1, .shares = {5, 1, 0}, .proofs = {2, 0, 1}};
    report.jobs.accepted = 3; /* the CPU redid the wrong one */
    report.jobs.are_all = _i;
    work(10, 0, 0);
    ZK_ASSERT_CONTAINS(table(), " 7/1/1/1 ");
    ZK_ASSERT_CONTAINS(table(), " 8/1/1/1 ");
}
END_TEST

START_TEST(long_names_are_cut_between_characters)
{
    strcpy(tally->rig_id, "a\u0444\u0444\u0444\u0444\u0444\u0444\u0444\u0444");
    strcpy(report.link.job_id, "1234567\u20ac\u20ac");
    work(0, 0, 0);
    ZK_ASSERT_CONTAINS(table(), " a\u0444\u0444\u0444\u0444\u0444\u0444...  up ");
    ZK_ASSERT_CONTAINS(table(), " job 1234567... (");
}
END_TEST

START_TEST(an_idle_worker_says_why_in_plain_text)
{
    strcpy(report.idle, "no link: \033[2J\n");
    report.devices[0].duty = report.devices[1].duty = ZK_DUTY_IDLE;
    work(0, 0, 0);
    zk_log_worker_status(tally);
    ZK_ASSERT_LOGGED("- attempts/s (60 s: -, run: -)");
    ZK_ASSERT_LOGGED("| target - | credited -/s | idle: no link");
    ZK_ASSERT_CONTAINS(table(), "! idle: no link: \\x1b[2J\\n\n");
}
END_TEST

static const char *metrics(void)
{
    static char text[16384];
    FILE *out = fmemopen(text, sizeof text, "w");
    zk_metrics_print(out, tally);
    fclose(out);
    return text;
}

START_TEST(credit_is_shown_once_it_is_known_and_is_never_summed)
{
    ck_assert(!strstr(table(), "credit") && !strstr(metrics(), "\nzkrig_credited_work"));
    report.jobs =
        (zk_job_progress){true, true, true, .benched_until = INFINITY, .credit = {true, "ann", 12, 3000}};
    work(1, 0, 0);
    zk_tally_carry(tally, "the worker is restarting");
    work(1, 0, 0);
    ZK_ASSERT_CONTAINS(table(),
                       "\ncredit: jobs 12   work 3000   owner ann\n! proof jobs: turned away by the pool\n");
    ZK_ASSERT_CONTAINS(metrics(), "\nzkrig_credited_jobs{owner=\"ann\"} 12\n");
    ZK_ASSERT_CONTAINS(metrics(), "\nzkrig_credited_work{owner=\"ann\"} 3000\n");

    report.jobs.credit.jobs = report.jobs.credit.work = INT64_MAX;
    memset(report.jobs.credit.owner, 'o', ZK_JOBS_MAX_NAME);
    work(1, 0, 0);
    ZK_ASSERT_CONTAINS(table(), "work 9223372036854775807   owner ooooooooo...\n");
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
    Suite *suite = suite_create("status");
    TCase *tests = tcase_create("lines");
    tcase_add_checked_fixture(tests, set_up, zk_test_rig_close);
    tcase_add_test(tests, a_worker_line_has_every_figure);
    tcase_add_test(tests, the_table_has_a_row_for_each_card);
    tcase_add_test(tests, counts_are_carried_over_a_restart);
    tcase_add_loop_test(tests, answers_stay_when_the_kind_of_work_changes, 0, 2);
    tcase_add_test(tests, long_names_are_cut_between_characters);
    tcase_add_test(tests, an_idle_worker_says_why_in_plain_text);
    tcase_add_test(tests, credit_is_shown_once_it_is_known_and_is_never_summed);
    tcase_add_test(tests, a_pool_line_has_every_figure);
    tcase_add_test(tests, rates_keep_three_figures);
    tcase_add_test(tests, lines_keep_their_beat_and_do_not_catch_up);
    suite_add_tcase(suite, tests);
    return suite;
}
