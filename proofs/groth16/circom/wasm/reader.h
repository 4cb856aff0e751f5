/* Reads WebAssembly's binary encoding from untrusted bytes. The first failure is kept, and every read after
 * it gives zero, so a caller checks once for each loop or step. */
#pragma once

#include "core/sys/source.h"

typedef struct {
    uint64_t at, bytes;
} zk_wasm_range;

/* Set `file`, `end` and `err`, and zero the rest. */
typedef struct {
    const zk_source *file;
    uint64_t at, end;
    zk_error *err;
    zk_status status;
    zk_wasm_range buffered;
    uint8_t buffer[4096];
} zk_wasm_reader;

/* Records the failure, unless there has been one. */
#define zk_wasm_fail(reader, code, ...)                                                               \
    ((reader)->status == ZK_OK ? (void)((reader)->status = zk_fail((reader)->err, code, __VA_ARGS__)) \
                               : (void)0)

/* Fails, as a damaged module, unless the condition holds. */
void zk_wasm_require(zk_wasm_reader *reader, bool condition);

/* Confines the reader to a range of the file, and goes to its start. */
void zk_wasm_enter(zk_wasm_reader *reader, zk_wasm_range range);

uint8_t zk_wasm_read_byte(zk_wasm_reader *reader);

/* Little-endian, as in a module's memory. */
uint64_t zk_wasm_read_fixed(zk_wasm_reader *reader, unsigned bytes);

/* LEB128. */
uint32_t zk_wasm_read_u32(zk_wasm_reader *reader);

/* The operand of i32.const, and the `end` after it. */
uint32_t zk_wasm_read_constant(zk_wasm_reader *reader);

/* The length of a vector, which is refused if it passes `most`. `what` names its items. */
uint32_t zk_wasm_read_count(zk_wasm_reader *reader, uint32_t most, const char *what);

/* Reads a length, and passes over that many bytes. */
zk_wasm_range zk_wasm_read_range(zk_wasm_reader *reader);

typedef struct {
    char text[48];
} zk_wasm_name;

/* A long name is cut, and a zero byte becomes '?'. */
zk_wasm_name zk_wasm_read_name(zk_wasm_reader *reader);
