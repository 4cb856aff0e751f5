/* The reference's groups: textbook Jacobian arithmetic on y^2 = x^3 + b, over Fq or Fq[u] / (u^2 + 1).
 *
 * Values come from the BN_CTX, and last until the innermost `enter` is left. */
#include <string.h>

#include "tests/conformance/bignum.h"
#include "tests/conformance/reference.h"

#define DIGIT_BITS 4
#define DIGIT_VALUES (1 << DIGIT_BITS)
#define DIGITS (256 / DIGIT_BITS)
#define POINTS_AN_INVERSION 64

/* The generator that EIP-197 fixes: x.c0, x.c1, y.c0 and y.c1. */
static const char *const bn254_g2_generator[4] = {
    "1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed",
    "198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2",
    "12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa",
    "90689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b",
};

/* Zcash's. */
static const char *const bls381_g2_generator[4] = {
    "24aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8",
    "13e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e",
    "ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76d429a695160d12c923ac9cc3baca289e193548608b82801",
    "606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be",
};

typedef struct {
    const zk_bn_curve *curve;
    unsigned degree; /* of the coordinates over Fq */
} group_shape;

static const group_shape shapes[ZK_GROUP_IDS] = {
    [ZK_GROUP_BLS377_G1] = {&zk_bn_curves[ZK_FIELD_BLS377_FR], 1},
    [ZK_GROUP_BN254_G1] = {&zk_bn_curves[ZK_FIELD_BN254_FR], 1},
    [ZK_GROUP_BN254_G2] = {&zk_bn_curves[ZK_FIELD_BN254_FR], 2},
    [ZK_GROUP_BLS381_G1] = {&zk_bn_curves[ZK_FIELD_BLS381_FR], 1},
    [ZK_GROUP_BLS381_G2] = {&zk_bn_curves[ZK_FIELD_BLS381_FR], 2},
};

/* multiples[group][i][d] = d * 16^i * G */
static zk_ref_point multiples[ZK_GROUP_IDS][DIGITS][DIGIT_VALUES];

/* Of the group last entered. */
static const zk_bn_field *fq;
static unsigned degree;

static void enter(zk_group_id group)
{
    fq = &shapes[group].curve->fq;
    degree = shapes[group].degree;
    BN_CTX_start(zk_bn_context);
}

static void leave(void)
{
    BN_CTX_end(zk_bn_context);
}

/* Coordinates, in Montgomery form */

typedef struct {
    BIGNUM *c[2];
} element;

static BIGNUM *new_number(void)
{
    BIGNUM *number = BN_CTX_get(zk_bn_context);
    must(number);
    return number;
}

static element zero(void)
{
    return (element){{new_number(), degree == 2 ? new_number() : NULL}};
}

static element of_integer(const BIGNUM *integer)
{
    element made = zero();
    must(BN_to_montgomery(made.c[0], integer, fq->montgomery, zk_bn_context));
    return made;
}

static bool is_zero(element a)
{
    return BN_is_zero(a.c[0]) && (degree == 1 || BN_is_zero(a.c[1]));
}

static element add(element a, element b)
{
    element sum = zero();
    for (unsigned i = 0; i < degree; i++) must(BN_mod_add_quick(sum.c[i], a.c[i], b.c[i], fq->modulus));
    return sum;
}

static element sub(element a, element b)
{
    element rest = zero();
    for (unsigned i = 0; i < degree; i++) must(BN_mod_sub_quick(rest.c[i], a.c[i], b.c[i], fq->modulus));
    return rest;
}

static element twice(element a)
{
    return add(a, a);
}

static BIGNUM *product_of(const BIGNUM *a, const BIGNUM *b)
{
    BIGNUM *product = new_number();
    must(BN_mod_mul_montgomery(product, a, b, fq->montgomery, zk_bn_context));
    return product;
}

