/* These tests order events by waiting for them, not by timing them. A broken promise shows as a hang. */
#include "core/sys/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/sys/cgroup.h"
#include "core/sys/file.h"
#include "tests/support/test.h"

#define WAIT_UNTIL(condition) \
    while (!(condition)) usleep(200)

enum { PAST_A_SLICE_US = 15000 };

static const unsigned slot_counts[] = {1, 2, 3, 8, 70};

static zk_threads *pool;

static void open_pool(unsigned count)
{
    zk_error err;
    ZK_ASSERT_OK(zk_threads_new(&pool, count, &err));
    ck_assert_uint_eq(zk_threads_count(pool), count);
}

static pthread_t start(void *(*run)(void *), void *argument)
{
    zk_error err;
    pthread_t thread;
    ZK_ASSERT_OK(zk_thread_start(&thread, "a-test-thread-with-a-long-name", run, argument, &err));
    return thread;
}

static _Atomic unsigned computing, faults;

static void compute(void)
{
    faults += ++computing > zk_threads_count(pool);
    if (zk_test_random_below(8) == 0) usleep((useconds_t)zk_test_random_below(300));
    computing--;
}

/* Plain memory, so that ThreadSanitizer sees whether the pool orders the accesses. */
typedef struct {
    uint64_t items;
    uint8_t runs[200];
    bool runner_is_busy[ZK_MAX_THREADS];
} audit;

static void audited_item(void *context, uint64_t item, unsigned runner)
{
    audit *loop = context;
    faults += runner >= zk_min(loop->items, zk_threads_count(pool)) || loop->runner_is_busy[runner];
    loop->runner_is_busy[runner] = true;
    compute();
    if (zk_test_random_below(64) == 0) zk_threads_resume(zk_threads_pause());
    loop->runs[item]++;
    loop->runner_is_busy[runner] = false;
}

static void *run_audited_loops(void *unused)
{
    for (unsigned round = 0; round < 60; round++) {
        audit loop = {.items = round < 6 ? round : zk_test_random_below(sizeof loop.runs)};
        zk_threads_enter(pool);
        zk_parallel_for(pool, loop.items, audited_item, &loop);
        compute();
        zk_threads_yield(pool);
        compute();
        zk_threads_leave(pool);
        for (size_t i = 0; i < sizeof loop.runs; i++) faults += loop.runs[i] != (i < loop.items);
    }
    return unused;
}

START_TEST(each_item_runs_once_and_no_more_threads_compute_than_slots)
{
    open_pool(slot_counts[_i]);
    pthread_t callers[5];
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++) callers[i] = start(run_audited_loops, NULL);
    for (size_t i = 0; i < ZK_COUNT_OF(callers); i++) pthread_join(callers[i], NULL);
    run_audited_loops(NULL);
    zk_threads_free(pool);
    ck_assert_uint_eq(faults, 0);
}
END_TEST

static void meet_all_others(void *context, uint64_t item, unsigned runner)
{
    (void)item, (void)runner;
    pthread_barrier_wait(context);
}

START_TEST(a_loop_fills_every_slot)
{
    unsigned count = slot_counts[_i];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, count);
    open_pool(count);
    zk_threads_enter(pool);
    for (int round = 0; round < 20; round++) zk_parallel_for(pool, count, meet_all_others, &barrier);
    zk_threads_leave(pool);
    zk_threads_free(pool);
    pthread_barrier_destroy(&barrier);
}
END_TEST

typedef struct {
    pthread_t thread;
    _Atomic pid_t id;
    _Atomic unsigned turn; /* from 1, once it has had a slot */
} visitor;

static _Atomic unsigned turns;

static void *visit(void *argument)
{
    visitor *self = argument;
    self->id = gettid();
    zk_threads_enter(pool);
    self->turn = ++turns;
    zk_threads_leave(pool);
    return NULL;
}

static bool is_asleep(pid_t id)
{
    zk_error err;
    char path[64];
    uint8_t *status;
    size_t size;
    snprintf(path, sizeof path, "/proc/self/task/%d/status", id);
    ZK_ASSERT_OK(zk_file_read(&status, &size, path, 1 << 20, &err));
    bool asleep = strstr((char *)status, "State:\tS");
    free(status);
    return asleep;
}

