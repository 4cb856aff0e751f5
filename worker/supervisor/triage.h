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
} zk_case;

/* All zero at the start, and again when the choice of devices may have changed. */
typedef struct {
    zk_case cases[ZK_MAX_DEVICES]; /* by number */
    double restart_at;             /* a zk_now(), or 0 if the worker need not restart */

    unsigned wipeouts; /* workers in a row under which all cards failed together */
    double wiped_out_at;
    zk_case *suspect; /* left out to see whether it is the cause of those */
} zk_triage;

/* To be called after each change of the tally. */
void zk_triage_review(zk_triage *triage, zk_tally *tally, const zk_settings *settings, double now);

/* The next two fill in a roster, but not its time. They leave it alone if no worker has listed its devices.
 */

/* Every device, also those that are out. */
void zk_triage_muster(zk_roster *out, const zk_tally *tally);

/* The worker has ended. Gives the devices for the next one.
 * Fails:  ZK_E_DEVICE, with a reason, if none is left. */
zk_status zk_triage_conclude(zk_roster *out, zk_triage *triage, zk_tally *tally, double now, zk_error *err);

/* The pause before the nth restart in a row, from 1. */
double zk_restart_pause(const zk_settings *settings, unsigned nth);

#define ZK_FORGIVING_SECONDS 3600
