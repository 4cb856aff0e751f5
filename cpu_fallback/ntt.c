/* The NTT, as a few passes of small transforms that fit a second-level cache of 1 MiB.
 *
 * A pass sees each span of the data as a matrix, `stride` elements wide, and transforms its columns
 * ("lines"). Column c then has its k-th result multiplied by the span's root to the power c * k, and each
 * row is a span of the next pass. That takes natural order to bit-reversed; the same passes, taken last
 * to first with their two sides swapped, go the other way.
 *
 * The factors between passes are geometric along a line, so they are computed as they are used. So is a
 * shift on the bit-reversed side. One on the natural side is the same in every line, but for a constant that
 * joins those factors, so it has a table. A transform of any size needs at most 3,072 twiddles. */
#include "core/algebra/scalar.h"
#include "cpu_fallback/bit_reverse.h"

#define MAX_LOG_ONE_PASS 5 /* above this, two passes give even one vector a line for each lane */
#define LEAST_ITEM_ELEMENTS 4096
#define MOST_ITEM_ELEMENTS 65536

/* squares[i] = base^(2^i) */
typedef struct {
    zk_scalar squares[ZK_MAX_LOG_DOMAIN + 1];
    bool trivial;
} powers;

typedef struct {
    const zk_ntt_op *op;
    const zk_field_kernels *kernels;
    const zk_modulus *field;
    powers root, natural_shift, reversed_shift; /* the shifts on the natural and the bit-reversed side */
    void *twiddles, *shift_factors;
    char *rows;
    size_t runner_bytes;
    unsigned log_span, log_height; /* of the pass under way */
    uint64_t lines, lines_an_item;
} transform;

static unsigned pass_count(unsigned log_n)
{
    return log_n <= MAX_LOG_ONE_PASS ? 1 : (unsigned)zk_max(2, zk_div_ceil(log_n, ZK_MAX_LOG_TILE_HEIGHT));
}

/* The span of each pass, from log_n down to 0 after the last. */
static unsigned log_span_of(unsigned log_n, unsigned pass)
{
    unsigned passes = pass_count(log_n);
    return log_n * (passes - pass) / passes;
}

static unsigned tallest_pass(unsigned log_n)
{
    return (unsigned)zk_div_ceil(log_n, pass_count(log_n));
}

static void powers_init(powers *table, zk_scalar base, const transform *t)
{
    table->trivial = zk_scalar_is_one(base, t->field);
    for (unsigned i = 0; i <= t->op->log_n; i++) {
        table->squares[i] = base;
        if (!table->trivial) base = zk_scalar_mul(base, base, t->field);
    }
}

static zk_scalar power(const powers *table, uint64_t exponent, const zk_modulus *field)
{
    zk_scalar result = zk_scalar_one(field);
    for (; exponent; exponent &= exponent - 1)
        result = zk_scalar_mul(result, table->squares[__builtin_ctzll(exponent)], field);
    return result;
}

/* The element at index i of this line is number `first + i * n / height` of the whole vector. */
static void shift_line(zk_tile_side *side, size_t lane, const powers *shift, uint64_t first,
                       const transform *t)
{
    side->first[lane] = power(shift, first, t->field);
    side->ratio[lane] = shift->squares[t->op->log_n - t->log_height];
}

/* Points one lane at a line, counted through the whole batch. */
static void aim_lane(const transform *t, zk_tile *tile, size_t lane, uint64_t line, zk_tile_side *reversed)
{
    const zk_ntt_op *op = t->op;
    unsigned log_lines = op->log_n - t->log_height, log_stride = t->log_span - t->log_height;
    uint64_t in_vector = line & ((UINT64_C(1) << log_lines) - 1), column = line & (tile->stride - 1);
    zk_scalar *vector = zk_view_address(op->data, line >> log_lines);
    tile->line[lane] = vector + (in_vector >> log_stride << t->log_span) + column;

    if (!reversed->ramped) return;
    bool scaled = t->log_span == op->log_n;
    if (tile->stride == 1) {
        shift_line(reversed, lane, &t->reversed_shift, zk_reverse_bits(in_vector, log_lines), t);
        if (scaled) reversed->first[lane] = zk_scalar_mul(reversed->first[lane], op->scale, t->field);
        return;
    }
    unsigned log_spans = op->log_n - t->log_span;
    bool follows = lane > 0 && tile->line[lane] == tile->line[lane - 1] + 1;
    if (!scaled || t->natural_shift.trivial)
        reversed->first[lane] = scaled ? op->scale : zk_scalar_one(t->field);
    else if (follows)
        reversed->first[lane] =
            zk_scalar_mul(reversed->first[lane - 1], t->natural_shift.squares[0], t->field);
    else
        reversed->first[lane] =
            zk_scalar_mul(op->scale, power(&t->natural_shift, column, t->field), t->field);
    reversed->ratio[lane] =
        follows ? zk_scalar_mul(reversed->ratio[lane - 1], t->root.squares[log_spans], t->field)
                : power(&t->root, column << log_spans, t->field);
}

