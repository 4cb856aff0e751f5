/* zkrig run, against a scripted pool with proof jobs. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "tests/jobs/scripted_rig.h"

#define MIB ((size_t)1 << 20)
#define INPUT "{\"secret\":\"271828\"}"
#define HELD .data.is_held = true

/* Leases */

START_TEST(jobs_are_proved_with_no_setup_and_no_address)
{
    const zk_jobs_offer *offer = start(WORDS("--max-memory", "1G"));
    ck_assert(offer->device_count == 1 && offer->key_count == 0 && offer->program_count == 0);
    ck_assert(offer->memory > 900 * MIB && offer->memory < 1024 * MIB);
    ck_assert_str_eq(offer->devices[0].id, "cpu");

    const zk_scripted_job job = {"lease-0", .circuit = small};
    zk_scripted_lease(&pool, job);
    offer = zk_scripted_expect(&pool, ZK_MESSAGE_OFFER)->offer;
    ck_assert(offer->key_count == 1 && memcmp(offer->keys[0], &small->hash, sizeof small->hash) == 0);
    zk_scripted_accept(&pool);
    const zk_jobs_result *result = zk_scripted_expect_proof(&pool, job);
    ck_assert(strcmp(result->device, "cpu") == 0 && !result->signals);
    ck_assert(result->download_seconds > 0 && result->prove_seconds > 0);
    for (int i = 0; i < 4; i++) prove((zk_scripted_job){"lease-1", .circuit = i % 2 ? small : large});

    ZK_ASSERT_CONTAINS(stop(), "jobs: 5 accepted, 0 rejected, 0 failed, 0 returned, 0 withdrawn, 0 in hand");
    ck_assert_uint_eq(zk_web_count(pool.http, "/v1/keys/"), 2);
    ck_assert_uint_eq(zk_web_count(pool.http, "Bearer " SECRET), 7);
    ck_assert_uint_le(zk_web_connections(pool.http), 3); /* one for each key, and one for the witnesses */
    ck_assert(!zk_listener_was_called(&mirror) && !strstr(worker.log, "attempts/s"));

    ck_assert_uint_eq(start(WORDS("--key-cache", zk_test_path(worker.folder, "zkrig/keys")))->key_count, 2);
    stop();
}
END_TEST

START_TEST(leases_are_renewed_until_they_are_cancelled_recalled_or_handed_back)
{
    start(NO_WORDS);
    zk_scripted_lease(&pool, (zk_scripted_job){"lease-0", .circuit = small, HELD});
    zk_scripted_lease(&pool, (zk_scripted_job){"lease-1", .circuit = large, HELD});
    zk_web_await(pool.http, "/witness", 2);
    await_heartbeat_of(2);
    notify("jobs.cancel", "\"lease\":\"lease-0\",\"reason\":\"no \\u001b[2J need\"");
    notify("jobs.cancel", "\"lease\":\"unknown\",\"reason\":\"\"");
    await_heartbeat_of(1);
    prove((zk_scripted_job){"lease-2", .circuit = small});
    notify("jobs.recall", "\"lease\":\"lease-1\"");
    zk_scripted_expect_failure(&pool, "lease-1", ZK_FAULT_RETURNED);

    zk_scripted_lease(&pool, (zk_scripted_job){"lease-3", .circuit = small, HELD});
    notify("jobs.bench", "\"duration_ms\":900000,\"reason\":\"bad proofs\"");
    zk_process_await(&worker, "no jobs for 900 s: bad proofs", 1);
    kill(worker.pid, SIGTERM);
    while (zk_scripted_expect(&pool, ZK_MESSAGE_OFFER)->offer->device_count > 0) zk_scripted_accept(&pool);
    zk_scripted_expect_failure(&pool, "lease-3", ZK_FAULT_RETURNED);
    zk_process_finish(&worker, 0);
    ZK_ASSERT_CONTAINS(
        worker.log, "1 accepted, 0 rejected, 0 failed, 2 returned, 1 withdrawn, 0 in hand | idle: benched");
    ZK_ASSERT_CONTAINS(worker.log, "withdrawn: no \\x1b[2J need");
}
END_TEST

