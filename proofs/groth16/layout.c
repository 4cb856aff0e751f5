#include "proofs/groth16/layout.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "core/sys/text.h"

#define MIB ((uint64_t)1 << 20)

/* A larger piece saves a window or two of its MSM, but is longer to wait for. A proof that streams its key
 * takes 320 bytes for each point of it, and on the host fresh pages soon cost more than the windows. */
#define MOST_STREAMED_PIECE_ON_HOST (UINT64_C(1) << 18)
#define MOST_RESIDENT_PIECE_ON_HOST (UINT64_C(1) << 19)
#define MOST_PIECE_ON_CARD (UINT64_C(1) << 22)

/* What is worth more than pieces that are larger than this. */
#define LEAST_PIECE_FOR_RESIDENCE (UINT64_C(1) << 18)
#define LEAST_PIECE_FOR_SIDE_STREAM (UINT64_C(1) << 14)

#define LEAST_PIECE 256
#define MOST_PIECES 1024

/* On the host, what was read should still be in a cache when it is used. */
#define MOST_SLOT_BYTES_ON_HOST (2 * MIB)
#define MOST_SLOT_BYTES_ON_CARD (4 * MIB)
#define SLOTS_ON_CARD 4

/* Above these, the three vectors are transformed one by one: for the host's caches, and for short waits. */
#define MOST_LOG_UNSTEPPED_ON_HOST 16
#define MOST_LOG_UNSTEPPED_ON_CARD 24

enum { A, B, C };

static bool is_on_host(const zk_groth16_plan *plan)
{
    return zk_device_describe(plan->device)->is_host;
}

static uint64_t length_of(zk_span span)
{
    return span.end - span.first;
}

/* As long as the others, and no longer than the plan allows. */
static uint64_t piece_for(const zk_groth16_plan *plan, uint64_t count)
{
    return count ? zk_div_ceil(count, zk_div_ceil(count, plan->piece)) : 0;
}

/* The key */

zk_groth16_shapes zk_groth16_shapes_of(const zk_groth16_plan *plan, bool table)
{
    const zk_groth16_header *key = plan->key;
    zk_groth16_shapes shapes = {.has_h_after_c = plan->is_resident && !is_on_host(plan) &&
                                                 key->wires + key->rows <= MOST_PIECE_ON_CARD};
    for (zk_groth16_array array = 0; array < ZK_GROTH16_SUMS; array++) {
        const uint64_t count = array == ZK_GROTH16_H ? key->rows : key->wires;
        shapes.of[array] = (zk_bases_shape){zk_groth16_group(key->curve, array),
                                            plan->is_resident ? count : piece_for(plan, count), table};
    }
    if (shapes.has_h_after_c) {
        shapes.of[ZK_GROTH16_C].count += key->rows;
        shapes.of[ZK_GROTH16_H].count = 0;
    }
    return shapes;
}

uint64_t zk_groth16_shapes_bytes(const zk_groth16_shapes *shapes, const zk_device *device)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) bytes += zk_bases_bytes(device, &shapes->of[i]);
    return bytes;
}

zk_staging_shape zk_groth16_staging(const zk_groth16_plan *plan)
{
    const uint64_t bytes = plan->piece * zk_g1_bytes(plan->key->curve);
    if (is_on_host(plan))
        return (zk_staging_shape){1 + plan->has_side_stream, zk_min(bytes, MOST_SLOT_BYTES_ON_HOST)};
    return (zk_staging_shape){SLOTS_ON_CARD, zk_min(bytes, MOST_SLOT_BYTES_ON_CARD)};
}

/* A batch's memory */

uint64_t zk_groth16_least_device_bytes(const zk_groth16_header *key)
{
    return (2 * key->rows + zk_max(key->rows, key->wires)) * sizeof(zk_scalar);
}

uint64_t zk_groth16_result_offset(const zk_groth16_sum *sum, zk_groth16_array array)
{
    uint64_t offset = 0;
    for (zk_groth16_array before = sum->first; before < array; before++)
        offset += zk_msm_result_bytes(zk_groth16_group(sum->curve, before), sum->in_parts);
    return offset;
}

