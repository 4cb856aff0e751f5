/* How a proof is cut to fit one device: the sizes of its memory, and the operations that need scratch. */
#pragma once

#include "proofs/groth16/job.h"
#include "runtime/plan.h"

#define ZK_GROTH16_MOST_STREAMS 2
#define ZK_GROTH16_VECTORS 3 /* a, b and c */

/* The key's arrays that one MSM call sums against one vector of scalars. */
typedef struct {
    zk_zkey_array first, end;
    uint64_t count; /* of each; C has points at infinity put before it, for the public wires */
    uint64_t piece; /* of one call, but for the last */
} zk_groth16_sum;

typedef struct {
    const zk_zkey_header *key;
    zk_groth16_sum wires, quotient;
    zk_bases_shape shapes[ZK_GROTH16_SUMS]; /* whole arrays if they are resident, and else one piece */
    uint64_t resident_terms;                /* all or none */

    /* One buffer has a, b and c, and then the witness. With one stream the witness has been used up by the
     * time that c is made, so they overlap. */
    uint64_t vector_bytes, witness_offset, work_bytes;
    uint64_t vectors_a_step; /* that are transformed together */

    uint64_t staging_bytes; /* for each stream: what one step reads */
} zk_groth16_layout;

#define ZK_GROTH16_SUMS_BYTES (ZK_MAX_MSM_RANGES * ZK_MAX_POINT_BYTES)

/* A call's points lie end to end. This is where the one for an array starts. */
uint64_t zk_groth16_sum_offset(const zk_groth16_sum *sum, zk_zkey_array array);

/* The table's `plan`. Its batch is the most points of one MSM. It gives up the table, then the key's
 * residence, then the size of the pieces and the second stream, and only then refuses. */
zk_status zk_groth16_plan(zk_plan *plan, const void *shared, const zk_device *device,
                          const zk_request *request, zk_error *err);

/* What a plan's size depends on. Of the key, only the counts are read. */
typedef struct {
    const zk_zkey_header *key;
    uint64_t spare_host_bytes;
} zk_groth16_needs;

/* What a proof takes of any device at the least, however it is cut: its vectors, and the witness. */
uint64_t zk_groth16_least_device_bytes(const zk_zkey_header *key);

/* Refuses as zk_groth16_plan would, for a key that need not exist yet. */
zk_status zk_groth16_check_fit(const zk_groth16_needs *needs, const zk_device *device, zk_error *err);

zk_groth16_layout zk_groth16_layout_of(const zk_plan *plan, const zk_zkey_header *header,
                                       const zk_device *device);

/* Adds what takes `vectors_a_step` vectors from their values on the domain to those on its odd coset. */
void zk_groth16_list_transforms(zk_op_list *list, const zk_groth16_layout *layout, zk_view vectors);

/* Sums `count` scalars against each of the sum's arrays, from their base `first_base` on. */
zk_op zk_groth16_msm(const zk_groth16_sum *sum, zk_bases *const bases[ZK_GROTH16_SUMS], uint64_t first_base,
                     zk_view scalars, uint64_t count, zk_buffer *sums);
