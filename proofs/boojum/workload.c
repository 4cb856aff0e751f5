#include "proofs/boojum/workload.h"

#include <stdlib.h>
#include <string.h>

#include "core/algebra/goldilocks.h"
#include "proofs/boojum/station.h"
#include "runtime/plan.h"

#define LOG_EXTENSION 1
#define LOG_CAP 4
#define PATIENCE_SECONDS 30

/* Column c holds the values of f(w^c x), where f(x) is the sum of (RATIO x)^j over j < n. */
#define RATIO UINT64_C(0x243f6a8885a308d3)

#define NO_MEMORY "the system has no memory left for a benchmark"

/* Columns or blocks, each of n words. */
typedef struct {
    zk_budget *budget;
    uint64_t bytes;
    uint64_t *words, **starts;
} matrix;

typedef struct {
    zk_boojum_order order;
    matrix columns;
} practice;

typedef struct {
    zk_boojum_station *station;
    matrix blocks;
    zk_gl_digest *tree;
    uint64_t commitments;
} lane;

typedef struct {
    const practice *shared;
    lane lanes[ZK_MAX_STREAMS];
} attachment;

typedef struct {
    uint64_t leaf;
    zk_gl_digest of_row, path[ZK_MAX_LOG_DOMAIN + LOG_EXTENSION], cap_node;
} opening;

static uint64_t matrix_bytes(const zk_boojum_shape *shape, uint64_t count)
{
    return count * ((sizeof(uint64_t) << shape->log_n) + sizeof(uint64_t *));
}

static zk_status matrix_new(matrix *out, zk_budget *budget, const zk_boojum_shape *shape, uint64_t count,
                            const char *purpose, zk_error *err)
{
    *out = (matrix){budget, .bytes = matrix_bytes(shape, count)};
    const zk_status status = zk_budget_alloc((void **)&out->words, budget, out->bytes, purpose, err);
    if (status != ZK_OK) return status;
    out->starts = (uint64_t **)(out->words + (count << shape->log_n));
    for (uint64_t i = 0; i < count; i++) out->starts[i] = out->words + (i << shape->log_n);
    return ZK_OK;
}

static void matrix_free(const matrix *it)
{
    if (it->words) zk_budget_free(it->budget, it->words, it->bytes);
}

static uint64_t tree_bytes(const zk_boojum_shape *shape)
{
    return zk_boojum_tree_size(shape) * sizeof(zk_gl_digest);
}

/* The columns, and checks */

static uint64_t one_minus(uint64_t reduced)
{
    return zk_gl_add(1, ZK_GL_MODULUS - reduced);
}

/* f(x) = (1 - (RATIO x)^n) / (1 - RATIO x). On the roots of unity all the divisions share one inversion. */
static void fill_first_column(uint64_t *values, unsigned log_n)
{
    const uint64_t n = UINT64_C(1) << log_n, root = zk_gl_root_of_unity(log_n), back = zk_gl_invert(root);
    uint64_t product = 1, term = RATIO;
    for (uint64_t i = 0; i < n; i++, term = zk_gl_mul(term, root)) {
        values[i] = product;
        product = zk_gl_mul(product, one_minus(term));
    }
    uint64_t quotient = zk_gl_mul(one_minus(zk_gl_pow(RATIO, n)), zk_gl_invert(product));
    for (uint64_t i = n; i-- > 0;) {
        term = zk_gl_mul(term, back);
        values[i] = zk_gl_mul(values[i], quotient);
        quotient = zk_gl_mul(quotient, one_minus(term));
    }
}

static zk_status load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                      const zk_host *host, zk_error *err)
{
    (void)workload;
    *shared = NULL;
    practice *it = calloc(1, sizeof *it);
    if (!it) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    const unsigned log_cap = (unsigned)zk_min(LOG_CAP, options->log_n + LOG_EXTENSION);
    const zk_boojum_shape shape = {options->log_n, options->columns, LOG_EXTENSION,
                                   LOG_EXTENSION,  log_cap,          false};
    it->order = (zk_boojum_order){shape, true, 0, 1, host->threads, PATIENCE_SECONDS};

    /* The outputs are twice the input, so a refusal is for them too, and comes before anything is filled. */
    zk_budget *budget = zk_device_describe(host->cpu)->host_memory;
    const zk_plan least = {.host_bytes =
                               matrix_bytes(&shape, shape.columns + (shape.columns << LOG_EXTENSION)) +
                               tree_bytes(&shape)};
    zk_status status =
        zk_plan_fits(&least, host->cpu)
            ? matrix_new(&it->columns, budget, &shape, shape.columns, "the columns", err)
            : zk_plan_refuse(&least, host->cpu, "holding these columns and their commitment", err);
    if (status != ZK_OK) {
        free(it);
        return status;
    }
    const uint64_t n = UINT64_C(1) << shape.log_n, *first = it->columns.words;
    fill_first_column(it->columns.words, shape.log_n);
    for (uint64_t column = 1; column < shape.columns; column++) {
        const uint64_t turn = column % n;
        memcpy(it->columns.starts[column], first + turn, (n - turn) * sizeof *first);
        memcpy(it->columns.starts[column] + n - turn, first, turn * sizeof *first);
    }
    *shared = it;
    return ZK_OK;
}

static void unload(void *shared)
{
    practice *it = shared;
    matrix_free(&it->columns);
    free(it);
}

