/* The tier's part of limbs/lanes.tmpl.h. A product's columns fill their words, so it is carried at once.
 *
 * With 13 limbs every factor is carried. With 9, the limbs of two factors may be m and n times as large as
 * carried ones, where m n <= 7. */

#define IS_LONG (LIMBS == ZK_MAX_LIMBS)

/* See zk_limbs_multiply_by_rows. */
typedef struct {
    uint32_t rows[(LIMBS - 1) * LIMBS];
} F(_twiddle);

ZK_INLINE V F(_carry)(V a)
{
    return a;
}

ZK_INLINE V F(_unsigned_operand)(V a)
{
    zk_limbs_carry(a.limb, LIMBS);
    return a;
}

/* No limb may be negative. */
ZK_INLINE V F(_carry_if_long)(V a)
{
    if (IS_LONG) zk_limbs_carry_unsigned(a.limb, LIMBS);
    return a;
}

/* Adds a multiple of p whose limbs have each borrowed `loan` from the next. That leaves no limb negative, if
 * no more carried values than that were subtracted, and the result is above p / 16. */
ZK_INLINE V F(_add_borrowed)(V a, int multiple, unsigned loan)
{
    V addend = F(_add_multiple_of_p)(F(_zero)(), multiple);
    zk_limbs_carry_unsigned(addend.limb, LIMBS);
    ZK_UNROLL
    for (unsigned i = 0; i + 1 < LIMBS; i++)
        addend.limb[i] += (uint64_t)loan << zk_limb_bits(LIMBS), addend.limb[i + 1] -= loan;
    return F(_add)(a, addend);
}

ZK_INLINE V F(_sum_operand)(V a, V b)
{
    return F(_carry_if_long)(F(_add)(a, b));
}

ZK_INLINE V F(_difference_operand)(V a)
{
    return F(_carry_if_long)(F(_add_borrowed)(a, 8, 3));
}

ZK_INLINE V F(_minuend)(V a)
{
    return F(_add_borrowed)(a, 2, 1);
}

/* Products in memory, for what is too large for the registers. Out of line, they also stay in the cache of
 * decoded instructions. They are given copies: a value whose address is taken would live in memory
 * throughout. */

#define OUT_OF_LINE __attribute__((noinline, nonnull, unused)) static

OUT_OF_LINE void F(_product_of)(zk_limb *out, const zk_limb *a, const zk_limb *b)
{
    zk_limbs_montgomery(out, NULL, a, b, &MODULUS, LIMBS);
}

OUT_OF_LINE void F(_square_of)(zk_limb *out, const zk_limb *a)
{
    zk_limbs_montgomery(out, NULL, a, NULL, &MODULUS, LIMBS);
}

OUT_OF_LINE void F(_product_onto)(zk_limb *out, const zk_limb *start, const zk_limb *a, const zk_limb *b)
{
    zk_limbs_montgomery(out, start, a, b, &MODULUS, LIMBS);
}

/* The columns of a product that another will be added to. */
OUT_OF_LINE void F(_start_of)(zk_limb *column, const zk_limb *a, const zk_limb *b)
{
    zk_limbs_multiply(column, NULL, a, b, IS_LONG ? 2 * LIMBS - 1 : 0, LIMBS);
}

OUT_OF_LINE void F(_norm_of)(zk_limb *out, const zk_limb *a, const zk_limb *b)
{
    zk_limb start[2 * LIMBS];
    zk_limbs_multiply(start, NULL, a, NULL, IS_LONG ? 2 * LIMBS - 1 : 0, LIMBS);
    zk_limbs_montgomery(out, start, b, NULL, &MODULUS, LIMBS);
}

OUT_OF_LINE void F(_product_by_halves)(zk_limb *b, const zk_limb *a, const zk_limb *divided)
{
    zk_limbs_montgomery_by_halves(b, a, divided, &MODULUS, LIMBS);
}

#undef OUT_OF_LINE

ZK_INLINE zk_limb *F(_put)(zk_limb *copy, V a)
{
    zk_limbs_copy(copy, a.limb, LIMBS);
    return copy;
}

ZK_INLINE V F(_take)(const zk_limb *copy)
{
    V value;
    zk_limbs_copy(value.limb, copy, LIMBS);
    return value;
}

