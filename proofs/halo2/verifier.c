/* A proof is commitments, then their polynomials' values around a point x, then an opening. The constraints
 * give the quotient's value from the others, so the opening is the one check. */
#include "proofs/halo2/verifier.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/ranges.h"
#include "proofs/halo2/constraints.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

typedef struct {
    const zk_halo2_vkey *vkey;
    const zk_halo2_circuit *circuit;
    const zk_halo2_instances *instances;
    zk_halo2_protocol protocol;
    zk_halo2_proof_reader reader;
    zk_halo2_challenges challenges;
    zk_halo2_claimed claimed;
} verification;

/* The transcript, in its order */

zk_bn254_g1_affine zk_halo2_commit_to_instances(const zk_halo2_vkey *vkey, zk_halo2_instance_column column)
{
    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    zk_scalar values[64];
    for (size_t first = 0; first < column.count; first += ZK_COUNT_OF(values)) {
        const size_t count = zk_min(column.count - first, ZK_COUNT_OF(values));
        for (size_t i = 0; i < count; i++) values[i] = zk_bn254_fr_from_integer(column.values[first + i]);
        sum = zk_bn254_g1_add(sum, zk_bn254_g1_mul_many(vkey->instance_bases + first, values, count));
    }
    return zk_bn254_g1_to_affine(sum);
}

static void absorb_instances(verification *v, size_t index)
{
    const zk_halo2_instance_column column = v->instances->columns[index];
    if (v->circuit->dialect == ZK_HALO2_ZKWASM) {
        zk_bn254_g1_affine *commitment =
            &v->claimed.commitments[v->protocol.first.columns[ZK_HALO2_INSTANCE] + index];
        *commitment = zk_halo2_commit_to_instances(v->vkey, column);
        zk_halo2_absorb_point(&v->reader.transcript, *commitment);
        return;
    }
    for (size_t row = 0; row < column.count; row++)
        zk_halo2_absorb_scalar(&v->reader.transcript, zk_bn254_fr_from_integer(column.values[row]));
}

static void absorb_statement(verification *v)
{
    const zk_halo2_layout *first = &v->protocol.first;
    for (uint32_t i = 0; i < v->circuit->column_counts[ZK_HALO2_FIXED]; i++)
        v->claimed.commitments[first->columns[ZK_HALO2_FIXED] + i] = v->vkey->fixed_commitments[i];
    for (uint32_t i = 0; i < v->circuit->permuted_count; i++)
        v->claimed.commitments[first->sigmas + i] = v->vkey->sigma_commitments[i];

    zk_halo2_transcript_init(&v->reader.transcript, v->vkey->transcript);
    zk_halo2_absorb_scalar(&v->reader.transcript, v->vkey->digest);
    for (size_t i = 0; i < v->instances->column_count; i++) absorb_instances(v, i);
}

static void read_commitments(verification *v, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) v->claimed.commitments[i] = zk_halo2_next_point(&v->reader);
}

static void read_columns(verification *v)
{
    const zk_halo2_circuit *circuit = v->circuit;
    const zk_halo2_layout *first = &v->protocol.first;
    for (uint32_t phase = 0; phase < ZK_HALO2_MAX_PHASES; phase++) {
        for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_ADVICE]; i++)
            if (circuit->advice_phases[i] == phase) read_commitments(v, i, i + 1);
        for (uint32_t i = 0; i < circuit->challenge_count; i++)
            if (circuit->challenge_phases[i] == phase)
                v->challenges.circuits[i] = zk_halo2_next_challenge(&v->reader);
    }
    v->challenges.theta = zk_halo2_next_challenge(&v->reader);
    read_commitments(v, first->sorted, first->running);
    v->challenges.beta = zk_halo2_next_challenge(&v->reader);
    v->challenges.gamma = zk_halo2_next_challenge(&v->reader);
    read_commitments(v, first->running, first->quotient);
}

/* It comes in pieces of n coefficients. The sum of x^(n i) times piece i has the same value at x. */
static void read_quotient(verification *v)
{
    zk_bn254_g1_affine pieces[ZK_HALO2_MAX_DEGREE];
    zk_scalar factors[ZK_HALO2_MAX_DEGREE];
    const uint32_t count = v->circuit->degree - 1;
    v->challenges.y = zk_halo2_next_challenge(&v->reader);
    for (uint32_t i = 0; i < count; i++) pieces[i] = zk_halo2_next_point(&v->reader);
    v->claimed.x = v->challenges.x = zk_halo2_next_challenge(&v->reader);
    for (uint32_t i = 0; i < count; i++)
        factors[i] = fr_pow(v->challenges.x, (uint64_t)i << v->circuit->log_n);
    v->claimed.commitments[v->protocol.first.quotient] =
        zk_bn254_g1_to_affine(zk_bn254_g1_mul_many(pieces, factors, count));
}

