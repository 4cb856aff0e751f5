#include "tests/pool/server_fixture.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cpu_fallback/cpu.h"
#include "pool/stratum.h"
#include "proofs/aleo/solve.h"

zk_server_fixture zk_server_host;

static zk_budget budget;
static zk_aleo_setup *setup;

static void set_up(void)
{
    zk_error err;
    zk_loop_open();
    zk_server_host = (zk_server_fixture){.settings = zk_server_defaults(), .miner.fd = -1};
    zk_server_settings *settings = &zk_server_host.settings;
    zk_budget_init_host(&budget, 0);
    ZK_ASSERT_OK(zk_threads_new(&settings->threads, 1, &err));
    ZK_ASSERT_OK(zk_cpu_open(&settings->cpu, zk_cpu_usable_tier(0), settings->threads, &budget, &err));
    ZK_ASSERT_OK(zk_aleo_setup_practice(&setup, ZK_HOST_DEGREE, settings->cpu, &err));
    ZK_ASSERT_OK(zk_aleo_address_parse(&settings->address, POOL, &err));
    settings->setup = setup;
    settings->listen.port = 0;
    settings->degree = ZK_HOST_DEGREE;
    settings->first_epoch = 288;
    settings->fixed_target = 1;
    settings->checkers = 2;
    settings->repeat_seconds = settings->login_seconds = settings->idle_seconds = ZK_NEVER;
}

static void tear_down(void)
{
    zk_server_free(zk_server_host.server);
    zk_peer_close(&zk_server_host.miner);
    zk_loop_close();
    zk_aleo_setup_free(setup);
    zk_device_close(zk_server_host.settings.cpu);
    zk_threads_free(zk_server_host.settings.threads);
    ck_assert_uint_eq(budget.used, 0);
}

TCase *zk_host_case(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void zk_host_start(void)
{
    zk_error err;
    ZK_ASSERT_OK(zk_server_new(&zk_server_host.server, zk_loop, &zk_server_host.settings, &err));
}

void zk_host_connect(zk_peer *miner)
{
    if (!zk_server_host.server) zk_host_start();
    zk_peer_connect(miner, zk_server_endpoint(zk_server_host.server).port);
}

void zk_host_log_in(zk_peer *miner)
{
    const zk_server_settings *settings = &zk_server_host.settings;
    zk_host_connect(miner);
    zk_peer_say(miner, SUBSCRIBE "\n" AUTHORIZE);
    zk_peer_expect(miner, SUBSCRIBED);
    zk_peer_expect(miner, AUTHORIZED);
    zk_peer_expect(miner, SET_TARGET("%" PRIu64),
                   settings->fixed_target ? settings->fixed_target : settings->first_target);
    zk_host_hear_job(miner);
}

void zk_host_hear_job(zk_peer *miner)
{
    zk_error err;
    zk_message message;
    ck_assert_ptr_nonnull(zk_peer_hear(miner));
    ZK_ASSERT_OK(zk_message_read(&message, miner->line, strlen(miner->line), &err));
    ck_assert_msg(message.kind == ZK_MESSAGE_NOTIFY, "expected a job, heard %s", miner->line);
    zk_server_host.challenge = message.job.challenge;
    zk_message_release(&message);
}

zk_server_totals zk_host_totals(void)
{
    return zk_server_get_totals(zk_server_host.server);
}

zk_aleo_share zk_host_mine(uint64_t least, uint64_t most)
{
    zk_error err;
    zk_device *cpu = zk_server_host.settings.cpu;
    const zk_aleo_solver solver = {.setup = setup, .device = cpu, .cpu = cpu, .watchdog = INFINITY};
    zk_aleo_share share = {.challenge = zk_server_host.challenge, .address = zk_server_host.settings.address};
    do {
        share.nonce = zk_test_random();
        ZK_ASSERT_OK(zk_aleo_solve(&share, &solver, &err));
    } while (zk_aleo_target(share.commitment) < least || zk_aleo_target(share.commitment) > most);
    return share;
}

void zk_host_submit(zk_peer *miner, const zk_aleo_share *share, int id)
{
    uint8_t challenge[ZK_ALEO_CHALLENGE_BYTES];
    zk_aleo_challenge_encode(challenge, &share->challenge);
    char job_id[sizeof JOB_ID];
    zk_line line;
    zk_write_submit(&line, (uint64_t)id, MINER, zk_hex_encode(job_id, challenge, sizeof(uint32_t)), share);
    ck_assert(zk_peer_send(miner, line.text, line.length));
}
