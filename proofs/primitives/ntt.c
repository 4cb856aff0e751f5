#include "proofs/primitives/ntt.h"

#include <stdlib.h>

#include "core/algebra/goldilocks.h"
#include "core/algebra/scalar.h"
#include "proofs/primitives/repeat.h"
#include "runtime/plan.h"
#include "runtime/selftest/reference.h"

#define PERIOD 127
#define MOST_VECTORS 256
#define ELEMENTS_TO_FILL_A_GPU (UINT64_C(1) << 22)

/* Room for the pattern, and then for the samples. */
#define PATTERN_BYTES (PERIOD * sizeof(zk_scalar))
#define MAILBOX_BYTES (PATTERN_BYTES + ZK_NTT_SAMPLES * sizeof(zk_scalar))

/* As much as the checks need to treat it like the other fields. 2^256 is 2^64 in it, and 2^512 is -2^32. */
static const zk_modulus goldilocks = {
    .words = ZK_SCALAR_WORDS,
    .p = {ZK_GL_MODULUS},
    .negated_inverse = ZK_GL_MODULUS - 2,
    .one = {ZK_GL_EPSILON},
    .r_squared = {ZK_GL_MODULUS - ZK_GL_EPSILON - 1},
};

typedef struct {
    zk_op transform;
    const zk_modulus *field;
    zk_scalar root;
    zk_workload_options options;
    size_t element_bytes;
    uint64_t n, vectors;
    zk_scalar pattern[2 * PERIOD]; /* twice over, so that any rotation of it is one run */
} ntt_bench;

typedef struct {
    zk_buffer *data, *pattern, *mailbox;
    bool filled;
    uint64_t queued, steps;
    zk_ntt_result sampled;
} ntt_lane;

typedef struct {
    const ntt_bench *bench;
    zk_repeater repeater;
    ntt_lane lanes[ZK_MAX_STREAMS];
} ntt_device;

/* The input, and checks */

static void describe_in_scalars(ntt_bench *bench, zk_field_id field, zk_order order)
{
    bench->transform = (zk_op){ZK_OP_NTT, .ntt = zk_ntt_forward(field, bench->options.log_n)};
    bench->transform.ntt.output_order = order;
    bench->field = zk_field_of(field);
    bench->root = bench->transform.ntt.root;
    bench->element_bytes = sizeof(zk_scalar);
    for (unsigned i = 0; i < 2 * PERIOD; i++)
        bench->pattern[i] = zk_sample_scalar(bench->field, 0, i % PERIOD);
}

static void describe_in_goldilocks(ntt_bench *bench, zk_order order)
{
    const unsigned log_n = bench->options.log_n;
    bench->transform =
        (zk_op){ZK_OP_GL_NTT, .gl_ntt = {.log_n = log_n, .scale = 1, .shift = 1, .output_order = order}};
    bench->field = &goldilocks;
    bench->root = zk_scalar_from_integer((zk_scalar){{zk_gl_root_of_unity(log_n)}}, &goldilocks);
    bench->element_bytes = sizeof(uint64_t);
    for (unsigned i = 0; i < 2 * PERIOD; i++) bench->pattern[i] = (zk_scalar){{zk_gl_invert(2 + i % PERIOD)}};
}

zk_status zk_ntt_bench_load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                            const zk_host *host, zk_error *err)
{
    (void)host;
    ntt_bench *bench = *shared = malloc(sizeof *bench);
    if (!bench) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a benchmark");
    bench->options = *options;
    bench->n = UINT64_C(1) << options->log_n;
    bench->vectors = zk_clamp(ELEMENTS_TO_FILL_A_GPU / bench->n, 1, MOST_VECTORS);
    const zk_order order = options->natural_order ? ZK_ORDER_NATURAL : ZK_ORDER_BIT_REVERSED;
    if (workload->variant == ZK_NTT_GOLDILOCKS)
        describe_in_goldilocks(bench, order);
    else
        describe_in_scalars(bench, workload->variant, order);
    return ZK_OK;
}

void zk_ntt_bench_unload(void *shared)
{
    free(shared);
}

