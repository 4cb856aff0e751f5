/* Work that is cut into pieces, each a task of its own, so that it can use every device. */
#pragma once

#include "runtime/cost.h"

/* Calls `run` for each number below `count`, on up to `threads` threads of which the caller's is one, and
 * takes number 0. These threads are for sleeping in the executor, and hold no compute slot. Gives the first
 * failure, after which no further call begins. */
typedef zk_status zk_numbered_fn(void *context, uint64_t number, zk_error *err);
zk_status zk_run_concurrently(uint64_t count, unsigned threads, zk_numbered_fn *run, void *context,
                              zk_error *err);

typedef struct {
    void *context;
    uint64_t pieces;
    zk_op_set ops; /* all that `run` gives a device */
    /* Whether the piece may go to this device. NULL allows all. */
    bool (*suits)(void *context, uint64_t piece, size_t device);
    zk_status (*run)(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err);
    bool repeatable;
    zk_cost cost;     /* of one piece */
    bool may_use_cpu; /* though it is not in the executor's list, if it would beat every card */
} zk_pieces;

/* Each piece goes where it will end first. If the link of some card is not known, all devices count as alike.
 * Returns when no piece is running. It gives the first failure, after which no further piece begins. */
zk_status zk_pieces_run(zk_executor *executor, const zk_pieces *work, zk_error *err);

/* How many pieces at once keep every working device busy. At least 1. */
unsigned zk_pieces_width(zk_executor *executor);

/* Runs a copy of the task on each device at once, and sets outcomes[i] for each. It succeeds if any does, and
 * otherwise gives the failure of the first device that its estimate allows. */
zk_status zk_run_on_each(zk_status outcomes[ZK_MAX_DEVICES], zk_executor *executor, const zk_task *task,
                         zk_error *err);