static zk_view take(zk_view *next, uint64_t count, uint64_t stride)
{
    const zk_view taken = {next->buffer, next->offset, stride};
    next->offset += count * stride;
    return taken;
}

zk_groth16_layout zk_groth16_lay_out(const zk_groth16_plan *plan, bool table, zk_groth16_part part,
                                     uint64_t batch, zk_buffer *memory)
{
    const zk_groth16_header *key = plan->key;
    zk_groth16_layout it = {*plan, zk_groth16_shapes_of(plan, table), .batch = batch};
    it.is_stepped =
        key->log_rows > (is_on_host(plan) ? MOST_LOG_UNSTEPPED_ON_HOST : MOST_LOG_UNSTEPPED_ON_CARD);
    const uint64_t both = key->wires + key->rows;
    const bool sums_c_with_h = it.shapes.has_h_after_c && plan->has_side_stream && plan->piece >= both &&
                               length_of(part.wires) + length_of(part.rows) == both;

    zk_view next = {.buffer = memory};
    for (unsigned i = A; i <= C; i++) it.vectors[i] = take(&next, batch, key->rows * sizeof(zk_scalar));
    const uint64_t vectors_end = next.offset;
    /* On one stream the witness has been used up by the time that c is made. */
    if (!plan->has_side_stream) next.offset = it.vectors[C].offset;
    it.witness = take(&next, batch, (sums_c_with_h ? both : key->wires) * sizeof(zk_scalar));
    next.offset = zk_max(next.offset, vectors_end);

    if (sums_c_with_h) {
        it.quotient = it.witness;
        it.quotient.offset += key->wires * sizeof(zk_scalar);
        it.sums[0] = (zk_groth16_sum){ZK_GROTH16_A, ZK_GROTH16_C, part.wires, .scalars = it.witness};
        it.sums[1] = (zk_groth16_sum){ZK_GROTH16_C, ZK_GROTH16_H, {0, both}, .scalars = it.witness};
    } else {
        it.quotient = it.vectors[A];
        it.sums[0] = (zk_groth16_sum){ZK_GROTH16_A, ZK_GROTH16_H, part.wires, .scalars = it.witness};
        it.sums[1] = (zk_groth16_sum){ZK_GROTH16_H, ZK_GROTH16_SUMS, part.rows, .scalars = it.quotient};
    }
    for (zk_groth16_sum *sum = it.sums; sum < it.sums + 2; sum++) {
        sum->curve = key->curve;
        sum->piece = piece_for(plan, length_of(sum->span));
        /* A part's even pieces may be longer than the whole's, for which a streamed key has room. */
        if (!plan->is_resident) sum->piece = zk_min(sum->piece, it.shapes.of[sum->first].count);
        /* Any batch has room for one proof's results in parts, so that a smaller one never needs more. */
        sum->in_parts = !table && !is_on_host(plan);
        const uint64_t least_end = next.offset + zk_groth16_result_offset(sum, sum->end);
        sum->in_parts &= batch == 1;
        sum->results = take(&next, batch, zk_groth16_result_offset(sum, sum->end));
        next.offset = zk_max(next.offset, least_end);
    }
    it.secret_bytes = next.offset;

    const uint64_t inbox_bytes = is_on_host(plan) ? 0 : zk_groth16_staging(plan).slot_bytes;
    it.inboxes[0] = it.inboxes[1] = take(&next, 1, inbox_bytes);
    if (plan->has_side_stream) it.inboxes[1] = take(&next, 1, inbox_bytes);
    it.bytes = next.offset;
    return it;
}

/* Operations */

zk_op zk_groth16_products(const zk_groth16_layout *layout, uint64_t count)
{
    const zk_sparse_op products = {
        .field = layout->plan.key->curve->fr,
        .out = layout->vectors[A],
        .in = layout->witness,
        .vectors = 2,
        .rows = layout->plan.key->rows,
        .columns = layout->plan.key->wires,
        .count = count,
        .batch = layout->batch,
    };
    return (zk_op){ZK_OP_SPARSE, .sparse = products};
}

