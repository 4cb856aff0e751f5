/* A client makes its own commitments, with a hash of its own choice. So a job's proof is held to a statement:
 * the start of its witness, with the commitments, their hashes and the public wires. */
#include "proofs/groth16/gnark/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proofs/groth16/gnark/key.h"
#include "proofs/groth16/gnark/verifier.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/system.h"
#include "proofs/wrapping.h"

#define NAME "gnark"
#define MAX_VKEY_BYTES ((size_t)8 << 20) /* room for ZK_MAX_JOB_SIGNALS raw points, on either curve */

/* Keys */

static const zk_groth16_key *key_of(const zk_proving_key *key)
{
    return (const zk_groth16_key *)key;
}

/* The form is the curve, the domain's logarithm and the number of commitments. Pools store it. */
static zk_status open_key(zk_proving_key **out, zk_key_info *info, const char *path, zk_error *err)
{
    zk_groth16_key *key;
    const zk_status status = zk_gnark_key_open_file(&key, path, MAX_VKEY_BYTES, err);
    *out = (zk_proving_key *)key;
    if (status != ZK_OK) return status;
    const zk_groth16_header *header = zk_groth16_header_of(key);
    *info = zk_groth16_describe_key(key);
    info->needs.host_bytes += 2 * header->rows * sizeof(zk_scalar);
    snprintf(info->witness_form, sizeof info->witness_form, "%s %u %" PRIu64, header->curve->name,
             header->log_rows, header->commitments);
    return ZK_OK;
}

static zk_status read_form(zk_groth16_header *out, zk_circuit_shape shape, const char *form, zk_error *err)
{
    const size_t length = strcspn(form, " ");
    *out = (zk_groth16_header){.wires = shape.wires, shape.signals, .is_gnark = true};
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        if (strncmp(form, zk_curve_of(id)->name, length) == 0) out->curve = zk_curve_of(id);
    char *next;
    out->rows = UINT64_C(1) << zk_min(strtoul(form + length, &next, 10), ZK_MAX_LOG_DOMAIN);
    out->commitments = strtoul(next, NULL, 10);
    if (out->curve && length > 0) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM,
                   "the record of the circuit is damaged: delete it, and register it again");
}

static zk_status export_verifying_key(char **out, const zk_proving_key *key, zk_error *err)
{
    *out = NULL;
    size_t size;
    const uint8_t *bytes = zk_gnark_key_vkey_bytes(&size, key_of(key));
    zk_gnark_verifier verifier;
    const zk_status status = zk_gnark_verifier_open(&verifier, bytes, size, err); /* to check its points */
    zk_gnark_verifier_close(&verifier);
    return status == ZK_OK ? zk_wrap(out, NAME, bytes, size, err) : status;
}

/* Witnesses */

static zk_status open_fitting(zk_wtns **out, zk_prove_result *result, zk_gnark_solution *solution,
                              const zk_groth16_header *key, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_gnark_solution_read(solution, false, err);
    if (status == ZK_E_INPUT) result->blame = ZK_BLAME_WITNESS;
    if (status == ZK_OK) status = zk_wtns_open_parts(out, &solution->parts, solution->source.name, err);
    if (status == ZK_OK) status = zk_prover_check_witness(result, key, *out, err);
    if (status == ZK_OK) return ZK_OK;
    zk_wtns_close(*out);
    *out = NULL;
    return status;
}

zk_status zk_gnark_open_witness(zk_wtns **out, zk_prove_result *result, zk_gnark_solution *solution,
                                const zk_groth16_key *key, zk_error *err)
{
    zk_groth16_verdict verdict;
    zk_status status = open_fitting(out, result, solution, zk_groth16_header_of(key), err);
    if (status == ZK_OK)
        status = zk_gnark_verify_knowledge(&verdict, zk_gnark_key_vkey(key), &solution->commitments,
                                           solution->hashes, err);
    if (status == ZK_OK && !verdict.is_valid) {
        result->blame = ZK_BLAME_WITNESS;
        status = zk_fail(err, ZK_E_INPUT, "%s: %s; make the witness with this key", solution->source.name,
                         verdict.reason);
    }
    if (status == ZK_OK) return ZK_OK;
    zk_wtns_close(*out);
    *out = NULL;
    return status;
}

