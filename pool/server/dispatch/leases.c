/* Keeps the store's leases true: renews those that stand, and records how the others ended. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/roster.h"

#define MOST_SETTLED_AT_ONCE 128
#define POSTPONED_SECONDS 5.0
#define MOST_RENEWED_AT_ONCE 512
#define LONGEST_RENEWAL_SECONDS 2.0 /* a renewal is also how another server's cancellation is noticed */

/* Endings */

static bool has_verdict(const zk_lease *lease, zk_proof_verdict verdict)
{
    return lease->claim && lease->claim->verdict == verdict;
}

static void answer(zk_lease *lease, zk_store_outcome outcome)
{
    if (!lease->is_asked) return;
    zk_line line;
    if (outcome == ZK_STORE_MISSING || has_verdict(lease, ZK_PROOF_UNCHECKABLE))
        zk_write_refusal(&line, &lease->request, ZK_STRATUM_STALE, ZK_LEASE_IS_OVER);
    else if (has_verdict(lease, ZK_PROOF_INVALID))
        zk_write_refusal(&line, &lease->request, ZK_STRATUM_INVALID, "Invalid proof");
    else if (has_verdict(lease, ZK_PROOF_UNEXPECTED))
        zk_write_refusal(&line, &lease->request, ZK_STRATUM_INVALID, "Unexpected signals");
    else
        zk_write_success(&line, &lease->request);
    zk_worker_send(lease->worker, strdup(line.text));
}

static bool is_proved(const zk_lease *lease)
{
    return has_verdict(lease, ZK_PROOF_VALID);
}

/* These two each make one transaction, and answer the workers. */

static bool finish(zk_dispatcher *dispatcher, zk_lease *const *leases, size_t count)
{
    zk_job_proof proofs[MOST_SETTLED_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        const zk_lease *it = leases[i];
        proofs[i] = (zk_job_proof){it->stored.id, it->claim->clean_proof, it->claim->clean_signals,
                                   .times = it->times};
    }
    zk_error err;
    const zk_status status = zk_store_finish(zk_roster_release(dispatcher), proofs, count, &err);
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        if (proofs[i].outcome == ZK_STORE_MISSING) continue;
        dispatcher->settings.job_ended(dispatcher->settings.context, leases[i]->stored.job);
        zk_log(ZK_LOG_DEBUG, "job %s: proved by %s", leases[i]->stored.job, leases[i]->worker->rig);
    }
    if (!zk_roster_resume(dispatcher, status, "store a proof", &err)) return false;
    for (size_t i = 0; i < count; i++) {
        dispatcher->totals.proofs += proofs[i].outcome == ZK_STORE_DONE;
        leases[i]->worker->has_earned = true;
        /* The store holds back a generator's other jobs until it has the first proof. */
        dispatcher->wants_match |= leases[i]->stored.uses_generator && leases[i]->worker->has_missed;
        answer(leases[i], proofs[i].outcome);
    }
    return true;
}

static bool end(zk_dispatcher *dispatcher, zk_lease *const *leases, size_t count)
{
    zk_lease_report reports[MOST_SETTLED_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        const zk_lease *it = leases[i];
        reports[i] = (zk_lease_report){it->stored.id, it->worker->session, it->ending, it->is_recalled,
                                       .reason = it->reason};
        if (zk_worker_can_resume(it->worker))
            reports[i].grace_seconds = it->heard_at + dispatcher->settings.lease_seconds - zk_now();
    }
    zk_error err;
    const zk_status status = zk_store_end_leases(zk_roster_release(dispatcher), reports, count, &err);
    for (size_t i = 0; i < count && status == ZK_OK; i++)
        if (reports[i].outcome == ZK_STORE_DONE && reports[i].state == ZK_STORED_FAILED)
            dispatcher->settings.job_ended(dispatcher->settings.context, leases[i]->stored.job);
    if (!zk_roster_resume(dispatcher, status, "end a lease", &err)) return false;
    for (size_t i = 0; i < count; i++) {
        if (leases[i]->ending == ZK_LEASE_BAD_PROOF) {
            dispatcher->totals.bad_proofs++;
            dispatcher->next_telling = 0;
        }
        answer(leases[i], reports[i].outcome);
    }
    dispatcher->wants_match = true;
    return true;
}

/* Lists the lease and those after it that can share its transaction. */
static size_t gather(zk_lease *batch[MOST_SETTLED_AT_ONCE], zk_lease *first)
{
    size_t count = 0;
    batch[count++] = first;
    if (first->goes_alone) return count;
    for (zk_lease *it = TAILQ_NEXT(first, in_line); it && count < MOST_SETTLED_AT_ONCE;
         it = TAILQ_NEXT(it, in_line)) {
        if (it->is_void || it->goes_alone || is_proved(it) != is_proved(first)) break;
        batch[count++] = it;
    }
    return count;
}