static element mul(element a, element b)
{
    BIGNUM *real = product_of(a.c[0], b.c[0]);
    if (degree == 1) return (element){{real}};
    BIGNUM *imaginary = product_of(a.c[0], b.c[1]);
    must(BN_mod_sub_quick(real, real, product_of(a.c[1], b.c[1]), fq->modulus));
    must(BN_mod_add_quick(imaginary, imaginary, product_of(a.c[1], b.c[0]), fq->modulus));
    return (element){{real, imaginary}};
}

/* conjugate(a) / (a * conjugate(a)), whose divisor is in Fq. */
static element invert(element a)
{
    element conjugate = {{a.c[0], sub(zero(), a).c[1]}};
    BIGNUM *norm = mul(a, conjugate).c[0], *inverse = new_number();
    must(BN_from_montgomery(norm, norm, fq->montgomery, zk_bn_context));
    must(BN_mod_inverse(inverse, norm, fq->modulus, zk_bn_context));
    return mul(conjugate, of_integer(inverse));
}

/* Points */

typedef struct {
    element x, y, z; /* z is 0 at infinity */
} point;

static point infinity(void)
{
    return (point){zero(), zero(), zero()};
}

static point doubled(point p)
{
    element xx = mul(p.x, p.x), two_yy = twice(mul(p.y, p.y));
    element slope = add(twice(xx), xx), scaled_x = twice(mul(p.x, two_yy));
    element x = sub(mul(slope, slope), twice(scaled_x));
    return (point){x, sub(mul(slope, sub(scaled_x, x)), twice(mul(two_yy, two_yy))), twice(mul(p.y, p.z))};
}

/* q is as `load` gives it: its z is 0 or 1. */
static point added(point p, point q)
{
    if (is_zero(q.z)) return p;
    if (is_zero(p.z)) return q;
    element zz = mul(p.z, p.z);
    element run = sub(mul(q.x, zz), p.x), rise = sub(mul(q.y, mul(zz, p.z)), p.y);
    if (is_zero(run) && is_zero(rise)) return doubled(p);
    element run_squared = mul(run, run), run_cubed = mul(run_squared, run), scaled_x = mul(p.x, run_squared);
    element x = sub(sub(mul(rise, rise), run_cubed), twice(scaled_x));
    return (point){x, sub(mul(rise, sub(scaled_x, x)), mul(p.y, run_cubed)), mul(p.z, run)};
}

static point multiplied(point p, const BIGNUM *factor)
{
    point sum = infinity();
    for (int bit = BN_num_bits(factor); bit-- > 0;) {
        sum = doubled(sum);
        if (BN_is_bit_set(factor, bit)) sum = added(sum, p);
    }
    return sum;
}

static point load(zk_ref_point stored)
{
    point p = infinity();
    for (unsigned i = 0; i < degree; i++) {
        zk_bn_load(p.x.c[i], (uint8_t *)&stored + i * fq->bytes, fq);
        zk_bn_load(p.y.c[i], (uint8_t *)&stored + (degree + i) * fq->bytes, fq);
    }
    if (!is_zero(p.x) || !is_zero(p.y)) p.z = of_integer(BN_value_one());
    return p;
}

static zk_ref_point store_with(point p, element over_z)
{
    zk_ref_point stored = {0};
    element over_zz = mul(over_z, over_z), x = mul(p.x, over_zz), y = mul(p.y, mul(over_zz, over_z));
    for (unsigned i = 0; i < degree; i++) {
        zk_bn_store((uint8_t *)&stored + i * fq->bytes, x.c[i], fq);
        zk_bn_store((uint8_t *)&stored + (degree + i) * fq->bytes, y.c[i], fq);
    }
    return stored;
}

static zk_ref_point store_and_leave(point p)
{
    zk_ref_point stored = is_zero(p.z) ? (zk_ref_point){0} : store_with(p, invert(p.z));
    leave();
    return stored;
}

/* For at most POINTS_AN_INVERSION points, none at infinity. */
static void store_all(zk_ref_point *out, const point *points, size_t count)
{
    element before[POINTS_AN_INVERSION], product = of_integer(BN_value_one());
    for (size_t i = 0; i < count; i++) {
        before[i] = product;
        product = mul(product, points[i].z);
    }
    element inverse = invert(product);
    for (size_t i = count; i-- > 0; inverse = mul(inverse, points[i].z))
        out[i] = store_with(points[i], mul(inverse, before[i]));
}

