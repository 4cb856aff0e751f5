#include "pool/client/dialogue.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define STOCK_IDLE_SECONDS 180 /* after which the stock pool drops a miner that has sent nothing */
#define MISSED_HEARTBEATS 2    /* before a link is dead. Leases last for four, which leaves time to resume. */
#define CLEARTEXT_REMEDY "use stratum+ssl://, or give --allow-cleartext"
#define REFUSAL_LOG_SECONDS 10 /* within which the same refusal is not worth another line */

static void say(zk_dialogue *dialogue, const zk_line *line)
{
    zk_link_send(dialogue->link, line);
    dialogue->spoke_at = zk_now();
}

static void enter(zk_dialogue *dialogue, zk_dialogue_stage stage)
{
    dialogue->stage = stage;
    dialogue->stage_began = zk_now();
}

void zk_dialogue_begin(zk_dialogue *dialogue, zk_miner *miner, const zk_account *account, zk_link *link)
{
    *dialogue = (zk_dialogue){.miner = miner,
                              .account = account,
                              .pool_name = zk_endpoint_format(&account->access.endpoint),
                              .link = link,
                              .heard_at = zk_now(),
                              .refusal_logged_at = -INFINITY};
    enter(dialogue, ZK_AWAIT_SUBSCRIPTION);
    zk_line line;
    if (miner->callbacks.jobs.opened)
        zk_write_subscribe_for_jobs(&line, ++dialogue->last_id);
    else
        zk_write_subscribe(&line, ++dialogue->last_id);
    say(dialogue, &line);
}

/* Replies */

static zk_short_text refusal_text(const zk_reply *reply)
{
    return reply->is_error ? zk_excerpt(reply->text, strlen(reply->text)) : zk_json_excerpt(reply->result);
}

static bool is_true(const zk_reply *reply)
{
    return json_object_is_type(reply->result, json_type_boolean) && json_object_get_boolean(reply->result);
}

/* A link that is refused proof jobs is not fit for the token. It can still mine, under an address. */
static zk_status weigh_terms(const char **password, zk_dialogue *dialogue, zk_error *err)
{
    const zk_miner *miner = dialogue->miner;
    zk_subscription *subscription = &dialogue->subscription;
    const char *refusal = subscription->has_terms ? subscription->terms.refusal : NULL;
    subscription->has_terms &= miner->callbacks.jobs.opened && !refusal;
    *password = refusal ? "" : dialogue->account->access.password;
    if (!refusal) return ZK_OK;
    zk_aleo_address address;
    if (!subscription->has_address || !zk_login_address(&address, dialogue->account->login))
        return zk_fail(err, ZK_E_INPUT, "it gives this connection no proof jobs: %.300s", refusal);
    dialogue->jobs_refusal = zk_excerpt(refusal, strlen(refusal));
    zk_log(ZK_LOG_WARNING, "pool %s: only mining, since it gives this connection no proof jobs: %.300s",
           dialogue->pool_name.text, refusal);
    return ZK_OK;
}

/* The stock pool hangs up on ADDRESS.WORKER, and only a pool with terms is known not to be one. */
static void choose_login(zk_dialogue *dialogue)
{
    zk_aleo_address address;
    snprintf(dialogue->login, sizeof dialogue->login, "%s", dialogue->account->login);
    if (!dialogue->subscription.has_terms && zk_login_address(&address, dialogue->login))
        dialogue->login[ZK_ALEO_ADDRESS_LENGTH] = '\0';
}

static zk_status on_subscription(zk_dialogue *dialogue, const zk_reply *reply, zk_error *err)
{
    if (reply->is_error)
        return zk_fail(err, ZK_E_INPUT,
                       "it refused mining.subscribe (%s): check that it speaks " ZK_STRATUM_VERSION,
                       refusal_text(reply).text);
    if (zk_subscription_read(&dialogue->subscription, reply->result, err) != ZK_OK) {
        zk_error_context(err, "bad reply to mining.subscribe");
        return ZK_E_INPUT;
    }
    if (dialogue->subscription.has_nonce_prefix)
        zk_log(ZK_LOG_WARNING, "pool %s: ignoring its nonce prefix, for which the protocol defines no layout",
               dialogue->pool_name.text);

    const char *password;
    if (weigh_terms(&password, dialogue, err) != ZK_OK) return ZK_E_INPUT;
    choose_login(dialogue);
    enter(dialogue, ZK_AWAIT_AUTHORIZATION);
    zk_line line;
    zk_write_authorize(&line, ++dialogue->last_id, dialogue->login, password);
    say(dialogue, &line);
    return ZK_OK;
}

