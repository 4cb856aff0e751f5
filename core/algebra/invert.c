/* Modular inversion by Bernstein and Yang's division steps ("Fast constant-time gcd computation and
 * modular inversion", 2019), in variable time. Every batch of affine additions waits for one of these.
 *
 * f and g start as p and a, and end as +-1 and 0. d and e follow them: f = d * a and g = e * a mod p.
 * 62 steps at a time are worked out on the low words alone, then applied to all four as one matrix. */
#include "core/algebra/words.h"

#define DIGIT_BITS 62
#define DIGIT_MASK ((INT64_C(1) << DIGIT_BITS) - 1)
#define MAX_DIGITS (ZK_MAX_WORDS + 1)

/* A signed integer in base 2^62. Only the top digit in use may be negative or longer. */
typedef struct {
    int64_t digit[MAX_DIGITS];
} integer;

/* 2^62 * (f', g') = (ff * f + fg * g, gf * f + gg * g). Each row's magnitudes sum to at most 2^62. */
typedef struct {
    int64_t ff, fg, gf, gg;
} transition;

/* Takes 62 steps. Arithmetic is mod 2^64; step n reads only the bits that n steps have left right. */
static transition take_steps(int64_t *delta, uint64_t f, uint64_t g)
{
    uint64_t ff = 1, fg = 0, gf = 0, gg = 1;
    int64_t lead = *delta;
    for (unsigned left = DIGIT_BITS;;) {
        /* A step on an even g only halves it. */
        unsigned halvings = (unsigned)__builtin_ctzll(g | UINT64_C(1) << left);
        g >>= halvings;
        ff <<= halvings;
        fg <<= halvings;
        lead += halvings;
        left -= halvings;
        if (left == 0) break;

        if (lead > 0) { /* (f, g) becomes (g, -f) */
            uint64_t old_f = f, old_ff = ff, old_fg = fg;
            f = g, ff = gf, fg = gg;
            g = -old_f, gf = -old_ff, gg = -old_fg;
            lead = -lead;
        }
        /* The next 1 - lead steps cannot swap, so together they add the multiple of f that clears as
         * many bits of g. An odd f is its own inverse mod 8, and one Newton step makes that mod 64. */
        unsigned bits = (unsigned)zk_min(zk_min((uint64_t)(1 - lead), left), 6);
        uint64_t multiple = g * f * (f * f - 2) & ((1U << bits) - 1);
        g += multiple * f;
        gf += multiple * ff;
        gg += multiple * fg;
    }
    *delta = lead;
    return (transition){(int64_t)ff, (int64_t)fg, (int64_t)gf, (int64_t)gg};
}

/* (x, y) = (t * (x, y) + (x_multiple, y_multiple) * p) / 2^62, which must be exact. */
ZK_INLINE void apply(integer *x, integer *y, const transition *t, int64_t x_multiple, int64_t y_multiple,
                     const integer *p, unsigned digits)
{
    __int128 new_x = 0, new_y = 0;
    ZK_UNROLL
    for (unsigned i = 0; i < digits; i++) {
        int64_t xi = x->digit[i], yi = y->digit[i];
        new_x += (__int128)t->ff * xi + (__int128)t->fg * yi + (__int128)x_multiple * p->digit[i];
        new_y += (__int128)t->gf * xi + (__int128)t->gg * yi + (__int128)y_multiple * p->digit[i];
        if (i > 0) {
            x->digit[i - 1] = (int64_t)new_x & DIGIT_MASK;
            y->digit[i - 1] = (int64_t)new_y & DIGIT_MASK;
        }
        new_x >>= DIGIT_BITS;
        new_y >>= DIGIT_BITS;
    }
    x->digit[digits - 1] = (int64_t)new_x;
    y->digit[digits - 1] = (int64_t)new_y;
}

/* The multiple of p, within +-2^61, that makes of_d * d + of_e * e divisible by 2^62. */
static int64_t clearing_multiple(int64_t of_d, int64_t of_e, const integer *d, const integer *e,
                                 const zk_modulus *m)
{
    uint64_t low = (uint64_t)of_d * (uint64_t)d->digit[0] + (uint64_t)of_e * (uint64_t)e->digit[0];
    return (int64_t)(low * m->negated_inverse << (64 - DIGIT_BITS)) >> (64 - DIGIT_BITS);
}

/* x = x_factor * x + p_factor * p */
ZK_INLINE void combine(integer *x, int x_factor, int p_factor, const integer *p, unsigned digits)
{
    __int128 sum = 0;
    for (unsigned i = 0; i < digits; i++) {
        sum += (__int128)x_factor * x->digit[i] + (__int128)p_factor * p->digit[i];
        x->digit[i] = i + 1 < digits ? (int64_t)sum & DIGIT_MASK : (int64_t)sum;
        sum >>= DIGIT_BITS;
    }
}

ZK_INLINE integer from_words(const uint64_t *a, unsigned words)
{
    integer x = {{0}};
    ZK_UNROLL
    for (unsigned i = 0; i <= words; i++)
        x.digit[i] = (int64_t)zk_words_bits(a, words, i * DIGIT_BITS, DIGIT_BITS);
    return x;
}

ZK_INLINE void invert(uint64_t *out, const uint64_t *a, const zk_modulus *m, unsigned words)
{
    const unsigned digits = words + 1, top = words;
    const integer p = from_words(m->p, words);
    integer f = p, g = from_words(a, words), d = {{0}}, e = {{1}};
    int64_t delta = 1;
    while (!zk_words_are_zero((const uint64_t *)g.digit, digits)) {
        transition t = take_steps(&delta, (uint64_t)f.digit[0], (uint64_t)g.digit[0]);
        apply(&f, &g, &t, 0, 0, &p, digits);
        apply(&d, &e, &t, clearing_multiple(t.ff, t.fg, &d, &e, m), clearing_multiple(t.gf, t.gg, &d, &e, m),
              &p, digits);
    }

    /* Each round adds at most p / 2 to the magnitude of d, so a few additions bring it into range. */
    combine(&d, f.digit[top] < 0 ? -1 : 1, 0, &p, digits);
    while (d.digit[top] >= 0) combine(&d, 1, -1, &p, digits);
    while (d.digit[top] < 0) combine(&d, 1, 1, &p, digits);

    uint64_t inverse[ZK_MAX_WORDS];
    for (unsigned i = 0; i < words; i++)
        inverse[i] = (uint64_t)d.digit[i] >> 2 * i | (uint64_t)d.digit[i + 1] << (DIGIT_BITS - 2 * i);
    zk_mod_mul(out, inverse, m->r_cubed, m); /* the integer inverse of aR is 1 / aR, and R / a is wanted */
}

void zk_mod_invert(uint64_t *out, const uint64_t *a, const zk_modulus *m)
{
    if (m->words == ZK_SCALAR_WORDS)
        invert(out, a, m, ZK_SCALAR_WORDS);
    else
        invert(out, a, m, ZK_MAX_WORDS);
}
