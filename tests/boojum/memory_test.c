/* The memory of `zkrig bench boojum-commit`, at a sixteenth of the rows of zkSync's base layer. */
#include <sys/resource.h>

#include "tests/worker/process.h"

#define INPUT_AND_OUTPUT_KIB (156 * 3 * 512)

static zk_process process;

static void run_under(const char *limit, const char *log_n, int code)
{
    zk_process_run(&process,
                   WORDS("bench", "boojum-commit", "--log-n", log_n, "--columns", "156", "--cpu-only",
                         "--seconds", "0.01", "--max-memory", limit),
                   code);
}

START_TEST(the_peak_is_within_a_fifth_of_the_columns_and_their_extension)
{
    run_under("280M", "16", 0);
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_CHILDREN, &usage), 0);
    ck_assert_int_gt(usage.ru_maxrss, INPUT_AND_OUTPUT_KIB);
    ck_assert_int_lt(usage.ru_maxrss, INPUT_AND_OUTPUT_KIB * 6 / 5);
}
END_TEST

START_TEST(a_limit_that_is_too_low_is_refused_with_the_figure)
{
    run_under("2G", "20", 1);
    zk_process_last_line(&process, "needs 3.8 GiB of host memory");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("memory");
    tcase_set_timeout(tcase, 600);
    /* A sanitizer's own memory would hide ours. */
    if (!zk_test_small())
        tcase_add_test(tcase, the_peak_is_within_a_fifth_of_the_columns_and_their_extension);
    tcase_add_test(tcase, a_limit_that_is_too_low_is_refused_with_the_figure);
    Suite *suite = suite_create("boojum_memory");
    suite_add_tcase(suite, tcase);
    return suite;
}
