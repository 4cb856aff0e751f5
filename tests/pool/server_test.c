/* The server's connections. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "pool/stratum.h"
#include "tests/pool/server_fixture.h"

#define ZEROS_46 \
    "00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"
#define AT_INFINITY "00" ZEROS_46 "40"
#define OFF_CURVE "04" ZEROS_46 "00" /* 4^3 + 1 has no square root */
#define LOW_ORDER "02" ZEROS_46 "00" /* (2, 3) has order 6 */
#define OLD_JOB "1f010000"

/* Costs the server next to nothing to refuse. */
#define STALE_SUBMIT(id) SUBMIT_OF(OLD_JOB, NONCE, AT_INFINITY, AT_INFINITY "00", id)
#define STALE_REPLY(id) REFUSAL("21", "Stale solution", id)

static zk_peer *const miner = &zk_server_host.miner;

static void expect_service(zk_peer *peer)
{
    zk_peer_say(peer, STALE_SUBMIT("9"));
    zk_peer_expect(peer, STALE_REPLY("9"));
}

START_TEST(speaks_the_transcript)
{
    zk_server_host.settings.fixed_target = 0;
    zk_server_host.settings.share_seconds = ZK_NEVER;
    zk_host_log_in(miner);
    char hash[2 * ZK_ALEO_BLOCK_HASH_BYTES + 1];
    char expected[512];
    snprintf(expected, sizeof expected,
             NOTIFICATION("notify", "'" JOB_ID "','" JOB_ID "%s07000000',null,true"),
             zk_hex_encode(hash, zk_server_host.challenge.block_hash, ZK_ALEO_BLOCK_HASH_BYTES));
    ck_assert_str_eq(miner->line, zk_requote(expected));

    snprintf(expected, sizeof expected, "listening on 127.0.0.1:%u",
             zk_server_endpoint(zk_server_host.server).port);
    ZK_ASSERT_LOGGED(expected);
    ZK_ASSERT_LOGGED("logged in as " MINER ", with zkrig/");
    ck_assert_uint_eq(zk_host_totals().workers, 1);
    zk_peer_close(miner);
    ZK_AWAIT(zk_host_totals().workers == 0);
}
END_TEST

START_TEST(repeats_the_job)
{
    zk_server_host.settings.repeat_seconds = 0.01;
    zk_host_log_in(miner);
    zk_aleo_challenge first = zk_server_host.challenge;
    for (int i = 0; i < 3; i++) zk_host_hear_job(miner);
    ck_assert(zk_aleo_challenge_equal(&first, &zk_server_host.challenge));
}
END_TEST

START_TEST(epochs_rise_from_the_unix_time_with_new_hashes)
{
    zk_server_host.settings.first_epoch = 0;
    zk_server_host.settings.epoch_seconds = 0.01;
    time_t began = time(NULL);
    zk_host_log_in(miner);
    ck_assert_uint_ge(zk_server_host.challenge.epoch, began);
    for (int i = 0; i < 20; i++) {
        zk_aleo_challenge before = zk_server_host.challenge;
        zk_host_hear_job(miner);
        ck_assert_uint_eq(zk_server_host.challenge.epoch, before.epoch + 1);
        ck_assert_mem_ne(zk_server_host.challenge.block_hash, before.block_hash, sizeof before.block_hash);
    }
}
END_TEST

START_TEST(echoes_every_kind_of_id)
{
    static const char *const ids[] = {"0", "18446744073709551615", "''", "'a\\'\\\\'",
                                      "'0123456789abcdef0123456789abcdef0123'"};
    zk_host_log_in(miner);
    for (size_t i = 0; i < ZK_COUNT_OF(ids); i++) {
        zk_peer_say(miner, STALE_SUBMIT("%s"), ids[i]);
        zk_peer_expect(miner, STALE_REPLY("%s"), ids[i]);
    }
    zk_peer_say(miner, STALE_SUBMIT("null"));
    zk_peer_expect(miner, STALE_REPLY("0"));
    zk_peer_say(miner,
                NOTIFICATION("submit", "'any name','" OLD_JOB "','" NONCE "','" COMMITMENT "','" PROOF "'"));
    zk_peer_expect(miner, STALE_REPLY("0"));
}
END_TEST

