#include "proofs/primitives/msm.h"

#include <stdlib.h>
#include <string.h>

#include "proofs/primitives/repeat.h"
#include "runtime/plan.h"

#define MOST_VECTORS 64
#define TERMS_TO_FILL_A_GPU (UINT64_C(1) << 20)
#define POINTS_AN_ITEM 2048            /* when threads make them */
#define MOST_PIECE (UINT64_C(1) << 16) /* points or scalars that go to a device in one step */
#define LEAST_PIECE 256
#define CHECKS_A_STEP 16

typedef struct {
    zk_host host;
    zk_bases_shape shape;
    zk_known_points known;
    uint64_t vectors;
    zk_any_affine expected[MOST_VECTORS];
    zk_waker waker;
    uint8_t *points; /* made by the first attach, so that a size which cannot fit is refused at once */
    bool points_made;
} msm_bench;

typedef struct {
    zk_buffer *sums, *host_sums;
    uint64_t queued;
} msm_lane;

typedef struct {
    msm_bench *bench;
    zk_repeater repeater;
    zk_bases *bases;
    zk_buffer *scalars;
    msm_lane lanes[ZK_MAX_STREAMS];
    bool in_parts;
    atomic_bool loaded;

    /* The first stream's, which loads the bases and then the scalars. */
    zk_buffer *staging, *host_staging;
    zk_pacer load_pacer;
    uint64_t points_sent, scalars_sent, last_piece;
} msm_device;

/* The inputs */

static const zk_modulus *field_of(const msm_bench *bench)
{
    return zk_field_of(bench->known.group->scalar_field);
}

static uint64_t point_bytes(const msm_bench *bench, uint64_t count)
{
    return count * bench->known.group->point_bytes;
}

/* Vector v has the scalars from v * count on. */
static zk_scalar scalar_at(const msm_bench *bench, uint64_t index)
{
    return zk_sample_scalar(field_of(bench), 0, index);
}

static void make_points(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    msm_bench *bench = context;
    uint64_t first = item * POINTS_AN_ITEM;
    zk_known_points_write(bench->points + point_bytes(bench, first), &bench->known, first,
                          zk_min(POINTS_AN_ITEM, bench->shape.count - first));
}

static void work_out_sum(void *context, uint64_t vector, unsigned runner)
{
    (void)runner;
    msm_bench *bench = context;
    zk_known_sum sum = {0};
    for (uint64_t i = bench->shape.count; i-- > 0;)
        zk_known_sum_prepend(&sum, field_of(bench), scalar_at(bench, vector * bench->shape.count + i));
    bench->expected[vector] =
        zk_reference_point(bench->known.group, zk_known_sum_logarithm(&sum, &bench->known));
}

static void make_inputs(msm_bench *bench)
{
    zk_threads *threads = bench->host.threads;
    zk_threads_enter(threads);
    zk_parallel_for(threads, zk_div_ceil(bench->shape.count, POINTS_AN_ITEM), make_points, bench);
    zk_parallel_for(threads, bench->vectors, work_out_sum, bench);
    zk_threads_leave(threads);
    bench->points_made = true;
}

static zk_budget *host_budget(const msm_bench *bench)
{
    return zk_device_describe(bench->host.cpu)->host_memory;
}

zk_status zk_msm_bench_load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                            const zk_host *host, zk_error *err)
{
    msm_bench *bench = *shared = calloc(1, sizeof *bench);
    if (!bench) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a benchmark");
    bench->host = *host;
    bench->shape = (zk_bases_shape){workload->variant, UINT64_C(1) << options->log_n, options->table};
    bench->known = zk_known_points_of(bench->shape.group);
    bench->vectors = zk_clamp(TERMS_TO_FILL_A_GPU / bench->shape.count, 1, MOST_VECTORS);
    zk_status status =
        zk_budget_alloc((void **)&bench->points, host_budget(bench), point_bytes(bench, bench->shape.count),
                        "making the benchmark's points", err);
    if (status == ZK_OK) return ZK_OK;
    free(bench);
    *shared = NULL;
    return status;
}

void zk_msm_bench_unload(void *shared)
{
    msm_bench *bench = shared;
    zk_budget_free(host_budget(bench), bench->points, point_bytes(bench, bench->shape.count));
    free(bench);
}

/* Only steps wake, so this never overlaps a use. */
void zk_msm_bench_set_waker(void *shared, const zk_waker *waker)
{
    msm_bench *bench = shared;
    bench->waker = waker ? *waker : (zk_waker){0};
}

zk_status zk_msm_bench_verify(bool *valid, void *shared, const void *result, zk_error *err)
{
    (void)err;
    const msm_bench *bench = shared;
    const zk_msm_result *found = result;
    *valid = memcmp(&found->sum, &bench->expected[found->vector], point_bytes(bench, 1)) == 0;
    return ZK_OK;
}

