#include "core/sys/memory.h"

#include <string.h>
#include <unistd.h>

#include "core/sys/threads.h"
#include "tests/support/test.h"

#define MIB ((uint64_t)1 << 20)

START_TEST(a_refusal_gives_the_figures_and_charges_nothing)
{
    zk_error err;
    zk_budget budget = {.limit = 20 * MIB, .source = "--max-memory"};
    ZK_ASSERT_OK(zk_budget_take(&budget, 15 * MIB, "a key", &err));
    ZK_ASSERT_FAILS(zk_budget_take(&budget, 12 * MIB, "a table", &err), ZK_E_NOMEM,
                    "a table needs 12 MiB, but the budget has 5 MiB free of 20 MiB, set by --max-memory");
    ZK_ASSERT_FAILS(zk_budget_take(&budget, 5 * MIB + 1, "a table", &err), ZK_E_NOMEM,
                    "needs 5242881 bytes, but the budget has 5242880 bytes free");
    ZK_ASSERT_FAILS(zk_budget_take(&budget, UINT64_MAX, "a table", &err), ZK_E_NOMEM, "a table needs");
    ZK_ASSERT_OK(zk_budget_take(&budget, 5 * MIB, "the rest", &err));
    ck_assert_uint_eq(zk_budget_left(&budget), 0);
    zk_budget_give(&budget, 15 * MIB);
    ck_assert_uint_eq(zk_budget_left(&budget), 15 * MIB);
}
END_TEST

START_TEST(blocks_are_aligned_and_charged_exactly)
{
    static const uint64_t sizes[] = {0, 1, 65, 4 * MIB - 1, 4 * MIB, 9 * MIB + 123};
    zk_error err;
    zk_budget budget = {.limit = 10 * MIB, .source = "the test"};
    void *block;
    for (size_t i = 0; i < ZK_COUNT_OF(sizes); i++) {
        ZK_ASSERT_OK(zk_budget_alloc(&block, &budget, sizes[i], "a block", &err));
        ck_assert(block && (uintptr_t)block % 64 == 0);
        ck_assert_uint_eq(budget.used, sizes[i]);
        memset(block, 0xa5, sizes[i]);
        zk_budget_free(&budget, block, sizes[i]);
    }
    ZK_ASSERT_FAILS(zk_budget_alloc(&block, &budget, 11 * MIB, "a block", &err), ZK_E_NOMEM, "11 MiB");
    ck_assert_ptr_null(block);
    zk_budget_free(&budget, block, 11 * MIB);
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

/* Under AddressSanitizer this needs allocator_may_return_null, which scripts/test sets. */
START_TEST(what_the_system_refuses_is_given_back)
{
    zk_error err;
    zk_budget budget = {.limit = UINT64_MAX, .source = "the test"};
    void *block;
    ZK_ASSERT_FAILS(zk_budget_alloc(&block, &budget, MIB << 40, "a block", &err), ZK_E_NOMEM,
                    "system refused");
    ck_assert_ptr_null(block);
    ck_assert_uint_eq(budget.used, 0);
}
END_TEST

START_TEST(the_host_budget_is_the_least_limit_less_an_allowance)
{
    zk_budget budget;
    zk_budget_init_host(&budget, 128 * MIB);
    ck_assert_str_eq(budget.source, "--max-memory (less a reserve of 16 MiB and 0.8%)");
    ck_assert_uint_eq(zk_budget_left(&budget), 111 * MIB);
    zk_budget_init_host(&budget, 1);
    ck_assert_uint_eq(zk_budget_left(&budget), 0);

    static const uint64_t no_bounds[] = {0, MIB << 40};
    for (size_t i = 0; i < ZK_COUNT_OF(no_bounds); i++) {
        zk_budget_init_host(&budget, no_bounds[i]);
        ck_assert_ptr_null(strstr(budget.source, "--max-memory"));
        ck_assert_uint_gt(budget.limit, 111 * MIB);
        ck_assert_uint_lt(budget.limit, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    }
}
END_TEST

static _Atomic uint64_t granted;

static void take_one_byte(void *budget, uint64_t item, unsigned runner)
{
    (void)item, (void)runner;
    granted += zk_budget_take(budget, 1, "a byte", NULL) == ZK_OK;
}

START_TEST(racing_threads_share_the_limit_exactly)
{
    zk_error err;
    zk_threads *threads;
    zk_budget budget = {.limit = 200000, .source = "the test"};
    ZK_ASSERT_OK(zk_threads_new(&threads, 4, &err));
    zk_threads_enter(threads);
    zk_parallel_for(threads, budget.limit + 1000, take_one_byte, &budget);
    zk_threads_leave(threads);
    zk_threads_free(threads);
    ck_assert_uint_eq(granted, budget.limit);
    ck_assert_uint_eq(budget.used, budget.limit);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("memory");
    tcase_add_test(tests, a_refusal_gives_the_figures_and_charges_nothing);
    tcase_add_test(tests, blocks_are_aligned_and_charged_exactly);
    tcase_add_test(tests, what_the_system_refuses_is_given_back);
    tcase_add_test(tests, the_host_budget_is_the_least_limit_less_an_allowance);
    tcase_add_test(tests, racing_threads_share_the_limit_exactly);
    Suite *suite = suite_create("memory");
    suite_add_tcase(suite, tests);
    return suite;
}
