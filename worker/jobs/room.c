#include "worker/jobs/room.h"

#include "core/sys/clock.h"

#define WATCH_SECONDS 0.1

void zk_room_init(zk_room *room)
{
    *room = (zk_room){.lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&room->changed);
}

void zk_room_destroy(zk_room *room)
{
    pthread_cond_destroy(&room->changed);
}

static bool may_enter(const zk_room *room, const zk_room_pass *pass)
{
    if (!pass->is_hungry) return room->hungry == 0;
    return room->inside == 0 || room->departures != pass->departures_seen;
}

void zk_room_enter(zk_room *room, zk_room_pass *pass, zk_canceller canceller)
{
    pthread_mutex_lock(&room->lock);
    while (!may_enter(room, pass) && !zk_is_cancelled(canceller))
        zk_cond_wait_until(&room->changed, &room->lock, zk_now() + WATCH_SECONDS);
    pass->entered_alone = room->inside++ == 0;
    pass->entry = ++room->entries;
    pass->departures_seen = room->departures;
    pthread_mutex_unlock(&room->lock);
}

static void set_hunger_and_unlock(zk_room *room, zk_room_pass *pass, bool is_hungry)
{
    room->hungry = room->hungry - pass->is_hungry + is_hungry;
    pass->is_hungry = is_hungry;
    pthread_cond_broadcast(&room->changed);
    pthread_mutex_unlock(&room->lock);
}

void zk_room_satisfy(zk_room *room, zk_room_pass *pass)
{
    pthread_mutex_lock(&room->lock);
    set_hunger_and_unlock(room, pass, false);
}

bool zk_room_was_alone(zk_room *room, const zk_room_pass *pass)
{
    pthread_mutex_lock(&room->lock);
    const bool was_alone = pass->entered_alone && pass->entry == room->entries;
    pthread_mutex_unlock(&room->lock);
    return was_alone;
}

void zk_room_step_out(zk_room *room, zk_room_pass *pass)
{
    pthread_mutex_lock(&room->lock);
    room->inside--;
    set_hunger_and_unlock(room, pass, true);
}

void zk_room_depart(zk_room *room, zk_room_pass *pass)
{
    pthread_mutex_lock(&room->lock);
    room->inside--;
    room->departures++;
    set_hunger_and_unlock(room, pass, false);
}
