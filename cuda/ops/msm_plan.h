/* The stages of an MSM, and the plan that they work to. */
#pragma once

#include "cuda/kernels/msm_sort_parameters.h"
#include "cuda/launch.h"
#include "cuda/ops/windows.h"

/* Ranges that share a sort, for the vectors that go in one launch. */
typedef struct {
    const zk_msm_range *ranges[ZK_MAX_MSM_RANGES]; /* the first has all the scalars of the others */
    unsigned range_count;
    zk_field_id field;
    zk_gpu_windows windows, sets;
    unsigned log_buckets;
    uint64_t vectors;
    uint32_t digits, buckets; /* of all the vectors */
} zk_gpu_msm_plan;

/* The sort's shape, in msm_sort_shape.c */

/* For so many of the plan's vectors, which are not empty. More vectors never have more tiles or bins each. */
zk_sort_shape zk_msm_sort_shape(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan, uint64_t vectors);

/* No shape has less on this card. */
uint32_t zk_msm_least_bin_capacity(const zk_gpu_shape *card);

/* Sorting, in msm_sort.c */

typedef struct {
    zk_gpu_address wanted;
    zk_gpu_sorted all;

    /* These are dead once the digits are sorted, so they share their memory with all that follows. */
    zk_gpu_address entries, tile_ends, totals, sliced_bins, slices, end;

    zk_gpu_sorted kept; /* this and the rest only where the sort is shared */
    zk_gpu_address marks, counts, count_totals;
    uint32_t mark_words;
} zk_msm_sort;

/* Takes what must outlast the sort. The sort itself needs the scratch up to its `end`, which may be further.
 */
zk_msm_sort zk_msm_lay_out_sort(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan,
                                zk_gpu_address *scratch);

/* `scalars` starts at the first range's first. */
void zk_msm_sort_digits(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_sort *sort,
                        zk_gpu_view scalars, bool integers);

/* The digits of the range's finite bases, until the next call. Refs count from the first range's first
 * scalar. */
zk_gpu_sorted zk_msm_digits_of(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_sort *sort,
                               const zk_msm_range *range);

/* Summing, in msm_buckets.c */

/* The plan's ranges take turns with this scratch. */
typedef struct {
    zk_group_id group;
    zk_gpu_address sums, totals;
    zk_gpu_heads heads[2];
} zk_msm_buckets;

zk_msm_buckets zk_msm_lay_out_buckets(const zk_gpu_shape *card, const zk_gpu_msm_plan *plan,
                                      zk_group_id group, zk_gpu_address *scratch);

/* Gives the range's results for the batch from `first_vector` on. */
void zk_msm_sum_digits(zk_launcher *launcher, const zk_gpu_msm_plan *plan, const zk_msm_buckets *buckets,
                       const zk_msm_range *range, zk_gpu_sorted digits, uint64_t first_vector, bool in_parts);

static inline zk_gpu_view zk_msm_bases_of(const zk_msm_range *range)
{
    const uint64_t stride = zk_gpu_base_bytes(&range->bases->shape);
    return (zk_gpu_view){(uintptr_t)range->bases->storage->address + range->first_base * stride, stride};
}

/* How many of the sort's scalars come before the range's. */
static inline uint32_t zk_msm_lead_of(const zk_gpu_msm_plan *plan, const zk_msm_range *range)
{
    return (uint32_t)(range->first_scalar - plan->ranges[0]->first_scalar);
}
