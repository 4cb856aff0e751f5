#include "tests/store/fixture.h"

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, store_set_up, store_tear_down);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create(on_postgres() ? "store on PostgreSQL" : "store on SQLite");
    add_case(suite, "jobs", add_job_tests);
    add_case(suite, "leases", add_lease_tests);
    add_case(suite, "blame", add_blame_tests);
    add_case(suite, "generators", add_generator_tests);
    add_case(suite, "credit", add_credit_tests);
    add_case(suite, "faults", add_fault_tests);
    add_case(suite, "groups", add_group_tests);
    add_case(suite, "turns", add_turn_tests);
    add_case(suite, "totals", add_total_tests);
    return suite;
}
