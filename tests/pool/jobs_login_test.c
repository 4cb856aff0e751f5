/* Who comes in, for what, and what miners are credited. */
#include <string.h>
#include <sys/resource.h>

#include "tests/pool/jobs_fixture.h"

static void expect_error(zk_peer *peer, const char *text)
{
    ZK_ASSERT_CONTAINS(zk_peer_hear(peer), "\"error\"");
    ZK_ASSERT_CONTAINS(peer->line, text);
}

START_TEST(states_its_terms)
{
    zk_peer worker;
    zk_jobs_connect(&worker);
    zk_peer_say(&worker, JOBS_SUBSCRIBE);
    zk_peer_expect(
        &worker,
        "{'jsonrpc':'2.0','result':[null,null,null,{'jobs':1,'http_port':%u,'heartbeat_ms':900000}],'id':1}",
        zk_pool_http_endpoint(zk_jobs.pool).port);
}
END_TEST

START_TEST(refuses_a_wrong_token)
{
    static const char *const tokens[] = {"", "the-workers-toke", WORKER_TOKEN "n", "the-clients-token"};
    if (_i % 2) zk_jobs_add_puzzle();
    zk_peer worker;
    zk_jobs_connect(&worker);
    zk_peer_say(&worker, JOBS_SUBSCRIBE "\n" JOBS_AUTHORIZE, "rig", tokens[_i]);
    zk_peer_hear(&worker);
    expect_error(&worker, "\"code\":24,\"message\":\"Wrong or missing worker token");
    zk_peer_expect_hang_up(&worker);
    ck_assert_uint_eq(zk_test_log_count("the-"), 0);
}
END_TEST

START_TEST(refuses_a_name_out_of_bounds)
{
    char name[ZK_JOBS_MAX_NAME + 2] = "";
    if (_i) memset(name, 'n', ZK_JOBS_MAX_NAME + 1);
    zk_peer worker;
    zk_jobs_connect(&worker);
    zk_peer_say(&worker, JOBS_SUBSCRIBE "\n" JOBS_AUTHORIZE, name, WORKER_TOKEN);
    zk_peer_hear(&worker);
    expect_error(&worker, "1 to 128 bytes");
    zk_peer_expect_hang_up(&worker);
}
END_TEST

START_TEST(lets_an_address_mine_without_the_token)
{
    zk_jobs_add_puzzle();
    zk_peer miner;
    zk_jobs_submit();
    zk_jobs_connect(&miner);
    zk_peer_say(&miner, _i ? JOBS_SUBSCRIBE "\n" AUTHORIZE : SUBSCRIBE "\n" AUTHORIZE);
    if (_i)
        ZK_ASSERT_CONTAINS(zk_peer_hear(&miner), POOL "\",{\"jobs\":1,");
    else
        zk_peer_expect(&miner, SUBSCRIBED);
    zk_peer_expect(&miner, AUTHORIZED);
    zk_peer_expect(&miner, SET_TARGET("1"));
    zk_host_hear_job(&miner);

    zk_aleo_share share = zk_host_mine(1, UINT64_MAX);
    zk_host_submit(&miner, &share, 7);
    zk_peer_expect(&miner, JOBS_YES);
    zk_host_submit(&miner, &share, 7);
    zk_peer_expect(&miner, JOBS_NO(22, "Duplicate nonce"));

    zk_peer_say(&miner, JOBS_REQUEST("offer", "'memory':1,'devices':[],'keys':[],'programs':[]"));
    if (_i)
        expect_error(&miner, "Wrong or missing worker token");
    else
        zk_peer_expect_hang_up(&miner);
    zk_jobs_stop();
    ck_assert_uint_eq(zk_jobs_credits(MINER), 1);
}
END_TEST

START_TEST(credits_shares_to_a_plain_name)
{
    zk_jobs_add_puzzle();
    zk_peer worker;
    zk_jobs_log_in(&worker, "=<b>\\u001b[2J");
    zk_aleo_share shares[20];
    for (size_t i = 0; i < ZK_COUNT_OF(shares); i++) shares[i] = zk_host_mine(1, UINT64_MAX);
    for (size_t i = 0; i < ZK_COUNT_OF(shares); i++) zk_host_submit(&worker, &shares[i], 7);
    for (size_t i = 0; i < ZK_COUNT_OF(shares); i++) zk_peer_expect(&worker, JOBS_YES);
    zk_jobs_stop();
    ck_assert_uint_eq(zk_jobs_credits("=<b>\\x1b[2J"), ZK_COUNT_OF(shares));
    ZK_ASSERT_LOGGED("logged in as =<b>\\x1b[2J");
    ck_assert_uint_eq(zk_test_log_count("\x1b"), 0);
}
END_TEST

