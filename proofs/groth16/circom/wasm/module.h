/* The structure of a WebAssembly module, as far as circom 2 uses the format. Instructions are left to
 * wasmtime.
 *
 * A module that passes has no imports but circom's, no start function and no globals. With WebAssembly's
 * later features turned off, its one memory is therefore all the state that it has. */
#pragma once

#include "proofs/groth16/circom/wasm/opcodes.h"
#include "proofs/groth16/circom/wasm/reader.h"

#define ZK_WASM_HEADER "\0asm\1\0\0\0"
#define ZK_WASM_HEADER_BYTES 8
#define ZK_WASM_MAX_BYTES (UINT64_C(1) << 30)
#define ZK_WASM_PAGE_BYTES 65536
#define ZK_WASM_IMPORTS_FROM "runtime"

/* A function whose parameters and results are all i32. */
typedef struct {
    const char *name;
    uint8_t parameters, results;
} zk_wasm_function;

typedef enum {
    ZK_WASM_EXCEPTION_HANDLER,
    ZK_WASM_PRINT_ERROR,
    ZK_WASM_LOG_TEXT,
    ZK_WASM_LOG_VALUE,
    ZK_WASM_IMPORT_COUNT,
} zk_wasm_import;

typedef enum {
    /* These are called. */
    ZK_WASM_INIT,
    ZK_WASM_SET_INPUT,
    ZK_WASM_MESSAGE_CHAR,
    ZK_WASM_CALLED_COUNT,
    /* These only give a constant. */
    ZK_WASM_VERSION = ZK_WASM_CALLED_COUNT,
    ZK_WASM_FIELD_WORDS,
    ZK_WASM_SHARED_BUFFER,
    ZK_WASM_WIRE_COUNT,
    ZK_WASM_INPUT_COUNT,
    ZK_WASM_EXPORT_COUNT,
} zk_wasm_export;

extern const zk_wasm_function zk_wasm_imports[ZK_WASM_IMPORT_COUNT], zk_wasm_exports[ZK_WASM_EXPORT_COUNT];

/* Bytes of the file that the memory starts with. They lie inside it. */
typedef struct {
    uint32_t address;
    zk_wasm_range data;
} zk_wasm_segment;

typedef struct {
    zk_wasm_range sections[SECTION_COUNT]; /* without their ids and lengths; all zero if absent */
    uint32_t import_count;
    uint32_t exception_handler; /* its index among the functions */
    uint32_t constants[ZK_WASM_EXPORT_COUNT];
    uint64_t memory_bytes; /* at the start */
    uint32_t body_count, segment_count;
    zk_wasm_range *bodies; /* without their lengths */
    zk_wasm_segment *segments;
} zk_wasm_module;

/* The caller destroys *out, whatever the outcome. The reader's status is ZK_E_INPUT if the module is damaged,
 * past a limit or not circom 2's; ZK_E_NOMEM; ZK_E_SYSTEM. */
void zk_wasm_module_read(zk_wasm_module *out, zk_wasm_reader *reader);
void zk_wasm_module_destroy(zk_wasm_module *module);