static zk_op arithmetic(const zk_groth16_layout *layout, zk_vector_kind kind, zk_view out, unsigned left,
                        unsigned right)
{
    const zk_groth16_header *key = layout->plan.key;
    const zk_vector_op op = {key->curve->fr,         kind,      out,          layout->vectors[left],
                             layout->vectors[right], key->rows, layout->batch};
    return (zk_op){ZK_OP_VECTOR, .vector = op};
}

zk_op zk_groth16_make_c(const zk_groth16_layout *layout)
{
    return arithmetic(layout, ZK_VECTOR_MUL, layout->vectors[C], A, B);
}

/* Of vectors first .. end - 1, from coefficients in bit-reversed order. */
static zk_ntt_op evaluation(const zk_groth16_layout *layout, unsigned first, unsigned end)
{
    const zk_groth16_header *key = layout->plan.key;
    zk_ntt_op op = zk_ntt_forward(key->curve->fr, key->log_rows);
    op.root = key->root;
    op.data = layout->vectors[first];
    op.batch = (end - first) * layout->batch;
    op.input_order = ZK_ORDER_BIT_REVERSED;
    op.output_order = ZK_ORDER_NATURAL;
    return op;
}

/* Its inverse, with coefficient k multiplied by factor * shift^k. Those ride on the division by n. */
static void list_interpolation(zk_op_list *list, const zk_groth16_layout *layout, unsigned first,
                               unsigned end, zk_scalar factor, zk_scalar shift)
{
    if (first >= end) return;
    const zk_ntt_op forward = evaluation(layout, first, end);
    zk_ntt_op op = zk_ntt_inverse(&forward);
    op.scale = zk_scalar_mul(op.scale, factor, zk_field_of(op.field));
    op.output_shift = shift;
    zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = op});
}

/* 1 / (x^n - 1), which is the same all over the coset. */
static zk_scalar vanishing_inverse(const zk_groth16_header *key)
{
    const zk_modulus *field = zk_field_of(key->curve->fr);
    return zk_scalar_invert(
        zk_scalar_sub(zk_scalar_pow(key->shift, key->rows, field), zk_scalar_one(field), field), field);
}

void zk_groth16_list_transforms(zk_op_list *list, const zk_groth16_layout *layout, unsigned first,
                                unsigned end)
{
    const zk_groth16_header *key = layout->plan.key;
    const zk_scalar one = zk_scalar_one(zk_field_of(key->curve->fr));
    if (key->is_gnark) {
        /* Coefficients are wanted in the end, so c need not go to the coset and back. */
        list_interpolation(list, layout, (unsigned)zk_max(first, C), end, vanishing_inverse(key), one);
        end = (unsigned)zk_min(end, C);
        list_interpolation(list, layout, first, end, one, key->shift);
    } else {
        /* b and c leave Montgomery form, after which ab - c is a plain integer, as the witness is. */
        list_interpolation(list, layout, first, B, one, key->shift);
        list_interpolation(list, layout, (unsigned)zk_max(first, B), end, (zk_scalar){{1}}, key->shift);
    }
    if (first < end) zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = evaluation(layout, first, end)});
}

/* snarkjs's H divides by the vanishing polynomial itself. */
void zk_groth16_list_quotient(zk_op_list *list, const zk_groth16_layout *layout)
{
    const zk_groth16_header *key = layout->plan.key;
    zk_op_list_add(list, arithmetic(layout, ZK_VECTOR_MUL, layout->vectors[A], A, B));
    if (key->is_gnark)
        list_interpolation(list, layout, A, B, vanishing_inverse(key),
                           zk_scalar_invert(key->shift, zk_field_of(key->curve->fr)));
    zk_op_list_add(list, arithmetic(layout, ZK_VECTOR_SUB, layout->quotient, A, C));
}

