/* BLAKE2b-512 (RFC 7693) with a personalisation, which OpenSSL 3.0 offers only together with a key. For the
 * plain hash, see digest.h. */
#pragma once

#include "core/hash/digest.h"

#define ZK_BLAKE2B_PERSONAL_BYTES 16

typedef struct {
    uint64_t chain[8];
    uint64_t length; /* of the message so far */
    uint8_t block[128];
    size_t used; /* of the block, which is held back even when full, as it may be the last */
} zk_blake2b;

void zk_blake2b_init(zk_blake2b *hash, const char personal[ZK_BLAKE2B_PERSONAL_BYTES]);
void zk_blake2b_update(zk_blake2b *hash, const void *data, size_t size);

/* The hash of the message so far, which may then go on. */
void zk_blake2b_digest(uint8_t out[ZK_BLAKE2B_BYTES], const zk_blake2b *hash);