static void open_jobs(zk_dialogue *dialogue)
{
    const zk_miner *miner = dialogue->miner;
    const zk_subscription *subscription = &dialogue->subscription;
    dialogue->leases = (zk_leases){
        .link = dialogue->link,
        .last_id = &dialogue->last_id,
        .ping_seconds = &dialogue->ping_seconds,
        .callbacks = &miner->callbacks,
        .pool_name = dialogue->pool_name.text,
        .heartbeat_seconds = subscription->terms.heartbeat_seconds,
        .next_heartbeat = INFINITY,
    };
    zk_link_open_for_jobs(dialogue->link);
    zk_pool_access http = dialogue->account->access;
    /* Whoever has the token by now may have it again, but nobody else. */
    if (dialogue->account->trusts_any) http.pin = zk_link_get_security(dialogue->link).fingerprint;
    http.endpoint.port = subscription->terms.http_port;
    miner->callbacks.jobs.opened(miner->callbacks.jobs_context, &http, subscription->has_address);
}

static zk_status on_authorization(zk_dialogue *dialogue, const zk_reply *reply, zk_error *err)
{
    const bool has_jobs = dialogue->subscription.has_terms;
    if (!is_true(reply) && dialogue->account->is_password_withheld)
        return zk_fail(err, ZK_E_INPUT,
                       "it refused a login without --pass, which would have crossed the network "
                       "in the clear: " CLEARTEXT_REMEDY);
    if (!is_true(reply))
        return zk_fail(err, ZK_E_INPUT, "it refused the login (%s): %s", refusal_text(reply).text,
                       has_jobs && reply->code == ZK_STRATUM_UNAUTHORIZED
                           ? "give the pool's worker token as --pass or ZKRIG_PASS"
                           : "check the user and the password");
    if (dialogue->account->is_password_withheld)
        zk_log(
            ZK_LOG_WARNING,
            "pool %s: --pass was not sent, as the link has no TLS: if the pool needs it, " CLEARTEXT_REMEDY,
            dialogue->pool_name.text);
    enter(dialogue, ZK_AWAIT_WORK);
    dialogue->ping_seconds = zk_now() - dialogue->spoke_at;
    zk_log(ZK_LOG_INFO, "pool %s: logged in%s", dialogue->pool_name.text, has_jobs ? " for proof jobs" : "");
    return ZK_OK;
}

static zk_status out_of_order(const zk_dialogue *dialogue, const zk_message *message, zk_error *err)
{
    static const char *const expected[] = {
        [ZK_AWAIT_SUBSCRIPTION] = "the reply to mining.subscribe",
        [ZK_AWAIT_AUTHORIZATION] = "the reply to mining.authorize",
        [ZK_AWAIT_WORK] = "a target or a job",
        [ZK_MINING] = "a target, a job or the reply to a share in flight",
    };
    bool is_error = message->kind == ZK_MESSAGE_REPLY && message->reply.is_error;
    return zk_fail(err, ZK_E_INPUT, "it sent %s%s%s out of order: expected %s", zk_message_name(message).text,
                   is_error ? " with the error " : "", is_error ? refusal_text(&message->reply).text : "",
                   expected[dialogue->stage]);
}

static void log_refusal(zk_dialogue *dialogue, const zk_reply *reply, zk_answer answer)
{
    zk_log_level level = ZK_LOG_DEBUG;
    if (reply->code != dialogue->refusal_code ||
        zk_now() > dialogue->refusal_logged_at + REFUSAL_LOG_SECONDS) {
        level = answer == ZK_ANSWER_STALE ? ZK_LOG_INFO : ZK_LOG_WARNING;
        dialogue->refusal_code = reply->code;
        dialogue->refusal_logged_at = zk_now();
    }
    const char *pool = dialogue->pool_name.text;
    if (reply->is_error)
        zk_log(level, "pool %s: share refused: %s (code %" PRId64 ")", pool, refusal_text(reply).text,
               reply->code);
    else
        zk_log(level, "pool %s: share refused, with no reason given", pool);
}

