/* The parameters of the kernels in scalars.cu, but for an MSM's. */
#pragma once

#include "cuda/kernels/address.h"

#define ZK_SCALAR_THREADS 256
#define ZK_LOG_TILE 10 /* a transform's block holds four elements a thread */
#define ZK_MAX_LOG_POWERS 14
#define ZK_LOG_HORNER_RUN 5

typedef struct {
    zk_gpu_view out, seeds;
    uint64_t count, batch;
} zk_hash_parameters;

typedef struct {
    zk_gpu_view out, a, b;
    uint64_t count, batch;
    uint32_t multiply, subtract; /* neither, to add */
} zk_vector_parameters;

/* Horner's rule over each run of coefficients, at the vector's point squared `squarings` times. A view
 * with address 0 is absent. */
typedef struct {
    zk_gpu_view coefficients, point;
    zk_gpu_view carries;  /* the value to start each run with, but the top one; absent for zeros */
    zk_gpu_view quotient; /* the value before each coefficient is taken in, but the top one */
    zk_gpu_view values;   /* the value at the end of each run */
    uint64_t count, runs, batch;
    uint32_t squarings;
} zk_horner_parameters;

typedef struct {
    uint32_t limb[8];
} zk_gpu_scalar;

/* A zk_sparse_term. */
typedef struct {
    uint32_t vector, row, column;
    zk_gpu_scalar factor;
} zk_gpu_term;

/* Each of `inputs` has whole warps of its own. Their vectors of `out` lie `batch` apart. */
typedef struct {
    zk_gpu_view out;
    zk_gpu_view terms;    /* with stride 0, all inputs have the same */
    zk_gpu_view in;       /* absent where the terms are heads, whose factors are their values */
    zk_gpu_address heads; /* a term for each warp; 0 if an input has only one */
    uint64_t vectors, rows, columns, batch;
    uint32_t count, inputs;
} zk_sum_rows_parameters;

/* out[i] = first * base^i, where squares[b] = base^(2^b). */
typedef struct {
    zk_gpu_address out;
    uint32_t log_count;
    zk_gpu_scalar first, squares[ZK_MAX_LOG_POWERS];
} zk_make_powers_parameters;

/* base^e = high[e >> low_bits] * low[e mod 2^low_bits]. A constant factor may be folded into `high`. */
typedef struct {
    zk_gpu_address high, low;
    uint32_t low_bits;
} zk_gpu_powers;

/* The exponent of the factor for index i of a line, in a vector of n elements. */
typedef enum {
    ZK_FACTOR_NONE,
    ZK_FACTOR_TWIDDLE,        /* i * column * n / span */
    ZK_FACTOR_NATURAL_SHIFT,  /* line + i * n / height */
    ZK_FACTOR_REVERSED_SHIFT, /* bit_reverse(line) + i * n / height */
} zk_factor_kind;

/* How values enter or leave a tile. Each span of the data is a matrix of 2^log_height rows, and its columns
 * are the lines. */
typedef struct {
    zk_gpu_view data;
    uint32_t log_span;
    uint32_t reversed; /* index i of a line is stored at place bit_reverse(i) */
    uint32_t mirrored; /* line j is stored where line bit_reverse(j) would be */
    uint32_t factor;   /* a zk_factor_kind */
    zk_gpu_powers powers;
} zk_gpu_tile_side;

/* Transforms each line. */
typedef struct {
    uint64_t lines; /* in the whole batch */
    uint32_t log_n, log_height;
    zk_gpu_powers root;
    zk_gpu_tile_side input, output;
} zk_ntt_pass_parameters;
