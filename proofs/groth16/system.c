#include "proofs/groth16/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proofs/groth16/circom/clean_input.h"
#include "proofs/groth16/circom/generator.h"
#include "proofs/groth16/circom/public_inputs.h"
#include "proofs/groth16/container.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/layout.h"
#include "proofs/groth16/prover.h"
#include "proofs/groth16/verifier.h"
#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"

/* Keys */

static const zk_groth16_key *zkey_of(const zk_proving_key *key)
{
    return (const zk_groth16_key *)key;
}

/* A wire is a point of A, one of C, and one of B in G2, which costs three. A row is a point of H, and about
 * a point of BN254's in transforms. A point of BLS12-381 costs two. Pools pay by this, so it does not follow
 * the prover's speed. */
static uint64_t price(const zk_groth16_header *header)
{
    const uint64_t point = header->curve->id == ZK_CURVE_BN254 ? 1 : 2;
    return 5 * point * header->wires + (point + 1) * header->rows;
}

zk_key_info zk_groth16_describe_key(const zk_groth16_key *key)
{
    const zk_groth16_header *header = zk_groth16_header_of(key);
    return (zk_key_info){.shape = {header->wires, header->signals, header->curve->id},
                         .needs = {header->wires * sizeof(zk_scalar), zk_groth16_least_device_bytes(header)},
                         .work = price(header),
                         .is_forgeable = zk_groth16_key_is_forgeable(key)};
}

static const zk_system *const system_on[ZK_CURVE_IDS] = {
    [ZK_CURVE_BN254] = &zk_groth16_system,
    [ZK_CURVE_BLS381] = &zk_groth16_bls381_system,
};

static zk_status open_key(zk_proving_key **out, zk_key_info *info, const char *path, zk_curve_id curve,
                          zk_error *err)
{
    zk_groth16_key *key;
    const zk_status status = zk_zkey_open(&key, path, err);
    *out = NULL;
    if (status != ZK_OK) return status;
    const zk_groth16_header *header = zk_groth16_header_of(key);
    if (header->curve->id != curve) {
        zk_error_set(err, ZK_E_INPUT, "%s: it is a key for %s, whose proof system is %s and not %s",
                     zk_groth16_key_name(key), header->curve->name, system_on[header->curve->id]->name,
                     system_on[curve]->name);
        zk_groth16_key_close(key);
        return ZK_E_INPUT;
    }
    *out = (zk_proving_key *)key;
    *info = zk_groth16_describe_key(key);
    return ZK_OK;
}

static zk_status open_bn254_key(zk_proving_key **out, zk_key_info *info, const char *path, zk_error *err)
{
    return open_key(out, info, path, ZK_CURVE_BN254, err);
}

static zk_status open_bls381_key(zk_proving_key **out, zk_key_info *info, const char *path, zk_error *err)
{
    return open_key(out, info, path, ZK_CURVE_BLS381, err);
}

/* Looks only at the header's first prime. What else is wrong with a key is found when it is opened. */
static bool is_for(const zk_source *key, zk_curve_id curve)
{
    enum { HEADER = 2 };
    static const zk_container_format format = {"zkey", UINT32_MAX, {[HEADER] = "header"}};
    zk_container container = {.source = *key};
    zk_stored_prime prime;
    zk_status status = zk_container_start(&container, &format, NULL);
    for (uint32_t id = 0; status == ZK_OK && id != HEADER && container.sections_left > 0;)
        status = zk_container_next(&id, &container, NULL);
    return status == ZK_OK && zk_container_read_prime(&prime, &container, HEADER, 0, NULL) == ZK_OK &&
           zk_prime_is(&prime, zk_curve_of(curve)->fq);
}

static bool is_for_bn254(const zk_source *key)
{
    return is_for(key, ZK_CURVE_BN254);
}

static bool is_for_bls381(const zk_source *key)
{
    return is_for(key, ZK_CURVE_BLS381);
}

static zk_status export_verifying_key(char **out, const zk_proving_key *key, zk_error *err)
{
    *out = NULL;
    zk_groth16_vkey vkey;
    zk_groth16_verifier *verifier = NULL;
    zk_status status = zk_groth16_key_read_vkey(&vkey, zkey_of(key), err);
    if (status == ZK_OK) status = zk_groth16_verifier_new(&verifier, &vkey, err); /* to check its points */
    if (status == ZK_OK) status = zk_groth16_vkey_to_json(out, &vkey, err);
    zk_groth16_verifier_free(verifier);
    free(vkey.ic);
    return status;
}

void zk_groth16_close_key(zk_proving_key *key)
{
    zk_groth16_key_close((zk_groth16_key *)key);
}

