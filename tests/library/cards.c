/* Three simulated cards. Each test is a process of its own, and sets the driver up before its first use. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/gpusim/gpusim.h"
#include "tests/library/fixture.h"

enum { CARDS = 3 };

static void check_sum(zkrig_engine *engine, const zk_msm_terms *terms)
{
    zkrig_error err;
    zk_ref_point sum = {0}, expected = zk_expected_sum(terms, 0, terms->count);
    SUCCEEDS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, terms->points, terms->scalars, terms->count, 0, &err));
    ck_assert_mem_eq(&sum, &expected, sizeof sum);
}

static void check_prepared_sum(zkrig_engine *engine, const zk_msm_terms *terms, size_t first)
{
    zkrig_error err;
    zkrig_bases *bases;
    zk_ref_point sum = {0}, expected = zk_expected_sum(terms, first, terms->count - first);
    SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms->points, terms->count, &err));
    SUCCEEDS(zkrig_bases_msm(bases, &sum, first, terms->scalars, terms->count - first, 0, &err));
    ck_assert_mem_eq(&sum, &expected, sizeof sum);
    zkrig_bases_free(bases);
}

static void *check_transform(void *engine)
{
    zkrig_error err;
    zk_scalar values[2] = {{{5}}, {{3}}}, sum_and_difference[2] = {{{8}}, {{2}}};
    SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err));
    ck_assert_mem_eq(values, sum_and_difference, sizeof values);
    return NULL;
}

/* Faults that are set after a first call strike the caller's work, and not the known-answer test. */
static void count_afresh_with_faults(const char *faults)
{
    ((__typeof__(&zk_gpusim_reset_counters))zk_driver_entry("zk_gpusim_reset_counters"))();
    ((__typeof__(&zk_gpusim_set_faults))zk_driver_entry("zk_gpusim_set_faults"))(faults);
}

static void test_every_card(zkrig_engine *engine, zkrig_group group)
{
    zkrig_error err;
    zkrig_bases *none;
    SUCCEEDS(zkrig_bases_new(&none, engine, group, NULL, 0, &err));
    zkrig_bases_free(none);
}

/* Every card has passed the test of BN254's G1, and holds no memory. */
static zkrig_engine *open_for_sums(const char *faults)
{
    zkrig_engine *engine = zk_open_engine(0);
    test_every_card(engine, ZKRIG_BN254_G1);
    count_afresh_with_faults(faults);
    return engine;
}

/* The first card has passed the test of BN254's NTT. */
static zkrig_engine *open_for_transforms(const char *faults)
{
    zkrig_engine *engine = zk_open_engine(0);
    check_transform(engine);
    count_afresh_with_faults(faults);
    return engine;
}

/* The known-answer tests. wrong_kernels.c has the cards that fail them. */

/* The limits bound what the tests cost a caller, in launches and wide multiplies. */
START_TEST(a_card_is_tested_once_and_for_what_it_runs)
{
    zkrig_engine *engine = zk_open_engine(0);
    ck_assert_uint_eq(zk_counter("launches", ZK_GPUSIM_ALL_DEVICES), 0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    uint64_t launches[2];
    for (int call = 0; call < 2; call++) {
        count_afresh_with_faults("");
        if (_i)
            check_sum(engine, &terms);
        else
            check_transform(engine);
        launches[call] = zk_counter("launches", ZK_GPUSIM_ALL_DEVICES);
    }
    ck_assert_uint_gt(launches[0], launches[1]);
    ck_assert_uint_le(launches[0] - launches[1], _i ? 11 : 10 + 2); /* and its own twiddles */
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(transforms_that_take_turns_keep_their_twiddles)
{
    setenv("GPUSIM_DEVICES", "1", true);
    zkrig_error err;
    zkrig_engine *engine = open_for_transforms("");
    static zk_scalar values[1 << 12];
    const zk_scalar shift = {{7}};
    for (unsigned call = 0; call < 8; call++) {
        if (call == 4) count_afresh_with_faults("");
        SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 12, 1, NULL, call & 2 ? &shift : NULL,
                           call & 1 ? ZKRIG_NTT_INVERSE : 0, &err));
    }
    ck_assert_uint_eq(zk_counter("launches", 0), 4 * 2);
    ck_assert_uint_le(zk_counter("multiplies", 0), 4 * 2300000);
    ck_assert_uint_eq(zk_counter("allocations", 0), 0);
    zkrig_engine_free(engine);
}
END_TEST

