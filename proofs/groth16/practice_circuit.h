/* The practice circuit. Any row or wire can be worked out by itself, and so can the rows that use a wire, so
 * that a key of any size can be made a piece at a time.
 *
 * Wire 0 is 1, and the public wires after it are the inputs. Row i then defines the next wire, as
 *     w[FIRST_DEFINED + i] = (the sum of its A terms) * (the sum of its B terms) + offset
 * The last rows are those that snarkjs adds, each with one of the first wires in A alone.
 *
 * As in circom's circuits, a third of the wires are in no B term, and neighbouring rows use neighbouring
 * wires from all over the witness: in circomlib's Sha256, about half of the terms are more than a quarter of
 * the witness away from their row's place in it. Here each row has one such far term. */
#pragma once

#include "core/algebra/scalar.h"
#include "proofs/groth16/practice.h"

#define ZK_PRACTICE_FIRST_DEFINED (ZK_PRACTICE_SIGNALS + 1)
#define ZK_PRACTICE_REACH                                                                                   \
    256                        /* a near term's wire is at most this far before its row's own, or is wire 0 \
                                */
#define ZK_PRACTICE_FAR_TERM 1 /* its place in a row that defines a wire */
#define ZK_PRACTICE_FAR_RUN 64
#define ZK_PRACTICE_MOST_TERMS 5

/* Factors are in Montgomery form, and A's terms come first. */
typedef struct {
    unsigned term_count;
    zk_sparse_term terms[ZK_PRACTICE_MOST_TERMS];
    bool defines_a_wire;
} zk_practice_row;

/* There are as many wires as rows. */
zk_practice_row zk_practice_row_at(zk_practice_shape shape, uint64_t row);
uint64_t zk_practice_term_count(zk_practice_shape shape);

/* The offset with which a row that defines a wire gives that wire's value. */
zk_scalar zk_practice_offset(zk_practice_shape shape, const zk_practice_row *row);

/* The wire of a row's far term, and also the row whose far term has a wire. It takes each aligned run of
 * ZK_PRACTICE_FAR_RUN to another. */
uint64_t zk_practice_far(zk_practice_shape shape, uint64_t index);

/* A wire's value, in Montgomery form. */
zk_scalar zk_practice_value(zk_practice_shape shape, uint64_t wire);
