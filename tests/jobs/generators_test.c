/* zkrig run, given inputs and their generators by a scripted pool. */
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proofs/groth16/circom/wasm/module.h"
#include "tests/groth16_formats/fixture.h"
#include "tests/jobs/scripted_rig.h"
#include "worker/jobs/generators.h"

#define INPUT "{\"slope\":2,\"x\":3}"
#define DOWNLOAD "GET /v1/generators/"
#define OPENED " was made ready "
#define MANY 6

static const char *const fixtures[] = {"cubic/circuit.wasm", "cubic/circuit.graph"};

static zk_test_circuit cubic;
static zk_blob wasm, graph;

static void serve_cubic(void)
{
    const zk_blob key = zk_fixture("cubic/circuit.zkey"), witness = zk_fixture("cubic/witness.wtns");
    cubic = zk_test_circuit_of(key.data, key.size, witness.data, witness.size);
    zk_web_serve(pool.http, cubic.route, (zk_web_page){cubic.key, .bytes = cubic.key_bytes});
    wasm = zk_fixture(fixtures[0]), graph = zk_fixture(fixtures[1]);
}

static zk_scripted_job with_input(const char *lease, zk_blob generator, const char *input)
{
    return (zk_scripted_job){lease,
                             .circuit = &cubic,
                             {input, .bytes = strlen(input)},
                             "cubic",
                             {generator.data, .bytes = generator.size}};
}

static zk_scripted_job job_of(const char *lease, zk_blob generator)
{
    return with_input(lease, generator, INPUT);
}

/* In any order. */
static void expect_proofs(size_t count)
{
    for (size_t i = 0; i < count; i++, zk_scripted_accept(&pool)) {
        const zk_jobs_result *result = &zk_scripted_expect(&pool, ZK_MESSAGE_RESULT)->result;
        ck_assert(zk_test_circuit_accepts_json(&cubic, result->proof) && result->witness_seconds > 0);
        ck_assert_str_eq(result->signals, CUBIC_SIGNALS);
    }
}

static void cancel(const char *lease)
{
    char members[128];
    snprintf(members, sizeof members, "\"lease\":\"%s\",\"reason\":\"\"", lease);
    notify("jobs.cancel", members);
}

/* Modules */

#define LOOP "\x03\x40"
#define REPEAT "\x0c\x00\x0b\x00"   /* br 0, end, unreachable */
#define GROW "\x41\x10\x40\x00\x1a" /* i32.const 16, memory.grow, drop */
#define MODULE_THAT_RUNS(code) module_that_runs(code, sizeof(code) - 1)

/* The circuit's module with this code in every function, but for those that only give a constant. */
static zk_blob module_that_runs(const char *code, size_t size)
{
    enum { SHORTEST = 16, NOP = 0x01 };
    zk_error err;
    const zk_blob copy = zk_fixture(fixtures[0]);
    const zk_source file = zk_source_of_memory(wasm.data, wasm.size, "the module");
    zk_wasm_reader reader = {&file, .end = wasm.size, &err};
    zk_wasm_module module;
    zk_wasm_module_read(&module, &reader);
    ck_assert_int_eq(reader.status, ZK_OK);
    for (const zk_wasm_range *body = module.bodies; body < module.bodies + module.body_count; body++) {
        if (body->bytes < SHORTEST) continue;
        char *at = memset(copy.data + body->at, NOP, body->bytes - 1);
        at[0] = 0; /* no locals */
        memcpy(at + 1, code, size);
    }
    zk_wasm_module_destroy(&module);
    return copy;
}

static zk_blob module_with_another_import(void)
{
    const char *name = memmem(wasm.data, wasm.size, "exceptionHandler", 16);
    return zk_blob_splice(wasm, (size_t)(name - wasm.data), 9, "intrusion", 9);
}

/* With a custom section of 8 MiB, which an open generator keeps in memory. */
static zk_blob padded_module(void)
{
    static const char header[] = "\x00\x80\x80\x80\x04";
    const zk_blob padded = zk_blob_new(wasm.size + sizeof header - 1 + (8 << 20));
    memset(padded.data, 0, padded.size);
    memcpy(mempcpy(padded.data, wasm.data, wasm.size), header, sizeof header - 1);
    return padded;
}

static const char *config_with_program_for(const char *circuit)
{
    char config[8192];
    snprintf(config, sizeof config, "witness-programs:\n  %s: [sh, -c, 'cat \"$0\" >$2', '%s']\n", circuit,
             zk_fixture_path("cubic/witness.wtns"));
    return zk_test_write_text(zk_test_temp_dir(), "rig.yaml", config);
}

