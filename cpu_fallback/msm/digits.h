/* From scalars to lists of points, one list for each bucket. */
#pragma once

#include "cpu_fallback/msm/segments.h"
#include "cpu_fallback/msm/windows.h"

#define ZK_SCALAR_PLANES 8

/* Folded scalars, with 32 bits of each in each plane, so that a window reads only two planes. Bit 0 is
 * zero, the magnitude follows, and the last bit is the sign. */
typedef struct {
    uint32_t *words;
    size_t plane_stride;
} zk_folded;

/* Folds `count` packed scalars into the first places of `out`. */
void zk_fold_scalars(zk_folded out, const zk_scalar *scalars, size_t count, const zk_field_kernels *kernels,
                     const zk_modulus *field);

/* One task's share of the scalars. */
typedef struct {
    zk_folded scalars;
    size_t count;
    zk_windows windows;
    unsigned first_window, end_window;
    bool table;
} zk_digit_task;

/* Sorts the task's digits by bucket, and drops the zeros. Each window has its own buckets, in turn, or
 * with a table all share those of the first. Magnitude m goes in bucket m, but the largest in bucket 0.
 * keys and refs have room for every digit, and bounds for the buckets and 3 more. Gives the buckets. */
size_t zk_sort_digits(zk_point_ref *refs, uint32_t *bounds, uint32_t *keys, const zk_digit_task *task);
