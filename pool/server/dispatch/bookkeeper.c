#include "pool/server/dispatch/bookkeeper.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/outage.h"
#include "pool/server/dispatch/service.h"

#define MOST_AT_ONCE 512
#define RECEIPT_SECONDS 5.0 /* the longest wait for a slow store, well within a worker's for its reply */

typedef struct entry {
    STAILQ_ENTRY(entry) next;
    zk_share_credit credit;
    char texts[];
} entry;

typedef struct promise {
    STAILQ_ENTRY(promise) next;
    uint64_t number; /* of its share, from 1 */
    double due;
    zk_receipt_fn *receipt;
    void *context;
} promise;

struct zk_bookkeeper {
    zk_store *store;
    zk_wakeup *progress;
    struct event *overdue;
    STAILQ_HEAD(, promise) promises; /* the loop's */
    zk_outage outage;                /* the thread's */

    zk_service service; /* its lock guards the rest */
    STAILQ_HEAD(, entry) waiting;
    uint64_t added, stored;
    bool is_failing;
};

/* Needs the lock, and lets go of it meanwhile. The ledger ignores a share that it has, so a batch whose
 * commit was in doubt can be repeated. */
static bool store_some(zk_bookkeeper *keeper)
{
    zk_share_credit batch[MOST_AT_ONCE];
    size_t count = 0;
    for (entry *at = STAILQ_FIRST(&keeper->waiting); at && count < MOST_AT_ONCE; at = STAILQ_NEXT(at, next))
        batch[count++] = at->credit;

    pthread_mutex_unlock(&keeper->service.lock);
    zk_error err;
    zk_status status = zk_store_credit_shares(keeper->store, batch, count, &err);
    zk_outage_note(&keeper->outage, status, "credit shares", &err);
    pthread_mutex_lock(&keeper->service.lock);

    keeper->is_failing = status != ZK_OK;
    for (size_t i = 0; status == ZK_OK && i < count; i++, keeper->stored++) {
        entry *first = STAILQ_FIRST(&keeper->waiting);
        STAILQ_REMOVE_HEAD(&keeper->waiting, next);
        free(first);
    }
    zk_wakeup_signal(keeper->progress);
    return status == ZK_OK;
}

