/* The NTT, as at most three passes of small transforms in shared memory.
 *
 * Pass by pass, the highest digit that is left of the input's index j becomes the lowest that is left of the
 * output's index k. The result is then twisted by a root to the power digit * column, where the column is the
 * rest of j. Bit-reversed input has the same digits in other places, so it takes the same passes. The scale,
 * the output shift and the columns' part of the input shift ride on the twists. Every factor comes from a
 * table that the stream keeps (cuda/twiddles.h).
 *
 * For the same order on both sides, the last pass also moves its lines. That cannot be done in place, so the
 * pass before it writes to a copy in scratch. */
#include <string.h>

#include "core/algebra/scalar.h"
#include "cuda/kernels/ntt_parameters.h"
#include "cuda/launch.h"

#define MAX_PASSES 3
#define LEAST_LOG_HEIGHT 2
#define MAX_LOG_TWISTS 18 /* of one table. A pass with more shares its columns' bits between two */

_Static_assert(ZK_MAX_LOG_DOMAIN <= MAX_PASSES * ZK_NTT_LOG_TILE, "the passes cover every size");

typedef struct {
    unsigned done, digit, rest; /* the bits of an index: those of earlier passes, its own, and its columns' */
    unsigned low;               /* those of a column that the first table of twists is for */
    zk_gpu_address twists[2];
} pass_plan;

typedef struct {
    pass_plan passes[MAX_PASSES];
    unsigned pass_count, log_roots;
    zk_gpu_roots roots;
    zk_gpu_address input_factors;
} ntt_plan;

/* Planning */

static unsigned count_passes(unsigned log_n)
{
    return (unsigned)zk_max(zk_div_ceil(log_n, ZK_NTT_LOG_TILE), 1);
}

/* The last digit of so many that share `bits`. Even digits have the cheaper first step. The longest come
 * last, which leaves wider rows to the earlier passes. Only a digit of 9 bits has rows below 64 bytes. */
static unsigned last_digit(unsigned bits, unsigned digits)
{
    const unsigned even_share = (unsigned)zk_div_ceil(bits, digits);
    return digits == 1 || even_share == ZK_NTT_LOG_TILE ? even_share : even_share + even_share % 2;
}

static zk_gpu_address take_table(zk_gpu_address *next, unsigned log_count, unsigned multiples)
{
    return zk_gpu_take(next, zk_max(UINT64_C(1) << log_count, ZK_TWIDDLE_GROUP),
                       multiples * sizeof(zk_scalar));
}

/* Has room for every table that a transform of this size can need. */
static ntt_plan plan_for(const zk_ntt_op *op, zk_gpu_address *next)
{
    const unsigned log_n = op->log_n, bits = zk_field_of(op->field)->bits,
                   of_twists = ZK_TWIST_MULTIPLES(bits);
    ntt_plan plan = {.pass_count = count_passes(log_n)};
    for (unsigned left = plan.pass_count, rest = 0; left > 0; left--) {
        const unsigned digit = last_digit(log_n - rest, left),
                       low = digit + rest > MAX_LOG_TWISTS ? rest / 2 : rest;
        pass_plan *pass = &plan.passes[left - 1];
        *pass =
            (pass_plan){log_n - rest - digit, digit, rest, low, {take_table(next, digit + low, of_twists)}};
        if (low < rest) pass->twists[1] = take_table(next, digit + rest - low, of_twists);
        plan.log_roots = (unsigned)zk_max(plan.log_roots, zk_max(digit, LEAST_LOG_HEIGHT) - 1);
        rest += digit;
    }
    plan.input_factors = take_table(next, plan.passes[0].digit, of_twists);
    plan.roots.entries = take_table(next, plan.log_roots, ZK_ROOT_MULTIPLES(bits));
    plan.roots.signs = zk_gpu_take(next, UINT64_C(1) << plan.log_roots, 1);
    return plan;
}

uint64_t zk_gpu_ntt_twiddle_bytes(const zk_op *op)
{
    zk_gpu_address end = 0;
    plan_for(&op->ntt, &end);
    return end;
}

/* For a vector shorter than a line, the two orders are the same. */
static bool keeps_order(const zk_ntt_op *op)
{
    return op->input_order == op->output_order && op->log_n >= LEAST_LOG_HEIGHT;
}

uint64_t zk_gpu_ntt_scratch(const zk_gpu_shape *shape, const zk_op *any_op)
{
    (void)shape;
    const zk_ntt_op *op = &any_op->ntt;
    return keeps_order(op) && count_passes(op->log_n) > 1 ? op->batch * sizeof(zk_scalar) << op->log_n : 0;
}

/* A pass */

/* Result i of the last pass's line j is out[j + i * n / height]. In natural order such a line is a column of
 * the whole vector, and in bit-reversed order it is row bit_reverse(j). */
static void keep_order(zk_ntt_pass_parameters *last, bool reversed)
{
    last->input.mirrored = !reversed;
    last->output.mirrored = last->output.reversed = reversed;
    last->output.log_stride = reversed ? 0 : last->log_lines;
}

