#include "proofs/plan.h"

#include "core/sys/text.h"

/* Finds a budget that is too small for the plan, and what the plan needs of it. NULL if there is none. */
static const zk_budget *short_budget(uint64_t *needed, const zk_plan *plan, const zk_device_info *info)
{
    bool one_budget = info->memory == info->host_memory;
    *needed = plan->device_bytes + (one_budget ? plan->host_bytes : 0);
    if (*needed > zk_budget_left(info->memory)) return info->memory;
    *needed = plan->host_bytes;
    return *needed > zk_budget_left(info->host_memory) ? info->host_memory : NULL;
}

bool zk_plan_fits(const zk_plan *plan, const zk_device *device)
{
    uint64_t needed;
    return !short_budget(&needed, plan, zk_device_describe(device));
}

zk_status zk_plan_refuse(const zk_plan *plan, const zk_device *device, const char *work, zk_error *err)
{
    const zk_device_info *info = zk_device_describe(device);
    uint64_t needed;
    const zk_budget *budget = short_budget(&needed, plan, info);
    if (!budget) budget = info->host_memory; /* another thread has just freed some */
    const char *remedy = plan->fixed_batch && plan->max_batch > 1 ? "lower --batch, or allow more memory"
                         : plan->streams > 1                      ? "lower --streams, or allow more memory"
                                                                  : "allow more memory";
    return zk_fail(err, ZK_E_NOMEM, "%s needs %s of %s memory, but only %s is free under %s: %s", work,
                   zk_bytes_text(needed).text, budget == info->host_memory ? "host" : "device",
                   zk_bytes_text(zk_budget_left(budget)).text, budget->source, remedy);
}

void zk_op_list_copy(zk_op_list *list, zk_view to, zk_view from, uint64_t bytes)
{
    zk_op_list_add(list, (zk_op){ZK_OP_COPY, .copy = {.to = to, .from = from, .bytes = bytes, .batch = 1}});
}

uint64_t zk_op_list_scratch(const zk_op_list *list, const zk_device *device)
{
    uint64_t most = 0;
    for (size_t i = 0; i < list->count; i++) most = zk_max(most, zk_op_scratch(device, &list->ops[i]));
    return most;
}
