/* What the program shows of its cards. */
#include <stdlib.h>

#include "tests/worker/process.h"

static zk_process zkrig;

START_TEST(devices_lists_cards_usable_or_not)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_CAPABILITY", "6.1,8.6", true);
    setenv("GPUSIM_FAULTS", "wrong:device=2", true);
    zk_process_run(&zkrig, WORDS("devices"), 0);
    ZK_ASSERT_CONTAINS(zkrig.out, "\ngpu0    sm_61 ");
    ZK_ASSERT_CONTAINS(zkrig.out, "Simulated GPU at 0000:01:00.0 (cannot be used)\ngpu1    sm_86 ");
    ZK_ASSERT_CONTAINS(zkrig.out, "Simulated GPU at 0000:04:00.0\n");
    ZK_ASSERT_CONTAINS(zkrig.out, "\ngpu0: Simulated GPU has compute capability 6.1");
    ZK_ASSERT_CONTAINS(zkrig.out, "\ngpu2: it failed its known-answer test");
}

START_TEST(devices_says_why_there_is_no_gpu)
{
    setenv("GPUSIM_DRIVER", "11.4", true);
    zk_process_run(&zkrig, WORDS("devices"), 0);
    ZK_ASSERT_CONTAINS(zkrig.out, "\nNo GPU: the NVIDIA driver supports CUDA 11.4");
}

START_TEST(an_unusable_gpu_that_was_named_is_a_wrong_setting)
{
    setenv("GPUSIM_CAPABILITY", "6.1", true);
    zk_process_run(&zkrig, WORDS("bench", "-d", "0,cpu"), 2);
    ZK_ASSERT_CONTAINS(zkrig.log, "GPU 0 was asked for, but it cannot be used: gpu0: ");
}

START_TEST(selftest_reports_a_wrong_card_rather_than_leaving_it_out)
{
    setenv("GPUSIM_FAULTS", "wrong", true);
    zk_process_run(&zkrig, WORDS("selftest", "--cpu-tier", "portable"), 1);
    ZK_ASSERT_CONTAINS(zkrig.out, "FAILED  gpu0 ");
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("GPUs in the program");
    TCase *tcase = tcase_create("program");
    tcase_add_test(tcase, devices_lists_cards_usable_or_not);
    tcase_add_test(tcase, devices_says_why_there_is_no_gpu);
    tcase_add_test(tcase, an_unusable_gpu_that_was_named_is_a_wrong_setting);
    tcase_add_test(tcase, selftest_reports_a_wrong_card_rather_than_leaving_it_out);
    suite_add_tcase(suite, tcase);
    return suite;
}
