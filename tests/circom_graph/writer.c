#include "tests/circom_graph/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void zk_test_put(zk_test_bytes *out, const void *data, size_t size)
{
    if (size > sizeof out->data - out->size) ck_abort_msg("the test's message is too long");
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

static uint8_t *encode_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

void zk_test_put_varint(zk_test_bytes *out, uint64_t value)
{
    uint8_t bytes[10];
    zk_test_put(out, bytes, (size_t)(encode_varint(bytes, value) - bytes));
}

void zk_test_put_field(zk_test_bytes *out, unsigned number, const void *data, size_t size)
{
    zk_test_put_varint(out, number << 3 | 2);
    zk_test_put_varint(out, size);
    zk_test_put(out, data, size);
}

/* Fields 1 to `count`, without the zeros. */
static size_t encode_fields(uint8_t *out, const uint32_t *values, unsigned count)
{
    uint8_t *at = out;
    for (unsigned i = 0; i < count; i++)
        if (values[i]) at = encode_varint(encode_varint(at, (i + 1) << 3), values[i]);
    return (size_t)(at - out);
}

static void write_delimited(FILE *file, const void *message, size_t size)
{
    uint8_t length[10];
    fwrite_unlocked(length, 1, (size_t)(encode_varint(length, size) - length), file);
    fwrite_unlocked(message, 1, size, file);
}

zk_test_graph *zk_test_graph_begin(unsigned version)
{
    zk_test_graph *graph = calloc(1, sizeof *graph);
    ck_assert_ptr_nonnull(graph);
    graph->path = zk_test_path(zk_test_temp_dir(), "circuit.graph");
    graph->file = fopen(graph->path, "wb");
    ck_assert_ptr_nonnull(graph->file);
    fprintf(graph->file, "wtns.graph.%03u%8s", version, "");
    return graph;
}

zk_test_graph *zk_test_graph_with_inputs(uint32_t count)
{
    zk_test_graph *graph = zk_test_graph_begin(1);
    zk_test_graph_signal(graph, "in", 1, count);
    for (uint32_t i = 1; i <= count; i++) zk_test_graph_node(graph, ZK_GRAPH_INPUT, i, 0, 0);
    return graph;
}

uint32_t zk_test_graph_raw_node(zk_test_graph *graph, const void *message, size_t size)
{
    write_delimited(graph->file, message, size);
    return graph->nodes++;
}

uint32_t zk_test_graph_node(zk_test_graph *graph, zk_graph_kind kind, uint32_t a, uint32_t b, uint32_t c)
{
    static const zk_graph_kind first_of_arity[] = {0, ZK_GRAPH_NEG, ZK_GRAPH_MUL, ZK_GRAPH_TERNARY};
    const unsigned arity = zk_graph_arity(kind);
    const uint32_t fields[] = {arity == 0 ? a : kind - first_of_arity[arity], a, b, c};
    uint8_t message[32] = {(uint8_t)((arity == 0 ? 1 : arity + 2) << 3 | 2)};
    message[1] = (uint8_t)encode_fields(message + 2, fields, 1 + arity);
    return zk_test_graph_raw_node(graph, message, 2 + (size_t)message[1]);
}

uint32_t zk_test_graph_constant(zk_test_graph *graph, zk_scalar value)
{
    uint8_t message[38] = {0x12, 36, 0x0a, 34, 0x0a, 32};
    memcpy(message + 6, &value, sizeof value);
    return zk_test_graph_raw_node(graph, message, sizeof message);
}

/* Not packed, unlike the crate's, which the fixture has. */
void zk_test_graph_prime(zk_test_graph *graph, const zk_modulus *field)
{
    zk_test_bytes integer = {0};
    zk_test_put_field(&integer, 1, field->p, sizeof(zk_scalar));
    zk_test_put_field(&graph->metadata, 3, integer.data, integer.size);
}

void zk_test_graph_wire(zk_test_graph *graph, uint32_t node)
{
    zk_test_put_varint(&graph->metadata, 1 << 3);
    zk_test_put_varint(&graph->metadata, node);
}

void zk_test_graph_signal(zk_test_graph *graph, const char *name, uint32_t offset, uint32_t count)
{
    zk_test_bytes entry = {0};
    uint8_t place[12];
    zk_test_put_field(&entry, 1, name, strlen(name));
    zk_test_put_field(&entry, 2, place, encode_fields(place, (uint32_t[]){offset, count}, 2));
    zk_test_put_field(&graph->metadata, 2, entry.data, entry.size);
}

zk_source zk_test_graph_end(zk_test_graph *graph)
{
    const uint64_t offset = (uint64_t)ftell(graph->file), nodes = graph->nodes;
    write_delimited(graph->file, graph->metadata.data, graph->metadata.size);
    fwrite(&offset, sizeof offset, 1, graph->file);
    ck_assert_int_eq(fseek(graph->file, 14, SEEK_SET), 0);
    fwrite(&nodes, sizeof nodes, 1, graph->file);
    ck_assert(!ferror(graph->file) && fclose(graph->file) == 0);
    zk_error err;
    zk_source source;
    ZK_ASSERT_OK(zk_source_open(&source, graph->path, &err));
    remove(graph->path);
    free(graph);
    return source;
}

zk_test_generator *zk_test_generator_new(const zk_source *file)
{
    zk_error err;
    zk_test_generator *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->cpu = zk_test_device_open(zk_test_device_named("cpu"), 1);
    self->settings = (zk_generator_settings){.seconds = INFINITY, .memory = UINT64_MAX};
    const zk_host host = {self->cpu->device, self->cpu->threads};
    ZK_ASSERT_OK(zk_executor_new(&self->settings.executor, &host, &host.cpu, 1, 0, &err));
    ZK_ASSERT_OK(zk_circom_graph.describe(&self->interface, file, 0, &err));
    return self;
}

void zk_test_generator_compile(zk_test_generator *generator, const zk_source *file)
{
    zk_error err;
    ZK_ASSERT_OK(zk_circom_graph.compile(&generator->program, file, &generator->interface,
                                         &generator->settings, (zk_canceller){0}, &err));
}

void zk_test_generator_free(zk_test_generator *generator)
{
    zk_circom_graph.free(generator->program);
    zk_circom_interface_destroy(&generator->interface);
    ck_assert(zk_executor_free(generator->settings.executor));
    zk_test_device_close(generator->cpu);
    free(generator);
}
