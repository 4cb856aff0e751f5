/* The client, with a pool that misbehaves or goes away. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "pool/stratum.h"
#include "tests/pool/client_fixture.h"

static zk_peer *const pool = &zk_rig.pool;

static void expect_recovery(const char *cause)
{
    zk_loop_await_log(cause);
    zk_rig_play(ZK_AT_WORK);
    zk_rig_submit(3);
    ck_assert_uint_eq(zk_rig_totals().failures, 1);
}

typedef struct {
    zk_rig_step step;
    const char *line, *cause;
} fault;

static const fault bad_lines[] = {
    {ZK_AT_SUBSCRIBE, "HTTP/1.1 400 Bad Request\r", "bad line 'HTTP/1.1 400 Bad Request'"},
    {ZK_AT_SUBSCRIBE, NOTIFY, "mining.notify out of order: expected the reply to mining.subscribe"},
    {ZK_AT_SUBSCRIBE, SET_TARGET("1"), "mining.set_target out of order"},
    {ZK_AT_SUBSCRIBE, AUTHORIZED, "a reply to request 2 out of order"},
    {ZK_AT_SUBSCRIBE, REFUSAL("20", "Parse error", "null"),
     "a reply to request null with the error Parse error"},
    {ZK_AT_SUBSCRIBE, REFUSAL("20", "Too old", "1"), "it refused mining.subscribe (Too old)"},
    {ZK_AT_SUBSCRIBE, RESULT("true", "1"), "\"result\" has the type boolean: expected an array of 3"},
    {ZK_AT_SUBSCRIBE, RESULT("[null,null,'" POOL "q']", "1"), "the address has 64 characters"},
    {ZK_AT_AUTHORIZE, RESULT("false", "2"), "it refused the login (false)"},
    {ZK_AT_AUTHORIZE, REFUSAL("24", "Banned\\n", "2"), "it refused the login (Banned\\n)"},
    {ZK_AT_AUTHORIZE, SUBSCRIBED, "request 1 out of order: expected the reply to mining.authorize"},
    {ZK_AT_FIRST_JOB, AUTHORIZED, "request 2 out of order: expected a target or a job"},
    {ZK_AT_WORK, "", "an empty line"},
    {ZK_AT_WORK, "{'jsonrpc':'2.0'", "found the end of the text"},
    {ZK_AT_WORK, SUBSCRIBE, "mining.subscribe out of order"},
    {ZK_AT_WORK, RESULT("true", "3"), "a reply to request 3 out of order"},
    {ZK_AT_WORK, RESULT("true", "'3'"), "a reply to request \"3\" out of order"},
    {ZK_AT_WORK, RESULT("'ok'", "3"), "with the result \"ok\": expected true or an error"},
    {ZK_AT_WORK, "{'result':true,'error':null,'id':3}", "both a result and an error"},
    {ZK_AT_WORK, SET_TARGET("'512'"), "bad mining.set_target: the target \"512\" is a string"},
    {ZK_AT_WORK, SET_TARGET("18446744073709551616"), "the target is too large"},
    {ZK_AT_WORK, NOTIFICATION("notify", "'a','" JOB_ID BLOCK_HASH "00100000',null,true"),
     "the degree is 4096"},
};

START_TEST(a_bad_line_is_named_and_the_link_renewed)
{
    zk_rig_play(bad_lines[_i].step);
    zk_peer_say(pool, "%s", bad_lines[_i].line);
    zk_peer_expect_hang_up(pool);
    expect_recovery(bad_lines[_i].cause);
}
END_TEST

static const fault closes[] = {
    {ZK_AT_SUBSCRIBE, "", "closed the connection without answering mining.subscribe"},
    {ZK_AT_AUTHORIZE, "", "it wants a bare Aleo address"},
    {ZK_AT_FIRST_JOB, "", "it closed the connection; trying again"},
    {ZK_AT_WORK, "", "it closed the connection; trying again"},
    {ZK_AT_WORK, "{\"json", "ended in the middle of the line '{\"json'"},
};

START_TEST(a_close_is_explained_by_its_moment)
{
    zk_rig_play(closes[_i].step);
    zk_peer_send(pool, closes[_i].line, strlen(closes[_i].line));
    zk_peer_close(pool);
    expect_recovery(closes[_i].cause);
}
END_TEST

START_TEST(a_long_line_is_refused_with_or_without_its_end)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_say(pool, "%-*s", _i ? 64 * ZK_STRATUM_MAX_LINE : ZK_STRATUM_MAX_LINE + 1, SET_TARGET("7"));
    expect_recovery("...' is too long: expected at most 65536 bytes");
}
END_TEST

START_TEST(a_job_needs_an_address_from_somewhere)
{
    zk_rig_play(ZK_AT_SUBSCRIBE);
    zk_peer_say(pool, RESULT("[null,null,null]", "1") "\n" NOTIFY);
    expect_recovery("a job with no address to mine for");
}
END_TEST

START_TEST(a_second_answer_is_not_credited)
{
    zk_rig_play(ZK_AT_WORK);
    zk_rig_submit(3);
    zk_peer_say(pool, RESULT("true", "3") "\n" RESULT("true", "3"));
    expect_recovery("a reply to request 3 out of order");
    ck_assert_uint_eq(zk_rig_totals().accepted, 1);
}
END_TEST

/* Plays ahead of the client, so that it finds each line waiting however short its time-outs are. */
static void answer_in_advance(const char *lines)
{
    ck_assert_int_eq(listen(zk_rig.listener, 16), 0);
    zk_rig_start();
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    zk_peer_accept(pool, zk_rig.listener);
    zk_peer_say(pool, "%s", lines);
}