static zk_status on_answer(zk_dialogue *dialogue, const zk_message *message, zk_error *err)
{
    const zk_reply *reply = &message->reply;
    if (!reply->is_error && !json_object_is_type(reply->result, json_type_boolean))
        return zk_fail(err, ZK_E_INPUT, "it sent %s with the result %s: expected true or an error",
                       zk_message_name(message).text, zk_json_excerpt(reply->result).text);

    zk_answer answer = reply->code == ZK_STRATUM_STALE ? ZK_ANSWER_STALE : ZK_ANSWER_REJECTED;
    if (is_true(reply)) answer = ZK_ANSWER_ACCEPTED;
    zk_flight flight;
    if (!zk_outbox_answer(&flight, &dialogue->miner->outbox, &dialogue->flights, message->id.number, answer))
        return out_of_order(dialogue, message, err);
    dialogue->ping_seconds = zk_now() - flight.sent_at;

    if (answer == ZK_ANSWER_ACCEPTED) {
        dialogue->was_credited = true;
        zk_log(ZK_LOG_DEBUG, "pool %s: share accepted", dialogue->pool_name.text);
    } else {
        log_refusal(dialogue, reply, answer);
    }
    const zk_client_callbacks *callbacks = &dialogue->miner->callbacks;
    if (callbacks->answered) callbacks->answered(callbacks->context, &flight.share);
    return ZK_OK;
}

/* Our ids are numbers from 1, so one that is null or a string matches nothing. */
static zk_status on_reply(zk_dialogue *dialogue, const zk_message *message, zk_error *err)
{
    bool is_to_latest = message->id.number == dialogue->last_id;
    if (dialogue->stage == ZK_AWAIT_SUBSCRIPTION && is_to_latest)
        return on_subscription(dialogue, &message->reply, err);
    if (dialogue->stage == ZK_AWAIT_AUTHORIZATION && is_to_latest)
        return on_authorization(dialogue, &message->reply, err);
    if (dialogue->stage == ZK_MINING) return on_answer(dialogue, message, err);
    return out_of_order(dialogue, message, err);
}

/* Notifications */

static bool is_current(const zk_dialogue *dialogue, const zk_aleo_challenge *challenge,
                       const zk_aleo_address *address)
{
    const zk_stratum_job *job = &dialogue->job;
    return job->has_address && zk_aleo_challenge_equal(challenge, &job->challenge) &&
           memcmp(address->bytes, job->address.bytes, sizeof address->bytes) == 0;
}

static zk_status on_notify(zk_dialogue *dialogue, zk_stratum_job job, zk_error *err)
{
    if (!job.has_address && !dialogue->subscription.has_address)
        return zk_fail(err, ZK_E_INPUT,
                       "it sent a job with no address to mine for: expected one in mining.notify or in the "
                       "reply to mining.subscribe");
    if (!job.has_address) job.address = dialogue->subscription.address;
    job.has_address = true;
    if (!is_current(dialogue, &job.challenge, &job.address)) {
        dialogue->is_job_new = true;
        dialogue->job_came_at = zk_now();
    }
    dialogue->job = job;
    return ZK_OK;
}

static void on_unknown(const zk_dialogue *dialogue, const zk_message *message)
{
    zk_miner *miner = dialogue->miner;
    zk_short_text method = zk_message_name(message);
    for (size_t i = 0; i < miner->unknown_count; i++)
        if (strcmp(miner->unknown_methods[i].text, method.text) == 0) return;
    if (miner->unknown_count == ZK_MAX_UNKNOWN_METHODS) return;
    miner->unknown_methods[miner->unknown_count++] = method;
    zk_log(ZK_LOG_WARNING, "pool %s: ignoring the unknown method \"%s\"", dialogue->pool_name.text,
           method.text);
}

