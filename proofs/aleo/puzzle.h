/* The rules of Aleo Testnet3's coinbase puzzle.
 *
 * The epoch's polynomial E and an attempt's polynomial P have degree + 1 coefficients each, which
 * ZK_OP_HASH draws from a seed. An attempt is the KZG commitment C to P * E, and a hash of C sets its
 * target. A share adds a proof of the value of P * E at the point z, another hash of C.
 *
 * All of it is safe from any thread. The hashes are OpenSSL's, and no setup is made unless it has them all;
 * after that one fails only for want of memory, which each function shows in its result. */
#pragma once

#include "core/ops.h"
#include "proofs/aleo/address.h"
#include "proofs/aleo/encoding.h"

#define ZK_ALEO_MAX_DEGREE 8191 /* also the degree that the network used */
#define ZK_ALEO_BLOCK_HASH_BYTES 32
#define ZK_ALEO_CHALLENGE_BYTES 40

typedef struct {
    uint32_t epoch;
    uint8_t block_hash[ZK_ALEO_BLOCK_HASH_BYTES]; /* a little-endian integer below r */
    uint32_t degree;                              /* 2^k - 1, from 1 to ZK_ALEO_MAX_DEGREE */
} zk_aleo_challenge;

typedef struct {
    zk_aleo_challenge challenge;
    zk_aleo_address address; /* the pool's */
    uint64_t nonce;
    uint8_t commitment[ZK_ALEO_POINT_BYTES];
    uint8_t proof[ZK_ALEO_PROOF_BYTES];
} zk_aleo_share;

/* Fails:  ZK_E_INPUT unless the degree is allowed. */
zk_status zk_aleo_degree_check(uint64_t degree, zk_error *err);

/* Fails:  ZK_E_INPUT, naming the degree or the block hash. */
zk_status zk_aleo_challenge_check(const zk_aleo_challenge *challenge, zk_error *err);

/* Reads and checks untrusted bytes. out is unchanged on failure. */
zk_status zk_aleo_challenge_decode(zk_aleo_challenge *out, const uint8_t in[ZK_ALEO_CHALLENGE_BYTES],
                                   zk_error *err);

void zk_aleo_challenge_encode(uint8_t out[ZK_ALEO_CHALLENGE_BYTES], const zk_aleo_challenge *challenge);

bool zk_aleo_challenge_equal(const zk_aleo_challenge *a, const zk_aleo_challenge *b);

/* The seed of E. Gives false if the hash failed. */
bool zk_aleo_epoch_seed(uint8_t seed[ZK_SEED_BYTES], const zk_aleo_challenge *challenge);

/* The seed of P. Gives false if the hash failed. */
bool zk_aleo_attempt_seed(uint8_t seed[ZK_SEED_BYTES], const zk_aleo_challenge *challenge,
                          const zk_aleo_address *address, uint64_t nonce);

/* The highest target that a commitment meets: one attempt in T meets T. Gives 0 only if the hash failed. */
uint64_t zk_aleo_target(const uint8_t commitment[ZK_ALEO_POINT_BYTES]);

/* z, in Montgomery form. Gives 0 only if the hash failed. */
zk_bls377_fr zk_aleo_opening_point(zk_bls377_g1_affine commitment);
