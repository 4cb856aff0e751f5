#include <math.h>

#include "tests/scheduler/rig.h"
#include "tests/scheduler/toy.h"

#define TICKETS 600 /* fewer than a queue of results holds */

static zk_error err;
static zk_test_rig *rig;
static zk_toy toy;
static zk_scheduler_settings settings;
static zk_scheduler *scheduler;

static atomic_uint deliveries[TICKETS], delivered_by[ZK_TEST_MAX_CARDS + 1], ends, wrong_deliveries;
static atomic_bool receiver_is_stuck, last_ticket_came;

static void on_result(void *context, size_t device, const void *result)
{
    const zk_toy_result *found = result;
    wrong_deliveries += context != &toy || found->echo != found->ticket;
    if (found->ticket < TICKETS) deliveries[found->ticket]++;
    if (found->ticket + 1 == toy.tickets) last_ticket_came = true;
    delivered_by[device]++;
    while (receiver_is_stuck) usleep(1000);
}

static void on_end(void *context)
{
    ends += context == &toy;
}

static void prepare(size_t cards, bool cpu_works, unsigned threads, uint64_t tickets)
{
    zk_test_log_capture();
    rig = zk_test_rig_open(cards, cpu_works, threads);
    toy.tickets = tickets;
    settings = zk_test_rig_settings(rig, &zk_toy_workload, &toy);
    settings.on_result = on_result;
    settings.on_end = on_end;
    settings.context = &toy;
}

static void start(void)
{
    ZK_ASSERT_OK(zk_scheduler_start(&scheduler, &settings, &err));
}

static void finish(void)
{
    ck_assert(zk_scheduler_free(scheduler, INFINITY));
    ck_assert_uint_eq(wrong_deliveries, 0);
    zk_test_rig_close(rig);
}

static zk_device_stats stats(size_t device)
{
    return zk_scheduler_stats(scheduler, device);
}

static void wait_for_progress(size_t device)
{
    uint64_t before = stats(device).operations;
    ZK_WAIT_UNTIL(stats(device).operations > before + 10);
}

START_TEST(every_result_arrives_once_within_the_thread_limit)
{
    static const struct {
        unsigned threads, streams;
    } shapes[] = {{1, 0}, {2, 1}, {3, ZK_MAX_STREAMS}, {16, 3}};
    prepare(3, true, shapes[_i].threads, TICKETS);
    settings.request.streams = shapes[_i].streams;
    start();
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));

    for (size_t i = 0; i < TICKETS; i++) ck_assert_uint_eq(deliveries[i], 1);
    for (size_t i = 0; i < rig->count; i++) {
        ck_assert_int_eq(stats(i).state, ZK_DEVICE_DONE);
        ck_assert_uint_eq(stats(i).operations, delivered_by[i]);
        ck_assert_uint_eq(stats(i).verified, delivered_by[i]);
    }
    ck_assert_uint_le(toy.most_computing, shapes[_i].threads);
    finish();
    ck_assert_uint_eq(ends, 1);
}

START_TEST(idle_feeders_sleep_until_woken)
{
    prepare(1, false, 2, 0);
    toy.open_ended = true;
    start();
    ZK_WAIT_UNTIL(toy.idle_steps == ZK_DEFAULT_STREAMS);
    toy.tickets = 5;
    ck_assert(!zk_scheduler_wait_end(scheduler, 0.05));
    ck_assert_uint_eq(toy.idle_steps, ZK_DEFAULT_STREAMS);
    ck_assert_uint_eq(stats(0).operations, 0);

    zk_scheduler_wake(scheduler);
    ZK_WAIT_UNTIL(stats(0).verified == 5);
    finish();
    ck_assert_uint_eq(ends, 0);
}

START_TEST(an_idle_step_can_name_its_own_time)
{
    prepare(1, false, 1, 0);
    toy.open_ended = true;
    toy.nap = 0.002;
    start();
    ZK_WAIT_UNTIL(toy.idle_steps > ZK_DEFAULT_STREAMS);
    toy.tickets = 5;
    ZK_WAIT_UNTIL(stats(0).verified == 5);
    finish();
}

