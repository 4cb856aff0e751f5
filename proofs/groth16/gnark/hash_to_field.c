#include "proofs/groth16/gnark/hash_to_field.h"

#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "core/hash/digest.h"
#include "proofs/groth16/gnark/points.h"

#define SHA256_BLOCK_BYTES 64
#define WIDE_BYTES 48 /* 128 bits more than the field has, so that reducing leaves no bias to speak of */

/* Hashes start .. end with a counter and the tag, for which there is room after it. */
static zk_status hash_tagged(uint8_t out[ZK_SHA256_BYTES], uint8_t *start, uint8_t *end, uint8_t counter,
                             const char *tag, zk_error *err)
{
    *end++ = counter;
    end = mempcpy(end, tag, strlen(tag));
    *end++ = (uint8_t)strlen(tag);
    return zk_sha256(out, start, (size_t)(end - start), err);
}

zk_status zk_gnark_hash_to_field(zk_scalar *out, const zk_modulus *field, const void *message, size_t size,
                                 const char *tag, zk_error *err)
{
    *out = (zk_scalar){{0}};
    uint8_t *block = calloc(1, SHA256_BLOCK_BYTES + size + strlen(tag) + 4);
    if (!block) return zk_fail(err, ZK_E_NOMEM, "out of memory to hash %zu bytes", size);
    uint8_t *end = mempcpy(mempcpy(block + SHA256_BLOCK_BYTES, message, size), (uint8_t[]){0, WIDE_BYTES}, 2);
    uint8_t seed[ZK_SHA256_BYTES], wide[3][ZK_SHA256_BYTES] = {0}; /* each from the one before it */
    zk_status status = hash_tagged(seed, block, end, 0, tag, err);
    for (uint8_t i = 1; i <= 2 && status == ZK_OK; i++) {
        for (size_t j = 0; j < sizeof seed; j++) block[j] = seed[j] ^ wide[i - 1][j];
        status = hash_tagged(wide[i], block, block + sizeof seed, i, tag, err);
    }
    free(block);
    if (status != ZK_OK) return status;

    zk_scalar high, low = {{0}};
    zk_gnark_decode_integer(high.word, wide[1], ZK_SCALAR_WORDS);
    zk_gnark_decode_integer(low.word, wide[2], 2);
    const zk_scalar two_to_128 = zk_scalar_from_integer((zk_scalar){{0, 0, 1}}, field);
    *out = zk_scalar_add(zk_scalar_mul(zk_scalar_from_integer(high, field), two_to_128, field),
                         zk_scalar_from_integer(low, field), field);
    return ZK_OK;
}
