/* A proof's turn on a device, with the others that are waiting, and the host's part after it. */
#include <math.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "proofs/groth16/prover_state.h"

/* More than nothing, so that a device which has the key is preferred, and less than waiting for one. */
#define COST_OF_LOADING 1.5

static bool is_whole(const zk_groth16_task *self)
{
    const zk_groth16_header *key = self->attempt->prover->header;
    const zk_groth16_part whole = zk_groth16_whole(key);
    return memcmp(&self->part, &whole, sizeof whole) == 0;
}

static zk_estimate estimate(const zk_task *task, size_t device)
{
    const zk_groth16_task *self = task->context;
    const zk_prover *prover = self->attempt->prover;
    if (self->attempt->cards && !self->attempt->cards[device]) return (zk_estimate){.seconds = INFINITY};
    zk_estimate estimate = zk_prover_estimate(prover, device);
    if (!zk_resident_exists(prover->executor, device, prover, false)) estimate.seconds *= COST_OF_LOADING;
    return estimate;
}

/* The watcher is called only on its own thread. Other parts of the proof follow that one. */
static bool is_cancelled(void *context)
{
    zk_groth16_task *self = context;
    zk_groth16_attempt *attempt = self->attempt;
    const zk_prove_watcher *watcher = attempt->watcher;
    if (pthread_equal(pthread_self(), attempt->caller)) {
        const zk_device *device = self->task.only_on;
        if (!device) device = zk_executor_device(attempt->prover->executor, self->task.device);
        if (watcher->progress)
            watcher->progress(watcher->context, zk_device_describe(device)->id, self->progress);
        if (watcher->cancelled && watcher->cancelled(watcher->context)) attempt->is_cancelled = true;
    }
    return attempt->is_cancelled;
}

/* The key */

static zk_status lock_for_loading(pthread_mutex_t *loading, zk_workspace *space, zk_error *err)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (pthread_mutex_timedlock(loading, &deadline) == 0) return ZK_OK;
        if (zk_watchdog_is_cancelled(&space->watchdog)) return zk_fail(err, ZK_E_CANCELLED, "cancelled");
    }
}

static zk_status find_or_make_key(zk_groth16_device_key **out, zk_prover *prover, const zk_groth16_plan *plan,
                                  size_t device, zk_error *err)
{
    if (!plan->is_resident)
        return zk_groth16_device_key_new(out, prover->executor, device, NULL, plan, false, err);
    *out = (zk_groth16_device_key *)zk_resident_find(prover->executor, device, prover, false);
    if (*out) return ZK_OK;
    const zk_status status =
        zk_groth16_device_key_new(out, prover->executor, device, prover, plan, false, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_DEBUG, "%s takes up %s", zk_device_describe(plan->device)->id,
               zk_groth16_key_name(prover->key));
    return status;
}

/* What has been loaded stays, so whoever comes next goes on from there. */
static zk_status load_key(const zk_groth16_batch *batch, zk_error *err)
{
    zk_workspace *space = batch->space;
    const zk_groth16_loader loader = zk_groth16_loader_of(batch, 1);
    zk_status status = ZK_OK;
    zk_threads_enter(space->threads);
    for (bool is_all_queued = false; !is_all_queued && status == ZK_OK;)
        status = zk_watchdog_is_cancelled(&space->watchdog)
                     ? zk_fail(err, ZK_E_CANCELLED, "the proof was cancelled")
                     : zk_groth16_load_more(&is_all_queued, batch->key, &loader, err);
    zk_threads_leave(space->threads);
    status = zk_workspace_finish(space, status, err);
    batch->key->is_loaded = status == ZK_OK;
    return status;
}

/* A batch */

static void lay_out(zk_groth16_batch *batch, const zk_groth16_task *self, const zk_groth16_plan *plan,
                    uint64_t count)
{
    batch->layout = zk_groth16_lay_out(plan, batch->table != NULL, self->part, count, batch->space->memory);
}

