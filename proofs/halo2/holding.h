/* Holds several workspaces at once, for work that spreads over devices. Each is held by a task. The tasks are
 * begun one inside the other, the innermost does the work, and each ends with its own device's outcome. */
#pragma once

#include "runtime/executor.h"

/* Set the first part, and zero the rest. */
typedef struct {
    zk_executor *executor;
    bool (*offer)(void *context, zk_task *task); /* the next to try, or false if there are no more */
    void (*refuse)(void *context, const zk_error *reason); /* optional: the last offer got no workspace */
    zk_status (*work)(void *context, zk_error *err);       /* once, unless none did */
    void *context;

    unsigned count; /* of the tasks that have joined */
    bool has_ended;
    zk_error outcome;
} zk_halo2_holding;

/* Fails:  as `work` does, or with the last refusal if no task has joined. */
zk_status zk_halo2_hold_and_work(zk_halo2_holding *holding, zk_error *err);

/* For a task's `run`, once it has its memory. Returns when the work is over. */
void zk_halo2_join(zk_halo2_holding *holding);

/* What that `run` then gives, of its workspace's status. Only a device's failure is the executor's concern.
 */
static inline zk_status zk_halo2_leave(zk_status status)
{
    return status == ZK_E_DEVICE || status == ZK_E_TIMEOUT ? status : ZK_OK;
}
