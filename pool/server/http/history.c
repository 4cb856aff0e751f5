#include "pool/server/http/history.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/threads.h"

struct zk_history {
    zk_store *store;
    pthread_t thread;

    /* The thread's own. */
    zk_circuit_figures *last;
    size_t last_count;
    uint64_t proofs;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t stop;
    bool is_stopping;
    zk_sample ring[ZK_HISTORY_SAMPLES];
    size_t taken;
};

/* Circuit by circuit, since one that is deleted takes its count with it. */
static uint64_t proofs_since_last(const zk_history *history, const zk_circuit_figures *now)
{
    uint64_t done = now->jobs[ZK_STORED_DONE];
    for (const zk_circuit_figures *was = history->last; was < history->last + history->last_count; was++)
        if (strcmp(was->circuit, now->circuit) == 0 && was->jobs[ZK_STORED_DONE] <= done)
            return done - was->jobs[ZK_STORED_DONE];
    return done;
}

/* A store that does not answer leaves a longer step. Others report it. */
static void take_sample(zk_history *history)
{
    zk_sample sample = {0};
    zk_circuit_figures *figures;
    size_t count;
    zk_error err;
    if (zk_store_now(&sample.at, history->store, &err) != ZK_OK ||
        zk_store_get_figures(&figures, &count, history->store, &err) != ZK_OK)
        return;
    for (size_t i = 0; i < count; i++) {
        sample.queued += figures[i].jobs[ZK_STORED_QUEUED];
        if (history->taken > 0) history->proofs += proofs_since_last(history, &figures[i]);
    }
    sample.proofs = history->proofs;
    free(history->last);
    history->last = figures;
    history->last_count = count;

    pthread_mutex_lock(&history->lock);
    history->ring[history->taken++ % ZK_HISTORY_SAMPLES] = sample;
    pthread_mutex_unlock(&history->lock);
}

static void *keep_sampling(void *argument)
{
    zk_history *history = argument;
    for (;;) {
        double next = zk_now() + ZK_HISTORY_STEP_SECONDS;
        pthread_mutex_lock(&history->lock);
        while (!history->is_stopping)
            if (!zk_cond_wait_until(&history->stop, &history->lock, next)) break;
        bool is_stopping = history->is_stopping;
        pthread_mutex_unlock(&history->lock);
        if (is_stopping) return NULL;
        take_sample(history);
    }
}

static void release(zk_history *history)
{
    pthread_cond_destroy(&history->stop);
    pthread_mutex_destroy(&history->lock);
    free(history->last);
    free(history);
}

zk_status zk_history_new(zk_history **out, zk_store *store, zk_error *err)
{
    *out = NULL;
    zk_history *history = malloc(sizeof *history);
    if (!history) return zk_fail(err, ZK_E_NOMEM, "no memory for the pool's history");
    *history = (zk_history){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&history->stop);
    take_sample(history);
    zk_status status = zk_thread_start(&history->thread, "history", keep_sampling, history, err);
    if (status == ZK_OK)
        *out = history;
    else
        release(history);
    return status;
}

void zk_history_free(zk_history *history)
{
    if (!history) return;
    pthread_mutex_lock(&history->lock);
    history->is_stopping = true;
    pthread_cond_signal(&history->stop);
    pthread_mutex_unlock(&history->lock);
    pthread_join(history->thread, NULL);
    release(history);
}

size_t zk_history_read(zk_sample out[ZK_HISTORY_SAMPLES], zk_history *history)
{
    pthread_mutex_lock(&history->lock);
    size_t count = zk_min(history->taken, ZK_HISTORY_SAMPLES);
    for (size_t i = 0; i < count; i++)
        out[i] = history->ring[(history->taken - count + i) % ZK_HISTORY_SAMPLES];
    pthread_mutex_unlock(&history->lock);
    return count;
}