/* A task that has company takes room for a full batch, since growing a workspace holds up the card. */
static zk_status reserve(zk_groth16_batch *batch, zk_groth16_task *self, const zk_groth16_plan *plan,
                         zk_error *err)
{
    const zk_prover *prover = self->attempt->prover;
    const bool has_company =
        plan->is_resident && zk_executor_count_batchable(prover->executor, &self->task) > 0;
    uint64_t count = has_company ? zk_prover_most_batch(prover, self->task.device) : 1;
    zk_workspace_needs needs;
    for (;; count /= 2) {
        lay_out(batch, self, plan, count);
        needs = zk_groth16_needs(&batch->layout);
        if (count == 1 || zk_workspace_could_fit(batch->space, &needs)) break;
    }
    const zk_status status = zk_workspace_reserve(batch->space, &needs, err);
    lay_out(batch, self, plan, count);
    return status;
}

/* Leaves the batch with its key, and laid out for as many proofs as it has room for. */
static zk_status prepare(zk_groth16_batch *batch, zk_groth16_task *self, const zk_groth16_plan *plan,
                         zk_error *err)
{
    zk_prover *prover = self->attempt->prover;
    pthread_mutex_t *loading = &prover->devices[self->task.device].loading;
    if (lock_for_loading(loading, batch->space, err) != ZK_OK) return ZK_E_CANCELLED;
    zk_status status = find_or_make_key(&batch->key, prover, plan, self->task.device, err);
    const bool must_load = status == ZK_OK && plan->is_resident && !batch->key->is_loaded;
    if (!must_load) pthread_mutex_unlock(loading);
    if (status == ZK_OK) status = reserve(batch, self, plan, err);
    if (status == ZK_OK && must_load) status = load_key(batch, err);
    if (must_load) pthread_mutex_unlock(loading);
    return status;
}

static void tell_begun(const zk_groth16_task *self)
{
    const zk_prove_watcher *watcher = self->attempt->watcher;
    if (watcher->begun) watcher->begun(watcher->context);
}

/* What needs no sums. */
static void get_ready(zk_groth16_attempt *attempt)
{
    zk_prover *prover = attempt->prover;
    if (attempt->has_blinding || attempt->error.status != ZK_OK) return;
    zk_status status = zk_groth16_blinding_draw(&attempt->blinding, prover->header, &attempt->error);
    if (status == ZK_OK && !prover->verifier)
        status = zk_groth16_verifier_of_key(&prover->verifier, prover->key, &attempt->error);
    attempt->has_blinding = status == ZK_OK;
}

static void meanwhile(void *context)
{
    const zk_groth16_task *self = context;
    if (self->part.wires.first == 0) get_ready(self->attempt);
}

static zk_status sum_batch(zk_groth16_batch *batch, zk_groth16_task *self, const zk_groth16_plan *plan,
                           zk_error *err)
{
    zk_prover *prover = self->attempt->prover;
    if (batch->layout.batch > 1) zk_executor_gather(prover->executor, &self->task, batch->layout.batch - 1);
    unsigned count = 0;
    for (const zk_task *it = &self->task; it; it = it->next_in_batch) {
        zk_groth16_task *member = it->context;
        if (member != self) tell_begun(member);
        batch->jobs[count++] = &member->job;
    }
    lay_out(batch, self, plan, count);
    zk_threads_enter(prover->threads);
    const zk_status status = zk_groth16_sum_batch(batch, err);
    zk_threads_leave(prover->threads);
    if (status == ZK_OK && plan->is_resident && !batch->table)
        zk_prover_count_uses(prover, self->task.device, count);
    return status;
}

