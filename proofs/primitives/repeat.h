/* How a benchmark fills a step with one operation: `width` vectors to a call, and as many calls as fit. The
 * CPU takes one vector at a time on one stream, so that its figure is one operation's latency. */
#pragma once

#include "runtime/pacer.h"
#include "runtime/workload.h"

/* Sets the plan's streams and batch, for a device that may take up to `most_width` vectors at once. */
void zk_repeat_plan(zk_plan *plan, const zk_device *device, const zk_request *request, uint64_t most_width);

/* The vectors of one call under that plan. */
uint64_t zk_repeat_width(const zk_plan *plan, const zk_device *device, uint64_t most_width);

/* Sizes the steps of all of a device's streams. */
typedef struct {
    zk_plan plan;
    uint64_t width;
    pthread_mutex_t lock;
    zk_pacer pacer;
} zk_repeater;

void zk_repeater_init(zk_repeater *repeater, const zk_plan *plan, uint64_t width);
void zk_repeater_destroy(zk_repeater *repeater);

/* The operations for a stream's next step. */
uint64_t zk_repeater_next(zk_repeater *repeater);
void zk_repeater_record(zk_repeater *repeater, uint64_t count, double seconds);
