/* A slot that comes free goes straight to the thread that has waited longest. Only if none waits does it go
 * to a helper, along with an invitation to the loop that has the fewest. So helpers never queue: one that
 * must yield leaves its loop, and the loop's end waits only for items in progress.
 *
 * Every sleeper has a semaphore of its own, and is woken only when it already has its slot. */
#include "core/sys/threads.h"

#include <assert.h>
#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "core/sys/clock.h"

#define SLICE_SECONDS 0.010

/* The most helpers that one thread wakes. Each of them wakes as many more, so a wide loop starts in
 * logarithmic time and a short one ends before it has disturbed them all. */
#define WAKE_FAN_OUT 4

typedef struct sleeper {
    sem_t has_slot;
    STAILQ_ENTRY(sleeper) link; /* in the queue for slots, then in a list of those to wake */
} sleeper;

typedef STAILQ_HEAD(sleeper_list, sleeper) sleeper_list;

/* Lives on its caller's stack. */
typedef struct loop {
    /* Every runner writes it, so it shares its cache line with nothing that they read. */
    _Alignas(64) _Atomic uint64_t next_item;

    /* Under the pool's lock. */
    uint64_t runners_in_use[ZK_MAX_THREADS / 64];
    TAILQ_ENTRY(loop) link;
    unsigned invited;  /* helpers that have been woken for it and have not yet arrived */
    unsigned working;  /* helpers that have arrived */
    sleeper *finisher; /* its caller, once that waits for the last of them */

    /* Fixed. */
    zk_item_fn *fn;
    void *context;
    uint64_t items;
} loop;

typedef struct helper {
    zk_threads *threads;
    pthread_t thread;
    sleeper sleeper;

    /* Under the pool's lock. */
    SLIST_ENTRY(helper) link;
    loop *invitation; /* withdrawn if the loop ends first */
} helper;

struct zk_threads {
    unsigned count;
    unsigned helpers_started;

    pthread_mutex_t lock;
    unsigned free_slots;
    bool stopping;
    sleeper_list queue;
    TAILQ_HEAD(, loop) loops;
    SLIST_HEAD(, helper) idle; /* a stack: the helper that ran last has the warmest cache */

    /* The lengths of `queue` and `loops`, which runners read between items without the lock. */
    _Atomic unsigned queue_length;
    _Atomic unsigned loop_count;

    helper helpers[];
};

/* The calling thread's slot. */
static _Thread_local struct {
    zk_threads *threads;
    double since;
} held;

static unsigned peek(const _Atomic unsigned *count)
{
    return atomic_load_explicit(count, memory_order_relaxed);
}

static void start_slice(zk_threads *threads)
{
    held.threads = threads;
    held.since = zk_now();
}

static bool slice_is_over(void)
{
    return zk_now() - held.since >= SLICE_SECONDS;
}

static void sleep_until_slot(sleeper *self)
{
    while (sem_wait(&self->has_slot) != 0) assert(errno == EINTR);
}

static uint64_t items_left(const loop *work)
{
    return work->items - zk_min(work->items, atomic_load_explicit(&work->next_item, memory_order_relaxed));
}

/* Of the loops that can use another helper, the one with the fewest. Needs the lock. */
static loop *neediest_loop(zk_threads *threads)
{
    loop *neediest = NULL;
    for (loop *work = TAILQ_FIRST(&threads->loops); work; work = TAILQ_NEXT(work, link)) {
        unsigned helpers = work->invited + work->working;
        if (helpers + 1 >= work->items || items_left(work) <= work->invited) continue;
        if (!neediest || helpers < neediest->invited + neediest->working) neediest = work;
    }
    return neediest;
}

/* Gives an idle helper's sleeper, or NULL if there is no helper or no work. Needs the lock. */
static sleeper *invite_helper(zk_threads *threads)
{
    helper *guest = SLIST_FIRST(&threads->idle);
    loop *work = guest ? neediest_loop(threads) : NULL;
    if (!work) return NULL;
    SLIST_REMOVE_HEAD(&threads->idle, link);
    guest->invitation = work;
    work->invited++;
    TAILQ_REMOVE(&threads->loops, work, link); /* so that ties go round */
    TAILQ_INSERT_TAIL(&threads->loops, work, link);
    return &guest->sleeper;
}

/* Hands out the free slots and unlocks. The new owners are woken afterwards, so that no system call is made
 * under the lock. A thread that is handed a slot by itself makes none at all. */
