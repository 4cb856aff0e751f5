/* Each card has a thread that takes steps from its streams in a seeded random order, so that only what
 * events order is ordered, and another thread for host functions. Both sleep when there is no work. */
#include "tests/gpusim/driver/queue.h"

#include <signal.h>
#include <stdlib.h>

/* After a rest, the card lets work pile up for as long as this, so that there is an order to choose. */
enum { LONGEST_START_NS = 500000 };

/* It stays with a stream for this many steps on average, so that one can get well ahead of another. */
enum { MEAN_RUN = 16 };

zk_sim_mark *zk_sim_hold_mark(zk_sim_mark *mark)
{
    mark->holders++;
    return mark;
}

void zk_sim_drop_mark(zk_sim_mark *mark)
{
    if (mark && --mark->holders == 0) free(mark);
}

static void reach_mark(zk_sim_mark *mark, const zk_sim_stream *stream)
{
    mark->is_reached = true;
    mark->reached_ns = stream->clock_ns;
    pthread_cond_broadcast(&mark->card->has_progress);
    for (unsigned i = 0; mark->is_awaited_by_stream && i < zk_sim_get_settings()->card_count; i++)
        pthread_cond_signal(&zk_sim_cards[i].has_work);
}

/* Wakes the thread that the stream's first operation is for. */
static void wake_for(const zk_sim_stream *stream)
{
    zk_sim_card *card = stream->card;
    if (stream->first)
        pthread_cond_signal(stream->first->kind == ZK_SIM_CALLBACK ? &card->has_callback : &card->has_work);
}

static void remove_first(zk_sim_stream *stream)
{
    zk_sim_operation *operation = stream->first;
    stream->first = operation->next;
    stream->clock_ns += operation->delayed_ns;
    if (operation->kind == ZK_SIM_RECORD) reach_mark(operation->mark, stream);
    zk_sim_drop_mark(operation->mark);
    zk_sim_grid_free(operation->grid);
    free(operation->launch.parameters);
    free(operation);
    wake_for(stream);
}

static void free_finished_streams(zk_sim_card *card)
{
    for (zk_sim_stream **link = &card->streams; *link;) {
        zk_sim_stream *stream = *link;
        if (!stream->is_destroyed || stream->first) {
            link = &stream->next;
            continue;
        }
        if (card->last_stream == stream) card->last_stream = NULL;
        *link = stream->next;
        free(stream);
    }
}

void zk_sim_discard_work(zk_sim_card *card)
{
    for (zk_sim_stream *stream = card->streams; stream; stream = stream->next)
        while (stream->first && !stream->first->is_running) remove_first(stream);
}

void zk_sim_fail_card(zk_sim_card *card, CUresult error)
{
    if (!card->error) card->error = error;
    zk_sim_discard_work(card);
}

static bool can_run(const zk_sim_stream *stream, bool callbacks)
{
    const zk_sim_operation *first = stream->first;
    if (!first || (first->kind == ZK_SIM_CALLBACK) != callbacks) return false;
    return first->kind != ZK_SIM_WAIT || first->mark->is_reached;
}

static zk_sim_stream *choose_stream(zk_sim_card *card, bool callbacks)
{
    if (card->pauses) return NULL;
    bool oldest_first = callbacks || zk_sim_get_settings()->streams_in_order;
    zk_sim_stream *chosen = card->last_stream;
    if (!oldest_first && chosen && can_run(chosen, false) &&
        zk_sim_random_below(&card->order_random, MEAN_RUN))
        return chosen;
    chosen = NULL;
    uint64_t candidates = 0;
    for (zk_sim_stream *stream = card->streams; stream; stream = stream->next) {
        if (!can_run(stream, callbacks)) continue;
        if (oldest_first ? !chosen || stream->first->queued_ns < chosen->first->queued_ns
                         : zk_sim_random_below(&card->order_random, ++candidates) == 0)
            chosen = stream;
    }
    if (!callbacks) card->last_stream = chosen;
    return chosen;
}

