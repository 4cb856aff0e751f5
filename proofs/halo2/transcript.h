/* The Fiat-Shamir transcripts: each challenge is a hash of all that came before it. */
#pragma once

#include "core/algebra/bn254.h"
#include "core/hash/blake2b.h"
#include "core/hash/keccak.h"
#include "core/hash/poseidon.h"

/* halo2-axiom's two, with its Challenge255, and zkWasm's. The numbers are those of the key file. */
typedef enum {
    ZK_HALO2_BLAKE2B,
    ZK_HALO2_KECCAK256,
    ZK_HALO2_POSEIDON,
    ZK_HALO2_TRANSCRIPT_KINDS
} zk_halo2_transcript_kind;

typedef struct {
    zk_halo2_transcript_kind kind;
    union {
        zk_blake2b blake2b;
        zk_keccak256 keccak;
        zk_poseidon poseidon;
    };
} zk_halo2_transcript;

void zk_halo2_transcript_init(zk_halo2_transcript *transcript, zk_halo2_transcript_kind kind);

/* Scalars and challenges are in Montgomery form. The point may be infinity. */
void zk_halo2_absorb_scalar(zk_halo2_transcript *transcript, zk_scalar scalar);
void zk_halo2_absorb_point(zk_halo2_transcript *transcript, zk_bn254_g1_affine point);
zk_scalar zk_halo2_squeeze(zk_halo2_transcript *transcript);
