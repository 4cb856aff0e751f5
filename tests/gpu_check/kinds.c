/* Every operation that a GPU has, in the forms that take different paths through it. */
#include "core/algebra/scalar.h"
#include "tests/gpu_check/trial.h"

#define POINT_SCALARS 3 /* a point takes the room of this many */

static zk_view after(zk_view view, uint64_t scalars)
{
    view.offset += scalars * sizeof(zk_scalar);
    return view;
}

static zk_op copy(const zk_operands *on)
{
    return (zk_op){ZK_OP_COPY, .copy = {on->out, on->in, on->count * sizeof(zk_scalar), on->batch}};
}

/* The scalars on either side must stay as they were. */
static zk_op zero(const zk_operands *on)
{
    return (zk_op){ZK_OP_ZERO, .zero = {after(on->in, 1), on->count * sizeof(zk_scalar), on->batch}};
}

static zk_op hash(const zk_operands *on)
{
    return (zk_op){ZK_OP_HASH, .hash = {ZK_TRIAL_FIELD, on->out, on->in, on->count, on->batch}};
}

static zk_op elementwise(const zk_operands *on, zk_vector_kind kind)
{
    zk_view second = after(on->in, on->count);
    return (zk_op){ZK_OP_VECTOR,
                   .vector = {ZK_TRIAL_FIELD, kind, on->out, on->in, second, on->count, on->batch}};
}

static zk_op add(const zk_operands *on)
{
    return elementwise(on, ZK_VECTOR_ADD);
}

static zk_op subtract(const zk_operands *on)
{
    return elementwise(on, ZK_VECTOR_SUB);
}

static zk_op multiply(const zk_operands *on)
{
    return elementwise(on, ZK_VECTOR_MUL);
}

static zk_op evaluate(const zk_operands *on)
{
    return (zk_op){ZK_OP_DIVIDE, .divide = {.field = ZK_TRIAL_FIELD,
                                            .remainder = on->out,
                                            .polynomial = after(on->in, 1),
                                            .point = on->in,
                                            .count = on->count,
                                            .batch = on->batch}};
}

static zk_op divide(const zk_operands *on)
{
    zk_op op = evaluate(on);
    op.divide.quotient = after(on->out, 1);
    return op;
}

static zk_op ntt(const zk_operands *on)
{
    zk_op op = {ZK_OP_NTT, .ntt = zk_ntt_forward(ZK_TRIAL_FIELD, on->log_n)};
    op.ntt.data = on->in;
    op.ntt.batch = on->batch;
    return op;
}

static zk_op natural_ntt(const zk_operands *on)
{
    zk_op op = ntt(on);
    op.ntt.output_order = ZK_ORDER_NATURAL;
    return op;
}

static zk_op coset_ntt(const zk_operands *on)
{
    zk_op op = ntt(on);
    op.ntt.input_shift = zk_scalar_from_integer((zk_scalar){{22}}, zk_field_of(ZK_TRIAL_FIELD));
    return op;
}

static zk_op inverse_coset_ntt(const zk_operands *on)
{
    zk_op op = coset_ntt(on);
    op.ntt = zk_ntt_inverse(&op.ntt);
    return op;
}

static zk_op msm(const zk_operands *on)
{
    return (zk_op){ZK_OP_MSM, .msm = {on->in, false, on->batch, 1, {{on->bases, 0, 0, on->count, on->out}}}};
}

/* The first third of the scalars takes the last bases, and the rest take the first. */
static zk_op msm_of_ranges(const zk_operands *on)
{
    const uint64_t third = on->count / 3, rest = on->count - third;
    zk_op op = msm(on);
    op.msm.range_count = 2;
    op.msm.ranges[0] = (zk_msm_range){on->bases, rest, 0, third, on->out};
    op.msm.ranges[1] = (zk_msm_range){on->bases, 0, third, rest, after(on->out, POINT_SCALARS)};
    return op;
}

static const zk_trial_kind kinds[] = {
    {"upload", copy, {1, 0}, {1, 0}, .route = ZK_FROM_HOST, .coverage = ZK_ALL_SIZES},
    {"download", copy, {1, 0}, {1, 0}, .route = ZK_TO_HOST},
    {"copy", copy, {1, 0}, {1, 0}, .ragged = true},
    {"zero", zero, {1, 2}, .ragged = true},
    {"hash", hash, {0, 1}, {1, 0}, .coverage = ZK_ALL_BATCHES},
    {"add", add, {2, 0}, {1, 0}, .ragged = true},
    {"subtract", subtract, {2, 0}, {1, 0}, .ragged = true},
    {"multiply", multiply, {2, 0}, {1, 0}, .coverage = ZK_ALL_BATCHES},
    {"evaluate", evaluate, {1, 1}, {0, 1}, .ragged = true},
    {"divide", divide, {1, 1}, {1, 0}, .coverage = ZK_ALL_BATCHES},
    {"ntt", ntt, {1, 0}, .coverage = ZK_ALL_BATCHES},
    {"ntt-natural", natural_ntt, {1, 0}, .coverage = ZK_FEW_SIZES},
    {"ntt-coset", coset_ntt, {1, 0}, .coverage = ZK_FEW_SIZES},
    {"ntt-coset-inverse", inverse_coset_ntt, {1, 0}, .coverage = ZK_ALL_SIZES},
    {"msm", msm, {1, 0}, {0, POINT_SCALARS}, .bases = ZK_PLAIN_BASES, .coverage = ZK_ALL_BATCHES},
    {"msm-equal", msm, {1, 0}, {0, POINT_SCALARS}, ZK_DRAW_EQUAL, .bases = ZK_PLAIN_BASES},
    {"msm-bits", msm, {1, 0}, {0, POINT_SCALARS}, ZK_DRAW_BITS, .bases = ZK_PLAIN_BASES},
    {"msm-64-bit", msm, {1, 0}, {0, POINT_SCALARS}, ZK_DRAW_SMALL, .bases = ZK_PLAIN_BASES},
    {"msm-two-ranges",
     msm_of_ranges,
     {1, 0},
     {0, 2 * POINT_SCALARS},
     ZK_DRAW_WITNESS,
     ZK_PLAIN_BASES,
     .ragged = true},
    {"msm-table", msm, {1, 0}, {0, POINT_SCALARS}, .bases = ZK_TABLE_BASES, .coverage = ZK_ALL_BATCHES},
    {"msm-table-witness", msm, {1, 0}, {0, POINT_SCALARS}, ZK_DRAW_WITNESS, ZK_TABLE_BASES, .ragged = true},
};

const zk_trial_kind *zk_trial_kind_at(size_t index)
{
    return index < ZK_COUNT_OF(kinds) ? &kinds[index] : NULL;
}
