/* Wrong settings, damaged files and bad pools, through the program itself. */
#include <signal.h>
#include <stdio.h>

#include "tests/worker/listener.h"
#include "tests/worker/process.h"

#define PRACTICE "--practice-setup", "--degree", "15", "--threads", "1"
#define POWERS_FILE "powers-of-beta-15.usrs"
#define POWERS_BYTES 3145736

static zk_process zkrig;

static void assert_error(const char *text)
{
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "error: "), text);
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the address is pasted into an argument */
static const struct {
    const char *flag, *value, *message;
} wrong_flags[] = {
    {"-u", MISTYPED_ADDRESS, "--user: the address fails its checksum"},
    {"-u", ADDRESS "q.rig7", "64 characters"},
    {"-u", "aleo1abc", "expected 63"},
    {"--tls-fingerprint", "abc", "--tls-fingerprint: "},
    {"--tls-fingerprint", "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
     "stratum+ssl://"},
    {"--key-cache-size", "5", "--key-cache-size: "},
    {"--treads", "2", "did you mean --threads?"},
    {"--threads", "two", "--threads: found \"two\""},
    {"--devices", "63", "GPU 63"},
    {"--cpu-tier", "avx", "--cpu-tier: "},
    {"--max-memory", "lots", "--max-memory: "},
    {"--streams", "1000", "--streams: "},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

START_TEST(a_wrong_flag_connects_nowhere)
{
    zk_listener peer = zk_listener_open();
    zk_process_run(&zkrig,
                   WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs-url", peer.http_url,
                         wrong_flags[_i].flag, wrong_flags[_i].value),
                   2);
    assert_error(wrong_flags[_i].message);
    ck_assert(!zk_listener_was_called(&peer));
}
END_TEST

START_TEST(a_misspelt_key_connects_nowhere)
{
    zk_listener peer = zk_listener_open();
    const char *config = zk_test_write_text(zk_test_temp_dir(), "rig.yaml", "threads: 1\nprint-tim: 5\n");
    zk_process_run(&zkrig,
                   WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs-url", peer.http_url, "-c", config),
                   2);
    assert_error("rig.yaml:2: unknown key \"print-tim\": did you mean print-time?");
    ck_assert(!zk_listener_was_called(&peer));
}
END_TEST

/* Also shows that the listener would have noticed. */
START_TEST(only_the_real_run_connects)
{
    zk_listener peer = zk_listener_open();
    zk_process_run(&zkrig,
                   WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "-p", SECRET, "--srs-url", peer.http_url,
                         "--dry-run"),
                   0);
    ZK_ASSERT_CONTAINS(zkrig.out, peer.endpoint);
    ck_assert(!strstr(zkrig.out, SECRET) && !zk_listener_was_called(&peer));

    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE));
    while (!zk_listener_was_called(&peer)) ck_assert(!zk_process_has_ended(&zkrig, 0.01));
    zk_process_stop(&zkrig, SIGTERM);
    ck_assert(zk_listener_was_called(&peer));
}
END_TEST

static const struct {
    size_t bytes;
    const char *message;
} damaged_files[] = {{1000, "1000 bytes"}, {POWERS_BYTES, "SHA-256"}, {POWERS_BYTES + 1, "too long"}};

START_TEST(a_damaged_setup_file_is_named)
{
    static const char zeros[POWERS_BYTES + 1];
    zk_listener peer = zk_listener_open();
    const char *folder = zk_test_temp_dir();
    zk_test_write_file(folder, POWERS_FILE, zeros, damaged_files[_i].bytes);
    zk_process_run(
        &zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs", folder, "--srs-url", peer.http_url),
        1);
    assert_error(POWERS_FILE);
    assert_error(damaged_files[_i].message);
    ck_assert(!zk_listener_was_called(&peer));
}
END_TEST

START_TEST(a_mirror_without_the_setup_is_named)
{
    zk_listener peer = zk_listener_open(), mirror = zk_listener_open();
    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, "--srs-url", mirror.http_url));
    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    zk_listener_accept(&mirror);
    zk_listener_expect(&mirror, "GET /" POWERS_FILE);
    zk_listener_send(&mirror, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
    zk_process_finish(&zkrig, 1);
    assert_error("404");
    assert_error(mirror.endpoint);
}
END_TEST

