/* zkrig doctor on the CPU, with scripted pools and with zkrig's own. */
#include <signal.h>
#include <string.h>

#include "core/sys/threads.h"
#include "tests/links/scene.h"
/* After it, since the field headers use the name WORDS for a while. */
#include "tests/doctor/visit.h"

#define DOCTOR "doctor", "--cpu-only", ZK_SMALL_PUZZLE
#define WORKER_TOKEN "worker-0123456789abcdef"
#define CLIENT_TOKEN "client-0123456789abcdef"

static zk_process doctor;
static zk_stand_in *const pools = zk_scene.pools;

static void visit(const char *const *arguments, int code)
{
    zk_process_start(&doctor, arguments);
    while (!zk_process_has_ended(&doctor, 0)) zk_loop_run_for(0.01);
    zk_process_finish(&doctor, code);
}

START_TEST(a_healthy_rig_passes_and_does_no_work)
{
    zk_fingerprint pin;
    zk_stand_in_secure(&pools[1], &pin, 3600);
    char text[1024];
    snprintf(text, sizeof text, "pools:\n- url: %s\n  user: " MINER "\n- url: %s\n  tls-fingerprint: '%s'\n",
             zk_url_format(&pools[0].endpoint).text, zk_url_format(&pools[1].endpoint).text,
             zk_fingerprint_format(&pin).text);
    visit(WORDS(DOCTOR, "-c", zk_test_write_text(zk_test_temp_dir(), "rig.yaml", text)), 0);
    zk_expect_finding(&doctor, "ok       cpu", "it gives the known answers", NULL);
    zk_expect_finding(&doctor, "ok       pool1", "at 127.0.0.1: plain TCP", NULL);
    zk_expect_finding(&doctor, "ok       pool2", "TLSv1.3, pinned", NULL);
    ck_assert(pools[0].callers == 1 && pools[1].callers == 1 && pools[0].shares == 0);
    ck_assert_str_eq(doctor.log, "");
}
END_TEST

START_TEST(every_pool_is_tried_whatever_becomes_of_the_others)
{
    zk_fingerprint seen[2];
    zk_stand_in_close(&pools[0]);
    const zk_url_text without_tls = zk_url_format(&pools[1].endpoint);
    zk_stand_in_secure(&pools[1], &seen[0], 3600);
    zk_stand_in_secure(&pools[2], &seen[1], 3600);
    pools[3].has_no_work = true;
    const zk_url_text closed = zk_url_format(&pools[0].endpoint),
                      stranger = zk_url_format(&pools[2].endpoint), idle = zk_url_format(&pools[3].endpoint);
    visit(WORDS(DOCTOR, "-u", "rig", "-o", closed.text, "-o", without_tls.text, "-o", stranger.text, "-o",
                idle.text, "--job-seconds", "0.1"),
          1);
    zk_expect_finding(&doctor, "FAILED   pool1", "Connection refused", "that the pool is running");
    zk_expect_finding(&doctor, "FAILED   pool2", without_tls.text, "use stratum+ssl://");
    zk_expect_finding(&doctor, "FAILED   pool3", "not trusted", zk_fingerprint_format(&seen[1]).text);
    zk_expect_finding(&doctor, "FAILED   pool4", "no job in 0.1 s", "ask the pool whether it has work");
    ZK_ASSERT_CONTAINS(doctor.out, "\nFailures: 4. ");
}
END_TEST

START_TEST(settings_that_defeat_their_purpose_are_named)
{
    zk_fingerprint seen;
    zk_stand_in_secure(&pools[0], &seen, 3600);
    const zk_url_text url = zk_url_format(&pools[0].endpoint);
    char too_many[16];
    snprintf(too_many, sizeof too_many, "%u", zk_threads_available() + 1);
    visit(WORDS(DOCTOR, "-u", "rig", "-o", url.text, "--no-strict-ssl", "--algo", "groth16", "-t", too_many),
          1);
    zk_expect_finding(&doctor, "warning  pool1", "--no-strict-ssl", zk_fingerprint_format(&seen).text);
    zk_expect_finding(&doctor, "FAILED   pool1", "only puzzles", "leave out --algo");
    zk_expect_finding(&doctor, "warning  cpu", "--threads is ", "leave out --threads");
}
END_TEST

START_TEST(too_little_memory_is_a_failure_and_no_pool_a_warning)
{
    visit(WORDS("doctor", "--cpu-only", "--max-memory", "20M"), 1);
    zk_expect_finding(&doctor, "FAILED ", "--max-memory", "memory");
    zk_expect_finding(&doctor, "warning  pools", "none is set", "-o URL");
}
END_TEST

START_TEST(the_token_is_tried_at_the_port_for_downloads)
{
    static zk_process pool;
    zk_process_start(&pool,
                     WORDS("pool", "--data", zk_test_temp_dir(), "--listen", "0", "--puzzle",
                           "--worker-token", WORKER_TOKEN, "--client-token", CLIENT_TOKEN, ZK_SMALL_PUZZLE));
    while (!strstr(pool.out, "Status page"))
        ck_assert_msg(!zk_process_has_ended(&pool, 0.01), "%s", pool.log);
    char url[64];
    ck_assert_int_eq(sscanf(strstr(pool.out, " -o "), " -o %63s", url), 1);
    const char *address = MINER;
    visit(WORDS(DOCTOR, "-o", url, "-u", "rig", "-p", WORKER_TOKEN, "-o", url, "-u", "rig", "-p",
                CLIENT_TOKEN, "-o", url, "-u", address, "--rig-id", "7"),
          1);
    zk_process_stop(&pool, SIGTERM);
    zk_expect_finding(&doctor, "ok       pool1", "has proof jobs and puzzles", NULL);
    zk_expect_finding(&doctor, "ok       pool1", "lets this rig in", NULL);
    zk_expect_finding(&doctor, "FAILED   pool2", "refused the login", "worker token");
    zk_expect_finding(&doctor, "ok       pool3", "it took the login", NULL);
    zk_expect_finding(&doctor, "FAILED   pool3", "denies access", "--algo aleo");
    ck_assert(!strstr(doctor.out, WORKER_TOKEN) && !strstr(doctor.out, CLIENT_TOKEN));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_scene_case("pools");
    tcase_add_test(tests, a_healthy_rig_passes_and_does_no_work);
    tcase_add_test(tests, every_pool_is_tried_whatever_becomes_of_the_others);
    tcase_add_test(tests, settings_that_defeat_their_purpose_are_named);
    tcase_add_test(tests, too_little_memory_is_a_failure_and_no_pool_a_warning);
    tcase_add_test(tests, the_token_is_tried_at_the_port_for_downloads);
    Suite *suite = suite_create("doctor_pools");
    suite_add_tcase(suite, tests);
    return suite;
}
