#include "proofs/halo2/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/halo2/verifier.h"
#include "proofs/wrapping.h"

/* Keys come from a pool's clients. These bound what one costs to keep, to verify a proof of, and to prove. */
#define MAX_VKEY_BYTES (UINT64_C(8) << 20)
#define MAX_PROOF_BYTES (ZK_MAX_PROOF_TEXT / 2 - 64)
#define MAX_INSTANCE_TERMS (UINT64_C(1) << 22) /* instances, times the queries of their columns */
#define MAX_EXPRESSIONS (UINT64_C(1) << 18)    /* instructions and gates */
#define MAX_REPEATED_STEPS (UINT64_C(1) << 28)
#define MAX_PRICE (UINT64_C(1) << 36)

/* Keys */

/* What one of a circuit's jobs costs. */
typedef struct {
    uint64_t price, proof_bytes;
} job_cost;

/* For each row, the price counts a point for each commitment, a sixth of one for each transform, and one for
 * every 128 instructions on each coset. Pools pay by this, so it does not follow the prover's speed. It is
 * below 2^52. */
static zk_status find_cost(job_cost *out, const zk_halo2_vkey *vkey, zk_error *err)
{
    const zk_halo2_circuit *circuit = &vkey->circuit;
    zk_halo2_protocol protocol;
    const zk_status status = zk_halo2_protocol_init(&protocol, circuit, vkey->opening, err);
    const zk_halo2_layout *first = &protocol.first;
    const uint64_t advice = circuit->column_counts[ZK_HALO2_ADVICE], pieces = circuit->degree - 1,
                   known = first->sorted - advice,
                   committed = advice + (first->quotient - first->sorted) + pieces,
                   opening_points = vkey->opening == ZK_HALO2_GWC ? protocol.group_count : 2;
    const uint64_t row_price = committed + zk_div_ceil(circuit->degree * (committed + known), 6) +
                               zk_div_ceil(pieces * circuit->program.instruction_count, 128);
    *out = (job_cost){row_price << circuit->log_n,
                      sizeof(zk_scalar) * (committed + protocol.sent_count + opening_points)};
    zk_halo2_protocol_free(&protocol);
    return status;
}

static uint32_t most_instances_of(const zk_halo2_circuit *circuit)
{
    uint64_t queries = 0;
    for (uint32_t i = 0; i < circuit->query_count; i++)
        queries += circuit->queries[i].kind == ZK_HALO2_INSTANCE;
    return (uint32_t)zk_min(ZK_MAX_JOB_SIGNALS, MAX_INSTANCE_TERMS / zk_max(queries, 1));
}

/* The text is the digest, the numbers of a zk_halo2_witness_form, and the most instances of a job. Pools
 * store it. */
static void write_form(char out[ZK_WITNESS_FORM_SIZE], const zk_halo2_vkey *vkey)
{
    const zk_halo2_witness_form form = zk_halo2_witness_form_of(vkey);
    char digest[2 * sizeof form.digest + 1];
    snprintf(out, ZK_WITNESS_FORM_SIZE, "%s %u %u %u %u %u",
             zk_hex_encode(digest, &form.digest, sizeof form.digest), form.instance_columns,
             form.advice_columns, form.instance_rows, form.advice_rows, most_instances_of(&vkey->circuit));
}

