#include "pool/client/outbox.h"

#include <string.h>

void zk_outbox_init(zk_outbox *outbox)
{
    pthread_mutex_init(&outbox->lock, NULL);
}

void zk_outbox_destroy(zk_outbox *outbox)
{
    pthread_mutex_destroy(&outbox->lock);
}

/* Needs the lock. */
static void drop_oldest(zk_outbox *outbox)
{
    outbox->queue_start = (outbox->queue_start + 1) % ZK_OUTBOX_MAX_QUEUED;
    outbox->queue_count--;
}

bool zk_outbox_push(zk_outbox *outbox, const zk_found_share *share)
{
    pthread_mutex_lock(&outbox->lock);
    bool has_room = outbox->queue_count < ZK_OUTBOX_MAX_QUEUED;
    if (has_room) {
        outbox->totals.waiting++;
    } else {
        drop_oldest(outbox);
        outbox->totals.withheld++;
    }
    outbox->queue[(outbox->queue_start + outbox->queue_count++) % ZK_OUTBOX_MAX_QUEUED] = *share;
    pthread_mutex_unlock(&outbox->lock);
    return has_room;
}

bool zk_outbox_pop(zk_outbox *outbox, zk_found_share *share)
{
    pthread_mutex_lock(&outbox->lock);
    bool has_share = outbox->queue_count > 0;
    if (has_share) {
        *share = outbox->queue[outbox->queue_start];
        drop_oldest(outbox);
    }
    pthread_mutex_unlock(&outbox->lock);
    return has_share;
}

void zk_outbox_withhold(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.waiting--;
    outbox->totals.withheld++;
    pthread_mutex_unlock(&outbox->lock);
}

bool zk_outbox_answer(zk_flight *out, zk_outbox *outbox, zk_flights *flights, uint64_t id, zk_answer answer)
{
    size_t index = 0;
    while (index < flights->count && flights->list[index].id != id) index++;
    if (index == flights->count) return false;
    zk_flight *flight = &flights->list[index];
    *out = *flight;
    out->share.answer = answer;
    memmove(flight, flight + 1, (--flights->count - index) * sizeof *flight);

    pthread_mutex_lock(&outbox->lock);
    outbox->totals.waiting--;
    outbox->totals.accepted += answer == ZK_ANSWER_ACCEPTED;
    outbox->totals.stale += answer == ZK_ANSWER_STALE;
    outbox->totals.rejected += answer == ZK_ANSWER_REJECTED;
    if (answer == ZK_ANSWER_ACCEPTED) outbox->totals.credited += (double)out->share.target;
    pthread_mutex_unlock(&outbox->lock);
    return true;
}

void zk_outbox_abandon(zk_outbox *outbox, zk_flights *flights)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.unanswered += flights->count;
    outbox->totals.waiting -= flights->count;
    pthread_mutex_unlock(&outbox->lock);
    flights->count = 0;
}

void zk_outbox_link_up(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.is_up = true;
    outbox->totals.links++;
    pthread_mutex_unlock(&outbox->lock);
}

void zk_outbox_set_target(zk_outbox *outbox, uint64_t target)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.target = target;
    pthread_mutex_unlock(&outbox->lock);
}

void zk_outbox_link_down(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.is_up = false;
    pthread_mutex_unlock(&outbox->lock);
}

void zk_outbox_count_failure(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.failures++;
    pthread_mutex_unlock(&outbox->lock);
}

zk_client_totals zk_outbox_totals(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    zk_client_totals totals = outbox->totals;
    pthread_mutex_unlock(&outbox->lock);
    return totals;
}
