/* Modules that misbehave, and the reuse of instances. */
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/groth16/circom/generator.h"
#include "proofs/groth16/circom/wasm/compiler.h"
#include "tests/circom_wasm/module.h"

#define GROW(pages) WIDE(pages), OP_MEMORY_GROW, 0
#define RAISE(code) CONST(code), OP_CALL, EXCEPTION_HANDLER
#define ASK(code, a, b, c) \
    REQUEST_WORD(0, WIDE(a)), REQUEST_WORD(1, WIDE(b)), REQUEST_WORD(2, WIDE(c)), RAISE(code)
#define SET(address, ...) CONST(address), __VA_ARGS__, STORE32(0)
#define SPIN FOR_EVER(CONST(0), OP_DROP)

static const struct {
    zk_wasm_code code;
    zk_status status;
    const char *message;
} failures[] = {
    {CODE(SPIN), ZK_E_TIMEOUT, "within its limit of 0.2 s"},
    {CODE(FOR_EVER(OP_CALL, LOG_TEXT, OP_CALL, LOG_VALUE, OP_CALL, PRINT_ERROR)), ZK_E_TIMEOUT,
     "did not finish"},
    {CODE(FOR_EVER(GROW(1), OP_DROP)), ZK_E_SYSTEM, "more memory than its limit of 16 MiB"},
    {CODE(FOR_EVER(GROW(100), MINUS_ONE, OP_I32_EQ, OP_IF, TYPE_NONE, OP_UNREACHABLE, OP_END)), ZK_E_SYSTEM,
     "more memory than its limit"},
    {CODE(GROW(60000), MINUS_ONE, OP_I32_EQ, OP_IF, TYPE_NONE, RAISE(5), OP_END), ZK_E_SYSTEM,
     "more memory than its limit"},
    {CODE(OP_UNREACHABLE), ZK_E_SYSTEM, "an unreachable instruction"},
    {CODE(WIDE(65533), OP_I32_LOAD, 0, 0, OP_DROP), ZK_E_SYSTEM, "an address outside its memory"},
    {CODE(CONST(0), CONST(0), CONST(0), OP_CALL, SET_INPUT), ZK_E_SYSTEM, "nest too deeply"},
    {CODE(RAISE(1)), ZK_E_SYSTEM, "an exception that no input can cause"},
    {CODE(RAISE(7)), ZK_E_INPUT, "an index is out of bounds"},
    {CODE(CONST(1), CONST(0), OP_I32_DIV_U, OP_DROP), ZK_E_INPUT, "it divides by zero"},
    {CODE(SET(TINY_OUTPUT + 4, MINUS_ONE), SET(TINY_OUTPUT + 36, MINUS_ONE)), ZK_E_SYSTEM,
     "a value in the field"},
    {CODE(SET(TINY_SIGNALS + 8, CONST(2))), ZK_E_SYSTEM, "its first wire is not 1"},
    /* Forged requests */
    {CODE(ASK(ZK_WASM_MULTIPLY, 65505, 0, 0)), ZK_E_SYSTEM, "the module broke"},
    {CODE(ASK(ZK_WASM_POWER, 0, 65505, 0)), ZK_E_SYSTEM, "the module broke"},
    {CODE(ASK(ZK_WASM_INVERT, 0, 0, 65505)), ZK_E_SYSTEM, "the module broke"},
    {CODE(ASK(ZK_WASM_FILL_ARRAY, 0, 0, 1)), ZK_E_SYSTEM, "the module broke"},
};

START_TEST(a_run_fails_clearly_and_the_next_works)
{
    zk_error err;
    uint64_t output;
    bench.settings.seconds = 0.2;
    ZK_ASSERT_OK(
        zk_bench_compile(zk_tiny_module(&(zk_tiny){.on_bad_x = failures[_i].code}), NO_CANCELLER, &err));
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, TINY_BAD_X, NO_CANCELLER, &err), failures[_i].status,
                    failures[_i].message);
    zk_bench_check_tiny();
}
END_TEST

START_TEST(a_wire_outside_the_memory_is_not_read)
{
    zk_error err;
    uint64_t output;
    const zk_tiny tiny = {.last_wire_signal = _i ? UINT32_MAX : (65536 - TINY_SIGNALS) / 40};
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&tiny), NO_CANCELLER, &err));
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, 1, NO_CANCELLER, &err), ZK_E_SYSTEM, "a wire without a value");
}
END_TEST

