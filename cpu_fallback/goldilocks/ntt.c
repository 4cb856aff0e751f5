/* ZK_OP_GL_NTT. Steps (see kernels.h) go over the whole vector until its blocks fit the second-level cache,
 * and then a thread finishes each block. The first step takes the odd radix. There is no large table. */
#include "cpu_fallback/operations.h"

#define LOG_CHUNK (ZK_GL_LOG_RADIX * ZK_GL_CHUNK_STEPS)
#define LOG_ITEM (LOG_CHUNK + ZK_GL_LOG_RADIX) /* words in one item of a parallel loop */
#define LOG_SWEEP 20              /* small vectors go through the steps so many words at a time */
#define LEAST_LOG_N_FOR_VECTORS 7 /* the first step then leaves a block for each of 8 lanes */
#define LOG_SQUARE_SIDE 5
#define LOG_SQUARES_AN_ITEM 5

_Static_assert(1 << LOG_SQUARE_SIDE == ZK_GL_SQUARE_SIDE, "the kernels' squares have this side");

/* Constants, each for the standard root and for its inverse. */
static struct {
    uint64_t roots[ZK_MAX_LOG_DOMAIN + 1];
    zk_gl_twist_group ratios[ZK_GL_CHUNK_GROUPS];
} directions[2];

typedef struct {
    const zk_gl_kernels *kernels;
    zk_gl_ntt_op op;
    unsigned log_block, log_radix; /* of the present step */
} transform;

static zk_gl_twist twist_of(uint64_t scale, uint64_t ratio)
{
    zk_gl_twist twist = {{zk_gl_mul(scale, ZK_GL_EPSILON)}};
    for (unsigned j = 1; j < ZK_GL_RADIX; j++) twist.row[j] = zk_gl_mul(twist.row[j - 1], ratio);
    return twist;
}

static uint64_t squared(uint64_t value, unsigned times)
{
    while (times-- > 0) value = zk_gl_mul(value, value);
    return value;
}

static void compute_constants(void)
{
    const uint64_t root = zk_gl_root_of_unity(ZK_MAX_LOG_DOMAIN);
    for (unsigned inverse = 0; inverse < 2; inverse++) {
        uint64_t *roots = directions[inverse].roots;
        for (unsigned log_n = 0; log_n <= ZK_MAX_LOG_DOMAIN; log_n++)
            roots[log_n] = squared(inverse ? zk_gl_invert(root) : root, ZK_MAX_LOG_DOMAIN - log_n);
        for (unsigned block = 0; block < ZK_GL_CHUNK_GROUPS * ZK_GL_RADIX; block++) {
            const uint64_t power = zk_reverse_bits(block, LOG_CHUNK - ZK_GL_LOG_RADIX);
            const zk_gl_twist twist = twist_of(1, zk_gl_pow(roots[LOG_CHUNK], power));
            for (unsigned j = 1; j < ZK_GL_RADIX; j++)
                directions[inverse].ratios[block / ZK_GL_RADIX].row[j - 1][block % ZK_GL_RADIX] =
                    twist.row[j];
        }
    }
}

/* A place counts words through the vectors of the batch. */

static uint64_t *word_at(const zk_gl_ntt_op *op, zk_view view, uint64_t place)
{
    return (uint64_t *)zk_view_address(view, place >> op->log_n) + place % (UINT64_C(1) << op->log_n);
}

/* The first point of the coset of the block that starts there. */
static uint64_t coset_at(const zk_gl_ntt_op *op, uint64_t place)
{
    const uint64_t root = directions[op->inverse_root].roots[op->log_n];
    return zk_gl_mul(op->shift, zk_gl_pow(root, zk_reverse_bits(place, op->log_n)));
}

static zk_gl_step_kind kind_of_step(const transform *job)
{
    if (job->log_block < job->op.log_n) return ZK_GL_STEP_LATER;
    return job->op.scale == 1 && job->op.shift == 1 ? ZK_GL_STEP_PLAIN : ZK_GL_STEP_SCALED;
}

static unsigned log_item(const transform *job)
{
    return (unsigned)zk_min(job->log_block, LOG_ITEM);
}

static void step_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const transform *job = context;
    const zk_gl_ntt_op *op = &job->op;
    const unsigned log_stride = job->log_block - job->log_radix;
    const uint64_t place = item << log_item(job), block = place >> job->log_block << job->log_block;
    const uint64_t first = block + ((place - block) >> job->log_radix);
    const zk_gl_step_kind kind = kind_of_step(job);
    job->kernels->step(&(zk_gl_step){
        .kind = kind,
        .log_radix = job->log_radix,
        .inverse = op->inverse_root,
        .out = word_at(op, op->out, first),
        .in = word_at(op, kind == ZK_GL_STEP_LATER ? op->out : op->in, first),
        .stride = (size_t)1 << log_stride,
        .columns = (size_t)1 << (log_item(job) - job->log_radix),
        .twist = twist_of(kind == ZK_GL_STEP_LATER ? 1 : op->scale, squared(coset_at(op, block), log_stride)),
    });
}

