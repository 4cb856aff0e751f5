/* Self-tests of the operations on bytes and scalars. Lengths are odd, so that no lane count divides them. */
#include "core/algebra/scalar.h"
#include "runtime/selftest/cases.h"
#include "runtime/selftest/reference.h"

#define COUNT 301
#define BATCH 2

#define LOG_DOMAIN 11 /* a GPU takes two passes, of an odd and an even number of layers */
#define DOMAIN (1 << LOG_DOMAIN)
#define NTT_SAMPLES 12

static void fill(zk_scalar *out, const zk_modulus *field, uint64_t sequence, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) out[i] = zk_sample_scalar(field, sequence, i);
}

static zk_status expect_scalar(zk_scalar found, zk_scalar expected, const char *what, uint64_t number,
                               zk_error *err)
{
    return zk_selftest_expect(&found, &expected, sizeof found, what, number, err);
}

zk_status zk_selftest_copy(zk_probe *probe, zk_error *err)
{
    enum { ROWS = 3, ROW = 80, COPIED = 37, ZEROED_FROM = 48, ZEROED = 16, FILLER = 0xa5 };
    struct {
        uint8_t from[ROWS][ROW], to[ROWS][ROW];
    } *memory = probe->host;
    for (unsigned i = 0; i < ROWS * ROW; i++) memory->from[i / ROW][i % ROW] = (uint8_t)(i + 1);
    memset(memory->to, FILLER, sizeof memory->to);

    zk_copy_op copy = {zk_probe_view(probe, memory->to, ROW), zk_probe_view(probe, &memory->from[0][1], ROW),
                       COPIED, ROWS};
    zk_zero_op zero = {zk_probe_view(probe, &memory->to[0][ZEROED_FROM], ROW), ZEROED, ROWS};
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_COPY, .copy = copy});
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_ZERO, .zero = zero});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned row = 0; row < ROWS && status == ZK_OK; row++) {
        uint8_t expected[ROW];
        memset(expected, FILLER, ROW);
        for (unsigned i = 0; i < COPIED; i++) expected[i] = (uint8_t)(row * ROW + i + 2);
        memset(expected + ZEROED_FROM, 0, ZEROED);
        status = zk_selftest_expect(memory->to[row], expected, ROW, "row", row, err);
    }
    return status;
}

zk_status zk_selftest_vector(zk_probe *probe, zk_error *err)
{
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar a[BATCH * COUNT], b[COUNT], out[ZK_VECTOR_MUL + 1][BATCH * COUNT];
    } *memory = probe->host;
    fill(memory->a, field, 0, BATCH * COUNT);
    fill(memory->b, field, 1, COUNT);

    for (zk_vector_kind kind = 0; kind <= ZK_VECTOR_MUL; kind++) {
        zk_vector_op vector = {
            .field = probe->variant,
            .kind = kind,
            .out = zk_probe_view(probe, memory->out[kind], COUNT * sizeof(zk_scalar)),
            .a = zk_probe_view(probe, memory->a, COUNT * sizeof(zk_scalar)),
            .b = zk_probe_view(probe, memory->b, 0),
            .count = COUNT,
            .batch = BATCH,
        };
        zk_op_list_add(&probe->list, (zk_op){ZK_OP_VECTOR, .vector = vector});
    }
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (uint64_t i = 0; i < BATCH * COUNT && status == ZK_OK; i++) {
        zk_scalar a = zk_sample_scalar(field, 0, i), b = zk_sample_scalar(field, 1, i % COUNT);
        status = expect_scalar(memory->out[ZK_VECTOR_ADD][i], zk_scalar_add(a, b, field), "sum", i, err);
        if (status == ZK_OK)
            status = expect_scalar(memory->out[ZK_VECTOR_SUB][i], zk_scalar_sub(a, b, field), "difference", i,
                                   err);
        if (status == ZK_OK)
            status =
                expect_scalar(memory->out[ZK_VECTOR_MUL][i], zk_scalar_mul(a, b, field), "product", i, err);
    }
    return status;
}

zk_status zk_selftest_divide(zk_probe *probe, zk_error *err)
{
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar polynomials[BATCH][COUNT], points[BATCH], quotients[BATCH][COUNT - 1], remainders[BATCH];
    } *memory = probe->host;
    for (unsigned b = 0; b < BATCH; b++) fill(memory->polynomials[b], field, b, COUNT);
    fill(memory->points, field, BATCH, BATCH);

    zk_divide_op divide = {
        .field = probe->variant,
        .quotient = zk_probe_view(probe, memory->quotients, sizeof memory->quotients[0]),
        .remainder = zk_probe_view(probe, memory->remainders, sizeof(zk_scalar)),
        .polynomial = zk_probe_view(probe, memory->polynomials, sizeof memory->polynomials[0]),
        .point = zk_probe_view(probe, memory->points, sizeof(zk_scalar)),
        .count = COUNT,
        .batch = BATCH,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_DIVIDE, .divide = divide});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned b = 0; b < BATCH && status == ZK_OK; b++) {
        zk_scalar point = zk_sample_scalar(field, BATCH, b), carry = {{0}};
        for (uint64_t i = COUNT; i-- > 0 && status == ZK_OK;) {
            carry = zk_scalar_add(zk_scalar_mul(carry, point, field), zk_sample_scalar(field, b, i), field);
            status = i > 0 ? expect_scalar(memory->quotients[b][i - 1], carry, "coefficient", i - 1, err)
                           : expect_scalar(memory->remainders[b], carry, "remainder", b, err);
        }
    }
    return status;
}

