#include "runtime/workspace.h"

#include <math.h>

#define MIB (UINT64_C(1) << 20)

static bool is_host(const zk_device *device)
{
    return zk_device_describe(device)->is_host;
}

void zk_workspace_init(zk_workspace *space, zk_device *device, zk_threads *threads,
                       zk_reclaimable *reclaimable, double watchdog)
{
    *space = (zk_workspace){device, threads, reclaimable, .staging = {threads, .watchdog = &space->watchdog}};
    space->watchdog =
        (zk_watchdog){is_host(device) ? (double)INFINITY : watchdog, .has_fired = &reclaimable->has_hung};
}

/* Sizes */

/* Four slots keep the host's threads and the bus busy at once. Long ones wake the threads less often, but
 * nothing overlaps the first and the last, and all are pinned: so they grow with the loan and the budget. */
static zk_staging_shape ring_for_loan(const zk_device *device, uint64_t bytes)
{
    const uint64_t most = zk_min(bytes / 8, zk_device_describe(device)->host_memory->limit / 256);
    return (zk_staging_shape){4, MIB << (zk_bit_length(zk_clamp(most / MIB, 1, 8)) - 1)};
}

/* The same needs, with those of loans spelled out. */
static zk_workspace_needs without_loans(const zk_device *device, zk_workspace_needs needs)
{
    if (needs.lent_bytes > 0 && !is_host(device)) {
        needs.bytes = needs.lent_bytes + ZK_WORKSPACE_LOANS * ZK_VIEW_ALIGNMENT;
        needs.staging = ring_for_loan(device, needs.lent_bytes);
    }
    needs.lent_bytes = 0;
    return needs;
}

void zk_workspace_needs_add(zk_workspace_needs *needs, const zk_device *device, const zk_op *op)
{
    const uint64_t twiddle_bytes = zk_op_twiddle_bytes(device, op);
    needs->scratch_bytes = zk_max(needs->scratch_bytes, zk_op_scratch(device, op) - twiddle_bytes);
    needs->twiddle_bytes += twiddle_bytes;
}

static uint64_t main_scratch(const zk_workspace_needs *needs)
{
    return needs->scratch_bytes + needs->twiddle_bytes;
}

zk_footprint zk_workspace_footprint(const zk_device *device, const zk_workspace_needs *needs)
{
    const zk_workspace_needs plain = without_loans(device, *needs);
    return (zk_footprint){plain.bytes + main_scratch(&plain) + plain.side_scratch_bytes +
                              zk_bases_bytes(device, &plain.bases),
                          zk_staging_bytes(plain.staging) + plain.pinned_bytes};
}

static bool has_one_budget(const zk_device *device)
{
    return zk_device_describe(device)->memory == zk_device_describe(device)->host_memory;
}

bool zk_footprint_fits(zk_footprint footprint, zk_footprint room, const zk_device *device)
{
    if (has_one_budget(device)) return footprint.device + footprint.host <= room.device;
    return footprint.device <= room.device && footprint.host <= room.host;
}

bool zk_workspace_could_fit(const zk_workspace *space, const zk_workspace_needs *needs)
{
    const zk_device_info *info = zk_device_describe(space->device);
    const zk_footprint held = zk_workspace_footprint(space->device, &space->held);
    const zk_footprint room = {zk_budget_left(info->memory) + held.device +
                                   (has_one_budget(space->device) ? held.host : 0),
                               zk_budget_left(info->host_memory) + held.host};
    return zk_footprint_fits(zk_workspace_footprint(space->device, needs), room, space->device);
}

/* Tasks of different kinds take turns, so room for the earlier ones is kept. */
static zk_workspace_needs both(const zk_workspace_needs *held, const zk_workspace_needs *needs)
{
    const bool keeps_bases = needs->bases.count == 0 || (needs->bases.group == held->bases.group &&
                                                         needs->bases.count < held->bases.count);
    return (zk_workspace_needs){
        .bytes = zk_max(needs->bytes, held->bytes),
        .scratch_bytes = zk_max(needs->scratch_bytes, held->scratch_bytes),
        .twiddle_bytes = zk_max(needs->twiddle_bytes, held->twiddle_bytes),
        .has_side_stream = needs->has_side_stream || held->has_side_stream,
        .side_scratch_bytes = zk_max(needs->side_scratch_bytes, held->side_scratch_bytes),
        .staging = {(unsigned)zk_max(needs->staging.slots, held->staging.slots),
                    zk_max(needs->staging.slot_bytes, held->staging.slot_bytes)},
        .bases = keeps_bases ? held->bases : needs->bases,
        .pinned_bytes = zk_max(needs->pinned_bytes, held->pinned_bytes),
    };
}

