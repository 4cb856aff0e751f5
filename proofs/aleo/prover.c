#include "proofs/aleo/prover.h"

#include <stdlib.h>

#include "proofs/aleo/batches.h"

/* The most attempts that fill a step, over all of a device's streams, at the largest degree. */
#define ATTEMPTS_PER_CPU_THREAD 16
#define ATTEMPTS_PER_GPU 2048

/* Even the least plan opens this many shares at once, if its batch is as large. */
#define LEAST_OPENINGS 4

/* A batch whose scratch is not worth saving on. */
#define SMALL_BATCH 64

/* Sizes */

static zk_bases_shape powers_shape(uint64_t max_terms)
{
    return (zk_bases_shape){.group = ZK_GROUP_BLS377_G1, .count = 2 * max_terms};
}

static zk_bases_shape table_shape(uint64_t max_terms)
{
    return (zk_bases_shape){.group = ZK_GROUP_BLS377_G1, .count = max_terms, .table = true};
}

static uint64_t staging_bytes(const zk_aleo_prover *prover)
{
    return prover->max_terms * sizeof(zk_bls377_g1_affine);
}

static uint64_t epoch_values_bytes(const zk_aleo_prover *prover)
{
    return 2 * prover->max_terms * sizeof(zk_bls377_fr);
}

/* Room for a full batch of the device's fastest attempts. The other kinds come in smaller batches. */
static uint64_t polynomials_bytes(const zk_aleo_prover *prover)
{
    uint32_t degree = (uint32_t)prover->max_terms - 1;
    uint64_t batch = prover->plan.max_batch;
    uint64_t attempts = zk_aleo_batch_scalars(prover->plan.table ? ZK_ALEO_SHORTCUT : ZK_ALEO_DIRECT, degree);
    uint64_t openings = zk_aleo_batch_scalars(ZK_ALEO_OPENING, degree);
    return zk_max(attempts * batch, openings * zk_min(batch, LEAST_OPENINGS)) * sizeof(zk_bls377_fr);
}

uint64_t zk_aleo_prover_capacity(const zk_aleo_prover *prover, zk_aleo_batch_kind kind, uint32_t degree)
{
    uint64_t each = zk_aleo_batch_scalars(kind, degree) * sizeof(zk_bls377_fr);
    uint64_t batch = prover->plan.max_batch;
    /* Without a table, each window has buckets of its own: four times the scratch. */
    if (prover->plan.table && kind != ZK_ALEO_SHORTCUT) batch = zk_max(batch / 4, zk_min(batch, SMALL_BATCH));
    return zk_min(batch, polynomials_bytes(prover) / each);
}

zk_status zk_aleo_prover_admit(const zk_aleo_setup *setup, const zk_aleo_challenge *challenge, zk_error *err)
{
    zk_status status = zk_aleo_challenge_check(challenge, err);
    if (status != ZK_OK || challenge->degree <= setup->max_degree) return status;
    return zk_fail(err, ZK_E_INPUT, "the challenge has degree %u, but the setup only reaches degree %u",
                   challenge->degree, setup->max_degree);
}

/* Planning */

static uint64_t scratch_at_degree(const zk_aleo_prover *outline, const zk_device *device, uint32_t degree)
{
    const zk_aleo_lane lane = {.prover = outline};
    uint64_t most = 0;
    for (zk_aleo_batch_kind kind = 0; kind < ZK_ALEO_BATCH_KINDS; kind++) {
        if (kind == ZK_ALEO_SHORTCUT && !outline->table) continue;
        zk_op_list list = {0};
        zk_aleo_list_epoch(&list, &lane, degree);
        zk_aleo_list_batch(&list, &lane, kind, degree, zk_aleo_prover_capacity(outline, kind, degree));
        most = zk_max(most, zk_op_list_scratch(&list, device));
    }
    return most;
}

/* `outline` is a prover with no buffers, whose bases have only a shape. */
static uint64_t scratch_bytes(const zk_aleo_prover *outline, const zk_device *device)
{
    zk_op_list list = {0};
    zk_aleo_list_bases(&list, outline, outline->powers, 0, outline->max_terms);
    if (outline->table) zk_aleo_list_bases(&list, outline, outline->table, 0, outline->max_terms);
    uint64_t most = zk_op_list_scratch(&list, device);
    for (uint32_t degree = 1; degree < outline->max_terms; degree = 2 * degree + 1)
        most = zk_max(most, scratch_at_degree(outline, device, degree));
    return most;
}