START_TEST(reads_a_login_byte_by_byte)
{
    char lines[] = REQUEST("subscribe", "'other','AleoStratum/2.0.0','session'", "1") "\r\n" AUTHORIZE "\r\n";
    zk_host_connect(miner);
    for (const char *at = zk_requote(lines); *at; at++) {
        zk_peer_send(miner, at, 1);
        zk_loop_run_for(0);
    }
    zk_peer_expect(miner, SUBSCRIBED);
    zk_peer_expect(miner, AUTHORIZED);
}
END_TEST

typedef enum { FRESH, HAS_SUBSCRIBED, AT_WORK } stage;

static void reach(stage wanted)
{
    if (wanted == AT_WORK) {
        zk_host_log_in(miner);
        return;
    }
    zk_host_connect(miner);
    if (wanted == FRESH) return;
    zk_peer_say(miner, SUBSCRIBE);
    zk_peer_expect(miner, SUBSCRIBED);
}

static const struct {
    stage stage;
    const char *line, *cause;
} bad_lines[] = {
    {FRESH, "GET / HTTP/1.1\r", "bad line 'GET / HTTP/1.1'"},
    {FRESH, AUTHORIZE, "mining.authorize out of order: expected mining.subscribe"},
    {FRESH, REQUEST("subscribe", "'a','AleoStratum/1.0.0',null", "1"),
     "the protocol is \"AleoStratum/1.0.0\""},
    {FRESH, REQUEST("subscribe", "'a','AleoStratum/2.0.0'", "1"), "an array of 2: expected 3"},
    {FRESH, "{'method':'mining.subscribe','params':['a','AleoStratum/2.0.0',null]}",
     "\"jsonrpc\" is missing"},
    {FRESH, REQUEST("subscribe", "'a','AleoStratum/2.0.0',null", "1,'rig':1"), "unknown key \"rig\""},
    {HAS_SUBSCRIBED, SUBMIT("2"), "mining.submit out of order: expected mining.authorize"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'" MINER ".rig','secret'", "2"), "must be a bare Aleo address"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'" MINER "',['secret']", "2"), "the password has the type array"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'" MINER "','secret',", "2"), "bad syntax"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'rig','secret',", "2"), "bad line '... mining.authorize ...'"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'" MINER "\\u0000','secret'", "2"), "a NUL in a string"},
    {HAS_SUBSCRIBED, REQUEST("authorize", "'" MINER "'", "2"), "an array of 1: expected 2"},
    {AT_WORK, "", "an empty line"},
    {AT_WORK, AUTHORIZE, "mining.authorize out of order: expected mining.submit"},
    {AT_WORK, AUTHORIZED, "a reply to request 2 out of order"},
    {AT_WORK, SET_TARGET("1"), "mining.set_target out of order"},
    {AT_WORK, REQUEST("ping", "", "3"), "the unknown method \"mining.ping\""},
    {AT_WORK, SUBMIT_OF("200100", NONCE, COMMITMENT, PROOF, "3"),
     "the job id \"200100\": found 6 characters"},
    {AT_WORK, SUBMIT_OF(JOB_ID, NONCE "00", COMMITMENT, PROOF, "3"), "found 18 characters; expected 16"},
    {AT_WORK, SUBMIT_OF(JOB_ID, "0x11223344556677", COMMITMENT, PROOF, "3"),
     "the nonce \"0x11223344556677\""},
    {AT_WORK, SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, PROOF "','", "3"), "an array of 6: expected 5"},
    {AT_WORK, SUBMIT_OF(JOB_ID, NONCE, OFF_CURVE, PROOF, "3"), "no point of the curve has this x"},
    {AT_WORK, SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, LOW_ORDER "00", "3"), "outside the subgroup"},
    {AT_WORK, SUBMIT_OF(OLD_JOB, NONCE, LOW_ORDER, PROOF, "3"),
     "the commitment: the point is outside the subgroup"},
    {AT_WORK, SUBMIT_OF(OLD_JOB, NONCE, COMMITMENT, OFF_CURVE "00", "3"), "the proof: no point of the curve"},
};

