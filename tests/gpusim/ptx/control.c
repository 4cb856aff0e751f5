/* Instructions at which a thread branches or stops.
 *
 * Instruction n has the C label `at<n>`, and `after<n>` if a thread can come back to it. Calls are jumps:
 * without recursion, each function can own its registers and a slot for its return address. */
#include "tests/gpusim/ptx/emitter.h"

#include <inttypes.h>
#include <string.h>

/* Operations among threads, which the machine carries out. `types` is that of each source; a barrier's
 * predicate is its last, wherever that is. */
static const struct {
    const char *name, *types;
    zk_sim_stop stop;
    uint32_t least_sources;
} meetings[] = {
    {"bar", "uu", ZK_SIM_BARRIER_SYNC, 1},           {"bar.arrive", "uu", ZK_SIM_BARRIER_ARRIVE, 2},
    {"bar.red.popc", "uup", ZK_SIM_BARRIER_POPC, 2}, {"bar.red.and", "uup", ZK_SIM_BARRIER_AND, 2},
    {"bar.red.or", "uup", ZK_SIM_BARRIER_OR, 2},     {"bar.warp", "u", ZK_SIM_WARP_SYNC, 1},
    {"activemask", "", ZK_SIM_ACTIVEMASK, 0},        {"shfl.up", "uuuu", ZK_SIM_SHFL_UP, 4},
    {"shfl.down", "uuuu", ZK_SIM_SHFL_DOWN, 4},      {"shfl.bfly", "uuuu", ZK_SIM_SHFL_BFLY, 4},
    {"shfl.idx", "uuuu", ZK_SIM_SHFL_IDX, 4},        {"vote.all", "pu", ZK_SIM_VOTE_ALL, 2},
    {"vote.any", "pu", ZK_SIM_VOTE_ANY, 2},          {"vote.uni", "pu", ZK_SIM_VOTE_UNI, 2},
    {"vote.ballot", "pu", ZK_SIM_VOTE_BALLOT, 2},    {"match.any", "tu", ZK_SIM_MATCH_ANY, 2},
    {"match.all", "tu", ZK_SIM_MATCH_ALL, 2},        {"redux.add", "tu", ZK_SIM_REDUX_ADD, 2},
    {"redux.min", "tu", ZK_SIM_REDUX_MIN, 2},        {"redux.max", "tu", ZK_SIM_REDUX_MAX, 2},
    {"redux.and", "tu", ZK_SIM_REDUX_AND, 2},        {"redux.or", "tu", ZK_SIM_REDUX_OR, 2},
    {"redux.xor", "tu", ZK_SIM_REDUX_XOR, 2},
};

/* Each gives four words. They name no mask, so the whole warp's is added to their sources. */
static const struct {
    const char *opcode;
    zk_sim_stop stop;
    uint32_t sources;
} matrix_operations[] = {
    {"ldmatrix.sync.aligned.m8n8.x4.shared.b16", ZK_SIM_LDMATRIX, 1},
    {"mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32", ZK_SIM_MMA_K16, 7},
    {"mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32", ZK_SIM_MMA_K32, 10},
};

/* An access that a thread may repeat until another thread has stored something. */
static bool is_poll(const zk_ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    if (zk_ptx_is(instruction, "atom")) return strstr(opcode, ".cas") || strstr(opcode, ".exch");
    return zk_ptx_is(instruction, "ld") &&
           (strstr(opcode, ".volatile") || strstr(opcode, ".acquire") || strstr(opcode, ".relaxed"));
}

bool zk_ptx_is_control(const zk_ptx_instruction *instruction)
{
    static const char *const stems[] = {"bra",   "brx",        ".branchtargets", "call",     "ret",  "exit",
                                        "trap",  "bar",        "barrier",        "shfl",     "vote", "match",
                                        "redux", "activemask", "nanosleep",      "ldmatrix", "mma"};
    for (size_t i = 0; i < ZK_COUNT_OF(stems); i++)
        if (zk_ptx_is(instruction, stems[i])) return true;
    return is_poll(instruction);
}

static void emit_stop(zk_ptx_emitter *emitter, zk_sim_stop stop)
{
    zk_ptx_emit(emitter, "t->resume = %u; return %d; ", emitter->number + 1, stop);
}

static void emit_resume_point(zk_ptx_emitter *emitter)
{
    zk_ptx_emit(emitter, "after%u:; ", emitter->number);
    *ZK_SIM_APPEND(emitter->resumes, emitter->resume_count) = emitter->number;
}

