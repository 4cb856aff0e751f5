#include "worker/jobs/admission.h"

#include "core/sys/clock.h"

#define WATCH_SECONDS 0.1

void zk_admission_init(zk_admission *admission)
{
    *admission = (zk_admission){.lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&admission->changed);
}

void zk_admission_destroy(zk_admission *admission)
{
    pthread_cond_destroy(&admission->changed);
}

static bool may_enter(const zk_admission *admission, const zk_admission_ticket *ticket)
{
    if (!ticket->is_deferred) return admission->deferred == 0;
    return admission->running == 0 || admission->departures != ticket->departures_seen;
}

static void enter(zk_admission *admission, zk_admission_ticket *ticket)
{
    ticket->entered_alone = admission->running++ == 0;
    ticket->entry = ++admission->entries;
    ticket->departures_seen = admission->departures;
}

void zk_admission_enter(zk_admission *admission, zk_admission_ticket *ticket, zk_canceller canceller)
{
    pthread_mutex_lock(&admission->lock);
    while (!may_enter(admission, ticket) && !zk_is_cancelled(canceller))
        zk_cond_wait_until(&admission->changed, &admission->lock, zk_now() + WATCH_SECONDS);
    enter(admission, ticket);
    pthread_mutex_unlock(&admission->lock);
}

bool zk_admission_enter_at_once(zk_admission *admission, zk_admission_ticket *ticket)
{
    pthread_mutex_lock(&admission->lock);
    const bool is_admitted = may_enter(admission, ticket);
    if (is_admitted) enter(admission, ticket);
    pthread_mutex_unlock(&admission->lock);
    return is_admitted;
}

static void set_deferred_and_unlock(zk_admission *admission, zk_admission_ticket *ticket, bool is_deferred)
{
    admission->deferred = admission->deferred - ticket->is_deferred + is_deferred;
    ticket->is_deferred = is_deferred;
    pthread_cond_broadcast(&admission->changed);
    pthread_mutex_unlock(&admission->lock);
}

void zk_admission_confirm(zk_admission *admission, zk_admission_ticket *ticket)
{
    pthread_mutex_lock(&admission->lock);
    set_deferred_and_unlock(admission, ticket, false);
}

bool zk_admission_was_alone(zk_admission *admission, const zk_admission_ticket *ticket)
{
    pthread_mutex_lock(&admission->lock);
    const bool was_alone = ticket->entered_alone && ticket->entry == admission->entries;
    pthread_mutex_unlock(&admission->lock);
    return was_alone;
}

void zk_admission_defer(zk_admission *admission, zk_admission_ticket *ticket)
{
    pthread_mutex_lock(&admission->lock);
    admission->running--;
    set_deferred_and_unlock(admission, ticket, true);
}

void zk_admission_leave(zk_admission *admission, zk_admission_ticket *ticket)
{
    pthread_mutex_lock(&admission->lock);
    admission->running--;
    admission->departures++;
    set_deferred_and_unlock(admission, ticket, false);
}