static zk_status write_statement(char **out, const zk_gnark_solution *solution, uint64_t signals,
                                 zk_error *err)
{
    const size_t size = solution->parts.vectors[ZK_WTNS_WIRES].offset + (1 + signals) * sizeof(zk_scalar);
    uint8_t *bytes = malloc(size);
    if (!bytes) return zk_fail(err, ZK_E_NOMEM, "no memory for the public inputs");
    zk_status status = zk_extent_read(bytes, (zk_extent){.file = &solution->source}, 0, size, err);
    if (status == ZK_OK) status = zk_wrap(out, NAME, bytes, size, err);
    free(bytes);
    return status;
}

/* With no parse_signals, nothing is expected. */
static zk_status check_witness(char **statement, const char *path, zk_circuit_shape shape, const char *form,
                               const char *expected, zk_error *err)
{
    (void)expected;
    *statement = NULL;
    zk_groth16_header key;
    zk_gnark_solution solution = {.source.file = -1};
    zk_wtns *witness = NULL;
    zk_status status = read_form(&key, shape, form, err);
    if (status == ZK_OK) status = zk_source_open(&solution.source, path, err);
    if (status == ZK_OK) status = open_fitting(&witness, &(zk_prove_result){0}, &solution, &key, err);
    if (status == ZK_OK) status = zk_wtns_read(&(zk_scalar){{0}}, witness, 0, 1, err); /* the constant */
    if (status == ZK_OK) status = write_statement(statement, &solution, shape.signals, err);
    zk_wtns_close(witness);
    zk_source_close(&solution.source);
    return status;
}

/* Proving */

static zk_status wrap_proof(char **out, const zk_curve *curve, const zk_gnark_proof *proof, zk_error *err)
{
    uint8_t bytes[ZK_GNARK_MAX_PROOF_BYTES];
    return zk_wrap(out, NAME, bytes, zk_gnark_proof_write(bytes, curve, proof), err);
}

static zk_status prove(zk_proof_text *out, zk_system_prover *opened, const zk_proof_request *request,
                       zk_error *err)
{
    zk_prover *prover = (zk_prover *)opened;
    zk_gnark_solution solution = {
        .source = zk_source_of_memory(request->witness, request->witness_bytes, ZK_WTNS_IN_MEMORY)};
    zk_prove_result result = {0};
    zk_wtns *witness;
    zk_status status = zk_gnark_open_witness(&witness, &result, &solution, zk_prover_key(prover), err);
    if (status == ZK_OK) status = zk_prove(&result, prover, witness, &request->watcher, err);
    *out = (zk_proof_text){.blame = result.blame};
    if (status != ZK_OK) return status;

    snprintf(out->device_id, sizeof out->device_id, "%s", result.device_id);
    free(result.signals);
    status =
        wrap_proof(&out->proof, result.curve, &(zk_gnark_proof){result.proof, solution.commitments}, err);
    return status == ZK_OK ? ZK_OK : ZK_E_SYSTEM; /* waiting for the budget would not help */
}

/* Verifying */

static zk_status unwrap(uint8_t **bytes, size_t *size, const char *text, zk_error *err)
{
    return zk_unwrap(bytes, size, NAME, text, strlen(text), err);
}

static void close_verifier(zk_verifier *verifier)
{
    if (verifier) zk_gnark_verifier_close((zk_gnark_verifier *)verifier);
    free(verifier);
}

static zk_status open_verifier(zk_verifier **out, const char *verifying_key, zk_error *err)
{
    zk_gnark_verifier *verifier = calloc(1, sizeof *verifier);
    *out = NULL;
    if (!verifier) return zk_fail(err, ZK_E_NOMEM, "no memory for the verifying key");
    uint8_t *bytes;
    size_t size;
    zk_status status = unwrap(&bytes, &size, verifying_key, err);
    if (status == ZK_OK) status = zk_gnark_verifier_open(verifier, bytes, size, err);
    free(bytes);
    if (status == ZK_OK)
        *out = (zk_verifier *)verifier;
    else
        close_verifier((zk_verifier *)verifier);
    return status;
}

