/* Measures the CPU time that the host spends on a batch and on a share:
 *
 *     LD_LIBRARY_PATH=build/gpusim build/tests/gpu_mining/gpu_host_time
 *
 * The simulator's threads are left out, but the driver calls that the others make are the simulator's, and
 * cost what they cost there. A batch is measured at degree 1, where the simulator can finish a large one: its
 * seeds and targets do not depend on the degree.
 *
 * A feeder wakes several times a second while it waits, which it would not during a real card's short batch,
 * so its waiting is shown apart. CK_RUN_CASE=batch or share measures only that. */
#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/gpu_mining/cards.h"

#define LARGE_BATCH 1000
#define BATCHES 6
#define SHARES 6

enum { FEEDING, CHECKING, ROLES };

static const struct {
    const char *names;
    int role;
} known_threads[] = {
    {"feed-gpu*", FEEDING}, {"gpu-wait*", FEEDING}, {"check*", CHECKING}, {"zk-*", CHECKING}};

static _Atomic uint64_t stepping_nanoseconds;

typedef struct {
    uint64_t nanoseconds[ROLES], stepping_nanoseconds;
    zk_device_stats stats;
} reading;

/* Linux's encoding of a thread's id, as in pthread_getcpuclockid. */
static clockid_t clock_of(unsigned thread_id)
{
    return (clockid_t)(~thread_id << 3 | 6);
}

static uint64_t nanoseconds_on(clockid_t clock)
{
    struct timespec used;
    if (clock_gettime(clock, &used) != 0) ck_abort_msg("cannot read a thread's CPU time");
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static zk_step_outcome timed_step(void *attachment, zk_step *step, zk_error *err)
{
    uint64_t began = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    zk_step_outcome outcome = zk_aleo_workload.step(attachment, step, err);
    stepping_nanoseconds += nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - began;
    return outcome;
}

static zk_test_cards start(uint32_t degree, uint64_t batch)
{
    static zk_workload timed;
    timed = zk_aleo_workload;
    timed.step = timed_step;
    return zk_test_cards_start(&timed, degree, batch);
}

static void add_thread(reading *sums, const char *id)
{
    char path[320], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", id);
    FILE *file = fopen(path, "re");
    if (!file) return;
    bool is_named = fgets(name, sizeof name, file);
    fclose(file);
    for (size_t i = 0; is_named && i < ZK_COUNT_OF(known_threads); i++)
        if (fnmatch(known_threads[i].names, name, 0) == 0)
            sums->nanoseconds[known_threads[i].role] +=
                nanoseconds_on(clock_of((unsigned)strtoul(id, NULL, 10)));
}

/* Reads with nothing queued or unchecked, so that the times and the counts cover the same work. */
static reading hold_and_read(const zk_test_cards *cards)
{
    zk_scheduler_hold(cards->scheduler, 0, true);
    zk_scheduler_wait_quiet(cards->scheduler, INFINITY);
    reading now = {.stepping_nanoseconds = stepping_nanoseconds, .stats = zk_test_cards_stats(cards, 0)};
    DIR *threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    for (const struct dirent *thread; (thread = readdir(threads));)
        if (thread->d_name[0] != '.') add_thread(&now, thread->d_name);
    closedir(threads);
    return now;
}

static void print_each(const reading *before, const reading *after, uint64_t count)
{
    double scale = 1e-6 / (double)count;
    double stepping = scale * (double)(after->stepping_nanoseconds - before->stepping_nanoseconds);
    double feeding = scale * (double)(after->nanoseconds[FEEDING] - before->nanoseconds[FEEDING]);
    double checking = scale * (double)(after->nanoseconds[CHECKING] - before->nanoseconds[CHECKING]);
    printf("  %7.3f ms feeding: seeds, targets and queueing\n", stepping);
    printf("  %7.3f ms checking\n", checking);
    printf("  %7.3f ms waiting for the simulator\n", feeding - stepping);
    printf("  (means of %" PRIu64 ")\n", count);
    fflush(stdout);
}

START_TEST(a_batch)
{
    zk_test_cards cards = start(1, LARGE_BATCH);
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
    zk_test_cards cards = start(ZK_ALEO_MAX_DEGREE, 1);
    zk_aleo_miner_set_target(cards.miner, 1);
    zk_test_cards_await_shares(&cards, 0, 1); /* the first opening and check do more */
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
