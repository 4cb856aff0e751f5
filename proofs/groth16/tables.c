/* Tables: multiples of a resident key's points, with which an MSM takes fewer additions and has no chain of
 * doublings at its end. One is built a slice at a time, beside the proofs, which use it once it is whole. */
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "proofs/groth16/prover_state.h"

/* A table costs the work of about 15 proofs, and saves a fifth of each, or more if they are small. */
#define USES_FOR_A_TABLE 32
#define MOST_DOUBLINGS 10 /* of that, one for each table that has been given up */

/* Unasked, it takes at most this part of the memory that is free. The host's has other users. */
#define SHARE_OF_CARD 2
#define SHARE_OF_HOST 8

/* Of points. A slice takes some milliseconds on a card, and a tenth of a second of one core. */
#define SLICE_BYTES_ON_CARD (UINT64_C(2) << 20)
#define SLICE_BYTES_ON_HOST (UINT64_C(64) << 10)

typedef struct {
    zk_prover *prover;
    zk_groth16_plan plan;
    bool has_begun, is_done;
} build;

static uint64_t table_bytes(const zk_groth16_plan *plan)
{
    const zk_groth16_shapes shapes = zk_groth16_shapes_of(plan, true);
    return zk_groth16_shapes_bytes(&shapes, plan->device);
}

static bool has_room(const build *it)
{
    const zk_device_info *info = zk_device_describe(it->plan.device);
    const uint64_t bytes = table_bytes(&it->plan), left = zk_budget_left(info->memory);
    if (bytes + 2 * zk_groth16_plan_footprint(&it->plan).device > left) return false;
    return it->prover->settings.table == ZK_TABLE_AT_ONCE ||
           bytes <= left / (info->memory == info->host_memory ? SHARE_OF_HOST : SHARE_OF_CARD);
}

static zk_workspace_needs needs_of(const zk_groth16_device_key *table, const zk_groth16_plan *plan)
{
    const bool is_host = zk_device_describe(plan->device)->is_host;
    zk_workspace_needs needs = {.staging = zk_groth16_staging(plan)};
    needs.staging.slot_bytes =
        zk_min(needs.staging.slot_bytes, is_host ? SLICE_BYTES_ON_HOST : SLICE_BYTES_ON_CARD);
    needs.bytes = is_host ? 0 : needs.staging.slot_bytes;
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) {
        if (!table->bases[i]) continue;
        const uint64_t count = needs.staging.slot_bytes / zk_group_of(table->shapes.of[i].group)->point_bytes;
        const zk_op op = {ZK_OP_PREPARE,
                          .prepare = {table->bases[i], .count = zk_min(count, table->shapes.of[i].count)}};
        needs.scratch_bytes = zk_max(needs.scratch_bytes, zk_op_scratch(plan->device, &op));
    }
    return needs;
}

static zk_status load_slice(build *it, zk_groth16_device_key *table, zk_workspace *space, zk_error *err)
{
    const zk_workspace_needs needs = needs_of(table, &it->plan);
    zk_status status = zk_workspace_reserve(space, &needs, err);
    if (status != ZK_OK) return status;
    const zk_groth16_loader loader = {
        it->prover->key, space, space->stream, {.buffer = space->memory}, needs.staging.slot_bytes};
    zk_threads_enter(space->threads);
    status = zk_groth16_load_more(&it->is_done, table, &loader, err);
    zk_threads_leave(space->threads);
    return zk_workspace_finish(space, status, err);
}

/* The table is not held between slices, so a task that needs the room ends the build. Nor does the build take
 * room from anything else. */
static zk_status run_slice(zk_task *task, zk_workspace *space, zk_error *err)
{
    build *it = task->context;
    zk_prover *prover = it->prover;
    zk_groth16_device_key *table = NULL;
    zk_status status = ZK_OK;
    if (it->has_begun)
        table = (zk_groth16_device_key *)zk_resident_find(prover->executor, task->device, prover, true);
    else
        status =
            zk_groth16_device_key_new(&table, prover->executor, task->device, prover, &it->plan, true, err);
    it->has_begun = true;
    if (status == ZK_OK)
        status = table ? load_slice(it, table, space, err) : zk_fail(err, ZK_E_NOMEM, "its room was needed");
    if (status == ZK_OK) table->is_loaded = it->is_done;
    zk_resident_release(prover->executor, (zk_resident *)table, status != ZK_OK);
    task->cannot_fit = true;
    return status;
}

static zk_estimate estimate_slice(const zk_task *task, size_t device)
{
    const build *it = task->context;
    return (zk_estimate){0, zk_prover_estimate(it->prover, device).depth + 1};
}

static bool is_closing(void *context)
{
    return ((const zk_prover *)context)->is_closing;
}

void zk_prover_build_table(zk_prover *prover, size_t device)
{
    build it = {.prover = prover};
    if (zk_resident_exists(prover->executor, device, prover, true) ||
        zk_prover_plan(&it.plan, prover, device, NULL) != ZK_OK || !it.plan.is_resident || !has_room(&it))
        return;
    prover->devices[device].tables++;
    zk_error reason;
    zk_status status = ZK_OK;
    while (status == ZK_OK && !it.is_done) {
        zk_task task = {.run = run_slice,
                        .estimate = estimate_slice,
                        .context = &it,
                        .only_on = it.plan.device,
                        .canceller = {is_closing, prover}};
        status = zk_executor_run(prover->executor, &task, &reason);
    }
    const char *id = zk_device_describe(it.plan.device)->id, *name = zk_groth16_key_name(prover->key);
    if (status == ZK_OK)
        zk_log(ZK_LOG_DEBUG, "%s has a table of %s for %s", id, zk_bytes_text(table_bytes(&it.plan)).text,
               name);
    else
        zk_log(ZK_LOG_DEBUG, "%s goes without a table for %s: %s", id, name, reason.message);
}

/* In the background, on one device at a time */

static void *build_in_background(void *argument)
{
    zk_prover *prover = argument;
    zk_prover_build_table(prover, prover->builder_device);
    prover->devices[prover->builder_device].uses = 0;
    prover->is_building = false;
    return NULL;
}

/* Needs the lock. */
static void join_builder(zk_prover *prover)
{
    if (prover->has_builder) pthread_join(prover->builder, NULL);
    prover->has_builder = false;
}

void zk_prover_count_uses(zk_prover *prover, size_t device, unsigned proofs)
{
    const unsigned uses = atomic_fetch_add(&prover->devices[device].uses, proofs) + proofs;
    if (uses < (uint64_t)USES_FOR_A_TABLE << zk_min(prover->devices[device].tables, MOST_DOUBLINGS) ||
        prover->settings.table == ZK_TABLE_NEVER || pthread_mutex_trylock(&prover->builder_lock) != 0)
        return;
    if (!prover->is_building) {
        join_builder(prover);
        prover->builder_device = device;
        prover->is_building = true;
        prover->has_builder =
            zk_thread_start(&prover->builder, "zk-table", build_in_background, prover, NULL) == ZK_OK;
        if (!prover->has_builder) prover->is_building = false;
    }
    pthread_mutex_unlock(&prover->builder_lock);
}

void zk_prover_await_table(zk_prover *prover)
{
    pthread_mutex_lock(&prover->builder_lock);
    join_builder(prover);
    pthread_mutex_unlock(&prover->builder_lock);
}
