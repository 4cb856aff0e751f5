/* ZK_OP_PREPARE and ZK_OP_MSM. Each test runs without a table and with one.
 *
 * The bases are known multiples of one point, so the reference needs one multiplication for a whole sum. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

typedef struct {
    zk_bases *prepared;
    zk_point_pattern pattern;
    uint64_t period; /* base i is points[i % period] */
    zk_ref_point *points;
    zk_scalar *logs;
} known_bases;

typedef struct {
    const known_bases *bases;
    uint64_t first_base, first_scalar, count;
} range;

typedef struct {
    zk_scalar_pattern pattern;
    uint64_t batch;
    bool shared, integers, in_parts;
    range ranges[ZK_MAX_MSM_RANGES]; /* up to the first without bases */
    uint64_t ones;                   /* so many of each vector's first scalars are 1, whatever the pattern */
} msm_case;

static zk_group_id group_of(const known_bases *bases)
{
    return bases->prepared->shape.group;
}

static void prepare(const known_bases *bases, uint64_t first, uint64_t count)
{
    zk_operand *points = zk_rig_operand("points", count * zk_ref_point_bytes(group_of(bases)), 1);
    zk_ref_pack(group_of(bases), zk_rig_vector(points, 0), bases->points + first % bases->period, count);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_PREPARE, .prepare = {bases->prepared, points->view, first, count}});
    zk_rig_check("preparing %" PRIu64 " bases from %" PRIu64, count, first);
}

static known_bases unprepared_bases(zk_bases_shape shape, uint64_t period, zk_point_pattern pattern)
{
    zk_error err;
    known_bases bases = {NULL, pattern, zk_max(period, 1), zk_rig_alloc(period, sizeof(zk_ref_point)),
                         zk_rig_alloc(period, sizeof(zk_scalar))};
    zk_fill_points(shape.group, bases.points, bases.logs, period, pattern);
    ZK_ASSERT_OK(zk_bases_new(&bases.prepared, zk_rig->device, &shape, &err));
    return bases;
}

static known_bases prepared_bases_in(zk_group_id group, uint64_t count, bool table, zk_point_pattern pattern)
{
    known_bases bases = unprepared_bases((zk_bases_shape){group, count, table}, count, pattern);
    prepare(&bases, 0, count);
    return bases;
}

static known_bases prepared_bases(uint64_t count, bool table, zk_point_pattern pattern)
{
    return prepared_bases_in(zk_rig_group, count, table, pattern);
}

/* Bases without logs are summed term by term. */
static zk_ref_point expected_sum(const range *part, const zk_scalar *scalars)
{
    const known_bases *bases = part->bases;
    zk_group_id group = group_of(bases);
    zk_ref_point sum = {0};
    zk_scalar log = {{0}};
    for (uint64_t i = 0; i < part->count; i++) {
        zk_scalar scalar = scalars[part->first_scalar + i];
        if (memcmp(&scalar, &(zk_scalar){{0}}, sizeof scalar) == 0) continue;
        uint64_t base = (part->first_base + i) % bases->period;
        if (bases->logs)
            log = zk_ref_add(log, zk_ref_mul(scalar, bases->logs[base]));
        else
            sum = zk_ref_point_add(group, sum, zk_ref_point_mul(group, bases->points[base], scalar));
    }
    return bases->logs ? zk_ref_point_of(group, log) : sum;
}

/* A backend may cut a sum into parts as it likes, so all but the first are taken as it gave them. */
static zk_ref_point first_part(zk_group_id group, zk_ref_point sum, const uint8_t *parts)
{
    const size_t bytes = zk_ref_point_bytes(group);
    for (size_t i = 1; i < ZK_SUM_PARTS; i++) {
        zk_ref_point part = {0};
        memcpy(&part, parts + i * bytes, bytes);
        zk_scalar weight = zk_ref_scalar(1);
        for (size_t bit = 0; bit < i * ZK_SUM_PART_BITS; bit++) weight = zk_ref_add(weight, weight);
        if (memcmp(&part, &(zk_ref_point){0}, sizeof part) != 0)
            sum = zk_ref_point_add(group, sum,
                                   zk_ref_point_negate(group, zk_ref_point_mul(group, part, weight)));
    }
    return sum;
}

