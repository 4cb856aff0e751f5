#include "tests/devices/gpu.h"

#include <dlfcn.h>
#include <math.h>

#include "core/backend_impl.h"
#include "cuda/gpu.h"
#include "tests/support/test.h"

typedef uint64_t counter_fn(const char *name, int device, const char *kernel);

static void *driver_library(void)
{
    return dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
}

static counter_fn *simulator_counter(void)
{
    void *library = driver_library();
    return library ? (counter_fn *)dlsym(library, "zk_gpusim_counter") : NULL;
}

bool zk_test_gpu_is_possible(void)
{
    return zk_gpu_check_build(NULL) == ZK_OK && driver_library();
}

bool zk_test_gpu_is_simulated(void)
{
    return simulator_counter();
}

uint64_t zk_test_gpu_counter(const char *name)
{
    counter_fn *counter = simulator_counter();
    ck_assert_msg(counter, "this test needs the simulated driver on LD_LIBRARY_PATH");
    return counter(name, -1, NULL);
}

uint64_t zk_test_gpu_launches(const char *kernels)
{
    return simulator_counter()("launches", -1, kernels);
}

zk_status zk_test_gpu_open(zk_test_device *tested, zk_error *err)
{
    zk_gpu_list list;
    zk_status status = zk_gpu_find(&list, err);
    if (status != ZK_OK) return status;
    size_t first = 0;
    while (first + 1 < list.count && list.cards[first].unusable.status != ZK_OK) first++;

    /* The test's own timeout catches a hang. */
    status = zk_gpu_open(&tested->device, &list.cards[first], &tested->host_memory, INFINITY, err);
    if (status != ZK_OK) return status;
    tested->device_memory.limit = tested->device->info.memory->limit;
    tested->device->info.memory = &tested->device_memory;
    return ZK_OK;
}
