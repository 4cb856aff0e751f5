/* What is particular to the BLS12 family, whose seed x gives r = x^4 - x^2 + 1 and a trace of
 * x + 1. Define ZK_C as for pairing_impl.tmpl.h, which comes first. No include guard, on purpose. */
#include "core/algebra/names.tmpl.h"

static FQ12_T FQ12(_pow_seed_minus_one)(FQ12_T a)
{
    return FQ12(_mul)(FQ12(_pow_seed)(a), FQ12(_conjugate)(a));
}

/* 3 (q^4 - q^2 + 1) / r = (x - 1)^2 (x + q) (x^2 + q^2 - 1) + 3 (Hayashida, Hayasaka and Teruya, 2020). */
static FQ12_T CURVE(_hard_part)(FQ12_T a)
{
    FQ12_T first = FQ12(_pow_seed_minus_one)(FQ12(_pow_seed_minus_one)(a));
    FQ12_T second = FQ12(_mul)(FQ12(_pow_seed)(first), FQ12(_frobenius)(first));
    FQ12_T rest = FQ12(_mul)(FQ12(_frobenius)(FQ12(_frobenius)(second)), FQ12(_conjugate)(second));
    FQ12_T third = FQ12(_mul)(FQ12(_pow_seed)(FQ12(_pow_seed)(second)), rest);
    return FQ12(_mul)(third, FQ12(_mul)(FQ12(_cyclotomic_sqr)(a), a));
}

/* On G1 the endomorphism phi multiplies by lambda = x^2 - 1. It does so nowhere else, since
 * phi^2 + phi + 1 = 0 on the whole curve and lambda^2 + lambda + 1 is r itself. */
bool G1(_in_subgroup)(G1(_affine) point)
{
    const uint64_t *seed = &CURVE(_seed_magnitude);
    G1_T difference = G1(_mul)(G1(_to_affine)(G1(_mul)(point, seed, 1)), seed, 1);
    difference = G1(_add_affine)(difference, G1(_affine_neg)(point));
    return G1(_is_infinity)(G1(_add_affine)(difference, G1(_affine_neg)(G1(_times_lambda)(point))));
}

#include "core/algebra/names_end.tmpl.h"
