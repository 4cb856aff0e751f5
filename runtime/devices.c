#include "runtime/devices.h"

#include <math.h>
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
    if (status == ZK_OK && choice->no_cpu && chosen->cpu)
        return zk_fail(err, ZK_E_SETTING, "--no-cpu is set, but the CPU is asked for: drop one of them");
    if (choice->roster)
        *chosen = (selection){true, choice->roster->gpus, chosen->cpu && choice->roster->cpu, chosen->tier};
    return status;
}

/* GPUs */

static zk_status refuse_gpu(int number, const char *reason, zk_error *err)
{
    return zk_fail(err, ZK_E_SETTING, "GPU %d was asked for, but %s; to go on without it, take it out of -d",
                   number, reason);
}

/* What can be known without a driver. */
static zk_status check_gpus(const selection *chosen, zk_error *err)
{
    zk_error reason;
    if (!chosen->gpus || zk_gpu_check_build(&reason) == ZK_OK) return ZK_OK;
    return refuse_gpu(__builtin_ctzll(chosen->gpus), reason.message, err);
}

static zk_status check_named_gpus(const zk_devices *devices, uint64_t named, zk_error *err)
{
    const zk_gpu_list *list = &devices->gpus;
    for (; named; named &= named - 1) {
        int number = __builtin_ctzll(named);
        zk_error reason = devices->no_gpus;
        if ((size_t)number < list->count) {
            reason = list->cards[number].unusable;
            zk_error_context(&reason, "it cannot be used");
        } else if (list->count > 0) {
            zk_error_set(&reason, ZK_E_SETTING, "the last one is GPU %zu (zkrig devices lists them)",
                         list->count - 1);
        }
        if (reason.status != ZK_OK) return refuse_gpu(number, reason.message, err);
    }
    return ZK_OK;
}

static void log_gpu(const zk_gpu_card *card, const zk_device *opened)
{
    if (opened)
        zk_log(ZK_LOG_INFO, "using %s: %s at %s, %s, up to %s of memory", card->id, card->name, card->pci,
               card->tier, zk_bytes_text(zk_device_describe(opened)->memory->limit).text);
    else if (card->unusable.status != ZK_OK)
        zk_log(ZK_LOG_WARNING, "leaving out %s", card->unusable.message);
}

/* As a bit. If none seems usable it is the first, so that the reason is logged. */
static uint64_t largest_card(const zk_gpu_list *list)
{
    size_t largest = 0;
    unsigned most = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->cards[i].unusable.status == ZK_OK && list->cards[i].multiprocessors > most)
            largest = i, most = list->cards[i].multiprocessors;
    return UINT64_C(1) << largest;
}

/* Adds the GPUs named, or else those that are usable, to the workers. */
static zk_status open_gpus(zk_devices *devices, uint64_t named, const zk_device_choice *choice,
                           const zk_device_policy *policy, zk_error *err)
{
    zk_gpu_list *list = &devices->gpus;
    zk_gpu_find(list, &devices->no_gpus);
    if (choice->roster) zk_gpus_align(list, &choice->roster->known, &devices->no_gpus);
    const bool is_strict = !choice->roster && !choice->is_lenient;
    zk_status status = !is_strict ? ZK_OK : check_named_gpus(devices, named, err);
    if (status != ZK_OK) return status;

    if (policy->one_device) named &= -named;
    zk_gpu_request request = {
        .wanted = named                ? named
                  : policy->one_device ? largest_card(list)
                                       : UINT64_MAX,
        /* A short watchdog is for steps; freeing may have to wait for several. */
        .patience = fmax(choice->watchdog, ZK_DEFAULT_WATCHDOG_SECONDS),
        .test = policy->test,
        .seconds = choice->roster ? choice->roster->seconds : 0,
        .owns_process = policy->owns_process,
    };
    devices->wanted = request.wanted;
    devices->tried = choice->roster ? ~choice->roster->unsuited : 0;
    for (size_t i = 0; i < list->count; i++)
        devices->tried |= (uint64_t)(list->cards[i].unusable.status == ZK_OK) << i;
    zk_device *opened[ZK_MAX_GPUS];
    zk_gpus_admit(opened, list, &request, &devices->host);
    for (size_t i = 0; i < list->count; i++)
        if (opened[i]) devices->workers[devices->count++] = opened[i];

    if (is_strict) status = check_named_gpus(devices, named, err);
    for (size_t i = 0; i < list->count && status == ZK_OK; i++)
        if (request.wanted >> i & 1) log_gpu(&list->cards[i], opened[i]);
    return status;
}

/* Opening */

