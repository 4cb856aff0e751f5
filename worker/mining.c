#include "worker/mining.h"

#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "lib/tuning.h"
#include "pool/loop.h"
#include "proofs/aleo/miner.h"
#include "runtime/scheduler.h"
#include "worker/stop.h"

#define GRACE_SECONDS 0.5        /* for the loading of the setup to notice a stop */
#define REJECTIONS_BEFORE_HINT 3 /* with no share accepted */
#define MOST_SHARES_DUE 40       /* a sound device finds none of so many with a chance of e^-40 */

typedef enum { UNPREPARED, PREPARING, PREPARED } stage;

/* A device's time since its last share. */
typedef struct {
    uint64_t attempts, found; /* at the last look */
    double shares_due;
} drought;

struct zk_mining {
    zk_rig *rig;
    zk_provers *provers;
    zk_generators *generators;
    zk_report *report;
    zk_client *client;
    stage stage;
    bool has_hinted;
    drought droughts[ZK_MAX_DEVICES];

    /* The pool's latest. */
    zk_proxy proxy;
    uint64_t target;
    bool has_job;
    zk_aleo_challenge challenge;
    zk_aleo_address address;

    /* While preparing, these four and the rig's setup belong to the thread, though the first may be read. */
    zk_proxy download_proxy;
    zk_aleo_miner *miner;
    zk_scheduler *scheduler;
    zk_error failure;

    pthread_t thread;
    zk_wakeup *prepared;
    atomic_bool is_stopping, has_prepared, is_download_proxy_stale;
};

/* Equipping */

static void on_share(void *context, size_t device, const void *share)
{
    zk_client_submit(context, share, device);
}

static bool is_stopping(void *context)
{
    return atomic_load(&((zk_mining *)context)->is_stopping);
}

static bool is_download_cancelled(void *context)
{
    return is_stopping(context) || atomic_load(&((zk_mining *)context)->is_download_proxy_stale);
}

/* The miner has no job yet, so the devices stay idle. */
static zk_status try_to_prepare(zk_mining *work, zk_error *err)
{
    zk_rig *rig = work->rig;
    const zk_canceller canceller = {is_download_cancelled, work};
    zk_status status = rig->setup ? ZK_OK : zk_rig_get_setup(rig, &work->download_proxy, canceller, err);
    if (status == ZK_OK && !work->miner)
        status = zk_aleo_miner_new(&work->miner, rig->setup, &rig->devices->host, err);
    if (status != ZK_OK) return status;
    zk_request suggestions[ZK_MAX_DEVICES];
    zk_tuning_suggest(suggestions, rig->settings->tuning, zk_aleo_workload.name,
                      zk_bit_length(rig->setup->max_degree), rig->devices->workers, rig->devices->count);
    const zk_scheduler_settings settings = {
        .workload = &zk_aleo_workload,
        .shared = work->miner,
        .executor = rig->devices->executor,
        .request = zk_settings_request(rig->settings),
        .watchdog = rig->settings->watchdog,
        .suggestions = suggestions,
        .on_result = on_share,
        .context = work->client,
    };
    return zk_scheduler_start(&work->scheduler, &settings, err);
}

static void *prepare(void *argument)
{
    zk_mining *work = argument;
    do {
        work->failure.status = try_to_prepare(work, &work->failure);
    } while (work->failure.status == ZK_E_NOMEM &&
             (zk_provers_shed(work->provers) || zk_generators_shed(work->generators, NULL)));
    atomic_store(&work->has_prepared, true);
    zk_wakeup_signal(work->prepared);
    return NULL;
}

static void finish_preparing(zk_mining *work)
{
    pthread_join(work->thread, NULL);
    work->stage = work->scheduler ? PREPARED : UNPREPARED;
}

/* Mining */

static void go_idle(const zk_mining *work, const char *reason, const char *cause)
{
    snprintf(work->report->idle, sizeof work->report->idle, "%.60s%s%.180s", reason, cause ? ": " : "",
             cause ? cause : "");
}

