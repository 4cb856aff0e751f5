/* Two scalar multiplications in G1 for the doublings of half of one. The endomorphism splits each scalar in
 * two, and the four halves are added in by signed odd digits as one sum is doubled.
 * Define ZK_C as for pairing.tmpl.h. No include guard, on purpose. */
#include <string.h>

#include "core/algebra/catalog.h"
#include "core/algebra/names.tmpl.h"
#include "core/algebra/words.h"

#define WINDOW_BITS 5
#define ODD_MULTIPLES (1 << (WINDOW_BITS - 2))
#define MAX_DIGITS (32 * ZK_SCALAR_WORDS + 2 * WINDOW_BITS)

/* Half of a product: the sum of digits[i] * 2^i times a point. */
typedef struct {
    G1(_affine) odd_multiples[ODD_MULTIPLES];
    int8_t digits[MAX_DIGITS];
} G1(_half_product);

static G1(_affine) G1(_times_lambda)(G1(_affine) point)
{
    FQ_T beta;
    memcpy(&beta, G1(_endomorphism).beta, sizeof beta);
    return (G1(_affine)){FQ(_mul)(point.x, beta), point.y};
}

/* 1, 3, 5... times the point, with one inversion for all. Infinity comes out as (0, 0) throughout. */
static void G1(_odd_multiples)(G1(_affine) out[ODD_MULTIPLES], G1(_affine) point)
{
    G1_T multiples[ODD_MULTIPLES] = {G1(_from_affine)(point)}, step = G1(_twice)(multiples[0]);
    FQ_T earlier_zs[ODD_MULTIPLES], all_zs = FQ(_one)();
    for (unsigned i = 0; i < ODD_MULTIPLES; i++) {
        if (i > 0) multiples[i] = G1(_add)(multiples[i - 1], step);
        earlier_zs[i] = all_zs;
        all_zs = FQ(_mul)(all_zs, multiples[i].z);
    }
    FQ_T inverse = FQ(_invert)(all_zs);
    for (unsigned i = ODD_MULTIPLES; i-- > 0;) {
        FQ_T scale = FQ(_mul)(inverse, earlier_zs[i]), scale_squared = FQ(_sqr)(scale);
        out[i].x = FQ(_mul)(multiples[i].x, scale_squared);
        out[i].y = FQ(_mul)(multiples[i].y, FQ(_mul)(scale_squared, scale));
        inverse = FQ(_mul)(inverse, multiples[i].z);
    }
}

/* floor(a * b / 2^256), on integers. */
static zk_scalar FR(_high_product)(zk_scalar a, zk_scalar b)
{
    uint64_t product[2 * ZK_SCALAR_WORDS] = {0};
    for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++)
        for (unsigned j = 0; j < ZK_SCALAR_WORDS; j++)
            product[i + j] =
                zk_multiply_add(a.word[j], b.word[i], product[i + j], &product[i + ZK_SCALAR_WORDS]);
    memcpy(&a, product + ZK_SCALAR_WORDS, sizeof a);
    return a;
}

/* Writes a half, which is a small integer of either sign, as odd digits WINDOW_BITS or more apart. */
static void FR(_recode)(int8_t digits[MAX_DIGITS], FR_T half)
{
    bool negative = FR(_is_upper_half)(half);
    FR_T magnitude = FR(_to_integer)(negative ? FR(_neg)(half) : half);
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
        bit += WINDOW_BITS;
    }
}

/* The split that zk_endomorphism describes. */
static void G1(_split_product)(G1(_half_product) halves[2], G1(_affine) point, FR_T factor)
{
    const zk_endomorphism *split = &G1(_endomorphism);
    FR_T integer = FR(_to_integer)(factor), second = FR(_zero)();
    for (unsigned i = 0; i < 2; i++) {
        FR_T rounded = FR(_from_integer)(FR(_high_product)(integer, split->rounder[i]));
        second = FR(_add)(second, FR(_mul)(rounded, split->weight[i]));
    }
    FR(_recode)(halves[0].digits, FR(_sub)(factor, FR(_mul)(second, split->lambda)));
    FR(_recode)(halves[1].digits, second);

    G1(_odd_multiples)(halves[0].odd_multiples, point);
    for (unsigned i = 0; i < ODD_MULTIPLES; i++)
        halves[1].odd_multiples[i] = G1(_times_lambda)(halves[0].odd_multiples[i]);
}

G1_T G1(_mul_two)(G1(_affine) a, FR_T a_factor, G1(_affine) b, FR_T b_factor)
{
    G1(_half_product) halves[4];
    G1(_split_product)(halves, a, a_factor);
    G1(_split_product)(halves + 2, b, b_factor);

    G1_T sum = G1(_infinity)();
    for (unsigned bit = MAX_DIGITS; bit-- > 0;) {
        if (!G1(_is_infinity)(sum)) sum = G1(_twice)(sum);
        for (const G1(_half_product) *half = halves; half < halves + ZK_COUNT_OF(halves); half++) {
            int8_t digit = half->digits[bit];
            if (digit > 0) sum = G1(_add_affine)(sum, half->odd_multiples[digit / 2]);
            if (digit < 0) sum = G1(_add_affine)(sum, G1(_affine_neg)(half->odd_multiples[-digit / 2]));
        }
    }
    return sum;
}

#undef MAX_DIGITS
#undef ODD_MULTIPLES
#undef WINDOW_BITS
#include "core/algebra/names_end.tmpl.h"
