/* The optimal ate pairing, and what else a verifier needs. Define ZK_C as the curve's prefix, with its tower
 * and groups, and ZK_CLOSING_LINES as the number of lines that its family adds after the Miller loop. No
 * include guard, on purpose. The bodies are in pairing_impl.tmpl.h, glv_impl.tmpl.h and the family's file.
 *
 * Everything runs in variable time, allocates nothing and is safe from any thread. */
#include "core/algebra/names.tmpl.h"

/* Whether a point of the curve, or of the twist, has order r or is infinity. */
bool G1(_in_subgroup)(G1(_affine) point);
bool G2(_in_subgroup)(G2(_affine) point);

/* a_factor * a + b_factor * b, for points of G1 and factors in Montgomery form. */
G1_T G1(_mul_two)(G1(_affine) a, FR_T a_factor, G1(_affine) b, FR_T b_factor);

/* y = slope * x + intercept, on the twist. */
typedef struct {
    FQ2_T slope, intercept;
} CURVE(_line);

/* A point of G2 as the lines that the Miller loop draws through its multiples. */
typedef struct {
    bool is_infinity;
    CURVE(_line) lines[CURVE(_loop_lines) + ZK_CLOSING_LINES];
} G2(_prepared);

/* Needs a point of G2. */
void G2(_prepare)(G2(_prepared) * out, G2(_affine) point);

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

#undef ZK_CLOSING_LINES
#include "core/algebra/names_end.tmpl.h"