/* Opening */

START_TEST(many_jobs_share_one_download_and_one_compile)
{
    static const char *const leases[MANY] = {"lease-0", "lease-1", "lease-2",
                                             "lease-3", "lease-4", "lease-5"};
    const zk_jobs_offer *offer = start(WORDS("--threads", "4"));
    ck_assert_uint_eq(offer->format_count, 2);
    ck_assert(strcmp(offer->formats[0], "wasm") == 0 && strcmp(offer->formats[1], "graph") == 0);
    const zk_blob generator = zk_fixture(fixtures[_i]);
    for (size_t i = 0; i < MANY; i++) {
        zk_scripted_job job = job_of(leases[i], generator);
        job.generator.is_held = true;
        zk_scripted_lease(&pool, job);
        zk_web_await(pool.http, i == 0 ? DOWNLOAD : leases[i], 1);
    }
    prove((zk_scripted_job){"lease-6", .circuit = small});

    /* The download goes on without the job that began it. */
    cancel(leases[0]);
    notify("jobs.recall", "\"lease\":\"lease-1\"");
    zk_scripted_expect_failure(&pool, leases[1], ZK_FAULT_RETURNED);
    await_heartbeat_of(MANY - 2);
    zk_scripted_serve(&pool, job_of(leases[0], generator));
    expect_proofs(MANY - 2);

    zk_scripted_job attached = job_of("lease-7", generator);
    attached.is_attached = true;
    prove(attached);
    stop();
    ck_assert_uint_eq(zk_web_count(pool.http, "lease-7"), 0);
    ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), 1);
    ck_assert_uint_eq(zk_process_count(&worker, OPENED), 1);
}
END_TEST

static const char *only_file(const char *folder, const char *pattern)
{
    glob_t found;
    ck_assert(glob(zk_test_path(folder, pattern), 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const char *path = zk_test_path(folder, found.gl_pathv[0] + strlen(folder) + 1);
    globfree(&found);
    return path;
}

START_TEST(a_restart_finds_the_cache_warm_and_replaces_what_is_damaged)
{
    const char *cache = zk_test_temp_dir();
    struct stat compiled[3];
    for (size_t life = 0; life < ZK_COUNT_OF(compiled); life++) {
        if (life == 2) ck_assert_int_eq(truncate(only_file(cache, "v1/*.generator"), 1000), 0);
        ck_assert_uint_eq(start(WORDS("--key-cache", cache))->key_count, life > 0);
        prove(job_of("lease-0", wasm));
        stop();
        ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), life < 2 ? 1 : 2);
        ck_assert(stat(only_file(cache, "wasm/*"), &compiled[life]) == 0);
        ck_assert_uint_eq(compiled[life].st_ino, compiled[0].st_ino);
    }
    ZK_ASSERT_CONTAINS(worker.log, ".generator is damaged");
}
END_TEST

START_TEST(a_generator_that_cannot_be_had_is_asked_for_again)
{
    start(WORDS("--key-cache-size", "1M"));
    zk_scripted_job job = job_of("lease-0", graph);
    job.generator.busy = 1;
    job.generator.status = 404;
    ZK_ASSERT_CONTAINS(fail_with(job, ZK_FAULT_NO_KEY), "cannot download the generator ");
    prove(job_of("lease-1", graph));
    ZK_ASSERT_CONTAINS(fail_with(job_of("lease-2", zk_blob_new(2 << 20)), ZK_FAULT_UNABLE),
                       "the generator has 2 MiB, but the key cache holds 1 MiB");
    stop();
}
END_TEST

#define NAME_OF_63 "a-name-that-is-as-long-as-any-client-may-have-and-no-longer-..."

/* A circuit that has a program, and one that has not. */
static const char *const namesakes[][2] = {
    {"cubic", "acme/cubic"},
    {"acme/cubic", "cubic"},
    {NAME_OF_63 "/" NAME_OF_63 "1", NAME_OF_63 "/" NAME_OF_63 "2"},
};

START_TEST(a_program_of_the_rig_s_own_comes_first_and_only_for_its_circuit)
{
    ck_assert_str_eq(start(WORDS("-c", config_with_program_for(namesakes[_i][0])))->programs[0],
                     namesakes[_i][0]);
    zk_scripted_job job = job_of("lease-0", graph);
    job.input_for = namesakes[_i][0];
    job.is_attached = true;
    prove(job);
    ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), 0);

    job.input_for = namesakes[_i][1];
    job.generator.bytes = 0;
    ZK_ASSERT_CONTAINS(fail_with(job, ZK_FAULT_UNABLE), "no witness program");
    zk_process_await(&worker, namesakes[_i][1], 1);
    stop();
}
END_TEST

