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
    bool shared;
    range ranges[ZK_MAX_MSM_RANGES]; /* up to the first without bases */
} msm_case;

/* Sanitizers slow the curve's arithmetic tenfold. */
static uint64_t affordable(uint64_t count)
{
    return zk_test_small() ? count / 4 : count;
}

static void prepare(const known_bases *bases, uint64_t first, uint64_t count)
{
    zk_operand *points = zk_rig_operand("points", count * sizeof(zk_ref_point), 1);
    memcpy(zk_rig_vector(points, 0), bases->points + first % bases->period, points->bytes);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_PREPARE, .prepare = {bases->prepared, points->view, first, count}});
    zk_rig_check("preparing %" PRIu64 " bases from %" PRIu64, count, first);
}

static known_bases unprepared_bases(uint64_t count, bool table, zk_point_pattern pattern)
{
    zk_error err;
    known_bases bases = {NULL, pattern, zk_max(count, 1), zk_rig_alloc(count, sizeof(zk_ref_point)),
                         zk_rig_alloc(count, sizeof(zk_scalar))};
    zk_fill_points(bases.points, bases.logs, count, pattern);
    zk_bases_shape shape = {ZK_GROUP_BLS377_G1, count, table};
    ZK_ASSERT_OK(zk_bases_new(&bases.prepared, zk_rig->device, &shape, &err));
    return bases;
}

static known_bases prepared_bases(uint64_t count, bool table, zk_point_pattern pattern)
{
    known_bases bases = unprepared_bases(count, table, pattern);
    prepare(&bases, 0, count);
    return bases;
}

/* Bases without logs are summed term by term. */
static zk_ref_point expected_sum(const range *part, const zk_scalar *scalars)
{
    const known_bases *bases = part->bases;
    zk_ref_point sum = {0};
    zk_scalar log = {{0}};
    for (uint64_t i = 0; i < part->count; i++) {
        zk_scalar scalar = scalars[part->first_scalar + i];
        if (memcmp(&scalar, &(zk_scalar){{0}}, sizeof scalar) == 0) continue;
        uint64_t base = (part->first_base + i) % bases->period;
        if (bases->logs)
            log = zk_ref_add(log, zk_ref_mul(scalar, bases->logs[base]));
        else
            sum = zk_ref_point_add(sum, zk_ref_point_mul(bases->points[base], scalar));
    }
    return bases->logs ? zk_ref_point_of(log) : sum;
}

static void check_msm(msm_case test)
{
    static const char *const out_names[ZK_MAX_MSM_RANGES] = {"sum 0", "sum 1", "sum 2", "sum 3"};
    zk_msm_op op = {.batch = test.batch};
    zk_operand *outs[ZK_MAX_MSM_RANGES];
    uint64_t length = 0;
    for (unsigned i = 0; i < ZK_MAX_MSM_RANGES && test.ranges[i].bases; i++, op.range_count++) {
        range part = test.ranges[i];
        outs[i] = zk_rig_operand(out_names[i], sizeof(zk_ref_point), test.batch);
        op.ranges[i] = (zk_msm_range){part.bases->prepared, part.first_base, part.first_scalar, part.count,
                                      outs[i]->view};
        length = zk_max(length, part.first_scalar + part.count);
    }
    uint64_t bytes = length * sizeof(zk_scalar);
    zk_operand *scalars =
        test.shared ? zk_rig_shared_operand("scalars", bytes) : zk_rig_operand("scalars", bytes, test.batch);
    op.scalars = scalars->view;
    for (uint64_t vector = 0; vector < test.batch; vector++)
        zk_fill_scalars(zk_rig_vector(scalars, vector), length, test.pattern);

    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_MSM, .msm = op});
    for (unsigned i = 0; i < op.range_count; i++) {
        for (uint64_t vector = 0; vector < test.batch; vector++) {
            zk_ref_point *expected = zk_rig_vector(outs[i], vector);
            *expected = expected_sum(&test.ranges[i], zk_rig_vector(scalars, vector));
        }
    }
    range first = test.ranges[0];
    zk_rig_check("%" PRIu64 " vectors (%s) over %u ranges, the first of %" PRIu64 " from base %" PRIu64
                 " of %" PRIu64 " (%s, %s)",
                 test.batch, zk_scalar_pattern_name(test.pattern), op.range_count, first.count,
                 first.first_base, first.bases->prepared->shape.count,
                 zk_point_pattern_name(first.bases->pattern),
                 first.bases->prepared->shape.table ? "table" : "no table");
}

