/* The miner with little memory, and with devices that fail, hang or lie. */
#include "proofs/aleo/prover.h"
#include "tests/miner/mine.h"

#define DEGREE 127

static zk_error err;
static zk_test_mine *mine;

static zk_plan least_plan(const zk_device *device, bool table)
{
    zk_plan plan = {.streams = 1, .max_batch = 1, .table = table};
    zk_aleo_prover_measure(&plan, mine->setup, device);
    return plan;
}

static void mine_at_full_rate(size_t device)
{
    zk_aleo_miner_set_target(mine->miner, 4);
    zk_test_mine_set_job(mine, 1, DEGREE);
    ZK_WAIT_UNTIL(zk_aleo_miner_at_full_rate(mine->miner));
    zk_test_mine_await_shares(mine, device, 3);
}

START_TEST(a_small_card_gives_up_its_batch_and_then_its_table)
{
    mine = zk_test_mine_open(1, false, DEGREE);
    mine->settings.request.batch = 0;
    bool table = _i == 0;
    mine->rig->card_memory[0].limit = least_plan(mine->rig->devices[0], table).device_bytes;
    zk_test_mine_start(mine);
    mine_at_full_rate(0);
    ck_assert_uint_eq(zk_test_log_count("deferred: mining without a table"), !table);
    /* The powers go up in two pieces. */
    ck_assert_int_eq(zk_deferred_count(mine->rig->devices[0]).ops[ZK_OP_PREPARE] > 2, table);
    zk_test_mine_close(mine);
}

START_TEST(cards_with_and_without_a_table_work_together)
{
    mine = zk_test_mine_open(2, false, DEGREE);
    mine->settings.request = (zk_request){.streams = 1, .batch = 1};
    mine->rig->card_memory[0].limit = least_plan(mine->rig->devices[0], true).device_bytes - 1;
    zk_test_mine_start(mine);
    mine_at_full_rate(0);
    zk_test_mine_await_shares(mine, 1, 3);
    ck_assert_uint_eq(zk_test_log_count("mining without a table"), 1);
    zk_test_mine_close(mine);
}

/* Every budget from too small to ample either mines or is refused with figures. */
START_TEST(the_cpu_mines_within_any_budget_or_refuses)
{
    mine = zk_test_mine_open(0, true, DEGREE);
    mine->settings.request.batch = 0;
    zk_budget *budget = &mine->rig->cpu->host_memory;
    budget->limit = budget->used + 1024;
    unsigned refusals = 0;
    for (; zk_scheduler_start(&mine->scheduler, &mine->settings, &err) != ZK_OK; refusals++) {
        ck_assert_int_eq(err.status, ZK_E_NOMEM);
        ZK_ASSERT_CONTAINS(err.message, " needs ");
        ZK_ASSERT_CONTAINS(err.message, "the test's host budget");
        budget->limit += budget->limit / 16;
    }
    ck_assert_uint_gt(refusals, 0);
    mine_at_full_rate(0);
    zk_test_mine_close(mine);
}

START_TEST(what_cannot_fit_is_refused_with_figures)
{
    mine = zk_test_mine_open(1, false, DEGREE);
    mine->settings.request.batch = 0;
    mine->rig->card_memory[0].limit = least_plan(mine->rig->devices[0], false).device_bytes - 1;
    ZK_ASSERT_FAILS(zk_scheduler_start(&mine->scheduler, &mine->settings, &err), ZK_E_NOMEM, "mining needs ");
    ZK_ASSERT_CONTAINS(err.message, "of device memory, but only ");
    ZK_ASSERT_CONTAINS(err.message, "free under the card's size");

    mine->rig->card_memory[0].limit = 64 << 20;
    mine->settings.request.batch = ZK_MAX_BATCH;
    ZK_ASSERT_FAILS(zk_scheduler_start(&mine->scheduler, &mine->settings, &err), ZK_E_NOMEM, "lower --batch");
    zk_test_mine_close(mine);
}