static zk_status on_message(zk_dialogue *dialogue, const zk_message *message, zk_error *err)
{
    bool is_subscribed = dialogue->stage != ZK_AWAIT_SUBSCRIPTION;
    if (zk_leases_receive(&dialogue->leases, message)) return ZK_OK;
    if (message->kind == ZK_MESSAGE_REPLY) return on_reply(dialogue, message, err);
    if (message->kind == ZK_MESSAGE_NOTIFY && is_subscribed) return on_notify(dialogue, message->job, err);
    if (message->kind == ZK_MESSAGE_SET_TARGET && is_subscribed) {
        dialogue->is_target_new |= message->target != dialogue->target;
        dialogue->target = message->target;
    } else if (message->kind == ZK_MESSAGE_UNKNOWN) {
        on_unknown(dialogue, message);
    } else if (dialogue->role != ZK_PARTING) { /* a lease may have crossed our leaving */
        return out_of_order(dialogue, message, err);
    }
    return ZK_OK;
}

static void report_work(zk_dialogue *dialogue)
{
    if (dialogue->stage == ZK_AWAIT_WORK && dialogue->target && dialogue->job.has_address)
        enter(dialogue, ZK_MINING);
    if (dialogue->stage != ZK_MINING || dialogue->role != ZK_SERVING) return;

    zk_miner *miner = dialogue->miner;
    const zk_client_callbacks *callbacks = &miner->callbacks;
    const zk_stratum_job *job = &dialogue->job;
    if (dialogue->is_target_new) {
        zk_outbox_set_target(&miner->outbox, dialogue->target);
        zk_log(ZK_LOG_INFO, "pool %s: target %" PRIu64, dialogue->pool_name.text, dialogue->target);
        if (callbacks->target) callbacks->target(callbacks->context, dialogue->target);
    }
    if (dialogue->is_job_new) {
        zk_log(ZK_LOG_INFO, "pool %s: job for epoch %" PRIu32 ", degree %" PRIu32, dialogue->pool_name.text,
               job->challenge.epoch, job->challenge.degree);
        if (callbacks->job) callbacks->job(callbacks->context, &job->challenge, &job->address);
    }
    dialogue->is_target_new = dialogue->is_job_new = false;
}

/* The stock pool never says why it hangs up, so the moment is the only clue. */
static zk_status explain_close(const zk_dialogue *dialogue, zk_error *err)
{
    if (dialogue->stage == ZK_AWAIT_SUBSCRIPTION)
        return zk_fail(err, ZK_E_SYSTEM,
                       "it closed the connection without answering mining.subscribe: it may be full, or this "
                       "port may not speak " ZK_STRATUM_VERSION " over %s",
                       zk_link_is_tls(dialogue->link) ? "TLS" : "plain TCP");
    if (dialogue->subscription.has_terms) return zk_fail(err, ZK_E_SYSTEM, "it closed the connection");
    if (dialogue->stage == ZK_AWAIT_AUTHORIZATION)
        return zk_fail(err, ZK_E_SYSTEM,
                       "it closed the connection at mining.authorize, which is how a pool refuses a user: it "
                       "wants a bare Aleo address (aleo1..., 63 characters)");
    if (dialogue->role == ZK_SERVING && zk_now() - dialogue->spoke_at > STOCK_IDLE_SECONDS - 1)
        return zk_fail(err, ZK_E_SYSTEM,
                       "it closed the connection, as pools do after %d s without a share: target %" PRIu64
                       " may be too high for this rig",
                       STOCK_IDLE_SECONDS, dialogue->target);
    return zk_fail(err, ZK_E_SYSTEM, "it closed the connection");
}

static zk_status receive_all(zk_dialogue *dialogue, zk_error *err)
{
    for (;;) {
        zk_message message;
        zk_link_outcome outcome = zk_link_receive(dialogue->link, &message, err);
        if (outcome == ZK_LINK_WAIT) return ZK_OK;
        if (outcome == ZK_LINK_CLOSED) return explain_close(dialogue, err);
        if (outcome == ZK_LINK_FAILED) return ZK_E_INPUT;

        dialogue->has_heard = true;
        dialogue->heard_at = zk_now();
        zk_status status = on_message(dialogue, &message, err);
        zk_message_release(&message);
        if (status != ZK_OK) return status;
        report_work(dialogue);
    }
}

