/* Simulated cards, of which the first has a bug in one kernel (tests/gpu_mining/planting_driver.c). */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/library/fixture.h"

enum { LOG_N = 4, N = 1 << LOG_N, MOST_WORDS = 256 };

/* Each makes one kind of call, with the same input on every engine. */
typedef struct {
    uint64_t word[MOST_WORDS];
} result;
typedef zkrig_status call(result *out, zkrig_engine *engine, zkrig_error *err);

static zk_msm_terms terms;

static zkrig_status sum(result *out, zkrig_engine *engine, zkrig_error *err)
{
    return zkrig_msm(engine, terms.curve.group, out, terms.points, terms.scalars, N, 0, err);
}

static zkrig_status prepared_sum(result *out, zkrig_engine *engine, zkrig_error *err)
{
    zkrig_bases *bases;
    zkrig_status status = zkrig_bases_new(&bases, engine, terms.curve.group, terms.points, N, err);
    if (status == ZKRIG_OK) status = zkrig_bases_msm(bases, out, 0, terms.scalars, N, 0, err);
    zkrig_bases_free(bases);
    return status;
}

static zkrig_status transform(result *out, zkrig_engine *engine, zkrig_error *err)
{
    const zkrig_field field = terms.curve.field == ZK_FIELD_BN254_FR ? ZKRIG_BN254_FR : ZKRIG_BLS12_377_FR;
    memcpy(out, terms.scalars, N * sizeof(zk_scalar));
    return zkrig_ntt(engine, field, out, LOG_N, 1, NULL, NULL, 0, err);
}

static int fill(void *out, size_t column, void *values)
{
    (void)out, (void)column;
    memcpy(values, terms.scalars, N * sizeof(zk_scalar));
    return 0;
}

static int take_coefficients(void *out, size_t column, const void *coefficients)
{
    (void)column;
    memcpy(out, coefficients, N * sizeof(zk_scalar));
    return 0;
}

static zkrig_status halo2(result *out, zkrig_engine *engine, zkrig_error *err)
{
    const zkrig_halo2_callbacks callbacks = {sizeof callbacks, out, fill, take_coefficients, NULL};
    zkrig_bases *bases;
    zkrig_status status = zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms.points, N, err);
    if (status == ZKRIG_OK)
        status = zkrig_halo2_commit(bases, &out->word[N * ZK_SCALAR_WORDS], 1, 0, &callbacks, err);
    zkrig_bases_free(bases);
    return status;
}

static zkrig_status boojum(result *out, zkrig_engine *engine, zkrig_error *err)
{
    const zkrig_boojum_shape shape = {sizeof shape, .columns = 1, .log_n = LOG_N};
    const uint64_t *column = (const void *)terms.scalars;
    return zkrig_boojum_commit(engine, (uint64_t *[]){out->word}, &out->word[N], &column, &shape, 0, err);
}

#define WRONG_SIGN                                                                           \
    "setp.eq.b32", "setp.ne.b32" /* on BN254 the sum is negated, so it is still on the curve \
                                  */
#define NO_BARRIER "bar.sync 0;", ""
#define LOST_CARRY "addc.cc.u32", "add.cc.u32"

/* `right_before` is a call of another kind, which the card must still be given. */
static const struct {
    call *spoiled, *right_before;
    unsigned curve;
    const char *reason, *kernel, *old, *new;
} bugs[] = {
    {sum, transform, ZK_BN254_G1, "MSM test (BN254 G1", "zk_accumulate_bn254_g1", WRONG_SIGN},
    {sum, NULL, ZK_BN254_G2, "MSM test (BN254 G2", "zk_accumulate_bn254_g2", WRONG_SIGN},
    {prepared_sum, NULL, ZK_BLS377_G1, "MSM test (BLS12-377 G1", "zk_accumulate_bls377_g1", WRONG_SIGN},
    {transform, NULL, ZK_BLS377_G1, "the NTT test", "zk_ntt_pass_bls377_fr", NO_BARRIER},
    {transform, boojum, ZK_BN254_G1, "the NTT test", "zk_ntt_pass_bn254_fr", NO_BARRIER},
    {halo2, NULL, ZK_BN254_G1, "the NTT test", "zk_ntt_pass_bn254_fr", NO_BARRIER},
    {boojum, NULL, ZK_BN254_G1, "Goldilocks NTT test", "zk_strided_pass_goldilocks", NO_BARRIER},
    {boojum, NULL, ZK_BN254_G1, "Goldilocks NTT test", "zk_last_pass_goldilocks", NO_BARRIER},
    {boojum, NULL, ZK_BN254_G1, "Goldilocks NTT test", "zk_swap_squares_goldilocks", NO_BARRIER},
    {boojum, NULL, ZK_BN254_G1, "Poseidon2 test", "zk_absorb_goldilocks", "mul.hi.u64", "mul.lo.u64"},
    {boojum, NULL, ZK_BN254_G1, "Poseidon2 test", "zk_join_goldilocks", LOST_CARRY},
};

