/* zkrig itself on simulated cards, against zkrig pool. Each launch is delayed, so that the cards are the
 * bottleneck as on a real rig, and a card takes its work in the order queued. */
#include <glob.h>
#include <json.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "tests/gpu_mining/trace.h"
#include "tests/worker/process.h"

#define PRACTICE "--practice-setup", "--degree", "3"
#define RUN "run", "-o", endpoint, "-u", ADDRESS, "--print-time", "2", PRACTICE
#define BATCHES 12 /* watched on each card */

/* A feeder has a whole batch's time to queue the next, and a busy machine may rarely deny it even that. */
#define MOST_DRY 1

static zk_process pool, worker;
static char endpoint[32];

/* At target 1 every attempt is a share, so the pool sees a nonce that is tried twice. */
static void set_up(const char *cards, const char *delays)
{
    zk_process_start(&pool, WORDS("pool", "--puzzle", "--listen", "0", "--target", "1", "-t", "1", PRACTICE));
    const char *at = zk_process_await(&pool, "listening on ", 1);
    snprintf(endpoint, sizeof endpoint, "%.*s", (int)strcspn(at, "\n"), at);

    setenv("GPUSIM_DEVICES", cards, true);
    setenv("GPUSIM_DELAY_MS", delays, true);
    setenv("GPUSIM_STREAM_ORDER", "oldest", true);
    zk_trace_begin();
}

/* Gives the time from which the state is steady. */
static double start_worker(const char *const *arguments)
{
    zk_process_start(&worker, arguments);
    while (!zk_process_count(&worker, "at full rate")) /* compiling the kernels may outlast an await */
        if (zk_process_has_ended(&worker, 0.05)) ck_abort_msg("zkrig ended:\n%.1500s", worker.log);
    return zk_now();
}

static const char *total_line(void)
{
    return zk_process_last_line(&worker, " accepted, ");
}

static const char *card_line(unsigned card)
{
    char label[16];
    snprintf(label, sizeof label, "\ngpu%u ", card);
    return strstr(zk_process_last_line(&worker, label), label) + 1;
}

static void stop(void)
{
    zk_process_stop(&worker, SIGINT);
    zk_process_stop(&pool, SIGINT);
    ZK_ASSERT_CONTAINS(total_line(), " accepted, 0 stale, 0 rejected, 0 failed our check");
    ZK_ASSERT_CONTAINS(zk_process_last_line(&pool, "| workers: "), " 0 duplicate, 0 weak, 0 invalid");
    ck_assert_double_gt(zk_number_before(total_line(), " accepted"), 0);
    ck_assert_double_gt(zk_number_before(total_line(), " attempts/s"), 0);
    ck_assert_uint_eq(zk_process_count(&worker, "gpusim: error:"), 0);
}

static void await_earnings(unsigned cards)
{
    zk_process_await(&worker, "\nall ", 1);
    for (unsigned i = 0; i < cards; i++)
        while (zk_number_before(card_line(i), "/") == 0)
            zk_process_await(&worker, "\nall ", zk_process_count(&worker, "\nall ") + 1);
}

static void check_kept_full(unsigned card, double since, size_t batches)
{
    size_t dry = zk_trace_count_dry(zk_trace_await(card, since, batches + 1), batches);
    printf("gpu%u had its next batch queued at the end of %zu of %zu\n", card, batches - dry, batches);
    fflush(stdout);
    ck_assert_uint_le(dry, MOST_DRY);
}

static unsigned count_threads(const char *name)
{
    char pattern[64], found[32];
    snprintf(pattern, sizeof pattern, "/proc/%ld/task/*/comm",
             strtol(zk_process_await(&worker, "the worker is process ", 1), NULL, 10));
    glob_t paths;
    ck_assert_int_eq(glob(pattern, 0, NULL, &paths), 0);
    unsigned count = 0;
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        FILE *file = fopen(paths.gl_pathv[i], "re");
        if (!file) continue;
        count += fgets(found, sizeof found, file) && strncmp(found, name, strlen(name)) == 0;
        fclose(file);
    }
    globfree(&paths);
    return count;
}

START_TEST(one_card_is_kept_full)
{
    set_up("1", "10");
    double since = start_worker(WORDS(RUN, "--batch", "2"));
    check_kept_full(0, since, BATCHES);
    stop();
    ZK_ASSERT_CONTAINS(worker.log, "using gpu0: Simulated GPU");
}
END_TEST

