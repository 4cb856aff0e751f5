/* Devices, contexts, images, streams and events, and the files that the simulator writes. */
#include "tests/gpusim/tests/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The PCI bus of each visible device, by ordinal, and its SM count, which tells the settings apart. */
static const struct {
    const char *visible, *order, *expected;
} numberings[] = {
    {NULL, NULL, "04/20 07/30 01/10 "}, {NULL, "PCI_BUS_ID", "01/10 04/20 07/30 "},
    {"2,0", NULL, "01/10 04/20 "},      {"1,7,0", "PCI_BUS_ID", "04/20 "},
    {"GPU-aff4", NULL, "01/10 "},       {"", NULL, ""},
};

START_TEST(devices_are_numbered_as_cuda_does)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_SMS", "10,20,30", true);
    unsetenv("CUDA_VISIBLE_DEVICES");
    unsetenv("CUDA_DEVICE_ORDER");
    if (numberings[_i].visible) setenv("CUDA_VISIBLE_DEVICES", numberings[_i].visible, true);
    if (numberings[_i].order) setenv("CUDA_DEVICE_ORDER", numberings[_i].order, true);
    ck_assert_int_eq(cuInit(0), *numberings[_i].expected ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE);
    int count = 0, sms = 0;
    char found[64] = "", text[32];
    if (*numberings[_i].expected) RIG_OK(cuDeviceGetCount(&count));
    for (int i = 0; i < count; i++) {
        RIG_OK(cuDeviceGetName(text, sizeof text, i));
        ck_assert_str_eq(text, "Simulated GPU");
        RIG_OK(cuDeviceGetPCIBusId(text, sizeof text, i));
        RIG_OK(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, i));
        sprintf(found + strlen(found), "%.2s/%d ", text + strlen("0000:"), sms);
    }
    ck_assert_str_eq(found, numberings[_i].expected);
}

/* The fatbin has machine code for 8.0 and PTX for 8.0, from CUDA 12 or 13. */
static const struct {
    const char *capability, *driver;
    CUresult result;
} pairings[] = {
    {"8.0", "13.0", 0},
    {"8.9", "13.0", 0},
    {"9.0", "14.0", 0},
    {"7.5", "14.0", 209},
    {"8.6", "11.8", 222},
    {"8.6", "12.0", CUDA_VERSION < 13000 ? 0 : 222},
    {"9.0", "12.0", CUDA_VERSION == 12000 ? 0 : 222},
};

START_TEST(an_image_must_fit_the_card_and_the_driver)
{
    setenv("GPUSIM_CAPABILITY", pairings[_i].capability, true);
    setenv("GPUSIM_DRIVER", pairings[_i].driver, true);
    zk_rig_open(0);
    CUmodule module = NULL;
    ck_assert_int_eq(cuModuleLoadData(&module, zk_rig_fatbin()), pairings[_i].result);
}

START_TEST(bad_ptx_is_refused_at_load)
{
    zk_rig_open(0);
    CUmodule module = NULL;
    RIG_REFUSED(cuModuleLoadData(&module, "hello"), 218, "expected .version, found 'hello'");
    RIG_REFUSED(cuModuleLoadData(&module, zk_rig_ptx(".tex .u32 t;")), 218, "found '.tex'");
    RIG_REFUSED(cuModuleLoadData(&module, zk_rig_ptx("mov.b32 a, 0d3ff0000000000000;")), 218,
                "found '0d3ff0000000000000'");
    char *cut = (char *)zk_rig_ptx("ld.global.v2.u32 {a, b}, [data+8];");
    for (size_t length = strlen(cut) - 2; length > 200; length--) {
        cut[length] = '\0';
        ck_assert_int_eq(cuModuleLoadData(&module, cut), CUDA_ERROR_INVALID_PTX);
    }
}

static void *ask_for_memory(void *result)
{
    size_t free_bytes = 0;
    *(CUresult *)result = cuMemGetInfo(&free_bytes, NULL);
    return NULL;
}

static void ask_in_callback(void *result)
{
    ask_for_memory(result);
}