START_TEST(hangs_up_on_a_bad_line_and_logs_why)
{
    zk_peer bystander;
    zk_host_log_in(&bystander);
    reach(bad_lines[_i].stage);
    zk_peer_say(miner, "%s", bad_lines[_i].line);
    zk_peer_expect_hang_up(miner);
    ZK_ASSERT_LOGGED(bad_lines[_i].cause);
    ck_assert_uint_eq(zk_test_log_count("secret"), 0);
    ck_assert_uint_eq(zk_host_totals().workers, 1);
    expect_service(&bystander);
    zk_peer_close(&bystander);
}
END_TEST

START_TEST(reads_lines_up_to_the_limit)
{
    zk_host_log_in(miner);
    zk_peer_say(miner, "%*s", ZK_STRATUM_MAX_LINE, STALE_SUBMIT("3"));
    zk_peer_expect(miner, STALE_REPLY("3"));
    zk_peer_say(miner, "%*s", ZK_STRATUM_MAX_LINE + 1, STALE_SUBMIT("4"));
    zk_peer_expect_hang_up(miner);
    ZK_ASSERT_LOGGED("is too long");
}
END_TEST

START_TEST(drops_a_client_that_stays_silent)
{
    static const char *const causes[] = {"no mining.subscribe in 0.05 s", "no mining.authorize in 0.05 s",
                                         "no mining.submit in 0.05 s"};
    *(_i == AT_WORK ? &zk_server_host.settings.idle_seconds : &zk_server_host.settings.login_seconds) = 0.05;
    reach(_i);
    zk_peer_expect_hang_up(miner);
    ZK_ASSERT_LOGGED(causes[_i]);
}
END_TEST

START_TEST(turns_clients_away_at_the_limit)
{
    zk_server_host.settings.max_clients = 1;
    zk_host_log_in(miner);
    zk_peer late;
    zk_host_connect(&late);
    zk_peer_say(&late, SUBSCRIBE);
    zk_peer_expect(&late, "{'jsonrpc':'2.0','error':{'code':26,'message':'The pool is full'},'id':1}");
    zk_peer_expect_hang_up(&late);
    ZK_ASSERT_LOGGED("at its limit of 1 clients");
    expect_service(miner);

    zk_peer_close(miner);
    ZK_AWAIT(zk_host_totals().workers == 0);
    zk_host_log_in(miner);
}
END_TEST

START_TEST(drops_a_client_that_does_not_read)
{
    zk_peer deaf;
    zk_host_log_in(&deaf);
    zk_host_log_in(miner);
    char long_id[6 * ZK_STRATUM_MAX_ID + 1];
    for (int i = 0; i < ZK_STRATUM_MAX_ID; i++) snprintf(long_id + 6 * i, 7, "\\u0001");
    for (int sent = 0; zk_peer_say(&deaf, STALE_SUBMIT("'%s'"), long_id); sent++) {
        if (sent % 500 == 0) expect_service(miner);
        if (sent > 1000000) ck_abort_msg("it was never dropped");
    }
    ZK_ASSERT_LOGGED("it is not reading: 256 KiB are waiting");
    expect_service(miner);
    zk_peer_close(&deaf);
}
END_TEST

/* How often the loop wakes when left to itself. */
static int turns_in(double seconds)
{
    int turns = 0;
    for (double end = zk_now() + seconds; zk_now() < end; turns++) event_base_loop(zk_loop, EVLOOP_ONCE);
    return turns;
}