START_TEST(tells_a_miner_that_there_is_no_puzzle)
{
    zk_peer peer;
    zk_jobs_connect(&peer);
    zk_peer_say(&peer, SUBSCRIBE);
    expect_error(&peer, "proof jobs only");
    zk_peer_expect_hang_up(&peer);

    zk_jobs_log_in(&peer, "rig");
    zk_host_submit(&peer, &(zk_aleo_share){0}, 7);
    zk_peer_expect_hang_up(&peer);
    ZK_ASSERT_LOGGED("the pool has no puzzle");
}
END_TEST

START_TEST(confirms_nothing_without_a_store)
{
    zk_peer worker;
    zk_host_connect(&worker);
    zk_peer_say(&worker, JOBS_SUBSCRIBE);
    zk_peer_expect(&worker, SUBSCRIBED);
}
END_TEST

START_TEST(takes_no_token_in_the_clear_when_it_has_tls)
{
    zk_error err;
    zk_credentials made;
    ZK_ASSERT_OK(zk_credentials_load(
        &made, &(zk_credentials_settings){.folder = zk_test_temp_dir(), .is_exposed = true}, &err));
    zk_jobs.credentials.certificate = made.certificate;
    zk_jobs.credentials.key = made.key;
    zk_jobs_add_puzzle();
    zk_peer worker;
    zk_jobs_connect(&worker);
    zk_peer_say(&worker, JOBS_SUBSCRIBE "\n" JOBS_AUTHORIZE, "rig", WORKER_TOKEN);
    ZK_ASSERT_CONTAINS(zk_peer_hear(&worker), "\"refusal\":\"proof jobs need TLS: use stratum+ssl://\"");
    zk_peer_expect_hang_up(&worker);
    zk_jobs_stop();
    zk_credentials_free(&made);
}
END_TEST

/* The workers' own sockets count against this process too. */
START_TEST(keeps_descriptors_for_the_store_and_http)
{
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 256}), 0);
    static zk_peer workers[128];
    size_t count = 0;
    for (;; count++) {
        ck_assert_uint_lt(count, ZK_COUNT_OF(workers));
        zk_jobs_connect(&workers[count]);
        zk_peer_say(&workers[count], JOBS_SUBSCRIBE);
        if (strstr(zk_peer_hear(&workers[count]), "The pool is full")) break;
    }
    ZK_ASSERT_LOGGED("the limit of 256 open files leaves room for");
    zk_peer_expect_hang_up(&workers[count]);

    zk_peer_say(&workers[0], JOBS_AUTHORIZE, "rig", WORKER_TOKEN);
    zk_peer_expect(&workers[0], AUTHORIZED);
    zk_jobs_send_offer(&workers[0], (zk_test_offer){.devices = 1});
    zk_jobs_submit();
    zk_jobs_prove(&workers[0], zk_jobs_hear_lease(&workers[0]));
}
END_TEST

START_TEST(needs_some_work_to_give)
{
    zk_error err;
    zk_pool *pool;
    zk_jobs.settings.store.data = NULL;
    ZK_ASSERT_FAILS(zk_pool_new(&pool, zk_loop, &zk_jobs.settings, &err), ZK_E_SETTING, "--data DIR");
}
END_TEST

TCase *zk_jobs_login_tests(void)
{
    TCase *tests = zk_jobs_case("login");
    tcase_add_test(tests, states_its_terms);
    tcase_add_loop_test(tests, refuses_a_wrong_token, 0, 4);
    tcase_add_loop_test(tests, refuses_a_name_out_of_bounds, 0, 2);
    tcase_add_loop_test(tests, lets_an_address_mine_without_the_token, 0, 2);
    tcase_add_test(tests, credits_shares_to_a_plain_name);
    tcase_add_test(tests, tells_a_miner_that_there_is_no_puzzle);
    tcase_add_test(tests, confirms_nothing_without_a_store);
    tcase_add_test(tests, takes_no_token_in_the_clear_when_it_has_tls);
    tcase_add_test(tests, keeps_descriptors_for_the_store_and_http);
    tcase_add_test(tests, needs_some_work_to_give);
    return tests;
}
