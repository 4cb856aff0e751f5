#include "worker/halo2/prove_files.h"

#include <stdio.h>
#include <stdlib.h>

#include "proofs/halo2/system.h"
#include "worker/outputs.h"

enum { KEY, WITNESS, INPUTS };
enum { PROOF, INSTANCES, OUTPUTS };

/* The proof is verified, so the cards skip their start-up self-test. */
static zk_status prove(zk_halo2_proof *out, const zk_halo2_files_job *job, const zk_halo2_key_file *key,
                       const zk_halo2_witness_file *witness, zk_error *err)
{
    zk_devices *devices;
    zk_status status = zk_devices_open_under(&devices, &job->devices, &(zk_device_policy){0}, err);
    if (status != ZK_OK) return status;
    status = zk_halo2_prove_witness(out, devices->executor, &key->key, witness, job->watcher, err);
    zk_devices_close(devices);
    if (status == ZK_E_INPUT && out->blame != ZK_BLAME_NOTHING)
        zk_error_context(err, "%s", out->blame == ZK_BLAME_KEY ? key->source.name : witness->source.name);
    return status;
}

static zk_status write_outputs(zk_output outputs[OUTPUTS], const zk_halo2_proof *proof,
                               const zk_halo2_instances *instances, zk_error *err)
{
    char *json;
    zk_status status = zk_halo2_instances_to_json(&json, instances, err);
    outputs[PROOF].text = (const char *)proof->bytes;
    outputs[PROOF].binary_size = proof->size;
    outputs[INSTANCES].text = json;
    if (status == ZK_OK) status = zk_outputs_write(outputs, OUTPUTS, err);
    free(json);
    return status;
}

zk_status zk_prove_halo2_files(zk_short_text *device_id, const zk_halo2_files_job *job, zk_error *err)
{
    zk_output outputs[OUTPUTS] = {{.path = job->paths[INPUTS + PROOF]},
                                  {.path = job->paths[INPUTS + INSTANCES]}};
    zk_halo2_key_file *key;
    zk_halo2_witness_file *witness = NULL;
    zk_halo2_proof proof = {0};
    zk_status status = zk_halo2_key_open_for_files(&key, job->paths[KEY], err);
    if (status == ZK_OK) status = zk_outputs_check(outputs, OUTPUTS, job->paths, INPUTS, err);
    if (status == ZK_OK) status = zk_halo2_witness_open(&witness, job->paths[WITNESS], key->key.vkey, err);
    if (status == ZK_OK) status = prove(&proof, job, key, witness, err);
    job->show("");
    if (status == ZK_OK) status = write_outputs(outputs, &proof, &witness->instances, err);
    snprintf(device_id->text, sizeof device_id->text, "%s", proof.device_id);
    free(proof.bytes);
    zk_halo2_witness_close(witness);
    zk_halo2_key_close(key);
    return status;
}