START_TEST(a_module_may_not_change_a_public_input)
{
    zk_error err;
    const zk_source file = zk_tiny_module(
        &(zk_tiny){.on_bad_x = CODE(SET(TINY_OUTPUT + 40, CONST(2)), SET(TINY_OUTPUT + 48, CONST(2)))});
    const char *path = zk_test_path(zk_test_temp_dir(), "tiny.wasm");
    ZK_ASSERT_OK(zk_file_write(path, file.memory, file.size, &err));
    zk_generator *generator;
    zk_generated_witness witness;
    ZK_ASSERT_OK(zk_circom_open(&generator, path, (zk_circuit_shape){TINY_WIRES, 2, ZK_CURVE_BN254},
                                &bench.settings, NO_CANCELLER, &err));
    ZK_ASSERT_FAILS(zk_circom_generate(&witness, generator, "{\"x\":13}", 8, NO_CANCELLER, &err), ZK_E_SYSTEM,
                    "it changed public signal 1");
    ZK_ASSERT_OK(zk_circom_generate(&witness, generator, "{\"x\":14}", 8, NO_CANCELLER, &err));
    zk_circom_free_witness(&witness);
    zk_circom_close(generator);
}
END_TEST

static volatile unsigned forks;

static void hang_the_first_child(void)
{
    while (forks == 1) pause();
}

static void count_fork(void)
{
    forks++;
}

START_TEST(a_compiler_that_hangs_is_replaced)
{
    zk_error err;
    ck_assert_int_eq(pthread_atfork(count_fork, NULL, hang_the_first_child), 0);
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){0}), NO_CANCELLER, &err));
    ck_assert_uint_ge(forks, 2);
    zk_bench_check_tiny();
}
END_TEST

START_TEST(code_with_no_loop_is_timed_too)
{
    zk_error err;
    uint64_t output;
    static uint8_t code[1 << 18];
    uint8_t *end = zk_wasm_put(code, (zk_wasm_code)CODE(SET(0, MINUS_ONE), ASK(ZK_WASM_POWER, 0, 0, 64)));
    for (int i = 0; i < 5000; i++) end = zk_wasm_put(end, (zk_wasm_code)CODE(RAISE(ZK_WASM_POWER)));
    bench.settings.seconds = 0.001;
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){.on_bad_x = {code, (size_t)(end - code)}}),
                                  NO_CANCELLER, &err));
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, TINY_BAD_X, NO_CANCELLER, &err), ZK_E_TIMEOUT,
                    "did not finish");
}
END_TEST

/* Assertions */

#define FAILED "the circuit refuses the input: an assertion failed"

static const struct {
    const char *printed, *message;
} traces[] = {
    {"Error in template Tiny_0 line: 12", FAILED " in template Tiny_0, line 12"},
    {"Error in template Secret_31337 line: 12", FAILED},
    {"Error in template Tiny line: 12", FAILED},
    {"Error in template Tiny_0 line: 3133731337", FAILED},
    {"Error in template Tiny_0 line: 12 and x is 31337", FAILED},
    {"Error in template Tiny_0 line: ", FAILED},
    {"x is 31337", FAILED},
};

START_TEST(only_circoms_own_form_of_message_is_passed_on)
{
    zk_error err;
    uint64_t output;
    const zk_tiny tiny = {.on_bad_x =
                              CODE(OP_CALL, LOG_TEXT, OP_CALL, LOG_VALUE, OP_CALL, PRINT_ERROR, RAISE(4)),
                          .on_message_char = CODE(OP_CALL, PRINT_ERROR),
                          .message = traces[_i].printed};
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&tiny), NO_CANCELLER, &err));
    for (int run = 0; run < 2; run++) {
        ck_assert_int_eq(zk_bench_run_tiny(&output, TINY_BAD_X, NO_CANCELLER, &err), ZK_E_INPUT);
        ck_assert_str_eq(err.message, traces[_i].message);
    }
    ck_assert_uint_eq(zk_test_log_count(""), 0);
}
END_TEST

/* Reuse and memory */

static uint64_t charged(void)
{
    return bench.cpu->host_memory.used;
}

