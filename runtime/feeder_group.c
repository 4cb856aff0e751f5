#include "runtime/feeder_group.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"

static bool is_host_group(const zk_feeder_group *group)
{
    return group == zk_host_feeders(group->scheduler);
}

void zk_feeder_group_init(zk_feeder_group *group, zk_scheduler *scheduler, zk_device *device)
{
    *group = (zk_feeder_group){.scheduler = scheduler, .device = device, .watchdog = INFINITY};
    pthread_mutex_init(&group->lock, NULL);
    zk_cond_init(&group->woken);
    zk_cond_init(&group->settled);
}

void zk_feeder_group_destroy(zk_feeder_group *group)
{
    pthread_cond_destroy(&group->settled);
    pthread_cond_destroy(&group->woken);
    pthread_mutex_destroy(&group->lock);
}

static zk_status make_streams(zk_feeder_group *group, unsigned count, uint64_t scratch_bytes, zk_error *err)
{
    zk_status status = ZK_OK;
    while (group->feeder_count < count && status == ZK_OK) {
        zk_feeder *feeder = &group->feeders[group->feeder_count];
        *feeder = (zk_feeder){.group = group, .index = group->feeder_count};
        group->feeder_count++;
        status = zk_stream_new(&feeder->stream, group->device, scratch_bytes, err);
        if (status == ZK_OK) status = zk_event_new(&feeder->step_end, group->device, err);
    }
    return status;
}

static bool is_suggested_one_stream(const zk_feeder_group *group)
{
    const zk_request *suggestions = group->scheduler->settings.suggestions;
    return suggestions && suggestions[group - group->scheduler->groups].streams == 1;
}

static zk_status make_plan(zk_plan *plan, zk_feeder_group *group, zk_error *err)
{
    const zk_scheduler_settings *settings = &group->scheduler->settings;
    const zk_request asked = settings->request;
    zk_request request =
        settings->suggestions ? settings->suggestions[group - group->scheduler->groups] : asked;
    if (asked.streams) request.streams = asked.streams;
    if (asked.batch) request.batch = asked.batch;
    const zk_status status = settings->workload->plan(plan, settings->shared, group->device, &request, err);
    if (status != ZK_E_NOMEM || (request.streams == asked.streams && request.batch == asked.batch))
        return status;
    zk_log(ZK_LOG_WARNING, "%s goes without its tuning: %s", zk_device_describe(group->device)->id,
           err->message);
    group->stats.suggestion_declined = true;
    return settings->workload->plan(plan, settings->shared, group->device, &asked, err);
}

zk_status zk_feeder_group_prepare(zk_feeder_group *group, zk_error *err)
{
    const zk_scheduler_settings *settings = &group->scheduler->settings;
    const zk_workload *workload = settings->workload;
    const zk_device_info *info = zk_device_describe(group->device);
    group->step = workload->step;
    if (settings->watchdog > 0)
        group->watchdog = settings->watchdog;
    else if (!info->is_host)
        group->watchdog = ZK_DEFAULT_WATCHDOG_SECONDS;

    group->results = calloc(ZK_RESULT_QUEUE_LENGTH, workload->result_bytes);
    if (!group->results)
        return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a queue of results");
    zk_plan plan = {0};
    zk_status status = make_plan(&plan, group, err);
    if (status == ZK_OK) status = make_streams(group, plan.streams, plan.scratch_bytes, err);
    if (status == ZK_OK)
        status = workload->attach(&group->attachment, settings->shared, group->device, &plan, err);
    if (status == ZK_OK && !info->is_host && plan.streams == 1 && !plan.one_stream_will_do &&
        !is_suggested_one_stream(group) && settings->request.streams == 0)
        zk_log(ZK_LOG_WARNING, "%s has memory for only one stream, so it will idle between batches",
               info->id);
    if (status == ZK_OK)
        zk_log(ZK_LOG_DEBUG,
               "%s: %u streams, batches of %s%" PRIu64 ", %s of its memory and %s of the host's", info->id,
               plan.streams, plan.fixed_batch ? "" : "up to ", plan.max_batch,
               zk_bytes_text(plan.device_bytes).text, zk_bytes_text(plan.host_bytes).text);
    return status;
}

zk_status zk_feeder_group_prepare_for_host(zk_feeder_group *group, zk_error *err)
{
    const zk_scheduler_settings *settings = &group->scheduler->settings;
    if (!settings->workload->host_step) return ZK_OK;
    group->step = settings->workload->host_step;
    group->attachment = settings->shared;
    return make_streams(group, 1, settings->workload->host_scratch(settings->shared), err);
}

void zk_feeder_group_release(zk_feeder_group *group)
{
    for (; group->feeder_count > 0; group->feeder_count--) {
        zk_stream_free(group->feeders[group->feeder_count - 1].stream);
        zk_event_free(group->feeders[group->feeder_count - 1].step_end);
    }
    if (group->attachment && !is_host_group(group))
        group->scheduler->settings.workload->detach(group->attachment);
    group->attachment = NULL;
    free(group->results);
    group->results = NULL;
}

void zk_feeder_group_settle_and_unlock(zk_feeder_group *group)
{
    zk_scheduler *scheduler = group->scheduler;
    bool ends = !group->ended && group->stats.state != ZK_DEVICE_WORKING && group->feeders_left == 0 &&
                group->unchecked == 0;
    group->ended |= ends;
    pthread_cond_broadcast(&group->settled);
    pthread_mutex_unlock(&group->lock);

    bool last = ends && !is_host_group(group) && atomic_fetch_sub(&scheduler->devices_left, 1) == 1;
    if (last && scheduler->settings.on_end) scheduler->settings.on_end(scheduler->settings.context);
}

void zk_feeder_group_fail(zk_feeder_group *group, const zk_error *reason)
{
    zk_scheduler *scheduler = group->scheduler;
    if (is_host_group(group)) {
        zk_error passed_on = *reason;
        zk_error_context(&passed_on, "it depends on work that failed on the CPU");
        for (size_t i = 0; i < scheduler->device_count; i++)
            zk_feeder_group_fail(&scheduler->groups[i], &passed_on);
        return;
    }

    pthread_mutex_lock(&group->lock);
    bool first = group->stats.state != ZK_DEVICE_FAILED;
    if (first) {
        group->fault = *reason;
        group->stats.state = ZK_DEVICE_FAILED;
        group->stats.fault = group->fault.message;
        group->feeders_left++; /* so that the group does not end before its failure is logged */
        pthread_cond_broadcast(&group->woken);
    }
    pthread_mutex_unlock(&group->lock);
    if (!first) return;

    if (group->stats.never_started)
        zk_log(ZK_LOG_ERROR, "%s is taken out: %s", zk_device_describe(group->device)->id, reason->message);
    else
        zk_executor_take_out(scheduler->settings.executor, (size_t)(group - scheduler->groups), reason);
    if (group->attachment && scheduler->settings.workload->retire)
        scheduler->settings.workload->retire(group->attachment);
    pthread_mutex_lock(&group->lock);
    group->feeders_left--;
    zk_feeder_group_settle_and_unlock(group);
}
