/* What the miner asks of the driver once it is running, and how unlike cards get on together. */
#include <stdlib.h>

#include "core/sys/clock.h"
#include "tests/devices/gpu.h"
#include "tests/gpu_mining/cards.h"
#include "tests/gpu_mining/trace.h"

#define DEGREE 3
#define BATCH 2

static uint64_t allocations(void)
{
    return zk_test_gpu_counter("allocations") + zk_test_gpu_counter("pinned_allocations");
}

START_TEST(mining_neither_allocates_nor_spins_even_at_a_new_epoch)
{
    zk_test_cards cards = zk_test_cards_start(&zk_aleo_workload, DEGREE, BATCH);
    uint64_t at_first = allocations();
    ck_assert_uint_gt(at_first, 0);
    zk_aleo_miner_set_target(cards.miner, 1);
    zk_test_cards_await_shares(&cards, 0, 4 * BATCH);
    zk_test_cards_set_epoch(&cards, 2);
    zk_test_cards_await_shares(&cards, 0, 4 * BATCH);
    ck_assert_uint_eq(allocations(), at_first);
    ck_assert_uint_eq(zk_test_gpu_counter("pageable_copies"), 0);
    ck_assert_uint_eq(zk_test_gpu_counter("spinning_waits"), 0);
    zk_test_cards_stop(&cards);
}
END_TEST

/* The slow card's delays alone make a batch of one too long, however fast or busy this machine is. */
START_TEST(batches_size_themselves_for_each_card)
{
    enum { FAST, SLOW };
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_DELAY_MS", "0,20", true);
    zk_trace_begin();
    zk_test_cards cards = zk_test_cards_start(&zk_aleo_workload, 1, 0);
    double since = zk_now();
    ZK_WAIT_UNTIL(zk_trace_largest_batch(zk_trace_read(FAST, since)) > 1);
    ck_assert_uint_eq(zk_trace_largest_batch(zk_trace_await(SLOW, since, 6)), 1);
    zk_test_cards_stop(&cards);
}
END_TEST

/* The card stops at its first opening, the only work that divides. It is left to the end of the process. */
START_TEST(a_card_that_never_answers_does_not_keep_the_only_thread)
{
    enum { STUCK, HEALTHY };
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_FAULTS", "hang:device=0:name=zk_horner*", true);
    zk_test_cards cards = zk_test_cards_start(&zk_aleo_workload, DEGREE, BATCH);
    zk_aleo_miner_set_target(cards.miner, 1);
    zk_test_cards_await_shares(&cards, HEALTHY, 10 * BATCH);
    ck_assert_uint_eq(zk_test_cards_stats(&cards, STUCK).verified, 0);
    zk_scheduler_stop(cards.scheduler);
    ck_assert(!zk_scheduler_free(cards.scheduler, 0));
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the GPU pipeline");
    TCase *tcase = tcase_create("pipeline");
    tcase_set_timeout(tcase, 600); /* the first test may have to compile the kernels */
    tcase_add_test(tcase, mining_neither_allocates_nor_spins_even_at_a_new_epoch);
    if (!zk_test_small()) {
        tcase_add_test(tcase, batches_size_themselves_for_each_card);
        tcase_add_test(tcase, a_card_that_never_answers_does_not_keep_the_only_thread);
    }
    suite_add_tcase(suite, tcase);
    return suite;
}