/* The quotient's value */

static zk_scalar domain_vanishing(const zk_halo2_circuit *circuit, zk_scalar point)
{
    return fr_sub(fr_pow(point, (uint64_t)1 << circuit->log_n), fr_one());
}

/* At the point, the polynomial that has these integers on its first rows, and 0 on all others.
 * Row i's Lagrange polynomial is (point^n - 1) / n * omega^i / (point - omega^i). The terms are added as
 * fractions, so that there is one inversion. */
static zk_scalar interpolate(const zk_halo2_circuit *circuit, const zk_scalar *integers, size_t count,
                             zk_scalar point)
{
    const zk_scalar omega = zk_halo2_root(circuit->log_n);
    zk_scalar root = fr_one(), numerator = fr_zero(), denominator = fr_one();
    for (size_t i = 0; i < count; i++, root = fr_mul(root, omega)) {
        const zk_scalar term = fr_mul(zk_bn254_fr_from_integer(integers[i]), root);
        const zk_scalar distance = fr_sub(point, root);
        numerator = fr_add(fr_mul(numerator, distance), fr_mul(term, denominator));
        denominator = fr_mul(denominator, distance);
    }
    denominator = fr_mul(denominator, zk_bn254_fr_from_u64((uint64_t)1 << circuit->log_n));
    return fr_mul(fr_mul(numerator, domain_vanishing(circuit, point)), fr_invert(denominator));
}

/* What the proof does not claim, the verifier knows. */
static zk_scalar value_at(const void *context, uint32_t polynomial, int32_t rotation)
{
    const verification *v = context;
    const zk_halo2_layout *first = &v->protocol.first;
    const uint32_t claim = zk_halo2_find_claim(&v->protocol, polynomial, rotation);
    if (claim != ZK_HALO2_NO_CLAIM) return v->claimed.values[claim];
    const zk_scalar point = zk_halo2_rotate(v->circuit, v->challenges.x, rotation);
    if (polynomial == first->identity) return point;
    if (polynomial == first->first_row) return interpolate(v->circuit, &(zk_scalar){{1}}, 1, point);
    const zk_halo2_instance_column column =
        v->instances->columns[polynomial - first->columns[ZK_HALO2_INSTANCE]];
    return interpolate(v->circuit, column.values, column.count, point);
}

static zk_status claim_quotient(verification *v, zk_error *err)
{
    zk_halo2_constraints constraints = {0};
    zk_status status =
        zk_halo2_constraints_build(&constraints, &v->protocol, &v->challenges, value_at, v, err);
    zk_term sum = ZK_TERM_ZERO;
    if (status == ZK_OK) {
        sum = zk_halo2_constraints_fold(&constraints, sum, 0, constraints.count, v->challenges.y);
        status = zk_terms_check(&constraints.terms, err);
    }
    if (status == ZK_OK)
        v->claimed.values[zk_halo2_find_claim(&v->protocol, v->protocol.first.quotient, 0)] = fr_mul(
            constraints.terms.nodes[sum].constant, fr_invert(domain_vanishing(v->circuit, v->challenges.x)));
    zk_halo2_constraints_free(&constraints);
    return status;
}

/* The verdict */

static zk_status check_shape(const zk_halo2_vkey *vkey, const zk_halo2_instances *instances, zk_error *err)
{
    const zk_halo2_circuit *circuit = &vkey->circuit;
    if (instances->column_count != circuit->column_counts[ZK_HALO2_INSTANCE])
        return zk_fail(err, ZK_E_INPUT, "the number of instance columns is %zu, but the key's circuit has %u",
                       instances->column_count, circuit->column_counts[ZK_HALO2_INSTANCE]);
    for (size_t i = 0; i < instances->column_count; i++) {
        if (instances->columns[i].count > zk_halo2_usable_rows(circuit))
            return zk_fail(err, ZK_E_INPUT,
                           "instance column %zu has %zu values, but the key's circuit has %u usable rows", i,
                           instances->columns[i].count, zk_halo2_usable_rows(circuit));
        if (circuit->dialect == ZK_HALO2_ZKWASM && instances->columns[i].count > vkey->instance_base_count)
            return zk_fail(err, ZK_E_INPUT,
                           "instance column %zu has %zu values, but the key was made for at most %u", i,
                           instances->columns[i].count, vkey->instance_base_count);
    }
    return ZK_OK;
}