START_TEST(three_cards_are_kept_full_and_all_earn)
{
    set_up("3", "10");
    double since = start_worker(WORDS(RUN, "--batch", "2", "-t", "1"));
    for (unsigned i = 0; i < 3; i++) check_kept_full(i, since, BATCHES);
    ck_assert_uint_eq(count_threads("zk-helper"), 0);
    await_earnings(3);
    stop();
}
END_TEST

/* A card that waited for the slow one would run dry. */
START_TEST(a_weak_host_keeps_eight_cards_full_though_one_is_slow)
{
    set_up("8", "100,20");
    double since = start_worker(WORDS(RUN, "--batch", "2", "-t", "2", "--cpu-tier", "portable"));
    for (unsigned i = 1; i < 8; i++) check_kept_full(i, since, BATCHES);
    check_kept_full(0, since, 4);
    await_earnings(8);
    stop();
    for (unsigned i = 1; i < 8; i++)
        ck_assert_uint_gt(zk_trace_read(i, since)->count, zk_trace_read(0, since)->count);
}
END_TEST

START_TEST(one_stream_runs_dry_after_every_batch)
{
    set_up("1", "1");
    double since = start_worker(WORDS(RUN, "--batch", "2", "--streams", "1"));
    const zk_traced_card *card = zk_trace_await(0, since, BATCHES + 1);
    ck_assert_uint_eq(zk_trace_count_streams(card), 1);
    ck_assert_uint_eq(zk_trace_count_dry(card, BATCHES), BATCHES);
    stop();
}
END_TEST

START_TEST(devices_threads_streams_and_batch_take_effect)
{
    set_up("3", "5");
    double since = start_worker(WORDS(RUN, "-d", "1", "-t", "8", "--streams", "3", "--batch", "5"));
    const zk_traced_card *card = zk_trace_await(1, since, BATCHES);
    ck_assert_uint_eq(zk_trace_count_streams(card), 3);
    ck_assert_uint_eq(zk_trace_largest_batch(card), 5);
    ck_assert_uint_eq(count_threads("feed-gpu1"), 3);
    ck_assert_uint_eq(count_threads("zk-helper"), 7);
    stop();
    ck_assert_uint_eq(zk_trace_read(0, 0)->count + zk_trace_read(2, 0)->count, 0);
}
END_TEST

START_TEST(bench_gives_each_card_its_rate_and_name)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_DELAY_MS", "5", true);
    zk_process_run(&worker,
                   WORDS("bench", "-d", "0,2", "--log-n", "2", "--batch", "2", "--seconds", "0.1", "--json"),
                   0);
    json_object *report = json_tokener_parse(worker.out), *cards = json_object_object_get(report, "devices");
    ck_assert_msg(cards && json_object_array_length(cards) == 2, "%s", worker.out);
    double total = json_object_get_double(json_object_object_get(report, "rate")), sum = 0;
    for (size_t i = 0; i < 2; i++) {
        json_object *card = json_object_array_get_idx(cards, i);
        ck_assert_str_eq(json_object_get_string(json_object_object_get(card, "id")), i ? "gpu2" : "gpu0");
        ck_assert_str_eq(json_object_get_string(json_object_object_get(card, "name")), "Simulated GPU");
        double rate = json_object_get_double(json_object_object_get(card, "rate"));
        ck_assert_double_gt(rate, 0);
        sum += rate;
    }
    ck_assert_double_eq_tol(sum, total, total / 1000);
    json_object_put(report);
}
END_TEST

Suite *zk_test_suite(void)
{
    static const struct {
        const char *name;
        const TTest *const *test;
    } cases[] = {
        {"one", &one_card_is_kept_full},
        {"three", &three_cards_are_kept_full_and_all_earn},
        {"eight", &a_weak_host_keeps_eight_cards_full_though_one_is_slow},
        {"dry", &one_stream_runs_dry_after_every_batch},
        {"flags", &devices_threads_streams_and_batch_take_effect},
        {"bench", &bench_gives_each_card_its_rate_and_name},
    };
    Suite *suite = suite_create("a rig of GPUs");
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++) {
        TCase *tcase = tcase_create(cases[i].name);
        tcase_set_timeout(tcase, 600);
        tcase_add_test(tcase, *cases[i].test);
        suite_add_tcase(suite, tcase);
    }
    return suite;
}
