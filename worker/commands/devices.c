#include "core/sys/text.h"
#include "worker/commands/commands.h"

static void print_device(const zk_device *device)
{
    const zk_device_info *about = zk_device_describe(device);
    printf("%-7s %-9s %10s  %s\n", about->id, about->tier, zk_bytes_text(about->memory->limit).text,
           about->name);
}

zk_status zk_command_devices(zk_rig *rig, zk_error *err)
{
    (void)err;
    const zk_devices *devices = rig->devices;
    printf("%-7s %-9s %10s  %s\n", "DEVICE", "TIER", "MEMORY", "NAME");
    for (size_t i = 0; i < devices->count; i++)
        if (devices->workers[i] != devices->host.cpu) print_device(devices->workers[i]);
    print_device(devices->host.cpu);

    printf("\nCPU threads: %u\nCPU tiers, fastest first:", zk_threads_count(devices->host.threads));
    for (size_t i = 0; zk_usable_tier(i); i++) printf("%s %s", i ? "," : "", zk_usable_tier(i));
    printf("\nHost memory is set by %s\n", devices->memory.source);
    return ZK_OK;
}