static void *run(void *argument)
{
    zk_bookkeeper *keeper = argument;
    zk_service *service = &keeper->service;
    pthread_mutex_lock(&service->lock);
    while (!service->is_closing) {
        if (STAILQ_EMPTY(&keeper->waiting))
            pthread_cond_wait(&service->changed, &service->lock);
        else if (!store_some(keeper))
            zk_service_rest(service, ZK_OUTAGE_RETRY_SECONDS);
    }
    while (!STAILQ_EMPTY(&keeper->waiting) && store_some(keeper)) continue;
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

/* Once one receipt is overdue none waits, until the store has taken a batch: a connection is not read while
 * its shares wait, and its heartbeats must get through. */
static void keep_promises(zk_bookkeeper *keeper, double now)
{
    for (promise *first; (first = STAILQ_FIRST(&keeper->promises)); free(first)) {
        pthread_mutex_lock(&keeper->service.lock);
        const bool is_stored = first->number <= keeper->stored;
        keeper->is_failing |= !is_stored && first->due <= now;
        const bool is_due = is_stored || keeper->is_failing;
        pthread_mutex_unlock(&keeper->service.lock);
        if (!is_due) {
            zk_event_add_seconds(keeper->overdue, first->due - now);
            return;
        }
        STAILQ_REMOVE_HEAD(&keeper->promises, next);
        first->receipt(first->context, is_stored);
    }
}

static void on_progress(void *keeper)
{
    keep_promises(keeper, zk_now());
}

static void on_overdue(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    on_progress(argument);
}

zk_status zk_bookkeeper_new(zk_bookkeeper **out, struct event_base *base, zk_store *store, zk_error *err)
{
    zk_bookkeeper *keeper = *out = calloc(1, sizeof *keeper);
    if (!keeper) return zk_fail(err, ZK_E_NOMEM, "no memory for the ledger");
    keeper->store = store;
    STAILQ_INIT(&keeper->promises);
    STAILQ_INIT(&keeper->waiting);
    zk_service_init(&keeper->service);
    keeper->overdue = evtimer_new(base, on_overdue, keeper);
    zk_status status = keeper->overdue ? zk_wakeup_new(&keeper->progress, base, on_progress, keeper, err)
                                       : zk_fail(err, ZK_E_NOMEM, "no memory for a timer");
    if (status == ZK_OK) status = zk_service_start(&keeper->service, "zk-ledger", run, keeper, err);
    if (status != ZK_OK) {
        zk_bookkeeper_free(keeper);
        *out = NULL;
    }
    return status;
}

static entry *new_entry(const char *owner, const char *name, const zk_aleo_share *share, uint64_t target)
{
    entry *made = malloc(sizeof *made + strlen(owner) + strlen(name) + 2);
    if (!made) return NULL;
    char *own_name = stpcpy(made->texts, owner) + 1;
    memcpy(own_name, name, strlen(name) + 1);
    made->credit = (zk_share_credit){.owner = made->texts,
                                     .name = own_name,
                                     .epoch = share->challenge.epoch,
                                     .nonce = share->nonce,
                                     .target = target};
    memcpy(made->credit.block_hash, share->challenge.block_hash, sizeof made->credit.block_hash);
    return made;
}

zk_status zk_bookkeeper_add(zk_bookkeeper *keeper, const char *owner, const char *name,
                            const zk_aleo_share *share, uint64_t target, zk_receipt_fn *receipt,
                            void *context, zk_error *err)
{
    entry *made = new_entry(owner, name, share, target);
    promise *owed = malloc(sizeof *owed);

    pthread_mutex_lock(&keeper->service.lock);
    uint64_t waiting = keeper->added - keeper->stored;
    bool is_taken = made && owed && waiting < ZK_BOOKKEEPER_MOST_WAITING;
    if (is_taken) {
        STAILQ_INSERT_TAIL(&keeper->waiting, made, next);
        *owed = (promise){.number = ++keeper->added,
                          .due = zk_now() + RECEIPT_SECONDS,
                          .receipt = receipt,
                          .context = context};
        if (keeper->is_failing) zk_wakeup_signal(keeper->progress);
        pthread_cond_signal(&keeper->service.changed);
    }
    pthread_mutex_unlock(&keeper->service.lock);

    if (!is_taken) {
        free(made);
        free(owed);
        return zk_fail(err, ZK_E_NOMEM, "no room for it beside %zu that are waiting for the store",
                       (size_t)waiting);
    }
    if (STAILQ_EMPTY(&keeper->promises)) zk_event_add_seconds(keeper->overdue, RECEIPT_SECONDS);
    STAILQ_INSERT_TAIL(&keeper->promises, owed, next);
    return ZK_OK;
}

void zk_bookkeeper_give_receipts(zk_bookkeeper *keeper)
{
    keep_promises(keeper, INFINITY);
}

void zk_bookkeeper_free(zk_bookkeeper *keeper)
{
    if (!keeper) return;
    zk_service_stop(&keeper->service);
    if (keeper->added > keeper->stored)
        zk_log(ZK_LOG_WARNING, "%zu shares were neither accepted nor credited, as the store is still failing",
               (size_t)(keeper->added - keeper->stored));
    for (entry *first; (first = STAILQ_FIRST(&keeper->waiting)); free(first))
        STAILQ_REMOVE_HEAD(&keeper->waiting, next);
    zk_event_discard(keeper->overdue);
    zk_wakeup_free(keeper->progress);
    zk_service_destroy(&keeper->service);
    free(keeper);
}