void zk_aleo_prover_measure(zk_plan *plan, const zk_aleo_setup *setup, const zk_device *device)
{
    uint64_t max_terms = (uint64_t)setup->max_degree + 1;
    zk_bases powers = {.shape = powers_shape(max_terms)}, table = {.shape = table_shape(max_terms)};
    zk_aleo_prover outline = {
        .plan = *plan, .max_terms = max_terms, .powers = &powers, .table = plan->table ? &table : NULL};

    plan->scratch_bytes = scratch_bytes(&outline, device);
    uint64_t mailbox = zk_aleo_mailbox_for(plan).bytes;
    uint64_t lane =
        plan->scratch_bytes + mailbox + polynomials_bytes(&outline) + epoch_values_bytes(&outline);
    uint64_t bases =
        zk_bases_bytes(device, &powers.shape) + (plan->table ? zk_bases_bytes(device, &table.shape) : 0);
    plan->device_bytes = bases + staging_bytes(&outline) + plan->streams * lane;
    plan->host_bytes = staging_bytes(&outline) + plan->streams * mailbox;
}

static uint64_t useful_batch(const zk_aleo_setup *setup, const zk_device *device, unsigned streams,
                             unsigned threads)
{
    if (!zk_device_describe(device)->is_host) return ATTEMPTS_PER_GPU / streams;
    uint64_t cheapness = (ZK_ALEO_MAX_DEGREE + 1) / (setup->max_degree + 1);
    return threads * zk_min(zk_div_ceil(ATTEMPTS_PER_CPU_THREAD, streams) * cheapness, 256);
}

/* Gives up what the user left open, the batch first, until the plan fits. False if it never does. */
static bool shrink_to_fit(zk_plan *plan, const zk_aleo_setup *setup, const zk_device *device,
                          const zk_request *request)
{
    for (;;) {
        zk_aleo_prover_measure(plan, setup, device);
        if (zk_plan_fits(plan, device)) return true;
        if (!request->batch && plan->max_batch > 1)
            plan->max_batch /= 2;
        else if (!request->streams && plan->streams > 1)
            plan->streams--;
        else
            return false;
    }
}

zk_status zk_aleo_prover_plan(zk_plan *plan, const zk_aleo_setup *setup, const zk_device *device,
                              const zk_request *request, unsigned threads, zk_error *err)
{
    unsigned streams = request->streams ? request->streams : ZK_DEFAULT_STREAMS;
    zk_plan wanted = {
        .streams = streams,
        .max_batch = request->batch ? request->batch : useful_batch(setup, device, streams, threads),
        .fixed_batch = request->batch != 0,
    };
    *plan = wanted;
    plan->table = true;
    if (shrink_to_fit(plan, setup, device, request)) return ZK_OK;
    *plan = wanted;
    if (shrink_to_fit(plan, setup, device, request)) return ZK_OK;
    return zk_plan_refuse(plan, device, "mining", err);
}

/* Memory */

static zk_status lane_allocate(zk_aleo_lane *lane, const zk_aleo_prover *prover, zk_device *device,
                               zk_error *err)
{
    uint64_t mailbox = zk_aleo_mailbox_for(&prover->plan).bytes;
    lane->prover = prover;
    zk_status status = zk_buffer_new(&lane->mailbox, device, mailbox, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&lane->host_mailbox, device, mailbox, err);
    if (status == ZK_OK) status = zk_buffer_new(&lane->polynomials, device, polynomials_bytes(prover), err);
    if (status == ZK_OK) status = zk_buffer_new(&lane->epoch_values, device, epoch_values_bytes(prover), err);
    return status;
}

zk_status zk_aleo_prover_new(zk_aleo_prover **out, const zk_aleo_setup *setup, zk_device *device,
                             const zk_plan *plan, zk_error *err)
{
    *out = NULL;
    zk_aleo_prover *prover = calloc(1, sizeof *prover);
    if (!prover) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    prover->plan = *plan;
    prover->max_terms = (uint64_t)setup->max_degree + 1;

    zk_bases_shape powers = powers_shape(prover->max_terms), table = table_shape(prover->max_terms);
    zk_status status = zk_bases_new(&prover->powers, device, &powers, err);
    if (status == ZK_OK && plan->table) status = zk_bases_new(&prover->table, device, &table, err);
    if (status == ZK_OK) status = zk_buffer_new(&prover->staging, device, staging_bytes(prover), err);
    if (status == ZK_OK)
        status = zk_buffer_new_host(&prover->host_staging, device, staging_bytes(prover), err);
    for (unsigned i = 0; i < plan->streams && status == ZK_OK; i++)
        status = lane_allocate(&prover->lanes[i], prover, device, err);

    if (status == ZK_OK)
        *out = prover;
    else
        zk_aleo_prover_free(prover);
    return status;
}

