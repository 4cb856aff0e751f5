#include "proofs/groth16/sums.h"

#include <string.h>

#include "proofs/groth16/reading.h"

enum { A, B, C };

/* Rough shares of a proof's time, for showing progress. */
static const double share_of_sum[2] = {0.68, 0.18}, share_of_transforms = 0.14;

static bool is_on_cpu(const zk_workspace *space)
{
    return zk_device_describe(space->device)->is_host;
}

static zk_stream *stream_of(const zk_groth16_batch *batch, unsigned sum)
{
    return sum == 0 && batch->layout.plan.has_side_stream ? batch->space->side_stream : batch->space->stream;
}

zk_groth16_loader zk_groth16_loader_of(const zk_groth16_batch *batch, unsigned sum)
{
    return (zk_groth16_loader){batch->file, batch->space, stream_of(batch, sum), batch->layout.inboxes[sum],
                               zk_groth16_staging(&batch->layout.plan).slot_bytes};
}

static zk_status enqueue(zk_stream *stream, zk_op op, zk_error *err)
{
    return zk_stream_enqueue(stream, &op, 1, err);
}

static zk_op zeros(zk_view to, uint64_t bytes)
{
    return (zk_op){ZK_OP_ZERO, .zero = {to, bytes, .batch = 1}};
}

static zk_status check_cancelled(const zk_groth16_batch *batch, zk_error *err)
{
    if (batch->layout.batch > 1 || !zk_watchdog_is_cancelled(&batch->space->watchdog)) return ZK_OK;
    return zk_fail(err, ZK_E_CANCELLED, "the proof was cancelled");
}

/* Witnesses */

/* What could not be read becomes zeros, since a device takes its scalars on trust. */
static void read_values(zk_scalar *out, zk_groth16_job *job, zk_wtns_view view, uint64_t first,
                        uint64_t count, const zk_workspace *space)
{
    __typeof__(zk_groth16_read_witness) *read =
        is_on_cpu(space) ? zk_groth16_read_witness : zk_groth16_stage_witness;
    if (job->unread.status != ZK_OK || read(out, view, first, count, space->threads, &job->unread) != ZK_OK)
        memset(out, 0, count * sizeof *out);
}

/* The CPU reads it straight into its place. */
static zk_status upload(const zk_groth16_batch *batch, uint64_t index, zk_wtns_vector vector, zk_view to,
                        zk_span span, zk_error *err)
{
    const zk_wtns_view view = {batch->jobs[index]->witness, vector, batch->layout.plan.key->is_gnark};
    zk_workspace *space = batch->space;
    char *in_place = zk_buffer_host(space->memory);
    const uint64_t most =
        (in_place ? UINT64_C(64) << 20 : space->staging.shape.slot_bytes) / sizeof(zk_scalar);
    zk_status status = ZK_OK;
    for (uint64_t first = span.first; first < span.end && status == ZK_OK; first += most) {
        const uint64_t count = zk_min(most, span.end - first);
        zk_copy_op copy = {to, .bytes = count * sizeof(zk_scalar), 1};
        copy.to.offset += index * copy.to.stride + first * sizeof(zk_scalar);
        status = check_cancelled(batch, err);
        if (status == ZK_OK && !in_place)
            status = zk_staging_claim(&copy.from.buffer, &space->staging, copy.bytes, err);
        if (status != ZK_OK) break;
        read_values(in_place ? (void *)(in_place + copy.to.offset) : zk_buffer_host(copy.from.buffer),
                    batch->jobs[index], view, first, count, space);
        if (in_place) continue;
        status = enqueue(space->stream, (zk_op){ZK_OP_COPY, .copy = copy}, err);
        if (status == ZK_OK) status = zk_staging_release(&space->staging, space->stream, err);
    }
    return status;
}

/* The quotient */

