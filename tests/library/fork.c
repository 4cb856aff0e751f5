/* A child of fork(), with its parent's handles and with its own. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "tests/library/child.h"
#include "tests/library/fixture.h"

#define FORKED "before a fork()"

static zkrig_error err;
static zkrig_engine *engine;
static zkrig_bases *bases;
static zk_msm_terms terms;
static zk_ref_point expected;

static void open_handles(void)
{
    engine = zk_open_engine(0);
    terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    expected = zk_expected_sum(&terms, 0, terms.count);
    SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms.points, terms.count, &err));
}

static void check_sum(zkrig_engine *on)
{
    zk_ref_point sum = {0};
    SUCCEEDS(zkrig_msm(on, ZKRIG_BN254_G1, &sum, terms.points, terms.scalars, terms.count, 0, &err));
    ck_assert_mem_eq(&sum, &expected, sizeof sum);
}

static void free_handles(void)
{
    zkrig_bases_free(bases);
    zkrig_engine_free(engine);
}

static int never_fill(void *context, size_t column, void *values)
{
    (void)context, (void)column, (void)values;
    abort();
}

static void use_the_parents_handles(void)
{
    const zkrig_status refused = ZKRIG_E_ARGUMENT;
    zk_ref_point point;
    zkrig_bases *more;
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &point, terms.points, terms.scalars, 4, 0, &err), refused,
          FORKED);
    FAILS(zkrig_bases_new(&more, engine, ZKRIG_BN254_G1, terms.points, 4, &err), refused, FORKED);
    ck_assert_ptr_null(more);
    FAILS(zkrig_bases_msm(bases, &point, 0, terms.scalars, 4, 0, &err), refused, FORKED);
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, terms.scalars, 2, 1, NULL, NULL, 0, &err), refused, FORKED);
    FAILS(zkrig_halo2_params_read(engine, &point, NULL, 0, "/dev/null", &err), refused, FORKED);
    const zkrig_halo2_callbacks callbacks = {sizeof callbacks, .fill = never_fill};
    FAILS(zkrig_halo2_commit(bases, &point, 1, 0, &callbacks, &err), refused, FORKED);
    uint64_t column[2] = {0}, block[2];
    const zkrig_boojum_shape shape = {sizeof shape, .columns = 1, .log_n = 1};
    FAILS(zkrig_boojum_commit(engine, (uint64_t *[]){block}, NULL, (const uint64_t *[]){column}, &shape, 0,
                              &err),
          refused, FORKED);
    FAILS(zkrig_device_check(engine, 0, &err), refused, FORKED);

    ck_assert_str_eq(zkrig_device_id(engine, 0), zk_on_gpus() ? "gpu0" : "cpu");
    ck_assert_uint_eq(zkrig_bases_count(bases), terms.count);
    free_handles();
}

static void open_an_engine_without_cards(void)
{
    zkrig_engine *own;
    const zkrig_options options = {sizeof options, zk_on_gpus() ? NULL : "cpu", .threads = 3};
    SUCCEEDS(zkrig_engine_new(&own, &options, &err));
    ck_assert_str_eq(zkrig_device_id(own, 0), "cpu");
    if (zk_on_gpus()) ZK_ASSERT_CONTAINS(zkrig_device_notice(own), "CUDA was started " FORKED);
    check_sum(own);
    zkrig_engine_free(own);
    zk_await_thread_count(1);
    if (zk_on_gpus())
        FAILS(zkrig_engine_new(&own, &(zkrig_options){sizeof options, .devices = "0"}, &err),
              ZKRIG_E_ARGUMENT, FORKED);
}

static void do_both(void)
{
    use_the_parents_handles();
    open_an_engine_without_cards();
}

static void fork_again(void)
{
    zk_check_in_child(do_both);
}

START_TEST(a_child_is_refused_its_parents_handles_and_opens_its_own)
{
    open_handles();
    check_sum(engine);
    zk_check_in_child(do_both);
    zk_check_in_child(fork_again);
    check_sum(engine);
    free_handles();
    zk_msm_terms_free(&terms);
}
END_TEST

static atomic_bool is_over;

static void *keep_summing(void *unused)
{
    zk_ref_point sum;
    zkrig_status status = ZKRIG_OK;
    while (!is_over && status == ZKRIG_OK)
        status = zkrig_bases_msm(bases, &sum, 0, terms.scalars, 4, 0, NULL);
    ck_assert_int_eq(status, ZKRIG_OK);
    return unused;
}

START_TEST(a_child_is_not_held_by_threads_that_were_inside_the_library)
{
    open_handles();
    pthread_t callers[2];
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, keep_summing, NULL), 0);
    for (int i = 0; i < 30; i++) zk_check_in_child(do_both);
    is_over = true;
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++) pthread_join(callers[i], NULL);
    free_handles();
    zk_msm_terms_free(&terms);
}
END_TEST

static void use_the_cards(void)
{
    open_handles();
    check_sum(engine);
    free_handles();
}

START_TEST(a_parent_that_used_only_the_cpu_leaves_the_cards_to_its_child)
{
    zkrig_engine *on_cpu;
    SUCCEEDS(zkrig_engine_new(&on_cpu, &(zkrig_options){sizeof(zkrig_options), .devices = "cpu"}, &err));
    zk_check_in_child(use_the_cards);
    zkrig_engine_free(on_cpu);
}
END_TEST

START_TEST(a_child_is_told_that_other_code_had_started_cuda)
{
    terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    expected = zk_expected_sum(&terms, 0, terms.count);
    ck_assert_int_eq(((int (*)(unsigned))zk_driver_entry("cuInit"))(0), 0);
    zk_check_in_child(open_an_engine_without_cards);
    zk_msm_terms_free(&terms);
}
END_TEST

void zk_add_fork_tests(TCase *tests)
{
    if (!ZK_CAN_TEST_FORKS) return;
    tcase_add_test(tests, a_child_is_refused_its_parents_handles_and_opens_its_own);
    if (!zk_test_small()) tcase_add_test(tests, a_child_is_not_held_by_threads_that_were_inside_the_library);
    if (!zk_on_gpus()) return;
    tcase_add_test(tests, a_parent_that_used_only_the_cpu_leaves_the_cards_to_its_child);
    tcase_add_test(tests, a_child_is_told_that_other_code_had_started_cuda);
}
