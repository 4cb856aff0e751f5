#include "tests/devices/devices.h"

#include <stdlib.h>
#include <string.h>

#include "cpu_fallback/cpu.h"
#include "tests/devices/deferred.h"
#include "tests/devices/gpu.h"
#include "tests/support/test.h"
#ifdef ZK_TEST_EMULATED_IFMA
#include "tests/ifma/emulated.h"
#endif

#define MAX_KINDS 16
#define AMPLE_MEMORY (UINT64_C(4) << 30)

static zk_test_device_kind kinds[MAX_KINDS];
static int kind_count;
static int first_looped; /* loops start here */
static zk_test_device_kind stand_in;

static zk_status open_cpu(zk_test_device *tested, zk_error *err)
{
    return zk_cpu_open(&tested->device, tested->kind->variant, tested->threads, &tested->host_memory, err);
}

static zk_status open_deferred(zk_test_device *tested, zk_error *err)
{
    return zk_deferred_open(&tested->device, zk_test_random(), tested->threads, &tested->device_memory,
                            &tested->host_memory, err);
}

static void add_kind(zk_test_device_kind kind)
{
    if (zk_test_small()) kind.size = ZK_TEST_SMALL;
    kinds[kind_count++] = kind;
}

static void list_kinds(void)
{
    const zk_cpu_tier *tier;
    for (size_t i = 0; (tier = zk_cpu_usable_tier(i)); i++) {
        const char *name = zk_cpu_tier_name(tier);
        zk_test_size size = strcmp(name, "portable") == 0 ? ZK_TEST_MEDIUM : ZK_TEST_LARGE;
        add_kind((zk_test_device_kind){name, size, true, tier, open_cpu});
    }
#ifdef ZK_TEST_EMULATED_IFMA
    stand_in = (zk_test_device_kind){"ifma", ZK_TEST_SMALL, true, zk_test_emulated_ifma(), open_cpu};
    if (zk_cpu_tier_named(&tier, "ifma", NULL) != ZK_OK) add_kind(stand_in);
#endif
    add_kind((zk_test_device_kind){"deferred", ZK_TEST_MEDIUM, false, NULL, open_deferred});

    const char *asked = getenv("ZKRIG_TEST_DEVICE");
    if (asked && strcmp(asked, "gpu") == 0 && zk_test_gpu_is_possible()) {
        first_looped = kind_count;
        zk_test_size size = zk_test_gpu_is_simulated() ? ZK_TEST_SMALL : ZK_TEST_LARGE;
        add_kind((zk_test_device_kind){"gpu", size, false, NULL, zk_test_gpu_open});
    }
}

static void list_kinds_once(void)
{
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_kinds);
}

int zk_test_device_count(void)
{
    list_kinds_once();
    return kind_count - first_looped;
}

const zk_test_device_kind *zk_test_device_at(int index)
{
    return index < zk_test_device_count() ? &kinds[first_looped + index] : NULL;
}

const zk_test_device_kind *zk_test_device_named(const char *name)
{
    list_kinds_once();
    if (strcmp(name, "cpu") == 0) return &kinds[0];
    if (strcmp(name, "stand-in") == 0) return stand_in.open ? &stand_in : NULL;
    for (int i = 0; i < kind_count; i++)
        if (strcmp(kinds[i].name, name) == 0) return &kinds[i];
    return NULL;
}

zk_test_device *zk_test_device_open(const zk_test_device_kind *kind, unsigned thread_count)
{
    zk_error err;
    zk_test_device *tested = malloc(sizeof *tested);
    ck_assert_ptr_nonnull(tested);
    *tested = (zk_test_device){
        .kind = kind,
        .host_memory = {.limit = AMPLE_MEMORY, .source = "the test's host budget"},
        .device_memory = {.limit = AMPLE_MEMORY, .source = "the test's device budget"},
    };
    ZK_ASSERT_OK(zk_threads_new(&tested->threads, thread_count, &err));
    ZK_ASSERT_OK(kind->open(tested, &err));
    return tested;
}

void zk_test_device_close(zk_test_device *tested)
{
    zk_device_close(tested->device);
    zk_threads_free(tested->threads);
    ck_assert_uint_eq(atomic_load(&tested->host_memory.used), 0);
    ck_assert_uint_eq(atomic_load(&tested->device_memory.used), 0);
    free(tested);
}
