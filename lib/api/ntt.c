/* Transforms. One vector stays on one device; the vectors of a call are spread over all of them. */
#include "core/algebra/scalar.h"
#include "core/ranges.h"
#include "lib/api/engine.h"
#include "lib/api/inputs.h"

#define MOST_ELEMENTS (UINT64_C(1) << 36)

/* In elements. The least is worth a thread, and the most bounds what a GPU keeps for short vectors. */
#define LEAST_PIECE (UINT64_C(1) << 14)
#define MOST_PIECE (UINT64_C(1) << 22)

/* Of the longest so far, for their twiddles: there and back, on a domain and on its coset. */
#define KEPT_TRANSFORMS 4

#define KNOWN_FLAGS (ZKRIG_NTT_INVERSE | ZKRIG_NTT_INPUT_REVERSED | ZKRIG_NTT_OUTPUT_REVERSED)

typedef struct {
    zk_ntt_op op;
    uint8_t *values;
    uint64_t vectors, vector_bytes, vectors_a_piece;
    bool is_checked;
} transform;

/* Arguments */

static zk_status read_field(zk_field_id *out, zkrig_field field, zk_error *err)
{
    switch (field) {
    case ZKRIG_BN254_FR:
        *out = ZK_FIELD_BN254_FR;
        return ZK_OK;
    case ZKRIG_BLS12_377_FR:
        *out = ZK_FIELD_BLS377_FR;
        return ZK_OK;
    case ZKRIG_BLS12_381_FR:
        *out = ZK_FIELD_BLS381_FR;
        return ZK_OK;
    }
    return zk_fail(err, ZK_E_MISUSE,
                   "field is %d, expected ZKRIG_BN254_FR, ZKRIG_BLS12_377_FR or ZKRIG_BLS12_381_FR",
                   (int)field);
}

static zk_status check_size(unsigned log_n, size_t vectors, zk_error *err)
{
    if (log_n > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_MISUSE, "log_n is %u, expected at most %d", log_n, ZK_MAX_LOG_DOMAIN);
    if (vectors > MOST_ELEMENTS >> log_n)
        return zk_fail(err, ZK_E_MISUSE,
                       "%zu vectors of 2^%u elements, expected at most 2^36 elements in all", vectors, log_n);
    return ZK_OK;
}

/* Leaves *out alone if the caller gave none. */
static zk_status read_element(zk_scalar *out, zk_field_id field, const void *given, const char *name,
                              zk_error *err)
{
    if (!given) return ZK_OK;
    zk_status status = zk_api_check_pointer(given, name, err);
    if (status != ZK_OK) return status;
    *out = *(const zk_scalar *)given;
    if (zk_is_reduced(out, zk_field_of(field)) && !zk_words_are_zero(out->word, ZK_SCALAR_WORDS))
        return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "%s is zero, or not below the field's modulus", name);
}

static zk_status check_root(const zk_ntt_op *op, zk_error *err)
{
    const zk_modulus *field = zk_field_of(op->field);
    zk_scalar power = op->root;
    unsigned squarings = 0;
    for (; squarings < op->log_n && !zk_scalar_is_one(power, field); squarings++)
        power = zk_scalar_mul(power, power, field);
    if (squarings == op->log_n && zk_scalar_is_one(power, field)) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "root does not have order 2^%u; expected such a root, in Montgomery form",
                   op->log_n);
}

static zk_status describe(zk_ntt_op *op, zk_field_id field, unsigned log_n, const void *root,
                          const void *shift, uint32_t flags, zk_error *err)
{
    *op = zk_ntt_forward(field, log_n);
    zk_status status = read_element(&op->root, field, root, "root", err);
    if (status == ZK_OK) status = read_element(&op->input_shift, field, shift, "shift", err);
    if (status == ZK_OK) status = check_root(op, err);
    if (status != ZK_OK) return status;
    if (flags & ZKRIG_NTT_INVERSE) *op = zk_ntt_inverse(op);
    op->input_order = flags & ZKRIG_NTT_INPUT_REVERSED ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    op->output_order = flags & ZKRIG_NTT_OUTPUT_REVERSED ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    return ZK_OK;
}

/* Running */

static zk_workspace_needs needs_of(const transform *it, const zk_workspace *space, const zk_op *op)
{
    zk_workspace_needs needs = {.lent_bytes = op->ntt.batch * it->vector_bytes};
    zk_workspace_needs_add(&needs, space->device, op);
    zk_workspace_needs roomy = needs;
    roomy.twiddle_bytes *= KEPT_TRANSFORMS;
    return zk_workspace_could_fit(space, &roomy) ? roomy : needs;
}

