/* Measures the CPU time that the host spends on a batch and on a share, by thread:
 *
 *     LD_LIBRARY_PATH=build/gpusim build/tests/gpu_mining/gpu_host_time
 *
 * The simulator's threads are left out, but the driver calls that the others make are the simulator's, and
 * cost what they cost there. A batch is measured at degree 1, where the simulator can finish a large one: its
 * seeds and targets do not depend on the degree. CK_RUN_CASE=batch or share measures only that. */
#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/devices/gpu.h"
#include "tests/gpu_mining/cards.h"

#define LARGE_BATCH 1000
#define BATCHES 6
#define SHARES 6

static const struct {
    const char *title, *thread_names;
} roles[] = {
    {"feeders", "feed-gpu*"},
    {"their waits", "gpu-wait*"},
    {"the checker", "check*"},
    {"its CPU stream", "zk-*"},
};

typedef struct {
    double seconds[ZK_COUNT_OF(roles)];
    uint64_t driver_calls;
    zk_device_stats stats;
} reading;

/* The clock's number is Linux's encoding of a thread id, as in pthread_getcpuclockid. */
static double thread_seconds(unsigned id)
{
    struct timespec used;
    ck_assert_int_eq(clock_gettime((clockid_t)(~id << 3 | 6), &used), 0);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void add_thread(reading *sums, const char *id)
{
    char path[320], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "re");
    if (!file) return;
    bool is_named = fgets(name, sizeof name, file);
    fclose(file);
    for (size_t i = 0; is_named && i < ZK_COUNT_OF(roles); i++)
        if (fnmatch(roles[i].thread_names, name, 0) == 0)
            sums->seconds[i] += thread_seconds((unsigned)strtoul(id, NULL, 10));
}

/* Reads with nothing queued or unchecked, so that the times and the counts cover the same work. */
static reading hold_and_read(const zk_test_cards *cards)
{
    zk_scheduler_hold(cards->scheduler, 0, true);
    zk_scheduler_wait_quiet(cards->scheduler, INFINITY);
    reading now = {.driver_calls = zk_test_gpu_counter("driver_calls"),
                   .stats = zk_test_cards_stats(cards, 0)};
    DIR *threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    for (const struct dirent *thread; (thread = readdir(threads));)
        if (thread->d_name[0] != '.') add_thread(&now, thread->d_name);
    closedir(threads);
    return now;
}

static void print_each(const reading *before, const reading *after, uint64_t count)
{
    double total = 0;
    for (size_t i = 0; i < ZK_COUNT_OF(roles); i++) {
        double milliseconds = 1e3 * (after->seconds[i] - before->seconds[i]) / (double)count;
        printf("  %-15s %8.3f ms\n", roles[i].title, milliseconds);
        total += milliseconds;
    }
    printf("  %-15s %8.3f ms, with %" PRIu64 " driver calls (mean of %" PRIu64 ")\n", "in all", total,
           (after->driver_calls - before->driver_calls) / count, count);
    fflush(stdout);
}

START_TEST(a_batch)
{
    zk_test_cards cards = zk_test_cards_start(1, LARGE_BATCH);
    reading before = hold_and_read(&cards);
    zk_scheduler_hold(cards.scheduler, 0, false);
    uint64_t enough = before.stats.operations + (uint64_t)BATCHES * LARGE_BATCH;
    ZK_WAIT_UNTIL(zk_test_cards_stats(&cards, 0).operations >= enough);
    reading after = hold_and_read(&cards);
    printf("A batch of %d attempts with no share:\n", LARGE_BATCH);
    print_each(&before, &after, (after.stats.operations - before.stats.operations) / LARGE_BATCH);
    zk_test_cards_stop(&cards);
}
END_TEST

START_TEST(a_share)
{
    zk_test_cards cards = zk_test_cards_start(ZK_ALEO_MAX_DEGREE, 1);
    zk_aleo_miner_set_target(cards.miner, 1);
    zk_test_cards_await_shares(&cards, 0, 1); /* the epoch's first check does more */
    reading before = hold_and_read(&cards);
    zk_scheduler_hold(cards.scheduler, 0, false);
    zk_test_cards_await_shares(&cards, 0, SHARES);
    reading after = hold_and_read(&cards);
    printf("A share at degree %d, with the batch of one that found it, on tier %s:\n", ZK_ALEO_MAX_DEGREE,
           zk_device_describe(cards.devices->host.cpu)->tier);
    print_each(&before, &after, after.stats.verified - before.stats.verified);
    zk_test_cards_stop(&cards);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the host's CPU time");
    TCase *batch = tcase_create("batch"), *share = tcase_create("share");
    tcase_set_timeout(batch, 0);
    tcase_set_timeout(share, 0);
    tcase_add_test(batch, a_batch);
    tcase_add_test(share, a_share);
    suite_add_tcase(suite, batch);
    suite_add_tcase(suite, share);
    return suite;
}
