#include "worker/rig.h"

#include <event2/event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "net/download.h"
#include "worker/status/lines.h"
#include "worker/stop.h"

#define TURN_SECONDS 0.1
#define SETUP_URL                                                                                    \
    "https://raw.githubusercontent.com/ProvableHQ/snarkVM/8892f5305b465e9c2cd5177ea8180a1b16e92fb2/" \
    "parameters/src/testnet3/resources/"
#define SETUP_STALL_SECONDS 60
#define SETUP_PATIENCE_SECONDS 30

typedef struct {
    const char *url; /* of a folder; it has no login or query, and so may be shown */
    const zk_proxy *proxy;
    zk_canceller canceller;
} mirror;

zk_status zk_rig_open(zk_rig *rig, const zk_settings *settings, const zk_roster *roster, zk_error *err)
{
    *rig = (zk_rig){.settings = settings};
    zk_device_choice choice = zk_settings_device_choice(settings);
    choice.roster = roster;
    const zk_status status = zk_devices_open(&rig->devices, &choice, err);
    if (status == ZK_OK) rig->card_count = roster ? roster->known.count : rig->devices->gpus.count;
    return status;
}

bool zk_rig_is_practice(const zk_rig *rig)
{
    return rig->settings->practice_setup || rig->settings->command == ZK_COMMAND_DEMO;
}

static zk_status copy_to(void *out, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    (void)err;
    memcpy((uint8_t *)out + offset, data, size);
    return ZK_OK;
}

static zk_status download_setup_file(void *context, uint8_t *out, const char *name, uint64_t bytes,
                                     zk_error *err)
{
    const mirror *from = context;
    char *url;
    if (asprintf(&url, "%s%s%s", from->url, from->url[strlen(from->url) - 1] == '/' ? "" : "/", name) < 0)
        return zk_fail(err, ZK_E_NOMEM, "no memory for its URL");
    zk_log(ZK_LOG_INFO, "downloading %s (%s)", url, zk_bytes_text(bytes).text);
    zk_curl curl;
    zk_download_order order = {
        .curl = &curl,
        .url = url,
        .server = from->url,
        .bytes = bytes,
        .sink = copy_to,
        .patience = SETUP_PATIENCE_SECONDS,
        .canceller = from->canceller,
    };
    order.context = out;
    zk_status status =
        zk_curl_open(&curl, &(zk_curl_settings){SETUP_STALL_SECONDS, .proxy = from->proxy}, err);
    if (status == ZK_OK) status = zk_download(&order, err);
    zk_curl_close(&curl);
    free(url);
    return status;
}

zk_status zk_rig_get_setup(zk_rig *rig, const zk_proxy *proxy, zk_canceller canceller, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    if (zk_rig_is_practice(rig)) {
        zk_log(ZK_LOG_INFO,
               "using a practice setup, not Aleo's: its secret is public, so its shares prove nothing");
        return zk_aleo_setup_practice(&rig->setup, (uint32_t)settings->degree, rig->devices->host.cpu, err);
    }
    mirror from = {settings->srs_url ? settings->srs_url : SETUP_URL, proxy, canceller};
    const zk_aleo_setup_source source = {settings->srs, .download = download_setup_file, .context = &from};
    return zk_aleo_setup_load(&rig->setup, &source, &rig->devices->memory, err);
}

static void log_for_libevent(int severity, const char *message)
{
    zk_log(severity >= EVENT_LOG_WARN ? ZK_LOG_WARNING : ZK_LOG_DEBUG, "libevent: %s", message);
}

zk_status zk_loop_new(struct event_base **out, zk_error *err)
{
    event_set_log_callback(log_for_libevent);
    *out = event_base_new();
    if (*out) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM, "cannot make an event loop: check the limit on open files");
}

zk_status zk_rig_with_loop(zk_rig *rig, zk_work_fn *work, zk_error *err)
{
    const zk_status status = zk_loop_new(&rig->loop, err);
    return status == ZK_OK ? work(rig, err) : status;
}

static zk_status get_setup(void *context, zk_error *err)
{
    return zk_rig_get_setup(context, NULL, (zk_canceller){zk_stop_callback, NULL}, err);
}

static void log_early_stop(void *context)
{
    const zk_rig *rig = context;
    if (rig->settings->command == ZK_COMMAND_POOL)
        zk_log_pool_status(&(zk_server_totals){0}, 0, zk_rig_is_practice(rig));
    else
        zk_log(ZK_LOG_INFO, "stopped while getting the setup");
}

zk_status zk_rig_with_puzzles(zk_rig *rig, zk_work_fn *work, zk_error *err)
{
    zk_status status = zk_run_until_stopped(&(zk_stoppable){get_setup, log_early_stop, rig}, err);
    if (zk_stop_requested()) {
        log_early_stop(rig);
        return ZK_OK;
    }
    return status == ZK_OK ? zk_rig_with_loop(rig, work, err) : status;
}

zk_server_settings zk_rig_server_settings(const zk_rig *rig)
{
    zk_server_settings server = zk_server_defaults();
    server.setup = rig->setup;
    server.cpu = rig->devices->host.cpu;
    server.threads = rig->devices->host.threads;
    server.degree = (uint32_t)rig->settings->degree;
    server.fixed_target = rig->settings->target;
    return server;
}

void zk_loop_turn(struct event_base *loop, double deadline)
{
    double seconds = fmax(0, fmin(deadline - zk_now(), TURN_SECONDS));
    event_base_loopexit(loop, &(struct timeval){.tv_usec = (suseconds_t)ceil(seconds * 1e6)});
    event_base_dispatch(loop);
}

void zk_rig_close(zk_rig *rig)
{
    if (rig->is_busy) return;
    if (rig->loop) event_base_free(rig->loop);
    zk_aleo_setup_free(rig->setup);
    zk_devices_close(rig->devices);
    *rig = (zk_rig){0};
}
