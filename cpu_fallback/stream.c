/* A stream is a queue and a thread, which takes a compute slot while it has work. An event is a place in
 * a queue: the number of entries that must have finished. */
#include "cpu_fallback/stream.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "cpu_fallback/operations.h"

typedef struct queue queue;

/* Holds a reference to its queue, which may so outlive its stream. With no queue it has been reached. */
typedef struct {
    queue *queue;
    uint64_t entries;
} place;

/* An operation, or else a place to wait for. */
typedef struct entry {
    struct entry *next;
    bool is_op;
    zk_op op;
    place awaited;
} entry;

struct queue {
    atomic_uint references;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work, progressed;
    entry *oldest, *newest, *spare; /* finished entries are kept, so a steady stream allocates nothing */
    uint64_t queued, finished;
    uint64_t soonest_awaited; /* so that waiters are not woken by every entry */
    bool closing;
};

static place hold(place at)
{
    if (at.queue) atomic_fetch_add(&at.queue->references, 1);
    return at;
}

static void release(queue *q)
{
    if (!q || atomic_fetch_sub(&q->references, 1) > 1) return;
    while (q->spare) {
        entry *next = q->spare->next;
        free(q->spare);
        q->spare = next;
    }
    pthread_cond_destroy(&q->has_work);
    pthread_cond_destroy(&q->progressed);
    pthread_mutex_destroy(&q->lock);
    free(q);
}

static bool wait_for(place at, double deadline)
{
    queue *q = at.queue;
    if (!q) return true;
    pthread_mutex_lock(&q->lock);
    for (bool in_time = true; q->finished < at.entries && in_time;) {
        q->soonest_awaited = zk_min(q->soonest_awaited, at.entries);
        in_time = zk_cond_wait_until(&q->progressed, &q->lock, deadline);
    }
    bool reached = q->finished >= at.entries;
    pthread_mutex_unlock(&q->lock);
    return reached;
}

/* Retires the oldest entry, and gives the next if there is one already. */
static entry *finish_oldest(queue *q)
{
    pthread_mutex_lock(&q->lock);
    entry *done = q->oldest, *next = done->next;
    q->oldest = next;
    done->next = q->spare;
    q->spare = done;
    if (++q->finished >= q->soonest_awaited) {
        q->soonest_awaited = UINT64_MAX;
        pthread_cond_broadcast(&q->progressed);
    }
    pthread_mutex_unlock(&q->lock);
    return next;
}

/* Gives NULL once the queue is empty and closing. */
static entry *wait_for_work(queue *q)
{
    pthread_mutex_lock(&q->lock);
    while (!q->oldest && !q->closing) pthread_cond_wait(&q->has_work, &q->lock);
    entry *oldest = q->oldest;
    pthread_mutex_unlock(&q->lock);
    return oldest;
}

static void *serve(void *argument)
{
    const zk_stream *stream = argument;
    const zk_cpu *cpu = (const zk_cpu *)stream->device;
    queue *q = stream->handle;
    for (entry *next; (next = wait_for_work(q));) {
        zk_threads_enter(cpu->threads);
        for (; next; next = finish_oldest(q)) {
            if (next->is_op) {
                zk_threads_yield(cpu->threads);
                zk_cpu_run(cpu, &next->op, stream->scratch->address);
            } else {
                zk_threads *paused = zk_threads_pause();
                wait_for(next->awaited, INFINITY);
                release(next->awaited.queue);
                zk_threads_resume(paused);
            }
        }
        zk_threads_leave(cpu->threads);
    }
    return NULL;
}

zk_status zk_cpu_stream_new(zk_stream *stream, zk_error *err)
{
    queue *q = calloc(1, sizeof *q);
    if (!q) return zk_fail(err, ZK_E_NOMEM, "no memory for a stream");
    q->references = 1;
    q->soonest_awaited = UINT64_MAX;
    pthread_mutex_init(&q->lock, NULL);
    zk_cond_init(&q->has_work);
    zk_cond_init(&q->progressed);
    stream->handle = q;
    zk_status status = zk_thread_start(&q->thread, "zk-stream", serve, stream, err);
    if (status != ZK_OK) release(q);
    return status;
}

static zk_status append(queue *q, const entry *content, zk_error *err)
{
    pthread_mutex_lock(&q->lock);
    entry *added = q->spare;
    if (added)
        q->spare = added->next;
    else
        added = malloc(sizeof *added);
    if (added) {
        *added = *content;
        *(q->oldest ? &q->newest->next : &q->oldest) = added;
        q->newest = added;
        q->queued++;
        pthread_cond_signal(&q->has_work);
    }
    pthread_mutex_unlock(&q->lock);
    return added ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory to queue an operation");
}

zk_status zk_cpu_stream_enqueue(zk_stream *stream, const zk_op *op, zk_error *err)
{
    return append(stream->handle, &(entry){.is_op = true, .op = *op}, err);
}

zk_status zk_cpu_stream_follow(zk_stream *stream, zk_event *event, zk_error *err)
{
    place awaited = hold(*(place *)event->handle);
    zk_status status = append(stream->handle, &(entry){.awaited = awaited}, err);
    if (status != ZK_OK) release(awaited.queue);
    return status;
}

void zk_cpu_stream_free(zk_stream *stream)
{
    queue *q = stream->handle;
    pthread_mutex_lock(&q->lock);
    q->closing = true;
    pthread_cond_signal(&q->has_work);
    pthread_mutex_unlock(&q->lock);
    pthread_join(q->thread, NULL);
    release(q);
}

zk_status zk_cpu_event_new(zk_event *event, zk_error *err)
{
    event->handle = calloc(1, sizeof(place));
    return event->handle ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for an event");
}

zk_status zk_cpu_event_record(zk_event *event, zk_stream *stream, zk_error *err)
{
    (void)err;
    place *at = event->handle;
    queue *q = stream->handle, *before = at->queue;
    pthread_mutex_lock(&q->lock);
    *at = hold((place){q, q->queued});
    pthread_mutex_unlock(&q->lock);
    release(before);
    return ZK_OK;
}

zk_status zk_cpu_event_wait(zk_event *event, double seconds, zk_error *err)
{
    if (wait_for(*(place *)event->handle, zk_now() + seconds)) return ZK_OK;
    return zk_fail(err, ZK_E_TIMEOUT, "the work did not finish within %g s", seconds);
}

void zk_cpu_event_free(zk_event *event)
{
    release(((place *)event->handle)->queue);
    free(event->handle);
}
