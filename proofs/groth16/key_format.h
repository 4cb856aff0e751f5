/* What a reader of one format of key gives key.c, which checks ranges and coordinates and names the file. */
#pragma once

#include "proofs/groth16/key.h"

typedef struct {
    const char *const *array_names;

    /* At least one, and no more than stay in a cache. */
    zk_status (*read_points)(void *out, const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                             uint64_t count, zk_error *err);
    zk_status (*read_terms)(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first, uint64_t count,
                            zk_error *err); /* NULL if the format has none */
    void (*close)(zk_groth16_key *key);
} zk_groth16_key_format;

/* The start of each format's own struct. */
struct zk_groth16_key {
    const zk_groth16_key_format *format;
    const char *name;
    zk_groth16_header header;
};
