/* The client's life: pause, look up, dial, hold a dialogue, and begin again when any of them fails. */
#include "pool/client/client.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/random.h"
#include "pool/client/dial.h"
#include "pool/client/dialogue.h"
#include "pool/client/lookup.h"

_Static_assert(ZK_MAX_LOGIN_BYTES <= ZK_STRATUM_MAX_LOGIN, "a login must fit a line");

struct zk_client {
    struct event_base *base;
    zk_miner miner;
    char user[ZK_MAX_LOGIN_BYTES + 1], password[ZK_MAX_LOGIN_BYTES + 1];
    zk_tls *tls; /* NULL for plain TCP */
    zk_wakeup *has_news;
    atomic_bool has_overflowed;

    zk_lookup *lookup;
    zk_dial *dial;
    zk_dialogue dialogue;
    struct event *timer; /* ends the pause, the lookup or the dialogue's wait, whichever is going on */
    double retry_seconds;

    bool is_stopping;
    struct event *stop_timer;
    void (*stopped)(void *context);
    void *stopped_context;
};

static void drop_connection(zk_client *client)
{
    zk_dialogue_end(&client->dialogue);
    zk_dial_free(client->dial);
    zk_lookup_free(client->lookup);
    client->dial = NULL;
    client->lookup = NULL;
}

static void hang_up(zk_client *client, const char *cause, bool is_failure)
{
    const zk_client_callbacks *callbacks = &client->miner.callbacks;
    bool was_up = client->dialogue.stage >= ZK_AWAIT_WORK;
    bool had_jobs = client->dialogue.leases.link != NULL;
    event_del(client->timer);
    drop_connection(client);
    zk_outbox_link_down(&client->miner.outbox, is_failure);
    if (had_jobs) callbacks->jobs.closed(callbacks->jobs_context);
    if (was_up && callbacks->link_down) callbacks->link_down(callbacks->context, cause);
}

/* From half the present backoff to all of it, so that a farm's rigs do not all come back together. */
static double next_pause(zk_client *client)
{
    const zk_client_settings *settings = &client->miner.settings;
    if (zk_dialogue_was_useful(&client->dialogue)) client->retry_seconds = settings->first_retry_seconds;
    uint16_t jitter;
    if (zk_random_bytes(&jitter, sizeof jitter, NULL) != ZK_OK) jitter = UINT16_MAX;
    double pause = client->retry_seconds * (0.5 + 0.5 * jitter / UINT16_MAX);
    client->retry_seconds = fmin(2 * client->retry_seconds, settings->max_retry_seconds);
    return pause;
}

/* On this turn of the loop. A zero time-out would be put off for as long as the pool kept talking. */
static void stop_now(zk_client *client)
{
    event_active(client->stop_timer, EV_TIMEOUT, 0);
}

static void fail(zk_client *client, const char *cause)
{
    const char *pool = client->miner.pool_name.text;
    double pause = next_pause(client);
    if (client->is_stopping)
        zk_log(ZK_LOG_WARNING, "pool %s: %s", pool, cause);
    else
        zk_log(ZK_LOG_WARNING, "pool %s: %s; trying again in %.3g s", pool, cause, pause);
    hang_up(client, cause, true);
    if (client->is_stopping)
        stop_now(client);
    else
        zk_event_add_seconds(client->timer, pause);
}

static bool awaits_answers(zk_client *client)
{
    return (client->dialogue.stage == ZK_MINING && zk_outbox_totals(&client->miner.outbox).waiting > 0) ||
           zk_leases_are_unsettled(&client->dialogue.leases);
}

static void advance(void *context)
{
    zk_client *client = context;
    if (!client->dialogue.link) return;
    zk_error err;
    double deadline;
    if (zk_dialogue_advance(&client->dialogue, &deadline, &err) != ZK_OK) {
        fail(client, err.message);
        return;
    }
    zk_event_add_seconds(client->timer, deadline - zk_now());
    if (client->is_stopping && !awaits_answers(client)) stop_now(client);
}

static zk_status make_link(zk_link **out, zk_client *client, int fd, zk_error *err)
{
    if (!client->tls) return zk_link_new(out, client->base, fd, advance, client, err);
    return zk_link_new_tls(out, client->base, fd, client->tls, client->miner.settings.pool.host, advance,
                           client, err);
}

