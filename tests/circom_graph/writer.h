/* Writes graph files for tests, and loads them. Every helper fails the running test instead of returning an
 * error. */
#pragma once

#include <stdio.h>

#include "proofs/groth16/circom/graph/operators.h"
#include "proofs/groth16/circom/interface.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

/* Bytes that are put together in turn. Start from all zero. */
typedef struct {
    uint8_t data[1 << 15];
    size_t size;
} zk_test_bytes;

void zk_test_put(zk_test_bytes *out, const void *data, size_t size);
void zk_test_put_varint(zk_test_bytes *out, uint64_t value);
void zk_test_put_field(zk_test_bytes *out, unsigned number, const void *data, size_t size);

typedef struct {
    const char *path;
    FILE *file;
    uint32_t nodes;
    zk_test_bytes metadata; /* more may be put here */
} zk_test_graph;

zk_test_graph *zk_test_graph_begin(unsigned version);

/* A graph of version 001 whose first nodes are the values of its one signal, "in". */
zk_test_graph *zk_test_graph_with_inputs(uint32_t count);

/* Each gives the node's index. An input's number is the file's, from 1. */
uint32_t zk_test_graph_node(zk_test_graph *graph, zk_graph_kind kind, uint32_t a, uint32_t b, uint32_t c);
uint32_t zk_test_graph_constant(zk_test_graph *graph, zk_scalar value);
uint32_t zk_test_graph_raw_node(zk_test_graph *graph, const void *message, size_t size);

void zk_test_graph_prime(zk_test_graph *graph, const zk_modulus *field);
void zk_test_graph_wire(zk_test_graph *graph, uint32_t node);
void zk_test_graph_signal(zk_test_graph *graph, const char *name, uint32_t offset, uint32_t count);

/* Frees the graph, and gives its file, open. */
zk_source zk_test_graph_end(zk_test_graph *graph);

/* A compiled graph on a CPU with one compute slot. */
typedef struct {
    zk_test_device *cpu;
    zk_circom_interface interface;
    zk_generator_settings settings;
    zk_circom_program *program;
} zk_test_generator;

/* Describes the file, and sets no limits. The caller then compiles it. */
zk_test_generator *zk_test_generator_new(const zk_source *file);
void zk_test_generator_compile(zk_test_generator *generator, const zk_source *file);
void zk_test_generator_free(zk_test_generator *generator);