START_TEST(a_held_device_stands_still_and_its_time_is_not_counted)
{
    prepare(2, false, 2, UINT64_MAX);
    start();
    wait_for_progress(0);
    zk_test_rig_freeze(rig, scheduler);
    zk_device_stats before = stats(0);
    zk_scheduler_hold(scheduler, 1, false);
    wait_for_progress(1);
    const double held_seconds = 0.05;
    ck_assert(!zk_scheduler_wait_end(scheduler, held_seconds));
    ck_assert_uint_eq(stats(0).operations, before.operations);

    zk_scheduler_hold(scheduler, 0, false);
    wait_for_progress(0);
    zk_device_stats after = stats(0);
    double elapsed = after.counted_at - before.counted_at;
    ck_assert_double_gt(after.busy_seconds, before.busy_seconds);
    ck_assert_double_le(after.busy_seconds - before.busy_seconds, elapsed - held_seconds);
    finish();
}

START_TEST(a_full_queue_drops_and_counts_but_stalls_nothing)
{
    const uint64_t tickets = 3000;
    prepare(1, false, 2, tickets);
    receiver_is_stuck = true;
    start();
    ZK_WAIT_UNTIL(stats(0).state == ZK_DEVICE_DONE);
    ck_assert(!zk_scheduler_wait_end(scheduler, 0));
    receiver_is_stuck = false;
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));

    ck_assert_uint_gt(stats(0).dropped, 0);
    ck_assert_uint_eq(stats(0).dropped + stats(0).verified, tickets);
    ck_assert_msg(last_ticket_came, "it is the oldest results that should be dropped");
    ZK_ASSERT_LOGGED("faster than the CPU can check them: 1 dropped");
    ck_assert_uint_lt(zk_test_log_count("dropped so far"), 20);
    finish();
}

START_TEST(wrong_results_are_counted_against_their_device)
{
    prepare(2, false, 2, UINT64_MAX);
    toy.liar = rig->devices[1];
    start();
    ZK_WAIT_UNTIL(stats(0).verified > 10 && stats(1).wrong > 10);
    ck_assert_uint_eq(stats(0).wrong, 0);
    ck_assert_uint_eq(delivered_by[1], 0);
    ZK_ASSERT_LOGGED("deferred gave a wrong result");
    finish();
}

START_TEST(a_failed_device_is_taken_out_and_the_others_go_on)
{
    prepare(2, false, 2, UINT64_MAX);
    zk_deferred_fail_after(rig->devices[0], (uint64_t)_i);
    start();
    ZK_WAIT_UNTIL(toy.retired == 1);
    ck_assert_int_eq(stats(0).state, ZK_DEVICE_FAILED);
    ZK_ASSERT_CONTAINS(stats(0).fault, "injected a fault");
    ck_assert_uint_eq(zk_test_log_count("deferred is taken out"), 1);
    wait_for_progress(1);
    ck_assert_ptr_null(stats(1).fault);
    ck_assert_uint_eq(ends, 0);

    zk_deferred_fail_after(rig->devices[1], 0);
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));
    finish();
    ck_assert_uint_eq(ends, 1);
    ck_assert_uint_eq(toy.retired, 2);
}

START_TEST(the_watchdog_takes_out_a_hung_device)
{
    prepare(1, false, 1, UINT64_MAX);
    settings.watchdog = 0.2;
    zk_deferred_hang(rig->devices[0], true);
    start();
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));
    ZK_ASSERT_CONTAINS(stats(0).fault, "not finished in 0.2 s");
    ZK_ASSERT_CONTAINS(stats(0).fault, "--watchdog");
    ck_assert_uint_eq(stats(0).operations, 0);
    zk_deferred_hang(rig->devices[0], false);
    finish();
}