/* An operation needs its terms in order, which is sure only of those that were read together. */
static zk_status multiply_matrices(const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_layout *layout = &batch->layout;
    const zk_groth16_device_key *key = batch->key;
    const zk_groth16_loader loader = zk_groth16_loader_of(batch, 1);
    const uint64_t terms = layout->plan.key->terms;
    uint64_t most = loader.slot_bytes / sizeof(zk_sparse_term);
    if (key->terms) most = key->has_terms_in_order ? terms : key->terms_a_read;

    zk_status status = enqueue(loader.stream, zeros(layout->vectors[A], layout->vectors[C].offset), err);
    for (uint64_t first = 0; first < terms && status == ZK_OK; first += most) {
        zk_op products = zk_groth16_products(layout, zk_min(most, terms - first));
        if (key->terms) {
            products.sparse.terms.buffer = key->terms;
            products.sparse.first = first;
        }
        status = check_cancelled(batch, err);
        if (status == ZK_OK)
            status = key->terms ? enqueue(loader.stream, products, err)
                                : zk_groth16_stream_terms(&loader, products, first, err);
    }
    return status;
}

/* For a key that has no matrices. Nothing that is queued uses a or b. */
static zk_status upload_rows(const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_layout *layout = &batch->layout;
    zk_status status = ZK_OK;
    for (uint64_t i = 0; i < layout->batch; i++) {
        const zk_span rows = {0, zk_wtns_parts_of(batch->jobs[i]->witness)->rows};
        for (unsigned vector = A; vector <= B && status == ZK_OK; vector++) {
            zk_view place = layout->vectors[vector];
            status = upload(batch, i, vector == A ? ZK_WTNS_A : ZK_WTNS_B, place, rows, err);
            const uint64_t filled = rows.end * sizeof(zk_scalar);
            place.offset += i * place.stride + filled;
            if (status == ZK_OK)
                status = enqueue(batch->space->stream, zeros(place, place.stride - filled), err);
        }
    }
    return status;
}

static zk_status make_quotient(const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_layout *layout = &batch->layout;
    zk_stream *stream = batch->space->stream;
    zk_status status = (layout->plan.key->is_gnark ? upload_rows : multiply_matrices)(batch, err);
    if (status == ZK_OK) status = enqueue(stream, zk_groth16_make_c(layout), err);
    const unsigned together = layout->is_stepped ? 1 : ZK_GROTH16_VECTORS;
    for (unsigned first = A; first < ZK_GROTH16_VECTORS && status == ZK_OK; first += together) {
        zk_op_list list = {0};
        zk_groth16_list_transforms(&list, layout, first, first + together);
        status = zk_op_list_enqueue(&list, stream, err);
        if (status != ZK_OK || !layout->is_stepped) continue;
        status = zk_workspace_wait(batch->space, stream, err);
        if (status == ZK_OK) status = check_cancelled(batch, err);
        *batch->progress = *batch->progress + share_of_transforms / ZK_GROTH16_VECTORS;
    }
    zk_op_list list = {0};
    zk_groth16_list_quotient(&list, layout);
    return status == ZK_OK ? zk_op_list_enqueue(&list, stream, err) : status;
}

/* Sums */

/* The results of the last MSM of sums first .. end - 1, which lie end to end, on their way to the jobs. */
typedef struct {
    unsigned first, end;
    uint64_t copy[ZK_MAX_PROOF_BATCH * ZK_GROTH16_RESULT_BYTES / sizeof(uint64_t)]; /* from a card */
} results;

_Static_assert(ZK_SUM_PARTS <= ZK_MAX_PROOF_BATCH, "there is room for one proof's results in parts");

static uint64_t bytes_of(const results *it, const zk_groth16_layout *layout)
{
    const zk_view last = layout->sums[it->end - 1].results;
    return last.offset + layout->batch * last.stride - layout->sums[it->first].results.offset;
}

static zk_status request_results(results *it, const zk_groth16_batch *batch, zk_error *err)
{
    zk_workspace *space = batch->space;
    zk_stream *stream = stream_of(batch, it->end - 1);
    const zk_status status = zk_workspace_order(space, stream, stream_of(batch, it->first), err);
    if (status != ZK_OK || is_on_cpu(space)) return status;
    return zk_staging_download(&space->staging, stream, it->copy, batch->layout.sums[it->first].results,
                               bytes_of(it, &batch->layout), err);
}

