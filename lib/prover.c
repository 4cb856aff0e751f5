/* Opens and closes provers. */
#include "lib/prover.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "proofs/groth16/workload.h"

/* With no proof under way, only a device that has failed can still be at work. */
#define DRAIN_SECONDS 2.0

static atomic_bool left_work_behind;

/* Engines */

static zk_status engine_start(zk_engine *engine, const zk_groth16_wishes *wishes,
                              const zk_prover_settings *settings, const zk_host *host,
                              zk_device *const *devices, size_t device_count, zk_error *err)
{
    if (device_count > ZK_MAX_DEVICES)
        return zk_fail(err, ZK_E_MISUSE, "%zu devices, expected at most %d", device_count, ZK_MAX_DEVICES);
    zk_groth16_queue_init(&engine->queue, wishes, host->threads);
    for (engine->device_count = 0; engine->device_count < device_count; engine->device_count++)
        engine->devices[engine->device_count] = devices[engine->device_count];
    zk_scheduler_settings scheduling = {
        .workload = &zk_groth16_workload,
        .shared = &engine->queue,
        .host = *host,
        .devices = devices,
        .device_count = device_count,
        .request.streams = settings->streams,
        .watchdog = settings->devices.watchdog,
    };
    zk_status status = zk_scheduler_start(&engine->scheduler, &scheduling, err);
    if (status != ZK_OK) zk_groth16_queue_destroy(&engine->queue);
    return status;
}

static bool engine_free(zk_engine *engine)
{
    if (!engine->scheduler) return true;
    if (!zk_scheduler_free(engine->scheduler, DRAIN_SECONDS)) return false;
    engine->scheduler = NULL;
    zk_groth16_queue_destroy(&engine->queue);
    return true;
}

zk_status zk_prover_start_standby(zk_prover *prover, zk_error *err)
{
    zk_status status = ZK_OK;
    pthread_mutex_lock(&prover->standby_lock);
    if (!prover->standby.scheduler)
        status = engine_start(&prover->standby, &(zk_groth16_wishes){.key = prover->key},
                              &(zk_prover_settings){0}, &prover->host, &prover->host.cpu, 1, err);
    pthread_mutex_unlock(&prover->standby_lock);
    return status;
}

/* Opening */

/* What a prover is opened for. */
typedef struct {
    const zk_zkey *key;
    const zk_prover_settings *settings;
    bool one_proof;
    uint64_t spare_bytes;
} purpose;

static zk_status make_verifier(zk_prover *prover, zk_error *err)
{
    zk_threads_enter(prover->host.threads);
    zk_status status = zk_groth16_verifier_of_zkey(&prover->verifier, prover->key, err);
    zk_threads_leave(prover->host.threads);
    return status;
}

static zk_status open_on(zk_prover **out, const purpose *wanted, const zk_host *host,
                         zk_device *const *devices, size_t device_count, zk_error *err)
{
    zk_prover *prover = *out = calloc(1, sizeof *prover);
    if (!prover) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    prover->key = wanted->key;
    prover->host = *host;
    pthread_mutex_init(&prover->standby_lock, NULL);

    /* The devices plan first and leave room for the rest, so that a refusal counts everything. */
    const uint64_t own_bytes = zk_prover_own_bytes(zk_zkey_header_of(prover->key)->signals);
    const zk_groth16_wishes wishes = {
        .key = prover->key,
        .resident = !wanted->one_proof,
        .table = wanted->settings->table,
        .spare_host_bytes = own_bytes + wanted->spare_bytes,
    };
    zk_status status =
        engine_start(&prover->usual, &wishes, wanted->settings, host, devices, device_count, err);
    if (status == ZK_OK) status = zk_budget_take(zk_prover_budget(prover), own_bytes, "a verifying key", err);
    if (status == ZK_OK) prover->charged_bytes = own_bytes;
    if (status == ZK_OK && !wanted->one_proof) status = make_verifier(prover, err);
    if (status == ZK_OK) return ZK_OK;
    zk_prover_close(prover);
    *out = NULL;
    return status;
}

