/* What the pairings of the BLS12 and BN families share. Define ZK_C as for pairing.tmpl.h, and follow this
 * with the family's file. No include guard, on purpose.
 *
 * G2 lies on the twist y^2 = x^3 + b / t^6, which (x, y) -> (x t^2, y t^3) maps to the curve. t is w for a
 * twist of type D, and 1 / w for type M. Factors from a proper subfield of Fq12 are dropped or added freely,
 * as the final exponentiation sends them to 1. */
#include <stdlib.h>

#include "core/algebra/names.tmpl.h"

#define PAIRS_PER_LOOP 32 /* of each kind; more would save little, and take more of the stack */
#define STEPS ZK_COUNT_OF(CURVE(_loop_steps))

/* The family supplies this. It raises an element of the cyclotomic subgroup to a multiple of
 * (q^4 - q^2 + 1) / r. */
static FQ12_T CURVE(_hard_part)(FQ12_T a);

/* phi. On G1 it multiplies by the endomorphism's lambda. */
static G1(_affine) G1(_times_lambda)(G1(_affine) point)
{
    FQ_T beta;
    memcpy(&beta, G1(_endomorphism).beta, sizeof beta);
    return (G1(_affine)){FQ(_mul)(point.x, beta), point.y};
}

/* psi: the curve's Frobenius map, carried to the twist. On G2 it multiplies by q. */
static G2(_affine) G2(_frobenius)(G2(_affine) point)
{
    return (G2(_affine)){FQ2(_mul)(FQ2(_conjugate)(point.x), CURVE(_psi)[0]),
                         FQ2(_mul)(FQ2(_conjugate)(point.y), CURVE(_psi)[1])};
}

/* The Miller loop walks a sum from a finite point Q of the twist. A step of 0 doubles the sum, along its
 * tangent. A step of +-(k + 1) adds +-psi^k(Q), along their chord. The walk arrives at the point that
 * loop_end names in the same way if Q is in G2, and for no other Q, as scripts/gen-constants proves. */
typedef struct {
    G2(_affine) start, sum;
    CURVE(_line) line; /* of the last step */
} G2(_walk);

static G2(_affine) G2(_addend)(G2(_affine) start, int step)
{
    for (int k = 1; k < abs(step); k++) start = G2(_frobenius)(start);
    return step < 0 ? G2(_affine_neg)(start) : start;
}

/* Takes one step of up to PAIRS_PER_LOOP walks, whose slopes share one inversion. Gives false if a run is
 * zero, which it never is in G2. */
static bool G2(_take_step)(G2(_walk) * walks, size_t count, int step)
{
    struct {
        FQ2_T scaled_rise, other_x; /* the slope is scaled_rise / norm */
        FQ_T norm, earlier_norms;
    } slopes[PAIRS_PER_LOOP];
    if (count == 0) return true;
    FQ_T all_norms = FQ(_one)();
    for (size_t i = 0; i < count; i++) {
        const G2(_affine) *sum = &walks[i].sum, other = step ? G2(_addend)(walks[i].start, step) : *sum;
        FQ2_T rise = step ? FQ2(_sub)(other.y, sum->y) : FQ2(_sqr)(sum->x);
        FQ2_T run = step ? FQ2(_sub)(other.x, sum->x) : FQ2(_twice)(sum->y);
        if (!step) rise = FQ2(_add)(FQ2(_twice)(rise), rise);
        slopes[i].scaled_rise = FQ2(_mul)(rise, FQ2(_conjugate)(run));
        slopes[i].other_x = other.x;
        slopes[i].norm = FQ2(_norm)(run);
        slopes[i].earlier_norms = all_norms;
        all_norms = i ? FQ(_mul)(all_norms, slopes[i].norm) : slopes[i].norm;
    }
    if (FQ(_is_zero)(all_norms)) return false;

    FQ_T inverse = FQ(_invert)(all_norms);
    for (size_t i = count; i-- > 0;) {
        G2(_affine) *sum = &walks[i].sum;
        FQ2_T slope =
            FQ2(_scale)(slopes[i].scaled_rise, i ? FQ(_mul)(inverse, slopes[i].earlier_norms) : inverse);
        if (i) inverse = FQ(_mul)(inverse, slopes[i].norm);
        FQ2_T intercept = FQ2(_sub)(sum->y, FQ2(_mul)(slope, sum->x));
        sum->x = FQ2(_sub)(FQ2(_sqr)(slope), FQ2(_add)(sum->x, slopes[i].other_x));
        sum->y = FQ2(_neg)(FQ2(_add)(FQ2(_mul)(slope, sum->x), intercept));
        walks[i].line = (CURVE(_line)){slope, intercept};
    }
    return true;
}

static bool G2(_has_arrived)(const G2(_walk) * walk)
{
    const G2(_affine) end = G2(_addend)(walk->start, CURVE(_loop_end));
    return FQ2(_equal)(walk->sum.x, end.x) && FQ2(_equal)(walk->sum.y, end.y);
}

