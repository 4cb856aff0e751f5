#include "proofs/groth16/station.h"

#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/reading.h"

/* Rough shares of a proof's time, in 64ths, for showing progress. */
enum { SHARE_OF_PRODUCTS = 2, SHARE_OF_TRANSFORMS = 6, SHARE_OF_QUOTIENT = 10, SHARE_OF_WIRES = 46 };

typedef struct lane lane;

typedef enum {
    STAGE_GOES_ON,
    STAGE_WAITS, /* for the other stream */
    STAGE_ENDS,  /* with what it has listed; the next stage begins in a step of its own */
} stage_outcome;

/* Lists one step's operations. */
typedef stage_outcome stage_fn(zk_op_list *list, zk_groth16_station *station, lane *self);

/* What the host writes or reads, and what the device computes on. On the CPU they are one buffer. */
typedef struct {
    zk_buffer *host, *device;
} exchange;

/* One stream's side of the work. */
struct lane {
    exchange staging, sums;
    stage_fn *const *stage; /* in a list that ends with NULL */
    uint64_t done;          /* of the stage's values, terms, vectors or points */
    bool has_wiped;
    uint64_t scratch_used;

    /* What the last step left for this one to take. */
    const zk_groth16_sum *summed;
    uint64_t progress;
    bool uploaded_witness;
};

/* Points first .. end - 1 of one of the key's arrays. */
typedef struct {
    uint64_t first, end;
} span;

struct zk_groth16_station {
    zk_groth16_queue *queue;
    zk_groth16_layout layout;
    unsigned lane_count;
    lane lanes[ZK_GROTH16_MOST_STREAMS];
    zk_buffer *work;

    /* The part of the key that is on the device. Each member is one lane's. */
    zk_bases *bases[ZK_GROTH16_SUMS];
    span held[ZK_GROTH16_SUMS];
    zk_buffer *terms;
    uint64_t terms_held;

    zk_groth16_job *job;
    atomic_bool has_witness;
    atomic_uint lanes_computing;
};

/* Memory */

static zk_status exchange_new(exchange *out, zk_device *device, uint64_t bytes, zk_error *err)
{
    zk_status status = zk_buffer_new_host(&out->host, device, bytes, err);
    out->device = out->host;
    if (status != ZK_OK || zk_device_describe(device)->is_host) return status;
    return zk_buffer_new(&out->device, device, bytes, err);
}

static void exchange_free(const exchange *pair)
{
    if (pair->device != pair->host) zk_buffer_free(pair->device);
    zk_buffer_free(pair->host);
}

zk_status zk_groth16_station_new(zk_groth16_station **out, zk_groth16_queue *queue, zk_device *device,
                                 const zk_plan *plan, zk_error *err)
{
    zk_groth16_station *station = *out = calloc(1, sizeof *station);
    if (!station) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    station->queue = queue;
    station->layout = zk_groth16_layout_of(plan, zk_zkey_header_of(queue->wishes.key), device);
    station->lane_count = plan->streams;

    /* The CPU reads the witness straight into its place. */
    const zk_groth16_layout *layout = &station->layout;
    zk_status status = zk_device_describe(device)->is_host
                           ? zk_buffer_new_host(&station->work, device, layout->work_bytes, err)
                           : zk_buffer_new(&station->work, device, layout->work_bytes, err);
    for (size_t i = 0; i < ZK_GROTH16_SUMS && status == ZK_OK; i++)
        status = zk_bases_new(&station->bases[i], device, &layout->shapes[i], err);
    if (status == ZK_OK && layout->resident_terms > 0)
        status = zk_buffer_new(&station->terms, device, layout->resident_terms * sizeof(zk_sparse_term), err);
    for (lane *it = station->lanes; it < station->lanes + station->lane_count && status == ZK_OK; it++) {
        status = exchange_new(&it->staging, device, layout->staging_bytes, err);
        if (status == ZK_OK) status = exchange_new(&it->sums, device, ZK_GROTH16_SUMS_BYTES, err);
    }
    if (status == ZK_OK) return ZK_OK;
    zk_groth16_station_free(station);
    *out = NULL;
    return status;
}

static void wipe_host_side(const zk_groth16_station *station, const lane *self)
{
    explicit_bzero(zk_buffer_host(self->sums.host), ZK_GROTH16_SUMS_BYTES);
    if (self == station->lanes && !zk_buffer_host(station->work))
        explicit_bzero(zk_buffer_host(self->staging.host),
                       zk_min(station->layout.staging_bytes, station->layout.key->wires * sizeof(zk_scalar)));
}

