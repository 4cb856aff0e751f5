/* Tells workers of their strikes, benches and credit, and of deleted files. Another server may have made the
 * news, so it is read from the store. */
#include <string.h>

#include "core/sys/clock.h"
#include "pool/server/dispatch/roster.h"
#include "pool/server/store/benches.h"
#include "pool/server/store/ledger.h"

#define MOST_NOTICES_AT_ONCE 32
#define TELLING_SECONDS 1.0

void zk_worker_tell_bench(zk_worker *worker, double seconds, const char *reason)
{
    zk_worker_send(worker, zk_write_bench(&(zk_jobs_benching){seconds, reason}));
}

static bool is_listening(const zk_worker *worker)
{
    return worker->link && worker->offer && worker->has_resumed;
}

/* Each message goes only to a worker that knows it. */
static void deliver(zk_worker *worker, const zk_stored_notice *notice)
{
    uint8_t hash[ZK_SHA256_BYTES];
    switch (notice->kind) {
    case ZK_NOTICE_STRIKE:
        if (zk_worker_can_resume(worker)) zk_worker_send(worker, zk_write_strike(notice->detail));
        break;
    case ZK_NOTICE_BENCH:
        if (notice->bench_seconds > 0) zk_worker_tell_bench(worker, notice->bench_seconds, notice->detail);
        break;
    case ZK_NOTICE_PARDON:
        if (worker->offer->takes_notices) zk_worker_tell_bench(worker, 0, notice->detail);
        break;
    case ZK_NOTICE_DELETION:
        if (worker->offer->takes_notices &&
            zk_hex_decode(hash, sizeof hash, notice->detail, strlen(notice->detail), NULL) == ZK_OK)
            zk_worker_send(worker, zk_write_forget(hash));
        break;
    }
}

/* Gives whether this server has a worker that it is for. */
static bool tell(zk_dispatcher *dispatcher, const zk_stored_notice *notice)
{
    bool is_told = false;
    for (zk_worker *worker = TAILQ_FIRST(&dispatcher->workers); worker; worker = TAILQ_NEXT(worker, of_all)) {
        if (!is_listening(worker) || strcmp(worker->origin.rig, notice->rig) != 0) continue;
        deliver(worker, notice);
        is_told = true;
    }
    return is_told;
}

static bool tell_notices(zk_dispatcher *dispatcher)
{
    zk_error err;
    zk_stored_notice notices[MOST_NOTICES_AT_ONCE];
    size_t count = MOST_NOTICES_AT_ONCE;
    for (int64_t after = 0; count == MOST_NOTICES_AT_ONCE;) {
        zk_status status = zk_store_list_notices(notices, &count, MOST_NOTICES_AT_ONCE,
                                                 zk_roster_release(dispatcher), after, &err);
        if (!zk_roster_resume(dispatcher, status, "read the notices for rigs", &err)) return false;
        for (size_t i = 0; i < count; i++) {
            after = notices[i].serial;
            if (!tell(dispatcher, &notices[i])) continue;
            status = zk_store_mark_notice_told(zk_roster_release(dispatcher), after, &err);
            if (!zk_roster_resume(dispatcher, status, "record that a rig had its notice", &err)) return false;
        }
    }
    return true;
}

/* Workers that have just had jobs are last in the list, so those that are passed over now come first later.
 */
static bool tell_credit(zk_dispatcher *dispatcher)
{
    unsigned told = 0;
    for (zk_worker *worker = TAILQ_FIRST(&dispatcher->workers); worker && told < ZK_MOST_AT_A_TURN;
         worker = TAILQ_NEXT(worker, of_all)) {
        if (!worker->has_earned || !is_listening(worker) || !worker->offer->takes_notices) continue;
        zk_error err;
        zk_earnings earned;
        const zk_status status =
            zk_store_get_earnings(&earned, zk_roster_release(dispatcher), worker->owner, worker->name, &err);
        if (!zk_roster_resume(dispatcher, status, "read a worker's credit", &err)) return false;
        worker->has_earned = false;
        zk_worker_send(worker, zk_write_credit(&(zk_jobs_credit){worker->owner, earned.jobs, earned.work}));
        told++;
    }
    return true;
}

bool zk_roster_tell_news(zk_dispatcher *dispatcher)
{
    if (zk_now() < dispatcher->next_telling) return true;
    if (!tell_notices(dispatcher) || !tell_credit(dispatcher)) return false;
    dispatcher->next_telling = zk_now() + TELLING_SECONDS;
    return true;
}
