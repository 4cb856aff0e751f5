/* The client, with a pool that keeps to the protocol. */
#include <stdio.h>
#include <string.h>

#include "core/sys/threads.h"
#include "pool/client/outbox.h"
#include "pool/stratum.h"
#include "tests/pool/client_fixture.h"

#define LOGGED_IN "up target=512 job=288 "
#define NEXT_JOB NOTIFICATION("notify", "'21010000','21010000" BLOCK_HASH "ff1f0000',null,true")

static zk_peer *const pool = &zk_rig.pool;

START_TEST(speaks_the_transcript)
{
    zk_rig_play(ZK_AT_WORK);
    zk_rig_await_events(LOGGED_IN);
    ck_assert_mem_eq(&zk_rig.address, &zk_rig.share.address, sizeof zk_rig.address);
    zk_rig_submit(3);
    zk_peer_say(pool, RESULT("true", "3"));
    zk_rig_submit(4);
    zk_peer_say(pool, REFUSAL("22", "Duplicate nonce", "4"));

    zk_loop_await_log("share refused: Duplicate nonce (code 22)");
    zk_client_totals totals = zk_rig_totals();
    ck_assert(totals.is_up && totals.target == 512 && totals.credited == 512);
    ck_assert(totals.accepted == 1 && totals.rejected == 1 && totals.waiting == 0 && totals.failures == 0);
}
END_TEST

START_TEST(matches_replies_out_of_order)
{
    zk_rig_play(ZK_AT_WORK);
    zk_rig_submit(3);
    zk_peer_say(pool, SET_TARGET("1000"));
    zk_rig_await_events(LOGGED_IN "target=1000 ");
    for (int id = 4; id <= 7; id++) zk_rig_submit(id);

    zk_peer_say(pool, REFUSAL("21", "Stale solution", "5"));
    zk_peer_say(pool, RESULT("true", "7"));
    zk_peer_say(pool, RESULT("true", "3"));
    zk_peer_say(pool, RESULT("false", "6"));
    zk_peer_close(pool);
    zk_rig_await_events(LOGGED_IN "target=1000 down ");
    zk_client_totals totals = zk_rig_totals();
    ck_assert(totals.accepted == 2 && totals.stale == 1 && totals.rejected == 1 && totals.unanswered == 1);
    ck_assert(totals.credited == 1512 && totals.waiting == 0 && !totals.is_up);
}
END_TEST

START_TEST(reports_only_changes)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, NOTIFY "\n" SET_TARGET("512") "\n" NOTIFY "\n" NEXT_JOB "\n" NEXT_JOB);
    zk_peer_say(pool, SET_TARGET("18446744073709551615"));
    zk_rig_await_events(LOGGED_IN "job=289 target=18446744073709551615 ");
}
END_TEST

START_TEST(holds_work_that_comes_before_the_login_ends)
{
    zk_rig_play(ZK_AT_AUTHORIZE);
    zk_peer_say(pool, NOTIFY "\n" SET_TARGET("512"));
    zk_loop_run_for(0.02);
    ck_assert_str_eq(zk_rig.events, "");
    zk_peer_say(pool, AUTHORIZED);
    zk_rig_await_events(LOGGED_IN);
    zk_rig_submit(3);
}
END_TEST

START_TEST(a_job_may_name_its_own_address)
{
    zk_aleo_address other = zk_aleo_address_for_practice("another pool");
    char text[ZK_ALEO_ADDRESS_LENGTH + 1];
    zk_aleo_address_format(text, &other);
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, NOTIFICATION("notify", "'" JOB_ID "','" CHALLENGE "','%s',true"), text);
    zk_rig_await_events(LOGGED_IN "job=288 ");
    ck_assert_mem_eq(&zk_rig.address, &other, sizeof other);
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    ZK_AWAIT(zk_rig_totals().withheld == 1);

    zk_peer_say(pool, NOTIFY);
    zk_rig_await_events(LOGGED_IN "job=288 job=288 ");
    ck_assert_mem_eq(&zk_rig.address, &zk_rig.share.address, sizeof other);
}
END_TEST

START_TEST(echoes_the_latest_job_id)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, NOTIFICATION("notify", "'a\\'b','" CHALLENGE "',null,false") "\n" SET_TARGET("2"));
    zk_rig_await_events(LOGGED_IN "target=2 ");
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    zk_peer_expect(pool, SUBMIT_OF("a\\'b", NONCE, COMMITMENT, PROOF, "3"));
}
END_TEST

