#include <stdlib.h>
#include <string.h>

#include "tests/library/fixture.h"

enum { TERMS = 5000 };

static zkrig_error err;
static zkrig_engine *engine;
static zk_msm_terms terms;
static zk_ref_point sum;

static void set_up(void)
{
    engine = zk_open_engine(64 << 20);
    terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], TERMS, 10);
}

static void tear_down(void)
{
    zk_msm_terms_free(&terms);
    zkrig_engine_free(engine);
}

START_TEST(null_pointers_are_named)
{
    const zkrig_group g1 = ZKRIG_BN254_G1;
    const zkrig_status refused = ZKRIG_E_ARGUMENT;
    void *points = terms.points, *scalars = terms.scalars;
    zkrig_bases *bases;
    FAILS(zkrig_engine_new(NULL, NULL, &err), refused, "out is a null pointer");
    FAILS(zkrig_msm(NULL, g1, &sum, points, scalars, 1, 0, &err), refused, "engine is a null");
    FAILS(zkrig_msm(engine, g1, NULL, points, scalars, 1, 0, &err), refused, "out is a null");
    FAILS(zkrig_msm(engine, g1, &sum, NULL, scalars, 1, 0, &err), refused, "points is a null");
    FAILS(zkrig_msm(engine, g1, &sum, points, NULL, 1, 0, &err), refused, "scalars is a null");
    FAILS(zkrig_msm(engine, g1, &sum, terms.points + 4, scalars, 1, 0, &err), refused, "aligned to 8");
    FAILS(zkrig_bases_new(NULL, engine, g1, points, 1, &err), refused, "out is a null");
    FAILS(zkrig_bases_new(&bases, NULL, g1, points, 1, &err), refused, "engine is a null");
    FAILS(zkrig_bases_new(&bases, engine, g1, NULL, 1, &err), refused, "points is a null");
    ck_assert_ptr_null(bases);
    FAILS(zkrig_bases_msm(NULL, &sum, 0, scalars, 1, 0, &err), refused, "bases is a null");
    FAILS(zkrig_ntt(NULL, ZKRIG_BN254_FR, scalars, 1, 1, NULL, NULL, 0, &err), refused, "engine is a null");
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, NULL, 1, 1, NULL, NULL, 0, &err), refused, "values is a null");

    ck_assert_int_eq(zkrig_msm(NULL, g1, NULL, NULL, NULL, 1, 0, NULL), refused);
    ck_assert_uint_eq(zkrig_device_count(NULL), 0);
    ck_assert_uint_eq(zkrig_bases_count(NULL), 0);
    ck_assert_ptr_null(zkrig_device_name(NULL, 0));
    ck_assert_ptr_null(zkrig_device_id(engine, 1));
    zkrig_bases_free(NULL);
    zkrig_engine_free(NULL);
}
END_TEST

START_TEST(impossible_sizes_are_refused_before_anything_is_read)
{
    const zkrig_group g1 = ZKRIG_BN254_G1;
    const zkrig_field fr = ZKRIG_BN254_FR;
    const zkrig_status refused = ZKRIG_E_ARGUMENT;
    void *points = terms.points, *scalars = terms.scalars;
    zkrig_bases *bases;
    FAILS(zkrig_msm(engine, g1, &sum, points, scalars, SIZE_MAX, 0, &err), refused, "at most 2^32");
    FAILS(zkrig_bases_new(&bases, engine, g1, points, SIZE_MAX / 64 + 2, &err), refused, "at most 2^32");
    FAILS(zkrig_bases_new(&bases, engine, g1, points, 1 << 30, &err), ZKRIG_E_MEMORY, "needs 65 GiB");
    ZK_ASSERT_CONTAINS(err.message, "set by max_memory");
    FAILS(zkrig_ntt(engine, fr, scalars, 28, 1, NULL, NULL, 0, &err), refused, "log_n is 28");
    FAILS(zkrig_ntt(engine, fr, scalars, -1, 1, NULL, NULL, 0, &err), refused, "at most 27");
    FAILS(zkrig_ntt(engine, fr, scalars, 4, SIZE_MAX / 16 + 1, NULL, NULL, 0, &err), refused, "in all");

    SUCCEEDS(zkrig_bases_new(&bases, engine, g1, points, 10, &err));
    FAILS(zkrig_bases_msm(bases, &sum, 4, scalars, 7, 0, &err), refused, "there are 10 bases");
    FAILS(zkrig_bases_msm(bases, &sum, SIZE_MAX, scalars, 2, 0, &err), refused, "there are 10 bases");
    zkrig_bases_free(bases);
}
END_TEST

START_TEST(unknown_names_and_flags_are_refused)
{
    const zkrig_status refused = ZKRIG_E_ARGUMENT;
    void *points = terms.points, *scalars = terms.scalars;
    FAILS(zkrig_msm(engine, 0, &sum, points, scalars, 1, 0, &err), refused, "group is 0");
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, points, scalars, 1, 3, &err), refused, "bits 0x2");
    FAILS(zkrig_ntt(engine, 99, scalars, 1, 1, NULL, NULL, 0, &err), refused, "field is 99");
    FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, scalars, 1, 1, NULL, NULL, 8, &err), refused, "bits 0x8");
}
END_TEST