ZK_INLINE V F(_mul)(V a, V b)
{
    zk_limb product[LIMBS], copy[2][LIMBS];
    if (IS_LONG)
        F(_product_of)(product, F(_put)(copy[0], a), F(_put)(copy[1], b));
    else
        zk_limbs_montgomery(product, NULL, a.limb, b.limb, &MODULUS, LIMBS);
    return F(_take)(product);
}

ZK_INLINE V F(_mul_loose)(V a, V b)
{
    return F(_mul)(a, b);
}

ZK_INLINE V F(_mul_packed)(V a, V b)
{
    b = F(_times_radix_ratio)(b);
    zk_limbs_carry_unsigned(b.limb, LIMBS);
    return F(_mul)(a, b);
}

ZK_INLINE V F(_sqr_loose)(V a)
{
    zk_limb square[LIMBS], copy[LIMBS];
    if (IS_LONG)
        F(_square_of)(square, F(_put)(copy, a));
    else
        zk_limbs_montgomery(square, NULL, a.limb, NULL, &MODULUS, LIMBS);
    return F(_take)(square);
}

ZK_INLINE V F(_norm)(V a, V b)
{
    zk_limb norm[LIMBS], copy[2][LIMBS];
    F(_norm_of)(norm, F(_put)(copy[0], a), F(_put)(copy[1], b));
    return F(_take)(norm);
}

/* Long products share half of their reduction. */
ZK_INLINE void F(_mul_both)(V a, V *b, V *c)
{
    if (!IS_LONG) {
        *b = F(_mul)(a, *b);
        *c = F(_mul)(a, *c);
        return;
    }
    zk_limb column[2 * LIMBS] = {0}, divided[LIMBS], copy[3][LIMBS];
    F(_put)(copy[0], a), F(_put)(copy[1], *b), F(_put)(copy[2], *c);
    zk_limbs_divide(divided, F(_put)(column, a), LIMBS / 2, &MODULUS, LIMBS);
    F(_product_by_halves)(copy[1], copy[0], divided);
    F(_product_by_halves)(copy[2], copy[0], divided);
    *b = F(_take)(copy[1]);
    *c = F(_take)(copy[2]);
}

/* In three products: (a0 + a1) b0 is in both parts, with a1 (-b0 - b1) in one and a0 (b1 - b0) in the other.
 * Each part comes to 162 p^2 at most, so it is tight with BN254's headroom of 169. */
ZK_INLINE void F(_complex_product)(V out[2], const V a[2], const V b[2])
{
    zk_limb start[2 * LIMBS], part[2][LIMBS], copy[6][LIMBS];
    F(_put)(copy[0], F(_sum_operand)(a[0], a[1])), F(_put)(copy[2], a[1]), F(_put)(copy[4], a[0]);
    const V negated = F(_sub)(F(_zero)(), b[0]);
    F(_put)(copy[1], b[0]);
    F(_put)(copy[3], F(_carry_if_long)(F(_add_borrowed)(F(_sub)(negated, b[1]), 41, 2)));
    F(_put)(copy[5], F(_carry_if_long)(F(_add_borrowed)(F(_add)(negated, b[1]), 21, 1)));
    F(_start_of)(start, copy[0], copy[1]);
    F(_product_onto)(part[0], start, copy[2], copy[3]);
    F(_product_onto)(part[1], start, copy[4], copy[5]);
    out[0] = F(_take)(part[0]);
    out[1] = F(_take)(part[1]);
}

/* a is tight and stands for w R: reduced, it is the last row. Dividing by a limb's base gives the row before.
 */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    a = F(_reduce)(a);
    for (unsigned row = LIMBS - 1; row-- > 0;) {
        for (size_t lane = 0; lane < count; lane++)
            for (unsigned i = 0; i < LIMBS; i++) out[lane].rows[row * LIMBS + i] = (uint32_t)a.limb[i][lane];
        zk_limb column[LIMBS + 2] = {0};
        F(_put)(column + 1, a);
        zk_limbs_divide(a.limb, column, 2, &MODULUS, LIMBS);
    }
}

ZK_INLINE V F(_twiddle_product)(V a, const F(_twiddle) * twiddle)
{
    V product;
    zk_limbs_multiply_by_rows(product.limb, a.limb, twiddle->rows, &MODULUS, LIMBS);
    return product;
}

#undef IS_LONG
