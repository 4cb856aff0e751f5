#include "core/algebra/straight_line.h"

#include "core/algebra/bn254.h"

#define FIELD (&zk_bn254_fr_modulus)

ZK_INLINE bool is_one_word(const zk_scalar *a)
{
    return (a->word[1] | a->word[2] | a->word[3]) == 0;
}

/* Word by word: a wider copy of words that were just written would wait for them to reach the cache. */
ZK_INLINE void copy_masked(zk_scalar *out, const zk_scalar *a, uint64_t mask)
{
    ZK_UNROLL
    for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++) {
        uint64_t word = a->word[i] & mask;
        __asm__("" : "+r"(word));
        out->word[i] = word;
    }
}

/* Circuits are full of bits and small numbers, whose products need no reduction. False for other values. */
ZK_INLINE bool multiply_small(zk_scalar *out, const zk_scalar *a, const zk_scalar *b)
{
    const bool a_is_small = is_one_word(a), b_is_small = is_one_word(b);
    if (a_is_small && b_is_small) {
        const zk_u128 product = (zk_u128)a->word[0] * b->word[0];
        *out = (zk_scalar){{(uint64_t)product, (uint64_t)(product >> 64)}};
    } else if (a_is_small && a->word[0] <= 1) {
        copy_masked(out, b, -a->word[0]);
    } else if (b_is_small && b->word[0] <= 1) {
        copy_masked(out, a, -b->word[0]);
    } else {
        return false;
    }
    return true;
}

ZK_INLINE void multiply(zk_scalar *out, const zk_scalar *a, const zk_scalar *b)
{
    if (multiply_small(out, a, b)) return;
    zk_mod_mul(out->word, a->word, b->word, FIELD);
    zk_mod_mul(out->word, FIELD->r_squared, out->word, FIELD);
}

ZK_INLINE void scale(zk_scalar *out, const zk_scalar *a, const zk_straight_line *program, uint32_t factor)
{
    if (!multiply_small(out, a, &program->factors[factor]))
        zk_mod_mul(out->word, program->montgomery_factors[factor].word, a->word, FIELD);
}

/* Inverting b as if it were in Montgomery form gives R^2 / b. */
static void divide(zk_scalar *out, const zk_scalar *a, const zk_scalar *b)
{
    if (is_one_word(b) && b->word[0] <= 1)
        copy_masked(out, a, -b->word[0]);
    else
        *out = zk_bn254_fr_to_integer(zk_bn254_fr_mul(*a, zk_bn254_fr_invert(*b)));
}

static void advance(zk_line_pass *pass, const zk_straight_line *program, uint32_t end)
{
    zk_scalar *const slots = pass->slots, *const outputs = pass->outputs[0], product;
    const zk_scalar *const tables[] = {slots, program->constants};
    const uint32_t *destination = program->destinations + pass->destination;
    for (const zk_line_step *step = program->steps + pass->step, *stop = program->steps + end; step < stop;
         step++) {
        const zk_scalar *a = tables[step->a % 2] + step->a / 2, *b = tables[step->b % 2] + step->b / 2;
        zk_scalar *out = slots + step->slot;
        switch ((zk_line_step_kind)step->kind) {
        case ZK_LINE_INPUT:
            *out = pass->inputs[0][step->c];
            break;
        case ZK_LINE_SELECT:
            a = zk_bn254_fr_is_zero(*a) ? tables[step->c % 2] + step->c / 2 : b;
            /* fall through */
        case ZK_LINE_COPY:
            copy_masked(out, a, UINT64_MAX);
            break;
        case ZK_LINE_SCALE_ADD:
            scale(&product, a, program, step->c);
            a = &product;
            /* fall through */
        case ZK_LINE_ADD:
            zk_words_add_mod(out->word, a->word, b->word, FIELD->p, ZK_SCALAR_WORDS);
            break;
        case ZK_LINE_SUB:
            zk_words_sub_mod(out->word, a->word, b->word, FIELD->p, ZK_SCALAR_WORDS);
            break;
        case ZK_LINE_MUL:
            multiply(out, a, b);
            break;
        case ZK_LINE_DIV:
            divide(out, a, b);
            break;
        case ZK_LINE_SCALE:
            scale(out, a, program, step->c);
            break;
        case ZK_LINE_BIT:
            *out = (zk_scalar){{zk_words_bits(a->word, ZK_SCALAR_WORDS, step->c, 1)}};
            break;
        case ZK_LINE_CALL:
            pass->refused |= !program->call(out, step->c, a, b);
            break;
        }
        for (bool has_more = step->is_output; has_more; has_more = *destination++ % 2)
            copy_masked(&outputs[*destination / 2], out, UINT64_MAX);
    }
    pass->step = end;
    pass->destination = (uint32_t)(destination - program->destinations);
}

const zk_line_evaluator zk_scalar_line_evaluator = {
    .lanes = 1,
    .slot_bytes = sizeof(zk_scalar),
    .advance = advance,
};
