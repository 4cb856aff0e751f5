#include "proofs/groth16/verifier.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/bn254_pairing.h"
#include "proofs/groth16/signal_sum.h"

struct zk_groth16_verifier {
    zk_bn254_g1_affine alpha1;
    zk_bn254_g2_prepared beta2, gamma2, delta2;
    bool is_forgeable;
    uint64_t signal_count;
    zk_bn254_g1_affine ic[];
};

uint64_t zk_groth16_verifier_bytes(uint64_t signal_count)
{
    return sizeof(zk_groth16_verifier) + (signal_count + 1) * sizeof(zk_bn254_g1_affine);
}

static bool is_reduced(zk_bn254_fq coordinate)
{
    return zk_words_less(coordinate.word, zk_bn254_fq_modulus.p, ZK_COUNT_OF(coordinate.word));
}

/* These two say why a point is not of its group, or give NULL. All of the curve is G1. */

static const char *fault_in_g1(zk_bn254_g1_affine point)
{
    bool is_on_curve = is_reduced(point.x) && is_reduced(point.y) && zk_bn254_g1_affine_on_curve(point);
    return is_on_curve ? NULL : "is not on the curve";
}

static const char *fault_in_g2(zk_bn254_g2_affine point)
{
    if (!is_reduced(point.x.c0) || !is_reduced(point.x.c1) || !is_reduced(point.y.c0) ||
        !is_reduced(point.y.c1))
        return "is not on the curve";
    if (zk_bn254_g2_affine_on_curve(point))
        return zk_bn254_g2_in_subgroup(point) ? NULL : "is outside the subgroup of order r";
    zk_bn254_g2_affine swapped = {{point.x.c1, point.x.c0}, {point.y.c1, point.y.c0}};
    return zk_bn254_g2_affine_on_curve(swapped)
               ? "is not on the curve: each of its pairs is in the reverse order, as in EVM calldata"
               : "is not on the curve";
}

static zk_status refuse_key(const char *name, const char *fault, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the verifying key's %s %s; fetch or make the key again", name, fault);
}

/* With one of the first four at infinity, a term would drop out of the equation. */
static zk_status check_key(const zk_groth16_vkey *vkey, zk_error *err)
{
    const char *fault =
        zk_bn254_g1_affine_is_infinity(vkey->alpha1) ? "is at infinity" : fault_in_g1(vkey->alpha1);
    if (fault) return refuse_key("alpha", fault, err);

    static const char *const names[] = {"beta", "gamma", "delta"};
    const zk_bn254_g2_affine points[] = {vkey->beta2, vkey->gamma2, vkey->delta2};
    for (size_t i = 0; i < ZK_COUNT_OF(points); i++) {
        fault = zk_bn254_g2_affine_is_infinity(points[i]) ? "is at infinity" : fault_in_g2(points[i]);
        if (fault) return refuse_key(names[i], fault, err);
    }

    for (uint64_t i = 0; i <= vkey->signal_count; i++) {
        fault = fault_in_g1(vkey->ic[i]);
        if (!fault) continue;
        char name[32];
        snprintf(name, sizeof name, "IC[%" PRIu64 "]", i);
        return refuse_key(name, fault, err);
    }
    return ZK_OK;
}

zk_status zk_groth16_verifier_new(zk_groth16_verifier **out, const zk_groth16_vkey *vkey, zk_error *err)
{
    *out = NULL;
    zk_status status = check_key(vkey, err);
    if (status != ZK_OK) return status;
    zk_groth16_verifier *verifier = malloc(zk_groth16_verifier_bytes(vkey->signal_count));
    if (!verifier) return zk_fail(err, ZK_E_NOMEM, "out of memory for the verifying key");

    verifier->alpha1 = vkey->alpha1;
    zk_bn254_g2_prepare(&verifier->beta2, vkey->beta2);
    zk_bn254_g2_prepare(&verifier->gamma2, vkey->gamma2);
    zk_bn254_g2_prepare(&verifier->delta2, vkey->delta2);
    verifier->is_forgeable = zk_groth16_is_forgeable(&vkey->beta2, &vkey->gamma2, &vkey->delta2);
    verifier->signal_count = vkey->signal_count;
    memcpy(verifier->ic, vkey->ic, (vkey->signal_count + 1) * sizeof *vkey->ic);
    *out = verifier;
    return ZK_OK;
}