START_TEST(full_size_mining_on_two_threads_plans_under_128_mib)
{
    zk_test_device *tested = zk_test_device_open(zk_test_device_at(_i), 2);
    if (tested->kind->is_host) {
        zk_plan plan;
        zk_aleo_setup sizes = {.max_degree = ZK_ALEO_MAX_DEGREE};
        ZK_ASSERT_OK(zk_aleo_prover_plan(&plan, &sizes, tested->device, &(zk_request){0}, 2, &err));
        ck_assert(plan.table);
        ck_assert_uint_lt(plan.device_bytes + plan.host_bytes, 128 << 20);
    }
    zk_test_device_close(tested);
}

/* The counts reach the loading of the powers, the first attempt, the table and the steady state. */
START_TEST(a_card_may_fail_at_any_operation)
{
    mine = zk_test_mine_open(2, false, 15);
    zk_deferred_fail_after(mine->rig->devices[0], (uint64_t)_i * _i * _i);
    zk_test_mine_start(mine);
    zk_aleo_miner_set_target(mine->miner, 8);
    zk_test_mine_set_job(mine, 1, 15);
    ZK_WAIT_UNTIL(zk_test_mine_stats(mine, 0).fault);
    zk_test_mine_set_job(mine, 2, 15);
    ZK_WAIT_UNTIL(zk_aleo_miner_at_full_rate(mine->miner));
    zk_test_mine_await_shares(mine, 1, 3);
    ck_assert_uint_eq(zk_test_mine_stats(mine, 0).wrong, 0);
    zk_test_mine_close(mine);
}

START_TEST(a_hung_card_delays_no_other_and_full_rate_comes_without_it)
{
    mine = zk_test_mine_open(2, false, 15);
    zk_deferred_hang(mine->rig->devices[0], true);
    zk_test_mine_start(mine);
    zk_aleo_miner_set_target(mine->miner, 8);
    zk_test_mine_set_job(mine, 1, 15);
    ZK_WAIT_UNTIL(zk_deferred_count(mine->rig->devices[1]).ops[ZK_OP_PREPARE] > 2);
    zk_test_mine_await_shares(mine, 1, 3);
    ck_assert(!zk_aleo_miner_at_full_rate(mine->miner));

    zk_deferred_fail_after(mine->rig->devices[0], 0);
    zk_deferred_hang(mine->rig->devices[0], false);
    ZK_WAIT_UNTIL(zk_aleo_miner_at_full_rate(mine->miner));
    ck_assert_int_eq(zk_test_mine_stats(mine, 0).state, ZK_DEVICE_FAILED);
    zk_test_mine_close(mine);
}

START_TEST(no_share_of_a_lying_card_gets_out)
{
    mine = zk_test_mine_open(2, false, 15);
    zk_deferred_spoil_msms(mine->rig->devices[0], UINT64_MAX);
    zk_test_mine_start(mine);
    zk_aleo_miner_set_target(mine->miner, 8);
    zk_test_mine_set_job(mine, 1, 15);
    ZK_WAIT_UNTIL(zk_test_mine_stats(mine, 0).wrong >= 5);
    zk_test_mine_await_shares(mine, 1, 5);
    zk_test_rig_freeze(mine->rig, mine->scheduler);
    for (size_t i = 0; i < mine->share_count; i++) ck_assert_uint_eq(mine->finders[i], 1);
    ck_assert_uint_eq(zk_test_mine_stats(mine, 1).wrong, 0);
    ZK_ASSERT_LOGGED("gave a wrong result");
    zk_test_mine_close(mine);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("miner limits");
    TCase *memory = tcase_create("memory"), *faults = tcase_create("faults");
    tcase_add_loop_test(memory, a_small_card_gives_up_its_batch_and_then_its_table, 0, 2);
    tcase_add_test(memory, cards_with_and_without_a_table_work_together);
    tcase_add_test(memory, the_cpu_mines_within_any_budget_or_refuses);
    tcase_add_test(memory, what_cannot_fit_is_refused_with_figures);
    tcase_add_loop_test(memory, full_size_mining_on_two_threads_plans_under_128_mib, 0,
                        zk_test_device_count());
    tcase_add_loop_test(faults, a_card_may_fail_at_any_operation, 0, 10);
    tcase_add_test(faults, a_hung_card_delays_no_other_and_full_rate_comes_without_it);
    tcase_add_test(faults, no_share_of_a_lying_card_gets_out);
    suite_add_tcase(suite, memory);
    suite_add_tcase(suite, faults);
    return suite;
}
