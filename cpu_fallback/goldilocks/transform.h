/* The transform's inner loops (see kernels.h), for the including tier. */
#pragma once

#include "cpu_fallback/goldilocks/factors.h"

/* Small transforms of reduced words, from natural order to bit-reversed. The root of order 8 is -2^24, its
 * square is -2^-48 and its cube is 2^-24. */

ZK_INLINE void transform_2(lanes *x)
{
    const lanes sum = add(x[0], x[1]);
    x[1] = subtract(x[0], x[1]);
    x[0] = sum;
}

ZK_INLINE void transform_4(lanes *x)
{
    const lanes even = subtract(x[0], x[2]), odd = divide_by_2_48(subtract(x[3], x[1]));
    x[0] = add(x[0], x[2]);
    x[1] = add(x[1], x[3]);
    x[2] = even;
    x[3] = odd;
    transform_2(x);
    transform_2(x + 2);
}

ZK_INLINE void transform_8(lanes *x)
{
    const lanes differences[4] = {subtract(x[0], x[4]), times_2_24(subtract(x[5], x[1])),
                                  divide_by_2_48(subtract(x[6], x[2])),
                                  divide_by_power_of_2(subtract(x[3], x[7]), 24)};
    ZK_UNROLL
    for (unsigned j = 0; j < 4; j++) {
        x[j] = add(x[j], x[j + 4]);
        x[j + 4] = differences[j];
    }
    transform_4(x);
    transform_4(x + 4);
}

/* Inverting the root is the same as negating the inputs' indices. */
ZK_INLINE void transform_column(lanes *x, unsigned radix, bool inverse)
{
    if (inverse) {
        ZK_UNROLL
        for (unsigned j = 1; j < radix / 2; j++) {
            const lanes held = x[j];
            x[j] = x[radix - j];
            x[radix - j] = held;
        }
    }
    if (radix == 2) transform_2(x);
    if (radix == 4) transform_4(x);
    if (radix == 8) transform_8(x);
}

/* A factor for each row, of one block in each lane. */
typedef struct {
    uint64_t word[ZK_GL_RADIX][FACTOR_WORDS][LANES];
} row_factors;

ZK_INLINE void set_factor(row_factors *factors, unsigned row, lanes twist)
{
    lanes factor[FACTOR_WORDS];
    prepare_factor(factor, twist);
    ZK_UNROLL
    for (unsigned i = 0; i < FACTOR_WORDS; i++) store(factors->word[row][i], factor[i]);
}

ZK_INLINE lanes twist_row(lanes x, const row_factors *factors, unsigned row, size_t block)
{
    lanes factor[FACTOR_WORDS];
    ZK_UNROLL
    for (unsigned i = 0; i < FACTOR_WORDS; i++) factor[i] = broadcast(factors->word[row][i][block]);
    return times_factor(x, factor);
}

/* The kind and the radix are given again, as constants, and the twist as one block of the factors. */
ZK_INLINE void step_as(const zk_gl_step *step, zk_gl_step_kind kind, unsigned radix,
                       const row_factors *factors, size_t block)
{
    const size_t stride = step->stride, columns = step->columns;
    const bool inverse = step->inverse;
    const uint64_t *in = step->in;
    uint64_t *out = step->out;
    for (size_t column = 0; column < columns; column += LANES) {
        lanes x[ZK_GL_RADIX];
        ZK_UNROLL
        for (unsigned j = 0; j < radix; j++) {
            x[j] = load(in + j * stride + column);
            if (kind == ZK_GL_STEP_PLAIN)
                x[j] = reduce(x[j]);
            else if (kind == ZK_GL_STEP_SCALED || j > 0)
                x[j] = twist_row(x[j], factors, j, block);
        }
        transform_column(x, radix, inverse);
        ZK_UNROLL
        for (unsigned j = 0; j < radix; j++) store(out + j * stride + column, x[j]);
    }
}

ZK_INLINE void first_step_as(const zk_gl_step *step, zk_gl_step_kind kind, const row_factors *factors)
{
    if (step->log_radix == 0) step_as(step, kind, 1, factors, 0);
    if (step->log_radix == 1) step_as(step, kind, 2, factors, 0);
    if (step->log_radix == 2) step_as(step, kind, 4, factors, 0);
    if (step->log_radix == 3) step_as(step, kind, 8, factors, 0);
}

static void take_step(const zk_gl_step *step)
{
    row_factors factors;
    for (unsigned j = 0; j < ZK_GL_RADIX; j++) set_factor(&factors, j, broadcast(step->twist.row[j]));
    if (step->kind == ZK_GL_STEP_PLAIN) first_step_as(step, ZK_GL_STEP_PLAIN, &factors);
    if (step->kind == ZK_GL_STEP_SCALED) first_step_as(step, ZK_GL_STEP_SCALED, &factors);
    if (step->kind == ZK_GL_STEP_LATER) step_as(step, ZK_GL_STEP_LATER, ZK_GL_RADIX, &factors, 0);
}

/* Chunks
 *
 * A block's twist is that of its step's first block, times a constant. The last step uses each twist once, so
 * that product would double its multiplies. But its rows are a word's place among eight, which no earlier
 * step changes: the chunk's first step applies that part of the twist, along with its own. */

