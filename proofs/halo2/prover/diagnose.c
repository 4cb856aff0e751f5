/* Why a proof came out false. No message quotes a value, as the witness is private. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/points.h"
#include "proofs/halo2/prover/polynomials.h"

#define NONE UINT32_MAX
#define DIGIT_BITS 16
#define KEY_DIGITS 4

static zk_error *failure_of(zk_halo2_device *device)
{
    return &device->cache.queue.failure;
}

static bool has_failed(const zk_halo2_device *device)
{
    return zk_queue_has_failed(&device->cache.queue);
}

/* The key */

/* Devices may disagree about the sum of points that are not valid, and none is then at fault. */
static zk_status check_points(const zk_halo2_prover *prover, zk_error *err)
{
    zk_bn254_g1_affine points[256], point;
    const uint64_t n = UINT64_C(1) << prover->circuit->log_n, count = zk_min(n, ZK_COUNT_OF(points));
    zk_status status = ZK_OK;
    for (uint64_t first = 0; first < n && status == ZK_OK; first += count) {
        status = zk_extent_read(points, prover->job.key->g_lagrange, first * sizeof point,
                                count * sizeof point, err);
        for (uint64_t i = 0; i < count && status == ZK_OK; i++) {
            const char *fault = zk_halo2_read_raw(&point, (const uint8_t *)&points[i]);
            if (fault)
                status = zk_fail(err, ZK_E_INPUT,
                                 "the key is damaged: g_lagrange[%" PRIu64 "] %s; export the key again",
                                 first + i, fault);
        }
    }
    return status;
}

static void check_key_column(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)context;
    const zk_halo2_vkey *vkey = device->prover->job.key->vkey;
    const zk_halo2_layout *first = &device->prover->plan.protocol.first;
    const uint32_t fixed = vkey->circuit.column_counts[ZK_HALO2_FIXED],
                   index = item < fixed ? item : item - fixed;
    const zk_bn254_g1_affine found =
        zk_halo2_commit_to(device, (item < fixed ? first->columns[ZK_HALO2_FIXED] : first->sigmas) + index);
    const zk_bn254_g1_affine *stated = item < fixed ? vkey->fixed_commitments : vkey->sigma_commitments;
    if (!has_failed(device) && memcmp(&found, &stated[index], sizeof found) != 0)
        zk_error_set(failure_of(device), ZK_E_INPUT,
                     "the key is damaged, or its params are another setup's: %s %u does not give its "
                     "commitment; export "
                     "the key again",
                     item < fixed ? "fixed column" : "sigma", index);
}

zk_status zk_halo2_check_key(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    zk_threads *threads = zk_executor_host(prover->job.executor)->threads;
    zk_threads_enter(threads);
    const zk_status status = check_points(prover, err);
    zk_threads_leave(threads);
    if (status != ZK_OK) return status;
    return zk_halo2_round(prover, circuit->column_counts[ZK_HALO2_FIXED] + circuit->permuted_count,
                          check_key_column, NULL, err);
}

/* A term's value on each row, until the next call. NULL after a failure. */
static const zk_scalar *values_of(zk_halo2_device *device, zk_term term)
{
    const zk_halo2_plan *plan = &device->prover->plan;
    zk_halo2_drop(device, plan->temporaries, ZK_HALO2_VALUES);
    zk_halo2_assign(device, &plan->constraints.terms, &(zk_halo2_assignment){term, plan->temporaries}, 1,
                    ZK_HALO2_VALUES);
    const zk_view slot = zk_halo2_make(device, plan->temporaries, ZK_HALO2_VALUES);
    zk_queue_wait(&device->cache.queue);
    return has_failed(device) ? NULL : zk_view_host(slot);
}

/* Gates */

static uint32_t first_broken_row(zk_halo2_device *device, uint32_t first_gate, uint32_t end)
{
    zk_halo2_plan *plan = &device->prover->plan;
    const zk_scalar *values =
        values_of(device, zk_halo2_constraints_fold(&plan->constraints, ZK_TERM_ZERO, first_gate, end,
                                                    plan->challenges.y));
    for (uint32_t row = 0; values && row < 1U << device->cache.shape.log_n; row++)
        if (!zk_bn254_fr_is_zero(values[row])) return row;
    return NONE;
}

