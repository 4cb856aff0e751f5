/* A program of field arithmetic with no branch, which ZK_OP_PROGRAM (core/ops.h) runs once for each row of some
 * columns. Kernels include this too. */
#pragma once

#include <stdint.h>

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

/* On a row, this is element number first + ((row + rotation) & mask) of the operation's columns. The mask is one
 * less than a power of two: a column's length, or that of a window that slides over it. */
typedef struct {
    uint64_t first;
    uint32_t rotation, mask;
} zk_row_cell;
