/* A PTX module as parsed: names are resolved, opcodes are not yet interpreted. */
#pragma once

#include "tests/gpusim/base/util.h"
#include "tests/gpusim/ptx/thread.h"

typedef enum {
    ZK_PTX_NONE, /* no guard, or the sink "_" */
    ZK_PTX_REGISTER,
    ZK_PTX_IMMEDIATE,
    ZK_PTX_VARIABLE,
    ZK_PTX_LABEL,
    ZK_PTX_NAME, /* a function or a special register */
} zk_ptx_operand_kind;

typedef struct {
    zk_ptx_operand_kind kind;
    uint8_t position; /* the members of {a, b}, (a, b) and a|b share one */
    bool is_negated, is_address, is_written;
    uint32_t index; /* of the register, the variable or the labelled instruction */
    uint64_t value; /* the immediate, or an offset to add */
    char *name;
} zk_ptx_operand;

typedef struct {
    char *opcode; /* with its modifiers and types: "madc.hi.cc.u32" */
    zk_ptx_operand guard, *operands;
    uint32_t operand_count, line;
    bool is_labelled;
} zk_ptx_instruction;

/* The parameters of device functions and the arguments of calls count as local memory. */
typedef struct {
    char *name;
    zk_sim_space space;
    uint64_t size, alignment;
    bool is_dynamic;  /* extern shared: sized by the launch */
    uint8_t *initial; /* `initial_size` bytes; zeros follow */
    size_t initial_size;
} zk_ptx_variable;

typedef struct {
    char *name;
    bool is_kernel;
    /* Consecutive variables of the module: the results, then the parameters. */
    uint32_t first_variable, result_count, parameter_count;
    uint32_t max_threads, required_block[3]; /* launch bounds, or 0 */
    uint8_t *register_bits;
    uint32_t register_count;
    zk_ptx_instruction *instructions; /* the last is always an unguarded ret */
    uint32_t instruction_count;
} zk_ptx_function;

typedef struct {
    unsigned version, target; /* 88 for PTX 8.8; 70 for sm_70 */
    zk_ptx_variable *variables;
    zk_ptx_function *functions; /* those with a body */
    uint32_t variable_count, function_count;
    zk_sim_text error; /* the first one, if any; the rest is then incomplete */
} zk_ptx_module;

/* Parses text into a zeroed module, which is meant to last as long as the process. */
void zk_ptx_parse(zk_ptx_module *module, const char *text);

/* NULL if there is none. */
const zk_ptx_function *zk_ptx_find_function(const zk_ptx_module *module, const char *name);

/* Whether the opcode is `stem`, or `stem` followed by more modifiers. */
bool zk_ptx_is(const zk_ptx_instruction *instruction, const char *stem);