START_TEST(a_flood_waits_for_the_checkers)
{
    char line[] = STALE_SUBMIT("9") "\n";
    const size_t length = strlen(zk_requote(line));
    zk_host_log_in(miner);
    ck_assert_int_eq(setsockopt(miner->fd, SOL_SOCKET, SO_SNDBUF, &(int){16384}, sizeof(int)), 0);

    zk_threads_enter(zk_server_host.settings.threads);
    size_t sent = 0;
    for (int stalls = 0; stalls < 100; zk_loop_run_for(0)) {
        ssize_t more;
        for (stalls++; (more = write(miner->fd, line + sent % length, length - sent % length)) > 0;
             stalls = 0)
            sent += (size_t)more;
        ck_assert_uint_lt(sent, 64 << 20);
    }
    ck_assert_int_lt(turns_in(0.2), 200);
    ck_assert_uint_eq(zk_host_totals().stale, 0);
    zk_threads_leave(zk_server_host.settings.threads);

    for (size_t i = 0; i < sent / length; i++) zk_peer_expect(miner, STALE_REPLY("9"));
}
END_TEST

START_TEST(rests_when_descriptors_run_out)
{
    zk_host_log_in(miner);
    expect_service(miner);
    zk_peer late;
    zk_host_connect(&late);
    zk_peer_say(&late, SUBSCRIBE);

    struct rlimit limit;
    int lowest_free = dup(late.fd);
    close(lowest_free);
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest_free, limit.rlim_max}), 0);
    ck_assert_int_lt(turns_in(0.5), 50);
    expect_service(miner);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);

    ck_assert_uint_eq(zk_test_log_count("Too many open files; raise the limit"), 1);
    zk_peer_expect(&late, SUBSCRIBED);
    zk_peer_close(&late);
}
END_TEST

static void expect_refusal(zk_server_settings settings, zk_status status, const char *cause)
{
    zk_error err;
    zk_server *server;
    ZK_ASSERT_FAILS(zk_server_new(&server, zk_loop, &settings, &err), status, cause);
    ck_assert_ptr_null(server);
}

START_TEST(refuses_bad_settings)
{
    zk_host_start();
    zk_server_settings settings = zk_server_host.settings;
    settings.listen = zk_server_endpoint(zk_server_host.server);
    expect_refusal(settings, ZK_E_SYSTEM, "Address already in use; stop the program");
    settings.epoch_seconds = -1;
    expect_refusal(settings, ZK_E_SETTING, "the length of an epoch is -1 seconds");
    settings.max_clients = 0;
    expect_refusal(settings, ZK_E_SETTING, "the client limit is 0");
    settings.fixed_target = settings.first_target = 0;
    expect_refusal(settings, ZK_E_SETTING, "the first target is 0");
    settings.degree = 15;
    expect_refusal(settings, ZK_E_SETTING, "the setup allows at most 7");
    settings.degree = 6;
    expect_refusal(settings, ZK_E_SETTING, "the degree is 6");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_host_case("connections");
    tcase_add_test(tests, speaks_the_transcript);
    tcase_add_test(tests, repeats_the_job);
    tcase_add_test(tests, epochs_rise_from_the_unix_time_with_new_hashes);
    tcase_add_test(tests, echoes_every_kind_of_id);
    tcase_add_test(tests, reads_a_login_byte_by_byte);
    tcase_add_loop_test(tests, hangs_up_on_a_bad_line_and_logs_why, 0, ZK_COUNT_OF(bad_lines));
    tcase_add_test(tests, reads_lines_up_to_the_limit);
    tcase_add_loop_test(tests, drops_a_client_that_stays_silent, FRESH, AT_WORK + 1);
    tcase_add_test(tests, turns_clients_away_at_the_limit);
    tcase_add_test(tests, drops_a_client_that_does_not_read);
    tcase_add_test(tests, a_flood_waits_for_the_checkers);
    tcase_add_test(tests, rests_when_descriptors_run_out);
    tcase_add_test(tests, refuses_bad_settings);

    Suite *suite = suite_create("pool_server");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, zk_server_share_tests());
    return suite;
}
