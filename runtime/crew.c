#include "runtime/crew.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"

static bool is_host_crew(const zk_crew *crew)
{
    return crew == zk_host_crew(crew->scheduler);
}

void zk_crew_init(zk_crew *crew, zk_scheduler *scheduler, zk_device *device)
{
    *crew = (zk_crew){.scheduler = scheduler, .device = device, .watchdog = INFINITY};
    pthread_mutex_init(&crew->lock, NULL);
    zk_cond_init(&crew->stirred);
    zk_cond_init(&crew->settled);
}

void zk_crew_destroy(zk_crew *crew)
{
    pthread_cond_destroy(&crew->settled);
    pthread_cond_destroy(&crew->stirred);
    pthread_mutex_destroy(&crew->lock);
}

static zk_status make_streams(zk_crew *crew, unsigned count, uint64_t scratch_bytes, zk_error *err)
{
    zk_status status = ZK_OK;
    while (crew->feeder_count < count && status == ZK_OK) {
        zk_feeder *feeder = &crew->feeders[crew->feeder_count];
        *feeder = (zk_feeder){.crew = crew, .index = crew->feeder_count};
        crew->feeder_count++;
        status = zk_stream_new(&feeder->stream, crew->device, scratch_bytes, err);
        if (status == ZK_OK) status = zk_event_new(&feeder->step_end, crew->device, err);
    }
    return status;
}

static bool is_suggested_one_stream(const zk_crew *crew)
{
    const zk_request *suggestions = crew->scheduler->settings.suggestions;
    return suggestions && suggestions[crew - crew->scheduler->crews].streams == 1;
}

static zk_status make_plan(zk_plan *plan, zk_crew *crew, zk_error *err)
{
    const zk_scheduler_settings *settings = &crew->scheduler->settings;
    const zk_request asked = settings->request;
    zk_request request = settings->suggestions ? settings->suggestions[crew - crew->scheduler->crews] : asked;
    if (asked.streams) request.streams = asked.streams;
    if (asked.batch) request.batch = asked.batch;
    const zk_status status = settings->workload->plan(plan, settings->shared, crew->device, &request, err);
    if (status != ZK_E_NOMEM || (request.streams == asked.streams && request.batch == asked.batch))
        return status;
    zk_log(ZK_LOG_WARNING, "%s goes without its tuning: %s", zk_device_describe(crew->device)->id,
           err->message);
    crew->stats.suggestion_declined = true;
    return settings->workload->plan(plan, settings->shared, crew->device, &asked, err);
}

zk_status zk_crew_equip(zk_crew *crew, zk_error *err)
{
    const zk_scheduler_settings *settings = &crew->scheduler->settings;
    const zk_workload *workload = settings->workload;
    const zk_device_info *info = zk_device_describe(crew->device);
    crew->step = workload->step;
    if (settings->watchdog > 0)
        crew->watchdog = settings->watchdog;
    else if (!info->is_host)
        crew->watchdog = ZK_DEFAULT_WATCHDOG_SECONDS;

    crew->results = calloc(ZK_RESULT_QUEUE_LENGTH, workload->result_bytes);
    if (!crew->results)
        return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a queue of results");
    zk_plan plan = {0};
    zk_status status = make_plan(&plan, crew, err);
    if (status == ZK_OK) status = make_streams(crew, plan.streams, plan.scratch_bytes, err);
    if (status == ZK_OK)
        status = workload->attach(&crew->attachment, settings->shared, crew->device, &plan, err);
    if (status == ZK_OK && !info->is_host && plan.streams == 1 && !plan.one_stream_will_do &&
        !is_suggested_one_stream(crew) && settings->request.streams == 0)
        zk_log(ZK_LOG_WARNING, "%s has memory for only one stream, so it will idle between batches",
               info->id);
    if (status == ZK_OK)
        zk_log(ZK_LOG_DEBUG,
               "%s: %u streams, batches of %s%" PRIu64 ", %s of its memory and %s of the host's", info->id,
               plan.streams, plan.fixed_batch ? "" : "up to ", plan.max_batch,
               zk_bytes_text(plan.device_bytes).text, zk_bytes_text(plan.host_bytes).text);
    return status;
}

zk_status zk_crew_equip_for_host(zk_crew *crew, zk_error *err)
{
    const zk_scheduler_settings *settings = &crew->scheduler->settings;
    if (!settings->workload->host_step) return ZK_OK;
    crew->step = settings->workload->host_step;
    crew->attachment = settings->shared;
    return make_streams(crew, 1, settings->workload->host_scratch(settings->shared), err);
}

void zk_crew_unequip(zk_crew *crew)
{
    for (; crew->feeder_count > 0; crew->feeder_count--) {
        zk_stream_free(crew->feeders[crew->feeder_count - 1].stream);
        zk_event_free(crew->feeders[crew->feeder_count - 1].step_end);
    }
    if (crew->attachment && !is_host_crew(crew)) crew->scheduler->settings.workload->detach(crew->attachment);
    crew->attachment = NULL;
    free(crew->results);
    crew->results = NULL;
}

void zk_crew_settle_and_unlock(zk_crew *crew)
{
    zk_scheduler *scheduler = crew->scheduler;
    bool ends = !crew->ended && crew->stats.state != ZK_DEVICE_WORKING && crew->feeders_left == 0 &&
                crew->unchecked == 0;
    crew->ended |= ends;
    pthread_cond_broadcast(&crew->settled);
    pthread_mutex_unlock(&crew->lock);

    bool last = ends && !is_host_crew(crew) && atomic_fetch_sub(&scheduler->devices_left, 1) == 1;
    if (last && scheduler->settings.on_end) scheduler->settings.on_end(scheduler->settings.context);
}

void zk_crew_fail(zk_crew *crew, const zk_error *reason)
{
    zk_scheduler *scheduler = crew->scheduler;
    if (is_host_crew(crew)) {
        zk_error passed_on = *reason;
        zk_error_context(&passed_on, "it depends on work that failed on the CPU");
        for (size_t i = 0; i < scheduler->device_count; i++) zk_crew_fail(&scheduler->crews[i], &passed_on);
        return;
    }

    pthread_mutex_lock(&crew->lock);
    bool first = crew->stats.state != ZK_DEVICE_FAILED;
    if (first) {
        crew->fault = *reason;
        crew->stats.state = ZK_DEVICE_FAILED;
        crew->stats.fault = crew->fault.message;
        crew->feeders_left++; /* so that the crew does not end before its failure is logged */
        pthread_cond_broadcast(&crew->stirred);
    }
    pthread_mutex_unlock(&crew->lock);
    if (!first) return;

    if (crew->stats.never_started)
        zk_log(ZK_LOG_ERROR, "%s is taken out: %s", zk_device_describe(crew->device)->id, reason->message);
    else
        zk_executor_take_out(scheduler->settings.executor, (size_t)(crew - scheduler->crews), reason);
    if (crew->attachment && scheduler->settings.workload->retire)
        scheduler->settings.workload->retire(crew->attachment);
    pthread_mutex_lock(&crew->lock);
    crew->feeders_left--;
    zk_crew_settle_and_unlock(crew);
}
