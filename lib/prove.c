/* One proof, from its witness to its verdict, and who is blamed if that is "false". */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "lib/prover.h"
#include "proofs/groth16/blinding.h"
#include "proofs/groth16/damage.h"

#define WATCH_SECONDS 0.1

typedef struct {
    zk_prover *prover;
    const zk_wtns *witness;
    const zk_prove_watcher *watcher;
    zk_prove_result *result;
} order;

/* One device's try. All of it is wiped afterwards. */
typedef struct {
    zk_engine *engine;
    zk_groth16_job job;
    zk_groth16_blinding blinding;
    bool is_valid;
} attempt;

/* A file that could not be read says nothing against what is in it. */
static zk_status blame_if_input(zk_prove_result *result, zk_blame blame, zk_status status)
{
    if (status == ZK_E_INPUT) result->blame = blame;
    return status;
}

/* An attempt */

/* What needs no sums, and so is done while the device works. */
static zk_status prepare(attempt *it, const order *work, zk_error *err)
{
    zk_prover *prover = work->prover;
    zk_threads_enter(prover->host.threads);
    zk_status status = zk_groth16_blinding_draw(&it->blinding, zk_zkey_header_of(prover->key), err);
    if (status == ZK_OK && !prover->verifier)
        status = zk_groth16_verifier_of_zkey(&prover->verifier, prover->key, err);
    zk_threads_leave(prover->host.threads);
    return blame_if_input(work->result, ZK_BLAME_KEY, status);
}

static void watch(attempt *it, const zk_prove_watcher *watcher)
{
    zk_groth16_queue *queue = &it->engine->queue;
    do {
        const zk_device *device = it->job.device;
        if (!device) device = it->engine->devices[0];
        if (watcher && watcher->progress)
            watcher->progress(watcher->context, zk_device_describe(device)->id,
                              (double)it->job.progress / ZK_JOB_WHOLE);
        if (watcher && watcher->cancelled && watcher->cancelled(watcher->context))
            zk_groth16_cancel(queue, &it->job);
    } while (!zk_groth16_await_outcome(queue, &it->job, watcher ? WATCH_SECONDS : INFINITY));
}

static zk_status finish(attempt *it, const order *work, zk_error *err)
{
    const zk_prover *prover = work->prover;
    zk_prove_result *result = work->result;
    zk_groth16_verdict verdict;
    zk_threads_enter(prover->host.threads);
    zk_groth16_blind(&result->proof, &it->blinding, zk_zkey_header_of(prover->key), it->job.sums);
    zk_status status = zk_groth16_verify(&verdict, prover->verifier, &result->proof, result->signals,
                                         result->signal_count, err);
    zk_threads_leave(prover->host.threads);
    it->is_valid = verdict.is_valid;
    snprintf(result->device_id, sizeof result->device_id, "%s", zk_device_describe(it->job.device)->id);
    return status;
}

/* Gives ZK_OK also if the proof is false or the device was lost. */
static zk_status try_on(attempt *it, zk_engine *engine, const order *work, zk_error *err)
{
    *it = (attempt){engine, .job.witness = work->witness};
    zk_groth16_job *job = &it->job;
    zk_groth16_submit(&engine->queue, job);
    zk_status status = prepare(it, work, err);
    if (status == ZK_OK)
        watch(it, work->watcher);
    else
        zk_groth16_cancel(&engine->queue, job);
    if (status == ZK_OK && job->outcome == ZK_JOB_SUMMED) status = finish(it, work, err);
    zk_groth16_await_release(&engine->queue, job, INFINITY);

    if (status != ZK_OK || job->outcome == ZK_JOB_SUMMED || job->outcome == ZK_JOB_LOST) return status;
    if (job->outcome == ZK_JOB_CANCELLED) return zk_fail(err, ZK_E_CANCELLED, "the proof was cancelled");
    if (err) *err = job->error;
    return blame_if_input(work->result, job->outcome == ZK_JOB_KEY_UNREAD ? ZK_BLAME_KEY : ZK_BLAME_WITNESS,
                          job->error.status);
}

/* Blame */

static bool was_on_host(const attempt *it)
{
    return it->job.device && zk_device_describe(it->job.device)->is_host;
}

/* For an attempt that gave no valid proof. */
static zk_error what_went_wrong(const attempt *it)
{
    zk_error reason = {ZK_E_DEVICE, "every device has been taken out"};
    for (size_t i = 0; i < it->engine->device_count; i++) {
        if (it->engine->devices[i] != it->job.device) continue;
        const char *id = zk_device_describe(it->job.device)->id;
        if (it->job.outcome == ZK_JOB_LOST)
            zk_error_set(&reason, ZK_E_DEVICE, "%s failed (%s)", id,
                         zk_scheduler_stats(it->engine->scheduler, i).fault);
        else
            zk_error_set(&reason, ZK_E_DEVICE, "%s made a proof that does not verify", id);
    }
    return reason;
}