static void dispatch_and_unlock(zk_threads *threads)
{
    sleeper_list owners = STAILQ_HEAD_INITIALIZER(owners);
    for (unsigned invited = 0; threads->free_slots > 0; threads->free_slots--) {
        sleeper *owner = STAILQ_FIRST(&threads->queue);
        if (owner) {
            STAILQ_REMOVE_HEAD(&threads->queue, link);
            threads->queue_length--;
        } else if (invited++ < WAKE_FAN_OUT) {
            owner = invite_helper(threads);
        }
        if (!owner) break;
        STAILQ_INSERT_TAIL(&owners, owner, link);
    }
    pthread_mutex_unlock(&threads->lock);

    for (sleeper *owner = STAILQ_FIRST(&owners), *next; owner; owner = next) {
        next = STAILQ_NEXT(owner, link); /* an owner may be gone as soon as it is woken */
        sem_post(&owner->has_slot);
    }
}

/* Goes to the back of the queue and returns with a slot. Needs the lock, and releases it. */
static void queue_and_unlock(zk_threads *threads)
{
    sleeper self;
    sem_init(&self.has_slot, 0, 0);
    STAILQ_INSERT_TAIL(&threads->queue, &self, link);
    threads->queue_length++;
    dispatch_and_unlock(threads);
    sleep_until_slot(&self);
    sem_destroy(&self.has_slot);
    start_slice(threads);
}

void zk_threads_enter(zk_threads *threads)
{
    assert(!held.threads);
    pthread_mutex_lock(&threads->lock);
    queue_and_unlock(threads);
}

void zk_threads_leave(zk_threads *threads)
{
    assert(held.threads == threads);
    held.threads = NULL;
    pthread_mutex_lock(&threads->lock);
    threads->free_slots++;
    dispatch_and_unlock(threads);
}

void zk_threads_yield(zk_threads *threads)
{
    assert(held.threads == threads);
    if (peek(&threads->queue_length) == 0 || !slice_is_over()) return;
    pthread_mutex_lock(&threads->lock);
    threads->free_slots++;
    queue_and_unlock(threads);
}

zk_threads *zk_threads_pause(void)
{
    zk_threads *paused = held.threads;
    if (paused) zk_threads_leave(paused);
    return paused;
}

void zk_threads_resume(zk_threads *paused)
{
    if (paused) zk_threads_enter(paused);
}

/* Gives false when no item is left. */
static bool run_next_item(loop *work, unsigned runner)
{
    uint64_t item = atomic_fetch_add_explicit(&work->next_item, 1, memory_order_relaxed);
    if (item >= work->items) return false;
    work->fn(work->context, item, runner);
    return true;
}

/* The lowest number not in use, which is therefore below the number of runners. Needs the lock. */
static unsigned take_runner(loop *work)
{
    unsigned word = 0;
    while (work->runners_in_use[word] == UINT64_MAX) word++;
    unsigned bit = (unsigned)__builtin_ctzll(~work->runners_in_use[word]);
    work->runners_in_use[word] |= UINT64_C(1) << bit;
    return word * 64 + bit;
}

/* A helper gives way at once to a waiting thread, and once a slice lets the loops be balanced again. */
static bool helper_must_yield(zk_threads *threads)
{
    return peek(&threads->queue_length) > 0 || (peek(&threads->loop_count) > 1 && slice_is_over());
}

/* Works on the loop for as long as it may. Needs the lock, and releases it meanwhile.
 * Gives:  the loop's caller, if that was waiting for this helper alone. */
static sleeper *help(zk_threads *threads, loop *work)
{
    work->invited--;
    work->working++;
    unsigned runner = take_runner(work);
    dispatch_and_unlock(threads);

    start_slice(threads);
    while (run_next_item(work, runner) && !helper_must_yield(threads)) continue;
    held.threads = NULL;

    pthread_mutex_lock(&threads->lock);
    work->runners_in_use[runner / 64] &= ~(UINT64_C(1) << runner % 64);
    return --work->working == 0 ? work->finisher : NULL;
}

