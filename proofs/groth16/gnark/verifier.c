#include "proofs/groth16/gnark/verifier.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "proofs/groth16/gnark/hash_to_field.h"
#include "proofs/groth16/gnark/points.h"

#define COMMITMENT_TAG "bsb22-commitment"
#define FOLDING_TAG "G16-BSB22"

zk_status zk_gnark_verifier_open(zk_gnark_verifier *out, const void *bytes, size_t size, zk_error *err)
{
    out->groth16 = NULL;
    const zk_status status = zk_gnark_vkey_read(&out->vkey, bytes, size, err);
    if (status != ZK_OK) return status;
    const zk_curve *curve = out->vkey.groth16.curve;
    const zk_gnark_commitment_key *keys = out->vkey.commitments;
    for (const zk_gnark_commitment_key *key = keys; key < keys + out->vkey.commitment_count; key++)
        if (memcmp(&key->g, &keys->g, sizeof key->g) != 0 || zk_g2_is_infinity(&key->g) ||
            !curve->g2_ops.in_subgroup(&key->g) || !curve->g2_ops.in_subgroup(&key->minus_sigma_g))
            return zk_fail(err, ZK_E_INPUT,
                           "the verifying key's commitments need one G, and points of G2; fetch or make the "
                           "key again");
    return zk_groth16_verifier_new(&out->groth16, &out->vkey.groth16, err);
}

void zk_gnark_verifier_close(zk_gnark_verifier *verifier)
{
    zk_groth16_verifier_free(verifier->groth16);
    zk_gnark_vkey_free(&verifier->vkey);
}

static zk_status reject(zk_groth16_verdict *out, const char *subject, const char *fault)
{
    snprintf(out->reason, sizeof out->reason, "%s %s", subject, fault);
    return ZK_OK;
}

/* With x a hash of the hashes: e(knowledge, G) * product of e(x^i commitment[i], -sigma[i] G) = 1. */
zk_status zk_gnark_verify_knowledge(zk_groth16_verdict *out, const zk_gnark_vkey *vkey,
                                    const zk_gnark_commitments *commitments, const zk_scalar *hashes,
                                    zk_error *err)
{
    const zk_curve *curve = vkey->groth16.curve;
    const zk_modulus *field = zk_field_of(curve->fr);
    const uint64_t count = commitments->count;
    *out = (zk_groth16_verdict){0};
    const char *fault = zk_groth16_fault_in_g1(curve, &commitments->knowledge);
    if (fault) return reject(out, "the commitments' proof of knowledge", fault);
    out->is_valid = count == 0;
    if (count == 0) return ZK_OK;

    uint8_t message[ZK_GNARK_MAX_COMMITMENTS * sizeof *hashes], *end = message;
    for (uint32_t i = 0; i < count; i++) end = zk_gnark_encode_integer(end, hashes[i].word, ZK_SCALAR_WORDS);
    zk_scalar x, power = zk_scalar_one(field);
    const zk_status status =
        zk_gnark_hash_to_field(&x, field, message, (size_t)(end - message), FOLDING_TAG, err);
    if (status != ZK_OK) return status;

    zk_any_fresh_pair pairs[ZK_GNARK_MAX_COMMITMENTS + 1] = {{commitments->knowledge, &vkey->commitments->g}};
    for (uint32_t i = 0; i < count; i++, power = zk_scalar_mul(power, x, field)) {
        fault = zk_groth16_fault_in_g1(curve, &commitments->points[i]);
        if (fault) return reject(out, "a commitment", fault);
        zk_any_point weighted = {0};
        curve->g1_ops.mul_many(&weighted, &commitments->points[i], &power, 1);
        pairs[i + 1] =
            (zk_any_fresh_pair){zk_g1_to_affine(curve, &weighted), &vkey->commitments[i].minus_sigma_g};
    }
    out->is_valid = zk_pairing_is_one(curve, NULL, 0, pairs, count + 1);
    return out->is_valid ? ZK_OK : reject(out, "the commitments' proof of knowledge", "is false");
}

/* Of the raw point, and then the signals that the key lists. */
static zk_status hash_commitment(zk_scalar *out, const zk_curve *curve, const zk_gnark_commitment_key *key,
                                 const zk_any_g1 *point, const zk_scalar *signals, zk_error *err)
{
    uint8_t *message = malloc(sizeof *point + key->hashed_count * sizeof *signals);
    if (!message) return zk_fail(err, ZK_E_NOMEM, "out of memory to hash a commitment");
    uint8_t *end = zk_gnark_encode_point(message, (zk_gnark_encoding){curve, curve->g1, false}, point);
    for (uint32_t i = 0; i < key->hashed_count; i++)
        end = zk_gnark_encode_integer(end, signals[key->hashed[i]].word, ZK_SCALAR_WORDS);
    const zk_modulus *field = zk_field_of(curve->fr);
    const zk_status status =
        zk_gnark_hash_to_field(out, field, message, (size_t)(end - message), COMMITMENT_TAG, err);
    *out = zk_scalar_to_integer(*out, field);
    free(message);
    return status;
}

zk_status zk_gnark_verify(zk_groth16_verdict *out, const zk_gnark_verifier *verifier,
                          const zk_gnark_proof *proof, const zk_scalar *inputs, uint64_t input_count,
                          const zk_scalar *hashes, zk_error *err)
{
    const zk_gnark_vkey *vkey = &verifier->vkey;
    const zk_curve *curve = vkey->groth16.curve;
    const zk_gnark_commitments *commitments = &proof->commitments;
    *out = (zk_groth16_verdict){0};
    if (input_count != vkey->input_count)
        return zk_fail(err, ZK_E_INPUT,
                       "wrong number of public inputs: found %" PRIu64 ", but the key is for %" PRIu64
                       "; check that both belong to one circuit",
                       input_count, vkey->input_count);
    if (commitments->count != vkey->commitment_count)
        return reject(out, "it", "has not as many commitments as the key, so it is another circuit's");
    zk_scalar *signals = calloc(vkey->groth16.signal_count + 1, sizeof *signals);
    if (!signals) return zk_fail(err, ZK_E_NOMEM, "out of memory for %" PRIu64 " public inputs", input_count);
    zk_scalar *own_hashes = mempcpy(signals, inputs, input_count * sizeof *inputs);

    zk_status status = ZK_OK;
    zk_any_point sum = {0};
    for (uint32_t i = 0; i < commitments->count && status == ZK_OK; i++) {
        const zk_any_g1 *point = &commitments->points[i];
        if (hashes)
            own_hashes[i] = hashes[i];
        else
            status = hash_commitment(&own_hashes[i], curve, &vkey->commitments[i], point, signals, err);
        zk_group_of(curve->g1)->add_affine(&sum, point);
    }
    if (status == ZK_OK) status = zk_gnark_verify_knowledge(out, vkey, commitments, own_hashes, err);
    if (status == ZK_OK && out->is_valid) {
        const zk_any_g1 committed = zk_g1_to_affine(curve, &sum);
        zk_groth16_claim claim = {&proof->groth16, signals, .committed = &committed};
        status = zk_groth16_verify_many(&claim, 1, verifier->groth16, err);
        *out = claim.verdict;
    }
    free(signals);
    return status;
}
