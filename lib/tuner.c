#include "lib/tuner.h"

#include <math.h>
#include <string.h>

#include "core/sys/log.h"
#include "lib/tuning.h"

#define LEAST_GAIN 0.01
#define STANDARD_ERRORS 2 /* that a gain must also exceed */

static const unsigned other_streams[] = {1, 3, 4};

/* How long all of a card's streams together take over a batch each. */
static const double turn_seconds[] = {0.05, 0.1, 0.25};

/* The mean of a model's cards. */
typedef struct {
    double rate, standard_error;
    bool fitted; /* all of them had room for what was tried */
} score;

typedef struct {
    zk_bench_settings settings;
    zk_bench_report *report;
    zk_executor *executor;
    size_t device_count;
    zk_request *best, tried[ZK_MAX_DEVICES];
    score to_beat[ZK_MAX_DEVICES];
    zk_status status;
    zk_error *err;
} search;

static bool is_card(const search *it, size_t device)
{
    return !zk_device_describe(zk_executor_device(it->executor, device))->is_host;
}

static bool same_model(const search *it, size_t one, size_t other)
{
    return strcmp(zk_device_describe(zk_executor_device(it->executor, one))->name,
                  zk_device_describe(zk_executor_device(it->executor, other))->name) == 0;
}

static bool is_first_of_model(const search *it, size_t device)
{
    size_t first = 0;
    while (!same_model(it, first, device)) first++;
    return first == device;
}

static score score_of_model(const search *it, size_t device)
{
    double cards = 0, rate = 0, variance = 0;
    bool fitted = true;
    for (size_t i = 0; i < it->device_count; i++) {
        if (!same_model(it, i, device)) continue;
        const zk_bench_figures *figures = &it->report->devices[i];
        cards++;
        rate += figures->rate;
        variance += pow(figures->spread * figures->rate, 2) / (double)figures->rounds;
        fitted &= !figures->suggestion_declined;
    }
    return (score){rate / cards, sqrt(variance) / cards, fitted};
}

static bool beats(score challenger, score holder)
{
    const double noise = STANDARD_ERRORS * hypot(challenger.standard_error, holder.standard_error);
    return challenger.fitted && challenger.rate - holder.rate > fmax(LEAST_GAIN * holder.rate, noise);
}

/* False once the search has failed or been interrupted. */
static bool time_with(search *it, const zk_request *suggestions)
{
    if (it->status != ZK_OK || it->report->interrupted || it->report->device_busy) return false;
    it->settings.suggestions = suggestions;
    it->status = zk_bench(it->report, &it->settings, it->executor, it->err);
    return it->status == ZK_OK && !it->report->interrupted;
}

static void run_trial(search *it)
{
    if (!time_with(it, it->tried)) return;
    for (size_t i = 0; i < it->device_count && is_card(it, i); i++) {
        const score found = score_of_model(it, i);
        const bool wins = it->to_beat[i].rate == 0 || beats(found, it->to_beat[i]);
        if (wins) {
            it->best[i] = it->tried[i];
            it->to_beat[i] = found;
        }
        if (!is_first_of_model(it, i)) continue;
        const char *model = zk_device_describe(zk_executor_device(it->executor, i))->name;
        if (found.fitted)
            zk_log(ZK_LOG_INFO, "%s with %s: %.4g a second%s", model, zk_request_text(it->tried[i]).text,
                   found.rate, wins ? ", the best so far" : "");
        else
            zk_log(ZK_LOG_INFO, "%s has no room for %s", model, zk_request_text(it->tried[i]).text);
    }
}

static void try_streams(search *it, unsigned streams)
{
    for (size_t i = 0; i < it->device_count && is_card(it, i); i++)
        it->tried[i] = (zk_request){streams, it->best[i].batch};
    run_trial(it);
}

static void try_batches(search *it, double seconds)
{
    for (size_t i = 0; i < it->device_count && is_card(it, i); i++) {
        const unsigned streams = it->best[i].streams ? it->best[i].streams : ZK_DEFAULT_STREAMS;
        const double batch = fmin(fmax(it->to_beat[i].rate * seconds / streams, 1), ZK_MAX_BATCH);
        it->tried[i] = (zk_request){streams, (uint64_t)batch};
    }
    run_trial(it);
}

zk_status zk_tune(zk_request *best, zk_bench_report *report, const zk_bench_settings *settings,
                  zk_executor *executor, zk_error *err)
{
    const size_t device_count = zk_executor_count(executor);
    search it = {*settings, report, executor, device_count, best, .err = err};
    const zk_request given = settings->request;
    *report = (zk_bench_report){0};
    for (size_t i = 0; i < device_count; i++)
        best[i] = it.tried[i] = is_card(&it, i) ? given : (zk_request){0};

    run_trial(&it);
    for (size_t i = 0; i < ZK_COUNT_OF(other_streams) && given.streams == 0; i++)
        try_streams(&it, other_streams[i]);
    for (size_t i = 0; i < ZK_COUNT_OF(turn_seconds) && given.batch == 0; i++)
        try_batches(&it, turn_seconds[i]);
    time_with(&it, best);
    return it.status;
}
