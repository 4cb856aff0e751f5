#include "worker/supervisor/supervisor.h"

#include <event2/event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "runtime/scheduler.h"
#include "worker/console.h"
#include "worker/rig.h"
#include "worker/status/api.h"
#include "worker/status/display.h"
#include "worker/stop.h"
#include "worker/supervisor/recovery.h"
#include "worker/supervisor/worker_process.h"

/* A card that hangs while it opens holds up the others, so at a restart it gets only so many first starts. */
#define OPENING_ALLOWANCE 3

typedef struct {
    const zk_settings *original; /* the caller's; the next two are ours unless they are this */
    const zk_settings *settings;
    const zk_settings *fallback; /* those before a reload, until the new ones have had work accepted */

    struct event_base *loop;
    zk_status_api *api;
    zk_endpoint api_endpoint;
    zk_tally *tally;
    zk_display display;
    zk_recovery recovery;

    zk_worker_process *worker;
    double started_at; /* or, if there is no worker, when the next starts */
    bool has_reported; /* that worker */
    bool is_outdated;  /* it has settings that are no longer in force */
    unsigned deaths;   /* in a row */

    zk_roster roster;       /* for the next worker; if it is empty, the settings choose */
    zk_roster all_devices;  /* every device that there was before the reload */
    double opening_seconds; /* that the latest worker without a roster took */

    bool is_stopping, is_done;
    zk_error failure;
} supervisor;

/* Settings */

static void discard(const supervisor *it, const zk_settings *settings)
{
    if (!settings || settings == it->original) return;
    zk_settings_free((zk_settings *)settings);
    free((void *)settings);
}

static void obey(void *context, zk_api_order order)
{
    static const char *const deeds[] = {
        [ZK_API_PAUSE] = "paused", [ZK_API_RESUME] = "resumed", [ZK_API_STOP] = "stopped"};
    supervisor *it = context;
    if (order == ZK_API_STOP)
        it->is_stopping = true;
    else
        it->tally->is_paused = order == ZK_API_PAUSE;
    if (it->worker) zk_worker_pause(it->worker, it->tally->is_paused);
    zk_log(ZK_LOG_INFO, "%s through the API", deeds[order]);
}

static zk_status move_api(supervisor *it, zk_error *err)
{
    zk_status_api_settings api = {.tally = it->tally, .settings = &it->settings, .obey = obey, .context = it};
    const bool is_wanted = zk_settings_api_endpoint(&api.listen, it->settings);
    if (it->api && is_wanted && api.listen.port == it->api_endpoint.port &&
        strcmp(api.listen.host, it->api_endpoint.host) == 0)
        return ZK_OK;
    zk_status_api_free(it->api);
    it->api = NULL;
    it->api_endpoint = api.listen;
    return is_wanted ? zk_status_api_new(&it->api, it->loop, &api, err) : ZK_OK;
}

/* Puts in force the part that is the supervisor's own. */
static zk_status adopt(supervisor *it, const zk_settings *settings, zk_error *err)
{
    it->settings = settings;
    zk_tally_configure(it->tally, settings);
    const zk_status status = move_api(it, err);
    return status == ZK_OK ? zk_console_configure(settings, err) : status;
}

static void go_back(supervisor *it, const zk_settings *old, const zk_error *cause)
{
    zk_error err;
    if (adopt(it, old, &err) != ZK_OK) zk_log(ZK_LOG_ERROR, "%s", err.message);
    zk_log(ZK_LOG_ERROR, "keeping the old settings: %s", cause->message);
}

static void reload(supervisor *it)
{
    const zk_settings *old = it->settings;
    zk_error err = {ZK_E_NOMEM, "no memory to read them again"};
    zk_settings *fresh = calloc(1, sizeof *fresh);
    if (!fresh || zk_settings_load(fresh, old->arguments, old->environment, &err) != ZK_OK ||
        adopt(it, fresh, &err) != ZK_OK) {
        go_back(it, old, &err);
        discard(it, fresh);
        return;
    }
    const bool needs_restart = zk_settings_differ_for_worker(old, fresh);
    zk_log(ZK_LOG_INFO, "the settings are reloaded%s", needs_restart ? ", and need a new worker" : "");
    it->is_outdated |= needs_restart;
    if (!needs_restart || it->fallback) {
        discard(it, old);
        return;
    }
    it->fallback = old;
    zk_recovery_list_all(&it->all_devices, it->tally);
}

