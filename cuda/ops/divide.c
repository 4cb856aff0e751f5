/* Division by (x - z), as a scan. Going up, each run of 32 coefficients is evaluated alone, and the
 * values are the coefficients of a shorter polynomial in z^32. Coming down, that polynomial's quotient
 * is what Horner's rule carries into each run, so a second pass over the runs gives their own. */
#include "cuda/kernels/scalar_parameters.h"
#include "cuda/launch.h"

#define MOST_LEVELS (64 / ZK_LOG_HORNER_RUN + 1)

typedef struct {
    zk_horner_parameters level[MOST_LEVELS];
    unsigned top; /* the level that has a single run */
} division;

static zk_gpu_view take_vectors(zk_gpu_address *scratch, uint64_t count, uint64_t batch)
{
    return (zk_gpu_view){zk_gpu_take(scratch, count * batch, sizeof(zk_scalar)), count * sizeof(zk_scalar)};
}

/* Sets the sizes of every level, and links it to the next. */
static division lay_out(const zk_divide_op *op, zk_gpu_address *scratch)
{
    division d = {.level[0].count = op->count};
    for (;; d.top++) {
        zk_horner_parameters *level = &d.level[d.top], *next = level + 1;
        level->runs = zk_max(zk_div_ceil(level->count, 1 << ZK_LOG_HORNER_RUN), 1);
        level->batch = op->batch;
        level->squarings = d.top * ZK_LOG_HORNER_RUN;
        if (level->runs == 1) return d;
        next->count = level->runs;
        next->coefficients = level->values = take_vectors(scratch, level->runs, op->batch);
        next->quotient = level->carries = take_vectors(scratch, level->runs, op->batch);
    }
}

uint64_t zk_gpu_divide_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    zk_gpu_address end = 0;
    lay_out(&op->divide, &end);
    return end;
}

static void launch_level(zk_launcher *launcher, const zk_divide_op *op, zk_horner_parameters level)
{
    level.point = zk_gpu_view_of(op->point);
    zk_launch(launcher, ZK_KERNEL_horner, op->field, zk_grid_over(level.runs * op->batch, ZK_SCALAR_THREADS),
              &level);
}

void zk_gpu_divide(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_divide_op *op = &any_op->divide;
    zk_gpu_address scratch = launcher->scratch;
    division d = lay_out(op, &scratch);
    d.level[0].coefficients = zk_gpu_view_of(op->polynomial);
    d.level[0].quotient = zk_gpu_view_of(op->quotient);
    d.level[d.top].values = zk_gpu_view_of(op->remainder);

    for (unsigned i = 0; i < d.top; i++) {
        zk_horner_parameters alone = d.level[i];
        alone.carries = alone.quotient = (zk_gpu_view){0};
        launch_level(launcher, op, alone);
    }
    launch_level(launcher, op, d.level[d.top]);
    for (unsigned i = d.top; i-- > 0 && op->quotient.buffer;) {
        d.level[i].values = (zk_gpu_view){0};
        launch_level(launcher, op, d.level[i]);
    }
}
