#include "worker/jobs/program_witness.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define WITNESS_SLACK_BYTES ((uint64_t)1 << 20) /* for its header, and any log that its program writes */

static zk_status append(void *secret, const void *bytes, size_t size, zk_error *err)
{
    const off_t end = lseek(((const zk_secret *)secret)->file, 0, SEEK_END);
    return zk_secret_store(secret, (uint64_t)end, bytes, size, err);
}

/* Not every pool does this, and a witness program would round a large integer without a word. */
static zk_status clean_input(zk_secret *input, const zk_system *system, zk_error *err)
{
    char path[sizeof "/dev/fd/2147483647"];
    snprintf(path, sizeof path, "/dev/fd/%d", input->file);
    zk_json_copy clean;
    lseek(input->file, 0, SEEK_SET); /* such a path is read from where its descriptor stands */
    zk_status status = system->inputs->clean_input(&clean, path, system->curve, NULL, NULL, err);
    if (status != ZK_OK || clean.is_same) return status;
    zk_secret sent = *input;
    lseek(sent.file, 0, SEEK_SET);
    status = zk_secret_new(input, sent.budget, clean.bytes, "the input", err);
    if (status == ZK_OK)
        status = system->inputs->clean_input(&clean, path, system->curve, append, input, err);
    zk_secret_free(&sent);
    return status == ZK_OK ? zk_secret_map(input, err) : status;
}

/* The reader's own message is not passed on, as it may quote what the program wrote. */
static zk_status check_output(const zk_system *system, const zk_secret *witness, uint64_t wires,
                              zk_error *err)
{
    uint64_t count;
    if (system->inputs->count_values(&count, witness->data, witness->bytes, system->curve, NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SYSTEM,
                       "the witness program wrote %" PRIu64
                       " bytes that are no .wtns file over the key's curve: it must "
                       "write one to the path in its last argument",
                       witness->bytes);
    if (count == wires) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "the witness program wrote %" PRIu64 " values, but the key's circuit has %" PRIu64
                   " wires: check that it is this circuit's",
                   count, wires);
}

zk_status zk_program_witness_make(bool *has_run, zk_secret *witness, zk_secret *input,
                                  const zk_system *system, const zk_key_info *key, const zk_witness_run *run,
                                  zk_error *err)
{
    const uint64_t most_bytes = key->needs.host_bytes + WITNESS_SLACK_BYTES;
    zk_status status = clean_input(input, system, err);
    if (status == ZK_OK) status = zk_secret_new(witness, input->budget, most_bytes, "the witness", err);
    if (status == ZK_OK) status = zk_witness_program_run(has_run, witness, input, run, err);
    if (status == ZK_OK) status = zk_secret_map(witness, err);
    return status == ZK_OK ? check_output(system, witness, key->shape.wires, err) : status;
}
