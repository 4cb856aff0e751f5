/* The pacer against modelled devices: no clock is read. */
#include "runtime/pacer.h"
#include "tests/support/test.h"

/* Gives the batch after some steps on a device whose step takes overhead + count * each. */
static uint64_t settle(zk_pacer *pacer, double overhead, double each)
{
    for (int i = 0; i < 40; i++) {
        uint64_t count = zk_pacer_next(pacer, UINT64_MAX);
        zk_pacer_record(pacer, count, overhead + (double)count * each);
        ck_assert_uint_le(zk_pacer_next(pacer, UINT64_MAX), 2 * count);
        ck_assert_uint_eq(count % pacer->granule, 0);
    }
    return zk_pacer_next(pacer, UINT64_MAX);
}

START_TEST(batches_start_small_and_settle_on_a_step)
{
    zk_pacer pacer = zk_pacer_start(1);
    ck_assert_uint_eq(zk_pacer_next(&pacer, 1000), 1);
    ck_assert_uint_eq(settle(&pacer, 0, 1e-4), 1000);
    ck_assert_uint_eq(settle(&pacer, 0.02, 1e-4), 800);
    ck_assert_uint_eq(settle(&pacer, 0, 1e-2), 10);
    ck_assert_uint_eq(settle(&pacer, 0, 3), 1);
}

START_TEST(batches_are_whole_granules)
{
    zk_pacer pacer = zk_pacer_start(6);
    ck_assert_uint_eq(settle(&pacer, 0, 1), 6);
    ck_assert_uint_eq(settle(&pacer, 0, 1e-3), 102);
    ck_assert_uint_eq(zk_pacer_next(&pacer, 50), 48);
    ck_assert_uint_eq(zk_pacer_next(&pacer, 5), 5);
}

START_TEST(a_short_step_with_little_to_do_changes_nothing)
{
    zk_pacer pacer = zk_pacer_start(1);
    ck_assert_uint_eq(settle(&pacer, 0, 1e-3), 100);
    zk_pacer_record(&pacer, 1, 0.01);
    zk_pacer_record(&pacer, 1, 0);
    ck_assert_uint_eq(zk_pacer_next(&pacer, UINT64_MAX), 100);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("pacer");
    TCase *tcase = tcase_create("pacer");
    tcase_add_test(tcase, batches_start_small_and_settle_on_a_step);
    tcase_add_test(tcase, batches_are_whole_granules);
    tcase_add_test(tcase, a_short_step_with_little_to_do_changes_nothing);
    suite_add_tcase(suite, tcase);
    return suite;
}
