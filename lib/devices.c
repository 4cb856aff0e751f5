#include "lib/devices.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "cpu_fallback/cpu.h"

/* Reading the choice */

typedef struct {
    bool named;    /* the user said which devices; if not, gpus and cpu are empty */
    uint64_t gpus; /* a bit for each */
    bool cpu;
    const zk_cpu_tier *tier;
} selection;

_Static_assert(ZK_MAX_GPUS <= 64, "each GPU has a bit in selection.gpus");

/* Takes "cpu", or a GPU as "2" or "gpu2", in either case and with spaces around it. */
static zk_status select_entry(selection *chosen, const char *entry, size_t length, zk_error *err)
{
    for (; length > 0 && *entry == ' '; length--) entry++;
    while (length > 0 && entry[length - 1] == ' ') length--;
    char word[16] = "";
    if (length < sizeof word) memcpy(word, entry, length);

    bool repeated;
    uint64_t gpu;
    if (strcasecmp(word, "cpu") == 0) {
        repeated = chosen->cpu;
        chosen->cpu = true;
    } else if (zk_parse_unsigned(&gpu, strncasecmp(word, "gpu", 3) == 0 ? word + 3 : word, 0, ZK_MAX_GPUS - 1,
                                 NULL) == ZK_OK) {
        repeated = chosen->gpus >> gpu & 1;
        chosen->gpus |= UINT64_C(1) << gpu;
    } else {
        return zk_fail(err, ZK_E_SETTING,
                       "the list of devices has \"%s\", expected cpu or a GPU's number from 0 to %d, as in "
                       "-d 0,2,cpu",
                       zk_excerpt(entry, length).text, ZK_MAX_GPUS - 1);
    }
    return repeated ? zk_fail(err, ZK_E_SETTING, "the list of devices has \"%s\" twice", word) : ZK_OK;
}

static zk_status select_list(selection *chosen, const char *list, zk_error *err)
{
    for (;;) {
        size_t length = strcspn(list, ",");
        zk_status status = select_entry(chosen, list, length, err);
        if (status != ZK_OK || list[length] == '\0') return status;
        list += length + 1;
    }
}

static zk_status select_devices(selection *chosen, const zk_device_choice *choice, zk_error *err)
{
    *chosen = (selection){.named = choice->list || choice->cpu_only, .tier = zk_cpu_usable_tier(0)};
    if (choice->threads > ZK_MAX_THREADS)
        return zk_fail(err, ZK_E_SETTING, "-t is %u, expected at most %d threads", choice->threads,
                       ZK_MAX_THREADS);
    zk_status status = choice->list ? select_list(chosen, choice->list, err) : ZK_OK;
    if (status == ZK_OK && choice->cpu_tier) status = zk_cpu_tier_named(&chosen->tier, choice->cpu_tier, err);
    if (status == ZK_OK && choice->cpu_only && chosen->gpus)
        return zk_fail(err, ZK_E_SETTING,
                       "--cpu-only is set, but the list of devices has GPU %d: drop one of them",
                       __builtin_ctzll(chosen->gpus));
    chosen->cpu |= choice->cpu_only;
    return status;
}

/* GPUs. A GPU backend plugs into these two functions. */

#define NO_GPU_REASON "this build has no GPU backend"

/* What can be known without a driver. */
static zk_status check_gpus(const selection *chosen, zk_error *err)
{
    if (!chosen->gpus) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "GPU %d was asked for, but " NO_GPU_REASON ": use -d cpu, or leave -d out",
                   __builtin_ctzll(chosen->gpus));
}

/* Adds the GPUs named, or else all that are usable, to the workers. If it adds none, *why_none says why. */
static zk_status open_gpus(zk_devices *devices, const selection *chosen, const char **why_none, zk_error *err)
{
    (void)devices;
    *why_none = NO_GPU_REASON;
    return check_gpus(chosen, err);
}

/* Opening */

zk_status zk_device_choice_check(const zk_device_choice *choice, zk_error *err)
{
    selection chosen;
    zk_status status = select_devices(&chosen, choice, err);
    return status == ZK_OK ? check_gpus(&chosen, err) : status;
}

static zk_status open_workers(zk_devices *devices, const selection *chosen, zk_error *err)
{
    const char *why_cpu = "it was asked for";
    if (!chosen->named || chosen->gpus) {
        const char *why_no_gpu;
        zk_status status = open_gpus(devices, chosen, &why_no_gpu, err);
        if (status != ZK_OK) return status;
        if (!chosen->named) why_cpu = why_no_gpu;
    }
    if (devices->count > 0 && !chosen->cpu) return ZK_OK;

    const zk_device_info *cpu = zk_device_describe(devices->host.cpu);
    unsigned threads = zk_threads_count(devices->host.threads);
    devices->workers[devices->count++] = devices->host.cpu;
    zk_log(ZK_LOG_INFO, "using the CPU because %s: %s, tier %s, %u thread%s, up to %s of memory", why_cpu,
           cpu->name, cpu->tier, threads, threads == 1 ? "" : "s", zk_bytes_text(devices->memory.limit).text);
    return ZK_OK;
}

zk_status zk_devices_open(zk_devices **out, const zk_device_choice *choice, zk_error *err)
{
    *out = NULL;
    selection chosen;
    zk_status status = select_devices(&chosen, choice, err);
    if (status != ZK_OK) return status;
    zk_devices *devices = calloc(1, sizeof *devices);
    if (!devices) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for the list of devices");

    zk_host *host = &devices->host;
    zk_budget_init_host(&devices->memory, choice->max_memory);
    unsigned threads =
        choice->threads ? choice->threads : (unsigned)zk_min(zk_threads_available(), ZK_MAX_THREADS);
    status = zk_threads_new(&host->threads, threads, err);
    if (status == ZK_OK) status = zk_cpu_open(&host->cpu, chosen.tier, host->threads, &devices->memory, err);
    if (status == ZK_OK) status = open_workers(devices, &chosen, err);
    if (status == ZK_OK)
        *out = devices;
    else
        zk_devices_close(devices);
    return status;
}

void zk_devices_close(zk_devices *devices)
{
    if (!devices) return;
    for (size_t i = 0; i < devices->count; i++)
        if (devices->workers[i] != devices->host.cpu) zk_device_close(devices->workers[i]);
    zk_device_close(devices->host.cpu);
    zk_threads_free(devices->host.threads);
    free(devices);
}