bool G2(_prepare)(G2(_prepared) * out, G2(_affine) point)
{
    out->is_infinity = G2(_affine_is_infinity)(point);
    if (out->is_infinity) return true;
    G2(_walk) walk = {.start = point, .sum = point};
    for (size_t i = 0; i < STEPS; i++) {
        if (!G2(_take_step)(&walk, 1, CURVE(_loop_steps)[i])) return false;
        out->lines[i] = walk.line;
    }
    return G2(_has_arrived)(&walk);
}

bool G2(_in_subgroup)(G2(_affine) point)
{
    G2(_prepared) unused;
    return G2(_prepare)(&unused, point);
}

/* At the point (x, y) of G1 a line is worth y - slope * x * t - intercept * t^3. Divided by y, that is
 * 1 + slope * slope_factor * t + intercept * intercept_factor * t^3. At infinity both factors are 0. */
typedef struct {
    FQ_T slope_factor, intercept_factor;
    const CURVE(_line) * lines; /* a prepared point's, or the one of a walk */
} CURVE(_loop_term);

static CURVE(_loop_term) CURVE(_term_at)(G1(_affine) point, const CURVE(_line) * lines)
{
    FQ_T factor = FQ(_neg)(FQ(_invert)(point.y));
    return (CURVE(_loop_term)){FQ(_mul)(point.x, factor), factor, lines};
}

/* One loop for up to PAIRS_PER_LOOP pairs of each kind, which share its squarings. */
static bool CURVE(_miller_loop)(FQ12_T *out, const CURVE(_pair) * pairs, size_t pair_count,
                                const CURVE(_fresh_pair) * fresh, size_t fresh_count)
{
    G2(_walk) walks[PAIRS_PER_LOOP];
    CURVE(_loop_term) terms[2 * PAIRS_PER_LOOP]; /* those of the walks come first */
    size_t walk_count = 0;
    for (size_t i = 0; i < fresh_count; i++) {
        if (G2(_affine_is_infinity)(fresh[i].g2)) continue;
        walks[walk_count] = (G2(_walk)){.start = fresh[i].g2, .sum = fresh[i].g2};
        terms[walk_count] = CURVE(_term_at)(fresh[i].g1, &walks[walk_count].line);
        walk_count++;
    }
    size_t count = walk_count;
    for (size_t i = 0; i < pair_count; i++)
        if (!pairs[i].g2->is_infinity) terms[count++] = CURVE(_term_at)(pairs[i].g1, pairs[i].g2->lines);

    FQ12_T product = FQ12(_one)();
    for (size_t step = 0; step < STEPS; step++) {
        if (!G2(_take_step)(walks, walk_count, CURVE(_loop_steps)[step])) return false;
        if (step > 0 && CURVE(_loop_steps)[step] == 0) product = FQ12(_sqr)(product);
        for (size_t i = 0; i < count; i++) {
            const CURVE(_line) *line = &terms[i].lines[i < walk_count ? 0 : step];
            product = FQ12(_mul_by_line)(product, FQ2(_scale)(line->slope, terms[i].slope_factor),
                                         FQ2(_scale)(line->intercept, terms[i].intercept_factor));
        }
    }
    for (size_t i = 0; i < walk_count; i++)
        if (!G2(_has_arrived)(&walks[i])) return false;
    /* The walks went by the seed's magnitude. Up to a factor from Fq6, the conjugate is the inverse. */
    *out = CURVE(_seed_is_negative) ? FQ12(_conjugate)(product) : product;
    return true;
}

/* a^((q^6 - 1) (q^2 + 1)), which is in the cyclotomic subgroup. */
static FQ12_T CURVE(_easy_part)(FQ12_T a)
{
    FQ12_T unitary = FQ12(_mul)(FQ12(_conjugate)(a), FQ12(_invert)(a));
    return FQ12(_mul)(FQ12(_frobenius)(FQ12(_frobenius)(unitary)), unitary);
}

bool CURVE(_pairing_with_fresh)(FQ12_T *out, const CURVE(_pair) * pairs, size_t count,
                                const CURVE(_fresh_pair) * fresh, size_t fresh_count)
{
    FQ12_T product = FQ12(_one)(), factor;
    while (count > 0 || fresh_count > 0) {
        const size_t taken = zk_min(count, PAIRS_PER_LOOP), fresh_taken = zk_min(fresh_count, PAIRS_PER_LOOP);
        if (!CURVE(_miller_loop)(&factor, pairs, taken, fresh, fresh_taken)) return false;
        product = FQ12(_mul)(product, factor);
        if (taken) pairs += taken, count -= taken;
        if (fresh_taken) fresh += fresh_taken, fresh_count -= fresh_taken;
    }
    *out = CURVE(_hard_part)(CURVE(_easy_part)(product));
    return true;
}

FQ12_T CURVE(_pairing)(const CURVE(_pair) * pairs, size_t count)
{
    FQ12_T product;
    CURVE(_pairing_with_fresh)(&product, pairs, count, NULL, 0);
    return product;
}

bool CURVE(_pairing_is_one)(const CURVE(_pair) * pairs, size_t count)
{
    return FQ12(_equal)(CURVE(_pairing)(pairs, count), FQ12(_one)());
}

#undef STEPS
#undef PAIRS_PER_LOOP
#include "core/algebra/names_end.tmpl.h"
