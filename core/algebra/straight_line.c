/* The evaluator of one lane.
 *
 * A factor w is kept as the rows w 2^(64 (i + 1)) mod r. The sum of word i of a value times row i has only
 * five words, and one step of Montgomery's reduction divides it by 2^64. That is 21 multiplies, where a
 * Montgomery product takes 36. A general product folds its top five words the same way, for 41 in all.
 *
 * That needs the room that BN254's r leaves in four words. BLS12-381's leaves less, so there a factor stays
 * in Montgomery form, and a general product takes two of Montgomery's. */
#include "core/algebra/straight_line.h"

#include "core/algebra/bls381.h"
#include "core/algebra/bn254.h"
#include "core/algebra/scalar.h"
#if defined(__x86_64__)
#include "core/algebra/adx.h"
#endif

#define FOLDED (&zk_bn254_fr_modulus)
#define WORDS ZK_SCALAR_WORDS
#define MULTIPLES 6 /* 2^256 is 5.29 r */

typedef struct {
    zk_scalar value, rows[WORDS];
} factor;

typedef struct {
    zk_scalar folds[WORDS + 1]; /* 2^(256 + 64 i) mod r */
    zk_scalar multiples[MULTIPLES];
} reduction_tables;

/* 2^64, in Montgomery form. */
static zk_scalar word_base(void)
{
    return zk_bn254_fr_from_integer((zk_scalar){{0, 1}});
}

static void prepare_factors(void *out, const zk_scalar *factors, size_t count)
{
    const zk_scalar base = word_base();
    for (factor *it = out; count-- > 0; it++) {
        zk_scalar row = it->value = zk_bn254_fr_to_integer(*factors++);
        for (unsigned i = 0; i < WORDS; i++) row = it->rows[i] = zk_bn254_fr_mul(row, base);
    }
}

static void make_tables(reduction_tables *tables)
{
    tables->folds[0] = zk_bn254_fr_one();
    for (unsigned i = 0; i < WORDS; i++)
        tables->folds[i + 1] = zk_bn254_fr_mul(tables->folds[i], word_base());
    tables->multiples[0] = zk_bn254_fr_zero();
    for (unsigned i = 1; i < MULTIPLES; i++)
        zk_words_add(tables->multiples[i].word, tables->multiples[i - 1].word, FOLDED->p, WORDS);
}

/* sum[0 .. WORDS] += a * b */
ZK_INLINE void add_row(uint64_t *sum, const uint64_t *a, uint64_t b, bool has_adx)
{
#if defined(__x86_64__)
    if (has_adx) {
        zk_adx_add_row(sum, a, b, WORDS);
        return;
    }
#endif
    (void)has_adx;
    zk_words_add_row(sum, a, b, WORDS);
}

/* Word by word: a wider copy of words that were just written would wait for them to reach the cache. */
ZK_INLINE void copy_masked(uint64_t *out, const uint64_t *a, uint64_t mask)
{
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) {
        uint64_t word = a[i] & mask;
        __asm__("" : "+r"(word));
        out[i] = word;
    }
}

/* out = sum / 2^64 + addend mod r. The addend may be NULL. Needs a sum of five words below 4.2 r 2^64, or
 * with an addend 3.2 r 2^64, so that nothing passes 5.2 r. */
ZK_INLINE void finish(zk_scalar *out, uint64_t *sum, const zk_scalar *addend, const reduction_tables *tables,
                      bool has_adx)
{
    add_row(sum, FOLDED->p, sum[0] * FOLDED->negated_inverse, has_adx);
    uint64_t *value = sum + 1;
    if (addend) zk_words_add(value, value, addend->word, WORDS);
    /* The top words give the quotient by r, or very seldom one less. */
    zk_words_sub(value, value, tables->multiples[value[WORDS - 1] / (FOLDED->p[WORDS - 1] + 1)].word, WORDS);
    if (ZK_UNLIKELY(value[WORDS - 1] >= FOLDED->p[WORDS - 1]))
        zk_words_sub_mod(value, value, FOLDED->p, FOLDED->p, WORDS);
    copy_masked(out->word, value, UINT64_MAX);
}

