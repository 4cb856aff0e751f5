/* A straight-line program over the scalar field of BN254 or BLS12-381: steps with no loop or branch, on a few
 * reused slots.
 *
 * Values are plain integers below r, not in Montgomery form. That makes a general product dearer, but not one
 * by a constant, and outputs and operations on bits need no conversion. */
#pragma once

#include "core/algebra/catalog.h"

#define ZK_LINE_SLOT_BITS 26
#define ZK_LINE_MAX_LANES 8
#define ZK_LINE_STACK_BYTES (32 << 10)
#define ZK_LINE_MAX_DIVISIONS 32 /* that share an inversion */

/* What a step puts in its slot. Its a and b are operands, and so is the c of SELECT. */
typedef enum {
    ZK_LINE_INPUT,     /* input number c */
    ZK_LINE_COPY,      /* a */
    ZK_LINE_ADD,       /* a + b */
    ZK_LINE_SUB,       /* a - b */
    ZK_LINE_MUL,       /* a b */
    ZK_LINE_DIV,       /* a / b, or 0 if b is; the next c steps also divide, by what is known already */
    ZK_LINE_SCALE,     /* a times factor number c */
    ZK_LINE_SCALE_ADD, /* the same, plus b */
    ZK_LINE_SELECT,    /* b if a is not 0, else c */
    ZK_LINE_BIT,       /* bit number c of a, for c below 256 */
    ZK_LINE_CALL,      /* the program's own operator number c, of a and b */
} zk_line_step_kind;

/* An operand is twice a slot's number, or twice a constant's plus 1. One that is not used must still be in
 * bounds. The slot that is written may be an operand too. */
typedef struct {
    uint32_t kind : 5, is_output : 1, slot : ZK_LINE_SLOT_BITS;
    uint32_t a, b, c;
} zk_line_step;

typedef struct {
    zk_field_id field;
    zk_line_step *steps;
    uint32_t step_count, slot_count;
    zk_scalar *constants;
    zk_scalar *factors; /* these alone are in Montgomery form */
    uint32_t factor_count;
    /* Where the values of the steps with is_output go, in order: twice a position among the outputs, plus 1
     * if the next entry is for the same step. */
    uint32_t *destinations;
    /* Gives false if the operator has no value there. `out` may be an operand. */
    bool (*call)(zk_scalar *out, uint32_t number, const zk_scalar *a, const zk_scalar *b,
                 const zk_modulus *field);
} zk_straight_line;

/* The state of an evaluation, for one job in each lane. Spare lanes repeat another lane's job. */
typedef struct {
    const zk_scalar *inputs[ZK_LINE_MAX_LANES];
    zk_scalar *outputs[ZK_LINE_MAX_LANES];
    void *slots;                /* aligned to 64 */
    const void *factors;        /* as the evaluator prepared them */
    uint32_t step, destination; /* the next of each, from 0 */
    uint8_t refused;            /* a bit for each lane in which a call has given false */
} zk_line_pass;

typedef struct {
    size_t lanes, slot_bytes, factor_bytes;
    void (*prepare_factors)(void *out, const zk_scalar *factors, size_t count);
    /* Takes the steps before number `end`, on the caller's thread. Leaves values in the slots, and in less
     * than ZK_LINE_STACK_BYTES of the stack. */
    void (*advance)(zk_line_pass *pass, const zk_straight_line *program, uint32_t end);
} zk_line_evaluator;

/* An evaluator is for one field. These have one lane, on any processor, and are quickest on small values. */
const zk_line_evaluator *zk_scalar_line_evaluator(zk_field_id field);
