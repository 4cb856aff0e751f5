#include "worker/jobs/job.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "worker/jobs/witness_program.h"

#define MOST_AUTO_PROGRAM_BYTES ((uint64_t)4 << 30)
#define WITNESS_SLACK_BYTES ((uint64_t)1 << 20) /* for its header, and any log that its program writes */

/* One try at a job, and what it holds. */
typedef struct {
    zk_rig_job *job;
    zk_job_resources *resources;
    zk_canceller canceller;
    zk_admission_ticket ticket;
    zk_cached_key *key;
    zk_secret input, witness;
    double begun_at; /* on a device */
    zk_error *err;
} attempt;

static bool is_cancelled(void *context)
{
    return atomic_load(&((attempt *)context)->job->is_cancelled);
}

static void on_begun(void *context)
{
    attempt *it = context;
    it->begun_at = zk_now();
    atomic_store(&it->job->has_begun, true);
    zk_admission_confirm(&it->resources->admission, &it->ticket);
}

/* Sets the fault that goes with a status. Only the step knows what a bad input is the fault of. */
static zk_status blame(const attempt *it, zk_status status, zk_jobs_fault of_input)
{
    if (status == ZK_E_INPUT)
        it->job->fault = of_input;
    else
        it->job->fault = status == ZK_E_NOMEM || status == ZK_E_SETTING ? ZK_FAULT_UNABLE : ZK_FAULT_WORKER;
    return status;
}

/* Steps */

/* A key can take hours, so it has a fetcher of its own and holds up no witness. That connects only for the
 * one job that downloads the key. */
static zk_status get_key(attempt *it)
{
    const zk_rig_job *job = it->job;
    char hex[2 * sizeof job->key.bytes + 1], path[sizeof ZK_JOBS_KEY_ROUTE + sizeof hex];
    snprintf(path, sizeof path, ZK_JOBS_KEY_ROUTE, zk_hex_encode(hex, job->key.bytes, sizeof job->key.bytes));
    zk_fetcher *fetcher;
    zk_status status = zk_fetcher_new(&fetcher, ZK_DOWNLOAD_PATIENCE_SECONDS, it->err);
    if (status != ZK_OK) return blame(it, status, ZK_FAULT_WORKER);
    zk_fetcher_aim(fetcher, &job->http);
    bool is_unobtainable = false;
    const zk_key_request request = {job->key,      job->key_bytes, fetcher,         path,
                                    it->canceller, job->system,    &is_unobtainable};
    do {
        status = zk_key_acquire(&it->key, it->resources->keys, &request, it->err);
    } while (status == ZK_E_NOMEM && zk_provers_shed(it->resources->provers));
    zk_fetcher_free(fetcher);
    blame(it, status, ZK_FAULT_KEY);
    if (is_unobtainable) it->job->fault = ZK_FAULT_NO_KEY;
    return status;
}

static zk_status get_data(attempt *it)
{
    const zk_rig_job *job = it->job;
    if (it->witness.data) return ZK_OK;
    zk_secret *secret = job->is_input ? &it->input : &it->witness;
    const char *what = job->is_input ? "the input" : "the witness";
    char path[sizeof ZK_JOBS_DATA_ROUTE + sizeof job->first_lease];
    snprintf(path, sizeof path, ZK_JOBS_DATA_ROUTE, job->first_lease.text);
    const zk_fetch_order order = {path, job->data_bytes, .store = zk_secret_store, secret, it->canceller};
    zk_fetcher *fetcher;
    zk_status status = zk_fetchers_take(&fetcher, it->resources->fetchers, it->canceller, it->err);
    if (status != ZK_OK) return blame(it, status, ZK_FAULT_WORKER);
    zk_fetcher_aim(fetcher, &job->http);
    status = zk_secret_new(secret, it->resources->memory, job->data_bytes, what, it->err);
    if (status == ZK_OK && (status = zk_fetch(fetcher, &order, it->err)) != ZK_OK)
        zk_error_context(it->err, "cannot download %s", what);
    zk_fetchers_give_back(it->resources->fetchers, fetcher);
    if (status == ZK_OK) status = zk_secret_map(secret, it->err);
    atomic_store(&it->job->has_data, status == ZK_OK);
    return blame(it, status, ZK_FAULT_WORKER);
}

static zk_status append(void *secret, const void *bytes, size_t size, zk_error *err)
{
    const off_t end = lseek(((const zk_secret *)secret)->file, 0, SEEK_END);
    return zk_secret_store(secret, (uint64_t)end, bytes, size, err);
}

/* Not every pool does this, and a witness program would round a large integer without a word. */
static zk_status clean_input(attempt *it)
{
    char path[sizeof "/dev/fd/2147483647"];
    snprintf(path, sizeof path, "/dev/fd/%d", it->input.file);
    zk_json_copy clean;
    lseek(it->input.file, 0, SEEK_SET); /* such a path is read from where its descriptor stands */
    zk_status status = it->job->system->clean_input(&clean, path, NULL, NULL, it->err);
    if (status != ZK_OK || clean.is_same) return status;
    zk_secret sent = it->input;
    lseek(sent.file, 0, SEEK_SET);
    status = zk_secret_new(&it->input, it->resources->memory, clean.bytes, "the input", it->err);
    if (status == ZK_OK) status = it->job->system->clean_input(&clean, path, append, &it->input, it->err);
    zk_secret_free(&sent);
    return status == ZK_OK ? zk_secret_map(&it->input, it->err) : status;
}

