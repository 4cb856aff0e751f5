#include "worker/status/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define PRACTICE_LABEL " | practice setup"

zk_short_text zk_rate_text(double rate)
{
    zk_short_text out = {"-"};
    if (!isnan(rate)) snprintf(out.text, sizeof out.text, rate > 0 && rate < 10 ? "%#.3g" : "%.1f", rate);
    return out;
}

zk_short_text zk_clock_text(time_t when)
{
    zk_short_text out = {"-"};
    struct tm local;
    if (localtime_r(&when, &local)) strftime(out.text, sizeof out.text, "%T", &local);
    return out;
}

zk_short_text zk_bench_text(const zk_job_progress *jobs)
{
    zk_short_text out = {""};
    const double seconds = jobs->are_open ? jobs->benched_until - zk_now() : 0;
    if (isinf(seconds)) return (zk_short_text){"turned away by the pool"};
    if (seconds > 0) snprintf(out.text, sizeof out.text, "benched by the pool for %.0f s more", seconds);
    return out;
}

static const char *state_label(const zk_report *now)
{
    if (now->idle[0]) return " | idle: ";
    return now->is_warming_up ? " | warming up" : "";
}

static void log_mining(const zk_tally *tally)
{
    const zk_client_totals *shares = &tally->now.shares;
    const zk_rates *attempts = &tally->pace.attempts;
    zk_short_text target = {"-"};
    if (shares->target) snprintf(target.text, sizeof target.text, "%" PRIu64, shares->target);
    zk_log(ZK_LOG_INFO,
           "%s attempts/s (%d s: %s, run: %s) | shares: %" PRIu64 " accepted, %" PRIu64 " stale, %" PRIu64
           " rejected, %" PRIu64 " failed our check, %" PRIu64 " dropped | target %s | credited %s/s%s%s%s",
           zk_rate_text(zk_rates_recent(attempts, ZK_SHORT_WINDOW)).text, ZK_MINUTE_WINDOW,
           zk_rate_text(zk_rates_over(attempts, ZK_MINUTE_WINDOW)).text,
           zk_rate_text(zk_rates_overall(attempts)).text, shares->accepted, shares->stale, shares->rejected,
           tally->all.wrong, zk_dropped_shares(tally), target.text,
           zk_rate_text(zk_credited_rate(tally)).text, tally->is_practice ? PRACTICE_LABEL : "",
           state_label(&tally->now), tally->now.idle);
}

static void log_jobs(const zk_tally *tally)
{
    const zk_job_progress *jobs = &tally->now.jobs;
    const zk_short_text bench = zk_bench_text(jobs);
    char credit[sizeof jobs->credit.owner + 80] = "";
    if (jobs->credit.is_known)
        snprintf(credit, sizeof credit, " | credit: %" PRIu64 " jobs, %" PRIu64 " work, owner %s",
                 jobs->credit.jobs, jobs->credit.work, jobs->credit.owner);
    char state[sizeof tally->now.idle + 16] = "";
    if (!jobs->are_open)
        snprintf(state, sizeof state, " | idle: %s",
                 tally->now.idle[0]        ? tally->now.idle
                 : tally->now.shares.is_up ? "the pool refuses this worker jobs"
                                           : "the link is down");
    else if (bench.text[0])
        snprintf(state, sizeof state, " | idle: %s", bench.text);
    zk_log(ZK_LOG_INFO,
           "%s proofs/min (run: %s) | jobs: %" PRIu64 " accepted, %" PRIu64 " rejected, %" PRIu64
           " failed, %" PRIu64 " returned, %" PRIu64 " withdrawn, %zu in hand%s%s",
           zk_rate_text(60 * zk_rates_recent(&tally->pace.proofs, ZK_MINUTE_WINDOW)).text,
           zk_rate_text(60 * zk_rates_overall(&tally->pace.proofs)).text, jobs->accepted, jobs->rejected,
           jobs->failed, jobs->returned, jobs->withdrawn, jobs->in_hand, credit, state);
}

void zk_log_worker_status(const zk_tally *tally)
{
    if (tally->now.jobs.are_expected) log_jobs(tally);
    if (!tally->now.jobs.are_all) log_mining(tally);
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
