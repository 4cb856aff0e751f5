/* Sizes the batches of one kind of work on one device, so that a step takes about ZK_STEP_SECONDS from
 * queueing to finishing. Not safe from several threads at once. */
#pragma once

#include "core/sys/compiler.h"

/* Long enough to hide a step's overhead, and short enough that new work starts promptly. */
#define ZK_STEP_SECONDS 0.1

typedef struct {
    uint64_t granule;
    double size;
} zk_pacer;

/* Batches start at one granule, which is the least that keeps the device busy. */
zk_pacer zk_pacer_start(uint64_t granule);

/* The next batch: a multiple of the granule, unless `most` is less than one. */
uint64_t zk_pacer_next(const zk_pacer *pacer, uint64_t most);

/* Learns from a finished step. Batches at most double from one step to the next. */
void zk_pacer_record(zk_pacer *pacer, uint64_t count, double seconds);
