#include "core/algebra/pairing_curve.h"

#include <string.h>

#include "core/algebra/bls381_pairing.h"
#include "core/algebra/bn254_pairing.h"

/* Booth's digit of the window at bit `first`: from -2^(width - 1) to 2^(width - 1). */
static int booth_digit(const zk_scalar *integer, unsigned first, unsigned width)
{
    const int bits = (int)zk_words_bits(integer->word, ZK_SCALAR_WORDS, first, width);
    const int below = first > 0 ? (int)zk_words_bits(integer->word, ZK_SCALAR_WORDS, first - 1, 1) : 0;
    return bits + below - (bits >> (width - 1) << width);
}

#define ZK_C zk_bn254
#define ZK_C_NAME "BN254"
#define ZK_C_ID BN254
#include "core/algebra/pairing_curve.tmpl.h"

#define ZK_C zk_bls381
#define ZK_C_NAME "BLS12-381"
#define ZK_C_ID BLS381
#include "core/algebra/pairing_curve.tmpl.h"

const zk_curve *zk_curve_of(zk_curve_id id)
{
    static const zk_curve *const curves[ZK_CURVE_IDS] = {
        [ZK_CURVE_BN254] = &zk_bn254_curve,
        [ZK_CURVE_BLS381] = &zk_bls381_curve,
    };
    return curves[id];
}

bool zk_pairing_is_one(const zk_curve *curve, const zk_any_pair *pairs, size_t count,
                       const zk_any_fresh_pair *fresh, size_t fresh_count)
{
    zk_any_gt product, one = {0};
    memcpy(&one, curve->fq->one, zk_fq_bytes(curve));
    return curve->pairing(&product, pairs, count, fresh, fresh_count) &&
           memcmp(&product, &one, sizeof one) == 0;
}

/* The highest word nearly always settles it. */
size_t zk_count_reduced(const zk_curve *curve, const void *elements, size_t count)
{
    const uint64_t *element = elements, *q = curve->fq->p;
    const unsigned words = curve->fq->words;
    for (size_t i = 0; i < count; i++, element += words) {
        unsigned top = words - 1;
        while (ZK_UNLIKELY(element[top] == q[top]) && top > 0) top--;
        if (element[top] >= q[top]) return i;
    }
    return count;
}

bool zk_g1_is_infinity(const zk_any_g1 *point)
{
    return zk_words_are_zero(point->word, ZK_COUNT_OF(point->word));
}

bool zk_g2_is_infinity(const zk_any_g2 *point)
{
    return zk_words_are_zero(point->word, ZK_COUNT_OF(point->word));
}

zk_any_g1 zk_g1_at(const zk_curve *curve, const void *points, uint64_t index)
{
    zk_any_g1 point = {0};
    memcpy(&point, (const uint8_t *)points + index * zk_g1_bytes(curve), zk_g1_bytes(curve));
    return point;
}

zk_any_g1 zk_g1_to_affine(const zk_curve *curve, const zk_any_point *point)
{
    zk_any_g1 affine = {0};
    zk_group_of(curve->g1)->to_affine(&affine, point);
    return affine;
}

zk_any_g2 zk_g2_to_affine(const zk_curve *curve, const zk_any_point *point)
{
    zk_any_g2 affine = {0};
    zk_group_of(curve->g2)->to_affine(&affine, point);
    return affine;
}

zk_any_g1 zk_g1_neg(const zk_curve *curve, zk_any_g1 point)
{
    const unsigned words = curve->fq->words;
    uint64_t y[ZK_MAX_WORDS] = {0};
    memcpy(y, point.word + words, zk_fq_bytes(curve));
    if (!zk_words_are_zero(y, ZK_MAX_WORDS)) zk_words_sub(y, curve->fq->p, y, ZK_MAX_WORDS);
    memcpy(point.word + words, y, zk_fq_bytes(curve));
    return point;
}
