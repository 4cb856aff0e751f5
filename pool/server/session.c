#include "pool/server/session.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/bookkeeper.h"
#include "pool/server/dispatch/dispatcher.h"
#include "pool/server/login.h"

/* A slow worker's target must have time to fall several times before the worker is thought dead. */
#define LEAST_IDLE_INTERVALS 18

/* For which a worker whose token is revoked may go on with the jobs that it has. */
#define DISMISSAL_SECONDS 300

typedef enum { AWAIT_SUBSCRIBE, AWAIT_AUTHORIZE, WORKING } session_stage;

static const struct {
    zk_message_kind kind;
    const char *name;
} expected[] = {
    [AWAIT_SUBSCRIBE] = {ZK_MESSAGE_SUBSCRIBE, "mining.subscribe"},
    [AWAIT_AUTHORIZE] = {ZK_MESSAGE_AUTHORIZE, "mining.authorize"},
    [WORKING] = {ZK_MESSAGE_SUBMIT, "mining.submit"},
};

struct zk_session {
    zk_sessions *home;
    LIST_ENTRY(zk_session) siblings;
    zk_endpoint_text peer;
    zk_login_state login;
    zk_message *parked; /* a login that waits for the keyring to serve its ticket */
    uint64_t ticket;
    double leaves_at;  /* at the latest, once it has lost its token; and 0 before */
    zk_worker *worker; /* if it may take proof jobs */
    bool has_offered;
    zk_link *link; /* NULL once closed */
    struct event *deadline;
    session_stage stage;
    zk_difficulty difficulty;
    unsigned checks; /* with those that wait for the ledger */
    bool has_sent_invalid;
};

static bool is_working(const zk_session *session)
{
    return session->link && session->stage == WORKING;
}

static void count_worker(zk_sessions *home, int change)
{
    pthread_mutex_lock(&home->totals_lock);
    home->totals.workers += (unsigned)change;
    pthread_mutex_unlock(&home->totals_lock);
}

static void hang_up(zk_session *session, zk_log_level level, const char *cause)
{
    if (!session->link) return;
    zk_log(level, "worker %s: disconnected: %s", session->peer.text, cause);
    if (is_working(session)) count_worker(session->home, -1);
    zk_worker_leave(session->worker);
    session->worker = NULL;
    event_del(session->deadline);
    zk_link_free(session->link);
    session->link = NULL;
}

/* The last thing that each entry from the loop does. */
static void free_if_finished(zk_session *session)
{
    if (session->link || session->checks > 0) return;
    LIST_REMOVE(session, siblings);
    if (session->login.is_surplus)
        session->home->surplus--;
    else
        session->home->count--;
    zk_event_discard(session->deadline);
    if (session->parked) zk_message_release(session->parked);
    free(session->parked);
    free(session);
}

static double patience(const zk_session *session)
{
    const zk_server_settings *settings = &session->home->settings;
    if (session->stage != WORKING) return settings->login_seconds;
    if (session->has_offered) return ZK_HEARTBEATS_PER_LEASE * settings->jobs.heartbeat_seconds;
    return fmax(settings->idle_seconds, LEAST_IDLE_INTERVALS * session->difficulty.share_seconds);
}

static void send_target(zk_session *session)
{
    zk_line line;
    zk_write_set_target(&line, session->difficulty.target);
    zk_link_send(session->link, &line);
    zk_log(ZK_LOG_DEBUG, "worker %s: target %" PRIu64, session->peer.text, session->difficulty.target);
}

static void review_target(zk_session *session, double now)
{
    if (is_working(session) && zk_difficulty_review(&session->difficulty, now)) send_target(session);
}

/* Messages */

static zk_status on_subscribe(zk_session *session, const zk_message *message, zk_error *err)
{
    zk_status status =
        zk_login_subscribe(&session->login, session->link, &session->home->settings, message, err);
    if (status == ZK_OK) session->stage = AWAIT_AUTHORIZE;
    return status;
}

