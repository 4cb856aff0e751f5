/* The operations that go on a stream (core/backend.h). Each is a plain description: every backend
 * computes the same bytes from it.
 *
 * Buffers hold packed, reduced, little-endian elements in Montgomery form, R = 2^(64 * words), but for
 * Goldilocks. A point is affine, x then y, and all zero bytes at infinity. Counts and batches may be 0. An
 * output overlaps an input only where its operation says so. */
#pragma once

#include "core/algebra/catalog.h"
#include "core/hash/poseidon2.h"
#include "core/row_program.h"

typedef struct zk_buffer zk_buffer;
typedef struct zk_bases zk_bases;

/* A batch of vectors in a buffer: vector b starts at byte offset + b * stride. An input with stride 0 is
 * shared by the whole batch. Outside copies, both figures are multiples of ZK_VIEW_ALIGNMENT. */
typedef struct {
    zk_buffer *buffer;
    uint64_t offset, stride;
} zk_view;

#define ZK_VIEW_ALIGNMENT 16
#define ZK_SEED_BYTES 32
#define ZK_MAX_LOG_DOMAIN 27
#define ZK_MAX_MSM_RANGES 4

/* The one operation that takes host buffers on every device. One side, at least, is device memory. */
typedef struct {
    zk_view to, from;
    uint64_t bytes, batch;
} zk_copy_op;

typedef struct {
    zk_view to;
    uint64_t bytes, batch;
} zk_zero_op;

/* out[i] = BLAKE2b-512(seed || i as 4 little-endian bytes), read as a little-endian integer, mod p.
 * Each vector has its own seed. count is at most 2^32. */
typedef struct {
    zk_field_id field;
    zk_view out, seeds;
    uint64_t count, batch;
} zk_hash_op;

typedef enum { ZK_VECTOR_ADD, ZK_VECTOR_SUB, ZK_VECTOR_MUL } zk_vector_kind;

/* out[i] = a[i] op b[i]. out may be the same view as a or b. */
typedef struct {
    zk_field_id field;
    zk_vector_kind kind;
    zk_view out, a, b;
    uint64_t count, batch;
} zk_vector_op;

/* Divides a polynomial of `count` coefficients, lowest first, by (x - point), with one point for each
 * vector. The remainder is the polynomial's value there. The quotient has count - 1 coefficients; leave
 * its buffer NULL to only evaluate. */
typedef struct {
    zk_field_id field;
    zk_view quotient, remainder, polynomial, point;
    uint64_t count, batch;
} zk_divide_op;

/* The next six have no batch, so strides are ignored, and their counts are at most 2^ZK_MAX_LOG_DOMAIN. */

/* out[i] = integers[i] mod p, where each is `width` little-endian bytes: 1, 2, 4, 8, 16 or 32. At the last
 * width, out may be the same view. */
typedef struct {
    zk_field_id field;
    zk_view out, integers;
    unsigned width;
    uint64_t count;
} zk_widen_op;

/* Runs the steps for each of the rows first_row .. first_row + rows - 1, in any order. `columns` has
 * `elements` elements, and holds all the cells. A register is written before it is read, and there are at
 * most the device's `row_registers`. An element that is stored belongs to one row, which loads it only before
 * that. A program that breaks these rules or is out of bounds leaves `columns` unspecified, and touches
 * nothing else. */
typedef struct {
    zk_field_id field;
    zk_view columns, steps, cells, constants;
    uint64_t elements;
    uint32_t step_count, cell_count, constant_count, registers;
    uint32_t first_row, rows;
} zk_program_op;

static inline zk_row_limits zk_program_limits(const zk_program_op *op)
{
    return (zk_row_limits){op->elements,  op->cell_count, op->constant_count,
                           op->registers, op->first_row,  op->rows};
}

/* out[i] = 1 / in[i], or 0 if in[i] is. */
typedef struct {
    zk_field_id field;
    zk_view out, in;
    uint64_t count;
} zk_invert_op;

/* out[0] = start, and out[i + 1] = out[i] times in[i], or else plus it. So out has count + 1 elements. */
typedef struct {
    zk_field_id field;
    zk_view out, in;
    uint64_t count;
    bool is_product;
    zk_scalar start;
} zk_scan_op;