ZK_INLINE bool is_one_word(const zk_scalar *a)
{
    return (a->word[1] | a->word[2] | a->word[3]) == 0;
}

/* Circuits are full of bits and small numbers, whose products need no reduction. False for other values. */
ZK_INLINE bool multiply_small(zk_scalar *out, const zk_scalar *a, const zk_scalar *b)
{
    const bool a_is_small = is_one_word(a), b_is_small = is_one_word(b);
    if (a_is_small && b_is_small) {
        const zk_u128 product = (zk_u128)a->word[0] * b->word[0];
        *out = (zk_scalar){{(uint64_t)product, (uint64_t)(product >> 64)}};
    } else if (a_is_small && a->word[0] <= 1) {
        copy_masked(out->word, b->word, -a->word[0]);
    } else if (b_is_small && b->word[0] <= 1) {
        copy_masked(out->word, a->word, -b->word[0]);
    } else {
        return false;
    }
    return true;
}

/* The product's top word is below 2^60, so the sum is below 4.04 r 2^64. */
ZK_INLINE void multiply(zk_scalar *out, const zk_scalar *a, const zk_scalar *b,
                        const reduction_tables *tables, bool has_adx)
{
    if (ZK_UNLIKELY(!a->word[WORDS - 1] || !b->word[WORDS - 1]) && multiply_small(out, a, b)) return;
    uint64_t product[2 * WORDS] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) add_row(product + i, a->word, b->word[i], has_adx);
    uint64_t sum[WORDS + 1] = {0, product[0], product[1], product[2]};
    ZK_UNROLL
    for (unsigned i = 0; i <= WORDS; i++)
        add_row(sum, tables->folds[i].word, product[WORDS - 1 + i], has_adx);
    finish(out, sum, NULL, tables, has_adx);
}

/* out = a w + addend. The top word of a is below 0.19 times 2^64, so the sum is below 3.19 r 2^64. */
ZK_INLINE void scale(zk_scalar *out, const zk_scalar *a, const factor *w, const zk_scalar *addend,
                     const reduction_tables *tables, bool has_adx)
{
    zk_scalar product;
    if (!a->word[WORDS - 1] && multiply_small(&product, a, &w->value)) {
        zk_words_add_mod(out->word, product.word, addend->word, FOLDED->p, WORDS);
        return;
    }
    uint64_t sum[WORDS + 1] = {0};
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) add_row(sum, w->rows[i].word, a->word[i], has_adx);
    finish(out, sum, addend, tables, has_adx);
}

/* The arrays are the slots and the constants. */
ZK_INLINE const zk_scalar *operand(const zk_scalar *const *arrays, uint32_t number)
{
    return arrays[number % 2] + number / 2;
}

static bool is_bit(const zk_scalar *a)
{
    return is_one_word(a) && a->word[0] <= 1;
}

/* Gives R / b for the divisor of each step, or 0 for 0, by Montgomery's trick. Inverting a plain b as if it
 * were in that form gives R^2 / b. Circuits test many a 0 or 1, which need no inversion. */
static void invert_divisors(zk_scalar *out, const zk_line_step *steps, size_t count,
                            const zk_scalar *const *arrays, const zk_modulus *field)
{
    zk_scalar product = zk_scalar_one(field);
    for (size_t i = 0; i < count; i++) {
        const zk_scalar *b = operand(arrays, steps[i].b);
        out[i] = product;
        if (!is_bit(b)) product = zk_scalar_mul(product, *b, field);
    }
    if (!zk_scalar_equal(product, zk_scalar_one(field))) product = zk_scalar_invert(product, field);
    product = zk_scalar_to_integer(product, field);
    for (size_t i = count; i-- > 0;) {
        const zk_scalar *b = operand(arrays, steps[i].b);
        if (is_bit(b)) {
            copy_masked(out[i].word, field->one, -b->word[0]);
        } else {
            out[i] = zk_scalar_mul(out[i], product, field);
            product = zk_scalar_mul(product, *b, field);
        }
    }
}

