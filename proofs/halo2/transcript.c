#include "proofs/halo2/transcript.h"

/* A byte or an element before each item. Keccak's digest is half as long as a challenge needs, so it has two
 * more. */
enum { TAG_CHALLENGE, TAG_POINT, TAG_SCALAR, TAG_LOW_HALF = 10, TAG_HIGH_HALF };

#define LIMB_BITS 108

static const char label[] = "Halo2-Transcript";

static void absorb(zk_halo2_transcript *transcript, const void *data, size_t size)
{
    if (transcript->kind == ZK_HALO2_BLAKE2B)
        zk_blake2b_update(&transcript->blake2b, data, size);
    else
        zk_keccak256_update(&transcript->keccak, data, size);
}

static void absorb_elements(zk_poseidon *sponge, unsigned tag, const zk_scalar *elements, size_t count)
{
    zk_poseidon_absorb(sponge, zk_bn254_fr_from_u64(tag));
    for (size_t i = 0; i < count; i++) zk_poseidon_absorb(sponge, elements[i]);
}

/* x and then y, each as three limbs, are taken two limbs to an element. */
static void absorb_limbs(zk_poseidon *sponge, zk_bn254_g1_affine point)
{
    const zk_bn254_fq coordinates[] = {zk_bn254_fq_to_integer(point.x), zk_bn254_fq_to_integer(point.y)};
    zk_scalar elements[3] = {0};
    for (unsigned i = 0; i < ZK_COUNT_OF(coordinates); i++)
        for (unsigned bit = 0; bit < zk_bn254_fq_modulus.bits; bit++) {
            const unsigned place = 3 * LIMB_BITS * i + bit, to = place % (2 * LIMB_BITS);
            const uint64_t value = coordinates[i].word[bit / 64] >> bit % 64 & 1;
            elements[place / (2 * LIMB_BITS)].word[to / 64] |= value << to % 64;
        }
    for (size_t i = 0; i < ZK_COUNT_OF(elements); i++) elements[i] = zk_bn254_fr_from_integer(elements[i]);
    absorb_elements(sponge, TAG_POINT, elements, ZK_COUNT_OF(elements));
}

void zk_halo2_transcript_init(zk_halo2_transcript *transcript, zk_halo2_transcript_kind kind)
{
    transcript->kind = kind;
    if (kind == ZK_HALO2_BLAKE2B) {
        zk_blake2b_init(&transcript->blake2b, label);
    } else if (kind == ZK_HALO2_POSEIDON) {
        zk_poseidon_init(&transcript->poseidon);
    } else {
        transcript->keccak = (zk_keccak256){0};
        absorb(transcript, label, strlen(label));
    }
}

void zk_halo2_absorb_scalar(zk_halo2_transcript *transcript, zk_scalar scalar)
{
    if (transcript->kind == ZK_HALO2_POSEIDON) {
        absorb_elements(&transcript->poseidon, TAG_SCALAR, &scalar, 1);
        return;
    }
    uint8_t bytes[1 + sizeof scalar] = {TAG_SCALAR};
    zk_bn254_fr_to_bytes(bytes + 1, scalar);
    absorb(transcript, bytes, sizeof bytes);
}

void zk_halo2_absorb_point(zk_halo2_transcript *transcript, zk_bn254_g1_affine point)
{
    if (transcript->kind == ZK_HALO2_POSEIDON) {
        absorb_limbs(&transcript->poseidon, point);
        return;
    }
    uint8_t bytes[1 + sizeof point] = {TAG_POINT};
    zk_bn254_fq_to_bytes(bytes + 1, point.x);
    zk_bn254_fq_to_bytes(bytes + 1 + sizeof point.x, point.y);
    absorb(transcript, bytes, sizeof bytes);
}

static void keccak_half(uint8_t out[ZK_KECCAK256_BYTES], zk_keccak256 copy, uint8_t tag)
{
    zk_keccak256_update(&copy, &tag, 1);
    zk_keccak256_digest(out, &copy);
}

zk_scalar zk_halo2_squeeze(zk_halo2_transcript *transcript)
{
    if (transcript->kind == ZK_HALO2_POSEIDON) {
        absorb_elements(&transcript->poseidon, TAG_CHALLENGE, NULL, 0);
        return zk_poseidon_squeeze(&transcript->poseidon);
    }
    uint8_t wide[2 * sizeof(zk_scalar)];
    absorb(transcript, &(uint8_t){TAG_CHALLENGE}, 1);
    if (transcript->kind == ZK_HALO2_BLAKE2B) {
        zk_blake2b_digest(wide, &transcript->blake2b);
    } else {
        keccak_half(wide, transcript->keccak, TAG_LOW_HALF);
        keccak_half(wide + ZK_KECCAK256_BYTES, transcript->keccak, TAG_HIGH_HALF);
    }
    return zk_bn254_fr_from_wide_bytes(wide);
}
