/* With v = P(z) * E(z), a proof W is right if e(C - v G, H) = e(W, beta H - z H). Moving z into G1 leaves two
 * fixed points of G2, whose lines are worked out once:
 *     e(C - v G + z W, H) * e(-W, beta H) = 1 */
#include "proofs/aleo/verify.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/bls377_pairing.h"
#include "core/sys/random.h"

/* E comes last, so that hashing can stop short of it while the challenge stays the same. */
enum { ATTEMPT, EPOCH, POLYNOMIALS };

/* The verifier's one buffer. */
typedef struct {
    uint8_t seeds[POLYNOMIALS][ZK_SEED_BYTES];
    zk_bls377_fr z, values[POLYNOMIALS];
    zk_bls377_fr coefficients[]; /* of one polynomial after the other */
} workspace;

struct zk_aleo_verifier {
    const zk_aleo_setup *setup;
    zk_bls377_g2_prepared h, beta_h;
    zk_buffer *buffer;
    zk_stream *stream;
    zk_aleo_challenge cached; /* whose E is in the workspace; of degree 0 if none is */
};

static zk_op hash_op(zk_buffer *buffer, uint64_t count, uint64_t polynomials)
{
    return (zk_op){
        .kind = ZK_OP_HASH,
        .hash = {.field = ZK_FIELD_BLS377_FR,
                 .out = {buffer, offsetof(workspace, coefficients), count * sizeof(zk_bls377_fr)},
                 .seeds = {buffer, offsetof(workspace, seeds), ZK_SEED_BYTES},
                 .count = count,
                 .batch = polynomials},
    };
}

static zk_op evaluate_op(zk_buffer *buffer, uint64_t count)
{
    return (zk_op){
        .kind = ZK_OP_DIVIDE,
        .divide = {.field = ZK_FIELD_BLS377_FR,
                   .remainder = {buffer, offsetof(workspace, values), sizeof(zk_bls377_fr)},
                   .polynomial = {buffer, offsetof(workspace, coefficients), count * sizeof(zk_bls377_fr)},
                   .point = {buffer, offsetof(workspace, z), 0},
                   .count = count,
                   .batch = POLYNOMIALS},
    };
}

/* The most that any degree needs. */
static uint64_t scratch_bytes(const zk_device *cpu, uint64_t max_count)
{
    uint64_t most = 0;
    for (uint64_t count = 2; count <= max_count; count *= 2) {
        zk_op hash = hash_op(NULL, count, POLYNOMIALS), evaluate = evaluate_op(NULL, count);
        most = zk_max(most, zk_max(zk_op_scratch(cpu, &hash), zk_op_scratch(cpu, &evaluate)));
    }
    return most;
}

zk_status zk_aleo_verifier_new(zk_aleo_verifier **out, const zk_aleo_setup *setup, zk_device *cpu,
                               zk_error *err)
{
    *out = NULL;
    const zk_device_info *device = zk_device_describe(cpu);
    if (!device->is_host)
        return zk_fail(err, ZK_E_MISUSE, "shares are verified on the CPU, and %s is not one", device->id);
    zk_aleo_verifier *verifier = calloc(1, sizeof *verifier);
    if (!verifier) return zk_fail(err, ZK_E_NOMEM, "a verifier needs %zu bytes", sizeof *verifier);
    verifier->setup = setup;
    zk_bls377_g2_prepare(&verifier->h, setup->h);
    zk_bls377_g2_prepare(&verifier->beta_h, setup->beta_h);

    uint64_t count = (uint64_t)setup->max_degree + 1;
    uint64_t bytes = sizeof(workspace) + POLYNOMIALS * count * sizeof(zk_bls377_fr);
    zk_status status = zk_buffer_new_host(&verifier->buffer, cpu, bytes, err);
    if (status == ZK_OK) status = zk_stream_new(&verifier->stream, cpu, scratch_bytes(cpu, count), err);
    if (status == ZK_OK)
        *out = verifier;
    else
        zk_aleo_verifier_free(verifier);
    return status;
}

void zk_aleo_verifier_free(zk_aleo_verifier *verifier)
{
    if (!verifier) return;
    zk_stream_free(verifier->stream);
    zk_buffer_free(verifier->buffer);
    free(verifier);
}

/* value = P(z) * E(z) */
static zk_status evaluate(zk_bls377_fr *value, zk_aleo_verifier *verifier, const zk_aleo_share *share,
                          zk_bls377_fr z, zk_error *err)
{
    workspace *work = zk_buffer_host(verifier->buffer);
    work->z = z;
    if (zk_bls377_fr_is_zero(z) || !zk_aleo_epoch_seed(work->seeds[EPOCH], &share->challenge) ||
        !zk_aleo_attempt_seed(work->seeds[ATTEMPT], &share->challenge, &share->address, share->nonce))
        return zk_fail(err, ZK_E_NOMEM, "OpenSSL has no memory to hash a share");

    uint64_t count = (uint64_t)share->challenge.degree + 1;
    bool same_challenge = zk_aleo_challenge_equal(&verifier->cached, &share->challenge);
    const zk_op ops[] = {hash_op(verifier->buffer, count, same_challenge ? 1 : POLYNOMIALS),
                         evaluate_op(verifier->buffer, count)};
    verifier->cached.degree = 0;
    zk_status status = zk_stream_enqueue(verifier->stream, ops, ZK_COUNT_OF(ops), err);
    if (status == ZK_OK) status = zk_stream_wait(verifier->stream, INFINITY, err);
    if (status != ZK_OK) return status;
    verifier->cached = share->challenge;
    *value = zk_bls377_fr_mul(work->values[ATTEMPT], work->values[EPOCH]);
    return ZK_OK;
}

