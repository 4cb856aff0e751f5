#include "worker/jobs/job.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/sys/clock.h"
#include "worker/jobs/program_witness.h"

/* One try at a job, and what it holds. */
typedef struct {
    zk_rig_job *job;
    zk_job_resources *resources;
    zk_canceller canceller;
    zk_admission_ticket ticket;
    zk_cached_key *key;
    zk_secret input, witness;
    zk_generated_witness generated; /* in place of that witness */
    bool closes_generators;         /* as a last resort: before it begins, and its own before it proves */
    double begun_at;                /* on a device */
    zk_error *err;
} attempt;

static bool is_cancelled(void *context)
{
    return atomic_load(&((attempt *)context)->job->is_cancelled);
}

/* What the lease carries. */
static zk_secret *data_of(attempt *it)
{
    return it->job->is_input ? &it->input : &it->witness;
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
    it->job->fault = zk_jobs_fault_of(status, status == ZK_E_INPUT ? of_input : ZK_FAULT_WORKER);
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
    zk_secret *secret = data_of(it);
    if (secret->data) return ZK_OK;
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

static zk_status run_program(attempt *it)
{
    const zk_job_resources *resources = it->resources;
    const zk_witness_run run = {
        .command = zk_witness_programs_find(&resources->settings->witness_programs, it->job->circuit),
        .seconds = resources->generating.seconds,
        .memory = resources->generating.memory,
        .canceller = it->canceller,
    };
    bool has_run = false;
    const zk_status status =
        run.command ? zk_program_witness_make(&has_run, &it->witness, &it->input, it->job->system,
                                              zk_key_describe(it->key), &run, it->err)
                    : zk_fail(it->err, ZK_E_SETTING, "this rig has no witness program for the circuit");
    blame(it, status, ZK_FAULT_WITNESS);
    if (has_run && status != ZK_E_INPUT) it->job->fault = ZK_FAULT_PROGRAM;
    return status;
}

static zk_status run_generator(attempt *it)
{
    zk_rig_job *job = it->job;
    const zk_generator_request request = {
        .system = job->system,
        .hash = job->generator,
        .bytes = job->generator_bytes,
        .shape = zk_key_describe(it->key)->shape,
        .pool = &job->http,
        .cache = it->resources->keys,
        .settings = &it->resources->generating,
        .input = it->input.data,
        .input_bytes = it->input.bytes,
        .canceller = it->canceller,
    };
    return zk_generators_run(&it->generated, &job->fault, it->resources->generators, &request, it->err);
}

static zk_status make_witness(attempt *it)
{
    const uint64_t signals = zk_key_describe(it->key)->shape.signals;
    if (signals > ZK_JOBS_MAX_SIGNALS) {
        it->job->fault = ZK_FAULT_UNABLE;
        return zk_fail(it->err, ZK_E_SETTING,
                       "the circuit has %" PRIu64
                       " public signals, and a job that carries input may have %d: send a witness",
                       signals, ZK_JOBS_MAX_SIGNALS);
    }
    const zk_status status = it->job->generator_bytes > 0 ? run_generator(it) : run_program(it);
    zk_secret_free(&it->input);
    return status;
}

static zk_status prove(attempt *it)
{
    zk_rig_job *job = it->job;
    zk_provers *provers = it->resources->provers;
    const bool is_generated = it->generated.data != NULL;
    const zk_proof_request request = {is_generated ? it->generated.data : it->witness.data,
                                      is_generated ? it->generated.bytes : it->witness.bytes,
                                      job->is_input,
                                      {.cancelled = is_cancelled, it, on_begun}};
    zk_status status = zk_provers_prove(&job->result, provers, job->system, it->key, &request, it->err);
    /* A file that has rotted since it was checked must not pass for a fault of the client's. */
    if (status == ZK_E_INPUT && job->result.blame != ZK_BLAME_WITNESS_LENGTH &&
        zk_key_discard_if_damaged(it->key, it->canceller)) {
        zk_key_release(it->key);
        status = get_key(it);
        if (status != ZK_OK) return status;
        status = zk_provers_prove(&job->result, provers, job->system, it->key, &request, it->err);
    }
    /* A graph asserts nothing, and two circuits may have the same shape. */
    if (is_generated && status == ZK_E_INPUT && job->result.blame != ZK_BLAME_KEY)
        zk_error_context(it->err, "the input breaks a constraint, or the generator is another circuit's");
    return blame(it, status, job->result.blame == ZK_BLAME_KEY ? ZK_FAULT_KEY : ZK_FAULT_WITNESS);
}

/* Tries */

static void close_generators_if_short(const attempt *it)
{
    while (it->closes_generators && zk_generators_shed(it->resources->generators, NULL)) continue;
}

static zk_status try_once(attempt *it)
{
    zk_rig_job *job = it->job;
    close_generators_if_short(it);
    const double began = zk_now();
    zk_status status = is_cancelled(it) ? zk_fail(it->err, ZK_E_CANCELLED, "cancelled") : get_key(it);
    if (status == ZK_OK) status = get_data(it);
    job->download_seconds = zk_now() - began;
    if (status == ZK_OK && job->is_input) {
        status = make_witness(it);
        close_generators_if_short(it);
        job->witness_seconds = zk_now() - began - job->download_seconds;
    }
    if (status == ZK_OK) status = prove(it);
    if (status == ZK_OK) job->prove_seconds = zk_now() - it->begun_at;

    zk_secret_free(&it->input);
    zk_secret_free(&it->witness);
    if (it->generated.data) job->system->inputs->free_witness(&it->generated);
    it->generated = (zk_generated_witness){0};
    zk_key_release(it->key);
    it->key = NULL;
    return status;
}

/* After a try that lacked memory or disk, gives whether another could do better. A job is declined only once
 * it has had the rig to itself, with no key resident and no generator kept. Tries open generators again, so
 * that one was closed is a reason for only one more. */
static bool make_room(attempt *it)
{
    zk_job_resources *resources = it->resources;
    const bool has_closed = zk_generators_shed(resources->generators, &it->job->generator);
    if (!zk_admission_was_alone(&resources->admission, &it->ticket) || zk_provers_shed(resources->provers))
        return true;
    if (it->closes_generators) return false;
    it->closes_generators = true;
    return has_closed || zk_generators_shed(resources->generators, NULL);
}

static void try_until_it_fits(attempt *it)
{
    zk_admission *admission = &it->resources->admission;
    for (;;) {
        if (!zk_admission_enter_at_once(admission, &it->ticket)) {
            zk_secret_free(data_of(it)); /* it holds nothing while it waits */
            atomic_store(&it->job->has_data, false);
            zk_admission_enter(admission, &it->ticket, it->canceller);
        }
        it->err->status = try_once(it);
        if (it->err->status != ZK_E_NOMEM || !make_room(it)) break;
        zk_admission_defer(admission, &it->ticket);
    }
    zk_admission_leave(admission, &it->ticket);
}

void zk_rig_job_do(zk_rig_job *job, zk_job_resources *resources)
{
    attempt it = {job, resources, .input = ZK_NO_SECRET, .witness = ZK_NO_SECRET, .err = &job->error};
    it.canceller = (zk_canceller){is_cancelled, &it};
    *data_of(&it) = job->attached;
    job->attached = ZK_NO_SECRET;
    const bool needs_program = job->is_input && job->generator_bytes == 0;
    if (needs_program && zk_semaphore_take(&resources->program_jobs, it.canceller, it.err) != ZK_OK) return;
    try_until_it_fits(&it);
    if (needs_program) zk_semaphore_give(&resources->program_jobs);
}