static void take_step(zk_sim_stream *stream)
{
    zk_sim_card *card = stream->card;
    zk_sim_operation *operation = stream->first;
    if (!operation->began_ns) operation->began_ns = zk_sim_now_ns();
    operation->is_running = true;
    card->operations_running++;
    bool is_finished = zk_sim_execute(card, operation);
    card->operations_running--;
    operation->is_running = false;
    if (is_finished) {
        zk_sim_trace(stream, operation);
        remove_first(stream);
    }
    if (card->error) zk_sim_discard_work(card);
    if (card->pauses) pthread_cond_broadcast(&card->has_progress);
}

static _Noreturn void serve(zk_sim_card *card, bool callbacks)
{
    pthread_mutex_lock(&zk_sim_lock);
    for (;;) {
        if (!callbacks && !zk_sim_get_settings()->streams_in_order)
            zk_sim_sleep(zk_sim_random_below(&card->order_random, LONGEST_START_NS));
        for (zk_sim_stream *stream; (stream = choose_stream(card, callbacks));) take_step(stream);
        free_finished_streams(card);
        pthread_cond_wait(callbacks ? &card->has_callback : &card->has_work, &zk_sim_lock);
    }
}

static void *serve_device(void *card)
{
    pthread_setname_np(pthread_self(), "gpusim-device");
    serve(card, false);
}

static void *serve_callbacks(void *card)
{
    pthread_setname_np(pthread_self(), "gpusim-callback");
    zk_sim_in_callback = true;
    serve(card, true);
}

/* The threads last as long as the process, and take none of its signals. */
static void start_workers(zk_sim_card *card)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t device, callbacks;
    if (pthread_create(&device, NULL, serve_device, card) ||
        pthread_create(&callbacks, NULL, serve_callbacks, card))
        zk_sim_die("cannot start a thread");
    pthread_detach(device);
    pthread_detach(callbacks);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    card->has_workers = true;
}

void zk_sim_enqueue(zk_sim_stream *stream, const zk_sim_operation *operation)
{
    zk_sim_operation *queued = zk_sim_alloc(1, sizeof *queued);
    *queued = *operation;
    if (!queued->name) queued->name = zk_sim_call_name;
    queued->queued_ns = zk_sim_now_ns();
    *(stream->first ? &stream->last->next : &stream->first) = queued;
    stream->last = queued;
    if (!stream->card->has_workers) start_workers(stream->card);
    wake_for(stream);
}

zk_sim_mark *zk_sim_enqueue_mark(zk_sim_stream *stream)
{
    zk_sim_mark *mark = zk_sim_alloc(1, sizeof *mark);
    *mark = (zk_sim_mark){.card = stream->card, .holders = 2};
    zk_sim_enqueue(stream, &(zk_sim_operation){.kind = ZK_SIM_RECORD, .mark = mark});
    return mark;
}

CUresult zk_sim_wait_for_mark(zk_sim_mark *mark)
{
    zk_sim_card *card = mark->card;
    while (!mark->is_reached) pthread_cond_wait(&card->has_progress, &zk_sim_lock);
    zk_sim_drop_mark(mark);
    return card->error;
}

void zk_sim_wait_until_still(zk_sim_card *card)
{
    card->pauses++;
    while (card->operations_running) pthread_cond_wait(&card->has_progress, &zk_sim_lock);
    card->pauses--;
    for (const zk_sim_stream *stream = card->streams; stream; stream = stream->next) wake_for(stream);
}

const zk_sim_operation *zk_sim_find_operation(const zk_sim_card *card,
                                              bool (*test)(const zk_sim_operation *, const void *),
                                              const void *argument)
{
    for (const zk_sim_stream *stream = card->streams; stream; stream = stream->next)
        for (const zk_sim_operation *operation = stream->first; operation; operation = operation->next)
            if (test(operation, argument)) return operation;
    return NULL;
}
