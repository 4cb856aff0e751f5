/* How the CPU's MSM shares its work, on more threads than a test machine has. */
#include "cpu_fallback/msm/windows.h"
#include "tests/support/test.h"

static uint64_t digits_of_the_busiest_thread(uint64_t points, unsigned threads)
{
    const zk_windows no_table = {254, 1};
    const zk_msm_plan plan = zk_msm_choose_plan((zk_msm_size){no_table, no_table.bits, points, 1},
                                                zk_msm_task_limits(no_table, points), threads);
    const uint64_t tasks =
        zk_div_ceil(plan.used_windows, plan.windows_a_task) * zk_div_ceil(points, plan.points_a_task);
    const uint64_t digits = plan.points_a_task * plan.windows_a_task;
    ck_assert_uint_le((tasks - plan.whole_tasks) * plan.tail_cuts, threads);
    return zk_div_ceil(plan.whole_tasks, threads) * digits +
           (tasks > plan.whole_tasks ? zk_div_ceil(digits, plan.tail_cuts) : 0);
}

START_TEST(no_thread_has_much_more_than_its_share)
{
    const uint64_t points = UINT64_C(1) << _i, alone = digits_of_the_busiest_thread(points, 1);
    for (unsigned threads = 2; threads <= 32; threads++)
        ck_assert_uint_le(digits_of_the_busiest_thread(points, threads) * threads, alone + alone / 3);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("msm_plan");
    tcase_add_loop_test(tcase, no_thread_has_much_more_than_its_share, 17, 22);
    Suite *suite = suite_create("msm_plan");
    suite_add_tcase(suite, tcase);
    return suite;
}
