/* A proof is commitments, then their polynomials' values around a point x, then an opening. The constraints
 * give the quotient's value from the others, so the opening is the one check. */
#include "proofs/halo2/verifier.h"

#include <stdio.h>
#include <stdlib.h>

#include "proofs/halo2/constraints.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

_Static_assert(ZK_HALO2_MAX_ROTATIONS + 4 <= ZK_HALO2_MAX_POINTS,
               "products and lookups have four of their own");

/* Where each kind of polynomial starts among the commitments. */
typedef struct {
    uint32_t advice, fixed, sigmas, products, sorted_inputs, sorted_tables, lookup_products, random, quotient;
    uint32_t count;
} commitment_layout;

typedef struct {
    const zk_halo2_vkey *vkey;
    const zk_halo2_circuit *circuit;
    zk_halo2_proof_reader reader;
    commitment_layout first;
    zk_halo2_evaluations at;
    zk_scalar random_value; /* of a polynomial that only hides the others in the opening */
    zk_scalar *scratch;
    zk_halo2_claims claims;
    uint32_t point_rows[ZK_HALO2_MAX_POINTS]; /* each of the claims' points is x omega^row */
} verification;

/* Memory */

static commitment_layout lay_out(const zk_halo2_circuit *circuit)
{
    commitment_layout first = {0};
    first.fixed = first.advice + circuit->column_counts[ZK_HALO2_ADVICE];
    first.sigmas = first.fixed + circuit->column_counts[ZK_HALO2_FIXED];
    first.products = first.sigmas + circuit->permuted_count;
    first.sorted_inputs = first.products + zk_halo2_product_count(circuit);
    first.sorted_tables = first.sorted_inputs + circuit->lookup_count;
    first.lookup_products = first.sorted_tables + circuit->lookup_count;
    first.random = first.lookup_products + circuit->lookup_count;
    first.quotient = first.random + 1;
    first.count = first.quotient + 1;
    return first;
}

static void verification_free(verification *v)
{
    if (!v) return;
    free(v->at.challenges);
    free(v->at.queries);
    free(v->at.sigmas);
    free(v->at.products);
    free(v->at.lookups);
    free(v->scratch);
    free(v->claims.commitments);
    free(v->claims.claims);
    free(v);
}

static void *zeroed(bool *has_failed, size_t count, size_t size)
{
    void *array = calloc(zk_max(count, 1), size);
    *has_failed |= !array;
    return array;
}

/* Gives NULL if memory is short. */
static verification *verification_new(const zk_halo2_vkey *vkey)
{
    const zk_halo2_circuit *circuit = &vkey->circuit;
    verification *v = calloc(1, sizeof *v);
    if (!v) return NULL;
    v->vkey = vkey;
    v->circuit = circuit;
    v->first = lay_out(circuit);
    v->claims.commitment_count = v->first.count;
    /* Apart from the queries, no polynomial is opened at more than three points. */
    const size_t most_claims = circuit->query_count + (size_t)3 * (v->first.count - v->first.sigmas);

    bool has_failed = false;
    v->at.challenges = zeroed(&has_failed, circuit->challenge_count, sizeof(zk_scalar));
    v->at.queries = zeroed(&has_failed, circuit->query_count, sizeof(zk_scalar));
    v->at.sigmas = zeroed(&has_failed, circuit->permuted_count, sizeof(zk_scalar));
    v->at.products = zeroed(&has_failed, zk_halo2_product_count(circuit), sizeof *v->at.products);
    v->at.lookups = zeroed(&has_failed, circuit->lookup_count, sizeof *v->at.lookups);
    v->scratch = zeroed(&has_failed, circuit->program.instruction_count, sizeof(zk_scalar));
    v->claims.commitments = zeroed(&has_failed, v->first.count, sizeof *v->claims.commitments);
    v->claims.claims = zeroed(&has_failed, most_claims, sizeof *v->claims.claims);
    if (!has_failed) return v;
    verification_free(v);
    return NULL;
}

/* The transcript, in its order */

static void absorb_statement(verification *v, const zk_halo2_instances *instances)
{
    zk_halo2_transcript *transcript = &v->reader.transcript;
    zk_halo2_transcript_init(transcript, v->vkey->transcript);
    zk_halo2_absorb_scalar(transcript, v->vkey->digest);
    for (size_t i = 0; i < instances->column_count; i++)
        for (size_t row = 0; row < instances->columns[i].count; row++)
            zk_halo2_absorb_scalar(transcript, zk_bn254_fr_from_integer(instances->columns[i].values[row]));

    for (uint32_t i = 0; i < v->circuit->column_counts[ZK_HALO2_FIXED]; i++)
        v->claims.commitments[v->first.fixed + i] = v->vkey->fixed_commitments[i];
    for (uint32_t i = 0; i < v->circuit->permuted_count; i++)
        v->claims.commitments[v->first.sigmas + i] = v->vkey->sigma_commitments[i];
}

