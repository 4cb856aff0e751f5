/* Messages for workers, which any thread posts and the loop sends in order, as fast as each link drains. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/roster.h"

#define LOW_WATER_BYTES ((size_t)64 << 10)         /* of a link's output, below which it is given more */
#define MOST_WAITING_ATTACHED ((uint64_t)64 << 20) /* bytes, for all workers together */

/* Witnesses must not hold up heartbeats. A link on which one has waited so long gets none for a while, and
 * its worker downloads them over several connections. */
#define ATTACHED_PATIENCE_SECONDS 1.0
#define SLOW_LINK_SECONDS 30.0

struct zk_outgoing {
    STAILQ_ENTRY(zk_outgoing) next;
    char *text;
    /* Of a lease that may go with its witness: the line that says so, and the bytes. Otherwise NULL. */
    char *attached_text;
    uint8_t *witness;
    size_t witness_bytes;
    double posted_at;
};

static void destroy(zk_outgoing *message)
{
    if (message->witness) explicit_bzero(message->witness, message->witness_bytes);
    free(message->witness);
    free(message->attached_text);
    free(message->text);
}

static void post(zk_worker *worker, zk_outgoing message)
{
    zk_dispatcher *dispatcher = worker->dispatcher;
    zk_outgoing *queued = worker->link ? malloc(sizeof *queued) : NULL;
    if (!queued) { /* a lease that is never announced gets no heartbeat, and so expires */
        destroy(&message);
        return;
    }
    *queued = message;
    queued->posted_at = zk_now();
    dispatcher->attached_bytes += message.witness_bytes;
    STAILQ_INSERT_TAIL(&worker->outgoing, queued, next);
    if (worker->is_addressed) return;
    worker->is_addressed = true;
    TAILQ_INSERT_TAIL(&dispatcher->addressed, worker, of_addressed);
    zk_wakeup_signal(dispatcher->flush);
}

void zk_worker_send(zk_worker *worker, char *text)
{
    post(worker, (zk_outgoing){.text = text});
}

uint64_t zk_worker_attachable_bytes(const zk_worker *worker)
{
    if (!worker->offer->takes_attached || zk_now() < worker->slow_until) return 0;
    return MOST_WAITING_ATTACHED - worker->dispatcher->attached_bytes;
}

void zk_lease_announce(const zk_lease *lease, uint8_t *witness)
{
    const zk_stored_lease *stored = &lease->stored;
    zk_jobs_lease news = {.lease = stored->id,
                          .job = stored->job,
                          .circuit = stored->circuit,
                          .system = stored->system,
                          .key_bytes = stored->key_bytes,
                          .is_input = stored->is_input,
                          .data_bytes = stored->witness_bytes};
    memcpy(news.key, stored->key, sizeof news.key);
    if (stored->uses_generator) {
        memcpy(news.generator, stored->generator.sha256, sizeof news.generator);
        news.generator_bytes = stored->generator.bytes;
    }
    zk_outgoing message = {.text = zk_write_lease(&news)};
    if (witness) {
        news.is_attached = true;
        message.attached_text = zk_write_lease(&news);
        message.witness = witness;
        message.witness_bytes = stored->witness_bytes;
    }
    post(lease->worker, message);
    zk_log(ZK_LOG_DEBUG, "job %s: leased to %s", stored->job, lease->worker->rig);
}

static void send_one(zk_worker *worker, zk_outgoing *message)
{
    const double now = zk_now();
    const double heartbeat_seconds = worker->dispatcher->settings.lease_seconds / ZK_HEARTBEATS_PER_LEASE;
    if (message->witness && now > message->posted_at + fmin(ATTACHED_PATIENCE_SECONDS, heartbeat_seconds))
        worker->slow_until = now + SLOW_LINK_SECONDS;
    const bool attaches = message->attached_text && now >= worker->slow_until;
    char **text = attaches ? &message->attached_text : &message->text;
    zk_link_send_text(worker->link, *text);
    *text = NULL;
    if (!attaches) return;
    zk_link_send_attachment(worker->link, message->witness, message->witness_bytes);
    message->witness = NULL;
}

void zk_worker_flush(zk_worker *worker)
{
    zk_dispatcher *dispatcher = worker->dispatcher;
    for (zk_outgoing *message; (message = STAILQ_FIRST(&worker->outgoing)); free(message)) {
        /* What is overdue goes regardless, so that the link's own limit ends one that is not read. */
        if (worker->link && zk_link_unsent(worker->link) >= LOW_WATER_BYTES &&
            zk_now() < message->posted_at + dispatcher->settings.lease_seconds)
            break;
        STAILQ_REMOVE_HEAD(&worker->outgoing, next);
        if (worker->link) send_one(worker, message);
        dispatcher->attached_bytes -= message->witness_bytes;
        destroy(message);
    }
    if (worker->is_addressed) TAILQ_REMOVE(&dispatcher->addressed, worker, of_addressed);
    worker->is_addressed = false;
}