static zk_status read_form(zk_halo2_witness_form *form, uint32_t *most_instances, const char *text,
                           zk_error *err)
{
    uint32_t *const numbers[] = {&form->instance_columns, &form->advice_columns, &form->instance_rows,
                                 &form->advice_rows, most_instances};
    const size_t digits = strcspn(text, " ");
    if (zk_hex_decode(&form->digest, sizeof form->digest, text, digits, NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SYSTEM,
                       "the record of the circuit is damaged: delete it, and register it again");
    char *next = (char *)text + digits;
    for (size_t i = 0; i < ZK_COUNT_OF(numbers); i++) *numbers[i] = (uint32_t)strtoul(next, &next, 10);
    return ZK_OK;
}

static const zk_halo2_key_file *file_of(const zk_proving_key *key)
{
    return (const zk_halo2_key_file *)key;
}

zk_status zk_halo2_key_open_for_files(zk_halo2_key_file **out, const char *path, zk_error *err)
{
    const zk_status status = zk_halo2_key_open(out, path, err);
    if (status != ZK_OK || zk_halo2_check_one_phase(&(*out)->key.vkey->circuit, err) == ZK_OK) return status;
    zk_error_context(err, "%s", (*out)->source.name);
    zk_halo2_key_close(*out);
    *out = NULL;
    return ZK_E_INPUT;
}

/* A witness has no one size, so the needs are a few columns, without which no rig could begin. A rig that
 * cannot hold a job declines it. */
static zk_status open_key(zk_proving_key **out, zk_key_info *info, const char *path, zk_error *err)
{
    zk_halo2_key_file *file;
    job_cost cost;
    *out = NULL;
    zk_status status = zk_halo2_key_open_for_files(&file, path, err);
    if (status == ZK_OK) status = find_cost(&cost, file->key.vkey, err);
    if (status != ZK_OK) {
        zk_halo2_key_close(file);
        return status;
    }
    *out = (zk_proving_key *)file;
    const zk_halo2_circuit *circuit = &file->key.vkey->circuit;
    const uint64_t least_bytes = (uint64_t)4 * sizeof(zk_scalar) << circuit->log_n;
    *info = (zk_key_info){
        .shape = {(uint64_t)circuit->column_counts[ZK_HALO2_ADVICE] << circuit->log_n,
                  circuit->column_counts[ZK_HALO2_INSTANCE], ZK_CURVE_BN254},
        .needs = {least_bytes, least_bytes},
        .work = cost.price,
    };
    write_form(info->witness_form, file->key.vkey);
    return ZK_OK;
}

static zk_status check_limits(const zk_halo2_key_file *file, zk_error *err)
{
    const zk_halo2_circuit *circuit = &file->key.vkey->circuit;
    const uint32_t *columns = circuit->column_counts;
    /* The prover may go over all the instructions again for each lookup, and for every few columns. */
    const uint64_t instructions = circuit->program.instruction_count,
                   passes = columns[ZK_HALO2_ADVICE] + columns[ZK_HALO2_FIXED] + columns[ZK_HALO2_INSTANCE] +
                            circuit->lookup_count + circuit->logup_count + circuit->shuffle_count;
    job_cost cost;
    const zk_status status = find_cost(&cost, file->key.vkey, err);
    if (status != ZK_OK) return status;
    const struct {
        const char *name;
        uint64_t value, most;
    } figures[] = {
        {"bytes in its verifying key", file->vkey_bytes.size, MAX_VKEY_BYTES},
        {"bytes in a proof", cost.proof_bytes, MAX_PROOF_BYTES},
        {"instructions and gates", instructions + circuit->gate_count, MAX_EXPRESSIONS},
        {"instructions times columns and lookups", instructions * passes, MAX_REPEATED_STEPS},
        {"units of work in a proof", cost.price, MAX_PRICE},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(figures); i++)
        if (figures[i].value > figures[i].most)
            return zk_fail(err, ZK_E_INPUT,
                           "it has %" PRIu64 " %s, and a pool takes at most %" PRIu64 ": use zkrig prove",
                           figures[i].value, figures[i].name, figures[i].most);
    return zk_halo2_check_expressions(&file->key.vkey->circuit, err);
}

static zk_status export_verifying_key(char **out, const zk_proving_key *key, zk_error *err)
{
    *out = NULL;
    const zk_halo2_file_part vkey = file_of(key)->vkey_bytes;
    zk_status status = check_limits(file_of(key), err);
    if (status != ZK_OK) return status;
    uint8_t *bytes = malloc(vkey.size);
    if (!bytes) return zk_fail(err, ZK_E_NOMEM, "no memory for the verifying key");
    status = zk_extent_read(bytes, vkey.bytes, 0, vkey.size, err);
    if (status == ZK_OK) status = zk_wrap(out, zk_halo2_system.name, bytes, vkey.size, err);
    free(bytes);
    return status;
}

static void close_key(zk_proving_key *key)
{
    zk_halo2_key_close((zk_halo2_key_file *)key);
}

/* Witnesses */

static zk_status check_total(const zk_halo2_instances *instances, uint32_t most, zk_error *err)
{
    if (zk_halo2_count_instances(instances) <= most) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "it has %zu instances, and a pool takes at most %u with this key: hash them in the "
                   "circuit, or use zkrig prove",
                   zk_halo2_count_instances(instances), most);
}

