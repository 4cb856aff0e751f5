#include "tests/conformance/inputs.h"

#include "tests/support/test.h"

const char *zk_scalar_pattern_name(zk_scalar_pattern pattern)
{
    static const char *const names[ZK_SCALAR_PATTERNS] = {
        "uniform",     "zero",  "one",           "minus one",    "halves",
        "bits",        "small", "powers of two", "runs of ones", "cube roots",
        "stored high", "mixed", "equal",         "sparse",       "witness"};
    return names[pattern];
}

const char *zk_point_pattern_name(zk_point_pattern pattern)
{
    static const char *const names[ZK_POINT_PATTERNS] = {"distinct", "equal", "opposite", "infinity",
                                                         "few",      "mixed", "gapped"};
    return names[pattern];
}

typedef struct {
    bool known;
    zk_scalar half, cube_root, powers_of_two[64 * ZK_SCALAR_WORDS];
} special_values;

static const special_values *specials(void)
{
    static special_values of_field[ZK_FIELD_IDS];
    special_values *values = &of_field[zk_ref_field()];
    if (values->known) return values;
    values->half = zk_ref_invert(zk_ref_scalar(2));
    values->cube_root = zk_ref_root(3);
    zk_scalar power = zk_ref_scalar(1);
    for (unsigned i = 0; i < zk_ref_scalar_bits(); i++, power = zk_ref_add(power, power))
        values->powers_of_two[i] = power;
    values->known = true;
    return values;
}

static zk_scalar with_any_sign(zk_scalar value)
{
    return zk_test_random_below(2) ? value : zk_ref_negate(value);
}

static zk_scalar any_power_of_two(void)
{
    return specials()->powers_of_two[zk_test_random_below(zk_ref_scalar_bits())];
}

static zk_scalar any_cube_root_multiple(void)
{
    zk_scalar root = specials()->cube_root;
    if (zk_test_random_below(2)) root = zk_ref_mul(root, root);
    return zk_ref_mul(root, zk_ref_scalar(1 + zk_test_random_below(3)));
}

static zk_scalar draw_scalar(zk_scalar_pattern pattern)
{
    switch (pattern) {
    case ZK_SCALARS_ZERO:
        return zk_ref_scalar(0);
    case ZK_SCALARS_ONE:
        return zk_ref_scalar(1);
    case ZK_SCALARS_MINUS_ONE:
        return zk_ref_negate(zk_ref_scalar(1));
    case ZK_SCALARS_HALVES:
        return with_any_sign(specials()->half);
    case ZK_SCALARS_BITS:
        return zk_ref_scalar(zk_test_random_below(2));
    case ZK_SCALARS_SMALL: {
        uint64_t word = zk_test_random();
        return zk_ref_scalar(word >> zk_test_random_below(64));
    }
    case ZK_SCALARS_POWERS_OF_TWO:
        return with_any_sign(any_power_of_two());
    case ZK_SCALARS_RUNS_OF_ONES:
        return with_any_sign(zk_ref_sub(any_power_of_two(), zk_ref_scalar(1)));
    case ZK_SCALARS_CUBE_ROOTS:
        return with_any_sign(any_cube_root_multiple());
    case ZK_SCALARS_STORED_HIGH:
        return zk_ref_negate((zk_scalar){{1 + zk_test_random_below(2)}});
    case ZK_SCALARS_MIXED:
        return draw_scalar(zk_test_random_below(ZK_SCALARS_MIXED));
    case ZK_SCALARS_SPARSE:
        return zk_test_random_below(64) ? (zk_scalar){{0}} : zk_ref_random();
    case ZK_SCALARS_WITNESS:
        if (zk_test_random_below(24) == 0) return zk_ref_random();
        return zk_ref_scalar(zk_test_random_below(zk_test_random_below(8) ? 2 : 256));
    default:
        return zk_ref_random();
    }
}

void zk_fill_scalars(zk_scalar *scalars, uint64_t count, zk_scalar_pattern pattern)
{
    for (uint64_t i = 0; i < count; i++)
        scalars[i] = pattern == ZK_SCALARS_EQUAL && i > 0 ? scalars[0] : draw_scalar(pattern);
}

/* How a point comes from an earlier one. */
typedef enum { REPEATED, NEGATED, VANISHED, UNRELATED } relation;

typedef struct {
    relation how;
    uint64_t source;
} derivation;

static derivation derive_at_random(uint64_t sources)
{
    relation how = zk_test_random_below(UNRELATED);
    return (derivation){how, zk_test_random_below(sources)};
}

static derivation derivation_of(uint64_t index, zk_point_pattern pattern)
{
    if (pattern == ZK_POINTS_EQUAL) return (derivation){REPEATED, 0};
    if (pattern == ZK_POINTS_INFINITY) return (derivation){VANISHED, 0};
    if (pattern == ZK_POINTS_OPPOSITE && index % 2 == 1) return (derivation){NEGATED, index - 1};
    if (pattern == ZK_POINTS_FEW && index >= 3) return derive_at_random(3);
    if (pattern == ZK_POINTS_MIXED && zk_test_random_below(4) == 0) return derive_at_random(index + 1);
    if (pattern == ZK_POINTS_GAPPED && zk_test_random_below(3) == 0) return (derivation){VANISHED, 0};
    return (derivation){UNRELATED, index};
}

void zk_fill_points(zk_group_id group, zk_ref_point *points, zk_scalar *logs, uint64_t count,
                    zk_point_pattern pattern)
{
    zk_ref_random_points(group, points, logs, count);
    for (uint64_t i = 0; i < count; i++) {
        derivation from = derivation_of(i, pattern);
        points[i] = from.how == VANISHED ? (zk_ref_point){0} : points[from.source];
        logs[i] = from.how == VANISHED ? (zk_scalar){{0}} : logs[from.source];
        if (from.how != NEGATED) continue;
        points[i] = zk_ref_point_negate(group, points[i]);
        logs[i] = zk_ref_negate(logs[i]);
    }
}

uint64_t zk_position_of(uint64_t index, unsigned log_n, zk_order order)
{
    if (order == ZK_ORDER_NATURAL) return index;
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < log_n; bit++) reversed = reversed << 1 | (index >> bit & 1);
    return reversed;
}
