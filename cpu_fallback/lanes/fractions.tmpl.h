/* Many divisions for one inversion. Included by bank.tmpl.h.
 *
 * Entering a fraction multiplies its divisor into a running product. Once that product is inverted, the
 * fractions are resolved in the opposite order, each peeling its own divisor off the inverse. Both terms of a
 * fraction are fit for difference_operand, and its quotient is tight. */

#ifndef ZK_REAL_F

#define DIVISOR(name) F(name)
typedef V F(_divisor);

typedef struct {
    V denominator; /* as an operand */
    V value;       /* the numerator times the product so far, and in the end the quotient */
} F(_fraction);

/* 2 multiplies. */
ZK_INLINE void F(_enter)(F(_fraction) * fraction, V *product, V numerator, V denominator)
{
    fraction->denominator = denominator = F(_difference_operand)(denominator);
    numerator = F(_difference_operand)(numerator);
    F(_mul_both)(*product, &denominator, &numerator);
    *product = F(_carry)(denominator);
    fraction->value = numerator;
}

/* 2 multiplies. */
ZK_INLINE void F(_resolve)(F(_fraction) * fraction, V *inverse)
{
    V peeled = fraction->denominator, quotient = fraction->value;
    F(_mul_both)(*inverse, &peeled, &quotient);
    *inverse = F(_carry)(peeled);
    fraction->value = F(_carry)(quotient);
}

#else

/* Both terms are multiplied by the denominator's conjugate, which makes the divisor its norm, and real. */
#define DIVISOR(name) ZK_CAT(ZK_CAT(ZK_REAL_F, _lanes), name)
typedef DIVISOR() F(_divisor);

typedef struct {
    V denominator; /* loose */
    V value;       /* the numerator times the conjugate, and in the end the quotient */
    F(_divisor) norm, product_before;
} F(_fraction);

/* A complex multiply, a norm and a real multiply. */
ZK_INLINE void F(_enter)(F(_fraction) * fraction, F(_divisor) * product, V numerator, V denominator)
{
    fraction->denominator = denominator;
    fraction->product_before = *product;
    V conjugate = F(_settle)(F(_conjugate)(denominator));
    fraction->norm = DIVISOR(_norm)(conjugate.part[0], conjugate.part[1]);
    *product = DIVISOR(_mul)(*product, fraction->norm);
    fraction->value = F(_mul_loose)(conjugate, F(_operand)(numerator));
}

/* 4 real multiplies. */
ZK_INLINE void F(_resolve)(F(_fraction) * fraction, F(_divisor) * inverse)
{
    F(_divisor) over_norm = fraction->product_before, peeled = fraction->norm;
    DIVISOR(_mul_both)(*inverse, &over_norm, &peeled);
    *inverse = DIVISOR(_carry)(peeled);
    V quotient = fraction->value;
    DIVISOR(_mul_both)(DIVISOR(_carry)(over_norm), &quotient.part[0], &quotient.part[1]);
    fraction->value = F(_carry)(quotient);
}

#endif
