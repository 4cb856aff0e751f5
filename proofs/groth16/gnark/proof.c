#include "proofs/groth16/gnark/proof.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "proofs/file_kind.h"
#include "proofs/groth16/gnark/decoder.h"

size_t zk_gnark_proof_write(uint8_t out[ZK_GNARK_MAX_PROOF_BYTES], const zk_curve *curve,
                            const zk_gnark_proof *proof)
{
    const zk_gnark_encoding g1 = {curve, curve->g1, true}, g2 = {curve, curve->g2, true};
    const zk_gnark_commitments *commitments = &proof->commitments;
    uint8_t *end = zk_gnark_encode_point(out, g1, &proof->groth16.a);
    end = zk_gnark_encode_point(end, g2, &proof->groth16.b);
    end = zk_gnark_encode_point(end, g1, &proof->groth16.c);
    end = mempcpy(end, &(uint32_t){htobe32((uint32_t)commitments->count)}, sizeof(uint32_t));
    for (uint32_t i = 0; i < commitments->count; i++)
        end = zk_gnark_encode_point(end, g1, &commitments->points[i]);
    return (size_t)(zk_gnark_encode_point(end, g1, &commitments->knowledge) - out);
}

static zk_status read_on(zk_gnark_proof *out, const zk_curve *curve, const zk_source *source, zk_error *err)
{
    zk_gnark_decoder in = {source, .curve = curve};
    zk_gnark_commitments *commitments = &out->commitments;
    *out = (zk_gnark_proof){0};
    zk_gnark_detect_compression(&in);
    zk_gnark_take_point(&out->groth16.a, &in, curve->g1, "Ar");
    zk_gnark_take_point(&out->groth16.b, &in, curve->g2, "Bs");
    zk_gnark_take_point(&out->groth16.c, &in, curve->g1, "Krs");
    commitments->count = zk_gnark_take_u32(&in);
    if (commitments->count > ZK_GNARK_MAX_COMMITMENTS)
        zk_gnark_refuse(&in, "it has %" PRIu64 " commitments, and the limit is %d", commitments->count,
                        ZK_GNARK_MAX_COMMITMENTS);
    for (uint32_t i = 0; i < commitments->count && zk_gnark_is_sound(&in); i++)
        zk_gnark_take_point(&commitments->points[i], &in, curve->g1, "a commitment");
    zk_gnark_take_point(&commitments->knowledge, &in, curve->g1, "CommitmentPok");
    zk_gnark_expect_end(&in);
    return zk_gnark_outcome(&in, err);
}

zk_status zk_gnark_proof_read(zk_gnark_proof *out, const zk_curve *curve, const void *bytes, size_t size,
                              zk_error *err)
{
    const zk_source source = zk_source_of_memory(bytes, size, "");
    zk_error reason;
    if (read_on(out, curve, &source, &reason) == ZK_OK) return ZK_OK;
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        if (zk_curve_of(id) != curve && read_on(out, zk_curve_of(id), &source, NULL) == ZK_OK)
            return zk_fail(err, ZK_E_INPUT, "it is a proof on %s, but the key is for %s",
                           zk_curve_of(id)->name, curve->name);
    return zk_fail(err, ZK_E_INPUT, "expected gnark's proof on %s, but %s", curve->name, reason.message);
}

zk_status zk_gnark_inputs_read(zk_scalar **inputs, uint64_t *count, const void *bytes, size_t size,
                               zk_error *err)
{
    const zk_source source = zk_source_of_memory(bytes, size, "");
    zk_gnark_decoder in = {.source = &source};
    *inputs = NULL;
    *count = zk_gnark_take_u32(&in);
    const uint64_t secret = zk_gnark_take_u32(&in), all = zk_gnark_take_u32(&in);
    if (size == 0) return zk_fail(err, ZK_E_INPUT, "it is empty");
    if (all != *count + secret || size - in.offset != all * sizeof **inputs || !zk_gnark_is_sound(&in)) {
        const char *kind = zk_foreign_kind(bytes, size);
        return zk_fail(err, ZK_E_INPUT, "expected gnark's public witness, or a JSON list, found %s",
                       kind ? kind
                            : "bytes whose counts do not match their size: check the order of the arguments");
    }
    *inputs = calloc(zk_max(*count, 1), sizeof **inputs);
    if (!*inputs) return zk_fail(err, ZK_E_NOMEM, "out of memory for %" PRIu64 " public inputs", *count);
    for (uint64_t i = 0; i < *count; i++) (*inputs)[i] = zk_gnark_take_scalar(&in);
    return ZK_OK;
}
