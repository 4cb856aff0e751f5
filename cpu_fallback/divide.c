/* Division by (x - point). The quotient's coefficients are the values that Horner's rule passes through.
 *
 * That rule is one long chain, so the polynomial is cut into a run for each lane. A first pass evaluates
 * each run alone, which tells what value the chain brings into it; a second starts from those values. */
#include "core/algebra/scalar.h"
#include "cpu_fallback/operations.h"

typedef struct {
    const zk_cpu *cpu;
    const zk_divide_op *op;
} division;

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
    size_t lanes = kernels->lanes, run = (op->count - 1) / lanes;
    zk_scalar value = coefficients[op->count - 1];
    for (size_t i = op->count - 1; i-- > run * lanes;) {
        if (quotient) quotient[i] = value;
        value = zk_scalar_add(zk_scalar_mul(value, point, field), coefficients[i], field);
    }

    zk_runs runs = {0};
    for (size_t lane = 0; lane < lanes; lane++) runs.in[lane] = coefficients + lane * run;
    if (lanes > 1 || !quotient) kernels->horner(&runs, run, point);

    const zk_scalar across_run = zk_scalar_pow(point, run, field);
    for (size_t lane = lanes; lane-- > 0;) {
        zk_scalar alone = runs.value[lane];
        runs.value[lane] = value;
        value = zk_scalar_add(zk_scalar_mul(value, across_run, field), alone, field);
    }
    if (quotient) {
        for (size_t lane = 0; lane < lanes; lane++) runs.out[lane] = quotient + lane * run;
        kernels->horner(&runs, run, point);
        value = runs.value[0];
    }
    *remainder = value;
}

void zk_cpu_divide(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    division job = {cpu, &op->divide};
    zk_parallel_for(cpu->threads, op->divide.batch, divide_vector, &job);
}
