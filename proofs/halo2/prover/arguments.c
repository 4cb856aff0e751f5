/* The columns that show copies, lookups and shuffles: first what lookups need of sorting and counting, and
 * then the running products and sums. */
#include "proofs/halo2/fr.h"
#include "proofs/halo2/prover/polynomials.h"

#define FIELD ZK_FIELD_BN254_FR

/* With the challenges so far. */
static zk_status update_constraints(zk_halo2_prover *prover, zk_error *err)
{
    zk_halo2_plan *plan = &prover->plan;
    return zk_halo2_constraints_build(&plan->constraints, &plan->protocol, &plan->challenges, NULL, NULL,
                                      err);
}

/* The value of a running column on the row where it ends. */
static zk_scalar end_of(zk_halo2_device *device, zk_view values)
{
    zk_scalar end = fr_zero();
    zk_queue_download(&device->cache.queue, zk_extent_of(&end),
                      zk_view_after(values, zk_halo2_usable_rows(device->prover->circuit) * sizeof end),
                      sizeof end);
    return end;
}

/* A running product stays the same over the rows that a circuit leaves empty, which are its last usable ones.
 * So that value is taken from every row, and leaves zeros, which an MSM skips. The points of g_lagrange add
 * up to g1. */
static zk_bn254_g1_affine commit_to_running(zk_halo2_device *device, uint32_t polynomial)
{
    const zk_halo2_prover *prover = device->prover;
    const uint32_t rest = prover->plan.temporaries;
    const zk_scalar end = end_of(device, zk_halo2_hold(device, polynomial, ZK_HALO2_VALUES));
    zk_terms terms = {0};
    const zk_term values = zk_term_cell(&terms, polynomial, 0),
                  difference = zk_term_sub(&terms, values, zk_term_constant(&terms, end));
    zk_halo2_assign(device, &terms, &(zk_halo2_assignment){difference, rest}, 1, ZK_HALO2_VALUES);
    zk_terms_free(&terms);
    zk_halo2_release(device, polynomial, ZK_HALO2_VALUES);

    const zk_bn254_g1_affine points[] = {zk_halo2_commit_to(device, rest), prover->job.key->vkey->kzg.g1};
    zk_halo2_drop_temporaries(device);
    return zk_bn254_g1_to_affine(
        zk_bn254_g1_mul_many(points, (zk_scalar[]){fr_one(), end}, ZK_COUNT_OF(points)));
}

static void commit_item(zk_halo2_device *device, uint32_t item, const void *context)
{
    const zk_halo2_layout *first = &device->prover->plan.protocol.first;
    const uint32_t polynomial = *(const uint32_t *)context + item;
    device->prover->commitments[polynomial] = polynomial >= first->running && polynomial < first->random
                                                  ? commit_to_running(device, polynomial)
                                                  : zk_halo2_commit_to(device, polynomial);
}

static zk_status send_commitments(zk_halo2_prover *prover, uint32_t first, uint32_t end, zk_error *err)
{
    const zk_status status = zk_halo2_round(prover, end - first, commit_item, &first, err);
    for (uint32_t i = first; i < end && status == ZK_OK; i++)
        zk_halo2_put_point(&prover->writer, prover->commitments[i], true);
    return status;
}

static zk_view held_values(zk_halo2_device *device, uint32_t polynomial)
{
    return zk_halo2_held(device, polynomial, ZK_HALO2_VALUES);
}

/* Lookups */

static zk_view evaluate_instruction(zk_halo2_device *device, uint32_t instruction, uint32_t temporary)
{
    const zk_halo2_constraints *constraints = &device->prover->plan.constraints;
    const zk_halo2_assignment assignment = {constraints->instructions[instruction], temporary};
    zk_halo2_assign(device, &constraints->terms, &assignment, 1, ZK_HALO2_VALUES);
    return held_values(device, temporary);
}

/* halo2 pads a table with its first value, which is then also the input of most empty rows. Moving it to the
 * end sorts those inputs to where they were, so that the lookup's product stays the same there. */
static zk_view move_first_to_end(zk_halo2_device *device, zk_view table, uint64_t count)
{
    zk_queue_copy(&device->cache.queue, zk_view_after(table, count * sizeof(zk_scalar)), table,
                  sizeof(zk_scalar));
    return zk_view_after(table, sizeof(zk_scalar));
}

zk_view zk_halo2_tally(zk_halo2_device *device, const zk_halo2_argument *lookup, uint32_t missing[2])
{
    const zk_halo2_prover *prover = device->prover;
    const zk_halo2_circuit *circuit = prover->circuit;
    const zk_halo2_running_column *columns = prover->plan.protocol.running + lookup->first,
                                  last = columns[lookup->count - 1];
    const bool is_sorted = lookup->kind == ZK_HALO2_SORTED_LOOKUP;
    const uint32_t temporaries = prover->plan.temporaries;
    zk_column_queue *queue = &device->cache.queue;

    zk_tally_op op = {FIELD, .missing = device->cache.small, .count = zk_halo2_usable_rows(circuit),
                      prover->hash_seed};
    op.table = evaluate_instruction(
        device, is_sorted ? circuit->lookups[last.first].table : circuit->logups[last.first].table,
        temporaries);
    if (is_sorted) op.table = move_first_to_end(device, op.table, op.count);
    op.tallies = zk_halo2_make(device, temporaries + 1, ZK_HALO2_VALUES);
    zk_queue_zero(queue, op.tallies, op.count * sizeof(uint32_t));
    uint32_t row = UINT32_MAX, input = columns->first;
    for (; input < last.first + last.count && row == UINT32_MAX; input++) {
        op.inputs = evaluate_instruction(
            device, is_sorted ? circuit->lookups[input].input : circuit->logups[input].input,
            temporaries + 2);
        if (missing) zk_queue_upload(queue, op.missing, zk_extent_of(&row), sizeof row);
        zk_queue_op(queue, (zk_op){ZK_OP_TALLY, .tally = op});
        if (missing) zk_queue_download(queue, zk_extent_of(&row), op.missing, sizeof row);
        zk_halo2_drop(device, temporaries + 2, ZK_HALO2_VALUES);
    }
    if (missing) missing[0] = row == UINT32_MAX ? row : input - 1, missing[1] = row;
    return op.table;
}