void zk_groth16_station_abandon(zk_groth16_station *station)
{
    if (zk_buffer_host(station->work)) return; /* the CPU's streams are still running */
    for (unsigned i = 0; i < station->lane_count; i++) wipe_host_side(station, &station->lanes[i]);
}

void zk_groth16_station_free(zk_groth16_station *station)
{
    if (!station) return;
    for (const lane *it = station->lanes; it < station->lanes + station->lane_count; it++) {
        bool was_cut_short = it->stage && !it->has_wiped;
        if (was_cut_short) wipe_host_side(station, it);
        if (was_cut_short && zk_buffer_host(station->work))
            explicit_bzero(zk_buffer_host(station->work), station->layout.work_bytes);
        exchange_free(&it->staging);
        exchange_free(&it->sums);
    }
    zk_buffer_free(station->terms);
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) zk_bases_free(station->bases[i]);
    zk_buffer_free(station->work);
    free(station);
}

/* What the stages share */

static zk_view start_of(zk_buffer *buffer)
{
    return (zk_view){buffer, 0, 0};
}

/* Vector 0, 1 or 2, and those after it. */
static zk_view vector_view(const zk_groth16_station *station, uint64_t vector)
{
    return (zk_view){station->work, vector * station->layout.vector_bytes, station->layout.vector_bytes};
}

static zk_view witness_view(const zk_groth16_station *station, uint64_t first)
{
    return (zk_view){station->work, station->layout.witness_offset + first * sizeof(zk_scalar), 0};
}

static void list_zero(zk_op_list *list, zk_view to, uint64_t bytes)
{
    zk_op_list_add(list, (zk_op){ZK_OP_ZERO, .zero = {.to = to, .bytes = bytes, .batch = 1}});
}

static void list_transfer(zk_op_list *list, zk_buffer *to, zk_buffer *from, uint64_t bytes)
{
    if (to != from) zk_op_list_copy(list, start_of(to), start_of(from), bytes);
}

static void list_arithmetic(zk_op_list *list, const zk_groth16_station *station, zk_vector_kind kind,
                            uint64_t out, uint64_t a, uint64_t b)
{
    zk_vector_op op = {
        .field = ZK_FIELD_BN254_FR,
        .kind = kind,
        .out = vector_view(station, out),
        .a = vector_view(station, a),
        .b = vector_view(station, b),
        .count = station->layout.key->rows,
        .batch = 1,
    };
    zk_op_list_add(list, (zk_op){ZK_OP_VECTOR, .vector = op});
}

/* Counts `count` more of the stage's `total`, which together are `share` of the proof. */
static stage_outcome advance(lane *self, uint64_t count, uint64_t total, uint64_t share)
{
    self->done += count;
    self->progress += count * (share * ZK_JOB_WHOLE / 64 / 1024) / zk_max(total, 1) * 1024;
    return self->done == total ? STAGE_ENDS : STAGE_GOES_ON;
}

static stage_outcome give_up(zk_groth16_station *station, zk_job_outcome outcome, const zk_error *error)
{
    zk_groth16_decide(station->queue, station->job, outcome, error);
    return STAGE_GOES_ON;
}

/* The stages */

static stage_outcome load_witness(zk_op_list *list, zk_groth16_station *station, lane *self)
{
    const uint64_t wires = station->layout.key->wires;
    const zk_view place = witness_view(station, self->done);
    char *in_place = zk_buffer_host(station->work);
    zk_scalar *values = in_place ? (void *)(in_place + place.offset) : zk_buffer_host(self->staging.host);
    const uint64_t count = zk_min(wires - self->done, station->layout.staging_bytes / sizeof *values);
    zk_error error;
    if (zk_groth16_read_witness(values, station->job->witness, self->done, count, station->queue->threads,
                                &error) != ZK_OK)
        return give_up(station, ZK_JOB_WITNESS_UNREAD, &error);
    if (!in_place) zk_op_list_copy(list, place, start_of(self->staging.host), count * sizeof *values);
    self->uploaded_witness = self->done + count == wires;
    return advance(self, count, wires, 0);
}

