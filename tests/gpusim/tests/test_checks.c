/* Mistakes in kernels, launches and the use of memory, each of which the simulator must catch. */
#include "tests/gpusim/tests/rig.h"

#include <signal.h>

#define LDMATRIX "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a, b, c, d}, "

static const struct {
    const char *ptx;
    CUresult error;
    const char *report;
} mistakes[] = {
    {"ld.global.u32 d, [data+128];", 700, "4 bytes at offset 128 are outside an allocation of 128"},
    {"st.global.u8 [data+-1], d;", 700, "1 bytes at offset -1 are outside"},
    {"mov.u64 A, 0; ld.u32 d, [A];", 700, "not an address in device memory"},
    {"mov.b64 {a, b}, data; add.u32 a, a, 256; mov.b64 A, {a, b}; ld.u32 d, [A+-256];", 700, "ld.u32: "},
    {"ld.global.v4.u32 {a, b, c, d}, [data+8];", 716, "not aligned to 16"},
    {".shared .u32 s[4]; .shared .u32 t[4]; st.shared.u32 [t], d; ld.shared.u32 d, [s+16];", 700,
     "variable s"},
    {".shared .u32 s[4]; mov.u32 a, s; ld.shared.u32 d, [a+-4];", 700,
     "offset -4 are outside the 16 of shared"},
    {".shared .u32 s[4]; ld.shared.u64 D, [s];", 716, "not aligned to 8"},
    {"ld.shared.u32 d, [dynamic+64];", 700, "outside the 64 of shared variable dynamic"},
    {".local .u32 l[2]; st.local.u32 [l+8], d;", 700, "local variable l"},
    {"ld.const.u32 d, [primes+16];", 700, "constant variable primes"},
    {"ld.param.u64 D, [pointer+8];", 700, "parameter variable pointer"},
    {"cvta.const.u64 A, primes; st.u32 [A], d;", 717, "not allowed in constant memory"},
    {"mov.u64 A, dynamic; ld.local.u32 d, [A];", 700, "not an address in local memory"},
    {"setp.eq.u32 p, tid, 3; @p trap;", 719, "thread (3,0,0), PTX line 11: trap"},
    {"setp.eq.u32 p, tid, 3; @p exit; shfl.sync.idx.b32 d, tid, 3, 31, -1;", 715, "reads lane 3"},
    {"bar.warp.sync 0xffff;", 715, "own lane is not in the mask"},
    {"setp.eq.u32 p, tid, 3; @p bar.sync 0; @!p bar.sync 0;", 715, "at another barrier"},
    {"setp.eq.u32 p, tid, 3; @p exit; " LDMATRIX "[dynamic];", 715, "lane 3 has exited or is elsewhere"},
    {"setp.eq.u32 p, tid, 3; @p " LDMATRIX "[dynamic]; @!p " LDMATRIX "[dynamic];", 715,
     "lane 3 has exited or"},
    {LDMATRIX "[dynamic+8];", 716, "not aligned to 16"},
    {LDMATRIX "[dynamic+64];", 700, "outside the 64 of shared variable dynamic"},
    {"bar.sync 16;", 715, "expected 0 to 15"},
    {"setp.eq.u32 p, tid, 3; @p bar.sync 0; @!p bar.warp.sync -1;", 702, "deadlock"},
    {"L: ld.volatile.global.u32 a, [data]; bra L;", 702, "polls without end"},
    {"add.f32 d, a, b;", 218, "add.f32: the simulator does not know this opcode"},
    {"dp4a.u32.u32 d, a, b, c;", 218, "dp4a.u32.u32: the simulator does not know"},
    {"ld.global.mmio.u32 d, [data];", 218, "ld.global.mmio.u32: the simulator does not know"},
    {"add.u32 d, a;", 218, "2 operands, expected 3"},
    {"mov.u32 d, %clock;", 218, "unknown operand %clock"},
    {"mov.u32 nowhere, 1;", 218, "nowhere is not a declared register"},
    {"bra nowhere;", 218, "unknown label nowhere"},
    {"call.uni vprintf, ();", 218, "cannot call vprintf"},
    {"call.uni test, ();", 218, "test is recursive"},
};

