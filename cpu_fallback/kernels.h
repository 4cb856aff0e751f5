/* What a tier supplies: a few single-threaded inner loops for each field and group. Everything above
 * them (planning, sorting, threads) is written once and compiled once.
 *
 * The loops themselves are also written once, in lanes/, over the field interface of lanes/field.h. A
 * tier is that interface for one instruction set. */
#pragma once

#include "core/algebra/catalog.h"
#include "core/row_program.h"
#include "cpu_fallback/cpu.h"
#include "cpu_fallback/goldilocks/kernels.h"

#define ZK_MAX_LANES 8
#define ZK_CACHE_LINE 64

/* Scalar fields */

#define ZK_MAX_LOG_TILE_HEIGHT 11 /* for the cache, and for the headroom that lazy values have to grow */

/* How values enter or leave a tile. */
typedef struct {
    bool reversed; /* index i of a line is stored at place bit_reverse(i) */
    bool ramped;   /* index i of line l is multiplied by first[l] * ratio[l]^i */
    zk_scalar first[ZK_MAX_LANES], ratio[ZK_MAX_LANES];
    const void *factors; /* if set, on a side that is neither of those: index i is multiplied by twiddle i */
} zk_tile_side;

/* One small transform in each lane, in place. Spare lanes repeat another lane's line and ramps. */
typedef struct {
    zk_scalar *line[ZK_MAX_LANES];
    size_t stride; /* between a line's places, in elements */
    unsigned log_height;
    const void *twiddles; /* entry b is the tile's root to the power bit_reverse(b, log_height - 1) */
    zk_tile_side input, output;
    bool has_next_pass; /* which takes results below 1.9p, so they need not be reduced */
    size_t next_tile;   /* elements from each line to the one that follows it, to prefetch; 0 for none */
} zk_tile;

/* One run of elements in each lane, and a value that passes along it. */
typedef struct {
    const zk_scalar *in[ZK_MAX_LANES];
    zk_scalar *out[ZK_MAX_LANES]; /* all NULL if only the last value is wanted */
    zk_scalar value[ZK_MAX_LANES];
} zk_runs;

/* A ZK_OP_PROGRAM that is in bounds. It runs on a block of rows at a time, so a register holds a block. */
typedef struct {
    zk_scalar *columns;
    const zk_row_step *steps;
    size_t step_count;
    const zk_row_cell *cells;
    const zk_row_cell *prefetches; /* for each load or store in turn, a block that will be needed soon */
    const zk_scalar *constants;
    const void *twiddles; /* of the constants */
} zk_block_program;

typedef struct {
    size_t lanes;
    size_t tile_row_bytes, twiddle_bytes;
    size_t block_rows, register_bytes;

    void (*multiply)(zk_scalar *out, const zk_scalar *a, const zk_scalar *b, size_t count);
    void (*to_integers)(zk_scalar *out, const zk_scalar *in, size_t count);
    /* Of any 256-bit integers. out may be the same as in. */
    void (*from_integers)(zk_scalar *out, const zk_scalar *in, size_t count);
    /* With one inversion, and 0 for 0. Needs count > 0. */
    void (*invert_all)(zk_scalar *out, const zk_scalar *in, size_t count);
    /* Elements first .. first + count - 1 of a ZK_OP_HASH. */
    void (*hash)(zk_scalar *out, const uint8_t *seed, uint64_t first, size_t count);
    /* For i from length - 1 down to 0: out[i] = value, then value = value * point + in[i]. */
    void (*horner)(zk_runs *runs, size_t length, zk_scalar point);
    /* For i from 0 to length - 1: out[i] = value, then value = value * in[i]. */
    void (*running_products)(zk_runs *runs, size_t length);
    /* `registers` is aligned to a cache line. */
    void (*run_program)(const zk_block_program *program, void *registers, uint32_t first_row, size_t rows);
    void (*make_twiddles)(void *out, const zk_scalar *in, size_t count);
    /* `rows` has room for 2^log_height tile rows, aligned to a cache line. */
    void (*transform_tile)(const zk_tile *tile, void *rows);
} zk_field_kernels;

/* Groups
 *
 * All point arithmetic goes through a bank: up to `capacity` running affine sums, which advance together
 * and so share one inversion a step. A step costs 6 multiplies a sum, or 7 to double it. It is right for
 * any points of the curve: equal, opposite or at infinity.
 *
 * Banks read and write native points. These have the size and the infinity of packed ones, but their
 * coordinates are in the tier's own Montgomery form and not fully reduced. */

/* The address of a native point, plus 1 if the point is to be subtracted. */
typedef const char *zk_addend;

typedef struct {
    const zk_addend *addend;
    size_t count;
} zk_addends;

typedef struct {
    size_t capacity, bank_bytes; /* a bank is aligned to a cache line */

    /* Sets the first `count` sums to infinity. Later calls may name fewer sums, but not more. */
    void (*clear)(void *bank, size_t count);
    /* Adds addend i to sum i, and meanwhile prefetches those of the next call, which are no more. */
    void (*add)(void *bank, zk_addends now, zk_addends next);
    /* Doubles every sum that was cleared. */
    void (*twice)(void *bank, size_t count);
    void (*store)(void *const *to, const void *bank, size_t count);

    /* These work on consecutive points, and out may be the same as in. */
    void (*to_native)(void *out, const void *in, size_t count);
    void (*to_packed)(void *out, const void *in, size_t count);
    void (*multiply_x)(void *out, const void *in, size_t count, const uint64_t *factor); /* native points */
} zk_group_kernels;

/* Infinity, in any group and form. */
extern const zk_any_point zk_no_point;

/* Digits */

/* One window of many scalars, with the bit below it, and its buckets among those of its task. */
typedef struct {
    const uint32_t *low, *high; /* 32 bits of each scalar, and the 32 above them */
    unsigned shift, width;
    uint32_t first_bucket, buckets, bucket_of_zeros;
} zk_window_bits;

struct zk_cpu_tier {
    const char *name;
    /* Gives each scalar's key: twice its digit's bucket, plus 1 if the digit is negative. */
    void (*make_keys)(uint32_t *keys, const zk_window_bits *window, size_t count);
    const zk_field_kernels *field[ZK_FIELD_IDS];
    const zk_group_kernels *group[ZK_GROUP_IDS];
    const zk_gl_kernels *goldilocks;
    const zk_line_evaluator *line_evaluator[ZK_FIELD_IDS]; /* NULL if it has none with several lanes */
};

extern const zk_cpu_tier zk_tier_ifma, zk_tier_adx, zk_tier_portable;
