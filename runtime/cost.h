/* Roughly how long a piece of work takes on a device, from the host's memory and back to it. It is only for
 * choosing between devices, and for cutting work. */
#pragma once

#include "runtime/executor.h"

typedef struct {
    double multiplies;   /* in BN254's fields, or as many as take the same time */
    double bus_bytes;    /* both ways together, on a card */
    double card_latency; /* the seconds that a card takes however little the work is */
} zk_cost;

/* A link that is not known is taken to keep up with the host's copies. */
double zk_cost_seconds(zk_cost cost, const zk_device *device, const zk_threads *threads);

/* Transforms of so many 32-byte elements in all, which go to a card and back. */
zk_cost zk_cost_of_ntts(uint64_t elements, unsigned log_n);

/* Its scalars cross the bus, and its points too unless they are resident. */
zk_cost zk_cost_of_msm(zk_group_id group, uint64_t count, bool is_resident);
