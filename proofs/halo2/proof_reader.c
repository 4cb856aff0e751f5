#include "proofs/halo2/proof_reader.h"

#include "proofs/halo2/points.h"

#define LAST (ZK_HALO2_ELEMENT_BYTES - 1)

/* In the last byte of a point's x. */
static const struct {
    uint8_t odd_y, infinity;
} flags[ZK_HALO2_DIALECTS] = {[ZK_HALO2_AXIOM] = {0x40, 0x80}, [ZK_HALO2_ZKWASM] = {0x80, 0}};

void zk_halo2_encode_point(uint8_t out[ZK_HALO2_ELEMENT_BYTES], zk_bn254_g1_affine point,
                           zk_halo2_dialect dialect)
{
    zk_bn254_fq_to_bytes(out, point.x);
    if (zk_bn254_g1_affine_is_infinity(point)) out[LAST] |= flags[dialect].infinity;
    if (zk_bn254_fq_to_integer(point.y).word[0] & 1) out[LAST] |= flags[dialect].odd_y;
}

/* Gives NULL past the end. */
static const uint8_t *take(zk_halo2_proof_reader *reader)
{
    reader->position += ZK_HALO2_ELEMENT_BYTES;
    return reader->position <= reader->size ? reader->bytes + reader->position - ZK_HALO2_ELEMENT_BYTES
                                            : NULL;
}

static void note_fault(zk_halo2_proof_reader *reader, const char *fault)
{
    if (reader->fault) return;
    reader->fault = fault;
    reader->fault_position = reader->position - ZK_HALO2_ELEMENT_BYTES;
}

/* Infinity does occur: it commits to a piece of the quotient that is zero. */
static const char *decode_point(zk_bn254_g1_affine *out, const uint8_t *bytes, zk_halo2_dialect dialect)
{
    uint8_t infinity[ZK_HALO2_ELEMENT_BYTES];
    *out = (zk_bn254_g1_affine){0};
    zk_halo2_encode_point(infinity, *out, dialect);
    if (memcmp(bytes, infinity, sizeof infinity) == 0) return NULL;
    if (bytes[LAST] & flags[dialect].infinity) return "is marked as infinity, but is not zero";
    if (bytes[LAST] & 0xc0 & ~flags[dialect].odd_y) return "has a flag that no point has";
    return zk_halo2_read_compressed(out, bytes);
}

zk_bn254_g1_affine zk_halo2_next_point(zk_halo2_proof_reader *reader)
{
    zk_bn254_g1_affine point = {0};
    const uint8_t *bytes = take(reader);
    const char *fault = bytes ? decode_point(&point, bytes, reader->dialect) : NULL;
    if (fault) {
        note_fault(reader, fault);
        point = (zk_bn254_g1_affine){0};
    }
    zk_halo2_absorb_point(&reader->transcript, point);
    return point;
}

zk_scalar zk_halo2_next_scalar(zk_halo2_proof_reader *reader)
{
    zk_scalar scalar = {0};
    const uint8_t *bytes = take(reader);
    if (bytes && !zk_bn254_fr_from_bytes(&scalar, bytes)) note_fault(reader, "is not below the modulus");
    zk_halo2_absorb_scalar(&reader->transcript, scalar);
    return scalar;
}

zk_scalar zk_halo2_next_challenge(zk_halo2_proof_reader *reader)
{
    return reader->challenges ? *reader->challenges++ : zk_halo2_squeeze(&reader->transcript);
}
