/* The parameters of an MSM's kernels, but for the sort's, in the order in which they are launched.
 * Positions, buckets and refs are below 2^31: the host takes a larger batch in parts. */
#pragma once

#include "cuda/kernels/scalar_parameters.h"

#define ZK_SCAN_STEP (4 * ZK_SCALAR_THREADS) /* counts that a block scans at once */
#define ZK_POINT_THREADS 128
#define ZK_LEAST_RUN 16 /* refs for one thread to add, so that its head is worth merging */
#define ZK_MOST_MERGE_FAN 1024
#define ZK_TEAM_LANES 4
#define ZK_MOST_TEAM_ADDITIONS \
    (2 * ZK_POINT_THREADS / ZK_TEAM_LANES) /* at once in a block: two for each team */

/* A scalar s is folded to s or s - r, whichever is smaller, and cut into signed digits. The first
 * wide_count windows have one bit more than the rest. */
typedef struct {
    uint32_t count, narrow_bits, wide_count;
} zk_gpu_windows;

/* A base's row holds it times 2^offset, for the offset of each window. Each thread takes `run` bases. */
typedef struct {
    zk_gpu_address points, bases;
    zk_gpu_address multiples, products; /* scratch: a sum and a field element, for each entry of a row */
    uint32_t count, run;
    zk_gpu_windows row; /* without a table, a count of 1 */
} zk_prepare_bases_parameters;

/* Sets a bit for each of the scalars: whether it is one of first .. first + count - 1 and its base, counted
 * from `first`, is finite. */
typedef struct {
    zk_gpu_view bases; /* each is a vector that starts with its point */
    zk_gpu_address wanted;
    uint32_t scalars, first, count, point_bytes;
} zk_mark_bases_parameters;

/* Each block takes `span` of the counts. */
typedef struct {
    zk_gpu_address counts, totals;
    uint32_t count, span;
} zk_total_counts_parameters, zk_scan_counts_parameters;

/* Refs in the order of their buckets, and the position at which each bucket ends. */
typedef struct {
    zk_gpu_address refs, ends;
} zk_gpu_sorted;

/* A word of marks and a count stand for 32 positions. They start as zeros, and go one past the last ref. */
typedef struct {
    zk_gpu_sorted all, kept;
    zk_gpu_address wanted, marks, counts;
    uint32_t buckets, refs_a_base;
} zk_mark_refs_parameters, zk_keep_refs_parameters;

/* The part of a bucket that a thread summed, when the bucket began in an earlier thread's run. */
typedef struct {
    zk_gpu_address sums, buckets;
    uint32_t count;
} zk_gpu_heads;

typedef struct {
    zk_gpu_address points, sums;
    zk_gpu_sorted sorted;
    uint32_t buckets;
    zk_gpu_heads heads; /* one for each thread */
} zk_accumulate_parameters, zk_warp_accumulate_parameters, zk_mend_runs_parameters;

typedef struct {
    zk_accumulate_parameters filled;
    zk_gpu_address digest; /* a word to add to */
} zk_digest_sums_parameters;

/* A block takes `fan` heads in, and gives one out. */
typedef struct {
    zk_gpu_address sums;
    zk_gpu_heads in, out;
    uint32_t fan;
} zk_merge_heads_parameters;

/* A block takes 2^log_block buckets. At level l it joins their nodes of 2^l buckets in pairs. */
typedef struct {
    zk_gpu_address sums, ends;
    uint32_t buckets, log_block, first_level, end_level;
} zk_reduce_buckets_parameters;

/* Gives a total for each set. */
typedef struct {
    zk_gpu_address sums, ends, totals;
    uint32_t sets, log_buckets;
} zk_sum_planes_parameters;

/* From the totals of its windows to `parts` points a vector. Point i has a weight of
 * 2^(i * part_bits). */
typedef struct {
    zk_gpu_address totals;
    zk_gpu_view out;
    uint32_t batch, parts, part_bits;
    zk_gpu_windows windows;
} zk_join_windows_parameters;
