/* From folded scalars to lists of points, one list for each bucket. */
#pragma once

#include "cpu_fallback/msm/fold.h"
#include "cpu_fallback/msm/windows.h"

/* One task's share of the scalars. */
typedef struct {
    const zk_cpu_tier *tier;
    zk_folded scalars;
    size_t count;
    zk_windows windows;
    unsigned first_window, end_window;
    bool table;
} zk_digit_task;

/* The tags of bucket b are tags[bounds[b]] .. tags[bounds[b + 1] - 1]. */
typedef struct {
    uint32_t *tags, *bounds;
    size_t buckets;
} zk_bucket_lists;

/* Sorts the task's digits by bucket, and drops the zeros. Each window has its own buckets, in turn, or
 * with a table all share those of the first. Magnitude m goes in bucket m, but the largest in bucket 0.
 * `work` has room for every digit and one more, the tags for every digit and ZK_REFS_AHEAD more, and the
 * bounds for the buckets and 3 more. */
void zk_sort_digits(zk_bucket_lists *out, uint32_t *work, const zk_digit_task *task);

/* Keeps the tags that name one of the ranges that share a sort, as refs among that range's own bases, whose
 * first is number `first_base` in the tags. Needs the same room. */
void zk_pick_range(zk_bucket_lists *out, uint32_t *work, const zk_bucket_lists *sorted, unsigned range,
                   uint32_t first_base);
