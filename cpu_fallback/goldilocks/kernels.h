/* What a tier supplies for Goldilocks: single-threaded inner loops, written once over lanes.h.
 *
 * The transform takes remainders. A block of m coefficients is a polynomial to be evaluated on a coset c<w>
 * of m points. A step of radix r cuts it into r rows, twists row j by (c^(m/r))^j, and transforms each
 * column, which leaves in every row the block for a coset of m/r points. The roots of order 8 are powers of
 * 2, so only the twist multiplies; and a shift costs nothing, as it is just the first coset. */
#pragma once

#include "core/algebra/goldilocks.h"
#include "core/hash/poseidon2_parameters.h"

#define ZK_GL_LOG_RADIX 3
#define ZK_GL_RADIX (1 << ZK_GL_LOG_RADIX)
#define ZK_GL_CHUNK_STEPS 4 /* a chunk fits the first-level cache */
#define ZK_GL_CHUNK_GROUPS (1 << ZK_GL_LOG_RADIX * (ZK_GL_CHUNK_STEPS - 2))
#define ZK_GL_SQUARE_SIDE 32
#define ZK_GL_STATES 32

/* The factor for each row, times 2^64: kernels multiply by Montgomery's method. */
typedef struct {
    uint64_t row[ZK_GL_RADIX];
} zk_gl_twist;

/* The factors for rows 1 and up of eight consecutive blocks, in the same form. */
typedef struct {
    _Alignas(64) uint64_t row[ZK_GL_RADIX - 1][ZK_GL_RADIX];
} zk_gl_twist_group;

typedef enum {
    ZK_GL_STEP_PLAIN,  /* takes any words, and does not twist */
    ZK_GL_STEP_SCALED, /* takes any words, and twists every row */
    ZK_GL_STEP_LATER,  /* takes reduced words at the full radix, and leaves row 0 untwisted */
} zk_gl_step_kind;

/* One step on some columns of one block. out may be in. */
typedef struct {
    zk_gl_step_kind kind;
    unsigned log_radix;
    bool inverse;
    uint64_t *out;
    const uint64_t *in;
    size_t stride, columns; /* multiples of the lanes */
    zk_gl_twist twist;
} zk_gl_step;

/* All the steps that remain for a block of 8^steps reduced words, in two steps or more. */
typedef struct {
    uint64_t *data;
    unsigned steps;
    bool inverse;
    zk_gl_twist twists[ZK_GL_CHUNK_STEPS]; /* for the first block of each step... */
    const zk_gl_twist_group *ratios;       /* ...and what they are multiplied by for each block */
} zk_gl_chunk;

/* Poseidon2 states, one in each column. */
typedef struct {
    _Alignas(64) uint64_t word[ZK_POSEIDON2_WIDTH][ZK_GL_STATES];
} zk_gl_states;

typedef struct {
    uint64_t *first, *second;
} zk_gl_squares;

typedef struct {
    void (*step)(const zk_gl_step *step);
    void (*finish)(const zk_gl_chunk *chunk);
    /* Two squares, whose rows are `stride` apart, trade places: word (row, column) of each goes to
     * (bit_reverse(column), bit_reverse(row)) of the other. They may be the same one. The next two are
     * prefetched meanwhile. */
    void (*swap_squares)(zk_gl_squares now, zk_gl_squares next, size_t stride);
    /* Takes any words, and gives reduced ones. */
    void (*permute)(zk_gl_states *states);
} zk_gl_kernels;

extern const zk_gl_kernels zk_gl_avx512, zk_gl_avx2, zk_gl_portable;