/* Rows grow longer, with gaps between them, and the outputs are not zero to begin with. */
zk_status zk_selftest_sparse(zk_probe *probe, zk_error *err)
{
    enum { ROWS = 25, COLUMNS = 17, FIRST = 1 };
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar out[BATCH][ROWS], in[COLUMNS];
        zk_sparse_term terms[COUNT];
    } *memory = probe->host;
    zk_scalar expected[BATCH][ROWS];
    for (unsigned b = 0; b < BATCH; b++) fill(memory->out[b], field, b, ROWS);
    fill(memory->in, field, BATCH, COLUMNS);
    memcpy(expected, memory->out, sizeof expected);

    for (uint32_t i = 0, run = 0; i < COUNT; i++) {
        if (i > run * run) run++;
        zk_sparse_term term = {run % BATCH, run, i % COLUMNS, zk_sample_scalar(field, BATCH + 1, i)};
        memory->terms[i] = term;
        zk_scalar *sum = &expected[term.vector][term.row];
        if (i >= FIRST)
            *sum = zk_scalar_add(*sum, zk_scalar_mul(term.factor, memory->in[term.column], field), field);
    }
    zk_sparse_op sparse = {
        .field = probe->variant,
        .out = zk_probe_view(probe, memory->out, sizeof memory->out[0]),
        .in = zk_probe_view(probe, memory->in, 0),
        .terms = zk_probe_view(probe, memory->terms, 0),
        .vectors = BATCH,
        .rows = ROWS,
        .columns = COLUMNS,
        .first = FIRST,
        .count = COUNT - FIRST,
        .batch = 1,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_SPARSE, .sparse = sparse});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned i = 0; i < BATCH * ROWS && status == ZK_OK; i++)
        status = expect_scalar(memory->out[i / ROWS][i % ROWS], expected[i / ROWS][i % ROWS], "row", i, err);
    return status;
}

/* A forward transform on a coset is sampled, and one there and back must restore every element. The way back
 * keeps the order, which takes code of its own. */
zk_status zk_selftest_ntt(zk_probe *probe, zk_error *err)
{
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar forward[DOMAIN], round_trip[DOMAIN];
        zk_scalar input[DOMAIN]; /* stays on the host */
    } *memory = probe->host;
    _Static_assert(sizeof *memory <= ZK_PROBE_BYTES, "the probe holds the transforms");
    fill(memory->input, field, 0, DOMAIN);
    memcpy(memory->forward, memory->input, sizeof memory->input);
    memcpy(memory->round_trip, memory->input, sizeof memory->input);

    zk_ntt_op forward = zk_ntt_forward(probe->variant, LOG_DOMAIN);
    forward.input_shift = zk_sample_scalar(field, 1, 0);
    forward.data = zk_probe_view(probe, memory->forward, 0);
    forward.batch = 2;
    forward.data.stride = sizeof memory->forward;
    zk_ntt_op back = zk_ntt_inverse(&forward);
    back.data = zk_probe_view(probe, memory->round_trip, 0);
    back.batch = 1;
    back.output_order = back.input_order;
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_NTT, .ntt = forward});
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_NTT, .ntt = back});
    zk_status status = zk_probe_run(probe, sizeof memory->forward + sizeof memory->round_trip, err);

    for (uint64_t sample = 0; sample < NTT_SAMPLES && status == ZK_OK; sample++) {
        uint64_t k = zk_sample_scalar(field, 2, sample).word[0] % DOMAIN;
        zk_scalar point = zk_scalar_mul(forward.input_shift, zk_scalar_pow(forward.root, k, field), field);
        status = expect_scalar(memory->forward[zk_reverse_bits(k, LOG_DOMAIN)],
                               zk_reference_evaluate(field, memory->input, DOMAIN, point), "value", k, err);
    }
    for (uint64_t i = 0; i < DOMAIN && status == ZK_OK; i++)
        status = expect_scalar(memory->round_trip[zk_reverse_bits(i, LOG_DOMAIN)], memory->input[i],
                               "restored element", i, err);
    return status;
}
