#include "proofs/halo2/constraints.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

#define MOST_CONSTRAINTS_A_RUNNING_COLUMN 5

typedef struct {
    zk_halo2_constraints *out;
    const zk_halo2_protocol *protocol;
    const zk_halo2_challenges *challenges;
    zk_halo2_value_fn *value_at;
    const void *context;
    zk_term beta, gamma, identity;
    zk_term first_row, end_row; /* 1 there, and else 0 */
} builder;

static zk_term constant(builder *b, zk_scalar value)
{
    return zk_term_constant(&b->out->terms, value);
}

static zk_term cell(builder *b, uint32_t polynomial, int32_t rotation)
{
    return b->value_at ? constant(b, b->value_at(b->context, polynomial, rotation))
                       : zk_term_cell(&b->out->terms, polynomial, rotation);
}

static zk_term add(builder *b, zk_term left, zk_term right)
{
    return zk_term_add(&b->out->terms, left, right);
}

static zk_term sub(builder *b, zk_term left, zk_term right)
{
    return zk_term_sub(&b->out->terms, left, right);
}

static zk_term mul(builder *b, zk_term left, zk_term right)
{
    return zk_term_mul(&b->out->terms, left, right);
}

static void require_zero(builder *b, zk_term selector, zk_term value)
{
    const bool is_lower = zk_term_degree(&b->out->terms, selector) + zk_term_degree(&b->out->terms, value) <
                          b->protocol->circuit->degree;
    b->out->list[b->out->count++] =
        (zk_halo2_constraint){selector, value, is_lower ? ZK_HALO2_LOWER_DEGREE : ZK_HALO2_FULL_DEGREE};
}

static void require_zero_on_usable_rows(builder *b, zk_term value)
{
    b->out->list[b->out->count++] =
        (zk_halo2_constraint){b->out->usable_rows, value, ZK_HALO2_ON_USABLE_ROWS};
}

/* Gates */

static zk_term term_of(builder *b, zk_halo2_instruction it)
{
    const zk_term *earlier = b->out->instructions;
    switch ((zk_halo2_opcode)it.opcode) {
    case ZK_HALO2_CONSTANT:
        return constant(b, b->protocol->circuit->program.constants[it.a]);
    case ZK_HALO2_QUERY:
        return b->out->queries[it.a];
    case ZK_HALO2_CHALLENGE:
        return constant(b, b->challenges->circuits[it.a]);
    case ZK_HALO2_THETA:
        return constant(b, b->challenges->theta);
    case ZK_HALO2_NEGATE:
        return sub(b, ZK_TERM_ZERO, earlier[it.a]);
    case ZK_HALO2_ADD:
        return add(b, earlier[it.a], earlier[it.b]);
    case ZK_HALO2_SUBTRACT:
        return sub(b, earlier[it.a], earlier[it.b]);
    case ZK_HALO2_MULTIPLY:
        break;
    }
    return mul(b, earlier[it.a], earlier[it.b]);
}

static bool has_factor(const zk_halo2_circuit *circuit, uint32_t gate, uint32_t factor)
{
    if (gate >= circuit->gate_count) return false;
    const zk_halo2_instruction top = circuit->program.instructions[circuit->gates[gate]];
    return top.opcode == ZK_HALO2_MULTIPLY && (top.a == factor || top.b == factor);
}

/* Of a product's two factors, the selector is one that a neighbour has too. */
static void require_gate(builder *b, uint32_t gate)
{
    const zk_halo2_circuit *circuit = b->protocol->circuit;
    const zk_term *terms = b->out->instructions;
    const zk_halo2_instruction top = circuit->program.instructions[circuit->gates[gate]];
    if (top.opcode != ZK_HALO2_MULTIPLY)
        require_zero(b, ZK_TERM_ONE, terms[circuit->gates[gate]]);
    else if (has_factor(circuit, gate - 1, top.a) || has_factor(circuit, gate + 1, top.a))
        require_zero(b, terms[top.a], terms[top.b]);
    else
        require_zero(b, terms[top.b], terms[top.a]);
}

/* Fractions */

static void multiply_by(builder *b, zk_halo2_fraction *product, zk_term numerator, zk_term denominator)
{
    *product =
        (zk_halo2_fraction){mul(b, product->numerator, numerator), mul(b, product->denominator, denominator)};
}

/* The cell at X in permuted column i has the label delta^i X, and sigma gives the label of the next cell in
 * its cycle of copies. The product multiplies by each value with its own label, and divides by it with
 * sigma's. */
static zk_halo2_fraction copies_fraction(builder *b, zk_halo2_running_column column)
{
    zk_halo2_fraction product = {ZK_TERM_ONE, ZK_TERM_ONE};
    for (uint32_t i = column.first; i < column.first + column.count; i++) {
        const zk_term shifted = add(b, b->out->queries[b->protocol->circuit->permuted[i]], b->gamma);
        const zk_term beta_delta = mul(b, b->beta, constant(b, fr_pow(zk_halo2_delta(), i)));
        multiply_by(b, &product, add(b, shifted, mul(b, b->identity, beta_delta)),
                    add(b, shifted, mul(b, cell(b, b->protocol->first.sigmas + i, 0), b->beta)));
    }
    return product;
}

