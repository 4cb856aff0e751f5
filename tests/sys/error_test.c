#include "core/sys/error.h"

#include <string.h>

#include "tests/support/test.h"

START_TEST(context_goes_in_front)
{
    zk_error err;
    ck_assert_int_eq(zk_fail(&err, ZK_E_INPUT, "found %d", 7), ZK_E_INPUT);
    zk_error_context(&err, "line %d", 3);
    ck_assert_int_eq(err.status, ZK_E_INPUT);
    ck_assert_str_eq(err.message, "line 3: found 7");
    ck_assert_int_eq(zk_fail(NULL, ZK_E_SYSTEM, "unwanted"), ZK_E_SYSTEM);
    zk_error_context(NULL, "unwanted");
}
END_TEST

START_TEST(a_long_message_is_cut_and_marked)
{
    zk_error err;
    zk_error_set(&err, ZK_E_INPUT, "%01000d", 1);
    ck_assert_uint_eq(strlen(err.message), sizeof err.message - 1);
    ck_assert_str_eq(err.message + strspn(err.message, "0"), "...");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("error");
    tcase_add_test(tests, context_goes_in_front);
    tcase_add_test(tests, a_long_message_is_cut_and_marked);
    Suite *suite = suite_create("error");
    suite_add_tcase(suite, tests);
    return suite;
}
