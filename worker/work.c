#include "worker/work.h"

#include <inttypes.h>
#include <math.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "worker/mining.h"
#include "worker/stop.h"

#define DRAIN_SECONDS 2 /* for the steps that are queued at a stop */

typedef struct {
    zk_rig *rig;
    const zk_work_order *order;
    zk_progress *progress;
    zk_bays *bays;
    zk_desk *desk;
    zk_mining *mining;
    zk_client *client;
    bool is_stopping, has_hung_up;
} shift;

/* The link */

static void go_idle(const shift *work, const char *reason, const char *cause)
{
    zk_mining_pause(work->mining);
    snprintf(work->progress->idle, sizeof work->progress->idle, "%s %.80s%s%.120s", reason,
             zk_endpoint_format(&work->order->links.pools[0].endpoint).text, cause ? ": " : "",
             cause ? cause : "");
}

static void on_link_up(void *context)
{
    const shift *work = context;
    zk_job_progress *jobs = &work->progress->jobs;
    if (!jobs->are_open) jobs->are_expected = jobs->are_all = false;
    go_idle(work, "waiting for a job from", NULL);
}

static void on_link_down(void *context, const char *cause)
{
    const shift *work = context;
    if (!work->is_stopping) go_idle(work, "no link to", cause);
}

static void on_target(void *context, uint64_t target)
{
    zk_mining_set_target(((const shift *)context)->mining, target);
}

static void on_puzzle(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    zk_mining_set_job(((const shift *)context)->mining, challenge, address);
}

static zk_status start_client(shift *work, zk_error *err)
{
    const zk_client_callbacks callbacks = {
        .link_up = on_link_up,
        .target = on_target,
        .job = on_puzzle,
        .link_down = on_link_down,
        .context = work,
        .jobs = zk_desk_callbacks,
        .jobs_context = work->desk,
    };
    go_idle(work, "connecting to", NULL);
    zk_status status = zk_client_new(&work->client, work->rig->loop, &work->order->links, &callbacks, err);
    zk_desk_serve(work->desk, work->client);
    zk_mining_serve(work->mining, work->client);
    return status;
}

/* Figures */

/* Until the pool says what it has, a user that is no address can only be there for proof jobs. */
static void start_counting(zk_progress *progress, const zk_rig *rig, const char *user)
{
    zk_aleo_address address;
    *progress = (zk_progress){.is_practice = zk_rig_is_practice(rig), .device_count = rig->devices->count};
    progress->jobs.are_expected = progress->jobs.are_all =
        zk_aleo_address_parse(&address, user, NULL) != ZK_OK;
    zk_rates_start(&progress->jobs.proofs, zk_now(), 0);
    for (size_t i = 0; i < progress->device_count; i++)
        progress->devices[i].id = zk_device_describe(rig->devices->workers[i])->id;
}

static void take_readings(const shift *work)
{
    zk_progress *progress = work->progress;
    const zk_client_totals shares = zk_client_get_totals(work->client);
    const uint64_t news = shares.accepted - progress->shares.accepted;
    if (news == 1) zk_log(ZK_LOG_INFO, "share accepted (%" PRIu64 " so far)", shares.accepted);
    if (news > 1)
        zk_log(ZK_LOG_INFO, "%" PRIu64 " shares accepted (%" PRIu64 " so far)", news, shares.accepted);
    progress->shares = shares;
    zk_client_status link;
    zk_client_get_status(&link, work->client);
    if (link.state == ZK_CLIENT_AWAITING_WORK) go_idle(work, "waiting for a job from", NULL);
    zk_rates_record(&progress->jobs.proofs, zk_now(), progress->jobs.accepted);
    for (size_t i = 0; i < progress->device_count; i++) {
        const zk_bay_stats stats = zk_bays_stats(work->bays, i);
        progress->devices[i].proofs = stats.proofs;
        progress->devices[i].is_out = stats.is_out;
    }
}

/* The work's life */

static zk_status start(shift *work, zk_error *err)
{
    zk_rig *rig = work->rig;
    const zk_prover_settings proving = {.devices.watchdog = rig->settings->watchdog,
                                        .streams = (unsigned)rig->settings->streams};
    zk_status status = zk_bays_new(&work->bays, rig->devices, &proving, err);
    if (status == ZK_OK)
        status = zk_desk_new(&work->desk, rig, work->bays, &work->progress->jobs, &work->order->jobs, err);
    if (status == ZK_OK) status = zk_mining_new(&work->mining, rig, work->bays, work->progress, err);
    return status == ZK_OK ? start_client(work, err) : status;
}

static zk_status keep_working(const shift *work, zk_error *err)
{
    const double interval = work->rig->settings->print_time, end = zk_now() + work->order->seconds;
    const atomic_bool *is_awaited = work->order->is_awaited;
    for (double now = zk_now(), next_status = now + interval;;) {
        zk_rig_turn(work->rig, now < end ? fmin(end, next_status) : next_status);
        take_readings(work);
        zk_status status = zk_mining_check(work->mining, err);
        if (status == ZK_OK) status = zk_desk_check(work->desk, err);
        now = zk_now();
        const bool is_over = now >= end && !(is_awaited && atomic_load(is_awaited));
        if (status != ZK_OK || is_over || zk_stop_requested()) return status;
        if (now < next_status) continue;
        zk_log_worker_status(work->progress);
        next_status = zk_next_tick(next_status, interval, now);
    }
}

static void on_hung_up(void *context)
{
    ((shift *)context)->has_hung_up = true;
}

/* The devices stop first, but the shares and proofs in flight still get their answers. */
static void wind_down(shift *work)
{
    work->is_stopping = true;
    zk_desk_stop(work->desk);
    zk_mining_stop(work->mining);
    zk_client_stop(work->client, on_hung_up, work);
    while (!work->has_hung_up) zk_rig_turn(work->rig, INFINITY);
    take_readings(work);
    zk_desk_check(work->desk, NULL);
    zk_log_worker_status(work->progress);
}

zk_status zk_work(zk_progress *progress, zk_rig *rig, const zk_work_order *order, zk_error *err)
{
    shift work = {rig, order, .progress = progress};
    start_counting(progress, rig, order->links.pools[0].user);
    zk_status status = start(&work, err);
    if (status == ZK_OK) {
        status = keep_working(&work, err);
        wind_down(&work);
    }
    rig->is_busy = !zk_mining_free(work.mining, DRAIN_SECONDS) || !zk_desk_free(work.desk, DRAIN_SECONDS) ||
                   !zk_bays_free(work.bays);
    zk_client_free(work.client);
    return status;
}
