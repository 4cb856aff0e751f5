#include "proofs/groth16/gnark/vkey.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proofs/file_kind.h"
#include "proofs/groth16/curve_names.h"
#include "proofs/groth16/gnark/decoder.h"

/* NULL only if the decoder has failed. */
static void *allocate(zk_gnark_decoder *in, uint64_t count, size_t each)
{
    void *memory = zk_gnark_is_sound(in) ? calloc(zk_max(count, 1), each) : NULL;
    if (!memory && zk_gnark_is_sound(in))
        zk_error_set(&in->error, ZK_E_NOMEM, "out of memory for the verifying key");
    return memory;
}

static void take_start(zk_any_g1 *alpha, zk_gnark_decoder *in)
{
    zk_gnark_detect_compression(in);
    zk_gnark_take_point(alpha, in, in->curve->g1, "alpha");
    zk_gnark_take_point(&(zk_any_g1){{0}}, in, in->curve->g1, "beta in G1");
}

static void take_points(zk_groth16_vkey *out, zk_gnark_decoder *in)
{
    const zk_curve *curve = out->curve = in->curve;
    zk_any_g1 unused;
    take_start(&out->alpha1, in);
    zk_gnark_take_point(&out->beta2, in, curve->g2, "beta in G2");
    zk_gnark_take_point(&out->gamma2, in, curve->g2, "gamma");
    zk_gnark_take_point(&unused, in, curve->g1, "delta in G1");
    zk_gnark_take_point(&out->delta2, in, curve->g2, "delta in G2");

    const uint32_t count = zk_gnark_take_u32(in);
    if (count == 0 || count - 1 > ZK_GROTH16_MAX_SIGNALS)
        zk_gnark_refuse(in, "K has %" PRIu32 " points, expected 1 to %" PRIu64, count,
                        ZK_GROTH16_MAX_SIGNALS + 1);
    zk_gnark_expect(in, count, zk_gnark_point_bytes(zk_gnark_encoding_of(in, curve->g1)), "K");
    uint8_t *points = out->ic = allocate(in, count, zk_g1_bytes(curve));
    for (uint32_t i = 0; points && i < count && zk_gnark_is_sound(in); i++)
        zk_gnark_take_point(points + i * zk_g1_bytes(curve), in, curve->g1, "a point of K");
    out->signal_count = count - 1;
}

/* gnark numbers the signals from 1. `known` of them come before this commitment's hash. */
static void take_hashed(zk_gnark_commitment_key *out, zk_gnark_decoder *in, uint64_t known)
{
    out->hashed_count = zk_gnark_take_u32(in);
    if (out->hashed_count > known)
        zk_gnark_refuse(in, "a commitment hashes %" PRIu32 " public wires, of %" PRIu64, out->hashed_count,
                        known);
    zk_gnark_expect(in, out->hashed_count, sizeof(uint64_t), "a commitment's public wires");
    out->hashed = allocate(in, out->hashed_count, sizeof *out->hashed);
    for (uint32_t i = 0; out->hashed && i < out->hashed_count && zk_gnark_is_sound(in); i++) {
        const uint64_t wire = zk_gnark_take_u64(in);
        if (wire == 0 || wire > known)
            zk_gnark_refuse(in, "a commitment hashes public wire %" PRIu64 ", expected 1 to %" PRIu64, wire,
                            known);
        out->hashed[i] = (uint32_t)(wire - 1);
    }
}

static void take_commitments(zk_gnark_vkey *out, zk_gnark_decoder *in)
{
    const uint32_t count = zk_gnark_take_u32(in);
    if (count > zk_min(ZK_GNARK_MAX_COMMITMENTS, out->groth16.signal_count))
        zk_gnark_refuse(in, "it has %" PRIu32 " commitments, expected at most %d, each with a point of K",
                        count, ZK_GNARK_MAX_COMMITMENTS);
    out->commitments = allocate(in, count, sizeof *out->commitments);
    if (!out->commitments) return;
    out->commitment_count = count;
    out->input_count = out->groth16.signal_count - count;
    for (uint32_t i = 0; i < count; i++) take_hashed(&out->commitments[i], in, out->input_count + i);
    const uint32_t keys = zk_gnark_take_u32(in);
    if (keys != count)
        zk_gnark_refuse(in, "it has %" PRIu32 " keys for %" PRIu32 " commitments", keys, count);
    for (uint32_t i = 0; i < count; i++) {
        zk_gnark_take_point(&out->commitments[i].g, in, in->curve->g2, "a commitment's G");
        zk_gnark_take_point(&out->commitments[i].minus_sigma_g, in, in->curve->g2,
                            "a commitment's GSigmaNeg");
    }
}

/* If no curve fits, the one that got furthest says why. */
zk_status zk_gnark_vkey_read(zk_gnark_vkey *out, const void *bytes, size_t size, zk_error *err)
{
    const zk_source source = zk_source_of_memory(bytes, size, "");
    zk_gnark_decoder furthest = {0};
    uint64_t most_progress = 0;
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++) {
        zk_gnark_decoder in = {&source, .curve = zk_curve_of(id)};
        *out = (zk_gnark_vkey){0};
        take_points(&out->groth16, &in);
        take_commitments(out, &in);
        zk_gnark_expect_end(&in);
        if (zk_gnark_is_sound(&in)) return ZK_OK;
        zk_gnark_vkey_free(out);
        if (in.error.status != ZK_E_INPUT) return zk_gnark_outcome(&in, err);
        const uint64_t progress = in.offset / zk_fq_bytes(in.curve);
        if (id > 0 && progress <= most_progress) continue;
        most_progress = progress;
        furthest = in;
    }
    const char *kind = zk_foreign_kind(bytes, size);
    if (kind) return zk_fail(err, ZK_E_INPUT, "expected gnark's verifying key, found %s", kind);
    return zk_fail(err, ZK_E_INPUT, "expected gnark's Groth16 verifying key for %s, but as one for %s, %s",
                   zk_curve_names().text, furthest.curve->name, furthest.error.message);
}

void zk_gnark_vkey_free(zk_gnark_vkey *vkey)
{
    for (uint32_t i = 0; i < vkey->commitment_count; i++) free(vkey->commitments[i].hashed);
    free(vkey->commitments);
    free(vkey->groth16.ic);
    *vkey = (zk_gnark_vkey){0};
}

bool zk_gnark_starts_as_vkey(const void *start, size_t size)
{
    const zk_source source = zk_source_of_memory(start, size, "");
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++) {
        zk_gnark_decoder in = {&source, .curve = zk_curve_of(id)};
        zk_any_g1 alpha = {{0}};
        take_start(&alpha, &in);
        if (zk_gnark_is_sound(&in) && !zk_g1_is_infinity(&alpha)) return true;
    }
    return false;
}