/* With no parse_signals, nothing is expected. */
static zk_status check_witness(char **signals, const char *path, zk_circuit_shape shape,
                               const char *form_text, const char *expected, zk_error *err)
{
    (void)shape, (void)expected;
    *signals = NULL;
    zk_halo2_witness_form form;
    uint32_t most_instances;
    zk_halo2_witness_file *witness;
    zk_status status = read_form(&form, &most_instances, form_text, err);
    if (status == ZK_OK) status = zk_halo2_witness_open(&witness, path, NULL, err);
    if (status != ZK_OK) return status;
    status = zk_halo2_witness_check(witness, &form, err);
    if (status == ZK_OK) status = check_total(&witness->instances, most_instances, err);
    if (status == ZK_OK) status = zk_halo2_instances_to_json(signals, &witness->instances, err);
    if (status != ZK_OK) zk_error_context(err, "%s", witness->source.name);
    zk_halo2_witness_close(witness);
    return status;
}

/* Proving */

/* A proof keeps nothing for the next. */
typedef struct {
    const zk_halo2_key_file *file;
    zk_executor *executor;
} key_prover;

static zk_budget *host_budget(const zk_executor *executor)
{
    return zk_device_describe(zk_executor_host(executor)->cpu)->host_memory;
}

static zk_status check_fit(const zk_proving_key *key, const zk_device *device, zk_footprint room,
                           zk_error *err)
{
    uint64_t scratch_bytes;
    return zk_halo2_check_fit(&scratch_bytes, &file_of(key)->key.vkey->circuit, device, room, err);
}

/* The verifying key stays in memory for as long as a rig keeps the prover. */
static zk_status open_prover(zk_system_prover **out, const zk_proving_key *key,
                             const zk_prover_settings *settings, zk_executor *executor, zk_error *err)
{
    (void)settings;
    *out = NULL;
    zk_status status = zk_fail(err, ZK_E_DEVICE, "there is no device to prove on");
    for (size_t i = 0; i < zk_executor_count(executor) && status != ZK_OK; i++)
        status = check_fit(key, zk_executor_device(executor, i), zk_executor_room(executor, i), err);
    if (status != ZK_OK) return status;
    key_prover *prover = malloc(sizeof *prover);
    if (!prover) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    *prover = (key_prover){file_of(key), executor};
    status = zk_budget_take(host_budget(executor), prover->file->vkey_bytes.size, "a verifying key", err);
    if (status == ZK_OK)
        *out = (zk_system_prover *)prover;
    else
        free(prover);
    return status;
}

static void close_prover(zk_system_prover *opened)
{
    key_prover *prover = (key_prover *)opened;
    zk_budget_give(host_budget(prover->executor), prover->file->vkey_bytes.size);
    free(prover);
}

zk_status zk_halo2_prove_witness(zk_halo2_proof *out, zk_executor *executor, const zk_halo2_key *key,
                                 const zk_halo2_witness_file *witness, zk_prove_watcher watcher,
                                 zk_error *err)
{
    *out = (zk_halo2_proof){0};
    const zk_halo2_job job = {executor, key, &witness->instances, .watcher = watcher};
    zk_halo2_prover *prover = NULL;
    zk_status status = zk_halo2_prover_new(&prover, &job, err);
    if (status == ZK_OK) status = zk_halo2_prover_finish(out, prover, witness->advice, err);
    zk_halo2_prover_free(prover);
    return status;
}