static void begin_mining(zk_session *session)
{
    const zk_server_settings *settings = &session->home->settings;
    session->difficulty = settings->fixed_target
                              ? zk_difficulty_fixed(settings->fixed_target)
                              : zk_difficulty_variable(settings->first_target, settings->share_seconds,
                                                       settings->grace_seconds, zk_now());
    send_target(session);
    zk_line line;
    zk_write_notify(&line, &session->home->epoch->challenge);
    zk_link_send(session->link, &line);
}

static zk_status on_authorize(zk_session *session, const zk_message *message, zk_error *err)
{
    zk_sessions *home = session->home;
    zk_login_state *login = &session->login;
    zk_status status = zk_login_authorize(login, session->link, &home->settings, home->keyring, message, err);
    const zk_worker_login who = {login->name,        login->agent.text,  login->host,
                                 session->peer.text, login->grant.owner, login->grant.token};
    if (status == ZK_OK && login->takes_jobs)
        status = zk_worker_join(&session->worker, home->settings.jobs.dispatcher, session->link, &who, err);
    if (status != ZK_OK) return status;

    session->stage = WORKING;
    count_worker(home, 1);
    const bool has_owner = !zk_is_default_principal(who.owner);
    zk_log(ZK_LOG_INFO, "worker %s: logged in as %s%s%s, with %s", session->peer.text, login->name,
           has_owner ? " of " : "", has_owner ? who.owner : "", login->agent.text);
    if (home->epoch) begin_mining(session);
    return ZK_OK;
}

static zk_status on_jobs_request(zk_session *session, const zk_message *message, zk_error *err)
{
    if (session->worker) {
        session->has_offered |= message->kind == ZK_MESSAGE_OFFER;
        return zk_worker_hear(session->worker, message, err);
    }
    zk_line line;
    zk_write_refusal(&line, &message->id, ZK_STRATUM_UNAUTHORIZED, ZK_WRONG_TOKEN);
    zk_link_send(session->link, &line);
    return ZK_OK;
}

static zk_status on_submit(zk_session *session, const zk_message *message, zk_error *err)
{
    if (!session->home->epoch) return zk_fail(err, ZK_E_INPUT, "it sent a share, and the pool has no puzzle");
    zk_check *check = malloc(sizeof *check);
    if (!check) return zk_fail(err, ZK_E_NOMEM, "no memory for its share");
    check->id = message->id;
    check->owner = session;
    zk_claim_admit(&check->claim, &message->submission, session->home->epoch, &session->difficulty, zk_now());
    session->checks++;
    zk_checkers_add(session->home->checkers, check);
    return ZK_OK;
}

static zk_status on_message(zk_session *session, const zk_message *message, zk_error *err)
{
    const char *wanted = expected[session->stage].name;
    if (session->stage == WORKING && session->login.has_terms && message->kind >= ZK_MESSAGE_OFFER &&
        message->kind <= ZK_MESSAGE_FAIL)
        return on_jobs_request(session, message, err);
    if (message->kind == ZK_MESSAGE_UNKNOWN)
        return zk_fail(err, ZK_E_INPUT, "it sent the unknown method \"%s\": expected %s",
                       zk_message_name(message).text, wanted);
    if (message->kind != expected[session->stage].kind)
        return zk_fail(err, ZK_E_INPUT, "it sent %s out of order: expected %s", zk_message_name(message).text,
                       wanted);

    if (session->stage == WORKING) return on_submit(session, message, err);
    if (session->stage == AWAIT_AUTHORIZE) return on_authorize(session, message, err);
    return on_subscribe(session, message, err);
}

/* Releases the message. Gives false if that was the session's last. */
static bool take(zk_session *session, zk_message *message)
{
    zk_error err;
    const bool is_good = on_message(session, message, &err) == ZK_OK;
    zk_message_release(message);
    if (is_good)
        zk_event_add_seconds(session->deadline, patience(session));
    else
        hang_up(session, session->login.is_surplus ? ZK_LOG_DEBUG : ZK_LOG_WARNING, err.message);
    return is_good;
}

/* Keeps a login whose token may have been added just now. */
static bool park(zk_session *session, const zk_message *message)
{
    if (session->stage != AWAIT_AUTHORIZE || message->kind != ZK_MESSAGE_AUTHORIZE ||
        !session->login.has_terms)
        return false;
    session->ticket = zk_keyring_request(session->home->keyring, message->login.password);
    session->parked = session->ticket ? malloc(sizeof *message) : NULL;
    if (session->parked) *session->parked = *message;
    return session->parked != NULL;
}

