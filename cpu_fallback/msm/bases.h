/* Prepared bases: native points, each followed by its multiples if there is a table, and then one flag for
 * each base. */
#pragma once

#include "cpu_fallback/operations.h"

typedef struct {
    char *points;
    bool *finite;
} zk_cpu_bases;

uint64_t zk_cpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape);

/* The bases from number `first` on. */
zk_cpu_bases zk_cpu_bases_from(const zk_bases *bases, uint64_t first);
