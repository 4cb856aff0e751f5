#include "proofs/groth16/layout.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "core/sys/text.h"

#define MIB ((uint64_t)1 << 20)

/* A larger piece saves a window or two of its MSM, but makes a longer step. A proof that streams its key
 * takes 320 bytes for each point of it, and on the host fresh pages soon cost more than the windows. */
#define MOST_STREAMED_PIECE_ON_HOST (UINT64_C(1) << 18)
#define MOST_RESIDENT_PIECE_ON_HOST (UINT64_C(1) << 19)
#define MOST_PIECE_ON_CARD (UINT64_C(1) << 22)

/* What is worth more than pieces that are larger than this. */
#define LEAST_PIECE_FOR_RESIDENCE (UINT64_C(1) << 18)
#define LEAST_PIECE_FOR_TWO_STREAMS (UINT64_C(1) << 14)

/* A second stream keeps many threads busy through the first one's serial moments. With few, its fresh memory
 * costs more than that. */
#define LEAST_THREADS_FOR_TWO_STREAMS 4

#define LEAST_PIECE 256
#define MOST_PIECES 1024

/* On the host, what was read should still be in a cache when it is used. */
#define MOST_STAGING_ON_HOST (2 * MIB)
#define MOST_STAGING_ON_CARD (8 * MIB)

/* Above these, the three vectors are transformed one by one: for the host's caches, and for short steps. */
#define MOST_LOG_BATCHED_ON_HOST 16
#define MOST_LOG_BATCHED_ON_CARD 24

/* Operations */

void zk_groth16_list_transforms(zk_op_list *list, const zk_groth16_layout *layout, zk_view vectors)
{
    const unsigned log_rows = layout->key->log_rows;
    zk_ntt_op evaluate = zk_ntt_forward(ZK_FIELD_BN254_FR, log_rows);
    evaluate.data = vectors;
    evaluate.batch = layout->vectors_a_step;
    evaluate.input_order = ZK_ORDER_BIT_REVERSED;
    evaluate.output_order = ZK_ORDER_NATURAL;

    /* The shift to the coset rides on the division by n. */
    zk_ntt_op interpolate = zk_ntt_inverse(&evaluate);
    interpolate.output_shift = zk_scalar_root_of_unity(log_rows + 1, zk_field_of(ZK_FIELD_BN254_FR));
    zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = interpolate});
    zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = evaluate});
}

uint64_t zk_groth16_sum_offset(const zk_groth16_sum *sum, zk_zkey_array array)
{
    uint64_t offset = 0;
    for (zk_zkey_array before = sum->first; before < array; before++)
        offset += zk_group_of(zk_zkey_group(before))->point_bytes;
    return offset;
}

zk_op zk_groth16_msm(const zk_groth16_sum *sum, zk_bases *const bases[ZK_GROTH16_SUMS], uint64_t first_base,
                     zk_view scalars, uint64_t count, zk_buffer *sums)
{
    zk_msm_op msm = {.scalars = scalars, .integer_scalars = sum->first != ZK_ZKEY_H, .batch = 1};
    for (zk_zkey_array array = sum->first; array < sum->end; array++)
        msm.ranges[msm.range_count++] = (zk_msm_range){
            .bases = bases[array],
            .first_base = first_base,
            .count = count,
            .out = {sums, zk_groth16_sum_offset(sum, array), 0},
        };
    return (zk_op){ZK_OP_MSM, .msm = msm};
}

/* Sizes */

static zk_groth16_sum lay_out_sum(zk_bases_shape *shapes, const zk_plan *plan, zk_zkey_array first,
                                  zk_zkey_array end, uint64_t count)
{
    zk_groth16_sum sum = {first, end, count, zk_div_ceil(count, zk_div_ceil(count, plan->max_batch))};
    for (zk_zkey_array array = first; array < end; array++)
        shapes[array] =
            (zk_bases_shape){zk_zkey_group(array), plan->resident ? count : sum.piece, plan->table};
    return sum;
}

static uint64_t witness_offset(const zk_zkey_header *key, unsigned streams)
{
    return (ZK_GROTH16_VECTORS - (streams == 1)) * key->rows * sizeof(zk_scalar);
}

static uint64_t work_bytes(const zk_zkey_header *key, unsigned streams)
{
    return zk_max(ZK_GROTH16_VECTORS * key->rows * sizeof(zk_scalar),
                  witness_offset(key, streams) + key->wires * sizeof(zk_scalar));
}