START_TEST(one_name_may_have_several_keys_and_generators_at_once)
{
    start(NO_WORDS);
    zk_scripted_job earlier = job_of("lease-0", wasm);
    earlier.input_for = "practice"; /* the name in a scripted lease of a witness */
    earlier.data.is_held = true;
    zk_scripted_lease(&pool, earlier);
    zk_scripted_job later = job_of("lease-1", graph);
    later.input_for = "practice";
    prove(later);
    prove((zk_scripted_job){"lease-2", .circuit = small});
    earlier.data.is_held = false;
    zk_scripted_serve(&pool, earlier);
    zk_scripted_expect_proof(&pool, earlier);
    ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), 2);
    stop();
}
END_TEST

/* Faults */

START_TEST(a_bad_input_is_the_job_s_fault)
{
    start(NO_WORDS);
    const zk_blob generator = zk_fixture(fixtures[_i]);
    const struct {
        const char *input, *reason;
    } cases[] = {
        {"{\"slope\":1,\"x\":1,\"y\":271828}", "\"y\""},
        {"{\"slope\":271828,\"x\":", "cut short"},
        {"{\"slope\":271828,\"x\":0}", _i == 0 ? "template Cubic" : "the input breaks a constraint"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++)
        ZK_ASSERT_CONTAINS(fail_with(with_input("lease-0", generator, cases[i].input), ZK_FAULT_WITNESS),
                           cases[i].reason);
    prove(job_of("lease-1", generator));
    stop();
}
END_TEST

START_TEST(a_bad_module_fails_clearly_and_the_rig_goes_on)
{
    start(WORDS("--witness-seconds", "0.3", "--witness-memory", "16M", "--verbose"));
    const struct {
        zk_blob generator;
        const zk_test_circuit *circuit;
        const char *reason;
    } cases[] = {
        {MODULE_THAT_RUNS(LOOP REPEAT), &cubic, "0.3 s: if it is only slow, raise --witness-seconds"},
        {MODULE_THAT_RUNS(LOOP GROW REPEAT), &cubic, "16 MiB"},
        {MODULE_THAT_RUNS("\xff"), &cubic, "is refused"},
        {module_with_another_import(), &cubic, "intrusionHandler"},
        {{wasm.data, wasm.size / 2}, &cubic, "cut short"},
        {{graph.data, graph.size / 2}, &cubic, "cut short"},
        {wasm, small, "the key's circuit has"},
    };
    for (size_t i = 0; i < 2 * ZK_COUNT_OF(cases); i++) {
        zk_scripted_job job = job_of("lease-0", cases[i / 2].generator);
        job.circuit = cases[i / 2].circuit;
        ZK_ASSERT_CONTAINS(fail_with(job, ZK_FAULT_PROGRAM), cases[i / 2].reason);
    }
    prove(job_of("lease-1", wasm));
    stop();
    ck_assert_uint_eq(zk_process_count(&worker, OPENED), 3);
    ck_assert_uint_eq(zk_process_count(&worker, "will not be tried again"), 5);
    ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), ZK_COUNT_OF(cases));
}
END_TEST

/* Two endless modules would fill both threads. */
START_TEST(endless_modules_hold_up_neither_proofs_nor_a_stop)
{
    start(NO_WORDS);
    const zk_blob endless = MODULE_THAT_RUNS(LOOP REPEAT);
    zk_scripted_lease(&pool, job_of("lease-0", endless));
    zk_scripted_lease(&pool, job_of("lease-1", endless));
    zk_process_await(&worker, OPENED, 1);
    prove(job_of("lease-2", graph));
    cancel("lease-0");
    zk_scripted_job downloading = job_of("lease-3", wasm);
    downloading.generator.is_held = true;
    zk_scripted_lease(&pool, downloading);
    zk_web_await(pool.http, DOWNLOAD, 3);
    kill(worker.pid, SIGTERM);
    zk_scripted_expect_failure(&pool, "lease-1", ZK_FAULT_RETURNED);
    zk_scripted_expect_failure(&pool, "lease-3", ZK_FAULT_RETURNED);
    zk_process_finish(&worker, 0);
}
END_TEST

/* Closing */