static zk_status run_part(const transform *it, zk_workspace *space, zk_op op, uint8_t *values, zk_error *err)
{
    const uint64_t bytes = op.ntt.batch * it->vector_bytes;
    zk_status status = zk_workspace_map(&op.ntt.data, space, values, bytes, err);
    if (status == ZK_OK)
        status = it->is_checked ? zk_workspace_upload(space, op.ntt.data, values, bytes, NULL, err)
                                : zk_upload_scalars(space, op.ntt.data, op.ntt.field, values,
                                                    bytes / sizeof(zk_scalar), err);
    op.ntt.data.stride = it->vector_bytes;
    if (status == ZK_OK) status = zk_stream_enqueue(space->stream, &op, 1, err);
    if (status == ZK_OK) status = zk_workspace_collect(values, space, op.ntt.data, bytes, err);
    return zk_workspace_finish(space, status, err);
}

static zk_status run_piece(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err)
{
    (void)device;
    const transform *it = context;
    uint64_t first = piece * it->vectors_a_piece, end = zk_min(first + it->vectors_a_piece, it->vectors);
    zk_op op = {ZK_OP_NTT, .ntt = it->op};
    op.ntt.batch = end - first;
    zk_workspace_needs needs = needs_of(it, space, &op);
    while (op.ntt.batch > 1 && !zk_workspace_could_fit(space, &needs)) {
        op.ntt.batch /= 2;
        needs = needs_of(it, space, &op);
    }
    zk_status status = zk_workspace_reserve(space, &needs, err);
    for (bool begun = false; first < end && status == ZK_OK; first += op.ntt.batch, begun = true) {
        op.ntt.batch = zk_min(op.ntt.batch, end - first);
        status = run_part(it, space, op, it->values + first * it->vector_bytes, err);
        /* ZK_E_NOMEM would have the piece done again, and its first vectors transformed twice. */
        if (status == ZK_E_NOMEM && begun) status = err->status = ZK_E_SYSTEM;
    }
    return status;
}

static zk_status compute(const zkrig_engine *engine, transform *it, zk_error *err)
{
    zk_executor *executor = zk_api_executor(engine);
    const uint64_t share = zk_div_ceil(it->vectors, zk_pieces_width(executor));
    it->vectors_a_piece = zk_max(1, zk_clamp(share, LEAST_PIECE >> it->op.log_n, MOST_PIECE >> it->op.log_n));
    const zk_pieces work = {
        .context = it,
        .pieces = zk_div_ceil(it->vectors, it->vectors_a_piece),
        .ops = {ZK_OP_BIT(ZK_OP_NTT), it->op.field},
        .run = run_piece,
        .cost = zk_cost_of_ntts(zk_min(it->vectors, it->vectors_a_piece) << it->op.log_n, it->op.log_n),
        .may_use_cpu = zk_api_may_use_cpu(engine),
    };
    return zk_pieces_run(executor, &work, err);
}

/* No value may change if any is wrong. A single vector is all uploaded before it changes, so it is checked on
 * the way, and again here only to name the element. */
static zk_status check_and_compute(const zkrig_engine *engine, transform *it, zk_error *err)
{
    it->vector_bytes = sizeof(zk_scalar) << it->op.log_n;
    if (it->vectors == 1) {
        const zk_status status = compute(engine, it, err);
        if (status != ZK_E_INPUT) return status;
    }
    it->is_checked = true;
    const zk_status status = zk_check_scalars(zk_api_devices(engine)->host.threads, it->op.field, it->values,
                                              it->vectors << it->op.log_n, "values", err);
    return status == ZK_OK ? compute(engine, it, err) : status;
}

zkrig_status zkrig_ntt(zkrig_engine *engine, zkrig_field field, void *values, unsigned log_n, size_t vectors,
                       const void *root, const void *shift, uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    zk_field_id id = 0;
    transform it = {.values = values, .vectors = vectors};
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK) status = read_field(&id, field, &reason);
    if (status == ZK_OK) status = check_size(log_n, vectors, &reason);
    if (status == ZK_OK) status = zk_api_check_flags(flags, KNOWN_FLAGS, &reason);
    if (status == ZK_OK && vectors > 0) status = zk_api_check_pointer(values, "values", &reason);
    if (status == ZK_OK) status = describe(&it.op, id, log_n, root, shift, flags, &reason);
    if (status == ZK_OK) status = check_and_compute(engine, &it, &reason);
    return zk_api_answer(status, &reason, err);
}
