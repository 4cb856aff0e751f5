#include "proofs/groth16/job.h"

#include "core/sys/clock.h"

void zk_groth16_queue_init(zk_groth16_queue *queue, const zk_groth16_wishes *wishes, zk_threads *threads)
{
    *queue = (zk_groth16_queue){.wishes = *wishes, .threads = threads};
    pthread_mutex_init(&queue->lock, NULL);
    zk_cond_init(&queue->changed);
    TAILQ_INIT(&queue->waiting);
}

void zk_groth16_queue_destroy(zk_groth16_queue *queue)
{
    pthread_cond_destroy(&queue->changed);
    pthread_mutex_destroy(&queue->lock);
}

/* These three need the lock. */

static void wake(const zk_groth16_queue *queue)
{
    if (queue->waker.wake) queue->waker.wake(queue->waker.context);
}

static void decide(zk_groth16_queue *queue, zk_groth16_job *job, zk_job_outcome outcome,
                   const zk_error *error)
{
    if (job->outcome != ZK_JOB_PENDING) return;
    if (error) job->error = *error;
    job->outcome = outcome;
    pthread_cond_broadcast(&queue->changed);
    if (outcome != ZK_JOB_SUMMED) wake(queue); /* a stream may be waiting for what will not come */
}

static void release(zk_groth16_queue *queue, zk_groth16_job *job)
{
    decide(queue, job, ZK_JOB_LOST, NULL);
    job->released = true;
    pthread_cond_broadcast(&queue->changed);
}

/* Owners */

void zk_groth16_submit(zk_groth16_queue *queue, zk_groth16_job *job)
{
    pthread_mutex_lock(&queue->lock);
    if (queue->devices == 0) {
        release(queue, job);
    } else {
        TAILQ_INSERT_TAIL(&queue->waiting, job, link);
        wake(queue);
    }
    pthread_mutex_unlock(&queue->lock);
}

static bool await(zk_groth16_queue *queue, const zk_groth16_job *job, bool (*is_over)(const zk_groth16_job *),
                  double seconds)
{
    double deadline = zk_now() + seconds;
    pthread_mutex_lock(&queue->lock);
    while (!is_over(job) && zk_cond_wait_until(&queue->changed, &queue->lock, deadline)) continue;
    bool over = is_over(job);
    pthread_mutex_unlock(&queue->lock);
    return over;
}

static bool has_outcome(const zk_groth16_job *job)
{
    return job->outcome != ZK_JOB_PENDING;
}

static bool is_released(const zk_groth16_job *job)
{
    return job->released;
}

bool zk_groth16_await_outcome(zk_groth16_queue *queue, const zk_groth16_job *job, double seconds)
{
    return await(queue, job, has_outcome, seconds);
}

bool zk_groth16_await_release(zk_groth16_queue *queue, const zk_groth16_job *job, double seconds)
{
    return await(queue, job, is_released, seconds);
}

void zk_groth16_cancel(zk_groth16_queue *queue, zk_groth16_job *job)
{
    pthread_mutex_lock(&queue->lock);
    decide(queue, job, ZK_JOB_CANCELLED, NULL);
    if (!job->device && !job->released) {
        TAILQ_REMOVE(&queue->waiting, job, link);
        release(queue, job);
    }
    pthread_mutex_unlock(&queue->lock);
}

void zk_groth16_distrust(zk_groth16_queue *queue, const zk_groth16_job *job)
{
    atomic_store(job->device_distrusted, true);
    zk_groth16_queue_wake(queue);
}

/* Devices */

void zk_groth16_queue_set_waker(void *shared, const zk_waker *waker)
{
    zk_groth16_queue *queue = shared;
    pthread_mutex_lock(&queue->lock);
    queue->waker = waker ? *waker : (zk_waker){0};
    pthread_mutex_unlock(&queue->lock);
}

void zk_groth16_queue_wake(zk_groth16_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    wake(queue);
    pthread_mutex_unlock(&queue->lock);
}

void zk_groth16_queue_join(zk_groth16_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->devices++;
    pthread_mutex_unlock(&queue->lock);
}

void zk_groth16_queue_leave(zk_groth16_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->devices--;
    while (queue->devices == 0 && !TAILQ_EMPTY(&queue->waiting)) {
        zk_groth16_job *job = TAILQ_FIRST(&queue->waiting);
        TAILQ_REMOVE(&queue->waiting, job, link);
        release(queue, job);
    }
    pthread_mutex_unlock(&queue->lock);
}

zk_groth16_job *zk_groth16_take(zk_groth16_queue *queue, const zk_device *device, atomic_bool *distrusted)
{
    pthread_mutex_lock(&queue->lock);
    zk_groth16_job *job = TAILQ_FIRST(&queue->waiting);
    if (job) {
        TAILQ_REMOVE(&queue->waiting, job, link);
        job->device = device;
        job->device_distrusted = distrusted;
        wake(queue); /* the device's other stream */
    }
    pthread_mutex_unlock(&queue->lock);
    return job;
}

void zk_groth16_decide(zk_groth16_queue *queue, zk_groth16_job *job, zk_job_outcome outcome,
                       const zk_error *error)
{
    pthread_mutex_lock(&queue->lock);
    decide(queue, job, outcome, error);
    pthread_mutex_unlock(&queue->lock);
}

void zk_groth16_release(zk_groth16_queue *queue, zk_groth16_job *job)
{
    pthread_mutex_lock(&queue->lock);
    release(queue, job);
    pthread_mutex_unlock(&queue->lock);
}