/* The next lease follows the witness's last byte at once. */
START_TEST(a_witness_that_comes_with_its_lease_needs_no_request)
{
    const zk_jobs_offer *offer = start(WORDS("--batch", "1"));
    ck_assert(offer->takes_attached && offer->batches.count == 2 && offer->batches.jobs == 1);
    const char *const systems[] = {"plonk", "groth16"};
    for (size_t i = 0; i < ZK_COUNT_OF(systems); i++) {
        char line[512];
        snprintf(line, sizeof line,
                 "{\"jsonrpc\":\"2.0\",\"method\":\"jobs.lease\",\"params\":{\"lease\":\"lease-%zu\",\"job\":"
                 "\"j%zu\","
                 "\"circuit\":\"c\",\"system\":\"%s\",\"key\":\"%s\",\"key_bytes\":%zu,\"data\":\"witness\","
                 "\"data_bytes\":%zu,\"attached\":true}}\n",
                 i, i, systems[i], small->hex, small->key_bytes, small->witness_bytes);
        zk_listener_send(&pool.stratum, line);
        ck_assert(zk_write_all(pool.stratum.peer, small->witness, 100));
        usleep(10000);
        ck_assert(zk_write_all(pool.stratum.peer, small->witness + 100, small->witness_bytes - 100));
    }
    ZK_ASSERT_CONTAINS(zk_scripted_expect_failure(&pool, "lease-0", ZK_FAULT_UNABLE), "knows only groth16");
    zk_scripted_expect_proof(&pool, (zk_scripted_job){"lease-1", .circuit = small});
    ck_assert_uint_eq(zk_web_count(pool.http, "/witness"), 0);
    stop();
}
END_TEST

START_TEST(a_proof_outlasts_its_link)
{
    start(NO_WORDS);
    zk_scripted_lease(&pool, (zk_scripted_job){"lease-0", "same", .circuit = small});
    char *first = strdup(zk_scripted_expect(&pool, ZK_MESSAGE_RESULT)->result.proof);
    shutdown(pool.stratum.peer, SHUT_RDWR);
    ck_assert_uint_eq(zk_scripted_log_in(&pool, false)->key_count, 1);
    prove((zk_scripted_job){"lease-1", "another", .circuit = small});
    const zk_jobs_result *again = prove((zk_scripted_job){"lease-2", "same", .circuit = small});
    ck_assert_str_eq(again->proof, first);
    free(first);
    ck_assert_uint_eq(zk_web_count(pool.http, "/witness"), 2);
    ZK_ASSERT_CONTAINS(stop(), "jobs: 2 accepted");
}
END_TEST

START_TEST(mining_begins_with_the_puzzle_and_goes_on_between_jobs)
{
    launch(WORDS("--srs-url", "auto", "--practice-setup", "--degree", "15"));
    zk_scripted_log_in(&pool, true);
    prove((zk_scripted_job){"lease-0", .circuit = small});
    ck_assert_uint_eq(zk_process_count(&worker, "using a practice setup"), 0);
    zk_listener_send_job(&pool.stratum);
    notify("jobs.recall", "\"lease\":\"lease-0\"");
    for (int i = 0; i < 2; i++) {
        zk_scripted_expect(&pool, ZK_MESSAGE_SUBMIT);
        zk_scripted_accept(&pool);
        prove((zk_scripted_job){"lease-1", .circuit = small});
    }
    shutdown(pool.stratum.peer, SHUT_WR);
    ZK_ASSERT_CONTAINS(stop(), "jobs: 3 accepted");
    ZK_ASSERT_CONTAINS(worker.log, "attempts/s");
}
END_TEST

