/* What the pairings of the BLS12 and BN families share. Define ZK_C as for pairing.tmpl.h, and follow this
 * with the family's file. No include guard, on purpose.
 *
 * G2 lies on the twist y^2 = x^3 + b / xi, which (x, y) -> (x w^2, y w^3) maps to the curve. Factors from a
 * proper subfield of Fq12 are dropped freely, as the final exponentiation sends them to 1. */
#include "core/algebra/names.tmpl.h"

#define PAIRS_PER_LOOP 4

/* The family supplies these two. The first writes its closing lines, given multiple = loop count * point.
 * The second raises an element of the cyclotomic subgroup to a multiple of (q^4 - q^2 + 1) / r. */
static void CURVE(_close_loop)(CURVE(_line) * lines, G2(_affine) multiple, G2(_affine) point);
static FQ12_T CURVE(_hard_part)(FQ12_T a);

/* psi: the curve's Frobenius map, carried to the twist. On G2 it multiplies by q. */
static G2(_affine) G2(_frobenius)(G2(_affine) point)
{
    return (G2(_affine)){FQ12(_frobenius_term)(point.x, 2), FQ12(_frobenius_term)(point.y, 3)};
}

/* Gives the line of this slope through *sum and a point at other_x, and moves *sum to their sum. */
static CURVE(_line) G2(_follow_line)(G2(_affine) * sum, FQ2_T slope, FQ2_T other_x)
{
    FQ2_T intercept = FQ2(_sub)(sum->y, FQ2(_mul)(slope, sum->x));
    sum->x = FQ2(_sub)(FQ2(_sqr)(slope), FQ2(_add)(sum->x, other_x));
    sum->y = FQ2(_neg)(FQ2(_add)(FQ2(_mul)(slope, sum->x), intercept));
    return (CURVE(_line)){slope, intercept};
}

static CURVE(_line) G2(_follow_tangent)(G2(_affine) * sum)
{
    FQ2_T xx = FQ2(_sqr)(sum->x), rise = FQ2(_add)(FQ2(_twice)(xx), xx);
    return G2(_follow_line)(sum, FQ2(_mul)(rise, FQ2(_invert)(FQ2(_twice)(sum->y))), sum->x);
}

/* The loop is far shorter than r, so its points never meet and no line is vertical. */
static CURVE(_line) G2(_follow_chord)(G2(_affine) * sum, G2(_affine) addend)
{
    FQ2_T rise = FQ2(_sub)(addend.y, sum->y), run = FQ2(_sub)(addend.x, sum->x);
    return G2(_follow_line)(sum, FQ2(_mul)(rise, FQ2(_invert)(run)), addend.x);
}

void G2(_prepare)(G2(_prepared) * out, G2(_affine) point)
{
    out->is_infinity = G2(_affine_is_infinity)(point);
    if (out->is_infinity) return;
    CURVE(_line) *line = out->lines;
    G2(_affine) sum = point;
    for (size_t i = 1; i < ZK_COUNT_OF(CURVE(_loop_digits)); i++) {
        int8_t digit = CURVE(_loop_digits)[i];
        *line++ = G2(_follow_tangent)(&sum);
        if (digit != 0) *line++ = G2(_follow_chord)(&sum, digit > 0 ? point : G2(_affine_neg)(point));
    }
    CURVE(_close_loop)(line, sum, point);
}

/* At the point (x, y) of G1 a line is worth y - slope * x * w - intercept * w^3. Divided by y, that is
 * 1 + slope * slope_factor * w + intercept * intercept_factor * w^3. */
typedef struct {
    FQ_T slope_factor, intercept_factor;
    const CURVE(_line) * lines;
} CURVE(_loop_term);

static FQ12_T CURVE(_mul_by_lines)(FQ12_T product, const CURVE(_loop_term) * terms, size_t count, size_t line)
{
    for (size_t i = 0; i < count; i++)
        product = FQ12(_mul_by_line)(product, FQ2(_scale)(terms[i].lines[line].slope, terms[i].slope_factor),
                                     FQ2(_scale)(terms[i].lines[line].intercept, terms[i].intercept_factor));
    return product;
}

/* One loop for up to PAIRS_PER_LOOP pairs, which share its squarings. */
static FQ12_T CURVE(_miller_loop)(const CURVE(_pair) * pairs, size_t pair_count)
{
    CURVE(_loop_term) terms[PAIRS_PER_LOOP];
    size_t count = 0;
    for (const CURVE(_pair) *pair = pairs; pair < pairs + pair_count; pair++) {
        if (G1(_affine_is_infinity)(pair->g1) || pair->g2->is_infinity) continue;
        FQ_T factor = FQ(_neg)(FQ(_invert)(pair->g1.y));
        terms[count++] = (CURVE(_loop_term)){FQ(_mul)(pair->g1.x, factor), factor, pair->g2->lines};
    }

    FQ12_T product = FQ12(_one)();
    size_t line = 0;
    for (size_t i = 1; i < ZK_COUNT_OF(CURVE(_loop_digits)); i++) {
        product = CURVE(_mul_by_lines)(FQ12(_sqr)(product), terms, count, line++);
        if (CURVE(_loop_digits)[i] != 0) product = CURVE(_mul_by_lines)(product, terms, count, line++);
    }
    while (line < ZK_COUNT_OF(pairs->g2->lines))
        product = CURVE(_mul_by_lines)(product, terms, count, line++);
    return product;
}

/* a^((q^6 - 1) (q^2 + 1)), which is in the cyclotomic subgroup. */
static FQ12_T CURVE(_easy_part)(FQ12_T a)
{
    FQ12_T unitary = FQ12(_mul)(FQ12(_conjugate)(a), FQ12(_invert)(a));
    return FQ12(_mul)(FQ12(_frobenius)(FQ12(_frobenius)(unitary)), unitary);
}

FQ12_T CURVE(_pairing)(const CURVE(_pair) * pairs, size_t count)
{
    FQ12_T product = FQ12(_one)();
    for (size_t first = 0; first < count; first += PAIRS_PER_LOOP)
        product =
            FQ12(_mul)(product, CURVE(_miller_loop)(pairs + first, zk_min(count - first, PAIRS_PER_LOOP)));
    return CURVE(_hard_part)(CURVE(_easy_part)(product));
}

bool CURVE(_pairing_is_one)(const CURVE(_pair) * pairs, size_t count)
{
    return FQ12(_equal)(CURVE(_pairing)(pairs, count), FQ12(_one)());
}

#undef PAIRS_PER_LOOP
#include "core/algebra/names_end.tmpl.h"
