#include "tests/gpusim/tests/rig.h"

#include <fcntl.h>
#include <semaphore.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

CUstream zk_rig_stream;

static const char *reports_path;
static sem_t gate;

/* Keeps memory reachable, so that tests need not free it. */
static char *keep(char *memory)
{
    static char *volatile kept[4096];
    static size_t count;
    ck_assert(memory && count < ZK_COUNT_OF(kept));
    return kept[count++] = memory;
}

char *zk_rig_read_file(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY);
    ck_assert_msg(file >= 0 && fstat(file, &status) == 0, "cannot read %s", path);
    char *text = keep(calloc((size_t)status.st_size + 1, 1));
    ck_assert_int_eq(read(file, text, (size_t)status.st_size), status.st_size);
    close(file);
    return text;
}

const char *zk_rig_reports(void)
{
    return reports_path ? zk_rig_read_file(reports_path) : "";
}

/* Only the stream is redirected, so a sanitizer's report still reaches the terminal. */
static void capture_reports(void)
{
    reports_path = zk_test_path(zk_test_temp_dir(), "stderr");
    stderr = fopen(reports_path, "w");
    ck_assert_ptr_nonnull(stderr);
    setvbuf(stderr, NULL, _IONBF, 0);
}

CUcontext zk_rig_open(int ordinal)
{
    if (!reports_path) capture_reports();
    CUcontext context = NULL;
    RIG_OK(cuInit(0));
    RIG_OK(cuDevicePrimaryCtxSetFlags(ordinal, CU_CTX_SCHED_BLOCKING_SYNC));
    RIG_OK(cuDevicePrimaryCtxRetain(&context, ordinal));
    RIG_OK(cuCtxSetCurrent(context));
    RIG_OK(cuStreamCreate(&zk_rig_stream, CU_STREAM_NON_BLOCKING));
    return context;
}

const void *zk_rig_fatbin(void)
{
    return zk_rig_read_file(ZK_RIG_FATBIN);
}

static CUfunction load(const void *image, const char *name)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    RIG_OK(cuModuleLoadData(&module, image));
    RIG_OK(cuModuleGetFunction(&function, module, name));
    return function;
}

CUfunction zk_rig_kernel(const char *name)
{
    return load(zk_rig_fatbin(), name);
}

const char *zk_rig_ptx(const char *body)
{
    char *text = NULL;
    int length = asprintf(&text,
                          ".version 8.0\n.target sm_80\n.address_size 64\n"
                          ".const .align 4 .u32 primes[4] = {2, 3, 5};\n"
                          ".extern .shared .align 16 .b8 dynamic[];\n"
                          ".visible .entry test(.param .u64 pointer) {\n"
                          ".reg .b32 a, b, c, d, tid, lane; .reg .b64 A, B, C, D, data;\n"
                          ".reg .b16 g, h; .reg .pred p, q;\n"
                          "ld.param.u64 data, [pointer]; mov.u32 tid, %%tid.x; mov.u32 lane, %%laneid;\n"
                          "mov.u32 d, 0;\n%s\n"
                          "mad.wide.u32 A, tid, 4, data; st.global.u32 [A], d;\n}\n",
                          body);
    ck_assert_int_gt(length, 0);
    return keep(text);
}

CUfunction zk_rig_ptx_kernel(const char *body)
{
    return load(zk_rig_ptx(body), "test");
}

void zk_rig_assemble(const char *ptx)
{
    const char *folder = zk_test_temp_dir(), *source = zk_test_write_text(folder, "test.ptx", ptx);
    const char *arguments[] = {
        ZK_RIG_NVCC, "-cubin", "-arch=sm_80", source, "-o", zk_test_path(folder, "out"), NULL};
    pid_t child = 0;
    int status = -1;
    ck_assert_int_eq(posix_spawn(&child, ZK_RIG_NVCC, NULL, NULL, (char **)arguments, environ), 0);
    waitpid(child, &status, 0);
    ck_assert_msg(status == 0, "the test's own PTX is not valid");
}

CUdeviceptr zk_rig_upload(const void *bytes, size_t size)
{
    CUdeviceptr pointer = 0;
    RIG_OK(cuMemAlloc(&pointer, size));
    if (bytes) RIG_OK(cuMemcpyHtoDAsync(pointer, bytes, size, zk_rig_stream));
    return pointer;
}

void zk_rig_download(void *bytes, CUdeviceptr from, size_t size)
{
    RIG_OK(cuMemcpyDtoHAsync(bytes, from, size, zk_rig_stream));
    RIG_OK(cuStreamSynchronize(zk_rig_stream));
}

CUresult zk_rig_run(CUfunction kernel, unsigned blocks, unsigned threads, unsigned shared, void **parameters)
{
    CUresult result =
        cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, shared, zk_rig_stream, parameters, NULL);
    return result != CUDA_SUCCESS ? result : cuStreamSynchronize(zk_rig_stream);
}

CUresult zk_rig_run_ptx(const char *body, unsigned threads, uint32_t *results)
{
    CUdeviceptr data = zk_rig_upload(NULL, threads * sizeof *results);
    CUresult result = zk_rig_run(zk_rig_ptx_kernel(body), 1, threads, 64, (void *[]){&data});
    if (result == CUDA_SUCCESS && results) zk_rig_download(results, data, threads * sizeof *results);
    return result;
}

static void wait_at_gate(void *semaphore)
{
    sem_wait(semaphore);
}

void zk_rig_hold_stream(void)
{
    sem_init(&gate, 0, 0);
    RIG_OK(cuLaunchHostFunc(zk_rig_stream, wait_at_gate, &gate));
}

void zk_rig_let_go(void)
{
    sem_post(&gate);
}

uint64_t zk_rig_counter(const char *name)
{
    return zk_gpusim_counter(name, ZK_GPUSIM_ALL_DEVICES, NULL);
}

Suite *zk_rig_suite(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    for (; *tests; tests++) tcase_add_test(all, *tests);
    suite_add_tcase(suite, all);
    return suite;
}
