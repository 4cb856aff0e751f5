/* The NTT, as at most three passes of small transforms in shared memory.
 *
 * A pass sees each span of the data as a matrix and transforms its columns. Column c then has its k-th
 * result multiplied by the span's root to the power c * k, and each row is a span of the next pass. That
 * takes natural order to bit-reversed; the same passes, taken last to first with their two sides swapped,
 * go the other way. Shifts and the scale ride on the passes at either end. Every factor is one or two
 * entries of small tables, which are made on the device.
 *
 * For the same order on both sides, the last pass also moves its lines. That cannot be done in place, so the
 * pass before it writes to a copy in scratch. */
#include <string.h>

#include "core/algebra/scalar.h"
#include "cuda/kernels/scalar_parameters.h"
#include "cuda/launch.h"

/* Of a pass whose columns are not contiguous: at least two then lie side by side in a tile. */
#define MAX_LOG_STRIDED_HEIGHT (ZK_LOG_TILE - 1)

enum { ROOT, SCALED_ROOT, NATURAL_SHIFT, REVERSED_SHIFT, TABLES };

static unsigned pass_count(unsigned log_n)
{
    return log_n <= ZK_LOG_TILE ? 1 : (unsigned)zk_div_ceil(log_n, MAX_LOG_STRIDED_HEIGHT);
}

typedef struct {
    zk_gpu_powers tables[TABLES];
    zk_gpu_view before_last_pass; /* where the data then is */
} ntt_scratch;

static ntt_scratch lay_out(const zk_ntt_op *op, zk_gpu_address *scratch)
{
    ntt_scratch out = {.before_last_pass = zk_gpu_view_of(op->data)};
    const unsigned log_n = op->log_n, high_bits = (unsigned)zk_min(log_n, ZK_MAX_LOG_POWERS);
    for (zk_gpu_powers *table = out.tables; table < out.tables + TABLES; table++) {
        table->low_bits = log_n - high_bits;
        table->high = zk_gpu_take(scratch, UINT64_C(1) << high_bits, sizeof(zk_scalar));
        table->low = zk_gpu_take(scratch, UINT64_C(1) << table->low_bits, sizeof(zk_scalar));
    }
    if (op->input_order == op->output_order && pass_count(log_n) > 1) {
        const uint64_t vector_bytes = sizeof(zk_scalar) << log_n;
        out.before_last_pass = (zk_gpu_view){zk_gpu_take(scratch, op->batch, vector_bytes), vector_bytes};
    }
    return out;
}

uint64_t zk_gpu_ntt_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    zk_gpu_address end = 0;
    lay_out(&op->ntt, &end);
    return end;
}

/* Gives base^(2^log_count). */
static zk_scalar make_powers(zk_launcher *launcher, zk_field_id field, zk_gpu_address out, unsigned log_count,
                             zk_scalar first, zk_scalar base)
{
    zk_make_powers_parameters powers = {.out = out, .log_count = log_count};
    memcpy(&powers.first, &first, sizeof first);
    for (unsigned bit = 0; bit < log_count; bit++) {
        memcpy(&powers.squares[bit], &base, sizeof base);
        base = zk_scalar_mul(base, base, zk_field_of(field));
    }
    zk_launch(launcher, ZK_KERNEL_make_powers, field,
              zk_grid_over(UINT64_C(1) << log_count, ZK_SCALAR_THREADS), &powers);
    return base;
}

/* Fills a table with scale * base^e. */
static void fill_table(zk_launcher *launcher, const zk_ntt_op *op, zk_gpu_powers table, zk_scalar scale,
                       zk_scalar base)
{
    const zk_scalar one = zk_scalar_one(zk_field_of(op->field));
    if (table.low_bits > 0) base = make_powers(launcher, op->field, table.low, table.low_bits, one, base);
    make_powers(launcher, op->field, table.high, op->log_n - table.low_bits, scale, base);
}

