#include "proofs/halo2/holding.h"

static void add_tasks_and_work(zk_halo2_holding *self)
{
    for (zk_task task; self->offer(self->context, &task);) {
        zk_error reason;
        const zk_status status = zk_executor_run(self->executor, &task, &reason);
        /* The executor has the fuller words for a device that has failed. */
        if (status != ZK_OK && (!self->has_ended || self->outcome.status != ZK_OK)) self->outcome = reason;
        if (self->has_ended) return;
        if (self->refuse) self->refuse(self->context, &reason);
    }
    self->has_ended = true;
    if (self->count > 0) self->outcome.status = self->work(self->context, &self->outcome);
}

void zk_halo2_join(zk_halo2_holding *holding)
{
    holding->count++;
    add_tasks_and_work(holding);
}

zk_status zk_halo2_hold_and_work(zk_halo2_holding *holding, zk_error *err)
{
    add_tasks_and_work(holding);
    const zk_status status = holding->outcome.status;
    return status == ZK_OK ? ZK_OK : zk_fail(err, status, "%s", holding->outcome.message);
}
