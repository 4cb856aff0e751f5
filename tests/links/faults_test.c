/* One pool, and all that the network and a port's owner can do to a link. */
#include <dirent.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "tests/links/scene.h"

static zk_client_settings *const settings = &zk_scene.settings;
static zk_upstream *const entry = &zk_scene.settings.pools[0];
static zk_stand_in *const pool = &zk_scene.pools[0];

/* What the client is left with after each number of lines: subscribe and its reply, authorize and its reply,
 * the target, the job, a share and its reply. */
static const struct {
    const char *closed, *swallowed;
} steps[] = {
    {"without answering mining.subscribe", "no reply to mining.subscribe in 0.2 s"},
    {"without answering mining.subscribe", "no reply to mining.subscribe in 0.2 s"},
    {"at mining.authorize", "no reply to mining.authorize in 0.2 s"},
    {"at mining.authorize", "no reply to mining.authorize in 0.2 s"},
    {"it closed the connection;", "no job in 0.2 s"},
    {"it closed the connection;", "no job in 0.2 s"},
    {"it closed the connection;", "no reply to a share in 0.2 s"},
    {"it closed the connection;", "no reply to a share in 0.2 s"},
    {"it closed the connection;", "no reply to a share in 0.2 s"},
};

START_TEST(shares_resume_after_each_fault_at_each_step)
{
    const zk_relay_fault fault = (zk_relay_fault)(_i % ZK_RELAY_FAULTS);
    const size_t step = (size_t)_i / ZK_RELAY_FAULTS;
    if (fault == ZK_RELAY_SWALLOWS) settings->reply_seconds = settings->job_seconds = ZK_SOON;
    zk_scene_use_relay(fault, step);
    zk_scene_start();
    const char *cause = fault == ZK_RELAY_SWALLOWS ? steps[step].swallowed : steps[step].closed;
    ZK_AWAIT(zk_scene_mine() && zk_scene.relay.has_struck && zk_test_log_count(cause) > 0);
    zk_scene_earn_at(0);
    ck_assert(fault == ZK_RELAY_SWALLOWS || zk_scene_totals().failures == 1);
}
END_TEST

START_TEST(swallowed_bytes_show_as_silence_when_nothing_is_asked)
{
    settings->silence_seconds = ZK_SOON;
    zk_scene_use_relay(ZK_RELAY_SWALLOWS, 6);
    zk_scene_start();
    zk_loop_await_log("it sent no message in 0.2 s");
    zk_scene_earn_at(0);
}
END_TEST

START_TEST(a_login_with_no_job_is_shown_and_then_given_up)
{
    settings->job_seconds = ZK_SOON;
    pool->has_no_work = true;
    zk_scene_start();
    ZK_AWAIT(zk_scene_status().state == ZK_CLIENT_AWAITING_WORK && zk_scene_totals().failures > 0);
    ZK_ASSERT_CONTAINS(zk_scene_status().cause, "it sent no job in 0.2 s");
    ck_assert_str_eq(zk_scene.events, "");
    pool->has_no_work = false;
    zk_scene_earn_at(0);
    ck_assert_str_eq(zk_scene_status().cause, "");
}
END_TEST

START_TEST(a_job_id_that_is_reused_is_new_work)
{
    zk_scene_earn_at(0);
    ZK_AWAIT(zk_scene_totals().waiting == 0);
    const zk_aleo_share old = zk_scene.share;
    char challenge[] = CHALLENGE;
    challenge[strlen(JOB_ID)] = '0'; /* the epoch too is the same */
    zk_stand_in_say(pool, NOTIFICATION("notify", "'" JOB_ID "','%s',null,false"), challenge);
    ZK_AWAIT(!zk_aleo_challenge_equal(&zk_scene.share.challenge, &old.challenge));

    const size_t shares = pool->shares;
    zk_client_submit(zk_scene.client, &old, 0);
    ZK_AWAIT(zk_scene_totals().withheld == 1);
    ck_assert_uint_eq(pool->shares, shares);
    zk_scene_earn_at(0);
    ck_assert_uint_eq(zk_scene_totals().failures, 0);
}
END_TEST

START_TEST(shares_of_an_outage_wait_and_a_long_one_is_announced)
{
    settings->coast_seconds = ZK_SOON;
    zk_scene_earn_at(0);
    ZK_AWAIT(zk_scene_totals().waiting == 0);
    const uint64_t accepted = zk_scene_totals().accepted;
    zk_stand_in_close(pool);
    ZK_AWAIT(!zk_scene_totals().is_up);
    for (size_t device = 1; device <= 3; device++) zk_client_submit(zk_scene.client, &zk_scene.share, device);
    ZK_AWAIT(strcmp(zk_scene.events, "up down outage ") == 0);

    zk_stand_in_open(pool);
    ZK_AWAIT(zk_scene_totals().accepted == accepted + 3);
    const zk_share_answer *last = &zk_scene.answer;
    ck_assert(last->origin == 3 && last->answer == ZK_ANSWER_ACCEPTED);
    ck_assert(last->target == 512 && last->reached == SHARE_TARGET);
    ck_assert_uint_eq(zk_scene_totals().links, 2);
}
END_TEST

