/* How proofs are cut to fit one device: the plan for a key, and the memory and operations of one batch. */
#pragma once

#include "proofs/groth16/key.h"
#include "runtime/plan.h"
#include "runtime/workspace.h"

#define ZK_GROTH16_VECTORS 3 /* a, b and c */
#define ZK_GROTH16_RESULT_BYTES (3 * sizeof(zk_any_g1) + sizeof(zk_any_g2))

/* Numbers first .. end - 1. */
typedef struct {
    uint64_t first, end;
} zk_span;

/* What one device sums of a proof: some of the wires, and some rows of the quotient. */
typedef struct {
    zk_span wires, rows;
} zk_groth16_part;

typedef struct {
    const zk_groth16_header *key; /* its points are not read */
    const zk_device *device;
    bool is_resident;     /* the key stays on the device, and is not streamed through it */
    bool has_side_stream; /* on which the wires are summed while the quotient is made */
    uint64_t piece;       /* the most points of one MSM */
    uint64_t spare_host_bytes;
} zk_groth16_plan;

/* Sets the piece, and of the two flags clears what it must: it gives up the key's residence, then the size of
 * the pieces and the side stream, and only then refuses. Fails:  ZK_E_NOMEM, with the figure that would do.
 */
zk_status zk_groth16_fit_plan(zk_groth16_plan *plan, zk_footprint room, zk_error *err);

/* Of the key's part on the device, and one whole proof. */
zk_footprint zk_groth16_plan_footprint(const zk_groth16_plan *plan);

/* What a proof takes of any device at the least, however it is cut: its vectors, and the witness. */
uint64_t zk_groth16_least_device_bytes(const zk_groth16_header *key);

/* The key's points on a device: whole arrays if it is resident, and else a piece of each. C has points at
 * infinity put before it, for the public wires. A proof needs only the sum of C's and H's MSMs, so on a card,
 * where they make one piece, H follows C in one set of bases, and has none of its own: one MSM then fills and
 * reduces one set of buckets for both. */
typedef struct {
    zk_bases_shape of[ZK_GROTH16_SUMS];
    bool has_h_after_c;
} zk_groth16_shapes;

zk_groth16_shapes zk_groth16_shapes_of(const zk_groth16_plan *plan, bool table);
uint64_t zk_groth16_shapes_bytes(const zk_groth16_shapes *shapes, const zk_device *device);

/* The points or terms of the key that are read at once fill a slot of this ring. */
zk_staging_shape zk_groth16_staging(const zk_groth16_plan *plan);

/* One MSM call a piece: arrays first .. end - 1 of the key, each against the same scalars. */
typedef struct {
    zk_groth16_array first, end;
    zk_span span; /* of the scalars and the points alike */
    uint64_t piece;
    zk_view scalars, results; /* a proof's results lie end to end */
    bool in_parts;            /* the host does their last doublings */
    const zk_curve *curve;
} zk_groth16_sum;

/* Views have a stride for each proof of the batch. */
typedef struct {
    zk_groth16_plan plan;
    zk_groth16_shapes shapes;
    uint64_t batch;
    zk_view vectors[ZK_GROTH16_VECTORS]; /* end to end, so each follows on from the one before */
    zk_view witness, quotient;
    zk_groth16_sum sums[2]; /* that which needs only the witness, and that which needs the quotient too */
    uint64_t secret_bytes;  /* all of the above lie before this */
    zk_view inboxes[2];     /* on a card, for each sum's stream: where a slot of the key lands */
    uint64_t bytes;
    bool is_stepped; /* the transforms are long enough to be waited for one by one */
} zk_groth16_layout;

/* `memory` may be NULL, for planning. */
zk_groth16_layout zk_groth16_lay_out(const zk_groth16_plan *plan, bool table, zk_groth16_part part,
                                     uint64_t batch, zk_buffer *memory);

zk_workspace_needs zk_groth16_needs(const zk_groth16_layout *layout);

static inline zk_groth16_part zk_groth16_whole(const zk_groth16_header *key)
{
    return (zk_groth16_part){{0, key->wires}, {0, key->rows}};
}

/* Operations */

/* Adds into a and b the products of `count` terms, which the caller names, with the witnesses. */
zk_op zk_groth16_products(const zk_groth16_layout *layout, uint64_t count);

/* c = ab, row by row. */
zk_op zk_groth16_make_c(const zk_groth16_layout *layout);

/* Adds what takes vectors first .. end - 1 from their values on the domain to those on its coset. */
void zk_groth16_list_transforms(zk_op_list *list, const zk_groth16_layout *layout, unsigned first,
                                unsigned end);

/* Adds what makes the quotient of those, in the form that the key's H takes. */
void zk_groth16_list_quotient(zk_op_list *list, const zk_groth16_layout *layout);

/* Sums a piece. A resident key's bases hold whole arrays, and a streamed key's that piece. */
zk_op zk_groth16_msm(const zk_groth16_layout *layout, const zk_groth16_sum *sum, zk_span piece,
                     zk_bases *const bases[ZK_GROTH16_SUMS]);

/* Where an array's point lies among a proof's results. */
uint64_t zk_groth16_result_offset(const zk_groth16_sum *sum, zk_groth16_array array);