/* Needs every slot to be held. Returns once the visitor sleeps in the queue, and so does not spin there. */
static void queue_visitor(visitor *guest)
{
    guest->thread = start(visit, guest);
    WAIT_UNTIL(guest->id);
    for (int checks = 0; checks < 3; checks = is_asleep(guest->id) ? checks + 1 : 0) usleep(1000);
}

START_TEST(slots_go_first_come_first_served)
{
    static visitor guests[8];
    open_pool(1);
    zk_threads_enter(pool);
    for (size_t i = 0; i < ZK_COUNT_OF(guests); i++) queue_visitor(&guests[i]);
    ck_assert_uint_eq(turns, 0);
    usleep(PAST_A_SLICE_US);
    zk_threads_yield(pool);
    for (size_t i = 0; i < ZK_COUNT_OF(guests); i++) ck_assert_uint_eq(guests[i].turn, i + 1);
    zk_threads_leave(pool);
    for (size_t i = 0; i < ZK_COUNT_OF(guests); i++) pthread_join(guests[i].thread, NULL);
    zk_threads_free(pool);
}
END_TEST

START_TEST(a_pause_lends_the_slot)
{
    static visitor guest;
    open_pool(1);
    ck_assert_ptr_null(zk_threads_pause());
    zk_threads_resume(NULL);
    zk_threads_enter(pool);
    queue_visitor(&guest);
    zk_threads *paused = zk_threads_pause();
    ck_assert_ptr_eq(paused, pool);
    pthread_join(guest.thread, NULL);
    zk_threads_resume(paused);
    zk_threads_leave(pool);
    zk_threads_free(pool);
}
END_TEST

/* The helper's item outlasts the caller's, and ends only once a third thread has had the caller's slot. */
static void straggle(void *context, uint64_t item, unsigned runner)
{
    (void)item;
    static _Atomic unsigned begun;
    visitor *guest = context;
    begun++;
    WAIT_UNTIL(begun == 2);
    if (runner == 0) return;
    guest->thread = start(visit, guest);
    WAIT_UNTIL(guest->turn);
}

START_TEST(a_caller_lends_its_slot_while_it_waits_for_stragglers)
{
    static visitor guest;
    open_pool(2);
    zk_threads_enter(pool);
    zk_parallel_for(pool, 2, straggle, &guest);
    zk_threads_leave(pool);
    pthread_join(guest.thread, NULL);
    zk_threads_free(pool);
    ck_assert_uint_eq(guest.turn, 1);
}
END_TEST

static _Atomic bool helper_came, squatter_came, loop_ended;

static void *squat(void *unused)
{
    WAIT_UNTIL(helper_came);
    zk_threads_enter(pool);
    squatter_came = true;
    WAIT_UNTIL(loop_ended);
    zk_threads_leave(pool);
    return unused;
}

static void crawl_until_squatter(void *context, uint64_t item, unsigned runner)
{
    (void)context, (void)item;
    if (runner == 0) {
        WAIT_UNTIL(squatter_came);
    } else {
        helper_came = true;
        usleep(1000);
    }
}

START_TEST(a_helper_that_lost_its_slot_does_not_hold_up_the_loop)
{
    open_pool(2);
    zk_threads_enter(pool);
    pthread_t squatter = start(squat, NULL);
    zk_parallel_for(pool, 1000000, crawl_until_squatter, NULL);
    loop_ended = true;
    zk_threads_leave(pool);
    pthread_join(squatter, NULL);
    zk_threads_free(pool);
}
END_TEST

static _Atomic unsigned runners_in[2];
static _Atomic bool seen_enough;

static void dawdle(void *context, uint64_t item, unsigned runner)
{
    (void)item, (void)runner;
    _Atomic unsigned *runners = context;
    if (seen_enough) return;
    ++*runners;
    usleep(5000);
    --*runners;
}

static void *run_long_loop(void *runners)
{
    zk_threads_enter(pool);
    zk_parallel_for(pool, 1000000, dawdle, runners);
    zk_threads_leave(pool);
    return NULL;
}

