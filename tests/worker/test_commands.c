/* The commands that need no other party, through the program itself. */
#include <json.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>

#include "core/sys/file.h"
#include "cpu_fallback/cpu.h"
#include "tests/worker/process.h"

static zk_process zkrig;

static void assert_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    ck_assert_msg(regexec(&compiled, text, 0, NULL, 0) == 0, "%s does not match: %.1000s", pattern, text);
    regfree(&compiled);
}

START_TEST(help_and_version_go_to_stdout)
{
    zk_process_run(&zkrig, WORDS("--version"), 0);
    ck_assert_str_eq(zkrig.out, "zkrig " ZK_VERSION "\n");
    zk_process_run(&zkrig, WORDS("-h"), 0);
    assert_matches(zkrig.out, "run .*pool .*demo .*bench .*selftest .*devices ");
    zk_process_run(&zkrig, WORDS("run", "--help"), 0);
    ZK_ASSERT_CONTAINS(zkrig.out, "-o, --url URL");
    ck_assert(!strstr(zkrig.out, "--listen") && !zkrig.log[0]);
    zk_process_run(&zkrig, WORDS("bench", "--help"), 0);
    ZK_ASSERT_CONTAINS(zkrig.out, "ntt-bls12-377");
    assert_matches(zkrig.out, "^([^\n]{0,80}\n)+$");
}
END_TEST

START_TEST(an_error_is_one_stamped_line_on_stderr)
{
    zk_process_run(&zkrig, NO_WORDS, 2);
    assert_matches(zkrig.log, "^\\[[0-9-]{10} [0-9:]{8}\\.[0-9]{3}\\] error: no command[^\n]*\n$");
    ck_assert_str_eq(zkrig.out, "");
}
END_TEST

START_TEST(a_result_that_cannot_be_written_is_a_failure)
{
    zk_process_start_unheard(&zkrig, WORDS("devices"));
    zk_process_finish(&zkrig, 1);
}
END_TEST

START_TEST(devices_shows_the_settings_taking_effect)
{
    zk_process_run(&zkrig, WORDS("devices", "-t", "3", "--cpu-tier", "portable", "--max-memory", "128M"), 0);
    assert_matches(zkrig.out, "\ncpu +portable +[0-9.]+ MiB");
    ZK_ASSERT_CONTAINS(zkrig.out, "CPU threads: 3\n");
    ZK_ASSERT_CONTAINS(zkrig.out, "--max-memory");
}
END_TEST

START_TEST(selftest_covers_every_usable_tier)
{
    zk_process_run(&zkrig, WORDS("selftest"), 0);
    for (size_t i = 0; zk_cpu_usable_tier(i); i++) {
        char pattern[64];
        snprintf(pattern, sizeof pattern, "ok +cpu +%s ", zk_cpu_tier_name(zk_cpu_usable_tier(i)));
        assert_matches(zkrig.out, pattern);
    }
    ZK_ASSERT_CONTAINS(zkrig.out, " passed, 0 failed\n");
}
END_TEST

START_TEST(selftest_keeps_to_a_named_tier)
{
    zk_process_run(&zkrig, WORDS("selftest", "--cpu-tier", "portable"), 0);
    assert_matches(zkrig.out, "^(ok +cpu +portable [^\n]*\n)+[0-9]+ passed, 0 failed\n$");
}
END_TEST

static json_object *member(json_object *object, const char *key)
{
    json_object *value = json_object_object_get(object, key);
    ck_assert_msg(value, "no \"%s\" in %s", key, zkrig.out);
    return value;
}

static const struct {
    const char *workload, *option;
} benchmarks[] = {
    {"aleo", NULL},
    {"msm-bls12-377", NULL},
    {"msm-bls12-377", "--table"},
    {"ntt-bls12-377", NULL},
    {"ntt-bls12-377", "--natural-order"},
};

START_TEST(bench_prints_one_json_object)
{
    zk_process_run(&zkrig,
                   WORDS("bench", benchmarks[_i].workload, "--log-n", "5", "--seconds", "0.2", "--json",
                         "--cpu-only", "--cpu-tier", "portable", benchmarks[_i].option),
                   0);
    assert_matches(zkrig.out, "^\\{[^\n]*\\}\n$");
    json_object *report = json_tokener_parse(zkrig.out);
    ck_assert_str_eq(json_object_get_string(member(report, "workload")), benchmarks[_i].workload);
    ck_assert_int_eq(json_object_get_int(member(report, "log_n")), 5);
    ck_assert_uint_eq(json_object_array_length(member(report, "devices")), 1);

    json_object *device = json_object_array_get_idx(member(report, "devices"), 0);
    ck_assert_str_eq(json_object_get_string(member(device, "id")), "cpu");
    ck_assert_str_eq(json_object_get_string(member(device, "tier")), "portable");
    ck_assert_str_ne(json_object_get_string(member(device, "name")), "");
    double rate = json_object_get_double(member(device, "rate"));
    double best_seconds = json_object_get_double(member(device, "best_seconds"));
    ck_assert_double_eq(json_object_get_double(member(report, "rate")), rate);
    ck_assert(rate > 0 && best_seconds > 0);
    ck_assert_msg(best_seconds * rate < 1.001, "the best round is slower than the mean: %s", zkrig.out);
    json_object_put(report);
}
END_TEST