static void check_msm(msm_case test)
{
    static const char *const out_names[ZK_MAX_MSM_RANGES] = {"sum 0", "sum 1", "sum 2", "sum 3"};
    zk_msm_op op = {.integer_scalars = test.integers, .batch = test.batch, .in_parts = test.in_parts};
    zk_operand *outs[ZK_MAX_MSM_RANGES];
    uint64_t length = 0;
    for (unsigned i = 0; i < ZK_MAX_MSM_RANGES && test.ranges[i].bases; i++, op.range_count++) {
        range part = test.ranges[i];
        outs[i] = zk_rig_operand(
            out_names[i], (test.in_parts ? ZK_SUM_PARTS : 1) * zk_ref_point_bytes(group_of(part.bases)),
            test.batch);
        op.ranges[i] = (zk_msm_range){part.bases->prepared, part.first_base, part.first_scalar, part.count,
                                      outs[i]->view};
        length = zk_max(length, part.first_scalar + part.count);
    }
    uint64_t bytes = length * sizeof(zk_scalar);
    zk_operand *scalars =
        test.shared ? zk_rig_shared_operand("scalars", bytes) : zk_rig_operand("scalars", bytes, test.batch);
    op.scalars = scalars->view;
    uint64_t vectors = test.shared ? 1 : test.batch;
    zk_scalar *values = zk_rig_alloc(vectors * length, sizeof *values);
    for (uint64_t vector = 0; vector < vectors; vector++) {
        zk_scalar *value = values + vector * length, *stored = zk_rig_vector(scalars, vector);
        zk_fill_scalars(value, length, test.pattern);
        zk_fill_scalars(value, test.ones, ZK_SCALARS_ONE);
        for (uint64_t i = 0; i < length; i++) stored[i] = test.integers ? zk_ref_integer(value[i]) : value[i];
    }

    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_MSM, .msm = op});
    for (unsigned i = 0; i < op.range_count; i++) {
        const zk_group_id group = group_of(test.ranges[i].bases);
        if (test.in_parts) zk_rig_receive(outs[i]);
        for (uint64_t vector = 0; vector < test.batch; vector++) {
            zk_ref_point sum = expected_sum(&test.ranges[i], values + (test.shared ? 0 : vector * length));
            if (test.in_parts) sum = first_part(group, sum, zk_rig_vector(outs[i], vector));
            zk_ref_pack(group, zk_rig_vector(outs[i], vector), &sum, 1);
        }
    }
    range first = test.ranges[0];
    zk_rig_check("%" PRIu64 " vectors (%s%s) over %u ranges, the first of %" PRIu64 " from base %" PRIu64
                 " of %" PRIu64 " (%s, %s)",
                 test.batch, zk_scalar_pattern_name(test.pattern), test.integers ? ", as integers" : "",
                 op.range_count, first.count, first.first_base, first.bases->prepared->shape.count,
                 zk_point_pattern_name(first.bases->pattern),
                 first.bases->prepared->shape.table ? "table" : "no table");
}

/* With the scalars in either form. */
static void check_whole(const known_bases *bases, zk_scalar_pattern pattern, uint64_t batch)
{
    bool integers = zk_test_random_below(2);
    check_msm((msm_case){pattern, batch, .integers = integers,
                         .ranges = {{bases, 0, 0, bases->prepared->shape.count}}});
}

