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

zk_bls377_fq zk_test_fq(void)
{
    zk_bls377_fq a;
    zk_test_element(a.word, &zk_bls377_fq_modulus);
    return a;
}

zk_bls377_fr zk_test_fr(void)
{
    zk_bls377_fr a;
    zk_test_element(a.word, &zk_bls377_fr_modulus);
    return a;
}

zk_bls377_fq2 zk_test_fq2(void)
{
    zk_bls377_fq c0 = zk_test_fq();
    return (zk_bls377_fq2){c0, zk_test_fq()};
}

zk_bls377_fr zk_test_uniform_fr(void)
{
    uint8_t bytes[2 * sizeof(zk_bls377_fr)];
    zk_test_random_bytes(bytes, sizeof bytes);
    return zk_bls377_fr_from_wide_bytes(bytes);
}

static zk_bls377_fq uniform_fq(void)
{
    uint8_t bytes[2 * sizeof(zk_bls377_fq)];
    zk_test_random_bytes(bytes, sizeof bytes);
    return zk_bls377_fq_from_wide_bytes(bytes);
}

zk_bls377_fq zk_test_fq_from_hex(const char *hex)
{
    uint8_t bytes[sizeof(zk_bls377_fq)];
    BIGNUM *number = zk_test_bignum_from_hex(hex);
    ck_assert_int_eq(BN_bn2lebinpad(number, bytes, sizeof bytes), sizeof bytes);
    BN_free(number);
    zk_bls377_fq a = zk_bls377_fq_zero();
    ck_assert(zk_bls377_fq_from_bytes(&a, bytes));
    return a;
}

zk_bls377_g1_affine zk_test_curve_point(void)
{
    zk_bls377_g1_affine point;
    do point.x = uniform_fq();
    while (!zk_bls377_fq_sqrt(&point.y, zk_bls377_g1_y_squared(point.x)));
    return point;
}

/* A root c0 + c1 u of a has 2 c0^2 = a.c0 +- sqrt(norm a). Tries one sign, so it misses half of the squares.
 */
static bool try_sqrt(zk_bls377_fq2 *root, zk_bls377_fq2 a)
{
    zk_bls377_fq norm_root, half = zk_bls377_fq_invert(zk_bls377_fq_from_u64(2));
    if (!zk_bls377_fq_sqrt(&norm_root, zk_bls377_fq2_norm(a))) return false;
    if (!zk_bls377_fq_sqrt(&root->c0, zk_bls377_fq_mul(zk_bls377_fq_add(a.c0, norm_root), half)))
        return false;
    root->c1 = zk_bls377_fq_mul(a.c1, zk_bls377_fq_invert(zk_bls377_fq_twice(root->c0)));
    return true;
}

zk_bls377_g2_affine zk_test_twist_point(void)
{
    zk_bls377_g2_affine point;
    do {
        point.x.c0 = uniform_fq();
        point.x.c1 = uniform_fq();
    } while (!try_sqrt(&point.y, zk_bls377_g2_y_squared(point.x)));
    ck_assert(zk_bls377_g2_affine_on_curve(point));
    return point;
}

zk_bls377_g1_affine zk_test_g1_times(zk_bls377_g1_affine point, zk_bls377_fr factor)
{
    zk_bls377_fr integer = zk_bls377_fr_to_integer(factor);
    return zk_bls377_g1_to_affine(zk_bls377_g1_mul(point, integer.word, ZK_SCALAR_WORDS));
}

zk_bls377_g2_affine zk_test_g2_times(zk_bls377_g2_affine point, zk_bls377_fr factor)
{
    zk_bls377_fr integer = zk_bls377_fr_to_integer(factor);
    return zk_bls377_g2_to_affine(zk_bls377_g2_mul(point, integer.word, ZK_SCALAR_WORDS));
}
