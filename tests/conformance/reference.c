#include "tests/conformance/reference.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/conformance/bignum.h"

#define BLS377_PARAMETER 0x8508c00000000001
#define BLS381_NEGATED_PARAMETER 0xd201000000010000
#define BN254_PARAMETER 4965661367192848881

static const unsigned generators[ZK_FIELD_IDS] = {
    [ZK_FIELD_BLS377_FR] = 22, [ZK_FIELD_BN254_FR] = 5, [ZK_FIELD_BLS381_FR] = 7};

BN_CTX *zk_bn_context;
zk_bn_curve zk_bn_curves[ZK_FIELD_IDS];

static zk_field_id field_in_use;
static const zk_bn_field *fr;
static zk_scalar stored_modulus;
static BIGNUM *left, *right; /* every function's operands */

/* Scalars */

static BIGNUM *load(BIGNUM *into, zk_scalar stored)
{
    return zk_bn_load(into, &stored, fr);
}

static BIGNUM *load_integer(BIGNUM *into, zk_scalar stored)
{
    must(BN_from_montgomery(into, load(into, stored), fr->montgomery, zk_bn_context));
    return into;
}

static zk_scalar scalar_stored_as(const BIGNUM *value)
{
    zk_scalar scalar;
    zk_bn_store(&scalar, value, fr);
    return scalar;
}

/* Overwrites the value. */
static zk_scalar scalar_of_integer(BIGNUM *value)
{
    must(BN_to_montgomery(value, value, fr->montgomery, zk_bn_context));
    return scalar_stored_as(value);
}

zk_scalar zk_ref_scalar(uint64_t value)
{
    must(BN_set_word(left, value));
    return scalar_of_integer(left);
}

zk_scalar zk_ref_from_bytes(const uint8_t *little_endian, size_t count)
{
    must(BN_lebin2bn(little_endian, (int)count, right));
    must(BN_nnmod(left, right, fr->modulus, zk_bn_context));
    return scalar_of_integer(left);
}

zk_scalar zk_ref_random(void)
{
    zk_scalar scalar;
    zk_test_random_bytes(&scalar, sizeof scalar);
    scalar.word[ZK_SCALAR_WORDS - 1] = zk_test_random_below(stored_modulus.word[ZK_SCALAR_WORDS - 1]);
    return scalar;
}

