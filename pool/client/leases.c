#include "pool/client/leases.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

static zk_lease_id id_of(const char *lease)
{
    zk_lease_id id;
    snprintf(id.text, sizeof id.text, "%s", lease);
    return id;
}

static zk_lease_id *find(zk_leases *leases, const char *lease)
{
    for (size_t i = 0; i < leases->held_count; i++)
        if (strcmp(leases->held[i].text, lease) == 0) return &leases->held[i];
    return NULL;
}

/* Gives whether it was held. */
static bool let_go(zk_leases *leases, const char *lease)
{
    zk_lease_id *held = find(leases, lease);
    if (held) *held = leases->held[--leases->held_count];
    return held != NULL;
}

/* Requests */

/* Notes a request that is about to be sent, and gives its id. */
static uint64_t expect_answer(zk_leases *leases, zk_message_kind kind, const char *lease)
{
    const uint64_t id = ++*leases->last_id;
    if (leases->request_count == ZK_MAX_JOB_REQUESTS)
        leases->is_swamped = true;
    else
        leases->requests[leases->request_count++] = (zk_job_request){id, kind, zk_now(), id_of(lease)};
    return id;
}

void zk_leases_offer(zk_leases *leases, const zk_jobs_offer *offer)
{
    if (!leases->link) return;
    leases->has_offered = true;
    zk_link_send_text(leases->link, zk_write_offer(expect_answer(leases, ZK_MESSAGE_OFFER, ""), offer));
    leases->next_heartbeat = fmin(leases->next_heartbeat, zk_now() + leases->heartbeat_seconds);
}

void zk_leases_report(zk_leases *leases, const zk_jobs_result *result)
{
    if (!let_go(leases, result->lease)) return;
    const uint64_t id = expect_answer(leases, ZK_MESSAGE_RESULT, result->lease);
    zk_link_send_result(leases->link, zk_write_result(id, result));
}

static void send_failure(zk_leases *leases, const zk_jobs_failure *failure)
{
    const uint64_t id = expect_answer(leases, ZK_MESSAGE_FAIL, failure->lease);
    zk_link_send_text(leases->link, zk_write_fail(id, failure));
}

void zk_leases_fail(zk_leases *leases, const zk_jobs_failure *failure)
{
    if (let_go(leases, failure->lease)) send_failure(leases, failure);
}

double zk_leases_beat(zk_leases *leases)
{
    if (!leases->link) return INFINITY;
    if (zk_now() < leases->next_heartbeat) return leases->next_heartbeat;
    zk_jobs_heartbeat heartbeat = {.count = leases->held_count};
    for (size_t i = 0; i < leases->held_count; i++) heartbeat.leases[i] = leases->held[i].text;
    const uint64_t id = expect_answer(leases, ZK_MESSAGE_HEARTBEAT, "");
    zk_link_send_text(leases->link, zk_write_heartbeat(id, &heartbeat));
    return leases->next_heartbeat = zk_now() + leases->heartbeat_seconds;
}

void zk_leases_hand_back(zk_leases *leases)
{
    while (leases->held_count > 0) {
        const zk_lease_id lease = leases->held[0];
        zk_leases_fail(leases, &(zk_jobs_failure){lease.text, ZK_FAULT_RETURNED, "the worker is leaving"});
    }
}

void zk_leases_close(zk_leases *leases)
{
    leases->link = NULL;
    leases->held_count = 0;
}

bool zk_leases_are_unsettled(const zk_leases *leases)
{
    for (size_t i = 0; i < leases->request_count; i++)
        if (leases->requests[i].lease.text[0]) return true;
    return false;
}

/* What the pool sends */

static void on_offer_refused(zk_leases *leases, const char *reason)
{
    zk_log(ZK_LOG_WARNING,
           "pool %s: it gives this worker no proof jobs (%s): check the token, which is --pass",
           leases->pool_name, reason);
    zk_leases_close(leases);
    leases->callbacks->jobs.closed(leases->callbacks->jobs_context);
}

