#include "worker/jobs/generators.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "worker/jobs/fetchers.h"

#define REFUSAL_SECONDS 600 /* not for ever, since a compile may have been slow only on a busy rig */
#define WATCH_SECONDS 0.1

typedef struct entry {
    const zk_system *system;
    zk_key_hash hash;
    zk_circuit_shape shape;
    char hex[2 * ZK_SHA256_BYTES + 1]; /* the hash, which labels its compiled code */
    TAILQ_ENTRY(entry) link;
    atomic_uint users; /* changed under the lock; those that wait for it count too */

    bool is_opening;         /* by one thread, to which the members below belong meanwhile */
    zk_generator *generator; /* or else the next three say why there is none */
    zk_error failure;
    zk_jobs_fault fault;
    double refused_until;
} entry;

struct zk_generators {
    pthread_mutex_t lock;
    pthread_cond_t opened;
    TAILQ_HEAD(, entry) entries; /* the least recently used first */
    size_t count;
};

zk_status zk_generators_new(zk_generators **out, zk_error *err)
{
    zk_generators *self = *out = malloc(sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of the witness generators");
    *self = (zk_generators){.lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&self->opened);
    TAILQ_INIT(&self->entries);
    return ZK_OK;
}

/* Closing */

static void close_and_unlock(zk_generators *self, entry *it)
{
    TAILQ_REMOVE(&self->entries, it, link);
    self->count--;
    pthread_mutex_unlock(&self->lock);
    if (it->generator) {
        zk_log(ZK_LOG_DEBUG, "closing the generator %s", zk_key_hash_text(&it->hash).text);
        it->system->inputs->close_generator(it->generator);
    }
    free(it);
}

static bool close_one_beyond(zk_generators *self, size_t count)
{
    pthread_mutex_lock(&self->lock);
    entry *it = self->count > count ? TAILQ_FIRST(&self->entries) : NULL;
    while (it && it->users > 0) it = TAILQ_NEXT(it, link);
    if (it)
        close_and_unlock(self, it);
    else
        pthread_mutex_unlock(&self->lock);
    return it != NULL;
}

bool zk_generators_shed(zk_generators *generators, const zk_key_hash *spared)
{
    pthread_mutex_lock(&generators->lock);
    for (entry *it = TAILQ_FIRST(&generators->entries); it; it = TAILQ_NEXT(it, link)) {
        if (it->users > 0 || !it->generator || (spared && zk_key_hash_equal(&it->hash, spared))) continue;
        close_and_unlock(generators, it);
        return true;
    }
    pthread_mutex_unlock(&generators->lock);
    return false;
}

void zk_generators_forget(zk_generators *generators, const zk_key_hash *hash, const zk_system *system,
                          const char *cache_folder)
{
    for (;;) { /* it has an entry for each shape of key */
        pthread_mutex_lock(&generators->lock);
        entry *it = TAILQ_FIRST(&generators->entries);
        while (it && (it->users > 0 || !zk_key_hash_equal(&it->hash, hash))) it = TAILQ_NEXT(it, link);
        if (!it) break;
        close_and_unlock(generators, it);
    }
    pthread_mutex_unlock(&generators->lock);
    char hex[2 * ZK_SHA256_BYTES + 1];
    system->inputs->discard_compiled(cache_folder, zk_hex_encode(hex, hash->bytes, sizeof hash->bytes));
}

void zk_generators_free(zk_generators *generators)
{
    if (!generators) return;
    while (close_one_beyond(generators, 0)) continue;
    pthread_cond_destroy(&generators->opened);
    free(generators);
}

/* Opening */

static zk_status get_file(zk_generator_file *out, entry *it, const zk_generator_request *request,
                          zk_canceller canceller)
{
    char path[sizeof ZK_JOBS_GENERATOR_ROUTE + sizeof it->hex];
    snprintf(path, sizeof path, ZK_JOBS_GENERATOR_ROUTE, it->hex);
    bool is_unobtainable = false;
    zk_key_request order = {it->hash, request->bytes, NULL, path, canceller, it->system, &is_unobtainable};
    zk_status status = zk_fetcher_new(&order.fetcher, ZK_DOWNLOAD_PATIENCE_SECONDS, &it->failure);
    if (status == ZK_OK) {
        zk_fetcher_aim(order.fetcher, request->pool);
        status = zk_key_cache_get_generator(out, request->cache, &order, &it->failure);
    }
    zk_fetcher_free(order.fetcher);
    it->fault = is_unobtainable ? ZK_FAULT_NO_KEY : zk_jobs_fault_of(status, ZK_FAULT_WORKER);
    return status;
}

typedef struct {
    const entry *entry;
    zk_canceller canceller; /* of the job that opens it */
} opening;

/* The work goes on for the jobs that wait, even if the one that began it is cancelled. */
static bool is_unwanted(void *context)
{
    const opening *it = context;
    return it->entry->users == 1 && zk_is_cancelled(it->canceller);
}

static void open_entry(entry *it, const zk_generator_request *request)
{
    const zk_canceller canceller = {is_unwanted, &(opening){it, request->canceller}};
    zk_generator_file file;
    if ((it->failure.status = get_file(&file, it, request, canceller)) != ZK_OK) return;

    const zk_short_text name = zk_key_hash_text(&it->hash);
    zk_generator_settings settings = *request->settings;
    settings.cache_label = it->hex;
    const double began = zk_now();
    const zk_status status = it->failure.status = it->system->inputs->open_generator(
        &it->generator, file.path.text, it->shape, &settings, canceller, &it->failure);
    close(file.lock);
    if (status == ZK_OK) {
        zk_log(ZK_LOG_INFO, "the generator %s was made ready in %.3g s", name.text, zk_now() - began);
        return;
    }
    it->generator = NULL;
    const bool is_refused = status == ZK_E_INPUT || status == ZK_E_TIMEOUT;
    it->fault = zk_jobs_fault_of(status, is_refused ? ZK_FAULT_PROGRAM : ZK_FAULT_WORKER);
    if (!is_refused) return;
    it->refused_until = zk_now() + REFUSAL_SECONDS;
    zk_error_context(&it->failure, "the generator %s is refused", name.text);
    zk_log(ZK_LOG_DEBUG, "the generator %s will not be tried again for %d s", name.text, REFUSAL_SECONDS);
}

/* Holding */

/* Needs the lock. Any other entry goes with its last user, or when there are too many. */
static bool is_current(const entry *it)
{
    return it->is_opening || it->generator || zk_now() < it->refused_until;
}

static bool serves(const entry *it, const zk_generator_request *request)
{
    return zk_key_hash_equal(&it->hash, &request->hash) && it->system == request->system &&
           it->shape.wires == request->shape.wires && it->shape.signals == request->shape.signals &&
           is_current(it);
}

/* Needs the lock, and lets go of it meanwhile. NULL if there is no memory. */
static entry *add_and_open(zk_generators *self, const zk_generator_request *request)
{
    entry *it = malloc(sizeof *it);
    if (!it) return NULL;
    *it = (entry){request->system, request->hash, request->shape, .users = 1, .is_opening = true};
    zk_hex_encode(it->hex, it->hash.bytes, sizeof it->hash.bytes);
    TAILQ_INSERT_TAIL(&self->entries, it, link);
    self->count++;
    pthread_mutex_unlock(&self->lock);
    while (close_one_beyond(self, ZK_MOST_GENERATORS)) continue;
    open_entry(it, request);
    pthread_mutex_lock(&self->lock);
    it->is_opening = false;
    pthread_cond_broadcast(&self->opened);
    return it;
}

/* Gives the entry once its opening has ended, well or not. NULL if cancelled, or if there is no memory. */
static entry *hold(zk_generators *self, const zk_generator_request *request)
{
    pthread_mutex_lock(&self->lock);
    entry *it = TAILQ_FIRST(&self->entries);
    while (it && !serves(it, request)) it = TAILQ_NEXT(it, link);
    if (it) {
        it->users++;
        TAILQ_REMOVE(&self->entries, it, link);
        TAILQ_INSERT_TAIL(&self->entries, it, link);
    } else {
        it = add_and_open(self, request);
    }
    while (it && it->is_opening && !zk_is_cancelled(request->canceller))
        zk_cond_wait_until(&self->opened, &self->lock, zk_now() + WATCH_SECONDS);
    if (it && it->is_opening) {
        it->users--;
        it = NULL;
    }
    pthread_mutex_unlock(&self->lock);
    return it;
}

static void release(zk_generators *self, entry *it)
{
    pthread_mutex_lock(&self->lock);
    if (--it->users == 0 && !is_current(it))
        close_and_unlock(self, it);
    else
        pthread_mutex_unlock(&self->lock);
}

/* Running */

static zk_status run(zk_generated_witness *out, zk_jobs_fault *fault, const entry *it,
                     const zk_generator_request *request, zk_error *err)
{
    if (!it->generator) {
        *fault = it->fault;
        *err = it->failure;
        return it->failure.status;
    }
    const zk_status status = it->system->inputs->generate(out, it->generator, request->input,
                                                          request->input_bytes, request->canceller, err);
    *fault = zk_jobs_fault_of(status, status == ZK_E_INPUT ? ZK_FAULT_WITNESS : ZK_FAULT_PROGRAM);
    if (status == ZK_E_TIMEOUT) {
        const zk_error cause = *err;
        zk_error_set(err, status, "%s: if it is only slow, raise --witness-seconds", cause.message);
    }
    return status;
}

zk_status zk_generators_run(zk_generated_witness *out, zk_jobs_fault *fault, zk_generators *generators,
                            const zk_generator_request *request, zk_error *err)
{
    *out = (zk_generated_witness){0};
    /* A job may join an opening just as that is given up, and then begins another. */
    while (!zk_is_cancelled(request->canceller)) {
        entry *it = hold(generators, request);
        if (!it && zk_is_cancelled(request->canceller)) break;
        if (!it) {
            *fault = ZK_FAULT_UNABLE;
            return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of a generator");
        }
        const zk_status status = run(out, fault, it, request, err);
        release(generators, it);
        if (status != ZK_E_CANCELLED) return status;
    }
    *fault = ZK_FAULT_WORKER;
    return zk_fail(err, ZK_E_CANCELLED, "cancelled");
}
