#include "cuda/tensor_trial.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/log.h"
#include "cuda/ops/windows.h"
#include "cuda/stream.h"

/* Digits for each multiprocessor: those that come before a trial, and those of each of its runs. The trial
 * thus adds at most a sixteenth to the accumulation that a process has done. */
#define DIGITS_BEFORE (UINT64_C(1) << 23)
#define DIGITS_A_RUN (UINT64_C(1) << 17)

#define LEAST_GAIN 1.03

/* Shorter runs had few digits that were not zero, and say nothing. */
#define LEAST_MILLISECONDS 0.2

#define NEVER UINT64_MAX
#define ACTION "time the tensor cores"

/* The kernels take turns, and the better of each one's runs counts. */
enum { PLAIN, TENSOR, SIDES, RUNS = 2 * SIDES };

/* A run's events are 2 run and the next. The last is for holding the other streams. */
enum { LAST_EVENT = 2 * RUNS, EVENTS };

typedef struct {
    CUevent events[EVENTS];
    CUstream queue;
    zk_gpu_address digests_on_card;
    uint32_t digests[SIDES];
    double milliseconds[SIDES];
} trial;

static void check(zk_launcher *launcher, CUresult result)
{
    launcher->status = zk_gpu_check_work(zk_gpu_of(launcher->stream->device), result, ACTION, launcher->err);
}

static void record(zk_launcher *launcher, const trial *it, unsigned event)
{
    if (launcher->status == ZK_OK) check(launcher, zk_driver.cuEventRecord(it->events[event], it->queue));
}

/* Fills only the first buckets. The digests are kept in the next one. */
static void queue_runs(zk_launcher *launcher, trial *it, zk_group_id group, uint64_t digits,
                       zk_accumulate_parameters part)
{
    const uint64_t sum_bytes = zk_gpu_sum_bytes(group),
                   wanted = launcher->shape->multiprocessors * DIGITS_A_RUN;
    part.buckets = (uint32_t)zk_clamp(part.buckets * wanted / digits, 1, part.buckets - 1);
    it->digests_on_card = part.sums + part.buckets * sum_bytes;
    zk_launch_zero(launcher, it->digests_on_card, sizeof it->digests);
    for (unsigned run = 0; run < RUNS; run++) {
        zk_launch_zero(launcher, part.sums, part.buckets * sum_bytes);
        zk_launch_zero(launcher, part.heads.sums, part.heads.count * sum_bytes);
        zk_launch_zero(launcher, part.heads.buckets, part.heads.count * sizeof(uint32_t));
        record(launcher, it, 2 * run);
        zk_launch(launcher, run % SIDES == TENSOR ? ZK_KERNEL_warp_accumulate : ZK_KERNEL_accumulate, group,
                  zk_grid_over(part.heads.count, ZK_POINT_THREADS), &part);
        record(launcher, it, 2 * run + 1);
        zk_launch(
            launcher, ZK_KERNEL_digest_sums, group,
            zk_grid_over((uint64_t)part.buckets + part.heads.count, ZK_POINT_THREADS),
            &(zk_digest_sums_parameters){part, it->digests_on_card + run % SIDES * sizeof *it->digests});
    }
}

/* Sleeps on the event first, since the other two waits may spin. */
static CUresult fetch_digests(const void *arguments)
{
    trial *it = *(trial *const *)arguments;
    CUresult result = zk_driver.cuEventSynchronize(it->events[LAST_EVENT]);
    if (result == CUDA_SUCCESS)
        result = zk_driver.cuMemcpyDtoHAsync(it->digests, it->digests_on_card, sizeof it->digests, it->queue);
    return result == CUDA_SUCCESS ? zk_driver.cuStreamSynchronize(it->queue) : result;
}

static void await_results(zk_launcher *launcher, trial *it, zk_call_thread *call_thread)
{
    if (launcher->status != ZK_OK) return;
    zk_call_thread_begin(call_thread, fetch_digests, (const void *)&it, sizeof(trial *));
    launcher->status =
        zk_gpu_await_call(zk_gpu_of(launcher->stream->device), call_thread, ACTION, launcher->err);
    for (size_t run = 0; run < RUNS && launcher->status == ZK_OK; run++) {
        float taken = 0;
        check(launcher, zk_driver.cuEventElapsedTime(&taken, it->events[2 * run], it->events[2 * run + 1]));
        it->milliseconds[run % SIDES] = fmin(it->milliseconds[run % SIDES], taken);
    }
}

