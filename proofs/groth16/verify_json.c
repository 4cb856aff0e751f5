#include "proofs/groth16/verify_json.h"

#include <stdlib.h>

#include "proofs/groth16/json.h"

static zk_status named(zk_document document, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", document.name);
    return status;
}

zk_status zk_groth16_verifier_of_json(zk_groth16_verifier **out, zk_document vkey, zk_error *err)
{
    *out = NULL;
    zk_groth16_vkey points;
    zk_status status = zk_groth16_vkey_from_json(&points, vkey.text, vkey.length, err);
    if (status == ZK_OK) status = zk_groth16_verifier_new(out, &points, err);
    free(points.ic);
    return named(vkey, status, err);
}

zk_status zk_groth16_verify_json(zk_groth16_verdict *out, const zk_groth16_verifier *verifier,
                                 zk_document signals, zk_document proof, zk_error *err)
{
    *out = (zk_groth16_verdict){0};
    zk_scalar *values;
    uint64_t count;
    zk_groth16_proof points;
    zk_status status =
        named(signals, zk_groth16_signals_from_json(&values, &count, signals.text, signals.length, err), err);
    if (status == ZK_OK)
        status = named(proof,
                       zk_groth16_proof_from_json(&points, zk_groth16_verifier_curve(verifier), proof.text,
                                                  proof.length, err),
                       err);
    if (status == ZK_OK)
        status = named(signals, zk_groth16_verify(out, verifier, &points, values, count, err), err);
    free(values);
    return status;
}