START_TEST(an_instance_is_kept_and_shows_nothing_of_its_last_run)
{
    zk_error err;
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){0}), NO_CANCELLER, &err));
    const uint64_t before = charged();
    for (int run = 0; run < 3; run++) {
        zk_bench_check_tiny();
        ck_assert_uint_eq(charged(), before + ZK_WASM_PAGE_BYTES);
    }
}
END_TEST

START_TEST(a_memory_that_has_grown_is_not_used_again)
{
    zk_error err;
    uint64_t pages;
    const zk_tiny tiny = {.on_bad_x = CODE(SET(TINY_OUTPUT, GROW(1)), ASK(ZK_WASM_MULTIPLY, 0, 0, 70000))};
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&tiny), NO_CANCELLER, &err));
    for (int run = 0; run < 2; run++) {
        ZK_ASSERT_OK(zk_bench_run_tiny(&pages, TINY_BAD_X, NO_CANCELLER, &err));
        ck_assert_uint_eq(pages, 1);
    }
}
END_TEST

START_TEST(memory_is_charged_to_the_budget)
{
    zk_error err;
    uint64_t output;
    ZK_ASSERT_OK(
        zk_bench_compile(zk_tiny_module(&(zk_tiny){.on_bad_x = CODE(GROW(1), OP_DROP)}), NO_CANCELLER, &err));
    bench.cpu->host_memory.limit = charged() + ZK_WASM_PAGE_BYTES - 1;
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, 1, NO_CANCELLER, &err), ZK_E_NOMEM, "the module's memory");
    bench.cpu->host_memory.limit++;
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, TINY_BAD_X, NO_CANCELLER, &err), ZK_E_NOMEM,
                    "the module's memory");
    zk_bench_check_tiny();
    ZK_ASSERT_FAILS(zk_bench_compile(zk_tiny_module(&(zk_tiny){0}), NO_CANCELLER, &err), ZK_E_NOMEM,
                    "compiling the module");
}
END_TEST

START_TEST(a_module_that_starts_past_its_limit_is_not_given_memory)
{
    zk_error err;
    uint64_t output;
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){.pages = 65536}), NO_CANCELLER, &err));
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, 1, NO_CANCELLER, &err), ZK_E_SETTING,
                    "needs 4 GiB of memory, and its limit is 16 MiB");
}
END_TEST

/* Compiling */

static const zk_wasm_code refused_code[] = {
    CODE(OP_DROP), CODE(CONST(0), CONST(0), CONST(0), OP_PREFIX, 11, 0), /* memory.fill */
    CODE(0xd0, TYPE_FUNCREF, OP_DROP),                                   /* ref.null */
};

START_TEST(invalid_code_and_later_features_are_refused)
{
    zk_error err;
    ZK_ASSERT_FAILS(
        zk_bench_compile(zk_tiny_module(&(zk_tiny){.on_bad_x = refused_code[_i]}), NO_CANCELLER, &err),
        ZK_E_INPUT, "wasmtime refuses the module: ");
    ck_assert_ptr_null(bench.program);
}
END_TEST

/* The compiler looks for each local in each block. */
static zk_source module_of_quadratic_cost(uint32_t count)
{
    static uint8_t code[1 << 19];
    uint8_t *end = code;
    for (uint32_t i = 0; i < count; i++)
        end = zk_wasm_put(end, (zk_wasm_code)CODE(OP_LOOP, TYPE_NONE, OP_END));
    for (uint32_t i = 0; i < count; i++)
        end = zk_wasm_put(end, (zk_wasm_code)CODE(OP_LOCAL_GET, LEB_BYTE(i, 0), (uint8_t)(i >> 7), OP_DROP));
    return zk_tiny_module(&(zk_tiny){.on_bad_x = {code, (size_t)(end - code)}, .locals = count});
}

static bool is_past_count(void *asks_left)
{
    return --*(_Atomic int *)asks_left < 0;
}

