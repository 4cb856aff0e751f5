#include "lib/api/engine.h"

#include <inttypes.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/fork.h"
#include "lib/environment.h"

#define WATCHDOG_SECONDS 120
#define MOST_WATCHDOG_SECONDS 86400
#define MOST_STAGES (ZK_MAX_DEPTH / ZK_DEFAULT_STREAMS - 1)
#define FIRST_OPTIONS_SIZE (offsetof(zkrig_options, threads) + sizeof(uint64_t))

struct zkrig_engine {
    atomic_size_t holders;
    uint64_t generation;
    zk_devices *devices;
    bool may_use_cpu;
    sem_t free_stages;
    zk_error notice;
};

const char *zkrig_version(void)
{
    return ZK_VERSION;
}

static zk_status choose_devices(zk_device_choice *choice, const zkrig_options *theirs, zk_error *err)
{
    zkrig_options options = {0};
    const zk_status status =
        theirs ? zk_api_read_struct(&options, sizeof options, FIRST_OPTIONS_SIZE, theirs, "options", err)
               : ZK_OK;
    if (status != ZK_OK) return status;
    if (options.threads > ZK_MAX_THREADS)
        return zk_fail(err, ZK_E_MISUSE, "options->threads is %" PRIu64 ", expected at most %d",
                       options.threads, ZK_MAX_THREADS);
    *choice = (zk_device_choice){
        .list = options.devices, .threads = (unsigned)options.threads, .max_memory = options.max_memory};
    return zk_device_choice_from_environment(choice, err);
}

static zk_status read_watchdog(double *out, zk_error *err)
{
    uint64_t seconds = WATCHDOG_SECONDS;
    zk_status status = zk_count_from_environment(&seconds, "ZKRIG_WATCHDOG", MOST_WATCHDOG_SECONDS, err);
    *out = (double)seconds;
    return status;
}

static void write_notice(zkrig_engine *engine)
{
    const zk_gpu_list *gpus = &engine->devices->gpus;
    zk_error *notice = &engine->notice;
    if (engine->devices->no_gpus.status != ZK_OK) *notice = engine->devices->no_gpus;
    for (const zk_gpu_card *card = gpus->cards; card < gpus->cards + gpus->count; card++)
        if (card->unusable.status != ZK_OK)
            zk_error_set(notice, ZK_E_DEVICE, "%s%s%s", notice->message, *notice->message ? "; " : "",
                         card->unusable.message);
}

static zk_status open_engine(zkrig_engine *engine, const zkrig_options *options, zk_error *err)
{
    zk_device_choice choice;
    zk_status status = choose_devices(&choice, options, err);
    if (status == ZK_OK) status = read_watchdog(&choice.watchdog, err);
    if (status == ZK_OK)
        status = zk_devices_open_under(&engine->devices, &choice, &(zk_device_policy){0}, err);
    if (status != ZK_OK) return status;
    write_notice(engine);
    engine->may_use_cpu = !choice.list;
    return ZK_OK;
}

static zk_status engine_new(zkrig_engine **out, const zkrig_options *options, zk_error *err)
{
    zk_status status = zk_api_check_pointer(out, "out", err);
    if (status != ZK_OK) return status;
    zkrig_engine *engine = *out = calloc(1, sizeof *engine);
    if (!engine) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for an engine");
    atomic_init(&engine->holders, 1);
    sem_init(&engine->free_stages, 0, MOST_STAGES);
    engine->generation = zk_fork_generation();
    status = open_engine(engine, options, err);
    if (status != ZK_OK) {
        zkrig_engine_free(engine);
        *out = NULL;
    }
    return status;
}

zkrig_status zkrig_engine_new(zkrig_engine **out, const zkrig_options *options, zkrig_error *err)
{
    zk_error reason;
    return zk_api_answer(engine_new(out, options, &reason), &reason, err);
}

bool zk_api_is_inherited(const zkrig_engine *engine)
{
    return engine->generation != zk_fork_generation();
}

zk_status zk_api_check_engine(const zkrig_engine *engine, zk_error *err)
{
    const zk_status status = zk_api_check_pointer(engine, "engine", err);
    if (status != ZK_OK || !zk_api_is_inherited(engine)) return status;
    return zk_fail(err, ZK_E_MISUSE,
                   "the engine was opened before a fork(), and its threads stayed in the parent; open an "
                   "engine in this process, and make any bases and keys again on that one");
}

zkrig_engine *zk_api_hold(zkrig_engine *engine)
{
    atomic_fetch_add(&engine->holders, 1);
    return engine;
}

void zkrig_engine_free(zkrig_engine *engine)
{
    if (!engine || zk_api_is_inherited(engine) || atomic_fetch_sub(&engine->holders, 1) > 1) return;
    zk_devices_close(engine->devices);
    sem_destroy(&engine->free_stages);
    free(engine);
}

const zk_devices *zk_api_devices(const zkrig_engine *engine)
{
    return engine->devices;
}

zk_executor *zk_api_executor(const zkrig_engine *engine)
{
    return engine->devices->executor;
}

bool zk_api_may_use_cpu(const zkrig_engine *engine)
{
    return engine->may_use_cpu;
}

void zk_api_enter_stage(zkrig_engine *engine)
{
    while (sem_wait(&engine->free_stages) != 0) continue; /* interrupted by a signal */
}

void zk_api_leave_stage(zkrig_engine *engine)
{
    sem_post(&engine->free_stages);
}

/* Devices */

size_t zkrig_device_count(const zkrig_engine *engine)
{
    return engine ? engine->devices->count : 0;
}

const char *zkrig_device_id(const zkrig_engine *engine, size_t index)
{
    return index < zkrig_device_count(engine) ? zk_device_describe(engine->devices->workers[index])->id
                                              : NULL;
}

const char *zkrig_device_name(const zkrig_engine *engine, size_t index)
{
    return index < zkrig_device_count(engine) ? zk_device_describe(engine->devices->workers[index])->name
                                              : NULL;
}

const char *zkrig_device_notice(const zkrig_engine *engine)
{
    return engine ? engine->notice.message : "";
}

zkrig_status zkrig_device_check(const zkrig_engine *engine, size_t index, zkrig_error *err)
{
    zk_error reason;
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK && index >= engine->devices->count)
        status = zk_fail(&reason, ZK_E_MISUSE, "index is %zu, expected less than %zu", index,
                         engine->devices->count);
    const char *fault = status == ZK_OK ? zk_executor_status(engine->devices->executor, index).fault : NULL;
    if (fault) status = zk_fail(&reason, ZK_E_DEVICE, "%s", fault);
    return zk_api_answer(status, &reason, err);
}