static void mine_the_job(zk_mining *work)
{
    zk_error cause;
    work->report->idle[0] = '\0';
    if (zk_aleo_miner_set_job(work->miner, &work->challenge, &work->address, &cause) == ZK_OK) return;
    zk_log(ZK_LOG_ERROR, "cannot mine the pool's job: %s%s", cause.message,
           work->challenge.degree > work->rig->setup->max_degree ? "; raise --degree" : "");
    zk_aleo_miner_pause(work->miner);
    go_idle(work, "cannot mine the job of this pool", cause.message);
}

/* A worker that has proof jobs goes on with those, and tries again at the next puzzle. */
static void excuse_failure(zk_mining *work)
{
    go_idle(work, "cannot mine", work->failure.message);
    if (!work->report->jobs.are_open) return;
    zk_log(ZK_LOG_ERROR, "only proof jobs will be done, since mining cannot start: %s",
           work->failure.message);
    work->failure.status = ZK_OK;
}

static void start_preparing(zk_mining *work)
{
    work->download_proxy = work->proxy;
    atomic_store(&work->is_download_proxy_stale, false);
    atomic_store(&work->has_prepared, false);
    if (zk_thread_start(&work->thread, "zk-setup", prepare, work, &work->failure) == ZK_OK)
        work->stage = PREPARING;
    else
        excuse_failure(work);
}

static void on_prepared(void *context)
{
    zk_mining *work = context;
    if (is_stopping(work)) return;
    finish_preparing(work);
    if (!work->rig->setup && atomic_load(&work->is_download_proxy_stale)) {
        work->failure.status = ZK_OK;
        if (work->has_job) start_preparing(work);
        return;
    }
    if (work->stage != PREPARED) {
        excuse_failure(work);
        return;
    }
    zk_aleo_miner_set_target(work->miner, work->target);
    if (work->has_job) mine_the_job(work);
}

zk_status zk_mining_new(zk_mining **out, zk_rig *rig, zk_provers *provers, zk_generators *generators,
                        zk_report *report, zk_error *err)
{
    zk_mining *work = *out = malloc(sizeof *work);
    if (!work) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of mining");
    *work = (zk_mining){rig, provers, generators, report, .stage = UNPREPARED};
    return zk_wakeup_new(&work->prepared, rig->loop, on_prepared, work, err);
}

void zk_mining_serve(zk_mining *mining, zk_client *client)
{
    mining->client = client;
}

void zk_mining_set_proxy(zk_mining *mining, const zk_proxy *proxy)
{
    mining->proxy = *proxy;
    if (!zk_proxy_equal(proxy, &mining->download_proxy)) atomic_store(&mining->is_download_proxy_stale, true);
}

void zk_mining_set_target(zk_mining *mining, uint64_t target)
{
    mining->target = target;
    if (mining->stage == PREPARED) zk_aleo_miner_set_target(mining->miner, target);
}

void zk_mining_set_job(zk_mining *mining, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    mining->has_job = true;
    mining->challenge = *challenge;
    mining->address = *address;
    if (is_stopping(mining)) return;
    if (mining->stage == PREPARED) {
        mine_the_job(mining);
        return;
    }
    go_idle(mining, "getting the setup", NULL);
    if (mining->stage == UNPREPARED) start_preparing(mining);
}

void zk_mining_pause(zk_mining *mining)
{
    mining->has_job = false;
    if (mining->stage == PREPARED) zk_aleo_miner_pause(mining->miner);
}

/* Watching */

static void take_readings(const zk_mining *work)
{
    zk_report *report = work->report;
    for (size_t i = 0; work->stage == PREPARED && i < work->rig->devices->count; i++) {
        const zk_device_stats stats = zk_scheduler_stats(work->scheduler, i);
        zk_device_counts *counts = &report->devices[i].counts;
        counts->attempts = stats.operations;
        counts->wrong = stats.wrong;
        counts->dropped = stats.dropped;
    }
    report->has_miner = work->stage == PREPARED;
    report->is_warming_up = work->stage != PREPARED || !zk_aleo_miner_at_full_rate(work->miner);
}