/* Addresses and logins */

START_TEST(a_pool_may_be_on_ipv6)
{
    zk_stand_in_free(pool);
    zk_stand_in_bind(pool, true);
    zk_stand_in_open(pool);
    char url[64];
    snprintf(url, sizeof url, "stratum+tcp://[::1]:%u", pool->endpoint.port);
    ck_assert_int_eq(zk_url_parse(&entry->endpoint, url, NULL), ZK_OK);
    zk_scene_earn_at(0);
    ck_assert_str_eq(zk_scene_status().address, "::1");
}
END_TEST

static const struct {
    const char *user, *rig_id;
    bool has_jobs;
    const char *login;
} logins[] = {
    {MINER, "rig7", false, "[\"" MINER "\","},
    {MINER ".rig7", NULL, false, "[\"" MINER "\","},
    {MINER, "rig7", true, "[\"" MINER ".rig7\","},
    {"farm", "rig7", false, "[\"farm.rig7\","},
};

START_TEST(the_rig_is_named_to_any_pool_that_allows_it)
{
    entry->user = logins[_i].user;
    entry->rig_id = logins[_i].rig_id;
    zk_scene.takes_jobs = true;
    pool->has_jobs = logins[_i].has_jobs;
    zk_scene_start();
    ZK_AWAIT(zk_scene_totals().is_up);
    ZK_ASSERT_CONTAINS(pool->login, logins[_i].login);
}
END_TEST

static size_t count_descriptors(bool (*is_counted)(int fd))
{
    size_t count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *file; (file = readdir(folder));)
        count += !is_counted || is_counted((int)strtol(file->d_name, NULL, 10));
    closedir(folder);
    return count;
}

static bool is_kept_alive(int fd)
{
    int is_on = 0, idle = 0;
    getsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &is_on, &(socklen_t){sizeof(int)});
    getsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &idle, &(socklen_t){sizeof(int)});
    return is_on && idle == 60;
}

START_TEST(keepalives_are_sent_on_request)
{
    entry->keepalive = _i;
    zk_scene_earn_at(0);
    ck_assert_uint_eq(count_descriptors(is_kept_alive), (size_t)_i);
}
END_TEST

/* TLS */

START_TEST(plain_tcp_to_a_tls_port_gives_a_hint)
{
    zk_stand_in_secure(pool, &(zk_fingerprint){0}, 3600);
    zk_scene_start();
    zk_loop_await_log("if this port has TLS, use stratum+ssl://");
}
END_TEST

/* A plain pool may hang up on the handshake, wait for the end of its line, or complain of it. */
START_TEST(tls_to_a_plain_port_gives_a_hint)
{
    entry->endpoint.is_tls = entry->trusts_any = true;
    pool->hangs_up = _i == 0;
    if (_i == 1) settings->connect_seconds = ZK_SOON;
    zk_scene_start();
    if (_i == 2) {
        ZK_AWAIT(pool->link);
        zk_stand_in_say(pool, REFUSAL("20", "Parse error", "null"));
    }
    zk_loop_await_log("if this port has no TLS, use stratum+tcp://");
}
END_TEST

static void expect_refusal(const char *cause, const zk_fingerprint *seen)
{
    entry->endpoint = pool->endpoint;
    zk_scene_start();
    zk_loop_await_log(cause);
    ZK_ASSERT_LOGGED(zk_fingerprint_format(seen).text);
    ck_assert_str_eq(pool->line, "");
}

START_TEST(shares_go_to_a_backup_until_a_bad_certificate_is_replaced)
{
    enum { EXPIRED, STRANGER, NOT_THE_PIN };
    zk_stand_in *renewed = &zk_scene.pools[1];
    zk_fingerprint bad, good;
    const char *own_root = zk_stand_in_secure(pool, &bad, _i == EXPIRED ? -3600 : 3600);
    const char *good_root = zk_stand_in_secure(renewed, &good, 3600);
    setenv("SSL_CERT_FILE", _i == EXPIRED ? own_root : good_root, true);
    if (_i == NOT_THE_PIN) entry->pin = good;
    const char *const causes[] = {"(certificate has expired): check this machine's clock",
                                  "its certificate is not trusted", "is pinned"};
    settings->pools[settings->pool_count++] = settings->pools[2];
    settings->return_seconds = 0.001;
    expect_refusal(causes[_i], &bad);
    zk_scene_earn_at(2);
    if (_i == EXPIRED) return; /* it is its own root, and a running client has read those */

    struct ssl_ctx_st *replaced = pool->tls;
    pool->tls = renewed->tls;
    renewed->tls = replaced;
    zk_scene_earn_at(0);
    const zk_client_status status = zk_scene_status();
    ck_assert_str_eq(status.tls_version, "TLSv1.3");
    ck_assert_mem_eq(&status.fingerprint, &good, sizeof good);
    ck_assert(status.is_pinned == (_i == NOT_THE_PIN));
}
END_TEST

