#include "runtime/replicas.h"

#include <math.h>

#include "runtime/pieces.h"

#define POINTS_A_STEP (UINT64_C(1) << 17)

static zk_status allocate_copy(zk_task *task, zk_workspace *space, zk_error *err)
{
    zk_replicas *replicas = task->context;
    return zk_bases_new(&replicas->on[task->device], space->device, &replicas->shape, err);
}

zk_status zk_replicas_allocate(zk_replicas *out, zk_executor *executor, zk_bases_shape shape, zk_error *err)
{
    *out = (zk_replicas){.shape = shape};
    zk_status outcomes[ZK_MAX_DEVICES];
    const zk_task task = {allocate_copy, .context = out, .ops = zk_msm_ops(shape.group)};
    return zk_run_on_each(outcomes, executor, &task, err);
}

typedef struct {
    const zk_replicas *replicas;
    const uint8_t *points;
} filling;

static zk_status fill_part(zk_workspace *space, zk_prepare_op prepare, const void *points, zk_error *err)
{
    zk_op op = {ZK_OP_PREPARE, .prepare = prepare};
    const zk_workspace_needs needs = {
        .lent_bytes = prepare.count * zk_group_of(prepare.bases->shape.group)->point_bytes,
        .scratch_bytes = zk_op_scratch(space->device, &op),
    };
    zk_status status = zk_workspace_reserve(space, &needs, err);
    if (status == ZK_OK) status = zk_workspace_lend(&op.prepare.points, space, points, needs.lent_bytes, err);
    if (status == ZK_OK) status = zk_stream_enqueue(space->stream, &op, 1, err);
    return zk_workspace_finish(space, status, err);
}

static zk_status fill_copy(zk_task *task, zk_workspace *space, zk_error *err)
{
    const filling *it = task->context;
    const zk_bases_shape *shape = &it->replicas->shape;
    zk_status status = ZK_OK;
    for (uint64_t done = 0; done < shape->count && status == ZK_OK; done += POINTS_A_STEP) {
        const zk_prepare_op prepare = {it->replicas->on[task->device], .first = done,
                                       zk_min(POINTS_A_STEP, shape->count - done)};
        status = fill_part(space, prepare, it->points + done * zk_group_of(shape->group)->point_bytes, err);
    }
    return status;
}

static zk_estimate where_allocated(const zk_task *task, size_t device)
{
    const filling *it = task->context;
    return (zk_estimate){it->replicas->on[device] ? 1 : INFINITY, 2};
}

/* The copy on a device that has failed is left for later, as freeing it may have to wait. */
zk_status zk_replicas_fill(zk_replicas *replicas, zk_executor *executor, const void *points, zk_error *err)
{
    zk_status outcomes[ZK_MAX_DEVICES];
    const zk_task task = {fill_copy, .estimate = where_allocated, &(filling){replicas, points}};
    const zk_status status = zk_run_on_each(outcomes, executor, &task, err);
    for (size_t i = 0; i < zk_executor_count(executor); i++) {
        if (outcomes[i] == ZK_OK || outcomes[i] == ZK_E_DEVICE) continue;
        zk_bases_free(replicas->on[i]);
        replicas->on[i] = NULL;
    }
    return status;
}

void zk_replicas_free(zk_replicas *replicas)
{
    for (size_t i = 0; i < ZK_COUNT_OF(replicas->on); i++) zk_bases_free(replicas->on[i]);
}