/* Adds terms into a and b. Each operation has the terms of one read, since only those are in order. */
static stage_outcome multiply_matrices(zk_op_list *list, zk_groth16_station *station, lane *self)
{
    const zk_zkey_header *key = station->layout.key;
    const uint64_t staged = station->layout.staging_bytes / sizeof(zk_sparse_term);
    zk_sparse_op products = {
        .field = ZK_FIELD_BN254_FR,
        .out = vector_view(station, 0),
        .in = witness_view(station, 0),
        .terms = start_of(station->terms ? station->terms : self->staging.device),
        .vectors = 2,
        .rows = key->rows,
        .columns = key->wires,
    };
    if (self->done == 0) list_zero(list, products.out, 2 * station->layout.vector_bytes);

    if (self->done >= station->terms_held) {
        const uint64_t count = zk_min(staged, key->terms - self->done),
                       bytes = count * sizeof(zk_sparse_term);
        zk_error error;
        if (zk_groth16_read_terms(zk_buffer_host(self->staging.host), station->queue->wishes.key, self->done,
                                  count, station->queue->threads, &error) != ZK_OK)
            return give_up(station, ZK_JOB_KEY_UNREAD, &error);
        if (station->terms) {
            zk_view place = {station->terms, self->done * sizeof(zk_sparse_term), 0};
            zk_op_list_copy(list, place, start_of(self->staging.host), bytes);
            station->terms_held += count;
        } else {
            list_transfer(list, self->staging.device, self->staging.host, bytes);
        }
    }

    stage_outcome outcome;
    do {
        products.first = station->terms ? self->done : 0;
        products.count = zk_min(staged, key->terms - self->done);
        zk_op_list_add(list, (zk_op){ZK_OP_SPARSE, .sparse = products});
        outcome = advance(self, products.count, key->terms, SHARE_OF_PRODUCTS);
    } while (self->done < station->terms_held && list->count < ZK_COUNT_OF(list->ops));
    return outcome;
}

/* Leaves ab - c, on the coset, in the place of a. The key's H divides by the vanishing polynomial. */
static stage_outcome transform(zk_op_list *list, zk_groth16_station *station, lane *self)
{
    enum { A, B, C };
    if (self->done == 0) list_arithmetic(list, station, ZK_VECTOR_MUL, C, A, B);
    zk_groth16_list_transforms(list, &station->layout, vector_view(station, self->done));
    if (advance(self, station->layout.vectors_a_step, ZK_GROTH16_VECTORS, SHARE_OF_TRANSFORMS) != STAGE_ENDS)
        return STAGE_GOES_ON;
    list_arithmetic(list, station, ZK_VECTOR_MUL, A, A, B);
    list_arithmetic(list, station, ZK_VECTOR_SUB, A, A, C);
    return STAGE_ENDS;
}

/* The first of the sum's arrays that lacks points of the piece, or else the end of them. An array whose
 * points are not the piece's, or cannot grow into them, starts again. */
static zk_zkey_array array_to_load(zk_groth16_station *station, const zk_groth16_sum *sum, span piece)
{
    for (zk_zkey_array array = sum->first; array < sum->end; array++) {
        span *held = &station->held[array];
        if (piece.first < held->first || piece.end - held->first > station->layout.shapes[array].count)
            *held = (span){piece.first, piece.first};
        if (held->end < piece.end) return array;
    }
    return sum->end;
}

static zk_status list_points(zk_op_list *list, zk_groth16_station *station, const lane *self,
                             zk_zkey_array array, uint64_t end, zk_error *err)
{
    span *held = &station->held[array];
    const uint64_t each = zk_group_of(zk_zkey_group(array))->point_bytes;
    const zk_prepare_op prepare = {
        .bases = station->bases[array],
        .points = start_of(self->staging.device),
        .first = held->end - held->first,
        .count = zk_min(end - held->end, station->layout.staging_bytes / each),
    };
    zk_status status = zk_groth16_read_points(zk_buffer_host(self->staging.host), station->queue->wishes.key,
                                              array, held->end, prepare.count, station->queue->threads, err);
    if (status != ZK_OK) return status;
    list_transfer(list, self->staging.device, self->staging.host, prepare.count * each);
    zk_op_list_add(list, (zk_op){ZK_OP_PREPARE, .prepare = prepare});
    held->end += prepare.count;
    return ZK_OK;
}

