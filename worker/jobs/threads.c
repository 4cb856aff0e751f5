#include "worker/jobs/threads.h"

#include <stdlib.h>

#include "core/sys/clock.h"

struct zk_job_threads {
    zk_job_threads_settings settings;
    zk_wakeup *has_done;
    pthread_t all[ZK_JOBS_MAX_LEASES];
    size_t started, jobs; /* the second counts those given and not yet collected */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_work, has_left;
    STAILQ_HEAD(, zk_rig_job) waiting, done;
    size_t left;
    bool is_closing;
};

static void *work(void *argument)
{
    zk_job_threads *threads = argument;
    pthread_mutex_lock(&threads->lock);
    while (!threads->is_closing) {
        zk_rig_job *job = STAILQ_FIRST(&threads->waiting);
        if (!job) {
            pthread_cond_wait(&threads->has_work, &threads->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&threads->waiting, in_queue);
        pthread_mutex_unlock(&threads->lock);
        zk_rig_job_do(job, threads->settings.resources);
        pthread_mutex_lock(&threads->lock);
        if (STAILQ_EMPTY(&threads->done)) zk_wakeup_signal(threads->has_done);
        STAILQ_INSERT_TAIL(&threads->done, job, in_queue);
    }
    threads->left++;
    pthread_cond_signal(&threads->has_left);
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

void zk_job_threads_collect(zk_job_threads *threads)
{
    for (;;) {
        pthread_mutex_lock(&threads->lock);
        zk_rig_job *job = STAILQ_FIRST(&threads->done);
        if (job) STAILQ_REMOVE_HEAD(&threads->done, in_queue);
        pthread_mutex_unlock(&threads->lock);
        if (!job) return;
        threads->jobs--;
        threads->settings.done(threads->settings.context, job);
    }
}

static void on_done(void *context)
{
    zk_job_threads_collect(context);
}

static zk_status start_thread(zk_job_threads *threads, zk_error *err)
{
    const zk_status status = zk_thread_start(&threads->all[threads->started], "zk-job", work, threads, err);
    if (status == ZK_OK) threads->started++;
    return status;
}

zk_status zk_job_threads_new(zk_job_threads **out, struct event_base *base,
                             const zk_job_threads_settings *settings, zk_error *err)
{
    zk_job_threads *threads = *out = calloc(1, sizeof *threads);
    if (!threads) return zk_fail(err, ZK_E_NOMEM, "no memory for the threads of proof jobs");
    threads->settings = *settings;
    pthread_mutex_init(&threads->lock, NULL);
    zk_cond_init(&threads->has_work);
    zk_cond_init(&threads->has_left);
    STAILQ_INIT(&threads->waiting);
    STAILQ_INIT(&threads->done);
    zk_status status = zk_wakeup_new(&threads->has_done, base, on_done, threads, err);
    if (status == ZK_OK) status = start_thread(threads, err);
    if (status == ZK_OK) return ZK_OK;
    zk_job_threads_free(threads, ZK_MAX_WAIT_SECONDS);
    *out = NULL;
    return status;
}

void zk_job_threads_give(zk_job_threads *threads, zk_rig_job *job)
{
    if (++threads->jobs > threads->started && threads->started < threads->settings.most)
        start_thread(threads, NULL);
    pthread_mutex_lock(&threads->lock);
    STAILQ_INSERT_TAIL(&threads->waiting, job, in_queue);
    pthread_mutex_unlock(&threads->lock);
    pthread_cond_signal(&threads->has_work);
}

bool zk_job_threads_free(zk_job_threads *threads, double seconds)
{
    if (!threads) return true;
    const double deadline = zk_now() + seconds;
    pthread_mutex_lock(&threads->lock);
    threads->is_closing = true;
    pthread_cond_broadcast(&threads->has_work);
    while (threads->left < threads->started &&
           zk_cond_wait_until(&threads->has_left, &threads->lock, deadline))
        continue;
    const bool have_left = threads->left == threads->started;
    pthread_mutex_unlock(&threads->lock);
    if (!have_left) return false;

    for (size_t i = 0; i < threads->started; i++) pthread_join(threads->all[i], NULL);
    zk_wakeup_free(threads->has_done);
    pthread_cond_destroy(&threads->has_work);
    pthread_cond_destroy(&threads->has_left);
    pthread_mutex_destroy(&threads->lock);
    free(threads);
    return true;
}