/* Those that are refused count too, and are quicker to make. */
START_TEST(the_least_recently_used_is_closed_when_there_are_too_many)
{
    start(NO_WORDS);
    prove(job_of("lease-0", wasm));
    prove(job_of("lease-0", graph));
    prove(job_of("lease-0", wasm));
    for (size_t i = 1; i < ZK_MOST_GENERATORS; i++)
        fail_with(job_of("lease-0", (zk_blob){wasm.data, i}), ZK_FAULT_PROGRAM);
    prove(job_of("lease-0", wasm));
    ck_assert_uint_eq(zk_process_count(&worker, OPENED), 2);
    prove(job_of("lease-0", graph));
    stop();
    ck_assert_uint_eq(zk_process_count(&worker, OPENED), 3);
}
END_TEST

/* It is open in the first life, and only on disk in the second. */
START_TEST(a_forgotten_generator_goes_with_its_compiled_code)
{
    const char *cache = zk_test_temp_dir();
    const zk_blob kept = zk_blob_splice(wasm, wasm.size, 0, "\x00\x01\x00", 3); /* an empty custom section */
    uint8_t hash[ZK_SHA256_BYTES];
    zk_sha256(hash, wasm.data, wasm.size, NULL);
    start(WORDS("--key-cache", cache));
    prove(job_of("lease-0", kept));
    const char *file = only_file(cache, "v1/*.generator"), *code = only_file(cache, "wasm/*");
    for (size_t life = 0; life < 2; life++) {
        zk_scripted_lease(&pool, job_of("lease-1", wasm));
        const zk_jobs_offer *offer = next_offer();
        ck_assert(offer->generator_count == 2 && memcmp(offer->generators[0], hash, sizeof hash) == 0);
        expect_proofs(1);
        if (life == 1) {
            stop();
            ck_assert_uint_eq(start(WORDS("--key-cache", cache))->generator_count, 2);
        }
        forget(hash);
        offer = next_offer();
        ck_assert(offer->generator_count == 1 && offer->key_count == 1);
        ck_assert_str_eq(only_file(cache, "v1/*.generator"), file);
        ck_assert_str_eq(only_file(cache, "wasm/*"), code);
    }
    stop();
    ck_assert_uint_eq(zk_web_count(pool.http, DOWNLOAD), 3);
}
END_TEST

/* The budget is 158.8 MiB, so the program fits only in all of it. */
START_TEST(an_idle_generator_gives_its_memory_to_a_job_that_lacks_it)
{
    start(WORDS("-c", config_with_program_for("own"), "--max-memory", "176M", "--witness-memory", "154M"));
    zk_scripted_job job = job_of("lease-0", padded_module());
    prove(job);
    job.input_for = "own";
    prove(job);
    job.input_for = "cubic";
    prove(job);
    stop();
    ck_assert_uint_eq(zk_process_count(&worker, OPENED), 2);
}
END_TEST

START_TEST(a_module_that_cannot_be_compiled_in_the_budget_is_declined)
{
    start(WORDS("--max-memory", "64M"));
    prove(job_of("lease-0", graph));
    ZK_ASSERT_CONTAINS(fail_with(job_of("lease-1", wasm), ZK_FAULT_UNABLE), "but the budget has 47.");
    prove(job_of("lease-2", graph));
    stop();
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("generators");
    TCase *tests = tcase_create("scripted pool");
    tcase_add_unchecked_fixture(tests, zk_test_circuits_make, NULL);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_checked_fixture(tests, serve_cubic, NULL);
    tcase_add_loop_test(tests, many_jobs_share_one_download_and_one_compile, 0, ZK_COUNT_OF(fixtures));
    tcase_add_test(tests, a_restart_finds_the_cache_warm_and_replaces_what_is_damaged);
    tcase_add_test(tests, a_generator_that_cannot_be_had_is_asked_for_again);
    tcase_add_loop_test(tests, a_program_of_the_rig_s_own_comes_first_and_only_for_its_circuit, 0,
                        ZK_COUNT_OF(namesakes));
    tcase_add_test(tests, one_name_may_have_several_keys_and_generators_at_once);
    tcase_add_loop_test(tests, a_bad_input_is_the_job_s_fault, 0, ZK_COUNT_OF(fixtures));
    tcase_add_test(tests, a_bad_module_fails_clearly_and_the_rig_goes_on);
    tcase_add_test(tests, endless_modules_hold_up_neither_proofs_nor_a_stop);
    tcase_add_test(tests, the_least_recently_used_is_closed_when_there_are_too_many);
    tcase_add_test(tests, a_forgotten_generator_goes_with_its_compiled_code);
    tcase_add_test(tests, an_idle_generator_gives_its_memory_to_a_job_that_lacks_it);
    tcase_add_test(tests, a_module_that_cannot_be_compiled_in_the_budget_is_declined);
    suite_add_tcase(suite, tests);
    return suite;
}