START_TEST(a_faulty_kernel_is_stopped_and_named)
{
    zk_rig_open(0);
    RIG_REFUSED(zk_rig_run_ptx(mistakes[_i].ptx, 32, NULL), mistakes[_i].error, mistakes[_i].report);
    ck_assert_uint_eq(zk_rig_counter("violations"), 1);
    bool is_sticky = mistakes[_i].error != CUDA_ERROR_INVALID_PTX;
    ck_assert_int_eq(cuStreamQuery(zk_rig_stream), is_sticky ? mistakes[_i].error : CUDA_SUCCESS);
}

static CUresult fill(CUdeviceptr words, unsigned last, unsigned value)
{
    return zk_rig_run(zk_rig_kernel("fill_up_to"), 2, 64, 0, (void *[]){&words, &last, &value});
}

START_TEST(an_index_off_by_one_is_caught)
{
    zk_rig_open(0);
    CUdeviceptr words = zk_rig_upload(NULL, 100 * 4);
    zk_rig_upload(NULL, 4096);
    RIG_OK(fill(words, 99, 1));
    RIG_REFUSED(fill(words, 100, 1), 700, "kernel fill_up_to, block (1,0,0), thread (36,0,0)");
}

START_TEST(an_assertion_fails_the_launch)
{
    zk_rig_open(0);
    RIG_REFUSED(fill(zk_rig_upload(NULL, 4), 0, 0), CUDA_ERROR_ASSERT, "an assertion failed");
}

START_TEST(whatever_is_new_holds_junk)
{
    static const char *const readers[] = {
        "mad.wide.u32 A, tid, 4, data; ld.global.u32 d, [A];",
        ".shared .u32 s[32]; mov.u32 a, s; mad.lo.u32 a, tid, 4, a; ld.shared.u32 d, [a];",
        ".local .u32 l; ld.local.u32 d, [l]; st.local.u32 [l], 0;",
        "mov.u32 d, c; mov.u32 c, 0;",
        "addc.u32 d, 0, 0;",
    };
    zk_rig_open(0);
    for (size_t i = 0; i < ZK_COUNT_OF(readers); i++) {
        uint32_t found[32], changes = 0;
        RIG_OK(zk_rig_run_ptx(readers[i], 32, found));
        for (size_t k = 1; k < 32; k++) changes += found[k] != found[k - 1];
        ck_assert_msg(changes > 4, "%s read no junk", readers[i]);
    }
}

START_TEST(memory_belongs_to_one_context)
{
    setenv("GPUSIM_DEVICES", "2", true);
    zk_rig_open(0);
    CUdeviceptr foreign = zk_rig_upload(NULL, 4);
    CUstream foreign_stream = zk_rig_stream;
    CUfunction foreign_kernel = zk_rig_ptx_kernel("");
    zk_rig_open(1);
    RIG_REFUSED(cuMemsetD8Async(foreign, 0, 4, zk_rig_stream), 1, "the memory belongs to device 1");
    RIG_REFUSED(cuMemFree(foreign), 1, "not a live allocation of this context");
    RIG_REFUSED(cuStreamQuery(foreign_stream), 400, "the stream belongs to device 1");
    RIG_REFUSED(zk_rig_run(foreign_kernel, 1, 1, 0, NULL), 400, "the function belongs to device 1");
    RIG_REFUSED(fill(foreign, 0, 1), 700, "st.global.u32: the memory belongs to device 1");
}

