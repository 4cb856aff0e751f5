/* How an MSM cuts its scalars on a GPU. */
#pragma once

#include "core/backend.h"
#include "cuda/kernels/msm_parameters.h"

/* The windows that take about the fewest multiplies for `count` of the bases. Those of a table are fixed by
 * its shape. */
zk_gpu_windows zk_gpu_windows_for(const zk_bases_shape *shape, uint64_t count);

/* Every set of buckets is as large as the widest window needs. */
static inline unsigned zk_gpu_log_buckets(zk_gpu_windows windows)
{
    return windows.narrow_bits + (windows.wide_count > 0) - 1;
}

/* What one base takes up, with its multiples. */
uint64_t zk_gpu_base_bytes(const zk_bases_shape *shape);