static void emit_wait(zk_ptx_emitter *emitter, zk_sim_stop stop)
{
    emitter->kernel->can_wait = true;
    emit_stop(emitter, stop);
    emit_resume_point(emitter);
}

static void emit_input(zk_ptx_emitter *emitter, uint32_t number, const zk_ptx_operand *operand, char letter)
{
    zk_ptx_emit(emitter, "t->inputs[%u] = ", number);
    zk_ptx_emit_value(emitter, operand, zk_ptx_type_of_letter(emitter, letter));
    zk_ptx_emit(emitter, "; ");
}

static void emit_exchange(zk_ptx_emitter *emitter, zk_sim_stop stop, uint32_t inputs, uint32_t results)
{
    zk_ptx_emit(emitter, "t->input_count = %u; ", inputs);
    emit_wait(emitter, stop);
    for (uint32_t i = 0; i < results; i++) {
        zk_ptx_emit_target(emitter, &emitter->instruction->operands[i], (zk_ptx_type){32, false});
        zk_ptx_emit(emitter, "t->outputs[%u]; ", i);
    }
}

static bool emit_matrix_operation(zk_ptx_emitter *emitter)
{
    enum { RESULTS = 4 };
    const zk_ptx_instruction *instruction = emitter->instruction;
    for (size_t row = 0; row < ZK_COUNT_OF(matrix_operations); row++) {
        const uint32_t sources = matrix_operations[row].sources;
        if (strcmp(matrix_operations[row].opcode, instruction->opcode) != 0) continue;
        if (!zk_ptx_has_operands(emitter, RESULTS + sources)) return true;
        for (uint32_t i = 0; i < sources; i++)
            emit_input(emitter, i, &instruction->operands[RESULTS + i], 'u');
        zk_ptx_emit(emitter, "t->inputs[%u] = UINT32_MAX; ", sources);
        emit_exchange(emitter, matrix_operations[row].stop, sources + 1, RESULTS);
        return true;
    }
    return false;
}

static void emit_meeting_of_row(zk_ptx_emitter *emitter, size_t row)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    const char *types = meetings[row].types;
    uint32_t results = 0;
    while (results < instruction->operand_count && instruction->operands[results].is_written) results++;
    uint32_t sources = instruction->operand_count - results;
    if (results > 2 || sources < meetings[row].least_sources || sources > strlen(types)) {
        zk_ptx_reject(emitter->kernel, instruction, "wrong number of operands");
        return;
    }
    for (uint32_t i = 0; i < sources; i++)
        emit_input(emitter, i, &instruction->operands[results + i],
                   types[i + 1 == sources ? strlen(types) - 1 : i]);
    emit_exchange(emitter, meetings[row].stop, sources, results);
}

static bool emit_meeting(zk_ptx_emitter *emitter)
{
    char *name = emitter->opcode.name;
    zk_ptx_take_modifier(emitter, ".sync");
    zk_ptx_take_modifier(emitter, ".aligned");
    zk_ptx_take_modifier(emitter, ".cta");
    if (zk_ptx_is(emitter->instruction, "barrier"))
        memmove(name + strlen("bar"), name + strlen("barrier"), strlen(name + strlen("barrier")) + 1);
    for (size_t row = 0; row < ZK_COUNT_OF(meetings); row++) {
        if (strcmp(meetings[row].name, name) != 0) continue;
        emit_meeting_of_row(emitter, row);
        return true;
    }
    return false;
}

static bool is_label(zk_ptx_emitter *emitter, const zk_ptx_operand *operand)
{
    if (operand->kind != ZK_PTX_LABEL)
        zk_ptx_reject(emitter->kernel, emitter->instruction, "unknown label %s",
                      operand->name ? operand->name : "");
    return operand->kind == ZK_PTX_LABEL;
}

static void emit_jump(zk_ptx_emitter *emitter, const zk_ptx_operand *label)
{
    if (is_label(emitter, label))
        zk_ptx_emit(emitter, "goto at%u; ", emitter->routine->first_instruction + label->index);
}

static void emit_indexed_jump(zk_ptx_emitter *emitter)
{
    const zk_ptx_operand *operands = emitter->instruction->operands;
    if (!zk_ptx_has_operands(emitter, 2) || !is_label(emitter, &operands[1])) return;
    const zk_ptx_instruction *targets = &emitter->routine->function->instructions[operands[1].index];
    zk_ptx_emit_template(emitter, "switch ($0) { ", "u");
    for (uint32_t i = 0; i < targets->operand_count; i++) {
        zk_ptx_emit(emitter, "case %u: ", i);
        emit_jump(emitter, &targets->operands[i]);
    }
    zk_ptx_emit(emitter, "} ");
    emit_stop(emitter, ZK_SIM_TRAP);
}