START_TEST(memory_in_use_cannot_be_freed)
{
    zk_rig_open(0);
    CUdeviceptr copied = zk_rig_upload(NULL, 8), written = zk_rig_upload(NULL, 8), inside = written + 4;
    void *pinned = NULL;
    RIG_OK(cuMemHostAlloc(&pinned, 8, 0));
    CUfunction kernel = zk_rig_ptx_kernel("");
    zk_rig_hold_stream();
    RIG_OK(cuMemcpyHtoDAsync(copied, pinned, 8, zk_rig_stream));
    RIG_OK(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, zk_rig_stream, (void *[]){&inside}, NULL));
    RIG_REFUSED(cuMemFree(copied), 401, "cuMemFree_v2: the memory is still in use by cuMemcpyHtoDAsync");
    RIG_REFUSED(cuMemFreeHost(pinned), 401, "cuMemFreeHost: the memory is still in use");
    RIG_REFUSED(cuMemFree(written), 401, "still in use by test");
    zk_rig_let_go();
    RIG_OK(cuStreamSynchronize(zk_rig_stream));
    RIG_OK(cuMemFreeHost(pinned));
    RIG_OK(cuMemFree(written));
    RIG_REFUSED(cuMemFree(written), 1, "not a live allocation");
    RIG_REFUSED(fill(written, 0, 1), 700, "the memory has been freed");
}

START_TEST(copies_are_checked)
{
    zk_rig_open(0);
    CUdeviceptr device = zk_rig_upload(NULL, 64);
    char *pinned = NULL;
    RIG_OK(cuMemHostAlloc((void **)&pinned, 32, 0));
    RIG_REFUSED(cuMemcpyHtoDAsync(device + 40, pinned, 32, zk_rig_stream), 1, "outside an allocation of 64");
    RIG_REFUSED(cuMemcpyDtoHAsync(pinned + 1, device, 32, zk_rig_stream), 1, "outside a pinned block of 32");
    RIG_REFUSED(cuMemcpyDtoDAsync(device, device + 8, 9, zk_rig_stream), 1, "overlap");
    RIG_REFUSED(cuMemsetD32Async(device + 2, 0, 1, zk_rig_stream), 1, "not aligned to 4");
    RIG_REFUSED(cuMemsetD2D8Async(device, 4, 0, 8, 2, zk_rig_stream), 1, "a pitch of 4");
    RIG_REFUSED(cuMemsetD2D8Async(device, 60, 0, 8, 2, zk_rig_stream), 1, "68 bytes at offset 0");
}

START_TEST(the_host_cannot_follow_a_device_pointer)
{
    zk_rig_open(0);
    CUdeviceptr device = zk_rig_upload(NULL, 4);
    volatile char *pointer = NULL;
    memcpy(&pointer, &device, sizeof device);
    signal(SIGSEGV, SIG_DFL); /* in place of a sanitizer's handler */
    *pointer = 0;
}

START_TEST(the_null_stream_and_device_wide_waits_are_refused)
{
    zk_rig_open(0);
    CUdeviceptr device = zk_rig_upload(NULL, 4);
    CUstream stream = NULL;
    RIG_REFUSED(cuMemsetD8Async(device, 0, 4, NULL), 400, "the null stream is not allowed");
    RIG_REFUSED(cuMemcpyHtoD(device, "abc", 4), 800, "use the Async form");
    RIG_REFUSED(cuCtxSynchronize(), 800, "a device-wide wait");
    RIG_REFUSED(cuStreamCreate(&stream, 0), 1, "use CU_STREAM_NON_BLOCKING");
    RIG_OK(cuStreamDestroy(zk_rig_stream));
    RIG_REFUSED(cuStreamQuery(zk_rig_stream), 400, "the stream has been destroyed");
    ck_assert_uint_eq(zk_rig_counter("violations"), 5);
}

START_TEST(launch_limits_hold)
{
    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(NULL, 4096);
    void *parameters[] = {&data};
    CUfunction kernel = zk_rig_ptx_kernel("");
    RIG_REFUSED(zk_rig_run(kernel, 0, 1, 0, parameters), 1, "a grid of 0x1x1");
    RIG_REFUSED(zk_rig_run(kernel, 1, 1025, 0, parameters), 1, "blocks of 1025x1x1");
    RIG_REFUSED(cuLaunchKernel(kernel, 1, 65536, 1, 1, 1, 1, 0, zk_rig_stream, parameters, NULL), 1,
                "1x65536x1");
    RIG_REFUSED(zk_rig_run(kernel, 1, 1, 0, NULL), 1, "NULL");
    RIG_REFUSED(zk_rig_run(zk_rig_kernel("count_bytes"), 1, 129, 0, NULL), 1, "launch bounds of 128");
}