static int fill_column(void *terms, size_t column, void *values)
{
    (void)column;
    memcpy(values, ((zk_msm_terms *)terms)->scalars, ((zk_msm_terms *)terms)->count * sizeof(zk_scalar));
    return 0;
}

static int ignore_part(void *context, size_t column, size_t part, const void *values)
{
    (void)context, (void)column, (void)part, (void)values;
    return 0;
}

START_TEST(the_stages_keep_their_twiddles)
{
    enum { LOG_N = 4, N = 1 << LOG_N, LOG_EXTENSION = 2 };
    setenv("GPUSIM_DEVICES", "1", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], N, N);
    zkrig_bases *bases = NULL;
    if (_i) SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms.points, N, &err));
    const zkrig_halo2_callbacks callbacks = {sizeof callbacks, &terms, fill_column, NULL, ignore_part};
    const zkrig_boojum_shape shape = {sizeof shape, 1, LOG_N, .log_extension = LOG_EXTENSION};
    uint64_t out[4][N], *const blocks[] = {out[0], out[1], out[2], out[3]};
    const uint64_t *column = (const void *)terms.scalars;
    for (int call = 0; call < 2; call++) {
        count_afresh_with_faults("");
        SUCCEEDS(_i ? zkrig_halo2_commit(bases, out, 1, LOG_EXTENSION, &callbacks, &err)
                    : zkrig_boojum_commit(engine, blocks, NULL, &column, &shape, 0, &err));
        __typeof__(&zk_gpusim_counter) count = zk_driver_entry("zk_gpusim_counter");
        ck_assert_int_eq(count("launches", 0, _i ? "zk_make_twists_*" : "zk_make_powers_*") > 0, call == 0);
    }
    zkrig_bases_free(bases);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(the_largest_test_keeps_to_its_plan_on_a_large_card)
{
    setenv("GPUSIM_DEVICES", "1", true);
    setenv("GPUSIM_SMS", "192", true);
    zkrig_engine *engine = zk_open_engine(0);
    test_every_card(engine, ZKRIG_BN254_G2);
    ck_assert_uint_gt(zk_counter("launches", 0), 0);
    ck_assert_uint_le(zk_counter("memory_peak", 0), 3 << 20);
    zkrig_engine_free(engine);
    ck_assert_uint_eq(zk_counter("leaks", 0), 0);
}
END_TEST

START_TEST(a_card_without_room_for_its_test_gets_no_work)
{
    setenv("GPUSIM_DEVICES", "1", true);
    setenv("GPUSIM_MEMORY", "2M", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_scalar values[2] = {0};
    zkrig_bases *bases;
    const char *const reason = "known-answer test needs 3 MiB of device memory";
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_MEMORY, reason);
    FAILS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, NULL, 0, &err), ZKRIG_E_MEMORY, reason);
    ck_assert_uint_eq(zk_counter("allocations", 0), 0);
    SUCCEEDS(zkrig_device_check(engine, 0, &err));
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(a_transform_goes_elsewhere_if_its_card_fails_or_hangs_in_the_test)
{
    const char *const faults[] = {"sticky:device=0", "wrong:device=0", "hang:device=0:ms=2000"},
                      *const reasons[] = {"gpu0: could not", "gpu0: it failed the NTT test",
                                          "gpu0: it seems to have hung"};
    setenv("GPUSIM_FAULTS", faults[_i], true);
    setenv("ZKRIG_DEVICES", "0,cpu", true);
    if (_i == 2) setenv("ZKRIG_WATCHDOG", "1", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    check_transform(engine);
    FAILS(zkrig_device_check(engine, 0, &err), ZKRIG_E_DEVICE, reasons[_i]);
    zkrig_engine_free(engine);
    if (_i > 0) ck_assert_uint_eq(zk_counter("leaks", 0) + zk_counter("violations", 0), 0);
}
END_TEST

/* The callers' work */

START_TEST(a_long_sum_uses_every_card_and_leaves_nothing_behind)
{
    setenv("GPUSIM_DELAY_MS", "20", true); /* so that no piece ends before the last has begun */
    zkrig_engine *engine = open_for_sums("");
    ck_assert_uint_eq(zkrig_device_count(engine), CARDS);
    ck_assert_str_eq(zkrig_device_notice(engine), "");
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], (CARDS << 16) + 5, 30);
    check_prepared_sum(engine, &terms, 3);
    for (int card = 0; card < CARDS; card++) ck_assert_uint_gt(zk_counter("launches", card), 0);

    zkrig_engine_free(engine);
    const char *const mistakes[] = {"violations", "leaks", "memory_used", "pageable_copies",
                                    "spinning_waits"};
    for (size_t i = 0; i < ZK_COUNT_OF(mistakes); i++)
        ck_assert_msg(zk_counter(mistakes[i], ZK_GPUSIM_ALL_DEVICES) == 0, "there were %s", mistakes[i]);
    zk_msm_terms_free(&terms);
}
END_TEST