/* 1 + ratio + ... + ratio^(count - 1), by doubling the number of terms. */
static zk_scalar geometric_sum(zk_scalar ratio, uint64_t count, const zk_modulus *field)
{
    zk_scalar sum = {{0}}, next_term = zk_scalar_one(field);
    for (unsigned bit = zk_bit_length(count); bit-- > 0;) {
        sum = zk_scalar_add(sum, zk_scalar_mul(sum, next_term, field), field);
        next_term = zk_scalar_mul(next_term, next_term, field);
        if (count >> bit & 1) {
            sum = zk_scalar_add(sum, next_term, field);
            next_term = zk_scalar_mul(next_term, ratio, field);
        }
    }
    return sum;
}

/* The value of a vector of the input, as a polynomial. The pattern runs on from one vector to the next. */
static zk_scalar input_value(const ntt_bench *bench, uint64_t vector, zk_scalar point)
{
    const zk_modulus *field = bench->field;
    const zk_scalar *pattern = bench->pattern + vector * bench->n % PERIOD;
    uint64_t periods = bench->n / PERIOD;
    zk_scalar shift = zk_scalar_pow(point, PERIOD, field);
    zk_scalar whole = zk_scalar_mul(zk_reference_evaluate(field, pattern, PERIOD, point),
                                    geometric_sum(shift, periods, field), field);
    zk_scalar rest = zk_scalar_mul(zk_reference_evaluate(field, pattern, bench->n % PERIOD, point),
                                   zk_scalar_pow(shift, periods, field), field);
    return zk_scalar_add(whole, rest, field);
}

zk_status zk_ntt_bench_verify(bool *valid, void *shared, const void *result, zk_error *err)
{
    (void)err;
    const ntt_bench *bench = shared;
    const zk_ntt_result *found = result;
    *valid = true;
    for (unsigned i = 0; i < ZK_NTT_SAMPLES; i++) {
        uint64_t power = found->places[i];
        if (!bench->options.natural_order) power = zk_reverse_bits(power, bench->options.log_n);
        zk_scalar point = zk_scalar_pow(bench->root, power, bench->field);
        zk_scalar expected = input_value(bench, found->vector, point);
        *valid &= memcmp(&expected, &found->values[i], sizeof expected) == 0;
    }
    return ZK_OK;
}

/* One device */

static zk_op transform_op(const ntt_bench *bench, zk_buffer *data, uint64_t width)
{
    const zk_view view = {data, 0, bench->n * bench->element_bytes};
    zk_op op = bench->transform;
    if (op.kind == ZK_OP_NTT) {
        op.ntt.data = view;
        op.ntt.batch = width;
    } else {
        op.gl_ntt.out = op.gl_ntt.in = view;
        op.gl_ntt.batch = width;
    }
    return op;
}

/* In whole periods. */
static uint64_t data_bytes(const ntt_bench *bench, uint64_t width)
{
    return zk_round_up(width * bench->n, PERIOD) * bench->element_bytes;
}

zk_status zk_ntt_bench_plan(zk_plan *plan, const void *shared, const zk_device *device,
                            const zk_request *request, zk_error *err)
{
    const ntt_bench *bench = shared;
    zk_repeat_plan(plan, device, request, bench->vectors);
    uint64_t width = zk_repeat_width(plan, device, bench->vectors);
    zk_op op = transform_op(bench, NULL, width);
    plan->scratch_bytes = zk_op_scratch(device, &op);
    plan->device_bytes = plan->streams * (plan->scratch_bytes + data_bytes(bench, width) + PATTERN_BYTES);
    plan->host_bytes = plan->streams * MAILBOX_BYTES;
    return zk_plan_fits(plan, device) ? ZK_OK : zk_plan_refuse(plan, device, "an NTT of this size", err);
}

zk_status zk_ntt_bench_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                              zk_error *err)
{
    *attachment = NULL;
    ntt_device *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a benchmark");
    const ntt_bench *bench = self->bench = shared;
    zk_repeater_init(&self->repeater, plan, zk_repeat_width(plan, device, bench->vectors));

    zk_status status = ZK_OK;
    for (ntt_lane *lane = self->lanes; lane < self->lanes + plan->streams && status == ZK_OK; lane++) {
        status = zk_buffer_new(&lane->data, device, data_bytes(bench, self->repeater.width), err);
        if (status == ZK_OK) status = zk_buffer_new(&lane->pattern, device, PATTERN_BYTES, err);
        if (status == ZK_OK) status = zk_buffer_new_host(&lane->mailbox, device, MAILBOX_BYTES, err);
        for (size_t i = 0; i < PERIOD && status == ZK_OK; i++)
            memcpy((uint8_t *)zk_buffer_host(lane->mailbox) + i * bench->element_bytes, &bench->pattern[i],
                   bench->element_bytes);
    }
    if (status == ZK_OK)
        *attachment = self;
    else
        zk_ntt_bench_detach(self);
    return status;
}

