/* Valid shares of the full degree, mined beforehand and sent at once to a pool with one compute thread. */
#include <event2/event.h>
#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "cpu_fallback/cpu.h"
#include "proofs/aleo/solve.h"
#include "tests/load/peer.h"

#define MINERS 8

static void log_in(zk_load_peer *miners, size_t count, zk_crowd *crowd)
{
    unsigned before = crowd->logins;
    for (size_t i = 0; i < count; i++) zk_load_peer_connect(&miners[i], crowd, "miner");
    while (crowd->logins < before + count || !crowd->on_challenge) zk_crowd_turn(crowd);
}

static void mine(zk_aleo_share *shares, unsigned count, const zk_crowd *crowd)
{
    zk_error err;
    zk_budget budget;
    zk_threads *threads;
    zk_device *cpu;
    zk_aleo_setup *setup;
    zk_budget_init_host(&budget, 0);
    ZK_MUST(zk_threads_new(&threads, zk_threads_available(), &err));
    ZK_MUST(zk_cpu_open(&cpu, zk_cpu_usable_tier(0), threads, &budget, &err));
    ZK_MUST(zk_aleo_setup_practice(&setup, crowd->challenge.degree, cpu, &err));
    const zk_aleo_solver solver = {.setup = setup, .device = cpu, .cpu = cpu, .watchdog = INFINITY};
    for (unsigned i = 0; i < count; i++) {
        shares[i] = (zk_aleo_share){
            .challenge = crowd->challenge, .address = crowd->subscription.address, .nonce = i};
        ZK_MUST(zk_aleo_solve(&shares[i], &solver, &err));
    }
    zk_aleo_setup_free(setup);
    zk_device_close(cpu);
    zk_threads_free(threads);
}

static void submit(zk_load_peer *miner, const zk_aleo_share *share)
{
    uint8_t challenge[ZK_ALEO_CHALLENGE_BYTES];
    char job[2 * sizeof(uint32_t) + 1];
    zk_line line;
    zk_aleo_challenge_encode(challenge, &share->challenge);
    zk_write_submit(&line, ZK_LOAD_COUNTED_ID, "miner", zk_hex_encode(job, challenge, sizeof(uint32_t)),
                    share);
    zk_link_send(miner->link, &line);
}

void zk_load_shares(const zk_load_place *place, unsigned count)
{
    zk_load_pool pool;
    zk_load_pool_start(&pool, place,
                       (const char *[]){"--puzzle", "--practice-setup", "--target", "1", "-t", "1", NULL});
    zk_crowd crowd = {.base = event_base_new(), .pool = &pool};
    zk_load_peer miners[MINERS];
    log_in(miners, 1, &crowd);
    zk_link_free(miners[0].link);
    zk_aleo_share *shares = calloc(count, sizeof *shares);
    if (!shares) zk_load_die("no memory for %u shares", count);
    mine(shares, count, &crowd);

    log_in(miners, MINERS, &crowd);
    double start = zk_now(), cpu = zk_child_cpu_seconds(&pool.child);
    for (unsigned i = 0; i < count; i++) submit(&miners[i % MINERS], &shares[i]);
    while (crowd.confirmations < count) zk_crowd_turn(&crowd);
    printf("shares: %u of degree %u accepted and in the ledger, on the %s tier: %.0f a second, and %.0f for "
           "each "
           "second of the pool's processor time\n",
           count, crowd.challenge.degree, zk_cpu_tier_name(zk_cpu_usable_tier(0)), count / (zk_now() - start),
           count / (zk_child_cpu_seconds(&pool.child) - cpu));

    zk_load_pool_stop(&pool);
    for (size_t i = 0; i < MINERS; i++) zk_link_free(miners[i].link);
    free(shares);
    event_base_free(crowd.base);
}
