#include "worker/groth16/gnark_files.h"

#include <stdlib.h>

#include "core/sys/log.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/gnark/key.h"
#include "proofs/groth16/gnark/system.h"
#include "proofs/groth16/gnark/verifier.h"
#include "proofs/wrapping.h"

#define MAX_PROOF_FILE_BYTES ((size_t)1 << 20)

/* Proving */

enum { KEY, WITNESS, INPUTS };
enum { PROOF, SIGNALS, OUTPUTS };

static zk_status write_outputs(zk_output outputs[OUTPUTS], const zk_prove_result *result,
                               const zk_gnark_solution *solution, zk_error *err)
{
    uint8_t bytes[ZK_GNARK_MAX_PROOF_BYTES];
    char *signals;
    zk_status status =
        zk_groth16_signals_to_json(&signals, result->signals, result->signal_count, ZK_JSON_AS_SNARKJS, err);
    outputs[PROOF].binary_size =
        zk_gnark_proof_write(bytes, result->curve, &(zk_gnark_proof){result->proof, solution->commitments});
    outputs[PROOF].text = (const char *)bytes;
    outputs[SIGNALS].text = signals;
    if (status == ZK_OK) status = zk_outputs_write(outputs, OUTPUTS, err);
    outputs[PROOF].text = NULL;
    free(signals);
    return status;
}

zk_status zk_prove_gnark_files(zk_prove_report *out, const zk_prove_job *job, zk_error *err)
{
    *out = (zk_prove_report){0};
    zk_output outputs[OUTPUTS] = {{.path = job->paths[INPUTS + PROOF]},
                                  {.path = job->paths[INPUTS + SIGNALS]}};
    zk_gnark_solution solution = {.source.file = -1};
    zk_prove_result result = {0};
    zk_groth16_key *key;
    zk_wtns *witness;
    zk_status status = zk_gnark_key_open_file(&key, job->paths[KEY], ZK_GNARK_MAX_VKEY_BYTES, err);
    if (status == ZK_OK && zk_groth16_key_is_forgeable(key))
        zk_log(ZK_LOG_WARNING, "%s: %s", zk_groth16_key_name(key), zk_gnark_system.forgeable_warning);
    if (status == ZK_OK) status = zk_outputs_check(outputs, OUTPUTS, job->paths, INPUTS, err);
    if (status == ZK_OK) status = zk_source_open(&solution.source, job->paths[WITNESS], err);
    if (status == ZK_OK) status = zk_gnark_open_witness(&witness, &result, &solution, key, err);
    if (status == ZK_OK) status = zk_prove_once(&result, key, witness, &job->settings, &job->watcher, err);
    job->show("");
    if (status == ZK_OK) status = write_outputs(outputs, &result, &solution, err);
    memcpy(out->device_id, result.device_id, sizeof out->device_id);
    free(result.signals);
    zk_source_close(&solution.source);
    zk_groth16_key_close(key);
    return status;
}

/* Verifying */

bool zk_is_gnark_vkey(const zk_key_input *key)
{
    const char *bytes = (const char *)key->bytes;
    const size_t head = zk_min(key->size, ZK_FILE_HEAD_BYTES);
    if (zk_is_text(bytes, key->size)) return zk_is_wrapped(zk_gnark_system.name, bytes, key->size);
    return zk_gnark_starts_as_vkey(bytes, key->size) ||
           (head > 0 && !zk_foreign_kind(bytes, head) && !zk_json_kind(bytes, head));
}

static zk_status open_verifier(zk_gnark_verifier *out, zk_key_input *given, zk_error *err)
{
    zk_groth16_key *key = NULL;
    zk_status status =
        given->bytes ? zk_input_unwrap(&given->bytes, &given->size, zk_gnark_system.name, given->path, err)
                     : zk_gnark_key_open_file(&key, given->path, ZK_GNARK_MAX_VKEY_BYTES, err);
    if (status == ZK_OK) {
        size_t size = given->size;
        const uint8_t *vkey = key ? zk_gnark_key_vkey_bytes(&size, key) : given->bytes;
        status = zk_input_named(given->path, zk_gnark_verifier_open(out, vkey, size, err), err);
    }
    if (status == ZK_OK && zk_groth16_verifier_is_forgeable(out->groth16))
        zk_log(ZK_LOG_WARNING, "%s: %s", given->path, zk_gnark_system.forgeable_warning);
    zk_groth16_key_close(key);
    return status;
}

static zk_status read_inputs(zk_scalar **inputs, uint64_t *count, const char *path, zk_error *err)
{
    uint8_t *bytes;
    size_t size;
    zk_status status = zk_input_read(&bytes, &size, path, ZK_GROTH16_MAX_JSON_BYTES, err);
    if (status != ZK_OK) return status;
    status = zk_is_text(bytes, size)
                 ? zk_groth16_signals_from_json(inputs, count, (const char *)bytes, size, err)
                 : zk_gnark_inputs_read(inputs, count, bytes, size, err);
    explicit_bzero(bytes, size); /* it may be a full witness */
    free(bytes);
    return zk_input_named(path, status, err);
}

static zk_status read_proof(zk_gnark_proof *out, const zk_curve *curve, const char *path, zk_error *err)
{
    uint8_t *bytes;
    size_t size;
    zk_status status = zk_input_read(&bytes, &size, path, MAX_PROOF_FILE_BYTES, err);
    if (status == ZK_OK) status = zk_input_unwrap(&bytes, &size, zk_gnark_system.name, path, err);
    if (status == ZK_OK)
        status = zk_input_named(path, zk_gnark_proof_read(out, curve, bytes, size, err), err);
    free(bytes);
    return status;
}

zk_status zk_verify_gnark_files(zk_groth16_verdict *out, zk_key_input *key, const char *const *paths,
                                zk_error *err)
{
    const char *inputs_path = paths[1], *proof_path = paths[2];
    zk_gnark_verifier verifier = {0};
    zk_gnark_proof proof;
    zk_scalar *inputs = NULL;
    uint64_t count;
    zk_status status = open_verifier(&verifier, key, err);
    if (status == ZK_OK) status = read_inputs(&inputs, &count, inputs_path, err);
    if (status == ZK_OK) status = read_proof(&proof, verifier.vkey.groth16.curve, proof_path, err);
    if (status == ZK_OK)
        status = zk_input_named(inputs_path,
                                zk_gnark_verify(out, &verifier, &proof, inputs, count, NULL, err), err);
    free(inputs);
    zk_gnark_verifier_close(&verifier);
    return status;
}