void zk_ntt_bench_detach(void *attachment)
{
    ntt_device *self = attachment;
    for (unsigned i = 0; i < ZK_MAX_STREAMS; i++) {
        zk_buffer_free(self->lanes[i].data);
        zk_buffer_free(self->lanes[i].pattern);
        zk_buffer_free(self->lanes[i].mailbox);
    }
    zk_repeater_destroy(&self->repeater);
    free(self);
}

/* Steps */

static zk_status queue_fill(const ntt_device *self, const ntt_lane *lane, zk_stream *stream, zk_error *err)
{
    const uint64_t bytes = PERIOD * self->bench->element_bytes;
    zk_copy_op spread = {
        .to = {lane->data, 0, bytes},
        .from = {lane->pattern, 0, 0},
        .bytes = bytes,
        .batch = data_bytes(self->bench, self->repeater.width) / bytes,
    };
    zk_op_list list = {0};
    zk_op_list_copy(&list, spread.from, (zk_view){lane->mailbox, 0, 0}, bytes);
    zk_op_list_add(&list, (zk_op){ZK_OP_COPY, .copy = spread});
    return zk_op_list_enqueue(&list, stream, err);
}

/* Transforms the fresh data, and brings down samples of one vector. */
static zk_status queue_sampled_call(const ntt_bench *bench, ntt_lane *lane, uint64_t width, zk_stream *stream,
                                    zk_error *err)
{
    zk_op_list list = {0};
    zk_op_list_add(&list, transform_op(bench, lane->data, width));
    lane->sampled.vector = ++lane->steps % width;
    for (unsigned i = 0; i < ZK_NTT_SAMPLES; i++) {
        uint64_t place = zk_sample_scalar(zk_field_of(ZK_FIELD_BN254_FR), lane->steps, i).word[0] % bench->n;
        lane->sampled.places[i] = place;
        zk_op_list_copy(
            &list, (zk_view){lane->mailbox, PATTERN_BYTES + i * sizeof(zk_scalar), 0},
            (zk_view){lane->data, (lane->sampled.vector * bench->n + place) * bench->element_bytes, 0},
            bench->element_bytes);
    }
    return zk_op_list_enqueue(&list, stream, err);
}

static zk_status queue_transforms(const ntt_device *self, ntt_lane *lane, zk_stream *stream, zk_error *err)
{
    uint64_t width = self->repeater.width;
    zk_status status = queue_sampled_call(self->bench, lane, width, stream, err);
    for (uint64_t first = width; first < lane->queued && status == ZK_OK; first += width) {
        zk_op op = transform_op(self->bench, lane->data, zk_min(width, lane->queued - first));
        status = zk_stream_enqueue(stream, &op, 1, err);
    }
    return status;
}

static void emit_samples(const ntt_bench *bench, ntt_lane *lane, const zk_step *step)
{
    const uint8_t *mailbox = zk_buffer_host(lane->mailbox);
    for (size_t i = 0; i < ZK_NTT_SAMPLES; i++)
        memcpy(&lane->sampled.values[i], mailbox + PATTERN_BYTES + i * sizeof(zk_scalar),
               bench->element_bytes);
    step->emit(step->sink, &lane->sampled);
}

zk_step_outcome zk_ntt_bench_step(void *attachment, zk_step *step, zk_error *err)
{
    ntt_device *self = attachment;
    ntt_lane *lane = &self->lanes[step->stream_index];
    zk_status status;
    if (lane->filled) {
        step->operations = lane->queued = zk_repeater_next(&self->repeater);
        status = queue_transforms(self, lane, step->stream, err);
    } else {
        if (lane->queued > 0) {
            emit_samples(self->bench, lane, step);
            zk_repeater_record(&self->repeater, lane->queued, step->last_seconds);
        }
        status = queue_fill(self, lane, step->stream, err);
    }
    lane->filled = !lane->filled;
    return status == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}