START_TEST(each_wait_has_its_deadline)
{
    zk_client_settings *settings = &zk_rig.settings;
    const struct {
        double *seconds;
        const char *lines, *cause;
    } waits[] = {
        {&settings->reply_seconds, NOTIFICATION("other", ""), "no reply to mining.subscribe in 0.05 s"},
        {&settings->reply_seconds, SUBSCRIBED, "no reply to mining.authorize in 0.05 s"},
        {&settings->job_seconds, SUBSCRIBED "\n" AUTHORIZED "\n" SET_TARGET("1"), "no job in 0.05 s"},
        {&settings->job_seconds, SUBSCRIBED "\n" AUTHORIZED "\n" NOTIFY, "no target in 0.05 s"},
        {&settings->reply_seconds, SUBSCRIBED "\n" AUTHORIZED "\n" SET_TARGET("1") "\n" NOTIFY,
         "no reply to a share in 0.05 s"},
        {&settings->silence_seconds, SUBSCRIBED "\n" AUTHORIZED "\n" SET_TARGET("1") "\n" NOTIFY,
         "no message in 0.05 s"},
    };
    *waits[_i].seconds = 0.05;
    answer_in_advance(waits[_i].lines);
    zk_loop_await_log(waits[_i].cause);
    while (zk_peer_hear(pool)) continue;
    zk_peer_close(pool);
    zk_peer_accept(pool, zk_rig.listener);
}
END_TEST

START_TEST(a_repeated_job_keeps_the_link_alive)
{
    zk_rig.settings.silence_seconds = 1;
    zk_rig_play(ZK_AT_WORK);
    for (double end = zk_now() + 1.5; zk_now() < end; zk_loop_run_for(0)) zk_peer_say(pool, NOTIFY);
    ck_assert_uint_eq(zk_rig_totals().failures, 0);
}
END_TEST

START_TEST(a_share_found_in_an_outage_is_sent_if_still_current)
{
    zk_rig_play(ZK_AT_WORK);
    zk_peer_close(pool);
    zk_rig_await_events("up target=512 job=288 down ");
    zk_aleo_share outdated = zk_rig.share;
    outdated.challenge.block_hash[0] ^= 1;
    zk_client_submit(zk_rig.client, &outdated, 0);
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);

    zk_rig_play(ZK_AT_WORK);
    zk_peer_expect(pool, SUBMIT("3"));
    zk_rig_await_events("up target=512 job=288 down up target=512 job=288 ");
    ck_assert_uint_eq(zk_rig_totals().withheld, 1);
}
END_TEST

typedef struct {
    double seconds[64];
    size_t count;
} pause_list;

static void collect_pause(void *context, zk_log_level level, const char *line)
{
    (void)level;
    pause_list *pauses = context;
    const char *figure = strstr(line, "trying again in ");
    if (figure && pauses->count < ZK_COUNT_OF(pauses->seconds))
        pauses->seconds[pauses->count++] = strtod(figure + strlen("trying again in "), NULL);
}