/* Signals and witnesses */

typedef struct {
    zk_scalar *values;
    uint64_t count;
} signal_list;

static zk_status read_signals(signal_list *out, const char *json, zk_error *err)
{
    return zk_groth16_signals_from_json(&out->values, &out->count, json, strlen(json), err);
}

/* UINT64_MAX if they are the same. */
static uint64_t first_difference(signal_list a, signal_list b)
{
    uint64_t same = 0;
    while (same < zk_min(a.count, b.count) && memcmp(&a.values[same], &b.values[same], sizeof *a.values) == 0)
        same++;
    return same == zk_max(a.count, b.count) ? UINT64_MAX : same;
}

/* Reads 1,2,3 by way of ["1","2","3"]. */
static zk_status parse_signals(char **out, const char *list, zk_circuit_shape shape, zk_error *err)
{
    *out = NULL;
    if (list[strspn(list, "0123456789,")])
        return zk_fail(err, ZK_E_INPUT, "expected decimal numbers with commas between");
    char *json = malloc(3 * strlen(list) + sizeof "[\"\"]");
    if (!json) return zk_fail(err, ZK_E_NOMEM, "no memory for the public signals");
    char *end = stpcpy(json, *list ? "[\"" : "[");
    for (const char *at = list; *at; at++) end = stpcpy(end, *at == ',' ? "\",\"" : (char[]){*at, '\0'});
    stpcpy(end, *list ? "\"]" : "]");

    signal_list signals;
    zk_status status = read_signals(&signals, json, err);
    if (status == ZK_OK && signals.count != shape.signals)
        status = zk_fail(err, ZK_E_INPUT,
                         "it has %" PRIu64 " signals, but the circuit has %" PRIu64
                         ": give its outputs and then its public inputs",
                         signals.count, shape.signals);
    for (uint64_t i = 0; status == ZK_OK && i < signals.count; i++)
        if (!zk_is_reduced(&signals.values[i], zk_scalar_field_of(shape.curve)))
            status = zk_fail(err, ZK_E_INPUT, "signal %" PRIu64 " is not below the field's order r", i);
    if (status == ZK_OK)
        status = zk_groth16_signals_to_json(out, signals.values, signals.count, ZK_JSON_AS_RAPIDSNARK, err);
    free(signals.values);
    free(json);
    return status;
}

/* Any bytes are a private value, so only the constant 1 and the signals are read. */
static zk_status check_witness(char **signals, const char *path, zk_circuit_shape shape, const char *form,
                               const char *expected, zk_error *err)
{
    (void)form;
    *signals = NULL;
    zk_scalar *head = calloc(1 + shape.signals, sizeof *head);
    if (!head) return zk_fail(err, ZK_E_NOMEM, "no memory for the public signals");
    const signal_list own = {head + 1, shape.signals};
    signal_list stated = {0};
    zk_wtns *witness;
    zk_status status = zk_wtns_open(&witness, path, err);
    if (status == ZK_OK) status = zk_wtns_check_curve(witness, zk_curve_of(shape.curve), err);
    if (status == ZK_OK) status = zk_wtns_check_count(witness, shape.wires, err);
    if (status == ZK_OK) status = zk_wtns_read(head, witness, 0, 1 + shape.signals, err);
    if (status == ZK_OK && expected) status = read_signals(&stated, expected, err);
    if (status == ZK_OK && expected && first_difference(own, stated) != UINT64_MAX)
        status = zk_fail(err, ZK_E_INPUT, "%s: its public signal %" PRIu64 " is not the expected one",
                         zk_wtns_name(witness), first_difference(own, stated));
    if (status == ZK_OK)
        status = zk_groth16_signals_to_json(signals, own.values, own.count, ZK_JSON_AS_RAPIDSNARK, err);
    zk_wtns_close(witness);
    free(stated.values);
    free(head);
    return status;
}

/* Proofs */

struct zk_verifier {
    zk_groth16_verifier *prepared;
    uint64_t signal_count;
};

static void close_verifier(zk_verifier *verifier)
{
    if (verifier) zk_groth16_verifier_free(verifier->prepared);
    free(verifier);
}

static zk_status open_verifier(zk_verifier **out, const char *verifying_key, zk_error *err)
{
    *out = calloc(1, sizeof **out);
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "no memory for the verifying key");
    zk_groth16_vkey vkey;
    zk_status status = zk_groth16_vkey_from_json(&vkey, verifying_key, strlen(verifying_key), err);
    if (status == ZK_OK) status = zk_groth16_verifier_new(&(*out)->prepared, &vkey, err);
    free(vkey.ic);
    if (status == ZK_OK) {
        (*out)->signal_count = vkey.signal_count;
    } else {
        close_verifier(*out);
        *out = NULL;
    }
    return status;
}

