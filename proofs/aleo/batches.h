/* The operations of each batch, and the memory that they use. prover.c plans with them and queues them. */
#pragma once

#include "proofs/aleo/prover.h"
#include "runtime/plan.h"

/* Where things lie in a lane's mailbox, on the host and on the device alike. */
typedef struct {
    uint64_t epoch_seed;
    uint64_t seeds, opening_points, values, results; /* arrays with room for the largest batch */
    uint64_t bytes;
} zk_aleo_mailbox;

zk_aleo_mailbox zk_aleo_mailbox_for(const zk_plan *plan);

/* The scalars that each member of a batch needs in the lane's `polynomials`. */
uint64_t zk_aleo_batch_scalars(zk_aleo_batch_kind kind, uint32_t degree);

/* Evaluates E from the seed in `seed`, leaving 2 * (degree + 1) values, bit-reversed and times `scale`. */
void zk_aleo_list_epoch_values(zk_op_list *list, zk_buffer *values, zk_view seed, uint32_t degree,
                               zk_scalar scale);

/* Sends up the epoch's seed, and fills the lane's epoch_values. */
void zk_aleo_list_epoch(zk_op_list *list, const zk_aleo_lane *lane, uint32_t degree);

/* A batch, from its seeds in the host's mailbox to its results there. All but the shortcut need the
 * lane's epoch_values. */
void zk_aleo_list_batch(zk_op_list *list, const zk_aleo_lane *lane, zk_aleo_batch_kind kind, uint32_t degree,
                        uint64_t count);

void zk_aleo_list_bases(zk_op_list *list, const zk_aleo_prover *prover, zk_bases *bases, uint64_t first,
                        uint64_t count);
