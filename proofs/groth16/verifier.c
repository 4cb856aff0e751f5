#include "proofs/groth16/verifier.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "core/ranges.h"
#include "core/sys/random.h"
#include "proofs/groth16/signal_sum.h"

/* The most claims in one combined check, and in each of those that follow if it fails. After them come single
 * checks, so a batch of nothing but false proofs costs less than twice what it would one by one. */
#define LARGE_GROUP 64
#define SMALL_GROUP 8

#define OUTSIDE_SUBGROUP "is outside the subgroup of order r"

struct zk_groth16_verifier {
    const zk_curve *curve;
    zk_any_gt alpha_beta; /* e(-alpha, beta) */
    zk_any_prepared gamma2, delta2;
    bool is_forgeable;
    uint64_t signal_count;
    uint64_t ic[]; /* packed points */
};

uint64_t zk_groth16_verifier_bytes(const zk_curve *curve, uint64_t signal_count)
{
    return sizeof(zk_groth16_verifier) + (signal_count + 1) * zk_g1_bytes(curve);
}

const char *zk_groth16_fault_in_g1(const zk_curve *curve, const zk_any_g1 *point)
{
    if (!curve->g1_ops.on_curve(point)) return "is not on the curve";
    return curve->g1_ops.in_subgroup(point) ? NULL : OUTSIDE_SUBGROUP;
}

/* Likewise for the whole twist, of which G2 is only a part. */
static const char *fault_on_twist(const zk_curve *curve, const zk_any_g2 *point)
{
    if (curve->g2_ops.on_curve(point)) return NULL;
    const size_t words = curve->fq->words;
    zk_any_g2 swapped = {0};
    for (size_t i = 0; i < 4; i++)
        memcpy(swapped.word + i * words, point->word + (i ^ 1) * words, zk_fq_bytes(curve));
    return curve->g2_ops.on_curve(&swapped)
               ? "is not on the curve: each of its pairs is in the reverse order, as in EVM calldata"
               : "is not on the curve";
}

static zk_status refuse_key(const char *name, const char *fault, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "the verifying key's %s %s; fetch or make the key again", name, fault);
}

/* With one of the first four points at infinity, a term would drop out of the equation. */
static zk_status prepare_key(zk_groth16_verifier *out, const zk_groth16_vkey *vkey, zk_error *err)
{
    const zk_curve *curve = out->curve = vkey->curve;
    const char *fault =
        zk_g1_is_infinity(&vkey->alpha1) ? "is at infinity" : zk_groth16_fault_in_g1(curve, &vkey->alpha1);
    if (fault) return refuse_key("alpha", fault, err);

    static const char *const names[] = {"beta", "gamma", "delta"};
    const zk_any_g2 *const points[] = {&vkey->beta2, &vkey->gamma2, &vkey->delta2};
    zk_any_prepared beta2, *const prepared[] = {&beta2, &out->gamma2, &out->delta2};
    for (size_t i = 0; i < ZK_COUNT_OF(points); i++) {
        fault = zk_g2_is_infinity(points[i]) ? "is at infinity" : fault_on_twist(curve, points[i]);
        if (!fault && !curve->prepare(prepared[i], points[i])) fault = OUTSIDE_SUBGROUP;
        if (fault) return refuse_key(names[i], fault, err);
    }

    for (uint64_t i = 0; i <= vkey->signal_count; i++) {
        const zk_any_g1 point = zk_g1_at(curve, vkey->ic, i);
        fault = zk_groth16_fault_in_g1(curve, &point);
        if (!fault) continue;
        char name[32];
        snprintf(name, sizeof name, "IC[%" PRIu64 "]", i);
        return refuse_key(name, fault, err);
    }

    curve->pairing(&out->alpha_beta, &(zk_any_pair){zk_g1_neg(curve, vkey->alpha1), &beta2}, 1, NULL, 0);
    out->is_forgeable = zk_groth16_is_forgeable(curve, &vkey->beta2, &vkey->gamma2, &vkey->delta2);
    out->signal_count = vkey->signal_count;
    memcpy(out->ic, vkey->ic, (vkey->signal_count + 1) * zk_g1_bytes(curve));
    return ZK_OK;
}

zk_status zk_groth16_verifier_new(zk_groth16_verifier **out, const zk_groth16_vkey *vkey, zk_error *err)
{
    *out = malloc(zk_groth16_verifier_bytes(vkey->curve, vkey->signal_count));
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "out of memory for the verifying key");
    zk_status status = prepare_key(*out, vkey, err);
    if (status != ZK_OK) {
        free(*out);
        *out = NULL;
    }
    return status;
}