void zk_aleo_prover_free(zk_aleo_prover *prover)
{
    if (!prover) return;
    for (zk_aleo_lane *lane = prover->lanes; lane < prover->lanes + prover->plan.streams; lane++) {
        zk_buffer_free(lane->mailbox);
        zk_buffer_free(lane->host_mailbox);
        zk_buffer_free(lane->polynomials);
        zk_buffer_free(lane->epoch_values);
    }
    zk_buffer_free(prover->staging);
    zk_buffer_free(prover->host_staging);
    zk_bases_free(prover->powers);
    zk_bases_free(prover->table);
    free(prover);
}

/* Queueing */

zk_bls377_g1_affine *zk_aleo_prover_staging(const zk_aleo_prover *prover)
{
    return zk_buffer_host(prover->host_staging);
}

zk_status zk_aleo_queue_bases(const zk_aleo_prover *prover, zk_stream *stream, zk_bases *bases,
                              uint64_t first, uint64_t count, zk_error *err)
{
    zk_op_list list = {0};
    zk_aleo_list_bases(&list, prover, bases, first, count);
    return zk_op_list_enqueue(&list, stream, err);
}

static void *in_mailbox(const zk_aleo_lane *lane, uint64_t offset)
{
    return (uint8_t *)zk_buffer_host(lane->host_mailbox) + offset;
}

static zk_status cannot_hash(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "OpenSSL has no memory to hash a batch's inputs");
}

/* Needs the batch's own inputs to be in the mailbox. */
static zk_status queue_batch(zk_aleo_lane *lane, zk_stream *stream, zk_aleo_batch_kind kind,
                             const zk_aleo_challenge *challenge, uint64_t count, zk_error *err)
{
    zk_op_list list = {0};
    if (kind != ZK_ALEO_SHORTCUT && !zk_aleo_challenge_equal(&lane->evaluated, challenge)) {
        uint8_t *seed = in_mailbox(lane, zk_aleo_mailbox_for(&lane->prover->plan).epoch_seed);
        if (!zk_aleo_epoch_seed(seed, challenge)) return cannot_hash(err);
        zk_aleo_list_epoch(&list, lane, challenge->degree);
        lane->evaluated = *challenge;
    }
    zk_aleo_list_batch(&list, lane, kind, challenge->degree, count);
    return zk_op_list_enqueue(&list, stream, err);
}

zk_status zk_aleo_queue_attempts(zk_aleo_lane *lane, zk_stream *stream, zk_aleo_batch_kind way,
                                 const zk_aleo_job *job, uint64_t first_nonce, uint64_t count, zk_error *err)
{
    uint8_t *seeds = in_mailbox(lane, zk_aleo_mailbox_for(&lane->prover->plan).seeds);
    for (uint64_t i = 0; i < count; i++)
        if (!zk_aleo_attempt_seed(seeds + i * ZK_SEED_BYTES, &job->challenge, &job->address, first_nonce + i))
            return cannot_hash(err);
    return queue_batch(lane, stream, way, &job->challenge, count, err);
}

zk_status zk_aleo_queue_openings(zk_aleo_lane *lane, zk_stream *stream, const zk_aleo_job *job,
                                 const zk_aleo_attempt *attempts, uint64_t count, zk_error *err)
{
    zk_aleo_mailbox at = zk_aleo_mailbox_for(&lane->prover->plan);
    uint8_t *seeds = in_mailbox(lane, at.seeds);
    zk_bls377_fr *points = in_mailbox(lane, at.opening_points);
    for (uint64_t i = 0; i < count; i++) {
        points[i] = zk_aleo_opening_point(attempts[i].commitment);
        if (zk_bls377_fr_is_zero(points[i]) ||
            !zk_aleo_attempt_seed(seeds + i * ZK_SEED_BYTES, &job->challenge, &job->address,
                                  attempts[i].nonce))
            return cannot_hash(err);
    }
    return queue_batch(lane, stream, ZK_ALEO_OPENING, &job->challenge, count, err);
}

const zk_bls377_g1_affine *zk_aleo_lane_results(const zk_aleo_lane *lane)
{
    return in_mailbox(lane, zk_aleo_mailbox_for(&lane->prover->plan).results);
}

zk_aleo_share zk_aleo_share_from(const zk_aleo_job *job, const zk_aleo_attempt *attempt,
                                 zk_bls377_g1_affine proof)
{
    zk_aleo_share share = {.challenge = job->challenge, .address = job->address, .nonce = attempt->nonce};
    zk_aleo_point_encode(share.commitment, attempt->commitment);
    zk_aleo_proof_encode(share.proof, proof);
    return share;
}
