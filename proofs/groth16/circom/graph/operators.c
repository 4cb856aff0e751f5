#include "proofs/groth16/circom/graph/operators.h"

#include "core/algebra/scalar.h"

#define WORDS ZK_SCALAR_WORDS

static zk_scalar small(uint64_t value)
{
    return (zk_scalar){{value}};
}

ZK_INLINE unsigned bit_length(zk_scalar a)
{
    ZK_UNROLL
    for (unsigned i = WORDS - 1; i > 0; i--)
        if (a.word[i]) return 64 * i + zk_bit_length(a.word[i]);
    return zk_bit_length(a.word[0]);
}

/* Both shifts are of 256-bit integers. Words move one place at a time, which keeps them in registers. */
ZK_INLINE zk_scalar shift_right(zk_scalar a, unsigned places)
{
    for (; places >= 64; places -= 64) a = (zk_scalar){{a.word[1], a.word[2], a.word[3]}};
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++)
        a.word[i] = a.word[i] >> places | (i + 1 < WORDS ? a.word[i + 1] << 1 << (63 - places) : 0);
    return a;
}

ZK_INLINE zk_scalar shift_left(zk_scalar a, unsigned places)
{
    for (; places >= 64; places -= 64) a = (zk_scalar){{0, a.word[0], a.word[1], a.word[2]}};
    ZK_UNROLL
    for (unsigned i = WORDS; i-- > 0;)
        a.word[i] = a.word[i] << places | (i > 0 ? a.word[i - 1] >> 1 >> (63 - places) : 0);
    return a;
}

/* As many low bits as r has, modulo r. */
ZK_INLINE zk_scalar wrap(zk_scalar a, const zk_modulus *field)
{
    a.word[WORDS - 1] &= UINT64_MAX >> (64 * WORDS - field->bits);
    zk_words_sub_mod(a.word, a.word, field->p, field->p, WORDS);
    return a;
}

/* Values above r / 2 count as negative. */
ZK_INLINE bool is_negative(zk_scalar a, const zk_modulus *field)
{
    zk_words_add(a.word, a.word, a.word, WORDS);
    return !zk_words_less(a.word, field->p, WORDS);
}

ZK_INLINE bool is_less(zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    return is_negative(a, field) == is_negative(b, field) ? zk_words_less(a.word, b.word, WORDS)
                                                          : is_negative(a, field);
}

/* A negative count shifts the other way. */
ZK_INLINE zk_scalar shift(zk_scalar a, zk_scalar count, bool is_left, const zk_modulus *field)
{
    if (is_negative(count, field)) count = zk_scalar_neg(count, field), is_left = !is_left;
    if (bit_length(count) > 8) return small(0);
    return is_left ? wrap(shift_left(a, (unsigned)count.word[0]), field)
                   : shift_right(a, (unsigned)count.word[0]);
}

/* Both divisions give the quotient, and leave the remainder in *a. */
ZK_INLINE zk_scalar divide_by_word(zk_scalar *a, uint64_t b)
{
    zk_scalar quotient;
    uint64_t rest = 0;
    ZK_UNROLL
    for (unsigned i = WORDS; i-- > 0;) {
        const uint64_t word = a->word[i];
        quotient.word[i] = rest ? (uint64_t)(((zk_u128)rest << 64 | word) / b) : word ? word / b : 0;
        rest = word - quotient.word[i] * b;
    }
    *a = small(rest);
    return quotient;
}

/* b has more than a word. Each digit has about 62 bits, and is estimated from b's top 63, rounded up so that
 * it is never too large. */