/* Leaves the commitments and their hashes in `head`. */
static zk_status read_statement(zk_gnark_solution *head, zk_scalar *inputs, const char *text,
                                const zk_gnark_vkey *vkey, zk_error *err)
{
    uint8_t *bytes = NULL;
    size_t size = 0;
    zk_wtns *wires = NULL;
    zk_status status =
        text ? unwrap(&bytes, &size, text, err) : zk_fail(err, ZK_E_INPUT, "the job has no statement");
    head->source = zk_source_of_memory(bytes, size, "the job's statement");
    if (status == ZK_OK) status = zk_gnark_solution_read(head, true, err);
    if (status == ZK_OK) status = zk_wtns_open_parts(&wires, &head->parts, head->source.name, err);
    if (status == ZK_OK) status = zk_wtns_check_curve(wires, vkey->groth16.curve, err);
    if (status == ZK_OK) status = zk_wtns_read(inputs, wires, 1, vkey->input_count, err);
    zk_wtns_close(wires);
    free(bytes);
    return status;
}

/* Fails with ZK_E_INPUT if that settles the claim's verdict. */
static zk_status judge(zk_proof_claim *claim, const zk_gnark_verifier *verifier, zk_scalar *inputs)
{
    const zk_gnark_vkey *vkey = &verifier->vkey;
    zk_error *err = &claim->reason;
    zk_gnark_solution statement;
    claim->verdict = ZK_PROOF_UNCHECKABLE;
    zk_status status = read_statement(&statement, inputs, claim->expected, vkey, err);
    if (status != ZK_OK) return status;

    claim->verdict = ZK_PROOF_INVALID;
    uint8_t *bytes;
    size_t size;
    zk_gnark_proof proof;
    zk_groth16_verdict verdict;
    status = unwrap(&bytes, &size, claim->proof, err);
    if (status == ZK_OK) status = zk_gnark_proof_read(&proof, vkey->groth16.curve, bytes, size, err);
    free(bytes);
    if (status != ZK_OK) return status;
    if (memcmp(&proof.commitments, &statement.commitments, sizeof proof.commitments) != 0)
        return zk_fail(err, ZK_E_INPUT, "its commitments are not those of the job's witness");
    status = zk_gnark_verify(&verdict, verifier, &proof, inputs, vkey->input_count, statement.hashes, err);
    if (status != ZK_OK) return status;
    if (!verdict.is_valid) return zk_fail(err, ZK_E_INPUT, "%s", verdict.reason);

    claim->verdict = ZK_PROOF_VALID;
    status = wrap_proof(&claim->clean_proof, vkey->groth16.curve, &proof, err);
    if (status != ZK_OK) return status;
    return zk_groth16_signals_to_json(&claim->clean_signals, inputs, vkey->input_count, ZK_JSON_AS_SNARKJS,
                                      err);
}

static zk_status verify(zk_proof_claim *const *claims, size_t count, const zk_verifier *opened, zk_error *err)
{
    const zk_gnark_verifier *verifier = (const zk_gnark_verifier *)opened;
    zk_scalar *inputs = calloc(verifier->vkey.input_count + 1, sizeof *inputs);
    zk_status status = inputs ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for the public inputs");
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        const zk_status judged = judge(claims[i], verifier, inputs);
        if (judged != ZK_OK && judged != ZK_E_INPUT)
            status = zk_fail(err, judged, "%s", claims[i]->reason.message);
    }
    for (size_t i = 0; i < count && status != ZK_OK; i++) zk_proof_claim_destroy(claims[i]);
    free(inputs);
    return status;
}

const zk_system zk_gnark_system = {
    .name = NAME,
    .key_magic = ZK_GNARK_KEY_MAGIC,
    .forgeable_warning =
        "anyone can forge this key's proofs, since two of its beta, gamma and delta are the "
        "same. Use it only for tests; a real key needs a contribution to each phase of its setup",
    .open_key = open_key,
    .export_verifying_key = export_verifying_key,
    .close_key = zk_groth16_close_key,
    .check_witness = check_witness,
    .open_prover = zk_groth16_open_prover,
    .check_fit = zk_groth16_check_fit,
    .close_prover = zk_groth16_close_prover,
    .prove = prove,
    .open_verifier = open_verifier,
    .close_verifier = close_verifier,
    .verify = verify,
    .unwrap_proof = unwrap,
};
