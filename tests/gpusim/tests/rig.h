/* What the simulator's tests share. Each test is a process, so it may set GPUSIM_ variables before its
 * first driver call. */
#pragma once

#include "core/sys/compiler.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#define RIG_OK(call) ck_assert_msg((call) == CUDA_SUCCESS, "%s failed: %s", #call, zk_rig_reports())

/* The call fails with this code, and the simulator has reported this text. */
#define RIG_REFUSED(call, code, text)               \
    do {                                            \
        ck_assert_int_eq(call, code);               \
        ZK_ASSERT_CONTAINS(zk_rig_reports(), text); \
    } while (0)

/* The stream that the functions below use. */
extern CUstream zk_rig_stream;

/* Makes a device's context current and gives it a new zk_rig_stream. */
CUcontext zk_rig_open(int ordinal);

/* Everything written to stderr since the first zk_rig_open. */
const char *zk_rig_reports(void);

/* Lasts as long as the process. */
char *zk_rig_read_file(const char *path);

/* kernels.cu, as a fatbin, and one of its kernels. */
const void *zk_rig_fatbin(void);
CUfunction zk_rig_kernel(const char *name);

/* A kernel `test(data)` around a body of PTX. It declares 32-bit a, b, c, d, tid and lane; 64-bit A, B, C,
 * D and data; 16-bit g, h; and predicates p, q. If the body runs to its end, each thread stores d, which
 * starts as 0, at word tid of the data. */
const char *zk_rig_ptx(const char *body);
CUfunction zk_rig_ptx_kernel(const char *body);

/* Fails unless NVIDIA's assembler accepts the text. */
void zk_rig_assemble(const char *ptx);

/* New device memory, with these bytes unless they are NULL. */
CUdeviceptr zk_rig_upload(const void *bytes, size_t size);
void zk_rig_download(void *bytes, CUdeviceptr from, size_t size);

/* Launches on zk_rig_stream and waits. Gives the first error. */
CUresult zk_rig_run(CUfunction kernel, unsigned blocks, unsigned threads, unsigned shared, void **parameters);

/* Runs a body of PTX in one block, and fetches each thread's d unless `results` is NULL. */
CUresult zk_rig_run_ptx(const char *body, unsigned threads, uint32_t *results);

/* Holds zk_rig_stream back until it is let go. */
void zk_rig_hold_stream(void);
void zk_rig_let_go(void);

uint64_t zk_rig_counter(const char *name);

/* A suite of one case. The list ends with NULL. */
Suite *zk_rig_suite(const char *name, const TTest *const *tests);