START_TEST(backs_off_with_jitter_up_to_a_limit)
{
    static pause_list pauses;
    zk_rig.settings.max_retry_seconds = 0.016;
    zk_log_set_sink(collect_pause, &pauses, ZK_LOG_WARNING);
    double began = zk_now();
    zk_rig_start();
    ZK_AWAIT(pauses.count >= 16);

    double limit = 0.002;
    double total = 0;
    bool varies = false;
    for (size_t i = 0; i < 15; i++) {
        ck_assert(pauses.seconds[i] >= limit / 2 && pauses.seconds[i] <= limit);
        varies |= i > 3 && pauses.seconds[i] != pauses.seconds[3];
        total += pauses.seconds[i];
        if (i < 3) limit *= 2;
    }
    ck_assert(varies);
    ck_assert_double_gt(zk_now() - began, total / 2);
}
END_TEST

START_TEST(only_a_useful_link_resets_the_backoff)
{
    static pause_list pauses;
    zk_log_set_sink(collect_pause, &pauses, ZK_LOG_WARNING);
    for (size_t link = 0; link < 5; link++) {
        zk_rig_play(ZK_AT_FIRST_JOB);
        zk_peer_say(pool, SET_TARGET("512") "\n" NOTIFY);
        zk_rig_submit(3);
        zk_peer_say(pool, link < 4 ? REFUSAL("20", "Invalid proof", "3") : RESULT("true", "3"));
        zk_peer_close(pool);
        ZK_AWAIT(pauses.count > link);
    }
    ck_assert_double_ge(pauses.seconds[3], 0.008);
    ck_assert_double_le(pauses.seconds[4], 0.002);
}
END_TEST

START_TEST(writing_to_a_closed_pool_raises_no_sigpipe)
{
    signal(SIGPIPE, SIG_DFL);
    zk_rig_play(ZK_AT_WORK);
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    ck_assert(action.sa_handler == SIG_IGN);
    for (int i = 0; i < 100; i++) zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    zk_peer_expect(pool, SUBMIT("3"));
    zk_peer_close(pool);
    zk_loop_await_log("it closed the connection");
    ck_assert_uint_eq(zk_rig_totals().unanswered, 100);
}
END_TEST

START_TEST(waits_for_a_pool_that_is_not_yet_running)
{
    zk_rig_start();
    zk_loop_await_log("cannot connect (127.0.0.1: Connection refused)");
    zk_rig_play(ZK_AT_WORK);
    zk_rig_await_events("up target=512 job=288 ");
}
END_TEST

START_TEST(reports_a_name_that_cannot_be_looked_up)
{
    /* A label over 63 bytes does not fit a DNS query, so none is sent. */
    memset(zk_rig.settings.pools[0].endpoint.host, 'x', 70);
    zk_rig_start();
    zk_loop_await_log("cannot look up its name");
}
END_TEST

TCase *zk_client_fault_tests(void)
{
    TCase *tests = zk_rig_case("faults");
    tcase_add_loop_test(tests, a_bad_line_is_named_and_the_link_renewed, 0, ZK_COUNT_OF(bad_lines));
    tcase_add_loop_test(tests, a_close_is_explained_by_its_moment, 0, ZK_COUNT_OF(closes));
    tcase_add_loop_test(tests, a_long_line_is_refused_with_or_without_its_end, 0, 2);
    tcase_add_test(tests, a_job_needs_an_address_from_somewhere);
    tcase_add_test(tests, a_second_answer_is_not_credited);
    tcase_add_loop_test(tests, each_wait_has_its_deadline, 0, 6);
    tcase_add_test(tests, a_repeated_job_keeps_the_link_alive);
    tcase_add_test(tests, a_share_found_in_an_outage_is_sent_if_still_current);
    tcase_add_test(tests, backs_off_with_jitter_up_to_a_limit);
    tcase_add_test(tests, only_a_useful_link_resets_the_backoff);
    tcase_add_test(tests, writing_to_a_closed_pool_raises_no_sigpipe);
    tcase_add_test(tests, waits_for_a_pool_that_is_not_yet_running);
    tcase_add_test(tests, reports_a_name_that_cannot_be_looked_up);
    return tests;
}
