#include <string.h>

#include "tests/library/fixture.h"

enum { TERMS = 40 };

START_TEST(both_kinds_of_sum_equal_the_reference)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[_i], TERMS, TERMS);
    const zkrig_group group = terms.curve.group;

    zk_ref_point sum = {0}, expected = zk_expected_sum(&terms, 0, TERMS);
    SUCCEEDS(zkrig_msm(engine, group, &sum, terms.points, terms.scalars, TERMS, 0, &err));
    ck_assert_mem_eq(&sum, &expected, sizeof sum);

    /* The bases need neither their points nor the caller's engine afterwards. */
    zkrig_bases *bases;
    SUCCEEDS(zkrig_bases_new(&bases, engine, group, terms.points, TERMS, &err));
    ck_assert_uint_eq(zkrig_bases_count(bases), TERMS);
    memset(terms.points, 0xff, TERMS * terms.point_bytes);
    zkrig_engine_free(engine);

    expected = zk_expected_sum(&terms, 5, 11);
    for (size_t i = 0; i < TERMS; i++) terms.scalars[i] = zk_ref_integer(terms.scalars[i]);
    SUCCEEDS(zkrig_bases_msm(bases, &sum, 5, terms.scalars, 11, ZKRIG_MSM_INTEGERS, &err));
    ck_assert_mem_eq(&sum, &expected, sizeof sum);
    zkrig_bases_free(bases);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(an_empty_sum_is_infinity)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    const uint64_t infinity[8] = {0};
    uint64_t sum[8] = {1};
    SUCCEEDS(zkrig_msm(engine, ZKRIG_BN254_G1, sum, NULL, NULL, 0, 0, &err));
    ck_assert_mem_eq(sum, infinity, sizeof sum);

    zkrig_bases *none;
    SUCCEEDS(zkrig_bases_new(&none, engine, ZKRIG_BN254_G1, NULL, 0, &err));
    sum[0] = 1;
    SUCCEEDS(zkrig_bases_msm(none, sum, 0, NULL, 0, 0, &err));
    ck_assert_mem_eq(sum, infinity, sizeof sum);
    zkrig_bases_free(none);
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(one_engine_serves_every_group_and_length_in_turn)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    const struct {
        unsigned curve, count;
    } turns[] = {{ZK_BN254_G1, 9}, {ZK_BN254_G1, 1}, {ZK_BLS377_G1, 3}, {ZK_BN254_G1, 12}};
    for (size_t i = 0; i < ZK_COUNT_OF(turns); i++) {
        zk_msm_terms terms = zk_random_terms(zk_test_groups[turns[i].curve], turns[i].count, turns[i].count);
        zk_ref_point sum = {0}, expected = zk_expected_sum(&terms, 0, terms.count);
        SUCCEEDS(
            zkrig_msm(engine, terms.curve.group, &sum, terms.points, terms.scalars, terms.count, 0, &err));
        ck_assert_mem_eq(&sum, &expected, sizeof sum);
        zk_msm_terms_free(&terms);
    }
    zkrig_engine_free(engine);
}
END_TEST

void zk_add_msm_tests(TCase *tests)
{
    tcase_add_loop_test(tests, both_kinds_of_sum_equal_the_reference, 0, ZK_TEST_GROUPS);
    tcase_add_test(tests, an_empty_sum_is_infinity);
    tcase_add_test(tests, one_engine_serves_every_group_and_length_in_turn);
}
