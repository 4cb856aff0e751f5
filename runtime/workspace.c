#include "runtime/workspace.h"

#include <string.h>

/* Long enough to hide a copy's latency, and short enough to stay in the host's last cache. */
#define STAGING_BYTES (UINT64_C(2) << 20)

static bool is_host(const zk_workspace *space)
{
    return zk_device_describe(space->device)->is_host;
}

/* Memory */

static uint64_t copies_bytes(const zk_workspace_needs *needs)
{
    return needs->lent_bytes + ZK_WORKSPACE_LOANS * ZK_VIEW_ALIGNMENT;
}

static uint64_t device_bytes(const zk_workspace *space, const zk_workspace_needs *needs)
{
    return needs->scratch_bytes + zk_bases_bytes(space->device, &needs->bases) +
           (is_host(space) ? 0 : copies_bytes(needs));
}

/* On an integrated GPU, the pinned buffers that are still to be made come from the device's budget too. */
static uint64_t bytes_to_charge(const zk_workspace *space, const zk_workspace_needs *needs)
{
    const zk_device_info *info = zk_device_describe(space->device);
    const bool adds_staging =
        !info->is_host && info->memory == info->host_memory && !space->staging[0].pinned;
    return device_bytes(space, needs) + (adds_staging ? ZK_COUNT_OF(space->staging) * STAGING_BYTES : 0);
}

bool zk_workspace_could_fit(const zk_workspace *space, const zk_workspace_needs *needs)
{
    uint64_t held = space->stream ? device_bytes(space, &space->held) : 0;
    return bytes_to_charge(space, needs) <= held + zk_budget_left(zk_device_describe(space->device)->memory);
}

static bool covers(const zk_workspace *space, const zk_workspace_needs *needs)
{
    const zk_workspace_needs *held = &space->held;
    return space->stream && needs->scratch_bytes <= held->scratch_bytes &&
           (is_host(space) || needs->lent_bytes <= held->lent_bytes) &&
           (needs->bases.count == 0 ||
            (needs->bases.group == held->bases.group && needs->bases.count <= held->bases.count));
}

/* Provers alternate between MSMs and transforms, so room for the last piece is kept if it can be. */
static zk_workspace_needs grown(const zk_workspace *space, const zk_workspace_needs *needs)
{
    const zk_workspace_needs *held = &space->held;
    bool keeps_bases = needs->bases.count == 0 ||
                       (needs->bases.group == held->bases.group && needs->bases.count < held->bases.count);
    zk_workspace_needs both = {
        .lent_bytes = zk_max(needs->lent_bytes, held->lent_bytes),
        .scratch_bytes = zk_max(needs->scratch_bytes, held->scratch_bytes),
        .bases = keeps_bases ? held->bases : needs->bases,
    };
    return zk_workspace_could_fit(space, &both) ? both : *needs;
}

static void free_device_memory(zk_workspace *space)
{
    zk_stream_free(space->stream);
    zk_bases_free(space->bases);
    zk_buffer_free(space->copies);
    space->stream = NULL;
    space->bases = NULL;
    space->copies = NULL;
    space->held = (zk_workspace_needs){0};
}

void zk_workspace_empty(zk_workspace *space)
{
    free_device_memory(space);
    for (size_t i = 0; i < ZK_COUNT_OF(space->staging); i++) {
        zk_event_free(space->staging[i].copied);
        zk_buffer_free(space->staging[i].pinned);
        space->staging[i] = (zk_staging){0};
    }
}

static zk_status make_staging(zk_workspace *space, zk_error *err)
{
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(space->staging) && status == ZK_OK; i++) {
        zk_staging *staging = &space->staging[i];
        if (staging->pinned) continue;
        status = zk_buffer_new_host(&staging->pinned, space->device, STAGING_BYTES, err);
        if (status == ZK_OK) status = zk_event_new(&staging->copied, space->device, err);
    }
    return status;
}

/* Asks for the whole at once, so that a refusal names the whole. */
static zk_status check_budget(const zk_workspace *space, const zk_workspace_needs *needs, zk_error *err)
{
    zk_budget *budget = zk_device_describe(space->device)->memory;
    const uint64_t bytes = bytes_to_charge(space, needs);
    zk_status status = zk_budget_take(budget, bytes, "the work", err);
    if (status == ZK_OK) zk_budget_give(budget, bytes);
    return status;
}