size_t zk_ref_point_bytes(zk_group_id group)
{
    return (size_t)2 * shapes[group].degree * shapes[group].curve->fq.bytes;
}

void zk_ref_pack(zk_group_id group, void *out, const zk_ref_point *points, uint64_t count)
{
    size_t bytes = zk_ref_point_bytes(group);
    for (uint64_t i = 0; i < count; i++) memcpy((uint8_t *)out + i * bytes, &points[i], bytes);
}

zk_ref_point zk_ref_point_add(zk_group_id group, zk_ref_point a, zk_ref_point b)
{
    enter(group);
    return store_and_leave(added(load(a), load(b)));
}

zk_ref_point zk_ref_point_negate(zk_group_id group, zk_ref_point a)
{
    enter(group);
    point p = load(a);
    a = store_with((point){p.x, sub(zero(), p.y), p.z}, p.z);
    leave();
    return a;
}

zk_ref_point zk_ref_point_mul(zk_group_id group, zk_ref_point a, zk_scalar scalar)
{
    zk_scalar integer = zk_ref_integer(scalar);
    enter(group);
    return store_and_leave(multiplied(load(a), zk_bn_load(new_number(), &integer, &shapes[group].curve->fr)));
}

zk_ref_point zk_ref_point_of(zk_group_id group, zk_scalar log)
{
    zk_scalar integer = zk_ref_integer(log);
    enter(group);
    point sum = infinity();
    for (unsigned i = 0, bit = 0; i < DIGITS; i++, bit += DIGIT_BITS)
        sum = added(sum, load(multiples[group][i][(integer.word[bit / 64] >> bit % 64) % DIGIT_VALUES]));
    return store_and_leave(sum);
}

/* Each point is twice the one before, plus a fixed step. */
void zk_ref_random_points(zk_group_id group, zk_ref_point *points, zk_scalar *logs, uint64_t count)
{
    zk_scalar log = zk_ref_random(), step_log = zk_ref_random();
    zk_ref_point start = zk_ref_point_of(group, log), step = zk_ref_point_of(group, step_log);
    for (uint64_t i = 0; i < count; i++) logs[i] = log = zk_ref_add(zk_ref_add(log, log), step_log);
    for (uint64_t first = 0; first < count; first += POINTS_AN_INVERSION) {
        enter(group);
        size_t length = zk_min(POINTS_AN_INVERSION, count - first);
        point walk[POINTS_AN_INVERSION], last = load(first ? points[first - 1] : start), addend = load(step);
        for (size_t i = 0; i < length; i++) walk[i] = last = added(doubled(last), addend);
        store_all(points + first, walk, length);
        leave();
    }
}

/* On y^2 = x^3 + 1, (-w, 0) has order 2 for each cube root w of one, and (0, 1) has order 3. */
zk_ref_point zk_ref_small_order_point(void)
{
    enter(ZK_GROUP_BLS377_G1);
    BIGNUM *third = new_number(), *root = new_number();
    must(BN_sub(third, fq->modulus, BN_value_one()) && BN_div_word(third, 3) == 0);
    must(BN_set_word(root, zk_test_random() | 1) &&
         BN_mod_exp(root, root, third, fq->modulus, zk_bn_context));
    element one = of_integer(BN_value_one());
    point sum = infinity(), of_order_2 = {sub(zero(), of_integer(root)), zero(), one};
    uint64_t choice = 1 + zk_test_random_below(5);
    if (choice % 2) sum = of_order_2;
    for (uint64_t i = 0; i < choice / 2; i++) sum = added(sum, (point){zero(), one, one});
    return store_and_leave(sum);
}

/* The halves of (-1, 0) have x = -1 - sqrt(3) or its conjugate. Times a cube root of 1, that x halves another
 * point of order 2, and those two halves generate the rest. */