static void report_gate(zk_halo2_device *device, uint32_t gate, uint32_t row)
{
    const zk_halo2_circuit *circuit = device->prover->circuit;
    size_t at = 0;
    for (uint32_t i = 0; i < gate && at < circuit->gate_names_size; i++)
        at += strlen(circuit->gate_names + at) + 1;
    const char *name = at < circuit->gate_names_size ? circuit->gate_names + at : "";
    zk_error_set(failure_of(device), ZK_E_INPUT, "gate %u%s%s%s does not hold on row %u%s", gate,
                 *name ? " (\"" : "", zk_excerpt(name, strlen(name)).text, *name ? "\")" : "", row,
                 row < zk_halo2_usable_rows(circuit) ? ""
                                                     : ", which holds random values: it lacks a selector");
}

/* A pass at a time, since those are known to fit, and then by halves. */
static void check_gates(zk_halo2_device *device)
{
    const zk_halo2_plan *plan = &device->prover->plan;
    const uint32_t count = device->prover->circuit->gate_count;
    for (uint32_t pass = 0, first = 0; first < count && !has_failed(device);
         first = plan->pass_ends[pass++]) {
        uint32_t end = (uint32_t)zk_min(plan->pass_ends[pass], count);
        if (first_broken_row(device, first, end) == NONE) continue;
        while (end - first > 1) {
            const uint32_t middle = first + (end - first) / 2;
            *(first_broken_row(device, first, middle) == NONE ? &first : &end) = middle;
        }
        const uint32_t row = first_broken_row(device, first, end);
        if (!has_failed(device)) report_gate(device, first, row);
    }
}

/* Copies and shuffles. Both say that two lists of columns have the same values, as often. */

typedef struct {
    const zk_term *terms; /* one side's and then the other's, in turn; their values look random */
    uint32_t count;
    uint64_t key;    /* the low bits of a value that one side has more often... */
    unsigned digits; /* ...as far as they are known */
    uint32_t term, row;
} comparison;

/* Gives each value that has those bits a weight, and adds or subtracts it in the balance of its next digit.
 * With no digit left, it finds the first such value. */
static void weigh_values(zk_halo2_device *device, comparison *it, uint64_t *balances)
{
    const unsigned known = it->digits * DIGIT_BITS;
    for (it->term = 0; it->term < it->count; it->term++) {
        const zk_scalar *values = values_of(device, it->terms[it->term]);
        for (it->row = 0; values && it->row < zk_halo2_usable_rows(device->prover->circuit); it->row++) {
            const uint64_t *word = values[it->row].word, weight = word[1] | 1;
            if (known > 0 && (word[0] ^ it->key) << (64 - known) != 0) continue;
            if (it->digits == KEY_DIGITS) return;
            balances[(uint16_t)(word[0] >> known)] += it->term % 2 ? -weight : weight;
        }
    }
}

/* Takes no memory of a column's size, at the price of five passes if they differ. */
static bool find_difference(zk_halo2_device *device, comparison *it)
{
    uint64_t *balances = malloc(sizeof *balances << DIGIT_BITS);
    bool differs = zk_halo2_has_memory(device, balances);
    for (; differs && it->digits < KEY_DIGITS; it->digits++) {
        memset(balances, 0, sizeof *balances << DIGIT_BITS);
        weigh_values(device, it, balances);
        uint64_t digit = 0;
        while (digit >> DIGIT_BITS == 0 && balances[digit] == 0) digit++;
        differs = digit >> DIGIT_BITS == 0;
        it->key |= digit << it->digits * DIGIT_BITS;
    }
    if (differs) weigh_values(device, it, balances);
    free(balances);
    return differs && !has_failed(device);
}

static zk_term scrambled(zk_halo2_plan *plan, zk_term value, zk_term label)
{
    zk_terms *terms = &plan->constraints.terms;
    const zk_term rest =
        zk_term_scale_add(terms, label, plan->challenges.beta, zk_term_constant(terms, plan->challenges.y));
    return zk_term_scale_add(terms, value, plan->challenges.gamma, rest);
}

