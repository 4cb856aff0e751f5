/* Sums many lists of points at once. Filling buckets and reducing them are both this one operation. */
#pragma once

#include "cpu_fallback/operations.h"

/* Twice the index of a point in an array, plus 1 if it is to be subtracted. */
typedef uint32_t zk_point_ref;

#define ZK_REFS_AHEAD 8

/* Segment s is refs[bounds[s]] .. refs[bounds[s + 1] - 1]. bounds[0] is 0. There is room for ZK_REFS_AHEAD
 * refs after the last. */
typedef struct {
    const void *points; /* native */
    const zk_point_ref *refs;
    const uint32_t *bounds;
    size_t count;
} zk_segments;

typedef struct zk_piece zk_piece;

/* One thread's working memory. */
typedef struct {
    const zk_group_kernels *kernels;
    size_t point_bytes;
    void *bank;
    zk_piece *pieces;
    zk_point_ref *fetched; /* of the pieces in the bank, like `to` and the two rounds of addends */
    void **to;
    zk_addend *addends[2];
    zk_point_ref *in_order; /* refs to points 0, 1, 2... */
    struct zk_partial_sums {
        char *points;
        uint32_t *bounds;
        void **to;
    } partial[2];
} zk_summer;

/* Takes the memory for up to that many segments and refs. */
zk_summer zk_summer_take(zk_arena *arena, const zk_group_kernels *kernels, size_t point_bytes,
                         size_t segments, size_t refs);

/* Writes each segment's sum to the native points `sums`. However skewed the lengths, the bank stays
 * well filled, and each ref but a segment's first costs one addition. */
void zk_sum_segments(const zk_summer *summer, void *sums, zk_segments segments);
