/* gnark's verifying keys, compressed or raw. They do not name their curve, so each is tried. */
#pragma once

#include "core/sys/error.h"
#include "proofs/groth16/proof.h"

#define ZK_GNARK_MAX_COMMITMENTS 256
#define ZK_GNARK_MAX_VKEY_BYTES ((size_t)128 << 20)

typedef struct {
    zk_any_g2 g, minus_sigma_g; /* of Pedersen's proof of knowledge */
    uint32_t *hashed;           /* the signals that go into its hash, of which earlier hashes may be some */
    uint32_t hashed_count;
} zk_gnark_commitment_key;

/* Its points are on their curves. Its signals are the public inputs, and then each commitment's hash. */
typedef struct {
    zk_groth16_vkey groth16;
    uint64_t input_count;
    uint32_t commitment_count;
    zk_gnark_commitment_key *commitments;
} zk_gnark_vkey;

/* Fails: ZK_E_INPUT; ZK_E_NOMEM. It may be freed either way. */
zk_status zk_gnark_vkey_read(zk_gnark_vkey *out, const void *bytes, size_t size, zk_error *err);
void zk_gnark_vkey_free(zk_gnark_vkey *vkey);

/* They have no mark, but start with two points of G1, as no text does. 192 bytes are enough. */
bool zk_gnark_starts_as_vkey(const void *start, size_t size);