void zk_ref_four_torsion(zk_ref_point points[ZK_REF_FOUR_TORSION])
{
    enter(ZK_GROUP_BLS377_G1);
    BIGNUM *number = new_number(), *root = new_number();
    const element one = of_integer(BN_value_one());
    must(BN_set_word(number, 3) && BN_mod_sqrt(root, number, fq->modulus, zk_bn_context));
    const element x = sub(sub(zero(), one), of_integer(root));
    must(BN_sub(number, fq->modulus, number) && BN_mod_sqrt(root, number, fq->modulus, zk_bn_context));
    const element cube_root = mul(sub(of_integer(root), one), invert(twice(one)));
    must(BN_from_montgomery(number, add(mul(mul(x, x), x), one).c[0], fq->montgomery, zk_bn_context) &&
         BN_mod_sqrt(root, number, fq->modulus, zk_bn_context));
    const point first = {x, of_integer(root), one}, second = {mul(x, cube_root), of_integer(root), one};

    point sums[ZK_REF_FOUR_TORSION] = {infinity()};
    for (size_t i = 1; i < ZK_REF_FOUR_TORSION; i++)
        sums[i] = i < 4 ? added(sums[i - 1], first) : added(sums[i - 4], second);
    points[0] = (zk_ref_point){0};
    store_all(points + 1, sums + 1, ZK_REF_FOUR_TORSION - 1);
    leave();
}

/* Set-up */

/* The cofactor times (x, sqrt(x^3 + b)). */
static zk_ref_point g1_generator(zk_group_id group, unsigned x, unsigned b)
{
    enter(group);
    BIGNUM *square = new_number(), *y = new_number(), *wide_x = new_number();
    must(BN_set_word(wide_x, x) && BN_set_word(square, x * x * x + b) &&
         BN_mod_sqrt(y, square, fq->modulus, zk_bn_context));
    const point start = {of_integer(wide_x), of_integer(y), of_integer(BN_value_one())};
    return store_and_leave(multiplied(start, shapes[group].curve->cofactor));
}

static zk_ref_point g2_generator(zk_group_id group, const char *const hex[4])
{
    enter(group);
    BIGNUM *c[4], *integer = new_number();
    for (size_t i = 0; i < ZK_COUNT_OF(c); i++) {
        must(BN_hex2bn(&integer, hex[i]));
        c[i] = of_integer(integer).c[0];
    }
    return store_and_leave((point){{{c[0], c[1]}}, {{c[2], c[3]}}, of_integer(BN_value_one())});
}

static void start_group(zk_group_id group, zk_ref_point generator)
{
    zk_ref_point row[1 + DIGIT_VALUES] = {[DIGIT_VALUES] = generator};
    for (unsigned i = 0; i < DIGITS; i++) {
        enter(group);
        point sums[DIGIT_VALUES] = {load(row[DIGIT_VALUES])};
        for (unsigned d = 1; d < DIGIT_VALUES; d++) sums[d] = added(sums[d - 1], sums[0]);
        store_all(row + 1, sums, DIGIT_VALUES);
        memcpy(multiples[group][i], row, sizeof multiples[group][i]);
        leave();
    }
    /* Wrong formulas or constants would not give it order r. */
    enter(group);
    must(is_zero(multiplied(load(generator), shapes[group].curve->fr.modulus).z));
    leave();
}

void zk_ref_start_groups(void)
{
    start_group(ZK_GROUP_BLS377_G1, g1_generator(ZK_GROUP_BLS377_G1, 1, 1));
    start_group(ZK_GROUP_BN254_G1, g1_generator(ZK_GROUP_BN254_G1, 1, 3));
    start_group(ZK_GROUP_BN254_G2, g2_generator(ZK_GROUP_BN254_G2, bn254_g2_generator));
    start_group(ZK_GROUP_BLS381_G1, g1_generator(ZK_GROUP_BLS381_G1, 4, 4));
    start_group(ZK_GROUP_BLS381_G2, g2_generator(ZK_GROUP_BLS381_G2, bls381_g2_generator));
}