/* Looks up each of `count` inputs in a table of as many elements, and adds 1 to tallies[j] for the least j at
 * which the table has it. Lowers *missing to the least i whose input is not there, if that is less. Both are
 * 32-bit words. A table is hashed, with a `seed` that its maker could not know. */
typedef struct {
    zk_field_id field;
    zk_view tallies, missing, inputs, table;
    uint64_t count, seed;
} zk_tally_op;

/* The size of a backend's hash table: a power of two, of which at most half is filled. */
static inline uint64_t zk_tally_slots(const zk_tally_op *op)
{
    return op->count ? UINT64_C(2) << zk_bit_length(zk_min(op->count, 1 << ZK_MAX_LOG_DOMAIN) - 1) : 0;
}

/* Sorts a lookup, given its tallies. `inputs` gets table[j] tallies[j] times, for each j in turn. `beside`
 * gets a permutation of the table: table[j] beside the first of its copies, and elsewhere the elements whose
 * tally is 0, in order. All have `count` elements. Unless the tallies add up to that, the outputs are
 * unspecified elements. */
typedef struct {
    zk_field_id field;
    zk_view inputs, beside, tallies, table;
    uint64_t count;
} zk_arrange_op;

/* One entry of a sparse matrix. Packed in 44 bytes, as circom's keys store it. */
typedef struct __attribute__((packed, aligned(4))) {
    uint32_t vector, row, column;
    zk_scalar factor;
} zk_sparse_term;

/* For each of the terms first .. first + count - 1, and each input i below `batch`:
 *     out[vector * batch + i][row] += factor * in[i][column]
 * out has vectors * batch vectors of `rows` elements, and an input has `columns`. A term outside those bounds
 * is skipped. The terms of one vector and row must be next to each other, or else that element is left
 * unspecified: give other orders as several operations. */
typedef struct {
    zk_field_id field;
    zk_view out, in, terms;
    uint64_t vectors, rows, columns;
    uint64_t first, count, batch;
} zk_sparse_op;

typedef enum { ZK_ORDER_NATURAL, ZK_ORDER_BIT_REVERSED } zk_order;

/* In place, with n = 2^log_n and root of order n:
 *     out[k] = scale * output_shift^k * sum over j of in[j] * input_shift^j * root^(jk)
 * The orders say where in[j] and out[k] are stored. Asking for opposite orders saves a pass. */
typedef struct {
    zk_field_id field;
    zk_view data;
    unsigned log_n;
    uint64_t batch;
    zk_scalar root, scale, input_shift, output_shift;
    zk_order input_order, output_order;
} zk_ntt_op;

/* Fills bases first .. first + count - 1 from as many points of the curve, which are not needed
 * afterwards. Large sets and slow tables can so be prepared a piece at a time. */
typedef struct {
    zk_bases *bases;
    zk_view points;
    uint64_t first, count;
} zk_prepare_op;

/* out = sum over i < count of scalars[first_scalar + i] * bases[first_base + i], one point a vector. */
typedef struct {
    const zk_bases *bases;
    uint64_t first_base, first_scalar, count;
    zk_view out;
} zk_msm_range;

/* Every range is summed for every vector of scalars. The ranges' groups share one scalar field. A scalar
 * s above r / 2 acts as the integer s - r, which is the same for points of order r. Ranges of one
 * call can share the work of sorting their scalars.
 *
 * With `in_parts`, each result is ZK_SUM_PARTS points, for the host to finish with zk_add_parts. That spares
 * a card the last 240 doublings, which a CPU's core does ten times sooner. Use it when few sums are awaited.
 */
typedef struct {
    zk_view scalars;
    bool integer_scalars; /* they are integers below r, not in Montgomery form */
    uint64_t batch;
    unsigned range_count;
    zk_msm_range ranges[ZK_MAX_MSM_RANGES];
    bool in_parts;
} zk_msm_op;

static inline size_t zk_msm_result_bytes(zk_group_id group, bool in_parts)
{
    return (in_parts ? ZK_SUM_PARTS : 1) * zk_group_of(group)->point_bytes;
}