/* The reader's own message is not passed on, as it may quote what the program wrote. */
static zk_status check_output(const zk_system *system, const zk_secret *witness, uint64_t wires,
                              zk_error *err)
{
    uint64_t count;
    if (system->count_values(&count, witness->data, witness->bytes, NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SYSTEM,
                       "the witness program wrote %" PRIu64
                       " bytes that are no .wtns file over BN254: it must "
                       "write one to the path in its last argument",
                       witness->bytes);
    if (count == wires) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "the witness program wrote %" PRIu64 " values, but the key's circuit has %" PRIu64
                   " wires: check that it is this circuit's",
                   count, wires);
}

static zk_status run_program(bool *has_run, attempt *it)
{
    const zk_settings *settings = it->resources->settings;
    const zk_circuit_shape *key = &zk_key_describe(it->key)->shape;
    const zk_witness_run run = {
        .command = zk_witness_programs_find(&settings->witness_programs, it->job->circuit),
        .seconds = settings->witness_seconds,
        .memory = settings->witness_memory
                      ? settings->witness_memory
                      : zk_min(it->resources->memory->limit / 2, MOST_AUTO_PROGRAM_BYTES),
        .canceller = it->canceller,
    };
    if (!run.command)
        return zk_fail(it->err, ZK_E_SETTING, "this rig has no witness program for the circuit");
    if (key->signals > ZK_JOBS_MAX_SIGNALS)
        return zk_fail(it->err, ZK_E_SETTING,
                       "the circuit has %" PRIu64
                       " public signals, and a job that carries input may have %d: "
                       "send a witness",
                       key->signals, ZK_JOBS_MAX_SIGNALS);
    const uint64_t most_bytes = zk_key_describe(it->key)->needs.host_bytes + WITNESS_SLACK_BYTES;
    zk_status status = clean_input(it);
    if (status == ZK_OK)
        status = zk_secret_new(&it->witness, it->resources->memory, most_bytes, "the witness", it->err);
    if (status == ZK_OK) status = zk_witness_program_run(has_run, &it->witness, &it->input, &run, it->err);
    zk_secret_free(&it->input);
    if (status == ZK_OK) status = zk_secret_map(&it->witness, it->err);
    return status == ZK_OK ? check_output(it->job->system, &it->witness, key->wires, it->err) : status;
}

static zk_status prove(attempt *it)
{
    zk_rig_job *job = it->job;
    zk_provers *provers = it->resources->provers;
    const zk_proof_request request = {
        it->witness.data, it->witness.bytes, job->is_input, {.cancelled = is_cancelled, it, on_begun}};
    zk_status status = zk_provers_prove(&job->result, provers, job->system, it->key, &request, it->err);
    /* A file that has rotted since it was checked must not pass for a fault of the client's. */
    if (status == ZK_E_INPUT && job->result.blame != ZK_BLAME_WITNESS_LENGTH &&
        zk_key_discard_if_damaged(it->key, it->canceller)) {
        zk_key_release(it->key);
        status = get_key(it);
        if (status != ZK_OK) return status;
        status = zk_provers_prove(&job->result, provers, job->system, it->key, &request, it->err);
    }
    return blame(it, status, job->result.blame == ZK_BLAME_KEY ? ZK_FAULT_KEY : ZK_FAULT_WITNESS);
}

/* Tries */

static zk_status try_once(attempt *it)
{
    zk_rig_job *job = it->job;
    const double began = zk_now();
    zk_status status = is_cancelled(it) ? zk_fail(it->err, ZK_E_CANCELLED, "cancelled") : get_key(it);
    if (status == ZK_OK) status = get_data(it);
    job->download_seconds = zk_now() - began;
    if (status == ZK_OK && job->is_input) {
        bool has_run = false;
        status = blame(it, run_program(&has_run, it), ZK_FAULT_WITNESS);
        if (has_run && status != ZK_E_INPUT) job->fault = ZK_FAULT_PROGRAM;
        job->witness_seconds = zk_now() - began - job->download_seconds;
    }
    if (status == ZK_OK) status = prove(it);
    if (status == ZK_OK) job->prove_seconds = zk_now() - it->begun_at;

    zk_secret_free(&it->input);
    zk_secret_free(&it->witness);
    zk_key_release(it->key);
    it->key = NULL;
    return status;
}

/* A job is declined for want of memory or disk only once it has had the rig to itself, with no key resident.
 */
void zk_rig_job_do(zk_rig_job *job, zk_job_resources *resources)
{
    attempt it = {job, resources, .input = ZK_NO_SECRET, .witness = job->attached, .err = &job->error};
    job->attached = ZK_NO_SECRET;
    it.canceller = (zk_canceller){is_cancelled, &it};
    for (;;) {
        if (!zk_admission_enter_at_once(&resources->admission, &it.ticket)) {
            zk_secret_free(&it.witness); /* it holds nothing while it waits */
            atomic_store(&job->has_data, false);
            zk_admission_enter(&resources->admission, &it.ticket, it.canceller);
        }
        job->error.status = try_once(&it);
        if (job->error.status != ZK_E_NOMEM) break;
        if (zk_admission_was_alone(&resources->admission, &it.ticket) && !zk_provers_shed(resources->provers))
            break;
        zk_admission_defer(&resources->admission, &it.ticket);
    }
    zk_admission_leave(&resources->admission, &it.ticket);
}
