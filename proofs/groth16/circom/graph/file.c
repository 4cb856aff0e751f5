#include "proofs/groth16/circom/graph/file.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "core/sys/text.h"
#include "proofs/groth16/circom/graph/bytes.h"
#include "proofs/groth16/curve_names.h"

#define MAGIC_BYTES 14
#define HEADER_BYTES (MAGIC_BYTES + 8)
#define TRAILER_BYTES 8
#define LEAST_NODE_BYTES 3
#define MAX_FIELDS (1U << 21) /* in the metadata, where each may cost a read */
#define LOOKAHEAD 128         /* more than any node, or the prime's field */

enum { WIRES = 1, INPUTS_001 = 2, PRIME = 3, INPUTS_002 = 5 };                 /* the metadata's fields */
enum { INPUT_NODE = 1, CONSTANT_NODE, UNARY_NODE, BINARY_NODE, TERNARY_NODE }; /* a node's */

/* Shows an extent of the file from some place on. */
typedef struct {
    const zk_source *source;
    zk_graph_extent unread;
    zk_graph_bytes bytes;
    uint8_t buffer[16384];
} window;

static void move_window(window *in, const zk_source *source, zk_graph_extent extent)
{
    in->source = source;
    in->unread = extent;
    in->bytes = (zk_graph_bytes){in->buffer, in->buffer, false};
}

static uint64_t position(const window *in)
{
    return in->unread.start - zk_graph_left(&in->bytes);
}

static zk_status refill(window *in, zk_error *err)
{
    const uint64_t start = position(in), size = zk_min(in->unread.end - start, sizeof in->buffer);
    in->unread.start = start + size;
    in->bytes.at = in->buffer;
    in->bytes.end = in->buffer + size;
    return zk_source_read(in->buffer, in->source, start, size, err);
}

/* Afterwards it shows LOOKAHEAD bytes, or all that are left. */
ZK_INLINE zk_status look_ahead(window *in, zk_error *err)
{
    return zk_graph_left(&in->bytes) >= LOOKAHEAD || in->unread.start == in->unread.end ? ZK_OK
                                                                                        : refill(in, err);
}

static zk_status damaged_metadata(zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the graph's metadata is damaged");
}

/* The bytes of a message whose one field is number 1, and holds bytes. */
static zk_graph_bytes unwrap(zk_graph_bytes message)
{
    if (message.at == message.end) return message;
    if (zk_graph_take_varint(&message) != ZK_PROTOBUF_TAG(1, BYTES)) zk_graph_spoil(&message);
    zk_graph_bytes inner = zk_graph_take_delimited(&message);
    if (message.at != message.end) zk_graph_spoil(&inner);
    return inner;
}

/* The crate's BigUInt. */
static bool read_integer(zk_scalar *out, zk_graph_bytes message)
{
    const zk_graph_bytes digits = unwrap(message);
    if (digits.is_damaged || zk_graph_left(&digits) > sizeof *out) return false;
    *out = (zk_scalar){{0}};
    memcpy(out, digits.at, zk_graph_left(&digits));
    return true;
}

/* The metadata */

/* Visits the value of each field with this number. That of a varint is its own bytes, so a repeated field
 * reads the same whether or not it is packed. */
static zk_status visit_fields(const zk_graph_file *file, unsigned number, zk_graph_extent_visitor *visit,
                              void *context, zk_error *err)
{
    window in;
    move_window(&in, file->source, file->metadata);
    for (uint32_t fields = 0; position(&in) < file->metadata.end; fields++) {
        if (fields == MAX_FIELDS)
            return zk_fail(err, ZK_E_INPUT, "the graph's metadata has more than the limit of %u fields",
                           MAX_FIELDS);
        zk_status status = look_ahead(&in, err);
        if (status != ZK_OK) return status;
        const uint64_t tag = zk_graph_take_varint(&in.bytes);
        uint64_t size = 0;
        if (tag % 8 == ZK_PROTOBUF_BYTES) size = zk_graph_take_varint(&in.bytes);
        const uint64_t start = position(&in);
        if (tag % 8 == ZK_PROTOBUF_VARINT)
            zk_graph_take_varint(&in.bytes);
        else if (tag % 8 == ZK_PROTOBUF_FIXED32 || tag % 8 == ZK_PROTOBUF_FIXED64)
            zk_graph_take(&in.bytes, tag % 8 == ZK_PROTOBUF_FIXED32 ? 4 : 8);
        else if (tag % 8 != ZK_PROTOBUF_BYTES)
            zk_graph_spoil(&in.bytes);
        if (in.bytes.is_damaged || size > file->metadata.end - position(&in)) return damaged_metadata(err);

        const uint64_t end = position(&in) + size;
        if (size <= zk_graph_left(&in.bytes))
            in.bytes.at += size;
        else
            move_window(&in, file->source, (zk_graph_extent){end, file->metadata.end});
        if (tag >> 3 == number) status = visit(context, (zk_graph_extent){start, end}, err);
        if (status != ZK_OK) return status;
    }
    return ZK_OK;
}