const char *zk_usable_tier(size_t index)
{
    const zk_cpu_tier *tier = zk_cpu_usable_tier(index);
    return tier ? zk_cpu_tier_name(tier) : NULL;
}

zk_status zk_device_choice_check(const zk_device_choice *choice, zk_error *err)
{
    selection chosen;
    zk_status status = select_devices(&chosen, choice, err);
    return status == ZK_OK ? check_gpus(&chosen, err) : status;
}

static const char *why_cpu(const zk_devices *devices, const selection *chosen, const zk_device_policy *policy)
{
    if (chosen->named) return chosen->cpu ? "it was asked for" : "no GPU can be used";
    if (policy->prefer_cpu) return policy->prefer_cpu;
    return devices->gpus.count > 0 ? "no GPU can be used" : devices->no_gpus.message;
}

static zk_status open_workers(zk_devices *devices, const selection *chosen, const zk_device_choice *choice,
                              const zk_device_policy *policy, zk_error *err)
{
    if (chosen->named ? chosen->gpus != 0 : !policy->prefer_cpu) {
        zk_status status = open_gpus(devices, chosen->gpus, choice, policy, err);
        if (status != ZK_OK) return status;
    }
    if (devices->count > 0 && (!chosen->cpu || policy->one_device)) return ZK_OK;
    if (choice->roster && !choice->roster->cpu) return ZK_OK;
    if (choice->is_lenient && !chosen->cpu && (chosen->named || choice->no_cpu)) return ZK_OK;
    if (choice->no_cpu)
        return zk_fail(err, ZK_E_DEVICE, "--no-cpu is set, and %s", why_cpu(devices, chosen, policy));

    const zk_device_info *cpu = zk_device_describe(devices->host.cpu);
    unsigned threads = zk_threads_count(devices->host.threads);
    devices->workers[devices->count++] = devices->host.cpu;
    zk_log(ZK_LOG_INFO, "using the CPU because %s | %s, tier %s, %u thread%s, up to %s of memory",
           why_cpu(devices, chosen, policy), cpu->name, cpu->tier, threads, threads == 1 ? "" : "s",
           zk_bytes_text(devices->memory.limit).text);
    return ZK_OK;
}

zk_status zk_devices_open_under(zk_devices **out, const zk_device_choice *choice,
                                const zk_device_policy *policy, zk_error *err)
{
    *out = NULL;
    selection chosen;
    zk_status status = select_devices(&chosen, choice, err);
    if (status != ZK_OK) return status;
    zk_devices *devices = calloc(1, sizeof *devices);
    if (!devices) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for the list of devices");

    zk_host *host = &devices->host;
    zk_budget_init_host(&devices->memory, choice->max_memory);
    zk_budget_name_setting(&devices->memory, choice->memory_setting);
    unsigned threads =
        choice->threads ? choice->threads : (unsigned)zk_min(zk_threads_available(), ZK_MAX_THREADS);
    status = zk_threads_new(&host->threads, threads, err);
    if (status == ZK_OK) status = zk_cpu_open(&host->cpu, chosen.tier, host->threads, &devices->memory, err);
    if (status == ZK_OK) status = open_workers(devices, &chosen, choice, policy, err);
    if (status == ZK_OK)
        status = zk_executor_new(&devices->executor, host, devices->workers, devices->count, choice->watchdog,
                                 err);
    if (status == ZK_OK)
        *out = devices;
    else
        zk_devices_close(devices);
    return status;
}

/* A thread that a hung card kept past its admission may yet wake and use the host. */
static bool host_is_still_in_use(const zk_gpu_list *gpus)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->cards[i].unusable.status == ZK_E_TIMEOUT) return true;
    return false;
}

static atomic_bool left_work_behind;

bool zk_devices_left_work_behind(void)
{
    return left_work_behind || zk_gpus_left_threads_behind();
}

static bool close_cards(zk_devices *devices)
{
    if (!zk_executor_free(devices->executor)) {
        left_work_behind = true;
        return false;
    }
    devices->executor = NULL;
    for (size_t i = 0; i < devices->count; i++)
        if (devices->workers[i] != devices->host.cpu) zk_device_close(devices->workers[i]);
    return true;
}

zk_status zk_devices_keep_only_cpu(zk_devices *devices, zk_error *err)
{
    close_cards(devices);
    devices->workers[0] = devices->host.cpu;
    devices->count = 1;
    return zk_executor_new(&devices->executor, &devices->host, devices->workers, devices->count, 0, err);
}

void zk_devices_close(zk_devices *devices)
{
    if (!devices || !close_cards(devices)) return;
    if (host_is_still_in_use(&devices->gpus)) return;
    zk_device_close(devices->host.cpu);
    zk_threads_free(devices->host.threads);
    free(devices);
}