/* The next three are over Goldilocks (core/algebra/goldilocks.h). They take any words, and give words
 * below p. */

/* With n = 2^log_n, and w the standard root of order n or else its inverse:
 *     out[k] = scale * sum over j of in[j] * shift^j * w^(jk)
 * The input is in natural order, and out may be the same view. Natural output takes one more pass. */
typedef struct {
    zk_view out, in;
    unsigned log_n;
    uint64_t batch;
    bool inverse_root;
    uint64_t scale, shift;
    zk_order output_order;
} zk_gl_ntt_op;

/* Takes one chunk into a sponge (zk_poseidon2_hash) for each row: word i of row r's chunk is columns[i][r].
 * A row's sponge is one zk_gl_digest, which holds the capacity between chunks and the digest after the last,
 * so any number of columns can pass through. There is no batch, so strides are ignored. */
typedef struct {
    zk_view sponges, columns[ZK_POSEIDON2_RATE];
    unsigned column_count;
    uint64_t rows;
    bool is_first, is_last;
} zk_absorb_op;

/* parents[i] = zk_poseidon2_join(children[2i], children[2i + 1]), for i below count. */
typedef struct {
    zk_view parents, children;
    uint64_t count, batch;
} zk_join_op;

/* CPU only: out[i] = scalars[i] * points[i], for points of order r or at infinity. out may be the same
 * view as points. There is no batch, so strides are ignored. */
typedef struct {
    zk_group_id group;
    zk_view out, points, scalars;
    uint64_t count;
} zk_point_scale_op;

/* CPU only: part of the in-place transform out[k] = sum over j of root^(jk) * in[j], over points of order
 * r or at infinity. The output is in the opposite order to the input. A whole transform takes seconds,
 * so it is given in pieces: its log_n * n / 2 butterflies are numbered, an operation performs those from
 * `first` to first + count - 1, and the caller runs every piece in turn. */
typedef struct {
    zk_group_id group;
    zk_view points;
    unsigned log_n;
    zk_scalar root;
    zk_order input_order;
    uint64_t first, count;
} zk_point_ntt_op;

typedef enum {
    ZK_OP_COPY,
    ZK_OP_ZERO,
    ZK_OP_HASH,
    ZK_OP_VECTOR,
    ZK_OP_DIVIDE,
    ZK_OP_WIDEN,
    ZK_OP_PROGRAM,
    ZK_OP_INVERT,
    ZK_OP_SCAN,
    ZK_OP_TALLY,
    ZK_OP_ARRANGE,
    ZK_OP_SPARSE,
    ZK_OP_NTT,
    ZK_OP_PREPARE,
    ZK_OP_MSM,
    ZK_OP_GL_NTT,
    ZK_OP_ABSORB,
    ZK_OP_JOIN,
    ZK_OP_POINT_SCALE,
    ZK_OP_POINT_NTT,
    ZK_OP_KINDS
} zk_op_kind;

typedef struct {
    zk_op_kind kind;
    union {
        zk_copy_op copy;
        zk_zero_op zero;
        zk_hash_op hash;
        zk_vector_op vector;
        zk_divide_op divide;
        zk_widen_op widen;
        zk_program_op program;
        zk_invert_op invert;
        zk_scan_op scan;
        zk_tally_op tally;
        zk_arrange_op arrange;
        zk_sparse_op sparse;
        zk_ntt_op ntt;
        zk_prepare_op prepare;
        zk_msm_op msm;
        zk_gl_ntt_op gl_ntt;
        zk_absorb_op absorb;
        zk_join_op join;
        zk_point_scale_op point_scale;
        zk_point_ntt_op point_ntt;
    };
} zk_op;

/* The plain transform over the field's standard root of order 2^log_n, for one vector, natural in and
 * bit-reversed out. The caller sets the data, and changes what else it needs to. */
zk_ntt_op zk_ntt_forward(zk_field_id field, unsigned log_n);

/* The transform that undoes `forward`, whose scale and shifts are not zero, on the same data. */
zk_ntt_op zk_ntt_inverse(const zk_ntt_op *forward);
