/* The parameters of the kernels in goldilocks.cu. */
#pragma once

#include "core/hash/poseidon2_parameters.h"
#include "cuda/kernels/address.h"

#define ZK_GL_THREADS 256
#define ZK_GL_LOG_STEP 4
#define ZK_GL_STEP_WORDS (1 << ZK_GL_LOG_STEP)
#define ZK_GL_LOG_TILE (3 * ZK_GL_LOG_STEP)
#define ZK_GL_RESIDENT_BLOCKS 3 /* of a pass; more would leave a thread too few registers */
#define ZK_GL_LOG_SQUARE_SIDE 5

/* With c = shift * root^bit_reverse(b), word j of entry b is scale * c^(16 j). An entry is 16 words. */
typedef struct {
    zk_gpu_address out;
    uint64_t shift, root, scale;
    uint32_t log_blocks;
    uint32_t keeps_coset; /* word 0 is c instead */
} zk_make_powers_parameters;

/* Two or three steps of a transform: an upper one of radix 2^log_upper, which the last pass may lack; a
 * middle one, whose rows are 2^log_stride words apart; and in the last pass a lower one. */
typedef struct {
    zk_gpu_view out, in;
    uint64_t batch;
    zk_gpu_address upper, middle; /* those steps' tables; a strided pass's first is 0 if it is all ones */
    zk_gpu_address cosets;        /* one entry: the powers of the root of order 256 */
    uint32_t log_n, length;       /* a vector is padded from its length to 2^log_n, which is then 512 */
    uint32_t log_upper, log_stride;
    uint32_t inverse;
    uint32_t scales; /* word 0 of the upper table is not 1 */
} zk_gl_pass_parameters;

typedef zk_gl_pass_parameters zk_strided_pass_parameters, zk_last_pass_parameters;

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
