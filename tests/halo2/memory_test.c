/* `zkrig bench halo2` and `halo2-commit` under --max-memory. */
#include <stdio.h>
#include <sys/resource.h>

#include "tests/worker/process.h"

static zk_process process;

static void run_under(double mebibytes, const char *log_n, int code)
{
    char limit[32];
    snprintf(limit, sizeof limit, "%.0fM", mebibytes);
    zk_process_run(&process,
                   WORDS("bench", "halo2-commit", "--log-n", log_n, "--columns", "6", "--witness", "bits",
                         "--cpu-only", "-t", "2", "--seconds", "0.01", "--max-memory", limit),
                   code);
}

static double limit_named_in_refusal(const char *log_n)
{
    run_under(8, log_n, 1);
    return zk_number_before(zk_process_last_line(&process, "a limit of"), "M is enough");
}

/* At k = 16 the extensions alone would take 96 MiB. A sanitizer's own memory would hide ours. */
START_TEST(the_limit_that_a_refusal_names_is_enough_and_is_kept)
{
    const char *log_n = zk_test_small() ? "8" : "16";
    const double limit = limit_named_in_refusal(log_n);
    ck_assert_double_lt(limit, 96);
    run_under(limit - 1, log_n, 1);
    run_under(limit, log_n, 0);
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    if (!zk_test_small()) ck_assert_double_le((double)usage.ru_maxrss / 1024, limit);
}
END_TEST

START_TEST(zkwasms_size_is_planned_within_two_gibibytes)
{
    ck_assert_double_lt(limit_named_in_refusal("22"), 2048);
}
END_TEST

static void prove_under(double mebibytes, const char *log_n, int code)
{
    char limit[32];
    snprintf(limit, sizeof limit, "%.0fM", mebibytes);
    zk_process_run(&process,
                   WORDS("bench", "halo2", "--log-n", log_n, "--cpu-only", "-t", "2", "--seconds", "0.01",
                         "--max-memory", limit),
                   code);
}

/* At k = 14 its columns take 66 MiB, and as much again on a coset. */
START_TEST(a_whole_proof_keeps_to_the_limit_that_a_refusal_names)
{
    const char *log_n = zk_test_small() ? "8" : "14";
    prove_under(8, log_n, 1);
    const double limit = zk_number_before(zk_process_last_line(&process, "a limit of"), "M is enough");
    ck_assert_double_lt(limit, 33);
    prove_under(limit, log_n, 0);
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    if (!zk_test_small()) ck_assert_double_le((double)usage.ru_maxrss / 1024, limit);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("memory");
    tcase_set_timeout(tcase, 600);
    tcase_add_test(tcase, the_limit_that_a_refusal_names_is_enough_and_is_kept);
    tcase_add_test(tcase, zkwasms_size_is_planned_within_two_gibibytes);
    tcase_add_test(tcase, a_whole_proof_keeps_to_the_limit_that_a_refusal_names);
    Suite *suite = suite_create("halo2_memory");
    suite_add_tcase(suite, tcase);
    return suite;
}