/* Memory */

static void free_stream(zk_stream **stream)
{
    zk_stream_free(*stream);
    *stream = NULL;
}

static void free_buffer(zk_buffer **buffer)
{
    zk_buffer_free(*buffer);
    *buffer = NULL;
}

/* Frees each part that is not as wanted, and counts the wanted ones as held. */
static void free_others(zk_workspace *space, const zk_workspace_needs *wanted)
{
    const zk_workspace_needs *held = &space->held;
    const zk_footprint before = zk_workspace_footprint(space->device, held),
                       after = zk_workspace_footprint(space->device, wanted);
    space->reclaimable->device += after.device;
    space->reclaimable->host += after.host;
    if (main_scratch(wanted) != main_scratch(held)) free_stream(&space->stream);
    if (wanted->side_scratch_bytes != held->side_scratch_bytes) free_stream(&space->side_stream);
    if (wanted->bytes != held->bytes) free_buffer(&space->memory);
    if (wanted->pinned_bytes != held->pinned_bytes) free_buffer(&space->pinned);
    if (wanted->bases.group != held->bases.group || wanted->bases.count != held->bases.count) {
        zk_bases_free(space->bases);
        space->bases = NULL;
    }
    if (zk_staging_bytes(wanted->staging) != zk_staging_bytes(held->staging))
        zk_staging_close(&space->staging);
    space->reclaimable->device -= before.device;
    space->reclaimable->host -= before.host;
    space->held = *wanted;
}

void zk_workspace_empty(zk_workspace *space)
{
    free_stream(&space->stream);
    free_stream(&space->side_stream);
    zk_event_free(space->marker);
    space->marker = NULL;
    free_others(space, &(zk_workspace_needs){0});
}

static zk_status make_missing(zk_workspace *space, zk_error *err)
{
    const zk_workspace_needs *held = &space->held;
    zk_device *device = space->device;
    zk_status status = space->marker ? ZK_OK : zk_event_new(&space->marker, device, err);
    if (status == ZK_OK && !space->stream)
        status = zk_stream_new(&space->stream, device, main_scratch(held), err);
    if (status == ZK_OK && !space->side_stream && held->has_side_stream)
        status = zk_stream_new(&space->side_stream, device, held->side_scratch_bytes, err);
    if (status == ZK_OK && !space->bases && held->bases.count > 0)
        status = zk_bases_new(&space->bases, device, &held->bases, err);
    if (status == ZK_OK && !space->memory && held->bytes > 0)
        status =
            (is_host(device) ? zk_buffer_new_host : zk_buffer_new)(&space->memory, device, held->bytes, err);
    if (status == ZK_OK && !space->pinned && held->pinned_bytes > 0)
        status = zk_buffer_new_host(&space->pinned, device, held->pinned_bytes, err);
    if (status == ZK_OK && space->staging.shape.slots == 0)
        status = zk_staging_open(&space->staging, device, held->staging, err);
    return status;
}

/* Asks for the whole at once, so that a refusal names the whole. */
static zk_status check_budget(const zk_device *device, const zk_workspace_needs *needs, zk_error *err)
{
    zk_budget *budget = zk_device_describe(device)->memory;
    const zk_footprint footprint = zk_workspace_footprint(device, needs);
    const uint64_t bytes = footprint.device + (has_one_budget(device) ? footprint.host : 0);
    const zk_status status = zk_budget_take(budget, bytes, "the work", err);
    if (status == ZK_OK) zk_budget_give(budget, bytes);
    return status;
}

zk_status zk_workspace_reserve(zk_workspace *space, const zk_workspace_needs *needs, zk_error *err)
{
    const zk_workspace_needs least = without_loans(space->device, *needs);
    zk_workspace_needs wanted = both(&space->held, &least);
    if (!zk_workspace_could_fit(space, &wanted)) {
        zk_workspace_empty(space);
        wanted = least;
        if (check_budget(space->device, &wanted, err) != ZK_OK) return ZK_E_NOMEM;
    }
    free_others(space, &wanted);
    const zk_status status = make_missing(space, err);
    if (status != ZK_OK) zk_workspace_empty(space);
    return status;
}