/* The product shows that the sorted columns are permutations of the input and the table. */
static zk_halo2_fraction lookup_fraction(builder *b, zk_halo2_lookup lookup, zk_term input, zk_term table)
{
    const zk_term *terms = b->out->instructions;
    zk_halo2_fraction product = {add(b, terms[lookup.input], b->beta), add(b, input, b->beta)};
    multiply_by(b, &product, add(b, terms[lookup.table], b->gamma), add(b, table, b->gamma));
    return product;
}

/* The sum of 1 / (beta + input), less multiplicity / (beta + table) in a table's first column. */
static zk_halo2_fraction logup_fraction(builder *b, zk_halo2_running_column column, uint32_t multiplicities)
{
    const zk_halo2_grouped_pair *pairs = b->protocol->circuit->logups + column.first;
    zk_halo2_fraction sum = {ZK_TERM_ZERO, ZK_TERM_ONE};
    if (pairs->grouping == ZK_HALO2_NEW_TABLE)
        sum = (zk_halo2_fraction){sub(b, ZK_TERM_ZERO, cell(b, multiplicities, 0)),
                                  add(b, b->out->instructions[pairs->table], b->beta)};
    for (uint32_t i = 0; i < column.count; i++) {
        const zk_term shifted = add(b, b->out->instructions[pairs[i].input], b->beta);
        sum = (zk_halo2_fraction){add(b, mul(b, sum.numerator, shifted), sum.denominator),
                                  mul(b, sum.denominator, shifted)};
    }
    return sum;
}

/* Each shuffle of a group is shifted by its own power of beta. */
static zk_halo2_fraction shuffle_fraction(builder *b, zk_halo2_running_column column)
{
    const zk_halo2_grouped_pair *pairs = b->protocol->circuit->shuffles + column.first;
    const zk_term *terms = b->out->instructions;
    zk_halo2_fraction product = {ZK_TERM_ONE, ZK_TERM_ONE};
    zk_term shift = b->beta;
    for (uint32_t i = 0; i < column.count; i++, shift = mul(b, shift, b->beta))
        multiply_by(b, &product, add(b, terms[pairs[i].input], shift), add(b, terms[pairs[i].table], shift));
    return product;
}

/* Arguments */

static zk_term running(builder *b, uint32_t column, int32_t rotation)
{
    return cell(b, b->protocol->first.running + column, rotation);
}

/* A sum goes from 0 to 0. A product goes from 1 to 1, or to 0, so that a factor which happens to be 0 gives
 * nothing away. */
static void require_ends(builder *b, const zk_halo2_argument *argument)
{
    const zk_term start = running(b, argument->first, 0),
                  end = running(b, argument->first + argument->count - 1, 0);
    const bool is_sum = argument->kind == ZK_HALO2_LOGUP;
    require_zero(b, b->first_row, is_sum ? start : sub(b, ZK_TERM_ONE, start));
    require_zero(b, b->end_row, is_sum ? end : sub(b, mul(b, end, end), end));
}

static void require_links(builder *b, const zk_halo2_argument *argument)
{
    const int32_t end = zk_halo2_end_rotation(b->protocol->circuit);
    for (uint32_t i = argument->first + 1; i < argument->first + argument->count; i++)
        require_zero(b, b->first_row, sub(b, running(b, i, 0), running(b, i - 1, end)));
}

static void require_step(builder *b, uint32_t column, zk_halo2_fraction gain, bool is_sum)
{
    b->out->fractions[column] = gain;
    const zk_term here = running(b, column, 0), next = running(b, column, 1);
    require_zero_on_usable_rows(
        b, is_sum ? sub(b, mul(b, sub(b, next, here), gain.denominator), gain.numerator)
                  : sub(b, mul(b, next, gain.denominator), mul(b, here, gain.numerator)));
}

/* Each sorted input equals the sorted table beside it or, after the first row, the input above it. */
static void require_sorted_lookup(builder *b, const zk_halo2_argument *argument)
{
    const zk_halo2_lookup lookup = b->protocol->circuit->lookups[b->protocol->running[argument->first].first];
    const zk_term input = cell(b, argument->helper, 0), table = cell(b, argument->helper + 1, 0);
    require_step(b, argument->first, lookup_fraction(b, lookup, input, table), false);
    const zk_term difference = sub(b, input, table);
    require_zero(b, b->first_row, difference);
    require_zero_on_usable_rows(b, mul(b, difference, sub(b, input, cell(b, argument->helper, -1))));
}

