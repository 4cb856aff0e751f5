/* Each column under way has a task, which takes one column after another. All hold their workspaces before
 * the first callback. */
#include "proofs/halo2/stage.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/sys/log.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/holding.h"
#include "runtime/pieces.h"
#include "runtime/plan.h"

/* What a task holds, on its stack. */
typedef struct holder {
    zk_halo2_column column;
    size_t device;
    zk_status status;
    zk_error *err;
    struct holder *next;
} holder;

typedef struct {
    zk_halo2_holding holding;
    const zk_halo2_settings *settings;
    const zk_halo2_client *client;

    size_t offers; /* made so far, to the devices in turn, so that each has one task before any has two */
    bool has_refused[ZK_MAX_DEVICES];
    holder *holders, **end;

    _Atomic uint64_t next_column;
    atomic_bool is_stopping;
} stage;

zk_status zk_halo2_check_shape(zk_halo2_shape shape, zk_error *err)
{
    if (shape.log_n > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_MISUSE, "k is %u, expected at most %d", shape.log_n, ZK_MAX_LOG_DOMAIN);
    if (shape.log_extension > ZK_HALO2_MAX_LOG_EXTENDED - shape.log_n)
        return zk_fail(err, ZK_E_MISUSE,
                       "2^%u rows cannot be extended 2^%u-fold: BN254's largest domain is 2^%d", shape.log_n,
                       shape.log_extension, ZK_HALO2_MAX_LOG_EXTENDED);
    return ZK_OK;
}

zk_status zk_halo2_check_room(const zk_device *device, zk_halo2_shape shape, zk_footprint besides,
                              zk_error *err)
{
    const zk_workspace_needs needs = zk_halo2_column_needs(device, shape);
    const zk_footprint own = zk_workspace_footprint(device, &needs);
    const zk_plan plan = {.device_bytes = own.device + besides.device, .host_bytes = own.host + besides.host};
    if (zk_plan_fits(&plan, device)) return ZK_OK;

    const zk_device_info *info = zk_device_describe(device);
    char work[64];
    snprintf(work, sizeof work, "halo2's commit stage at k = %u on %s", shape.log_n, info->id);
    zk_error reason;
    zk_plan_refuse(&plan, device, work, &reason);
    const uint64_t needed = plan.host_bytes + (info->memory == info->host_memory ? plan.device_bytes : 0);
    if (needed <= zk_budget_left(info->host_memory)) return zk_fail(err, ZK_E_NOMEM, "%s", reason.message);
    const uint64_t limit = zk_budget_host_limit_for(info->host_memory->used + needed);
    return zk_fail(err, ZK_E_NOMEM, "%s; a limit of %" PRIu64 "M is enough", reason.message,
                   zk_div_ceil(limit, 1 << 20));
}

/* Columns */

static bool has_transforms(const zk_halo2_client *client)
{
    return client->take_coefficients || client->take_part;
}

static zk_status run_column(const stage *self, const holder *task, uint64_t number, zk_error *err)
{
    const zk_halo2_client *client = self->client;
    const zk_halo2_column *column = &task->column;
    zk_scalar *elements = zk_halo2_column_elements(column);
    zk_bn254_g1_affine commitment;
    zk_status status = client->fill(client->context, number, elements, err);
    if (status == ZK_OK) status = zk_halo2_column_commit(&commitment, column, has_transforms(client), err);
    if (status == ZK_OK)
        status = client->take_commitment(client->context, number, &commitment, task->device, err);
    if (status == ZK_OK && client->take_coefficients) {
        status = zk_halo2_column_coefficients(column, err);
        if (status == ZK_OK) status = client->take_coefficients(client->context, number, elements, err);
    }
    const uint64_t parts = client->take_part ? UINT64_C(1) << column->shape.log_extension : 0;
    for (uint64_t part = 0; part < parts && status == ZK_OK && !self->is_stopping; part++) {
        status = zk_halo2_column_part(column, part, err);
        if (status == ZK_OK) status = client->take_part(client->context, number, part, elements, err);
    }
    return status;
}