static void check_whole(const known_bases *bases, zk_scalar_pattern pattern, uint64_t batch)
{
    check_msm((msm_case){pattern, batch, .ranges = {{bases, 0, 0, bases->prepared->shape.count}}});
}

/* A table's layout may depend on its size, so each length gets bases of its own. */
START_TEST(every_number_of_bases)
{
    uint64_t most = _i ? zk_rig_pick(100, 1023, 1025) : zk_rig_pick(1025, 4097, 8193);
    for (size_t i = 0; zk_rig_length(i) <= affordable(most); i++) {
        known_bases bases = prepared_bases(zk_rig_length(i), _i, ZK_POINTS_DISTINCT);
        check_whole(&bases, ZK_SCALARS_UNIFORM, 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

START_TEST(every_length_within_one_set)
{
    uint64_t count = affordable(zk_rig_pick(_i ? 520 : 1030, 4100, 8200));
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    for (size_t i = 0; zk_rig_length(i) <= count; i++) {
        uint64_t length = zk_rig_length(i), first_base = zk_test_random_below(count - length + 1);
        check_msm((msm_case){ZK_SCALARS_UNIFORM, 1, .ranges = {{&bases, first_base, i % 11, length}}});
    }
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(every_pair_of_patterns)
{
    bool table = _i % 2;
    const uint64_t counts[] = {2, affordable(26), affordable(zk_rig_pick(140, 600, 1100))};
    for (size_t i = 0; i < ZK_COUNT_OF(counts); i++) {
        known_bases bases = prepared_bases(counts[i], table, _i / 2);
        for (zk_scalar_pattern pattern = 0; pattern < ZK_SCALAR_PATTERNS; pattern++)
            check_whole(&bases, pattern, 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

/* Subgroup checks rely on these: scalars of up to 64 bits act as themselves on any point of the curve. */
START_TEST(points_of_small_order)
{
    static const zk_scalar_pattern patterns[] = {ZK_SCALARS_ONE, ZK_SCALARS_BITS, ZK_SCALARS_SMALL};
    static const uint64_t counts[] = {1, 1, 1, 2, 2, 9, 40, 150};
    for (size_t i = 0; i < ZK_COUNT_OF(counts); i++) {
        known_bases bases = unprepared_bases(counts[i], _i, i % 2 ? ZK_POINTS_INFINITY : ZK_POINTS_MIXED);
        bases.logs = NULL;
        for (uint64_t j = 0; j < counts[i]; j++)
            if (j == 0 || zk_test_random_below(2))
                bases.points[j] = zk_ref_point_add(bases.points[j], zk_ref_small_order_point());
        prepare(&bases, 0, counts[i]);
        for (size_t j = 0; j < ZK_COUNT_OF(patterns); j++) check_whole(&bases, patterns[j], 1);
        zk_bases_free(bases.prepared);
    }
}
END_TEST

START_TEST(batches)
{
    uint64_t count = zk_rig_pick(75, 300, 300);
    const uint64_t shapes[][2] = {{9, 0}, {0, 3}, {1, 17}, {7, 8}, {30, 9}, {count, 2}, {count, 7}};
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++)
        check_msm((msm_case){ZK_SCALARS_UNIFORM, shapes[i][1], .ranges = {{&bases, 0, 0, shapes[i][0]}}});
    check_msm((msm_case){ZK_SCALARS_UNIFORM, 3, .shared = true, .ranges = {{&bases, 0, 0, count}}});
    check_whole(&bases, ZK_SCALARS_MIXED, 3);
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
        msm_case test = {.pattern = round % 3 ? ZK_SCALARS_UNIFORM : ZK_SCALARS_MIXED,
                         .batch = 1 + round % 3};
        for (unsigned i = 0; i <= round % ZK_MAX_MSM_RANGES; i++)
            test.ranges[i] = random_range(&sets[zk_test_random_below(ZK_COUNT_OF(sets))]);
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
    known_bases bases = unprepared_bases(291, _i, ZK_POINTS_MIXED);
    for (size_t i = 0; i < ZK_COUNT_OF(pieces); i++) {
        prepare(&bases, pieces[i][0], pieces[i][1]);
        check_msm((msm_case){.batch = 1, .ranges = {{&bases, pieces[i][0], 0, pieces[i][1]}}});
    }
    check_whole(&bases, ZK_SCALARS_UNIFORM, 1);

    /* Preparing again replaces a piece, whether or not points are at infinity before or after. */
    const zk_point_pattern replacements[] = {ZK_POINTS_INFINITY, ZK_POINTS_DISTINCT};
    for (size_t i = 0; i < ZK_COUNT_OF(replacements); i++) {
        zk_fill_points(bases.points + 5, bases.logs + 5, 30, replacements[i]);
        prepare(&bases, 5, 30);
        check_whole(&bases, ZK_SCALARS_UNIFORM, 1);
    }
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(a_large_sum)
{
    uint64_t count = _i ? zk_rig_pick(1030, 8192, 16385) : zk_rig_pick(4097, 16385, 70001);
    known_bases bases = prepared_bases(count, _i, ZK_POINTS_MIXED);
    check_whole(&bases, ZK_SCALARS_UNIFORM, 2);
    check_whole(&bases, ZK_SCALARS_EQUAL, 1); /* one bucket a window takes every point */
    check_whole(&bases, ZK_SCALARS_MIXED, 1);
    zk_bases_free(bases.prepared);
}
END_TEST

/* Bases that repeat `period` points, none of which is prepared yet. */
static known_bases huge_bases(uint64_t count, bool table, uint64_t period)
{
    zk_error err;
    known_bases bases = unprepared_bases(period, table, ZK_POINTS_MIXED);
    zk_bases_free(bases.prepared);
    zk_bases_shape shape = {ZK_GROUP_BLS377_G1, count, table};
    ZK_ASSERT_OK(zk_bases_new(&bases.prepared, zk_rig->device, &shape, &err));
    return bases;
}

/* The widest windows, without the time that a whole table of this size takes. */
START_TEST(the_end_of_a_huge_table)
{
    static const zk_scalar_pattern patterns[] = {ZK_SCALARS_MIXED, ZK_SCALARS_UNIFORM,
                                                 ZK_SCALARS_POWERS_OF_TWO};
    uint64_t piece = 100, count = piece * affordable(zk_rig_pick(400, 1500, 6000));
    known_bases bases = huge_bases(count, true, piece);
    prepare(&bases, count - piece, piece);
    for (size_t i = 0; i < zk_rig_pick(1, 2, 3); i++)
        check_msm((msm_case){patterns[i], 1, .ranges = {{&bases, count - piece, 0, piece}}});
    zk_bases_free(bases.prepared);
}
END_TEST

START_TEST(millions_of_bases_with_few_scalars)
{
    uint64_t piece = 8191, count = 257 * piece;
    known_bases bases = huge_bases(count, false, piece);
    for (uint64_t first = 0; first < count; first += piece) prepare(&bases, first, piece);
    check_whole(&bases, ZK_SCALARS_SPARSE, 1);
    zk_bases_free(bases.prepared);
}
END_TEST

void zk_add_msm_tests(TCase *tcase, unsigned threads)
{
    tcase_add_loop_test(tcase, batches, 0, 2);
    if (threads == 2) {
        tcase_add_loop_test(tcase, a_large_sum, 0, 2);
        if (zk_rig_kind()->size == ZK_TEST_LARGE) tcase_add_test(tcase, millions_of_bases_with_few_scalars);
        return;
    }
    tcase_add_loop_test(tcase, several_ranges, 0, 2);
    tcase_add_loop_test(tcase, bases_prepared_in_pieces, 0, 2);
    tcase_add_loop_test(tcase, every_length_within_one_set, 0, 2);
    if (threads > 1) return;
    tcase_add_test(tcase, no_ranges_at_all);
    tcase_add_test(tcase, the_end_of_a_huge_table);
    tcase_add_loop_test(tcase, hundreds_of_vectors, 0, 2);
    tcase_add_loop_test(tcase, every_number_of_bases, 0, 2);
    tcase_add_loop_test(tcase, every_pair_of_patterns, 0, 2 * ZK_POINT_PATTERNS);
    tcase_add_loop_test(tcase, points_of_small_order, 0, 2);
}