/* A card this small takes two slices. */
START_TEST(slices_are_summed_and_the_first_wrong_input_is_named)
{
    enum { TERMS = 15001 };
    setenv("GPUSIM_DEVICES", "1", true);
    setenv("GPUSIM_SMS", "1", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], TERMS, 30);
    check_sum(engine, &terms);
    ck_assert_uint_eq(zk_counter("violations", 0), 0);

    zk_ref_point sum;
    terms.points[9000 * terms.point_bytes] ^= 1;
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, terms.points, terms.scalars, TERMS, 0, &err), ZKRIG_E_INPUT,
          "points[9000] is not on the curve");
    memset(&terms.scalars[TERMS - 1], 0xff, sizeof(zk_scalar));
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, terms.points, terms.scalars, TERMS, 0, &err), ZKRIG_E_INPUT,
          "scalars[15000] is not below");

    zk_scalar *last_two = &terms.scalars[TERMS - 2];
    const zk_scalar before = *last_two;
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, last_two, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_INPUT, "values[1]");
    ck_assert_mem_eq(last_two, &before, sizeof before);
    SUCCEEDS(zkrig_device_check(engine, 0, &err));
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_repeated_call_allocates_nothing)
{
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    check_sum(engine, &terms);
    const uint64_t allocations = zk_counter("allocations", 0) + zk_counter("pinned_allocations", 0);
    check_sum(engine, &terms);
    ck_assert_uint_eq(zk_counter("allocations", 0) + zk_counter("pinned_allocations", 0), allocations);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_sum_survives_the_loss_of_a_card)
{
    const char *const faults[] = {"sticky:device=0", "call:device=0:name=cuMemcpyHtoDAsync*:code=719",
                                  "wrong:device=0"};
    zkrig_engine *engine = open_for_sums(faults[_i]);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    check_prepared_sum(engine, &terms, 0);
    check_sum(engine, &terms);
    ck_assert_uint_gt(zk_counter("launches", 1), 0);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_transform_reports_its_card_and_the_next_avoids_it)
{
    setenv("ZKRIG_DEVICES", _i ? "0,1" : "0", true);
    zkrig_error err;
    zkrig_engine *engine = open_for_transforms("sticky");
    zk_scalar values[2] = {{{5}}, {{3}}};
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_DEVICE, "gpu0");
    if (_i) {
        SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err));
        ck_assert_uint_eq(values[0].word[0], 8);
    } else {
        FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_DEVICE,
              "no working device is left");
    }
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(a_hung_card_holds_no_caller_and_touches_nothing_afterwards)
{
    setenv("ZKRIG_WATCHDOG", "1", true);
    zkrig_error err;
    zkrig_engine *engine = open_for_transforms("hang:ms=2000");
    zk_scalar values[2] = {{{5}}, {{3}}};
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_DEVICE,
          "gpu0: it seems to have hung");
    zkrig_engine_free(engine); /* which waits until the card has woken and done its queued copy */
    ck_assert_uint_eq(zk_counter("bytes_to_host", 0), sizeof values);
    ck_assert_uint_eq(values[0].word[0], 5);
}
END_TEST

