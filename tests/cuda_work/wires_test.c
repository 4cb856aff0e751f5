/* What a Groth16 proof's sums over its wires cost a GPU: A, B in both groups, and C over all but the first
 * few. A third of B's bases are at infinity. The answers are the conformance suite's to check. */
#include <inttypes.h>
#include <stdio.h>

#include "cuda/kernels/msm_parameters.h"
#include "proofs/groth16/layout.h"
#include "proofs/groth16/zkey.h"
#include "tests/cuda_work/card.h"
#include "tests/support/test.h"

#define PUBLIC_WIRES 3
#define G1_ADDITION 1160 /* wide multiplies */
#define G2_ADDITION 3456

enum { A, B1, B2, C, RANGES };

static zk_bases_shape shape_of(unsigned range, uint64_t wires)
{
    return (zk_bases_shape){range == B2 ? ZK_GROUP_BN254_G2 : ZK_GROUP_BN254_G1,
                            range == C ? wires - PUBLIC_WIRES : wires, false};
}

static zk_msm_range range_over(const zk_bases *bases, uint64_t wires, zk_view out)
{
    return (zk_msm_range){bases, 0, wires - bases->shape.count, bases->shape.count, out};
}

static zk_scalar mostly_bits(uint64_t wire)
{
    return wire % 10 == 1 ? zk_card_dense(wire) : zk_card_bits(wire);
}

static const struct {
    const char *name;
    zk_card_value_fn *value_of;
    uint64_t wires;
    unsigned first_range, range_count;
    double most_additions; /* of the whole call, for each finite base */
    double least_balance;
} witnesses[] = {
    {"dense", zk_card_dense, 1 << 12, A, RANGES, 36, 0.9},
    {"dense, B1 alone", zk_card_dense, 1 << 12, B1, 1, 36, 0.9},
    {"mostly bits", mostly_bits, 1 << 14, A, RANGES, 7,
     0.75}, /* a bucket's first point is free, and many have few */
    {"bits", zk_card_bits, 1 << 15, A, RANGES, 0.6, 0.9},
};

/* Gives the wide multiplies of adding each finite base once. */
static double sum_wires(size_t witness)
{
    const uint64_t wires = witnesses[witness].wires;
    zk_msm_op msm = {zk_card_memory(wires * sizeof(zk_scalar)), .integer_scalars = true, .batch = 1,
                     .range_count = witnesses[witness].range_count};
    double one_pass = 0;
    for (unsigned i = 0; i < msm.range_count; i++) {
        const unsigned range = witnesses[witness].first_range + i;
        const bool is_b = range == B1 || range == B2;
        zk_bases *bases = zk_card_bases(shape_of(range, wires));
        zk_card_fill_bases(bases, is_b ? zk_card_b_lacks : NULL);
        msm.ranges[i] = range_over(bases, wires, zk_card_memory(ZK_MAX_POINT_BYTES));
        for (uint64_t wire = 0; wire < msm.ranges[i].count; wire++)
            if (!is_b || !zk_card_b_lacks(wire)) one_pass += range == B2 ? G2_ADDITION : G1_ADDITION;
    }
    zk_card_fill_scalars(msm.scalars, wires, witnesses[witness].value_of);
    zk_card_run(&(zk_op){ZK_OP_MSM, .msm = msm}, 1);
    return one_pass;
}

START_TEST(one_sort_feeds_every_lane_evenly)
{
    const double one_pass = sum_wires((size_t)_i), additions = zk_card_counter("multiplies", NULL) / one_pass;
    const double balance = zk_card_counter("multiplies", "zk_accumulate_*") /
                           zk_card_counter("warp_multiplies", "zk_accumulate_*");
    printf("%s, %" PRIu64 " wires: %.2f additions a finite base, lanes %.1f%% evenly loaded\n",
           witnesses[_i].name, witnesses[_i].wires, additions, 100 * balance);
    fflush(stdout);
    ck_assert_double_eq(zk_card_counter("launches", "zk_sort_bins_*"), 1);
    ck_assert_double_le(additions, witnesses[_i].most_additions);
    ck_assert_double_ge(balance, witnesses[_i].least_balance);
}

/* A table of 2^20 has 2^19 buckets or more, of which bits fill the first. The bases are junk, which costs the
 * same. */