static void send_shares(zk_dialogue *dialogue)
{
    zk_miner *miner = dialogue->miner;
    zk_flights *flights = &dialogue->flights;
    if (dialogue->stage != ZK_MINING || dialogue->role != ZK_SERVING) return;
    for (zk_found_share found;
         flights->count < ZK_OUTBOX_MAX_IN_FLIGHT && zk_outbox_pop(&miner->outbox, &found);) {
        const zk_aleo_share *share = &found.share;
        const uint64_t reached = zk_aleo_target(share->commitment);
        if (!is_current(dialogue, &share->challenge, &share->address) || reached < dialogue->target) {
            zk_outbox_withhold(&miner->outbox);
            continue;
        }
        zk_line line;
        zk_write_submit(&line, ++dialogue->last_id, dialogue->login, dialogue->job.id, share);
        say(dialogue, &line);
        flights->list[flights->count++] =
            (zk_flight){dialogue->last_id,
                        dialogue->spoke_at,
                        {found.origin, .target = dialogue->target, .reached = reached}};
    }
}

/* Deadlines */

typedef struct {
    const char *missing; /* what has not come if the time runs out */
    double since, seconds;
} expectation;

static bool is_securing(const zk_dialogue *dialogue)
{
    return zk_link_is_tls(dialogue->link) && !zk_link_get_security(dialogue->link).version;
}

static expectation most_urgent(const zk_dialogue *dialogue)
{
    const zk_client_settings *settings = &dialogue->miner->settings;
    if (is_securing(dialogue))
        return (expectation){"answer to the TLS handshake", dialogue->stage_began, settings->connect_seconds};
    if (dialogue->stage == ZK_AWAIT_SUBSCRIPTION)
        return (expectation){"reply to mining.subscribe", dialogue->stage_began, settings->reply_seconds};
    if (dialogue->stage == ZK_AWAIT_AUTHORIZATION)
        return (expectation){"reply to mining.authorize", dialogue->stage_began, settings->reply_seconds};
    if (dialogue->leases.link) {
        double seconds = MISSED_HEARTBEATS * dialogue->leases.heartbeat_seconds;
        return (expectation){"answer to a heartbeat", fmax(dialogue->heard_at, dialogue->serving_since),
                             fmax(seconds, settings->reply_seconds)};
    }
    /* Until it is offered devices, a pool of proof jobs has nothing to say. */
    if (dialogue->subscription.has_terms && dialogue->role != ZK_SERVING)
        return (expectation){"message", dialogue->heard_at, INFINITY};
    if (dialogue->stage == ZK_AWAIT_WORK)
        return (expectation){dialogue->job.has_address ? "target" : "job", dialogue->stage_began,
                             settings->job_seconds};

    const zk_flights *flights = &dialogue->flights;
    if (flights->count > 0 &&
        flights->list[0].sent_at + settings->reply_seconds < dialogue->heard_at + settings->silence_seconds)
        return (expectation){"reply to a share", flights->list[0].sent_at, settings->reply_seconds};
    return (expectation){"message", dialogue->heard_at, settings->silence_seconds};
}

static zk_status advance(zk_dialogue *dialogue, double *deadline, zk_error *err)
{
    zk_status status = receive_all(dialogue, err);
    if (status != ZK_OK) return status;
    send_shares(dialogue);
    const double next_heartbeat = zk_leases_beat(&dialogue->leases);
    if (dialogue->leases.is_swamped)
        return zk_fail(err, ZK_E_TIMEOUT, "it has left %d requests unanswered", ZK_MAX_JOB_REQUESTS);

    expectation next = most_urgent(dialogue);
    *deadline = next.since + next.seconds;
    if (zk_now() >= *deadline)
        return zk_fail(err, ZK_E_TIMEOUT, "it sent no %s in %g s", next.missing, next.seconds);
    *deadline = fmin(*deadline, next_heartbeat);
    return ZK_OK;
}

