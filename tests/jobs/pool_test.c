/* zkrig run against zkrig's own pool, with TLS, tokens and a puzzle. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "pool/server/certificate.h"
#include "tests/jobs/circuits.h"
#include "tests/worker/process.h"

#define PRACTICE "--practice-setup", "--degree", "15", "--threads", "1"
#define WORKER_TOKEN "worker-0123456789abcdef"
#define CLIENT_TOKEN "client-0123456789abcdef"

static zk_process pool, worker, client;
static char stratum[64], http[64], fingerprint[2 * ZK_SHA256_BYTES + 1];

static void read_word_after(char *out, size_t size, zk_process *server, const char *label)
{
    while (!strstr(server->out, "Status page"))
        ck_assert_msg(!zk_process_has_ended(server, 0.01), "%s", server->log);
    ZK_ASSERT_CONTAINS(server->out, label);
    const char *word = strstr(server->out, label) + strlen(label);
    snprintf(out, size, "%.*s", (int)strcspn(word, " \n"), word);
}

static void start_pool(void)
{
    zk_error err;
    char *pem;
    ZK_ASSERT_OK(zk_certificate_make(&pem, &err));
    const char *folder = zk_test_temp_dir(), *both = zk_test_write_text(folder, "both.pem", pem);
    free(pem);
    zk_process_start(&pool, WORDS("pool", "--data", zk_test_path(folder, "data"), "--listen", "0", "--puzzle",
                                  "--target", "32", "--tls-cert", both, "--tls-key", both, "--worker-token",
                                  WORKER_TOKEN, "--client-token", CLIENT_TOKEN, PRACTICE));
    read_word_after(stratum, sizeof stratum, &pool, " -o ");
    read_word_after(http, sizeof http, &pool, " --pool ");
    read_word_after(fingerprint, sizeof fingerprint, &pool, " --tls-fingerprint ");
}

static void stop_pool(void)
{
    zk_process_stop(&pool, SIGTERM);
}

static void submit(const zk_test_circuit *circuit, const uint8_t *witness, int code)
{
    const char *folder = zk_test_temp_dir();
    zk_process_run(&client,
                   WORDS("submit", "--pool", http, "--token", CLIENT_TOKEN, "--tls-fingerprint", fingerprint,
                         zk_test_write_file(folder, "a.zkey", circuit->key, circuit->key_bytes),
                         zk_test_write_file(folder, "a.wtns", witness, circuit->witness_bytes),
                         zk_test_path(folder, "proof.json"), zk_test_path(folder, "public.json")),
                   code);
}

START_TEST(a_rig_proves_jobs_and_mines_between_them)
{
    const zk_test_circuit *circuit = zk_test_circuit_at(0);
    zk_process_start(&worker, WORDS("run", "-o", stratum, "-u", "rig07", "-p", WORKER_TOKEN,
                                    "--tls-fingerprint", fingerprint, PRACTICE));
    zk_process_await(&worker, " so far)", 1);
    submit(circuit, circuit->witness, 0);
    submit(circuit, circuit->bad_witness, 1);
    ZK_ASSERT_CONTAINS(client.log, "does not satisfy");
    zk_process_await(&worker, " so far)", zk_process_count(&worker, " so far)") + 2);
    zk_process_stop(&worker, SIGTERM);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&worker, "proofs/min ("),
                       "jobs: 1 accepted, 0 rejected, 1 failed");
    ck_assert(!strstr(worker.log, WORKER_TOKEN));
}
END_TEST

START_TEST(a_rig_proves_for_its_backup_when_the_first_pool_dies)
{
    static zk_process first;
    char address[64];
    zk_process_start(&first, WORDS("pool", "--data", zk_test_temp_dir(), "--listen", "0", "--worker-token",
                                   CLIENT_TOKEN, "--client-token", WORKER_TOKEN, PRACTICE));
    read_word_after(address, sizeof address, &first, " -o ");
    zk_process_start(&worker,
                     WORDS("run", "-u", "rig07", "-o", address, "-p", CLIENT_TOKEN, "-o", stratum, "-p",
                           WORKER_TOKEN, "--tls-fingerprint", fingerprint, "-R", "0.01", PRACTICE));
    zk_process_await(&worker, "working for it, number 1 of 2", 1);
    kill(first.pid, SIGKILL);
    zk_process_finish(&first, 128 + SIGKILL);
    submit(zk_test_circuit_at(0), zk_test_circuit_at(0)->witness, 0);
    zk_process_stop(&worker, SIGTERM);
}
END_TEST

static const char *complaint_of(const char *url, const char *token, const char *pin)
{
    zk_process_start(&worker,
                     WORDS("run", "-o", url, "-u", "rig07", "-p", token, "--tls-fingerprint", pin, PRACTICE));
    zk_process_await(&worker, "warning: pool ", 1);
    zk_process_stop(&worker, SIGTERM);
    ck_assert(!strstr(worker.log, "logged in") && !strstr(worker.log, token));
    return zk_process_last_line(&worker, "warning: pool ");
}

START_TEST(a_wrong_token_fingerprint_or_scheme_is_named)
{
    ZK_ASSERT_CONTAINS(complaint_of(stratum, CLIENT_TOKEN, fingerprint), "give the pool's worker token");

    char wrong[sizeof fingerprint];
    memcpy(wrong, fingerprint, sizeof wrong);
    wrong[0] = wrong[0] == '0' ? '1' : '0';
    const char *complaint = complaint_of(stratum, WORKER_TOKEN, wrong);
    ZK_ASSERT_CONTAINS(complaint, fingerprint);
    ZK_ASSERT_CONTAINS(complaint, wrong);
    ZK_ASSERT_CONTAINS(complaint_of(stratum, WORKER_TOKEN, "auto"), "--tls-fingerprint");
    ZK_ASSERT_CONTAINS(complaint_of(stratum + strlen("stratum+ssl://"), WORKER_TOKEN, "auto"),
                       "stratum+ssl://");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("rig and pool");
    TCase *tests = tcase_create("over TLS");
    tcase_add_unchecked_fixture(tests, zk_test_circuits_make, NULL);
    tcase_add_checked_fixture(tests, start_pool, stop_pool);
    tcase_add_test(tests, a_rig_proves_jobs_and_mines_between_them);
    tcase_add_test(tests, a_rig_proves_for_its_backup_when_the_first_pool_dies);
    tcase_add_test(tests, a_wrong_token_fingerprint_or_scheme_is_named);
    suite_add_tcase(suite, tests);
    return suite;
}
