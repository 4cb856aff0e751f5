/* The loop's side: what a worker says changes the roster, and nothing here waits for the store. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/random.h"
#include "pool/server/dispatch/roster.h"

/* Copies the text to *end, and moves that past it. */
static char *append(char **end, const char *text)
{
    char *copy = *end;
    *end = stpcpy(copy, text) + 1;
    return copy;
}

static void on_drained(void *context)
{
    zk_worker *worker = context;
    pthread_mutex_lock(&worker->dispatcher->service.lock);
    zk_worker_flush(worker);
    pthread_mutex_unlock(&worker->dispatcher->service.lock);
}

zk_status zk_worker_join(zk_worker **out, zk_dispatcher *dispatcher, zk_link *link,
                         const zk_worker_login *login, zk_error *err)
{
    *out = NULL;
    uint8_t session[ZK_STORE_ID_SIZE / 2];
    if (zk_random_bytes(session, sizeof session, err) != ZK_OK) return ZK_E_SYSTEM;
    char name[ZK_JOBS_MAX_NAME + 1], rig[ZK_STORE_WORKER_SIZE];
    snprintf(rig, sizeof rig, "%s@%s", zk_escape(name, sizeof name, login->name, strlen(login->name)),
             login->host);

    size_t text_bytes = strlen(login->name) + strlen(login->agent) + strlen(rig) + strlen(login->peer) +
                        strlen(login->owner) + strlen(login->token);
    zk_worker *worker = calloc(1, sizeof *worker + text_bytes + 6);
    if (!worker) return zk_fail(err, ZK_E_NOMEM, "no memory for a worker");
    char *end = (char *)(worker + 1);
    worker->name = append(&end, login->name);
    worker->agent = append(&end, login->agent);
    worker->rig = append(&end, rig);
    worker->peer = append(&end, login->peer);
    worker->owner = append(&end, login->owner);
    worker->token = append(&end, login->token);
    zk_hex_encode(worker->session, session, sizeof session);
    worker->dispatcher = dispatcher;
    worker->link = link;
    zk_link_watch_output(link, on_drained, worker);
    STAILQ_INIT(&worker->outgoing);
    TAILQ_INIT(&worker->leases);

    pthread_mutex_lock(&dispatcher->service.lock);
    TAILQ_INSERT_TAIL(&dispatcher->workers, worker, of_all);
    pthread_mutex_unlock(&dispatcher->service.lock);
    *out = worker;
    return ZK_OK;
}

/* The next six need the lock. */

static void fix_origin(zk_worker *worker, const zk_jobs_identity *identity)
{
    const bool is_anonymous = !*identity->rig, is_named = !zk_is_default_principal(worker->owner);
    const char *of = is_named ? " of " : "", *owner = is_named ? worker->owner : "";
    snprintf(worker->own_rig, sizeof worker->own_rig, "%s%s%s", is_anonymous ? worker->rig : identity->rig,
             of, owner);
    snprintf(worker->own_process, sizeof worker->own_process, "%s%s%s",
             is_anonymous ? worker->session : identity->process, of, owner);
    worker->origin = (zk_worker_origin){worker->session, worker->own_rig, identity->slot, worker->own_process,
                                        is_anonymous,    worker->owner,   worker->token};
}

static zk_lease *find_lease(zk_worker *worker, const char *id)
{
    zk_lease *lease = TAILQ_FIRST(&worker->leases);
    while (lease && strcmp(lease->stored.id, id) != 0) lease = TAILQ_NEXT(lease, of_worker);
    return lease;
}

static void on_heartbeat(zk_worker *worker, const zk_jobs_heartbeat *heartbeat)
{
    for (size_t i = 0; i < heartbeat->count; i++) {
        zk_lease *lease = find_lease(worker, heartbeat->leases[i]);
        if (lease)
            lease->heard_at = zk_now();
        else
            zk_link_send_text(worker->link, zk_write_cancel(heartbeat->leases[i], "the lease is over"));
    }
}

/* Gives the lease that a request ends. If the worker does not hold it, answers and gives NULL. */
static zk_lease *take_request(zk_worker *worker, const char *id, const zk_request_id *request)
{
    zk_lease *lease = find_lease(worker, id);
    if (!lease || lease->stage != ZK_LEASE_HELD) {
        zk_line line;
        zk_write_refusal(&line, request, ZK_STRATUM_STALE, ZK_LEASE_IS_OVER);
        zk_link_send(worker->link, &line);
        return NULL;
    }
    lease->is_asked = true;
    lease->request = *request;
    return lease;
}

