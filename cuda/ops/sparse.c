/* A sparse matrix times a vector, with one thread a term whatever the lengths of the rows.
 *
 * A warp sums its terms by row, and adds the rows that begin in it to the output. What it has of a row that
 * began earlier is its head. The heads are themselves a list of terms in which each row's are together, 32
 * times shorter, and are summed in the same way. So no two threads of a launch write one element. */
#include "cuda/kernels/scalar_parameters.h"
#include "cuda/launch.h"

#define TERMS_A_HEAD 32

/* Of one launch, which keeps the scratch near 6 MiB. */
#define MOST_TERMS (UINT64_C(1) << 22)
#define MOST_INPUTS 1024

_Static_assert(sizeof(zk_gpu_term) == sizeof(zk_sparse_term), "the kernel reads the caller's terms");

/* The levels take turns with the two lists. */
static void lay_out(zk_gpu_address *heads, const zk_sparse_op *op, zk_gpu_address *scratch)
{
    uint64_t count = zk_min(zk_min(op->count, MOST_TERMS) * op->batch, MOST_TERMS);
    for (size_t i = 0; i < 2; i++) {
        count = count / TERMS_A_HEAD + zk_min(op->batch, MOST_INPUTS); /* each input may round up */
        heads[i] = zk_gpu_take(scratch, count, sizeof(zk_gpu_term));
    }
}

uint64_t zk_gpu_sparse_scratch(const zk_gpu_shape *shape, const zk_op *op)
{
    (void)shape;
    zk_gpu_address heads[2], end = 0;
    lay_out(heads, &op->sparse, &end);
    return end;
}

/* Terms first .. first + count - 1, for `inputs` inputs from `first_input` on. */
static void sum_terms(zk_launcher *launcher, const zk_sparse_op *op, uint64_t first, uint64_t count,
                      uint64_t first_input, uint64_t inputs)
{
    zk_gpu_address heads[2], scratch = launcher->scratch;
    lay_out(heads, op, &scratch);
    zk_sum_rows_parameters level = {
        .out = zk_gpu_view_from(op->out, first_input),
        .terms = {zk_gpu_view_of(op->terms).address + first * sizeof(zk_sparse_term), 0},
        .in = zk_gpu_view_from(op->in, first_input),
        .vectors = op->vectors,
        .rows = op->rows,
        .columns = op->columns,
        .batch = op->batch,
        .count = (uint32_t)count,
        .inputs = (uint32_t)inputs,
    };
    for (size_t turn = 0; level.terms.address; turn++) {
        const uint64_t warps = zk_div_ceil(level.count, TERMS_A_HEAD);
        level.heads = warps > 1 ? heads[turn % 2] : 0;
        zk_launch(launcher, ZK_KERNEL_sum_rows, op->field,
                  zk_grid_over(inputs * warps * TERMS_A_HEAD, ZK_SCALAR_THREADS), &level);
        level.terms = (zk_gpu_view){level.heads, warps * sizeof(zk_gpu_term)};
        level.in = (zk_gpu_view){0};
        level.count = (uint32_t)warps;
    }
}

void zk_gpu_sparse(zk_launcher *launcher, const zk_op *any_op)
{
    const zk_sparse_op *op = &any_op->sparse;
    if (op->columns == 0) return; /* every term is out of bounds, and there may be no input */
    for (uint64_t done = 0; done < op->count; done += MOST_TERMS) {
        const uint64_t count = zk_min(op->count - done, MOST_TERMS),
                       together = zk_min(MOST_TERMS / count, MOST_INPUTS);
        for (uint64_t input = 0; input < op->batch; input += together)
            sum_terms(launcher, op, op->first + done, count, input, zk_min(together, op->batch - input));
    }
}
