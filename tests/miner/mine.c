#include "tests/miner/mine.h"

#include <math.h>
#include <stdlib.h>

#include "tests/aleo/examples.h"

#define SHARES_REMADE 12

static void record_share(void *context, size_t device, const void *result)
{
    zk_test_mine *mine = context;
    pthread_mutex_lock(&mine->lock);
    if (mine->share_count == ZK_TEST_MAX_SHARES) abort();
    mine->shares[mine->share_count] = *(const zk_aleo_share *)result;
    mine->finders[mine->share_count++] = device;
    pthread_mutex_unlock(&mine->lock);
}

zk_test_mine *zk_test_mine_open(size_t cards, bool cpu_works, uint32_t max_degree)
{
    zk_error err;
    zk_test_mine *mine = calloc(1, sizeof *mine);
    ck_assert_ptr_nonnull(mine);
    pthread_mutex_init(&mine->lock, NULL);
    zk_test_log_capture();
    mine->rig = zk_test_rig_open(cards, cpu_works, 2);
    mine->address = zk_aleo_address_for_practice("pool");
    ZK_ASSERT_OK(zk_aleo_setup_practice(&mine->setup, max_degree, mine->rig->host.cpu, &err));
    ZK_ASSERT_OK(zk_aleo_miner_new(&mine->miner, mine->setup, &mine->rig->host, &err));
    zk_aleo_miner_set_target(mine->miner, 1);
    mine->settings = zk_test_rig_settings(mine->rig, &zk_aleo_workload, mine->miner);
    mine->settings.request.batch = 3;
    mine->settings.on_result = record_share;
    mine->settings.context = mine;
    return mine;
}

void zk_test_mine_start(zk_test_mine *mine)
{
    zk_error err;
    ZK_ASSERT_OK(zk_scheduler_start(&mine->scheduler, &mine->settings, &err));
}

static int by_nonce(const void *a, const void *b)
{
    uint64_t left = ((const zk_aleo_share *)a)->nonce, right = ((const zk_aleo_share *)b)->nonce;
    return (left > right) - (left < right);
}

void zk_test_mine_close(zk_test_mine *mine)
{
    ck_assert(zk_scheduler_free(mine->scheduler, INFINITY));
    qsort(mine->shares, mine->share_count, sizeof *mine->shares, by_nonce);
    for (size_t i = 1; i < mine->share_count; i++)
        if (mine->shares[i].nonce == mine->shares[i - 1].nonce) ck_abort_msg("a nonce was used twice");
    for (size_t i = 0; i < mine->share_count; i += zk_div_ceil(mine->share_count, SHARES_REMADE)) {
        zk_aleo_share expected = mine->shares[i];
        zk_test_practice_solve(&expected);
        ck_assert_mem_eq(mine->shares[i].commitment, expected.commitment, sizeof expected.commitment);
        ck_assert_mem_eq(mine->shares[i].proof, expected.proof, sizeof expected.proof);
    }
    zk_aleo_miner_free(mine->miner);
    zk_aleo_setup_free(mine->setup);
    zk_test_rig_close(mine->rig);
    pthread_mutex_destroy(&mine->lock);
    free(mine);
}

void zk_test_mine_set_job(zk_test_mine *mine, uint32_t epoch, uint32_t degree)
{
    zk_error err;
    mine->challenge = (zk_aleo_challenge){.epoch = epoch, .block_hash = {7}, .degree = degree};
    ZK_ASSERT_OK(zk_aleo_miner_set_job(mine->miner, &mine->challenge, &mine->address, &err));
}

zk_device_stats zk_test_mine_stats(const zk_test_mine *mine, size_t device)
{
    return zk_scheduler_stats(mine->scheduler, device);
}

static size_t count_shares(zk_test_mine *mine, size_t device)
{
    size_t count = 0;
    pthread_mutex_lock(&mine->lock);
    for (size_t i = 0; i < mine->share_count; i++)
        count += mine->finders[i] == device &&
                 zk_aleo_challenge_equal(&mine->shares[i].challenge, &mine->challenge) &&
                 memcmp(&mine->shares[i].address, &mine->address, sizeof mine->address) == 0;
    pthread_mutex_unlock(&mine->lock);
    return count;
}

void zk_test_mine_await_shares(zk_test_mine *mine, size_t device, size_t count)
{
    uint64_t wrong = zk_test_mine_stats(mine, device).wrong;
    count += count_shares(mine, device);
    ZK_WAIT_UNTIL(count_shares(mine, device) >= count || zk_test_mine_stats(mine, device).wrong > wrong ||
                  zk_test_mine_stats(mine, device).fault);
    zk_device_stats stats = zk_test_mine_stats(mine, device);
    ck_assert_msg(!stats.fault, "the device failed: %s", stats.fault);
    ck_assert_uint_eq(stats.wrong, wrong);
}

void zk_test_mine_await_attempts(const zk_test_mine *mine, size_t device)
{
    uint64_t before = zk_test_mine_stats(mine, device).operations;
    ZK_WAIT_UNTIL(zk_test_mine_stats(mine, device).operations > before + 20);
}
