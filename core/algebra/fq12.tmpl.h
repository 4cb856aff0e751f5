/* Fq12 = Fq6[w] / (w^2 - v), so w^6 = xi. Define ZK_C as for fq6.tmpl.h, which comes first. No include
 * guard, on purpose. Costs count multiplies in Fq2. */
#include <string.h>

#include "core/algebra/names.tmpl.h"

/* c0 + c1 * w: c0 holds the coefficients of 1, w^2 and w^4, and c1 those of w, w^3 and w^5. */
typedef struct {
    FQ6_T c0, c1;
} FQ12_T;

static inline FQ12_T FQ12(_one)(void)
{
    return (FQ12_T){.c0.c0 = FQ2(_one)()};
}

static inline bool FQ12(_equal)(FQ12_T a, FQ12_T b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Also a^(q^6), and in the cyclotomic subgroup the inverse. */
static inline FQ12_T FQ12(_conjugate)(FQ12_T a)
{
    return (FQ12_T){a.c0, FQ6(_neg)(a.c1)};
}

/* 18 multiplies. */
static inline FQ12_T FQ12(_mul)(FQ12_T a, FQ12_T b)
{
    FQ6_T low = FQ6(_mul)(a.c0, b.c0), high = FQ6(_mul)(a.c1, b.c1);
    FQ6_T whole = FQ6(_mul)(FQ6(_add)(a.c0, a.c1), FQ6(_add)(b.c0, b.c1));
    return (FQ12_T){FQ6(_add)(low, FQ6(_mul_by_v)(high)), FQ6(_sub)(FQ6(_sub)(whole, low), high)};
}

/* 12 multiplies, as c0^2 + v c1^2 = (c0 + c1) (c0 + v c1) - (1 + v) c0 c1. */
static inline FQ12_T FQ12(_sqr)(FQ12_T a)
{
    FQ6_T cross = FQ6(_mul)(a.c0, a.c1);
    FQ6_T mixed = FQ6(_mul)(FQ6(_add)(a.c0, a.c1), FQ6(_add)(a.c0, FQ6(_mul_by_v)(a.c1)));
    return (FQ12_T){FQ6(_sub)(FQ6(_sub)(mixed, cross), FQ6(_mul_by_v)(cross)), FQ6(_add)(cross, cross)};
}

/* The coefficient of w^(i % 6). */
ZK_INLINE FQ2_T *FQ12(_coefficient)(FQ12_T *a, unsigned i)
{
    FQ2_T *const powers[] = {&a->c0.c0, &a->c1.c0, &a->c0.c1, &a->c1.c1, &a->c0.c2, &a->c1.c2};
    return powers[i % 6];
}

/* a times a line's value, which is 1 + b1 * w + b3 * w^3, or with a twist of type M xi + b1 * w^5 + b3 * w^3.
 * Its 12 multiplies share their reductions in pairs, which beats Karatsuba's 10 with their additions. */
static inline FQ12_T FQ12(_mul_by_line)(FQ12_T a, FQ2_T b1, FQ2_T b3)
{
    const FQ2(_matrix) m1 = FQ2(_to_matrix)(b1), xi_m1 = FQ2(_to_matrix)(FQ2(_mul_by_xi)(b1));
    const FQ2(_matrix) m3 = FQ2(_to_matrix)(b3), xi_m3 = FQ2(_to_matrix)(FQ2(_mul_by_xi)(b3));
    const unsigned power = CURVE(_twist_is_m_type) ? 5 : 1; /* of w, beside b1 */
    FQ12_T product;
    ZK_UNROLL
    for (unsigned i = 0; i < 6; i++) {
        const FQ2_T *same = FQ12(_coefficient)(&a, i);
        const FQ2_T others = FQ2(_mul_sum)(i < power ? &xi_m1 : &m1, FQ12(_coefficient)(&a, i + 6 - power),
                                           i < 3 ? &xi_m3 : &m3, FQ12(_coefficient)(&a, i + 3));
        *FQ12(_coefficient)(&product, i) =
            FQ2(_add)(CURVE(_twist_is_m_type) ? FQ2(_mul_by_xi)(*same) : *same, others);
    }
    return product;
}

/* Gives 0 for 0. */
static inline FQ12_T FQ12(_invert)(FQ12_T a)
{
    FQ6_T scale = FQ6(_invert)(FQ6(_sub)(FQ6(_mul)(a.c0, a.c0), FQ6(_mul_by_v)(FQ6(_mul)(a.c1, a.c1))));
    return FQ12(_conjugate)((FQ12_T){FQ6(_mul)(a.c0, scale), FQ6(_mul)(a.c1, scale)});
}

/* The coefficient of w^i in (a * w^i)^q. */
static inline FQ2_T FQ12(_frobenius_term)(FQ2_T a, unsigned i)
{
    return FQ2(_mul)(FQ2(_conjugate)(a), CURVE(_frobenius)[i]);
}

/* a^q, in 5 multiplies. */
static inline FQ12_T FQ12(_frobenius)(FQ12_T a)
{
    return (FQ12_T){
        {FQ2(_conjugate)(a.c0.c0), FQ12(_frobenius_term)(a.c0.c1, 2), FQ12(_frobenius_term)(a.c0.c2, 4)},
        {FQ12(_frobenius_term)(a.c1.c0, 1), FQ12(_frobenius_term)(a.c1.c1, 3),
         FQ12(_frobenius_term)(a.c1.c2, 5)},
    };
}

/* The cyclotomic subgroup, of order q^4 - q^2 + 1, is where the final exponentiation does most of its work.
 */

/* low + high * s, with s = w^3 and so s^2 = xi. */
typedef struct {
    FQ2_T low, high;
} FQ12(_quartic);

static inline FQ12(_quartic) FQ12(_quartic_sqr)(FQ2_T low, FQ2_T high)
{
    FQ2_T low_squared = FQ2(_sqr)(low), high_squared = FQ2(_sqr)(high);
    return (FQ12(_quartic)){FQ2(_add)(low_squared, FQ2(_mul_by_xi)(high_squared)),
                            FQ2(_sub)(FQ2(_sqr)(FQ2(_add)(low, high)), FQ2(_add)(low_squared, high_squared))};
}

static inline FQ2_T FQ12(_thrice_minus_twice)(FQ2_T a, FQ2_T b)
{
    return FQ2(_add)(FQ2(_twice)(FQ2(_sub)(a, b)), a);
}

static inline FQ2_T FQ12(_thrice_plus_twice)(FQ2_T a, FQ2_T b)
{
    return FQ2(_add)(FQ2(_twice)(FQ2(_add)(a, b)), a);
}

/* 9 squares (Granger and Scott, 2010). Over Fq2[s], with ' for the conjugate, A + B w + C w^2 squares to
 *     (3 A^2 - 2 A') + (3 s C^2 + 2 B') w + (3 B^2 - 2 C') w^2 */
static inline FQ12_T FQ12(_cyclotomic_sqr)(FQ12_T a)
{
    FQ12(_quartic) aa = FQ12(_quartic_sqr)(a.c0.c0, a.c1.c1);
    FQ12(_quartic) bb = FQ12(_quartic_sqr)(a.c1.c0, a.c0.c2);
    FQ12(_quartic) cc = FQ12(_quartic_sqr)(a.c0.c1, a.c1.c2);
    return (FQ12_T){
        .c0.c0 = FQ12(_thrice_minus_twice)(aa.low, a.c0.c0),
        .c1.c1 = FQ12(_thrice_plus_twice)(aa.high, a.c1.c1),
        .c1.c0 = FQ12(_thrice_plus_twice)(FQ2(_mul_by_xi)(cc.high), a.c1.c0),
        .c0.c2 = FQ12(_thrice_minus_twice)(cc.low, a.c0.c2),
        .c0.c1 = FQ12(_thrice_minus_twice)(bb.low, a.c0.c1),
        .c1.c2 = FQ12(_thrice_plus_twice)(bb.high, a.c1.c2),
    };
}

/* a^seed, in the cyclotomic subgroup. */
static inline FQ12_T FQ12(_pow_seed)(FQ12_T a)
{
    FQ12_T odd_powers[CURVE(_largest_seed_digit) / 2 + 1] = {a};
    if (ZK_COUNT_OF(odd_powers) > 1) a = FQ12(_cyclotomic_sqr)(a);
    for (size_t i = 1; i < ZK_COUNT_OF(odd_powers); i++) odd_powers[i] = FQ12(_mul)(odd_powers[i - 1], a);

    const int8_t *digits = CURVE(_seed_digits);
    FQ12_T power = odd_powers[digits[0] / 2];
    for (size_t i = 1; i < ZK_COUNT_OF(CURVE(_seed_digits)); i++) {
        power = FQ12(_cyclotomic_sqr)(power);
        if (digits[i] > 0) power = FQ12(_mul)(power, odd_powers[digits[i] / 2]);
        if (digits[i] < 0) power = FQ12(_mul)(power, FQ12(_conjugate)(odd_powers[-digits[i] / 2]));
    }
    return CURVE(_seed_is_negative) ? FQ12(_conjugate)(power) : power;
}

#include "core/algebra/names_end.tmpl.h"