START_TEST(a_context_is_current_in_one_thread)
{
    CUcontext context = zk_rig_open(0), popped = NULL;
    CUresult result = CUDA_SUCCESS;
    pthread_t thread;
    pthread_create(&thread, NULL, ask_for_memory, &result);
    pthread_join(thread, NULL);
    RIG_REFUSED(result, CUDA_ERROR_INVALID_CONTEXT, "no current context");
    RIG_OK(cuLaunchHostFunc(zk_rig_stream, ask_in_callback, &result));
    RIG_OK(cuStreamSynchronize(zk_rig_stream));
    RIG_REFUSED(result, CUDA_ERROR_NOT_PERMITTED, "from a host function");

    RIG_OK(cuCtxPushCurrent(context));
    RIG_OK(cuCtxPopCurrent(&popped));
    ck_assert_ptr_eq(popped, context);
    zk_rig_upload(NULL, 1);
    RIG_OK(cuDevicePrimaryCtxRelease(0));
    RIG_REFUSED(cuStreamQuery(zk_rig_stream), CUDA_ERROR_CONTEXT_IS_DESTROYED, "released");
    ck_assert_uint_eq(zk_rig_counter("leaks"), 2);
    ck_assert_uint_eq(zk_rig_counter("memory_used"), 0);
}

START_TEST(a_fork_after_initialisation_has_no_driver)
{
    zk_rig_open(0);
    if (fork() == 0) _exit((int)cuInit(0));
    int status = 0;
    wait(&status);
    ck_assert_int_eq(WEXITSTATUS(status), CUDA_ERROR_NOT_INITIALIZED);
}

START_TEST(a_pinned_source_is_read_when_the_copy_runs)
{
    zk_rig_open(0);
    CUdeviceptr device = zk_rig_upload(NULL, 1);
    char *pinned = NULL, found = 0;
    RIG_OK(cuMemHostAlloc((void **)&pinned, 1, CU_MEMHOSTALLOC_PORTABLE));
    *pinned = 'a';
    zk_rig_hold_stream();
    RIG_OK(cuMemcpyHtoDAsync(device, pinned, 1, zk_rig_stream));
    *pinned = 'b';
    zk_rig_let_go();
    zk_rig_download(&found, device, 1);
    ck_assert_int_eq(found, 'b');
    ck_assert_uint_eq(zk_rig_counter("pageable_copies"), 1);
}

START_TEST(rows_are_copied_and_set)
{
    zk_rig_open(0);
    CUdeviceptr device = zk_rig_upload("............", 13);
    CUDA_MEMCPY2D rows = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = "abcdefghi",
                          .srcPitch = 3,
                          .srcXInBytes = 1,
                          .srcY = 1,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = device,
                          .dstPitch = 4,
                          .WidthInBytes = 2,
                          .Height = 2};
    RIG_OK(cuMemcpy2DAsync(&rows, zk_rig_stream));
    RIG_OK(cuMemsetD2D8Async(device + 3, 4, '|', 1, 2, zk_rig_stream));
    RIG_OK(cuMemsetD16Async(device + 8, 'x' | 'y' << 8, 2, zk_rig_stream));
    RIG_OK(cuMemcpyDtoDAsync(device + 6, device, 1, zk_rig_stream));
    char found[13];
    zk_rig_download(found, device, sizeof found);
    ck_assert_str_eq(found, "ef.|hie|xyxy");
}

