/* The tier's part of limbs/lanes.tmpl.h. Products are left uncarried, until something needs that. */

/* See zk_limbs_multiply_by_rows. */
typedef struct {
    uint64_t rows[(LIMBS - 1) * LIMBS];
} F(_twiddle);

ZK_INLINE V F(_carry)(V a)
{
    zk_limbs_carry(a.limb, LIMBS);
    return a;
}

ZK_INLINE V F(_unsigned_operand)(V a)
{
    return a;
}

ZK_INLINE V F(_sum_operand)(V a, V b)
{
    return F(_add)(a, b);
}

ZK_INLINE V F(_difference_operand)(V a)
{
    ZK_REQUIRE(a, -7.9, 8);
    return F(_add_multiple_of_p)(a, 8);
}

ZK_INLINE V F(_minuend)(V a)
{
    return F(_add_multiple_of_p)(a, 2);
}

ZK_INLINE V F(_mul_loose)(V a, V b)
{
    V product;
    zk_limbs_montgomery((zk_limb *[]){product.limb}, a.limb, (const zk_limb *[]){b.limb}, 1, &MODULUS, LIMBS);
    ZK_BOUND_PRODUCT(product, a, b);
    return product;
}

ZK_INLINE V F(_sqr_loose)(V a)
{
    V square;
    zk_limbs_montgomery_square(square.limb, a.limb, &MODULUS, LIMBS);
    ZK_BOUND_PRODUCT(square, a, a);
    return square;
}

ZK_INLINE V F(_norm)(V a, V b)
{
    return F(_add)(F(_sqr_loose)(a), F(_sqr_loose)(b));
}

ZK_INLINE V F(_mul)(V a, V b)
{
    return F(_carry)(F(_mul_loose)(a, b));
}

ZK_INLINE V F(_mul_packed)(V a, V b)
{
    return F(_mul)(a, F(_times_radix_ratio)(b));
}

ZK_INLINE void F(_mul_both)(V a, V *b, V *c)
{
    if (LIMBS > ZK_MOST_PAIRED_LIMBS) {
        *b = F(_mul_loose)(a, *b);
        *c = F(_mul_loose)(a, *c);
        return;
    }
    zk_limbs_montgomery((zk_limb *[]){b->limb, c->limb}, a.limb, (const zk_limb *[]){b->limb, c->limb}, 2,
                        &MODULUS, LIMBS);
    ZK_BOUND_PRODUCT(*b, a, *b);
    ZK_BOUND_PRODUCT(*c, a, *c);
}

ZK_INLINE void F(_complex_product)(V out[2], const V a[2], const V b[2])
{
    zk_limbs_montgomery_complex((zk_limb *[]){out[0].limb, out[1].limb},
                                (const zk_limb *[]){a[0].limb, a[1].limb},
                                (const zk_limb *[]){b[0].limb, b[1].limb}, &MODULUS, LIMBS);
}

/* a is tight and stands for w R: reduced, it is the last row. Clearing its lowest limb gives the row before.
 */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    a = F(_reduce)(a);
    for (unsigned row = LIMBS - 1; row-- > 0;) {
        zk_limb sum[LIMBS + 1] = {0};
        for (unsigned i = 0; i < LIMBS; i++) {
            for (size_t lane = 0; lane < count; lane++) out[lane].rows[row * LIMBS + i] = a.limb[i][lane];
            sum[i] = a.limb[i] + (i ? 0 : ZK_LIMB_MASK);
        }
        zk_limbs_clear_lowest(sum, &MODULUS, LIMBS);
        for (unsigned i = 0; i < LIMBS; i++) a.limb[i] = sum[i + 1];
        a = F(_carry)(a);
    }
}

ZK_INLINE V F(_twiddle_product)(V a, const F(_twiddle) * twiddle)
{
    V product;
    zk_limbs_carry_unmasked(a.limb, LIMBS);
    zk_limbs_multiply_by_rows(product.limb, a.limb, twiddle->rows, &MODULUS, LIMBS);
    return product;
}