static void check_copies(zk_halo2_device *device)
{
    static const char *const kinds[] = {
        [ZK_HALO2_ADVICE] = "advice", [ZK_HALO2_FIXED] = "fixed", [ZK_HALO2_INSTANCE] = "instance"};
    zk_halo2_plan *plan = &device->prover->plan;
    const zk_halo2_circuit *circuit = device->prover->circuit;
    const zk_halo2_layout *first = &plan->protocol.first;
    zk_terms *terms = &plan->constraints.terms;
    zk_term *sides = calloc(2 * (size_t)circuit->permuted_count, sizeof *sides);
    if (!zk_halo2_has_memory(device, sides)) return free(sides);
    const zk_term identity = zk_term_cell(terms, first->identity, 0);
    for (uint32_t i = 0; i < circuit->permuted_count; i++) {
        const zk_term value = plan->constraints.queries[circuit->permuted[i]];
        sides[(size_t)2 * i] = scrambled(
            plan, value, zk_term_scale_add(terms, identity, fr_pow(zk_halo2_delta(), i), ZK_TERM_ZERO));
        sides[(size_t)2 * i + 1] = scrambled(plan, value, zk_term_cell(terms, first->sigmas + i, 0));
    }
    comparison it = {sides, .count = 2 * circuit->permuted_count};
    if (find_difference(device, &it)) {
        const zk_halo2_query query = circuit->queries[circuit->permuted[it.term / 2]];
        zk_error_set(
            failure_of(device), ZK_E_INPUT,
            "a copy constraint does not hold: %s column %u, row %u differs from a cell that it is tied to",
            kinds[query.kind], query.column, it.row);
    }
    free(sides);
}

static void check_shuffle(zk_halo2_device *device, uint32_t index)
{
    zk_halo2_plan *plan = &device->prover->plan;
    const zk_halo2_grouped_pair pair = device->prover->circuit->shuffles[index];
    const zk_term sides[] = {scrambled(plan, plan->constraints.instructions[pair.input], ZK_TERM_ZERO),
                             scrambled(plan, plan->constraints.instructions[pair.table], ZK_TERM_ZERO)};
    comparison it = {sides, .count = ZK_COUNT_OF(sides)};
    if (find_difference(device, &it))
        zk_error_set(
            failure_of(device), ZK_E_INPUT,
            "shuffle %u does not hold: the two sides do not have the value of the %s side's row %u as often",
            index, it.term ? "second" : "first", it.row);
}

/* Lookups */

static void check_lookup(zk_halo2_device *device, const zk_halo2_argument *lookup)
{
    uint32_t missing[2];
    zk_halo2_drop_temporaries(device);
    zk_halo2_tally(device, lookup, missing);
    zk_halo2_drop_temporaries(device);
    if (!has_failed(device) && missing[0] != NONE)
        zk_error_set(failure_of(device), ZK_E_INPUT,
                     "lookup %u does not hold: its input on row %u is not in its table", missing[0],
                     missing[1]);
}

/* The witness */

static void check_constraints(zk_halo2_device *device, uint32_t item, const void *context)
{
    (void)item, (void)context;
    const zk_halo2_protocol *protocol = &device->prover->plan.protocol;
    check_gates(device);
    for (uint32_t i = 0; i < protocol->argument_count && !has_failed(device); i++) {
        const zk_halo2_argument *argument = &protocol->arguments[i];
        if (argument->kind == ZK_HALO2_COPIES)
            check_copies(device);
        else if (argument->kind != ZK_HALO2_SHUFFLE)
            check_lookup(device, argument);
    }
    for (uint32_t i = 0; i < protocol->circuit->shuffle_count && !has_failed(device); i++)
        check_shuffle(device, i);
}

zk_status zk_halo2_check_witness(zk_halo2_prover *prover, zk_error *err)
{
    return zk_halo2_round(prover, 1, check_constraints, NULL, err);
}