static zk_scalar divide(zk_scalar *a, zk_scalar b)
{
    const unsigned length = bit_length(b), dropped = length - 63;
    const uint64_t top = shift_right(b, dropped).word[0] + 1;
    zk_scalar quotient = {{0}};
    while (!zk_words_less(a->word, b.word, WORDS)) {
        const unsigned excess = bit_length(*a) - length, place = excess > 62 ? excess - 62 : 0;
        const zk_scalar leading = shift_right(*a, dropped + place);
        const uint64_t digit =
            zk_max((uint64_t)(((zk_u128)leading.word[1] << 64 | leading.word[0]) / top), 1);
        uint64_t product[WORDS + 1] = {0};
        zk_words_add_row(product, shift_left(b, place).word, digit, WORDS);
        zk_words_sub(a->word, a->word, product, WORDS);
        zk_words_add(quotient.word, quotient.word, shift_left(small(digit), place).word, WORDS);
    }
    return quotient;
}

static zk_scalar power(zk_scalar base, zk_scalar exponent, const zk_modulus *field)
{
    base = zk_scalar_from_integer(base, field);
    zk_mod_pow(base.word, base.word, exponent.word, (unsigned)zk_div_ceil(bit_length(exponent), 64), field);
    return zk_scalar_to_integer(base, field);
}

/* The root that is not negative, or 0 if there is none. */
static zk_scalar square_root(zk_scalar a, const zk_modulus *field)
{
    zk_scalar root;
    if (!zk_mod_sqrt(root.word, zk_scalar_from_integer(a, field).word, field)) return small(0);
    root = zk_scalar_to_integer(root, field);
    return is_negative(root, field) ? zk_scalar_neg(root, field) : root;
}

ZK_INLINE zk_scalar bitwise(zk_graph_kind kind, zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    ZK_UNROLL
    for (unsigned i = 0; i < WORDS; i++) {
        const uint64_t x = a.word[i], y = b.word[i];
        a.word[i] = kind == ZK_GRAPH_BAND   ? x & y
                    : kind == ZK_GRAPH_BOR  ? x | y
                    : kind == ZK_GRAPH_BXOR ? x ^ y
                                            : ~x;
    }
    return wrap(a, field);
}

ZK_INLINE zk_scalar value_of(zk_graph_kind kind, zk_scalar a, zk_scalar b, const zk_modulus *field)
{
    switch (kind) {
    case ZK_GRAPH_POW:
        return power(a, b, field);
    case ZK_GRAPH_IDIV:
    case ZK_GRAPH_MOD: {
        if (zk_scalar_is_zero(b)) return b;
        const zk_scalar quotient = bit_length(b) <= 64 ? divide_by_word(&a, b.word[0]) : divide(&a, b);
        return kind == ZK_GRAPH_IDIV ? quotient : a;
    }
    case ZK_GRAPH_EQ:
        return small(zk_scalar_equal(a, b));
    case ZK_GRAPH_NEQ:
        return small(!zk_scalar_equal(a, b));
    case ZK_GRAPH_LT:
        return small(is_less(a, b, field));
    case ZK_GRAPH_GT:
        return small(is_less(b, a, field));
    case ZK_GRAPH_LEQ:
        return small(!is_less(b, a, field));
    case ZK_GRAPH_GEQ:
        return small(!is_less(a, b, field));
    case ZK_GRAPH_LAND:
        return small(!zk_scalar_is_zero(a) && !zk_scalar_is_zero(b));
    case ZK_GRAPH_LOR:
        return small(!zk_scalar_is_zero(a) || !zk_scalar_is_zero(b));
    case ZK_GRAPH_LNOT:
        return small(zk_scalar_is_zero(a));
    case ZK_GRAPH_SHL:
    case ZK_GRAPH_SHR:
        return shift(a, b, kind == ZK_GRAPH_SHL, field);
    case ZK_GRAPH_SQRT:
        return square_root(a, field);
    default:
        return bitwise(kind, a, b, field);
    }
}

bool zk_graph_apply(zk_scalar *out, uint32_t kind, const zk_scalar *a, const zk_scalar *b,
                    const zk_modulus *field)
{
    const bool has_value = kind != ZK_GRAPH_MOD || !zk_scalar_is_zero(*b);
    *out = value_of(kind, *a, *b, field);
    return has_value;
}