START_TEST(the_first_wrong_point_is_named)
{
    zk_msm_terms_free(&terms);
    terms = zk_random_terms(zk_test_groups[_i], TERMS, 10);
    const zkrig_group group = terms.curve.group;
    zkrig_bases *bases;
    terms.points[4999 * terms.point_bytes] ^= 1;
    FAILS(zkrig_bases_new(&bases, engine, group, terms.points, TERMS, &err), ZKRIG_E_INPUT,
          "points[4999] is not on the curve");
    ck_assert_ptr_null(bases);
    terms.points[1025 * terms.point_bytes - 1] = 0xff;
    FAILS(zkrig_msm(engine, group, &sum, terms.points, terms.scalars, TERMS, 0, &err), ZKRIG_E_INPUT,
          "points[1024] has a coordinate that is not below the modulus");
}
END_TEST

START_TEST(wrong_elements_are_named_and_nothing_is_changed)
{
    const zkrig_field fr = ZKRIG_BN254_FR;
    const zk_scalar zero = {0}, short_root = zk_ref_root(2), long_root = zk_ref_root(8);
    zk_scalar modulus = zk_ref_integer(zk_ref_negate(zk_ref_scalar(1)));
    zk_scalar values[4] = {zk_ref_random(), modulus}, before[4];
    modulus.word[0]++;
    memcpy(before, values, sizeof values);

    FAILS(zkrig_ntt(engine, fr, values, 2, 1, &short_root, NULL, 0, &err), ZKRIG_E_INPUT, "order 2^2");
    FAILS(zkrig_ntt(engine, fr, values, 2, 1, &long_root, NULL, 1, &err), ZKRIG_E_INPUT, "order 2^2");
    FAILS(zkrig_ntt(engine, fr, values, 2, 1, NULL, &zero, 0, &err), ZKRIG_E_INPUT, "shift is zero");
    FAILS(zkrig_ntt(engine, fr, values, 2, 1, &modulus, NULL, 0, &err), ZKRIG_E_INPUT, "root is");
    values[3] = before[3] = modulus;
    FAILS(zkrig_ntt(engine, fr, values, 1, 2, NULL, NULL, 0, &err), ZKRIG_E_INPUT, "values[3] is not below");
    ck_assert_mem_eq(values, before, sizeof values);
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, terms.points, values, 4, 0, &err), ZKRIG_E_INPUT,
          "scalars[3]");
}
END_TEST

START_TEST(options_are_checked_and_beat_the_environment)
{
    const zkrig_status refused = ZKRIG_E_ARGUMENT;
    zkrig_engine *other;
    FAILS(zkrig_engine_new(&other, &(zkrig_options){0}, &err), refused, "options->size is 0");
    FAILS(zkrig_engine_new(&other, &(zkrig_options){sizeof(zkrig_options), .threads = 5000}, &err), refused,
          "threads is 5000");
    FAILS(zkrig_engine_new(&other, &(zkrig_options){sizeof(zkrig_options), .devices = "tpu"}, &err), refused,
          "\"tpu\"");
    FAILS(zkrig_engine_new(&other, &(zkrig_options){sizeof(zkrig_options), .devices = "63"}, &err), refused,
          "GPU 63");
    ck_assert_ptr_null(other);

    struct {
        zkrig_options known;
        uint64_t later;
    } newer = {{sizeof newer, .devices = "cpu"}, 1};
    FAILS(zkrig_engine_new(&other, &newer.known, &err), refused, "a newer release");
    newer.later = 0;
    setenv("ZKRIG_DEVICES", "63", true);
    FAILS(zkrig_engine_new(&other, NULL, &err), refused, "GPU 63");
    SUCCEEDS(zkrig_engine_new(&other, &newer.known, &err));
    zkrig_engine_free(other);

    setenv("ZKRIG_THREADS", "many", true);
    FAILS(zkrig_engine_new(&other, NULL, &err), refused, "ZKRIG_THREADS");
}
END_TEST

START_TEST(a_variable_is_not_read_if_its_option_is_set)
{
    const char *const variables[] = {"ZKRIG_DEVICES", "ZKRIG_CPU_ONLY", "ZKRIG_THREADS", "ZKRIG_MAX_MEMORY"};
    setenv(variables[_i], "nonsense", true);
    zkrig_engine *other;
    FAILS(zkrig_engine_new(&other, NULL, &err), ZKRIG_E_ARGUMENT, variables[_i]);
    zkrig_engine_free(zk_open_engine(64 << 20));
}
END_TEST

void zk_add_misuse_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, null_pointers_are_named);
    tcase_add_test(tests, impossible_sizes_are_refused_before_anything_is_read);
    tcase_add_test(tests, unknown_names_and_flags_are_refused);
    tcase_add_loop_test(tests, the_first_wrong_point_is_named, 0, ZK_TEST_GROUPS);
    tcase_add_test(tests, wrong_elements_are_named_and_nothing_is_changed);
    tcase_add_test(tests, options_are_checked_and_beat_the_environment);
    tcase_add_loop_test(tests, a_variable_is_not_read_if_its_option_is_set, 0, 4);
}
