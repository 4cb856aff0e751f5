/* `zkrig bench boojum-commit`, on devices that stand in for cards and run their streams in any order. */
#include "lib/commit_bench.h"
#include "proofs/boojum/practice.h"
#include "proofs/boojum/stage.h"
#include "tests/scheduler/rig.h"

START_TEST(the_devices_share_out_the_blocks_and_a_failure_ends_it)
{
    zk_error err;
    zk_bench_report report;
    zk_test_rig *rig = zk_test_rig_open(1 + _i, false, 2);
    const zk_bench_settings bench = {&zk_boojum_workload, .options = {.log_n = 4, .columns = 19}};
    ZK_ASSERT_OK(zk_bench_boojum(&report, &bench, rig->executor, &err));
    ck_assert_uint_eq(report.devices[0].checked + report.devices[1].checked, 6);
    ck_assert_double_gt(report.rate, 0);

    zk_deferred_fail_after(rig->devices[0], 4);
    ZK_ASSERT_FAILS(zk_bench_boojum(&report, &bench, rig->executor, &err), ZK_E_DEVICE, "injected a fault");
    zk_test_rig_close(rig);
}
END_TEST

START_TEST(the_check_refuses_a_wrong_row_or_path)
{
    zk_error err;
    zk_boojum_practice practice;
    zk_test_rig *rig = zk_test_rig_open(0, true, 2);
    ZK_ASSERT_OK(zk_boojum_practice_open(&practice, 5, 3, rig->host.cpu, &err));
    const zk_boojum_commitment commitment = {practice.shape, .memory = practice.memory};
    ZK_ASSERT_OK(zk_boojum_commit(rig->executor, &commitment, &err));
    practice.memory.blocks[5][1] ^= 1;
    practice.memory.tree[3].word[0] ^= 1;
    ck_assert(zk_boojum_practice_has_leaf(&practice, 32));
    ck_assert(!zk_boojum_practice_has_leaf(&practice, 33));
    ck_assert(!zk_boojum_practice_has_leaf(&practice, 2));
    zk_boojum_practice_close(&practice);
    zk_test_rig_close(rig);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("boojum_bench");
    TCase *tcase = tcase_create("bench");
    tcase_set_timeout(tcase, 120);
    tcase_add_loop_test(tcase, the_devices_share_out_the_blocks_and_a_failure_ends_it, 0, 2);
    tcase_add_test(tcase, the_check_refuses_a_wrong_row_or_path);
    suite_add_tcase(suite, tcase);
    return suite;
}
