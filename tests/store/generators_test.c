/* Circuits with a witness generator: its file, who gets its inputs, and whose fault a failure is. */
#include <stdio.h>
#include <string.h>

#include "core/sys/text.h"
#include "tests/store/fixture.h"

#define FIXED "[null,\"2\"]"

static zk_stored_circuit circuit_of(const char *name)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_stored_circuit circuit;
    ZK_ASSERT_OK(zk_store_get_circuit(&outcome, &circuit, store, name, ZK_CIRCUIT_BRIEF, &err));
    ck_assert_ptr_null(circuit.interface);
    zk_stored_circuit_destroy(&circuit);
    return circuit;
}

static zk_store_outcome put_generator(const char *circuit, const char *content)
{
    zk_error err;
    zk_store_outcome outcome;
    zk_upload *upload = upload_of(content);
    ZK_ASSERT_OK(
        zk_store_put_generator(&outcome, store, circuit_of(circuit).serial, "wasm", "{}", upload, &err));
    zk_upload_free(upload);
    return outcome;
}

static zk_store_outcome delete_generator(const char *circuit)
{
    zk_error err;
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_delete_generator(&outcome, store, circuit, &err));
    return outcome;
}

static zk_job_order input_order(void)
{
    return (zk_job_order){"a", .is_input = true, .generator = circuit_of("a").generator, .fixed = FIXED};
}

static zk_stored_job submit_input(void)
{
    return submit_as(ZK_STORE_DONE, input_order(), "{}");
}

static void join_running(const char *name, const char *format)
{
    zk_error err;
    const zk_worker_report report = {
        origin_of(name), name, {100, 200}, .formats = &format, .format_count = 1};
    ZK_ASSERT_OK(zk_store_announce(store, &report, &err));
}

static size_t want_four(const void *context, zk_proving_memory needs, bool uses_program)
{
    (void)context, (void)needs;
    return uses_program ? 2 : 4;
}

/* Gives how many leases it got. */
static size_t claim_batch(zk_stored_lease leases[4], const char *name)
{
    zk_error err;
    zk_store_outcome outcome;
    size_t count;
    ZK_ASSERT_OK(zk_store_claim(&outcome, leases, &count, store,
                                &(zk_lease_request){name, .wanted = want_four}, &err));
    for (size_t i = 0; i < count; i++) {
        ck_assert_pstr_eq(leases[i].fixed, leases[i].is_input ? FIXED : NULL);
        zk_stored_lease_destroy(&leases[i]);
    }
    return count;
}

/* The file */

START_TEST(a_generator_is_kept_while_a_circuit_has_it)
{
    ck_assert_int_eq(put_generator("a", "module"), ZK_STORE_DONE);
    ck_assert_int_eq(put_generator("a", "module"), ZK_STORE_REPEAT);
    ck_assert_int_eq(put_generator("a", "another"), ZK_STORE_CONFLICT);
    ck_assert_int_eq(put_generator("b", "module"), ZK_STORE_DONE);
    ck_assert_int_eq(put_circuit("a", "a", NULL), ZK_STORE_REPEAT);
    reopen();
    const zk_stored_generator kept = circuit_of("a").generator;
    ck_assert(strcmp(kept.format, "wasm") == 0 && kept.bytes == strlen("module"));

    ck_assert_int_eq(delete_generator("a"), ZK_STORE_DONE);
    ck_assert_int_eq(delete_generator("a"), ZK_STORE_MISSING);
    ck_assert(circuit_of("a").generator.bytes == 0 && count_files("generators") == 1);
    zk_error err;
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_delete_circuit(&outcome, store, "b", &err));
    ck_assert_uint_eq(count_files("generators") + count_files("uploads"), 0);
    ck_assert_int_eq(put_generator("b", "module"), ZK_STORE_MISSING);
}
END_TEST

