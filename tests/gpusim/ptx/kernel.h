/* One kernel of a module: the functions and variables that it reaches, and its code for the host. */
#pragma once

#include "tests/gpusim/ptx/module.h"

#include <pthread.h>

/* A variable's place. Each has a segment of addresses to itself, so that leaving it is a fault. */
typedef struct {
    const zk_ptx_variable *variable;
    uint64_t offset; /* in the storage of its space; unused for global and constant memory */
} zk_ptx_segment;

/* Instructions are numbered through all of a kernel's functions, the entry first. */
typedef struct {
    const zk_ptx_function *function;
    uint32_t first_instruction;
    bool is_being_linked;
} zk_ptx_routine;

typedef struct {
    const zk_ptx_module *module;
    const zk_ptx_function *entry;
    zk_sim_text error; /* the first one, if any */

    /* Set by zk_ptx_link. */
    zk_ptx_routine *routines;
    zk_ptx_segment *segments; /* 0 is no variable; the kernel's parameters follow, in order */
    uint32_t *segment_of;     /* by variable of the module */
    uint32_t routine_count, segment_count, instruction_count;
    uint64_t parameter_size, shared_size, local_size, const_size;

    /* Set by zk_ptx_translate. */
    uint32_t slot_count; /* the length of a thread's register file */
    bool can_wait;       /* if not, each thread runs to its end in one call */

    /* Set by zk_ptx_compile. */
    pthread_mutex_t compiling;
    zk_sim_kernel_code *code;
    zk_sim_piece *const **pieces; /* by routine, but for the first */
} zk_ptx_kernel;

/* Lays out a zeroed kernel. Like its module, it is meant to last as long as the process. */
void zk_ptx_link(zk_ptx_kernel *kernel, const zk_ptx_module *module, const zk_ptx_function *entry);

/* Appends C to one source for each routine, to follow thread.h and semantics.h. The first defines
 * zk_sim_kernel, and each of the others zk_sim_pieces. */
void zk_ptx_translate(zk_ptx_kernel *kernel, zk_sim_text *sources);

/* Sets `code` or `error`, unless one is set already. Safe from any thread. */
void zk_ptx_compile(zk_ptx_kernel *kernel);

const zk_ptx_instruction *zk_ptx_instruction_at(const zk_ptx_kernel *kernel, uint32_t number);

/* Records an error about an instruction, unless there is an earlier one. */
void zk_ptx_reject(zk_ptx_kernel *kernel, const zk_ptx_instruction *instruction, const char *format, ...)
    ZK_PRINTF(3, 4);

/* A variable starts where it is aligned as declared and no better. */
static inline uint64_t zk_ptx_segment_address(const zk_ptx_kernel *kernel, uint32_t segment)
{
    return ((uint64_t)segment << ZK_SIM_SEGMENT_BITS) + kernel->segments[segment].variable->alignment;
}
