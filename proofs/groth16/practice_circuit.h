/* The practice circuit. Any row can be worked out by itself, and uses only the constant wire and those just
 * before its own, so that a key of any size can be made a piece at a time.
 *
 * Wire 0 is 1, and the public wires after it are the inputs. Row i then defines the next wire, as
 *     w[FIRST_DEFINED + i] = (the sum of its A terms) * (the sum of its B terms) + offset
 * The last rows are those that snarkjs adds, each with one of the first wires in A alone. As in circom's
 * circuits, a third of the wires are in no B term. */
#pragma once

#include "core/algebra/scalar.h"
#include "proofs/groth16/practice.h"

#define ZK_PRACTICE_FIRST_DEFINED (ZK_PRACTICE_SIGNALS + 1)
#define ZK_PRACTICE_REACH 256 /* a row's wires are at most this far before its own, or are wire 0 */
#define ZK_PRACTICE_MOST_TERMS 5

/* Factors are in Montgomery form, and A's terms come first. */
typedef struct {
    unsigned term_count;
    zk_sparse_term terms[ZK_PRACTICE_MOST_TERMS];
    bool defines_a_wire;
    zk_scalar offset;
} zk_practice_row;

/* There are as many wires as rows. */
zk_practice_row zk_practice_row_at(zk_practice_shape shape, uint64_t row);
uint64_t zk_practice_term_count(zk_practice_shape shape);

/* Goes through the witness. Starts as all zero but for the shape. */
typedef struct {
    zk_practice_shape shape;
    uint64_t wire;
    zk_scalar recent[ZK_PRACTICE_REACH];
} zk_practice_witness;

/* The next wire's value, as an integer. */
zk_scalar zk_practice_next_value(zk_practice_witness *witness);
