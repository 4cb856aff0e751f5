/* How an MSM cuts its scalars on a GPU, and keeps its points. */
#pragma once

#include "core/backend.h"
#include "cuda/kernels/msm_parameters.h"

/* The windows that take about the least time for `count` of the bases. Those of a table are fixed by
 * its shape. */
zk_gpu_windows zk_gpu_windows_for(const zk_bases_shape *shape, uint64_t count);

/* Every set of buckets is as large as the widest window needs. */
static inline unsigned zk_gpu_log_buckets(zk_gpu_windows windows)
{
    return windows.narrow_bits + (windows.wide_count > 0) - 1;
}

/* As in kernels/group.cuh. A prepared point then has three coordinates. */
static inline bool zk_gpu_has_edwards_form(zk_group_id group)
{
    return group == ZK_GROUP_BLS377_G1;
}

static inline bool zk_gpu_is_over_extension(zk_group_id group)
{
    return group == ZK_GROUP_BN254_G2 || group == ZK_GROUP_BLS381_G2;
}

static inline size_t zk_gpu_coordinate_bytes(zk_group_id group)
{
    return zk_group_of(group)->point_bytes / 2;
}

static inline size_t zk_gpu_prepared_point_bytes(zk_group_id group)
{
    return (zk_gpu_has_edwards_form(group) ? 3 : 2) * zk_gpu_coordinate_bytes(group);
}

static inline size_t zk_gpu_sum_bytes(zk_group_id group)
{
    return 4 * zk_gpu_coordinate_bytes(group);
}

/* The windows whose multiples are kept for each base: just one without a table. */
zk_gpu_windows zk_gpu_row_of(const zk_bases_shape *shape);

/* What one base takes up, with its multiples. */
uint64_t zk_gpu_base_bytes(const zk_bases_shape *shape);
