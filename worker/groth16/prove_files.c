#include "worker/groth16/prove_files.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "core/sys/log.h"
#include "proofs/groth16/zkey.h"

enum { KEY, WITNESS, INPUTS };
enum { PROOF, SIGNALS, OUTPUTS };

/* Writes the proof and its signals to two outputs that have passed their check. */
static zk_status write_result(zk_output *outputs, const zk_prove_result *result, zk_groth16_json_style style,
                              zk_error *err)
{
    char *proof = NULL, *signals = NULL;
    zk_status status = zk_groth16_proof_to_json(&proof, result->curve, &result->proof, style, err);
    if (status == ZK_OK)
        status = zk_groth16_signals_to_json(&signals, result->signals, result->signal_count, style, err);
    outputs[PROOF].text = proof;
    outputs[SIGNALS].text = signals;
    if (status == ZK_OK) status = zk_outputs_write(outputs, OUTPUTS, err);
    free(proof);
    free(signals);
    return status;
}

static bool is_pipe(const char *path)
{
    struct stat about;
    return strcmp(path, "-") == 0 || (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

static zk_status prove_with(zk_prove_report *out, const zk_prove_job *job, const zk_groth16_key *key,
                            zk_output outputs[OUTPUTS], zk_error *err)
{
    if (job->show && is_pipe(job->paths[WITNESS]))
        job->show(job->generator.path ? "  waiting for the input" : "  waiting for the witness");
    zk_wtns *witness;
    zk_status status = job->generator.path ? job->generator.run(&witness, job->generator.context,
                                                                zk_groth16_header_of(key), err)
                                           : zk_wtns_open(&witness, job->paths[WITNESS], err);
    if (status != ZK_OK) return status;
    out->wires = zk_groth16_header_of(key)->wires;
    out->witness_values = zk_wtns_count(witness);

    zk_prover_settings settings = job->settings;
    uint64_t *limit = &settings.devices.max_memory; /* of which a witness in memory has taken a part */
    if (*limit && job->generator.path) *limit -= zk_min(*limit - 1, out->wires * sizeof(zk_scalar));
    zk_prove_result result;
    status = zk_prove_once(&result, key, witness, &settings, &job->watcher, err);
    if (status != ZK_OK) return status;
    memcpy(out->device_id, result.device_id, sizeof out->device_id);
    if (job->show) job->show("");
    status = write_result(outputs, &result, job->style, err);
    free(result.signals);
    return status;
}

zk_status zk_prove_files(zk_prove_report *out, const zk_prove_job *job, zk_error *err)
{
    *out = (zk_prove_report){0};
    zk_output outputs[OUTPUTS] = {{.path = job->paths[INPUTS + PROOF]},
                                  {.path = job->paths[INPUTS + SIGNALS]}};
    zk_groth16_key *key;
    zk_status status = zk_zkey_open(&key, job->paths[KEY], err);
    if (status == ZK_OK && zk_groth16_key_is_forgeable(key))
        zk_log(ZK_LOG_WARNING, "%s: %s", zk_groth16_key_name(key), ZK_GROTH16_FORGEABLE);
    /* Before the witness, whose pipe may be slow to fill. */
    const char *const inputs[] = {job->paths[KEY], job->paths[WITNESS], job->generator.path};
    if (status == ZK_OK)
        status = zk_outputs_check(outputs, OUTPUTS, inputs, INPUTS + !!job->generator.path, err);
    if (status == ZK_OK) status = prove_with(out, job, key, outputs, err);
    zk_groth16_key_close(key);
    return status;
}
