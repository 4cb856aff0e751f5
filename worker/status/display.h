/* Shows the tally to the operator: the table stays below the log on a terminal, and goes into any other
 * log with the status lines. */
#pragma once

#include "worker/status/tally.h"

/* All zero at the start. */
typedef struct {
    double logged_at, pinned_at;
    uint64_t accepted; /* as last told */
} zk_display;

/* Does what has come due. To be called whenever the tally changes, and at least once a second. */
void zk_display_update(zk_display *display, const zk_tally *tally, const zk_settings *settings);

/* Leaves the last figures in the log. */
void zk_display_end(zk_display *display, const zk_tally *tally, const zk_settings *settings);