static void first_step_of_chunk(const zk_gl_chunk *chunk)
{
    const size_t stride = (size_t)1 << ZK_GL_LOG_RADIX * (chunk->steps - 1);
    const bool inverse = chunk->inverse;
    uint64_t *data = chunk->data;
    for (size_t place = 0; place < ZK_GL_RADIX; place += LANES) {
        const lanes last_twists = load(&chunk->twists[chunk->steps - 1].row[place]);
        lanes factors[ZK_GL_RADIX][FACTOR_WORDS];
        for (unsigned j = 0; j < ZK_GL_RADIX; j++)
            prepare_factor(factors[j], twist_by(last_twists, broadcast(chunk->twists[0].row[j])));
        for (size_t column = place; column < stride; column += ZK_GL_RADIX) {
            lanes x[ZK_GL_RADIX];
            ZK_UNROLL
            for (unsigned j = 0; j < ZK_GL_RADIX; j++)
                x[j] = times_factor(load(data + j * stride + column), factors[j]);
            transform_column(x, ZK_GL_RADIX, inverse);
            ZK_UNROLL
            for (unsigned j = 0; j < ZK_GL_RADIX; j++) store(data + j * stride + column, x[j]);
        }
    }
}

/* The constants for row j of LANES blocks, from `block` on. */
ZK_INLINE lanes block_ratios(const zk_gl_chunk *chunk, size_t block, unsigned j)
{
    return load(&chunk->ratios[block / ZK_GL_RADIX].row[j - 1][block % ZK_GL_RADIX]);
}

/* A step whose rows fill the lanes. */
ZK_INLINE void step_across_columns(const zk_gl_chunk *chunk, unsigned number, size_t stride)
{
    zk_gl_step step = {.inverse = chunk->inverse, .stride = stride, .columns = stride};
    for (size_t first = 0; first < (size_t)1 << ZK_GL_LOG_RADIX * number; first += LANES) {
        row_factors factors;
        ZK_UNROLL
        for (unsigned j = 1; j < ZK_GL_RADIX; j++)
            set_factor(&factors, j,
                       twist_by(block_ratios(chunk, first, j), broadcast(chunk->twists[number].row[j])));
        for (size_t lane = 0; lane < LANES; lane++) {
            step.in = step.out = chunk->data + (first + lane) * ZK_GL_RADIX * stride;
            step_as(&step, ZK_GL_STEP_LATER, ZK_GL_RADIX, &factors, lane);
        }
    }
}

/* The last step, whose rows are single words: each lane takes a block. */
static void step_across_blocks(const zk_gl_chunk *given)
{
    const zk_gl_chunk chunk = *given;
    const size_t blocks = (size_t)1 << ZK_GL_LOG_RADIX * (chunk.steps - 1);
    for (size_t first = 0; first < blocks; first += LANES) {
        uint64_t *words = chunk.data + first * ZK_GL_RADIX;
        lanes x[ZK_GL_RADIX];
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_GL_RADIX; j++)
            x[j] = load(words + j % LANES * ZK_GL_RADIX + j - j % LANES);
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_GL_RADIX; j += LANES) transpose(x + j);
        ZK_UNROLL
        for (unsigned j = 1; j < ZK_GL_RADIX; j++) x[j] = twist_by(x[j], block_ratios(&chunk, first, j));
        transform_column(x, ZK_GL_RADIX, chunk.inverse);
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_GL_RADIX; j += LANES) transpose(x + j);
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_GL_RADIX; j++)
            store(words + j % LANES * ZK_GL_RADIX + j - j % LANES, x[j]);
    }
}

/* The strides are constants, so that the loop over a narrow block's columns unrolls. */
static void finish_chunk(const zk_gl_chunk *chunk)
{
    _Static_assert(ZK_GL_CHUNK_STEPS == 4, "these are all the steps");
    first_step_of_chunk(chunk);
    if (chunk->steps > 3) step_across_columns(chunk, 1, (size_t)ZK_GL_RADIX * ZK_GL_RADIX);
    if (chunk->steps > 2) step_across_columns(chunk, chunk->steps - 2, ZK_GL_RADIX);
    step_across_blocks(chunk);
}

/* Bit reversal. Rows that are a large power of 2 apart share a set of the cache, so each is visited once. */

enum { WORDS_A_LINE = 8 };

typedef struct {
    _Alignas(64) uint64_t word[ZK_GL_SQUARE_SIDE][ZK_GL_SQUARE_SIDE];
} square;

ZK_INLINE size_t reversed_row(size_t row)
{
    return zk_reverse_bits(row, zk_bit_length(ZK_GL_SQUARE_SIDE - 1));
}

static void read_transposed(square *to, const uint64_t *from, size_t stride)
{
    for (size_t row = 0; row < ZK_GL_SQUARE_SIDE; row += LANES) {
        const uint64_t *first = from + reversed_row(row) * stride;
        for (size_t column = 0; column < ZK_GL_SQUARE_SIDE; column += LANES) {
            lanes x[LANES];
            ZK_UNROLL
            for (size_t i = 0; i < LANES; i++) x[i] = load(first + reversed_row(i) * stride + column);
            transpose(x);
            ZK_UNROLL
            for (size_t i = 0; i < LANES; i++) store(&to->word[column + i][row], x[i]);
        }
    }
}

static void write_rows(uint64_t *to, const uint64_t *next, size_t stride, const square *from)
{
    for (size_t row = 0; row < ZK_GL_SQUARE_SIDE; row++) {
        ZK_UNROLL
        for (size_t column = 0; column < ZK_GL_SQUARE_SIDE; column += LANES) {
            if (column % WORDS_A_LINE == 0) __builtin_prefetch(next + row * stride + column, 0, 2);
            store(to + reversed_row(row) * stride + column, load(&from->word[row][column]));
        }
    }
}

static void swap_squares(zk_gl_squares now, zk_gl_squares next, size_t stride)
{
    square held[2];
    read_transposed(&held[0], now.first, stride);
    read_transposed(&held[1], now.second, stride);
    write_rows(now.second, next.first, stride, &held[0]);
    write_rows(now.first, next.second, stride, &held[1]);
}