/* Gives true if there may be another. */
static bool serve_one(zk_session *session)
{
    zk_error err;
    zk_message message;
    zk_link_outcome outcome = zk_link_receive(session->link, &message, &err);
    if (outcome == ZK_LINK_WAIT) return false;
    if (outcome == ZK_LINK_CLOSED) {
        /* It may have closed only its own direction, and still be waiting for verdicts. */
        if (session->checks == 0)
            hang_up(session, session->stage == WORKING ? ZK_LOG_INFO : ZK_LOG_DEBUG, err.message);
        return false;
    }
    if (outcome == ZK_LINK_MESSAGE) return !park(session, &message) && take(session, &message);
    hang_up(session, session->login.is_surplus ? ZK_LOG_DEBUG : ZK_LOG_WARNING, err.message);
    return false;
}

static void serve(void *context)
{
    zk_session *session = context;
    while (session->link && !session->parked && session->checks < ZK_SESSION_MAX_CHECKS && serve_one(session))
        continue;
    free_if_finished(session);
}

static void on_deadline(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_session *session = argument;
    if (session->checks > 0) { /* it is waiting for us */
        zk_event_add_seconds(session->deadline, patience(session));
        return;
    }
    zk_error err;
    zk_error_set(&err, ZK_E_TIMEOUT, "it sent no %s in %g s",
                 session->has_offered ? "jobs.heartbeat" : expected[session->stage].name, patience(session));
    hang_up(session, ZK_LOG_WARNING,
            session->parked ? "the store has not said whether it knows its token" : err.message);
    free_if_finished(session);
}

/* Verdicts */

static void count(zk_server_totals *totals, const zk_claim *claim)
{
    totals->accepted += claim->verdict == ZK_SHARE_ACCEPTED;
    totals->stale += claim->verdict == ZK_SHARE_STALE;
    totals->duplicate += claim->verdict == ZK_SHARE_DUPLICATE;
    totals->weak += claim->verdict == ZK_SHARE_WEAK;
    totals->invalid += claim->verdict == ZK_SHARE_INVALID || claim->verdict == ZK_SHARE_MALFORMED;
    if (claim->verdict == ZK_SHARE_ACCEPTED) totals->credited += (double)claim->credit;
}

/* Stale and weak shares are routine, and one warning a connection is enough for invalid ones. */
static void log_refusal(zk_session *session, const zk_claim *claim)
{
    zk_log_level level = claim->verdict == ZK_SHARE_UNCHECKED ? ZK_LOG_ERROR : ZK_LOG_DEBUG;
    if (claim->verdict == ZK_SHARE_INVALID && !session->has_sent_invalid) {
        level = ZK_LOG_WARNING;
        session->has_sent_invalid = true;
    }
    zk_log(level, "worker %s: share %s: %s", session->peer.text,
           claim->verdict == ZK_SHARE_UNCHECKED ? "could not be checked" : "refused", claim->reason.message);
}

static void answer(zk_session *session, zk_check *check)
{
    zk_claim *claim = &check->claim;
    if (claim->verdict == ZK_SHARE_MALFORMED) {
        zk_error_context(&claim->reason, "bad mining.submit");
        hang_up(session, ZK_LOG_WARNING, claim->reason.message);
        return;
    }
    zk_line line;
    zk_write_verdict(&line, &check->id, claim->verdict);
    zk_link_send(session->link, &line);
    if (claim->verdict != ZK_SHARE_ACCEPTED) {
        log_refusal(session, claim);
        return;
    }
    double now = zk_now();
    zk_difficulty_add_share(&session->difficulty, claim->credit, now);
    review_target(session, now);
}

static void conclude(zk_check *check)
{
    zk_session *session = check->owner;
    session->checks--;
    pthread_mutex_lock(&session->home->totals_lock);
    count(&session->home->totals, &check->claim);
    pthread_mutex_unlock(&session->home->totals_lock);
    if (session->link) answer(session, check);
    free(check);
    serve(session);
}

