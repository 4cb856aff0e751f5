/* The devices that a proof holds, and the rounds in which they share its work. */
#include <math.h>

#include "core/sys/clock.h"
#include "proofs/halo2/holding.h"
#include "proofs/halo2/prover/state.h"
#include "runtime/pieces.h"

#define DEPTH 2 /* so that one proof's turns on the host lie beside another's arithmetic */

typedef struct {
    zk_halo2_holding holding;
    zk_halo2_prover *prover;
    zk_halo2_work_fn *work;
    const zk_device *only_on;
    bool commits_only, has_offered;
    size_t first, next_card;
    uint64_t most_spilled;
    double joining_deadline;
} session;

/* The watcher */

static const zk_device_info *describe(const zk_halo2_prover *prover, size_t device)
{
    return zk_device_describe(zk_executor_device(prover->job.executor, device));
}

/* Needs the caller's thread. */
static bool ask_watcher(void *context)
{
    zk_halo2_prover *prover = context;
    const zk_prove_watcher *watcher = &prover->job.watcher;
    const double expected = zk_halo2_plan_cost(&prover->plan).multiplies /
                            zk_cost_of_ntts(1U << prover->circuit->log_n, prover->circuit->log_n).multiplies;
    const double share = (double)prover->transforms_done / expected;
    if (watcher->progress)
        watcher->progress(watcher->context,
                          describe(prover, prover->device_count ? prover->devices[0]->index : 0)->id,
                          fmin(share, 0.99));
    if (watcher->cancelled && watcher->cancelled(watcher->context)) prover->is_cancelled = true;
    return prover->is_cancelled;
}

/* For the other threads. */
static bool was_cancelled(void *context)
{
    return ((const zk_halo2_prover *)context)->is_cancelled;
}

/* Rounds */

typedef struct {
    zk_halo2_prover *prover;
    zk_halo2_item_fn *run;
    const void *context;
    uint32_t items;
    _Atomic uint32_t next;
} round_of_items;

/* Each device's first item is set aside for it, so that a short round still reaches them all. */
static zk_status run_items(void *context, uint64_t place, zk_error *err)
{
    round_of_items *it = context;
    zk_halo2_device *device = it->prover->devices[place];
    zk_column_queue *queue = &device->cache.queue;
    for (uint32_t item = (uint32_t)place; item < it->items && !zk_queue_has_failed(queue);
         item = it->next++) {
        it->run(device, item, it->context);
        zk_queue_wait(queue);
    }
    if (!zk_queue_has_failed(queue)) return ZK_OK;
    it->next = it->items;
    *err = queue->failure;
    return err->status;
}

zk_status zk_halo2_round(zk_halo2_prover *prover, uint32_t items, zk_halo2_item_fn *run, const void *context,
                         zk_error *err)
{
    const zk_status status = zk_halo2_proof_writer_check(&prover->writer, err);
    const unsigned count = (unsigned)zk_min(prover->device_count, items);
    round_of_items it = {prover, run, context, items, count};
    return status == ZK_OK ? zk_run_concurrently(count, count, run_items, &it, err) : status;
}

/* Tasks */

static zk_op_set ops_of_a_proof(void)
{
    static const zk_op_kind kinds[] = {ZK_OP_HASH,    ZK_OP_VECTOR,  ZK_OP_DIVIDE, ZK_OP_WIDEN,
                                       ZK_OP_PROGRAM, ZK_OP_INVERT,  ZK_OP_SCAN,   ZK_OP_TALLY,
                                       ZK_OP_NTT,     ZK_OP_ARRANGE, ZK_OP_MSM};
    _Static_assert((int)ZK_FIELD_BN254_FR == (int)ZK_GROUP_BN254_G1, "one variant stands for both");
    zk_op_set ops = {.variant = ZK_FIELD_BN254_FR};
    for (size_t i = 0; i < ZK_COUNT_OF(kinds); i++) ops.kinds |= ZK_OP_BIT(kinds[i]);
    return ops;
}

static zk_estimate estimate(const zk_task *task, size_t device)
{
    const zk_halo2_prover *prover = ((const session *)task->context)->prover;
    const zk_executor *executor = prover->job.executor;
    return (zk_estimate){zk_cost_seconds(zk_halo2_plan_cost(&prover->plan),
                                         zk_executor_device(executor, device),
                                         zk_executor_host(executor)->threads),
                         DEPTH};
}

static bool is_idle_card(const zk_halo2_prover *prover, size_t device)
{
    const zk_device_status status = zk_executor_status(prover->job.executor, device);
    return !describe(prover, device)->is_host && !status.fault && !status.is_resting && status.in_flight == 0;
}