static void *run_helper(void *argument)
{
    helper *self = argument;
    zk_threads *threads = self->threads;
    for (;;) {
        sleep_until_slot(&self->sleeper);
        pthread_mutex_lock(&threads->lock);
        if (threads->stopping) break;
        loop *work = self->invitation;
        self->invitation = NULL;
        sleeper *finisher = work ? help(threads, work) : NULL;

        SLIST_INSERT_HEAD(&threads->idle, self, link);
        if (!finisher) threads->free_slots++;
        dispatch_and_unlock(threads);
        if (finisher) sem_post(&finisher->has_slot);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

static void open_loop(zk_threads *threads, loop *work)
{
    pthread_mutex_lock(&threads->lock);
    TAILQ_INSERT_TAIL(&threads->loops, work, link);
    threads->loop_count++;
    dispatch_and_unlock(threads);
}

/* Waits for the items in progress. The caller's slot serves others meanwhile, and the last helper hands over
 * its own: the caller carries on with its old slice and does not queue. */
static void close_loop(zk_threads *threads, loop *work)
{
    pthread_mutex_lock(&threads->lock);
    TAILQ_REMOVE(&threads->loops, work, link);
    threads->loop_count--;
    for (helper *guest = threads->helpers; work->invited > 0; guest++) {
        if (guest->invitation != work) continue;
        guest->invitation = NULL;
        work->invited--;
    }
    if (work->working == 0) {
        pthread_mutex_unlock(&threads->lock);
        return;
    }

    sleeper self;
    sem_init(&self.has_slot, 0, 0);
    work->finisher = &self;
    threads->free_slots++;
    dispatch_and_unlock(threads);
    sleep_until_slot(&self);
    work->finisher = NULL;
    sem_destroy(&self.has_slot);
}

void zk_parallel_for(zk_threads *threads, uint64_t items, zk_item_fn *fn, void *context)
{
    loop work = {.fn = fn, .context = context, .items = items, .runners_in_use = {1}}; /* the caller is 0 */
    bool shared = items > 1 && threads->count > 1;
    if (shared) open_loop(threads, &work);
    while (items_left(&work) > 0) {
        zk_threads_yield(threads);
        run_next_item(&work, 0);
    }
    if (shared) close_loop(threads, &work);
}

static zk_status start_helper(zk_threads *threads, zk_error *err)
{
    helper *added = &threads->helpers[threads->helpers_started];
    char name[32];
    snprintf(name, sizeof name, "zk-helper-%u", threads->helpers_started + 1);
    added->threads = threads;
    sem_init(&added->sleeper.has_slot, 0, 0);
    zk_status status = zk_thread_start(&added->thread, name, run_helper, added, err);
    if (status != ZK_OK) return status;
    SLIST_INSERT_HEAD(&threads->idle, added, link);
    threads->helpers_started++;
    return ZK_OK;
}

zk_status zk_threads_new(zk_threads **out, unsigned count, zk_error *err)
{
    *out = NULL;
    if (count < 1 || count > ZK_MAX_THREADS)
        return zk_fail(err, ZK_E_MISUSE, "%u threads were asked for; expected 1 to %d", count,
                       ZK_MAX_THREADS);
    zk_threads *threads = calloc(1, sizeof *threads + (count - 1) * sizeof(helper));
    if (!threads) return zk_fail(err, ZK_E_NOMEM, "the system has no memory for a pool of %u threads", count);
    threads->count = count;
    threads->free_slots = count;
    pthread_mutex_init(&threads->lock, NULL);
    STAILQ_INIT(&threads->queue);
    TAILQ_INIT(&threads->loops);
    SLIST_INIT(&threads->idle);

    zk_status status = ZK_OK;
    while (status == ZK_OK && threads->helpers_started < count - 1) status = start_helper(threads, err);
    if (status == ZK_OK)
        *out = threads;
    else
        zk_threads_free(threads);
    return status;
}

void zk_threads_free(zk_threads *threads)
{
    if (!threads) return;
    pthread_mutex_lock(&threads->lock);
    threads->stopping = true;
    pthread_mutex_unlock(&threads->lock);
    for (unsigned i = 0; i < threads->helpers_started; i++) sem_post(&threads->helpers[i].sleeper.has_slot);
    for (unsigned i = 0; i < threads->helpers_started; i++) pthread_join(threads->helpers[i].thread, NULL);
    /* Only now can no helper be about to wake another. */
    for (unsigned i = 0; i < threads->helpers_started; i++)
        sem_destroy(&threads->helpers[i].sleeper.has_slot);
    pthread_mutex_destroy(&threads->lock);
    free(threads);
}

unsigned zk_threads_count(const zk_threads *threads)
{
    return threads->count;
}