static zk_status run(zk_task *task, zk_workspace *space, zk_error *err)
{
    zk_groth16_task *self = task->context;
    zk_prover *prover = self->attempt->prover;
    zk_groth16_plan plan;
    task->cannot_fit = zk_prover_plan(&plan, prover, task->device, err) != ZK_OK;
    if (task->cannot_fit) return ZK_E_NOMEM;
    tell_begun(self);

    zk_groth16_batch batch = {.file = prover->key,
                              .space = space,
                              .progress = &self->progress,
                              .meanwhile = meanwhile,
                              .context = self};
    zk_resident *table =
        plan.is_resident ? zk_resident_find(prover->executor, task->device, prover, true) : NULL;
    if (table && ((zk_groth16_device_key *)table)->is_loaded) batch.table = (zk_groth16_device_key *)table;
    zk_status status = prepare(&batch, self, &plan, err);
    if (status == ZK_OK) status = sum_batch(&batch, self, &plan, err);

    zk_resident_release(prover->executor, table, false);
    /* An empty key would be the first thing that the executor freed for this task, each time that it tried.
     */
    const bool is_useless = status == ZK_E_NOMEM && batch.key && !batch.key->is_loaded;
    zk_resident_release(prover->executor, (zk_resident *)batch.key, is_useless);
    return status;
}

static bool shrink(zk_task *task)
{
    const zk_groth16_task *self = task->context;
    return zk_prover_plan_for_less(self->attempt->prover, task->device);
}

/* The host's part */

static void blind(void *context, uint64_t index, unsigned runner)
{
    (void)runner;
    const zk_groth16_task *self = ((zk_groth16_task *const *)context)[index];
    zk_groth16_attempt *attempt = self->attempt;
    get_ready(attempt);
    if (attempt->has_blinding)
        zk_groth16_blind(&attempt->result->proof, &attempt->blinding, attempt->prover->header,
                         self->job.sums);
}

void zk_groth16_conclude(zk_groth16_task *const *tasks, size_t count)
{
    const zk_prover *prover = tasks[0]->attempt->prover;
    zk_groth16_task *wanted[ZK_MAX_PROOF_BATCH];
    zk_groth16_attempt *blinded[ZK_MAX_PROOF_BATCH];
    zk_groth16_claim claims[ZK_MAX_PROOF_BATCH];
    size_t wanted_count = 0, claim_count = 0;
    for (size_t i = 0; i < count; i++)
        if (tasks[i]->job.unread.status == ZK_OK && !tasks[i]->attempt->is_cancelled)
            wanted[wanted_count++] = tasks[i];

    zk_threads_enter(prover->threads);
    zk_parallel_for(prover->threads, wanted_count, blind, (void *)wanted);
    for (size_t i = 0; i < wanted_count; i++) {
        zk_groth16_attempt *attempt = wanted[i]->attempt;
        if (!attempt->has_blinding) continue;
        claims[claim_count] = (zk_groth16_claim){&attempt->result->proof, .signals = attempt->result->signals,
                                                 attempt->committed};
        blinded[claim_count++] = attempt;
    }
    zk_error reason;
    const zk_status status =
        claim_count > 0 ? zk_groth16_verify_many(claims, claim_count, prover->verifier, &reason) : ZK_OK;
    zk_threads_leave(prover->threads);
    for (size_t i = 0; i < claim_count; i++) {
        blinded[i]->is_valid = status == ZK_OK && claims[i].verdict.is_valid;
        if (status != ZK_OK) blinded[i]->error = reason;
    }
}

static void finish(zk_task *task)
{
    zk_groth16_task *tasks[ZK_MAX_PROOF_BATCH] = {task->context};
    size_t count = 1;
    while ((task = task->next_in_batch)) tasks[count++] = task->context;
    zk_groth16_conclude(tasks, count);
}

void zk_groth16_task_init(zk_groth16_task *task, zk_groth16_attempt *attempt, const zk_wtns *witness,
                          zk_groth16_part part, const zk_device *only_on)
{
    *task = (zk_groth16_task){.attempt = attempt, .part = part, .job.witness = witness};
    task->task = (zk_task){.run = run,
                           .estimate = estimate,
                           .shrink = shrink,
                           .context = task,
                           .only_on = only_on,
                           .is_repeatable = true};
    if (attempt->watcher->progress || attempt->watcher->cancelled)
        task->task.canceller = (zk_canceller){is_cancelled, task};
    if (!is_whole(task)) return;
    task->task.finish = finish;
    task->task.batch_key = attempt->prover;
}
