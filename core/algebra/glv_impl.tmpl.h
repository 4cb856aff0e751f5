/* Scalar multiplications that share their doublings. An endomorphism splits each scalar into two or four
 * short parts, and all parts are added in by signed odd digits as one sum is doubled.
 *
 * Define ZK_C as for pairing.tmpl.h, ZK_G and ZK_F as for curve.tmpl.h, ZK_ENDOMORPHISM as the function that
 * multiplies an affine point by lambda, and ZK_SPLIT as constants like a zk_endomorphism's: a rounder for
 * each part, and as many weights for each part but the first. No include guard, on purpose. */
#include <string.h>

#include "core/algebra/names.tmpl.h"
#include "core/algebra/words.h"

#define F(name) ZK_CAT(ZK_F, name)
#define G(name) ZK_CAT(ZK_G, name)
#define PARTS ZK_COUNT_OF(ZK_SPLIT.rounder)
#define MAX_PARTS 16 /* in one sum */
#define WINDOW_BITS 5
#define ODD_MULTIPLES (1 << (WINDOW_BITS - 2))
#define MAX_DIGITS (ZK_SCALAR_WORDS * 64 / PARTS + 2 * WINDOW_BITS)

/* Part of a product: the sum of digits[i] * 2^i times a point. */
typedef struct {
    G(_affine) odd_multiples[ODD_MULTIPLES];
    int8_t digits[MAX_DIGITS];
} G(_part);

/* 1, 3, 5... times the point, with one inversion for all. Infinity comes out as (0, 0) throughout. */
static void G(_odd_multiples)(G(_affine) * out, G(_affine) point, unsigned count)
{
    out[0] = point;
    if (count < 2) return;
    ZK_G multiples[ODD_MULTIPLES] = {G(_from_affine)(point)}, step = G(_twice)(multiples[0]);
    ZK_F earlier_zs[ODD_MULTIPLES], all_zs = F(_one)();
    for (unsigned i = 1; i < count; i++) {
        multiples[i] = G(_add)(multiples[i - 1], step);
        earlier_zs[i] = all_zs;
        all_zs = F(_mul)(all_zs, multiples[i].z);
    }
    ZK_F inverse = F(_invert)(all_zs);
    for (unsigned i = count; i-- > 1;) {
        ZK_F scale = F(_mul)(inverse, earlier_zs[i]), scale_squared = F(_sqr)(scale);
        out[i].x = F(_mul)(multiples[i].x, scale_squared);
        out[i].y = F(_mul)(multiples[i].y, F(_mul)(scale_squared, scale));
        inverse = F(_mul)(inverse, multiples[i].z);
    }
}

/* The integer nearest to a * b / 2^256, in Montgomery form. Rounding down would serve too, but would not
 * find the parts of a factor that was made from short ones. */
static FR_T G(_rounded_product)(zk_scalar a, zk_scalar b)
{
    uint64_t product[2 * ZK_SCALAR_WORDS] = {[ZK_SCALAR_WORDS - 1] = UINT64_C(1) << 63};
    for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++)
        for (unsigned j = 0; j < ZK_SCALAR_WORDS; j++)
            product[i + j] =
                zk_multiply_add(a.word[j], b.word[i], product[i + j], &product[i + ZK_SCALAR_WORDS]);
    memcpy(&a, product + ZK_SCALAR_WORDS, sizeof a);
    return FR(_from_integer)(a);
}

/* Writes a small integer of either sign as odd digits WINDOW_BITS or more apart. Gives the number of odd
 * multiples that they call for. */
static unsigned G(_recode)(int8_t digits[MAX_DIGITS], FR_T value)
{
    bool negative = FR(_is_upper_half)(value);
    FR_T magnitude = FR(_to_integer)(negative ? FR(_neg)(value) : value);
    unsigned multiples = 0;
    memset(digits, 0, MAX_DIGITS);
    for (unsigned bit = 0, carry = 0; bit < MAX_DIGITS;) {
        int digit = (int)(zk_words_bits(magnitude.word, ZK_SCALAR_WORDS, bit, WINDOW_BITS) + carry);
        if (digit % 2 == 0) {
            bit++;
            continue;
        }
        carry = digit > 2 * ODD_MULTIPLES;
        digit -= (int)(carry << WINDOW_BITS);
        digits[bit] = (int8_t)(negative ? -digit : digit);
        multiples = (unsigned)zk_max(multiples, (unsigned)(carry ? -digit : digit) / 2 + 1);
        bit += WINDOW_BITS;
    }
    return multiples;
}

/* The factor is the sum of part i times lambda^i. The first part is whatever the others leave. */
static void G(_split_product)(G(_part) parts[PARTS], G(_affine) point, FR_T factor)
{
    FR_T integer = FR(_to_integer)(factor), rounded[PARTS], others = FR(_zero)();
    for (unsigned j = 0; j < PARTS; j++) rounded[j] = G(_rounded_product)(integer, ZK_SPLIT.rounder[j]);
    unsigned multiples = 0;
    for (unsigned i = PARTS; i-- > 0;) {
        FR_T value = i > 0 ? FR(_zero)() : FR(_sub)(factor, others);
        for (unsigned j = 0; i > 0 && j < PARTS; j++)
            value = FR(_add)(value, FR(_mul)(rounded[j], ZK_SPLIT.weight[(i - 1) * PARTS + j]));
        others = FR(_mul)(FR(_add)(others, value), ZK_SPLIT.lambda);
        multiples = (unsigned)zk_max(multiples, G(_recode)(parts[i].digits, value));
    }
    explicit_bzero(&integer, sizeof integer);
    explicit_bzero(rounded, sizeof rounded);

    G(_odd_multiples)(parts[0].odd_multiples, point, multiples);
    for (unsigned i = 1; i < PARTS; i++)
        for (unsigned j = 0; j < multiples; j++)
            parts[i].odd_multiples[j] = ZK_ENDOMORPHISM(parts[i - 1].odd_multiples[j]);
}

static ZK_G G(_sum_parts)(const G(_part) * parts, size_t count)
{
    ZK_G sum = G(_infinity)();
    for (unsigned bit = MAX_DIGITS; bit-- > 0;) {
        if (!G(_is_infinity)(sum)) sum = G(_twice)(sum);
        for (const G(_part) *part = parts; part < parts + count; part++) {
            int8_t digit = part->digits[bit];
            if (digit > 0) sum = G(_add_affine)(sum, part->odd_multiples[digit / 2]);
            if (digit < 0) sum = G(_add_affine)(sum, G(_affine_neg)(part->odd_multiples[-digit / 2]));
        }
    }
    return sum;
}

ZK_G G(_mul_many)(const G(_affine) * points, const FR_T *factors, size_t count)
{
    ZK_G sum = G(_infinity)();
    for (size_t next = 0; next < count;) {
        G(_part) parts[MAX_PARTS];
        size_t used = 0;
        for (; next < count && used < MAX_PARTS; next++, used += PARTS)
            G(_split_product)(parts + used, points[next], factors[next]);
        sum = G(_add)(sum, G(_sum_parts)(parts, used));
        explicit_bzero(parts, used * sizeof *parts); /* a prover's points and factors are secret */
    }
    return sum;
}

#undef MAX_DIGITS
#undef ODD_MULTIPLES
#undef WINDOW_BITS
#undef MAX_PARTS
#undef PARTS
#undef G
#undef F
#undef ZK_SPLIT
#undef ZK_ENDOMORPHISM
#undef ZK_F
#undef ZK_G
#include "core/algebra/names_end.tmpl.h"