static void on_dialled(void *context, int fd, const zk_error *failure)
{
    zk_client *client = context;
    zk_error err;
    zk_link *link = NULL;
    if (failure || make_link(&link, client, fd, &err) != ZK_OK) {
        fail(client, failure ? failure->message : err.message);
        return;
    }
    drop_connection(client);
    zk_dialogue_begin(&client->dialogue, &client->miner, link);
    advance(client);
}

static void on_looked_up(void *context)
{
    zk_client *client = context;
    zk_error err;
    const struct addrinfo *addresses;
    event_del(client->timer);
    if (zk_lookup_result(&addresses, client->lookup, &err) != ZK_OK ||
        zk_dial_start(&client->dial, client->base, addresses, client->miner.settings.connect_seconds,
                      on_dialled, client, &err) != ZK_OK)
        fail(client, err.message);
}

static void on_timer(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_client *client = argument;
    const zk_client_settings *settings = &client->miner.settings;
    zk_error err;
    if (client->dialogue.link) {
        advance(client);
    } else if (client->lookup) {
        zk_error_set(&err, ZK_E_TIMEOUT, "looking up its name took more than %g s: check this machine's DNS",
                     settings->connect_seconds);
        fail(client, err.message);
    } else if (zk_lookup_start(&client->lookup, client->base, &settings->pool, on_looked_up, client, &err) !=
               ZK_OK) {
        fail(client, err.message);
    } else {
        zk_event_add_seconds(client->timer, settings->connect_seconds);
    }
}

static void on_stop_timer(evutil_socket_t fd, short what, void *argument)
{
    (void)fd, (void)what;
    zk_client *client = argument;
    zk_outbox *outbox = &client->miner.outbox;
    if (outbox->flight_count > 0)
        zk_log(ZK_LOG_WARNING, "pool %s: stopping with shares unanswered: %zu", client->miner.pool_name.text,
               outbox->flight_count);
    hang_up(client, "the client was stopped", false);
    zk_aleo_share share;
    while (zk_outbox_pop(outbox, &share)) zk_outbox_withhold(outbox);
    if (client->stopped) client->stopped(client->stopped_context);
}

zk_client_settings zk_client_defaults(void)
{
    return (zk_client_settings){
        .connect_seconds = 10,
        .reply_seconds = 20,
        .job_seconds = 60,
        .silence_seconds = 90,
        .first_retry_seconds = 1,
        .max_retry_seconds = 30,
        .stop_seconds = 2,
    };
}

