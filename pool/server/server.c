#include "pool/server/server.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/bookkeeper.h"
#include "pool/server/listener.h"
#include "pool/server/session.h"

#define FULL_WARNING_SECONDS 60
#define MOST_SURPLUS 16 /* clients past the limit that are kept long enough to be told why */

struct zk_server {
    zk_sessions sessions;
    zk_listener *listener;
    struct event *epoch_timer, *repeat_timer, *review_timer;
    double next_full_warning;
};

zk_server_settings zk_server_defaults(void)
{
    return (zk_server_settings){
        .listen = {.host = ZK_DEFAULT_LISTEN_HOST, .port = ZK_DEFAULT_PORT},
        .address = zk_aleo_address_for_practice("zkrig pool"),
        .degree = ZK_ALEO_MAX_DEGREE,
        .epoch_seconds = 3600,
        .repeat_seconds = 15,
        .first_target = 512,
        .share_seconds = 10,
        .grace_seconds = 5,
        .max_clients = 20000,
        .login_seconds = 10,
        .idle_seconds = 180,
    };
}

static zk_status check_settings(const zk_server_settings *settings, zk_error *err)
{
    if (zk_aleo_degree_check(settings->degree, err) != ZK_OK) {
        if (err) err->status = ZK_E_SETTING;
        return ZK_E_SETTING;
    }
    if (!settings->setup && !settings->jobs.dispatcher)
        return zk_fail(err, ZK_E_SETTING,
                       "the pool has no work to give: add --data DIR for proof jobs, --puzzle, or both");
    if (settings->setup && settings->degree > settings->setup->max_degree)
        return zk_fail(err, ZK_E_SETTING, "the degree is %" PRIu32 ", but the setup allows at most %" PRIu32,
                       settings->degree, settings->setup->max_degree);
    if (!settings->fixed_target && !settings->first_target)
        return zk_fail(err, ZK_E_SETTING, "the first target is 0: expected at least 1");
    if (settings->max_clients == 0)
        return zk_fail(err, ZK_E_SETTING, "the client limit is 0: expected at least 1");
    if (settings->checkers > ZK_MAX_THREADS)
        return zk_fail(err, ZK_E_SETTING, "%u checkers were asked for: expected at most %d",
                       settings->checkers, ZK_MAX_THREADS);
    if (zk_duration_check(settings->epoch_seconds, "the length of an epoch", err) != ZK_OK ||
        zk_duration_check(settings->repeat_seconds, "the time between repeats of a job", err) != ZK_OK ||
        zk_duration_check(settings->share_seconds, "the interval between shares", err) != ZK_OK ||
        zk_duration_check(settings->grace_seconds, "the grace after a target rises", err) != ZK_OK ||
        zk_duration_check(settings->login_seconds, "the time to log in", err) != ZK_OK)
        return ZK_E_SETTING;
    return zk_duration_check(settings->idle_seconds, "the longest silence", err);
}

static void announce_job(zk_server *server)
{
    zk_sessions_notify(&server->sessions);
    zk_event_add_seconds(server->repeat_timer, server->sessions.settings.repeat_seconds);
}

/* On failure the present epoch goes on for another term. */
static zk_status begin_epoch(zk_server *server, uint32_t number, zk_error *err)
{
    zk_sessions *sessions = &server->sessions;
    const zk_server_settings *settings = &sessions->settings;
    zk_event_add_seconds(server->epoch_timer, settings->epoch_seconds);
    zk_epoch *epoch;
    zk_status status = zk_epoch_new(&epoch, number, settings->degree, &settings->address, err);
    if (status != ZK_OK) return status;
    zk_epoch_release(sessions->epoch);
    sessions->epoch = epoch;
    pthread_mutex_lock(&sessions->totals_lock);
    sessions->totals.epoch = number;
    pthread_mutex_unlock(&sessions->totals_lock);
    zk_log(ZK_LOG_INFO, "serving epoch %" PRIu32 ", degree %" PRIu32, number, settings->degree);
    announce_job(server);
    return ZK_OK;
}

static void on_epoch_over(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_server *server = argument;
    zk_error err;
    if (begin_epoch(server, server->sessions.totals.epoch + 1, &err) != ZK_OK)
        zk_log(ZK_LOG_ERROR, "cannot begin a new epoch: %s", err.message);
}

static void on_repeat(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    announce_job(argument);
}

static void schedule_review(zk_server *server)
{
    zk_event_add_seconds(server->review_timer, fmin(server->sessions.settings.share_seconds / 2, 1));
}

static void on_review(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_server *server = argument;
    zk_sessions_review(&server->sessions);
    if (server->sessions.epoch->used.count >= ZK_MAX_EPOCH_SHARES)
        zk_event_add_seconds(server->epoch_timer, 0);
    schedule_review(server);
}

