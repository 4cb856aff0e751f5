/* Hands jobs from the queue to a device's station, and back when it has finished with them or has failed. */
#include "proofs/groth16/workload.h"

#include <stdlib.h>

#include "proofs/groth16/practice.h"
#include "proofs/groth16/station.h"

typedef struct {
    zk_groth16_queue *queue;
    const zk_device *device;
    zk_groth16_station *station;
    unsigned all_streams; /* a bit for each */
    atomic_bool distrusted;

    pthread_mutex_t lock; /* for the rest; taken before the queue's */
    zk_groth16_job *job;
    unsigned busy_streams; /* that have not finished with the job */
    unsigned steps_under_way;
    bool retired;
} post;

static zk_status attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                        zk_error *err)
{
    *attachment = NULL;
    post *self = malloc(sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    *self = (post){.queue = shared, .device = device, .all_streams = (1U << plan->streams) - 1};
    zk_status status = zk_groth16_station_new(&self->station, self->queue, device, plan, err);
    if (status != ZK_OK) {
        free(self);
        return status;
    }
    pthread_mutex_init(&self->lock, NULL);
    zk_groth16_queue_join(self->queue);
    *attachment = self;
    return ZK_OK;
}

static void detach(void *attachment)
{
    post *self = attachment;
    zk_groth16_station_free(self->station);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

/* Only steps touch a job: what they queue works on the station's own memory. */
static void release_if_over_and_unlock(post *self)
{
    if (self->job && self->steps_under_way == 0 && (self->busy_streams == 0 || self->retired)) {
        if (self->busy_streams != 0) zk_groth16_station_abandon(self->station);
        zk_groth16_release(self->queue, self->job);
        self->job = NULL;
        self->busy_streams = 0;
    }
    pthread_mutex_unlock(&self->lock);
}

static void retire(void *attachment)
{
    post *self = attachment;
    zk_groth16_queue_leave(self->queue);
    pthread_mutex_lock(&self->lock);
    self->retired = true;
    release_if_over_and_unlock(self);
}

/* Gives ZK_STEP_MORE if the stream has a job to work on. */
static zk_step_outcome begin_step(post *self, unsigned stream_bit)
{
    pthread_mutex_lock(&self->lock);
    const bool must_stop = self->retired || (!self->job && atomic_load(&self->distrusted));
    if (!must_stop && !self->job) {
        self->job = zk_groth16_take(self->queue, self->device, &self->distrusted);
        if (self->job) zk_groth16_station_begin(self->station, self->job);
        self->busy_streams = self->job ? self->all_streams : 0;
    }
    const bool works = !must_stop && (self->busy_streams & stream_bit);
    self->steps_under_way += works;
    pthread_mutex_unlock(&self->lock);
    return must_stop ? ZK_STEP_FAILED : works ? ZK_STEP_MORE : ZK_STEP_IDLE;
}

static zk_step_outcome step(void *attachment, zk_step *turn, zk_error *err)
{
    post *self = attachment;
    const unsigned stream_bit = 1U << turn->stream_index;
    zk_step_outcome outcome = begin_step(self, stream_bit);
    if (outcome == ZK_STEP_FAILED)
        zk_error_set(err, ZK_E_DEVICE, "it made a wrong proof; check its clocks and cooling");
    if (outcome != ZK_STEP_MORE) return outcome;

    outcome = zk_groth16_station_step(self->station, turn, err);
    pthread_mutex_lock(&self->lock);
    self->steps_under_way--;
    if (outcome == ZK_STEP_DONE) self->busy_streams &= ~stream_bit;
    release_if_over_and_unlock(self);
    return outcome == ZK_STEP_DONE ? ZK_STEP_MORE : outcome; /* to look for the next job at once */
}

const zk_workload zk_groth16_workload = {
    .name = "groth16",
    .summary = "one Groth16 proof over BN254, verified",
    .least_log_n = ZK_PRACTICE_LEAST_LOG_N,
    .default_log_n = 16,
    .most_log_n = ZK_MAX_LOG_DOMAIN,
    .has_table_option = true,
    .plan = zk_groth16_plan,
    .attach = attach,
    .retire = retire,
    .detach = detach,
    .step = step,
    .set_waker = zk_groth16_queue_set_waker,
};
