/* A Groth16 proving key in any format, read a piece at a time. Every message names the file. All that takes
 * a key as const is safe from many threads. */
#pragma once

#include "core/ops.h"
#include "core/sys/source.h"
#include "proofs/groth16/proof.h"

/* The key's arrays of points, and how many each has. All are of G1 but B2. */
typedef enum {
    ZK_GROTH16_A,  /* wires */
    ZK_GROTH16_B2, /* wires */
    ZK_GROTH16_C,  /* wires - signals - 1, which may be 0 */
    ZK_GROTH16_H,  /* rows */
    ZK_GROTH16_B1, /* wires; no proof needs it */
    ZK_GROTH16_IC, /* signals + commitments + 1 */
    ZK_GROTH16_ARRAYS
} zk_groth16_array;

/* The arrays that are summed: the witness against the first three, and the quotient against H. */
#define ZK_GROTH16_SUMS (ZK_GROTH16_H + 1)

/* What they come to, with H's sum added into C's. */
#define ZK_GROTH16_POINTS (ZK_GROTH16_C + 1)

typedef struct {
    const zk_curve *curve;
    uint64_t wires;        /* above signals, and below 2^32 */
    uint64_t signals;      /* public ones: at most ZK_GROTH16_MAX_SIGNALS */
    uint64_t rows;         /* the domain's size, 2^log_rows */
    unsigned log_rows;     /* at most ZK_MAX_LOG_DOMAIN */
    zk_scalar root, shift; /* the domain's generator, and what takes it to the quotient's coset */
    uint64_t terms;

    /* gnark's keys have no terms, so a witness brings its rows of Aw and Bw, and all is in Montgomery form.
     * Their H is not for the quotient's values on the coset, but for its coefficients, in bit-reversed order.
     */
    bool is_gnark;
    uint64_t commitments;
    uint64_t held_bytes; /* by the open key, at most */

    zk_any_g1 alpha1, beta1, delta1; /* these six are on their curves, and not at infinity */
    zk_any_g2 beta2, gamma2, delta2;
} zk_groth16_header;

typedef struct zk_groth16_key zk_groth16_key;

/* Follows what is wrong with one. */
#define ZK_GROTH16_DAMAGED "; the key is damaged, so fetch or make it again"

/* NULL is allowed. */
void zk_groth16_key_close(zk_groth16_key *key);

const zk_groth16_header *zk_groth16_header_of(const zk_groth16_key *key);
const char *zk_groth16_key_name(const zk_groth16_key *key);
uint64_t zk_groth16_key_point_count(const zk_groth16_key *key, zk_groth16_array array);

/* Whether to warn with ZK_GROTH16_FORGEABLE. It reads nothing. */
bool zk_groth16_key_is_forgeable(const zk_groth16_key *key);

static inline zk_group_id zk_groth16_group(const zk_curve *curve, zk_groth16_array array)
{
    return array == ZK_GROTH16_B2 ? curve->g2 : curve->g1;
}

static inline size_t zk_groth16_point_bytes(const zk_curve *curve, zk_groth16_array array)
{
    return array == ZK_GROTH16_B2 ? zk_g2_bytes(curve) : zk_g1_bytes(curve);
}

/* Read points or terms first .. first + count - 1, in the form that core/ops.h takes, and check them while
 * they are in the cache: coordinates and factors are reduced, and a term's vector (0 for the matrix A, 1
 * for B), row and column (its wire) are in range. A factor is the coefficient times R^2, so its Montgomery
 * product with a witness value is in Montgomery form. Terms come in the file's order, whatever that is.
 * Needs:  `out` is aligned to 8 bytes for points and 4 for terms.
 * Fails:  ZK_E_INPUT, naming the point or term; ZK_E_SYSTEM; ZK_E_MISUSE for a range past the end. */
zk_status zk_groth16_key_read_points(void *out, const zk_groth16_key *key, zk_groth16_array array,
                                     uint64_t first, uint64_t count, zk_error *err);
zk_status zk_groth16_key_read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first,
                                    uint64_t count, zk_error *err);

/* Reads a range of points, into memory of its own, to see that they are on their curve. At three multiplies
 * a point, this is for finding out why a proof came out false. Fails: as zk_groth16_key_read_points. */
zk_status zk_groth16_key_check_on_curve(const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                                        uint64_t count, zk_error *err);

/* Fails: as zk_groth16_key_read_points, or ZK_E_NOMEM; out->ic is then NULL. */
zk_status zk_groth16_key_read_vkey(zk_groth16_vkey *out, const zk_groth16_key *key, zk_error *err);
