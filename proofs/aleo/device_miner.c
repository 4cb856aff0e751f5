/* One device's part in mining. Each of its streams takes in its last results, chooses its next task under
 * the device's own lock, and queues it. */
#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "proofs/aleo/miner_state.h"

/* The least piece of a table that is worth a step, in points. */
#define TABLE_PIECE_PER_CPU_THREAD 128
#define TABLE_PIECE_PER_GPU 256

/* While it builds the bases, the CPU rests from mining for this many times as long as it has just mined.
 * Mining shares the threads with the building, so that leaves it about a fifth of them. */
#define REST_PER_WORK 2.0

typedef enum { TASK_NONE, TASK_LOAD_POWERS, TASK_LOAD_TABLE, TASK_BATCH } task_kind;

typedef struct {
    task_kind kind;
    zk_aleo_batch_kind batch_kind;
    uint64_t first, count; /* bases, or nonces */
} task;

/* One stream's state, which only its feeder touches. */
typedef struct {
    task queued;
    zk_aleo_orders orders; /* under which it was chosen */
    /* Shares that await their proofs. They are all opened before the stream's next attempt, so they are at
     * most one batch, however low the target. */
    zk_aleo_attempt *backlog;
    uint64_t backlog_count;
} feed;

typedef struct {
    zk_aleo_miner *miner;
    zk_aleo_member member;
    zk_aleo_prover *prover;
    bool is_host;
    feed feeds[ZK_MAX_STREAMS];

    pthread_mutex_t lock; /* for the rest */
    zk_aleo_orders orders;
    uint64_t revision;
    zk_pacer pacers[ZK_ALEO_BATCH_KINDS], table_pacer;
    unsigned running[ZK_ALEO_BATCH_KINDS]; /* batches that streams have queued */
    bool loading;                          /* a stream is using the staging buffers */
    uint64_t powers_loaded;

    /* Of the present epoch. */
    uint64_t table_loaded;
    bool began, has_attempted;
    double rest_until;
} device_miner;

/* Lifetime */

zk_status zk_aleo_device_miner_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                                      zk_error *err)
{
    *attachment = NULL;
    device_miner *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for mining");
    self->miner = shared;
    self->member.has_table = plan->table;
    self->is_host = zk_device_describe(device)->is_host;
    pthread_mutex_init(&self->lock, NULL);

    zk_status status = zk_aleo_prover_new(&self->prover, self->miner->setup, device, plan, err);
    for (unsigned i = 0; i < plan->streams && status == ZK_OK; i++) {
        self->feeds[i].backlog = calloc(plan->max_batch, sizeof(zk_aleo_attempt));
        if (!self->feeds[i].backlog)
            status = zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a batch of shares");
    }
    if (status == ZK_OK) {
        zk_aleo_miner_join(self->miner, &self->member);
        *attachment = self;
    } else {
        zk_aleo_device_miner_detach(self);
    }
    return status;
}

void zk_aleo_device_miner_retire(void *attachment)
{
    device_miner *self = attachment;
    zk_aleo_miner_leave(self->miner, &self->member, true);
}

