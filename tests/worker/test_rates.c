#include <math.h>

#include "tests/support/test.h"
#include "worker/status/rates.h"

#define ASSERT_RATE(found, expected) ck_assert_double_eq_tol(found, expected, 1e-6)

/* Goes on counting at a steady rate, with a reading every `step` seconds. */
static void count(zk_rates *rates, double rate, double seconds, double step)
{
    zk_reading from = rates->latest;
    for (long i = 1; i <= lround(seconds / step); i++) {
        double elapsed = (double)i * step;
        zk_rates_record(rates, from.time + elapsed, from.count + (uint64_t)llround(rate * elapsed));
    }
}

START_TEST(has_no_rate_at_the_start)
{
    zk_rates rates = {0};
    ck_assert(isnan(zk_rates_recent(&rates, 10)));
    zk_rates_start(&rates, 500, 7);
    ck_assert(isnan(zk_rates_over(&rates, 10)));
    ck_assert(isnan(zk_rates_overall(&rates)));
}
END_TEST

START_TEST(a_window_needs_its_whole_history)
{
    zk_rates rates;
    zk_rates_start(&rates, 500, 7);
    count(&rates, 64, 9.875, 0.125);
    ck_assert(isnan(zk_rates_over(&rates, 10)));
    ASSERT_RATE(zk_rates_recent(&rates, 10), 64);
    count(&rates, 64, 0.125, 0.125);
    ASSERT_RATE(zk_rates_over(&rates, 10), 64);
    ck_assert(isnan(zk_rates_over(&rates, 60)));
}
END_TEST

static const double paces[] = {1.0 / 1024, 0.125, 0.5, 1, 5};

START_TEST(windows_follow_a_change_of_rate_at_any_pace_of_readings)
{
    zk_rates rates;
    zk_rates_start(&rates, 0, 0);
    count(&rates, 1024, 280, paces[_i]);
    count(&rates, 4096, 20, paces[_i]);
    ASSERT_RATE(zk_rates_over(&rates, 10), 4096);
    ASSERT_RATE(zk_rates_recent(&rates, 10), 4096);
    ASSERT_RATE(zk_rates_over(&rates, 60), (40 * 1024 + 20 * 4096) / 60.0);
    ASSERT_RATE(zk_rates_overall(&rates), (280 * 1024 + 20 * 4096) / 300.0);
}
END_TEST

START_TEST(an_idle_counter_falls_to_zero)
{
    zk_rates rates;
    zk_rates_start(&rates, 0, 0);
    count(&rates, 80, 60, 0.125);
    count(&rates, 0, 15, 0.125);
    ASSERT_RATE(zk_rates_over(&rates, 10), 0);
    ASSERT_RATE(zk_rates_over(&rates, 60), 60);
}
END_TEST

START_TEST(a_gap_longer_than_the_window_is_spread_evenly)
{
    zk_rates rates;
    zk_rates_start(&rates, 0, 0);
    zk_rates_record(&rates, 1000, 3000);
    ASSERT_RATE(zk_rates_over(&rates, 10), 3);
    zk_rates_record(&rates, 1004, 3100);
    ASSERT_RATE(zk_rates_over(&rates, 10), (6 * 3 + 100) / 10.0);
}
END_TEST

START_TEST(large_counts_lose_no_precision)
{
    zk_rates rates;
    zk_rates_start(&rates, 0, UINT64_MAX - 1000);
    count(&rates, 2, 100, 0.5);
    ASSERT_RATE(zk_rates_over(&rates, 10), 2);
    ASSERT_RATE(zk_rates_overall(&rates), 2);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("rates");
    TCase *tests = tcase_create("windows");
    tcase_add_test(tests, has_no_rate_at_the_start);
    tcase_add_test(tests, a_window_needs_its_whole_history);
    tcase_add_loop_test(tests, windows_follow_a_change_of_rate_at_any_pace_of_readings, 0,
                        ZK_COUNT_OF(paces));
    tcase_add_test(tests, an_idle_counter_falls_to_zero);
    tcase_add_test(tests, a_gap_longer_than_the_window_is_spread_evenly);
    tcase_add_test(tests, large_counts_lose_no_precision);
    suite_add_tcase(suite, tests);
    return suite;
}
