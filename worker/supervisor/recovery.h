/* Decides what follows from a device's fault: when the worker restarts, and who stays out. It logs each
 * decision, and writes it into the tally's rows. docs/rig.md gives the rules. */
#pragma once

#include "worker/status/tally.h"

typedef struct {
    unsigned strikes; /* faults with less than an hour between them */
    double struck_at;
    bool has_failed; /* under the present worker */
    bool is_out;
    char why_out[ZK_REASON_BYTES];
} zk_fault_record;

/* All zero at the start, and again when the choice of devices may have changed. */
typedef struct {
    zk_fault_record records[ZK_MAX_DEVICES]; /* by number */
    double restart_at;                       /* a zk_now(), or 0 if the worker need not restart */

    unsigned joint_failures; /* workers in a row under which all cards failed together */
    double joint_failure_at;
    zk_fault_record *suspect; /* left out to see whether it is the cause of those */
} zk_recovery;

/* To be called after each change of the tally. */
void zk_recovery_review(zk_recovery *recovery, zk_tally *tally, const zk_settings *settings, double now);

/* The next two fill in a roster, but not its time. They leave it alone if no worker has listed its devices.
 */

/* Every device, also those that are out. */
void zk_recovery_list_all(zk_roster *out, const zk_tally *tally);

/* The worker has ended. Gives the devices for the next one.
 * Fails:  ZK_E_DEVICE, with a reason, if none is left. */
zk_status zk_recovery_conclude(zk_roster *out, zk_recovery *recovery, zk_tally *tally, double now,
                               zk_error *err);

/* The pause before the nth restart in a row, from 1. */
double zk_restart_pause(const zk_settings *settings, unsigned nth);

/* Faults that are further apart than this are not counted together. */
#define ZK_FAULT_WINDOW_SECONDS 3600