zk_scalar zk_ref_add(zk_scalar a, zk_scalar b)
{
    must(BN_mod_add_quick(left, load(left, a), load(right, b), fr->modulus));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_sub(zk_scalar a, zk_scalar b)
{
    must(BN_mod_sub_quick(left, load(left, a), load(right, b), fr->modulus));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_negate(zk_scalar a)
{
    return zk_ref_sub((zk_scalar){{0}}, a);
}

zk_scalar zk_ref_mul(zk_scalar a, zk_scalar b)
{
    must(BN_mod_mul_montgomery(left, load(left, a), load(right, b), fr->montgomery, zk_bn_context));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_invert(zk_scalar a)
{
    must(BN_mod_inverse(left, load_integer(right, a), fr->modulus, zk_bn_context));
    return scalar_of_integer(left);
}

static zk_scalar power(zk_scalar a, const BIGNUM *exponent)
{
    must(BN_mod_exp_mont(left, load_integer(left, a), exponent, fr->modulus, zk_bn_context, fr->montgomery));
    return scalar_of_integer(left);
}

zk_scalar zk_ref_pow(zk_scalar a, uint64_t exponent)
{
    must(BN_set_word(right, exponent));
    return power(a, right);
}

zk_scalar zk_ref_integer(zk_scalar a)
{
    return scalar_stored_as(load_integer(left, a));
}

zk_scalar zk_ref_root(uint64_t order)
{
    must(BN_sub(right, fr->modulus, BN_value_one()) && BN_div_word(right, order) == 0);
    return power(zk_ref_scalar(generators[field_in_use]), right);
}

zk_scalar zk_ref_hash(const uint8_t seed[ZK_SEED_BYTES], uint32_t index)
{
    uint8_t message[ZK_SEED_BYTES + sizeof index], digest[64];
    memcpy(message, seed, ZK_SEED_BYTES);
    for (unsigned i = 0; i < sizeof index; i++) message[ZK_SEED_BYTES + i] = (uint8_t)(index >> 8 * i);
    must(EVP_Digest(message, sizeof message, digest, NULL, EVP_blake2b512(), NULL));
    must(BN_lebin2bn(digest, sizeof digest, right) && BN_nnmod(left, right, fr->modulus, zk_bn_context));
    return scalar_of_integer(left);
}

/* Cooley and Tukey's recursion, from every stride-th input. powers[i] is the whole transform's root^i. */
static void transform(zk_scalar *out, const zk_scalar *in, uint64_t n, uint64_t stride,
                      const zk_scalar *powers)
{
    if (n == 1) {
        *out = *in;
        return;
    }
    zk_scalar *even = out, *odd = out + n / 2;
    transform(even, in, n / 2, 2 * stride, powers);
    transform(odd, in + stride, n / 2, 2 * stride, powers);
    for (uint64_t k = 0; k < n / 2; k++) {
        zk_scalar twisted = zk_ref_mul(odd[k], powers[k * stride]);
        odd[k] = zk_ref_sub(even[k], twisted);
        even[k] = zk_ref_add(even[k], twisted);
    }
}

void zk_ref_transform(zk_scalar *values, uint64_t n, zk_scalar root)
{
    if (n < 2) return;
    zk_scalar *in = malloc(2 * n * sizeof *in);
    ck_assert_ptr_nonnull(in);
    zk_scalar *powers = in + n;
    memcpy(in, values, n * sizeof *in);
    powers[0] = zk_ref_scalar(1);
    for (uint64_t i = 1; i < n / 2; i++) powers[i] = zk_ref_mul(powers[i - 1], root);
    transform(values, in, n, 1, powers);
    free(in);
}

/* Set-up */

/* (c[0] z^degree + ... + c[degree]) / divisor, which the caller keeps. */
static BIGNUM *polynomial(uint64_t z, const int *c, unsigned degree, unsigned divisor)
{
    BIGNUM *value = BN_new();
    must(value);
    for (unsigned i = 0; i <= degree; i++)
        must(BN_mul_word(value, z) && (c[i] < 0 ? BN_sub_word(value, -c[i]) : BN_add_word(value, c[i])));
    must(BN_div_word(value, divisor) == 0);
    return value;
}

static zk_bn_field field_new(BIGNUM *modulus)
{
    zk_bn_field made = {modulus, BN_MONT_CTX_new(),
                        (int)zk_round_up(BN_num_bytes(modulus), sizeof(uint64_t))};
    must(made.montgomery && BN_MONT_CTX_set(made.montgomery, modulus, zk_bn_context));
    return made;
}

void zk_ref_start(void)
{
    zk_bn_context = BN_CTX_new();
    left = BN_new();
    right = BN_new();
    must(zk_bn_context && left && right);
    zk_bn_curves[ZK_FIELD_BLS377_FR] = (zk_bn_curve){
        .fr = field_new(polynomial(BLS377_PARAMETER, (int[]){1, 0, -1, 0, 1}, 4, 1)),
        .fq = field_new(polynomial(BLS377_PARAMETER, (int[]){1, -2, 0, 2, 0, 1, 1}, 6, 3)),
        .cofactor = polynomial(BLS377_PARAMETER, (int[]){1, -2, 1}, 2, 3),
    };
    zk_bn_curves[ZK_FIELD_BN254_FR] = (zk_bn_curve){
        .fr = field_new(polynomial(BN254_PARAMETER, (int[]){36, 36, 18, 6, 1}, 4, 1)),
        .fq = field_new(polynomial(BN254_PARAMETER, (int[]){36, 36, 24, 6, 1}, 4, 1)),
        .cofactor = polynomial(BN254_PARAMETER, (int[]){1}, 0, 1),
    };
    zk_bn_curves[ZK_FIELD_BLS381_FR] = (zk_bn_curve){
        .fr = field_new(polynomial(BLS381_NEGATED_PARAMETER, (int[]){1, 0, -1, 0, 1}, 4, 1)),
        .fq = field_new(polynomial(BLS381_NEGATED_PARAMETER, (int[]){1, 2, 0, -2, 0, -1, 1}, 6, 3)),
        .cofactor = polynomial(BLS381_NEGATED_PARAMETER, (int[]){1, 2, 1}, 2, 3),
    };
    zk_ref_start_groups();
}

void zk_ref_use(zk_field_id field)
{
    field_in_use = field;
    fr = &zk_bn_curves[field].fr;
    stored_modulus = scalar_stored_as(fr->modulus);
}

zk_field_id zk_ref_field(void)
{
    return field_in_use;
}

unsigned zk_ref_scalar_bits(void)
{
    return (unsigned)BN_num_bits(fr->modulus);
}
