/* What is particular to the BN family, whose positive seed x gives r = q - 6 x^2 and a trace of 6 x^2 + 1.
 * Define ZK_C as for pairing_impl.tmpl.h, which comes first. No include guard, on purpose. */
#include "core/algebra/names.tmpl.h"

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

#include "core/algebra/names_end.tmpl.h"