zk_op zk_groth16_msm(const zk_groth16_layout *layout, const zk_groth16_sum *sum, zk_span piece,
                     zk_bases *const bases[ZK_GROTH16_SUMS])
{
    zk_msm_op msm = {sum->scalars, .integer_scalars = !layout->plan.key->is_gnark, layout->batch,
                     .in_parts = sum->in_parts};
    msm.scalars.offset += piece.first * sizeof(zk_scalar);
    for (zk_groth16_array array = sum->first; array < sum->end; array++) {
        zk_msm_range *range = &msm.ranges[msm.range_count++];
        *range = (zk_msm_range){bases[array], layout->plan.is_resident ? piece.first : 0,
                                .count = length_of(piece), sum->results};
        range->out.offset += zk_groth16_result_offset(sum, array);
        if (array == ZK_GROTH16_H && layout->shapes.has_h_after_c) {
            range->bases = bases[ZK_GROTH16_C];
            range->first_base += layout->plan.key->wires;
        }
    }
    return (zk_op){ZK_OP_MSM, .msm = msm};
}

/* Sizes */

static uint64_t scratch_of_sum(const zk_groth16_layout *layout, const zk_groth16_sum *sum)
{
    zk_bases outlines[ZK_GROTH16_SUMS], *bases[ZK_GROTH16_SUMS];
    zk_op_list list = {0};
    for (zk_groth16_array array = 0; array < ZK_GROTH16_SUMS; array++) {
        outlines[array] = (zk_bases){.shape = layout->shapes.of[array]};
        bases[array] = &outlines[array];
    }
    if (sum->piece == 0) return 0;
    /* A shorter MSM may need more. */
    const uint64_t rest = length_of(sum->span) % sum->piece;
    zk_op_list_add(&list, zk_groth16_msm(layout, sum, (zk_span){0, sum->piece}, bases));
    if (rest > 0) zk_op_list_add(&list, zk_groth16_msm(layout, sum, (zk_span){0, rest}, bases));
    return zk_op_list_scratch(&list, layout->plan.device);
}

/* Tables are prepared elsewhere. */
static uint64_t scratch_of_loading(const zk_groth16_plan *plan)
{
    const zk_groth16_shapes shapes = zk_groth16_shapes_of(plan, false);
    uint64_t most = 0;
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) {
        zk_bases outline = {.shape = shapes.of[i]};
        const uint64_t read =
            zk_groth16_staging(plan).slot_bytes / zk_group_of(outline.shape.group)->point_bytes;
        const zk_op op = {ZK_OP_PREPARE, .prepare = {&outline, .count = zk_min(read, outline.shape.count)}};
        most = zk_max(most, zk_op_scratch(plan->device, &op));
    }
    return most;
}

zk_workspace_needs zk_groth16_needs(const zk_groth16_layout *layout)
{
    const zk_groth16_plan *plan = &layout->plan;
    zk_workspace_needs needs = {layout->bytes, .has_side_stream = plan->has_side_stream,
                                .staging = zk_groth16_staging(plan)};
    const uint64_t terms =
        plan->is_resident ? plan->key->terms : needs.staging.slot_bytes / sizeof(zk_sparse_term);
    zk_op_list list = {0};
    zk_op_list_add(&list, zk_groth16_products(layout, terms));
    zk_groth16_list_transforms(&list, layout, A, layout->is_stepped ? B : ZK_GROTH16_VECTORS);
    if (layout->is_stepped) { /* c is interpolated in another way, and the rest has the same twiddles */
        const size_t count = list.count;
        zk_groth16_list_transforms(&list, layout, C, ZK_GROTH16_VECTORS);
        list.count = count + 1;
    }
    zk_groth16_list_quotient(&list, layout);

    const uint64_t of_loading = scratch_of_loading(plan),
                   of_wires = zk_max(scratch_of_sum(layout, &layout->sums[0]), of_loading);
    needs.scratch_bytes = zk_max(scratch_of_sum(layout, &layout->sums[1]), of_loading);
    for (size_t i = 0; i < list.count; i++) zk_workspace_needs_add(&needs, plan->device, &list.ops[i]);
    if (plan->has_side_stream)
        needs.side_scratch_bytes = of_wires;
    else
        needs.scratch_bytes = zk_max(needs.scratch_bytes, of_wires);
    return needs;
}