/* A side with the factor scale * base^e, or with none if that is always 1. */
static zk_gpu_tile_side side_with(zk_launcher *launcher, const zk_ntt_op *op, zk_factor_kind factor,
                                  zk_gpu_powers table, zk_scalar scale, zk_scalar base)
{
    const zk_modulus *field = zk_field_of(op->field);
    zk_gpu_tile_side side = {.reversed = factor != ZK_FACTOR_NATURAL_SHIFT};
    if (zk_scalar_is_one(scale, field) && zk_scalar_is_one(base, field)) return side;
    fill_table(launcher, op, table, scale, base);
    side.factor = factor;
    side.powers = table;
    return side;
}

/* Pass 0 is the widest. Its natural side has one shift, and its reversed side the scale. */
static zk_ntt_pass_parameters plan_pass(zk_launcher *launcher, const zk_ntt_op *op,
                                        const zk_gpu_powers *tables, unsigned number)
{
    const unsigned passes = pass_count(op->log_n), log_span = op->log_n * (passes - number) / passes,
                   log_stride = op->log_n * (passes - number - 1) / passes;
    const bool forward = op->input_order == ZK_ORDER_NATURAL;
    const zk_scalar one = zk_scalar_one(zk_field_of(op->field)), scale = number == 0 ? op->scale : one;

    zk_gpu_tile_side natural = {0},
                     reversed = {.reversed = true, .factor = ZK_FACTOR_TWIDDLE, .powers = tables[ROOT]};
    if (number == 0)
        natural = side_with(launcher, op, ZK_FACTOR_NATURAL_SHIFT, tables[NATURAL_SHIFT], one,
                            forward ? op->input_shift : op->output_shift);
    if (log_stride == 0)
        reversed = side_with(launcher, op, ZK_FACTOR_REVERSED_SHIFT, tables[REVERSED_SHIFT], scale,
                             forward ? op->output_shift : op->input_shift);
    else if (!zk_scalar_is_one(scale, zk_field_of(op->field)))
        reversed = side_with(launcher, op, ZK_FACTOR_TWIDDLE, tables[SCALED_ROOT], scale, op->root);

    natural.data = reversed.data = zk_gpu_view_of(op->data);
    natural.log_span = reversed.log_span = log_span;
    return (zk_ntt_pass_parameters){
        .lines = op->batch << (op->log_n - log_span + log_stride),
        .log_n = op->log_n,
        .log_height = log_span - log_stride,
        .root = tables[ROOT],
        .input = forward ? natural : reversed,
        .output = forward ? reversed : natural,
    };
}

/* Makes the last pass give the other order. Result i of line j is then out[j + i * n / height]. In natural
 * order such a line is a column of the whole vector, and in bit-reversed order it is row bit_reverse(j). */
static void give_other_order(zk_ntt_pass_parameters *last, zk_order order)
{
    zk_gpu_tile_side *output = &last->output;
    last->input.mirrored = order == ZK_ORDER_NATURAL;
    output->mirrored = output->reversed = order == ZK_ORDER_BIT_REVERSED;
    output->log_span = order == ZK_ORDER_NATURAL ? last->log_n : last->log_height;
    if (output->factor != ZK_FACTOR_NONE) output->factor = ZK_FACTOR_NATURAL_SHIFT;
}

void zk_gpu_ntt(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_ntt_op *op = &any_op->ntt;
    zk_gpu_address next = launcher->scratch;
    const ntt_scratch scratch = lay_out(op, &next);
    fill_table(launcher, op, scratch.tables[ROOT], zk_scalar_one(zk_field_of(op->field)), op->root);

    const zk_grid tiles = {zk_div_ceil(op->batch << op->log_n, 1 << ZK_LOG_TILE),
                           .threads = ZK_SCALAR_THREADS};
    for (unsigned turn = 0, passes = pass_count(op->log_n); turn < passes; turn++) {
        const unsigned passes_left = passes - 1 - turn;
        zk_ntt_pass_parameters pass =
            plan_pass(launcher, op, scratch.tables, op->input_order == ZK_ORDER_NATURAL ? turn : passes_left);
        if (passes_left == 1) pass.output.data = scratch.before_last_pass;
        if (passes_left == 0) pass.input.data = scratch.before_last_pass;
        if (passes_left == 0 && op->input_order == op->output_order)
            give_other_order(&pass, op->output_order);
        zk_launch(launcher, ZK_KERNEL_ntt_pass, op->field, tiles, &pass);
    }
}
