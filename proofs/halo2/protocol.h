/* What a circuit's proofs are made of, for the prover and the verifier alike: which polynomials there are,
 * where each is opened, and in what order. */
#pragma once

#include "proofs/halo2/circuit.h"

#define ZK_HALO2_MAX_POINTS (ZK_HALO2_MAX_ROTATIONS + 4) /* the arguments have four of their own */
#define ZK_HALO2_NO_CLAIM UINT32_MAX

/* The numbers are those of the key file. */
typedef enum { ZK_HALO2_SHPLONK, ZK_HALO2_GWC, ZK_HALO2_OPENING_KINDS } zk_halo2_opening_kind;

/* The number of the first polynomial of each kind. From `sorted` to `random`, that is the order of their
 * commitments in a proof. */
typedef struct {
    uint32_t columns[ZK_HALO2_COLUMN_KINDS], sigmas;
    uint32_t sorted; /* each lookup's input, and then its table */
    uint32_t multiplicities, running;
    uint32_t random; /* only hides the others in the opening */
    uint32_t quotient;
    /* Nobody commits to these: 1 on row 0 and else 0; and X itself. */
    uint32_t first_row, identity;
    uint32_t count;
} zk_halo2_layout;

typedef enum {
    ZK_HALO2_COPIES,
    ZK_HALO2_SORTED_LOOKUP,
    ZK_HALO2_LOGUP,
    ZK_HALO2_SHUFFLE
} zk_halo2_argument_kind;

/* A column that gains a fraction on each usable row: logup's adds it, and the others multiply by it. It
 * covers so many of the circuit's permuted columns, lookups, logups or shuffles. */
typedef struct {
    uint32_t first, count;
} zk_halo2_running_column;

/* A chain of running columns, each of which starts where the last ended. */
typedef struct {
    zk_halo2_argument_kind kind;
    uint32_t first, count;
    uint32_t helper; /* a lookup's first polynomial of sorted values or of multiplicities */
} zk_halo2_argument;

/* That a polynomial is opened at x omega^rotation. Equal points have equal rotations. */
typedef struct {
    uint32_t polynomial;
    int32_t rotation;
    uint32_t next; /* of the same polynomial */
} zk_halo2_claim;

/* Polynomials that are opened together, at all of these points. For GWC there is one point. */
typedef struct {
    const int32_t *rotations;
    const uint32_t *polynomials;
    uint32_t rotation_count, polynomial_count;
    uint32_t first_claim;
} zk_halo2_group;

typedef struct {
    const zk_halo2_circuit *circuit;
    zk_halo2_layout first;
    zk_halo2_running_column *running;
    zk_halo2_argument *arguments;
    zk_halo2_claim *claims;
    uint32_t *first_claims; /* of each polynomial */
    uint32_t *sent;         /* the claims whose values a proof has, in its order: all but the quotient's */
    zk_halo2_group *groups;
    uint32_t running_count, argument_count, claim_count, sent_count, group_count;

    int32_t *group_rotations;
    uint32_t *group_polynomials;
} zk_halo2_protocol;

/* The circuit has passed its check, and outlives it. It is to be freed even after ZK_E_NOMEM. */
zk_status zk_halo2_protocol_init(zk_halo2_protocol *out, const zk_halo2_circuit *circuit,
                                 zk_halo2_opening_kind opening, zk_error *err);
void zk_halo2_protocol_free(zk_halo2_protocol *protocol);

/* Or ZK_HALO2_NO_CLAIM. */
uint32_t zk_halo2_find_claim(const zk_halo2_protocol *protocol, uint32_t polynomial, int32_t rotation);

static inline uint32_t zk_halo2_queried(const zk_halo2_protocol *protocol, zk_halo2_query query)
{
    return protocol->first.columns[query.kind] + query.column;
}

/* x omega^rotation */
zk_scalar zk_halo2_rotate(const zk_halo2_circuit *circuit, zk_scalar x, int32_t rotation);