static stage_outcome sum_piece(zk_op_list *list, zk_groth16_station *station, lane *self,
                               const zk_groth16_sum *sum, zk_view scalars, uint64_t share)
{
    const span piece = {self->done, zk_min(self->done + sum->piece, sum->count)};
    const zk_zkey_array lacking = array_to_load(station, sum, piece);
    zk_error error;
    if (lacking < sum->end && list_points(list, station, self, lacking, piece.end, &error) != ZK_OK)
        return give_up(station, ZK_JOB_KEY_UNREAD, &error);
    if (array_to_load(station, sum, piece) < sum->end) return STAGE_GOES_ON;
    if (!atomic_load(&station->has_witness)) return list->count > 0 ? STAGE_GOES_ON : STAGE_WAITS;

    scalars.offset += piece.first * sizeof(zk_scalar);
    zk_op_list_add(list, zk_groth16_msm(sum, station->bases, piece.first - station->held[sum->first].first,
                                        scalars, piece.end - piece.first, self->sums.device));
    list_transfer(list, self->sums.host, self->sums.device, zk_groth16_sum_offset(sum, sum->end));
    self->summed = sum;
    return advance(self, piece.end - piece.first, sum->count, share);
}

static stage_outcome sum_wires(zk_op_list *list, zk_groth16_station *station, lane *self)
{
    return sum_piece(list, station, self, &station->layout.wires, witness_view(station, 0), SHARE_OF_WIRES);
}

static stage_outcome sum_quotient(zk_op_list *list, zk_groth16_station *station, lane *self)
{
    return sum_piece(list, station, self, &station->layout.quotient, vector_view(station, 0),
                     SHARE_OF_QUOTIENT);
}

static stage_fn *const stages_alone[] = {load_witness, sum_wires,    multiply_matrices,
                                         transform,    sum_quotient, NULL};
static stage_fn *const stages_of_first[] = {load_witness, multiply_matrices, transform, sum_quotient, NULL};
static stage_fn *const stages_of_second[] = {sum_wires, NULL};

/* Steps */

void zk_groth16_station_begin(zk_groth16_station *station, zk_groth16_job *job)
{
    station->job = job;
    station->has_witness = false;
    station->lanes_computing = station->lane_count;
    for (unsigned i = 0; i < station->lane_count; i++) {
        lane *it = &station->lanes[i];
        *it = (lane){it->staging, it->sums, .stage = i > 0 ? stages_of_second : stages_of_first};
    }
    if (station->lane_count == 1) station->lanes[0].stage = stages_alone;
}

static void take_results(zk_groth16_station *station, lane *self)
{
    const zk_groth16_sum *sum = self->summed;
    const char *points = zk_buffer_host(self->sums.host);
    for (zk_zkey_array array = sum ? sum->first : 0; sum && array < sum->end; array++)
        zk_group_of(zk_zkey_group(array))
            ->add_affine(&station->job->sums[array], points + zk_groth16_sum_offset(sum, array));
    station->job->progress += self->progress;
    if (self->uploaded_witness) {
        atomic_store(&station->has_witness, true);
        zk_groth16_queue_wake(station->queue);
    }
    self->summed = NULL;
    self->progress = 0;
    self->uploaded_witness = false;
}

/* The last lane to get here knows that the sums are whole, and that nothing reads the vectors any more. */
static void list_wipe(zk_op_list *list, zk_groth16_station *station, lane *self, const zk_stream *stream)
{
    if (atomic_fetch_sub(&station->lanes_computing, 1) == 1) {
        zk_groth16_decide(station->queue, station->job, ZK_JOB_SUMMED, NULL);
        list_zero(list, start_of(station->work), station->layout.work_bytes);
    }
    wipe_host_side(station, self);
    list_zero(list, start_of(self->sums.device), ZK_GROTH16_SUMS_BYTES);
    list_zero(list, zk_stream_scratch(stream), self->scratch_used);
    self->has_wiped = true;
}

zk_step_outcome zk_groth16_station_step(zk_groth16_station *station, const zk_step *step, zk_error *err)
{
    lane *self = &station->lanes[step->stream_index];
    if (self->has_wiped) return ZK_STEP_DONE;
    take_results(station, self);

    zk_op_list list = {0};
    if (!*self->stage || station->job->outcome != ZK_JOB_PENDING) {
        list_wipe(&list, station, self, step->stream);
    } else {
        stage_outcome outcome = (*self->stage)(&list, station, self);
        if (outcome == STAGE_WAITS) return ZK_STEP_IDLE;
        if (outcome == STAGE_ENDS) self->stage++, self->done = 0;
        self->scratch_used = zk_max(self->scratch_used, zk_op_list_scratch(&list, station->job->device));
    }
    return zk_op_list_enqueue(&list, step->stream, err) == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}
