/* The parameters of the two-level sort that puts an MSM's digits in the order of their buckets.
 *
 * A bin is a power of two of consecutive buckets, few enough that one block can sort their digits.
 *   1. A block sorts one tile of digits by bin, writes it out in one piece, and notes where each bin ends.
 *   2. A block gathers one bin's run from every tile, sorts it by bucket, and writes it out in one piece.
 * Both sort in shared memory, so there is no counting pass, no global scan and no scattered write. A bin that
 * is too large for step 2 is cut into slices, which two more kernels count and place. Zero digits are
 * dropped.
 */
#pragma once

#include "cuda/kernels/msm_parameters.h"

#define ZK_SORT_THREADS 512 /* a tile of all the windows may have fewer */
#define ZK_SORT_BLOCKS 2    /* that a multiprocessor has the registers for */

/* A thread keeps its digits in registers: those of a bin, of one to three scalars, or of a cut tile. */
#define ZK_SORT_ITEMS 40
#define ZK_MOST_WINDOWS 43
#define ZK_MOST_THREAD_SCALARS 3
#define ZK_CUT_TILE_ITEMS 32

#define ZK_MOST_BIN_DIGITS (ZK_SORT_THREADS * ZK_SORT_ITEMS)
#define ZK_RUN_MAP_BYTES (ZK_MOST_BIN_DIGITS / 4)

#define ZK_ENDS_A_SECTOR 16 /* of runs in a tile, 16 bits each */

/* Step 1 counts a digit at a shared counter, whose number it keeps from this bit up. */
#define ZK_COUNTER_SHIFT 19

/* The bucket b of this window becomes the digit first + 4 b + (b >> log_bin_buckets) lift. */
typedef struct __attribute__((aligned(16))) {
    uint32_t mask, log_bin_buckets, lift, first;
} zk_window_cut;

/* A group is the tiles that feed the same bins: a vector's, or if `by_window` one window's of a vector. The
 * offsets are of bytes in shared memory. */
typedef struct {
    uint32_t by_window, groups, tiles;                  /* the last of one group */
    uint32_t tile_scalars, tile_entries, group_entries; /* the last two are strides */
    uint32_t tile_refs;                                 /* from a tile's first ref to the next one's */
    uint32_t log_copies, counters, tile_stage;          /* step 1 has several counters for each bin */

    /* Even bins are all of one size, whatever windows they cover. Otherwise each window has 2^log_bins, which
     * cover the buckets that it uses, and the top one has twice as many. */
    uint32_t has_even_bins, log_bins;
    uint32_t bins, group_bins, vector_buckets; /* the first and the last of one vector */
    uint32_t span, capacity;                   /* the most tiles and digits that a block of step 2 takes */
    uint32_t runs, bin_stage;

    uint32_t bias[8]; /* 2^(bits - 1) - 1 in each window */
    zk_window_cut cuts[ZK_MOST_WINDOWS];
} zk_sort_shape;

/* Starts as zeros. Digits are summed for each group and for each fan of groups, so that one block can add up
 * all those before any group. */
typedef struct {
    uint32_t slices, of_fans[ZK_SORT_THREADS]; /* and then a word for each group */
} zk_sort_totals;

#define ZK_MOST_SORT_GROUPS (ZK_SORT_THREADS * ZK_SORT_THREADS)

typedef struct {
    uint32_t start, uncounted; /* in the refs; digits */
} zk_sliced_bin;

/* The bin's digits in one span of tiles, from `first` on. */
typedef struct {
    uint32_t bin, first_tile, first;
} zk_bin_slice;

/* Each vector has a set of 2^log_buckets buckets for each window, or with a table one for them all. The
 * digit d goes in bucket |d| - 1 of its set, as a ref: twice the point's index, plus 1 to subtract. */
typedef struct {
    zk_gpu_view scalars;
    zk_gpu_address wanted; /* 0 for all */
    zk_gpu_sorted sorted;
    zk_gpu_address entries, tile_ends, totals, sliced_bins, slices; /* scratch */
    uint32_t count, batch;
    zk_gpu_windows windows;
    uint32_t log_buckets, table, integers;
    zk_sort_shape shape;
} zk_sort_parameters;

typedef zk_sort_parameters zk_sort_tiles_1_parameters, zk_sort_tiles_2_parameters, zk_sort_tiles_3_parameters,
    zk_cut_digits_parameters, zk_sort_cut_tiles_parameters, zk_sort_bins_parameters,
    zk_count_slices_parameters, zk_place_slices_parameters;