static zk_status open_with_devices(zk_prover **out, const purpose *wanted, const zk_device_choice *choice,
                                   const zk_device_policy *policy, zk_error *err)
{
    *out = NULL;
    zk_devices *devices;
    zk_status status = zk_devices_open_under(&devices, choice, policy, err);
    if (status != ZK_OK) return status;
    const zk_host *host = &devices->host;
    zk_error reason;
    status = open_on(out, wanted, host, devices->workers, devices->count, &reason);
    if ((status == ZK_E_NOMEM || status == ZK_E_DEVICE) && !choice->list &&
        devices->workers[0] != host->cpu) {
        zk_log(ZK_LOG_WARNING, "using the CPU, since no GPU can take this key: %s", reason.message);
        status = open_on(out, wanted, host, &host->cpu, 1, &reason);
    }
    if (status != ZK_OK) {
        zk_devices_close(devices);
        return zk_fail(err, status, "%s", reason.message);
    }
    (*out)->own_devices = devices;
    return ZK_OK;
}

zk_status zk_prover_open(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                         zk_error *err)
{
    return open_with_devices(out, &(purpose){key, .settings = settings}, &settings->devices,
                             &(zk_device_policy){0}, err);
}

zk_status zk_prover_open_on(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                            const zk_host *host, zk_device *const *devices, size_t device_count,
                            zk_error *err)
{
    return open_on(out, &(purpose){key, .settings = settings}, host, devices, device_count, err);
}

/* One proof */

/* The CPU's figures were measured with dense witnesses, on two cores. The rest are estimates: how far threads
 * help, and a card's time to start the driver, make a context, load the kernels and compute. Both must read
 * the key, so that is left out. */
#define IFMA_SECONDS_A_WIRE 2.1e-6
#define IFMA_SECONDS_A_ROW 0.8e-6
#define SLOWNESS_OF_ADX 3.0
#define SLOWNESS_OF_PORTABLE 6.0
#define MOST_THREADS_COUNTED 16
#define CARD_START_SECONDS 0.5
#define CARD_SECONDS_A_WIRE_OR_ROW 0.05e-6

static double slowness_of(const char *tier)
{
    if (strcmp(tier, "ifma") == 0) return 1;
    return strcmp(tier, "adx") == 0 ? SLOWNESS_OF_ADX : SLOWNESS_OF_PORTABLE;
}

static bool cpu_is_quicker(const zk_zkey_header *key, const char *tier, unsigned threads)
{
    const double wires = (double)key->wires, rows = (double)key->rows;
    const double work = (wires * IFMA_SECONDS_A_WIRE + rows * IFMA_SECONDS_A_ROW) * slowness_of(tier);
    return work / (double)zk_min(threads, MOST_THREADS_COUNTED) <=
           CARD_START_SECONDS + (wires + rows) * CARD_SECONDS_A_WIRE_OR_ROW;
}

zk_status zk_prover_open_for_one(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                                 uint64_t spare_bytes, zk_error *err)
{
    zk_device_choice choice = settings->devices;
    if (!choice.threads) choice.threads = (unsigned)zk_min(zk_threads_available(), ZK_MAX_THREADS);
    zk_device_policy policy = {.one_device = true};
    if (cpu_is_quicker(zk_zkey_header_of(key), choice.cpu_tier ? choice.cpu_tier : zk_usable_tier(0),
                       choice.threads))
        policy.prefer_cpu = "it should finish one proof of this size sooner than a GPU would";
    return open_with_devices(out, &(purpose){key, settings, true, spare_bytes}, &choice, &policy, err);
}

zk_status zk_prover_open_for_one_on(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                                    const zk_host *host, zk_device *device, zk_error *err)
{
    return open_on(out, &(purpose){key, settings, .one_proof = true}, host, &device, 1, err);
}

/* Closing */

bool zk_prover_close(zk_prover *prover)
{
    if (!prover) return true;
    bool freed = engine_free(&prover->standby);
    if (!engine_free(&prover->usual) || !freed) {
        atomic_store(&left_work_behind, true);
        return false;
    }
    zk_groth16_verifier_free(prover->verifier);
    zk_budget_give(zk_prover_budget(prover), prover->charged_bytes);
    zk_devices_close(prover->own_devices);
    pthread_mutex_destroy(&prover->standby_lock);
    free(prover);
    return true;
}

bool zk_prover_left_work_behind(void)
{
    return atomic_load(&left_work_behind) || zk_gpus_left_threads_behind();
}
