/* The miner through the scheduler, as a pool drives it. */
#include <stdio.h>

#include "tests/miner/mine.h"

static zk_test_mine *mine;

static const struct {
    size_t cards;
    bool cpu_works;
    zk_request request;
} rigs[] = {
    {1, false, {.batch = 3}},
    {3, false, {.streams = 3, .batch = 2}},
    {0, true, {0}},
    {1, true, {.streams = 1, .batch = 5}},
};

static void open_rig(int index)
{
    mine = zk_test_mine_open(rigs[index].cards, rigs[index].cpu_works, 31);
    mine->settings.request = rigs[index].request;
    zk_test_mine_start(mine);
}

static void freeze(void)
{
    zk_test_rig_freeze(mine->rig, mine->scheduler);
}

static void thaw(void)
{
    zk_test_rig_thaw(mine->rig, mine->scheduler);
}

static void await_full_rate(void)
{
    ZK_WAIT_UNTIL(zk_aleo_miner_at_full_rate(mine->miner));
}

static void await_shares_from_all(size_t count)
{
    for (size_t i = 0; i < mine->rig->count; i++) zk_test_mine_await_shares(mine, i, count);
}

static void assert_nothing_wrong(void)
{
    for (size_t i = 0; i < mine->rig->count; i++) ck_assert_uint_eq(zk_test_mine_stats(mine, i).wrong, 0);
}

static size_t epoch_lines(uint32_t epoch, const char *text)
{
    char line[64];
    snprintf(line, sizeof line, "epoch %u: %s", epoch, text);
    return zk_test_log_count(line);
}

static uint64_t memory_used(void)
{
    uint64_t used = mine->rig->cpu->host_memory.used;
    for (size_t i = 0; i < mine->rig->cards; i++) used += mine->rig->card_memory[i].used;
    return used;
}

/* Leaves one card frozen at full rate, having found no share. */
static void reach_full_rate_alone(void)
{
    open_rig(0);
    zk_aleo_miner_set_target(mine->miner, UINT64_MAX);
    zk_test_mine_set_job(mine, 1, 31);
    await_full_rate();
    zk_test_mine_await_attempts(mine, 0);
    freeze();
}

START_TEST(every_device_earns_shares_across_epochs_and_degrees)
{
    static const uint32_t degrees[] = {31, 31, 1, 7, 31};
    open_rig(_i);
    ck_assert(!zk_aleo_miner_at_full_rate(mine->miner));
    uint64_t planned = memory_used();
    for (uint32_t epoch = 0; epoch < ZK_COUNT_OF(degrees); epoch++) {
        zk_aleo_miner_set_target(mine->miner, UINT64_MAX);
        zk_test_mine_set_job(mine, epoch, degrees[epoch]);
        await_full_rate();
        zk_aleo_miner_set_target(mine->miner, 16);
        await_shares_from_all(3);
        ck_assert_uint_eq(epoch_lines(epoch, "mining the direct way"), 1);
        ck_assert_uint_eq(epoch_lines(epoch, "at full rate"), 1);
        ck_assert_uint_eq(memory_used(), planned);
    }
    freeze();
    for (size_t i = 0; i < mine->share_count; i++)
        ck_assert_uint_ge(zk_aleo_target(mine->shares[i].commitment), 16);
    assert_nothing_wrong();
    zk_test_mine_close(mine);
}

START_TEST(jobs_may_change_at_any_moment)
{
    open_rig(_i);
    zk_aleo_miner_set_target(mine->miner, 8);
    for (int i = 0; i < 60; i++) {
        zk_test_mine_set_job(mine, (uint32_t)zk_test_random_below(3), (2U << zk_test_random_below(5)) - 1);
        if (zk_test_random_below(4) == 0) zk_aleo_miner_pause(mine->miner);
        usleep((useconds_t)zk_test_random_below(30000));
    }
    zk_test_mine_set_job(mine, 9, 15);
    await_full_rate();
    await_shares_from_all(5);
    freeze();
    assert_nothing_wrong();
    zk_test_mine_close(mine);
}