START_TEST(jobs_go_on_while_the_setup_is_slow_and_after_it_fails)
{
    launch(NO_WORDS);
    zk_scripted_log_in(&pool, true);
    zk_listener_send_job(&pool.stratum);
    zk_listener_accept(&mirror);
    zk_listener_expect(&mirror, "GET /");
    prove((zk_scripted_job){"lease-0", .circuit = small});
    zk_listener_send(&mirror, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
    zk_process_await(&worker, "only proof jobs will be done", 1);
    prove((zk_scripted_job){"lease-1", .circuit = small});
    stop();
}
END_TEST

START_TEST(a_link_that_is_refused_jobs_never_gets_the_token)
{
    launch(NO_WORDS);
    zk_listener_accept(&pool.stratum);
    zk_listener_expect(&pool.stratum, "mining.subscribe");
    zk_listener_send(&pool.stratum, "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":[null,null,null,"
                                    "{\"jobs\":1,\"refusal\":\"use TLS\"}]}\n");
    ck_assert_str_eq(zk_listener_expect(&pool.stratum, ""), "");
    zk_process_await(&worker, "no proof jobs: use TLS", 1);
    stop();
}
END_TEST

START_TEST(a_stock_pool_hears_nothing_of_jobs)
{
    launch(WORDS("-u", ADDRESS));
    zk_listener_log_in(&pool.stratum);
    notify("jobs.recall", "\"lease\":\"a\"");
    ck_assert_str_eq(zk_listener_expect(&pool.stratum, ""), "");
    zk_process_stop(&worker, SIGTERM);
    ck_assert(!strstr(worker.log, "proofs/min") && !zk_file_exists(zk_test_path(worker.folder, "zkrig")));
}
END_TEST

/* Notices */

START_TEST(credit_and_benches_are_shown_until_the_link_ends)
{
    ck_assert(start(WORDS("--print-time", "0.05"))->takes_notices);
    notify("jobs.credit", "\"owner\":\"ann\\u001b\",\"jobs\":12,\"work\":3000");
    notify("jobs.bench", "\"duration_ms\":70368744000,\"reason\":\"ask the operator\"");
    zk_process_await(&worker,
                     "| credit: 12 jobs, 3000 work, owner ann\\x1b | idle: turned away by the pool\n", 1);
    ZK_ASSERT_CONTAINS(worker.log, "it has turned this worker away: ask the operator");
    notify("jobs.bench", "\"duration_ms\":0,\"reason\":\"\"");
    zk_process_await(&worker, "3000 work, owner ann\\x1b\n", 1);

    notify("jobs.bench", "\"duration_ms\":900000,\"reason\":\"\"");
    zk_process_await(&worker, "idle: benched", 1);
    shutdown(pool.stratum.peer, SHUT_RDWR);
    zk_scripted_log_in(&pool, false);
    const char *last = stop();
    ck_assert(!strstr(last, "credit") && !strstr(last, "benched"));
}
END_TEST

START_TEST(the_summary_has_the_credit)
{
    start(WORDS("--print-time", "0.05", "--log-format", "json"));
    zk_process_await(&worker, "\"credit\":null", 1);
    notify("jobs.credit", "\"owner\":\"ann\",\"jobs\":12,\"work\":3000");
    zk_process_await(&worker, "\"credit\":{\"owner\":\"ann\",\"jobs\":12,\"work\":3000}", 1);
    zk_process_stop(&worker, SIGTERM);
}
END_TEST

static bool is_cached(const zk_test_circuit *circuit)
{
    char name[128];
    snprintf(name, sizeof name, "zkrig/keys/v1/%s.zkey", circuit->hex);
    return zk_file_exists(zk_test_path(worker.folder, name));
}

START_TEST(a_forgotten_key_goes_once_no_job_uses_it)
{
    start(NO_WORDS);
    prove((zk_scripted_job){"lease-0", .circuit = small});
    prove((zk_scripted_job){"lease-1", .circuit = other});
    zk_scripted_lease(&pool, (zk_scripted_job){"lease-2", .circuit = small, HELD});
    forget(small->hash.bytes);
    forget(small->hash.bytes);
    forget(large->hash.bytes);
    forget(other->hash.bytes);
    const zk_jobs_offer *offer = next_offer();
    ck_assert(offer->key_count == 1 && memcmp(offer->keys[0], &small->hash, sizeof small->hash) == 0);
    ck_assert(is_cached(small) && !is_cached(other));

    const zk_scripted_job job = {"lease-2", .circuit = small};
    zk_scripted_serve(&pool, job);
    zk_scripted_expect_proof(&pool, job);
    ck_assert(next_offer()->key_count == 0 && !is_cached(small));
    prove((zk_scripted_job){"lease-3", .circuit = small});
    ck_assert(zk_web_count(pool.http, small->route) == 2 && is_cached(small));
    stop();
}
END_TEST

/* Faults */

START_TEST(each_fault_is_told_apart)
{
    start(NO_WORDS);
    const zk_web_page unsatisfying = {small->bad_witness, .bytes = small->witness_bytes};
    const zk_web_page too_long = {large->witness, .bytes = large->witness_bytes};
    ZK_ASSERT_CONTAINS(
        fail_with((zk_scripted_job){"lease-0", NULL, small, .data = unsatisfying}, ZK_FAULT_WITNESS),
        "does not satisfy");
    ZK_ASSERT_CONTAINS(
        fail_with((zk_scripted_job){"lease-1", NULL, small, .data = too_long}, ZK_FAULT_WITNESS),
        "wrong length");
    fail_with((zk_scripted_job){"lease-2", NULL, small, .data = {INPUT, .bytes = strlen(INPUT)}},
              ZK_FAULT_WITNESS);

    zk_test_circuit damaged = *other;
    damaged.key = memcpy(malloc(other->key_bytes), other->key, other->key_bytes);
    damaged.key[damaged.key_bytes - 200] ^= 1;
    zk_web_serve(pool.http, damaged.route, (zk_web_page){damaged.key, .bytes = damaged.key_bytes});
    ZK_ASSERT_CONTAINS(fail_with((zk_scripted_job){"lease-3", .circuit = &damaged}, ZK_FAULT_NO_KEY),
                       "SHA-256");
    zk_sha256(damaged.hash.bytes, damaged.key, damaged.key_bytes, NULL);
    zk_hex_encode(damaged.hex, damaged.hash.bytes, sizeof damaged.hash.bytes);
    snprintf(damaged.route, sizeof damaged.route, ZK_JOBS_KEY_ROUTE, damaged.hex);
    zk_web_serve(pool.http, damaged.route, (zk_web_page){damaged.key, .bytes = damaged.key_bytes});
    fail_with((zk_scripted_job){"lease-4", .circuit = &damaged}, ZK_FAULT_KEY);

    prove((zk_scripted_job){"lease-5", .circuit = small});
    ZK_ASSERT_CONTAINS(stop(), "jobs: 1 accepted, 0 rejected, 5 failed");
    free(damaged.key);
}
END_TEST

/* The witness is held so that the key is spoilt after its check, and before a device reads it. */
START_TEST(a_key_that_rots_on_disk_is_not_blamed_on_the_job)
{
    start(NO_WORDS);
    zk_scripted_lease(&pool, (zk_scripted_job){"lease-0", .circuit = small, HELD});
    zk_web_await(pool.http, "/witness", 1);
    char name[128];
    snprintf(name, sizeof name, "zkrig/keys/v1/%s.zkey", small->hex);
    const int file = open(zk_test_path(worker.folder, name), O_WRONLY | O_CLOEXEC);
    ck_assert_int_eq(pwrite(file, "rot", 3, (off_t)small->key_bytes - 200), 3);
    close(file);
    const zk_scripted_job job = {"lease-0", .circuit = small};
    zk_scripted_serve(&pool, job);
    zk_scripted_expect_proof(&pool, job);
    stop();
    ZK_ASSERT_CONTAINS(worker.log, "will be downloaded again");
}
END_TEST

START_TEST(a_job_that_cannot_fit_is_declined_with_the_figures)
{
    start(WORDS("--max-memory", "64M", "--key-cache-size", "1M"));
    zk_test_circuit huge = *other;
    huge.key_bytes = 2 * MIB;
    ZK_ASSERT_CONTAINS(fail_with((zk_scripted_job){"lease-0", .circuit = &huge}, ZK_FAULT_UNABLE),
                       "the key has 2 MiB, but the key cache holds 1 MiB");
    const char *reason =
        fail_with((zk_scripted_job){"lease-1", NULL, small, .data.bytes = 80 * MIB}, ZK_FAULT_UNABLE);
    ZK_ASSERT_CONTAINS(reason, "the witness needs 80 MiB, but the budget has 47.5 MiB free");
    ck_assert_uint_eq(zk_web_count(pool.http, "/witness"), 0);
    prove((zk_scripted_job){"lease-2", .circuit = small});
    stop();
}
END_TEST

/* Witness programs */

static const char *config_with(const char *script)
{
    const char *folder = zk_test_temp_dir();
    char text[8192];
    snprintf(text, sizeof text, "witness-programs:\n  vote: [sh, %s, %s]\n",
             zk_test_write_text(folder, "vote.sh", script), folder);
    zk_test_write_file(folder, "small", small->witness, small->witness_bytes);
    zk_test_write_file(folder, "large", large->witness, large->witness_bytes);
    ck_assert_int_eq(mkfifo(zk_test_path(folder, "gate"), 0600), 0);
    return zk_test_write_text(folder, "rig.yaml", text);
}

static zk_scripted_job with_input(const char *lease, const char *input)
{
    return (zk_scripted_job){lease, NULL, small, {input, .bytes = strlen(input)}, .input_for = "vote"};
}

/* Waits until a program has reached the gate. Closing the descriptor lets it through. */
static int meet_at_gate(const char *config)
{
    char path[4096];
    snprintf(path, sizeof path, "%.*s/gate", (int)(strrchr(config, '/') - config), config);
    return open(path, O_WRONLY | O_CLOEXEC);
}

#define GATED_SCRIPT "cat $1/gate; grep -q 271828 $2 && ! env | grep -q " SECRET " && cat $1/small >$3"

START_TEST(devices_prove_other_jobs_while_a_program_runs)
{
    const char *config = config_with(GATED_SCRIPT);
    const zk_jobs_offer *offer = start(WORDS("-c", config));
    ck_assert(offer->program_count == 1 && strcmp(offer->programs[0], "vote") == 0);
    const zk_scripted_job job = with_input("lease-0", INPUT);
    zk_scripted_lease(&pool, job);
    const int gate = meet_at_gate(config);
    prove((zk_scripted_job){"lease-1", .circuit = large});
    close(gate);
    const zk_jobs_result *result = zk_scripted_expect_proof(&pool, job);
    ck_assert(result->signals && strchr(result->signals, ',') && result->witness_seconds > 0);
    stop();
}
END_TEST

/* The second program does not fit beside the first. */
START_TEST(a_job_waits_for_memory_that_another_holds)
{
    const char *config = config_with("grep -q 271828 $2 && cat $1/gate; cat $1/small >$3");
    start(WORDS("-c", config, "--max-memory", "256M", "--witness-memory", "150M"));
    zk_scripted_lease(&pool, with_input("lease-0", INPUT));
    const int gate = meet_at_gate(config);
    zk_scripted_lease(&pool, with_input("lease-1", "{}"));
    zk_web_await(pool.http, "lease-1", 1);
    for (int i = 0; i < 3; i++) await_heartbeat_of(2);
    close(gate);
    for (int i = 0; i < 2; i++) {
        ck_assert(
            zk_test_circuit_accepts_json(small, zk_scripted_expect(&pool, ZK_MESSAGE_RESULT)->result.proof));
        zk_scripted_accept(&pool);
    }
    stop();
}
END_TEST

/* A job that waits its turn has not even asked for its input. */
START_TEST(a_device_has_two_programs_at_once_however_many_are_leased)
{
    start(WORDS("-c", config_with("cat $1/small >$3"), "--witness-memory", "50M", "--threads", "4"));
    zk_scripted_job jobs[] = {with_input("lease-0", INPUT), with_input("lease-1", INPUT),
                              with_input("lease-2", INPUT), with_input("lease-3", INPUT)};
    for (size_t i = 0; i < ZK_COUNT_OF(jobs); i++) {
        jobs[i].data.is_held = i < 2;
        zk_scripted_lease(&pool, jobs[i]);
        if (i < 2) zk_web_await(pool.http, jobs[i].lease, 1);
    }
    prove((zk_scripted_job){"lease-4", .circuit = large});
    notify("jobs.recall", "\"lease\":\"lease-2\"");
    zk_scripted_expect_failure(&pool, "lease-2", ZK_FAULT_RETURNED);
    await_heartbeat_of(3);
    ck_assert_uint_eq(zk_web_count(pool.http, "/witness"), 3);
    notify("jobs.cancel", "\"lease\":\"lease-0\",\"reason\":\"\"");
    zk_scripted_expect_proof(&pool, jobs[3]);
    shutdown(pool.stratum.peer, SHUT_WR);
    stop();
}
END_TEST

START_TEST(a_program_is_blamed_for_its_junk_and_the_input_for_a_refusal)
{
    start(WORDS("-c", config_with("case $(cat $2) in\n"
                                  "*refuse*) cat $2 $2 >&2; exit 1 ;;\n"
                                  "*echo*) cat $2 >$3 ;;\n"
                                  "*large*) cat $1/large >$3 ;;\n"
                                  "esac")));
    static const struct {
        const char *input;
        zk_jobs_fault fault;
        const char *reason;
    } cases[] = {
        {"{\"refuse\":271828}", ZK_FAULT_WITNESS, "exit status 1"},
        {"{\"echo\":271828}", ZK_FAULT_PROGRAM, "15 bytes that are no .wtns"},
        {"{}", ZK_FAULT_PROGRAM, "0 bytes that are no .wtns"},
        {"{\"large\":271828}", ZK_FAULT_PROGRAM, "check that it is this circuit's"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++) {
        const char *reason = fail_with(with_input("lease-0", cases[i].input), cases[i].fault);
        ZK_ASSERT_CONTAINS(reason, cases[i].reason);
        ck_assert(!strstr(reason, "271828"));
    }
    zk_scripted_job unlisted = with_input("lease-1", INPUT);
    unlisted.input_for = "sh";
    ZK_ASSERT_CONTAINS(fail_with(unlisted, ZK_FAULT_UNABLE), "no witness program");
    stop();
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("worker");
    TCase *tests = tcase_create("scripted pool");
    tcase_add_unchecked_fixture(tests, zk_test_circuits_make, NULL);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, jobs_are_proved_with_no_setup_and_no_address);
    tcase_add_test(tests, leases_are_renewed_until_they_are_cancelled_recalled_or_handed_back);
    tcase_add_test(tests, a_witness_that_comes_with_its_lease_needs_no_request);
    tcase_add_test(tests, a_proof_outlasts_its_link);
    tcase_add_test(tests, mining_begins_with_the_puzzle_and_goes_on_between_jobs);
    tcase_add_test(tests, jobs_go_on_while_the_setup_is_slow_and_after_it_fails);
    tcase_add_test(tests, a_link_that_is_refused_jobs_never_gets_the_token);
    tcase_add_test(tests, a_stock_pool_hears_nothing_of_jobs);
    tcase_add_test(tests, credit_and_benches_are_shown_until_the_link_ends);
    tcase_add_test(tests, the_summary_has_the_credit);
    tcase_add_test(tests, a_forgotten_key_goes_once_no_job_uses_it);
    tcase_add_test(tests, each_fault_is_told_apart);
    tcase_add_test(tests, a_key_that_rots_on_disk_is_not_blamed_on_the_job);
    tcase_add_test(tests, a_job_that_cannot_fit_is_declined_with_the_figures);
    tcase_add_test(tests, devices_prove_other_jobs_while_a_program_runs);
    tcase_add_test(tests, a_job_waits_for_memory_that_another_holds);
    tcase_add_test(tests, a_device_has_two_programs_at_once_however_many_are_leased);
    tcase_add_test(tests, a_program_is_blamed_for_its_junk_and_the_input_for_a_refusal);
    suite_add_tcase(suite, tests);
    return suite;
}
