#include "proofs/groth16/circom/graph_operators.h"

#include "core/algebra/bn254.h"

#define FIELD (&zk_bn254_fr_modulus)
#define WORDS ZK_SCALAR_WORDS
#define TOP_WORD_MASK (UINT64_MAX >> 2) /* the crate's integers have 254 bits */

static zk_scalar small(uint64_t value)
{
    return (zk_scalar){{value}};
}

static unsigned bit_length(zk_scalar a)
{
    unsigned top = WORDS - 1;
    while (top > 0 && a.word[top] == 0) top--;
    return 64 * top + zk_bit_length(a.word[top]);
}

/* Both shifts are of 256-bit integers, by fewer than 256 places. */
static zk_scalar shift_right(zk_scalar a, unsigned places)
{
    zk_scalar out = {{0}};
    for (unsigned i = 0, from = places / 64; from < WORDS; i++, from++) {
        out.word[i] = a.word[from] >> places % 64;
        if (from + 1 < WORDS) out.word[i] |= a.word[from + 1] << 1 << (63 - places % 64);
    }
    return out;
}

static zk_scalar shift_left(zk_scalar a, unsigned places)
{
    zk_scalar out = {{0}};
    for (unsigned i = places / 64, from = 0; i < WORDS; i++, from++) {
        out.word[i] = a.word[from] << places % 64;
        if (from > 0) out.word[i] |= a.word[from - 1] >> 1 >> (63 - places % 64);
    }
    return out;
}

/* The low 254 bits, modulo r. */
static zk_scalar wrap(zk_scalar a)
{
    a.word[WORDS - 1] &= TOP_WORD_MASK;
    zk_words_sub_mod(a.word, a.word, FIELD->p, FIELD->p, WORDS);
    return a;
}

/* Values above r / 2 count as negative. */
static bool is_negative(zk_scalar a)
{
    return zk_words_less(zk_bn254_fr_neg(a).word, a.word, WORDS);
}

static bool is_less(zk_scalar a, zk_scalar b)
{
    return is_negative(a) == is_negative(b) ? zk_words_less(a.word, b.word, WORDS) : is_negative(a);
}

/* A negative count shifts the other way. */
static zk_scalar shift(zk_scalar a, zk_scalar count, bool is_left)
{
    if (is_negative(count)) count = zk_bn254_fr_neg(count), is_left = !is_left;
    if (bit_length(count) > 8) return small(0);
    return is_left ? wrap(shift_left(a, (unsigned)count.word[0])) : shift_right(a, (unsigned)count.word[0]);
}

/* Long division by b, which is not 0: gives the quotient, and leaves the remainder in *a. Each digit has
 * about 62 bits, and is estimated from b's top 63, rounded up so that it is never too large. */
static zk_scalar divide(zk_scalar *a, zk_scalar b)
{
    const unsigned length = bit_length(b), dropped = length > 63 ? length - 63 : 0;
    const uint64_t top = shift_right(b, dropped).word[0] + (dropped > 0);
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

static zk_scalar power(zk_scalar base, zk_scalar exponent)
{
    base = zk_bn254_fr_from_integer(base);
    zk_mod_pow(base.word, base.word, exponent.word, (unsigned)zk_div_ceil(bit_length(exponent), 64), FIELD);
    return zk_bn254_fr_to_integer(base);
}

/* The root that is not negative, or 0 if there is none. */
static zk_scalar square_root(zk_scalar a)
{
    zk_scalar root;
    if (!zk_bn254_fr_sqrt(&root, zk_bn254_fr_from_integer(a))) return small(0);
    root = zk_bn254_fr_to_integer(root);
    return is_negative(root) ? zk_bn254_fr_neg(root) : root;
}

static zk_scalar bitwise(zk_graph_kind kind, zk_scalar a, zk_scalar b)
{
    for (unsigned i = 0; i < WORDS; i++) {
        const uint64_t x = a.word[i], y = b.word[i];
        a.word[i] = kind == ZK_GRAPH_BAND   ? x & y
                    : kind == ZK_GRAPH_BOR  ? x | y
                    : kind == ZK_GRAPH_BXOR ? x ^ y
                                            : ~x;
    }
    return wrap(a);
}

static zk_scalar value_of(zk_graph_kind kind, zk_scalar a, zk_scalar b)
{
    switch (kind) {
    case ZK_GRAPH_POW:
        return power(a, b);
    case ZK_GRAPH_IDIV:
    case ZK_GRAPH_MOD: {
        if (zk_bn254_fr_is_zero(b)) return b;
        const zk_scalar quotient = divide(&a, b);
        return kind == ZK_GRAPH_IDIV ? quotient : a;
    }
    case ZK_GRAPH_EQ:
        return small(zk_bn254_fr_equal(a, b));
    case ZK_GRAPH_NEQ:
        return small(!zk_bn254_fr_equal(a, b));
    case ZK_GRAPH_LT:
        return small(is_less(a, b));
    case ZK_GRAPH_GT:
        return small(is_less(b, a));
    case ZK_GRAPH_LEQ:
        return small(!is_less(b, a));
    case ZK_GRAPH_GEQ:
        return small(!is_less(a, b));
    case ZK_GRAPH_LAND:
        return small(!zk_bn254_fr_is_zero(a) && !zk_bn254_fr_is_zero(b));
    case ZK_GRAPH_LOR:
        return small(!zk_bn254_fr_is_zero(a) || !zk_bn254_fr_is_zero(b));
    case ZK_GRAPH_LNOT:
        return small(zk_bn254_fr_is_zero(a));
    case ZK_GRAPH_SHL:
    case ZK_GRAPH_SHR:
        return shift(a, b, kind == ZK_GRAPH_SHL);
    case ZK_GRAPH_SQRT:
        return square_root(a);
    default:
        return bitwise(kind, a, b);
    }
}

bool zk_graph_apply(zk_scalar *out, uint32_t kind, const zk_scalar *a, const zk_scalar *b)
{
    const bool has_value = kind != ZK_GRAPH_MOD || !zk_bn254_fr_is_zero(*b);
    *out = value_of(kind, *a, *b);
    return has_value;
}