START_TEST(an_input_keeps_the_generator_that_it_was_checked_against)
{
    submit("a");
    const zk_job_order unchecked = input_order();
    const zk_stored_job early = submit_input();
    ck_assert_int_eq(put_generator("a", "module"), ZK_STORE_CONFLICT);
    cancel(early.id);
    ck_assert_int_eq(put_generator("a", "module"), ZK_STORE_DONE);
    submit_as(ZK_STORE_MISSING, unchecked, "{}");

    const zk_job_order checked = input_order();
    const zk_stored_job job = submit_input();
    ck_assert_int_eq(delete_generator("a"), ZK_STORE_CONFLICT);
    cancel(job.id);
    ck_assert_int_eq(delete_generator("a"), ZK_STORE_DONE);
    ck_assert_int_eq(put_generator("a", "another"), ZK_STORE_DONE);
    submit_as(ZK_STORE_MISSING, checked, "{}");
}
END_TEST

START_TEST(an_unknown_generator_is_set_aside_and_returns)
{
    put_generator("a", "module");
    run_sql("UPDATE circuits SET generator_hash = 'x' || generator_hash");
    sweep_files();
    ck_assert(count_files("set-aside") == 1 && count_files("generators") == 0);
    run_sql("UPDATE circuits SET generator_hash = substr(generator_hash, 2)");
    sweep_files();
    sweep_files();
    ck_assert(count_files("set-aside") == 0 && count_files("generators") == 1);
}
END_TEST

START_TEST(a_job_waits_for_a_damaged_generator)
{
    settings.retry_seconds = 900;
    reopen();
    put_generator("a", "module");
    join_running("w", "wasm");
    const zk_stored_job job = submit_input();
    const zk_stored_circuit circuit = circuit_of("a");
    char hash[2 * ZK_SHA256_BYTES + 1], name[100];
    snprintf(name, sizeof name, "%s.generator",
             zk_hex_encode(hash, circuit.generator.sha256, ZK_SHA256_BYTES));
    zk_test_write_text(zk_test_path(settings.data, "generators"), name, "mod");

    zk_error err;
    zk_store_outcome outcome;
    ZK_ASSERT_OK(zk_store_open_generator(&outcome, &(zk_stored_file){0}, store, circuit.generator.sha256,
                                         (zk_file_seeker){0}, &err));
    ck_assert(outcome == ZK_STORE_MISSING && count_files("set-aside") == 1);
    ck_assert(zk_store_lacks_generator(store, &circuit));
    ck_assert_int_eq(attempt("w", ZK_LEASE_NO_KEY, "HTTP status 404"), ZK_STORED_QUEUED);
    ck_assert_int_eq(reviewed(&job).missing, ZK_MISSING_GENERATOR);

    ck_assert_int_eq(put_generator("a", "module"), ZK_STORE_REPEAT);
    ck_assert_int_eq(job_of(job.id).missing, ZK_MISSING_NOTHING);
    ck_assert_int_eq(finish(claim("w").id), ZK_STORE_DONE);
}
END_TEST

/* Leasing */

START_TEST(an_input_needs_the_format_or_a_program)
{
    put_generator("a", "module");
    const zk_stored_job job = submit_input();
    for (int i = 0; i < 3; i++) submit_input();
    join_running("other", "graph");
    ck_assert_int_eq(try_claim("other", false), ZK_STORE_MISSING);
    ZK_ASSERT_CONTAINS(reviewed(&job).waiting, "can run a wasm generator");

    zk_stored_lease leases[4];
    join("own", NULL, "a");
    ck_assert_uint_eq(claim_batch(leases, "own"), 2);
    ck_assert(!leases[0].uses_generator);
    join_running("able", "wasm");
    ck_assert(claim_batch(leases, "able") == 1 && leases[0].uses_generator);
    ck_assert_uint_eq(leases[0].generator.bytes, strlen("module"));
}
END_TEST

START_TEST(batches_come_only_while_the_generator_works)
{
    put_generator("a", "module");
    for (int i = 0; i < 8; i++) submit_input();
    join_running("w", "wasm");
    zk_stored_lease leases[4];
    ck_assert_uint_eq(claim_batch(leases, "w"), 1);
    submit("b");
    ck_assert_str_eq(claim("w").circuit, "b");
    ck_assert_int_eq(try_claim("w", false), ZK_STORE_MISSING);

    finish(leases[0].id);
    ck_assert_uint_eq(claim_batch(leases, "w"), 4);
    for (size_t i = 0; i < 4; i++) end_lease("w", leases[i].id, ZK_LEASE_PROGRAM, "it loops");
    ck_assert_uint_eq(claim_batch(leases, "w"), 1);
}
END_TEST