/* False if there are no settings to go back to. */
static bool undo_reload(supervisor *it, const zk_error *cause)
{
    if (!it->fallback) return false;
    const zk_settings *faulty = it->settings;
    go_back(it, it->fallback, cause);
    discard(it, faulty);
    it->fallback = NULL;
    it->is_outdated = true;
    return true;
}

/* Starting a worker */

static bool has_earned(const zk_report *report)
{
    return report->shares.accepted > 0 || report->jobs.accepted > 0;
}

static const zk_roster *roster_of(const supervisor *it)
{
    return it->roster.gpus || it->roster.cpu ? &it->roster : NULL;
}

static void on_report(void *context, const zk_report *report)
{
    supervisor *it = context;
    if (!it->has_reported && !roster_of(it)) it->opening_seconds = zk_now() - it->started_at;
    it->has_reported = true;
    zk_tally_take(it->tally, report);
    zk_recovery_review(&it->recovery, it->tally, it->settings, zk_now());
    if (it->is_outdated || !has_earned(report)) return;
    discard(it, it->fallback);
    it->fallback = NULL;
}

static void give_up(supervisor *it, const zk_error *cause)
{
    it->failure = *cause;
    it->is_done = true;
}

static double pause_after_death(supervisor *it, const zk_error *cause)
{
    it->deaths = zk_now() - it->started_at < ZK_FAULT_WINDOW_SECONDS ? it->deaths + 1 : 1;
    const double pause = zk_restart_pause(it->settings, it->deaths);
    zk_log(ZK_LOG_ERROR, "%s; restarting in %.3g s", cause->message, pause);
    return pause;
}

/* After a change of settings every card gets another chance. Unless the choice of devices has changed, they
 * come by roster: a dead card would fail the whole worker if -d names it, or shift the others' numbers. */
static void start_afresh(supervisor *it)
{
    const bool is_same_choice = !it->fallback || !zk_settings_differ_in_devices(it->fallback, it->settings);
    it->roster = is_same_choice && it->all_devices.gpus ? it->all_devices : (zk_roster){0};
    it->recovery = (zk_recovery){0};
    it->is_outdated = false;
    zk_tally_forget_devices(it->tally);
}

static void start_worker(supervisor *it)
{
    if (it->is_outdated) start_afresh(it);
    it->roster.seconds = fmax(OPENING_ALLOWANCE * it->opening_seconds,
                              fmax(it->settings->watchdog, ZK_DEFAULT_WATCHDOG_SECONDS));
    const zk_worker_launch launch = {it->settings, roster_of(it), it->tally->is_paused, on_report, it};
    zk_error err;
    it->started_at = zk_now();
    it->has_reported = false;
    if (zk_worker_start(&it->worker, it->loop, &launch, &err) == ZK_OK) return;
    if (it->tally->restarts == 0)
        give_up(it, &err);
    else
        it->started_at += pause_after_death(it, &err);
}

/* A worker's end */

/* Whether we have a reason of our own to end the worker. */
static bool is_worker_due(const supervisor *it)
{
    return it->is_stopping || it->is_outdated ||
           (it->recovery.restart_at > 0 && zk_now() >= it->recovery.restart_at);
}

/* Gives the pause before the next worker, and its roster. `cause` is the error of the last one.
 * Fails:  if these settings get no further worker. */