static zk_status verify(bool *valid, void *shared, const void *result, zk_error *err)
{
    const zk_boojum_shape *shape = &((const practice *)shared)->order.shape;
    const opening *found = result;
    uint64_t *row = malloc(shape->columns * sizeof *row);
    if (!row) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    const unsigned log_leaves = shape->log_n + LOG_EXTENSION;
    const uint64_t rows = UINT64_C(1) << shape->log_n, root = zk_gl_root_of_unity(shape->log_n);
    uint64_t term =
        zk_gl_mul(zk_gl_mul(RATIO, ZK_GL_GENERATOR),
                  zk_gl_pow(zk_gl_root_of_unity(log_leaves), zk_reverse_bits(found->leaf, log_leaves)));
    const uint64_t numerator = one_minus(zk_gl_pow(term, rows));
    for (uint64_t column = 0; column < shape->columns; column++, term = zk_gl_mul(term, root))
        row[column] = zk_gl_mul(numerator, zk_gl_invert(one_minus(term)));

    const zk_gl_digest digest = zk_poseidon2_hash(row, shape->columns);
    const zk_gl_digest top = zk_boojum_follow_path(digest, found->leaf, found->path, zk_boojum_depth(shape));
    *valid = memcmp(&digest, &found->of_row, sizeof digest) == 0 &&
             memcmp(&top, &found->cap_node, sizeof top) == 0;
    free(row);
    return ZK_OK;
}

/* One device */

static zk_status plan_streams(zk_plan *plan, const void *shared, const zk_device *device,
                              const zk_request *request, zk_error *err)
{
    if (request->batch > 1)
        return zk_fail(err, ZK_E_SETTING,
                       "--batch is set, but a stream takes one commitment at a time: leave it out");
    const zk_boojum_order *order = &((const practice *)shared)->order;
    const zk_boojum_shape *shape = &order->shape;
    *plan = zk_boojum_station_plan(order, device);
    plan->streams = request->streams ? request->streams : 1;
    plan->host_bytes += matrix_bytes(shape, shape->columns << LOG_EXTENSION) + tree_bytes(shape);
    plan->host_bytes *= plan->streams;
    plan->device_bytes *= plan->streams;
    return zk_plan_fits(plan, device) ? ZK_OK
                                      : zk_plan_refuse(plan, device, "committing to these columns", err);
}

static void detach(void *attached)
{
    attachment *self = attached;
    for (const lane *it = self->lanes; it < self->lanes + ZK_MAX_STREAMS; it++) {
        zk_boojum_station_free(it->station);
        matrix_free(&it->blocks);
        zk_budget_free(self->shared->columns.budget, it->tree, tree_bytes(&self->shared->order.shape));
    }
    free(self);
}

static zk_status attach(void **attached, void *shared, zk_device *device, const zk_plan *plan, zk_error *err)
{
    *attached = NULL;
    attachment *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    self->shared = shared;
    const zk_boojum_shape *shape = &self->shared->order.shape;
    zk_budget *budget = self->shared->columns.budget;
    zk_status status = ZK_OK;
    for (lane *it = self->lanes; it < self->lanes + plan->streams && status == ZK_OK; it++) {
        status = zk_boojum_station_new(&it->station, &self->shared->order, device, err);
        if (status == ZK_OK)
            status =
                matrix_new(&it->blocks, budget, shape, shape->columns << LOG_EXTENSION, "the extension", err);
        if (status == ZK_OK)
            status = zk_budget_alloc((void **)&it->tree, budget, tree_bytes(shape), "the tree", err);
    }
    if (status == ZK_OK)
        *attached = self;
    else
        detach(self);
    return status;
}

static zk_status emit_opening(const lane *it, const zk_boojum_shape *shape, const zk_step *step,
                              zk_error *err)
{
    uint64_t *row = malloc(shape->columns * sizeof *row);
    if (!row) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    const unsigned log_leaves = shape->log_n + LOG_EXTENSION, depth = zk_boojum_depth(shape);
    opening found = {.leaf = it->commitments * 0x9e3779b97f4a7c15 >> (64 - log_leaves)};
    for (uint64_t column = 0; column < shape->columns; column++)
        row[column] = it->blocks.words[(column << log_leaves) + found.leaf];
    found.of_row = zk_poseidon2_hash(row, shape->columns);
    zk_boojum_path(found.path, it->tree, shape, found.leaf);
    found.cap_node = it->tree[zk_boojum_layer_start(shape, depth) + (found.leaf >> depth)];
    step->emit(step->sink, &found);
    free(row);
    return ZK_OK;
}

static zk_step_outcome commit(void *attached, zk_step *step, zk_error *err)
{
    attachment *self = attached;
    const zk_boojum_shape *shape = &self->shared->order.shape;
    lane *it = &self->lanes[step->stream_index];
    const zk_boojum_memory memory = {(const uint64_t *const *)self->shared->columns.starts, it->blocks.starts,
                                     it->tree};
    if (zk_boojum_station_run(it->station, step->stream, &memory, err) != ZK_OK) return ZK_STEP_FAILED;
    zk_boojum_join_blocks(it->tree, shape);
    it->commitments++;
    step->operations = 1;
    return emit_opening(it, shape, step, err) == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}

const zk_workload zk_boojum_workload = {
    .name = "boojum-commit",
    .summary = "all the columns' 2-fold extension and Poseidon2 tree",
    .default_log_n = 16,
    .most_log_n = ZK_MAX_LOG_DOMAIN,
    .default_columns = 156,
    .most_columns = ZK_BOOJUM_MAX_COLUMNS,
    .result_bytes = sizeof(opening),
    .load = load,
    .unload = unload,
    .plan = plan_streams,
    .attach = attach,
    .detach = detach,
    .step = commit,
    .verify = verify,
};