static void finish_item(void *context, uint64_t item, unsigned runner)
{
    const transform *job = context;
    const zk_gl_ntt_op *op = &job->op;
    if (job->log_block > LOG_CHUNK) step_item(context, item, runner);
    const unsigned log_chunk = (unsigned)zk_min(job->log_block, LOG_CHUNK);
    zk_gl_chunk chunk = {
        .steps = log_chunk / ZK_GL_LOG_RADIX,
        .inverse = op->inverse_root,
        .ratios = directions[op->inverse_root].ratios,
    };
    const uint64_t end = (item + 1) << job->log_block;
    for (uint64_t place = item << job->log_block; place < end; place += UINT64_C(1) << log_chunk) {
        uint64_t ratio = coset_at(op, place);
        for (unsigned step = chunk.steps; step-- > 0; ratio = squared(ratio, ZK_GL_LOG_RADIX))
            chunk.twists[step] = twist_of(1, ratio);
        chunk.data = word_at(op, op->out, place);
        job->kernels->finish(&chunk);
    }
}

/* Bit reversal. An index is cut into top, middle and bottom bits. The indices with one middle form a square,
 * which trades places with that of the reversed middle. */

static void reverse_small_vector(void *context, uint64_t vector, unsigned runner)
{
    (void)runner;
    const zk_gl_ntt_op *op = &((const transform *)context)->op;
    uint64_t *words = zk_view_address(op->out, vector);
    for (uint64_t i = 0; i < UINT64_C(1) << op->log_n; i++) {
        const uint64_t partner = zk_reverse_bits(i, op->log_n), held = words[i];
        if (partner <= i) continue;
        words[i] = words[partner];
        words[partner] = held;
    }
}

static void reverse_squares(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const transform *job = context;
    const unsigned middle_bits = job->op.log_n - 2 * LOG_SQUARE_SIDE;
    const uint64_t end = zk_min((item + 1) << LOG_SQUARES_AN_ITEM, job->op.batch << middle_bits);
    const size_t stride = (size_t)ZK_GL_SQUARE_SIDE << middle_bits;
    zk_gl_squares waiting = {0};
    for (uint64_t square = item << LOG_SQUARES_AN_ITEM; square < end; square++) {
        uint64_t *words = zk_view_address(job->op.out, square >> middle_bits);
        const uint64_t middle = square % (UINT64_C(1) << middle_bits);
        const uint64_t partner = zk_reverse_bits(middle, middle_bits);
        if (partner < middle) continue;
        const zk_gl_squares found = {words + (middle << LOG_SQUARE_SIDE),
                                     words + (partner << LOG_SQUARE_SIDE)};
        if (waiting.first) job->kernels->swap_squares(waiting, found, stride);
        waiting = found;
    }
    if (waiting.first) job->kernels->swap_squares(waiting, waiting, stride);
}

static void sweep(zk_threads *threads, transform *job)
{
    const unsigned log_n = job->op.log_n;
    const uint64_t words = job->op.batch << log_n;
    job->log_block = log_n;
    job->log_radix = log_n == 0 ? 0 : (log_n - 1) % ZK_GL_LOG_RADIX + 1;
    do {
        zk_parallel_for(threads, words >> log_item(job), step_item, job);
        job->log_block -= job->log_radix;
        job->log_radix = ZK_GL_LOG_RADIX;
    } while (job->log_block > LOG_ITEM || job->log_block == ZK_GL_LOG_RADIX); /* a chunk needs two steps */
    if (job->log_block > 0) zk_parallel_for(threads, words >> job->log_block, finish_item, job);

    if (job->op.output_order == ZK_ORDER_BIT_REVERSED) return;
    if (log_n < 2 * LOG_SQUARE_SIDE)
        zk_parallel_for(threads, job->op.batch, reverse_small_vector, job);
    else
        zk_parallel_for(threads, zk_div_ceil(words >> 2 * LOG_SQUARE_SIDE, 1 << LOG_SQUARES_AN_ITEM),
                        reverse_squares, job);
}

void zk_cpu_gl_ntt(const zk_cpu *cpu, const zk_op *any_op, void *scratch)
{
    (void)scratch;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_constants);

    const zk_gl_ntt_op *op = &any_op->gl_ntt;
    transform job = {op->log_n < LEAST_LOG_N_FOR_VECTORS ? &zk_gl_portable : cpu->tier->goldilocks,
                     .op = *op};
    const uint64_t most = zk_max((UINT64_C(1) << LOG_SWEEP) >> op->log_n, 1);
    for (uint64_t first = 0; first < op->batch; first += most) {
        job.op.batch = zk_min(most, op->batch - first);
        job.op.out.offset = op->out.offset + first * op->out.stride;
        job.op.in.offset = op->in.offset + first * op->in.stride;
        sweep(cpu->threads, &job);
    }
}