static void read_commitment(verification *v, uint32_t index)
{
    v->claims.commitments[index] = zk_halo2_next_point(&v->reader);
}

static zk_scalar challenge(verification *v)
{
    return zk_halo2_squeeze(&v->reader.transcript);
}

static void read_advice(verification *v)
{
    const zk_halo2_circuit *circuit = v->circuit;
    for (uint32_t phase = 0; phase < ZK_HALO2_MAX_PHASES; phase++) {
        for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_ADVICE]; i++)
            if (circuit->advice_phases[i] == phase) read_commitment(v, v->first.advice + i);
        for (uint32_t i = 0; i < circuit->challenge_count; i++)
            if (circuit->challenge_phases[i] == phase) v->at.challenges[i] = challenge(v);
    }
}

static void read_arguments(verification *v)
{
    v->at.theta = challenge(v);
    for (uint32_t i = 0; i < v->circuit->lookup_count; i++) {
        read_commitment(v, v->first.sorted_inputs + i);
        read_commitment(v, v->first.sorted_tables + i);
    }
    v->at.beta = challenge(v);
    v->at.gamma = challenge(v);
    for (uint32_t i = 0; i < zk_halo2_product_count(v->circuit); i++)
        read_commitment(v, v->first.products + i);
    for (uint32_t i = 0; i < v->circuit->lookup_count; i++) read_commitment(v, v->first.lookup_products + i);
    read_commitment(v, v->first.random);
}

/* It comes in pieces of n coefficients. The sum of x^(n i) times piece i has the same value at x. */
static void read_quotient(verification *v)
{
    zk_bn254_g1_affine pieces[ZK_HALO2_MAX_DEGREE];
    zk_scalar factors[ZK_HALO2_MAX_DEGREE];
    const uint32_t count = v->circuit->degree - 1;
    v->at.y = challenge(v);
    for (uint32_t i = 0; i < count; i++) pieces[i] = zk_halo2_next_point(&v->reader);
    v->at.x = challenge(v);
    for (uint32_t i = 0; i < count; i++) factors[i] = fr_pow(v->at.x, (uint64_t)i << v->circuit->log_n);
    v->claims.commitments[v->first.quotient] =
        zk_bn254_g1_to_affine(zk_bn254_g1_mul_many(pieces, factors, count));
}

static void read_queries(verification *v, zk_halo2_column_kind kind)
{
    for (uint32_t i = 0; i < v->circuit->query_count; i++)
        if (v->circuit->queries[i].kind == kind) v->at.queries[i] = zk_halo2_next_scalar(&v->reader);
}

static void read_product(verification *v, zk_halo2_product_values *product, bool is_continued)
{
    product->here = zk_halo2_next_scalar(&v->reader);
    product->next = zk_halo2_next_scalar(&v->reader);
    if (is_continued) product->end = zk_halo2_next_scalar(&v->reader);
}

static void read_evaluations(verification *v)
{
    const uint32_t products = zk_halo2_product_count(v->circuit);
    read_queries(v, ZK_HALO2_ADVICE);
    read_queries(v, ZK_HALO2_FIXED);
    v->random_value = zk_halo2_next_scalar(&v->reader);
    for (uint32_t i = 0; i < v->circuit->permuted_count; i++)
        v->at.sigmas[i] = zk_halo2_next_scalar(&v->reader);
    for (uint32_t i = 0; i < products; i++) read_product(v, &v->at.products[i], i + 1 < products);
    for (uint32_t i = 0; i < v->circuit->lookup_count; i++) {
        zk_halo2_lookup_values *lookup = &v->at.lookups[i];
        read_product(v, &lookup->product, false);
        lookup->input = zk_halo2_next_scalar(&v->reader);
        lookup->previous_input = zk_halo2_next_scalar(&v->reader);
        lookup->table = zk_halo2_next_scalar(&v->reader);
    }
}

/* The claims, in their order */

static zk_scalar rotated_x(const verification *v, int32_t rotation)
{
    const zk_scalar omega = zk_halo2_root(v->circuit->log_n);
    return fr_mul(v->at.x, fr_pow(omega, zk_halo2_rotated_row(v->circuit, rotation)));
}

/* Instance columns are not committed to. The verifier has them whole. */
static void evaluate_instances(verification *v, const zk_halo2_instances *instances)
{
    for (uint32_t i = 0; i < v->circuit->query_count; i++) {
        const zk_halo2_query query = v->circuit->queries[i];
        if (query.kind != ZK_HALO2_INSTANCE) continue;
        v->at.queries[i] =
            zk_halo2_instance_at(v->circuit, instances->columns[query.column], rotated_x(v, query.rotation));
    }
}