zk_footprint zk_groth16_plan_footprint(const zk_groth16_plan *plan)
{
    const zk_groth16_layout layout = zk_groth16_lay_out(plan, false, zk_groth16_whole(plan->key), 1, NULL);
    const zk_workspace_needs needs = zk_groth16_needs(&layout);
    zk_footprint footprint = zk_workspace_footprint(plan->device, &needs);
    footprint.device += zk_groth16_shapes_bytes(&layout.shapes, plan->device) +
                        (plan->is_resident ? plan->key->terms * sizeof(zk_sparse_term) : 0);
    footprint.host += plan->spare_host_bytes;
    return footprint;
}

/* Choosing */

/* Shrinks the piece until the plan fits: from C with H to the longest array, and then by halves. If it never
 * does, leaves the plan with the least piece. */
static bool shrink_to_fit(zk_groth16_plan *plan, uint64_t least_piece, zk_footprint room)
{
    const zk_groth16_header *key = plan->key;
    const uint64_t of_array = zk_max(zk_max(key->wires, key->rows), LEAST_PIECE);
    const uint64_t longest =
        zk_max(of_array, zk_groth16_shapes_of(plan, false).has_h_after_c ? key->wires + key->rows : 0);
    const uint64_t most_on_host =
        plan->is_resident ? MOST_RESIDENT_PIECE_ON_HOST : MOST_STREAMED_PIECE_ON_HOST;
    plan->piece = zk_min(longest, is_on_host(plan) ? most_on_host : MOST_PIECE_ON_CARD);
    least_piece = zk_min(zk_max(least_piece, of_array / MOST_PIECES), plan->piece);
    for (;;) {
        if (zk_footprint_fits(zk_groth16_plan_footprint(plan), room, plan->device)) return true;
        if (plan->piece == least_piece) return false;
        plan->piece = zk_max(plan->piece > of_array ? of_array : zk_div_ceil(plan->piece, 2), least_piece);
    }
}

/* For the host, the figure is the limit that would do, so that it can be set as it is. */
static zk_status refuse(const zk_groth16_plan *plan, zk_footprint room, zk_error *err)
{
    static const char *const settings[] = {[ZK_LIMIT_FLAG] = "--max-memory ",
                                           [ZK_LIMIT_OPTION] = "a max_memory of ",
                                           [ZK_LIMIT_VARIABLE] = "ZKRIG_MAX_MEMORY="};
    const zk_device_info *info = zk_device_describe(plan->device);
    const zk_budget *host = info->host_memory;
    const zk_footprint least = zk_groth16_plan_footprint(plan);
    if (info->memory != host && least.device > room.device)
        return zk_fail(
            err, ZK_E_NOMEM,
            "a proof with this key needs %s of the card's memory, but only %s is free: use a larger "
            "card, or %s",
            zk_bytes_text(least.device).text, zk_bytes_text(room.device).text,
            host->setting == ZK_LIMIT_FLAG ? "--cpu-only" : "the CPU");
    const uint64_t more = least.host + (info->memory == host ? least.device : 0),
                   left = info->memory == host ? room.device : room.host;
    const uint64_t needed = zk_div_ceil(zk_budget_host_limit_for(host->limit - left + more), MIB);
    return zk_fail(err, ZK_E_NOMEM,
                   "a proof with this key needs %" PRIu64
                   " MiB of memory, but only %s is free under %s: allow "
                   "that much, as with %s%" PRIu64 "M",
                   needed, zk_bytes_text(left).text, host->source, settings[host->setting], needed);
}

zk_status zk_groth16_fit_plan(zk_groth16_plan *plan, zk_footprint room, zk_error *err)
{
    plan->piece = LEAST_PIECE;
    if (plan->is_resident && shrink_to_fit(plan, LEAST_PIECE_FOR_RESIDENCE, room)) return ZK_OK;
    plan->is_resident = false;
    if (plan->has_side_stream && shrink_to_fit(plan, LEAST_PIECE_FOR_SIDE_STREAM, room)) return ZK_OK;
    plan->has_side_stream = false;
    return shrink_to_fit(plan, LEAST_PIECE, room) ? ZK_OK : refuse(plan, room, err);
}
