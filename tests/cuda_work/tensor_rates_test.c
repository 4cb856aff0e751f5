/* The model of the accumulation on the tensor cores: its counts are the simulator's, and its rates are within
 * a fifth of those that an earlier form of the kernel had on an H100. */
#include <stdio.h>

#include "tests/cuda_work/card.h"
#include "tests/cuda_work/duration.h"
#include "tests/support/test.h"

/* G additions a second, over 2^24 refs in buckets of 32. */
static const struct {
    zk_group_id group;
    double plain, tensor;
} measured[] = {{ZK_GROUP_BN254_G1, 6.17, 7.11}, {ZK_GROUP_BLS377_G1, 3.67, 4.26}};

static zk_op sum_of(zk_group_id group, uint64_t count, bool runs)
{
    zk_bases *bases = zk_card_bases((zk_bases_shape){group, count, false});
    const zk_view scalars = zk_card_memory(count * sizeof(zk_scalar));
    if (runs) {
        const zk_view seed = zk_card_memory(ZK_SEED_BYTES);
        zk_card_fill_bases(bases, NULL);
        zk_card_run(&(zk_op){ZK_OP_HASH, .hash = {zk_group_of(group)->scalar_field, scalars, seed, count, 1}},
                    1);
    }
    const zk_msm_range range = {bases, 0, 0, count, zk_card_memory(ZK_MAX_POINT_BYTES)};
    return (zk_op){ZK_OP_MSM, .msm = {scalars, .batch = 1, .range_count = 1, .ranges = {range}}};
}

START_TEST(the_counts_are_the_simulators)
{
    zk_card_open(zk_h100.architecture, 1);
    const zk_op op = sum_of(measured[_i].group, 600, true);
    zk_model_start(true);
    zk_model_use_tensor_cores(true);
    zk_card_run(&op, 1);
    ck_assert_double_eq_tol(zk_model_cost_of(ZK_KERNEL_warp_accumulate).multiplies /
                                zk_card_counter("multiplies", "zk_warp_accumulate_*"),
                            1, 0.05);
    zk_card_close();
}

static double last_rate;

static void note_rate(const zk_launcher *launcher, const zk_model_launch *launch)
{
    (void)launcher;
    if (launch->kernel == ZK_KERNEL_accumulate || launch->kernel == ZK_KERNEL_warp_accumulate)
        last_rate = launch->digits / zk_duration_of(launch, &zk_h100).work / 1e9;
}

static double rate_of(const zk_op *op, bool on_tensor_cores)
{
    zk_model_use_tensor_cores(on_tensor_cores);
    zk_card_run(op, 1);
    return last_rate;
}

START_TEST(the_rates_are_near_those_measured)
{
    zk_card_open(zk_h100.architecture, zk_h100.multiprocessors);
    const zk_op op = sum_of(measured[_i].group, 1 << 20, false);
    zk_model_start(false);
    zk_model_observe(note_rate);
    const double plain = rate_of(&op, false), tensor = rate_of(&op, true);
    printf("%s, modelled for an H100: %.2f G additions a second, and %.2f on the tensor cores\n",
           zk_group_of(measured[_i].group)->name, plain, tensor);
    fflush(stdout);
    ck_assert_double_eq_tol(tensor / measured[_i].tensor, 1, 0.2);
    ck_assert_double_eq_tol(tensor / plain, measured[_i].tensor / measured[_i].plain, 0.05);
    zk_card_close();
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a model of the tensor cores");
    TCase *tests = tcase_create("rates");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, the_counts_are_the_simulators, 0, ZK_COUNT_OF(measured));
    tcase_add_loop_test(tests, the_rates_are_near_those_measured, 0, ZK_COUNT_OF(measured));
    suite_add_tcase(suite, tests);
    return suite;
}