zk_status zk_groth16_verifier_of_key(zk_groth16_verifier **out, const zk_groth16_key *key, zk_error *err)
{
    *out = NULL;
    zk_groth16_vkey vkey;
    zk_status status = zk_groth16_key_read_vkey(&vkey, key, err);
    if (status != ZK_OK) return status;
    status = zk_groth16_verifier_new(out, &vkey, err);
    if (status != ZK_OK) zk_error_context(err, "%s", zk_groth16_key_name(key));
    free(vkey.ic);
    return status;
}

void zk_groth16_verifier_free(zk_groth16_verifier *verifier)
{
    free(verifier);
}

const zk_curve *zk_groth16_verifier_curve(const zk_groth16_verifier *verifier)
{
    return verifier->curve;
}

bool zk_groth16_verifier_is_forgeable(const zk_groth16_verifier *verifier)
{
    return verifier->is_forgeable;
}

/* Gives false. */
static ZK_PRINTF(2, 3) bool reject(zk_groth16_claim *claim, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(claim->verdict.reason, sizeof claim->verdict.reason, format, arguments);
    va_end(arguments);
    return false;
}

/* Rejects a claim for its first fault of form. Whether B is in G2 is left to the pairing, which finds that
 * out for nothing, unless the claim is known to be false and only the reason is wanted. */
static bool is_well_formed(zk_groth16_claim *claim, const zk_groth16_verifier *verifier, bool is_false)
{
    const zk_curve *curve = verifier->curve;
    for (uint64_t i = 0; i < verifier->signal_count; i++)
        if (!zk_is_reduced(&claim->signals[i], zk_field_of(curve->fr)))
            return reject(claim, "public signal %" PRIu64 " is not below the field's order r", i);

    const zk_groth16_proof *proof = claim->proof;
    static const char *const names[] = {"pi_a", "pi_b", "pi_c", "the sum of the commitments"};
    const char *faults[] = {zk_groth16_fault_in_g1(curve, &proof->a), fault_on_twist(curve, &proof->b),
                            zk_groth16_fault_in_g1(curve, &proof->c),
                            claim->committed ? zk_groth16_fault_in_g1(curve, claim->committed) : NULL};
    if ((is_false || faults[2] || faults[3]) && !faults[1] && !curve->g2_ops.in_subgroup(&proof->b))
        faults[1] = OUTSIDE_SUBGROUP;
    for (size_t i = 0; i < ZK_COUNT_OF(faults); i++)
        if (faults[i]) return reject(claim, "%s %s", names[i], faults[i]);
    return true;
}

/* Each weight but the first is a + b * lambda, for random words a and b. Those are 2^128 different weights,
 * which multiply a point in 64 doublings. The first makes their sum 1, so one claim alone draws nothing. */
static zk_status draw_weights(zk_scalar *weights, size_t count, const zk_curve *curve, zk_error *err)
{
    const zk_modulus *field = zk_field_of(curve->fr);
    const zk_scalar lambda = zk_group_of(curve->g1)->endomorphism->lambda;
    uint64_t drawn[LARGE_GROUP - 1][2];
    zk_status status = count > 1 ? zk_random_bytes(drawn, (count - 1) * sizeof *drawn, err) : ZK_OK;
    weights[0] = zk_scalar_one(field);
    for (size_t i = 1; i < count && status == ZK_OK; i++) {
        const zk_scalar a = zk_scalar_from_integer((zk_scalar){{drawn[i - 1][0]}}, field),
                        b = zk_scalar_from_integer((zk_scalar){{drawn[i - 1][1]}}, field);
        weights[i] = zk_scalar_add(a, zk_scalar_mul(b, lambda, field), field);
        weights[0] = zk_scalar_sub(weights[0], weights[i], field);
    }
    return status;
}

/* Adds the claims' Cs, or else their committed points, each times its weight. */
static void add_weighted(zk_any_point *sum, const zk_curve *curve, zk_groth16_claim *const *claims,
                         const zk_scalar *weights, size_t count, bool of_committed)
{
    uint64_t points[LARGE_GROUP * ZK_COUNT_OF(claims[0]->proof->c.word)];
    zk_scalar factors[LARGE_GROUP];
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        const zk_any_g1 *point = of_committed ? claims[i]->committed : &claims[i]->proof->c;
        if (!point) continue;
        memcpy((uint8_t *)points + taken * zk_g1_bytes(curve), point, zk_g1_bytes(curve));
        factors[taken++] = weights[i];
    }
    if (taken > 0) curve->g1_ops.mul_many(sum, points, factors, taken);
}

