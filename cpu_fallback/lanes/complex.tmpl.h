/* As much of the field interface (field.h) as a bank needs, for ZK_F = ZK_REAL_F[i] / (i^2 + 1). It serves
 * every tier. As in a bank, a factor a must be tight, and b below 20p. Included by tier.h. */

#define REAL_V ZK_CAT(ZK_REAL_F, _lanes)
#define REAL(name) ZK_CAT(REAL_V, name)

typedef struct {
    REAL_V part[2];
} V;

ZK_INLINE V F(_zero)(void)
{
    return (V){{REAL(_zero)(), REAL(_zero)()}};
}

ZK_INLINE V F(_one)(void)
{
    return (V){{REAL(_one)(), REAL(_zero)()}};
}

ZK_INLINE V F(_add)(V a, V b)
{
    return (V){{REAL(_add)(a.part[0], b.part[0]), REAL(_add)(a.part[1], b.part[1])}};
}

ZK_INLINE V F(_sub)(V a, V b)
{
    return (V){{REAL(_sub)(a.part[0], b.part[0]), REAL(_sub)(a.part[1], b.part[1])}};
}

ZK_INLINE V F(_negate_where)(zk_mask mask, V a)
{
    return (V){{REAL(_negate_where)(mask, a.part[0]), REAL(_negate_where)(mask, a.part[1])}};
}

ZK_INLINE V F(_select)(zk_mask mask, V a, V b)
{
    return (V){{REAL(_select)(mask, a.part[0], b.part[0]), REAL(_select)(mask, a.part[1], b.part[1])}};
}

ZK_INLINE V F(_operand)(V a)
{
    return (V){{REAL(_operand)(a.part[0]), REAL(_operand)(a.part[1])}};
}

ZK_INLINE V F(_unsigned_operand)(V a)
{
    return (V){{REAL(_unsigned_operand)(a.part[0]), REAL(_unsigned_operand)(a.part[1])}};
}

/* A complex product has no room for anything looser. */
ZK_INLINE V F(_difference_operand)(V a)
{
    return F(_operand)(a);
}

ZK_INLINE V F(_settle)(V a)
{
    return (V){{REAL(_settle)(a.part[0]), REAL(_settle)(a.part[1])}};
}

ZK_INLINE V F(_reduce)(V a)
{
    return (V){{REAL(_reduce)(a.part[0]), REAL(_reduce)(a.part[1])}};
}

ZK_INLINE V F(_carry)(V a)
{
    return (V){{REAL(_carry)(a.part[0]), REAL(_carry)(a.part[1])}};
}

ZK_INLINE V F(_mul_loose)(V a, V b)
{
    V product;
    REAL(_mul_complex)(product.part, a.part, b.part);
    return product;
}

ZK_INLINE V F(_mul)(V a, V b)
{
    return F(_carry)(F(_mul_loose)(a, b));
}

/* (x + y i)^2 = (x + y) (x - y) + 2 x y i */
ZK_INLINE V F(_sqr_loose)(V a)
{
    REAL_V x = a.part[0], y = a.part[1];
    REAL_V sum = REAL(_carry)(REAL(_sum_operand)(x, y)),
           imaginary = REAL(_mul_loose)(x, REAL(_sum_operand)(y, y));
    return (V){{REAL(_mul_loose)(sum, REAL(_operand)(REAL(_sub)(x, y))), imaginary}};
}

ZK_INLINE zk_mask F(_equal)(V a, V b)
{
    return REAL(_equal)(a.part[0], b.part[0]) & REAL(_equal)(a.part[1], b.part[1]);
}

ZK_INLINE V F(_conjugate)(V a)
{
    return (V){{a.part[0], REAL(_sub)(REAL(_zero)(), a.part[1])}};
}

ZK_INLINE zk_mask F(_gather)(V *out, zk_rows rows, unsigned count)
{
    zk_mask all_zero = ZK_ALL_LANES;
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++)
        all_zero &= REAL(_gather)(out[i].part, zk_rows_ahead(rows, i * sizeof(ZK_F)), 2);
    return all_zero;
}

ZK_INLINE void F(_scatter)(zk_rows rows, const V *in, unsigned count)
{
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) REAL(_scatter)(zk_rows_ahead(rows, i * sizeof(ZK_F)), in[i].part, 2);
}

ZK_INLINE V F(_broadcast)(const uint64_t *words)
{
    return (V){{REAL(_broadcast)(words), REAL(_broadcast)(words + sizeof(ZK_REAL_F) / sizeof *words)}};
}

ZK_INLINE V F(_to_native)(V a)
{
    return (V){{REAL(_to_native)(a.part[0]), REAL(_to_native)(a.part[1])}};
}

static inline V F(_to_packed)(V a)
{
    return (V){{REAL(_to_packed)(a.part[0]), REAL(_to_packed)(a.part[1])}};
}

#undef REAL
#undef REAL_V