START_TEST(bases_and_sums_pass_over_a_card_without_room)
{
    /* It has no room for its test, or for the bases, or to fill them from. */
    const char *const faults[] = {"alloc:device=0:count=all", "alloc:device=0:after=1:count=all"};
    if (_i == 0) setenv("GPUSIM_FAULTS", faults[0], true);
    zkrig_engine *engine = _i == 0 ? zk_open_engine(0) : open_for_sums(faults[_i - 1]);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    check_prepared_sum(engine, &terms, 1);
    check_sum(engine, &terms);
    ck_assert_uint_eq(zk_counter("launches", 0), 0);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

static int fill_from_terms(void *context, size_t column, void *values)
{
    (void)column;
    const zk_msm_terms *terms = context;
    memcpy(values, terms->scalars, terms->count * sizeof(zk_scalar));
    return 0;
}

static zkrig_status commit_to_one_column(zk_ref_point *out, zkrig_engine *engine, zk_msm_terms *terms,
                                         zkrig_error *err)
{
    const zkrig_halo2_callbacks callbacks = {sizeof callbacks, terms, .fill = fill_from_terms};
    zkrig_bases *bases;
    ck_assert_int_eq(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms->points, terms->count, err),
                     ZKRIG_OK);
    const zkrig_status status = zkrig_halo2_commit(bases, out, 1, 0, &callbacks, err);
    zkrig_bases_free(bases);
    return status;
}

