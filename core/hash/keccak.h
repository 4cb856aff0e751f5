/* Keccak-256, as Ethereum has it: SHA3-256 but for its padding. OpenSSL 3.0 does not offer it. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_KECCAK256_BYTES 32

/* All zero is the empty message. */
typedef struct {
    uint64_t lanes[25]; /* lane (x, y) is at x + 5 y */
    size_t used;        /* bytes of the current block */
} zk_keccak256;

void zk_keccak256_update(zk_keccak256 *hash, const void *data, size_t size);

/* The hash of the message so far, which may then go on. */
void zk_keccak256_digest(uint8_t out[ZK_KECCAK256_BYTES], const zk_keccak256 *hash);