/* Each task's first column is set aside for it, so that a short run still reaches every device. */
static zk_status run_columns(void *context, uint64_t first, zk_error *err)
{
    stage *self = context;
    holder *task = self->holders;
    for (uint64_t i = 0; i < first; i++) task = task->next;
    for (uint64_t number = first; number < self->settings->columns && !self->is_stopping;
         number = self->next_column++) {
        task->status = run_column(self, task, number, task->err);
        if (task->status == ZK_OK) continue;
        self->is_stopping = true;
        return zk_fail(err, task->status, "%s", task->err->message);
    }
    return ZK_OK;
}

/* Tasks */

static zk_status reserve(const stage *self, zk_workspace *space, zk_error *err)
{
    const zk_halo2_shape shape = self->settings->shape;
    const zk_workspace_needs needs = zk_halo2_column_needs(space->device, shape);
    if (!zk_workspace_could_fit(space, &needs)) {
        zk_executor_shed(self->holding.executor); /* other devices' workspaces also hold the host's memory */
        zk_workspace_empty(space);
        if (zk_halo2_check_room(space->device, shape, (zk_footprint){0}, err) != ZK_OK) return ZK_E_NOMEM;
    }
    return zk_workspace_reserve(space, &needs, err);
}

static zk_status hold_workspace(zk_task *task, zk_workspace *space, zk_error *err)
{
    stage *self = task->context;
    zk_status status = reserve(self, space, err);
    if (status != ZK_OK) return status;
    zk_executor_step_aside(self->holding.executor, task);

    const zk_halo2_settings *settings = self->settings;
    holder held = {
        {settings->shape, settings->g_lagrange->on[task->device], space}, task->device, .err = err};
    *self->end = &held;
    self->end = &held.next;
    zk_halo2_join(&self->holding);
    self->holders = NULL;
    self->end = NULL;

    return zk_halo2_leave(zk_workspace_finish(space, held.status, err));
}

static unsigned most_tasks(const stage *self, const zk_device *device)
{
    if (self->settings->streams) return self->settings->streams;
    const bool cannot_overlap = zk_device_describe(device)->is_host &&
                                zk_threads_count(zk_executor_host(self->holding.executor)->threads) == 1;
    return cannot_overlap ? 1 : ZK_DEFAULT_STREAMS;
}

static bool offer(void *context, zk_task *task)
{
    stage *self = context;
    const size_t devices = zk_executor_count(self->holding.executor);
    while (self->offers < devices * ZK_MAX_STREAMS && self->holding.count < self->settings->columns) {
        const size_t round = self->offers / devices, index = self->offers++ % devices;
        const zk_device *device = zk_executor_device(self->holding.executor, index);
        if (!self->settings->g_lagrange->on[index] || self->has_refused[index] ||
            round >= most_tasks(self, device))
            continue;
        *task =
            (zk_task){hold_workspace, .context = self, device,
                      .ops = {has_transforms(self->client) ? ZK_OP_BIT(ZK_OP_NTT) : 0, ZK_FIELD_BN254_FR}};
        return true;
    }
    return false;
}

static void refuse(void *context, const zk_error *reason)
{
    stage *self = context;
    const size_t devices = zk_executor_count(self->holding.executor);
    self->has_refused[(self->offers - 1) % devices] = true;
    if (reason->status == ZK_E_NOMEM && self->offers <= devices && devices > 1)
        zk_log(ZK_LOG_WARNING, "%s", reason->message);
}

static zk_status work(void *context, zk_error *err)
{
    stage *self = context;
    self->next_column = self->holding.count;
    return zk_run_concurrently(self->holding.count, self->holding.count, run_columns, self, err);
}

zk_status zk_halo2_commit(zk_executor *executor, const zk_halo2_settings *settings,
                          const zk_halo2_client *client, zk_error *err)
{
    stage self = {{executor, offer, refuse, work, .context = &self}, settings, client, .end = &self.holders};
    return zk_halo2_hold_and_work(&self.holding, err);
}