/* Copies between a call's argument and the callee's variable, one way or the other. */
static void emit_argument(zk_ptx_emitter *emitter, const zk_ptx_operand *argument, uint32_t variable,
                          bool is_result)
{
    const zk_ptx_kernel *kernel = emitter->kernel;
    const zk_ptx_segment *inner = &kernel->segments[kernel->segment_of[variable]];
    const zk_ptx_segment *outer =
        argument->kind == ZK_PTX_VARIABLE ? &kernel->segments[kernel->segment_of[argument->index]] : NULL;
    if (!outer || outer->variable->space != ZK_SIM_LOCAL || outer->variable->size != inner->variable->size) {
        zk_ptx_reject(emitter->kernel, emitter->instruction, "%s needs a .param variable of its size",
                      inner->variable->name);
        return;
    }
    zk_ptx_emit(emitter, "__builtin_memcpy(local + %" PRIu64 ", local + %" PRIu64 ", %" PRIu64 "); ",
                (is_result ? outer : inner)->offset, (is_result ? inner : outer)->offset,
                inner->variable->size);
}

static void emit_call_to(zk_ptx_emitter *emitter, uint32_t routine)
{
    const zk_ptx_routine *callee = &emitter->kernel->routines[routine];
    const zk_ptx_operand *operands = emitter->instruction->operands;
    uint32_t first = callee->function->first_variable, results = callee->function->result_count;
    if (!zk_ptx_has_operands(emitter, results + 1 + callee->function->parameter_count)) return;
    for (uint32_t i = results; i < results + callee->function->parameter_count; i++)
        emit_argument(emitter, &operands[i + 1], first + i, false);
    zk_ptx_emit(emitter, "r[%u] = %u; goto at%u; ", routine, emitter->number + 1, callee->first_instruction);
    emit_resume_point(emitter);
    for (uint32_t i = 0; i < results; i++) emit_argument(emitter, &operands[i], first + i, true);
}

static void emit_call(zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    const char *name = "through a pointer";
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == ZK_PTX_NAME) name = instruction->operands[i].name;
    for (uint32_t routine = 1; routine < emitter->kernel->routine_count; routine++) {
        if (strcmp(emitter->kernel->routines[routine].function->name, name) != 0) continue;
        emit_call_to(emitter, routine);
        return;
    }
    if (strcmp(name, "__assertfail") == 0)
        emit_stop(emitter, ZK_SIM_ASSERT);
    else
        zk_ptx_reject(emitter->kernel, instruction, "cannot call %s", name);
}

static bool emit_branch(zk_ptx_emitter *emitter)
{
    zk_ptx_take_modifier(emitter, ".uni");
    const char *name = emitter->opcode.name;
    uint32_t routine = (uint32_t)(emitter->routine - emitter->kernel->routines);
    if (strcmp(name, "bra") == 0) {
        if (zk_ptx_has_operands(emitter, 1)) emit_jump(emitter, emitter->instruction->operands);
    } else if (strcmp(name, "brx.idx") == 0) {
        emit_indexed_jump(emitter);
    } else if (strcmp(name, "call") == 0) {
        emit_call(emitter);
    } else if (strcmp(name, "ret") == 0 && routine != 0) {
        zk_ptx_emit(emitter, "t->resume = r[%u]; goto dispatch;", routine);
    } else if (strcmp(name, "ret") == 0 || strcmp(name, "exit") == 0) {
        emit_stop(emitter, ZK_SIM_EXIT);
    } else if (strcmp(name, "trap") == 0) {
        emit_stop(emitter, ZK_SIM_TRAP);
    } else {
        return strcmp(name, ".branchtargets") == 0;
    }
    return true;
}

bool zk_ptx_emit_control(zk_ptx_emitter *emitter)
{
    bool is_sleep = strcmp(emitter->opcode.name, "nanosleep") == 0;
    if (!is_sleep && !is_poll(emitter->instruction))
        return emit_matrix_operation(emitter) || emit_meeting(emitter) || emit_branch(emitter);
    if (!is_sleep && !zk_ptx_emit_memory(emitter)) return false;
    emit_wait(emitter, ZK_SIM_POLL);
    return true;
}