START_TEST(trusting_any_certificate_still_ties_downloads_to_the_one_seen)
{
    zk_fingerprint seen;
    zk_stand_in_secure(pool, &seen, -3600);
    *entry = (zk_upstream){pool->endpoint, "rig", .trusts_any = true};
    zk_scene.takes_jobs = pool->has_jobs = true;
    zk_scene_start();
    ZK_AWAIT(pool->offers == 1);
    ck_assert_mem_eq(&zk_scene.http.pin, &seen, sizeof seen);
}
END_TEST

/* Leaks */

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */
#define HEAP_BYTES __sanitizer_get_current_allocated_bytes()
#else
#define HEAP_BYTES mallinfo2().uordblks /* needs the tunable that CMakeLists.txt sets */
#endif

typedef struct {
    size_t descriptors, heap;
} holdings;

/* Measured once the first pool is back, when no other is being called. */
static holdings hold_after(uint64_t failures)
{
    zk_stand_in_close(pool);
    for (uint64_t seen = 1; seen <= failures; seen++) ZK_AWAIT(zk_scene_totals().failures >= seen);
    zk_stand_in_open(pool);
    zk_scene_earn_at(0);
    ZK_AWAIT(!zk_scene.pools[2].link);
    zk_loop_run_for(0.02);
    return (holdings){count_descriptors(NULL), HEAP_BYTES};
}

/* A refusal, a hang-up, a wrong certificate and a proxy that is none, all at once. */
START_TEST(two_thousand_failures_leave_nothing_behind)
{
    zk_log_set_sink(NULL, NULL, ZK_LOG_ERROR);
    settings->pool_count = ZK_SCENE_POOLS;
    settings->first_retry_seconds = settings->max_retry_seconds = 0.001;
    zk_scene.pools[1].hangs_up = zk_scene.pools[3].hangs_up = true;
    zk_stand_in_secure(&zk_scene.pools[2], &settings->pools[2].pin, 3600);
    settings->pools[2].pin.sha256[0] ^= 1;
    settings->pools[2].endpoint.is_tls = true;
    settings->pools[3].proxy.endpoint = zk_scene.pools[3].endpoint;
    zk_scene_start();

    const size_t failures = zk_test_small() ? 400 : 2000;
    const holdings before = hold_after(100), after = hold_after(100 + failures);
    for (size_t i = 1; i < ZK_SCENE_POOLS; i++) ck_assert_uint_gt(zk_scene.pools[i].callers, 10);
    ZK_AWAIT(count_descriptors(NULL) <=
             before.descriptors); /* a lookup that was given up may still be ending */
    ck_assert_uint_le(after.heap, before.heap + failures * 16); /* less than any allocation for each */
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_scene_case("faults");
    tcase_add_loop_test(tests, shares_resume_after_each_fault_at_each_step, 0,
                        ZK_RELAY_FAULTS * ZK_COUNT_OF(steps));
    tcase_add_test(tests, swallowed_bytes_show_as_silence_when_nothing_is_asked);
    tcase_add_test(tests, a_login_with_no_job_is_shown_and_then_given_up);
    tcase_add_test(tests, a_job_id_that_is_reused_is_new_work);
    tcase_add_test(tests, shares_of_an_outage_wait_and_a_long_one_is_announced);
    tcase_add_test(tests, a_pool_may_be_on_ipv6);
    tcase_add_loop_test(tests, the_rig_is_named_to_any_pool_that_allows_it, 0, ZK_COUNT_OF(logins));
    tcase_add_loop_test(tests, keepalives_are_sent_on_request, 0, 2);
    tcase_add_test(tests, plain_tcp_to_a_tls_port_gives_a_hint);
    tcase_add_loop_test(tests, tls_to_a_plain_port_gives_a_hint, 0, 3);
    tcase_add_loop_test(tests, shares_go_to_a_backup_until_a_bad_certificate_is_replaced, 0, 3);
    tcase_add_test(tests, trusting_any_certificate_still_ties_downloads_to_the_one_seen);
    TCase *leaks = zk_scene_case("leaks");
    tcase_add_test(leaks, two_thousand_failures_leave_nothing_behind);
    Suite *suite = suite_create("links_faults");
    suite_add_tcase(suite, tests);
    suite_add_tcase(suite, leaks);
    return suite;
}