uint64_t zk_groth16_least_device_bytes(const zk_zkey_header *key)
{
    return work_bytes(key, 1);
}

zk_groth16_layout zk_groth16_layout_of(const zk_plan *plan, const zk_zkey_header *header,
                                       const zk_device *device)
{
    const bool is_host = zk_device_describe(device)->is_host;
    zk_groth16_layout layout = {.key = header, .resident_terms = plan->resident ? header->terms : 0};
    layout.wires = lay_out_sum(layout.shapes, plan, ZK_ZKEY_A, ZK_ZKEY_H, header->wires);
    layout.quotient = lay_out_sum(layout.shapes, plan, ZK_ZKEY_H, ZK_GROTH16_SUMS, header->rows);

    layout.vector_bytes = header->rows * sizeof(zk_scalar);
    layout.witness_offset = witness_offset(header, plan->streams);
    layout.work_bytes = work_bytes(header, plan->streams);
    const bool batched = header->log_rows <= (is_host ? MOST_LOG_BATCHED_ON_HOST : MOST_LOG_BATCHED_ON_CARD);
    layout.vectors_a_step = batched ? ZK_GROTH16_VECTORS : 1;

    layout.staging_bytes = zk_min(plan->max_batch * zk_group_of(ZK_GROUP_BN254_G1)->point_bytes,
                                  is_host ? MOST_STAGING_ON_HOST : MOST_STAGING_ON_CARD);
    return layout;
}

static uint64_t scratch_of_sum(const zk_groth16_layout *layout, const zk_groth16_sum *sum,
                               const zk_device *device)
{
    zk_bases outlines[ZK_GROTH16_SUMS], *bases[ZK_GROTH16_SUMS] = {0};
    zk_op_list list = {0};
    for (zk_zkey_array array = sum->first; array < sum->end; array++) {
        outlines[array] = (zk_bases){.shape = layout->shapes[array]};
        bases[array] = &outlines[array];
        uint64_t staged = layout->staging_bytes / zk_group_of(zk_zkey_group(array))->point_bytes;
        zk_prepare_op prepare = {.bases = bases[array], .count = zk_min(staged, sum->piece)};
        zk_op_list_add(&list, (zk_op){ZK_OP_PREPARE, .prepare = prepare});
    }
    /* A shorter MSM may need more. */
    zk_op_list_add(&list, zk_groth16_msm(sum, bases, 0, (zk_view){0}, sum->piece, NULL));
    if (sum->count % sum->piece != 0)
        zk_op_list_add(&list, zk_groth16_msm(sum, bases, 0, (zk_view){0}, sum->count % sum->piece, NULL));
    return zk_op_list_scratch(&list, device);
}

static uint64_t scratch_of_vectors(const zk_groth16_layout *layout, const zk_device *device)
{
    zk_sparse_op products = {
        .field = ZK_FIELD_BN254_FR,
        .vectors = 2,
        .rows = layout->key->rows,
        .columns = layout->key->wires,
        .count = layout->staging_bytes / sizeof(zk_sparse_term),
    };
    zk_op_list list = {0};
    zk_op_list_add(&list, (zk_op){ZK_OP_SPARSE, .sparse = products});
    zk_groth16_list_transforms(&list, layout, (zk_view){0});
    return zk_op_list_scratch(&list, device);
}

/* Fills in the plan's bytes, as zk_groth16_station_new will take them. */
static void measure(zk_plan *plan, const zk_groth16_needs *needs, const zk_device *device)
{
    const zk_groth16_layout layout = zk_groth16_layout_of(plan, needs->key, device);
    plan->scratch_bytes = zk_max(zk_max(scratch_of_sum(&layout, &layout.wires, device),
                                        scratch_of_sum(&layout, &layout.quotient, device)),
                                 scratch_of_vectors(&layout, device));
    const uint64_t exchanged = plan->streams * (layout.staging_bytes + ZK_GROTH16_SUMS_BYTES);
    plan->host_bytes = exchanged + needs->spare_host_bytes;
    plan->device_bytes = layout.work_bytes + layout.resident_terms * sizeof(zk_sparse_term) +
                         plan->streams * plan->scratch_bytes +
                         (zk_device_describe(device)->is_host ? 0 : exchanged);
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++)
        plan->device_bytes += zk_bases_bytes(device, &layout.shapes[i]);
}

