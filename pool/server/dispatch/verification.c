/* The threads that verify delivered proofs. Each takes those of one circuit that are waiting, and checks them
 * together. A circuit that is being verified gets a further thread only for a batch that is worth one, and
 * any other gets one at once. */
#include "core/sys/clock.h"
#include "pool/server/dispatch/roster.h"
#include "pool/server/dispatch/verifiers.h"

#define MOST_IN_BATCH 64
#define WORTH_A_THREAD 16 /* proofs, among which the fixed cost of a combined check is small */

typedef struct zk_verification {
    LIST_ENTRY(zk_verification) link;
    size_t count;
    zk_lease *leases[MOST_IN_BATCH];
} batch;

/* All of these need the lock. */

static bool is_of_circuit(const batch *it, const zk_lease *lease)
{
    return it->leases[0]->stored.circuit_serial == lease->stored.circuit_serial;
}

static bool is_being_verified(const zk_dispatcher *dispatcher, const zk_lease *lease)
{
    const batch *it = LIST_FIRST(&dispatcher->verifying);
    while (it && !is_of_circuit(it, lease)) it = LIST_NEXT(it, link);
    return it != NULL;
}

/* The first lease of the next batch, or NULL. */
static zk_lease *next_due(const zk_dispatcher *dispatcher)
{
    zk_lease *first = TAILQ_FIRST(&dispatcher->delivered);
    size_t waiting = 0;
    for (zk_lease *lease = first; lease; lease = TAILQ_NEXT(lease, in_line)) {
        if (!is_being_verified(dispatcher, lease)) return lease;
        if (++waiting == WORTH_A_THREAD) return first;
    }
    return NULL;
}

void zk_roster_prompt_verifier(zk_dispatcher *dispatcher)
{
    if (next_due(dispatcher)) pthread_cond_signal(&dispatcher->has_deliveries);
}

static void gather(batch *out, zk_dispatcher *dispatcher, zk_lease *first)
{
    *out = (batch){.leases = {first}};
    for (zk_lease *lease = first, *next; lease && out->count < MOST_IN_BATCH; lease = next) {
        next = TAILQ_NEXT(lease, in_line);
        if (!is_of_circuit(out, lease)) continue;
        TAILQ_REMOVE(&dispatcher->delivered, lease, in_line);
        out->leases[out->count++] = lease;
    }
}

/* Lets go of the lock meanwhile. Gives false if the leases have gone back into the line. */
static bool verify_batch(zk_dispatcher *dispatcher, zk_lease *first, zk_verifiers *verifiers,
                         zk_outage *outage)
{
    static const zk_lease_ending endings[] = {[ZK_PROOF_INVALID] = ZK_LEASE_BAD_PROOF,
                                              [ZK_PROOF_UNEXPECTED] = ZK_LEASE_WRONG_SIGNALS,
                                              [ZK_PROOF_UNCHECKABLE] = ZK_LEASE_FAILED};
    batch it;
    zk_proof_claim *claims[MOST_IN_BATCH];
    gather(&it, dispatcher, first);
    for (size_t i = 0; i < it.count; i++) claims[i] = it.leases[i]->claim;
    LIST_INSERT_HEAD(&dispatcher->verifying, &it, link);
    zk_roster_prompt_verifier(dispatcher);

    pthread_mutex_unlock(&dispatcher->service.lock);
    zk_error err;
    const double start = zk_now();
    const zk_status status = zk_verifiers_check(verifiers, claims, it.count, &first->stored, &err);
    const double seconds = zk_now() - start;
    zk_outage_note(outage, status, "verify a proof", &err);
    pthread_mutex_lock(&dispatcher->service.lock);

    LIST_REMOVE(&it, link);
    for (size_t i = 0; i < it.count; i++) {
        const zk_proof_verdict verdict = claims[i]->verdict;
        it.leases[i]->times.check_seconds = seconds;
        if (status == ZK_OK)
            zk_lease_decide(it.leases[i], endings[verdict],
                            verdict == ZK_PROOF_VALID ? NULL : claims[i]->reason.message);
        else
            TAILQ_INSERT_TAIL(&dispatcher->delivered, it.leases[i], in_line);
    }
    return status == ZK_OK;
}

void *zk_roster_run_verifier(void *argument)
{
    zk_dispatcher *dispatcher = argument;
    zk_service *service = &dispatcher->service;
    zk_verifiers verifiers = {.store = dispatcher->settings.store, .threads = dispatcher->settings.threads};
    zk_outage outage = {0};
    zk_lease *first;
    pthread_mutex_lock(&service->lock);
    while (!service->is_closing) {
        if (!(first = next_due(dispatcher)))
            pthread_cond_wait(&dispatcher->has_deliveries, &service->lock);
        else if (!verify_batch(dispatcher, first, &verifiers, &outage))
            for (double end = zk_now() + ZK_OUTAGE_RETRY_SECONDS;
                 !service->is_closing &&
                 zk_cond_wait_until(&dispatcher->has_deliveries, &service->lock, end);)
                continue;
    }
    while ((first = TAILQ_FIRST(&dispatcher->delivered)) &&
           verify_batch(dispatcher, first, &verifiers, &outage))
        continue;
    pthread_mutex_unlock(&service->lock);
    zk_verifiers_destroy(&verifiers);
    return NULL;
}
