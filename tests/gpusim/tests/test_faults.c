/* Each injected fault strikes where and when it is asked to. */
#include "tests/gpusim/tests/rig.h"

#include <stdio.h>
#include <unistd.h>

/* Two cards, whose ordinals are their numbers. */
static void inject(const char *faults)
{
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true);
    setenv("GPUSIM_FAULTS", faults, true);
}

static CUresult allocate(size_t size)
{
    CUdeviceptr pointer = 0;
    return cuMemAlloc(&pointer, size);
}

static CUresult launch(void)
{
    return zk_rig_run_ptx("mov.u32 d, 6;", 1, NULL);
}

START_TEST(an_allocation_fails_after_a_count)
{
    inject("alloc:device=1:after=1:count=2");
    zk_rig_open(0);
    for (int i = 0; i < 3; i++) RIG_OK(allocate(1));
    zk_rig_open(1);
    void *pinned = NULL;
    RIG_OK(allocate(1));
    ck_assert_int_eq(allocate(1), CUDA_ERROR_OUT_OF_MEMORY);
    ck_assert_int_eq(cuMemHostAlloc(&pinned, 1, 0), CUDA_ERROR_OUT_OF_MEMORY);
    RIG_OK(allocate(1));
    ck_assert_uint_eq(zk_rig_counter("violations"), 0);
}

START_TEST(a_fault_can_come_round_again)
{
    inject("alloc:after=2:every=3");
    zk_rig_open(0);
    for (int i = 0; i < 9; i++)
        ck_assert_int_eq(allocate(1), i % 3 == 2 ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS);
}

START_TEST(small_memory_runs_out)
{
    inject("");
    setenv("GPUSIM_MEMORY", "1G,1M", true);
    zk_rig_open(1);
    size_t free_bytes = 0, total = 0;
    RIG_OK(allocate(768 << 10));
    RIG_OK(cuMemGetInfo(&free_bytes, &total));
    ck_assert(free_bytes == 256 << 10 && total == 1 << 20);
    ck_assert_int_eq(allocate(free_bytes + 1), CUDA_ERROR_OUT_OF_MEMORY);
    RIG_OK(allocate(free_bytes));
}

START_TEST(a_sticky_error_outlasts_its_context)
{
    inject("sticky:device=0:after=1:code=214,sticky:name=other*");
    CUcontext context = zk_rig_open(0);
    RIG_OK(launch());
    ck_assert_int_eq(launch(), CUDA_ERROR_ECC_UNCORRECTABLE);
    ck_assert_int_eq(allocate(1), CUDA_ERROR_ECC_UNCORRECTABLE);
    RIG_OK(cuDevicePrimaryCtxRelease(0));
    ck_assert_int_eq(cuDevicePrimaryCtxRetain(&context, 0), CUDA_ERROR_ECC_UNCORRECTABLE);
    zk_rig_open(1);
    RIG_OK(launch());
}

START_TEST(a_sticky_error_can_take_every_context)
{
    inject("sticky-all:device=1");
    CUcontext other = zk_rig_open(0);
    RIG_OK(launch());
    zk_rig_open(1);
    ck_assert_int_eq(launch(), CUDA_ERROR_ILLEGAL_ADDRESS);
    RIG_OK(cuCtxSetCurrent(other));
    ck_assert_int_eq(allocate(1), CUDA_ERROR_ILLEGAL_ADDRESS);
}

START_TEST(a_hang_stops_one_card_only)
{
    inject("hang:device=0,hang:device=1:ms=30");
    CUcontext hung = zk_rig_open(0);
    CUstream stream = zk_rig_stream;
    CUdeviceptr data = zk_rig_upload(NULL, 4);
    RIG_OK(cuLaunchKernel(zk_rig_ptx_kernel(""), 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&data}, NULL));
    zk_rig_open(1);
    RIG_OK(launch());
    ck_assert_uint_ge(zk_gpusim_counter("busy_ns", 1, NULL), 30000000);
    RIG_OK(cuCtxSetCurrent(hung));
    ck_assert_int_eq(cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
}