START_TEST(a_port_in_use_is_named)
{
    zk_listener holder = zk_listener_open();
    zk_process_run(&zkrig, WORDS("pool", "--puzzle", "--listen", holder.endpoint, PRACTICE), 1);
    assert_error(holder.endpoint);
    assert_error("in use");
}
END_TEST

static char endless_line[70000];

static const struct {
    bool after_login;
    const char *text, *message;
} garbage[] = {
    {false, "HTTP/1.1 400 Bad Request\r\n\r\n", "expected a JSON object"},
    {true, "\033[2J\xff\xfe\n", "\\x1b[2J"},
    {true, "{\"jsonrpc\":\"2.0\",\"method\":\"mining.set_target\",\"params\":[-1]}\n", "target"},
    {true, endless_line, "too long"},
    {false, "{\"jsonrpc\":\"2.0\",\"result\":true,\"id\":77}\n", "out of order"},
};

START_TEST(garbage_from_the_pool_is_named_and_survived)
{
    memset(endless_line, 'x', sizeof endless_line - 1);
    zk_listener peer = zk_listener_open();
    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE));
    if (garbage[_i].after_login)
        zk_listener_log_in(&peer);
    else
        zk_listener_accept(&peer);
    zk_listener_send(&peer, garbage[_i].text);
    ZK_ASSERT_CONTAINS(zk_process_await(&zkrig, "warning: pool ", 1), garbage[_i].message);

    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    zk_listener_reject_share(&peer);
    zk_process_stop(&zkrig, SIGTERM);
    ck_assert(!strchr(zkrig.log, '\033'));
}
END_TEST

START_TEST(rejected_shares_get_a_hint)
{
    zk_listener peer = zk_listener_open();
    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE));
    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    for (int share = 0; share < 3; share++) zk_listener_reject_share(&peer);
    zk_process_await(&zkrig, "it may have another setup: this worker has the practice one", 1);
    zk_process_stop(&zkrig, SIGTERM);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "attempts/s ("), " 0 accepted, 0 stale, 3 rejected");
}
END_TEST

START_TEST(a_job_too_large_for_the_setup_is_explained)
{
    zk_listener peer = zk_listener_open();
    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE, "--degree", "7"));
    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    zk_process_await(&zkrig, "raise --degree", 1);
    zk_process_stop(&zkrig, SIGTERM);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "attempts/s ("), "| idle: cannot mine the job of ");
}
END_TEST

START_TEST(losing_every_device_is_a_failure)
{
    zk_listener peer = zk_listener_open();
    zk_process_start(&zkrig, WORDS("run", "-o", peer.endpoint, "-u", ADDRESS, PRACTICE, "--batch", "2048",
                                   "--watchdog", "0.001", "--restarts", "0"));
    zk_listener_log_in(&peer);
    zk_listener_send_job(&peer);
    zk_process_finish(&zkrig, 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "| idle: every device has failed\n");
    assert_error("every device has failed: ");
    assert_error("watchdog");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("faults");
    TCase *tests = tcase_create("settings and files");
    tcase_add_loop_test(tests, a_wrong_flag_connects_nowhere, 0, ZK_COUNT_OF(wrong_flags));
    tcase_add_test(tests, a_misspelt_key_connects_nowhere);
    tcase_add_test(tests, only_the_real_run_connects);
    tcase_add_loop_test(tests, a_damaged_setup_file_is_named, 0, ZK_COUNT_OF(damaged_files));
    tcase_add_test(tests, a_mirror_without_the_setup_is_named);
    tcase_add_test(tests, a_port_in_use_is_named);
    suite_add_tcase(suite, tests);
    tests = tcase_create("pools and devices");
    tcase_add_loop_test(tests, garbage_from_the_pool_is_named_and_survived, 0, ZK_COUNT_OF(garbage));
    tcase_add_test(tests, rejected_shares_get_a_hint);
    tcase_add_test(tests, a_job_too_large_for_the_setup_is_explained);
    tcase_add_test(tests, losing_every_device_is_a_failure);
    suite_add_tcase(suite, tests);
    return suite;
}
