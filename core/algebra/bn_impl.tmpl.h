/* What is particular to the BN family, whose positive seed x gives r = q - 6 x^2 and a trace of 6 x^2 + 1.
 * Define ZK_C as for pairing_impl.tmpl.h, which comes first. No include guard, on purpose. */
#include "core/algebra/names.tmpl.h"

/* The loop count is 6 x + 2, and 6 x + 2 + q - q^2 + q^3 = 0 mod r. The line of the last term is vertical. */
static void CURVE(_close_loop)(CURVE(_line) * lines, G2(_affine) multiple, G2(_affine) point)
{
    G2(_affine) times_q = G2(_frobenius)(point);
    lines[0] = G2(_follow_chord)(&multiple, times_q);
    lines[1] = G2(_follow_chord)(&multiple, G2(_affine_neg)(G2(_frobenius)(times_q)));
}

/* With k = 12 x^3 + 6 x^2 + 6 x (Fuentes-Castaneda, Knapp and Rodriguez-Henriquez, 2011):
 *     2 x (6 x^2 + 3 x + 1) (q^4 - q^2 + 1) / r = (k + 6 x^2 + 1) + (k - 2 x) q + k q^2 + (k - 2 x - 1) q^3
 */
static FQ12_T CURVE(_hard_part)(FQ12_T a)
{
    FQ12_T to_2x = FQ12(_cyclotomic_sqr)(FQ12(_pow_seed)(a));
    FQ12_T to_6x = FQ12(_mul)(FQ12(_cyclotomic_sqr)(to_2x), to_2x);
    FQ12_T to_6xx = FQ12(_pow_seed)(to_6x);
    FQ12_T to_12xxx = FQ12(_pow_seed)(FQ12(_cyclotomic_sqr)(to_6xx));

    FQ12_T terms[4]; /* by power of q */
    terms[2] = FQ12(_mul)(FQ12(_mul)(to_12xxx, to_6xx), to_6x);
    terms[0] = FQ12(_mul)(FQ12(_mul)(terms[2], to_6xx), a);
    terms[1] = FQ12(_mul)(terms[2], FQ12(_conjugate)(to_2x));
    terms[3] = FQ12(_mul)(terms[1], FQ12(_conjugate)(a));

    FQ12_T power = terms[3];
    for (unsigned i = 3; i-- > 0;) power = FQ12(_mul)(FQ12(_frobenius)(power), terms[i]);
    return power;
}

/* The curve has r points. */
bool G1(_in_subgroup)(G1(_affine) point)
{
    (void)point;
    return true;
}

/* On G2 psi multiplies by 6 x^2. As psi^2 - (6 x^2 + 1) psi + q = 0, any such point is killed by q - 6 x^2.
 */
bool G2(_in_subgroup)(G2(_affine) point)
{
    uint64_t factor[2] = {0}, seed = CURVE(_seed);
    factor[0] = zk_multiply_add(2 * seed, 3 * seed, 0, &factor[1]); /* the seed is below 2^64 / 3 */
    G2_T multiple = G2(_mul)(point, factor, ZK_COUNT_OF(factor));
    return G2(_is_infinity)(G2(_add_affine)(multiple, G2(_affine_neg)(G2(_frobenius)(point))));
}

#include "core/algebra/names_end.tmpl.h"
