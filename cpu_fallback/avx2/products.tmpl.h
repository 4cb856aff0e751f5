/* The tier's part of limbs/lanes.tmpl.h. A product's columns fill their words, so it is carried at once. */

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

ZK_INLINE V F(_sum_operand)(V a, V b)
{
    a = F(_add)(a, b);
    if (LIMBS == ZK_MAX_LIMBS) zk_limbs_carry_unsigned(a.limb, LIMBS);
    return a;
}

ZK_INLINE V F(_mul)(V a, V b)
{
    V product;
    zk_limbs_montgomery(product.limb, (const zk_limb *[]){a.limb}, (const zk_limb *[]){b.limb}, 1, &MODULUS,
                        LIMBS);
    ZK_BOUND_PRODUCT(product, a, b);
    return product;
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
    V square;
    zk_limbs_montgomery_square(square.limb, a.limb, &MODULUS, LIMBS);
    ZK_BOUND_PRODUCT(square, a, a);
    return square;
}

ZK_INLINE void F(_mul_both)(V a, V *b, V *c)
{
    *b = F(_mul)(a, *b);
    *c = F(_mul)(a, *c);
}

ZK_INLINE void F(_complex_product)(V out[2], const V a[2], const V b[2])
{
    const V negated = F(_unsigned_operand)(F(_add_multiple_of_p)(F(_sub)(F(_zero)(), b[1]), 20));
    const zk_limb *parts[] = {a[0].limb, a[1].limb};
    zk_limbs_montgomery(out[0].limb, parts, (const zk_limb *[]){b[0].limb, negated.limb}, 2, &MODULUS, LIMBS);
    zk_limbs_montgomery(out[1].limb, parts, (const zk_limb *[]){b[1].limb, b[0].limb}, 2, &MODULUS, LIMBS);
}

/* a is tight and stands for w R: reduced, it is the last row. Dropping a limb gives the row before. */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    a = F(_reduce)(a);
    for (unsigned row = LIMBS - 1; row-- > 0;) {
        for (size_t lane = 0; lane < count; lane++)
            for (unsigned i = 0; i < LIMBS; i++) out[lane].rows[row * LIMBS + i] = (uint32_t)a.limb[i][lane];
        zk_limbs_drop_lowest(a.limb, &MODULUS, LIMBS);
        zk_limbs_carry_unsigned(a.limb, LIMBS);
    }
}

ZK_INLINE V F(_twiddle_product)(V a, const F(_twiddle) * twiddle)
{
    V product;
    zk_limbs_multiply_by_rows(product.limb, a.limb, twiddle->rows, &MODULUS, LIMBS);
    return product;
}