/* One device */

static uint64_t largest_piece(const msm_bench *bench)
{
    return zk_min(bench->shape.count, MOST_PIECE);
}

static uint64_t scalars_bytes(const msm_bench *bench, uint64_t width)
{
    return width * bench->shape.count * sizeof(zk_scalar);
}

/* As libzkrig's MSMs are. */
static bool is_in_parts(const msm_bench *bench, const zk_device *device, uint64_t width)
{
    return width == 1 && !bench->shape.table && !zk_device_describe(device)->is_host;
}

static uint64_t results_bytes(const msm_bench *bench, bool in_parts, uint64_t count)
{
    return count * zk_msm_result_bytes(bench->shape.group, in_parts);
}

static zk_op msm_op(const zk_bases *bases, zk_buffer *scalars, zk_view sums, uint64_t width, bool in_parts)
{
    zk_msm_op msm = {
        .scalars = {scalars, 0, bases->shape.count * sizeof(zk_scalar)},
        .batch = width,
        .range_count = 1,
        .ranges = {{.bases = bases, .count = bases->shape.count, .out = sums}},
        .in_parts = in_parts,
    };
    return (zk_op){ZK_OP_MSM, .msm = msm};
}

zk_status zk_msm_bench_plan(zk_plan *plan, const void *shared, const zk_device *device,
                            const zk_request *request, zk_error *err)
{
    const msm_bench *bench = shared;
    zk_repeat_plan(plan, device, request, bench->vectors);
    uint64_t width = zk_repeat_width(plan, device, bench->vectors);
    const bool in_parts = is_in_parts(bench, device, width);
    zk_bases outline = {.shape = bench->shape};
    zk_op_list list = {0};
    zk_op_list_add(&list,
                   (zk_op){ZK_OP_PREPARE, .prepare = {.bases = &outline, .count = largest_piece(bench)}});
    zk_op_list_add(&list, msm_op(&outline, NULL, (zk_view){0}, width, in_parts));

    plan->table = bench->shape.table;
    plan->scratch_bytes = zk_op_list_scratch(&list, device);
    plan->host_bytes = point_bytes(bench, largest_piece(bench)) +
                       results_bytes(bench, in_parts, plan->streams * plan->max_batch);
    plan->device_bytes = plan->host_bytes + zk_bases_bytes(device, &bench->shape) +
                         scalars_bytes(bench, width) + plan->streams * plan->scratch_bytes;
    return zk_plan_fits(plan, device) ? ZK_OK : zk_plan_refuse(plan, device, "an MSM of this size", err);
}

zk_status zk_msm_bench_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                              zk_error *err)
{
    *attachment = NULL;
    msm_device *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a benchmark");
    msm_bench *bench = self->bench = shared;
    zk_repeater_init(&self->repeater, plan, zk_repeat_width(plan, device, bench->vectors));
    self->in_parts = is_in_parts(bench, device, self->repeater.width);
    self->load_pacer = zk_pacer_start(LEAST_PIECE);

    uint64_t staging = point_bytes(bench, largest_piece(bench)),
             sums = results_bytes(bench, self->in_parts, plan->max_batch);
    zk_status status = zk_bases_new(&self->bases, device, &bench->shape, err);
    if (status == ZK_OK)
        status = zk_buffer_new(&self->scalars, device, scalars_bytes(bench, self->repeater.width), err);
    if (status == ZK_OK) status = zk_buffer_new(&self->staging, device, staging, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&self->host_staging, device, staging, err);
    for (unsigned i = 0; i < plan->streams && status == ZK_OK; i++) {
        status = zk_buffer_new(&self->lanes[i].sums, device, sums, err);
        if (status == ZK_OK) status = zk_buffer_new_host(&self->lanes[i].host_sums, device, sums, err);
    }
    if (status != ZK_OK) {
        zk_msm_bench_detach(self);
        return status;
    }
    if (!bench->points_made) make_inputs(bench);
    *attachment = self;
    return ZK_OK;
}

void zk_msm_bench_detach(void *attachment)
{
    msm_device *self = attachment;
    for (unsigned i = 0; i < ZK_MAX_STREAMS; i++) {
        zk_buffer_free(self->lanes[i].sums);
        zk_buffer_free(self->lanes[i].host_sums);
    }
    zk_buffer_free(self->host_staging);
    zk_buffer_free(self->staging);
    zk_buffer_free(self->scalars);
    zk_bases_free(self->bases);
    zk_repeater_destroy(&self->repeater);
    free(self);
}

/* Steps */