static zk_status read_prime(void *context, zk_graph_extent extent, zk_error *err)
{
    zk_graph_file *file = context;
    window in;
    move_window(&in, file->source, extent);
    const zk_status status = look_ahead(&in, err);
    if (status != ZK_OK) return status;
    zk_scalar prime;
    if (read_integer(&prime, in.bytes) && zk_curve_of_scalars(&file->curve, &prime)) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "the graph is over another field than that of %s; build it with the prime %s",
                   zk_curve_names().text, zk_circom_curve_names().text);
}

typedef struct {
    const zk_graph_file *file;
    uint32_t *nodes;
    uint32_t wanted, found;
} wire_list;

static zk_status list_wires(void *context, zk_graph_extent extent, zk_error *err)
{
    wire_list *list = context;
    window in;
    move_window(&in, list->file->source, extent);
    for (; position(&in) < extent.end && (!list->nodes || list->found < list->wanted); list->found++) {
        const zk_status status = look_ahead(&in, err);
        if (status != ZK_OK) return status;
        const uint64_t node = zk_graph_take_varint(&in.bytes);
        if (in.bytes.is_damaged) return damaged_metadata(err);
        if (list->found == ZK_GRAPH_MAX_WIRES)
            return zk_fail(err, ZK_E_INPUT, "the graph has more than the limit of %u wires",
                           ZK_GRAPH_MAX_WIRES);
        if (node >= list->file->node_count)
            return zk_fail(err, ZK_E_INPUT, "wire %u of the graph is node %" PRIu64 ", but there are only %u",
                           list->found, node, list->file->node_count);
        if (list->nodes) list->nodes[list->found] = (uint32_t)node;
    }
    return ZK_OK;
}

zk_status zk_graph_read_wires(uint32_t *nodes, uint32_t count, const zk_graph_file *file, zk_error *err)
{
    wire_list list = {.file = file, .wanted = count};
    list.nodes = nodes;
    const zk_status status = visit_fields(file, WIRES, list_wires, &list, err);
    return status == ZK_OK && list.found != count ? damaged_metadata(err) : status;
}

zk_status zk_graph_visit_inputs(const zk_graph_file *file, zk_graph_extent_visitor *visit, void *context,
                                zk_error *err)
{
    return visit_fields(file, file->version == 1 ? INPUTS_001 : INPUTS_002, visit, context, err);
}

/* The frame */

static zk_status cut_short(zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT,
                   "the graph is cut short or damaged: its end does not lead to its metadata");
}

static zk_status find_parts(zk_graph_file *file, zk_error *err)
{
    const zk_source *source = file->source;
    if (source->size < HEADER_BYTES + TRAILER_BYTES) return cut_short(err);
    uint64_t start;
    const uint64_t end = source->size - TRAILER_BYTES;
    zk_status status = zk_source_read(&start, source, end, sizeof start, err);
    if (status != ZK_OK) return status;
    if (start < HEADER_BYTES || start >= end) return cut_short(err);
    window in;
    move_window(&in, source, (zk_graph_extent){start, end});
    status = look_ahead(&in, err);
    if (status != ZK_OK) return status;
    const uint64_t size = zk_graph_take_varint(&in.bytes);
    if (in.bytes.is_damaged || size != end - position(&in)) return cut_short(err);
    file->nodes = (zk_graph_extent){HEADER_BYTES, start};
    file->metadata = (zk_graph_extent){position(&in), end};
    return ZK_OK;
}

static zk_status read_header(zk_graph_file *file, zk_error *err)
{
    char header[HEADER_BYTES];
    zk_status status = file->source->size < sizeof header
                           ? cut_short(err)
                           : zk_source_read(header, file->source, 0, sizeof header, err);
    if (status != ZK_OK) return status;
    if (memcmp(header, ZK_GRAPH_MAGIC "001", MAGIC_BYTES) == 0) file->version = 1;
    if (memcmp(header, ZK_GRAPH_MAGIC "002", MAGIC_BYTES) == 0) file->version = 2;
    if (file->version == 0)
        return zk_fail(err, ZK_E_INPUT, "the graph begins with \"%s\", expected " ZK_GRAPH_MAGIC "001 or 002",
                       zk_excerpt(header, MAGIC_BYTES).text);
    uint64_t count;
    memcpy(&count, header + MAGIC_BYTES, sizeof count);
    if (count == 0 || count > ZK_GRAPH_MAX_NODES)
        return zk_fail(err, ZK_E_INPUT, "the graph has %" PRIu64 " nodes, expected 1 to %u", count,
                       ZK_GRAPH_MAX_NODES);
    file->node_count = (uint32_t)count;
    return ZK_OK;
}

