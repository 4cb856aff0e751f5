/* ZK_OP_GL_NTT, as at most three passes of steps in shared memory.
 *
 * A block of m coefficients is a polynomial to be evaluated on a coset c<w> of m points. A step of radix r
 * cuts it into r rows, twists row j by (c^(m/r))^j, and transforms each column, which leaves in every row the
 * block for a coset of m/r points. The roots of order 8 are powers of 2, so only the twist multiplies; and a
 * shift costs nothing, as it is just the first coset. A table, made on the device, has c^(m/r) for every
 * block. */
#include "core/algebra/goldilocks.h"
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/launch.h"

/* Of a pass whose columns are not contiguous: at least eight then lie side by side in a tile. */
#define MAX_LOG_STRIDED_HEIGHT (ZK_GL_LOG_TILE - ZK_GL_LOG_RADIX)

_Static_assert(ZK_MAX_LOG_DOMAIN - ZK_GL_LOG_RADIX < ZK_GL_MAX_DEPTHS, "the table's factors fit");

/* The last step has 2^(depths - 1) blocks. */
static unsigned depths(const zk_gl_ntt_op *op)
{
    return (unsigned)zk_max(op->log_n, ZK_GL_LOG_RADIX) - ZK_GL_LOG_RADIX + 1;
}

uint64_t zk_gpu_gl_ntt_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    return sizeof(uint64_t) << depths(&op->gl_ntt);
}

/* Block b has the coset of shift * root^bit_reverse(b). Only the first step, of one block, has another radix.
 */
static void make_ratios(zk_launcher *launcher, const zk_gl_ntt_op *op)
{
    zk_make_ratios_parameters table = {.out = launcher->scratch, .depths = depths(op), .shifts = {op->shift}};
    for (unsigned log_stride = 0; log_stride < op->log_n; log_stride += ZK_GL_LOG_RADIX) {
        const unsigned log_block = (unsigned)zk_min(log_stride + ZK_GL_LOG_RADIX, op->log_n);
        table.shifts[op->log_n - log_block] = zk_gl_pow(op->shift, UINT64_C(1) << log_stride);
    }
    uint64_t factor = zk_gl_root_of_unity(op->log_n);
    if (op->inverse_root) factor = zk_gl_invert(factor);
    for (unsigned bit = table.depths - 1; bit-- > 0; factor = zk_gl_mul(factor, factor))
        table.factors[bit] = factor;
    zk_launch(launcher, ZK_KERNEL_make_ratios, 0, zk_grid_over(UINT64_C(1) << table.depths, ZK_GL_THREADS),
              &table);
}

/* Turns blocks of 2^log_block words into blocks of 2^log_stride. */
static void launch_pass(zk_launcher *launcher, const zk_gl_ntt_op *op, unsigned log_block,
                        unsigned log_stride)
{
    const bool is_first = log_block == op->log_n;
    zk_transform_parameters pass = {
        .out = zk_gpu_view_of(op->out),
        .in = zk_gpu_view_of(is_first ? op->in : op->out),
        .words = op->batch << op->log_n,
        .log_n = op->log_n,
        .log_stride = log_stride,
        .log_height = log_block - log_stride,
        .log_width = log_stride == 0 ? 0 : ZK_GL_LOG_TILE - (log_block - log_stride),
        .inverse = op->inverse_root,
        .scale = is_first ? op->scale : 1,
        .ratios = launcher->scratch,
    };
    const zk_grid tiles = {zk_div_ceil(pass.words, 1 << ZK_GL_LOG_TILE), .threads = ZK_GL_THREADS};
    zk_launch(launcher, ZK_KERNEL_transform, 0, tiles, &pass);
}

void zk_gpu_gl_ntt(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_gl_ntt_op *op = &any_op->gl_ntt;
    make_ratios(launcher, op);
    unsigned log_block = op->log_n;
    while (log_block > ZK_GL_LOG_TILE) {
        const unsigned bits = log_block - ZK_GL_LOG_TILE;
        const unsigned log_stride =
            ZK_GL_LOG_TILE +
            (bits <= MAX_LOG_STRIDED_HEIGHT ? 0 : (unsigned)zk_round_up(bits / 2, ZK_GL_LOG_RADIX));
        launch_pass(launcher, op, log_block, log_stride);
        log_block = log_stride;
    }
    launch_pass(launcher, op, log_block, 0);

    if (op->output_order == ZK_ORDER_BIT_REVERSED) return;
    const zk_swap_squares_parameters reversal = {zk_gpu_view_of(op->out), op->log_n,
                                                 (uint32_t)zk_min(ZK_GL_LOG_SQUARE_SIDE, op->log_n / 2)};
    const zk_grid squares = {op->batch << (op->log_n - 2 * reversal.log_side), .threads = ZK_GL_THREADS};
    zk_launch(launcher, ZK_KERNEL_swap_squares, 0, squares, &reversal);
}