static void require_argument(builder *b, const zk_halo2_argument *argument)
{
    require_ends(b, argument);
    if (argument->kind == ZK_HALO2_COPIES) require_links(b, argument);
    for (uint32_t i = argument->first; i < argument->first + argument->count; i++) {
        const zk_halo2_running_column column = b->protocol->running[i];
        switch (argument->kind) {
        case ZK_HALO2_COPIES:
            require_step(b, i, copies_fraction(b, column), false);
            break;
        case ZK_HALO2_SORTED_LOOKUP:
            require_sorted_lookup(b, argument);
            break;
        case ZK_HALO2_LOGUP:
            require_step(b, i, logup_fraction(b, column, argument->helper), true);
            if (i == argument->first) require_links(b, argument);
            break;
        case ZK_HALO2_SHUFFLE:
            require_step(b, i, shuffle_fraction(b, column), false);
            break;
        }
    }
}

/* The whole */

zk_status zk_halo2_constraints_build(zk_halo2_constraints *out, const zk_halo2_protocol *protocol,
                                     const zk_halo2_challenges *challenges, zk_halo2_value_fn *value_at,
                                     const void *context, zk_error *err)
{
    const zk_halo2_circuit *circuit = protocol->circuit;
    zk_halo2_constraints_free(out);
    out->queries = calloc(circuit->query_count + 1, sizeof *out->queries);
    out->instructions = calloc(circuit->program.instruction_count + 1, sizeof *out->instructions);
    out->fractions = calloc(protocol->running_count + 1, sizeof *out->fractions);
    out->list = calloc(circuit->gate_count + MOST_CONSTRAINTS_A_RUNNING_COLUMN * protocol->running_count + 1,
                       sizeof *out->list);
    if (!out->queries || !out->instructions || !out->fractions || !out->list)
        return zk_fail(err, ZK_E_NOMEM, "out of memory for a circuit's constraints");

    builder b = {out, protocol, challenges, value_at, .context = context};
    const int32_t from_end = -zk_halo2_end_rotation(circuit);
    b.beta = constant(&b, challenges->beta);
    b.gamma = constant(&b, challenges->gamma);
    b.identity = cell(&b, protocol->first.identity, 0);
    b.first_row = cell(&b, protocol->first.first_row, 0);
    b.end_row = cell(&b, protocol->first.first_row, from_end);
    out->usable_rows = sub(&b, ZK_TERM_ONE, b.end_row);
    for (int32_t rotation = 1; rotation < from_end; rotation++)
        out->usable_rows = sub(&b, out->usable_rows, cell(&b, protocol->first.first_row, rotation));

    for (uint32_t i = 0; i < circuit->query_count; i++)
        out->queries[i] =
            cell(&b, zk_halo2_queried(protocol, circuit->queries[i]), circuit->queries[i].rotation);
    for (uint32_t i = 0; i < circuit->program.instruction_count; i++)
        out->instructions[i] = term_of(&b, circuit->program.instructions[i]);
    for (uint32_t i = 0; i < circuit->gate_count; i++) require_gate(&b, i);
    for (uint32_t i = 0; i < protocol->argument_count; i++) require_argument(&b, &protocol->arguments[i]);
    return zk_terms_check(&out->terms, err);
}

/* A run of constraints with one selector is multiplied by it once. */
static zk_term fold(zk_halo2_constraints *constraints, zk_halo2_constraint_kind kind, bool omits_selectors,
                    zk_term sum, uint32_t first, uint32_t end, zk_scalar y)
{
    zk_terms *terms = &constraints->terms;
    const zk_halo2_constraint *list = constraints->list;
    zk_term run = ZK_TERM_ZERO;
    for (uint32_t i = first, previous = first, next; i < end; previous = i, i = next) {
        for (next = i + 1; next < end && list[next].kind != kind;) next++;
        if (list[i].kind != kind) continue;
        run = zk_term_scale_add(terms, run, fr_pow(y, i - previous), list[i].value);
        if (next < end && list[next].selector == list[i].selector) continue;
        sum = zk_term_scale_add(terms, omits_selectors ? run : zk_term_mul(terms, run, list[i].selector),
                                fr_pow(y, constraints->count - 1 - i), sum);
        run = ZK_TERM_ZERO;
    }
    return sum;
}

zk_term zk_halo2_constraints_fold(zk_halo2_constraints *constraints, zk_term sum, uint32_t first,
                                  uint32_t end, zk_scalar y)
{
    for (zk_halo2_constraint_kind kind = 0; kind < ZK_HALO2_CONSTRAINT_KINDS; kind++)
        sum = fold(constraints, kind, false, sum, first, end, y);
    return sum;
}

zk_term zk_halo2_constraints_fold_kind(zk_halo2_constraints *constraints, zk_halo2_constraint_kind kind,
                                       zk_term sum, uint32_t first, uint32_t end, zk_scalar y)
{
    return fold(constraints, kind, kind == ZK_HALO2_ON_USABLE_ROWS, sum, first, end, y);
}

void zk_halo2_constraints_free(zk_halo2_constraints *constraints)
{
    zk_terms_free(&constraints->terms);
    free(constraints->queries);
    free(constraints->instructions);
    free(constraints->fractions);
    free(constraints->list);
    *constraints = (zk_halo2_constraints){0};
}
