/* Modelled times of whole MSMs, one operation alone with its data on the card. The figures are those in
 * docs/performance.md, and a change that moves one by a tenth must say so in both. The stages are held to
 * measured times in sort_test.c and tensor_rates_test.c. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/cuda_work/card.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define TOLERANCE 0.1
#define ATTEMPTS 1024

static const struct {
    zk_group_id group;
    unsigned log_n;
    bool is_mining;
    double ms[2]; /* on each of the cards */
} rows[] = {
    /* clang-format off */
    {ZK_GROUP_BN254_G1, 16, false, {0.58, 0.50}},
    {ZK_GROUP_BN254_G1, 20, false, {3.27, 3.14}},
    {ZK_GROUP_BN254_G1, 22, false, {10.5, 10.9}},
    {ZK_GROUP_BN254_G1, 24, false, {36.8, 38.6}},
    {ZK_GROUP_BN254_G2, 20, false, {11.5, 9.6}},
    {ZK_GROUP_BLS377_G1, 20, false, {5.17, 5.0}},
    {ZK_GROUP_BLS377_G1, 24, false, {58.8, 59.8}},
    {ZK_GROUP_BLS381_G1, 20, false, {7.5, 6.4}},
    {ZK_GROUP_BLS381_G1, 24, false, {90, 78}},
    {ZK_GROUP_BLS381_G2, 20, false, {29.8, 24.4}},
    {ZK_GROUP_BLS377_G1, 13, true, {47.8, 45.8}},
    /* clang-format on */
};

static const zk_card_model *const cards[] = {&zk_h100, &zk_rtx_4090};

static void run(const zk_op *ops, size_t count, const zk_card_model *card)
{
    zk_error err;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_card(), zk_op_scratch(zk_card(), &ops[count - 1]), &err));
    zk_timeline_start(card);
    ZK_ASSERT_OK(zk_stream_enqueue(stream, ops, count, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

/* As libzkrig makes it: with no table, and finished by the host. */
static void sum(zk_group_id group, uint64_t count, const zk_card_model *card)
{
    static const uint64_t parts[ZK_SUM_PARTS * ZK_MAX_POINT_BYTES / sizeof(uint64_t)];
    const zk_msm_range range = {zk_card_bases((zk_bases_shape){group, count, false}), 0, 0, count,
                                zk_card_memory(sizeof parts)};
    const zk_msm_op op = {zk_card_memory(count * sizeof(zk_scalar)), .batch = 1, .range_count = 1,
                          .ranges = {range}, .in_parts = true};
    run(&(zk_op){ZK_OP_MSM, .msm = op}, 1, card);
    zk_add_parts(&(zk_any_point){0}, zk_group_of(group), parts);
}

static zk_view for_each_attempt(uint64_t bytes)
{
    return (zk_view){zk_card_memory(ATTEMPTS * bytes).buffer, 0, bytes};
}

static void mine(zk_group_id group, uint64_t count, const zk_card_model *card)
{
    const zk_view polynomials = for_each_attempt(count * sizeof(zk_scalar));
    const zk_hash_op hash = {ZK_FIELD_BLS377_FR, polynomials, for_each_attempt(ZK_SEED_BYTES), count,
                             ATTEMPTS};
    const zk_msm_range range = {zk_card_bases((zk_bases_shape){group, count, true}), 0, 0, count,
                                for_each_attempt(ZK_MAX_POINT_BYTES)};
    const zk_msm_op msm = {polynomials, .batch = ATTEMPTS, .range_count = 1, .ranges = {range}};
    run((zk_op[]){{ZK_OP_HASH, .hash = hash}, {ZK_OP_MSM, .msm = msm}}, 2, card);
}

START_TEST(a_sum_takes_its_stated_time)
{
    const size_t row = _i / ZK_COUNT_OF(cards), column = _i % ZK_COUNT_OF(cards);
    const zk_card_model *card = cards[column];
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    zk_card_open(card->architecture, card->multiprocessors);
    (rows[row].is_mining ? mine : sum)(rows[row].group, UINT64_C(1) << rows[row].log_n, card);
    const double ms = 1e3 * zk_timeline_now();
    printf("%s of 2^%u in %s, modelled for an %s: %.3g ms\n",
           rows[row].is_mining ? "1,024 attempts" : "An MSM", rows[row].log_n,
           zk_group_of(rows[row].group)->name, card->name, ms);
    fflush(stdout);
    ck_assert_double_eq_tol(ms / rows[row].ms[column], 1, TOLERANCE);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("modelled MSMs");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, a_sum_takes_its_stated_time, 0, ZK_COUNT_OF(rows) * ZK_COUNT_OF(cards));
    suite_add_tcase(suite, tests);
    return suite;
}
