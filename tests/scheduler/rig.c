#include "tests/scheduler/rig.h"

#include <math.h>
#include <stdlib.h>

zk_test_rig *zk_test_rig_open(size_t cards, bool cpu_works, unsigned threads)
{
    zk_error err;
    zk_test_rig *rig = calloc(1, sizeof *rig);
    ck_assert_ptr_nonnull(rig);
    rig->cpu = zk_test_device_open(zk_test_device_named("cpu"), threads);
    rig->host = (zk_host){rig->cpu->device, rig->cpu->threads};
    rig->cards = cards;
    for (; rig->count < cards; rig->count++) {
        zk_budget *memory = &rig->card_memory[rig->count];
        *memory = (zk_budget){.limit = UINT64_C(1) << 30, .source = "the card's size"};
        ZK_ASSERT_OK(zk_deferred_open(&rig->devices[rig->count], zk_test_random(), rig->host.threads, memory,
                                      &rig->cpu->host_memory, &err));
    }
    if (cpu_works) rig->devices[rig->count++] = rig->host.cpu;
    zk_test_rig_set_watchdog(rig, INFINITY);
    return rig;
}

void zk_test_rig_set_watchdog(zk_test_rig *rig, double seconds)
{
    zk_error err;
    ck_assert(zk_executor_free(rig->executor));
    ZK_ASSERT_OK(zk_executor_new(&rig->executor, &rig->host, rig->devices, rig->count, seconds, &err));
}

void zk_test_rig_close(zk_test_rig *rig)
{
    ck_assert(zk_executor_free(rig->executor));
    for (size_t i = 0; i < rig->cards; i++) {
        zk_device_close(rig->devices[i]);
        ck_assert_uint_eq(atomic_load(&rig->card_memory[i].used), 0);
    }
    zk_test_device_close(rig->cpu);
    free(rig);
}

zk_scheduler_settings zk_test_rig_settings(const zk_test_rig *rig, const zk_workload *workload, void *shared)
{
    return (zk_scheduler_settings){
        .workload = workload,
        .shared = shared,
        .executor = rig->executor,
        .watchdog = INFINITY,
    };
}

void zk_test_rig_freeze(const zk_test_rig *rig, zk_scheduler *scheduler)
{
    for (size_t i = 0; i < rig->count; i++) zk_scheduler_hold(scheduler, i, true);
    ck_assert(zk_scheduler_wait_quiet(scheduler, INFINITY));
}

void zk_test_rig_thaw(const zk_test_rig *rig, zk_scheduler *scheduler)
{
    for (size_t i = 0; i < rig->count; i++) zk_scheduler_hold(scheduler, i, false);
}