zk_status zk_groth16_verifier_of_zkey(zk_groth16_verifier **out, const zk_zkey *zkey, zk_error *err)
{
    *out = NULL;
    zk_groth16_vkey vkey;
    zk_status status = zk_zkey_read_vkey(&vkey, zkey, err);
    if (status != ZK_OK) return status;
    status = zk_groth16_verifier_new(out, &vkey, err);
    if (status != ZK_OK) zk_error_context(err, "%s", zk_zkey_name(zkey));
    free(vkey.ic);
    return status;
}

void zk_groth16_verifier_free(zk_groth16_verifier *verifier)
{
    free(verifier);
}

bool zk_groth16_verifier_is_forgeable(const zk_groth16_verifier *verifier)
{
    return verifier->is_forgeable;
}

static ZK_PRINTF(2, 3) zk_status reject(zk_groth16_verdict *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->reason, sizeof out->reason, format, arguments);
    va_end(arguments);
    return ZK_OK;
}

/* e(A, B) = e(alpha, beta) * e(IC[0] + sum of signals[i] * IC[i + 1], gamma) * e(C, delta) */
static bool equation_holds(const zk_groth16_verifier *verifier, const zk_groth16_proof *proof,
                           const zk_scalar *signals)
{
    zk_bn254_g1 sum = zk_groth16_signal_sum(verifier->ic + 1, signals, verifier->signal_count);
    zk_bn254_g2_prepared b;
    zk_bn254_g2_prepare(&b, proof->b);
    const zk_bn254_pair pairs[] = {
        {zk_bn254_g1_affine_neg(proof->a), &b},
        {verifier->alpha1, &verifier->beta2},
        {zk_bn254_g1_to_affine(zk_bn254_g1_add_affine(sum, verifier->ic[0])), &verifier->gamma2},
        {proof->c, &verifier->delta2},
    };
    return zk_bn254_pairing_is_one(pairs, ZK_COUNT_OF(pairs));
}

zk_status zk_groth16_verify(zk_groth16_verdict *out, const zk_groth16_verifier *verifier,
                            const zk_groth16_proof *proof, const zk_scalar *signals, uint64_t signal_count,
                            zk_error *err)
{
    *out = (zk_groth16_verdict){0};
    if (signal_count != verifier->signal_count)
        return zk_fail(err, ZK_E_INPUT,
                       "wrong number of public signals: found %" PRIu64 ", but the key is for %" PRIu64
                       "; check that both belong to one circuit",
                       signal_count, verifier->signal_count);
    for (uint64_t i = 0; i < signal_count; i++)
        if (!zk_words_less(signals[i].word, zk_bn254_fr_modulus.p, ZK_SCALAR_WORDS))
            return reject(out, "public signal %" PRIu64 " is not below the field's order r", i);

    const char *faults[] = {fault_in_g1(proof->a), fault_in_g2(proof->b), fault_in_g1(proof->c)};
    for (size_t i = 0; i < ZK_COUNT_OF(faults); i++)
        if (faults[i]) return reject(out, "pi_%c %s", "abc"[i], faults[i]);

    out->is_valid = equation_holds(verifier, proof, signals);
    return out->is_valid
               ? ZK_OK
               : reject(out, "the pairing check fails: it is no proof of these signals under this key");
}

zk_status zk_groth16_verify_many(zk_groth16_claim *claims, size_t count, const zk_groth16_verifier *verifier,
                                 zk_error *err)
{
    zk_status status = ZK_OK;
    for (zk_groth16_claim *it = claims; it < claims + count && status == ZK_OK; it++)
        status =
            zk_groth16_verify(&it->verdict, verifier, it->proof, it->signals, verifier->signal_count, err);
    return status;
}