START_TEST(a_table_of_several_pieces_is_right)
{
    const uint32_t degree = 511;
    mine = zk_test_mine_open(1, true, degree);
    zk_test_mine_start(mine);
    zk_aleo_miner_set_target(mine->miner, UINT64_MAX);
    zk_test_mine_set_job(mine, 1, degree);
    await_full_rate();
    ck_assert_uint_eq(zk_deferred_count(mine->rig->devices[0]).ops[ZK_OP_PREPARE],
                      2 + 2); /* and the powers */
    zk_aleo_miner_set_target(mine->miner, 1);
    await_shares_from_all(2 * mine->settings.request.batch + 1); /* more than can be of the direct way */
    zk_test_mine_close(mine);
}

START_TEST(at_target_1_no_share_is_lost)
{
    open_rig(1);
    zk_test_mine_set_job(mine, 1, 31);
    await_shares_from_all(10);
    freeze();
    /* All that is missing is each stream's last batch, which awaits its openings. */
    for (size_t i = 0; i < mine->rig->count; i++) {
        zk_device_stats stats = zk_test_mine_stats(mine, i);
        uint64_t opened = stats.verified + stats.dropped;
        ck_assert_uint_le(opened, stats.operations);
        ck_assert_uint_le(stats.operations - opened, rigs[1].request.streams * rigs[1].request.batch);
    }
    assert_nothing_wrong();
    zk_test_mine_close(mine);
}

START_TEST(an_attempt_moves_one_seed_and_one_point)
{
    reach_full_rate_alone();
    zk_deferred_counts before = zk_deferred_count(mine->rig->devices[0]);
    uint64_t attempts = zk_test_mine_stats(mine, 0).operations;
    thaw();
    zk_test_mine_await_attempts(mine, 0);
    freeze();
    zk_deferred_counts after = zk_deferred_count(mine->rig->devices[0]);
    attempts = zk_test_mine_stats(mine, 0).operations - attempts;

    ck_assert_uint_eq(after.bytes_to_device - before.bytes_to_device, 32 * attempts);
    ck_assert_uint_eq(after.bytes_to_host - before.bytes_to_host, 96 * attempts);
    ck_assert_uint_eq(after.ops[ZK_OP_MSM] - before.ops[ZK_OP_MSM], attempts / rigs[0].request.batch);
    ck_assert_uint_eq(after.ops[ZK_OP_NTT], before.ops[ZK_OP_NTT]);
    zk_test_mine_close(mine);
}

START_TEST(a_repeat_a_pause_and_a_new_address_rebuild_nothing)
{
    reach_full_rate_alone();
    uint64_t prepared = zk_deferred_count(mine->rig->devices[0]).ops[ZK_OP_PREPARE];
    zk_aleo_miner_set_target(mine->miner, 1);
    thaw();
    for (int change = 0; change < 3; change++) {
        if (change == 1) zk_aleo_miner_pause(mine->miner);
        if (change == 2) mine->address = zk_aleo_address_for_practice("another pool");
        zk_test_mine_set_job(mine, 1, 31);
        ck_assert(zk_aleo_miner_at_full_rate(mine->miner));
        zk_test_mine_await_shares(mine, 0, 10);
    }
    ck_assert_uint_eq(zk_deferred_count(mine->rig->devices[0]).ops[ZK_OP_PREPARE], prepared);
    ck_assert_uint_eq(zk_test_log_count("epoch 1:"), 2);
    zk_test_mine_close(mine);
}

START_TEST(a_paused_miner_starts_nothing)
{
    reach_full_rate_alone();
    uint64_t attempts = zk_test_mine_stats(mine, 0).operations;
    zk_aleo_miner_pause(mine->miner);
    thaw();
    ck_assert(!zk_scheduler_wait_end(mine->scheduler, 0.1));
    ck_assert_uint_eq(zk_test_mine_stats(mine, 0).operations, attempts);
    zk_test_mine_set_job(mine, 1, 31);
    zk_test_mine_await_attempts(mine, 0);
    zk_test_mine_close(mine);
}

