#include "worker/jobs/provers.h"

#include <stdlib.h>

#include "core/sys/text.h"

#define MOST_KEYS 256 /* each has a descriptor */

typedef struct entry {
    const zk_system *system;
    zk_cached_key *key;
    zk_system_prover *prover;
    unsigned users;
    bool is_damaged; /* it goes with its last user */
    TAILQ_ENTRY(entry) link;
} entry;

struct zk_provers {
    zk_executor *executor;
    zk_prover_settings settings;
    pthread_mutex_t opening; /* so that a key's first jobs open it once */

    pthread_mutex_t lock;        /* for the rest */
    TAILQ_HEAD(, entry) entries; /* the least recently used first */
    size_t count;
};

zk_status zk_provers_new(zk_provers **out, const zk_devices *devices, const zk_prover_settings *settings,
                         zk_error *err)
{
    zk_provers *self = *out = malloc(sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of the keys");
    *self = (zk_provers){devices->executor, *settings, PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&self->entries);
    return ZK_OK;
}

/* Closing */

static void close_and_unlock(zk_provers *self, entry *it)
{
    TAILQ_REMOVE(&self->entries, it, link);
    self->count--;
    pthread_mutex_unlock(&self->lock);
    it->system->close_prover(it->prover);
    zk_key_release(it->key);
    free(it);
}

static bool close_one_beyond(zk_provers *self, size_t count)
{
    pthread_mutex_lock(&self->lock);
    entry *it = self->count > count ? TAILQ_FIRST(&self->entries) : NULL;
    while (it && it->users > 0) it = TAILQ_NEXT(it, link);
    if (!it) {
        pthread_mutex_unlock(&self->lock);
        return false;
    }
    close_and_unlock(self, it);
    return true;
}

bool zk_provers_shed(zk_provers *provers)
{
    return zk_executor_shed(provers->executor) || close_one_beyond(provers, 0);
}

void zk_provers_forget(zk_provers *provers, const zk_key_hash *key)
{
    for (;;) { /* a copy that was found damaged has a prover of its own */
        pthread_mutex_lock(&provers->lock);
        entry *it = TAILQ_FIRST(&provers->entries);
        while (it && (it->users > 0 || !zk_key_hash_equal(zk_key_hash_of(it->key), key)))
            it = TAILQ_NEXT(it, link);
        if (!it) break;
        close_and_unlock(provers, it);
    }
    pthread_mutex_unlock(&provers->lock);
}

bool zk_provers_free(zk_provers *provers)
{
    if (!provers) return true;
    while (close_one_beyond(provers, 0)) continue;
    const bool is_idle = zk_executor_drain(provers->executor);
    free(provers);
    return is_idle;
}

/* Holding */

static entry *find(zk_provers *self, const zk_cached_key *key)
{
    pthread_mutex_lock(&self->lock);
    entry *it = TAILQ_FIRST(&self->entries);
    while (it && (it->key != key || it->is_damaged)) it = TAILQ_NEXT(it, link);
    if (it) {
        it->users++;
        TAILQ_REMOVE(&self->entries, it, link);
        TAILQ_INSERT_TAIL(&self->entries, it, link);
    }
    pthread_mutex_unlock(&self->lock);
    return it;
}

static zk_status open_entry(entry **out, zk_provers *self, const zk_system *system, zk_cached_key *key,
                            zk_error *err)
{
    entry *it = malloc(sizeof *it);
    if (!it) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of a key");
    *it = (entry){system, key, .users = 1};
    const zk_status status =
        system->open_prover(&it->prover, zk_key_opened(key), &self->settings, self->executor, err);
    if (status != ZK_OK) {
        free(it);
        return status;
    }
    zk_key_retain(key);
    pthread_mutex_lock(&self->lock);
    TAILQ_INSERT_TAIL(&self->entries, it, link);
    self->count++;
    pthread_mutex_unlock(&self->lock);
    close_one_beyond(self, MOST_KEYS);
    *out = it;
    return ZK_OK;
}

static zk_status hold(entry **out, zk_provers *self, const zk_system *system, zk_cached_key *key,
                      zk_error *err)
{
    if ((*out = find(self, key))) return ZK_OK;
    pthread_mutex_lock(&self->opening);
    const zk_status status = (*out = find(self, key)) ? ZK_OK : open_entry(out, self, system, key, err);
    pthread_mutex_unlock(&self->opening);
    return status;
}

static void release(zk_provers *self, entry *it, bool is_damaged)
{
    pthread_mutex_lock(&self->lock);
    it->is_damaged |= is_damaged;
    if (--it->users == 0 && it->is_damaged)
        close_and_unlock(self, it);
    else
        pthread_mutex_unlock(&self->lock);
}

/* Proving */

static bool has_working_device(zk_executor *executor)
{
    for (size_t i = 0; i < zk_executor_count(executor); i++)
        if (!zk_executor_status(executor, i).fault) return true;
    return false;
}

/* For a proof that has found no room. Gives ZK_E_SETTING if no working device would have, even if empty. */
static zk_status judge_shortage(zk_executor *executor, const zk_system *system, const zk_cached_key *key,
                                zk_error *err)
{
    zk_error never = {0};
    for (size_t i = 0; i < zk_executor_count(executor); i++) {
        if (zk_executor_status(executor, i).fault) continue;
        const zk_device *device = zk_executor_device(executor, i);
        const zk_device_info *info = zk_device_describe(device);
        const zk_footprint limits = {info->memory->limit, info->host_memory->limit};
        if (system->check_fit(zk_key_opened(key), device, limits, &never) == ZK_OK) return ZK_E_NOMEM;
        zk_error_context(&never, "%s, with %s in all", info->id, zk_bytes_text(limits.device).text);
    }
    return never.status == ZK_OK ? ZK_E_NOMEM : zk_fail(err, ZK_E_SETTING, "%s", never.message);
}

zk_status zk_provers_prove(zk_proof_text *out, zk_provers *provers, const zk_system *system,
                           zk_cached_key *key, const zk_proof_request *request, zk_error *err)
{
    *out = (zk_proof_text){0};
    if (!has_working_device(provers->executor)) {
        out->blame = ZK_BLAME_DEVICE;
        return zk_fail(err, ZK_E_DEVICE, "every device has failed");
    }
    entry *it;
    zk_status status = hold(&it, provers, system, key, err);
    if (status == ZK_OK) {
        status = system->prove(out, it->prover, request, err);
        release(provers, it, out->blame == ZK_BLAME_KEY);
    } else if (status == ZK_E_INPUT) {
        out->blame = ZK_BLAME_KEY;
    }
    return status == ZK_E_NOMEM ? judge_shortage(provers->executor, system, key, err) : status;
}
