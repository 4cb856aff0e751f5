/* Prefix products and sums. The chain is cut into a run for each lane of each item. A first pass totals each
 * run alone, which tells what value the chain brings into it; a second starts from those values. */
#include "core/algebra/scalar.h"
#include "cpu_fallback/operations.h"

#define LEAST_ELEMENTS_AN_ITEM 2048
#define ITEMS_A_THREAD 4

typedef struct {
    const zk_field_kernels *kernels;
    const zk_modulus *field;
    bool is_product;
    zk_runs *items;
    size_t length; /* of a run */
} scan_job;

static uint64_t item_count(const zk_cpu *cpu, uint64_t count)
{
    return zk_min(zk_div_ceil(count, LEAST_ELEMENTS_AN_ITEM),
                  (uint64_t)ITEMS_A_THREAD * zk_threads_count(cpu->threads));
}

uint64_t zk_cpu_scan_scratch(const zk_cpu *cpu, const zk_op *op)
{
    return item_count(cpu, op->scan.count) * sizeof(zk_runs);
}

static zk_scalar combine(const scan_job *job, zk_scalar a, zk_scalar b)
{
    return job->is_product ? zk_scalar_mul(a, b, job->field) : zk_scalar_add(a, b, job->field);
}

/* Sums wait on memory alone, so they have no kernel. */
static void run_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const scan_job *job = context;
    zk_runs *runs = &job->items[item];
    if (job->is_product) {
        job->kernels->running_products(runs, job->length);
        return;
    }
    const zk_modulus field = *job->field;
    for (size_t lane = 0; lane < job->kernels->lanes; lane++) {
        zk_scalar value = runs->value[lane], *out = runs->out[lane];
        for (size_t i = 0; i < job->length; i++) {
            if (out) out[i] = value;
            value = zk_scalar_add(value, runs->in[lane][i], &field);
        }
        runs->value[lane] = value;
    }
}

void zk_cpu_scan(const zk_cpu *cpu, const zk_op *any, void *scratch)
{
    const zk_scan_op *op = &any->scan;
    const zk_scalar *in = zk_view_address(op->in, 0);
    zk_scalar *out = zk_view_address(op->out, 0), value = op->start;
    scan_job job = {cpu->tier->field[op->field], zk_field_of(op->field), op->is_product, scratch, 0};
    const size_t items = item_count(cpu, op->count), lanes = job.kernels->lanes;

    /* An odd length keeps the lanes out of one another's cache sets. */
    if (op->count >= lanes) job.length = (op->count / (items * lanes) - 1) | 1;
    const zk_scalar identity = op->is_product ? zk_scalar_one(job.field) : (zk_scalar){{0}};
    for (size_t run = 0; run < items * lanes; run++) {
        zk_runs *runs = &job.items[run / lanes];
        runs->in[run % lanes] = in + run * job.length;
        runs->out[run % lanes] = NULL;
        runs->value[run % lanes] = identity;
    }
    zk_parallel_for(cpu->threads, items, run_item, &job);

    for (size_t run = 0; run < items * lanes; run++) {
        zk_runs *runs = &job.items[run / lanes];
        const zk_scalar total = runs->value[run % lanes];
        runs->out[run % lanes] = out + run * job.length;
        runs->value[run % lanes] = value;
        value = combine(&job, value, total);
    }
    zk_parallel_for(cpu->threads, items, run_item, &job);

    for (size_t i = items * lanes * job.length; i < op->count; i++) {
        out[i] = value;
        value = combine(&job, value, in[i]);
    }
    out[op->count] = value;
}
