/* Programs, inversion and scans. */
#include <string.h>

#include "cuda/kernels/column_parameters.h"
#include "cuda/launch.h"

/* A thread's one inversion costs about 50 multiplies, and each of its elements 3. */
#define INVERTING_THREADS_A_MULTIPROCESSOR 512
#define LEAST_INVERSES_A_THREAD 16

#define MOST_LEVELS (ZK_MAX_LOG_DOMAIN / ZK_LOG_PREFIX_RUN + 1)

void zk_gpu_program(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_program_op *op = &any_op->program;
    const zk_run_program_parameters program = {
        .columns = zk_gpu_address_of(op->columns),
        .steps = zk_gpu_address_of(op->steps),
        .cells = zk_gpu_address_of(op->cells),
        .constants = zk_gpu_address_of(op->constants),
        .limits = zk_program_limits(op),
        .step_count = op->step_count,
    };
    zk_grid grid = zk_grid_over(op->step_count ? op->rows : 0, ZK_PROGRAM_THREADS);
    grid.shared_bytes = op->registers * ZK_PROGRAM_THREADS * (unsigned)sizeof(zk_scalar);
    zk_launch(launcher, ZK_KERNEL_run_program, op->field, grid, &program);
}

void zk_gpu_invert(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_invert_op *op = &any_op->invert;
    const uint64_t threads =
        zk_min(zk_div_ceil(op->count, LEAST_INVERSES_A_THREAD),
               (uint64_t)launcher->shape->multiprocessors * INVERTING_THREADS_A_MULTIPROCESSOR);
    const zk_invert_parameters invert = {zk_gpu_address_of(op->out), zk_gpu_address_of(op->in),
                                         (uint32_t)op->count, (uint32_t)threads};
    zk_launch(launcher, ZK_KERNEL_invert, op->field, zk_grid_over(threads, ZK_SCALAR_THREADS), &invert);
}

/* Going up, each run of 32 elements is totalled alone, and the totals are the elements of the next level.
 * Coming down, that level's prefixes are what each run starts with. */
typedef struct {
    zk_prefixes_parameters level[MOST_LEVELS];
    unsigned top; /* the level that has a single run */
} scan_levels;

static scan_levels lay_out(const zk_scan_op *op, zk_gpu_address *scratch)
{
    scan_levels scan = {.level[0].count = (uint32_t)zk_min(op->count, 1 << ZK_MAX_LOG_DOMAIN)};
    for (;; scan.top++) {
        zk_prefixes_parameters *level = &scan.level[scan.top], *next = level + 1;
        level->runs = (uint32_t)zk_max(zk_div_ceil(level->count, 1 << ZK_LOG_PREFIX_RUN), 1);
        level->is_product = op->is_product;
        if (level->runs == 1) return scan;
        next->count = level->runs;
        next->in = zk_gpu_take(scratch, level->runs, sizeof(zk_scalar));
        next->out = level->carries = zk_gpu_take(scratch, level->runs + 1, sizeof(zk_scalar));
    }
}

uint64_t zk_gpu_scan_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    zk_gpu_address end = 0;
    lay_out(&op->scan, &end);
    return end;
}

static void launch_level(zk_launcher *launcher, const zk_scan_op *op, const zk_prefixes_parameters *level)
{
    zk_launch(launcher, ZK_KERNEL_prefixes, op->field, zk_grid_over(level->runs, ZK_SCALAR_THREADS), level);
}

void zk_gpu_scan(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_scan_op *op = &any_op->scan;
    zk_gpu_address scratch = launcher->scratch;
    scan_levels scan = lay_out(op, &scratch);
    scan.level[0].in = zk_gpu_address_of(op->in);
    scan.level[0].out = zk_gpu_address_of(op->out);
    memcpy(&scan.level[scan.top].start, &op->start, sizeof op->start);

    for (unsigned i = 0; i < scan.top; i++) {
        zk_prefixes_parameters alone = scan.level[i];
        alone.carries = alone.out = 0;
        alone.totals = scan.level[i + 1].in;
        if (op->is_product) memcpy(&alone.start, zk_field_of(op->field)->one, sizeof alone.start);
        launch_level(launcher, op, &alone);
    }
    for (unsigned i = scan.top + 1; i-- > 0;) launch_level(launcher, op, &scan.level[i]);
}
