#include "proofs/halo2/prover/proof_writer.h"

#include <stdlib.h>

#define NAMED_CHALLENGES \
    9 /* theta, beta, gamma, y and x, three of the opening, and one for the verifier alone */

zk_status zk_halo2_proof_writer_init(zk_halo2_proof_writer *out, const zk_halo2_protocol *protocol,
                                     const zk_halo2_callers_transcript *callers, zk_error *err)
{
    const zk_halo2_circuit *circuit = protocol->circuit;
    const size_t elements =
        protocol->first.count + circuit->degree + protocol->sent_count + protocol->group_count;
    *out = (zk_halo2_proof_writer){
        circuit->dialect, .callers = callers, .bytes = calloc(elements, ZK_HALO2_ELEMENT_BYTES),
        .challenges = calloc(circuit->challenge_count + NAMED_CHALLENGES, sizeof(zk_scalar))};
    return out->bytes && out->challenges ? ZK_OK
                                         : zk_fail(err, ZK_E_NOMEM, "out of memory for a proof's bytes");
}

void zk_halo2_proof_writer_free(zk_halo2_proof_writer *writer)
{
    free(writer->bytes);
    free(writer->challenges);
}

void zk_halo2_proof_writer_begin(zk_halo2_proof_writer *writer, zk_halo2_transcript_kind kind, bool is_replay)
{
    zk_halo2_transcript_init(&writer->own, kind);
    writer->is_replay = is_replay;
    writer->size = writer->challenge_count = 0;
}

static uint8_t *next_element(zk_halo2_proof_writer *writer)
{
    writer->size += ZK_HALO2_ELEMENT_BYTES;
    return writer->bytes + writer->size - ZK_HALO2_ELEMENT_BYTES;
}

static bool has_transcript(const zk_halo2_proof_writer *writer)
{
    return !writer->is_replay && writer->failure.status == ZK_OK;
}

void zk_halo2_put_scalar(zk_halo2_proof_writer *writer, zk_scalar scalar, bool is_sent)
{
    const zk_halo2_callers_transcript *callers = writer->callers;
    if (is_sent) zk_bn254_fr_to_bytes(next_element(writer), scalar);
    if (!has_transcript(writer)) return;
    if (callers)
        writer->failure.status = callers->take_scalar(callers->context, scalar, is_sent, &writer->failure);
    else
        zk_halo2_absorb_scalar(&writer->own, scalar);
}

void zk_halo2_put_point(zk_halo2_proof_writer *writer, zk_bn254_g1_affine point, bool is_sent)
{
    const zk_halo2_callers_transcript *callers = writer->callers;
    if (is_sent) zk_halo2_encode_point(next_element(writer), point, writer->dialect);
    if (!has_transcript(writer)) return;
    if (callers)
        writer->failure.status = callers->take_point(callers->context, point, is_sent, &writer->failure);
    else
        zk_halo2_absorb_point(&writer->own, point);
}

zk_scalar zk_halo2_draw(zk_halo2_proof_writer *writer)
{
    const zk_halo2_callers_transcript *callers = writer->callers;
    zk_scalar *challenge = &writer->challenges[writer->challenge_count++];
    if (has_transcript(writer) && callers)
        writer->failure.status = callers->squeeze(callers->context, challenge, &writer->failure);
    else if (has_transcript(writer))
        *challenge = zk_halo2_squeeze(&writer->own);
    return *challenge;
}

zk_status zk_halo2_proof_writer_check(const zk_halo2_proof_writer *writer, zk_error *err)
{
    const zk_error *failure = &writer->failure;
    return failure->status == ZK_OK ? ZK_OK : zk_fail(err, failure->status, "%s", failure->message);
}
