/* zkrig run and zkrig pool as separate processes, and how signals end them. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/worker/listener.h"
#include "tests/worker/process.h"

#define PRACTICE "--practice-setup", "--degree", "15", "--threads", "1"
#define SHARE_NEWS " so far)"
#define WORKER_STATUS " attempts/s ("
#define POOL_STATUS "| workers: "

static zk_process pool, worker;
static char endpoint[32];

static void start_pool(const char *const *arguments)
{
    zk_process_start(&pool, arguments);
    const char *at = zk_process_await(&pool, "listening on ", 1);
    snprintf(endpoint, sizeof endpoint, "%.*s", (int)strcspn(at, "\n"), at);
}

static void await_new_shares(size_t count)
{
    zk_process_await(&worker, SHARE_NEWS, zk_process_count(&worker, SHARE_NEWS) + count);
}

START_TEST(worker_and_pool_agree_on_the_shares)
{
    start_pool(WORDS("pool", "--puzzle", "--listen", "0", "--target", "8", "--address", ADDRESS, PRACTICE));
    zk_process_start(&worker, WORDS("run", "-o", endpoint, "-u", ADDRESS, "-p", SECRET, "--verbose",
                                    "--print-time", "0.2", PRACTICE));
    await_new_shares(3);
    zk_process_await(&worker, WORKER_STATUS, 2);
    zk_process_stop(&worker, SIGINT);
    zk_process_stop(&pool, SIGTERM);

    const char *ours = zk_process_last_line(&worker, WORKER_STATUS);
    const char *theirs = zk_process_last_line(&pool, POOL_STATUS);
    ZK_ASSERT_CONTAINS(ours, " accepted, 0 stale, 0 rejected, 0 failed our check");
    ZK_ASSERT_CONTAINS(ours, "| target 8 |");
    ZK_ASSERT_CONTAINS(ours, "| practice setup");
    ZK_ASSERT_CONTAINS(theirs, " accepted, 0 stale, 0 duplicate, 0 weak, 0 invalid");
    ZK_ASSERT_CONTAINS(theirs, "| practice setup\n");
    double accepted = zk_number_before(ours, " accepted"), unanswered = zk_number_before(ours, " dropped");
    ck_assert_double_ge(accepted, 3);
    ck_assert_double_ge(zk_number_before(theirs, " accepted"), accepted);
    ck_assert_double_le(zk_number_before(theirs, " accepted"), accepted + unanswered);
    ck_assert_double_gt(zk_number_before(ours, WORKER_STATUS), 0);
    ck_assert(!strstr(worker.log, SECRET) && !strstr(pool.log, SECRET));
    ck_assert(!worker.out[0] && !pool.out[0]);
}
END_TEST

START_TEST(the_worker_outlasts_a_restart_of_the_pool)
{
    start_pool(WORDS("pool", "--puzzle", "--listen", "0", "--target", "8", PRACTICE));
    zk_process_start(&worker, WORDS("run", "-o", endpoint, "-u", ADDRESS, "--print-time", "0.2", PRACTICE));
    await_new_shares(1);
    zk_process_stop(&pool, SIGINT);
    zk_process_await(&worker, "| idle: no link to 127.0.0.1:", 1);

    start_pool(WORDS("pool", "--puzzle", "--listen", endpoint, "--target", "5", PRACTICE));
    zk_process_await(&worker, "| target 5 |", 1);
    await_new_shares(2);
    zk_process_stop(&worker, SIGTERM);
    zk_process_stop(&pool, SIGTERM);
    ck_assert(!strstr(zk_process_last_line(&worker, WORKER_STATUS), "idle"));
    ck_assert_double_ge(zk_number_before(zk_process_last_line(&pool, POOL_STATUS), " accepted"), 2);
}
END_TEST

START_TEST(the_worker_follows_the_epochs_of_a_config_file)
{
    const char *config =
        zk_test_write_text(zk_test_temp_dir(), "pool.yaml", "puzzle: true\nlisten: 0\nepoch-seconds: 1\n");
    start_pool(WORDS("pool", "-c", config, PRACTICE));
    zk_process_start(&worker, WORDS("run", "-o", endpoint, "-u", ADDRESS, PRACTICE));
    zk_process_await(&worker, ": mining the direct way", 3);
    zk_process_stop(&worker, SIGTERM);
    zk_process_stop(&pool, SIGTERM);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&pool, POOL_STATUS), " 0 invalid");
}
END_TEST

START_TEST(the_target_varies_unless_it_is_fixed)
{
    start_pool(WORDS("pool", "--puzzle", "--listen", "0", "--share-seconds", "0.001", PRACTICE));
    zk_process_start(&worker, WORDS("run", "-o", endpoint, "-u", ADDRESS, PRACTICE));
    unsigned long first = strtoul(zk_process_await(&worker, ": target ", 1), NULL, 10);
    ck_assert_uint_lt(strtoul(zk_process_await(&worker, ": target ", 2), NULL, 10), first);
    await_new_shares(1);
    zk_process_stop(&worker, SIGTERM);
    zk_process_stop(&pool, SIGTERM);
}
END_TEST

START_TEST(the_worker_needs_no_terminal)
{
    zk_listener peer = zk_listener_open();
    zk_process_start_unheard(&worker,
                             WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "-p", SECRET, PRACTICE));
    ZK_ASSERT_CONTAINS(zk_listener_log_in(&peer), "[\"" ADDRESS "\",\"" SECRET "\"]");
    zk_listener_send_job(&peer);
    zk_listener_expect(&peer, "mining.submit");
    zk_process_stop(&worker, SIGTERM);
}
END_TEST

START_TEST(a_signal_stops_a_worker_that_has_no_job)
{
    zk_listener peer = zk_listener_open();
    zk_process_start(&worker,
                     WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--print-time", "0.1", PRACTICE));
    zk_process_await(&worker, "| idle: connecting to 127.0.0.1:", 1);
    zk_listener_log_in(&peer);
    zk_process_await(&worker, "| idle: waiting for a job from 127.0.0.1:", 1);
    zk_process_stop(&worker, SIGINT);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&worker, WORKER_STATUS), "] 0.0 attempts/s");
}
END_TEST

START_TEST(a_signal_stops_a_stalled_download)
{
    zk_listener peer = zk_listener_open(), mirror = zk_listener_open();
    zk_process_start(&worker, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs-url", mirror.http_url));
    zk_listener_log_in(&peer);
    zk_process_await(&worker, ": logged in", 1);
    ck_assert(!zk_listener_was_called(&mirror));
    zk_listener_send_job(&peer);
    zk_listener_accept(&mirror);
    zk_listener_expect(&mirror, "GET /");
    zk_process_stop(&worker, SIGINT);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&worker, WORKER_STATUS), "idle: stopped while getting the setup");
    ck_assert(!strstr(worker.log, "error"));

    zk_process_start(&pool, WORDS("pool", "--puzzle", "--listen", "0", "--srs-url", mirror.http_url));
    zk_listener_accept(&mirror);
    zk_process_stop(&pool, SIGTERM);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&pool, POOL_STATUS), "0 accepted");
}
END_TEST

/* Opening a pipe that nobody writes to never returns, like a read from a lost file server. */
START_TEST(a_signal_stops_a_read_that_hangs)
{
    zk_listener peer = zk_listener_open();
    const char *folder = zk_test_temp_dir();
    ck_assert_int_eq(mkfifo(zk_test_path(folder, "powers-of-beta-15.usrs"), 0600), 0);
    ck_assert_int_eq(mkfifo(zk_test_path(folder, "beta-h.usrs"), 0600), 0);
    zk_process_start(&worker, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs", folder));
    zk_process_await(&worker, "using the CPU", 1);
    zk_process_stop(&worker, SIGTERM);
    ZK_ASSERT_CONTAINS(worker.log, "stopped while getting the setup");
}
END_TEST

/* After the first signal, the worker waits for an answer to its share that never comes. */
START_TEST(a_second_signal_does_not_wait)
{
    zk_listener peer = zk_listener_open();
    zk_process_start(&worker, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE));
    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    zk_listener_expect(&peer, "mining.submit");
    do {
        kill(worker.pid, SIGTERM);
    } while (!zk_process_has_ended(&worker, 0.1));
    zk_process_finish(&worker, 128 + SIGTERM);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("mining");
    TCase *tests = tcase_create("with a pool");
    tcase_add_test(tests, worker_and_pool_agree_on_the_shares);
    tcase_add_test(tests, the_worker_outlasts_a_restart_of_the_pool);
    tcase_add_test(tests, the_worker_follows_the_epochs_of_a_config_file);
    tcase_add_test(tests, the_target_varies_unless_it_is_fixed);
    tcase_add_test(tests, the_worker_needs_no_terminal);
    suite_add_tcase(suite, tests);
    tests = tcase_create("signals");
    tcase_add_test(tests, a_signal_stops_a_worker_that_has_no_job);
    tcase_add_test(tests, a_signal_stops_a_stalled_download);
    tcase_add_test(tests, a_signal_stops_a_read_that_hangs);
    tcase_add_test(tests, a_second_signal_does_not_wait);
    suite_add_tcase(suite, tests);
    return suite;
}