/* What a well-formed share claims. */
typedef struct {
    zk_bls377_g1_affine commitment, witness;
    zk_bls377_fr z, value;
    zk_aleo_verdict *verdict;
} opening;

static bool is_true(const zk_aleo_verifier *verifier, zk_bls377_g1 left, zk_bls377_g1_affine witness)
{
    const zk_bls377_pair pairs[] = {
        {zk_bls377_g1_to_affine(left), &verifier->h},
        {zk_bls377_g1_affine_neg(witness), &verifier->beta_h},
    };
    return zk_bls377_pairing_is_one(pairs, ZK_COUNT_OF(pairs));
}

static bool holds(const zk_aleo_verifier *verifier, const opening *it)
{
    zk_bls377_g1 shift =
        zk_bls377_g1_mul_two(verifier->setup->powers[0], zk_bls377_fr_neg(it->value), it->witness, it->z);
    return is_true(verifier, zk_bls377_g1_add_affine(shift, it->commitment), it->witness);
}

/* One pairing check, of the sum of the equations with secret random weights. All points have order r, so a
 * false one slips through once in 2^128. False also if no weights can be drawn. */
static bool all_hold(const zk_aleo_verifier *verifier, const opening *openings, size_t count)
{
    uint64_t random[ZK_ALEO_MOST_AT_ONCE][2];
    zk_error ignored;
    if (zk_random_bytes(random, sizeof random, &ignored) != ZK_OK) return false;
    zk_bls377_g1 left = zk_bls377_g1_infinity(), witness = left;
    zk_bls377_fr value = zk_bls377_fr_zero();
    for (size_t i = 0; i < count; i++) {
        const opening *it = &openings[i];
        zk_bls377_fr weight = zk_bls377_fr_from_integer((zk_scalar){{random[i][0], random[i][1]}});
        zk_bls377_fr weighted_z = zk_bls377_fr_mul(weight, it->z);
        left = zk_bls377_g1_add(left, zk_bls377_g1_mul_two(it->commitment, weight, it->witness, weighted_z));
        witness = zk_bls377_g1_add(witness, zk_bls377_g1_mul(it->witness, random[i], ZK_COUNT_OF(random[i])));
        value = zk_bls377_fr_sub(value, zk_bls377_fr_mul(weight, it->value));
    }
    value = zk_bls377_fr_to_integer(value);
    left = zk_bls377_g1_add(left, zk_bls377_g1_mul(verifier->setup->powers[0], value.word, ZK_SCALAR_WORDS));
    return is_true(verifier, left, zk_bls377_g1_to_affine(witness));
}

static zk_status check_challenge(const zk_aleo_setup *setup, const zk_aleo_challenge *challenge,
                                 zk_error *err)
{
    zk_status status = zk_aleo_challenge_check(challenge, err);
    if (status == ZK_OK && challenge->degree > setup->max_degree)
        status = zk_fail(err, ZK_E_INPUT, "the degree is %" PRIu32 ", but the setup reaches only %" PRIu32,
                         challenge->degree, setup->max_degree);
    return status;
}

static zk_status malformed(zk_aleo_verdict *verdict, const char *part, const zk_error *fault)
{
    verdict->outcome = ZK_ALEO_MALFORMED;
    snprintf(verdict->reason, sizeof verdict->reason, "malformed %s: %.120s", part, fault->message);
    return ZK_OK;
}

/* Leaves the verdict alone unless the share is malformed. */
static zk_status read_opening(opening *out, zk_aleo_verifier *verifier, const zk_aleo_share *share,
                              zk_error *err)
{
    zk_status status = check_challenge(verifier->setup, &share->challenge, err);
    if (status != ZK_OK) return status;

    zk_error fault;
    if (zk_aleo_point_decode(&out->commitment, share->commitment, &fault) != ZK_OK)
        return malformed(out->verdict, "commitment", &fault);
    if (zk_aleo_proof_decode(&out->witness, share->proof, &fault) != ZK_OK)
        return malformed(out->verdict, "proof", &fault);
    out->z = zk_aleo_opening_point(out->commitment);
    return evaluate(&out->value, verifier, share, out->z, err);
}

zk_status zk_aleo_verify_many(zk_aleo_verdict *verdicts, zk_aleo_verifier *verifier,
                              const zk_aleo_share *shares, size_t count, zk_error *err)
{
    for (size_t i = 0; i < count; i++)
        verdicts[i] = (zk_aleo_verdict){ZK_ALEO_WRONG_PROOF, "the share could not be checked"};
    opening openings[ZK_ALEO_MOST_AT_ONCE];
    size_t well_formed = 0;
    for (size_t i = 0; i < count; i++) {
        openings[well_formed].verdict = &verdicts[i];
        zk_status status = read_opening(&openings[well_formed], verifier, &shares[i], err);
        if (status != ZK_OK) return status;
        well_formed += verdicts[i].outcome != ZK_ALEO_MALFORMED;
    }

    bool all_valid = well_formed > 1 && all_hold(verifier, openings, well_formed);
    for (const opening *it = openings; it < openings + well_formed; it++) {
        if (all_valid || holds(verifier, it))
            *it->verdict = (zk_aleo_verdict){ZK_ALEO_VALID, ""};
        else
            *it->verdict = (zk_aleo_verdict){ZK_ALEO_WRONG_PROOF, "the proof fails the pairing check"};
    }
    return ZK_OK;
}

zk_status zk_aleo_verify(zk_aleo_verdict *verdict, zk_aleo_verifier *verifier, const zk_aleo_share *share,
                         zk_error *err)
{
    return zk_aleo_verify_many(verdict, verifier, share, 1, err);
}