/* A well-formed claim is true if B is in G2 and
 *     e(-A, B) * e(IC[0] + sum of signals[i] * IC[i + 1] + committed, gamma) * e(C, delta) = e(-alpha, beta).
 * This checks the product of those equations, each raised to its weight. As the weights sum to 1, IC[0] and
 * the right side stay as they are. If equation i is off by g^d[i], the product is off by g to the power
 *     d[0] + sum over i > 0 of weights[i] * (d[i] - d[0]).
 * If some d[i] is not 0, that is either a constant other than 0, or 0 for just one value of some weight.
 * It is not inlined, so that judge's recursion takes little of the stack. */
__attribute__((noinline)) static bool all_hold(zk_groth16_claim *const *claims, const zk_scalar *weights,
                                               size_t count, const zk_groth16_verifier *verifier)
{
    const zk_curve *curve = verifier->curve;
    zk_any_fresh_pair fresh[LARGE_GROUP];
    const zk_scalar *rows[LARGE_GROUP];
    for (size_t i = 0; i < count; i++) {
        const zk_groth16_proof *proof = claims[i]->proof;
        zk_any_point a = {0};
        curve->g1_ops.mul_many(&a, &proof->a, &weights[i], 1);
        fresh[i] = (zk_any_fresh_pair){zk_g1_neg(curve, zk_g1_to_affine(curve, &a)), &proof->b};
        rows[i] = claims[i]->signals;
    }
    zk_any_point c = {0},
                 sum =
                     zk_groth16_weighted_signal_sum(curve, (const uint8_t *)verifier->ic + zk_g1_bytes(curve),
                                                    verifier->signal_count, rows, weights, count);
    zk_group_of(curve->g1)->add_affine(&sum, verifier->ic);
    add_weighted(&sum, curve, claims, weights, count, true);
    add_weighted(&c, curve, claims, weights, count, false);
    const zk_any_pair fixed[] = {{zk_g1_to_affine(curve, &sum), &verifier->gamma2},
                                 {zk_g1_to_affine(curve, &c), &verifier->delta2}};
    zk_any_gt product;
    return curve->pairing(&product, fixed, ZK_COUNT_OF(fixed), fresh, count) &&
           memcmp(&product, &verifier->alpha_beta, sizeof product) == 0;
}

/* Judges 1 to LARGE_GROUP well-formed claims. */
static zk_status judge(zk_groth16_claim *const *claims, size_t count, const zk_groth16_verifier *verifier,
                       zk_error *err)
{
    zk_scalar weights[LARGE_GROUP];
    zk_status status = draw_weights(weights, count, verifier->curve, err);
    if (status != ZK_OK) return status;
    if (all_hold(claims, weights, count, verifier)) {
        for (size_t i = 0; i < count; i++) claims[i]->verdict.is_valid = true;
    } else if (count > 1) {
        const size_t part = count > SMALL_GROUP ? SMALL_GROUP : 1;
        for (size_t first = 0; first < count && status == ZK_OK; first += part)
            status = judge(claims + first, zk_min(count - first, part), verifier, err);
    } else if (is_well_formed(claims[0], verifier, true)) {
        reject(claims[0], "the pairing check fails: it is no proof of these signals under this key");
    }
    return status;
}

zk_status zk_groth16_verify_many(zk_groth16_claim *claims, size_t count, const zk_groth16_verifier *verifier,
                                 zk_error *err)
{
    for (size_t i = 0; i < count; i++) claims[i].verdict = (zk_groth16_verdict){0};
    zk_status status = ZK_OK;
    for (size_t next = 0; next < count && status == ZK_OK;) {
        zk_groth16_claim *group[LARGE_GROUP];
        size_t size = 0;
        for (; next < count && size < LARGE_GROUP; next++)
            if (is_well_formed(&claims[next], verifier, false)) group[size++] = &claims[next];
        if (size > 0) status = judge(group, size, verifier, err);
    }
    return status;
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
    zk_groth16_claim claim = {.proof = proof, .signals = signals};
    zk_status status = zk_groth16_verify_many(&claim, 1, verifier, err);
    *out = claim.verdict;
    return status;
}