static zkrig_engine *open_on(const char *devices)
{
    zkrig_error err;
    zkrig_engine *engine;
    SUCCEEDS(zkrig_engine_new(&engine, &(zkrig_options){sizeof(zkrig_options), devices, .threads = 2}, &err));
    return engine;
}

static void plant(size_t bug)
{
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", true);
    setenv("PLANT_DEVICE", "0", true);
    setenv("PLANT_KERNEL", bugs[bug].kernel, true);
    setenv("PLANT_OLD", bugs[bug].old, true);
    setenv("PLANT_NEW", bugs[bug].new, true);
    terms = zk_random_terms(zk_test_groups[bugs[bug].curve], N, N);
}

static void check_against_cpu(call *make, zkrig_engine *engine)
{
    zkrig_error err;
    zkrig_engine *cpu = open_on("cpu");
    result found = {0}, expected = {0};
    SUCCEEDS(make(&expected, cpu, &err));
    SUCCEEDS(make(&found, engine, &err));
    ck_assert_mem_eq(&found, &expected, sizeof found);
    zkrig_engine_free(cpu);
}

/* The other device is the CPU, which spares the simulator a second test. */
START_TEST(another_device_does_the_work_and_the_reason_is_kept)
{
    plant(_i);
    zkrig_error err;
    zkrig_engine *engine = open_on("0,cpu");
    if (bugs[_i].right_before) {
        check_against_cpu(bugs[_i].right_before, engine);
        ck_assert_uint_gt(zk_counter("launches", 0), 0);
    }
    SUCCEEDS(zkrig_device_check(engine, 0, &err));

    check_against_cpu(bugs[_i].spoiled, engine);
    FAILS(zkrig_device_check(engine, 0, &err), ZKRIG_E_DEVICE, bugs[_i].reason);
    ZK_ASSERT_CONTAINS(err.message, "gpu0: it failed the");
    SUCCEEDS(zkrig_device_check(engine, 1, &err));

    const uint64_t launches = zk_counter("launches", 0);
    check_against_cpu(boojum, engine);
    ck_assert_uint_eq(zk_counter("launches", 0), launches);
    zkrig_engine_free(engine);
    ck_assert_uint_eq(zk_counter("memory_used", 0) + zk_counter("violations", 0), 0);
    zk_msm_terms_free(&terms);
}
END_TEST

/* One for each way that a call meets the tests. */
static const size_t some_bugs[] = {2, 3, 5};

START_TEST(with_no_other_device_the_call_fails_with_the_reason)
{
    const size_t bug = some_bugs[_i];
    plant(bug);
    zkrig_error err;
    zkrig_engine *engine = open_on("0");
    result out;
    for (int i = 0; i < 2; i++)
        FAILS(bugs[bug].spoiled(&out, engine, &err), ZKRIG_E_DEVICE, bugs[bug].reason);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

static void *check_transform(void *engine)
{
    check_against_cpu(transform, engine);
    return NULL;
}

START_TEST(callers_who_come_during_the_test_go_to_the_other_card)
{
    plant(4);
    setenv("GPUSIM_DELAY_MS", "10", true);
    zkrig_engine *engine = open_on("0,1");
    pthread_t callers[4];
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, check_transform, engine), 0);
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++) pthread_join(callers[i], NULL);
    ck_assert_uint_eq(zk_counter("pinned_allocations", 0), 1); /* the one test's, and no call's */
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

void zk_add_wrong_kernel_tests(TCase *tests)
{
    tcase_add_loop_test(tests, another_device_does_the_work_and_the_reason_is_kept, 0, ZK_COUNT_OF(bugs));
    tcase_add_loop_test(tests, with_no_other_device_the_call_fails_with_the_reason, 0,
                        ZK_COUNT_OF(some_bugs));
    tcase_add_test(tests, callers_who_come_during_the_test_go_to_the_other_card);
}