static void on_accepted(void *context, int fd, const zk_endpoint *peer)
{
    zk_server *server = context;
    zk_sessions *sessions = &server->sessions;
    if (sessions->count < sessions->settings.max_clients) {
        zk_sessions_add(sessions, fd, peer, false);
        return;
    }
    bool is_news = zk_now() >= server->next_full_warning;
    if (is_news) server->next_full_warning = zk_now() + FULL_WARNING_SECONDS;
    zk_log(is_news ? ZK_LOG_WARNING : ZK_LOG_DEBUG,
           "worker %s: turned away: the pool is at its limit of %u clients", zk_endpoint_format(peer).text,
           sessions->settings.max_clients);
    if (sessions->surplus < MOST_SURPLUS)
        zk_sessions_add(sessions, fd, peer, true);
    else
        close(fd);
}

static zk_status start(zk_server *server, zk_error *err)
{
    zk_sessions *sessions = &server->sessions;
    const zk_server_settings *settings = &sessions->settings;
    server->epoch_timer = evtimer_new(sessions->base, on_epoch_over, server);
    server->repeat_timer = evtimer_new(sessions->base, on_repeat, server);
    server->review_timer = evtimer_new(sessions->base, on_review, server);
    if (!server->epoch_timer || !server->repeat_timer || !server->review_timer)
        return zk_fail(err, ZK_E_NOMEM, "no memory for the pool's timers");

    const zk_credentials *credentials = settings->credentials;
    zk_status status =
        credentials && credentials->certificate
            ? zk_tls_server_new(&sessions->tls, credentials->certificate, credentials->key, err)
            : ZK_OK;
    if (status == ZK_OK)
        status =
            zk_listener_new(&server->listener, sessions->base, &settings->listen, on_accepted, server, err);
    if (status == ZK_OK && settings->jobs.store)
        status = zk_keyring_new(&sessions->keyring, sessions->base, settings->jobs.store, credentials,
                                zk_sessions_check_tokens, sessions, err);
    if (status == ZK_OK && settings->setup)
        status = zk_checkers_new(&sessions->checkers, sessions->base, settings, zk_session_check_done, err);
    if (status != ZK_OK) return status;

    zk_endpoint endpoint = zk_server_endpoint(server);
    zk_log(ZK_LOG_INFO, "listening on %s", zk_endpoint_format(&endpoint).text);
    if (!settings->setup) return ZK_OK;
    schedule_review(server);
    return begin_epoch(server, settings->first_epoch ? settings->first_epoch : (uint32_t)time(NULL), err);
}

zk_status zk_server_new(zk_server **out, struct event_base *base, const zk_server_settings *settings,
                        zk_error *err)
{
    *out = NULL;
    if (check_settings(settings, err) != ZK_OK) return ZK_E_SETTING;
    zk_server *server = malloc(sizeof *server);
    if (!server) return zk_fail(err, ZK_E_NOMEM, "no memory for the pool");
    *server = (zk_server){.sessions = {.base = base, .settings = *settings}};
    pthread_mutex_init(&server->sessions.totals_lock, NULL);
    zk_status status = start(server, err);
    if (status != ZK_OK) {
        zk_server_free(server);
        return status;
    }
    *out = server;
    return ZK_OK;
}

zk_endpoint zk_server_endpoint(const zk_server *server)
{
    zk_endpoint endpoint = zk_listener_endpoint(server->listener);
    endpoint.is_tls = server->sessions.tls != NULL;
    return endpoint;
}

zk_status zk_server_set_certificate(zk_server *server, const char *certificate, const char *key,
                                    zk_error *err)
{
    zk_tls *tls;
    const zk_status status = zk_tls_server_new(&tls, certificate, key, err);
    if (status != ZK_OK) return status;
    zk_tls_free(server->sessions.tls);
    server->sessions.tls = tls;
    return ZK_OK;
}

zk_server_totals zk_server_get_totals(const zk_server *server)
{
    pthread_mutex_t *lock = (pthread_mutex_t *)&server->sessions.totals_lock;
    pthread_mutex_lock(lock);
    zk_server_totals totals = server->sessions.totals;
    pthread_mutex_unlock(lock);
    return totals;
}

void zk_server_free(zk_server *server)
{
    if (!server) return;
    zk_listener_free(server->listener);
    zk_keyring_free(server->sessions.keyring);
    server->sessions.keyring = NULL;
    zk_sessions_close(&server->sessions);
    zk_checkers_free(server->sessions.checkers);
    if (server->sessions.settings.jobs.bookkeeper)
        zk_bookkeeper_give_receipts(server->sessions.settings.jobs.bookkeeper);
    zk_epoch_release(server->sessions.epoch);
    zk_tls_free(server->sessions.tls);
    pthread_mutex_destroy(&server->sessions.totals_lock);
    zk_event_discard(server->epoch_timer);
    zk_event_discard(server->repeat_timer);
    zk_event_discard(server->review_timer);
    free(server);
}
