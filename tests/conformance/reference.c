#include "tests/conformance/reference.h"

#define OPENSSL_SUPPRESS_DEPRECATED /* EC_POINTs_make_affine has no successor */
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/test.h"

#define CURVE_PARAMETER "8508c00000000001"
#define FIELD_GENERATOR 22

/* Check's own assertions write to a file each time that they pass, which is too slow here. */
#define must(call) ((call) ? (void)0 : ck_abort_msg("OpenSSL failed: %s", #call))

typedef struct {
    BIGNUM *modulus;
    BN_MONT_CTX *montgomery; /* OpenSSL's R is the seam's */
    int bytes;
} field;

static BN_CTX *context;
static field fr, fq;
static BIGNUM *left, *right; /* every function's operands */
static EC_GROUP *curve;
static zk_ref_point generator;
static zk_scalar stored_modulus;

static BIGNUM *load(BIGNUM *into, const void *stored, const field *in)
{
    must(BN_lebin2bn(stored, in->bytes, into));
    return into;
}

static BIGNUM *load_integer(BIGNUM *into, const void *stored, const field *in)
{
    must(BN_from_montgomery(into, load(into, stored, in), in->montgomery, context));
    return into;
}

static void store(void *out, const BIGNUM *value, const field *in)
{
    must(BN_bn2lebinpad(value, out, in->bytes) == in->bytes);
}

/* Overwrites the value. */
static void store_integer(void *out, BIGNUM *value, const field *in)
{
    must(BN_to_montgomery(value, value, in->montgomery, context));
    store(out, value, in);
}

/* Scalars */

static zk_scalar scalar_stored_as(const BIGNUM *value)
{
    zk_scalar scalar;
    store(&scalar, value, &fr);
    return scalar;
}

static zk_scalar scalar_of_integer(BIGNUM *value)
{
    zk_scalar scalar;
    store_integer(&scalar, value, &fr);
    return scalar;
}