/* A claim that is fit for the pairing check. */
typedef struct {
    zk_proof_claim *claim;
    zk_groth16_proof proof;
    signal_list signals;
    uint64_t unexpected; /* the first such signal, or UINT64_MAX */
    uint64_t departure;  /* likewise, of those that are not as the input fixes them */
} parsed_claim;

/* Fails with ZK_E_INPUT if that settles the claim's verdict. out->signals is to be freed either way. */
static zk_status parse_claim(parsed_claim *out, zk_proof_claim *claim, const zk_verifier *verifier)
{
    *out = (parsed_claim){claim, .unexpected = UINT64_MAX, .departure = UINT64_MAX};
    zk_error *err = &claim->reason;
    claim->verdict = ZK_PROOF_UNCHECKABLE;
    zk_status status = claim->expected ? read_signals(&out->signals, claim->expected, err) : ZK_OK;
    if (status != ZK_OK) return status;

    claim->verdict = ZK_PROOF_INVALID;
    if (claim->signals) {
        const signal_list stated = out->signals;
        status = read_signals(&out->signals, claim->signals, err);
        if (status == ZK_OK && claim->expected) out->unexpected = first_difference(out->signals, stated);
        free(stated.values);
    }
    if (status == ZK_OK && out->signals.count != verifier->signal_count)
        return zk_fail(err, ZK_E_INPUT, "it has %" PRIu64 " public signals, but the key is for %" PRIu64,
                       out->signals.count, verifier->signal_count);
    if (status == ZK_OK && claim->fixed) {
        status = zk_circom_find_departure(&out->departure, claim->fixed, out->signals.values,
                                          out->signals.count, err);
        if (status != ZK_OK) claim->verdict = ZK_PROOF_UNCHECKABLE;
    }
    if (status != ZK_OK) return status;
    return zk_groth16_proof_from_json(&out->proof, zk_groth16_verifier_curve(verifier->prepared),
                                      claim->proof, strlen(claim->proof), err);
}

static zk_status conclude(const parsed_claim *parsed, const zk_curve *curve,
                          const zk_groth16_verdict *verdict, zk_error *err)
{
    zk_proof_claim *claim = parsed->claim;
    if (!verdict->is_valid) {
        zk_error_set(&claim->reason, ZK_E_INPUT, "%s", verdict->reason);
        return ZK_OK;
    }
    if (parsed->departure != UINT64_MAX) {
        claim->verdict = ZK_PROOF_UNEXPECTED;
        zk_error_set(&claim->reason, ZK_E_INPUT,
                     "the proof's public signal %" PRIu64
                     " is not the one in the job's input, as the circuit's generator reads it",
                     parsed->departure);
        return ZK_OK;
    }
    if (parsed->unexpected != UINT64_MAX) {
        claim->verdict = ZK_PROOF_UNEXPECTED;
        zk_error_set(&claim->reason, ZK_E_INPUT,
                     "the input gives other public signals than were expected, first at index %" PRIu64,
                     parsed->unexpected);
        return ZK_OK;
    }
    claim->verdict = ZK_PROOF_VALID;
    const zk_status status =
        zk_groth16_proof_to_json(&claim->clean_proof, curve, &parsed->proof, ZK_JSON_AS_SNARKJS, err);
    if (status != ZK_OK) return status;
    return zk_groth16_signals_to_json(&claim->clean_signals, parsed->signals.values, parsed->signals.count,
                                      ZK_JSON_AS_SNARKJS, err);
}

static zk_status verify(zk_proof_claim *const *claims, size_t count, const zk_verifier *verifier,
                        zk_error *err)
{
    parsed_claim *parsed = calloc(count + 1, sizeof *parsed);
    zk_groth16_claim *checks = calloc(count + 1, sizeof *checks);
    size_t fit = 0;
    zk_status status = parsed && checks ? ZK_OK : ZK_E_NOMEM;
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        status = parse_claim(&parsed[fit], claims[i], verifier);
        checks[fit] = (zk_groth16_claim){&parsed[fit].proof, .signals = parsed[fit].signals.values};
        if (status == ZK_OK)
            fit++;
        else
            free(parsed[fit].signals.values);
        if (status == ZK_E_INPUT) status = ZK_OK;
    }
    status = status == ZK_OK ? zk_groth16_verify_many(checks, fit, verifier->prepared, err)
                             : zk_fail(err, ZK_E_NOMEM, "no memory to verify %zu proofs", count);
    for (size_t i = 0; i < fit; i++) {
        if (status == ZK_OK)
            status =
                conclude(&parsed[i], zk_groth16_verifier_curve(verifier->prepared), &checks[i].verdict, err);
        free(parsed[i].signals.values);
    }
    for (size_t i = 0; i < count && status != ZK_OK; i++) zk_proof_claim_destroy(claims[i]);
    free(checks);
    free(parsed);
    return status;
}