/* For an attempt on the CPU, or by the standby, that gave no valid proof. */
static zk_status explain(const attempt *it, const order *work, zk_error *err)
{
    if (it->job.outcome == ZK_JOB_LOST) return zk_fail(err, ZK_E_DEVICE, "%s", what_went_wrong(it).message);
    const zk_prover *prover = work->prover;
    zk_threads_enter(prover->host.threads);
    zk_status status = zk_groth16_find_damage(prover->key, prover->host.threads, err);
    zk_threads_leave(prover->host.threads);
    if (status != ZK_OK) return blame_if_input(work->result, ZK_BLAME_KEY, status);
    work->result->blame = ZK_BLAME_WITNESS;
    return zk_fail(
        err, ZK_E_INPUT,
        "%s: the witness does not satisfy the circuit of %s: its proof does not verify, and no damage "
        "shows in the key. Check that both come from the same build of the circuit, and then the "
        "key's checksum",
        zk_wtns_name(work->witness), zk_zkey_name(prover->key));
}

static zk_status redo_on_cpu(attempt *second, const attempt *first, const order *work, zk_error *err)
{
    const zk_error reason = what_went_wrong(first);
    const bool made_a_proof = first->job.outcome == ZK_JOB_SUMMED;
    zk_log(first->job.device ? ZK_LOG_INFO : ZK_LOG_DEBUG, "%s: proving on the CPU", reason.message);
    zk_error refusal;
    if (zk_prover_start_standby(work->prover, &refusal) != ZK_OK) {
        work->result->blame = made_a_proof ? ZK_BLAME_NOTHING : ZK_BLAME_DEVICE;
        return zk_fail(
            err, made_a_proof ? refusal.status : ZK_E_DEVICE, "%s, and the CPU cannot %s: %s", reason.message,
            made_a_proof ? "redo it to tell whether the card or the witness is at fault" : "stand in",
            refusal.message);
    }
    zk_status status = try_on(second, &work->prover->standby, work, err);
    if (status != ZK_OK) return status;
    if (!second->is_valid) return explain(second, work, err);

    work->result->blame = ZK_BLAME_DEVICE;
    work->result->fault = reason;
    work->result->was_wrong = made_a_proof;
    if (!made_a_proof) return ZK_OK;
    zk_log(ZK_LOG_WARNING, "%s, while the CPU's from the same witness does: the card is faulty",
           reason.message);
    zk_groth16_distrust(&first->engine->queue, &first->job);
    return ZK_OK;
}

/* Proofs */

static zk_status take_witness(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, zk_error *err)
{
    out->signal_count = zk_zkey_header_of(prover->key)->signals;
    out->signals = calloc(zk_max(out->signal_count, 1), sizeof *out->signals);
    if (!out->signals)
        return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for %" PRIu64 " public signals",
                       out->signal_count);
    zk_status status =
        zk_wtns_is_stream(witness) ? zk_wtns_hold(witness, zk_prover_budget(prover), err) : ZK_OK;
    if (status == ZK_OK) status = zk_wtns_read(out->signals, witness, 1, out->signal_count, err);
    return blame_if_input(out, ZK_BLAME_WITNESS, status);
}

static zk_status check_length(zk_prove_result *out, const zk_zkey *key, const zk_wtns *witness, zk_error *err)
{
    *out = (zk_prove_result){0};
    return blame_if_input(out, ZK_BLAME_WITNESS_LENGTH,
                          zk_wtns_check_count(witness, zk_zkey_header_of(key)->wires, err));
}

zk_status zk_prove(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, const zk_prove_watcher *watcher,
                   zk_error *err)
{
    const order work = {prover, witness, watcher, out};
    attempt attempts[2];
    zk_status status = check_length(out, prover->key, witness, err);
    if (status == ZK_OK) status = take_witness(out, prover, witness, err);
    if (status == ZK_OK) status = try_on(&attempts[0], &prover->usual, &work, err);
    if (status == ZK_OK && !attempts[0].is_valid)
        status = was_on_host(&attempts[0]) ? explain(&attempts[0], &work, err)
                                           : redo_on_cpu(&attempts[1], &attempts[0], &work, err);
    explicit_bzero(attempts, sizeof attempts);
    zk_wtns_close(witness);
    if (status == ZK_OK) return ZK_OK;
    free(out->signals);
    *out = (zk_prove_result){.blame = out->blame};
    return status;
}

zk_status zk_prove_once(zk_prove_result *out, const zk_zkey *key, zk_wtns *witness,
                        const zk_prover_settings *settings, const zk_prove_watcher *watcher, zk_error *err)
{
    const uint64_t held_bytes = zk_wtns_is_stream(witness) ? zk_wtns_count(witness) * sizeof(zk_scalar) : 0;
    zk_prover *prover = NULL;
    zk_status status = check_length(out, key, witness, err);
    if (status == ZK_OK) status = zk_prover_open_for_one(&prover, key, settings, held_bytes, err);
    if (status == ZK_OK)
        status = zk_prove(out, prover, witness, watcher, err);
    else
        zk_wtns_close(witness);
    zk_prover_close(prover);
    return status;
}
