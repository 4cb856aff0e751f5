/* Modules for the tests: a tiny one that is built here and laid out as circom's are, and a real one. */
#pragma once

#include "proofs/groth16/circom/wasm/edits.h"
#include "proofs/groth16/circom/wasm/layout.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

/* The tiny module has one page of memory and one input, x. Its wires are 1, an output and x, and the output
 * is what its memory held at TINY_SPARE, where x is then left. */
enum {
    TINY_SHARED = 1992,
    TINY_SIGNALS = 2400,
    TINY_OUTPUT = TINY_SIGNALS + 40,
    TINY_SPARE = 3000,
    TINY_CURSOR = 3100, /* of getMessageChar */
    TINY_MESSAGE = 3200,
    TINY_WIRES = 3,
    TINY_BAD_X = 13,
};

/* Its functions. */
enum { EXCEPTION_HANDLER, PRINT_ERROR, LOG_TEXT, LOG_VALUE, INIT, SET_INPUT, MESSAGE_CHAR };

/* Besides those of the product. */
enum {
    OP_UNREACHABLE = 0x00,
    OP_BLOCK = 0x02,
    OP_LOOP = 0x03,
    OP_BR = 0x0c,
    OP_BR_IF = 0x0d,
    OP_DROP = 0x1a
};
enum {
    OP_I32_LOAD8 = 0x2d,
    OP_MEMORY_SIZE = 0x3f,
    OP_MEMORY_GROW = 0x40,
    OP_I32_EQ = 0x46,
    OP_PREFIX = 0xfc
};
#define WIDE(n) OP_I32_CONST, PADDED_LEB((uint32_t)(n))
#define MINUS_ONE OP_I32_CONST, 0x7f
#define FOR_EVER(...) OP_LOOP, TYPE_NONE, __VA_ARGS__, OP_BR, 0, OP_END

/* All zero is a sound module. */
typedef struct {
    zk_wasm_code on_bad_x;                 /* run at the end if x is TINY_BAD_X */
    uint32_t locals;                       /* of that function */
    zk_wasm_code on_message_char;          /* run at the start of getMessageChar */
    const char *message;                   /* what that gives; the file has "Error in template Tiny_0" */
    const char *import_from, *import_name; /* of the last import */
    uint8_t import_kind, import_type;
    const char *hidden_export;
    zk_wasm_code section;                     /* with its id and length, to go where globals would */
    uint32_t constants[ZK_WASM_EXPORT_COUNT]; /* in place of the true ones */
    uint32_t pages, last_wire_signal, x_count;
    bool has_other_prime, has_early_table, has_wrong_set_input;
} zk_tiny;

/* The bytes last until the next call. */
zk_source zk_tiny_module(const zk_tiny *tiny);

/* forms.wasm, which the caller may change. The bytes last until the next call. */
zk_source zk_forms_module(void);

enum { FORMS_A = 1, FORMS_B, FORMS_LONG, FORMS_INPUTS, FORMS_DIVISOR = 0 };
enum { FORMS_OPERATORS = 24, FORMS_RESULTS = 16 * FORMS_OPERATORS };

/* A host of two threads, and the module that is open on it. */
typedef struct {
    zk_test_device *cpu;
    zk_host host;
    zk_generator_settings settings;
    zk_circom_interface interface;
    zk_circom_program *program;
} zk_wasm_bench;

extern zk_wasm_bench bench;

/* A checked fixture. Closing fails if anything is still charged. */
void zk_bench_open(void);
void zk_bench_close(void);

/* Each closes the module that was open. */
zk_status zk_bench_describe(zk_source file, uint32_t public_count, zk_error *err);
zk_status zk_bench_compile(zk_source file, zk_canceller canceller, zk_error *err);

/* Runs the tiny module, and gives its output if it succeeds. */
zk_status zk_bench_run_tiny(uint64_t *output, uint32_t x, zk_canceller canceller, zk_error *err);

/* Asserts that it gives the right witness, with nothing left by an earlier one. */
void zk_bench_check_tiny(void);

#define NO_CANCELLER ((zk_canceller){0})
