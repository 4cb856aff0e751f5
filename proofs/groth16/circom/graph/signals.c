/* Version 001 has a protobuf map from each name to its offset and length. Version 002 has one block, in which
 * a number is 4 little-endian bytes, and a name or a list comes after its length:
 *
 *     a list of inputs    name, offset, list of dimensions, a byte that is 1 before the name of its bus
 *     a list of buses     name, list of fields
 *     a field             name, a byte that is 1 before the number of its bus, offset, size,
 *                         list of dimensions
 *
 * As in the crate, the inputs start at the least offset, and a bus's fields follow each other whatever their
 * own offsets and sizes say. */
#include "proofs/groth16/circom/graph/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "proofs/groth16/circom/graph/bytes.h"

#define MAX_BUSES 1024
#define MAX_DIMENSIONS 32
#define MAX_NAME_BYTES 512 /* qualified, which also ends a bus that contains itself */
#define MAX_TEXT_BYTES (64 << 20)
#define NO_BUS UINT64_MAX

typedef struct {
    uint64_t hash; /* of its name */
    zk_graph_bytes fields;
} bus;

/* An input, or a field of a bus. */
typedef struct {
    zk_graph_bytes name, dimensions;
    uint64_t bus;
} declaration;

typedef struct {
    uint32_t first, count;
} span;

typedef struct {
    const zk_graph_file *file;
    zk_circom_interface *interface;
    span *inputs; /* the signals that are not inside a bus */
    uint32_t input_count, capacity;
    size_t text_bytes;
    char name[MAX_NAME_BYTES];
    uint32_t bus_count;
    bus buses[MAX_BUSES];
} reader;

static zk_status damaged(zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the graph's list of inputs is damaged");
}

static zk_status out_of_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for the names of a graph's inputs");
}

static zk_status too_many_names(zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the graph's inputs pass the limit of %u names, or %s of them",
                   ZK_CIRCOM_MAX_SIGNALS, zk_bytes_text(MAX_TEXT_BYTES).text);
}

static zk_status check_end(uint64_t end, zk_error *err)
{
    if (end <= ZK_CIRCOM_MAX_INPUTS) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the graph has more than the limit of %u input values",
                   ZK_CIRCOM_MAX_INPUTS);
}

static zk_status extend_name(reader *self, size_t *length, const void *text, size_t size, zk_error *err)
{
    if (size > sizeof self->name - *length)
        return zk_fail(err, ZK_E_INPUT, "an input of the graph has a name of more than %d bytes",
                       MAX_NAME_BYTES);
    if (memchr(text, 0, size)) return damaged(err);
    memcpy(self->name + *length, text, size);
    *length += size;
    return ZK_OK;
}

/* Adds the values from `first` to before `end`, under the first `length` bytes of self->name. */
static zk_status add_signal(reader *self, size_t length, uint64_t first, uint64_t end, zk_error *err)
{
    zk_circom_interface *interface = self->interface;
    const zk_status status = check_end(end, err);
    if (status != ZK_OK) return status;
    self->text_bytes += length;
    if (interface->signal_count == ZK_CIRCOM_MAX_SIGNALS || self->text_bytes > MAX_TEXT_BYTES)
        return too_many_names(err);
    if (interface->signal_count == self->capacity) {
        self->capacity = 2 * self->capacity + 16;
        zk_circom_signal *signals = reallocarray(interface->signals, self->capacity, sizeof *signals);
        if (signals) interface->signals = signals;
        span *inputs = reallocarray(self->inputs, self->capacity, sizeof *inputs);
        if (inputs) self->inputs = inputs;
        if (!signals || !inputs) return out_of_memory(err);
    }
    char *name = strndup(self->name, length);
    if (!name) return out_of_memory(err);
    interface->signals[interface->signal_count++] =
        (zk_circom_signal){zk_circom_hash(name, length), name, (uint32_t)first, (uint32_t)(end - first)};
    return ZK_OK;
}

static void mark_last_as_input(reader *self)
{
    const zk_circom_signal *last = &self->interface->signals[self->interface->signal_count - 1];
    self->inputs[self->input_count++] = (span){last->first, last->count};
}

/* Version 001 */