/* A table's layout may depend on its size, so each length gets bases of its own. */
START_TEST(every_number_of_bases)
{
    uint64_t most = _i ? zk_rig_pick(100, 1023, 1025) : zk_rig_pick(1025, 4097, 8193);
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_scaled(most); i++) {
        if (!zk_rig_takes(i + _i)) continue;
        known_bases bases = prepared_bases(zk_rig_length(i), _i, ZK_POINTS_DISTINCT);
        check_whole(&bases, ZK_SCALARS_UNIFORM, 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

START_TEST(every_length_within_one_set)
{
    uint64_t count = zk_rig_scaled(zk_rig_pick(_i ? 520 : 1030, 4100, 8200));
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    for (size_t i = 0; zk_rig_length(i) <= count; i++) {
        if (!zk_rig_takes(i + _i)) continue;
        uint64_t length = zk_rig_length(i), first_base = zk_test_random_below(count - length + 1);
        check_msm((msm_case){ZK_SCALARS_UNIFORM, 1, .ranges = {{&bases, first_base, i % 11, length}}});
    }
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(every_pair_of_patterns)
{
    bool table = _i % 2;
    const uint64_t counts[] = {2, 26, zk_rig_scaled(zk_rig_pick(140, 600, 1100))};
    for (size_t i = 0; i < ZK_COUNT_OF(counts); i++) {
        bool every_count = zk_rig_group == ZK_RIG_MAIN_GROUP && !zk_test_small();
        if (!every_count && i != _i % ZK_COUNT_OF(counts)) continue;
        known_bases bases = prepared_bases(counts[i], table, _i / 2);
        for (zk_scalar_pattern pattern = 0; pattern < ZK_SCALAR_PATTERNS; pattern++)
            if (zk_rig_takes(pattern + i + _i + _i / 2)) check_whole(&bases, pattern, 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

/* Subgroup checks rely on these: scalars of up to 64 bits act as themselves on any point of the curve. */
START_TEST(points_of_small_order)
{
    static const zk_scalar_pattern patterns[] = {ZK_SCALARS_ONE, ZK_SCALARS_BITS, ZK_SCALARS_SMALL};
    static const uint64_t counts[] = {1, 1, 1, 2, 2, 9, 40, 150};
    for (size_t i = 0; i < ZK_COUNT_OF(counts) - zk_test_small(); i++) {
        zk_bases_shape shape = {zk_rig_group, counts[i], _i};
        known_bases bases = unprepared_bases(shape, counts[i], i % 2 ? ZK_POINTS_INFINITY : ZK_POINTS_MIXED);
        bases.logs = NULL;
        for (uint64_t j = 0; j < counts[i]; j++)
            if (j == 0 || zk_test_random_below(2))
                bases.points[j] = zk_ref_point_add(zk_rig_group, bases.points[j], zk_ref_small_order_point());
        prepare(&bases, 0, counts[i]);
        for (size_t j = 0; j < ZK_COUNT_OF(patterns); j++) check_whole(&bases, patterns[j], 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

/* A twisted Edwards form has four of these at infinity, and its usual law cannot add two points that differ
 * by one. Each is summed alone, and with other points in one bucket and in several. */
START_TEST(points_that_differ_by_one_of_order_2_or_4)
{
    enum { GROUP_SIZE = 3, COUNT = GROUP_SIZE * ZK_REF_FOUR_TORSION };
    zk_ref_point torsion[ZK_REF_FOUR_TORSION];
    zk_ref_four_torsion(torsion);
    known_bases bases =
        unprepared_bases((zk_bases_shape){zk_rig_group, COUNT, _i}, COUNT, ZK_POINTS_DISTINCT);
    bases.logs = NULL;
    for (size_t i = 0; i < ZK_REF_FOUR_TORSION; i++) {
        bases.points[GROUP_SIZE * i + 1] = zk_ref_point_add(zk_rig_group, bases.points[0], torsion[i]);
        bases.points[GROUP_SIZE * i + 2] = torsion[i];
        bases.points[GROUP_SIZE * i] = bases.points[0];
    }
    prepare(&bases, 0, COUNT);
    for (uint64_t first = 0; first < COUNT; first += GROUP_SIZE) {
        check_msm(
            (msm_case){ZK_SCALARS_ONE, 1, .ranges = {{&bases, first, 0, 2}, {&bases, first + 2, 0, 1}}});
        check_msm((msm_case){ZK_SCALARS_SMALL, 2, .ranges = {{&bases, first, 0, GROUP_SIZE}}});
    }
    check_whole(&bases, ZK_SCALARS_BITS, 4);
    check_whole(&bases, ZK_SCALARS_SMALL, 2);
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(batches)
{
    uint64_t count = zk_max(30, zk_rig_scaled(zk_rig_pick(75, 300, 300)));
    const uint64_t shapes[][2] = {{9, 0}, {0, 3}, {1, 17}, {7, 8}, {30, 9}, {count, 2}, {count, 7}};
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++)
        if (zk_rig_takes(i))
            check_msm((msm_case){ZK_SCALARS_UNIFORM, shapes[i][1], .ranges = {{&bases, 0, 0, shapes[i][0]}}});
    check_msm((msm_case){ZK_SCALARS_UNIFORM, 3, .shared = true, .ranges = {{&bases, 0, 0, count}}});
    check_whole(&bases, ZK_SCALARS_MIXED, 3);
    zk_bases_free(bases.prepared);
}
END_TEST

/* Windows of many widths, so that they begin at many places in their parts. */
START_TEST(sums_in_parts)
{
    const uint64_t count = _i ? 40 : zk_rig_scaled(600);
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    check_msm((msm_case){ZK_SCALARS_UNIFORM, 1, .in_parts = true, .ranges = {{&bases, 0, 0, count}}});
    check_msm(
        (msm_case){ZK_SCALARS_MIXED, 2, .in_parts = true, .ranges = {{&bases, 1, 0, 9}, {&bases, 0, 0, 0}}});
    check_msm((msm_case){ZK_SCALARS_BITS, 1, .in_parts = true, .ranges = {{&bases, 0, 0, 30}}});
    zk_bases_free(bases.prepared);
}
END_TEST

/* More than a backend is likely to take at once. Some of the sums are at infinity. */
START_TEST(hundreds_of_vectors)
{
    known_bases bases = prepared_bases(3, _i, ZK_POINTS_DISTINCT);
    check_whole(&bases, ZK_SCALARS_BITS, 261);
    zk_bases_free(bases.prepared);
}
END_TEST

static range random_range(const known_bases *bases)
{
    uint64_t total = bases->prepared->shape.count, count = zk_test_random_below(total + 1);
    uint64_t first_base = zk_test_random_below(total - count + 1);
    return (range){bases, first_base, zk_test_random_below(50), count};
}

START_TEST(several_ranges)
{
    known_bases sets[] = {prepared_bases(200, _i, ZK_POINTS_DISTINCT),
                          prepared_bases(77, _i, ZK_POINTS_MIXED),
                          prepared_bases(200, !_i, ZK_POINTS_DISTINCT)};
    /* Ranges that could share a sort, and empty ones beside full ones. */
    check_msm((msm_case){.batch = 2,
                         .ranges = {{&sets[0], 0, 0, 200}, {&sets[2], 0, 0, 200}, {&sets[0], 0, 0, 200}}});
    check_msm((msm_case){.batch = 2, .ranges = {{&sets[0], 100, 3, 77}, {&sets[1], 0, 3, 77}}});
    check_msm(
        (msm_case){.batch = 2, .ranges = {{&sets[0], 200, 0, 0}, {&sets[1], 76, 5, 1}, {&sets[2], 0, 6, 0}}});
    for (unsigned round = 0; round < zk_rig_pick(4, 12, 12); round++) {
        if (!zk_rig_takes(round)) continue;
        msm_case test = {.pattern = round % 3 ? ZK_SCALARS_UNIFORM : ZK_SCALARS_MIXED,
                         .batch = 1 + round % 3};
        for (unsigned i = 0; i <= round % ZK_MAX_MSM_RANGES; i++)
            test.ranges[i] = random_range(&sets[zk_test_random_below(ZK_COUNT_OF(sets))]);
        check_msm(test);
    }
    for (size_t i = 0; i < ZK_COUNT_OF(sets); i++) zk_bases_free(sets[i].prepared);
}
END_TEST

/* The first of a witness's values are public, and have no base in C. */
static void check_groth16_sums(uint64_t wires, bool table, unsigned number)
{
    static const zk_scalar_pattern patterns[] = {ZK_SCALARS_BITS,    ZK_SCALARS_SMALL, ZK_SCALARS_WITNESS,
                                                 ZK_SCALARS_UNIFORM, ZK_SCALARS_ONE,   ZK_SCALARS_ZERO,
                                                 ZK_SCALARS_MIXED};
    uint64_t publics = 1 + zk_test_random_below(zk_min(wires, 300)), privates = wires - publics;
    known_bases a = prepared_bases_in(ZK_GROUP_BN254_G1, wires, table, ZK_POINTS_MIXED);
    known_bases b1 = prepared_bases_in(ZK_GROUP_BN254_G1, wires, table, ZK_POINTS_GAPPED);
    known_bases b2 = prepared_bases_in(ZK_GROUP_BN254_G2, wires, table, ZK_POINTS_GAPPED);
    known_bases c = prepared_bases_in(ZK_GROUP_BN254_G1, privates, table, ZK_POINTS_DISTINCT);
    for (size_t i = 0; i < ZK_COUNT_OF(patterns); i++) {
        if (!zk_rig_takes(i + number)) continue;
        check_msm((msm_case){
            patterns[i], 1, .integers = true,
            .ranges = {
                {&a, 0, 0, wires}, {&b1, 0, 0, wires}, {&b2, 0, 0, wires}, {&c, 0, publics, privates}}});
    }
    known_bases *sets[] = {&a, &b1, &b2, &c};
    for (size_t i = 0; i < ZK_COUNT_OF(sets); i++) zk_bases_free(sets[i]->prepared);
}

START_TEST(sums_as_groth16_makes_them)
{
    const uint64_t wires[] = {1, 5, 90, zk_rig_scaled(_i ? 300 : zk_rig_pick(700, 1500, 4000))};
    for (unsigned i = 0; i < ZK_COUNT_OF(wires); i++) check_groth16_sums(wires[i], _i, i);
}
END_TEST

START_TEST(a_large_witness)
{
    check_groth16_sums(zk_rig_pick(2100, 5000, 20000), false, 0);
}
END_TEST

/* G2 comes first, last and alone, over scalars that overlap in any way. */
START_TEST(ranges_of_both_groups)
{
    known_bases sets[] = {prepared_bases_in(ZK_GROUP_BN254_G2, 90, _i, ZK_POINTS_MIXED),
                          prepared_bases_in(ZK_GROUP_BN254_G1, 120, _i, ZK_POINTS_GAPPED),
                          prepared_bases_in(ZK_GROUP_BN254_G2, 60, !_i, ZK_POINTS_GAPPED)};
    check_msm((msm_case){.batch = 2, .ranges = {{&sets[0], 0, 0, 90}, {&sets[1], 7, 0, 90}}});
    for (unsigned round = 0; round < 10; round++) {
        if (!zk_rig_takes(round)) continue;
        msm_case test = {round % 2 ? ZK_SCALARS_WITNESS : ZK_SCALARS_UNIFORM, 1 + round % 3,
                         .integers = round % 4 < 2};
        for (unsigned i = 0; i < 2 + round % 3; i++)
            test.ranges[i] = random_range(&sets[(round / 3 + i) % ZK_COUNT_OF(sets)]);
        check_msm(test);
    }
    for (size_t i = 0; i < ZK_COUNT_OF(sets); i++) zk_bases_free(sets[i].prepared);
}
END_TEST

START_TEST(no_ranges_at_all)
{
    zk_operand *scalars = zk_rig_operand("scalars", 0, 2);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_MSM, .msm = {.scalars = scalars->view, .batch = 2}});
    zk_rig_check("an MSM without ranges");
}
END_TEST

START_TEST(bases_prepared_in_pieces)
{
    /* Out of order, and each is usable while its neighbours still hold junk. */
    static const uint64_t pieces[][2] = {{13, 8}, {0, 1}, {150, 141}, {21, 0}, {1, 12}, {22, 128}, {21, 1}};
    known_bases bases = unprepared_bases((zk_bases_shape){zk_rig_group, 291, _i}, 291, ZK_POINTS_MIXED);
    for (size_t i = 0; i < ZK_COUNT_OF(pieces); i++) {
        prepare(&bases, pieces[i][0], pieces[i][1]);
        if (zk_rig_takes(i))
            check_msm((msm_case){.batch = 1, .ranges = {{&bases, pieces[i][0], 0, pieces[i][1]}}});
    }
    check_whole(&bases, ZK_SCALARS_UNIFORM, 1);

    /* Preparing again replaces a piece, whether or not points are at infinity before or after. */
    const zk_point_pattern replacements[] = {ZK_POINTS_INFINITY, ZK_POINTS_DISTINCT};
    for (size_t i = 0; i < ZK_COUNT_OF(replacements); i++) {
        zk_fill_points(zk_rig_group, bases.points + 5, bases.logs + 5, 30, replacements[i]);
        prepare(&bases, 5, 30);
        check_whole(&bases, ZK_SCALARS_UNIFORM, 1);
    }
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(a_large_sum)
{
    uint64_t count = zk_rig_scaled(_i ? zk_rig_pick(1030, 8192, 16385) : zk_rig_pick(4097, 16385, 70001));
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    check_whole(&bases, ZK_SCALARS_UNIFORM, 2);
    check_whole(&bases, ZK_SCALARS_EQUAL, 1); /* one bucket a window takes every point */
    check_whole(&bases, ZK_SCALARS_MIXED, 1);
    zk_bases_free(bases.prepared);
}
END_TEST

/* The widest windows, without the time that a whole table of this size takes. */
START_TEST(the_end_of_a_huge_table)
{
    static const zk_scalar_pattern patterns[] = {ZK_SCALARS_MIXED, ZK_SCALARS_UNIFORM,
                                                 ZK_SCALARS_POWERS_OF_TWO};
    uint64_t piece = 100, count = piece * zk_rig_scaled(zk_rig_pick(400, 1500, 6000));
    known_bases bases = unprepared_bases((zk_bases_shape){zk_rig_group, count, true}, piece, ZK_POINTS_MIXED);
    prepare(&bases, count - piece, piece);
    for (size_t i = 0; i < zk_rig_pick(1, 2, 3); i++)
        check_msm((msm_case){patterns[i], 1, .ranges = {{&bases, count - piece, 0, piece}}});
    zk_bases_free(bases.prepared);
}
END_TEST

static known_bases repeated_bases(uint64_t piece, uint64_t times)
{
    known_bases bases =
        unprepared_bases((zk_bases_shape){zk_rig_group, times * piece, false}, piece, ZK_POINTS_MIXED);
    for (uint64_t i = 0; i < times; i++) prepare(&bases, i * piece, piece);
    return bases;
}

/* Enough for any GPU to cut the digits by window before it sorts them. */
START_TEST(millions_of_bases_with_few_scalars)
{
    known_bases bases = repeated_bases(8191, 321);
    check_whole(&bases, ZK_SCALARS_SPARSE, 1);
    zk_bases_free(bases.prepared);
}
END_TEST

/* More than a GPU's block can sort, beside buckets with few. */
START_TEST(one_bucket_has_tens_of_thousands)
{
    known_bases bases = repeated_bases(1001, 26);
    check_msm((msm_case){ZK_SCALARS_WITNESS, 1, .ranges = {{&bases, 0, 0, bases.prepared->shape.count}},
                         .ones = 23000});
    zk_bases_free(bases.prepared);
}
END_TEST

/* Without a table, these have more digits than some cards can sort in one tile. */
START_TEST(skewed_batches)
{
    known_bases bases = prepared_bases(_i ? 70 : 530, _i, ZK_POINTS_GAPPED);
    check_whole(&bases, _i ? ZK_SCALARS_EQUAL : ZK_SCALARS_WITNESS, 3);
    zk_bases_free(bases.prepared);
}
END_TEST

void zk_add_sort_tests(TCase *tcase, unsigned threads)
{
    (void)threads;
    tcase_add_test(tcase, one_bucket_has_tens_of_thousands);
    tcase_add_loop_test(tcase, skewed_batches, 0, 2);
}

static void add_main_group_tests(TCase *tcase, unsigned threads)
{
    if (threads == 2) {
        tcase_add_test(tcase, a_large_witness);
        if (zk_rig_kind()->size == ZK_TEST_LARGE) tcase_add_test(tcase, millions_of_bases_with_few_scalars);
        return;
    }
    tcase_add_loop_test(tcase, sums_as_groth16_makes_them, 0, 2);
    tcase_add_loop_test(tcase, several_ranges, 0, 2);
    if (threads > 1) return;
    tcase_add_loop_test(tcase, ranges_of_both_groups, 0, 2);
    tcase_add_loop_test(tcase, hundreds_of_vectors, 0, 2);
    tcase_add_test(tcase, no_ranges_at_all);
}

void zk_add_msm_tests(TCase *tcase, unsigned threads)
{
    if (zk_rig_group == ZK_RIG_MAIN_GROUP) add_main_group_tests(tcase, threads);
    tcase_add_loop_test(tcase, batches, 0, 2);
    if (threads == 2) {
        tcase_add_loop_test(tcase, a_large_sum, 0, 2);
        return;
    }
    if (zk_rig_group == ZK_RIG_MAIN_GROUP || !zk_test_small())
        tcase_add_loop_test(tcase, bases_prepared_in_pieces, 0, 2);
    tcase_add_loop_test(tcase, every_length_within_one_set, 0, 2);
    if (threads > 1) return;
    tcase_add_loop_test(tcase, sums_in_parts, 0, 2);
    tcase_add_test(tcase, the_end_of_a_huge_table);
    tcase_add_loop_test(tcase, every_number_of_bases, 0, 2);
    tcase_add_loop_test(tcase, every_pair_of_patterns, 0, 2 * ZK_POINT_PATTERNS);
    if (zk_rig_group != ZK_GROUP_BLS377_G1) return;
    tcase_add_loop_test(tcase, points_of_small_order, 0, 2);
    tcase_add_loop_test(tcase, points_that_differ_by_one_of_order_2_or_4, 0, 2);
}
