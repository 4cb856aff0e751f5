#include "proofs/groth16/circom/wasm/reader.h"

#include "proofs/groth16/circom/wasm/opcodes.h"

#define MAX_LEB_BYTES 5 /* of 32 bits */

void zk_wasm_require(zk_wasm_reader *reader, bool condition)
{
    if (!condition)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module is damaged near byte %ju", (uintmax_t)reader->at);
}

void zk_wasm_enter(zk_wasm_reader *reader, zk_wasm_range range)
{
    reader->at = range.at;
    reader->end = range.at + range.bytes;
}

static void require_bytes(zk_wasm_reader *reader, uint64_t bytes)
{
    if (bytes > reader->file->size - reader->at)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module is cut short: it has %ju bytes, and needs at least %ju",
                     (uintmax_t)reader->file->size, (uintmax_t)(reader->at + bytes));
    zk_wasm_require(reader, bytes <= reader->end - reader->at);
}

uint8_t zk_wasm_read_byte(zk_wasm_reader *reader)
{
    zk_wasm_range *buffered = &reader->buffered;
    require_bytes(reader, 1);
    if (reader->status == ZK_OK && reader->at - buffered->at >= buffered->bytes) {
        *buffered =
            (zk_wasm_range){reader->at, zk_min(sizeof reader->buffer, reader->file->size - reader->at)};
        reader->status =
            zk_source_read(reader->buffer, reader->file, buffered->at, buffered->bytes, reader->err);
    }
    return reader->status == ZK_OK ? reader->buffer[reader->at++ - buffered->at] : 0;
}

uint64_t zk_wasm_read_fixed(zk_wasm_reader *reader, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++) value |= (uint64_t)zk_wasm_read_byte(reader) << 8 * i;
    return value;
}

static int64_t read_leb(zk_wasm_reader *reader, bool is_signed)
{
    int64_t value = 0;
    for (unsigned i = 0; i < MAX_LEB_BYTES; i++) {
        const uint8_t byte = zk_wasm_read_byte(reader);
        value |= (int64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) return is_signed && byte & 0x40 ? value - (INT64_C(1) << 7 * (i + 1)) : value;
    }
    zk_wasm_require(reader, false);
    return 0;
}

uint32_t zk_wasm_read_u32(zk_wasm_reader *reader)
{
    const int64_t value = read_leb(reader, false);
    zk_wasm_require(reader, value <= UINT32_MAX);
    return reader->status == ZK_OK ? (uint32_t)value : 0;
}

uint32_t zk_wasm_read_constant(zk_wasm_reader *reader)
{
    const int64_t value = read_leb(reader, true);
    zk_wasm_require(reader, value >= INT32_MIN && value <= INT32_MAX);
    zk_wasm_require(reader, zk_wasm_read_byte(reader) == OP_END);
    return reader->status == ZK_OK ? (uint32_t)value : 0;
}

uint32_t zk_wasm_read_count(zk_wasm_reader *reader, uint32_t most, const char *what)
{
    const uint32_t count = zk_wasm_read_u32(reader);
    require_bytes(reader, count);
    if (count > most)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module has %u %s; the limit is %u", count, what, most);
    return reader->status == ZK_OK ? count : 0;
}

zk_wasm_range zk_wasm_read_range(zk_wasm_reader *reader)
{
    const uint32_t bytes = zk_wasm_read_count(reader, UINT32_MAX, "bytes");
    reader->at += bytes;
    return (zk_wasm_range){reader->at - bytes, bytes};
}

zk_wasm_name zk_wasm_read_name(zk_wasm_reader *reader)
{
    zk_wasm_name name = {0};
    const zk_wasm_range range = zk_wasm_read_range(reader);
    reader->at = range.at;
    for (size_t i = 0; i < zk_min(range.bytes, sizeof name.text - 1); i++) {
        const uint8_t byte = zk_wasm_read_byte(reader);
        name.text[i] = (char)(byte ? byte : '?');
    }
    reader->at = range.at + range.bytes;
    return name;
}
