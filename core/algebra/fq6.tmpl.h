/* Fq6 = Fq2[v] / (v^3 - xi). Define ZK_C as for fq2.tmpl.h, which comes first. No include guard, on purpose.
 * Costs count multiplies in Fq2. */
#include "core/algebra/names.tmpl.h"

/* c0 + c1 * v + c2 * v^2 */
typedef struct {
    FQ2_T c0, c1, c2;
} FQ6_T;

static inline FQ6_T FQ6(_add)(FQ6_T a, FQ6_T b)
{
    return (FQ6_T){FQ2(_add)(a.c0, b.c0), FQ2(_add)(a.c1, b.c1), FQ2(_add)(a.c2, b.c2)};
}

static inline FQ6_T FQ6(_sub)(FQ6_T a, FQ6_T b)
{
    return (FQ6_T){FQ2(_sub)(a.c0, b.c0), FQ2(_sub)(a.c1, b.c1), FQ2(_sub)(a.c2, b.c2)};
}

static inline FQ6_T FQ6(_neg)(FQ6_T a)
{
    return (FQ6_T){FQ2(_neg)(a.c0), FQ2(_neg)(a.c1), FQ2(_neg)(a.c2)};
}

static inline FQ6_T FQ6(_mul_by_v)(FQ6_T a)
{
    return (FQ6_T){FQ2(_mul_by_xi)(a.c2), a.c0, a.c1};
}

/* Karatsuba's a0 * b1 + a1 * b0 in one multiply, given a0 * b0 and a1 * b1. */
static inline FQ2_T FQ6(_cross_terms)(FQ2_T a0, FQ2_T a1, FQ2_T b0, FQ2_T b1, FQ2_T a0_b0, FQ2_T a1_b1)
{
    return FQ2(_sub)(FQ2(_sub)(FQ2(_mul)(FQ2(_add)(a0, a1), FQ2(_add)(b0, b1)), a0_b0), a1_b1);
}

/* 6 multiplies. */
static inline FQ6_T FQ6(_mul)(FQ6_T a, FQ6_T b)
{
    FQ2_T low = FQ2(_mul)(a.c0, b.c0), middle = FQ2(_mul)(a.c1, b.c1), high = FQ2(_mul)(a.c2, b.c2);
    return (FQ6_T){
        FQ2(_add)(FQ2(_mul_by_xi)(FQ6(_cross_terms)(a.c1, a.c2, b.c1, b.c2, middle, high)), low),
        FQ2(_add)(FQ6(_cross_terms)(a.c0, a.c1, b.c0, b.c1, low, middle), FQ2(_mul_by_xi)(high)),
        FQ2(_add)(FQ6(_cross_terms)(a.c0, a.c2, b.c0, b.c2, low, high), middle),
    };
}

/* The adjugate over the norm. Gives 0 for 0. */
static inline FQ6_T FQ6(_invert)(FQ6_T a)
{
    FQ2_T c0 = FQ2(_sub)(FQ2(_sqr)(a.c0), FQ2(_mul_by_xi)(FQ2(_mul)(a.c1, a.c2)));
    FQ2_T c1 = FQ2(_sub)(FQ2(_mul_by_xi)(FQ2(_sqr)(a.c2)), FQ2(_mul)(a.c0, a.c1));
    FQ2_T c2 = FQ2(_sub)(FQ2(_sqr)(a.c1), FQ2(_mul)(a.c0, a.c2));
    FQ2_T wrapped = FQ2(_mul_by_xi)(FQ2(_add)(FQ2(_mul)(a.c2, c1), FQ2(_mul)(a.c1, c2)));
    FQ2_T scale = FQ2(_invert)(FQ2(_add)(FQ2(_mul)(a.c0, c0), wrapped));
    return (FQ6_T){FQ2(_mul)(c0, scale), FQ2(_mul)(c1, scale), FQ2(_mul)(c2, scale)};
}

#include "core/algebra/names_end.tmpl.h"
