/* A sparse matrix times a vector. Threads take equal numbers of terms, however long the rows are. A run is
 * the terms of one output; only an item's first and last runs can be shared with its neighbours. */
#include "core/algebra/scalar.h"
#include "cpu_fallback/operations.h"

#define LEAST_ITEM_TERMS 1024
#define MOST_ITEM_TERMS 16384
#define BLOCK_TERMS 256 /* multiplied at once */

typedef struct {
    const zk_sparse_op *op;
    const zk_field_kernels *kernels;
    const zk_modulus *field;
    const zk_sparse_term *terms;
    uint64_t share, items; /* of one input */
    pthread_mutex_t shared_runs_lock;
} sparse_job;

static void multiply_terms(zk_scalar *products, const sparse_job *job, uint64_t input,
                           const zk_sparse_term *terms, size_t count)
{
    const zk_scalar *in = zk_view_address(job->op->in, input);
    zk_scalar inputs[BLOCK_TERMS];
    for (size_t i = 0; i < count; i++) {
        products[i] = terms[i].factor;
        inputs[i] = terms[i].column < job->op->columns ? in[terms[i].column] : (zk_scalar){{0}};
    }
    job->kernels->multiply(products, products, inputs, count);
}

static void end_run(sparse_job *job, uint64_t input, const zk_sparse_term *run, zk_scalar sum, bool shared)
{
    if (run->vector >= job->op->vectors || run->row >= job->op->rows) return;
    zk_scalar *out =
        (zk_scalar *)zk_view_address(job->op->out, run->vector * job->op->batch + input) + run->row;
    if (shared) pthread_mutex_lock(&job->shared_runs_lock);
    *out = zk_scalar_add(*out, sum, job->field);
    if (shared) pthread_mutex_unlock(&job->shared_runs_lock);
}

static void sum_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    sparse_job *job = context;
    const uint64_t input = item / job->items, first = item % job->items * job->share;
    const zk_sparse_term *terms = job->terms + first, *run = terms;
    const size_t count = zk_min(job->share, job->op->count - first);
    zk_scalar products[BLOCK_TERMS], sum = {{0}};
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK_TERMS == 0)
            multiply_terms(products, job, input, terms + i, zk_min(BLOCK_TERMS, count - i));
        if (terms[i].row == run->row && terms[i].vector == run->vector) {
            sum = zk_scalar_add(sum, products[i % BLOCK_TERMS], job->field);
        } else {
            end_run(job, input, run, sum, run == terms);
            run = &terms[i];
            sum = products[i % BLOCK_TERMS];
        }
    }
    end_run(job, input, run, sum, true);
}

void zk_cpu_sparse(const zk_cpu *cpu, const zk_op *any_op, void *scratch)
{
    (void)scratch;
    const zk_sparse_op *op = &any_op->sparse;
    if (op->vectors == 0 || op->rows == 0) return;
    sparse_job job = {
        .op = op,
        .kernels = cpu->tier->field[op->field],
        .field = zk_field_of(op->field),
        .terms = (const zk_sparse_term *)zk_view_address(op->terms, 0) + op->first,
        .share = zk_cpu_share(cpu, op->count, LEAST_ITEM_TERMS, MOST_ITEM_TERMS),
        .shared_runs_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    job.items = zk_div_ceil(op->count, job.share);
    zk_parallel_for(cpu->threads, op->batch * job.items, sum_item, &job);
}
