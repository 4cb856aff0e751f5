#include "proofs/halo2/constraints.h"

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

static zk_scalar domain_vanishing(const zk_halo2_circuit *circuit, zk_scalar point)
{
    return fr_sub(fr_pow(point, (uint64_t)1 << circuit->log_n), fr_one());
}

/* At the point, the polynomial that has these integers, or else ones, from row `first` on, and 0 on all other
 * rows. Row i's Lagrange polynomial is (point^n - 1) / n * omega^i / (point - omega^i). The terms are added
 * as fractions, so that there is one inversion. */
static zk_scalar interpolate(const zk_halo2_circuit *circuit, uint32_t first, const zk_scalar *integers,
                             size_t count, zk_scalar point)
{
    const zk_scalar omega = zk_halo2_root(circuit->log_n);
    zk_scalar root = fr_pow(omega, first), numerator = fr_zero(), denominator = fr_one();
    for (size_t i = 0; i < count; i++, root = fr_mul(root, omega)) {
        const zk_scalar term = integers ? fr_mul(zk_bn254_fr_from_integer(integers[i]), root) : root;
        const zk_scalar distance = fr_sub(point, root);
        numerator = fr_add(fr_mul(numerator, distance), fr_mul(term, denominator));
        denominator = fr_mul(denominator, distance);
    }
    denominator = fr_mul(denominator, zk_bn254_fr_from_u64((uint64_t)1 << circuit->log_n));
    return fr_mul(fr_mul(numerator, domain_vanishing(circuit, point)), fr_invert(denominator));
}

zk_scalar zk_halo2_instance_at(const zk_halo2_circuit *circuit, zk_halo2_instance_column column,
                               zk_scalar point)
{
    return interpolate(circuit, 0, column.values, column.count, point);
}

/* The constraints so far, as a polynomial in y with the first of them highest. */
typedef struct {
    zk_scalar sum, y;
    zk_scalar every_row, first_row, end_row, usable_rows; /* polynomials that are 1 there and else 0, at x */
} folder;

static void require_equal(folder *fold, zk_scalar rows, zk_scalar a, zk_scalar b)
{
    fold->sum = fr_add(fr_mul(fold->sum, fold->y), fr_mul(rows, fr_sub(a, b)));
}

/* It may end at 0 too, so that a factor which happens to be 0 gives nothing away. */
static void require_unit_ends(folder *fold, zk_scalar start, zk_scalar end)
{
    require_equal(fold, fold->first_row, fr_one(), start);
    require_equal(fold, fold->end_row, fr_mul(end, end), end);
}

/* The cell at x in permuted column i has the label delta^i x, and sigma gives the label of the next cell in
 * its cycle of copies. The products multiply by each value with its own label, and divide by it with sigma's.
 */
static void fold_permutation(folder *fold, const zk_halo2_circuit *circuit, const zk_halo2_evaluations *at)
{
    const uint32_t count = zk_halo2_product_count(circuit), width = zk_halo2_columns_per_product(circuit);
    if (count == 0) return;
    require_unit_ends(fold, at->products[0].here, at->products[count - 1].here);
    for (uint32_t i = 1; i < count; i++)
        require_equal(fold, fold->first_row, at->products[i].here, at->products[i - 1].end);

    const zk_scalar delta = zk_halo2_delta();
    zk_scalar beta_label = fr_mul(at->beta, at->x);
    for (uint32_t i = 0, column = 0; i < count; i++) {
        zk_scalar after = at->products[i].next, before = at->products[i].here;
        for (; column < (i + 1) * width && column < circuit->permuted_count; column++) {
            const zk_scalar shifted = fr_add(at->queries[circuit->permuted[column]], at->gamma);
            after = fr_mul(after, fr_add(shifted, fr_mul(at->beta, at->sigmas[column])));
            before = fr_mul(before, fr_add(shifted, beta_label));
            beta_label = fr_mul(beta_label, delta);
        }
        require_equal(fold, fold->usable_rows, after, before);
    }
}

static zk_scalar lookup_factor(zk_scalar input, zk_scalar table, const zk_halo2_evaluations *at)
{
    return fr_mul(fr_add(input, at->beta), fr_add(table, at->gamma));
}

/* The product shows that the sorted columns are permutations of the input and the table. Each sorted input
 * then equals the sorted table beside it or, after the first row, the input above it. */
static void fold_lookup(folder *fold, zk_scalar input, zk_scalar table, const zk_halo2_lookup_values *sorted,
                        const zk_halo2_evaluations *at)
{
    require_unit_ends(fold, sorted->product.here, sorted->product.here);
    require_equal(fold, fold->usable_rows,
                  fr_mul(sorted->product.next, lookup_factor(sorted->input, sorted->table, at)),
                  fr_mul(sorted->product.here, lookup_factor(input, table, at)));
    require_equal(fold, fold->first_row, sorted->input, sorted->table);
    const zk_scalar differences =
        fr_mul(fr_sub(sorted->input, sorted->table), fr_sub(sorted->input, sorted->previous_input));
    require_equal(fold, fold->usable_rows, differences, fr_zero());
}

zk_scalar zk_halo2_quotient_at(const zk_halo2_circuit *circuit, const zk_halo2_evaluations *at,
                               zk_scalar *scratch)
{
    const uint32_t end = zk_halo2_usable_rows(circuit);
    folder fold = {
        .y = at->y,
        .every_row = fr_one(),
        .first_row = interpolate(circuit, 0, NULL, 1, at->x),
        .end_row = interpolate(circuit, end, NULL, 1, at->x),
        .usable_rows = fr_sub(fr_one(), interpolate(circuit, end, NULL, circuit->blinding_rows + 1, at->x)),
    };
    zk_halo2_program_evaluate(scratch, &circuit->program, at->queries, at->challenges, at->theta);
    for (uint32_t i = 0; i < circuit->gate_count; i++)
        require_equal(&fold, fold.every_row, scratch[circuit->gates[i]], fr_zero());
    fold_permutation(&fold, circuit, at);
    for (uint32_t i = 0; i < circuit->lookup_count; i++) {
        const zk_halo2_lookup lookup = circuit->lookups[i];
        fold_lookup(&fold, scratch[lookup.input], scratch[lookup.table], &at->lookups[i], at);
    }
    return fr_mul(fold.sum, fr_invert(domain_vanishing(circuit, at->x)));
}
