/* Reads protobuf's wire format and little-endian words from untrusted bytes. A read past the end, or of
 * something malformed, gives zeros and leaves the bytes empty and damaged, so one check can follow many. */
#pragma once

#include "core/sys/compiler.h"

typedef struct {
    const uint8_t *at, *end;
    bool is_damaged;
} zk_graph_bytes;

/* The low three bits of a field's tag, below its number. */
enum { ZK_PROTOBUF_VARINT = 0, ZK_PROTOBUF_FIXED64 = 1, ZK_PROTOBUF_BYTES = 2, ZK_PROTOBUF_FIXED32 = 5 };

#define ZK_PROTOBUF_TAG(number, type) ((number) << 3 | ZK_PROTOBUF_##type)

ZK_INLINE size_t zk_graph_left(const zk_graph_bytes *bytes)
{
    return (size_t)(bytes->end - bytes->at);
}

ZK_INLINE void zk_graph_spoil(zk_graph_bytes *bytes)
{
    bytes->at = bytes->end;
    bytes->is_damaged = true;
}

ZK_INLINE zk_graph_bytes zk_graph_take(zk_graph_bytes *bytes, uint64_t size)
{
    if (ZK_UNLIKELY(size > zk_graph_left(bytes))) zk_graph_spoil(bytes), size = 0;
    bytes->at += size;
    return (zk_graph_bytes){bytes->at - size, bytes->at, bytes->is_damaged};
}

ZK_INLINE uint64_t zk_graph_take_varint(zk_graph_bytes *bytes)
{
    uint64_t value = 0;
    ZK_UNROLL
    for (unsigned shift = 0; shift < 64; shift += 7) {
        if (ZK_UNLIKELY(bytes->at == bytes->end)) break;
        const uint8_t byte = *bytes->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return value;
    }
    zk_graph_spoil(bytes);
    return 0;
}

/* As many bytes as a varint before them says. */
ZK_INLINE zk_graph_bytes zk_graph_take_delimited(zk_graph_bytes *bytes)
{
    return zk_graph_take(bytes, zk_graph_take_varint(bytes));
}

/* Of up to 8 bytes. */
static inline uint64_t zk_graph_take_integer(zk_graph_bytes *bytes, unsigned size)
{
    const zk_graph_bytes taken = zk_graph_take(bytes, size);
    uint64_t value = 0;
    for (size_t i = zk_graph_left(&taken); i-- > 0;) value = value << 8 | taken.at[i];
    return value;
}

/* Reads a whole message whose only fields are varints, numbered from 1 to `count`. One that is absent is 0.
 */
ZK_INLINE bool zk_graph_read_varints(uint64_t *values, unsigned count, zk_graph_bytes message)
{
    /* Writers put them in order, which is quicker to read. */
    ZK_UNROLL
    for (unsigned i = 0; i < count; i++) {
        const bool is_next = message.at < message.end && *message.at == ZK_PROTOBUF_TAG(i + 1, VARINT);
        message.at += is_next;
        values[i] = is_next ? zk_graph_take_varint(&message) : 0;
    }
    while (message.at < message.end) {
        const uint64_t tag = zk_graph_take_varint(&message), index = (tag >> 3) - 1;
        if (tag % 8 != ZK_PROTOBUF_VARINT || index >= count) return false;
        values[index] = zk_graph_take_varint(&message);
    }
    return !message.is_damaged;
}
