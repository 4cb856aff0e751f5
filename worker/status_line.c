#include "worker/status_line.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define SHORT_WINDOW 10
#define LONG_WINDOW 60
#define PRACTICE_LABEL " | practice setup"

double zk_credited_rate(const zk_progress *progress)
{
    double seconds = progress->attempts.latest.time - progress->attempts.first.time;
    return seconds > 0 ? progress->shares.credited / seconds : NAN;
}

uint64_t zk_wrong_shares(const zk_progress *progress)
{
    uint64_t wrong = 0;
    for (size_t i = 0; i < progress->device_count; i++) wrong += progress->devices[i].stats.wrong;
    return wrong;
}

static uint64_t dropped_shares(const zk_progress *progress)
{
    uint64_t dropped = progress->shares.withheld + progress->shares.unanswered;
    for (size_t i = 0; i < progress->device_count; i++) dropped += progress->devices[i].stats.dropped;
    return dropped;
}

zk_short_text zk_rate_text(double rate)
{
    zk_short_text out = {"-"};
    if (!isnan(rate)) snprintf(out.text, sizeof out.text, rate > 0 && rate < 10 ? "%#.3g" : "%.1f", rate);
    return out;
}

static zk_short_text windows_text(const zk_rates *attempts)
{
    zk_short_text out;
    snprintf(out.text, sizeof out.text, "%.20s attempts/s (%d s: %.20s, run: %.20s)",
             zk_rate_text(zk_rates_recent(attempts, SHORT_WINDOW)).text, LONG_WINDOW,
             zk_rate_text(zk_rates_over(attempts, LONG_WINDOW)).text,
             zk_rate_text(zk_rates_overall(attempts)).text);
    return out;
}

static void log_device(const zk_device_progress *device)
{
    const zk_device_stats *stats = &device->stats;
    zk_log(ZK_LOG_INFO, "  %s: %s | shares: %" PRIu64 " found, %" PRIu64 " failed our check%s%s", device->id,
           windows_text(&device->attempts).text, stats->verified, stats->wrong,
           stats->fault ? " | failed: " : "", stats->fault ? stats->fault : "");
}

static const char *state_label(const zk_progress *progress)
{
    if (progress->idle[0]) return " | idle: ";
    return progress->is_warming_up ? " | warming up" : "";
}

static void log_mining(const zk_progress *progress)
{
    const zk_client_totals *shares = &progress->shares;
    zk_short_text target = {"-"};
    if (shares->target) snprintf(target.text, sizeof target.text, "%" PRIu64, shares->target);
    zk_log(ZK_LOG_INFO,
           "%s | shares: %" PRIu64 " accepted, %" PRIu64 " stale, %" PRIu64 " rejected, %" PRIu64
           " failed our check, %" PRIu64 " dropped | target %s | credited %s/s%s%s%s",
           windows_text(&progress->attempts).text, shares->accepted, shares->stale, shares->rejected,
           zk_wrong_shares(progress), dropped_shares(progress), target.text,
           zk_rate_text(zk_credited_rate(progress)).text, progress->is_practice ? PRACTICE_LABEL : "",
           state_label(progress), progress->idle);
    if (progress->device_count < 2) return;
    for (size_t i = 0; i < progress->device_count; i++) log_device(&progress->devices[i]);
}

static void log_jobs(const zk_progress *progress)
{
    const zk_job_progress *jobs = &progress->jobs;
    const double bench_seconds = jobs->benched_until - zk_now();
    char state[sizeof progress->idle + 16] = "";
    if (!jobs->are_open)
        snprintf(state, sizeof state, " | idle: %s",
                 progress->idle[0] ? progress->idle : "the pool refuses this worker jobs");
    else if (bench_seconds > 0)
        snprintf(state, sizeof state, " | idle: benched by the pool for %.0f s more", bench_seconds);
    zk_log(ZK_LOG_INFO,
           "%s proofs/min (run: %s) | jobs: %" PRIu64 " accepted, %" PRIu64 " rejected, %" PRIu64
           " failed, %" PRIu64 " returned, %" PRIu64 " withdrawn, %zu in hand%s",
           zk_rate_text(60 * zk_rates_recent(&jobs->proofs, LONG_WINDOW)).text,
           zk_rate_text(60 * zk_rates_overall(&jobs->proofs)).text, jobs->accepted, jobs->rejected,
           jobs->failed, jobs->returned, jobs->withdrawn, jobs->in_hand, state);
    for (size_t i = 0; progress->device_count > 1 && i < progress->device_count; i++) {
        const zk_device_progress *device = &progress->devices[i];
        zk_log(ZK_LOG_INFO, "  %s: %" PRIu64 " proofs%s", device->id, device->proofs,
               device->is_out ? " | taken out" : "");
    }
}

void zk_log_worker_status(const zk_progress *progress)
{
    if (progress->jobs.are_expected) log_jobs(progress);
    if (!progress->jobs.are_all) log_mining(progress);
}

void zk_log_pool_status(const zk_server_totals *totals, double seconds, bool is_practice)
{
    zk_log(ZK_LOG_INFO,
           "epoch %" PRIu32 " | workers: %u | shares: %" PRIu64 " accepted, %" PRIu64 " stale, %" PRIu64
           " duplicate, %" PRIu64 " weak, %" PRIu64 " invalid | credited %s/s%s",
           totals->epoch, totals->workers, totals->accepted, totals->stale, totals->duplicate, totals->weak,
           totals->invalid, zk_rate_text(seconds > 0 ? totals->credited / seconds : NAN).text,
           is_practice ? PRACTICE_LABEL : "");
}

double zk_next_tick(double due, double interval, double now)
{
    return due + interval * (floor((now - due) / interval) + 1);
}
