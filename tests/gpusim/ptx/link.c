/* Finds what a kernel reaches and gives each variable its place. */
#include "tests/gpusim/ptx/kernel.h"

enum { MAX_SEGMENTS = 1 << (32 - ZK_SIM_SEGMENT_BITS), MAX_LOCAL_BYTES = 512 << 10 };

void zk_ptx_reject(zk_ptx_kernel *kernel, const zk_ptx_instruction *instruction, const char *format, ...)
{
    if (kernel->error.length) return;
    zk_sim_print(&kernel->error, "kernel %s, PTX line %u: %s: ", kernel->entry->name, instruction->line,
                 instruction->opcode);
    va_list arguments;
    va_start(arguments, format);
    zk_sim_vprint(&kernel->error, format, arguments);
    va_end(arguments);
}

static uint64_t reserve(uint64_t *total, const zk_ptx_variable *variable)
{
    uint64_t offset = zk_round_up(*total, variable->alignment);
    *total = offset + variable->size;
    return offset;
}

static void link_variable(zk_ptx_kernel *kernel, uint32_t index)
{
    if (kernel->segment_of[index]) return;
    const zk_ptx_variable *variable = &kernel->module->variables[index];
    kernel->segment_of[index] = kernel->segment_count;
    zk_ptx_segment *segment = ZK_SIM_APPEND(kernel->segments, kernel->segment_count);
    segment->variable = variable;
    if (variable->space == ZK_SIM_PARAM) segment->offset = reserve(&kernel->parameter_size, variable);
    if (variable->space == ZK_SIM_LOCAL) segment->offset = reserve(&kernel->local_size, variable);
    if (variable->space == ZK_SIM_CONST) reserve(&kernel->const_size, variable);
    if (variable->space == ZK_SIM_SHARED) segment->offset = reserve(&kernel->shared_size, variable);
}

/* Returns false if the function is among its own callers. */
static bool link_function(zk_ptx_kernel *kernel, const zk_ptx_function *function)
{
    for (uint32_t i = 0; i < kernel->routine_count; i++)
        if (kernel->routines[i].function == function) return !kernel->routines[i].is_being_linked;
    uint32_t routine = kernel->routine_count;
    *ZK_SIM_APPEND(kernel->routines, kernel->routine_count) =
        (zk_ptx_routine){function, kernel->instruction_count, true};
    kernel->instruction_count += function->instruction_count;

    for (uint32_t i = 0; i < function->result_count + function->parameter_count; i++)
        link_variable(kernel, function->first_variable + i);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const zk_ptx_instruction *instruction = &function->instructions[i];
        for (uint32_t k = 0; k < instruction->operand_count; k++) {
            const zk_ptx_operand *operand = &instruction->operands[k];
            if (operand->kind == ZK_PTX_VARIABLE) link_variable(kernel, operand->index);
            if (operand->kind != ZK_PTX_NAME || !zk_ptx_is(instruction, "call")) continue;
            const zk_ptx_function *callee = zk_ptx_find_function(kernel->module, operand->name);
            if (callee && !link_function(kernel, callee))
                zk_ptx_reject(kernel, instruction, "%s is recursive, which is not simulated", callee->name);
        }
    }
    kernel->routines[routine].is_being_linked = false;
    return true;
}

void zk_ptx_link(zk_ptx_kernel *kernel, const zk_ptx_module *module, const zk_ptx_function *entry)
{
    kernel->module = module;
    kernel->entry = entry;
    pthread_mutex_init(&kernel->compiling, NULL);
    kernel->segment_of = zk_sim_alloc(module->variable_count, sizeof *kernel->segment_of);
    ZK_SIM_APPEND(kernel->segments, kernel->segment_count)->variable = NULL;
    link_function(kernel, entry);
    for (uint32_t i = 1; i < kernel->segment_count; i++)
        if (kernel->segments[i].variable->is_dynamic) kernel->segments[i].offset = kernel->shared_size;
    if (kernel->segment_count > MAX_SEGMENTS || kernel->local_size > MAX_LOCAL_BYTES)
        zk_ptx_reject(kernel, entry->instructions, "more than %d variables or %d bytes of local memory",
                      MAX_SEGMENTS, MAX_LOCAL_BYTES);
}

const zk_ptx_instruction *zk_ptx_instruction_at(const zk_ptx_kernel *kernel, uint32_t number)
{
    const zk_ptx_routine *routine = &kernel->routines[kernel->routine_count - 1];
    while (routine->first_instruction > number) routine--;
    return &routine->function->instructions[number - routine->first_instruction];
}
