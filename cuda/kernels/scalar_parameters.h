/* The parameters of the kernels in scalars.cu, but for an MSM's, the NTT's and those over columns. */
#pragma once

#include "cuda/kernels/address.h"

#define ZK_SCALAR_THREADS 256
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
