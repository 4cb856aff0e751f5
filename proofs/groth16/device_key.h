/* What a device has of a proving key, and how it gets there: a slot of the staging ring at a time. */
#pragma once

#include "proofs/groth16/layout.h"
#include "runtime/residents.h"

typedef struct {
    zk_resident resident;
    zk_groth16_shapes shapes;
    zk_bases *bases[ZK_GROTH16_SUMS];
    zk_buffer *terms; /* NULL in a table, and if the key is streamed */

    /* For whoever is loading it, until it is whole. */
    zk_span held[ZK_GROTH16_SUMS];
    uint64_t terms_held, terms_a_read;
    zk_sparse_term last_term;
    bool has_terms_in_order; /* across all reads, and not only within each */
    atomic_bool is_loaded;
} zk_groth16_device_key;

/* Makes an empty one, and holds it. With a NULL owner it goes when it is released. A table is expendable. */
zk_status zk_groth16_device_key_new(zk_groth16_device_key **out, zk_executor *executor, size_t device,
                                    const void *owner, const zk_groth16_plan *plan, bool is_table,
                                    zk_error *err);

/* The way in. The caller holds a compute slot. */
typedef struct {
    const zk_groth16_key *file;
    zk_workspace *space;
    zk_stream *stream;
    zk_view inbox; /* on a card: where a slot lands */
    uint64_t slot_bytes;
} zk_groth16_loader;

/* These fail as the key's readers do, or as the device does. */

/* Queues what brings the next points of an array, up to `end` and one slot at most. */
zk_status zk_groth16_load_points(zk_groth16_device_key *key, const zk_groth16_loader *loader,
                                 zk_groth16_array array, uint64_t end, zk_error *err);

/* Reads `count` terms of a streamed key, and queues `products` on them. */
zk_status zk_groth16_stream_terms(const zk_groth16_loader *loader, zk_op products, uint64_t first,
                                  zk_error *err);

/* Queues the next slot of a resident key or a table, or sets *is_all_queued if there is none. */
zk_status zk_groth16_load_more(bool *is_all_queued, zk_groth16_device_key *key,
                               const zk_groth16_loader *loader, zk_error *err);
