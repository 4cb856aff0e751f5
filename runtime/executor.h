/* Shares an engine's devices among the calls of many threads. A call is cut into pieces, and each piece takes
 * a free workspace on the least busy device. A GPU first passes the known-answer tests of the piece's
 * operations. One that fails them, or fails or hangs later, is not used again. */
#pragma once

#include "runtime/devices.h"
#include "runtime/tester.h"
#include "runtime/workspace.h"

typedef struct zk_dispatch zk_dispatch;

/* The devices outlive it. `patience` is the seconds that a GPU may take over a piece. */
zk_status zk_dispatch_new(zk_dispatch **out, const zk_devices *devices, double patience, zk_error *err);
void zk_dispatch_free(zk_dispatch *dispatch);

/* Devices are named by their place in zk_devices.workers. */
typedef struct {
    void *context;
    uint64_t pieces;
    zk_op_set ops; /* all that `run` gives a device */
    /* Whether the piece may go to this device. NULL allows all. Called under a lock. */
    bool (*suits)(void *context, uint64_t piece, size_t device);
    /* After ZK_E_NOMEM, which must leave the piece undone, it is called again with the device to itself,
     * and then on the other devices. */
    zk_status (*run)(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err);
    bool repeatable; /* a piece whose device fails in `run` may be done again on another */
} zk_pieces;

/* Returns when no piece is running. It gives the first failure, after which no further piece begins. */
zk_status zk_dispatch_run(zk_dispatch *dispatch, const zk_pieces *work, zk_error *err);

/* For work that picks its own devices: tests all of them at once, and sets passed[i] for each.
 * Gives the first failure, though other devices may have passed. */
zk_status zk_dispatch_test(bool passed[ZK_MAX_DEVICES], zk_dispatch *dispatch, zk_op_set ops, zk_error *err);

/* How many pieces at once keep every working device busy. At least 1. */
unsigned zk_dispatch_width(zk_dispatch *dispatch);

/* Fails:  ZK_E_DEVICE, with its fault, if the device has been given up. */
zk_status zk_dispatch_check_device(zk_dispatch *dispatch, size_t device, zk_error *err);

/* For a fault in work that did not come through here, and that the device itself has not seen. */
void zk_dispatch_give_up(zk_dispatch *dispatch, size_t device, const zk_error *fault);

/* Empties the workspaces that are not in use. */
void zk_dispatch_trim(zk_dispatch *dispatch);
