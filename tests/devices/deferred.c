/* The deferred backend's queues. Waiting threads do the work, one operation at a time. */
#include "tests/devices/deferred.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "cpu_fallback/cpu.h"
#include "tests/devices/deferred_compute.h"

typedef struct queue queue;

/* The moment at which a queue has finished its first `entries`. An event is one of these. */
typedef struct {
    queue *queue; /* NULL if never recorded */
    uint64_t entries;
} place;

typedef struct entry {
    struct entry *next;
    bool is_op; /* otherwise it only holds the queue back until `awaited` */
    place awaited;
    zk_op op;
    unsigned use_count;
    const zk_buffer *uses[ZK_DEFERRED_MAX_USES];
} entry;

/* A stream's queue lasts as long as the device, since places in it may outlive the stream. */
struct queue {
    queue *next;
    zk_stream *cpu_stream;
    entry *head, *tail;
    uint64_t queued, finished;
};

typedef struct {
    zk_device base;
    zk_device *cpu;
    zk_budget cpu_memory;

    pthread_mutex_t lock; /* guards all below, and the queues; never held while computing */
    pthread_cond_t changed;
    queue *queues;
    uint64_t random_state;
    bool computing, hangs, misused;
    uint64_t ops_before_fault, msms_to_spoil;
    zk_error fault;
    zk_deferred_counts counts;
} deferred;

static deferred *lock(zk_device *device)
{
    deferred *self = (deferred *)device;
    pthread_mutex_lock(&self->lock);
    return self;
}

static void unlock(deferred *self)
{
    pthread_mutex_unlock(&self->lock);
}

/* SplitMix64 */
static uint64_t next_random(deferred *self)
{
    uint64_t value = self->random_state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static zk_status health(const deferred *self, zk_error *err)
{
    if (self->fault.status != ZK_OK) *err = self->fault;
    return self->fault.status;
}

static zk_status no_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for the deferred backend");
}

/* Queues. The caller holds the lock throughout this section. */

static bool is_reached(place target)
{
    return !target.queue || target.queue->finished >= target.entries;
}

static bool can_advance(const queue *it)
{
    return it->head && is_reached(it->head->awaited);
}

static void finish_head(queue *it)
{
    entry *head = it->head;
    it->head = head->next;
    it->finished++;
    free(head);
}

static void drop_work(queue *it)
{
    while (it->head) finish_head(it);
}

/* Needs nothing to be computing. */
static void fail_device(deferred *self, const char *reason)
{
    if (self->fault.status == ZK_OK) zk_error_set(&self->fault, ZK_E_DEVICE, "%s", reason);
    for (queue *it = self->queues; it; it = it->next) drop_work(it);
    pthread_cond_broadcast(&self->changed);
}

static void count_op(zk_deferred_counts *counts, const zk_op *op)
{
    counts->ops[op->kind]++;
    if (op->kind != ZK_OP_COPY) return;
    uint64_t bytes = op->copy.bytes * op->copy.batch;
    if (op->copy.from.buffer->kind != ZK_MEMORY_DEVICE) counts->bytes_to_device += bytes;
    if (op->copy.to.buffer->kind != ZK_MEMORY_DEVICE) counts->bytes_to_host += bytes;
}

/* Takes one from a count in which UINT64_MAX is endless. Gives false if there was none. */
static bool take_one(uint64_t *count)
{
    if (*count == 0) return false;
    if (*count != UINT64_MAX) --*count;
    return true;
}

/* Lets go of the lock while it computes. */
static zk_status run_op(deferred *self, const zk_op *op, zk_stream *cpu_stream, zk_error *err)
{
    if (!take_one(&self->ops_before_fault)) return zk_fail(err, ZK_E_DEVICE, "the test injected a fault");
    bool spoil = op->kind == ZK_OP_MSM && take_one(&self->msms_to_spoil);
    uint64_t seed = next_random(self);
    self->computing = true;
    unlock(self);
    zk_status status = zk_deferred_compute(op, cpu_stream, seed, err);
    if (status == ZK_OK && spoil) zk_deferred_spoil(&op->msm);
    lock(&self->base);
    self->computing = false;
    count_op(&self->counts, op);
    return status;
}

static void advance(deferred *self, queue *it)
{
    zk_error err;
    if (it->head->is_op && run_op(self, &it->head->op, it->cpu_stream, &err) != ZK_OK)
        fail_device(self, err.message);
    else
        finish_head(it);
    pthread_cond_broadcast(&self->changed);
}