/* A piece of work */

zk_status zk_workspace_order(zk_workspace *space, zk_stream *later, zk_stream *earlier, zk_error *err)
{
    if (later == earlier) return ZK_OK;
    const zk_status status = zk_event_record(space->marker, earlier, err);
    return status == ZK_OK ? zk_stream_follow(later, space->marker, err) : status;
}

zk_status zk_workspace_wait(zk_workspace *space, zk_stream *stream, zk_error *err)
{
    const zk_status status = zk_event_record(space->marker, stream, err);
    return status == ZK_OK ? zk_watchdog_wait(&space->watchdog, space->marker, err) : status;
}

zk_status zk_workspace_map(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                           zk_error *err)
{
    if (is_host(space->device)) {
        zk_buffer **wrap = &space->wraps[space->loans++];
        const zk_status status = zk_buffer_wrap(wrap, space->device, (void *)memory, bytes, err);
        *view = (zk_view){.buffer = *wrap};
        return status;
    }
    *view = (zk_view){.buffer = space->memory, .offset = space->loans_end};
    space->loans_end += zk_round_up(bytes, ZK_VIEW_ALIGNMENT);
    return ZK_OK;
}

zk_status zk_workspace_upload(zk_workspace *space, zk_view slice, const void *memory, uint64_t bytes,
                              const zk_upload_check *check, zk_error *err)
{
    if (is_host(space->device)) return ZK_OK;
    zk_stream *stream = space->side_stream ? space->side_stream : space->stream;
    zk_threads_enter(space->threads);
    const zk_status status =
        zk_staging_upload_checked(&space->staging, stream, slice, memory, bytes, check, err);
    zk_threads_leave(space->threads);
    return status == ZK_OK ? zk_workspace_order(space, space->stream, stream, err) : status;
}

zk_status zk_workspace_lend(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                            zk_error *err)
{
    const zk_status status = zk_workspace_map(view, space, memory, bytes, err);
    return status == ZK_OK ? zk_workspace_upload(space, *view, memory, bytes, NULL, err) : status;
}

zk_status zk_workspace_collect(void *memory, zk_workspace *space, zk_view view, uint64_t bytes, zk_error *err)
{
    if (is_host(space->device)) return ZK_OK;
    zk_threads_enter(space->threads);
    zk_status status = zk_staging_download(&space->staging, space->stream, memory, view, bytes, err);
    if (status == ZK_OK) status = zk_staging_flush(&space->staging, err);
    zk_threads_leave(space->threads);
    return status;
}

zk_status zk_workspace_finish(zk_workspace *space, zk_status status, zk_error *err)
{
    if (space->stream && status != ZK_E_TIMEOUT) {
        zk_error reason;
        zk_status waited = space->side_stream
                               ? zk_workspace_order(space, space->stream, space->side_stream, &reason)
                               : ZK_OK;
        if (waited == ZK_OK) waited = zk_workspace_wait(space, space->stream, &reason);
        if (waited == ZK_E_TIMEOUT || (waited != ZK_OK && status == ZK_OK))
            status = zk_fail(err, waited, "%s", reason.message);
    }
    zk_staging_abandon(&space->staging);
    while (space->loans > 0) zk_buffer_free(space->wraps[--space->loans]);
    space->loans_end = 0;
    return status;
}

zk_status zk_workspace_wipe(zk_workspace *space, const zk_workspace_needs *needs, zk_status status,
                            zk_error *err)
{
    if (space->stream && status != ZK_E_TIMEOUT) {
        const uint64_t bytes = without_loans(space->device, *needs).bytes;
        const zk_op ops[] = {
            {ZK_OP_ZERO, .zero = {zk_stream_scratch(space->stream), needs->scratch_bytes, 1}},
            {ZK_OP_ZERO, .zero = {{.buffer = space->memory}, bytes, 1}}};
        const zk_status queued =
            zk_stream_enqueue(space->stream, ops, 1 + (bytes > 0), status == ZK_OK ? err : NULL);
        status = zk_workspace_finish(space, status == ZK_OK ? queued : status, err);
    }
    zk_staging_wipe(&space->staging);
    return status;
}