/* A card that gives the same wrong commitment each time never has a share to check. One look counts for one
 * share at most: a batch may hold many, which are found only later, or lost to a new job. */
static bool is_barren(drought *it, const zk_device_stats *stats, uint64_t target)
{
    const double due = (double)(stats->operations - it->attempts) / (double)zk_max(target, 1);
    *it = (drought){stats->operations, stats->found,
                    stats->found > it->found ? 0 : it->shares_due + fmin(due, 1)};
    return it->shares_due >= MOST_SHARES_DUE;
}

/* Only shares are checked, so one that is wrong stands for many attempts that were. */
static void take_out_the_faulty(zk_mining *work)
{
    static const zk_error wrong = {
        ZK_E_DEVICE, "it made a share that failed the CPU's check; lower its clocks, and check its cooling"};
    static const zk_error barren = {
        ZK_E_DEVICE,
        "it found no share where dozens were due, so it computes wrongly; lower its clocks, and check its "
        "cooling"};
    zk_scheduler_patrol(work->scheduler, fmax(work->rig->settings->watchdog, ZK_DEFAULT_WATCHDOG_SECONDS));
    for (size_t i = 0; i < work->rig->devices->count; i++) {
        const zk_device_stats stats = zk_scheduler_stats(work->scheduler, i);
        if (stats.wrong > 0) zk_scheduler_take_out(work->scheduler, i, &wrong);
        if (is_barren(&work->droughts[i], &stats, work->target))
            zk_scheduler_take_out(work->scheduler, i, &barren);
    }
}

static void explain_rejections(zk_mining *work)
{
    const zk_client_totals *shares = &work->report->shares;
    if (work->has_hinted || shares->accepted || shares->rejected < REJECTIONS_BEFORE_HINT) return;
    work->has_hinted = true;
    zk_log(
        ZK_LOG_WARNING,
        "the pool rejects shares that pass our own check, so it may have another setup: this worker has %s",
        zk_rig_is_practice(work->rig) ? "the practice one, from --practice-setup"
                                      : "Aleo's, and a practice pool needs --practice-setup");
}

zk_status zk_mining_check(zk_mining *mining, zk_error *err)
{
    take_readings(mining);
    explain_rejections(mining);
    if (mining->stage == PREPARED) take_out_the_faulty(mining);
    if (mining->stage == UNPREPARED && mining->failure.status != ZK_OK)
        return zk_fail(err, mining->failure.status, "%s", mining->failure.message);
    return ZK_OK;
}

const char *zk_mining_excuse(const zk_mining *mining, size_t device)
{
    if (mining->stage != PREPARED) return NULL;
    const zk_device_stats stats = zk_scheduler_stats(mining->scheduler, device);
    return stats.never_started ? stats.fault : NULL;
}

/* Stopping */

void zk_mining_stop(zk_mining *mining)
{
    atomic_store(&mining->is_stopping, true);
    /* Unless it was asked for, the stop has a reason of its own, such as a device that failed at once. */
    if (mining->stage == PREPARING && zk_stop_requested())
        go_idle(mining, "stopped while getting the setup", NULL);
    if (mining->stage == PREPARED) zk_scheduler_stop(mining->scheduler);
    take_readings(mining);
}

bool zk_mining_free(zk_mining *mining, double seconds)
{
    if (!mining) return true;
    atomic_store(&mining->is_stopping, true);
    if (mining->stage == PREPARING) {
        const double deadline = zk_now() + GRACE_SECONDS;
        while (!atomic_load(&mining->has_prepared) && zk_now() < deadline)
            zk_pause(GRACE_SECONDS / 50, (zk_canceller){0}, NULL);
        if (!atomic_load(&mining->has_prepared)) return false;
        finish_preparing(mining);
    }
    if (!zk_scheduler_free(mining->scheduler, seconds)) return false;
    zk_aleo_miner_free(mining->miner);
    zk_wakeup_free(mining->prepared);
    free(mining);
    return true;
}
