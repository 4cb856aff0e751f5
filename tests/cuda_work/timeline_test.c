/* Modelled times of full-size work, beside those that were measured on an H100 at commit 614feac. A row whose
 * work has not changed since must stay within a fifth of its measured time: that is the check of the model.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/cuda_work/card.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define TOLERANCE 0.2

typedef struct row row;

/* Gives the seconds of one operation. */
typedef double timer(const row *it, const zk_card_model *card);

struct row {
    const char *name;
    double measured_ms;
    timer *time;
    unsigned log_n;
    zk_group_id group;
};

static zk_error err;

/* One operation, with its data on the card */

static double time_ops(const zk_op *ops, size_t count, const zk_card_model *card)
{
    uint64_t scratch = 0;
    for (size_t i = 0; i < count; i++) scratch = zk_max(scratch, zk_op_scratch(zk_card(), &ops[i]));
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_card(), scratch, &err));
    zk_timeline_start(card);
    zk_model_use_tensor_cores(false); /* as when these were measured */
    ZK_ASSERT_OK(zk_stream_enqueue(stream, ops, count, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    return zk_timeline_now();
}

static double msm(const row *it, const zk_card_model *card)
{
    zk_card_open(card->architecture, card->multiprocessors);
    const uint64_t count = UINT64_C(1) << it->log_n;
    const zk_msm_range range = {zk_card_bases((zk_bases_shape){it->group, count, false}), 0, 0, count,
                                zk_card_memory(zk_msm_result_bytes(it->group, true))};
    const zk_msm_op op = {zk_card_memory(count * sizeof(zk_scalar)), .batch = 1, .range_count = 1,
                          .ranges = {range}, .in_parts = true};
    static const uint64_t parts[ZK_SUM_PARTS * ZK_MAX_POINT_BYTES / sizeof(uint64_t)];
    time_ops(&(zk_op){ZK_OP_MSM, .msm = op}, 1, card);
    zk_add_parts(&(zk_any_point){0}, zk_group_of(it->group), parts);
    return zk_timeline_now();
}

#define MSM(name, id, k, ms)                                  \
    {                                                         \
        name " MSM 2^" #k, ms, msm, k, .group = ZK_GROUP_##id \
    }

/* An MSM's sort has changed. These are the measured times of that commit's, less those in sort_test.c. */
#define SORT_SAVES_16 (0.082 - 0.029)
#define SORT_SAVES_20 (0.917 - 0.146)
#define SORT_SAVES_22 (4.64 - 0.589)
#define SORT_SAVES_24 (24.4 - 2.18)

static const row rows[] = {
    /* clang-format off */
    MSM("BN254 G1", BN254_G1, 16, 1.47 - SORT_SAVES_16),
    MSM("BN254 G1", BN254_G1, 20, 5.23 - SORT_SAVES_20),
    MSM("BN254 G1", BN254_G1, 22, 16.8 - SORT_SAVES_22),
    MSM("BN254 G1", BN254_G1, 24, 64.3 - SORT_SAVES_24),
    MSM("BLS12-377", BLS377_G1, 16, 1.89 - SORT_SAVES_16),
    MSM("BLS12-377", BLS377_G1, 20, 7.81 - SORT_SAVES_20),
    MSM("BLS12-377", BLS377_G1, 22, 24.7 - SORT_SAVES_22),
    MSM("BLS12-377", BLS377_G1, 24, 92.0 - SORT_SAVES_24),
    MSM("BN254 G2", BN254_G2, 20, 14.2 - SORT_SAVES_20),
    /* clang-format on */
};

static double modelled_ms(const row *it, const zk_card_model *card)
{
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    const double ms = 1e3 * it->time(it, card);
    printf("%s: %.3g ms, modelled for an %s", it->name, ms, card->name);
    return ms;
}

START_TEST(the_model_is_near_what_was_measured)
{
    const double ms = modelled_ms(&rows[_i], &zk_h100), ratio = ms / rows[_i].measured_ms;
    printf("; %.2f times the measured %g\n", ratio, rows[_i].measured_ms);
    fflush(stdout);
    ck_assert_double_eq_tol(ratio, 1, TOLERANCE);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a modelled timeline");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, the_model_is_near_what_was_measured, 0, ZK_COUNT_OF(rows));
    suite_add_tcase(suite, tests);
    return suite;
}