/* Filling the bases pins four buffers, so the fifth is the stage's. */
START_TEST(halo2s_stage_passes_over_a_card_that_refuses_it)
{
    const char *const faults[] = {"call:device=0:name=cuMemHostAlloc*:after=4:count=all:code=2",
                                  "call:device=0:name=cuMemHostAlloc*:after=4:code=719"};
    zkrig_error err;
    zkrig_engine *engine = open_for_sums(faults[_i]);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    zk_ref_point commitment = {0}, expected = zk_expected_sum(&terms, 0, terms.count);
    SUCCEEDS(commit_to_one_column(&commitment, engine, &terms, &err));
    ck_assert_mem_eq(&commitment, &expected, sizeof commitment);
    ck_assert_uint_gt(zk_counter("bytes_to_host", 1), 0);
    check_transform(engine);
    zkrig_engine_free(engine);
    ck_assert_uint_eq(zk_counter("memory_used", ZK_GPUSIM_ALL_DEVICES), 0);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_card_that_fails_in_halo2s_stage_gets_no_transform)
{
    zkrig_error err;
    zkrig_engine *engine = open_for_sums("call:device=0:name=cuMemcpyDtoHAsync*:code=719");
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    zk_ref_point commitment;
    FAILS(commit_to_one_column(&commitment, engine, &terms, &err), ZKRIG_E_DEVICE, "gpu0");
    check_transform(engine);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_commitment_that_is_off_the_curve_is_an_error)
{
    zkrig_error err;
    zkrig_engine *engine = open_for_sums("wrong:device=0");
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    zk_ref_point commitment;
    FAILS(commit_to_one_column(&commitment, engine, &terms, &err), ZKRIG_E_DEVICE,
          "gpu0: it gave a sum that");
    FAILS(zkrig_device_check(engine, 0, &err), ZKRIG_E_DEVICE, "not on the curve");
    SUCCEEDS(commit_to_one_column(&commitment, engine, &terms, &err));
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_card_that_fails_to_allocate_bases_gets_no_transform)
{
    zkrig_engine *engine = open_for_sums("alloc:device=0:code=719");
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    check_prepared_sum(engine, &terms, 0);
    check_transform(engine);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

/* The transform outlasts the 30 s that a free waits by default. */
START_TEST(freeing_waits_for_a_slow_card_as_long_as_the_watchdog_says)
{
    setenv("ZKRIG_DEVICES", "0", true);
    setenv("ZKRIG_WATCHDOG", "600", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zkrig_bases *bases;
    SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, NULL, 0, &err));
    check_transform(engine);
    count_afresh_with_faults("hang:ms=32000");
    pthread_t caller;
    ck_assert_int_eq(pthread_create(&caller, NULL, check_transform, engine), 0);
    while (zk_counter("launches", 0) == 0) usleep(1000);
    zkrig_bases_free(bases);
    pthread_join(caller, NULL);
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(the_notice_says_why_cards_were_left_out)
{
    zkrig_error err;
    zkrig_engine *engine;
    setenv(_i ? "GPUSIM_CAPABILITY" : "GPUSIM_DRIVER", _i ? "6.1,8.6" : "mismatch", true);
    SUCCEEDS(zkrig_engine_new(&engine, NULL, &err));
    ck_assert_str_eq(zkrig_device_id(engine, 0), _i ? "gpu1" : "cpu");
    ZK_ASSERT_CONTAINS(zkrig_device_notice(engine), _i ? "gpu0" : "driver");
    zkrig_engine_free(engine);
}
END_TEST

/* The limit has room for the vectors or for the pinned buffers, but not for all of both. */
START_TEST(transforms_on_an_integrated_gpu_keep_within_max_memory)
{
    enum { LOG_N = 10, VECTORS = 64, LEAST_MIB = 21 };
    setenv("GPUSIM_DEVICES", "1", true);
    setenv("GPUSIM_INTEGRATED", "1", true);
    zkrig_error err;
    zk_scalar *values = calloc(VECTORS << LOG_N, sizeof *values);
    ck_assert(values);
    zkrig_engine *engine = zk_open_engine(LEAST_MIB << 20);
    check_transform(engine);
    count_afresh_with_faults("");
    values[0].word[0] = 7;
    SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, LOG_N, VECTORS, NULL, NULL, ZKRIG_NTT_OUTPUT_REVERSED,
                       &err));
    ck_assert_uint_eq(values[(1 << LOG_N) - 1].word[0], 7);
    ck_assert_uint_lt(zk_counter("memory_peak", 0), 1 << 20);
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, LOG_N + 6, 1, NULL, NULL, 0, &err), ZKRIG_E_MEMORY,
          "max_memory");
    zkrig_engine_free(engine);
    free(values);
}
END_TEST

/* The caller is a CUDA program too, with flags of its choice, and with a context current or not. */
static void *callers_context;

static void check_callers_context(void)
{
    void *current;
    ck_assert_int_eq(((int (*)(void **))zk_driver_entry("cuCtxGetCurrent"))(&current), 0);
    ck_assert_ptr_eq(current, callers_context);
}

static int fill_in_callers_context(void *caller, size_t column, void *values)
{
    (void)column;
    if (pthread_equal(pthread_self(), *(pthread_t *)caller)) check_callers_context();
    memset(values, 0, 4 * sizeof(zk_scalar));
    return 0;
}

