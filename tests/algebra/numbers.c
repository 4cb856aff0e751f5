#include "tests/algebra/numbers.h"

#include "tests/support/test.h"

BIGNUM *zk_test_bignum_from_hex(const char *hex)
{
    BIGNUM *number = NULL;
    ck_assert_int_eq(BN_hex2bn(&number, hex), strlen(hex));
    return number;
}

BIGNUM *zk_test_bignum_from_words(const uint64_t *words, unsigned count)
{
    return BN_lebin2bn((const uint8_t *)words, (int)(count * sizeof *words), NULL);
}

void zk_test_awkward_words(uint64_t *out, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const uint64_t choices[] = {0, UINT64_MAX, UINT64_C(1) << zk_test_random_below(64), zk_test_random()};
        out[i] = choices[zk_test_random_below(ZK_COUNT_OF(choices))];
    }
}

static void near_a_boundary(uint64_t *out, const zk_modulus *m)
{
    uint64_t value[ZK_MAX_WORDS] = {0}, offset[ZK_MAX_WORDS] = {zk_test_random_below(3)};
    if (zk_test_random_below(3) == 0)
        for (unsigned i = 0; i < ZK_MAX_WORDS; i++)
            value[i] = m->p[i] >> 1 | (i + 1 < ZK_MAX_WORDS ? m->p[i + 1] << 63 : 0);
    if (zk_test_random_below(2))
        zk_words_add_mod(value, value, offset, m->p, ZK_MAX_WORDS);
    else
        zk_words_sub_mod(value, value, offset, m->p, ZK_MAX_WORDS);
    memcpy(out, value, m->words * sizeof *out);
}

void zk_test_element(uint64_t *out, const zk_modulus *m)
{
    uint64_t kind = zk_test_random_below(4);
    if (kind == 0) {
        near_a_boundary(out, m);
        if (zk_test_random_below(2)) zk_mod_mul(out, out, m->r_squared, m); /* in value, not in words */
        return;
    }
    do {
        if (kind == 1)
            zk_test_awkward_words(out, m->words);
        else
            zk_test_random_bytes(out, m->words * sizeof *out);
        out[m->words - 1] &= UINT64_MAX >> (64 * m->words - m->bits);
    } while (!zk_words_less(out, m->p, m->words));
}

FQ_T zk_test_fq(void)
{
    FQ_T a;
    zk_test_element(a.word, &FQ(_modulus));
    return a;
}

FR_T zk_test_fr(void)
{
    FR_T a;
    zk_test_element(a.word, &FR(_modulus));
    return a;
}

FQ2_T zk_test_fq2(void)
{
    FQ_T c0 = zk_test_fq();
    return (FQ2_T){c0, zk_test_fq()};
}

FR_T zk_test_uniform_fr(void)
{
    uint8_t bytes[2 * sizeof(FR_T)];
    zk_test_random_bytes(bytes, sizeof bytes);
    return FR(_from_wide_bytes)(bytes);
}

static FQ_T uniform_fq(void)
{
    uint8_t bytes[2 * sizeof(FQ_T)];
    zk_test_random_bytes(bytes, sizeof bytes);
    return FQ(_from_wide_bytes)(bytes);
}

FQ_T zk_test_fq_from_hex(const char *hex)
{
    uint8_t bytes[sizeof(FQ_T)];
    BIGNUM *number = zk_test_bignum_from_hex(hex);
    ck_assert_int_eq(BN_bn2lebinpad(number, bytes, sizeof bytes), sizeof bytes);
    BN_free(number);
    FQ_T a = FQ(_zero)();
    ck_assert(FQ(_from_bytes)(&a, bytes));
    return a;
}

G1(_affine) zk_test_curve_point(void)
{
    G1(_affine) point;
    do point.x = uniform_fq();
    while (!FQ(_sqrt)(&point.y, G1(_y_squared)(point.x)));
    return point;
}

/* A root c0 + c1 u of a has 2 c0^2 = a.c0 +- sqrt(norm a). Tries one sign, so it misses half of the squares.
 */
static bool try_sqrt(FQ2_T *root, FQ2_T a)
{
    FQ_T norm_root, half = FQ(_invert)(FQ(_from_u64)(2));
    if (!FQ(_sqrt)(&norm_root, FQ2(_norm)(a))) return false;
    if (!FQ(_sqrt)(&root->c0, FQ(_mul)(FQ(_add)(a.c0, norm_root), half))) return false;
    root->c1 = FQ(_mul)(a.c1, FQ(_invert)(FQ(_twice)(root->c0)));
    return true;
}

G2(_affine) zk_test_twist_point(void)
{
    G2(_affine) point;
    do {
        point.x.c0 = uniform_fq();
        point.x.c1 = uniform_fq();
    } while (!try_sqrt(&point.y, G2(_y_squared)(point.x)));
    ck_assert(G2(_affine_on_curve)(point));
    return point;
}

G1(_affine) zk_test_g1_times(G1(_affine) point, FR_T factor)
{
    FR_T integer = FR(_to_integer)(factor);
    return G1(_to_affine)(G1(_mul)(point, integer.word, ZK_SCALAR_WORDS));
}

G2(_affine) zk_test_g2_times(G2(_affine) point, FR_T factor)
{
    FR_T integer = FR(_to_integer)(factor);
    return G2(_to_affine)(G2(_mul)(point, integer.word, ZK_SCALAR_WORDS));
}