static void on_receipt(void *context, bool is_stored)
{
    zk_check *check = context;
    if (!is_stored) check->claim.verdict = ZK_SHARE_UNSTORED;
    if (!is_stored) zk_error_set(&check->claim.reason, ZK_E_SYSTEM, "the store has not taken it");
    conclude(check);
}

void zk_session_check_done(zk_check *check)
{
    zk_session *session = check->owner;
    zk_claim *claim = &check->claim;
    zk_bookkeeper *bookkeeper = session->home->settings.jobs.bookkeeper;
    zk_claim_settle(claim);
    if (bookkeeper && claim->verdict == ZK_SHARE_ACCEPTED) {
        if (zk_bookkeeper_add(bookkeeper, session->login.grant.owner, session->login.name, &claim->share,
                              claim->credit, on_receipt, check, &claim->reason) == ZK_OK)
            return;
        claim->verdict = ZK_SHARE_UNSTORED;
    }
    conclude(check);
}

/* All sessions */

void zk_sessions_add(zk_sessions *sessions, int fd, const zk_endpoint *peer, bool is_surplus)
{
    zk_session *session = calloc(1, sizeof *session);
    if (session) session->deadline = evtimer_new(sessions->base, on_deadline, session);
    if (!session || !session->deadline) {
        zk_log(ZK_LOG_ERROR, "worker %s: no memory for its connection", zk_endpoint_format(peer).text);
        free(session);
        close(fd);
        return;
    }
    session->home = sessions;
    session->peer = zk_endpoint_format(peer);
    LIST_INSERT_HEAD(&sessions->all, session, siblings);
    snprintf(session->login.host, sizeof session->login.host, "%.63s", peer->host);
    session->login.is_surplus = is_surplus;
    if (is_surplus)
        sessions->surplus++;
    else
        sessions->count++;

    zk_error err;
    if (zk_link_accept(&session->link, sessions->base, fd, sessions->tls, serve, session, &err) == ZK_OK)
        zk_event_add_seconds(session->deadline, patience(session));
    else
        zk_log(ZK_LOG_ERROR, "worker %s: %s", session->peer.text, err.message);
    free_if_finished(session);
}

void zk_sessions_notify(zk_sessions *sessions)
{
    zk_line line;
    zk_write_notify(&line, &sessions->epoch->challenge);
    for (zk_session *session = LIST_FIRST(&sessions->all); session; session = LIST_NEXT(session, siblings))
        if (is_working(session)) zk_link_send(session->link, &line);
}

void zk_sessions_review(zk_sessions *sessions)
{
    double now = zk_now();
    /* A worker whose shares are waiting for a checker is not quiet. */
    for (zk_session *session = LIST_FIRST(&sessions->all); session; session = LIST_NEXT(session, siblings))
        if (session->checks == 0) review_target(session, now);
}

static void check_token(zk_session *session, double now)
{
    zk_keyring *keyring = session->home->keyring;
    zk_message *login = session->parked;
    if (login && zk_keyring_has_served(keyring, session->ticket)) {
        session->parked = NULL;
        take(session, login);
        free(login);
        serve(session);
    } else if (session->worker && !zk_keyring_honours(keyring, &session->login.grant)) {
        if (session->leaves_at == 0) session->leaves_at = now + DISMISSAL_SECONDS;
        if (!zk_worker_dismiss(session->worker) && now < session->leaves_at) return;
        hang_up(session, ZK_LOG_WARNING,
                *session->login.grant.token ? "its token has been revoked" : "the pool now asks for a token");
        free_if_finished(session);
    }
}

void zk_sessions_check_tokens(void *sessions)
{
    const double now = zk_now();
    for (zk_session *it = LIST_FIRST(&((zk_sessions *)sessions)->all), *following; it; it = following) {
        following = LIST_NEXT(it, siblings);
        check_token(it, now);
    }
}

void zk_sessions_close(zk_sessions *sessions)
{
    zk_session *session = LIST_FIRST(&sessions->all);
    while (session) {
        zk_session *following = LIST_NEXT(session, siblings);
        hang_up(session, ZK_LOG_DEBUG, "the pool is stopping");
        free_if_finished(session);
        session = following;
    }
}
