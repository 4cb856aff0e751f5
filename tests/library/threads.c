/* Many callers at once, with memory to spare and without. */
#include <pthread.h>
#include <string.h>

#include "tests/library/fixture.h"

enum { CALLERS = 6, LOG_N = 4, N = 1 << LOG_N };

typedef struct {
    zkrig_engine *engine;
    const zkrig_bases *bases; /* may be NULL */
    const zk_msm_terms *terms;
    size_t count;
    zk_ref_point sum;
    zk_scalar coefficients[N], evaluations[N];
    zkrig_error err;
    unsigned rounds, right_rounds;
} caller;

static bool round_is_right(caller *it)
{
    const zk_msm_terms *terms = it->terms;
    zk_ref_point sum = {0}, prepared_sum = it->sum;
    zk_scalar values[N];
    memcpy(values, it->coefficients, sizeof values);
    if (zkrig_msm(it->engine, ZKRIG_BN254_G1, &sum, terms->points, terms->scalars, it->count, 0, &it->err) ||
        zkrig_ntt(it->engine, ZKRIG_BN254_FR, values, LOG_N, 1, NULL, NULL, 0, &it->err) ||
        (it->bases && zkrig_bases_msm(it->bases, &prepared_sum, 0, terms->scalars, it->count, 0, &it->err)))
        return false;
    return memcmp(&sum, &it->sum, sizeof sum) == 0 && memcmp(&prepared_sum, &it->sum, sizeof sum) == 0 &&
           memcmp(values, it->evaluations, sizeof values) == 0;
}

static void *call(void *argument)
{
    caller *it = argument;
    while (it->right_rounds < it->rounds && round_is_right(it)) it->right_rounds++;
    return NULL;
}

static void call_at_once(zkrig_engine *engine, const zkrig_bases *bases, const zk_msm_terms *terms,
                         unsigned rounds)
{
    caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        caller *it = &callers[i];
        *it = (caller){engine, bases, terms, terms->count - i, .rounds = rounds};
        it->sum = zk_expected_sum(terms, 0, it->count);
        for (size_t j = 0; j < N; j++) it->coefficients[j] = it->evaluations[j] = zk_ref_random();
        zk_ref_transform(it->evaluations, N, zk_ref_root(N));
    }
    for (size_t i = 0; i < CALLERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, call, &callers[i]), 0);
    for (size_t i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < CALLERS; i++)
        ck_assert_msg(callers[i].right_rounds == rounds, "caller %zu went wrong: %s", i,
                      callers[i].err.message);
}

START_TEST(callers_share_an_engine_and_its_bases)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 10, 10);
    zkrig_bases *bases;
    SUCCEEDS(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, terms.points, terms.count, &err));
    call_at_once(engine, bases, &terms, zk_on_gpus() ? 1 : 20);
    zkrig_bases_free(bases);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

void zk_add_thread_tests(TCase *tests)
{
    tcase_add_test(tests, callers_share_an_engine_and_its_bases);
}

/* The reserve for code and stacks leaves less of this than one copy of the points. */
#define TIGHT_MEMORY (24 << 20)
#define MANY_TERMS (1 << 17)

START_TEST(sums_that_do_not_fit_go_in_parts_and_take_turns)
{
    zkrig_engine *engine = zk_open_engine(TIGHT_MEMORY);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], MANY_TERMS, 300);
    call_at_once(engine, NULL, &terms, 2);
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

START_TEST(a_budget_too_small_for_any_part_is_refused_with_the_figures)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(1 << 20);
    zk_msm_terms terms = zk_random_terms(zk_test_groups[ZK_BN254_G1], 100, 100);
    zk_ref_point sum;
    FAILS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, terms.points, terms.scalars, terms.count, 0, &err),
          ZKRIG_E_MEMORY, "but the budget has 0 B free");
    zkrig_engine_free(engine);
    zk_msm_terms_free(&terms);
}
END_TEST

void zk_add_budget_tests(TCase *tests)
{
    tcase_add_test(tests, sums_that_do_not_fit_go_in_parts_and_take_turns);
    tcase_add_test(tests, a_budget_too_small_for_any_part_is_refused_with_the_figures);
}