START_TEST(a_later_loop_gets_half_of_the_helpers)
{
    open_pool(8);
    pthread_t first = start(run_long_loop, (void *)&runners_in[0]);
    WAIT_UNTIL(runners_in[0] == 8);
    pthread_t second = start(run_long_loop, (void *)&runners_in[1]);
    WAIT_UNTIL(runners_in[0] == 4 && runners_in[1] == 4);
    seen_enough = true;
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    zk_threads_free(pool);
}
END_TEST

static long times_slept(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

static void expect_in_order(void *context, uint64_t item, unsigned runner)
{
    faults += item != (*(uint64_t *)context)++ || runner != 0;
}

START_TEST(one_thread_runs_in_order_and_never_sleeps)
{
    open_pool(1);
    long before = times_slept();
    for (int round = 0; round < 10000; round++) {
        uint64_t next = 0;
        zk_threads_enter(pool);
        zk_parallel_for(pool, 10, expect_in_order, &next);
        zk_threads_leave(pool);
        faults += next != 10;
    }
    ck_assert_int_lt(times_slept() - before, 100); /* a page fault may sleep */
    ck_assert_uint_eq(faults, 0);
    zk_threads_free(pool);
}
END_TEST

START_TEST(the_count_has_bounds)
{
    zk_error err;
    ZK_ASSERT_FAILS(zk_threads_new(&pool, 0, &err), ZK_E_MISUSE, "1 to 1024");
    ZK_ASSERT_FAILS(zk_threads_new(&pool, ZK_MAX_THREADS + 1, &err), ZK_E_MISUSE, "1025 threads");
    ck_assert_ptr_null(pool);
    zk_threads_free(NULL);
}
END_TEST

START_TEST(available_threads_follow_the_affinity_mask)
{
    cpu_set_t mask;
    ck_assert_int_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    ck_assert_uint_eq(zk_threads_available(), zk_min((uint64_t)CPU_COUNT(&mask), zk_cgroup_cpus("")));
    CPU_ZERO(&mask);
    CPU_SET(sched_getcpu(), &mask);
    ck_assert_int_eq(sched_setaffinity(0, sizeof mask, &mask), 0);
    ck_assert_uint_eq(zk_threads_available(), 1);
}
END_TEST

static void *report_mask(void *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    WAIT_UNTIL(seen_enough);
    return NULL;
}

START_TEST(a_started_thread_is_named_and_takes_no_signals)
{
    char name[16];
    sigset_t theirs, ours;
    sigemptyset(&ours);
    pthread_sigmask(SIG_SETMASK, &ours, NULL);
    pthread_t thread = start(report_mask, &theirs);
    ck_assert_int_eq(pthread_getname_np(thread, name, sizeof name), 0);
    seen_enough = true;
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, NULL, &ours);
    ck_assert_str_eq(name, "a-test-thread-w");
    ck_assert(sigismember(&theirs, SIGINT) && sigismember(&theirs, SIGTERM) && sigismember(&theirs, SIGPIPE));
    ck_assert(!sigismember(&theirs, SIGSEGV) && !sigismember(&ours, SIGINT));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("threads");
    tcase_add_loop_test(tests, each_item_runs_once_and_no_more_threads_compute_than_slots, 0,
                        ZK_COUNT_OF(slot_counts));
    tcase_add_loop_test(tests, a_loop_fills_every_slot, 0, ZK_COUNT_OF(slot_counts));
    tcase_add_test(tests, slots_go_first_come_first_served);
    tcase_add_test(tests, a_pause_lends_the_slot);
    tcase_add_test(tests, a_caller_lends_its_slot_while_it_waits_for_stragglers);
    tcase_add_test(tests, a_helper_that_lost_its_slot_does_not_hold_up_the_loop);
    tcase_add_test(tests, a_later_loop_gets_half_of_the_helpers);
    tcase_add_test(tests, one_thread_runs_in_order_and_never_sleeps);
    tcase_add_test(tests, the_count_has_bounds);
    tcase_add_test(tests, available_threads_follow_the_affinity_mask);
    tcase_add_test(tests, a_started_thread_is_named_and_takes_no_signals);
    Suite *suite = suite_create("threads");
    suite_add_tcase(suite, tests);
    return suite;
}