/* The fault may be that of one row, so each is tried alone from now on. One that is refused again, though
 * others were stored meanwhile, is put aside: every failure makes the whole dispatcher rest. */
static void note_refusal(zk_dispatcher *dispatcher, zk_lease *const *batch, size_t count)
{
    zk_lease *first = batch[0];
    TAILQ_REMOVE(&dispatcher->decided, first, in_line);
    if (first->goes_alone && first->settled_at_refusal != dispatcher->settled) {
        if (TAILQ_EMPTY(&dispatcher->postponed)) dispatcher->next_retry = zk_now() + POSTPONED_SECONDS;
        TAILQ_INSERT_TAIL(&dispatcher->postponed, first, in_line);
    } else {
        TAILQ_INSERT_TAIL(&dispatcher->decided, first, in_line);
    }
    for (size_t i = 0; i < count; i++) {
        batch[i]->goes_alone = true;
        batch[i]->settled_at_refusal = dispatcher->settled;
    }
}

bool zk_roster_settle_leases(zk_dispatcher *dispatcher)
{
    if (zk_now() >= dispatcher->next_retry)
        TAILQ_CONCAT(&dispatcher->decided, &dispatcher->postponed, in_line);
    for (size_t done = 0; done < ZK_MOST_AT_A_TURN && !TAILQ_EMPTY(&dispatcher->decided);) {
        zk_lease *first = TAILQ_FIRST(&dispatcher->decided);
        if (first->is_void) {
            zk_lease_free(first);
            done++;
            continue;
        }
        zk_lease *batch[MOST_SETTLED_AT_ONCE];
        const size_t count = gather(batch, first);
        const bool is_batch_of_proofs = is_proved(first) && !first->goes_alone;
        const bool is_stored =
            is_proved(first) ? finish(dispatcher, batch, count) : end(dispatcher, batch, count);
        if (!is_stored) {
            note_refusal(dispatcher, batch, count);
            return false;
        }
        dispatcher->settled++;
        for (size_t i = 0; i < count; i++) zk_lease_free(batch[i]);
        done += count;
        if (is_batch_of_proofs) break; /* the workers that sent them are waiting for more */
    }
    dispatcher->is_woken |= !TAILQ_EMPTY(&dispatcher->decided);
    return true;
}

/* Renewals */

static void drop_if_silent(zk_lease *lease, double now)
{
    double patience = lease->worker->dispatcher->settings.lease_seconds;
    if (lease->stage != ZK_LEASE_HELD || now < lease->heard_at + patience) return;
    zk_short_text reason;
    snprintf(reason.text, sizeof reason.text, "no heartbeat named its lease in %g s", patience);
    zk_worker_send(lease->worker, zk_write_cancel(lease->stored.id, reason.text));
    zk_lease_decide(lease, ZK_LEASE_LOST, reason.text);
}

static bool renew(zk_dispatcher *dispatcher, zk_lease *const *leases, size_t count)
{
    const char *ids[MOST_RENEWED_AT_ONCE];
    bool stands[MOST_RENEWED_AT_ONCE];
    for (size_t i = 0; i < count; i++) ids[i] = leases[i]->stored.id;
    zk_error err;
    zk_status status = zk_store_renew(stands, zk_roster_release(dispatcher), ids, count, &err);
    if (!zk_roster_resume(dispatcher, status, "renew leases", &err)) return false;
    for (size_t i = 0; i < count; i++)
        if (!stands[i] && leases[i]->stage == ZK_LEASE_HELD)
            zk_lease_void(leases[i], "the job was cancelled or taken back, or is out of time");
    return true;
}

/* Leases of every stage are renewed, so that a result outlasts the wait for a verifier or for the store. */
bool zk_roster_renew_leases(zk_dispatcher *dispatcher)
{
    double now = zk_now();
    if (now < dispatcher->next_renewal) return true;
    /* After a stall, which other servers may have shared, what is only overdue must not be taken for lost. */
    if (now > dispatcher->next_renewal + dispatcher->settings.lease_seconds / 2)
        dispatcher->steady_since = now;
    for (zk_lease *lease = TAILQ_FIRST(&dispatcher->leases); lease;) {
        zk_lease *batch[MOST_RENEWED_AT_ONCE];
        size_t count = 0;
        for (; lease && count < MOST_RENEWED_AT_ONCE; lease = TAILQ_NEXT(lease, of_all)) {
            drop_if_silent(lease, now);
            batch[count++] = lease;
        }
        if (!renew(dispatcher, batch, count)) return false;
    }
    dispatcher->next_renewal =
        now + fmin(dispatcher->settings.lease_seconds / ZK_HEARTBEATS_PER_LEASE, LONGEST_RENEWAL_SECONDS);
    return true;
}
