/* Rates over the recent past, from readings of a counter that never falls. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_RATES_LONGEST_WINDOW 900
#define ZK_RATES_READINGS_PER_SECOND 2
#define ZK_RATES_HISTORY (ZK_RATES_LONGEST_WINDOW * ZK_RATES_READINGS_PER_SECOND + 2)

typedef struct {
    double time;
    uint64_t count;
} zk_reading;

typedef struct {
    zk_reading first, latest;
    zk_reading history[ZK_RATES_HISTORY]; /* a ring, thinned so that it always spans the longest window */
    uint64_t kept;                        /* readings ever put in the ring */
} zk_rates;

void zk_rates_start(zk_rates *rates, double time, uint64_t count);

/* Readings may come at any pace, in order of time. */
void zk_rates_record(zk_rates *rates, double time, uint64_t count);

/* Counts a second over the `seconds` before the latest reading, or NAN while there is less history than
 * that. Between two readings the counter is taken to rise evenly.
 * Needs:  0 < seconds <= ZK_RATES_LONGEST_WINDOW. */
double zk_rates_over(const zk_rates *rates, double seconds);

/* Counts a second since the start, or NAN if no time has passed. */
double zk_rates_overall(const zk_rates *rates);

/* Over the window or, while there is less history than that, since the start. */
double zk_rates_recent(const zk_rates *rates, double seconds);