START_TEST(a_hung_device_holds_up_neither_the_others_nor_a_stop)
{
    prepare(2, false, 1, UINT64_MAX);
    zk_deferred_hang(rig->devices[0], true);
    start();
    wait_for_progress(1);
    zk_scheduler_hold(scheduler, 1, true);
    ZK_WAIT_UNTIL(toy.next_ticket == stats(1).operations + ZK_DEFAULT_STREAMS);
    zk_scheduler_stop(scheduler);
    ck_assert_int_eq(stats(0).state, ZK_DEVICE_WORKING);

    ck_assert(!zk_scheduler_free(scheduler, 0.01));
    ck_assert_uint_gt(rig->card_memory[0].used, 0);
    zk_deferred_hang(rig->devices[0], false);
    finish();
}

START_TEST(a_device_that_cannot_start_leaves_the_others_running)
{
    prepare(2, false, 2, TICKETS);
    rig->card_memory[0].limit = 1024;
    start();
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));
    ZK_ASSERT_CONTAINS(stats(0).fault, "the toy needs 4");
    ZK_ASSERT_LOGGED("is free under the card's size");
    ck_assert_uint_eq(stats(1).verified, TICKETS);
    finish();
    ck_assert_uint_eq(ends, 1);
}

START_TEST(starting_fails_if_no_device_can)
{
    prepare(2, false, 2, TICKETS);
    settings.request.streams = ZK_MAX_STREAMS + 1;
    ZK_ASSERT_FAILS(zk_scheduler_start(&scheduler, &settings, &err), ZK_E_SETTING, "--streams is 17");
    settings.request = (zk_request){.batch = ZK_MAX_BATCH + 1};
    ZK_ASSERT_FAILS(zk_scheduler_start(&scheduler, &settings, &err), ZK_E_SETTING, "--batch is 65537");
    settings.request.batch = 0;
    rig->card_memory[0].limit = rig->card_memory[1].limit = 1024;
    ZK_ASSERT_FAILS(zk_scheduler_start(&scheduler, &settings, &err), ZK_E_NOMEM, "deferred: the toy needs");
    ck_assert_ptr_null(scheduler);
    finish();
    ck_assert_uint_eq(ends, 0);
}

START_TEST(a_failure_on_the_host_ends_every_device)
{
    prepare(2, false, 2, UINT64_MAX);
    toy.checks_fail = _i == 0;
    toy.host_steps = _i == 0 ? 0 : 3;
    start();
    ck_assert(zk_scheduler_wait_end(scheduler, INFINITY));
    for (size_t i = 0; i < rig->count; i++) {
        ZK_ASSERT_CONTAINS(stats(i).fault, _i == 0 ? "the toy cannot check" : "host step gave up");
        ck_assert_uint_eq(stats(i).wrong, 0);
        if (toy.checks_fail) ck_assert_uint_eq(delivered_by[i], 0);
    }
    finish();
    ck_assert_uint_eq(ends, 1);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("scheduler");
    TCase *work = tcase_create("work"), *faults = tcase_create("faults");
    tcase_add_loop_test(work, every_result_arrives_once_within_the_thread_limit, 0, 4);
    tcase_add_test(work, idle_feeders_sleep_until_woken);
    tcase_add_test(work, an_idle_step_can_name_its_own_time);
    tcase_add_test(work, a_held_device_stands_still_and_its_time_is_not_counted);
    tcase_add_test(work, a_full_queue_drops_and_counts_but_stalls_nothing);
    tcase_add_test(faults, wrong_results_are_counted_against_their_device);
    tcase_add_loop_test(faults, a_failed_device_is_taken_out_and_the_others_go_on, 0, 6);
    tcase_add_test(faults, the_watchdog_takes_out_a_hung_device);
    tcase_add_test(faults, a_hung_device_holds_up_neither_the_others_nor_a_stop);
    tcase_add_test(faults, a_device_that_cannot_start_leaves_the_others_running);
    tcase_add_test(faults, starting_fails_if_no_device_can);
    tcase_add_loop_test(faults, a_failure_on_the_host_ends_every_device, 0, 2);
    suite_add_tcase(suite, work);
    suite_add_tcase(suite, faults);
    return suite;
}
