/* Every device that tests run on: each CPU tier, and the deferred backend (tests/devices/deferred.h). With
 * ZKRIG_TEST_DEVICE=gpu, and never otherwise, loops run on a GPU instead (tests/devices/gpu.h).
 *
 *     tcase_add_loop_test(tcase, my_test, 0, zk_test_device_count());
 *     ...
 *     zk_test_device *tested = zk_test_device_open(zk_test_device_at(_i), 2);
 *
 * Like all test helpers, these fail the running test instead of returning an error. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

/* How much work a device gets through in a test's time. Under a sanitizer every device is SMALL. */
typedef enum {
    ZK_TEST_SMALL,  /* emulated instructions, and the simulated GPU */
    ZK_TEST_MEDIUM, /* portable C, and the deferred backend */
    ZK_TEST_LARGE,  /* a native fast tier, or a real card */
} zk_test_size;

typedef struct zk_test_device_kind zk_test_device_kind;

typedef struct {
    const zk_test_device_kind *kind;
    zk_device *device;
    zk_threads *threads;
    zk_budget host_memory;   /* both limits are ample, and a test may lower them */
    zk_budget device_memory; /* unused if the device's memory is the host's */
} zk_test_device;

struct zk_test_device_kind {
    const char *name; /* "ifma", "adx", "portable", "deferred" or "gpu" */
    zk_test_size size;
    bool is_host;
    const void *variant; /* for `open` */
    zk_status (*open)(zk_test_device *tested, zk_error *err);
};

/* The kinds that this machine can run. Where it lacks IFMA, that tier runs on stand-in intrinsics. */
int zk_test_device_count(void);
const zk_test_device_kind *zk_test_device_at(int index);

/* NULL if this machine cannot run it. "cpu" is the fastest native tier, and "stand-in" is the IFMA tier on
 * stand-in intrinsics, even where the real ones would run. */
const zk_test_device_kind *zk_test_device_named(const char *name);

/* Opens a device with compute threads and budgets of its own. */
zk_test_device *zk_test_device_open(const zk_test_device_kind *kind, unsigned thread_count);

/* Fails the test if anything is still charged to either budget. */
void zk_test_device_close(zk_test_device *tested);
