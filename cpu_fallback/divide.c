/* Division by (x - point). The quotient's coefficients are the values that Horner's rule passes through.
 *
 * That rule is one long chain, so the polynomial is cut into a run for each lane. A first pass evaluates
 * each run alone, which tells what value the chain brings into it; a second starts from those values. Threads
 * share out the vectors of a batch, or the runs of a lone one. */
#include "core/algebra/scalar.h"
#include "cpu_fallback/operations.h"

#define MOST_ITEMS 32
#define LEAST_COEFFICIENTS_AN_ITEM 4096

typedef struct {
    const zk_cpu *cpu;
    const zk_divide_op *op;
    size_t items; /* of each vector */
} division;

typedef struct {
    const zk_field_kernels *kernels;
    zk_runs *runs;
    size_t length;
    zk_scalar point;
} horner_pass;

static void run_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const horner_pass *pass = context;
    pass->kernels->horner(&pass->runs[item], pass->length, pass->point);
}

static void run_pass(const division *job, horner_pass *pass)
{
    if (job->items == 1)
        run_item(pass, 0, 0);
    else
        zk_parallel_for(job->cpu->threads, job->items, run_item, pass);
}

static void divide_vector(void *context, uint64_t vector, unsigned runner)
{
    (void)runner;
    const division *job = context;
    const zk_divide_op *op = job->op;
    const zk_field_kernels *kernels = job->cpu->tier->field[op->field];
    const zk_modulus *field = zk_field_of(op->field);
    zk_scalar *remainder = zk_view_address(op->remainder, vector);
    if (op->count == 0) {
        *remainder = (zk_scalar){{0}};
        return;
    }
    const zk_scalar *coefficients = zk_view_address(op->polynomial, vector);
    const zk_scalar point = *(const zk_scalar *)zk_view_address(op->point, vector);
    zk_scalar *quotient = op->quotient.buffer ? zk_view_address(op->quotient, vector) : NULL;

    /* The top coefficients, which do not fill a run in every lane. */
    const size_t lanes = kernels->lanes, run_count = job->items * lanes, run = (op->count - 1) / run_count;
    zk_scalar value = coefficients[op->count - 1];
    for (size_t i = op->count - 1; i-- > run * run_count;) {
        if (quotient) quotient[i] = value;
        value = zk_scalar_add(zk_scalar_mul(value, point, field), coefficients[i], field);
    }

    zk_runs runs[MOST_ITEMS];
    memset(runs, 0, job->items * sizeof *runs);
    horner_pass pass = {kernels, runs, run, point};
    for (size_t i = 0; i < run_count; i++) runs[i / lanes].in[i % lanes] = coefficients + i * run;
    if (run_count > 1 || !quotient) run_pass(job, &pass);

    const zk_scalar across_run = zk_scalar_pow(point, run, field);
    for (size_t i = run_count; i-- > 0;) {
        const zk_scalar alone = runs[i / lanes].value[i % lanes];
        runs[i / lanes].value[i % lanes] = value;
        value = zk_scalar_add(zk_scalar_mul(value, across_run, field), alone, field);
    }
    if (quotient) {
        for (size_t i = 0; i < run_count; i++) runs[i / lanes].out[i % lanes] = quotient + i * run;
        run_pass(job, &pass);
        value = runs[0].value[0];
    }
    *remainder = value;
}

void zk_cpu_divide(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    division job = {cpu, &op->divide, 1};
    if (op->divide.batch == 1) {
        job.items = zk_clamp(op->divide.count / LEAST_COEFFICIENTS_AN_ITEM, 1,
                             zk_min(zk_threads_count(cpu->threads), MOST_ITEMS));
        divide_vector(&job, 0, 0);
    } else {
        zk_parallel_for(cpu->threads, op->divide.batch, divide_vector, &job);
    }
}
