/* The parameters of the NTT's kernels in scalars.cu. */
#pragma once

#include "cuda/kernels/scalar_parameters.h"

#define ZK_NTT_LOG_TILE 9
#define ZK_NTT_THREADS (1 << ZK_NTT_LOG_TILE >> 2) /* each takes four elements through two layers */
#define ZK_NTT_RESIDENT_BLOCKS 5                   /* more would leave a thread too few registers */

/* The multiple of p that a butterfly adds to keep its difference positive, in a field of so many bits. Values
 * reach twice that, and must fit in 256 bits. */
#define ZK_NTT_LIFT(bits) ((bits) < 255 ? 2 : 1)

/* How many multiples of a factor a table keeps: see twiddle.cuh. Tables hold whole groups of entries. */
#define ZK_ROOT_MULTIPLES(bits) (2 * ZK_NTT_LIFT(bits))
#define ZK_TWIST_MULTIPLES(bits) ZK_NTT_LIFT(bits)
#define ZK_TWIDDLE_GROUP 8

#define ZK_LOG_TWIST_RUN 4 /* the most entries that one thread makes */

/* The roots of a pass's butterflies. Entry b is root^bit_reverse(b) or its negative, and bits 0 to 2 of byte
 * b of `signs` say whether entries b, 2b and 2b + 1 are the negative. */
typedef struct {
    zk_gpu_address entries, signs;
} zk_gpu_roots;

/* One block, with a thread for each of 2^log_count entries. The root's order is twice their number. */
typedef struct {
    zk_gpu_roots out;
    zk_gpu_scalar root;
    uint32_t log_count;
} zk_make_roots_parameters;

/* The factor for row r of column c is scale * by_row^r * by_column^c * by_both^(r c). It is entry
 * c * height + r, or c * height + bit_reverse(r). */
typedef struct {
    zk_gpu_address out;
    zk_gpu_scalar scale, by_row, by_column, by_both;
    uint32_t log_height, log_columns, log_run, reversed;
} zk_make_twists_parameters;

/* Where a pass's lines are. Element i of a line is at place i, and places are 2^log_stride elements apart. */
typedef struct {
    zk_gpu_view data;
    uint32_t log_stride;
    uint32_t reversed; /* element i is at place bit_reverse(i) instead */
    uint32_t mirrored; /* line j is where line bit_reverse(j) would be */
} zk_gpu_pass_side;

/* A line's factors are the table's column (column >> shift & mask), one for each place. */
typedef struct {
    zk_gpu_address entries; /* or 0, for none */
    uint32_t shift, mask;
} zk_gpu_twists;

/* Multiplies each line by the input factors, transforms it, and multiplies it by both twists. The height is 4
 * or more. A line with fewer places is repeated to fill it, and then only that many results are written. */
typedef struct {
    zk_gpu_pass_side input, output;
    uint32_t lines, log_lines; /* in the batch, where 2^32 would be 128 GiB or more; and in a vector */
    uint32_t log_height, last_place;
    uint32_t columns_reversed; /* a line's column is its number with the bits reversed */
    uint32_t is_last;          /* the results are reduced; otherwise they are below (lift + 1) p */
    zk_gpu_roots roots;
    zk_gpu_address input_factors; /* a column of twists, or 0 */
    zk_gpu_twists twists[2];
} zk_ntt_pass_parameters;
