#include "tests/circom_wasm/module.h"

#include <stdlib.h>

#include "core/algebra/bn254.h"
#include "core/sys/file.h"

/* Writing the tiny module */

static uint8_t bytes[1 << 20], *end;

#define PUT(...) (end = zk_wasm_put(end, (zk_wasm_code)CODE(__VA_ARGS__)))
#define OR(value, usual) ((value) ? (value) : (usual))

enum { VOID, TAKES_ONE, TAKES_THREE, GIVES_ONE };

static void put_bytes(const void *data, size_t size)
{
    PUT(PADDED_LEB(size));
    end = mempcpy(end, data, size);
}

static void put_name(const char *name)
{
    put_bytes(name, strlen(name));
}

/* Leaves room for a length, which end_length fills in. */
static uint8_t *begin_length(void)
{
    return end += PADDED_LEB_BYTES;
}

static void end_length(uint8_t *start)
{
    const size_t length = (size_t)(end - start);
    zk_wasm_put(start - PADDED_LEB_BYTES, (zk_wasm_code)CODE(PADDED_LEB(length)));
}

static void put_section(uint8_t id, void (*put_contents)(const zk_tiny *), const zk_tiny *tiny)
{
    PUT(id);
    uint8_t *start = begin_length();
    put_contents(tiny);
    end_length(start);
}

static void put_imports(const zk_tiny *tiny)
{
    PUT(ZK_WASM_IMPORT_COUNT);
    for (int i = 0; i < LOG_VALUE; i++) {
        put_name("runtime");
        put_name(zk_wasm_imports[i].name);
        PUT(KIND_FUNCTION, i == EXCEPTION_HANDLER ? TAKES_ONE : VOID);
    }
    put_name(OR(tiny->import_from, "runtime"));
    put_name(OR(tiny->import_name, "showSharedRWMemory"));
    PUT(tiny->import_kind, tiny->import_type);
}

static void put_exports(const zk_tiny *tiny)
{
    PUT(ZK_WASM_EXPORT_COUNT + 1);
    for (int i = 0; i <= ZK_WASM_EXPORT_COUNT; i++) {
        const bool is_memory = i == ZK_WASM_EXPORT_COUNT;
        const char *name = is_memory ? "memory" : zk_wasm_exports[i].name;
        put_name(strcmp(name, OR(tiny->hidden_export, "")) == 0 ? "hidden" : name);
        PUT(is_memory ? KIND_MEMORY : KIND_FUNCTION, is_memory ? 0 : INIT + i);
    }
}

#define LOAD(address) CONST(address), OP_I32_LOAD, 0, 0
#define MOVE(to, from) CONST(to), LOAD(from), STORE32(0)

static void put_body(const zk_tiny *tiny, zk_wasm_export function)
{
    static const uint32_t constants[ZK_WASM_EXPORT_COUNT] = {
        [ZK_WASM_VERSION] = 2,     [ZK_WASM_FIELD_WORDS] = 8,         [ZK_WASM_SHARED_BUFFER] = TINY_SHARED,
        [ZK_WASM_INPUT_COUNT] = 1, [ZK_WASM_WIRE_COUNT] = TINY_WIRES,
    };
    uint8_t *start = begin_length();
    if (function == ZK_WASM_SET_INPUT) {
        PUT(1, PADDED_LEB(tiny->locals), TYPE_I32, MOVE(TINY_OUTPUT, TINY_SPARE),
            MOVE(TINY_SPARE, TINY_SHARED), MOVE(TINY_OUTPUT + 40, TINY_SHARED), LOAD(TINY_SHARED),
            CONST(TINY_BAD_X), OP_I32_EQ, OP_IF, TYPE_NONE);
        end = zk_wasm_put(end, tiny->on_bad_x);
        PUT(OP_END);
    } else {
        PUT(0);
    }
    if (function == ZK_WASM_MESSAGE_CHAR) {
        end = zk_wasm_put(end, tiny->on_message_char);
        PUT(LOAD(TINY_CURSOR), CONST(TINY_MESSAGE), OP_I32_ADD, OP_I32_LOAD8, 0, 0, CONST(TINY_CURSOR),
            LOAD(TINY_CURSOR), CONST(1), OP_I32_ADD, STORE32(0));
    }
    if (function >= ZK_WASM_CALLED_COUNT) PUT(WIDE(OR(tiny->constants[function], constants[function])));
    PUT(OP_END);
    end_length(start);
}

static void put_code(const zk_tiny *tiny)
{
    PUT(ZK_WASM_EXPORT_COUNT);
    for (zk_wasm_export i = 0; i < ZK_WASM_EXPORT_COUNT; i++) put_body(tiny, i);
}

static void put_segment(uint32_t address, const void *data, size_t size)
{
    PUT(0, WIDE(address), OP_END);
    put_bytes(data, size);
}

