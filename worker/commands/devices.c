#include <string.h>

#include "core/sys/text.h"
#include "worker/commands/commands.h"

static void print_device(const zk_device *device)
{
    const zk_device_info *about = zk_device_describe(device);
    printf("%-7s %-9s %10s  %s\n", about->id, about->tier, zk_bytes_text(about->memory->limit).text,
           about->name);
}

static void print_card(const zk_devices *devices, const zk_gpu_card *card)
{
    uint64_t memory = card->memory_bytes;
    const char *state = card->unusable.status == ZK_OK ? " (not chosen)" : " (cannot be used)";
    for (size_t i = 0; i < devices->count; i++) {
        const zk_device_info *about = zk_device_describe(devices->workers[i]);
        if (strcmp(about->id, card->id) != 0) continue;
        memory = about->memory->limit;
        state = "";
    }
    printf("%-7s %-9s %10s  %s at %s%s\n", card->id, card->tier, zk_bytes_text(memory).text, card->name,
           card->pci, state);
}

static void print_gpu_notes(const zk_devices *devices)
{
    const zk_gpu_list *gpus = &devices->gpus;
    if (devices->no_gpus.status != ZK_OK) printf("No GPU: %s\n", devices->no_gpus.message);
    if (gpus->count > 0)
        printf("The NVIDIA driver supports CUDA %d.%d\n", ZK_CUDA_VERSION_PARTS(gpus->cuda_version));
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->cards[i].unusable.status != ZK_OK) puts(gpus->cards[i].unusable.message);
}

zk_status zk_command_devices(zk_rig *rig, zk_error *err)
{
    (void)err;
    const zk_devices *devices = rig->devices;
    printf("%-7s %-9s %10s  %s\n", "DEVICE", "TIER", "MEMORY", "NAME");
    for (size_t i = 0; i < devices->gpus.count; i++) print_card(devices, &devices->gpus.cards[i]);
    print_device(devices->host.cpu);

    printf("\nCPU threads: %u\nCPU tiers, fastest first:", zk_threads_count(devices->host.threads));
    for (size_t i = 0; zk_usable_tier(i); i++) printf("%s %s", i ? "," : "", zk_usable_tier(i));
    printf("\nHost memory is set by %s\n", devices->memory.source);
    print_gpu_notes(devices);
    return ZK_OK;
}