/* Were they reduced instead, one proof would hold for several statements. */
static bool are_reduced(zk_halo2_verdict *out, const zk_halo2_instances *instances)
{
    for (size_t i = 0; i < instances->column_count; i++)
        for (size_t row = 0; row < instances->columns[i].count; row++) {
            if (zk_is_reduced(&instances->columns[i].values[row], &zk_bn254_fr_modulus)) continue;
            snprintf(out->reason, sizeof out->reason, "instance column %zu, row %zu is not below the modulus",
                     i, row);
            return false;
        }
    return true;
}

static void judge(zk_halo2_verdict *out, const zk_halo2_proof_reader *reader, bool opening_holds)
{
    if (reader->position != reader->size)
        snprintf(out->reason, sizeof out->reason, "it has %zu bytes, and this key's proofs have %zu",
                 reader->size, reader->position);
    else if (reader->fault)
        snprintf(out->reason, sizeof out->reason, "its element at byte %zu %s", reader->fault_position,
                 reader->fault);
    else if (!opening_holds)
        snprintf(out->reason, sizeof out->reason,
                 "the pairing check fails: it is false, or for other instances, another key or another "
                 "transcript");
    else
        out->is_valid = true;
}

zk_status zk_halo2_check_instances(const zk_halo2_vkey *vkey, const zk_halo2_instances *instances,
                                   zk_error *err)
{
    zk_halo2_verdict verdict;
    const zk_status status = check_shape(vkey, instances, err);
    return status != ZK_OK || are_reduced(&verdict, instances)
               ? status
               : zk_fail(err, ZK_E_INPUT, "%s", verdict.reason);
}

static zk_status verify(zk_halo2_verdict *out, verification *v, zk_error *err)
{
    const zk_halo2_protocol *protocol = v->claimed.protocol = &v->protocol;
    v->challenges.circuits = calloc(v->circuit->challenge_count + 1, sizeof(zk_scalar));
    v->claimed.commitments = calloc(protocol->first.count, sizeof *v->claimed.commitments);
    v->claimed.values = calloc(protocol->claim_count, sizeof(zk_scalar));
    if (!v->challenges.circuits || !v->claimed.commitments || !v->claimed.values)
        return zk_fail(err, ZK_E_NOMEM, "out of memory for verifying a halo2 proof");

    absorb_statement(v);
    read_columns(v);
    read_quotient(v);
    for (uint32_t i = 0; i < protocol->sent_count; i++)
        v->claimed.values[protocol->sent[i]] = zk_halo2_next_scalar(&v->reader);
    bool holds;
    zk_status status = claim_quotient(v, err);
    if (status == ZK_OK)
        status =
            zk_halo2_check_opening(&holds, v->vkey->opening, &v->vkey->kzg, &v->claimed, &v->reader, err);
    if (status == ZK_OK) judge(out, &v->reader, holds);
    return status;
}

zk_status zk_halo2_verify_with_challenges(zk_halo2_verdict *out, const zk_halo2_vkey *vkey,
                                          const zk_halo2_instances *instances, const uint8_t *proof,
                                          size_t size, const zk_scalar *challenges, zk_error *err)
{
    *out = (zk_halo2_verdict){0};
    zk_status status = check_shape(vkey, instances, err);
    if (status != ZK_OK || !are_reduced(out, instances)) return status;
    verification v = {vkey, &vkey->circuit, instances,
                      .reader = {.bytes = proof, size, vkey->circuit.dialect, challenges}};
    status = zk_halo2_protocol_init(&v.protocol, &vkey->circuit, vkey->opening, err);
    if (status == ZK_OK) status = verify(out, &v, err);
    free(v.challenges.circuits);
    free(v.claimed.commitments);
    free(v.claimed.values);
    zk_halo2_protocol_free(&v.protocol);
    return status;
}

zk_status zk_halo2_verify(zk_halo2_verdict *out, const zk_halo2_vkey *vkey,
                          const zk_halo2_instances *instances, const uint8_t *proof, size_t size,
                          zk_error *err)
{
    return zk_halo2_verify_with_challenges(out, vkey, instances, proof, size, NULL, err);
}