static const struct {
    const char *capability;
    int shared_kb;                       /* the most for a block */
    int blocks_of_32_kb, blocks_of_none; /* on a multiprocessor, of one warp each */
} architectures[] = {{"7.0", 96, 3, 32}, {"7.5", 64, 2, 16},  {"8.0", 163, 4, 32},  {"8.6", 99, 3, 16},
                     {"8.9", 99, 3, 24}, {"9.0", 227, 6, 32}, {"10.0", 227, 6, 32}, {"12.0", 99, 3, 24}};

START_TEST(shared_memory_follows_the_architecture)
{
    setenv("GPUSIM_CAPABILITY", architectures[_i].capability, true);
    zk_rig_open(0);
    CUmodule module;
    CUfunction kernel;
    RIG_OK(cuModuleLoadData(
        &module, ".version 8.0\n.target sm_70\n.address_size 64\n.visible .entry idle() { ret; }"));
    RIG_OK(cuModuleGetFunction(&kernel, module, "idle"));
    const int most = architectures[_i].shared_kb << 10;
    const CUfunction_attribute most_shared = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    RIG_OK(zk_rig_run(kernel, 1, 1024, 48 << 10, NULL));
    RIG_REFUSED(zk_rig_run(kernel, 1, 1, (48 << 10) + 1, NULL), 1, "needs cuFuncSetAttribute");
    RIG_REFUSED(cuFuncSetAttribute(kernel, most_shared, most + 1), 1, "can have");
    RIG_OK(cuFuncSetAttribute(kernel, most_shared, most));
    RIG_OK(zk_rig_run(kernel, 1, 1, (unsigned)most, NULL));
    ck_assert_int_eq(zk_rig_run(kernel, 1, 1, (unsigned)most + 1, NULL), 1);

    int blocks = 0;
    RIG_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, 32 << 10));
    ck_assert_int_eq(blocks, architectures[_i].blocks_of_32_kb);
    RIG_OK(cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, 0));
    ck_assert_int_eq(blocks, architectures[_i].blocks_of_none);
}

START_TEST(registers_come_from_the_machine_code)
{
    zk_rig_open(0);
    int light = 0, heavy = 0, threads = 0;
    CUfunction kernel = zk_rig_kernel("hoard_registers");
    RIG_OK(cuFuncGetAttribute(&light, CU_FUNC_ATTRIBUTE_NUM_REGS, zk_rig_kernel("copy_far")));
    RIG_OK(cuFuncGetAttribute(&heavy, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel));
    RIG_OK(cuFuncGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel));
    ck_assert(light < 20 && heavy > 96 && heavy <= 128);
    ck_assert_int_eq(threads, 512);
    RIG_REFUSED(zk_rig_run(kernel, 1, 513, 0, NULL), 701, "at most 512 fit");
}

Suite *zk_test_suite(void)
{
    Suite *suite = zk_rig_suite(
        "checks", (const TTest *[]){an_index_off_by_one_is_caught, an_assertion_fails_the_launch,
                                    whatever_is_new_holds_junk, memory_belongs_to_one_context,
                                    memory_in_use_cannot_be_freed, copies_are_checked,
                                    the_null_stream_and_device_wide_waits_are_refused, launch_limits_hold,
                                    registers_come_from_the_machine_code, NULL});
    TCase *kernels = tcase_create("mistakes");
    tcase_add_loop_test(kernels, a_faulty_kernel_is_stopped_and_named, 0, ZK_COUNT_OF(mistakes));
    tcase_add_loop_test(kernels, shared_memory_follows_the_architecture, 0, ZK_COUNT_OF(architectures));
    tcase_add_test_raise_signal(kernels, the_host_cannot_follow_a_device_pointer, SIGSEGV);
    suite_add_tcase(suite, kernels);
    return suite;
}
