/* Prepared bases: native points, each followed by its multiples if there is a table (windows.h). */
#pragma once

#include "core/backend.h"

uint64_t zk_cpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape);