static zk_status check_login(const char *text, const char *name, zk_error *err)
{
    if (strlen(text) > ZK_MAX_LOGIN_BYTES)
        return zk_fail(err, ZK_E_SETTING, "the %s has %zu bytes: expected at most %d", name, strlen(text),
                       ZK_MAX_LOGIN_BYTES);
    char quoted[ZK_JSON_QUOTED_SIZE(ZK_MAX_LOGIN_BYTES)];
    char object[sizeof quoted + sizeof "{\"\":}"];
    snprintf(object, sizeof object, "{\"\":%s}", zk_json_quote(quoted, text));
    zk_json parsed;
    if (zk_json_parse_object(&parsed, object, strlen(object), NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SETTING, "the %s is not valid UTF-8, which is all that stratum can carry",
                       name);
    json_object_put(parsed.root);
    return ZK_OK;
}

static zk_status check_settings(const zk_client_settings *settings, zk_error *err)
{
    if (!settings->pool.host[0] || settings->pool.port == 0)
        return zk_fail(err, ZK_E_SETTING, "no pool is set: expected stratum+tcp://HOST:PORT");
    if (!settings->user || !*settings->user)
        return zk_fail(err, ZK_E_SETTING, "no user is set: expected an Aleo address, or a name for this rig");
    if (check_login(settings->user, "user", err) != ZK_OK ||
        check_login(settings->password ? settings->password : "", "password", err) != ZK_OK ||
        zk_duration_check(settings->connect_seconds, "the time to connect", err) != ZK_OK ||
        zk_duration_check(settings->reply_seconds, "the wait for a reply", err) != ZK_OK ||
        zk_duration_check(settings->job_seconds, "the wait for a job", err) != ZK_OK ||
        zk_duration_check(settings->silence_seconds, "the longest silence", err) != ZK_OK ||
        zk_duration_check(settings->first_retry_seconds, "the first pause before reconnecting", err) !=
            ZK_OK ||
        zk_duration_check(settings->max_retry_seconds, "the longest pause before reconnecting", err) != ZK_OK)
        return ZK_E_SETTING;
    return zk_duration_check(settings->stop_seconds, "the wait when stopping", err);
}

static void adopt_settings(zk_client *client, const zk_client_settings *given)
{
    snprintf(client->user, sizeof client->user, "%s", given->user);
    snprintf(client->password, sizeof client->password, "%s", given->password ? given->password : "");
    zk_client_settings *settings = &client->miner.settings;
    *settings = *given;
    settings->user = client->user;
    settings->password = client->password;
    settings->max_retry_seconds = fmax(given->max_retry_seconds, given->first_retry_seconds);
    client->retry_seconds = settings->first_retry_seconds;
    client->miner.pool_name = zk_endpoint_format(&settings->pool);
}

zk_status zk_client_new(zk_client **out, struct event_base *base, const zk_client_settings *settings,
                        const zk_client_callbacks *callbacks, zk_error *err)
{
    *out = NULL;
    if (check_settings(settings, err) != ZK_OK) return ZK_E_SETTING;
    zk_client *client = calloc(1, sizeof *client);
    if (!client) return zk_fail(err, ZK_E_NOMEM, "the pool client needs %zu bytes", sizeof *client);
    client->base = base;
    if (callbacks) client->miner.callbacks = *callbacks;
    adopt_settings(client, settings);
    zk_outbox_init(&client->miner.outbox);

    client->timer = evtimer_new(base, on_timer, client);
    client->stop_timer = evtimer_new(base, on_stop_timer, client);
    zk_status status = client->timer && client->stop_timer
                           ? zk_wakeup_new(&client->has_news, base, advance, client, err)
                           : zk_fail(err, ZK_E_NOMEM, "no memory for the pool client's timers");
    if (status == ZK_OK && settings->pool.is_tls)
        status = zk_tls_client_new(&client->tls, &settings->pin, err);
    if (status != ZK_OK) {
        zk_client_free(client);
        return status;
    }
    zk_event_add_seconds(client->timer, 0);
    *out = client;
    return ZK_OK;
}

void zk_client_submit(zk_client *client, const zk_aleo_share *share)
{
    if (!zk_outbox_push(&client->miner.outbox, share) && !atomic_exchange(&client->has_overflowed, true))
        zk_log(ZK_LOG_WARNING, "pool %s: %d shares are waiting for it, so the oldest are being dropped",
               client->miner.pool_name.text, ZK_OUTBOX_MAX_QUEUED);
    zk_wakeup_signal(client->has_news);
}

void zk_client_offer(zk_client *client, const zk_jobs_offer *offer)
{
    zk_leases_offer(&client->dialogue.leases, offer);
    zk_wakeup_signal(client->has_news); /* the first starts the heartbeat */
}

void zk_client_report(zk_client *client, const zk_jobs_result *result)
{
    zk_leases_report(&client->dialogue.leases, result);
}

void zk_client_fail(zk_client *client, const zk_jobs_failure *failure)
{
    zk_leases_fail(&client->dialogue.leases, failure);
}

zk_client_totals zk_client_get_totals(zk_client *client)
{
    return zk_outbox_totals(&client->miner.outbox);
}

void zk_client_stop(zk_client *client, void (*stopped)(void *context), void *context)
{
    client->stopped = stopped;
    client->stopped_context = context;
    if (client->is_stopping) return;
    client->is_stopping = true;
    zk_event_add_seconds(client->stop_timer,
                         awaits_answers(client) ? client->miner.settings.stop_seconds : 0);
}

void zk_client_free(zk_client *client)
{
    if (!client) return;
    drop_connection(client);
    zk_event_discard(client->timer);
    zk_event_discard(client->stop_timer);
    zk_wakeup_free(client->has_news);
    zk_tls_free(client->tls);
    zk_outbox_destroy(&client->miner.outbox);
    explicit_bzero(client->password, sizeof client->password);
    free(client);
}