zk_status zk_workspace_reserve(zk_workspace *space, const zk_workspace_needs *needs, zk_error *err)
{
    if (covers(space, needs)) return ZK_OK;
    const zk_workspace_needs wanted = grown(space, needs);
    free_device_memory(space);

    zk_device *device = space->device;
    zk_status status = check_budget(space, &wanted, err);
    if (status == ZK_OK) status = zk_stream_new(&space->stream, device, wanted.scratch_bytes, err);
    if (status == ZK_OK && wanted.bases.count)
        status = zk_bases_new(&space->bases, device, &wanted.bases, err);
    if (status == ZK_OK && !is_host(space)) {
        status = zk_buffer_new(&space->copies, device, copies_bytes(&wanted), err);
        if (status == ZK_OK) status = make_staging(space, err);
    }
    if (status == ZK_OK)
        space->held = wanted;
    else
        zk_workspace_empty(space);
    return status;
}

/* Crossing the bus, a chunk at a time */

static zk_staging *staging_for(zk_workspace *space, uint64_t done)
{
    return &space->staging[done / STAGING_BYTES % ZK_COUNT_OF(space->staging)];
}

static void copy_on_host(const zk_workspace *space, void *to, const void *from, uint64_t bytes)
{
    zk_threads_enter(space->threads);
    memcpy(to, from, bytes);
    zk_threads_leave(space->threads);
}

static zk_status queue_copy(zk_workspace *space, zk_staging *staging, zk_view to, zk_view from,
                            uint64_t bytes, zk_error *err)
{
    zk_op op = {ZK_OP_COPY, .copy = {.to = to, .from = from, .bytes = bytes, .batch = 1}};
    zk_status status = zk_stream_enqueue(space->stream, &op, 1, err);
    return status == ZK_OK ? zk_event_record(staging->copied, space->stream, err) : status;
}

static zk_status upload(zk_workspace *space, zk_view to, const uint8_t *from, uint64_t bytes, zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += STAGING_BYTES) {
        const uint64_t chunk = zk_min(STAGING_BYTES, bytes - done);
        zk_staging *staging = staging_for(space, done);
        status = zk_event_wait(staging->copied, space->patience, err);
        if (status != ZK_OK) break;
        copy_on_host(space, zk_buffer_host(staging->pinned), from + done, chunk);
        status = queue_copy(space, staging, (zk_view){to.buffer, to.offset + done, 0},
                            (zk_view){staging->pinned, 0, 0}, chunk, err);
    }
    return status;
}

static zk_status request_chunk(zk_workspace *space, zk_view from, uint64_t done, uint64_t bytes,
                               zk_error *err)
{
    if (done >= bytes) return ZK_OK;
    zk_staging *staging = staging_for(space, done);
    return queue_copy(space, staging, (zk_view){staging->pinned, 0, 0},
                      (zk_view){from.buffer, from.offset + done, 0}, zk_min(STAGING_BYTES, bytes - done),
                      err);
}

static zk_status download(zk_workspace *space, uint8_t *to, zk_view from, uint64_t bytes, zk_error *err)
{
    zk_status status = request_chunk(space, from, 0, bytes, err);
    for (uint64_t done = 0; done < bytes && status == ZK_OK; done += STAGING_BYTES) {
        zk_staging *staging = staging_for(space, done);
        status = request_chunk(space, from, done + STAGING_BYTES, bytes, err);
        if (status == ZK_OK) status = zk_event_wait(staging->copied, space->patience, err);
        if (status == ZK_OK)
            copy_on_host(space, to + done, zk_buffer_host(staging->pinned),
                         zk_min(STAGING_BYTES, bytes - done));
    }
    return status;
}

/* A piece of work */

zk_status zk_workspace_lend(zk_view *view, zk_workspace *space, const void *memory, uint64_t bytes,
                            zk_error *err)
{
    if (is_host(space)) {
        zk_buffer **wrap = &space->wraps[space->loans++];
        zk_status status = zk_buffer_wrap(wrap, space->device, (void *)memory, bytes, err);
        *view = (zk_view){.buffer = *wrap};
        return status;
    }
    *view = (zk_view){.buffer = space->copies, .offset = space->copies_end};
    space->copies_end += zk_round_up(bytes, ZK_VIEW_ALIGNMENT);
    return upload(space, *view, memory, bytes, err);
}

zk_status zk_workspace_collect(void *memory, zk_workspace *space, zk_view view, uint64_t bytes, zk_error *err)
{
    return is_host(space) ? ZK_OK : download(space, memory, view, bytes, err);
}

zk_status zk_workspace_finish(zk_workspace *space, zk_status status, zk_error *err)
{
    if (space->stream && status != ZK_E_TIMEOUT) {
        zk_status waited = zk_stream_wait(space->stream, space->patience, status == ZK_OK ? err : NULL);
        if (status == ZK_OK) status = waited;
    }
    while (space->loans > 0) zk_buffer_free(space->wraps[--space->loans]);
    space->copies_end = 0;
    return status;
}