static zk_status read_map_entry(reader *self, zk_graph_bytes entry, zk_error *err)
{
    zk_graph_bytes name = zk_graph_take(&entry, 0), place = name;
    while (entry.at < entry.end) {
        const uint64_t tag = zk_graph_take_varint(&entry);
        if (tag != ZK_PROTOBUF_TAG(1, BYTES) && tag != ZK_PROTOBUF_TAG(2, BYTES)) return damaged(err);
        *(tag == ZK_PROTOBUF_TAG(1, BYTES) ? &name : &place) = zk_graph_take_delimited(&entry);
    }
    uint64_t fields[2];
    if (entry.is_damaged || !zk_graph_read_varints(fields, 2, place)) return damaged(err);
    const uint64_t offset = fields[0], count = fields[1];
    if (offset == 0 || offset > UINT32_MAX || count > UINT32_MAX) return damaged(err);
    size_t length = 0;
    zk_status status = extend_name(self, &length, name.at, zk_graph_left(&name), err);
    if (status == ZK_OK) status = add_signal(self, length, offset - 1, offset - 1 + count, err);
    if (status == ZK_OK) mark_last_as_input(self);
    return status;
}

/* Version 002 */

static uint32_t take_number(zk_graph_bytes *bytes)
{
    return (uint32_t)zk_graph_take_integer(bytes, 4);
}

static zk_graph_bytes take_name(zk_graph_bytes *bytes)
{
    return zk_graph_take(bytes, take_number(bytes));
}

static zk_graph_bytes take_dimensions(zk_graph_bytes *bytes)
{
    const size_t count = take_number(bytes);
    if (count > MAX_DIMENSIONS) zk_graph_spoil(bytes);
    return zk_graph_take(bytes, 4 * count);
}

static bool take_flag(zk_graph_bytes *bytes)
{
    const uint64_t flag = zk_graph_take_integer(bytes, 1);
    if (flag > 1) zk_graph_spoil(bytes);
    return flag == 1;
}

static uint64_t hash_of(zk_graph_bytes name)
{
    return zk_circom_hash((const char *)name.at, zk_graph_left(&name));
}

/* Gives bus_count if there is none. */
static uint32_t find_bus(const reader *self, zk_graph_bytes name)
{
    const uint64_t hash = hash_of(name);
    uint32_t number = 0;
    while (number < self->bus_count && self->buses[number].hash != hash) number++;
    return number;
}

static declaration take_input(uint32_t *offset, const reader *self, zk_graph_bytes *bytes)
{
    declaration input = {.name = take_name(bytes)};
    *offset = take_number(bytes);
    input.dimensions = take_dimensions(bytes);
    input.bus = take_flag(bytes) ? find_bus(self, take_name(bytes)) : NO_BUS;
    return input;
}

static declaration take_field(zk_graph_bytes *bytes)
{
    declaration field = {.name = take_name(bytes)};
    field.bus = take_flag(bytes) ? take_number(bytes) : NO_BUS;
    zk_graph_take(bytes, 8);
    field.dimensions = take_dimensions(bytes);
    return field;
}

static zk_status read_buses(reader *self, zk_graph_bytes bytes, zk_error *err)
{
    const uint32_t count = take_number(&bytes);
    if (count > MAX_BUSES)
        return zk_fail(err, ZK_E_INPUT, "the graph has %u types of bus, and the limit is %d", count,
                       MAX_BUSES);
    for (self->bus_count = 0; self->bus_count < count; self->bus_count++) {
        const uint64_t hash = hash_of(take_name(&bytes));
        self->buses[self->bus_count] = (bus){hash, bytes};
        for (uint32_t left = take_number(&bytes); left > 0 && !bytes.is_damaged; left--) take_field(&bytes);
    }
    return bytes.is_damaged ? damaged(err) : ZK_OK;
}

/* Anything above the limit on inputs is given as just above it. */
static uint64_t count_elements(zk_graph_bytes dimensions)
{
    uint64_t count = 1;
    while (dimensions.at < dimensions.end)
        count = zk_min(count * take_number(&dimensions), ZK_CIRCOM_MAX_INPUTS + 1);
    return count;
}

/* Appends "[1][2]" or the like, for an element of an array that has `count`. */
static zk_status append_indices(reader *self, size_t *length, zk_graph_bytes dimensions, uint64_t element,
                                uint64_t count, zk_error *err)
{
    zk_status status = ZK_OK;
    while (status == ZK_OK && dimensions.at < dimensions.end) {
        count = zk_max(count / take_number(&dimensions), 1);
        char text[16];
        const int size = snprintf(text, sizeof text, "[%u]", (unsigned)(element / count));
        status = extend_name(self, length, text, (size_t)size, err);
        element %= count;
    }
    return status;
}