static void add_results(zk_groth16_job *job, const zk_groth16_sum *sum, const char *points)
{
    for (zk_groth16_array array = sum->first; array < sum->end; array++) {
        const zk_group *group = zk_group_of(zk_groth16_group(sum->curve, array));
        zk_any_point *total = &job->sums[array == ZK_GROTH16_H ? ZK_GROTH16_C : array];
        const char *result = points + zk_groth16_result_offset(sum, array);
        if (sum->in_parts)
            zk_add_parts(total, group, result);
        else
            group->add_affine(total, result);
    }
}

/* Follows a request, whose outcome so far is `status`. */
static zk_status receive_results(results *it, const zk_groth16_batch *batch, zk_status status, zk_error *err)
{
    const zk_groth16_sum *sums = batch->layout.sums;
    const uint64_t start = sums[it->first].results.offset;
    zk_workspace *space = batch->space;
    const char *in_place = zk_buffer_host(space->memory),
               *points = in_place ? in_place + start : (char *)it->copy;
    if (status == ZK_OK)
        status = in_place ? zk_workspace_wait(space, stream_of(batch, it->end - 1), err)
                          : zk_staging_flush(&space->staging, err);
    zk_staging_abandon(&space->staging);
    for (const zk_groth16_sum *sum = sums + it->first; sum < sums + it->end && status == ZK_OK; sum++)
        for (uint64_t i = 0; i < batch->layout.batch; i++)
            add_results(batch->jobs[i], sum, points + sum->results.offset - start + i * sum->results.stride);
    explicit_bzero(it->copy, bytes_of(it, &batch->layout));
    return status;
}

static zk_status stream_piece(const zk_groth16_batch *batch, unsigned index, zk_span piece, zk_error *err)
{
    const zk_groth16_sum *sum = &batch->layout.sums[index];
    const zk_groth16_loader loader = zk_groth16_loader_of(batch, index);
    zk_status status = ZK_OK;
    for (zk_groth16_array array = sum->first; array < sum->end; array++) {
        zk_span *held = &batch->key->held[array];
        for (*held = (zk_span){piece.first, piece.first}; held->end < piece.end && status == ZK_OK;) {
            status = check_cancelled(batch, err);
            if (status == ZK_OK) status = zk_groth16_load_points(batch->key, &loader, array, piece.end, err);
        }
    }
    return status;
}

/* Leaves the last piece queued, to be collected. */
static zk_status queue_sum(const zk_groth16_batch *batch, unsigned index, zk_error *err)
{
    const zk_groth16_layout *layout = &batch->layout;
    const zk_groth16_sum *sum = &layout->sums[index];
    zk_bases *const *bases = batch->table ? batch->table->bases : batch->key->bases;
    zk_status status = ZK_OK;
    for (uint64_t first = sum->span.first; first < sum->span.end && status == ZK_OK; first += sum->piece) {
        const zk_span piece = {first, zk_min(first + sum->piece, sum->span.end)};
        status =
            layout->plan.is_resident ? check_cancelled(batch, err) : stream_piece(batch, index, piece, err);
        if (status == ZK_OK)
            status = enqueue(stream_of(batch, index), zk_groth16_msm(layout, sum, piece, bases), err);
        if (status != ZK_OK || piece.end == sum->span.end) break;
        results of_piece = {index, .end = index + 1};
        status = receive_results(&of_piece, batch, request_results(&of_piece, batch, err), err);
        *batch->progress = *batch->progress + share_of_sum[index] * (double)sum->piece /
                                                  (double)(sum->span.end - sum->span.first);
    }
    return status;
}

/* The whole */