/* The queue whose head must run for an unreached place to come nearer. */
static queue *needed_queue(place target)
{
    queue *it = target.queue;
    while (!can_advance(it)) it = it->head->awaited.queue;
    return it;
}

/* Any queue but `excluded` that can advance, or NULL. */
static queue *random_queue(deferred *self, const queue *excluded)
{
    queue *chosen = NULL;
    uint64_t seen = 0;
    for (queue *it = self->queues; it; it = it->next)
        if (it != excluded && can_advance(it) && next_random(self) % ++seen == 0) chosen = it;
    return chosen;
}

/* Works until the target is reached, the device fails or the time is up. */
static void work_towards(deferred *self, place target, double seconds)
{
    /* Some waits leave the other streams alone and some let them race ahead: each shows other mistakes. */
    static const unsigned detour_percents[] = {0, 50, 90};
    unsigned detour_percent = detour_percents[next_random(self) % ZK_COUNT_OF(detour_percents)];
    double deadline = zk_now() + seconds;
    while (!is_reached(target)) {
        if (self->computing || self->hangs) {
            if (!zk_cond_wait_until(&self->changed, &self->lock, deadline)) return;
            continue;
        }
        if (seconds == 0 && next_random(self) % 2 == 0) return;
        queue *detour = next_random(self) % 100 < detour_percent ? random_queue(self, target.queue) : NULL;
        advance(self, detour ? detour : needed_queue(target));
        if (seconds > 0 && zk_now() > deadline) return;
    }
}

static void wait_until_idle(deferred *self)
{
    while (self->computing) pthread_cond_wait(&self->changed, &self->lock);
}

static bool is_in_use(const deferred *self, const zk_buffer *buffer)
{
    for (const queue *it = self->queues; it; it = it->next)
        for (const entry *queued = it->head; queued; queued = queued->next)
            for (unsigned i = 0; i < queued->use_count; i++)
                if (queued->uses[i] == buffer) return true;
    return false;
}

/* The backend's entries */

static zk_status buffer_new(zk_buffer *buffer, zk_error *err)
{
    deferred *self = lock(buffer->device);
    zk_status status = health(self, err);
    uint64_t seed = next_random(self);
    unlock(self);
    return status == ZK_OK ? zk_deferred_memory_new(buffer, self->cpu, seed, err) : status;
}

static void buffer_free(zk_buffer *buffer)
{
    zk_threads *paused = NULL;
    deferred *self = lock(buffer->device);
    if (is_in_use(self, buffer)) {
        self->misused = true;
        paused = zk_threads_pause(); /* what is computing may need the caller's slot */
        wait_until_idle(self);
        fail_device(self, "a buffer or bases were freed while queued work used them");
    }
    unlock(self);
    zk_threads_resume(paused);
    zk_deferred_memory_free(buffer, self->cpu);
}

static uint64_t bases_bytes(const zk_device *device, const zk_bases_shape *shape)
{
    return zk_bases_bytes(((const deferred *)device)->cpu, shape);
}

static uint64_t op_scratch(const zk_device *device, const zk_op *op)
{
    return zk_op_scratch(((const deferred *)device)->cpu, op);
}

static zk_status stream_new(zk_stream *stream, zk_error *err)
{
    deferred *self = (deferred *)stream->device;
    queue *created = calloc(1, sizeof *created);
    if (!created) return no_memory(err);
    zk_status status = zk_stream_new(&created->cpu_stream, self->cpu, stream->scratch->bytes, err);
    lock(&self->base);
    created->next = self->queues;
    self->queues = stream->handle = created;
    unlock(self);
    return status;
}

static zk_status append(zk_stream *stream, const entry *wanted, zk_error *err)
{
    entry *added = malloc(sizeof *added);
    if (!added) return no_memory(err);
    *added = *wanted;
    deferred *self = lock(stream->device);
    zk_status status = health(self, err);
    if (status == ZK_OK) {
        queue *it = stream->handle;
        *(it->head ? &it->tail->next : &it->head) = added;
        it->tail = added;
        it->queued++;
    } else {
        free(added);
    }
    unlock(self);
    return status;
}

static zk_status stream_enqueue(zk_stream *stream, const zk_op *op, zk_error *err)
{
    entry wanted = {.is_op = true, .op = *op};
    wanted.use_count = zk_deferred_uses(op, wanted.uses);
    return append(stream, &wanted, err);
}