zk_scalar zk_ref_scalar(uint64_t value)
{
    must(BN_set_word(left, value));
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
    must(BN_mod_add_quick(left, load(left, &a, &fr), load(right, &b, &fr), fr.modulus));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_sub(zk_scalar a, zk_scalar b)
{
    must(BN_mod_sub_quick(left, load(left, &a, &fr), load(right, &b, &fr), fr.modulus));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_negate(zk_scalar a)
{
    return zk_ref_sub((zk_scalar){{0}}, a);
}

zk_scalar zk_ref_mul(zk_scalar a, zk_scalar b)
{
    must(BN_mod_mul_montgomery(left, load(left, &a, &fr), load(right, &b, &fr), fr.montgomery, context));
    return scalar_stored_as(left);
}

zk_scalar zk_ref_invert(zk_scalar a)
{
    must(BN_mod_inverse(left, load_integer(right, &a, &fr), fr.modulus, context));
    return scalar_of_integer(left);
}

static zk_scalar power(zk_scalar a, const BIGNUM *exponent)
{
    must(BN_mod_exp_mont(left, load_integer(left, &a, &fr), exponent, fr.modulus, context, fr.montgomery));
    return scalar_of_integer(left);
}

zk_scalar zk_ref_pow(zk_scalar a, uint64_t exponent)
{
    must(BN_set_word(right, exponent));
    return power(a, right);
}

zk_scalar zk_ref_root(uint64_t order)
{
    must(BN_sub(right, fr.modulus, BN_value_one()) && BN_div_word(right, order) == 0);
    return power(zk_ref_scalar(FIELD_GENERATOR), right);
}

zk_scalar zk_ref_hash(const uint8_t seed[ZK_SEED_BYTES], uint32_t index)
{
    uint8_t message[ZK_SEED_BYTES + sizeof index], digest[64];
    memcpy(message, seed, ZK_SEED_BYTES);
    for (unsigned i = 0; i < sizeof index; i++) message[ZK_SEED_BYTES + i] = (uint8_t)(index >> 8 * i);
    must(EVP_Digest(message, sizeof message, digest, NULL, EVP_blake2b512(), NULL));
    must(BN_lebin2bn(digest, sizeof digest, right) && BN_nnmod(left, right, fr.modulus, context));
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

/* Points */

/* The caller frees it. */
static EC_POINT *load_point(zk_ref_point stored)
{
    EC_POINT *point = EC_POINT_new(curve);
    must(point);
    if (memcmp(&stored, &(zk_ref_point){0}, sizeof stored) == 0)
        must(EC_POINT_set_to_infinity(curve, point));
    else
        must(EC_POINT_set_affine_coordinates(curve, point, load_integer(left, stored.x, &fq),
                                             load_integer(right, stored.y, &fq), context));
    return point;
}

static zk_ref_point store_and_free(EC_POINT *point)
{
    zk_ref_point stored = {0};
    if (!EC_POINT_is_at_infinity(curve, point)) {
        must(EC_POINT_get_affine_coordinates(curve, point, left, right, context));
        store_integer(stored.x, left, &fq);
        store_integer(stored.y, right, &fq);
    }
    EC_POINT_free(point);
    return stored;
}

zk_ref_point zk_ref_point_add(zk_ref_point a, zk_ref_point b)
{
    EC_POINT *sum = load_point(a), *addend = load_point(b);
    must(EC_POINT_add(curve, sum, sum, addend, context));
    EC_POINT_free(addend);
    return store_and_free(sum);
}

zk_ref_point zk_ref_point_negate(zk_ref_point a)
{
    EC_POINT *point = load_point(a);
    must(EC_POINT_invert(curve, point, context));
    return store_and_free(point);
}

/* The curve has been given no order, so OpenSSL takes the factor as it is. Frees the point. */
static zk_ref_point multiply(EC_POINT *point, const BIGNUM *factor)
{
    EC_POINT *product = EC_POINT_new(curve);
    must(product && EC_POINT_mul(curve, product, NULL, point, factor, context));
    EC_POINT_free(point);
    return store_and_free(product);
}

zk_ref_point zk_ref_point_mul(zk_ref_point a, zk_scalar scalar)
{
    EC_POINT *point = load_point(a);
    return multiply(point, load_integer(left, &scalar, &fr));
}

zk_ref_point zk_ref_point_of(zk_scalar log)
{
    return zk_ref_point_mul(generator, log);
}

/* Each point is twice the one before, plus a fixed step. */
void zk_ref_random_points(zk_ref_point *points, zk_scalar *logs, uint64_t count)
{
    if (count == 0) return;
    EC_POINT **walk = calloc(count, sizeof(EC_POINT *));
    ck_assert_ptr_nonnull(walk);
    logs[0] = zk_ref_random();
    walk[0] = load_point(zk_ref_point_of(logs[0]));
    zk_scalar step_log = zk_ref_random();
    EC_POINT *step = load_point(zk_ref_point_of(step_log));
    for (uint64_t i = 1; i < count; i++) {
        walk[i] = EC_POINT_new(curve);
        must(walk[i] && EC_POINT_dbl(curve, walk[i], walk[i - 1], context) &&
             EC_POINT_add(curve, walk[i], walk[i], step, context));
        logs[i] = zk_ref_add(zk_ref_add(logs[i - 1], logs[i - 1]), step_log);
    }
    must(EC_POINTs_make_affine(curve, count, walk, context));
    for (uint64_t i = 0; i < count; i++) points[i] = store_and_free(walk[i]);
    EC_POINT_free(step);
    free(walk);
}

/* (-w, 0), for a random cube root w of one. */
static zk_ref_point point_of_order_2(void)
{
    must(BN_sub(right, fq.modulus, BN_value_one()) && BN_div_word(right, 3) == 0);
    must(BN_set_word(left, zk_test_random() | 1) && BN_mod_exp(left, left, right, fq.modulus, context));
    must(BN_sub(left, fq.modulus, left));
    zk_ref_point point = {0};
    store_integer(point.x, left, &fq);
    return point;
}

/* (0, 1) or (0, -1) */
static zk_ref_point point_of_order_3(void)
{
    zk_ref_point point = {0};
    must(BN_one(left));
    store_integer(point.y, left, &fq);
    return zk_test_random_below(2) ? point : zk_ref_point_negate(point);
}

zk_ref_point zk_ref_small_order_point(void)
{
    uint64_t choice = zk_test_random_below(3);
    if (choice == 0) return point_of_order_2();
    zk_ref_point of_order_3 = point_of_order_3();
    return choice == 1 ? of_order_3 : zk_ref_point_add(of_order_3, point_of_order_2());
}

/* Set-up */

static field field_new(const BIGNUM *modulus, int bytes)
{
    field made = {BN_dup(modulus), BN_MONT_CTX_new(), bytes};
    must(made.modulus && made.montgomery && BN_MONT_CTX_set(made.montgomery, modulus, context));
    return made;
}

static void field_free(field *it)
{
    BN_free(it->modulus);
    BN_MONT_CTX_free(it->montgomery);
}

/* With z the parameter: r = z^4 - z^2 + 1, the cofactor is (z - 1)^2 / 3 and q = cofactor * r + z. */
void zk_ref_start(void)
{
    context = BN_CTX_new();
    left = BN_new();
    right = BN_new();
    BIGNUM *z = NULL, *cofactor = BN_new();
    must(context && left && right && cofactor && BN_hex2bn(&z, CURVE_PARAMETER));

    must(BN_sqr(right, z, context) && BN_sqr(left, right, context) && BN_sub(left, left, right) &&
         BN_add_word(left, 1));
    fr = field_new(left, sizeof(zk_scalar));
    stored_modulus = scalar_stored_as(fr.modulus);
    must(BN_sub(left, z, BN_value_one()) && BN_sqr(cofactor, left, context) && BN_div_word(cofactor, 3) == 0);
    must(BN_mul(left, cofactor, fr.modulus, context) && BN_add(left, left, z));
    fq = field_new(left, sizeof generator.x);

    BN_zero(left);
    curve = EC_GROUP_new_curve_GFp(fq.modulus, left, BN_value_one(), context); /* y^2 = x^3 + 1 */
    must(curve);
    EC_POINT *point = EC_POINT_new(curve);
    must(point && BN_one(left) && EC_POINT_set_compressed_coordinates(curve, point, left, 0, context));
    generator = multiply(point, cofactor);
    BN_free(cofactor);
    BN_free(z);
}

void zk_ref_stop(void)
{
    EC_GROUP_free(curve);
    field_free(&fq);
    field_free(&fr);
    BN_free(right);
    BN_free(left);
    BN_CTX_free(context);
}
