#include "lib/selftest.h"

#include <string.h>

#include "worker/commands/commands.h"
#include "worker/stop.h"

typedef struct {
    unsigned passed, failed;
} tally;

static bool may_go_on(const zk_rig *rig)
{
    return !rig->is_busy && !zk_stop_requested();
}

static void test_device(tally *count, zk_rig *rig, zk_device *device)
{
    const zk_device_info *about = zk_device_describe(device);
    for (size_t test = 0; zk_selftest_name(test) && may_go_on(rig); test++) {
        if (!zk_selftest_applies(test, device)) continue;
        zk_error cause;
        zk_status status = zk_selftest_run(test, device, &rig->devices->host, &cause);
        rig->is_busy = status == ZK_E_TIMEOUT;
        *(status == ZK_OK ? &count->passed : &count->failed) += 1;
        printf("%-6s  %-5s %-9s %s%s%s\n", status == ZK_OK ? "ok" : "FAILED", about->id, about->tier,
               zk_selftest_name(test), status == ZK_OK ? "" : ": ", status == ZK_OK ? "" : cause.message);
    }
}

/* Each tier is a CPU device of its own. */
static zk_status test_tier(tally *count, zk_rig *rig, const char *tier, zk_error *err)
{
    zk_settings settings = *rig->settings;
    settings.devices = NULL;
    settings.cpu_only = true;
    settings.cpu_tier = tier;
    zk_rig other;
    zk_status status = zk_rig_open(&other, &settings, NULL, err);
    if (status == ZK_OK) test_device(count, &other, other.devices->host.cpu);
    rig->is_busy = other.is_busy;
    zk_rig_close(&other);
    return status;
}

/* The CPU is tested even when it is not a worker, since it checks every result. */
zk_status zk_command_selftest(zk_rig *rig, zk_error *err)
{
    const zk_devices *devices = rig->devices;
    tally count = {0};
    for (size_t i = 0; i < devices->count; i++)
        if (devices->workers[i] != devices->host.cpu) test_device(&count, rig, devices->workers[i]);
    test_device(&count, rig, devices->host.cpu);

    for (size_t i = 0; !rig->settings->cpu_tier && zk_usable_tier(i) && may_go_on(rig); i++) {
        const char *tier = zk_usable_tier(i);
        if (strcmp(tier, zk_device_describe(devices->host.cpu)->tier) == 0) continue;
        zk_status status = test_tier(&count, rig, tier, err);
        if (status != ZK_OK) return status;
    }

    printf("%u passed, %u failed%s\n", count.passed, count.failed,
           may_go_on(rig) ? "" : ", and the rest not run");
    if (!count.failed) return ZK_OK;
    return zk_fail(err, ZK_E_DEVICE,
                   "%u of %u tests failed: keep off the devices or tiers named, with -d or --cpu-tier",
                   count.failed, count.passed + count.failed);
}
