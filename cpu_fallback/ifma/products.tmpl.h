/* The tier's part of limbs/lanes.tmpl.h. Products are left uncarried, until something needs that. */

/* The plain value w, and floor(w R / p). */
typedef struct {
    uint64_t value[LIMBS], over_p[LIMBS];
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

/* a is w R mod p, which is w R - floor(w R / p) p. Mod R, that gives the quotient as a * (-1/p). */
static inline void F(_make_twiddles)(F(_twiddle) * out, V a, size_t count)
{
    V value = F(_reduce)(F(_mul)(a, F(_constant)((uint64_t[LIMBS]){1}))), over_p = F(_zero)();
    zk_limbs_add_low_half(over_p.limb, F(_reduce)(a).limb, MODULUS.negated_inverse, LIMBS);
    over_p = F(_carry)(over_p);
    for (size_t lane = 0; lane < count; lane++) {
        for (unsigned i = 0; i < LIMBS; i++) {
            out[lane].value[i] = value.limb[i][lane];
            out[lane].over_p[i] = over_p.limb[i][lane] & ZK_LIMB_MASK;
        }
    }
}

ZK_INLINE V F(_twiddle_product)(V a, const F(_twiddle) * twiddle)
{
    V product;
    zk_limbs_carry_unmasked(a.limb, LIMBS);
    zk_limbs_shoup(product.limb, a.limb, twiddle->value, twiddle->over_p, &MODULUS, LIMBS);
    return product;
}