static void claim(verification *v, uint32_t commitment, int32_t rotation, zk_scalar value)
{
    zk_halo2_claims *claims = &v->claims;
    const uint32_t row = zk_halo2_rotated_row(v->circuit, rotation);
    uint32_t point = 0;
    while (point < claims->point_count && v->point_rows[point] != row) point++;
    if (point == claims->point_count) {
        v->point_rows[point] = row;
        claims->points[claims->point_count++] = rotated_x(v, rotation);
    }
    claims->claims[claims->claim_count++] = (zk_halo2_claim){commitment, point, value};
}

static void claim_queries(verification *v, zk_halo2_column_kind kind, uint32_t first)
{
    for (uint32_t i = 0; i < v->circuit->query_count; i++) {
        const zk_halo2_query query = v->circuit->queries[i];
        if (query.kind == kind) claim(v, first + query.column, query.rotation, v->at.queries[i]);
    }
}

static void claim_evaluations(verification *v)
{
    const zk_halo2_circuit *circuit = v->circuit;
    const commitment_layout first = v->first;
    const uint32_t products = zk_halo2_product_count(circuit);
    claim_queries(v, ZK_HALO2_ADVICE, first.advice);
    for (uint32_t i = 0; i < products; i++) {
        claim(v, first.products + i, 0, v->at.products[i].here);
        claim(v, first.products + i, 1, v->at.products[i].next);
    }
    for (uint32_t i = products; i-- > 1;)
        claim(v, first.products + i - 1, (int32_t)zk_halo2_usable_rows(circuit), v->at.products[i - 1].end);
    for (uint32_t i = 0; i < circuit->lookup_count; i++) {
        const zk_halo2_lookup_values *lookup = &v->at.lookups[i];
        claim(v, first.lookup_products + i, 0, lookup->product.here);
        claim(v, first.sorted_inputs + i, 0, lookup->input);
        claim(v, first.sorted_tables + i, 0, lookup->table);
        claim(v, first.sorted_inputs + i, -1, lookup->previous_input);
        claim(v, first.lookup_products + i, 1, lookup->product.next);
    }
    claim_queries(v, ZK_HALO2_FIXED, first.fixed);
    for (uint32_t i = 0; i < circuit->permuted_count; i++) claim(v, first.sigmas + i, 0, v->at.sigmas[i]);
    claim(v, first.quotient, 0, zk_halo2_quotient_at(circuit, &v->at, v->scratch));
    claim(v, first.random, 0, v->random_value);
}

/* The verdict */

static zk_status check_shape(const zk_halo2_circuit *circuit, const zk_halo2_instances *instances,
                             zk_error *err)
{
    if (instances->column_count != circuit->column_counts[ZK_HALO2_INSTANCE])
        return zk_fail(err, ZK_E_INPUT, "the number of instance columns is %zu, but the key's circuit has %u",
                       instances->column_count, circuit->column_counts[ZK_HALO2_INSTANCE]);
    for (size_t i = 0; i < instances->column_count; i++)
        if (instances->columns[i].count > zk_halo2_usable_rows(circuit))
            return zk_fail(err, ZK_E_INPUT,
                           "instance column %zu has %zu values, but the key's circuit has %u usable rows", i,
                           instances->columns[i].count, zk_halo2_usable_rows(circuit));
    return ZK_OK;
}

/* Were they reduced instead, one proof would hold for several statements. */
static bool are_reduced(zk_halo2_verdict *out, const zk_halo2_instances *instances)
{
    for (size_t i = 0; i < instances->column_count; i++)
        for (size_t row = 0; row < instances->columns[i].count; row++) {
            if (zk_words_less(instances->columns[i].values[row].word, zk_bn254_fr_modulus.p, ZK_SCALAR_WORDS))
                continue;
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

zk_status zk_halo2_verify(zk_halo2_verdict *out, const zk_halo2_vkey *vkey,
                          const zk_halo2_instances *instances, const uint8_t *proof, size_t size,
                          zk_error *err)
{
    *out = (zk_halo2_verdict){0};
    zk_status status = check_shape(&vkey->circuit, instances, err);
    if (status != ZK_OK || !are_reduced(out, instances)) return status;
    verification *v = verification_new(vkey);
    if (!v) return zk_fail(err, ZK_E_NOMEM, "out of memory for verifying a halo2 proof");
    v->reader = (zk_halo2_proof_reader){.bytes = proof, .size = size};

    absorb_statement(v, instances);
    read_advice(v);
    read_arguments(v);
    read_quotient(v);
    read_evaluations(v);
    evaluate_instances(v, instances);
    claim_evaluations(v);
    bool holds;
    status = zk_halo2_check_opening(&holds, vkey->opening, &vkey->kzg, &v->claims, &v->reader, err);
    if (status == ZK_OK) judge(out, &v->reader, holds);
    verification_free(v);
    return status;
}