START_TEST(the_callers_context_and_flags_are_left_alone)
{
    enum { YIELD = 2 }; /* CU_CTX_SCHED_YIELD */
    setenv("GPUSIM_FAULTS", _i == 2 ? "call:name=cuLaunchKernel:after=2:code=719" : "", true);
    ck_assert_int_eq(((int (*)(unsigned))zk_driver_entry("cuInit"))(0), 0);
    ck_assert_int_eq(((int (*)(int, unsigned))zk_driver_entry("cuDevicePrimaryCtxSetFlags_v2"))(0, YIELD), 0);
    if (_i > 0) {
        ck_assert_int_eq(
            ((int (*)(void **, int))zk_driver_entry("cuDevicePrimaryCtxRetain"))(&callers_context, 0), 0);
        ck_assert_int_eq(((int (*)(void *))zk_driver_entry("cuCtxSetCurrent"))(callers_context), 0);
    }

    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 4, 4);
    check_sum(engine, &terms);
    check_callers_context();
    zkrig_bases *bases;
    zk_ref_point commitment;
    pthread_t caller = pthread_self();
    const zkrig_halo2_callbacks callbacks = {sizeof callbacks, &caller, .fill = fill_in_callers_context};
    SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms.points, terms.count, &err));
    SUCCEEDS(zkrig_halo2_commit(bases, &commitment, 1, 0, &callbacks, &err));
    zkrig_bases_free(bases);
    zkrig_engine_free(engine);
    check_callers_context();

    int (*get_state)(int, unsigned *, int *) = zk_driver_entry("cuDevicePrimaryCtxGetState");
    for (int ordinal = 0; ordinal < CARDS; ordinal++) {
        unsigned flags;
        int is_active;
        ck_assert_int_eq(get_state(ordinal, &flags, &is_active), 0);
        ck_assert_uint_eq(flags, ordinal == 0 ? YIELD : 0);
        ck_assert_int_eq(is_active, ordinal == 0 && callers_context);
    }
    ck_assert_uint_eq(zk_counter("spinning_waits", ZK_GPUSIM_ALL_DEVICES), 0);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(an_engine_ends_its_threads_while_anothers_card_is_awaited)
{
    setenv("ZKRIG_WATCHDOG", "1", true);
    zkrig_error err;
    zkrig_engine *waiting = open_for_transforms("hang");
    zk_scalar values[2] = {0};
    FAILS(zkrig_ntt(waiting, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_DEVICE, "hung");

    const size_t before = zk_thread_count();
    zkrig_engine *other;
    SUCCEEDS(zkrig_engine_new(&other, &(zkrig_options){sizeof(zkrig_options), "cpu", .threads = 4}, &err));
    zkrig_engine_free(other);
    zk_await_thread_count(before);
    _exit(0); /* freeing the first would wait for its card */
}
END_TEST

void zk_add_card_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_card_is_tested_once_and_for_what_it_runs, 0, 2);
    tcase_add_test(tests, transforms_that_take_turns_keep_their_twiddles);
    tcase_add_loop_test(tests, the_stages_keep_their_twiddles, 0, 2);
    tcase_add_test(tests, the_largest_test_keeps_to_its_plan_on_a_large_card);
    tcase_add_test(tests, a_card_without_room_for_its_test_gets_no_work);
    tcase_add_loop_test(tests, a_transform_goes_elsewhere_if_its_card_fails_or_hangs_in_the_test, 0, 3);
    tcase_add_test(tests, a_long_sum_uses_every_card_and_leaves_nothing_behind);
    tcase_add_test(tests, slices_are_summed_and_the_first_wrong_input_is_named);
    tcase_add_test(tests, a_repeated_call_allocates_nothing);
    tcase_add_loop_test(tests, a_sum_survives_the_loss_of_a_card, 0, 3);
    tcase_add_loop_test(tests, a_transform_reports_its_card_and_the_next_avoids_it, 0, 2);
    tcase_add_test(tests, a_hung_card_holds_no_caller_and_touches_nothing_afterwards);
    tcase_add_loop_test(tests, bases_and_sums_pass_over_a_card_without_room, 0, 3);
    tcase_add_loop_test(tests, halo2s_stage_passes_over_a_card_that_refuses_it, 0, 2);
    tcase_add_test(tests, a_card_that_fails_in_halo2s_stage_gets_no_transform);
    tcase_add_test(tests, a_commitment_that_is_off_the_curve_is_an_error);
    tcase_add_test(tests, a_card_that_fails_to_allocate_bases_gets_no_transform);
    tcase_add_test(tests, freeing_waits_for_a_slow_card_as_long_as_the_watchdog_says);
    tcase_add_loop_test(tests, the_notice_says_why_cards_were_left_out, 0, 2);
    tcase_add_test(tests, transforms_on_an_integrated_gpu_keep_within_max_memory);
    tcase_add_loop_test(tests, the_callers_context_and_flags_are_left_alone, 0, 3);
    tcase_add_exit_test(tests, an_engine_ends_its_threads_while_anothers_card_is_awaited, 0);
}