static zk_ntt_pass_parameters describe_pass(const zk_ntt_op *op, const ntt_plan *plan, const pass_plan *pass)
{
    const zk_modulus *field = zk_field_of(op->field);
    const bool is_short = op->log_n < LEAST_LOG_HEIGHT, is_first = pass->done == 0;
    const bool reversed = op->input_order == ZK_ORDER_BIT_REVERSED && !is_short;
    const unsigned log_stride = reversed ? pass->done : pass->rest, log_lines = op->log_n - pass->digit;
    const bool has_twists = pass->rest > 0 || is_short || !zk_scalar_is_one(op->output_shift, field) ||
                            (is_first && !zk_scalar_is_one(op->scale, field));
    zk_ntt_pass_parameters it = {
        .input = {zk_gpu_view_of(op->data), log_stride, .reversed = reversed},
        .output = {zk_gpu_view_of(op->data), log_stride, .reversed = !reversed},
        .lines = (uint32_t)(op->batch << log_lines),
        .log_lines = log_lines,
        .log_height = (uint32_t)zk_max(pass->digit, LEAST_LOG_HEIGHT),
        .last_place = (1U << pass->digit) - 1,
        .columns_reversed = reversed,
        .is_last = pass->rest == 0,
        .roots = plan->roots,
        .input_factors = is_first && !zk_scalar_is_one(op->input_shift, field) ? plan->input_factors : 0,
        .twists = {{has_twists ? pass->twists[0] : 0, 0, (1U << pass->low) - 1},
                   {pass->twists[1], pass->low, (1U << (pass->rest - pass->low)) - 1}},
    };
    if (it.is_last && keeps_order(op)) keep_order(&it, reversed);
    return it;
}

/* Tables */

/* base^(2^squarings) */
static zk_gpu_scalar raised(zk_scalar base, unsigned squarings, const zk_modulus *field)
{
    base = zk_scalar_pow(base, UINT64_C(1) << squarings, field);
    zk_gpu_scalar out;
    memcpy(&out, &base, sizeof out);
    return out;
}

static void make_roots(zk_launcher *launcher, const zk_ntt_op *op, const ntt_plan *plan)
{
    const unsigned squarings = (unsigned)zk_max(op->log_n, LEAST_LOG_HEIGHT) - 1 - plan->log_roots;
    const zk_make_roots_parameters roots = {plan->roots, raised(op->root, squarings, zk_field_of(op->field)),
                                            plan->log_roots};
    zk_launch(launcher, ZK_KERNEL_make_roots, op->field, (zk_grid){1, .threads = 1U << plan->log_roots},
              &roots);
}

static void fill_table(zk_launcher *launcher, zk_field_id field, zk_gpu_address out,
                       zk_make_twists_parameters table)
{
    if (!out) return;
    table.out = out;
    table.log_run = (uint32_t)zk_min(table.log_height, ZK_LOG_TWIST_RUN);
    const uint64_t threads = UINT64_C(1) << (table.log_columns + table.log_height - table.log_run);
    zk_launch(launcher, ZK_KERNEL_make_twists, field, zk_grid_over(threads, ZK_NTT_THREADS), &table);
}

/* A vector that is repeated to fill a line has its results multiplied by the number of copies. */
static zk_scalar scale_of(const zk_ntt_op *op)
{
    if (op->log_n >= LEAST_LOG_HEIGHT) return op->scale;
    const zk_modulus *field = zk_field_of(op->field);
    const zk_scalar copies =
        zk_scalar_from_integer((zk_scalar){{1U << (LEAST_LOG_HEIGHT - op->log_n)}}, field);
    return zk_scalar_mul(op->scale, zk_scalar_invert(copies, field), field);
}

/* Makes the tables that a pass's parameters name. */
static void make_twists(zk_launcher *launcher, const zk_ntt_op *op, const pass_plan *pass,
                        const zk_ntt_pass_parameters *named)
{
    const zk_modulus *field = zk_field_of(op->field);
    const zk_scalar one = zk_scalar_one(field), column_shift = pass->done == 0 ? op->input_shift : one;
    zk_make_twists_parameters ones = {.log_height = pass->digit};
    ones.scale = ones.by_row = ones.by_column = ones.by_both = raised(one, 0, field);
    zk_make_twists_parameters input = ones, low = ones, high = ones;

    input.by_row = raised(op->input_shift, pass->rest, field);

    if (pass->done == 0) low.scale = raised(scale_of(op), 0, field);
    low.by_row = raised(op->output_shift, pass->done, field);
    low.by_column = raised(column_shift, 0, field);
    low.by_both = raised(op->root, pass->done, field);
    low.log_columns = pass->low;

    high.by_column = raised(column_shift, pass->low, field);
    high.by_both = raised(op->root, pass->done + pass->low, field);
    high.log_columns = pass->rest - pass->low;

    low.reversed = high.reversed = named->output.reversed;
    fill_table(launcher, op->field, named->input_factors, input);
    fill_table(launcher, op->field, named->twists[0].entries, low);
    fill_table(launcher, op->field, named->twists[1].entries, high);
}

/* The whole */

void zk_gpu_ntt(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_ntt_op *op = &any_op->ntt;
    zk_gpu_address next = launcher->twiddles;
    const ntt_plan plan = plan_for(op, &next);
    const zk_gpu_view copy = {launcher->scratch, sizeof(zk_scalar) << op->log_n};
    if (!launcher->has_twiddles) make_roots(launcher, op, &plan);
    for (unsigned i = 0; i < plan.pass_count; i++) {
        zk_ntt_pass_parameters pass = describe_pass(op, &plan, &plan.passes[i]);
        if (keeps_order(op) && i + 2 == plan.pass_count) pass.output.data = copy;
        if (keeps_order(op) && pass.is_last && i > 0) pass.input.data = copy;
        if (!launcher->has_twiddles) make_twists(launcher, op, &plan.passes[i], &pass);
        const uint64_t tiles = zk_div_ceil(pass.lines, 1U << (ZK_NTT_LOG_TILE - pass.log_height));
        zk_launch(launcher, ZK_KERNEL_ntt_pass, op->field, (zk_grid){tiles, .threads = ZK_NTT_THREADS},
                  &pass);
    }
}
