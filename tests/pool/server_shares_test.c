/* The server's verdicts and targets, on real shares of a small puzzle. */
#include <endian.h>
#include <string.h>

#include "core/sys/text.h"
#include "pool/client/client.h"
#include "tests/pool/server_fixture.h"

#define ANY UINT64_MAX
#define ACCEPTED RESULT("true", "0")
#define INVALID REFUSAL("20", "Invalid proof", "0")
#define STALE REFUSAL("21", "Stale solution", "0")
#define DUPLICATE REFUSAL("22", "Duplicate nonce", "0")
#define WEAK REFUSAL("23", "Difficulty target not met", "0")

static zk_peer *const miner = &zk_server_host.miner;

/* With the id 0 every time, as a stock prover does. */
static void expect_verdict(zk_aleo_share share, const char *reply)
{
    zk_host_submit(miner, &share, 0);
    zk_peer_expect(miner, "%s", reply);
}

START_TEST(judges_in_the_stock_order)
{
    zk_server_host.settings.fixed_target = 2;
    zk_host_log_in(miner);
    zk_aleo_share good = zk_host_mine(2, ANY);
    expect_verdict(good, ACCEPTED);

    zk_aleo_share share = zk_host_mine(1, 1);
    expect_verdict(share, WEAK);
    share.nonce = good.nonce;
    share.challenge.epoch++;
    expect_verdict(share, STALE); /* and a duplicate, weak and invalid */
    share.challenge.epoch--;
    expect_verdict(share, DUPLICATE);
    share.nonce++;
    expect_verdict(share, WEAK);
    memcpy(share.commitment, good.commitment, sizeof good.commitment);
    expect_verdict(share, INVALID);

    zk_server_totals totals = zk_host_totals();
    ck_assert(totals.accepted == 1 && totals.stale == 1 && totals.duplicate == 1 && totals.weak == 2);
    ck_assert(totals.invalid == 1 && totals.credited == 2 && totals.epoch == 288);
}
END_TEST

START_TEST(a_forgery_does_not_use_up_the_nonce)
{
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    zk_aleo_share negated = share;
    negated.proof[ZK_ALEO_POINT_BYTES - 1] ^= 0x80;
    expect_verdict(negated, INVALID);
    expect_verdict(share, ACCEPTED);

    zk_peer_close(miner);
    zk_host_log_in(miner);
    expect_verdict(share, DUPLICATE);
}
END_TEST

START_TEST(refuses_work_for_another_address_or_block)
{
    zk_host_log_in(miner);
    zk_server_host.challenge.block_hash[0] ^= 1;
    expect_verdict(zk_host_mine(1, ANY), INVALID);
    zk_server_host.challenge.block_hash[0] ^= 1;
    zk_server_host.settings.address = zk_aleo_address_for_practice("the miner's own");
    expect_verdict(zk_host_mine(1, ANY), INVALID);
}
END_TEST

static void submit_with_tails(const zk_aleo_share *share, const char *after_commitment,
                              const char *after_witness)
{
    uint64_t nonce = htole64(share->nonce);
    char nonce_hex[sizeof NONCE];
    char commitment[sizeof COMMITMENT];
    char witness[sizeof WITNESS];
    zk_peer_say(miner, SUBMIT_OF(JOB_ID, "%s", "%s%s", "%s%s", "0"),
                zk_hex_encode(nonce_hex, &nonce, sizeof nonce),
                zk_hex_encode(commitment, share->commitment, ZK_ALEO_POINT_BYTES), after_commitment,
                zk_hex_encode(witness, share->proof, ZK_ALEO_POINT_BYTES), after_witness);
}

START_TEST(ignores_extra_bytes_but_not_a_hiding_value)
{
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    submit_with_tails(&share, "", "01" BLOCK_HASH);
    zk_peer_expect(miner, INVALID);
    ZK_ASSERT_LOGGED("its proof has a hiding value");
    submit_with_tails(&share, "FF", "00abcd");
    zk_peer_expect(miner, ACCEPTED);
}
END_TEST

START_TEST(credits_one_of_two_copies_in_flight)
{
    zk_peer rival;
    zk_host_log_in(&rival);
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    zk_threads_enter(zk_server_host.settings.threads);
    zk_host_submit(miner, &share, 0);
    zk_host_submit(&rival, &share, 0);
    zk_loop_run_for(0.02);
    zk_threads_leave(zk_server_host.settings.threads);

    ck_assert(zk_peer_hear(miner) && zk_peer_hear(&rival));
    ck_assert_str_ne(miner->line, rival.line);
    ck_assert(zk_host_totals().accepted == 1 && zk_host_totals().duplicate == 1);
    zk_peer_close(&rival);
}
END_TEST

static const char *hear_past_jobs(void)
{
    while (zk_peer_hear(miner) && strstr(miner->line, "mining.notify")) continue;
    return miner->line;
}

START_TEST(judges_a_share_as_of_its_arrival)
{
    zk_server_host.settings.epoch_seconds = 0.05;
    zk_host_log_in(miner);
    while (zk_server_host.challenge.epoch != zk_host_totals().epoch) zk_host_hear_job(miner);
    zk_aleo_share early = zk_host_mine(1, ANY);
    zk_aleo_share late = zk_host_mine(1, ANY);

    zk_threads_enter(zk_server_host.settings.threads);
    zk_host_submit(miner, &early, 0);
    ZK_AWAIT(zk_host_totals().epoch >= early.challenge.epoch + 2);
    zk_threads_leave(zk_server_host.settings.threads);
    ZK_ASSERT_CONTAINS(hear_past_jobs(), "\"result\":true");
    zk_host_submit(miner, &late, 0);
    ZK_ASSERT_CONTAINS(hear_past_jobs(), "Stale solution");
}
END_TEST