void zk_aleo_device_miner_detach(void *attachment)
{
    device_miner *self = attachment;
    zk_aleo_miner_leave(self->miner, &self->member, false);
    for (unsigned i = 0; i < ZK_MAX_STREAMS; i++) free(self->feeds[i].backlog);
    zk_aleo_prover_free(self->prover);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* Results */

static bool meets_target(const device_miner *self, zk_bls377_g1_affine commitment)
{
    uint8_t encoded[ZK_ALEO_POINT_BYTES];
    zk_aleo_point_encode(encoded, commitment);
    return zk_aleo_target(encoded) >= atomic_load(&self->miner->target);
}

/* Openings are taken from the end of the backlog. */
static zk_aleo_attempt *being_opened(const feed *stream)
{
    return stream->backlog + stream->backlog_count - stream->queued.count;
}

static void collect_shares(const device_miner *self, feed *stream, const zk_bls377_g1_affine *commitments)
{
    for (uint64_t i = 0; i < stream->queued.count; i++)
        if (meets_target(self, commitments[i]))
            stream->backlog[stream->backlog_count++] =
                (zk_aleo_attempt){stream->queued.first + i, commitments[i]};
}

static void emit_shares(const device_miner *self, feed *stream, const zk_bls377_g1_affine *proofs,
                        const zk_step *step)
{
    const zk_aleo_attempt *attempts = being_opened(stream);
    for (uint64_t i = 0; i < stream->queued.count; i++) {
        if (!meets_target(self, attempts[i].commitment)) continue;
        zk_aleo_share share = zk_aleo_share_from(&stream->orders.job, &attempts[i], proofs[i]);
        step->emit(step->sink, &share);
    }
    stream->backlog_count -= stream->queued.count;
}

static void drop_weak_shares(const device_miner *self, feed *stream)
{
    uint64_t kept = 0;
    for (uint64_t i = 0; i < stream->backlog_count; i++)
        if (meets_target(self, stream->backlog[i].commitment)) stream->backlog[kept++] = stream->backlog[i];
    stream->backlog_count = kept;
}

static void take_results(const device_miner *self, feed *stream, const zk_step *step)
{
    const zk_bls377_g1_affine *results = zk_aleo_lane_results(&self->prover->lanes[step->stream_index]);
    if (stream->queued.kind != TASK_BATCH) return;
    if (stream->queued.batch_kind == ZK_ALEO_OPENING)
        emit_shares(self, stream, results, step);
    else
        collect_shares(self, stream, results);
}

/* Bookkeeping and choices, all under the lock */

static uint64_t terms_of(const zk_aleo_orders *orders)
{
    return (uint64_t)orders->job.challenge.degree + 1;
}

static void restart_pacers(device_miner *self)
{
    unsigned threads = zk_threads_count(self->miner->host.threads);
    for (zk_aleo_batch_kind kind = 0; kind < ZK_ALEO_BATCH_KINDS; kind++)
        self->pacers[kind] = zk_pacer_start(self->is_host ? threads : 1);
    self->table_pacer =
        zk_pacer_start(self->is_host ? TABLE_PIECE_PER_CPU_THREAD * threads : TABLE_PIECE_PER_GPU);
}

static void refresh_orders(device_miner *self)
{
    if (atomic_load(&self->miner->revision) == self->revision) return;
    zk_aleo_orders old = self->orders;
    self->revision = zk_aleo_miner_read_orders(self->miner, &self->orders);
    if (terms_of(&old) != terms_of(&self->orders)) restart_pacers(self);
    if (old.epoch_serial == self->orders.epoch_serial) return;
    self->table_loaded = 0;
    self->began = self->has_attempted = false;
    self->rest_until = 0;
}

static void account_for_table(device_miner *self, const task *done, double seconds)
{
    zk_pacer_record(&self->table_pacer, done->count, seconds);
    self->table_loaded += done->count;
    if (self->table_loaded == terms_of(&self->orders))
        zk_aleo_miner_report_ready(self->miner, &self->member, self->orders.epoch_serial);
}

static void account_for_batch(device_miner *self, const task *done, double seconds)
{
    zk_pacer_record(&self->pacers[done->batch_kind], done->count, seconds);
    self->rest_until = fmax(self->rest_until, zk_now()) + REST_PER_WORK * seconds;
    if (self->has_attempted) return;
    self->has_attempted = true;
    zk_aleo_miner_report_attempt(self->miner, self->orders.epoch_serial);
    if (!self->prover->table)
        zk_aleo_miner_report_ready(self->miner, &self->member, self->orders.epoch_serial);
}

static void account_for(device_miner *self, const feed *stream, double seconds)
{
    const task *done = &stream->queued;
    bool present_epoch = stream->orders.epoch_serial == self->orders.epoch_serial;
    switch (done->kind) {
    case TASK_NONE:
        break;
    case TASK_LOAD_POWERS:
        self->loading = false;
        self->powers_loaded += done->count;
        if (self->powers_loaded == self->miner->setup->count) zk_aleo_miner_wake(self->miner);
        break;
    case TASK_LOAD_TABLE:
        self->loading = false;
        if (present_epoch) account_for_table(self, done, seconds);
        break;
    case TASK_BATCH:
        self->running[done->batch_kind]--;
        if (present_epoch) account_for_batch(self, done, seconds);
        break;
    }
}

static task choose_load(device_miner *self, task_kind kind, uint64_t first, uint64_t count)
{
    if (self->loading) return (task){.kind = TASK_NONE};
    self->loading = true;
    return (task){.kind = kind, .first = first, .count = count};
}

static task choose_batch(device_miner *self, zk_aleo_batch_kind kind, uint64_t most)
{
    most = zk_min(most, zk_aleo_prover_capacity(self->prover, kind, self->orders.job.challenge.degree));
    uint64_t count = self->prover->plan.fixed_batch ? most : zk_pacer_next(&self->pacers[kind], most);
    self->running[kind]++;
    return (task){.kind = TASK_BATCH, .batch_kind = kind, .count = count};
}

static task choose_direct(device_miner *self, double *wake_at)
{
    const zk_aleo_orders *orders = &self->orders;
    if (!self->began) {
        self->began = true;
        return choose_batch(self, ZK_ALEO_DIRECT, 1); /* a batch of one ends soonest */
    }
    bool cpu_is_needed = self->is_host && (!orders->attempted || (orders->tables && !orders->built));
    if (cpu_is_needed) {
        if (self->running[ZK_ALEO_DIRECT] > 0) return (task){.kind = TASK_NONE};
        *wake_at = self->rest_until;
        if (zk_now() < self->rest_until) return (task){.kind = TASK_NONE};
    }
    return choose_batch(self, ZK_ALEO_DIRECT, UINT64_MAX);
}

static task choose(device_miner *self, uint64_t backlog_count, double *wake_at)
{
    const zk_aleo_orders *orders = &self->orders;
    if (self->powers_loaded < self->miner->setup->count)
        return choose_load(self, TASK_LOAD_POWERS, self->powers_loaded, self->prover->max_terms);

    bool use_table = self->prover->table && orders->built;
    uint64_t missing = terms_of(orders) - self->table_loaded;
    if (use_table && missing > 0) {
        /* The last stream to finish with the old table goes on to load the new one. */
        if (self->running[ZK_ALEO_SHORTCUT] > 0) return (task){.kind = TASK_NONE};
        return choose_load(self, TASK_LOAD_TABLE, self->table_loaded,
                           zk_pacer_next(&self->table_pacer, missing));
    }
    if (orders->job_serial == 0 || orders->paused) return (task){.kind = TASK_NONE};
    if (backlog_count > 0) return choose_batch(self, ZK_ALEO_OPENING, backlog_count);
    return use_table ? choose_batch(self, ZK_ALEO_SHORTCUT, UINT64_MAX) : choose_direct(self, wake_at);
}

/* Queueing */

static zk_status queue_load(const device_miner *self, const feed *stream, const zk_step *step, zk_error *err)
{
    const task *load = &stream->queued;
    zk_bls377_g1_affine *staging = zk_aleo_prover_staging(self->prover);
    bool powers = load->kind == TASK_LOAD_POWERS;
    if (powers)
        memcpy(staging, self->miner->setup->powers + load->first, load->count * sizeof *staging);
    else if (!zk_aleo_miner_copy_bases(self->miner, staging, stream->orders.epoch_serial, load->first,
                                       load->count))
        return ZK_OK; /* the epoch has just passed, as the next step will find */
    return zk_aleo_queue_bases(self->prover, step->stream,
                               powers ? self->prover->powers : self->prover->table, load->first, load->count,
                               err);
}

static zk_status queue_batch(const device_miner *self, feed *stream, zk_step *step, zk_error *err)
{
    task *batch = &stream->queued;
    zk_aleo_lane *lane = &self->prover->lanes[step->stream_index];
    const zk_aleo_job *job = &stream->orders.job;
    if (batch->batch_kind == ZK_ALEO_OPENING)
        return zk_aleo_queue_openings(lane, step->stream, job, being_opened(stream), batch->count, err);
    batch->first = atomic_fetch_add(&self->miner->next_nonce, batch->count);
    step->operations = batch->count;
    return zk_aleo_queue_attempts(lane, step->stream, batch->batch_kind, job, batch->first, batch->count,
                                  err);
}

zk_step_outcome zk_aleo_device_miner_step(void *attachment, zk_step *step, zk_error *err)
{
    device_miner *self = attachment;
    feed *stream = &self->feeds[step->stream_index];
    take_results(self, stream, step);
    drop_weak_shares(self, stream);

    pthread_mutex_lock(&self->lock);
    refresh_orders(self);
    account_for(self, stream, step->last_seconds);
    if (stream->orders.job_serial != self->orders.job_serial) stream->backlog_count = 0;
    stream->orders = self->orders;
    stream->queued = choose(self, stream->backlog_count, &step->wake_at);
    pthread_mutex_unlock(&self->lock);

    if (stream->queued.kind == TASK_NONE) return ZK_STEP_IDLE;
    zk_status status = stream->queued.kind == TASK_BATCH ? queue_batch(self, stream, step, err)
                                                         : queue_load(self, stream, step, err);
    return status == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}
