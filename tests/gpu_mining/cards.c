#include "tests/gpu_mining/cards.h"

#include <math.h>

#include "tests/devices/gpu.h"

zk_test_cards zk_test_cards_start(const zk_workload *workload, uint32_t degree, uint64_t batch)
{
    zk_error err;
    zk_test_cards cards;
    ck_assert_msg(zk_test_gpu_is_simulated(), "this needs the simulated driver on LD_LIBRARY_PATH");
    zk_device_choice choice = {.threads = 1, .untested = true};
    ZK_ASSERT_OK(zk_devices_open(&cards.devices, &choice, &err));
    const zk_host *host = &cards.devices->host;
    ck_assert_ptr_ne(cards.devices->workers[0], host->cpu);
    ZK_ASSERT_OK(zk_aleo_setup_practice(&cards.setup, degree, host->cpu, &err));
    ZK_ASSERT_OK(zk_aleo_miner_new(&cards.miner, cards.setup, host, &err));

    zk_scheduler_settings settings = {
        .workload = workload,
        .shared = cards.miner,
        .executor = cards.devices->executor,
        .request = {.batch = batch},
        .watchdog = INFINITY,
    };
    ZK_ASSERT_OK(zk_scheduler_start(&cards.scheduler, &settings, &err));
    zk_test_cards_set_epoch(&cards, 1);
    return cards;
}

void zk_test_cards_set_epoch(const zk_test_cards *cards, uint32_t epoch)
{
    zk_error err;
    zk_aleo_challenge challenge = {.epoch = epoch, .degree = cards->setup->max_degree};
    zk_aleo_address address = zk_aleo_address_for_practice("pool");
    ZK_ASSERT_OK(zk_aleo_miner_set_job(cards->miner, &challenge, &address, &err));
    ZK_WAIT_UNTIL(zk_aleo_miner_at_full_rate(cards->miner) || zk_test_cards_stats(cards, 0).fault);
}

zk_device_stats zk_test_cards_stats(const zk_test_cards *cards, size_t card)
{
    zk_device_stats stats = zk_scheduler_stats(cards->scheduler, card);
    if (stats.fault) ck_abort_msg("card %zu failed: %s", card, stats.fault);
    if (stats.wrong > 0) ck_abort_msg("card %zu gave a wrong share", card);
    return stats;
}

void zk_test_cards_await_shares(const zk_test_cards *cards, size_t card, uint64_t count)
{
    count += zk_test_cards_stats(cards, card).verified;
    ZK_WAIT_UNTIL(zk_test_cards_stats(cards, card).verified >= count);
}

void zk_test_cards_stop(const zk_test_cards *cards)
{
    ck_assert(zk_scheduler_free(cards->scheduler, INFINITY));
    zk_aleo_miner_free(cards->miner);
    zk_aleo_setup_free(cards->setup);
    zk_devices_close(cards->devices);
    ck_assert_uint_eq(zk_test_gpu_counter("violations"), 0);
    ck_assert_uint_eq(zk_test_gpu_counter("leaks"), 0);
}