static zk_status prove(zk_proof_text *out, zk_system_prover *opened, const zk_proof_request *request,
                       zk_error *err)
{
    const key_prover *prover = (key_prover *)opened;
    const zk_halo2_key *key = &prover->file->key;
    zk_halo2_witness_file *witness;
    zk_status status =
        zk_halo2_witness_open_memory(&witness, request->witness, request->witness_bytes, key->vkey, err);
    zk_halo2_proof proof = {.blame = status == ZK_E_INPUT ? ZK_BLAME_WITNESS : ZK_BLAME_NOTHING};
    if (status == ZK_OK)
        status = zk_halo2_prove_witness(&proof, prover->executor, key, witness, request->watcher, err);
    zk_halo2_witness_close(witness);
    *out = (zk_proof_text){.blame = proof.blame};
    if (status != ZK_OK) return status;

    snprintf(out->device_id, sizeof out->device_id, "%s", proof.device_id);
    status = zk_wrap(&out->proof, zk_halo2_system.name, proof.bytes, proof.size, err);
    free(proof.bytes);
    return status == ZK_OK ? ZK_OK : ZK_E_SYSTEM; /* waiting for the budget would not help */
}

/* Verifying */

static zk_status unwrap(uint8_t **bytes, size_t *size, const char *text, zk_error *err)
{
    return zk_unwrap(bytes, size, zk_halo2_system.name, text, strlen(text), err);
}

static zk_status open_verifier(zk_verifier **out, const char *verifying_key, zk_error *err)
{
    uint8_t *bytes;
    size_t size;
    zk_halo2_vkey *vkey = NULL;
    zk_status status = unwrap(&bytes, &size, verifying_key, err);
    if (status == ZK_OK) status = zk_halo2_vkey_read(&vkey, bytes, size, err);
    free(bytes);
    *out = (zk_verifier *)vkey;
    return status;
}

static void close_verifier(zk_verifier *verifier)
{
    zk_halo2_vkey_free((zk_halo2_vkey *)verifier);
}

/* Every job is a witness, so the instances are always the expected ones, and the prover has no say in them.
 * Fails with ZK_E_INPUT if that settles the claim's verdict. */
static zk_status judge(zk_proof_claim *claim, const zk_halo2_vkey *vkey)
{
    zk_error *err = &claim->reason;
    uint8_t *proof = NULL;
    size_t size;
    zk_halo2_instances instances = {0};
    zk_halo2_verdict verdict;
    claim->verdict = ZK_PROOF_INVALID;
    zk_status status = unwrap(&proof, &size, claim->proof, err);
    if (status != ZK_OK) return status;

    claim->verdict = ZK_PROOF_UNCHECKABLE;
    status = claim->expected
                 ? zk_halo2_instances_from_json(&instances, claim->expected, strlen(claim->expected), err)
                 : zk_fail(err, ZK_E_INPUT, "the job has no instances");
    if (status == ZK_OK) status = zk_halo2_verify(&verdict, vkey, &instances, proof, size, err);
    if (status == ZK_OK) {
        claim->verdict = verdict.is_valid ? ZK_PROOF_VALID : ZK_PROOF_INVALID;
        status = verdict.is_valid ? zk_wrap(&claim->clean_proof, zk_halo2_system.name, proof, size, err)
                                  : zk_fail(err, ZK_E_INPUT, "%s", verdict.reason);
    }
    if (status == ZK_OK) status = zk_halo2_instances_to_json(&claim->clean_signals, &instances, err);
    zk_halo2_instances_free(&instances);
    free(proof);
    return status;
}

/* One at a time, as proving takes far longer. */
static zk_status verify(zk_proof_claim *const *claims, size_t count, const zk_verifier *verifier,
                        zk_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const zk_status status = judge(claims[i], (const zk_halo2_vkey *)verifier);
        if (status == ZK_OK || status == ZK_E_INPUT) continue;
        for (size_t done = 0; done <= i; done++) zk_proof_claim_destroy(claims[done]);
        return zk_fail(err, status, "%s", claims[i]->reason.message);
    }
    return ZK_OK;
}

const zk_system zk_halo2_system = {
    .name = "halo2",
    .key_magic = ZK_HALO2_KEY_MAGIC,
    .open_key = open_key,
    .export_verifying_key = export_verifying_key,
    .close_key = close_key,
    .check_witness = check_witness,
    .open_prover = open_prover,
    .check_fit = check_fit,
    .close_prover = close_prover,
    .prove = prove,
    .open_verifier = open_verifier,
    .close_verifier = close_verifier,
    .verify = verify,
    .unwrap_proof = unwrap,
};
