/* What a halo2 prover needs of a circuit and its setup. It is only a description: the points and the columns
 * stay where they are, and are read as they are needed. */
#pragma once

#include "proofs/halo2/vkey.h"
#include "runtime/column.h"

/* Each column has at most n rows. Nothing in them or in the points is checked unless a proof comes out false.
 */
typedef struct {
    const zk_halo2_vkey *vkey;
    zk_extent g_lagrange;    /* n packed points */
    const zk_column *fixed;  /* one for each fixed column... */
    const zk_column *sigmas; /* ...and for each permuted column */
} zk_halo2_key;
