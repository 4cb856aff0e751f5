#include "proofs/halo2/proof_reader.h"

#include "proofs/halo2/points.h"

#define INFINITY_FLAG 0x80 /* in a point's last byte */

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
static const char *decode_point(zk_bn254_g1_affine *out, const uint8_t *bytes)
{
    static const uint8_t infinity[ZK_HALO2_ELEMENT_BYTES] = {[ZK_HALO2_ELEMENT_BYTES - 1] = INFINITY_FLAG};
    if (!(bytes[ZK_HALO2_ELEMENT_BYTES - 1] & INFINITY_FLAG)) return zk_halo2_read_compressed(out, bytes);
    *out = (zk_bn254_g1_affine){0};
    return memcmp(bytes, infinity, sizeof infinity) == 0 ? NULL : "is marked as infinity, but is not zero";
}

zk_bn254_g1_affine zk_halo2_next_point(zk_halo2_proof_reader *reader)
{
    zk_bn254_g1_affine point = {0};
    const uint8_t *bytes = take(reader);
    const char *fault = bytes ? decode_point(&point, bytes) : NULL;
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