START_TEST(withholds_weak_and_outdated_shares)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, SET_TARGET("%d"), SHARE_TARGET + 1);
    ZK_AWAIT(zk_rig_totals().target == SHARE_TARGET + 1);
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    ZK_AWAIT(zk_rig_totals().withheld == 1);

    zk_peer_say(pool, SET_TARGET("%d"), SHARE_TARGET);
    ZK_AWAIT(zk_rig_totals().target == SHARE_TARGET);
    zk_rig_submit(3);

    zk_peer_say(pool, NEXT_JOB);
    zk_loop_await_log("job for epoch 289");
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    ZK_AWAIT(zk_rig_totals().withheld == 2);
}
END_TEST

START_TEST(reads_lines_however_they_are_cut)
{
    char lines[] = AUTHORIZED "\r\n" SET_TARGET("512") "\n" NOTIFY "\r\n";
    zk_requote(lines);
    zk_rig_play(ZK_AT_AUTHORIZE);
    for (size_t at = 0, length = strlen(lines); at < length; at += _i) {
        zk_peer_send(pool, lines + at, zk_min(_i, length - at));
        zk_loop_run_for(0);
    }
    zk_rig_await_events(LOGGED_IN);
}
END_TEST

START_TEST(reads_the_longest_line)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, "%*s\r\n" SET_TARGET("8"), ZK_STRATUM_MAX_LINE, SET_TARGET("7"));
    zk_rig_await_events(LOGGED_IN "target=7 target=8 ");
}
END_TEST

START_TEST(logs_an_unknown_method_once)
{
    zk_rig_play(ZK_AT_WORK);
    for (int i = 0; i < 3; i++) zk_peer_say(pool, "{'method':'client.show_message\\u001b[2J','params':{}}");
    for (int i = 0; i < 100; i++) zk_peer_say(pool, NOTIFICATION("other%d", ""), i);
    zk_peer_say(pool, SET_TARGET("7"));
    zk_rig_await_events(LOGGED_IN "target=7 ");
    ck_assert_uint_eq(zk_test_log_count("unknown method \"client.show_message\\x1b[2J\""), 1);
    ck_assert_uint_lt(zk_test_log_count("unknown method"), 10);
}
END_TEST

START_TEST(quotes_the_password_and_warns_of_a_nonce_prefix)
{
    zk_rig.settings.pools[0].password = "a\"b\\\n";
    zk_rig_play(ZK_AT_SUBSCRIBE);
    zk_peer_say(pool, "{'id':1,'result':['session','ab','" POOL "']}");
    zk_peer_expect(pool, REQUEST("authorize", "'" MINER "','a\\'b\\\\\\u000a'", "2"));
    ZK_ASSERT_LOGGED("ignoring its nonce prefix");
}
END_TEST

enum { SUBMITTERS = 4, SHARES_EACH = 100 };

static void *submit_many(void *share)
{
    for (int i = 0; i < SHARES_EACH; i++) {
        zk_client_submit(zk_rig.client, share, 0);
        zk_rig_totals();
    }
    return NULL;
}

START_TEST(takes_shares_from_many_threads)
{
    zk_error err;
    pthread_t threads[SUBMITTERS];
    zk_rig_play(ZK_AT_WORK);
    for (int i = 0; i < SUBMITTERS; i++)
        ZK_ASSERT_OK(zk_thread_start(&threads[i], "submitter", submit_many, &zk_rig.share, &err));
    for (int id = 3; id < 3 + SUBMITTERS * SHARES_EACH; id++) {
        zk_peer_expect(pool, SUBMIT("%d"), id);
        zk_peer_say(pool, RESULT("true", "%d"), id);
    }
    for (int i = 0; i < SUBMITTERS; i++) pthread_join(threads[i], NULL);
    ZK_AWAIT(zk_rig_totals().waiting == 0);
    ck_assert_uint_eq(zk_rig_totals().accepted, SUBMITTERS * SHARES_EACH);
}
END_TEST

START_TEST(bounds_what_waits_for_a_slow_pool)
{
    zk_rig_play(ZK_AT_WORK);
    for (int i = 0; i < ZK_OUTBOX_MAX_QUEUED + 5; i++) zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    ck_assert_uint_eq(zk_rig_totals().withheld, 5);
    ck_assert_uint_eq(zk_test_log_count("the oldest are being dropped"), 1);

    for (int i = 0; i < ZK_OUTBOX_MAX_IN_FLIGHT; i++) zk_peer_expect(pool, SUBMIT("%d"), 3 + i);
    zk_peer_close(pool);
    zk_rig_await_events(LOGGED_IN "down ");
    ck_assert_uint_eq(zk_rig_totals().unanswered, ZK_OUTBOX_MAX_IN_FLIGHT);
    ck_assert_uint_eq(zk_rig_totals().waiting, ZK_OUTBOX_MAX_QUEUED - ZK_OUTBOX_MAX_IN_FLIGHT);
}
END_TEST

