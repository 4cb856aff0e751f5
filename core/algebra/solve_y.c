#include "core/algebra/solve_y.h"

#include <string.h>

#include "core/algebra/words.h"

typedef uint64_t element[ZK_MAX_WORDS];

static const element zero;

static void add(uint64_t *out, const uint64_t *a, const uint64_t *b, const zk_modulus *fq)
{
    zk_words_add_mod(out, a, b, fq->p, fq->words);
}

static void subtract(uint64_t *out, const uint64_t *a, const uint64_t *b, const zk_modulus *fq)
{
    zk_words_sub_mod(out, a, b, fq->p, fq->words);
}

/* out = x (plus - 3 minus) + b */
static void cubic_term(uint64_t *out, const uint64_t *x, const uint64_t *plus, const uint64_t *minus,
                       const uint64_t *b, const zk_modulus *fq)
{
    subtract(out, plus, minus, fq);
    subtract(out, out, minus, fq);
    subtract(out, out, minus, fq);
    zk_mod_mul(out, out, x, fq);
    add(out, out, b, fq);
}

bool zk_g1_solve_y(uint64_t *y, const zk_curve *curve, const uint64_t *x)
{
    element square;
    zk_mod_mul(square, x, x, curve->fq);
    cubic_term(square, x, square, zero, curve->g1_ops.b, curve->fq);
    return zk_mod_sqrt(y, square, curve->fq);
}

/* (y0 + y1 i)^2 = a0 + a1 i. With s the root of the norm a0^2 + a1^2, the numbers 2 (a0 + s) and 2 (a0 - s)
 * are (2 y0)^2 and -(2 y1)^2 in some order, of which only the first is a square, since -1 is not. */
static bool square_root(uint64_t *y0, uint64_t *y1, const uint64_t *a0, const uint64_t *a1,
                        const zk_modulus *fq)
{
    element s, square, twice_y0;
    if (zk_words_are_zero(a1, fq->words)) {
        memset(y0, 0, fq->words * sizeof *y0);
        memset(y1, 0, fq->words * sizeof *y1);
        subtract(square, zero, a0, fq);
        return zk_mod_sqrt(y0, a0, fq) || zk_mod_sqrt(y1, square, fq);
    }
    zk_mod_mul_sum(square, a0, a0, a1, a1, fq);
    if (!zk_mod_sqrt(s, square, fq)) return false;
    add(y0, a0, s, fq);
    add(square, y0, y0, fq);
    if (!zk_mod_sqrt(twice_y0, square, fq)) {
        subtract(y0, a0, s, fq);
        add(square, y0, y0, fq);
        zk_mod_sqrt(twice_y0, square, fq);
    }
    zk_mod_invert(twice_y0, twice_y0, fq);
    zk_mod_mul(y0, y0, twice_y0, fq); /* from 2 y0^2 */
    zk_mod_mul(y1, a1, twice_y0, fq);
    return true;
}

/* x^3 = x0 (x0^2 - 3 x1^2) - x1 (x1^2 - 3 x0^2) i */
bool zk_g2_solve_y(uint64_t *y, const zk_curve *curve, const uint64_t *x)
{
    const zk_modulus *fq = curve->fq;
    const uint64_t *x1 = x + fq->words, *b = curve->g2_ops.b;
    element squares[2], minus_x1, a0, a1;
    zk_mod_mul(squares[0], x, x, fq);
    zk_mod_mul(squares[1], x1, x1, fq);
    subtract(minus_x1, zero, x1, fq);
    cubic_term(a0, x, squares[0], squares[1], b, fq);
    cubic_term(a1, minus_x1, squares[1], squares[0], b + fq->words, fq);
    return square_root(y, y + fq->words, a0, a1, fq);
}