static bool on_answer(zk_leases *leases, const zk_message *message)
{
    size_t index = 0;
    while (index < leases->request_count && leases->requests[index].id != message->id.number) index++;
    if (index == leases->request_count) return false;
    const zk_job_request request = leases->requests[index];
    leases->requests[index] = leases->requests[--leases->request_count];

    const zk_reply *reply = &message->reply;
    const zk_short_text refusal =
        reply->is_error ? zk_excerpt(reply->text, strlen(reply->text)) : (zk_short_text){0};
    if (request.kind == ZK_MESSAGE_OFFER && reply->is_error && leases->link) {
        on_offer_refused(leases, refusal.text);
    } else if (request.kind == ZK_MESSAGE_HEARTBEAT) {
        *leases->ping_seconds = zk_now() - request.sent_at;
    } else if (request.kind == ZK_MESSAGE_RESULT) {
        zk_answer answer = reply->code == ZK_STRATUM_STALE ? ZK_ANSWER_STALE : ZK_ANSWER_REJECTED;
        if (!reply->is_error) answer = ZK_ANSWER_ACCEPTED;
        leases->was_credited |= !reply->is_error;
        leases->callbacks->jobs.answer(leases->callbacks->jobs_context, request.lease.text, answer,
                                       refusal.text);
    }
    return true;
}

static void on_lease(zk_leases *leases, const zk_jobs_lease *lease)
{
    if (find(leases, lease->lease)) return;
    if (leases->held_count == ZK_JOBS_MAX_LEASES) {
        send_failure(leases, &(zk_jobs_failure){lease->lease, ZK_FAULT_RETURNED, "too many leases"});
        return;
    }
    leases->held[leases->held_count++] = id_of(lease->lease);
    leases->callbacks->jobs.lease(leases->callbacks->jobs_context, lease);
}

static void on_bench(const zk_leases *leases, const zk_jobs_benching *bench)
{
    const char *pool = leases->pool_name;
    const bool is_endless = bench->seconds >= ZK_JOBS_LONGEST_BENCH_SECONDS;
    if (bench->seconds == 0)
        zk_log(ZK_LOG_INFO, "pool %s: it gives this worker jobs again", pool);
    else if (is_endless)
        zk_log(ZK_LOG_WARNING, "pool %s: it has turned this worker away: %s", pool, bench->reason);
    else
        zk_log(ZK_LOG_WARNING, "pool %s: it gives this worker no jobs for %.0f s: %s", pool, bench->seconds,
               bench->reason);
    leases->callbacks->jobs.bench(leases->callbacks->jobs_context, is_endless ? INFINITY : bench->seconds);
}

bool zk_leases_receive(zk_leases *leases, const zk_message *message)
{
    if (message->kind == ZK_MESSAGE_REPLY) return on_answer(leases, message);
    if (!leases->link || !leases->has_offered) return false;
    const zk_job_callbacks *tell = &leases->callbacks->jobs;
    void *context = leases->callbacks->jobs_context;
    switch (message->kind) {
    case ZK_MESSAGE_LEASE:
        on_lease(leases, &message->lease);
        return true;
    case ZK_MESSAGE_CANCEL:
        if (let_go(leases, message->withdrawal.lease))
            tell->cancel(context, message->withdrawal.lease, message->withdrawal.reason);
        return true;
    case ZK_MESSAGE_RECALL:
        if (find(leases, message->withdrawal.lease)) tell->recall(context, message->withdrawal.lease);
        return true;
    case ZK_MESSAGE_BENCH:
        on_bench(leases, &message->benching);
        return true;
    case ZK_MESSAGE_STRIKE:
        zk_log(ZK_LOG_WARNING, "pool %s: this rig has %s", leases->pool_name, message->benching.reason);
        return true;
    case ZK_MESSAGE_CREDIT:
        tell->credit(context, &message->credit);
        return true;
    case ZK_MESSAGE_FORGET:
        tell->forget(context, message->forgotten);
        return true;
    default:
        return false;
    }
}
