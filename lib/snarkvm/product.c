#include "lib/snarkvm/product.h"

#include <inttypes.h>
#include <string.h>

#include "lib/api/inputs.h"
#include "lib/snarkvm/host_copy.h"

#define FIELD ZK_FIELD_BLS377_FR
#define MOST_FACTORS 65536 /* of each kind */

typedef struct {
    zk_factors polynomials, evaluations;
    unsigned log_n;
    uint64_t row_bytes;
    zk_snarkvm_copy rows; /* one for each factor, the polynomials first; the product ends in the first */
} product;

static zk_status check_factor(zk_threads *threads, const void *elements, size_t length, uint64_t n,
                              zk_error *err)
{
    if (length > n)
        return zk_fail(err, ZK_E_MISUSE, "it has %zu elements, expected at most the domain's %" PRIu64,
                       length, n);
    zk_status status = length > 0 ? zk_api_check_pointer(elements, "its address", err) : ZK_OK;
    return status == ZK_OK ? zk_check_scalars(threads, FIELD, elements, length, "element", err) : status;
}

static zk_status check_factors(zk_threads *threads, zk_factors factors, const char *name, uint64_t n,
                               zk_error *err)
{
    if (factors.count > MOST_FACTORS)
        return zk_fail(err, ZK_E_MISUSE, "%zu %s, expected at most %d", factors.count, name, MOST_FACTORS);
    if (factors.count > 0 && (!factors.elements || !factors.lengths))
        return zk_fail(err, ZK_E_MISUSE, "the list of %s, or of their lengths, is NULL", name);
    for (size_t i = 0; i < factors.count; i++) {
        zk_status status = check_factor(threads, factors.elements[i], factors.lengths[i], n, err);
        if (status == ZK_OK) continue;
        zk_error_context(err, "%s[%zu]", name, i);
        return status;
    }
    return ZK_OK;
}

/* Gives the row after the last. */
static uint8_t *pad_into_rows(uint8_t *row, uint64_t row_bytes, zk_factors factors)
{
    for (size_t i = 0; i < factors.count; i++, row += row_bytes) {
        const size_t bytes = factors.lengths[i] * sizeof(zk_scalar);
        if (bytes > 0) memcpy(row, factors.elements[i], bytes);
        memset(row + bytes, 0, row_bytes - bytes);
    }
    return row;
}

static zk_status queue_multiplications(const product *it, zk_stream *stream, zk_view first, zk_error *err)
{
    zk_op op = {ZK_OP_VECTOR,
                .vector = {FIELD, ZK_VECTOR_MUL, first, first, first, UINT64_C(1) << it->log_n, 1}};
    zk_status status = ZK_OK;
    for (size_t i = 1; i < it->polynomials.count + it->evaluations.count && status == ZK_OK; i++) {
        op.vector.b.offset += it->row_bytes;
        status = zk_stream_enqueue(stream, &op, 1, err);
    }
    return status;
}

/* It fills the rows itself, so that it can be run again on another device. */
static zk_status multiply_on(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err)
{
    (void)piece;
    (void)device;
    const product *it = context;
    zk_op forward = {ZK_OP_NTT, .ntt = zk_ntt_forward(FIELD, it->log_n)};
    if (it->evaluations.count > 0) forward.ntt.output_order = ZK_ORDER_NATURAL;
    zk_op inverse = {ZK_OP_NTT, .ntt = zk_ntt_inverse(&forward.ntt)};
    forward.ntt.batch = it->polynomials.count;
    zk_workspace_needs needs = {.lent_bytes = it->rows.bytes};
    zk_workspace_needs_add(&needs, space->device, &forward);
    zk_workspace_needs_add(&needs, space->device, &inverse);
    pad_into_rows(pad_into_rows(it->rows.memory, it->row_bytes, it->polynomials), it->row_bytes,
                  it->evaluations);

    zk_view rows = {0};
    zk_status status = zk_workspace_reserve(space, &needs, err);
    if (status == ZK_OK) status = zk_workspace_lend(&rows, space, it->rows.memory, it->rows.bytes, err);
    rows.stride = it->row_bytes;
    forward.ntt.data = inverse.ntt.data = rows;
    if (status == ZK_OK) status = zk_stream_enqueue(space->stream, &forward, 1, err);
    if (status == ZK_OK) status = queue_multiplications(it, space->stream, rows, err);
    if (status == ZK_OK) status = zk_stream_enqueue(space->stream, &inverse, 1, err);
    if (status == ZK_OK) status = zk_workspace_collect(it->rows.memory, space, rows, it->row_bytes, err);
    return zk_workspace_finish(space, status, err);
}

zk_status zk_snarkvm_multiply(zk_scalar *out, zkrig_engine *engine, zk_factors polynomials,
                              zk_factors evaluations, unsigned log_n, zk_error *err)
{
    zk_threads *threads = zk_api_devices(engine)->host.threads;
    const uint64_t n = UINT64_C(1) << log_n, factors = polynomials.count + evaluations.count;
    product it = {polynomials, evaluations, log_n, .row_bytes = n * sizeof *out};
    zk_status status = check_factors(threads, polynomials, "polynomials", n, err);
    if (status == ZK_OK) status = check_factors(threads, evaluations, "evaluations", n, err);
    if (status == ZK_OK && factors == 0)
        status = zk_fail(err, ZK_E_MISUSE, "no factors, expected at least one");
    if (status == ZK_OK) status = zk_snarkvm_copy_new(&it.rows, engine, factors * it.row_bytes, err);
    if (status != ZK_OK) return status;

    const zk_op_set ops = {ZK_OP_BIT(ZK_OP_NTT) | ZK_OP_BIT(ZK_OP_VECTOR), FIELD};
    zk_cost cost = zk_cost_of_ntts((polynomials.count + 1) * n, log_n);
    cost.bus_bytes = (double)(it.rows.bytes + it.row_bytes);
    const zk_pieces work = {&it,
                            .pieces = 1,
                            .ops = ops,
                            .run = multiply_on,
                            .repeatable = true,
                            cost,
                            zk_api_may_use_cpu(engine)};
    status = zk_pieces_run(zk_api_executor(engine), &work, err);
    if (status == ZK_OK) memcpy(out, it.rows.memory, it.row_bytes);
    zk_snarkvm_copy_free(&it.rows);
    return status;
}
