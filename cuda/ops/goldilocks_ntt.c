/* ZK_OP_GL_NTT, as at most three passes of steps of radix 16.
 *
 * A block of m coefficients is a polynomial to be evaluated on a coset c<w> of m points. A step of radix r
 * cuts it into r rows, twists row j by (c^(m/r))^j, and transforms each column, which leaves in every row the
 * block for a coset of m/r points. The roots of order 16 are powers of 2, so only the twist multiplies; and a
 * shift costs nothing, as it is just the first coset. For every step but the last, the stream keeps a table
 * of each block's powers (cuda/twiddles.h).
 *
 * A short vector is padded with zeros. The first of its results, in bit-reversed order, are those wanted. */
#include "core/algebra/goldilocks.h"
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/launch.h"

#define LEAST_LOG_PADDED (2 * ZK_GL_LOG_STEP + 1) /* three steps, and a warp for each vector */
#define MAX_STEPS ((ZK_MAX_LOG_DOMAIN + ZK_GL_LOG_STEP - 1) / ZK_GL_LOG_STEP)
#define ENTRY_BYTES (ZK_GL_STEP_WORDS * sizeof(uint64_t))

typedef struct {
    unsigned log_n, steps;
    zk_gpu_address tables[MAX_STEPS - 1], cosets;
} step_plan;

/* Of the blocks that a step leaves. Only the first step has a radix below 16. */
static unsigned log_rows_apart(const step_plan *plan, unsigned step)
{
    return (plan->steps - 1 - step) * ZK_GL_LOG_STEP;
}

static unsigned log_blocks(const step_plan *plan, unsigned step)
{
    return step == 0 ? 0 : plan->log_n - log_rows_apart(plan, step - 1);
}

static step_plan plan_for(const zk_gl_ntt_op *op, zk_gpu_address *next)
{
    step_plan plan = {.log_n = (unsigned)zk_max(op->log_n, LEAST_LOG_PADDED)};
    plan.steps = (unsigned)zk_div_ceil(plan.log_n, ZK_GL_LOG_STEP);
    for (unsigned step = 0; step + 1 < plan.steps; step++)
        plan.tables[step] = zk_gpu_take(next, UINT64_C(1) << log_blocks(&plan, step), ENTRY_BYTES);
    plan.cosets = zk_gpu_take(next, 1, ENTRY_BYTES);
    return plan;
}

uint64_t zk_gpu_gl_ntt_twiddle_bytes(const zk_op *op)
{
    zk_gpu_address end = 0;
    plan_for(&op->gl_ntt, &end);
    return end;
}

static uint64_t root_of_order(const zk_gl_ntt_op *op, unsigned log_order)
{
    return op->inverse_root ? zk_gl_invert(zk_gl_root_of_unity(log_order)) : zk_gl_root_of_unity(log_order);
}

static void make_powers(zk_launcher *launcher, zk_make_powers_parameters table)
{
    zk_launch(launcher, ZK_KERNEL_make_powers, 0,
              zk_grid_over(UINT64_C(1) << table.log_blocks, ZK_GL_THREADS), &table);
}

/* Block b has the coset of shift * root^bit_reverse(b). */
static void make_tables(zk_launcher *launcher, const zk_gl_ntt_op *op, const step_plan *plan)
{
    for (unsigned step = 0; step + 1 < plan->steps; step++) {
        const unsigned squarings = log_rows_apart(plan, step + 1);
        make_powers(launcher, (zk_make_powers_parameters){
                                  .out = plan->tables[step],
                                  .shift = zk_gl_pow(op->shift, UINT64_C(1) << squarings),
                                  .root = root_of_order(op, plan->log_n - squarings),
                                  .scale = step == 0 ? op->scale : 1,
                                  .log_blocks = log_blocks(plan, step),
                                  .keeps_coset = step > 0,
                              });
    }
    make_powers(launcher,
                (zk_make_powers_parameters){plan->cosets, root_of_order(op, 3 * ZK_GL_LOG_STEP), .scale = 1});
}

/* Steps go two to a pass. The last pass takes three, if that saves a pass. */
static void launch_pass(zk_launcher *launcher, const zk_gl_ntt_op *op, const step_plan *plan, unsigned first)
{
    const unsigned left = plan->steps - first, middle = left == 2 ? first : first + 1;
    const bool is_last = left <= 3, scales = first == 0 && op->scale != 1;
    const bool twists = is_last || first > 0 || scales || op->shift != 1;
    const zk_gl_pass_parameters pass = {
        .out = zk_gpu_view_of(op->out),
        .in = zk_gpu_view_of(first == 0 ? op->in : op->out),
        .batch = op->batch,
        .upper = twists ? plan->tables[first] : 0,
        .middle = plan->tables[middle],
        .cosets = plan->cosets,
        .log_n = plan->log_n,
        .length = 1U << op->log_n,
        .log_upper = log_blocks(plan, middle) - log_blocks(plan, first),
        .log_stride = log_rows_apart(plan, middle),
        .inverse = op->inverse_root,
        .scales = scales,
    };
    const zk_grid tiles = {zk_div_ceil(op->batch << plan->log_n, 1 << ZK_GL_LOG_TILE),
                           .threads = ZK_GL_THREADS};
    zk_launch(launcher, is_last ? ZK_KERNEL_last_pass : ZK_KERNEL_strided_pass, 0, tiles, &pass);
}

void zk_gpu_gl_ntt(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_gl_ntt_op *op = &any_op->gl_ntt;
    zk_gpu_address next = launcher->twiddles;
    const step_plan plan = plan_for(op, &next);
    if (!launcher->has_twiddles) make_tables(launcher, op, &plan);
    for (unsigned first = 0; first + 2 <= plan.steps; first += 2) launch_pass(launcher, op, &plan, first);

    if (op->output_order == ZK_ORDER_BIT_REVERSED) return;
    const zk_swap_squares_parameters reversal = {zk_gpu_view_of(op->out), op->log_n,
                                                 (uint32_t)zk_min(ZK_GL_LOG_SQUARE_SIDE, op->log_n / 2)};
    const zk_grid squares = {op->batch << (op->log_n - 2 * reversal.log_side), .threads = ZK_GL_THREADS};
    zk_launch(launcher, ZK_KERNEL_swap_squares, 0, squares, &reversal);
}
