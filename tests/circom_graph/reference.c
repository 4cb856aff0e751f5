#include "tests/circom_graph/reference.h"

#include <openssl/bn.h>

#include "tests/support/test.h"

static BN_CTX *context;
static BIGNUM *r;

static BIGNUM *integer_of(const uint64_t *words)
{
    return BN_lebin2bn((const uint8_t *)words, sizeof(zk_scalar), BN_CTX_get(context));
}

/* Of least magnitude. */
static BIGNUM *with_sign(const BIGNUM *a)
{
    BIGNUM *less = BN_CTX_get(context);
    BN_sub(less, a, r);
    return BN_ucmp(less, a) < 0 ? less : BN_copy(less, a);
}

static void shift(BIGNUM *out, const BIGNUM *a, const BIGNUM *count, bool is_left)
{
    if (BN_num_bits(count) > 16) return;
    (is_left != BN_is_negative(count) ? BN_lshift : BN_rshift)(out, a, (int)BN_get_word(count));
    if (BN_num_bits(out) > BN_num_bits(r)) BN_mask_bits(out, BN_num_bits(r));
}

/* Bit 2x + y of the table is the result for bits x and y. */
static void combine_bits(BIGNUM *out, const BIGNUM *a, const BIGNUM *b, unsigned table)
{
    for (int i = 0; i < BN_num_bits(r); i++)
        if (table >> (2 * BN_is_bit_set(a, i) + BN_is_bit_set(b, i)) & 1) BN_set_bit(out, i);
}

/* Starts from 0, and need not reduce. */
static void apply(BIGNUM *out, zk_graph_kind kind, const BIGNUM *a, const BIGNUM *b, const BIGNUM *c)
{
    const int order = BN_cmp(with_sign(a), with_sign(b));
    const bool has_a = !BN_is_zero(a), has_b = !BN_is_zero(b);
    /* clang-format off */
    switch (kind) {
    case ZK_GRAPH_MUL: BN_mul(out, a, b, context); break;
    case ZK_GRAPH_DIV: if (has_b) BN_mul(out, a, BN_mod_inverse(BN_CTX_get(context), b, r, context), context); break;
    case ZK_GRAPH_ADD: BN_add(out, a, b); break;
    case ZK_GRAPH_SUB: BN_sub(out, a, b); break;
    case ZK_GRAPH_POW: BN_mod_exp(out, a, b, r, context); break;
    case ZK_GRAPH_IDIV: if (has_b) BN_div(out, NULL, a, b, context); break;
    case ZK_GRAPH_MOD: if (has_b) BN_div(NULL, out, a, b, context); break;
    case ZK_GRAPH_EQ: BN_set_word(out, order == 0); break;
    case ZK_GRAPH_NEQ: BN_set_word(out, order != 0); break;
    case ZK_GRAPH_LT: BN_set_word(out, order < 0); break;
    case ZK_GRAPH_GT: BN_set_word(out, order > 0); break;
    case ZK_GRAPH_LEQ: BN_set_word(out, order <= 0); break;
    case ZK_GRAPH_GEQ: BN_set_word(out, order >= 0); break;
    case ZK_GRAPH_LAND: BN_set_word(out, has_a && has_b); break;
    case ZK_GRAPH_LOR: BN_set_word(out, has_a || has_b); break;
    case ZK_GRAPH_SHL: shift(out, a, with_sign(b), true); break;
    case ZK_GRAPH_SHR: shift(out, a, with_sign(b), false); break;
    case ZK_GRAPH_BOR: combine_bits(out, a, b, 0xe); break;
    case ZK_GRAPH_BAND: combine_bits(out, a, b, 0x8); break;
    case ZK_GRAPH_BXOR: combine_bits(out, a, b, 0x6); break;
    case ZK_GRAPH_NEG: BN_sub(out, r, a); break;
    case ZK_GRAPH_ID: BN_copy(out, a); break;
    case ZK_GRAPH_LNOT: BN_set_word(out, !has_a); break;
    case ZK_GRAPH_BNOT: combine_bits(out, a, a, 0x1); break;
    case ZK_GRAPH_TERNARY: BN_copy(out, has_a ? b : c); break;
    default: {
        const BIGNUM *root = BN_mod_sqrt(BN_CTX_get(context), a, r, context);
        if (root) BN_set_negative(BN_copy(out, with_sign(root)), 0);
    }
    }
    /* clang-format on */
}

zk_scalar zk_test_graph_operator(zk_graph_kind kind, zk_scalar a, zk_scalar b, zk_scalar c,
                                 const zk_modulus *field)
{
    if (!context) context = BN_CTX_new();
    BN_CTX_start(context);
    r = integer_of(field->p);
    BIGNUM *result = BN_CTX_get(context);
    apply(result, kind, integer_of(a.word), integer_of(b.word), integer_of(c.word));
    zk_scalar out;
    if (!BN_nnmod(result, result, r, context) || BN_bn2lebinpad(result, (uint8_t *)&out, sizeof out) < 0)
        ck_abort_msg("OpenSSL could not reduce an integer");
    BN_CTX_end(context);
    return out;
}
