#include "worker/mining.h"

#include <inttypes.h>
#include <math.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "proofs/aleo/miner.h"
#include "worker/stop.h"

#define DRAIN_SECONDS 2          /* for the batches that are queued at a stop */
#define REJECTIONS_BEFORE_HINT 3 /* with no share accepted */

/* Used by the loop's thread alone, except that the checkers submit to the client. */
typedef struct {
    zk_rig *rig;
    const zk_mining_order *order;
    zk_progress *progress;
    zk_aleo_miner *miner;
    zk_client *client;
    zk_scheduler *scheduler;
    bool has_hinted, is_stopping, has_hung_up;
} mining;

static void go_idle(mining *work, const char *reason, const char *cause)
{
    zk_aleo_miner_pause(work->miner);
    snprintf(work->progress->idle, sizeof work->progress->idle, "%s %.80s%s%.120s", reason,
             zk_endpoint_format(&work->order->pool).text, cause ? ": " : "", cause ? cause : "");
}

static void on_link_up(void *context)
{
    go_idle(context, "waiting for a job from", NULL);
}

static void on_link_down(void *context, const char *cause)
{
    mining *work = context;
    if (!work->is_stopping) go_idle(work, "no link to", cause);
}

static void on_target(void *context, uint64_t target)
{
    mining *work = context;
    zk_aleo_miner_set_target(work->miner, target);
}

static void on_job(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    mining *work = context;
    zk_error cause;
    work->progress->idle[0] = '\0';
    if (zk_aleo_miner_set_job(work->miner, challenge, address, &cause) == ZK_OK) return;
    zk_log(ZK_LOG_ERROR, "cannot mine the pool's job: %s%s", cause.message,
           challenge->degree > work->rig->setup->max_degree ? "; raise --degree" : "");
    go_idle(work, "cannot mine the job of", cause.message);
}

static void on_share(void *context, size_t device, const void *share)
{
    (void)device;
    zk_client_submit(context, share);
}

static zk_status start_client(mining *work, zk_error *err)
{
    zk_client_settings settings = zk_client_defaults();
    settings.pool = work->order->pool;
    settings.user = work->order->user;
    settings.password = work->order->password;
    zk_client_callbacks callbacks = {
        .link_up = on_link_up,
        .target = on_target,
        .job = on_job,
        .link_down = on_link_down,
        .context = work,
    };
    go_idle(work, "connecting to", NULL);
    return zk_client_new(&work->client, work->rig->loop, &settings, &callbacks, err);
}

static zk_status start_scheduler(mining *work, zk_error *err)
{
    const zk_rig *rig = work->rig;
    zk_scheduler_settings settings = {
        .workload = &zk_aleo_workload,
        .shared = work->miner,
        .host = rig->devices->host,
        .devices = rig->devices->workers,
        .device_count = rig->devices->count,
        .request = zk_settings_request(rig->settings),
        .watchdog = rig->settings->watchdog,
        .on_result = on_share,
        .context = work->client,
    };
    return zk_scheduler_start(&work->scheduler, &settings, err);
}

static void start_counting(zk_progress *progress, const zk_devices *devices)
{
    double now = zk_now();
    zk_rates_start(&progress->attempts, now, 0);
    progress->device_count = devices->count;
    for (size_t i = 0; i < devices->count; i++) {
        progress->devices[i].id = zk_device_describe(devices->workers[i])->id;
        zk_rates_start(&progress->devices[i].attempts, now, 0);
    }
}

static void read_shares(mining *work)
{
    zk_client_totals shares = zk_client_get_totals(work->client);
    uint64_t news = shares.accepted - work->progress->shares.accepted;
    if (news == 1) zk_log(ZK_LOG_INFO, "share accepted (%" PRIu64 " so far)", shares.accepted);
    if (news > 1)
        zk_log(ZK_LOG_INFO, "%" PRIu64 " shares accepted (%" PRIu64 " so far)", news, shares.accepted);
    work->progress->shares = shares;
}