/* Choosing */

/* Halves the piece until the plan fits. If it never does, leaves the plan with the least piece. */
static bool shrink_to_fit(zk_plan *plan, uint64_t least_piece, const zk_groth16_needs *needs,
                          const zk_device *device)
{
    const zk_zkey_header *key = needs->key;
    const uint64_t longest = zk_max(zk_max(key->wires, key->rows), LEAST_PIECE);
    const uint64_t most_on_host = plan->resident ? MOST_RESIDENT_PIECE_ON_HOST : MOST_STREAMED_PIECE_ON_HOST;
    plan->max_batch =
        zk_min(longest, zk_device_describe(device)->is_host ? most_on_host : MOST_PIECE_ON_CARD);
    least_piece = zk_min(zk_max(least_piece, longest / MOST_PIECES), plan->max_batch);
    for (;; plan->max_batch = zk_max(zk_div_ceil(plan->max_batch, 2), least_piece)) {
        measure(plan, needs, device);
        if (zk_plan_fits(plan, device)) return true;
        if (plan->max_batch == least_piece) return false;
    }
}

/* For the host, the figure is the limit that would do, so that it can be given to --max-memory as it is. */
static zk_status refuse(const zk_plan *least, const zk_device *device, zk_error *err)
{
    const zk_device_info *info = zk_device_describe(device);
    const zk_budget *host = info->host_memory;
    if (info->memory != host && least->device_bytes > zk_budget_left(info->memory))
        return zk_fail(
            err, ZK_E_NOMEM,
            "a proof with this key needs %s of the card's memory, but only %s is free: use a larger "
            "card, or --cpu-only",
            zk_bytes_text(least->device_bytes).text, zk_bytes_text(zk_budget_left(info->memory)).text);
    uint64_t more = least->host_bytes + (info->memory == host ? least->device_bytes : 0);
    uint64_t needed = zk_div_ceil(zk_budget_host_limit_for(host->used + more), MIB);
    return zk_fail(err, ZK_E_NOMEM,
                   "a proof with this key needs %" PRIu64
                   " MiB of memory, but only %s is free under %s: allow "
                   "that much, as with --max-memory %" PRIu64 "M",
                   needed, zk_bytes_text(zk_budget_left(host)).text, host->source, needed);
}

zk_status zk_groth16_check_fit(const zk_groth16_needs *needs, const zk_device *device, zk_error *err)
{
    zk_plan plan = {.streams = 1};
    return shrink_to_fit(&plan, LEAST_PIECE, needs, device) ? ZK_OK : refuse(&plan, device, err);
}

static unsigned streams_wanted(const zk_request *request, const zk_device *device, const zk_threads *threads)
{
    if (request->streams > 0) return (unsigned)zk_min(request->streams, ZK_GROTH16_MOST_STREAMS);
    const bool has_few_threads = zk_threads_count(threads) < LEAST_THREADS_FOR_TWO_STREAMS;
    return zk_device_describe(device)->is_host && has_few_threads ? 1 : ZK_GROTH16_MOST_STREAMS;
}

zk_status zk_groth16_plan(zk_plan *plan, const void *shared, const zk_device *device,
                          const zk_request *request, zk_error *err)
{
    const zk_groth16_queue *queue = shared;
    const zk_groth16_wishes *wishes = &queue->wishes;
    const zk_groth16_needs needs = {zk_zkey_header_of(wishes->key), wishes->spare_host_bytes};
    const unsigned streams = streams_wanted(request, device, queue->threads);
    const struct {
        bool wanted;
        zk_plan plan;
        uint64_t least_piece;
    } choices[] = {
        {wishes->resident && wishes->table, {streams, .resident = true, .table = true}, UINT64_MAX},
        {wishes->resident, {streams, .resident = true}, LEAST_PIECE_FOR_RESIDENCE},
        {streams > 1, {.streams = streams}, LEAST_PIECE_FOR_TWO_STREAMS},
        {true, {.streams = 1}, LEAST_PIECE},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(choices); i++) {
        *plan = choices[i].plan;
        if (choices[i].wanted && shrink_to_fit(plan, choices[i].least_piece, &needs, device)) return ZK_OK;
    }
    return refuse(plan, device, err);
}
