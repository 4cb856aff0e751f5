/* The parameters of the kernels in goldilocks.cu. */
#pragma once

#include "core/hash/poseidon2_parameters.h"
#include "cuda/kernels/address.h"

#define ZK_GL_THREADS 256
#define ZK_GL_LOG_RADIX 3
#define ZK_GL_LOG_TILE 12
#define ZK_GL_LOG_SQUARE_SIDE 5
#define ZK_GL_MAX_DEPTHS 25

/* A step on 2^d blocks twists row j of block b by the power j of entry 2^d + b, which is shifts[d] times
 * factors[i] for each bit i that is set in b. */
typedef struct {
    zk_gpu_address out;
    uint32_t depths;
    uint64_t shifts[ZK_GL_MAX_DEPTHS], factors[ZK_GL_MAX_DEPTHS];
} zk_make_ratios_parameters;

/* Some steps of a transform, over the bits of an index from log_stride up to log_stride + log_height. A tile
 * is 2^log_width columns of that height or, where log_stride is 0, consecutive words of the batch. */
typedef struct {
    zk_gpu_view out, in;
    uint64_t words; /* in the batch */
    uint32_t log_n, log_stride, log_height, log_width;
    uint32_t inverse;
    uint64_t scale;
    zk_gpu_address ratios;
} zk_transform_parameters;

typedef struct {
    zk_gpu_view data;
    uint32_t log_n, log_side;
} zk_swap_squares_parameters;

typedef struct {
    zk_gpu_address sponges, columns[ZK_POSEIDON2_RATE];
    uint64_t rows;
    uint32_t column_count, is_first, is_last;
} zk_absorb_parameters;

typedef struct {
    zk_gpu_view parents, children;
    uint64_t count;
    uint32_t blocks_a_vector;
} zk_join_parameters;
