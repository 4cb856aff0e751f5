#include <stdlib.h>

#include "runtime/devices.h"
#include "tests/support/test.h"

static zk_error err;

static const struct {
    zk_device_choice choice;
    const char *message;
} refusals[] = {
    {{.list = ""}, "has \"\", expected cpu or a GPU's number"},
    {{.list = "cpu,"}, "has \"\", expected"},
    {{.list = "cpu,card"}, "has \"card\", expected"},
    {{.list = "-1"}, "has \"-1\", expected"},
    {{.list = "64"}, "from 0 to 63"},
    {{.list = "0 1"}, "has \"0 1\", expected"},
    {{.list = "cpu-and-a-very-long-tail"}, "has \"cpu-and-a-very-long-tail\", expected"},
    {{.list = "\033[2J"}, "has \"\\x1b[2J\", expected"},
    {{.list = "cpu,cpu"}, "\"cpu\" twice"},
    {{.list = "1,gpu1"}, "\"gpu1\" twice"},
    {{.list = "3", .cpu_only = true}, "--cpu-only is set, but the list of devices has GPU 3"},
    {{.cpu_tier = "sse"}, "sse"},
    {{.threads = ZK_MAX_THREADS + 1}, "-t is 1025"},
};

START_TEST(a_bad_choice_is_refused_before_and_when_opening)
{
    zk_devices *devices;
    ZK_ASSERT_FAILS(zk_device_choice_check(&refusals[_i].choice, &err), ZK_E_SETTING, refusals[_i].message);
    ZK_ASSERT_FAILS(zk_devices_open(&devices, &refusals[_i].choice, &err), ZK_E_SETTING,
                    refusals[_i].message);
    ck_assert_ptr_null(devices);
}

START_TEST(the_default_is_the_cpu_and_says_why)
{
    zk_devices *devices;
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_device_choice_check(&(zk_device_choice){0}, &err));
    ck_assert_uint_eq(zk_test_log_count(""), 0);
    ZK_ASSERT_OK(zk_devices_open(&devices, &(zk_device_choice){0}, &err));
    ck_assert_uint_eq(devices->count, 1);
    ck_assert_ptr_eq(devices->workers[0], devices->host.cpu);
    ck_assert_uint_eq(zk_threads_count(devices->host.threads), zk_threads_available());
    ck_assert_uint_eq(zk_test_log_count("using the CPU because "), 1);
    ck_assert_int_ne(devices->no_gpus.status, ZK_OK);
    ZK_ASSERT_LOGGED(devices->no_gpus.message);
    zk_devices_close(devices);
}

START_TEST(a_gpu_that_is_not_there_is_refused)
{
    zk_devices *devices;
    zk_device_choice choice = {.list = "2, 63,cpu"};
    ZK_ASSERT_FAILS(zk_devices_open(&devices, &choice, &err), ZK_E_SETTING, "GPU 2 was asked for, but ");
    ck_assert_int_eq(zk_device_choice_check(&choice, NULL), zk_gpu_check_build(NULL));
}

START_TEST(every_setting_takes_effect)
{
    const uint64_t max_memory = 300 << 20;
    zk_device_choice choice = {.cpu_tier = "portable", .threads = 3, .max_memory = max_memory};
    choice.cpu_only = _i != 0;
    choice.list = _i != 1 ? " CPU " : NULL;
    zk_devices *devices;
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_devices_open(&devices, &choice, &err));
    ck_assert_uint_eq(devices->count, 1);
    const zk_device_info *info = zk_device_describe(devices->workers[0]);
    ck_assert_str_eq(info->tier, "portable");
    ck_assert_uint_le(info->memory->limit, max_memory);
    ck_assert_uint_eq(zk_threads_count(devices->host.threads), 3);
    ZK_ASSERT_LOGGED("because it was asked for");
    ZK_ASSERT_LOGGED("tier portable, 3 threads");
    zk_devices_close(devices);
}

Suite *zk_test_suite(void)
{
    setenv("CUDA_VISIBLE_DEVICES", "-1", true); /* tests/cuda_driver has the cases with cards */
    Suite *suite = suite_create("device choice");
    TCase *tcase = tcase_create("device choice");
    tcase_add_loop_test(tcase, a_bad_choice_is_refused_before_and_when_opening, 0, ZK_COUNT_OF(refusals));
    tcase_add_test(tcase, the_default_is_the_cpu_and_says_why);
    tcase_add_test(tcase, a_gpu_that_is_not_there_is_refused);
    tcase_add_loop_test(tcase, every_setting_takes_effect, 0, 3);
    suite_add_tcase(suite, tcase);
    return suite;
}