static void put_data(const zk_tiny *tiny)
{
    zk_scalar prime;
    memcpy(&prime, zk_bn254_fr_modulus.p, sizeof prime);
    prime.word[3] += tiny->has_other_prime;
    const uint64_t hash = zk_circom_hash("x", 1);
    const uint32_t table[256 * 3] = {(uint32_t)hash, (uint32_t)(hash >> 32), 2,
                                     tiny->has_early_table ? 0 : OR(tiny->x_count, 1)};
    const uint32_t wires[TINY_WIRES] = {0, 1, OR(tiny->last_wire_signal, 2)};
    const zk_wasm_element one = {.flags = ZK_WASM_LONG, .long_value = {{1}}};
    const char *message = OR(tiny->message, "");
    PUT(7);
    put_segment(TINY_SHARED - 40, &prime, sizeof prime);
    put_segment(TINY_SHARED - 8, &one, 8);
    put_segment(TINY_SHARED + 40, table, tiny->has_early_table ? sizeof table : 32);
    put_segment(TINY_SIGNALS - sizeof wires, wires, sizeof wires);
    put_segment(TINY_SIGNALS, &one, sizeof one);
    put_segment(TINY_MESSAGE, message, strlen(message));
    put_segment(TINY_MESSAGE + 2000, "Error in template Tiny_0", sizeof "Error in template Tiny_0");
}

zk_source zk_tiny_module(const zk_tiny *tiny)
{
    end = mempcpy(bytes, ZK_WASM_HEADER, ZK_WASM_HEADER_BYTES);
    PUT(SECTION_TYPE, 18, 4, TYPE_FUNCTION, 0, 0, TYPE_FUNCTION, 1, TYPE_I32, 0, TYPE_FUNCTION, 3, TYPE_I32,
        TYPE_I32, tiny->has_wrong_set_input ? TYPE_I64 : TYPE_I32, 0, TYPE_FUNCTION, 0, 1, TYPE_I32);
    put_section(SECTION_IMPORT, put_imports, tiny);
    PUT(SECTION_FUNCTION, 9, 8, TAKES_ONE, TAKES_THREE, GIVES_ONE, GIVES_ONE, GIVES_ONE, GIVES_ONE, GIVES_ONE,
        GIVES_ONE);
    const uint32_t pages = OR(tiny->pages, 1);
    PUT(SECTION_MEMORY, 7, 1, 0, PADDED_LEB(pages));
    end = zk_wasm_put(end, tiny->section);
    put_section(SECTION_EXPORT, put_exports, tiny);
    put_section(SECTION_CODE, put_code, tiny);
    put_section(SECTION_DATA, put_data, tiny);
    return zk_source_of_memory(bytes, (uint64_t)(end - bytes), "tiny.wasm");
}

zk_source zk_forms_module(void)
{
    zk_error err;
    uint8_t *data;
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&data, &size, FORMS_WASM, sizeof bytes, &err));
    memcpy(bytes, data, size);
    free(data);
    return zk_source_of_memory(bytes, size, "forms.wasm");
}

/* The bench */

zk_wasm_bench bench;

void zk_bench_open(void)
{
    zk_error err;
    bench = (zk_wasm_bench){.cpu = zk_test_device_open(zk_test_device_named("cpu"), 2)};
    bench.host = (zk_host){bench.cpu->device, bench.cpu->threads};
    bench.settings = (zk_generator_settings){.seconds = 60, .memory = 16 << 20};
    ZK_ASSERT_OK(zk_executor_new(&bench.settings.executor, &bench.host, &bench.cpu->device, 1, 0, &err));
}

static void close_module(void)
{
    zk_circom_wasm.free(bench.program);
    free(bench.interface.signals);
    free(bench.interface.public_inputs);
    bench.program = NULL;
    bench.interface = (zk_circom_interface){0};
}

void zk_bench_close(void)
{
    close_module();
    ck_assert(zk_executor_free(bench.settings.executor));
    zk_test_device_close(bench.cpu);
}

zk_status zk_bench_describe(zk_source file, uint32_t public_count, zk_error *err)
{
    close_module();
    return zk_circom_wasm.describe(&bench.interface, &file, public_count, err);
}

zk_status zk_bench_compile(zk_source file, zk_canceller canceller, zk_error *err)
{
    const zk_status status = zk_bench_describe(file, 0, err);
    if (status != ZK_OK) return status;
    return zk_circom_wasm.compile(&bench.program, &file, &bench.interface, &bench.settings, canceller, err);
}

zk_status zk_bench_run_tiny(uint64_t *output, uint32_t x, zk_canceller canceller, zk_error *err)
{
    zk_scalar wires[TINY_WIRES];
    const zk_status status = zk_circom_wasm.run(wires, bench.program, &(zk_scalar){{x}}, canceller, err);
    if (status != ZK_OK) return status;
    ck_assert(zk_bn254_fr_equal(wires[0], (zk_scalar){{1}}) && zk_bn254_fr_equal(wires[2], (zk_scalar){{x}}));
    *output = wires[1].word[0];
    return ZK_OK;
}

void zk_bench_check_tiny(void)
{
    zk_error err;
    uint64_t output;
    ZK_ASSERT_OK(zk_bench_run_tiny(&output, 1000 + (uint32_t)zk_test_random_below(1000), NO_CANCELLER, &err));
    ck_assert_uint_eq(output, 0);
}
