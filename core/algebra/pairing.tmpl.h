/* The optimal ate pairing, and what else a verifier needs. Define ZK_C as the curve's prefix, with its tower
 * and groups. No include guard, on purpose. The bodies are in pairing_impl.tmpl.h, glv_impl.tmpl.h and the
 * family's file.
 *
 * Everything runs in variable time, allocates nothing and is safe from any thread. */
#include "core/algebra/names.tmpl.h"

/* Whether a point of the curve, or of the twist, has order r or is infinity. */
bool G1(_in_subgroup)(G1(_affine) point);
bool G2(_in_subgroup)(G2(_affine) point);

/* The sum of factors[i] * points[i], for a few points of G1 and factors in Montgomery form. A factor of the
 * form a + b * lambda, with the endomorphism's lambda, costs only as many doublings as a and b have bits. */
G1_T G1(_mul_many)(const G1(_affine) * points, const FR_T *factors, size_t count);

static inline G1_T G1(_mul_two)(G1(_affine) a, FR_T a_factor, G1(_affine) b, FR_T b_factor)
{
    return G1(_mul_many)((G1(_affine)[]){a, b}, (FR_T[]){a_factor, b_factor}, 2);
}

/* y = slope * x + intercept, on the twist. */
typedef struct {
    FQ2_T slope, intercept;
} CURVE(_line);

/* A point of G2 as the lines that the Miller loop draws through its multiples. */
typedef struct {
    bool is_infinity;
    CURVE(_line) lines[ZK_COUNT_OF(CURVE(_loop_steps))];
} G2(_prepared);

/* Needs a point of the twist. Gives false, and nothing of use, if it is outside G2. */
bool G2(_prepare)(G2(_prepared) * out, G2(_affine) point);

/* Either point may be infinity. */
typedef struct {
    G1(_affine) g1;
    const G2(_prepared) * g2;
} CURVE(_pair);

/* The product of the pairings of any number of pairs, with one final exponentiation. As is usual, that
 * raises to a fixed multiple of (q^12 - 1) / r which is cheaper to reach, and which r does not divide. */
FQ12_T CURVE(_pairing)(const CURVE(_pair) * pairs, size_t count);

/* Whether that product is 1. */
bool CURVE(_pairing_is_one)(const CURVE(_pair) * pairs, size_t count);

/* A pair whose second point is used once, and so not worth preparing. It may be any point of the twist. */
typedef struct {
    G1(_affine) g1;
    G2(_affine) g2;
} CURVE(_fresh_pair);

/* The product over pairs of both kinds. Gives false instead if a fresh point is outside G2, which costs
 * nothing to find out. */
bool CURVE(_pairing_with_fresh)(FQ12_T *out, const CURVE(_pair) * pairs, size_t count,
                                const CURVE(_fresh_pair) * fresh, size_t fresh_count);

#include "core/algebra/names_end.tmpl.h"