/* Blame */

START_TEST(a_lone_rig_is_believed_at_once)
{
    put_generator("a", "module");
    join_running("w", "wasm");
    join_running("unable", "graph");
    zk_stored_job job = submit_input();
    ck_assert_int_eq(attempt("w", _i ? ZK_LEASE_PROGRAM : ZK_LEASE_BAD_WITNESS, "in Cubic"),
                     ZK_STORED_FAILED);
    job = job_of(job.id);
    ck_assert_int_eq(job.cause, _i ? ZK_CAUSE_ATTEMPTS : ZK_CAUSE_BAD_WITNESS);
    ck_assert_str_eq(job.reason,
                     _i ? "the circuit's generator failed on 1 rig, and no other can try: in Cubic"
                        : "in Cubic");
}
END_TEST

START_TEST(one_rig_among_others_fails_no_job)
{
    settings.max_attempts = 1;
    reopen();
    put_generator("a", "module");
    join_running("liar", "wasm");
    join_running("honest", "wasm");
    submit_input();
    ck_assert_int_eq(attempt("liar", _i ? ZK_LEASE_PROGRAM : ZK_LEASE_BAD_WITNESS, "no"), ZK_STORED_QUEUED);
    ck_assert_int_eq(try_claim("liar", false), ZK_STORE_MISSING);
    leave("honest"); /* as if to restart */
    for (int i = 0; _i && i < 3; i++)
        ck_assert_int_eq(attempt("liar", ZK_LEASE_PROGRAM, "no"), ZK_STORED_QUEUED);
    ck_assert_uint_eq(sweep().failed, 0);

    zk_test_log_capture();
    join_running("honest", "wasm");
    ck_assert_int_eq(finish(claim("honest").id), ZK_STORE_DONE);
    ck_assert_uint_eq(zk_test_log_count("has strike 1"), !_i);
}
END_TEST

START_TEST(a_broken_generator_is_tried_on_max_attempts_rigs)
{
    settings.max_attempts = 3;
    reopen();
    put_generator("a", "module");
    static const char *const rigs[] = {"1", "2", "3", "4"};
    for (size_t i = 0; i < ZK_COUNT_OF(rigs); i++) join_running(rigs[i], "wasm");
    const zk_stored_job job = submit_input();
    for (size_t i = 0; i < 3; i++)
        ck_assert_int_eq(attempt(rigs[i], ZK_LEASE_PROGRAM, "it loops"),
                         i < 2 ? ZK_STORED_QUEUED : ZK_STORED_FAILED);
    ck_assert_str_eq(job_of(job.id).reason, "the circuit's generator failed on 3 rigs: it loops");
    ck_assert_uint_eq(job_of(job.id).attempts, 3);
}
END_TEST

START_TEST(a_program_that_disagrees_with_the_generator_costs_no_strike)
{
    put_generator("a", "module");
    join_running("w", "wasm");
    join("own", NULL, "a");
    submit_input();
    zk_test_log_capture();
    ck_assert_int_eq(attempt("w", ZK_LEASE_BAD_WITNESS, "no"), ZK_STORED_QUEUED);
    ck_assert_int_eq(finish(claim("own").id), ZK_STORE_DONE);
    ck_assert_uint_eq(zk_test_log_count("has strike"), 0);
}
END_TEST

void add_generator_tests(TCase *tests)
{
    tcase_add_test(tests, a_generator_is_kept_while_a_circuit_has_it);
    tcase_add_test(tests, an_input_keeps_the_generator_that_it_was_checked_against);
    tcase_add_test(tests, an_unknown_generator_is_set_aside_and_returns);
    tcase_add_test(tests, a_job_waits_for_a_damaged_generator);
    tcase_add_test(tests, an_input_needs_the_format_or_a_program);
    tcase_add_test(tests, batches_come_only_while_the_generator_works);
    tcase_add_loop_test(tests, a_lone_rig_is_believed_at_once, 0, 2);
    tcase_add_loop_test(tests, one_rig_among_others_fails_no_job, 0, 2);
    tcase_add_test(tests, a_broken_generator_is_tried_on_max_attempts_rigs);
    tcase_add_test(tests, a_program_that_disagrees_with_the_generator_costs_no_strike);
}
