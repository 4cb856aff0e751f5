#include "proofs/aleo/puzzle.h"

#include <inttypes.h>

#include "core/hash/digest.h"

#define EPOCH_INPUT_BYTES (sizeof(uint32_t) + ZK_ALEO_BLOCK_HASH_BYTES)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied to and from the wire");
_Static_assert(ZK_SEED_BYTES == ZK_BLAKE2S_BYTES, "a seed is a BLAKE2s hash");

zk_status zk_aleo_degree_check(uint64_t degree, zk_error *err)
{
    if (degree >= 1 && degree <= ZK_ALEO_MAX_DEGREE && (degree & (degree + 1)) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "the degree is %" PRIu64 ": expected one less than a power of two, from 1 to %d", degree,
                   ZK_ALEO_MAX_DEGREE);
}

zk_status zk_aleo_challenge_check(const zk_aleo_challenge *challenge, zk_error *err)
{
    zk_bls377_fr block_hash;
    if (!zk_bls377_fr_from_bytes(&block_hash, challenge->block_hash))
        return zk_fail(
            err, ZK_E_INPUT,
            "the block hash is too large: expected a little-endian integer below the scalar modulus r");
    return zk_aleo_degree_check(challenge->degree, err);
}

zk_status zk_aleo_challenge_decode(zk_aleo_challenge *out, const uint8_t in[ZK_ALEO_CHALLENGE_BYTES],
                                   zk_error *err)
{
    zk_aleo_challenge challenge;
    memcpy(&challenge.epoch, in, sizeof challenge.epoch);
    memcpy(challenge.block_hash, in + sizeof challenge.epoch, sizeof challenge.block_hash);
    memcpy(&challenge.degree, in + EPOCH_INPUT_BYTES, sizeof challenge.degree);
    zk_status status = zk_aleo_challenge_check(&challenge, err);
    if (status == ZK_OK) *out = challenge;
    return status;
}

/* How both seeds' inputs start. The degree is not hashed. */
static void write_epoch_input(uint8_t out[EPOCH_INPUT_BYTES], const zk_aleo_challenge *challenge)
{
    memcpy(out, &challenge->epoch, sizeof challenge->epoch);
    memcpy(out + sizeof challenge->epoch, challenge->block_hash, sizeof challenge->block_hash);
}

void zk_aleo_challenge_encode(uint8_t out[ZK_ALEO_CHALLENGE_BYTES], const zk_aleo_challenge *challenge)
{
    write_epoch_input(out, challenge);
    memcpy(out + EPOCH_INPUT_BYTES, &challenge->degree, sizeof challenge->degree);
}

bool zk_aleo_challenge_equal(const zk_aleo_challenge *a, const zk_aleo_challenge *b)
{
    return a->epoch == b->epoch && a->degree == b->degree &&
           memcmp(a->block_hash, b->block_hash, sizeof a->block_hash) == 0;
}

bool zk_aleo_epoch_seed(uint8_t seed[ZK_SEED_BYTES], const zk_aleo_challenge *challenge)
{
    uint8_t input[EPOCH_INPUT_BYTES];
    write_epoch_input(input, challenge);
    return zk_blake2s256(seed, input, sizeof input, NULL) == ZK_OK;
}

bool zk_aleo_attempt_seed(uint8_t seed[ZK_SEED_BYTES], const zk_aleo_challenge *challenge,
                          const zk_aleo_address *address, uint64_t nonce)
{
    uint8_t input[EPOCH_INPUT_BYTES + ZK_ALEO_ADDRESS_BYTES + sizeof nonce];
    write_epoch_input(input, challenge);
    memcpy(input + EPOCH_INPUT_BYTES, address->bytes, ZK_ALEO_ADDRESS_BYTES);
    memcpy(input + EPOCH_INPUT_BYTES + ZK_ALEO_ADDRESS_BYTES, &nonce, sizeof nonce);
    return zk_blake2s256(seed, input, sizeof input, NULL) == ZK_OK;
}

uint64_t zk_aleo_target(const uint8_t commitment[ZK_ALEO_POINT_BYTES])
{
    uint8_t hash[ZK_SHA256_BYTES];
    if (zk_sha256(hash, commitment, ZK_ALEO_POINT_BYTES, NULL) != ZK_OK) return 0;
    if (zk_sha256(hash, hash, sizeof hash, NULL) != ZK_OK) return 0;
    uint64_t divisor;
    memcpy(&divisor, hash, sizeof divisor);
    return UINT64_MAX / zk_max(divisor, 1);
}

zk_bls377_fr zk_aleo_opening_point(zk_bls377_g1_affine commitment)
{
    uint8_t bytes[ZK_ALEO_UNCOMPRESSED_BYTES], hash[ZK_BLAKE2B_BYTES];
    zk_aleo_point_encode_uncompressed(bytes, commitment);
    if (zk_blake2b512(hash, bytes, sizeof bytes, NULL) != ZK_OK) return zk_bls377_fr_zero();
    return zk_bls377_fr_from_wide_bytes(hash);
}
