/* Made-up columns for Boojum's commit stage as its base layer runs it, with a 2-fold extension and a cap
 * of 16. Their polynomials have a closed form, so every row of the extension is known. */
#pragma once

#include "proofs/boojum/share.h"
#include "runtime/workload.h"

typedef struct {
    zk_boojum_shape shape;
    zk_boojum_memory memory; /* the columns are filled */

    zk_budget *budget;
    void *allocation;
    uint64_t bytes, *row;
} zk_boojum_practice;

/* Fails:  ZK_E_NOMEM, with the figure for the columns and their commitment together. */
zk_status zk_boojum_practice_open(zk_boojum_practice *out, unsigned log_n, uint64_t columns,
                                  const zk_device *cpu, zk_error *err);
void zk_boojum_practice_close(const zk_boojum_practice *practice);

/* Whether the blocks have the right row for this leaf, and the tree a path from it to the cap. */
bool zk_boojum_practice_has_leaf(const zk_boojum_practice *practice, uint64_t leaf);

/* Its name and limits only: lib/commit_bench.h times it. */
extern const zk_workload zk_boojum_workload;
