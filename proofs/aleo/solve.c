#include "proofs/aleo/solve.h"

#include <math.h>

#include "proofs/aleo/epoch_bases.h"
#include "proofs/aleo/prover.h"

typedef struct {
    const zk_aleo_solver *solver;
    zk_aleo_prover *prover;
    zk_stream *stream;
} session;

static zk_status finish(const session *run, zk_status queued, zk_error *err)
{
    return queued == ZK_OK ? zk_stream_wait(run->stream, run->solver->watchdog, err) : queued;
}

static zk_status load_bases(const session *run, zk_bases *bases, const zk_bls377_g1_affine *points,
                            uint64_t count, zk_error *err)
{
    zk_status status = ZK_OK;
    for (uint64_t first = 0; first < count && status == ZK_OK; first += run->prover->max_terms) {
        uint64_t piece = zk_min(count - first, run->prover->max_terms);
        memcpy(zk_aleo_prover_staging(run->prover), points + first, piece * sizeof *points);
        status = finish(run, zk_aleo_queue_bases(run->prover, run->stream, bases, first, piece, err), err);
    }
    return status;
}

static zk_status load_table(const session *run, const zk_aleo_challenge *challenge, zk_error *err)
{
    zk_aleo_epoch_bases *bases = NULL;
    zk_stream *builder = NULL;
    zk_status status = zk_aleo_epoch_bases_new(&bases, run->solver->setup, run->solver->cpu, err);
    if (status == ZK_OK)
        status = zk_stream_new(&builder, run->solver->cpu, zk_aleo_epoch_bases_scratch(bases), err);
    if (status == ZK_OK) status = zk_aleo_epoch_bases_start(bases, challenge, err);
    while (status == ZK_OK && zk_aleo_epoch_bases_next(bases) > 0)
        status = zk_aleo_epoch_bases_queue(bases, builder, zk_aleo_epoch_bases_next(bases), err);
    if (status == ZK_OK) status = zk_stream_wait(builder, INFINITY, err);
    if (status == ZK_OK)
        status = load_bases(run, run->prover->table, zk_aleo_epoch_bases_points(bases), challenge->degree + 1,
                            err);
    zk_stream_free(builder);
    zk_aleo_epoch_bases_free(bases);
    return status;
}

static zk_status attempt_and_open(zk_aleo_share *share, const session *run, zk_error *err)
{
    zk_aleo_lane *lane = &run->prover->lanes[0];
    zk_aleo_job job = {share->challenge, share->address};
    zk_aleo_batch_kind way = run->solver->shortcut ? ZK_ALEO_SHORTCUT : ZK_ALEO_DIRECT;
    zk_status status =
        finish(run, zk_aleo_queue_attempts(lane, run->stream, way, &job, share->nonce, 1, err), err);
    if (status != ZK_OK) return status;
    zk_aleo_attempt attempt = {share->nonce, *zk_aleo_lane_results(lane)};
    status = finish(run, zk_aleo_queue_openings(lane, run->stream, &job, &attempt, 1, err), err);
    if (status == ZK_OK) *share = zk_aleo_share_from(&job, &attempt, *zk_aleo_lane_results(lane));
    return status;
}

zk_status zk_aleo_solve(zk_aleo_share *share, const zk_aleo_solver *solver, zk_error *err)
{
    const zk_aleo_setup *setup = solver->setup;
    zk_status status = zk_aleo_prover_admit(setup, &share->challenge, err);
    if (status != ZK_OK) return status;

    session run = {.solver = solver};
    zk_plan plan = {.streams = 1, .max_batch = 1, .table = solver->shortcut};
    zk_aleo_prover_measure(&plan, setup, solver->device);
    status = zk_aleo_prover_new(&run.prover, setup, solver->device, &plan, err);
    if (status == ZK_OK) status = zk_stream_new(&run.stream, solver->device, plan.scratch_bytes, err);
    if (status == ZK_OK)
        status = load_bases(&run, run.prover->powers, setup->powers, 2 * (share->challenge.degree + 1), err);
    if (status == ZK_OK && solver->shortcut) status = load_table(&run, &share->challenge, err);
    if (status == ZK_OK) status = attempt_and_open(share, &run, err);
    if (status != ZK_E_TIMEOUT) {
        zk_stream_free(run.stream);
        zk_aleo_prover_free(run.prover);
    }
    return status;
}