zk_status zk_graph_open(zk_graph_file *out, const zk_source *source, zk_error *err)
{
    *out = (zk_graph_file){.source = source};
    wire_list list = {.file = out};
    zk_status status = read_header(out, err);
    if (status == ZK_OK) status = find_parts(out, err);
    if (status == ZK_OK && out->node_count > (out->nodes.end - out->nodes.start) / LEAST_NODE_BYTES)
        status = zk_fail(err, ZK_E_INPUT, "the graph is too short for its %u nodes", out->node_count);
    if (status == ZK_OK) status = visit_fields(out, PRIME, read_prime, out, err);
    if (status == ZK_OK) status = visit_fields(out, WIRES, list_wires, &list, err);
    if (status == ZK_OK && list.found == 0) status = zk_fail(err, ZK_E_INPUT, "the graph has no wires");
    out->wire_count = list.found;
    return status;
}

/* Nodes. Each reader gives what is wrong with one, or NULL. */

static const char *read_input(zk_graph_node *node, zk_graph_bytes message, uint32_t inputs)
{
    uint64_t number;
    if (!zk_graph_read_varints(&number, 1, message)) return "is damaged";
    if (number > inputs) return "is an input that no signal has";
    if (number == 0)
        *node = (zk_graph_node){ZK_GRAPH_CONSTANT, .constant = {{1}}};
    else
        *node = (zk_graph_node){ZK_GRAPH_INPUT, .operands = {(uint32_t)number - 1}};
    return NULL;
}

/* The crate reduces a constant above r, but keeps r itself, which some of its operators then take for 0. */
static const char *read_constant(zk_graph_node *node, zk_graph_bytes message, const zk_modulus *field)
{
    const uint64_t *r = field->p;
    *node = (zk_graph_node){.kind = ZK_GRAPH_CONSTANT};
    uint64_t *words = node->constant.word;
    if (!read_integer(&node->constant, unwrap(message))) return "is damaged";
    if (words[ZK_SCALAR_WORDS - 1] >> field->bits % 64 || memcmp(words, r, sizeof node->constant) == 0)
        return "is a constant outside the field";
    zk_words_sub_mod(words, words, r, r, ZK_SCALAR_WORDS);
    return NULL;
}

/* The file numbers the operators from `first` to `last` from 0. */
ZK_INLINE const char *read_operation(zk_graph_node *node, zk_graph_bytes message, uint32_t index,
                                     zk_graph_kind first, zk_graph_kind last)
{
    const unsigned arity = zk_graph_arity(first);
    uint64_t fields[4] = {0};
    if (!zk_graph_read_varints(fields, 1 + arity, message)) return "is damaged";
    if (fields[0] > (uint64_t)(last - first)) return "has an unknown operator";
    if (zk_max(fields[1], zk_max(fields[2], fields[3])) >= index) return "uses a node that is not before it";
    node->kind = (zk_graph_kind)(first + fields[0]);
    ZK_UNROLL
    for (unsigned i = 0; i < 3; i++) node->operands[i] = (uint32_t)fields[1 + i];
    return NULL;
}

ZK_INLINE const char *read_node(zk_graph_node *node, zk_graph_bytes outer, uint32_t index, uint32_t inputs,
                                const zk_modulus *field)
{
    const uint64_t tag = zk_graph_take_varint(&outer);
    const zk_graph_bytes message = zk_graph_take_delimited(&outer);
    if (outer.is_damaged || outer.at != outer.end) return "is damaged";
    switch (tag) {
    case ZK_PROTOBUF_TAG(INPUT_NODE, BYTES):
        return read_input(node, message, inputs);
    case ZK_PROTOBUF_TAG(CONSTANT_NODE, BYTES):
        return read_constant(node, message, field);
    case ZK_PROTOBUF_TAG(UNARY_NODE, BYTES):
        return read_operation(node, message, index, ZK_GRAPH_NEG, ZK_GRAPH_SQRT);
    case ZK_PROTOBUF_TAG(BINARY_NODE, BYTES):
        return read_operation(node, message, index, ZK_GRAPH_MUL, ZK_GRAPH_BXOR);
    case ZK_PROTOBUF_TAG(TERNARY_NODE, BYTES):
        return read_operation(node, message, index, ZK_GRAPH_TERNARY, ZK_GRAPH_TERNARY);
    default:
        return "is of an unknown kind";
    }
}

zk_status zk_graph_visit_nodes(const zk_graph_file *file, uint32_t inputs, zk_graph_node_visitor *visit,
                               void *context, zk_error *err)
{
    const zk_modulus *field = zk_scalar_field_of(file->curve);
    window in;
    move_window(&in, file->source, file->nodes);
    for (uint32_t index = 0; index < file->node_count; index++) {
        zk_status status = look_ahead(&in, err);
        if (status != ZK_OK) return status;
        zk_graph_node node;
        const char *fault = read_node(&node, zk_graph_take_delimited(&in.bytes), index, inputs, field);
        if (fault) return zk_fail(err, ZK_E_INPUT, "node %u of the graph %s", index, fault);
        status = visit(context, index, &node, err);
        if (status != ZK_OK) return status;
    }
    if (position(&in) == file->nodes.end) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the graph has more than the %u nodes that it declares",
                   file->node_count);
}
