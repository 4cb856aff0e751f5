/* Runs a straight-line program on the CPU, for many callers at once.
 *
 * A caller that gets a compute slot takes along those that are still waiting for one, a job to each vector
 * lane. Nothing waits for company. These are not the executor's tasks: they need no workspace, and are not to
 * queue behind the CPU's proofs. */
#pragma once

#include "core/algebra/straight_line.h"
#include "core/sys/cancel.h"
#include "runtime/workload.h"

typedef struct zk_line_runner zk_line_runner;

typedef struct {
    double seconds;      /* of the processor's time that one job may take */
    bool is_for_one_job; /* nothing is then prepared for batches */
} zk_line_settings;

/* The program, and the host's device and threads, outlive it. Fails: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_line_runner_new(zk_line_runner **out, const zk_straight_line *program, const zk_host *host,
                             zk_line_settings settings, zk_error *err);

/* NULL is allowed. */
void zk_line_runner_free(zk_line_runner *runner);

/* Safe from many threads, which hold no compute slot. Another of them may ask the canceller. The program's
 * slots are charged to the host's budget while it runs, and wiped afterwards.
 * Fails:  ZK_E_INPUT, if and only if the program's `call` has given false; ZK_E_TIMEOUT; ZK_E_NOMEM;
 *         ZK_E_CANCELLED. The outputs are then unspecified. */
zk_status zk_line_run(zk_scalar *outputs, zk_line_runner *runner, const zk_scalar *inputs,
                      zk_canceller canceller, zk_error *err);