static void take_readings(mining *work)
{
    zk_progress *progress = work->progress;
    double now = zk_now();
    uint64_t attempts = 0;
    for (size_t i = 0; i < progress->device_count; i++) {
        zk_device_progress *device = &progress->devices[i];
        device->stats = zk_scheduler_stats(work->scheduler, i);
        zk_rates_record(&device->attempts, now, device->stats.operations);
        attempts += device->stats.operations;
    }
    zk_rates_record(&progress->attempts, now, attempts);
    progress->is_warming_up = !zk_aleo_miner_at_full_rate(work->miner);
    read_shares(work);
}

static void explain_rejections(mining *work)
{
    const zk_client_totals *shares = &work->progress->shares;
    if (work->has_hinted || shares->accepted || shares->rejected < REJECTIONS_BEFORE_HINT) return;
    work->has_hinted = true;
    zk_log(
        ZK_LOG_WARNING,
        "the pool rejects shares that pass our own check, so it may have another setup: this worker has %s",
        work->progress->is_practice ? "the practice one, from --practice-setup"
                                    : "Aleo's, and a practice pool needs --practice-setup");
}

/* Mining never finishes, so a scheduler that has ended has lost every device. */
static zk_status check_devices(mining *work, zk_error *err)
{
    if (!zk_scheduler_wait_end(work->scheduler, 0)) return ZK_OK;
    const char *fault = zk_scheduler_stats(work->scheduler, 0).fault;
    snprintf(work->progress->idle, sizeof work->progress->idle, "every device has failed");
    return zk_fail(err, ZK_E_DEVICE, "every device has failed: %s", fault ? fault : "no reason was given");
}

static zk_status keep_mining(mining *work, zk_error *err)
{
    double interval = work->rig->settings->print_time;
    double end = zk_now() + work->order->seconds, next_status = zk_now() + interval;
    for (;;) {
        zk_rig_turn(work->rig, fmin(end, next_status));
        zk_status status = check_devices(work, err);
        double now = zk_now();
        if (status != ZK_OK || now >= end || zk_stop_requested()) return status;
        take_readings(work);
        explain_rejections(work);
        if (now < next_status) continue;
        zk_log_worker_status(work->progress);
        next_status = zk_next_tick(next_status, interval, now);
    }
}

static void on_hung_up(void *context)
{
    mining *work = context;
    work->has_hung_up = true;
}

/* The rates end when the devices stop, but the shares in flight still get their answers. */
static void wind_down(mining *work)
{
    zk_scheduler_stop(work->scheduler);
    take_readings(work);
    work->is_stopping = true;
    zk_client_stop(work->client, on_hung_up, work);
    while (!work->has_hung_up) zk_rig_turn(work->rig, INFINITY);
    read_shares(work);
    zk_log_worker_status(work->progress);
    for (size_t i = 0; i < work->progress->device_count; i++) work->progress->devices[i].stats.fault = NULL;
}

zk_status zk_mine(zk_progress *progress, zk_rig *rig, const zk_mining_order *order, zk_error *err)
{
    *progress = (zk_progress){.is_practice = rig->setup->is_practice};
    mining work = {.rig = rig, .order = order, .progress = progress};
    zk_status status = zk_aleo_miner_new(&work.miner, rig->setup, &rig->devices->host, err);
    if (status == ZK_OK) status = start_client(&work, err);
    if (status == ZK_OK) status = start_scheduler(&work, err);
    if (status == ZK_OK) {
        start_counting(progress, rig->devices);
        status = keep_mining(&work, err);
        wind_down(&work);
    }
    rig->is_busy = !zk_scheduler_free(work.scheduler, DRAIN_SECONDS);
    zk_client_free(work.client);
    if (!rig->is_busy) zk_aleo_miner_free(work.miner);
    return status;
}
