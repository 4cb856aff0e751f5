/* Fq2 = Fq[u] / (u^2 + n), for a small n. Define ZK_C as the curve's prefix, with its field <ZK_C>_fq, the
 * struct <ZK_C>_fq2 of c0 + c1 * u, and its tower constants. No include guard, on purpose. */
#include "core/algebra/names.tmpl.h"
#include "core/algebra/words.h"

/* Multiplies by a small constant, which the compiler turns into a chain of additions. */
ZK_INLINE FQ_T FQ(_times)(FQ_T a, unsigned factor)
{
    if (factor == 0) return FQ(_zero)();
    FQ_T product = a;
    ZK_UNROLL
    for (unsigned bit = zk_bit_length(factor) - 1; bit > 0; bit--) {
        product = FQ(_twice)(product);
        if (factor >> (bit - 1) & 1) product = FQ(_add)(product, a);
    }
    return product;
}

static inline FQ2_T FQ2(_zero)(void)
{
    return (FQ2_T){FQ(_zero)(), FQ(_zero)()};
}

static inline FQ2_T FQ2(_one)(void)
{
    return (FQ2_T){FQ(_one)(), FQ(_zero)()};
}

static inline bool FQ2(_is_zero)(FQ2_T a)
{
    return FQ(_is_zero)(a.c0) && FQ(_is_zero)(a.c1);
}

static inline bool FQ2(_equal)(FQ2_T a, FQ2_T b)
{
    return FQ(_equal)(a.c0, b.c0) && FQ(_equal)(a.c1, b.c1);
}

ZK_INLINE FQ2_T FQ2(_add)(FQ2_T a, FQ2_T b)
{
    return (FQ2_T){FQ(_add)(a.c0, b.c0), FQ(_add)(a.c1, b.c1)};
}

ZK_INLINE FQ2_T FQ2(_sub)(FQ2_T a, FQ2_T b)
{
    return (FQ2_T){FQ(_sub)(a.c0, b.c0), FQ(_sub)(a.c1, b.c1)};
}

ZK_INLINE FQ2_T FQ2(_neg)(FQ2_T a)
{
    return (FQ2_T){FQ(_neg)(a.c0), FQ(_neg)(a.c1)};
}

ZK_INLINE FQ2_T FQ2(_twice)(FQ2_T a)
{
    return FQ2(_add)(a, a);
}

/* Also a^q. */
static inline FQ2_T FQ2(_conjugate)(FQ2_T a)
{
    return (FQ2_T){a.c0, FQ(_neg)(a.c1)};
}

static inline FQ2_T FQ2(_scale)(FQ2_T a, FQ_T factor)
{
    return (FQ2_T){FQ(_mul)(a.c0, factor), FQ(_mul)(a.c1, factor)};
}

/* a * b + c * d. a and c may be unreduced, up to (n + 1) q between them. */
static inline FQ_T FQ(_mul_sum)(const FQ_T *a, const FQ_T *b, const FQ_T *c, const FQ_T *d)
{
    FQ_T sum;
    zk_mod_mul_sum(sum.word, a->word, b->word, c->word, d->word, &FQ(_modulus));
    return sum;
}

/* a * u^2 as the integer n (q - a), only for sums of products. */
static inline FQ_T FQ(_unreduced_times_u_squared)(FQ_T a)
{
    zk_words_sub(a.word, FQ(_modulus).p, a.word, ZK_COUNT_OF(a.word));
    uint64_t carry = 0;
    ZK_UNROLL
    for (unsigned i = 0; i < ZK_COUNT_OF(a.word); i++)
        a.word[i] = zk_multiply_add(a.word[i], CURVE(_minus_u_squared), 0, &carry);
    return a;
}

/* Four products and two reductions are the work of Karatsuba's three multiplies, without its additions. */
static inline FQ2_T FQ2(_mul)(FQ2_T a, FQ2_T b)
{
    FQ_T wrapped = FQ(_unreduced_times_u_squared)(a.c1);
    return (FQ2_T){FQ(_mul_sum)(&a.c0, &b.c0, &wrapped, &b.c1), FQ(_mul_sum)(&a.c0, &b.c1, &a.c1, &b.c0)};
}

/* With n = 1, c0^2 - c1^2 is one product. */
static inline FQ2_T FQ2(_sqr)(FQ2_T a)
{
    FQ2_T square;
    FQ_T doubled, sum;
    zk_words_add(doubled.word, a.c1.word, a.c1.word, ZK_COUNT_OF(doubled.word));
    if (CURVE(_minus_u_squared) == 1) {
        zk_words_add(sum.word, a.c0.word, a.c1.word, ZK_COUNT_OF(sum.word));
        square.c0 = FQ(_mul)(FQ(_sub)(a.c0, a.c1), sum);
    } else {
        FQ_T wrapped = FQ(_unreduced_times_u_squared)(a.c1);
        square.c0 = FQ(_mul_sum)(&a.c0, &a.c0, &wrapped, &a.c1);
    }
    square.c1 = FQ(_mul)(a.c0, doubled);
    return square;
}

/* A factor as the matrix that multiplies by it, with an unreduced entry. */
typedef struct {
    FQ_T row[2][2];
} FQ2(_matrix);

ZK_INLINE FQ2(_matrix) FQ2(_to_matrix)(FQ2_T a)
{
    return (FQ2(_matrix)){{{a.c0, FQ(_unreduced_times_u_squared)(a.c1)}, {a.c1, a.c0}}};
}

/* a * b + c * d, in eight products and two reductions. */
ZK_INLINE FQ2_T FQ2(_mul_sum)(const FQ2(_matrix) * a, const FQ2_T *b, const FQ2(_matrix) * c, const FQ2_T *d)
{
    FQ_T sum[2];
    for (unsigned i = 0; i < 2; i++)
        zk_mod_dot_sum(sum[i].word, (const uint64_t *)a->row[i], (const uint64_t *)b,
                       (const uint64_t *)c->row[i], (const uint64_t *)d, &FQ(_modulus));
    return (FQ2_T){sum[0], sum[1]};
}

/* xi = k + u, for a small k, is neither a square nor a cube: the rest of the tower adjoins its roots. */
static inline FQ2_T FQ2(_mul_by_xi)(FQ2_T a)
{
    const unsigned k = CURVE(_xi_minus_u);
    return (FQ2_T){FQ(_sub)(FQ(_times)(a.c0, k), FQ(_times)(a.c1, CURVE(_minus_u_squared))),
                   k ? FQ(_add)(FQ(_times)(a.c1, k), a.c0) : a.c0};
}

/* a times its conjugate. */
static inline FQ_T FQ2(_norm)(FQ2_T a)
{
    FQ_T scaled = FQ(_times)(a.c1, CURVE(_minus_u_squared));
    return FQ(_mul_sum)(&a.c0, &a.c0, &scaled, &a.c1);
}

/* Gives 0 for 0. */
static inline FQ2_T FQ2(_invert)(FQ2_T a)
{
    return FQ2(_scale)(FQ2(_conjugate)(a), FQ(_invert)(FQ2(_norm)(a)));
}

#include "core/algebra/names_end.tmpl.h"