START_TEST(bits_pay_only_for_the_bucket_that_they_fill)
{
    const uint64_t wires = 1000, sum_bytes = 128;
    const zk_bases *table = zk_card_bases((zk_bases_shape){ZK_GROUP_BN254_G1, 1 << 20, true});
    const zk_msm_op msm = {zk_card_memory(wires * sizeof(zk_scalar)), true, .batch = 1, .range_count = 1,
                           .ranges = {{table, 0, 0, wires, zk_card_memory(ZK_MAX_POINT_BYTES)}}};
    zk_card_fill_scalars(msm.scalars, wires, zk_card_bits);
    zk_card_run(&(zk_op){ZK_OP_MSM, .msm = msm}, 1);
    ck_assert_double_lt(zk_card_counter("critical_path", "zk_reduce_buckets_*"), G1_ADDITION); /* addresses */
    const double sums_written = zk_card_counter("bytes_written", "zk_reduce_buckets_*") / (double)sum_bytes;
    ck_assert_double_ge(sums_written, 19);
    ck_assert_double_le(sums_written, 22 * ZK_TEAM_LANES);
    ck_assert_double_le(zk_card_counter("launches", "zk_reduce_buckets_*"), 4);
    ck_assert_double_le(zk_card_counter("launches", "zk_merge_heads_*"), 3);
}

static const struct {
    unsigned log_wires, most_bytes; /* for each wire */
} scratches[] = {{8, 2800}, {12, 1400}, {16, 950}, {18, 700}, {20, 350}, {22, 250}, {24, 250}};

START_TEST(scratch_is_in_proportion_to_the_wires)
{
    for (size_t row = 0; row < ZK_COUNT_OF(scratches); row++) {
        const uint64_t wires = UINT64_C(1) << scratches[row].log_wires;
        zk_bases bases[RANGES];
        zk_op op = {ZK_OP_MSM, .msm = {.batch = 1, .range_count = RANGES}};
        for (unsigned i = 0; i < RANGES; i++) {
            bases[i] = (zk_bases){.shape = shape_of(i, wires)};
            op.msm.ranges[i] = range_over(&bases[i], wires, (zk_view){0});
        }
        const uint64_t bytes = zk_op_scratch(zk_card(), &op) / wires;
        printf("2^%u wires: %" PRIu64 " bytes of scratch each\n", scratches[row].log_wires, bytes);
        fflush(stdout);
        ck_assert_uint_le(bytes, scratches[row].most_bytes);
    }
}

START_TEST(c_is_summed_with_h_unless_memory_is_short)
{
    zk_error err;
    zk_groth16_header key = zk_zkey_outline(zk_curve_of(ZK_CURVE_BN254), 3 << 18, 0, 20);
    key.terms = 4 << 20;
    zk_groth16_plan plan = {&key, zk_card(), .is_resident = true, .has_side_stream = true};
    ZK_ASSERT_OK(zk_groth16_fit_plan(&plan, (zk_footprint){UINT64_C(1) << 40, UINT64_C(1) << 40}, &err));
    ck_assert_uint_eq(plan.piece, key.wires + key.rows);

    zk_footprint room = zk_groth16_plan_footprint(&plan);
    room.device--;
    ZK_ASSERT_OK(zk_groth16_fit_plan(&plan, room, &err));
    ck_assert(plan.is_resident);
    ck_assert_uint_eq(plan.piece, key.rows); /* neither is cut */
}

static void open_small_gpu(void)
{
    zk_card_open(89, 1); /* so that a thread's run is as long as on a card at full size */
}

static void open_large_gpu(void)
{
    zk_card_open(89, 128);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a proof's wires on the GPU");
    TCase *work = tcase_create("work"), *scratch = tcase_create("scratch");
    tcase_set_timeout(work, 300);
    tcase_add_checked_fixture(work, open_small_gpu, zk_card_close);
    tcase_add_loop_test(work, one_sort_feeds_every_lane_evenly, 0, ZK_COUNT_OF(witnesses));
    tcase_add_test(work, bits_pay_only_for_the_bucket_that_they_fill);
    suite_add_tcase(suite, work);
    tcase_add_checked_fixture(scratch, open_large_gpu, zk_card_close);
    tcase_add_test(scratch, scratch_is_in_proportion_to_the_wires);
    tcase_add_test(scratch, c_is_summed_with_h_unless_memory_is_short);
    suite_add_tcase(suite, scratch);
    return suite;
}
