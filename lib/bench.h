/* Times any workload through the scheduler, on all devices at once, with its results checked.
 *
 * Timing starts once every device is at full rate. It goes in rounds of about 0.3 s, or of a third of
 * `seconds` if that is less, but of one step at least. A round starts and ends with the device idle, so that
 * it holds whole operations only. */
#pragma once

#include "runtime/devices.h"

typedef struct {
    const zk_workload *workload; /* from proofs/workloads.h */
    zk_workload_options options; /* log_n must be set: the workload has a default */
    zk_request request;
    double watchdog; /* as in runtime/scheduler.h */
    double seconds;  /* of timed rounds; there are at least three */

    /* Optional, each with an entry for each device. */
    const zk_request *suggestions; /* as in runtime/scheduler.h */
    zk_sensors *const *sensors;    /* NULL for a device that has none */

    /* Optional, and asked about 50 times a second. True ends the benchmark with the rounds so far. */
    bool (*interrupted)(void *context);
    void *context;
} zk_bench_settings;

typedef struct {
    double rate;         /* operations a second, over all rounds */
    double best_seconds; /* an operation, in the fastest round */
    uint64_t operations, rounds;
    uint64_t checked;    /* results, all of them right */
    double cold_seconds; /* of a proof that starts with nothing on the device; 0 for other work */
    double spread;       /* the standard deviation of the rounds' rates, over their mean; NAN with only one */
    double watts;        /* the mean while it was timed, or NAN */
    bool suggestion_declined;

    /* What those are worked out from. */
    zk_sensors *sensors;
    double began_at, began_joules, mean_rate, squared_deviations;
} zk_bench_figures;

/* For each way of timing: marks the start of a device's first timed round... */
void zk_bench_begin(zk_bench_figures *figures, const zk_bench_settings *settings, size_t device);

/* ...and the end of each round, in which an operation took so long. Sets all but the rate and the counts of
 * operations and checks. */
void zk_bench_count_round(zk_bench_figures *figures, double seconds_each);

/* Fails: ZK_E_SYSTEM, saying that `what` needs so many bytes, unless they are free in --save's folder, or in
 *        the scratch folder if `save` is NULL. */
zk_status zk_bench_check_disk(const char *what, const char *save, uint64_t needed, zk_error *err);

typedef struct {
    zk_bench_figures devices[ZK_MAX_DEVICES]; /* in the order given */
    double rate;                              /* their sum */
    bool interrupted;                         /* the figures may then be zero, or unchecked */
    bool device_busy; /* even after a failure: work is still queued, so the devices cannot be closed */
} zk_bench_report;

/* Loads the workload, times it and unloads it.
 * Fails:  ZK_E_SETTING for a bad option, ZK_E_NOMEM if it does not fit, and ZK_E_DEVICE if any device
 *         fails or gives a wrong result. */
zk_status zk_bench(zk_bench_report *report, const zk_bench_settings *settings, zk_executor *executor,
                   zk_error *err);