static void prove_lookup(zk_halo2_device *device, uint32_t item, const void *context)
{
    const zk_halo2_argument *lookup = (const zk_halo2_argument *)context + item;
    const uint32_t usable = zk_halo2_usable_rows(device->prover->circuit),
                   temporaries = device->prover->plan.temporaries;
    const bool is_sorted = lookup->kind == ZK_HALO2_SORTED_LOOKUP;
    const zk_view table = zk_halo2_tally(device, lookup, NULL),
                  tallies = held_values(device, temporaries + 1),
                  first = zk_halo2_make(device, lookup->helper, ZK_HALO2_VALUES);
    if (is_sorted) {
        const zk_view second = zk_halo2_make(device, lookup->helper + 1, ZK_HALO2_VALUES);
        zk_queue_op(&device->cache.queue,
                    (zk_op){ZK_OP_ARRANGE, .arrange = {FIELD, first, second, tallies, table, usable}});
    } else {
        zk_queue_op(&device->cache.queue,
                    (zk_op){ZK_OP_WIDEN, .widen = {FIELD, first, tallies, sizeof(uint32_t), usable}});
    }
    zk_halo2_drop_temporaries(device);
    for (uint32_t i = lookup->helper; i <= lookup->helper + is_sorted; i++) {
        zk_halo2_blind(device, i, held_values(device, i), usable);
        zk_halo2_share(device, i, ZK_HALO2_VALUES);
    }
}

zk_status zk_halo2_prove_lookups(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_protocol *protocol = &prover->plan.protocol;
    const zk_halo2_layout *first = &protocol->first;
    const zk_halo2_argument *lookups = protocol->arguments + (prover->circuit->permuted_count > 0);
    const uint32_t count = prover->circuit->lookup_count + first->running - first->multiplicities;
    prover->plan.challenges.theta = zk_halo2_draw(&prover->writer);
    zk_status status = update_constraints(prover, err);
    if (status == ZK_OK) status = zk_halo2_round(prover, count, prove_lookup, lookups, err);
    return status == ZK_OK ? send_commitments(prover, first->sorted, first->running, err) : status;
}

/* Running columns */

/* Gives the slot of a temporary that has each usable row's fraction. */
static zk_view evaluate_fraction(zk_halo2_device *device, uint32_t column)
{
    const zk_halo2_plan *plan = &device->prover->plan;
    const zk_halo2_fraction fraction = plan->constraints.fractions[column];
    const zk_halo2_assignment both[] = {{fraction.numerator, plan->temporaries},
                                        {fraction.denominator, plan->temporaries + 1}};
    zk_halo2_assign(device, &plan->constraints.terms, both, ZK_COUNT_OF(both), ZK_HALO2_VALUES);

    const uint64_t usable = zk_halo2_usable_rows(device->prover->circuit);
    const zk_view out = held_values(device, plan->temporaries),
                  denominators = held_values(device, plan->temporaries + 1),
                  inverses = zk_halo2_make(device, plan->temporaries + 2, ZK_HALO2_VALUES);
    zk_queue_op(&device->cache.queue,
                (zk_op){ZK_OP_INVERT, .invert = {FIELD, inverses, denominators, usable}});
    zk_queue_op(&device->cache.queue,
                (zk_op){ZK_OP_VECTOR, .vector = {FIELD, ZK_VECTOR_MUL, out, out, inverses, usable, 1}});
    return out;
}

static void prove_chain(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)context;
    const zk_halo2_protocol *protocol = &device->prover->plan.protocol;
    const zk_halo2_argument *argument = &protocol->arguments[item];
    const uint32_t usable = zk_halo2_usable_rows(protocol->circuit), end = argument->first + argument->count;
    zk_scan_op scan = {FIELD, .count = usable, .is_product = argument->kind != ZK_HALO2_LOGUP};
    scan.start = scan.is_product ? fr_one() : fr_zero();
    for (uint32_t i = argument->first; i < end; i++) {
        const uint32_t polynomial = protocol->first.running + i;
        scan.in = evaluate_fraction(device, i);
        scan.out = zk_halo2_make(device, polynomial, ZK_HALO2_VALUES);
        zk_queue_op(&device->cache.queue, (zk_op){ZK_OP_SCAN, .scan = scan});
        zk_halo2_drop_temporaries(device);
        if (i + 1 < end) scan.start = end_of(device, scan.out);
        zk_halo2_blind(device, polynomial, scan.out, usable + 1);
        zk_halo2_share(device, polynomial, ZK_HALO2_VALUES);
    }
}

zk_status zk_halo2_prove_running(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_protocol *protocol = &prover->plan.protocol;
    prover->plan.challenges.beta = zk_halo2_draw(&prover->writer);
    prover->plan.challenges.gamma = zk_halo2_draw(&prover->writer);
    zk_status status = update_constraints(prover, err);
    if (status == ZK_OK) status = zk_halo2_round(prover, protocol->argument_count, prove_chain, NULL, err);
    if (status != ZK_OK) return status;
    return send_commitments(prover, protocol->first.running, protocol->first.quotient, err);
}
