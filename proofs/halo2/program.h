/* All of a circuit's expressions, as one list of instructions with no branch. An instruction's value is
 * named by its index, and may be used by any later one, so a term that several expressions share is computed
 * once. Nothing here depends on where it is evaluated: at one point, or on each row of a domain. */
#pragma once

#include "core/algebra/bn254.h"
#include "core/sys/error.h"

/* The numbers are those of the key file. */
typedef enum {
    ZK_HALO2_CONSTANT,  /* constant number a */
    ZK_HALO2_QUERY,     /* the value of the circuit's query number a */
    ZK_HALO2_CHALLENGE, /* the circuit's challenge number a */
    ZK_HALO2_THETA,     /* the challenge that folds a lookup's tuple into one value */
    ZK_HALO2_NEGATE,    /* -a, where a and b are now earlier instructions */
    ZK_HALO2_ADD,       /* a + b */
    ZK_HALO2_SUBTRACT,  /* a - b */
    ZK_HALO2_MULTIPLY,  /* a b */
} zk_halo2_opcode;

/* An operand that the opcode does not use is 0. */
typedef struct {
    uint32_t opcode, a, b;
} zk_halo2_instruction;

typedef struct {
    zk_halo2_instruction *instructions;
    zk_scalar *constants; /* in Montgomery form, as are all values */
    uint32_t instruction_count, constant_count;
} zk_halo2_program;

/* Fails: ZK_E_INPUT, naming the first instruction whose opcode or operand does not exist. */
zk_status zk_halo2_program_check(const zk_halo2_program *program, uint32_t query_count,
                                 uint32_t challenge_count, zk_error *err);
