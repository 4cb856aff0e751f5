#include "proofs/groth16/practice_setup.h"

#include "core/algebra/scalar.h"
#include "proofs/groth16/zkey.h"
#include "proofs/known_setup.h"
#include "runtime/selftest/reference.h"

#define TRAPDOOR_SEQUENCE 1616

zk_practice_trapdoor zk_practice_trapdoor_of(zk_practice_shape shape)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    zk_scalar drawn[4];
    for (size_t i = 0; i < ZK_COUNT_OF(drawn); i++)
        drawn[i] = zk_sample_scalar(field, TRAPDOOR_SEQUENCE,
                                    (2 * (uint64_t)shape.log_n + shape.witness) * ZK_COUNT_OF(drawn) + i);
    return (zk_practice_trapdoor){drawn[0], drawn[1], drawn[2], drawn[3], zk_scalar_neg(drawn[3], field)};
}

static void lagrange_at(zk_scalar *out, zk_practice_shape shape, unsigned log_n, uint64_t first,
                        uint64_t stride, uint64_t count, zk_scalar scale)
{
    zk_lagrange_at(out, zk_scalar_field_of(shape.curve), zk_practice_trapdoor_of(shape).tau,
                   zk_zkey_root_of_unity(zk_curve_of(shape.curve), log_n), log_n, first, stride, count,
                   scale);
}

typedef struct {
    uint64_t first, end;
} range;

static void add_if_in(zk_scalar *sums, range wires, uint64_t wire, zk_scalar factor, zk_scalar lagrange,
                      const zk_modulus *field)
{
    if (wire < wires.first || wire >= wires.end) return;
    sums[wire - wires.first] =
        zk_scalar_add(sums[wire - wires.first], zk_scalar_mul(factor, lagrange, field), field);
}

static void add_far_terms(zk_practice_logarithms *out, zk_practice_shape shape, range wires)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    const uint64_t run = zk_min(ZK_PRACTICE_FAR_RUN, UINT64_C(1) << shape.log_n);
    for (uint64_t wire = wires.first; wire < wires.end; wire++) {
        const uint64_t index = zk_practice_far(shape, wire);
        if (wire == wires.first || wire % run == 0)
            lagrange_at(out->lagrange, shape, shape.log_n, index - index % run, 1, run, zk_scalar_one(field));
        const zk_practice_row row = zk_practice_row_at(shape, index);
        if (row.defines_a_wire)
            add_if_in(out->a, wires, wire, row.terms[ZK_PRACTICE_FAR_TERM].factor, out->lagrange[index % run],
                      field);
    }
}

/* Evaluates the wires' three polynomials at tau, from their far terms and from the rows that have their near
 * ones, and then turns the third into (beta a + alpha b + c) / divisor. */
static void evaluate_wires(zk_practice_logarithms *out, zk_practice_shape shape, range wires, range rows,
                           zk_scalar divisor)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(shape);
    const uint64_t count = wires.end - wires.first;
    for (uint64_t i = 0; i < count; i++) out->a[i] = out->b[i] = out->c[i] = (zk_scalar){{0}};

    add_far_terms(out, shape, wires);
    for (uint64_t index = rows.first; index < rows.end; index++) {
        const uint64_t place = (index - rows.first) % ZK_COUNT_OF(out->lagrange);
        if (place == 0)
            lagrange_at(out->lagrange, shape, shape.log_n, index, 1,
                        zk_min(rows.end - index, ZK_COUNT_OF(out->lagrange)), zk_scalar_one(field));
        const zk_scalar lagrange = out->lagrange[place];
        const zk_practice_row row = zk_practice_row_at(shape, index);
        for (const zk_sparse_term *term = row.terms; term < row.terms + row.term_count; term++)
            if (term != &row.terms[ZK_PRACTICE_FAR_TERM])
                add_if_in(term->vector == 0 ? out->a : out->b, wires, term->column, term->factor, lagrange,
                          field);
        if (!row.defines_a_wire) continue;
        add_if_in(out->c, wires, ZK_PRACTICE_FIRST_DEFINED + index, zk_scalar_one(field), lagrange, field);
        if (wires.first == 0)
            add_if_in(out->c, wires, 0, zk_scalar_neg(zk_practice_offset(shape, &row), field), lagrange,
                      field);
    }

    const zk_scalar inverse = zk_scalar_invert(divisor, field);
    for (uint64_t i = 0; i < count; i++) {
        zk_scalar mixed = zk_scalar_add(zk_scalar_mul(trapdoor.beta, out->a[i], field),
                                        zk_scalar_mul(trapdoor.alpha, out->b[i], field), field);
        out->c[i] = zk_scalar_mul(zk_scalar_add(mixed, out->c[i], field), inverse, field);
    }
}

void zk_practice_private_wires(zk_practice_logarithms *out, zk_practice_shape shape, uint64_t first,
                               uint64_t count)
{
    const uint64_t first_row = first - ZK_PRACTICE_FIRST_DEFINED;
    const range rows = {first_row, zk_min(first_row + count + ZK_PRACTICE_REACH, UINT64_C(1) << shape.log_n)};
    evaluate_wires(out, shape, (range){first, first + count}, rows, zk_practice_trapdoor_of(shape).delta);
}

void zk_practice_public_wires(zk_practice_logarithms *out, zk_practice_shape shape)
{
    evaluate_wires(out, shape, (range){0, ZK_PRACTICE_FIRST_DEFINED}, (range){0, UINT64_C(1) << shape.log_n},
                   zk_practice_trapdoor_of(shape).gamma);
}

/* ab - c is zero on the domain, which is the even half of the one of twice its size. */
void zk_practice_quotient(zk_practice_logarithms *out, zk_practice_shape shape, uint64_t first,
                          uint64_t count)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(shape);
    lagrange_at(out->a, shape, shape.log_n + 1, 2 * first + 1, 2, count,
                zk_scalar_invert(trapdoor.delta, field));
}