static zk_status stream_follow(zk_stream *stream, zk_event *event, zk_error *err)
{
    return append(stream, &(entry){.awaited = *(place *)event->handle}, err);
}

static void stream_free(zk_stream *stream)
{
    queue *it = stream->handle;
    deferred *self = lock(stream->device);
    while (it->head && !self->hangs) work_towards(self, (place){it, it->queued}, 0.01);
    if (it->head) wait_until_idle(self);
    drop_work(it);
    pthread_cond_broadcast(&self->changed);
    unlock(self);
    zk_stream_free(it->cpu_stream);
}

static zk_status event_new(zk_event *event, zk_error *err)
{
    event->handle = calloc(1, sizeof(place));
    return event->handle ? ZK_OK : no_memory(err);
}

static zk_status event_record(zk_event *event, zk_stream *stream, zk_error *err)
{
    queue *it = stream->handle;
    deferred *self = lock(stream->device);
    *(place *)event->handle = (place){it, it->queued};
    zk_status status = health(self, err);
    unlock(self);
    return status;
}

static zk_status event_wait(zk_event *event, double seconds, zk_error *err)
{
    place target = *(place *)event->handle;
    deferred *self = lock(event->device);
    work_towards(self, target, seconds);
    zk_status status = health(self, err);
    if (status == ZK_OK && !is_reached(target))
        status = zk_fail(err, ZK_E_TIMEOUT, "the deferred device did not finish within %g s", seconds);
    unlock(self);
    return status;
}

static void event_free(zk_event *event)
{
    free(event->handle);
}

static void close_device(zk_device *device)
{
    deferred *self = (deferred *)device;
    if (self->misused) {
        fputs("deferred backend: a buffer or bases were freed while queued work used them\n", stderr);
        abort();
    }
    while (self->queues) {
        queue *first = self->queues;
        self->queues = first->next;
        free(first);
    }
    zk_device_close(self->cpu);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static const zk_backend backend = {
    .close = close_device,
    .buffer_new = buffer_new,
    .buffer_free = buffer_free,
    .bases_bytes = bases_bytes,
    .op_scratch = op_scratch,
    .stream_new = stream_new,
    .stream_enqueue = stream_enqueue,
    .stream_follow = stream_follow,
    .stream_free = stream_free,
    .event_new = event_new,
    .event_record = event_record,
    .event_wait = event_wait,
    .event_free = event_free,
};

zk_status zk_deferred_open(zk_device **out, uint64_t seed, zk_threads *threads, zk_budget *memory,
                           zk_budget *host_memory, zk_error *err)
{
    *out = NULL;
    deferred *self = malloc(sizeof *self);
    if (!self) return no_memory(err);
    *self = (deferred){
        .cpu_memory = {.limit = UINT64_MAX, .source = "the deferred backend"},
        .random_state = seed,
        .ops_before_fault = UINT64_MAX,
    };
    zk_status status = zk_cpu_open(&self->cpu, zk_cpu_usable_tier(0), threads, &self->cpu_memory, err);
    if (status != ZK_OK) {
        free(self);
        return status;
    }
    pthread_mutex_init(&self->lock, NULL);
    zk_cond_init(&self->changed);
    zk_device_info info = {"deferred",  "Deferred test backend", "deferred", false, memory,
                           host_memory, .multiprocessors = 1};
    info.row_registers = 16; /* the fewest that a device may have */
    zk_device_init(&self->base, &backend, &info);
    *out = &self->base;
    return ZK_OK;
}

/* What tests see and inject */

zk_deferred_counts zk_deferred_count(zk_device *device)
{
    deferred *self = lock(device);
    zk_deferred_counts counts = self->counts;
    unlock(self);
    return counts;
}

void zk_deferred_fail_after(zk_device *device, uint64_t ops)
{
    deferred *self = lock(device);
    self->ops_before_fault = ops;
    unlock(self);
}

void zk_deferred_hang(zk_device *device, bool hangs)
{
    deferred *self = lock(device);
    self->hangs = hangs;
    pthread_cond_broadcast(&self->changed);
    unlock(self);
}

void zk_deferred_spoil_msms(zk_device *device, uint64_t ops)
{
    deferred *self = lock(device);
    self->msms_to_spoil = ops;
    unlock(self);
}

bool zk_deferred_take_misuse(zk_device *device)
{
    deferred *self = lock(device);
    bool misused = self->misused;
    self->misused = false;
    unlock(self);
    return misused;
}