START_TEST(a_clean_stop_waits_for_replies)
{
    zk_rig_play(ZK_AT_WORK);
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    zk_rig_stop();
    zk_peer_expect(pool, SUBMIT("3"));
    zk_loop_run_for(0.02);
    ck_assert_str_eq(zk_rig.events, LOGGED_IN);
    zk_peer_say(pool, RESULT("true", "3"));
    zk_peer_expect_hang_up(pool);
    zk_rig_await_events(LOGGED_IN "down stopped ");
    ck_assert(zk_rig_totals().accepted == 1 && zk_rig_totals().failures == 0);
}
END_TEST

START_TEST(a_stop_ends_with_the_wait_or_the_link)
{
    bool pool_leaves = _i;
    if (!pool_leaves) zk_rig.settings.stop_seconds = 0.02;
    zk_rig_play(ZK_AT_WORK);
    zk_rig_submit(3);
    zk_rig_stop();
    if (pool_leaves) zk_peer_close(pool);
    zk_rig_await_events(LOGGED_IN "down stopped ");
    ck_assert_uint_eq(zk_rig_totals().unanswered, 1);
    zk_loop_run_for(0.05);
    ck_assert_int_lt(accept(zk_rig.listener, NULL, NULL), 0);
}
END_TEST

START_TEST(stops_at_any_moment_of_connecting)
{
    ck_assert_int_eq(listen(zk_rig.listener, 16), 0);
    zk_rig_start();
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    for (int turn = 0; turn < _i; turn++) zk_loop_run_for(0);
    zk_rig_stop();
    ck_assert_str_eq(zk_rig.events, "");
    zk_rig_await_events("stopped ");
    ck_assert(zk_rig_totals().withheld == 1 && zk_rig_totals().waiting == 0);
}
END_TEST

static void expect_refusal(zk_client_settings settings, const char *cause)
{
    zk_error err;
    zk_client *client;
    ZK_ASSERT_FAILS(zk_client_new(&client, zk_loop, &settings, NULL, &err), ZK_E_SETTING, cause);
    ck_assert_ptr_null(client);
}

START_TEST(refuses_bad_settings)
{
    char long_text[ZK_MAX_LOGIN_BYTES + 2] = {0};
    zk_client_settings settings = zk_rig.settings;
    settings.reply_seconds = 0;
    expect_refusal(settings, "the wait for a reply is 0 seconds");
    settings.pools[0].password = "\xff";
    expect_refusal(settings, "the password is not valid UTF-8");
    settings.pools[0].user = memset(long_text, 'a', ZK_MAX_LOGIN_BYTES + 1);
    expect_refusal(settings, "the user has 257 bytes");
    settings.pools[0].user = NULL;
    expect_refusal(settings, "no user is set");
    expect_refusal(zk_client_defaults(), "no pool is set");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_rig_case("dialogue");
    tcase_add_test(tests, speaks_the_transcript);
    tcase_add_test(tests, matches_replies_out_of_order);
    tcase_add_test(tests, reports_only_changes);
    tcase_add_test(tests, holds_work_that_comes_before_the_login_ends);
    tcase_add_test(tests, a_job_may_name_its_own_address);
    tcase_add_test(tests, echoes_the_latest_job_id);
    tcase_add_test(tests, withholds_weak_and_outdated_shares);
    tcase_add_loop_test(tests, reads_lines_however_they_are_cut, 1, 4);
    tcase_add_test(tests, reads_the_longest_line);
    tcase_add_test(tests, logs_an_unknown_method_once);
    tcase_add_test(tests, quotes_the_password_and_warns_of_a_nonce_prefix);
    tcase_add_test(tests, takes_shares_from_many_threads);
    tcase_add_test(tests, bounds_what_waits_for_a_slow_pool);
    tcase_add_test(tests, a_clean_stop_waits_for_replies);
    tcase_add_loop_test(tests, a_stop_ends_with_the_wait_or_the_link, 0, 2);
    tcase_add_loop_test(tests, stops_at_any_moment_of_connecting, 0, 6);
    tcase_add_test(tests, refuses_bad_settings);

    Suite *suite = suite_create("pool_client");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, zk_client_fault_tests());
    suite_add_tcase(suite, zk_dial_tests());
    return suite;
}