/* A card that was idle a moment ago is not waited for. Its task might be waiting for one of ours. */
static bool has_missed_its_card(void *context)
{
    return zk_now() > ((const session *)context)->joining_deadline;
}

static zk_status reserve(zk_halo2_device_plan *plan, zk_task *task, zk_workspace *space, zk_error *err)
{
    session *self = task->context;
    const zk_footprint room = zk_executor_room(self->prover->job.executor, task->device);
    zk_status status =
        zk_halo2_plan_device(plan, &self->prover->plan, space->device, room, self->commits_only, err);
    task->cannot_fit = status != ZK_OK;
    if (status == ZK_OK) status = zk_workspace_reserve(space, &plan->needs, err);
    self->joining_deadline = zk_now() + ZK_POLL_SECONDS;
    return status;
}

static zk_status hold_device(zk_task *task, zk_workspace *space, zk_error *err)
{
    session *self = task->context;
    zk_halo2_prover *prover = self->prover;
    zk_halo2_device_plan plan;
    zk_status status = reserve(&plan, task, space, err);
    if (status != ZK_OK) return status;
    space->watchdog.canceller = (zk_canceller){prover->device_count ? was_cancelled : ask_watcher, prover};
    space->watchdog.is_cancelled = false;

    zk_halo2_device device = {prover, task->device, .slice_rows = plan.slice_rows};
    status = zk_cache_open(&device.cache, space, &plan.cache, &prover->store, err);
    if (status != ZK_OK) {
        zk_cache_close(&device.cache, &(zk_error){0});
        return status;
    }
    self->most_spilled += plan.most_spilled;
    if (prover->device_count == 0) self->first = device.index;
    prover->cards_used[device.index] = !describe(prover, device.index)->is_host;
    prover->devices[prover->device_count++] = &device;
    zk_halo2_join(&self->holding);
    prover->devices[--prover->device_count] = NULL;
    return zk_halo2_leave(zk_cache_close(&device.cache, err));
}

/* The first task goes to the device that suits it best. If that is a card, the idle ones follow. */
static bool offer(void *context, zk_task *task)
{
    session *self = context;
    zk_halo2_prover *prover = self->prover;
    if (!self->has_offered) {
        *task = (zk_task){hold_device,   .estimate = estimate, self,
                          self->only_on, ops_of_a_proof(),     .canceller = {ask_watcher, prover}};
        return self->has_offered = true;
    }
    if (prover->device_count == 0 || self->only_on || describe(prover, self->first)->is_host) return false;
    while (self->next_card < zk_executor_count(prover->job.executor)) {
        const size_t card = self->next_card++;
        if (!is_idle_card(prover, card)) continue;
        self->joining_deadline = zk_now() + ZK_POLL_SECONDS;
        *task = (zk_task){hold_device, .context = self, zk_executor_device(prover->job.executor, card),
                          ops_of_a_proof(), .canceller = {has_missed_its_card, self}};
        return true;
    }
    return false;
}

static zk_status begin_work(void *context, zk_error *err)
{
    const session *self = context;
    zk_halo2_prover *prover = self->prover;
    if (prover->job.watcher.begun) prover->job.watcher.begun(prover->job.watcher.context);
    const bool shares = prover->device_count > 1 && !self->commits_only;
    const uint64_t stored = self->most_spilled + (shares ? zk_halo2_shared_count(&prover->plan) : 0);
    const zk_status status = zk_column_store_check_room(&prover->store, stored, err);
    return status == ZK_OK ? self->work(prover, err) : status;
}

zk_status zk_halo2_with_devices(zk_halo2_devices_used *used, zk_halo2_prover *prover,
                                const zk_device *only_on, bool commits_only, zk_halo2_work_fn *work,
                                zk_error *err)
{
    zk_executor *executor = prover->job.executor;
    session self = {
        {executor, offer, .work = begin_work, &self}, prover, work, only_on, .commits_only = commits_only};
    zk_column_store_init(&prover->store, zk_device_describe(zk_executor_host(executor)->cpu)->memory,
                         1U << prover->circuit->log_n);
    const zk_status status = zk_halo2_hold_and_work(&self.holding, err);
    zk_column_store_destroy(&prover->store);
    for (uint32_t i = 0; i < prover->plan.polynomial_count; i++)
        if (prover->origins[i].is_in_store) prover->origins[i] = (zk_halo2_origin){0};
    *used = (zk_halo2_devices_used){self.first, self.holding.count};
    return status;
}