ZK_INLINE void take_steps(zk_line_pass *pass, const zk_straight_line *program, uint32_t end,
                          const zk_modulus *field, bool has_adx)
{
    static const zk_scalar zero;
    const bool folds = field == FOLDED;
    reduction_tables tables;
    if (folds) make_tables(&tables);
    zk_scalar *const slots = pass->slots, *const outputs = pass->outputs[0];
    const zk_scalar *const arrays[] = {slots, program->constants};
    const factor *factors = pass->factors;
    const zk_scalar *montgomery_factors = pass->factors;
    zk_scalar inverses[ZK_LINE_MAX_DIVISIONS];
    size_t inverted = 0, used = 0;
    const uint32_t *destination = program->destinations + pass->destination;
    const zk_line_step *const stop = program->steps + end;
    for (const zk_line_step *step = program->steps + pass->step; step < stop; step++) {
        const zk_scalar *a = operand(arrays, step->a), *b = operand(arrays, step->b);
        zk_scalar *out = slots + step->slot;
        switch ((zk_line_step_kind)step->kind) {
        case ZK_LINE_INPUT:
            *out = pass->inputs[0][step->c];
            break;
        case ZK_LINE_SELECT:
            a = zk_scalar_is_zero(*a) ? operand(arrays, step->c) : b;
            /* fall through */
        case ZK_LINE_COPY:
            copy_masked(out->word, a->word, UINT64_MAX);
            break;
        case ZK_LINE_ADD:
            zk_words_add_mod(out->word, a->word, b->word, field->p, WORDS);
            break;
        case ZK_LINE_SUB:
            zk_words_sub_mod(out->word, a->word, b->word, field->p, WORDS);
            break;
        case ZK_LINE_MUL:
            if (folds)
                multiply(out, a, b, &tables, has_adx);
            else if (!multiply_small(out, a, b))
                *out = zk_scalar_mul(zk_scalar_from_integer(*a, field), *b, field);
            break;
        case ZK_LINE_DIV:
            if (used == inverted) {
                used = 0, inverted = step->c + 1;
                invert_divisors(inverses, step, inverted, arrays, field);
            }
            zk_mod_mul(out->word, inverses[used++].word, a->word, field);
            break;
        case ZK_LINE_SCALE:
            b = &zero;
            /* fall through */
        case ZK_LINE_SCALE_ADD:
            if (folds)
                scale(out, a, &factors[step->c], b, &tables, has_adx);
            else
                *out = zk_scalar_add(zk_scalar_mul(montgomery_factors[step->c], *a, field), *b, field);
            break;
        case ZK_LINE_BIT:
            *out = (zk_scalar){{zk_words_bits(a->word, WORDS, step->c, 1)}};
            break;
        case ZK_LINE_CALL:
            pass->refused |= !program->call(out, step->c, a, b, field);
            break;
        }
        for (bool has_more = step->is_output; has_more; has_more = *destination++ % 2)
            copy_masked(outputs[*destination / 2].word, out->word, UINT64_MAX);
    }
    pass->step = end;
    pass->destination = (uint32_t)(destination - program->destinations);
}

static void advance_bn254(zk_line_pass *pass, const zk_straight_line *program, uint32_t end)
{
    if (zk_has_adx())
        take_steps(pass, program, end, FOLDED, true);
    else
        take_steps(pass, program, end, FOLDED, false);
}

static void advance_bls381(zk_line_pass *pass, const zk_straight_line *program, uint32_t end)
{
    take_steps(pass, program, end, &zk_bls381_fr_modulus, false);
}

static void copy_factors(void *out, const zk_scalar *factors, size_t count)
{
    if (count > 0) memcpy(out, factors, count * sizeof *factors);
}

const zk_line_evaluator *zk_scalar_line_evaluator(zk_field_id field)
{
    static const zk_line_evaluator evaluators[ZK_FIELD_IDS] = {
        [ZK_FIELD_BN254_FR] = {1, sizeof(zk_scalar), sizeof(factor), prepare_factors, advance_bn254},
        [ZK_FIELD_BLS381_FR] = {1, sizeof(zk_scalar), sizeof(zk_scalar), copy_factors, advance_bls381},
    };
    return &evaluators[field];
}
