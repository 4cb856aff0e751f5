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

bool zk_outbox_push(zk_outbox *outbox, const zk_aleo_share *share)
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

bool zk_outbox_pop(zk_outbox *outbox, zk_aleo_share *share)
{
    if (outbox->flight_count == ZK_OUTBOX_MAX_IN_FLIGHT) return false;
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

void zk_outbox_launch(zk_outbox *outbox, zk_flight flight)
{
    outbox->flights[outbox->flight_count++] = flight;
}

bool zk_outbox_answer(zk_outbox *outbox, uint64_t id, zk_answer answer)
{
    size_t index = 0;
    while (index < outbox->flight_count && outbox->flights[index].id != id) index++;
    if (index == outbox->flight_count) return false;

    zk_flight *flight = &outbox->flights[index];
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.waiting--;
    outbox->totals.accepted += answer == ZK_ANSWER_ACCEPTED;
    outbox->totals.stale += answer == ZK_ANSWER_STALE;
    outbox->totals.rejected += answer == ZK_ANSWER_REJECTED;
    if (answer == ZK_ANSWER_ACCEPTED) outbox->totals.credited += (double)flight->target;
    pthread_mutex_unlock(&outbox->lock);

    memmove(flight, flight + 1, (--outbox->flight_count - index) * sizeof *flight);
    return true;
}

void zk_outbox_link_up(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.is_up = true;
    pthread_mutex_unlock(&outbox->lock);
}

void zk_outbox_set_target(zk_outbox *outbox, uint64_t target)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.target = target;
    pthread_mutex_unlock(&outbox->lock);
}

void zk_outbox_link_down(zk_outbox *outbox, bool is_failure)
{
    pthread_mutex_lock(&outbox->lock);
    outbox->totals.is_up = false;
    outbox->totals.failures += is_failure;
    outbox->totals.unanswered += outbox->flight_count;
    outbox->totals.waiting -= outbox->flight_count;
    pthread_mutex_unlock(&outbox->lock);
    outbox->flight_count = 0;
}

zk_client_totals zk_outbox_totals(zk_outbox *outbox)
{
    pthread_mutex_lock(&outbox->lock);
    zk_client_totals totals = outbox->totals;
    pthread_mutex_unlock(&outbox->lock);
    return totals;
}