START_TEST(results_go_wrong_after_a_count)
{
    inject("wrong:after=1");
    zk_rig_open(0);
    uint32_t found[9];
    for (unsigned round = 0; round < 3; round++) {
        RIG_OK(zk_rig_run_ptx("mov.u32 d, 6;", 9, found));
        for (size_t i = 0; i < 9; i++) ck_assert_uint_eq(found[i], round > 0 && i % 8 == 0 ? 7 : 6);
    }
}

START_TEST(the_nth_call_fails)
{
    inject("call:after=2,call:name=cuDeviceGet:code=101");
    int count = 0;
    RIG_OK(cuInit(0));
    RIG_OK(cuDeviceGetCount(&count));
    ck_assert_int_eq(cuDeviceGetCount(&count), CUDA_ERROR_UNKNOWN);
    RIG_OK(cuDeviceGetCount(&count));
    ck_assert_int_eq(cuDeviceGet(&count, 0), CUDA_ERROR_INVALID_DEVICE);
    ck_assert_uint_eq(zk_rig_counter("driver_calls"), 5);
}

START_TEST(a_fault_can_spare_later_processes)
{
    const char *folder = zk_test_temp_dir(), *fresh = zk_test_path(folder, "fresh");
    char faults[8192];
    snprintf(faults, sizeof faults, "call:once=%s,call:after=1:once=%s",
             zk_test_write_text(folder, "spent", ""), fresh);
    inject(faults);
    RIG_OK(cuInit(0));
    ck_assert_int_ne(access(fresh, F_OK), 0);
    ck_assert_int_eq(cuInit(0), CUDA_ERROR_UNKNOWN);
    ck_assert_int_eq(access(fresh, F_OK), 0);
}

static const struct {
    const char *driver, *error;
    int version;
} drivers[] = {
    {"11.4", "CUDA_SUCCESS", 11040},
    {"mismatch", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", 13000},
    {"stub", NULL, 0},
};

START_TEST(the_driver_can_be_old_or_broken)
{
    setenv("GPUSIM_DRIVER", drivers[_i].driver, true);
    int version = 0;
    const char *name = NULL;
    CUresult result = cuInit(0);
    cuDriverGetVersion(&version);
    cuGetErrorName(result, &name);
    ck_assert_pstr_eq(name, drivers[_i].error);
    ck_assert_int_eq(version, drivers[_i].version);
    ck_assert_int_eq(result == CUDA_ERROR_STUB_LIBRARY, name == NULL);
}

static const char *const nonsense[][2] = {
    {"GPUSIM_FAULTS", "meltdown"}, {"GPUSIM_FAULTS", "hang:code=1"}, {"GPUSIM_FAULTS", "call:after=x"},
    {"GPUSIM_DEVICES", "33"},      {"GPUSIM_MEMORY", "8GB"},
};

START_TEST(a_setting_that_makes_no_sense_ends_the_process)
{
    setenv(nonsense[_i][0], nonsense[_i][1], true);
    zk_rig_open(0);
}

Suite *zk_test_suite(void)
{
    Suite *suite = zk_rig_suite(
        "faults", (const TTest *[]){an_allocation_fails_after_a_count, a_fault_can_come_round_again,
                                    small_memory_runs_out, a_sticky_error_outlasts_its_context,
                                    a_sticky_error_can_take_every_context, a_hang_stops_one_card_only,
                                    results_go_wrong_after_a_count, the_nth_call_fails,
                                    a_fault_can_spare_later_processes, NULL});
    TCase *settings = tcase_create("settings");
    tcase_add_loop_test(settings, the_driver_can_be_old_or_broken, 0, ZK_COUNT_OF(drivers));
    tcase_add_loop_exit_test(settings, a_setting_that_makes_no_sense_ends_the_process, 70, 0,
                             ZK_COUNT_OF(nonsense));
    suite_add_tcase(suite, settings);
    return suite;
}