START_TEST(an_event_follows_its_stream)
{
    setenv("GPUSIM_DELAY_MS", "20", true);
    zk_rig_open(0);
    CUevent start = NULL, end = NULL;
    CUdeviceptr data = zk_rig_upload(NULL, 4);
    float milliseconds = 0;
    RIG_OK(cuEventCreate(&start, CU_EVENT_DEFAULT));
    RIG_OK(cuEventCreate(&end, CU_EVENT_BLOCKING_SYNC));
    RIG_OK(cuEventQuery(end));
    zk_rig_hold_stream();
    RIG_OK(cuEventRecord(start, zk_rig_stream));
    RIG_OK(
        cuLaunchKernel(zk_rig_ptx_kernel(""), 1, 1, 1, 1, 1, 1, 0, zk_rig_stream, (void *[]){&data}, NULL));
    RIG_OK(cuEventRecord(end, zk_rig_stream));
    ck_assert_int_eq(cuEventQuery(end), CUDA_ERROR_NOT_READY);
    ck_assert_int_eq(cuStreamQuery(zk_rig_stream), CUDA_ERROR_NOT_READY);
    ck_assert_int_eq(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
    zk_rig_let_go();
    RIG_OK(cuEventSynchronize(end));
    RIG_OK(cuEventElapsedTime(&milliseconds, start, end));
    ck_assert_float_eq(milliseconds, 20);
    ck_assert_uint_eq(zk_rig_counter("spinning_waits"), 0);
    RIG_OK(cuEventSynchronize(start));
    ck_assert_uint_eq(zk_rig_counter("spinning_waits"), 1);
}

/* One stream writes and another reads. Returns how often the reader came first. */
static unsigned count_stale_reads(bool with_wait)
{
    CUdeviceptr word = zk_rig_upload(NULL, 4);
    CUstream writer = NULL;
    CUevent written = NULL;
    uint32_t *found = NULL, stale = 0;
    RIG_OK(cuStreamCreate(&writer, CU_STREAM_NON_BLOCKING));
    RIG_OK(cuEventCreate(&written, CU_EVENT_DISABLE_TIMING));
    RIG_OK(cuMemAllocHost((void **)&found, 4));
    for (uint32_t round = 0; round < 200; round++) {
        CUresult result = cuMemsetD32Async(word, round, 1, writer) | cuEventRecord(written, writer);
        if (with_wait) result |= cuStreamWaitEvent(zk_rig_stream, written, 0);
        zk_rig_download(found, word, 4);
        RIG_OK(result | cuStreamSynchronize(writer));
        stale += *found != round;
    }
    return stale;
}

START_TEST(a_missing_event_wait_is_caught)
{
    zk_rig_open(0);
    ck_assert_uint_eq(count_stale_reads(true), 0);
    ck_assert_uint_gt(count_stale_reads(false), 0);
}

START_TEST(streams_can_run_oldest_first)
{
    setenv("GPUSIM_STREAM_ORDER", "oldest", true);
    zk_rig_open(0);
    ck_assert_uint_eq(count_stale_reads(false), 0);
}

START_TEST(a_stream_waits_for_another_device)
{
    setenv("GPUSIM_DEVICES", "2", true);
    CUevent event = NULL;
    zk_rig_open(0);
    RIG_OK(cuEventCreate(&event, 0));
    zk_rig_hold_stream();
    RIG_OK(cuEventRecord(event, zk_rig_stream));
    zk_rig_open(1);
    RIG_OK(zk_rig_run_ptx("", 1, NULL));
    RIG_OK(cuStreamWaitEvent(zk_rig_stream, event, 0));
    usleep(5000);
    ck_assert_int_eq(cuStreamQuery(zk_rig_stream), CUDA_ERROR_NOT_READY);
    zk_rig_let_go();
    RIG_OK(cuStreamSynchronize(zk_rig_stream));
}

static uint64_t number_after(const char *text, const char *key)
{
    ZK_ASSERT_CONTAINS(text, key);
    return strtoull(strstr(text, key) + strlen(key), NULL, 10);
}

START_TEST(counters_and_trace_are_written)
{
    const char *folder = zk_test_temp_dir();
    setenv("GPUSIM_COUNTERS", zk_test_path(folder, "counters"), true);
    setenv("GPUSIM_TRACE", zk_test_path(folder, "trace"), true);
    if (fork() == 0) {
        zk_rig_open(0);
        exit((int)zk_rig_run_ptx("", 8, (uint32_t[8]){0}));
    }
    wait(NULL);
    const char *counters = zk_rig_read_file(zk_test_path(folder, "counters"));
    ck_assert_uint_eq(number_after(counters, "\"allocations\":"), 1);
    ZK_ASSERT_CONTAINS(counters, "\"device\":0,\"kernel\":\"test\",\"launches\":1,\"threads\":8,");
    ZK_ASSERT_CONTAINS(counters, "\"lane_balance\":0.2500}");
    const char *trace = zk_rig_read_file(zk_test_path(folder, "trace"));
    ZK_ASSERT_CONTAINS(trace, "\"device\":0,\"stream\":0,\"kind\":\"kernel\",\"name\":\"test\"");
    ZK_ASSERT_CONTAINS(trace, "\"bytes\":32}");
    ck_assert_uint_le(number_after(trace, "\"queued\":"), number_after(trace, "\"began\":"));
    ck_assert_uint_lt(number_after(trace, "\"began\":"), number_after(trace, "\"ended\":"));
}

Suite *zk_test_suite(void)
{
    Suite *suite = zk_rig_suite(
        "driver", (const TTest *[]){bad_ptx_is_refused_at_load, a_context_is_current_in_one_thread,
                                    a_fork_after_initialisation_has_no_driver,
                                    a_pinned_source_is_read_when_the_copy_runs, rows_are_copied_and_set,
                                    an_event_follows_its_stream, a_missing_event_wait_is_caught,
                                    streams_can_run_oldest_first, a_stream_waits_for_another_device,
                                    counters_and_trace_are_written, NULL});
    TCase *rigs = tcase_create("rigs");
    tcase_add_loop_test(rigs, devices_are_numbered_as_cuda_does, 0, ZK_COUNT_OF(numberings));
    tcase_add_loop_test(rigs, an_image_must_fit_the_card_and_the_driver, 0, ZK_COUNT_OF(pairings));
    suite_add_tcase(suite, rigs);
    return suite;
}
