/* A halo2 circuit's constraint system, as data. Its columns have n = 2^log_n rows. The last of those hold
 * random values, the one before them is where running products end, and all the others are usable. */
#pragma once

#include "proofs/halo2/program.h"

#define ZK_HALO2_MAX_PHASES 3
#define ZK_HALO2_MAX_DEGREE 256
#define ZK_HALO2_MAX_BLINDING_ROWS 4096
#define ZK_HALO2_MAX_COLUMNS 16384  /* of each kind */
#define ZK_HALO2_MAX_ROTATIONS 1000 /* distinct ones, over all queries */

/* The numbers are those of the key file. */
typedef enum {
    ZK_HALO2_ADVICE,
    ZK_HALO2_FIXED,
    ZK_HALO2_INSTANCE,
    ZK_HALO2_COLUMN_KINDS
} zk_halo2_column_kind;

/* A column's value `rotation` rows further on. Rows wrap around. */
typedef struct {
    uint32_t kind, column;
    int32_t rotation;
} zk_halo2_query;

/* Two instructions. On each usable row, the input's value is the table's on some usable row. It is proved by
 * sorting both. */
typedef struct {
    uint32_t input, table;
} zk_halo2_lookup;

/* One of a list of such pairs, which is cut into groups. The numbers are those of the key file. */
typedef enum { ZK_HALO2_SAME_GROUP, ZK_HALO2_NEW_GROUP, ZK_HALO2_NEW_TABLE } zk_halo2_grouping;

typedef struct {
    uint32_t input, table, grouping;
} zk_halo2_grouped_pair;

/* Whose protocol it follows. zkWasm's commits to the instances and opens them, orders and weighs an opening's
 * terms differently, and has another bit for a point's sign. The numbers are those of the key file. */
typedef enum { ZK_HALO2_AXIOM, ZK_HALO2_ZKWASM, ZK_HALO2_DIALECTS } zk_halo2_dialect;

typedef struct {
    zk_halo2_dialect dialect;
    uint32_t log_n, blinding_rows;
    uint32_t degree; /* of the constraints; the quotient has one piece fewer */
    uint32_t column_counts[ZK_HALO2_COLUMN_KINDS];
    uint32_t challenge_count, query_count, gate_count, lookup_count, permuted_count;
    uint32_t logup_count, shuffle_count, unblinded_count, gate_names_size;

    uint32_t *advice_phases;    /* in which each advice column is committed to */
    uint32_t *challenge_phases; /* after which each challenge is drawn */
    zk_halo2_query *queries;    /* those of one kind are in the order of their evaluations in a proof */
    zk_halo2_program program;
    uint32_t *gates; /* instructions that are 0 on every row */
    zk_halo2_lookup *lookups;
    uint32_t *permuted; /* the columns that copy constraints may join, each as its query of rotation 0 */

    /* Lookups that are proved by sums of inverses. Each table has a column of multiplicities, and each group
     * of its inputs a running sum. The first pair starts a table, and the pairs of one table all name it. */
    zk_halo2_grouped_pair *logups;
    /* Over the usable rows, the input's values are a permutation of the table's. Each group has a running
     * product, and the first pair starts one. */
    zk_halo2_grouped_pair *shuffles;
    uint32_t *unblinded; /* advice columns whose last rows are left as they are given */
    char *gate_names;    /* for messages, each ended by a zero byte; there may be fewer than gates */
} zk_halo2_circuit;

/* Checks every figure and index, so that nothing else has to.
 * Fails:  ZK_E_INPUT, naming the first that is wrong; ZK_E_NOMEM. */
zk_status zk_halo2_circuit_check(const zk_halo2_circuit *circuit, zk_error *err);

/* One more than the last phase that has a column or a challenge. */
uint32_t zk_halo2_phase_count(const zk_halo2_circuit *circuit);

/* Also the index of the row where running products end. */
static inline uint32_t zk_halo2_usable_rows(const zk_halo2_circuit *circuit)
{
    return (1U << circuit->log_n) - circuit->blinding_rows - 1;
}

/* The row that a rotation leads to from row 0. */
static inline uint32_t zk_halo2_rotated_row(const zk_halo2_circuit *circuit, int32_t rotation)
{
    return (uint32_t)rotation & ((1U << circuit->log_n) - 1);
}

/* From row 0 to the row where running products end. */
static inline int32_t zk_halo2_end_rotation(const zk_halo2_circuit *circuit)
{
    return -(int32_t)circuit->blinding_rows - 1;
}
