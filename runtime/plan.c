#include "runtime/plan.h"

#include <inttypes.h>

#include "core/sys/text.h"
#include "runtime/workspace.h"

/* What a plan asks of one budget. */
typedef struct {
    const zk_budget *budget;
    uint64_t needed, left;
} demand;

/* The demand on the device's budget if that is not met, and otherwise the one on the host's. */
static demand deciding_demand(const zk_plan *plan, const zk_device_info *info)
{
    uint64_t also_host = info->memory == info->host_memory ? plan->host_bytes : 0;
    demand on_device = {info->memory, plan->device_bytes + also_host, zk_budget_left(info->memory)};
    if (on_device.needed > on_device.left) return on_device;
    return (demand){info->host_memory, plan->host_bytes, zk_budget_left(info->host_memory)};
}

bool zk_plan_fits(const zk_plan *plan, const zk_device *device)
{
    demand asked = deciding_demand(plan, zk_device_describe(device));
    return asked.needed <= asked.left;
}

zk_status zk_plan_refuse(const zk_plan *plan, const zk_device *device, const char *work, zk_error *err)
{
    const zk_device_info *info = zk_device_describe(device);
    demand asked = deciding_demand(plan, info);
    const char *remedy = plan->fixed_batch && plan->max_batch > 1 ? "lower --batch, or allow more memory"
                         : plan->streams > 1                      ? "lower --streams, or allow more memory"
                                                                  : "allow more memory";
    return zk_fail(err, ZK_E_NOMEM, "%s needs %s of %s memory, but only %s is free under %s: %s", work,
                   zk_bytes_text(asked.needed).text, asked.budget == info->host_memory ? "host" : "device",
                   zk_bytes_text(asked.left).text, asked.budget->source, remedy);
}

void zk_op_list_copy(zk_op_list *list, zk_view to, zk_view from, uint64_t bytes)
{
    zk_op_list_add(list, (zk_op){ZK_OP_COPY, .copy = {.to = to, .from = from, .bytes = bytes, .batch = 1}});
}

uint64_t zk_op_list_scratch(const zk_op_list *list, const zk_device *device)
{
    zk_workspace_needs needs = {0};
    for (size_t i = 0; i < list->count; i++) zk_workspace_needs_add(&needs, device, &list->ops[i]);
    return needs.scratch_bytes + needs.twiddle_bytes;
}

zk_status zk_request_check(zk_request request, zk_error *err)
{
    if (request.streams > ZK_MAX_STREAMS)
        return zk_fail(err, ZK_E_SETTING, "--streams is %u, expected at most %d", request.streams,
                       ZK_MAX_STREAMS);
    if (request.batch > ZK_MAX_BATCH)
        return zk_fail(err, ZK_E_SETTING, "--batch is %" PRIu64 ", expected at most %d", request.batch,
                       ZK_MAX_BATCH);
    return ZK_OK;
}