/* Proving */

static zk_status count_values(uint64_t *out, const void *witness, uint64_t bytes, zk_curve_id curve,
                              zk_error *err)
{
    zk_wtns *opened;
    zk_status status = zk_wtns_open_memory(&opened, witness, bytes, err);
    if (status == ZK_OK) status = zk_wtns_check_curve(opened, zk_curve_of(curve), err);
    *out = status == ZK_OK ? zk_wtns_count(opened) : 0;
    zk_wtns_close(opened);
    return status;
}

zk_status zk_groth16_open_prover(zk_system_prover **out, const zk_proving_key *key,
                                 const zk_prover_settings *settings, zk_executor *executor, zk_error *err)
{
    zk_prover *prover;
    const zk_status status = zk_prover_open_on(&prover, zkey_of(key), settings, executor, err);
    *out = (zk_system_prover *)prover;
    return status;
}

zk_status zk_groth16_check_fit(const zk_proving_key *key, const zk_device *device, zk_footprint room,
                               zk_error *err)
{
    return zk_prover_check_fit(zk_groth16_header_of(zkey_of(key)), device, room, err);
}

void zk_groth16_close_prover(zk_system_prover *prover)
{
    zk_prover_close((zk_prover *)prover);
}

static zk_status prove(zk_proof_text *out, zk_system_prover *prover, const zk_proof_request *request,
                       zk_error *err)
{
    zk_wtns *witness;
    zk_status status = zk_wtns_open_memory(&witness, request->witness, request->witness_bytes, err);
    zk_prove_result result = {.blame = status == ZK_E_INPUT ? ZK_BLAME_WITNESS : ZK_BLAME_NOTHING};
    if (status == ZK_OK) status = zk_prove(&result, (zk_prover *)prover, witness, &request->watcher, err);
    *out = (zk_proof_text){.blame = result.blame};
    if (status != ZK_OK) return status;

    snprintf(out->device_id, sizeof out->device_id, "%s", result.device_id);
    status = zk_groth16_proof_to_json(&out->proof, result.curve, &result.proof, ZK_JSON_AS_RAPIDSNARK, err);
    if (status == ZK_OK && request->wants_signals)
        status = zk_groth16_signals_to_json(&out->signals, result.signals, result.signal_count,
                                            ZK_JSON_AS_RAPIDSNARK, err);
    free(result.signals);
    if (status == ZK_OK) return ZK_OK;
    free(out->proof);
    out->proof = NULL;
    return ZK_E_SYSTEM; /* waiting for the budget would not help */
}

static const zk_input_system circom = {
    .parse_signals = parse_signals,
    .clean_input = zk_circom_input_clean,
    .count_values = count_values,
    .list_generator_formats = zk_circom_list_formats,
    .describe_generator = zk_circom_describe,
    .check_input = zk_circom_check_input,
    .open_generator = zk_circom_open,
    .close_generator = zk_circom_close,
    .discard_compiled = zk_circom_discard_compiled,
    .generate = zk_circom_generate,
    .free_witness = zk_circom_free_witness,
};

#define ON_ANY_CURVE                                                                            \
    .key_magic = "zkey", .forgeable_warning = ZK_GROTH16_FORGEABLE, .inputs = &circom,          \
    .export_verifying_key = export_verifying_key, .close_key = zk_groth16_close_key,            \
    .check_witness = check_witness, .open_prover = zk_groth16_open_prover,                      \
    .check_fit = zk_groth16_check_fit, .close_prover = zk_groth16_close_prover, .prove = prove, \
    .open_verifier = open_verifier, .close_verifier = close_verifier, .verify = verify

const zk_system zk_groth16_system = {
    .name = "groth16",
    .curve = ZK_CURVE_BN254,
    .owns_key = is_for_bn254,
    .open_key = open_bn254_key,
    ON_ANY_CURVE,
};

const zk_system zk_groth16_bls381_system = {
    .name = "groth16-bls12-381",
    .curve = ZK_CURVE_BLS381,
    .owns_key = is_for_bls381,
    .open_key = open_bls381_key,
    ON_ANY_CURVE,
};