/* The frozen card's streams each hold a finished batch, which the next step judges. */
START_TEST(stale_and_weak_shares_are_never_opened)
{
    reach_full_rate_alone();
    zk_aleo_miner_set_target(mine->miner, 1);
    zk_aleo_miner_pause(mine->miner);
    thaw();
    ck_assert(!zk_scheduler_wait_end(mine->scheduler, 0.1));
    freeze();
    if (_i == 0) {
        zk_aleo_miner_set_target(mine->miner, UINT64_MAX);
        zk_test_mine_set_job(mine, 1, 31);
        thaw();
        zk_test_mine_await_attempts(mine, 0);
        ck_assert_uint_eq(zk_deferred_count(mine->rig->devices[0]).ops[ZK_OP_DIVIDE], 0);
    } else {
        zk_test_mine_set_job(mine, 2, 31);
        thaw();
        zk_test_mine_await_shares(mine, 0, 10);
    }
    freeze();
    for (size_t i = 0; i < mine->share_count; i++) ck_assert_uint_eq(mine->shares[i].challenge.epoch, 2);
    assert_nothing_wrong();
    zk_test_mine_close(mine);
}

START_TEST(a_bad_job_changes_nothing)
{
    zk_error err;
    reach_full_rate_alone();
    zk_aleo_challenge challenge = {.epoch = 2, .degree = 63};
    ZK_ASSERT_FAILS(zk_aleo_miner_set_job(mine->miner, &challenge, &mine->address, &err), ZK_E_INPUT,
                    "degree 63, but the setup only reaches degree 31");
    challenge.degree = 0;
    ZK_ASSERT_FAILS(zk_aleo_miner_set_job(mine->miner, &challenge, &mine->address, &err), ZK_E_INPUT,
                    "degree");
    ck_assert(zk_aleo_miner_at_full_rate(mine->miner));
    zk_aleo_miner_set_target(mine->miner, 0);
    thaw();
    zk_test_mine_await_shares(mine, 0, 1);
    zk_test_mine_close(mine);
}

START_TEST(two_miners_start_at_different_nonces)
{
    uint64_t nonces[2];
    for (size_t i = 0; i < ZK_COUNT_OF(nonces); i++) {
        open_rig(0);
        zk_test_mine_set_job(mine, 1, 1);
        zk_test_mine_await_shares(mine, 0, 1);
        freeze();
        nonces[i] = mine->shares[0].nonce;
        zk_test_mine_close(mine);
    }
    ck_assert_uint_gt(zk_min(nonces[0] - nonces[1], nonces[1] - nonces[0]), UINT32_MAX);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("miner");
    TCase *epochs = tcase_create("epochs"), *jobs = tcase_create("jobs");
    tcase_add_loop_test(epochs, every_device_earns_shares_across_epochs_and_degrees, 0, ZK_COUNT_OF(rigs));
    tcase_add_loop_test(epochs, jobs_may_change_at_any_moment, 0, ZK_COUNT_OF(rigs));
    tcase_add_test(epochs, a_table_of_several_pieces_is_right);
    tcase_add_test(jobs, at_target_1_no_share_is_lost);
    tcase_add_test(jobs, an_attempt_moves_one_seed_and_one_point);
    tcase_add_test(jobs, a_repeat_a_pause_and_a_new_address_rebuild_nothing);
    tcase_add_test(jobs, a_paused_miner_starts_nothing);
    tcase_add_loop_test(jobs, stale_and_weak_shares_are_never_opened, 0, 2);
    tcase_add_test(jobs, a_bad_job_changes_nothing);
    tcase_add_test(jobs, two_miners_start_at_different_nonces);
    suite_add_tcase(suite, epochs);
    suite_add_tcase(suite, jobs);
    return suite;
}