/* What a TLS server makes of a line, or a plain one of a handshake, may be anything: bytes, a close or
 * silence. */
static void suggest_other_scheme(const zk_dialogue *dialogue, zk_error *err)
{
    const zk_error cause = *err;
    if (!zk_link_is_tls(dialogue->link) && !dialogue->has_heard)
        zk_error_set(err, cause.status, "%s; if this port has TLS, use stratum+ssl://", cause.message);
    else if (is_securing(dialogue) && cause.status == ZK_E_TIMEOUT)
        zk_error_set(err, cause.status, "%s; if this port has no TLS, use stratum+tcp://", cause.message);
}

zk_status zk_dialogue_advance(zk_dialogue *dialogue, double *deadline, zk_error *err)
{
    const zk_status status = advance(dialogue, deadline, err);
    if (status != ZK_OK) suggest_other_scheme(dialogue, err);
    return status;
}

/* Roles */

bool zk_dialogue_has_work(const zk_dialogue *dialogue)
{
    return dialogue->stage == ZK_MINING ||
           (dialogue->stage == ZK_AWAIT_WORK && dialogue->subscription.has_terms);
}

void zk_dialogue_serve(zk_dialogue *dialogue)
{
    zk_miner *miner = dialogue->miner;
    dialogue->role = ZK_SERVING;
    dialogue->serving_since = zk_now();
    zk_outbox_link_up(&miner->outbox);
    if (dialogue->subscription.has_terms) open_jobs(dialogue);
    if (miner->callbacks.link_up) miner->callbacks.link_up(miner->callbacks.context);
    report_work(dialogue);
}

void zk_dialogue_part(zk_dialogue *dialogue)
{
    dialogue->role = ZK_PARTING;
    zk_leases_hand_back(&dialogue->leases);
    zk_leases_close(&dialogue->leases);
}

bool zk_dialogue_is_unsettled(const zk_dialogue *dialogue)
{
    return (dialogue->stage == ZK_MINING && zk_outbox_totals(&dialogue->miner->outbox).waiting > 0) ||
           zk_leases_are_unsettled(&dialogue->leases);
}

bool zk_dialogue_was_useful(const zk_dialogue *dialogue)
{
    return (dialogue->stage == ZK_MINING || dialogue->leases.link) &&
           (dialogue->was_credited || dialogue->leases.was_credited ||
            dialogue->heard_at - dialogue->serving_since >= dialogue->miner->settings.max_retry_seconds);
}

zk_client_state zk_dialogue_state(const zk_dialogue *dialogue)
{
    if (!dialogue->link || is_securing(dialogue)) return ZK_CLIENT_CONNECTING;
    if (dialogue->role == ZK_SERVING) return ZK_CLIENT_WORKING;
    return dialogue->stage < ZK_AWAIT_WORK ? ZK_CLIENT_LOGGING_IN : ZK_CLIENT_AWAITING_WORK;
}

void zk_dialogue_describe(zk_client_status *out, const zk_dialogue *dialogue)
{
    if (!dialogue->link) return;
    const zk_link_security security = zk_link_get_security(dialogue->link);
    if (security.version) snprintf(out->tls_version, sizeof out->tls_version, "%s", security.version);
    out->fingerprint = security.fingerprint;
    snprintf(out->jobs_refusal, sizeof out->jobs_refusal, "%s", dialogue->jobs_refusal.text);
    out->ping_seconds = dialogue->ping_seconds;
    if (dialogue->role == ZK_SERVING) out->uptime_seconds = zk_now() - dialogue->serving_since;
    if (!dialogue->job.has_address) return;
    zk_escape(out->job_id, sizeof out->job_id, dialogue->job.id, strlen(dialogue->job.id));
    out->job_seconds = zk_now() - dialogue->job_came_at;
}

void zk_dialogue_end(zk_dialogue *dialogue)
{
    if (!dialogue->link) return;
    zk_outbox_abandon(&dialogue->miner->outbox, &dialogue->flights);
    zk_link_free(dialogue->link);
    *dialogue = (zk_dialogue){0};
}
