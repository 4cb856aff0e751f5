/* Every operation that a GPU has, in the forms that take different paths through it. */
#include "core/algebra/scalar.h"
#include "tests/gpu_check/trial.h"

#define POINT_SCALARS (ZK_MAX_POINT_BYTES / sizeof(zk_scalar))

enum {
    BLS377 = 1 << ZK_GROUP_BLS377_G1,
    BN254 = 1 << ZK_GROUP_BN254_G1,
    BLS381 = 1 << ZK_GROUP_BLS381_G1,
    EACH_FIELD = BLS377 | BN254 | BLS381,
    EACH_GROUP = (1 << ZK_GROUP_IDS) - 1,
};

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
    return (zk_op){ZK_OP_HASH, .hash = {on->field, on->out, on->in, on->count, on->batch}};
}

static zk_op elementwise(const zk_operands *on, zk_vector_kind kind)
{
    zk_view second = after(on->in, on->count);
    return (zk_op){ZK_OP_VECTOR, .vector = {on->field, kind, on->out, on->in, second, on->count, on->batch}};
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
    return (zk_op){ZK_OP_DIVIDE, .divide = {.field = on->field,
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

static zk_op widen(const zk_operands *on)
{
    return (zk_op){ZK_OP_WIDEN, .widen = {on->field, on->out, on->in, sizeof(uint16_t), on->count}};
}

enum { PROGRAM_REGISTERS = 16, PROGRAM_STEPS = 64, PROGRAM_CELLS = 4, PROGRAM_SCALARS = 20 };

/* The input has three columns, and then two constants, the cells and the steps. */
static zk_op program(const zk_operands *on)
{
    const zk_view constants = after(on->in, 3 * on->count);
    return (zk_op){ZK_OP_PROGRAM, .program = {on->field, on->in, after(constants, 4), after(constants, 2),
                                              constants, 3 * on->count, PROGRAM_STEPS, PROGRAM_CELLS, 2,
                                              PROGRAM_REGISTERS, 0, (uint32_t)on->count}};
}

/* Every register is loaded, and then each step takes in the one before. */
static void arrange_program(zk_scalar *input, uint64_t count)
{
    const uint32_t mask = (uint32_t)count - 1;
    const zk_row_cell cells[PROGRAM_CELLS] = {
        {0, 0, mask}, {count, 1, mask}, {count, -1U, mask}, {2 * count, 0, mask}};
    zk_row_step steps[PROGRAM_STEPS];
    for (unsigned i = 0; i < PROGRAM_STEPS; i++) {
        const uint8_t out = i % PROGRAM_REGISTERS, last = (i - 1) % PROGRAM_REGISTERS,
                      kind = ZK_ROW_ADD + i % 5;
        steps[i] =
            (zk_row_step){kind, out, last, kind == ZK_ROW_SCALE ? 0 : out, kind >= ZK_ROW_SCALE ? i % 2 : 0};
        if (i < PROGRAM_REGISTERS) steps[i] = (zk_row_step){ZK_ROW_LOAD, out, .c = i % PROGRAM_CELLS};
        if (i + 1 == PROGRAM_STEPS) steps[i] = (zk_row_step){ZK_ROW_STORE, .a = last, .c = PROGRAM_CELLS - 1};
    }
    memcpy(input + 3 * count + 2, cells, sizeof cells);
    memcpy(input + 3 * count + 4, steps, sizeof steps);
}

static zk_op invert(const zk_operands *on)
{
    return (zk_op){ZK_OP_INVERT, .invert = {on->field, on->out, on->in, on->count}};
}

static zk_op scan(const zk_operands *on)
{
    return (zk_op){ZK_OP_SCAN, .scan = {on->field, on->out, on->in, on->count, true, {{3}}}};
}

/* The input has a table, its inputs, `missing` and the tallies. */
static zk_op tally(const zk_operands *on)
{
    const zk_view missing = after(on->in, 2 * on->count);
    return (zk_op){ZK_OP_TALLY, .tally = {on->field, after(missing, 1), missing, after(on->in, on->count),
                                          on->in, on->count, 1}};
}

static zk_op arrange(const zk_operands *on)
{
    return (zk_op){ZK_OP_ARRANGE, .arrange = {on->field, on->out, after(on->out, on->count),
                                              after(on->in, 2 * on->count + 1), on->in, on->count}};
}

/* Half of the inputs are the table's first row. */
static void arrange_lookup(zk_scalar *input, uint64_t count)
{
    uint32_t *tallies = memset(input + 2 * count + 1, 0, count * sizeof *tallies);
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t row = i % 2 ? 0 : input[count + i].word[1] % count;
        input[count + i] = input[row];
        tallies[row]++;
    }
}

/* The input has two output vectors of count / 2, then the vector to multiply, then 2 * count terms. */
static zk_op sparse(const zk_operands *on)
{
    const uint64_t rows = on->count / 2;
    return (zk_op){ZK_OP_SPARSE, .sparse = {.field = on->field,
                                            .out = {on->in.buffer, 0, rows * sizeof(zk_scalar)},
                                            .in = after(on->in, on->count),
                                            .terms = after(on->in, 2 * on->count),
                                            .vectors = 2,
                                            .rows = rows,
                                            .columns = on->count,
                                            .count = 2 * on->count,
                                            .batch = 1}};
}

/* Rows end at random, after three terms on average, but for one that has the middle half of them all. */
static void arrange_terms(zk_scalar *input, uint64_t count)
{
    zk_sparse_term *terms = (zk_sparse_term *)(input + 2 * count);
    for (uint64_t i = 0, row = 0; i < 2 * count; i++) {
        const zk_scalar random = input[i];
        row += (i < count / 2 || i > 3 * count / 2) && random.word[0] % 3 == 0;
        terms[i] = (zk_sparse_term){row % 2, (uint32_t)(row / 2), (uint32_t)(random.word[1] % count), random};
    }
}

static zk_op ntt(const zk_operands *on)
{
    zk_op op = {ZK_OP_NTT, .ntt = zk_ntt_forward(on->field, on->log_n)};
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
    op.ntt.input_shift = zk_scalar_from_integer((zk_scalar){{22}}, zk_field_of(on->field));
    return op;
}

static zk_op inverse_coset_ntt(const zk_operands *on)
{
    zk_op op = coset_ntt(on);
    op.ntt = zk_ntt_inverse(&op.ntt);
    return op;
}

/* A scalar's room holds four Goldilocks words, or one digest. */
static zk_op goldilocks_ntt(const zk_operands *on)
{
    return (zk_op){ZK_OP_GL_NTT,
                   .gl_ntt = {on->out, on->in, on->log_n + 2, on->batch, false, 3, 7, ZK_ORDER_BIT_REVERSED}};
}

static zk_op goldilocks_inverse_ntt(const zk_operands *on)
{
    return (zk_op){ZK_OP_GL_NTT,
                   .gl_ntt = {on->in, on->in, on->log_n + 2, on->batch, true, 1, 1, ZK_ORDER_NATURAL}};
}

/* Its columns overlap. */
static zk_op absorb(const zk_operands *on)
{
    zk_op op = {ZK_OP_ABSORB, .absorb = {on->out, {{0}}, ZK_POSEIDON2_RATE, on->count, true, true}};
    for (unsigned i = 0; i < ZK_POSEIDON2_RATE; i++) op.absorb.columns[i] = after(on->in, i);
    return op;
}

static zk_op join(const zk_operands *on)
{
    return (zk_op){ZK_OP_JOIN, .join = {on->out, on->in, on->count, on->batch}};
}

static zk_op msm(const zk_operands *on)
{
    return (zk_op){ZK_OP_MSM, .msm = {on->in, false, on->batch, 1,
                                      .ranges = {{on->bases[0], 0, 0, on->count, on->out}}}};
}

/* The first third of the scalars takes the last bases, and the rest take the first. */
static zk_op msm_of_ranges(const zk_operands *on)
{
    const uint64_t third = on->count / 3, rest = on->count - third;
    zk_op op = msm(on);
    op.msm.range_count = 2;
    op.msm.ranges[0] = (zk_msm_range){on->bases[0], rest, 0, third, on->out};
    op.msm.ranges[1] = (zk_msm_range){on->bases[0], 0, third, rest, after(on->out, POINT_SCALARS)};
    return op;
}

/* As a Groth16 proof sums its wires: A, B in both groups, and C without the first few. */
static zk_op msm_of_wires(const zk_operands *on)
{
    zk_op op = msm(on);
    op.msm.integer_scalars = true;
    op.msm.range_count = ZK_TRIAL_BASE_SETS + 1;
    for (uint64_t i = 1; i < ZK_TRIAL_BASE_SETS; i++)
        op.msm.ranges[i] = (zk_msm_range){on->bases[i], 0, 0, on->count, after(on->out, i * POINT_SCALARS)};
    op.msm.ranges[ZK_TRIAL_BASE_SETS] = (zk_msm_range){
        on->bases[0], 0, 3, on->count - 3, after(on->out, (uint64_t)ZK_TRIAL_BASE_SETS * POINT_SCALARS)};
    return op;
}

#define GIVES_POINTS(count) .in = {1, 0}, .out = {0, (count)*POINT_SCALARS}
#define OF_WIRES msm_of_wires, GIVES_POINTS(4), .bases = ZK_KEY_BASES, .integers = true

static const zk_trial_kind kinds[] = {
    {"upload", copy, {1, 0}, {1, 0}, .route = ZK_FROM_HOST, .coverage = ZK_ALL_SIZES, .groups = BLS377},
    {"download", copy, {1, 0}, {1, 0}, .route = ZK_TO_HOST, .groups = BLS377},
    {"copy", copy, {1, 0}, {1, 0}, .ragged = true, .groups = BLS377},
    {"zero", zero, {1, 2}, .ragged = true, .groups = BLS377},
    {"hash", hash, {0, 1}, {1, 0}, .coverage = ZK_ALL_BATCHES, .groups = EACH_FIELD},
    {"add", add, {2, 0}, {1, 0}, .ragged = true, .groups = EACH_FIELD},
    {"subtract", subtract, {2, 0}, {1, 0}, .ragged = true, .groups = EACH_FIELD},
    {"multiply", multiply, {2, 0}, {1, 0}, .coverage = ZK_ALL_BATCHES, .groups = EACH_FIELD},
    {"evaluate", evaluate, {1, 1}, {0, 1}, .ragged = true, .groups = EACH_FIELD},
    {"divide", divide, {1, 1}, {1, 0}, .coverage = ZK_ALL_BATCHES, .groups = EACH_FIELD},
    {"widen", widen, {1, 0}, {1, 0}, .ragged = true, .groups = BN254},
    {"program", program, {3, PROGRAM_SCALARS}, .groups = BN254, .arrange = arrange_program},
    {"invert", invert, {1, 0}, {1, 0}, ZK_DRAW_WITNESS, .ragged = true, .groups = BN254},
    {"scan", scan, {1, 0}, {1, 1}, .ragged = true, .groups = BN254},
    {"tally",
     tally,
     {3, 1},
     .draw = ZK_DRAW_WITNESS,
     .ragged = true,
     .groups = BN254,
     .arrange = arrange_lookup},
    {"arrange", arrange, {3, 1}, {2, 0}, .ragged = true, .groups = BN254, .arrange = arrange_lookup},
    {"sparse", sparse, {5, 0}, .coverage = ZK_ALL_SIZES, .groups = BN254 | BLS381, .arrange = arrange_terms},
    {"ntt", ntt, {1, 0}, .coverage = ZK_ALL_BATCHES, .groups = EACH_FIELD},
    {"ntt-natural", natural_ntt, {1, 0}, .groups = EACH_FIELD},
    {"ntt-coset", coset_ntt, {1, 0}, .groups = EACH_FIELD},
    {"ntt-coset-inverse", inverse_coset_ntt, {1, 0}, .coverage = ZK_ALL_SIZES, .groups = EACH_FIELD},
    {"ntt-goldilocks", goldilocks_ntt, {1, 0}, {1, 0}, .coverage = ZK_ALL_BATCHES, .groups = BLS377},
    {"ntt-goldilocks-inverse", goldilocks_inverse_ntt, {1, 0}, .groups = BLS377},
    {"absorb", absorb, {1, ZK_POSEIDON2_RATE}, {1, 0}, .ragged = true, .groups = BLS377},
    {"join", join, {2, 0}, {1, 0}, .ragged = true, .groups = BLS377},
    {"msm", msm, GIVES_POINTS(1), .bases = ZK_PLAIN_BASES, .coverage = ZK_ALL_BATCHES, .groups = BLS377},
    {"msm", msm, GIVES_POINTS(1), .bases = ZK_PLAIN_BASES, .coverage = ZK_ALL_SIZES,
     .groups = EACH_GROUP & ~BLS377},
    {"msm-equal", msm, GIVES_POINTS(1), ZK_DRAW_EQUAL, ZK_PLAIN_BASES, .groups = BLS377},
    {"msm-bits", msm, GIVES_POINTS(1), ZK_DRAW_BITS, ZK_PLAIN_BASES, .groups = BLS377},
    {"msm-64-bit", msm, GIVES_POINTS(1), ZK_DRAW_SMALL, ZK_PLAIN_BASES, .groups = BLS377},
    {"msm-two-ranges", msm_of_ranges, GIVES_POINTS(2), ZK_DRAW_WITNESS, ZK_PLAIN_BASES, .ragged = true,
     .groups = BLS377},
    {"msm-wires", OF_WIRES, .ragged = true, .groups = BN254 | BLS381},
    {"msm-wires-bits", OF_WIRES, .draw = ZK_DRAW_BITS, .coverage = ZK_ALL_SIZES, .groups = BN254},
    {"msm-table", msm, GIVES_POINTS(1), .bases = ZK_TABLE_BASES, .coverage = ZK_ALL_BATCHES,
     .groups = BLS377},
    {"msm-table-witness", msm, GIVES_POINTS(1), ZK_DRAW_WITNESS, ZK_TABLE_BASES, .ragged = true,
     .groups = EACH_GROUP},
};

const zk_trial_kind *zk_trial_kind_at(size_t index)
{
    return index < ZK_COUNT_OF(kinds) ? &kinds[index] : NULL;
}
