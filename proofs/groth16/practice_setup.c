#include "proofs/groth16/practice_setup.h"

#include "core/algebra/scalar.h"
#include "proofs/known_setup.h"
#include "runtime/selftest/reference.h"

#define TRAPDOOR_SEQUENCE 1616

zk_practice_trapdoor zk_practice_trapdoor_of(zk_practice_shape shape)
{
    zk_bn254_fr drawn[4];
    for (size_t i = 0; i < ZK_COUNT_OF(drawn); i++)
        drawn[i] = zk_sample_scalar(&zk_bn254_fr_modulus, TRAPDOOR_SEQUENCE,
                                    (2 * (uint64_t)shape.log_n + shape.witness) * ZK_COUNT_OF(drawn) + i);
    return (zk_practice_trapdoor){drawn[0], drawn[1], drawn[2], drawn[3], zk_bn254_fr_neg(drawn[3])};
}

static void lagrange_at(zk_bn254_fr *out, zk_bn254_fr tau, unsigned log_n, uint64_t first, uint64_t stride,
                        uint64_t count, zk_bn254_fr scale)
{
    zk_lagrange_at(out, tau, zk_scalar_root_of_unity(log_n, &zk_bn254_fr_modulus), log_n, first, stride,
                   count, scale);
}

typedef struct {
    uint64_t first, end;
} range;

static void add_if_in(zk_bn254_fr *sums, range wires, uint64_t wire, zk_bn254_fr factor, zk_bn254_fr lagrange)
{
    if (wire < wires.first || wire >= wires.end) return;
    sums[wire - wires.first] = zk_bn254_fr_add(sums[wire - wires.first], zk_bn254_fr_mul(factor, lagrange));
}

/* Evaluates the wires' three polynomials at tau, from all the rows in which they appear, and then turns the
 * third into (beta a + alpha b + c) / divisor. */
static void evaluate_wires(zk_practice_logarithms *out, zk_practice_shape shape, range wires, range rows,
                           zk_bn254_fr divisor)
{
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(shape);
    const uint64_t count = wires.end - wires.first;
    for (uint64_t i = 0; i < count; i++) out->a[i] = out->b[i] = out->c[i] = zk_bn254_fr_zero();

    for (uint64_t index = rows.first; index < rows.end; index++) {
        const uint64_t place = (index - rows.first) % ZK_COUNT_OF(out->lagrange);
        if (place == 0)
            lagrange_at(out->lagrange, trapdoor.tau, shape.log_n, index, 1,
                        zk_min(rows.end - index, ZK_COUNT_OF(out->lagrange)), zk_bn254_fr_one());
        const zk_bn254_fr lagrange = out->lagrange[place];
        const zk_practice_row row = zk_practice_row_at(shape, index);
        for (const zk_sparse_term *term = row.terms; term < row.terms + row.term_count; term++)
            add_if_in(term->vector == 0 ? out->a : out->b, wires, term->column, term->factor, lagrange);
        if (!row.defines_a_wire) continue;
        add_if_in(out->c, wires, ZK_PRACTICE_FIRST_DEFINED + index, zk_bn254_fr_one(), lagrange);
        add_if_in(out->c, wires, 0, zk_bn254_fr_neg(row.offset), lagrange);
    }

    const zk_bn254_fr inverse = zk_bn254_fr_invert(divisor);
    for (uint64_t i = 0; i < count; i++) {
        zk_bn254_fr mixed = zk_bn254_fr_add(zk_bn254_fr_mul(trapdoor.beta, out->a[i]),
                                            zk_bn254_fr_mul(trapdoor.alpha, out->b[i]));
        out->c[i] = zk_bn254_fr_mul(zk_bn254_fr_add(mixed, out->c[i]), inverse);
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
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(shape);
    lagrange_at(out->a, trapdoor.tau, shape.log_n + 1, 2 * first + 1, 2, count,
                zk_bn254_fr_invert(trapdoor.delta));
}
