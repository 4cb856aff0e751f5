#include "worker/jobs/hands.h"

#include <stdlib.h>

#include "core/sys/clock.h"

typedef struct {
    zk_hands *team;
    zk_fetcher *fetcher;
    pthread_t thread;
} hand;

struct zk_hands {
    zk_hands_settings settings;
    zk_wakeup *has_done;
    hand hands[ZK_JOBS_MAX_LEASES];
    size_t started;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_work, has_left;
    STAILQ_HEAD(, zk_rig_job) waiting, done;
    size_t left;
    bool is_closing;
};

static void *work(void *argument)
{
    const hand *self = argument;
    zk_hands *team = self->team;
    pthread_mutex_lock(&team->lock);
    while (!team->is_closing) {
        zk_rig_job *job = STAILQ_FIRST(&team->waiting);
        if (!job) {
            pthread_cond_wait(&team->has_work, &team->lock);
            continue;
        }
        STAILQ_REMOVE_HEAD(&team->waiting, in_hands);
        pthread_mutex_unlock(&team->lock);
        zk_rig_job_do(job, team->settings.shop, self->fetcher);
        pthread_mutex_lock(&team->lock);
        STAILQ_INSERT_TAIL(&team->done, job, in_hands);
        zk_wakeup_signal(team->has_done);
    }
    team->left++;
    pthread_cond_signal(&team->has_left);
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

void zk_hands_collect(zk_hands *hands)
{
    for (;;) {
        pthread_mutex_lock(&hands->lock);
        zk_rig_job *job = STAILQ_FIRST(&hands->done);
        if (job) STAILQ_REMOVE_HEAD(&hands->done, in_hands);
        pthread_mutex_unlock(&hands->lock);
        if (!job) return;
        hands->settings.done(hands->settings.context, job);
    }
}

static void on_done(void *context)
{
    zk_hands_collect(context);
}

static zk_status start_hand(zk_hands *team, zk_error *err)
{
    hand *self = &team->hands[team->started];
    self->team = team;
    zk_status status = zk_fetcher_new(&self->fetcher, team->settings.patience, err);
    if (status == ZK_OK) status = zk_thread_start(&self->thread, "zk-job", work, self, err);
    if (status == ZK_OK)
        team->started++;
    else
        zk_fetcher_free(self->fetcher);
    return status;
}

zk_status zk_hands_new(zk_hands **out, struct event_base *base, const zk_hands_settings *settings,
                       zk_error *err)
{
    zk_hands *hands = *out = calloc(1, sizeof *hands);
    if (!hands) return zk_fail(err, ZK_E_NOMEM, "no memory for the threads of proof jobs");
    hands->settings = *settings;
    pthread_mutex_init(&hands->lock, NULL);
    zk_cond_init(&hands->has_work);
    zk_cond_init(&hands->has_left);
    STAILQ_INIT(&hands->waiting);
    STAILQ_INIT(&hands->done);
    zk_status status = zk_wakeup_new(&hands->has_done, base, on_done, hands, err);
    while (status == ZK_OK && hands->started < settings->count) status = start_hand(hands, err);
    if (status == ZK_OK) return ZK_OK;
    zk_hands_free(hands, ZK_MAX_WAIT_SECONDS);
    *out = NULL;
    return status;
}

void zk_hands_give(zk_hands *hands, zk_rig_job *job)
{
    pthread_mutex_lock(&hands->lock);
    STAILQ_INSERT_TAIL(&hands->waiting, job, in_hands);
    pthread_cond_signal(&hands->has_work);
    pthread_mutex_unlock(&hands->lock);
}

bool zk_hands_free(zk_hands *hands, double seconds)
{
    if (!hands) return true;
    const double deadline = zk_now() + seconds;
    pthread_mutex_lock(&hands->lock);
    hands->is_closing = true;
    pthread_cond_broadcast(&hands->has_work);
    while (hands->left < hands->started && zk_cond_wait_until(&hands->has_left, &hands->lock, deadline))
        continue;
    const bool have_left = hands->left == hands->started;
    pthread_mutex_unlock(&hands->lock);
    if (!have_left) return false;

    for (size_t i = 0; i < hands->started; i++) {
        pthread_join(hands->hands[i].thread, NULL);
        zk_fetcher_free(hands->hands[i].fetcher);
    }
    zk_wakeup_free(hands->has_done);
    pthread_cond_destroy(&hands->has_work);
    pthread_cond_destroy(&hands->has_left);
    pthread_mutex_destroy(&hands->lock);
    free(hands);
    return true;
}
