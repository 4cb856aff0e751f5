/* Decides what a job does when memory or disk is short: whether other jobs hold it, so that it should wait
 * for them, or it has had the rig to itself. A job that waits holds nothing, so there is no deadlock. Safe
 * from any thread. */
#pragma once

#include <pthread.h>

#include "pool/client/fetch.h"

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned running, deferred;
    uint64_t entries, departures;
} zk_admission;

/* One job's standing. It starts as all zero. */
typedef struct {
    bool is_deferred; /* it has lacked memory or disk, and new jobs wait until it has them */
    bool entered_alone;
    uint64_t entry, departures_seen;
} zk_admission_ticket;

void zk_admission_init(zk_admission *admission);
void zk_admission_destroy(zk_admission *admission);

/* Begins a try, which is to be ended even if it was cancelled meanwhile. A deferred job first waits until
 * another has left, or none is running. The second gives false where the first would wait. */
void zk_admission_enter(zk_admission *admission, zk_admission_ticket *ticket, zk_canceller canceller);
bool zk_admission_enter_at_once(zk_admission *admission, zk_admission_ticket *ticket);

/* The job has all that it needs. */
void zk_admission_confirm(zk_admission *admission, zk_admission_ticket *ticket);

/* Whether no other job has run at any time during this try. */
bool zk_admission_was_alone(zk_admission *admission, const zk_admission_ticket *ticket);

/* End a try, once it holds nothing: to enter again later, or for good. */
void zk_admission_defer(zk_admission *admission, zk_admission_ticket *ticket);
void zk_admission_leave(zk_admission *admission, zk_admission_ticket *ticket);
