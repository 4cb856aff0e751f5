/* A program of field arithmetic with no branch, which ZK_OP_PROGRAM (core/ops.h) runs once for each row of
 * some columns. Kernels include this too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ZK_LEAST_ROW_REGISTERS 16 /* that a device has */
#define ZK_MAX_ROW_REGISTERS 256

/* `out`, a and b are registers, and `out` may be an operand. A field that a step does not use is 0. */
typedef enum {
    ZK_ROW_LOAD,      /* out = cell c */
    ZK_ROW_STORE,     /* cell c = a */
    ZK_ROW_CONSTANT,  /* out = constant c */
    ZK_ROW_ADD,       /* out = a + b */
    ZK_ROW_SUB,       /* out = a - b */
    ZK_ROW_MUL,       /* out = a b */
    ZK_ROW_SCALE,     /* out = a times constant c */
    ZK_ROW_SCALE_ADD, /* the same, plus b */
    ZK_ROW_STEP_KINDS
} zk_row_step_kind;

typedef struct {
    uint8_t kind, out, a, b;
    uint32_t c;
} zk_row_step;

/* On a row, this is element number first + ((row + rotation) & mask) of the operation's columns. The mask is
 * one less than a power of two: a column's length, or that of a window that slides over it. */
typedef struct {
    uint64_t first;
    uint32_t rotation, mask;
} zk_row_cell;

/* What a program must stay within: see zk_program_op. There is at least one row. */
typedef struct {
    uint64_t elements;
    uint32_t cell_count, constant_count, registers;
    uint32_t first_row, rows;
} zk_row_limits;

#ifdef __CUDACC__
#define ZK_ROW_FUNCTION static __device__ inline
#else
#define ZK_ROW_FUNCTION static inline
#endif

ZK_ROW_FUNCTION bool zk_row_cell_is_in_bounds(zk_row_cell cell, const zk_row_limits *limits)
{
    const uint64_t end = (uint64_t)((limits->first_row + cell.rotation) & cell.mask) + limits->rows - 1;
    return (cell.mask & (cell.mask + 1)) == 0 && cell.first < limits->elements &&
           (end < cell.mask ? end : cell.mask) < limits->elements - cell.first;
}

/* On every row. A backend checks all the steps first, and runs none unless all pass. */
ZK_ROW_FUNCTION bool zk_row_step_is_in_bounds(zk_row_step step, const zk_row_cell *cells,
                                              const zk_row_limits *limits)
{
    if (step.out >= limits->registers || step.a >= limits->registers || step.b >= limits->registers)
        return false;
    if (step.kind == ZK_ROW_LOAD || step.kind == ZK_ROW_STORE)
        return step.c < limits->cell_count && zk_row_cell_is_in_bounds(cells[step.c], limits);
    if (step.kind == ZK_ROW_ADD || step.kind == ZK_ROW_SUB || step.kind == ZK_ROW_MUL) return true;
    return step.kind < ZK_ROW_STEP_KINDS && step.c < limits->constant_count;
}