static zk_status on_result(zk_worker *worker, const zk_message *message, zk_error *err)
{
    const zk_jobs_result *result = &message->result;
    zk_lease *lease = take_request(worker, result->lease, &message->id);
    if (!lease) return ZK_OK;

    /* An input's proof is tried against the worker's own signals, so that a client who expects the wrong
     * ones cannot have an honest worker benched. */
    const char *expected = lease->stored.signals;
    const char *signals = lease->stored.is_input || !expected ? result->signals : NULL;
    zk_proof_claim *claim =
        malloc(sizeof *claim + strlen(result->proof) + (signals ? strlen(signals) : 0) + 2);
    if (!claim) return zk_fail(err, ZK_E_NOMEM, "no memory for its result");
    char *end = (char *)(claim + 1);
    *claim = (zk_proof_claim){
        .proof = append(&end, result->proof), .expected = expected, .fixed = lease->stored.fixed};
    if (signals) claim->signals = append(&end, signals);
    lease->times = (zk_job_times){.download_seconds = result->download_seconds,
                                  .witness_seconds = result->witness_seconds,
                                  .prove_seconds = result->prove_seconds};
    zk_lease_deliver(lease, claim);
    return ZK_OK;
}

static void on_fail(zk_worker *worker, const zk_message *message)
{
    static const zk_lease_ending endings[] = {
        [ZK_FAULT_WORKER] = ZK_LEASE_FAILED,     [ZK_FAULT_WITNESS] = ZK_LEASE_BAD_WITNESS,
        [ZK_FAULT_KEY] = ZK_LEASE_FAILED,        [ZK_FAULT_UNABLE] = ZK_LEASE_FAILED,
        [ZK_FAULT_NO_KEY] = ZK_LEASE_NO_KEY,     [ZK_FAULT_PROGRAM] = ZK_LEASE_PROGRAM,
        [ZK_FAULT_RETURNED] = ZK_LEASE_RELEASED,
    };
    const zk_jobs_failure *failure = &message->failure;
    zk_lease *lease = take_request(worker, failure->lease, &message->id);
    if (!lease) return;
    if (failure->fault == ZK_FAULT_RETURNED && !lease->is_recalled)
        worker->resting_until = zk_now() + ZK_REST_SECONDS; /* or it would be handed the same job at once */
    const bool has_no_program = failure->fault == ZK_FAULT_PROGRAM && !lease->stored.is_input;
    zk_lease_decide(lease, has_no_program ? ZK_LEASE_FAILED : endings[failure->fault], failure->reason);
}

zk_status zk_worker_hear(zk_worker *worker, const zk_message *message, zk_error *err)
{
    zk_offer *offer = NULL;
    if (message->kind == ZK_MESSAGE_OFFER &&
        !(offer = zk_offer_new(message->offer, worker->peer, worker->agent)))
        return zk_fail(err, ZK_E_NOMEM, "no memory for its offer");

    zk_status status = ZK_OK;
    pthread_mutex_lock(&worker->dispatcher->service.lock);
    if (offer) {
        if (!worker->has_offered) fix_origin(worker, &message->offer->identity);
        worker->has_offered = true;
        zk_link_take_results(worker->link);
        zk_offer_free(worker->next_offer);
        worker->next_offer = offer;
        zk_worker_mark_changed(worker);
    } else if (message->kind == ZK_MESSAGE_HEARTBEAT) {
        on_heartbeat(worker, &message->heartbeat);
    } else if (message->kind == ZK_MESSAGE_RESULT) {
        status = on_result(worker, message, err);
    } else {
        on_fail(worker, message);
    }
    pthread_mutex_unlock(&worker->dispatcher->service.lock);

    if (message->kind == ZK_MESSAGE_OFFER || message->kind == ZK_MESSAGE_HEARTBEAT) {
        zk_line line;
        zk_write_success(&line, &message->id);
        zk_link_send(worker->link, &line);
    }
    return status;
}

bool zk_worker_dismiss(zk_worker *worker)
{
    pthread_mutex_lock(&worker->dispatcher->service.lock);
    worker->is_dismissed = true;
    const bool is_settled = worker->lease_count == 0 && STAILQ_EMPTY(&worker->outgoing);
    pthread_mutex_unlock(&worker->dispatcher->service.lock);
    return is_settled;
}

void zk_worker_leave(zk_worker *worker)
{
    if (!worker) return;
    zk_dispatcher *dispatcher = worker->dispatcher;
    pthread_mutex_lock(&dispatcher->service.lock);
    zk_link_watch_output(worker->link, NULL, NULL);
    worker->link = NULL;
    zk_worker_flush(worker);
    for (zk_lease *lease = TAILQ_FIRST(&worker->leases); lease; lease = TAILQ_NEXT(lease, of_worker))
        if (lease->stage == ZK_LEASE_HELD) zk_lease_lose(lease);
    zk_worker_mark_changed(worker);
    pthread_mutex_unlock(&dispatcher->service.lock);
}