static void list_points(zk_op_list *list, msm_device *self, double last_seconds)
{
    const msm_bench *bench = self->bench;
    if (self->last_piece) zk_pacer_record(&self->load_pacer, self->last_piece, last_seconds);
    uint64_t first = self->points_sent;
    uint64_t count =
        zk_pacer_next(&self->load_pacer, zk_min(largest_piece(bench), bench->shape.count - first));
    memcpy(zk_buffer_host(self->host_staging), bench->points + point_bytes(bench, first),
           point_bytes(bench, count));

    zk_prepare_op prepare = {
        .bases = self->bases, .points = {self->staging, 0, 0}, .first = first, .count = count};
    zk_op_list_copy(list, prepare.points, (zk_view){self->host_staging, 0, 0}, point_bytes(bench, count));
    zk_op_list_add(list, (zk_op){ZK_OP_PREPARE, .prepare = prepare});
    self->points_sent += self->last_piece = count;
}

/* Pieces divide the scalars evenly, since both counts are powers of 2. */
static void list_scalars(zk_op_list *list, msm_device *self)
{
    uint64_t first = self->scalars_sent, count = largest_piece(self->bench);
    zk_scalar *staged = zk_buffer_host(self->host_staging);
    for (uint64_t i = 0; i < count; i++) staged[i] = scalar_at(self->bench, first + i);
    zk_op_list_copy(list, (zk_view){self->scalars, first * sizeof *staged, 0},
                    (zk_view){self->host_staging, 0, 0}, count * sizeof *staged);
    self->scalars_sent += count;
}

static zk_status load_more(msm_device *self, const zk_step *step, zk_error *err)
{
    const msm_bench *bench = self->bench;
    zk_op_list list = {0};
    if (self->points_sent < bench->shape.count) {
        list_points(&list, self, step->last_seconds);
    } else if (self->scalars_sent < self->repeater.width * bench->shape.count) {
        list_scalars(&list, self);
    } else {
        atomic_store(&self->loaded, true);
        bench->waker.wake(bench->waker.context);
    }
    return zk_op_list_enqueue(&list, step->stream, err);
}

/* Finishes the step's sums, and hands over as many as keep the checks' cost out of sight, spread over them.
 */
static void emit_sums(const msm_device *self, const msm_lane *lane, const zk_step *step)
{
    const uint8_t *sums = zk_buffer_host(lane->host_sums);
    uint64_t stride = lane->queued <= CHECKS_A_STEP ? 1 : zk_div_ceil(lane->queued, CHECKS_A_STEP) | 1;
    for (uint64_t i = 0; i < lane->queued; i++) {
        const zk_group *group = self->bench->known.group;
        const uint8_t *sum = sums + results_bytes(self->bench, self->in_parts, i);
        zk_any_affine joined;
        if (self->in_parts) {
            zk_any_point point = {0};
            zk_add_parts(&point, group, sum);
            group->to_affine(&joined, &point);
        }
        if (i % stride != 0) continue;
        zk_msm_result result = {.vector = i % self->repeater.width};
        memcpy(&result.sum, self->in_parts ? (const void *)&joined : sum, group->point_bytes);
        step->emit(step->sink, &result);
    }
}

static zk_status queue_sums(const msm_device *self, const msm_lane *lane, zk_stream *stream, zk_error *err)
{
    uint64_t each = results_bytes(self->bench, self->in_parts, 1), width = self->repeater.width;
    zk_view sums = {lane->sums, 0, 0};
    /* The last step's sums were right, and must not pass for this one's. */
    zk_op op = {ZK_OP_ZERO, .zero = {.to = sums, .bytes = lane->queued * each, .batch = 1}};
    zk_status status = zk_stream_enqueue(stream, &op, 1, err);
    for (uint64_t first = 0; first < lane->queued && status == ZK_OK; first += width) {
        op = msm_op(self->bases, self->scalars, (zk_view){lane->sums, first * each, each},
                    zk_min(width, lane->queued - first), self->in_parts);
        status = zk_stream_enqueue(stream, &op, 1, err);
    }
    zk_op_list download = {0};
    zk_op_list_copy(&download, (zk_view){lane->host_sums, 0, 0}, sums, lane->queued * each);
    return status == ZK_OK ? zk_op_list_enqueue(&download, stream, err) : status;
}

zk_step_outcome zk_msm_bench_step(void *attachment, zk_step *step, zk_error *err)
{
    msm_device *self = attachment;
    if (!atomic_load(&self->loaded)) {
        if (step->stream_index > 0) return ZK_STEP_IDLE;
        return load_more(self, step, err) == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
    }
    msm_lane *lane = &self->lanes[step->stream_index];
    if (lane->queued > 0) {
        emit_sums(self, lane, step);
        zk_repeater_record(&self->repeater, lane->queued, step->last_seconds);
    }
    step->operations = lane->queued = zk_repeater_next(&self->repeater);
    return queue_sums(self, lane, step->stream, err) == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}
