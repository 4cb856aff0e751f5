/* Writing instructions as C. Each family of opcodes has a file; translate.c puts them together.
 *
 * In the C, `t` is the thread, `r` its register file and `local` its local memory. Every value is a uint64_t:
 * reading an operand cuts and extends it by the instruction's type, so the upper bits of a slot do not
 * matter. */
#pragma once

#include "tests/gpusim/ptx/kernel.h"

typedef struct {
    unsigned bits; /* 1 for a predicate; 0 for no type */
    bool is_signed;
} zk_ptx_type;

/* An opcode taken apart: "cvt.sat.u8.s32" has the name "cvt.sat" and two types. */
typedef struct {
    char name[96];
    zk_ptx_type type, second_type;
} zk_ptx_opcode;

/* What the translator knows of a register of the current function. */
typedef struct {
    uint32_t first_use, last_use; /* instructions; first_use is UINT32_MAX if there is none */
    bool is_lasting;              /* its value may cross a label, so its slot is never reused */
    uint32_t slot;                /* 1 + its place in the register file, or 0 */
    uint32_t local;               /* 1 + its variable in the current piece, or 0 */
    bool is_changed;              /* by the current piece */
    uint32_t half;                /* 2n or 2n + 1 while it holds a half of the piece's `pair<n>`, or 0 */
} zk_ptx_register;

typedef struct {
    zk_ptx_kernel *kernel;
    const zk_ptx_routine *routine;
    zk_ptx_register *registers;
    zk_sim_text *out;
    const zk_ptx_instruction *instruction;
    uint32_t number; /* of the instruction, in the kernel */
    zk_ptx_opcode opcode;
    uint32_t *resumes, resume_count; /* the instructions that a thread can go on after */

    /* While a piece is written: the numbers that its caller passes in `table`. */
    bool in_piece;
    uint32_t *table, table_length, pair_count;
    uint32_t last_segment, last_segment_entry; /* the local variable last named, or 0, and its entry */
} zk_ptx_emitter;

/* operands.c */

/* Makes instruction `index` of the routine the current one. */
void zk_ptx_select(zk_ptx_emitter *emitter, uint32_t index);

/* Removes a modifier such as ".wide" from the current opcode's name, if it is there. */
bool zk_ptx_take_modifier(zk_ptx_emitter *emitter, const char *modifier);

/* Rejects the instruction unless it has this many operands. */
bool zk_ptx_has_operands(zk_ptx_emitter *emitter, uint32_t count);

void zk_ptx_emit(zk_ptx_emitter *emitter, const char *format, ...) ZK_PRINTF(2, 3);

/* Writes a number that differs between uses of a piece. */
void zk_ptx_emit_parameter(zk_ptx_emitter *emitter, uint32_t value);

void zk_ptx_emit_value(zk_ptx_emitter *emitter, const zk_ptx_operand *operand, zk_ptx_type type);

/* Writes `destination = (type)`, for an expression in brackets to follow. */
void zk_ptx_emit_target(zk_ptx_emitter *emitter, const zk_ptx_operand *operand, zk_ptx_type type);

/* Writes `text`, with $0 to $9 replaced by those operands, $w by the type's width, $s by whether it is
 * signed and $S by whether the second type is. `types` has a letter for each operand: t for the type,
 * T for the second, w for twice the width, u for u32, p for a predicate. */
void zk_ptx_emit_template(zk_ptx_emitter *emitter, const char *text, const char *types);
zk_ptx_type zk_ptx_type_of_letter(const zk_ptx_emitter *emitter, char letter);

/* The families. Each returns false, having written nothing, if the opcode is not one of its own. */
bool zk_ptx_emit_arithmetic(zk_ptx_emitter *emitter);
bool zk_ptx_emit_memory(zk_ptx_emitter *emitter);
bool zk_ptx_emit_control(zk_ptx_emitter *emitter);

/* arithmetic.c */

/* The 32 x 32 -> 64-bit products that the current instruction stands for. */
unsigned zk_ptx_wide_multiplies(const zk_ptx_emitter *emitter);

/* Whether this instruction and the next add the two halves of one product in one carry chain. */
bool zk_ptx_starts_pair(const zk_ptx_instruction *instruction);
void zk_ptx_emit_pair(zk_ptx_emitter *emitter);

/* control.c */

/* Whether a thread may branch or stop at the instruction, which then cannot be part of a piece. */
bool zk_ptx_is_control(const zk_ptx_instruction *instruction);

/* cut.c */

/* Cuts a kernel's straight code into pieces so that stretches that repeat are cut alike. Gives, for each
 * instruction of the kernel that starts a piece, its length. The caller frees the array. */
uint32_t *zk_ptx_cut(const zk_ptx_kernel *kernel);