static void judge(zk_gpu *gpu, zk_group_id group, const trial *it)
{
    zk_gpu_tensor_choice *choice = &gpu->tensor_choices[group];
    const char *id = gpu->device.info.id, *name = zk_group_of(group)->name;
    const double plain = it->milliseconds[PLAIN], tensor = it->milliseconds[TENSOR];
    uint64_t next_trial = NEVER;
    if (it->digests[PLAIN] != it->digests[TENSOR]) {
        zk_log(ZK_LOG_WARNING,
               "%s: its tensor cores and its multipliers disagree on sums in %s, so the tensor cores are not "
               "used; "
               "an overclock can cause this, so if it happens at stock clocks please report it",
               id, name);
    } else if (plain < LEAST_MILLISECONDS) {
        next_trial = 2 * atomic_load(&choice->digits);
    } else {
        const bool wins = plain >= LEAST_GAIN * tensor;
        atomic_store(&choice->wins, wins);
        zk_log(ZK_LOG_INFO, "%s: %s its tensor cores for %s: a trial took %.2f ms with them and %.2f without",
               id, wins ? "using" : "not using", name, tensor, plain);
    }
    atomic_store(&choice->next_trial, next_trial);
}

static bool is_due(const zk_gpu *gpu, zk_group_id group)
{
    const zk_gpu_tensor_choice *choice = &gpu->tensor_choices[group];
    return atomic_load(&choice->digits) >=
           zk_max(atomic_load(&choice->next_trial), gpu->shape.multiprocessors * DIGITS_BEFORE);
}

/* Does nothing if another stream is being given work. Otherwise no other stream's kernel shares the card. */
static void make_trial(zk_launcher *launcher, trial *it, zk_call_thread *call_thread, zk_group_id group,
                       uint64_t digits, const zk_accumulate_parameters *parameters)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    for (size_t i = 0; i < EVENTS && launcher->status == ZK_OK; i++)
        check(launcher, zk_driver.cuEventCreate(&it->events[i], CU_EVENT_BLOCKING_SYNC));
    if (launcher->status != ZK_OK || !zk_gpu_hold_other_streams(launcher, it->events[LAST_EVENT])) return;
    const bool is_still_due = is_due(gpu, group); /* another stream may just have ended it */
    if (is_still_due) queue_runs(launcher, it, group, digits, *parameters);
    zk_gpu_resume_other_streams(launcher, it->events[LAST_EVENT]);
    if (!is_still_due) return;

    await_results(launcher, it, call_thread);
    if (launcher->status == ZK_OK) judge(gpu, group, it);
}

/* A card or a host that is short of memory or threads only puts the trial off. */
static void try_tensor_cores(zk_launcher *launcher, zk_group_id group, uint64_t digits,
                             const zk_accumulate_parameters *parameters)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    if (!zk_load_kernel(launcher, ZK_KERNEL_warp_accumulate, group, true)) {
        zk_gpu_tensor_choice *choice = &gpu->tensor_choices[group];
        atomic_store(&choice->next_trial, 2 * atomic_load(&choice->digits));
        return;
    }
    zk_call_thread *call_thread;
    trial *it = malloc(sizeof *it);
    if (!it) return;
    *it = (trial){.queue = zk_gpu_queue_of(launcher->stream), .milliseconds = {INFINITY, INFINITY}};
    if (zk_call_thread_new(&call_thread, gpu->context, NULL) == ZK_OK) {
        make_trial(launcher, it, call_thread, group, digits, parameters);
        zk_call_thread_free(call_thread);
    }
    if (atomic_load(&gpu->hung))
        return; /* NOLINT(clang-analyzer-unix.Malloc): the call thread may yet use it */
    for (size_t i = 0; i < EVENTS && it->events[i]; i++) zk_driver.cuEventDestroy(it->events[i]);
    free(it);
}

bool zk_tensor_cores_win(zk_launcher *launcher, zk_group_id group, uint64_t digits,
                         const zk_accumulate_parameters *parameters)
{
    zk_gpu *gpu = zk_gpu_of(launcher->stream->device);
    if (launcher->status == ZK_OK && is_due(gpu, group))
        try_tensor_cores(launcher, group, digits, parameters);
    atomic_fetch_add(&gpu->tensor_choices[group].digits, digits);
    return atomic_load(&gpu->tensor_choices[group].wins);
}