START_TEST(bench_prints_a_table_for_people)
{
    zk_process_run(&zkrig, WORDS("bench", "--log-n", "4", "--seconds", "0.2"), 0);
    assert_matches(zkrig.out,
                   "^aleo at 2\\^4: .*practice setup\nDEVICE .*\ncpu +[a-z]+ +[0-9.]+ +[0-9.]+ +[1-9]");
}
END_TEST

START_TEST(bench_refuses_what_does_not_fit)
{
    zk_process_run(&zkrig, WORDS("bench", "ntt-bls12-377", "--log-n", "24", "--max-memory", "128M"), 1);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "error: "), "--max-memory");
    ck_assert_str_eq(zkrig.out, "");
}
END_TEST

START_TEST(a_stopped_bench_gives_no_figures)
{
    zk_process_start(&zkrig, WORDS("bench", "ntt-bls12-377", "--log-n", "8", "--seconds", "3600", "--json"));
    zk_process_await(&zkrig, "timing ntt-bls12-377", 1);
    zk_process_stop(&zkrig, SIGINT);
    ZK_ASSERT_CONTAINS(zkrig.log, "no figures");
    ck_assert_str_eq(zkrig.out, "");
}
END_TEST

START_TEST(demo_ends_by_itself_with_a_summary)
{
    const char *temporary = zk_test_temp_dir();
    char variable[4096];
    snprintf(variable, sizeof variable, "TMPDIR=%s", temporary);
    zk_process_launch(&zkrig, (zk_launch){.variables = WORDS(variable)},
                      WORDS("demo", "--degree", "15", "--seconds", zk_test_small() ? "10" : "3"));
    zk_process_finish(&zkrig, 0);
    ck_assert_msg(rmdir(temporary) == 0, "the demo left files behind");
    ck_assert(!zk_file_exists(zk_test_path(zkrig.folder, "zkrig")));
    ZK_ASSERT_CONTAINS(zkrig.out, "with an insecure practice key");
    ck_assert_double_ge(zk_number_before(zkrig.out, " sent over HTTP and verified"), 1);
    ZK_ASSERT_CONTAINS(zkrig.out, "at degree 15, with a practice setup");
    ck_assert_double_gt(zk_number_before(zkrig.out, " attempts/s overall"), 0);
    ck_assert_double_gt(zk_number_before(zkrig.out, " attempts/s, as the pool"), 0);
    ck_assert_double_gt(zk_number_before(zkrig.out, " accepted, 0 stale, 0 rejected"), 0);
}
END_TEST

START_TEST(demo_fails_without_a_share)
{
    zk_process_run(&zkrig,
                   WORDS("demo", "--degree", "3", "--seconds", "0.3", "--target", "18446744073709551615"), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "error: no share was accepted");
}
END_TEST

START_TEST(a_stopped_demo_still_sums_up)
{
    zk_process_start(&zkrig, WORDS("demo", "--degree", "15", "--seconds", "3600"));
    zk_process_await(&zkrig, " so far)", 1);
    zk_process_stop(&zkrig, SIGINT);
    ck_assert_double_gt(zk_number_before(zkrig.out, " accepted"), 0);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("commands");
    TCase *tests = tcase_create("alone");
    tcase_add_test(tests, help_and_version_go_to_stdout);
    tcase_add_test(tests, an_error_is_one_stamped_line_on_stderr);
    tcase_add_test(tests, a_result_that_cannot_be_written_is_a_failure);
    tcase_add_test(tests, devices_shows_the_settings_taking_effect);
    tcase_add_test(tests, selftest_covers_every_usable_tier);
    tcase_add_test(tests, selftest_keeps_to_a_named_tier);
    tcase_add_loop_test(tests, bench_prints_one_json_object, 0, ZK_COUNT_OF(benchmarks));
    tcase_add_test(tests, bench_prints_a_table_for_people);
    tcase_add_test(tests, bench_refuses_what_does_not_fit);
    tcase_add_test(tests, a_stopped_bench_gives_no_figures);
    tcase_add_test(tests, demo_ends_by_itself_with_a_summary);
    tcase_add_test(tests, demo_fails_without_a_share);
    tcase_add_test(tests, a_stopped_demo_still_sums_up);
    suite_add_tcase(suite, tests);
    return suite;
}