START_TEST(answers_after_a_half_close)
{
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    zk_threads_enter(zk_server_host.settings.threads);
    zk_host_submit(miner, &share, 0);
    ck_assert_int_eq(shutdown(miner->fd, SHUT_WR), 0);
    zk_loop_run_for(0.02);
    zk_threads_leave(zk_server_host.settings.threads);
    zk_peer_expect(miner, ACCEPTED);
    zk_peer_expect_hang_up(miner);
}
END_TEST

START_TEST(credits_a_worker_that_has_gone)
{
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    zk_threads_enter(zk_server_host.settings.threads);
    zk_host_submit(miner, &share, 0);
    zk_peer_say(miner, "goodbye");
    zk_peer_expect_hang_up(miner);
    zk_threads_leave(zk_server_host.settings.threads);
    ZK_AWAIT(zk_host_totals().accepted == 1);
}
END_TEST

START_TEST(closes_with_shares_in_flight)
{
    zk_host_log_in(miner);
    zk_aleo_share share = zk_host_mine(1, ANY);
    zk_threads_enter(zk_server_host.settings.threads);
    for (int id = 0; id < 40; id++) zk_host_submit(miner, &share, id);
    zk_loop_run_for(0.02);
    zk_threads_leave(zk_server_host.settings.threads);
    zk_server_free(zk_server_host.server);
    zk_server_host.server = NULL;
    zk_peer_expect_hang_up(miner);
}
END_TEST

START_TEST(raises_the_target_of_a_fast_worker_with_grace)
{
    bool is_in_grace = _i;
    zk_server_host.settings.fixed_target = 0;
    zk_server_host.settings.first_target = 1;
    zk_server_host.settings.share_seconds = 10 * ZK_NEVER;
    zk_server_host.settings.grace_seconds = is_in_grace ? ZK_NEVER : 0.001;
    zk_host_log_in(miner);
    for (int i = 0; i < 7; i++) expect_verdict(zk_host_mine(1, ANY), ACCEPTED);
    zk_peer_expect(miner, SET_TARGET("8"));
    zk_loop_run_for(0.002);

    expect_verdict(zk_host_mine(1, 7), is_in_grace ? ACCEPTED : WEAK);
    expect_verdict(zk_host_mine(8, ANY), ACCEPTED);
    ck_assert(zk_host_totals().credited == 7 + is_in_grace + 8);

    zk_peer newcomer; /* starts from the first target */
    zk_host_log_in(&newcomer);
    zk_peer_close(&newcomer);
}
END_TEST

START_TEST(lowers_the_target_of_a_quiet_worker)
{
    zk_server_host.settings.fixed_target = 0;
    zk_server_host.settings.share_seconds = 0.01;
    zk_host_log_in(miner);
    do {
        ZK_ASSERT_CONTAINS(zk_peer_hear(miner), "mining.set_target");
    } while (!strstr(miner->line, "[1]"));
    expect_verdict(zk_host_mine(1, 1), ACCEPTED);
}
END_TEST

static void on_job(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    zk_server_host.challenge = *challenge;
    *(zk_aleo_address *)context = *address;
}

START_TEST(serves_our_client_on_the_same_loop)
{
    zk_server_host.settings.address = zk_server_defaults().address;
    zk_server_host.settings.fixed_target = 2;
    zk_host_start();

    zk_error err;
    zk_client *client;
    zk_aleo_address address = {0};
    zk_client_settings settings = zk_client_defaults();
    settings.pools[settings.pool_count++] =
        (zk_upstream){zk_server_endpoint(zk_server_host.server), .user = MINER};
    settings.connect_seconds = settings.reply_seconds = settings.silence_seconds = ZK_NEVER;
    ZK_ASSERT_OK(zk_client_new(&client, zk_loop, &settings,
                               &(zk_client_callbacks){.job = on_job, .context = &address}, &err));
    ZK_AWAIT(zk_server_host.challenge.degree != 0);
    ck_assert_mem_eq(&address, &zk_server_host.settings.address, sizeof address);

    for (int i = 0; i < 20; i++) {
        zk_aleo_share share = zk_host_mine(2, ANY);
        zk_client_submit(client, &share, 0);
    }
    ZK_AWAIT(zk_client_get_totals(client).waiting == 0);
    ck_assert(zk_client_get_totals(client).credited == 40 && zk_host_totals().credited == 40);
    zk_client_free(client);
}
END_TEST

TCase *zk_server_share_tests(void)
{
    TCase *tests = zk_host_case("shares");
    tcase_add_test(tests, judges_in_the_stock_order);
    tcase_add_test(tests, a_forgery_does_not_use_up_the_nonce);
    tcase_add_test(tests, refuses_work_for_another_address_or_block);
    tcase_add_test(tests, ignores_extra_bytes_but_not_a_hiding_value);
    tcase_add_test(tests, credits_one_of_two_copies_in_flight);
    tcase_add_test(tests, judges_a_share_as_of_its_arrival);
    tcase_add_test(tests, answers_after_a_half_close);
    tcase_add_test(tests, credits_a_worker_that_has_gone);
    tcase_add_test(tests, closes_with_shares_in_flight);
    tcase_add_loop_test(tests, raises_the_target_of_a_fast_worker_with_grace, 0, 2);
    tcase_add_test(tests, lowers_the_target_of_a_quiet_worker);
    tcase_add_test(tests, serves_our_client_on_the_same_loop);
    return tests;
}