static void transform_lines(void *context, uint64_t item, unsigned runner)
{
    const transform *t = context;
    const zk_ntt_op *op = t->op;
    size_t lanes = t->kernels->lanes, stride = (size_t)1 << (t->log_span - t->log_height);
    zk_tile tile = {.stride = stride, .log_height = t->log_height, .twiddles = t->twiddles};
    bool forward = op->input_order == ZK_ORDER_NATURAL, widest = t->log_span == op->log_n;
    tile.has_next_pass = forward ? stride > 1 : !widest;
    zk_tile_side *natural = forward ? &tile.input : &tile.output,
                 *reversed = forward ? &tile.output : &tile.input;
    natural->factors = widest && !t->natural_shift.trivial ? t->shift_factors : NULL;
    reversed->reversed = true;
    reversed->ramped =
        stride > 1 || !t->reversed_shift.trivial || (widest && !zk_scalar_is_one(op->scale, t->field));

    uint64_t end = zk_min((item + 1) * t->lines_an_item, t->lines);
    uint64_t evenly_spaced = stride > 1 ? stride : UINT64_C(1) << (op->log_n - t->log_height);
    for (uint64_t line = item * t->lines_an_item; line < end; line += lanes) {
        for (size_t lane = 0; lane < lanes; lane++)
            aim_lane(t, &tile, lane, zk_min(line + lane, end - 1), reversed);
        bool next_follows = line + lanes < end && line % evenly_spaced + 2 * lanes <= evenly_spaced;
        tile.next_tile = next_follows ? lanes << (stride > 1 ? 0 : t->log_height) : 0;
        t->kernels->transform_tile(&tile, t->rows + runner * t->runner_bytes);
    }
}

/* The table of the tallest pass starts with that of any other. Its plain values are made in the rows. */
static void make_twiddles(transform *t)
{
    unsigned log_height = tallest_pass(t->op->log_n);
    if (log_height == 0) return;
    zk_scalar *values = (zk_scalar *)t->rows;
    values[0] = zk_scalar_one(t->field);
    for (unsigned level = 0; level + 1 < log_height; level++) {
        zk_scalar factor = t->root.squares[t->op->log_n - 2 - level];
        for (size_t i = 0, known = (size_t)1 << level; i < known; i++)
            values[known + i] = zk_scalar_mul(values[i], factor, t->field);
    }
    t->kernels->make_twiddles(t->twiddles, values, (size_t)1 << (log_height - 1));
}

/* For the widest pass, whose lines are 2^log_stride elements apart. */
static void make_shift_factors(transform *t)
{
    if (t->natural_shift.trivial) return;
    const unsigned log_stride = log_span_of(t->op->log_n, 1);
    const size_t height = (size_t)1 << (t->op->log_n - log_stride);
    zk_scalar *values = (zk_scalar *)t->rows;
    values[0] = zk_scalar_one(t->field);
    for (size_t i = 1; i < height; i++)
        values[i] = zk_scalar_mul(values[i - 1], t->natural_shift.squares[log_stride], t->field);
    t->kernels->make_twiddles(t->shift_factors, values, height);
}

static transform lay_out(const zk_cpu *cpu, const zk_ntt_op *op, zk_arena *arena)
{
    transform t = {.op = op, .kernels = cpu->tier->field[op->field], .field = zk_field_of(op->field)};
    size_t height = (size_t)1 << tallest_pass(op->log_n);
    t.runner_bytes = zk_round_up(height * t.kernels->tile_row_bytes, ZK_CACHE_LINE);
    t.twiddles = zk_arena_take(arena, height / 2, t.kernels->twiddle_bytes);
    t.shift_factors = zk_arena_take(arena, height, t.kernels->twiddle_bytes);
    t.rows = zk_arena_take(arena, zk_threads_count(cpu->threads), t.runner_bytes);
    return t;
}

uint64_t zk_cpu_ntt_scratch(const zk_cpu *cpu, const zk_op *op)
{
    zk_arena arena = {0};
    lay_out(cpu, &op->ntt, &arena);
    return arena.used;
}

void zk_cpu_ntt(const zk_cpu *cpu, const zk_op *any_op, void *scratch)
{
    const zk_ntt_op *op = &any_op->ntt;
    bool forward = op->input_order == ZK_ORDER_NATURAL;
    transform t = lay_out(cpu, op, &(zk_arena){scratch, 0});
    powers_init(&t.root, op->root, &t);
    powers_init(&t.natural_shift, forward ? op->input_shift : op->output_shift, &t);
    powers_init(&t.reversed_shift, forward ? op->output_shift : op->input_shift, &t);
    make_twiddles(&t);
    make_shift_factors(&t);

    for (unsigned turn = 0, passes = pass_count(op->log_n); turn < passes; turn++) {
        unsigned pass = forward ? turn : passes - 1 - turn;
        t.log_span = log_span_of(op->log_n, pass);
        t.log_height = t.log_span - log_span_of(op->log_n, pass + 1);
        t.lines = op->batch << (op->log_n - t.log_height);
        uint64_t elements =
            zk_cpu_share(cpu, op->batch << op->log_n, LEAST_ITEM_ELEMENTS, MOST_ITEM_ELEMENTS);
        t.lines_an_item = zk_round_up(elements >> t.log_height, ZK_MAX_LANES);
        zk_parallel_for(cpu->threads, zk_div_ceil(t.lines, t.lines_an_item), transform_lines, &t);
    }
    if (op->input_order == op->output_order) zk_cpu_bit_reverse(cpu, op->data, op->log_n, op->batch);
}