/* Adds what is declared, after all that is inside it. Its name follows `length` bytes of self->name, and its
 * values start at *next, which is moved past them. */
/* NOLINTNEXTLINE(misc-no-recursion): each level lengthens the name */
static zk_status declare(reader *self, size_t length, const declaration *it, uint64_t *next, zk_error *err)
{
    if (it->bus != NO_BUS && it->bus >= self->bus_count)
        return zk_fail(err, ZK_E_INPUT, "an input of the graph has a type of bus that is not described");
    const uint64_t first = *next, count = count_elements(it->dimensions);
    const uint64_t names_before = self->interface->signal_count;
    zk_status status = extend_name(self, &length, it->name.at, zk_graph_left(&it->name), err);
    if (it->bus == NO_BUS) *next += count;
    for (uint64_t element = 0; status == ZK_OK && it->bus != NO_BUS && element < count; element++) {
        /* Every element has as many names as the first, so an array that is too long is known early. */
        if (element == 1 && (self->interface->signal_count - names_before) * count > ZK_CIRCOM_MAX_SIGNALS)
            return too_many_names(err);
        const uint64_t start = *next;
        size_t indexed = length;
        status = append_indices(self, &indexed, it->dimensions, element, count, err);
        zk_graph_bytes fields = self->buses[it->bus].fields;
        for (uint32_t left = take_number(&fields); status == ZK_OK && left > 0; left--) {
            const declaration field = take_field(&fields);
            size_t prefix = indexed;
            status = extend_name(self, &prefix, ".", 1, err);
            if (status == ZK_OK) status = declare(self, prefix, &field, next, err);
        }
        if (status == ZK_OK && indexed > length) status = add_signal(self, indexed, start, *next, err);
    }
    return status == ZK_OK ? add_signal(self, length, first, *next, err) : status;
}

static zk_status read_block(reader *self, zk_graph_bytes bytes, zk_error *err)
{
    const uint32_t count = take_number(&bytes);
    zk_graph_bytes rest = bytes;
    uint32_t offset, least = UINT32_MAX;
    for (uint32_t i = 0; i < count && !rest.is_damaged; i++) {
        take_input(&offset, self, &rest);
        least = (uint32_t)zk_min(least, offset);
    }
    zk_status status = read_buses(self, rest, err);
    for (uint32_t i = 0; i < count && status == ZK_OK; i++) {
        const declaration input = take_input(&offset, self, &bytes);
        uint64_t next = offset - least;
        status = declare(self, 0, &input, &next, err);
        if (status == ZK_OK) mark_last_as_input(self);
    }
    return status;
}

/* Both versions */

static zk_status read_field(void *context, zk_graph_extent extent, zk_error *err)
{
    reader *self = context;
    const uint64_t size = extent.end - extent.start;
    if (size > MAX_TEXT_BYTES)
        return zk_fail(err, ZK_E_INPUT, "the graph's list of inputs has %s, and the limit is %s",
                       zk_bytes_text(size).text, zk_bytes_text(MAX_TEXT_BYTES).text);
    uint8_t *data = malloc(size + 1);
    if (!data) return out_of_memory(err);
    const zk_graph_bytes bytes = {data, data + size, false};
    zk_status status = zk_source_read(data, self->file->source, extent.start, size, err);
    if (status == ZK_OK) status = (self->file->version == 1 ? read_map_entry : read_block)(self, bytes, err);
    free(data);
    return status;
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->count - (int)b->count;
}

static zk_status count_inputs(reader *self, zk_error *err)
{
    if (self->input_count == 0) return ZK_OK;
    qsort(self->inputs, self->input_count, sizeof *self->inputs, compare_spans);
    for (uint32_t i = 0; i < self->input_count; i++) {
        if (self->inputs[i].first != self->interface->inputs)
            return zk_fail(err, ZK_E_INPUT, "the graph's inputs overlap, or have gaps between them");
        self->interface->inputs += self->inputs[i].count;
    }
    return ZK_OK;
}

zk_status zk_graph_read_signals(zk_circom_interface *out, const zk_graph_file *file, zk_error *err)
{
    reader *self = calloc(1, sizeof *self);
    if (!self) return out_of_memory(err);
    self->file = file;
    self->interface = out;
    zk_status status = zk_graph_visit_inputs(file, read_field, self, err);
    if (status == ZK_OK) status = count_inputs(self, err);
    free(self->inputs);
    free(self);
    return status;
}