static zk_status plan_next_worker(double *pause, supervisor *it, zk_worker_fate fate, const zk_error *cause,
                                  zk_error *err)
{
    const bool was_dismissed = is_worker_due(it);
    const double retry_at = it->recovery.restart_at;
    *pause = 0;
    if (fate == ZK_WORKER_DIED && was_dismissed) zk_log(ZK_LOG_ERROR, "%s", cause->message);
    if (it->is_outdated) return ZK_OK;
    if (zk_recovery_conclude(&it->roster, &it->recovery, it->tally, zk_now(), err) != ZK_OK)
        return ZK_E_DEVICE;
    if (was_dismissed || fate == ZK_WORKER_STOPPED) return ZK_OK;
    if (fate == ZK_WORKER_GAVE_UP && retry_at > 0) { /* it had no card left */
        *pause = retry_at - zk_now();
        return ZK_OK;
    }
    /* What a worker cannot do with settings that have never worked is their fault, and not worth a retry. */
    const bool are_unproven = it->fallback || !has_earned(&it->tally->now);
    if (it->settings->no_watchdog || (fate == ZK_WORKER_GAVE_UP && are_unproven))
        return zk_fail(err, cause->status, "%s", cause->message);
    *pause = pause_after_death(it, cause);
    return ZK_OK;
}

static void replace_worker(supervisor *it, zk_worker_fate fate, const zk_error *cause)
{
    double pause;
    zk_error err;
    const bool may_undo = fate != ZK_WORKER_DIED || !it->settings->no_watchdog;
    if (plan_next_worker(&pause, it, fate, cause, &err) != ZK_OK && !(may_undo && undo_reload(it, &err))) {
        give_up(it, &err);
        return;
    }
    it->started_at = zk_now() + pause;
    it->tally->restarts++;
    zk_tally_carry(it->tally, "the worker is restarting");
}

static void watch_worker(supervisor *it)
{
    if (is_worker_due(it)) zk_worker_drain(it->worker);
    zk_error cause = {0};
    const zk_worker_fate fate = zk_worker_check(it->worker, &cause);
    if (fate == ZK_WORKER_RUNS) return;
    zk_worker_free(it->worker);
    it->worker = NULL;
    if (!it->is_stopping)
        replace_worker(it, fate, &cause);
    else if (fate == ZK_WORKER_DIED && cause.status == ZK_E_TIMEOUT)
        zk_log(ZK_LOG_WARNING, "%s", cause.message);
    else if (fate == ZK_WORKER_DIED)
        give_up(it, &cause);
}

/* The supervisor's life */

static void take_turn(supervisor *it)
{
    it->is_stopping |= zk_stop_requested();
    if (zk_reload_requested() && !it->is_stopping) reload(it);
    if (it->worker) watch_worker(it);
    it->is_done |= it->is_stopping && !it->worker;
    if (it->is_done) return;
    if (!it->worker && (it->is_outdated || zk_now() >= it->started_at)) start_worker(it);
    if (!it->worker || zk_now() > it->tally->now.made_at + 1) zk_tally_wait(it->tally);
    zk_recovery_review(&it->recovery, it->tally, it->settings, zk_now());
    zk_display_update(&it->display, it->tally, it->settings);
    zk_loop_turn(it->loop, zk_now() + it->settings->print_time);
}

zk_status zk_supervise(const zk_settings *settings, zk_error *err)
{
    supervisor *it = calloc(1, sizeof *it);
    if (!it) return zk_fail(err, ZK_E_NOMEM, "no memory for the supervisor");
    it->original = it->settings = settings;
    zk_stop_install();
    zk_reload_install();
    zk_status status = zk_loop_new(&it->loop, err);
    if (status == ZK_OK) status = zk_tally_new(&it->tally, settings, err);
    if (status == ZK_OK) status = move_api(it, err);
    if (status == ZK_OK) {
        while (!it->is_done) take_turn(it);
        status = it->failure.status;
        if (status == ZK_OK || it->tally->row_count > 0)
            zk_display_end(&it->display, it->tally, it->settings);
        if (status != ZK_OK) *err = it->failure;
    }
    zk_status_api_free(it->api);
    if (it->loop) event_base_free(it->loop);
    discard(it, it->settings);
    discard(it, it->fallback);
    free(it->tally);
    free(it);
    return status;
}