START_TEST(compiling_is_limited_and_can_be_cancelled)
{
    zk_error err;
    _Atomic int asks_left = 1;
    const zk_source file = module_of_quadratic_cost(16000);
    ZK_ASSERT_FAILS(zk_bench_compile(file, (zk_canceller){is_past_count, &asks_left}, &err), ZK_E_CANCELLED,
                    "cancelled");
    ZK_ASSERT_FAILS(zk_bench_compile(file, NO_CANCELLER, &err), ZK_E_INPUT, "of memory that its size allows");

    zk_wasm_bytes code;
    const zk_wasm_compile_limits limits = {.seconds = 0.01, .memory = 1 << 30};
    const zk_wasm_bytes module = {(void *)file.memory, file.size};
    ZK_ASSERT_FAILS(zk_wasm_compile(&code, module, &limits, &bench.cpu->host_memory, &err), ZK_E_TIMEOUT,
                    "not compiled within 0.01 s");
    ck_assert_msg(waitpid(-1, NULL, WNOHANG) < 0, "a compiler was left behind");

    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){0}), NO_CANCELLER, &err));
    zk_bench_check_tiny();
}
END_TEST

/* Threads */

typedef struct {
    pthread_t thread;
    _Atomic int asks;
    atomic_bool is_cancelled;
} spinner;

static bool ask_spinner(void *context)
{
    spinner *self = context;
    self->asks++;
    return self->is_cancelled;
}

static void *spin(void *context)
{
    zk_error err;
    uint64_t output;
    ZK_ASSERT_FAILS(zk_bench_run_tiny(&output, TINY_BAD_X, (zk_canceller){ask_spinner, context}, &err),
                    ZK_E_CANCELLED, "cancelled");
    return NULL;
}

static void start_spinner(spinner *self)
{
    ck_assert_int_eq(pthread_create(&self->thread, NULL, spin, self), 0);
    while (self->asks < 2) usleep(1000);
}

START_TEST(a_run_holds_a_slot_gives_way_and_can_be_cancelled)
{
    zk_error err;
    spinner spinners[3] = {0};
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){.on_bad_x = CODE(SPIN)}), NO_CANCELLER, &err));
    const uint64_t before = charged();
    for (size_t i = 0; i < ZK_COUNT_OF(spinners); i++) start_spinner(&spinners[i]);
    ck_assert_msg(charged() == before + 2 * ZK_WASM_PAGE_BYTES, "there are more instances than slots");
    zk_threads_enter(bench.host.threads);
    zk_threads_leave(bench.host.threads);
    for (size_t i = ZK_COUNT_OF(spinners); i-- > 0;) {
        spinners[i].is_cancelled = true;
        pthread_join(spinners[i].thread, NULL);
    }
    zk_bench_check_tiny();
}
END_TEST

static void *run_many(void *unused)
{
    for (int run = 0; run < 200; run++) zk_bench_check_tiny();
    return unused;
}

START_TEST(many_threads_share_a_module)
{
    zk_error err;
    pthread_t threads[5];
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(&(zk_tiny){0}), NO_CANCELLER, &err));
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_many, NULL), 0);
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("run");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, zk_bench_open, zk_bench_close);
    tcase_add_loop_test(tests, a_run_fails_clearly_and_the_next_works, 0, ZK_COUNT_OF(failures));
    tcase_add_loop_test(tests, a_wire_outside_the_memory_is_not_read, 0, 2);
    tcase_add_test(tests, a_module_may_not_change_a_public_input);
    tcase_add_test(tests, a_compiler_that_hangs_is_replaced);
    tcase_add_test(tests, code_with_no_loop_is_timed_too);
    tcase_add_loop_test(tests, only_circoms_own_form_of_message_is_passed_on, 0, ZK_COUNT_OF(traces));
    tcase_add_test(tests, an_instance_is_kept_and_shows_nothing_of_its_last_run);
    tcase_add_test(tests, a_memory_that_has_grown_is_not_used_again);
    tcase_add_test(tests, memory_is_charged_to_the_budget);
    tcase_add_test(tests, a_module_that_starts_past_its_limit_is_not_given_memory);
    tcase_add_loop_test(tests, invalid_code_and_later_features_are_refused, 0, ZK_COUNT_OF(refused_code));
    tcase_add_test(tests, compiling_is_limited_and_can_be_cancelled);
    tcase_add_test(tests, a_run_holds_a_slot_gives_way_and_can_be_cancelled);
    tcase_add_test(tests, many_threads_share_a_module);
    Suite *suite = suite_create("circom_wasm_run");
    suite_add_tcase(suite, tests);
    return suite;
}