/* The end of the main stream is then the end of everything. */
static zk_status queue_wipe(const zk_groth16_batch *batch, zk_error *err)
{
    zk_workspace *space = batch->space;
    const zk_workspace_needs needs = zk_groth16_needs(&batch->layout);
    zk_stream *side = stream_of(batch, 0);
    zk_status status = enqueue(side, zeros(zk_stream_scratch(side), needs.side_scratch_bytes), err);
    if (status == ZK_OK) status = zk_workspace_order(space, space->stream, side, err);
    const zk_op ops[] = {zeros(zk_stream_scratch(space->stream), needs.scratch_bytes),
                         zeros((zk_view){.buffer = space->memory}, batch->layout.secret_bytes)};
    return status == ZK_OK ? zk_stream_enqueue(space->stream, ops, ZK_COUNT_OF(ops), err) : status;
}

static bool is_unread(const zk_groth16_batch *batch)
{
    return batch->layout.batch == 1 && batch->jobs[0]->unread.status != ZK_OK;
}

static zk_status queue_all(const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_layout *layout = &batch->layout;
    zk_workspace *space = batch->space;
    const bool has_quotient = layout->sums[1].piece > 0;
    const zk_groth16_header *key = layout->plan.key;
    const zk_span needed = has_quotient && !key->is_gnark ? (zk_span){0, key->wires} : layout->sums[0].span;
    zk_status status = ZK_OK;
    for (uint64_t i = 0; i < layout->batch && status == ZK_OK; i++)
        status = upload(batch, i, ZK_WTNS_WIRES, layout->witness, needed, err);
    if (status != ZK_OK || is_unread(batch)) return status;

    status = zk_workspace_order(space, stream_of(batch, 0), space->stream, err);
    if (status == ZK_OK) status = queue_sum(batch, 0, err);
    if (status == ZK_OK && has_quotient) status = make_quotient(batch, err);
    return status == ZK_OK ? queue_sum(batch, 1, err) : status;
}

/* Only for a card whose work is queued without waiting for it. */
static zk_status queue_in_turn(const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_plan *plan = &batch->layout.plan;
    if (is_on_cpu(batch->space) || !plan->is_resident ||
        plan->piece < zk_max(plan->key->wires, plan->key->rows))
        return queue_all(batch, err);
    zk_threads *paused = zk_threads_pause();
    pthread_mutex_lock(batch->space->queueing);
    zk_threads_resume(paused);
    const zk_status status = queue_all(batch, err);
    pthread_mutex_unlock(batch->space->queueing);
    return status;
}

static zk_status compute(bool *has_queued_wipe, const zk_groth16_batch *batch, zk_error *err)
{
    const zk_groth16_sum *sums = batch->layout.sums;
    zk_workspace *space = batch->space;
    zk_status status = queue_in_turn(batch, err);
    if (status != ZK_OK || is_unread(batch)) return status;

    /* A card's results count as there once it has wiped too, so it is waited for once. The CPU's are read
     * where they lie, so its wiping comes later. */
    results last = {sums[0].piece > 0 ? 0 : 1, .end = sums[1].piece > 0 ? 2 : 1};
    status = request_results(&last, batch, err);
    if (status == ZK_OK && !is_on_cpu(space)) {
        *has_queued_wipe = true;
        status = queue_wipe(batch, err);
        if (status == ZK_OK) status = zk_staging_release(&space->staging, space->stream, err);
        if (status == ZK_OK) status = zk_staging_wipe_sent(&space->staging, err);
    }
    if (status == ZK_OK) batch->meanwhile(batch->context);
    return receive_results(&last, batch, status, err);
}

zk_status zk_groth16_sum_batch(const zk_groth16_batch *batch, zk_error *err)
{
    for (uint64_t i = 0; i < batch->layout.batch; i++) {
        memset(batch->jobs[i]->sums, 0, sizeof batch->jobs[i]->sums);
        batch->jobs[i]->unread.status = ZK_OK;
    }
    *batch->progress = 0;
    bool has_queued_wipe = false;
    zk_status status = compute(&has_queued_wipe, batch, err);
    if (status != ZK_E_TIMEOUT && !has_queued_wipe) {
        const zk_status queued = queue_wipe(batch, status == ZK_OK ? err : NULL);
        if (status == ZK_OK) status = queued;
    }
    if (status != ZK_OK || !has_queued_wipe) status = zk_workspace_finish(batch->space, status, err);
    zk_staging_wipe(&batch->space->staging);
    return status;
}
