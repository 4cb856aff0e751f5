/* Translates a kernel to C: one function that holds all its branches and stops, and that calls pieces
 * of straight code (see cut.c).
 *
 * A piece loads the registers that it needs into C variables and stores those that are needed later. It
 * finds their slots in a table that its caller passes, so one piece serves every copy of a stretch.
 *
 * The pieces of a device function are a source of their own. It is the same whichever kernel calls the
 * function, so it is compiled once for them all. */
#include "tests/gpusim/ptx/emitter.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    zk_ptx_emitter emitter;
    zk_sim_text *sources; /* by routine. The first also takes all the tables */
    zk_sim_text body;     /* of the kernel's function */
    uint32_t *piece_lengths;
    uint32_t routine;
    zk_sim_text *pieces; /* the routine's */
    uint32_t piece_count;
    uint32_t *free_slots, free_slot_count;
    uint32_t *touched, touched_count; /* the registers of the current piece or control instruction */
} translator;

/* The guard, then the operands from last to first, which puts reads before writes. */
static const zk_ptx_operand *operand_in_use_order(const zk_ptx_instruction *instruction, uint32_t i)
{
    return i == 0 ? &instruction->guard : &instruction->operands[instruction->operand_count - i];
}

static bool needs_old_value(const zk_ptx_instruction *instruction, const zk_ptx_operand *operand)
{
    return !operand->is_written || instruction->guard.kind != ZK_PTX_NONE;
}

static zk_ptx_register *survey_registers(const zk_ptx_function *function)
{
    zk_ptx_register *registers = zk_sim_alloc(function->register_count, sizeof *registers);
    for (uint32_t i = 0; i < function->register_count; i++) registers[i].first_use = UINT32_MAX;
    for (uint32_t i = 0, last_label = 0; i < function->instruction_count; i++) {
        const zk_ptx_instruction *instruction = &function->instructions[i];
        if (instruction->is_labelled) last_label = i;
        for (uint32_t k = 0; k <= instruction->operand_count; k++) {
            const zk_ptx_operand *operand = operand_in_use_order(instruction, k);
            if (operand->kind != ZK_PTX_REGISTER) continue;
            zk_ptx_register *used = &registers[operand->index];
            if (used->first_use == UINT32_MAX) {
                used->first_use = i;
                used->is_lasting = needs_old_value(instruction, operand);
            }
            used->is_lasting |= used->first_use < last_label;
            used->last_use = i;
        }
    }
    return registers;
}

static uint32_t slot_of(translator *self, zk_ptx_register *used)
{
    if (!used->slot) {
        bool reuse = !used->is_lasting && self->free_slot_count;
        used->slot = reuse ? self->free_slots[--self->free_slot_count] : ++self->emitter.kernel->slot_count;
    }
    return used->slot - 1;
}

static void declare_local(translator *self, zk_ptx_register *used, bool load)
{
    zk_ptx_emit(&self->emitter, "uint64_t v%u", used->local);
    if (load) {
        zk_ptx_emit(&self->emitter, " = r[");
        zk_ptx_emit_parameter(&self->emitter, slot_of(self, used));
        zk_ptx_emit(&self->emitter, "]");
    }
    zk_ptx_emit(&self->emitter, "; ");
}

/* Gives the instruction's registers their C variables or, outside a piece, their slots. */
static void touch_registers(translator *self, const zk_ptx_instruction *instruction)
{
    for (uint32_t k = 0; k <= instruction->operand_count; k++) {
        const zk_ptx_operand *operand = operand_in_use_order(instruction, k);
        if (operand->kind != ZK_PTX_REGISTER) continue;
        zk_ptx_register *used = &self->emitter.registers[operand->index];
        used->is_changed |= operand->is_written;
        if (used->local) continue;
        *ZK_SIM_APPEND(self->touched, self->touched_count) = operand->index;
        used->local = self->touched_count;
        if (self->emitter.in_piece)
            declare_local(self, used, needs_old_value(instruction, operand));
        else
            slot_of(self, used);
    }
}

/* Stores what instructions from `next` on may read, and frees the slots that they will not. */
static void release_registers(translator *self, uint32_t next)
{
    zk_ptx_emitter *emitter = &self->emitter;
    for (uint32_t i = 0; i < self->touched_count; i++) {
        zk_ptx_register *used = &emitter->registers[self->touched[i]];
        bool is_live = used->is_lasting || used->last_use >= next;
        if (is_live && used->is_changed && emitter->in_piece) {
            zk_ptx_emit(emitter, "r[");
            zk_ptx_emit_parameter(emitter, slot_of(self, used));
            zk_ptx_emit(emitter, "] = v%u;\n", used->local);
        }
        if (!is_live && used->slot) *ZK_SIM_APPEND(self->free_slots, self->free_slot_count) = used->slot;
        used->local = used->half = 0;
        used->is_changed = false;
    }
    self->touched_count = 0;
}

/* Writes the current instruction under its guard, and returns the multiplies left to count. */
static unsigned emit_instruction(zk_ptx_emitter *emitter)
{
    const zk_ptx_instruction *instruction = emitter->instruction;
    bool is_guarded = instruction->guard.kind != ZK_PTX_NONE;
    unsigned multiplies = zk_ptx_wide_multiplies(emitter);
    if (is_guarded) {
        zk_ptx_emit(emitter, "if (");
        zk_ptx_emit_value(emitter, &instruction->guard, zk_ptx_type_of_letter(emitter, 'p'));
        zk_ptx_emit(emitter, ") { ");
        if (multiplies) zk_ptx_emit(emitter, "t->multiplies += %u; ", multiplies);
    }
    bool is_known = emitter->in_piece ? zk_ptx_emit_arithmetic(emitter) || zk_ptx_emit_memory(emitter)
                                      : zk_ptx_emit_control(emitter);
    if (!is_known) zk_ptx_reject(emitter->kernel, instruction, "the simulator does not know this opcode");
    zk_ptx_emit(emitter, is_guarded ? " }\n" : "\n");
    return is_guarded ? 0 : multiplies;
}

static void emit_piece_body(translator *self, uint32_t start, uint32_t end)
{
    zk_ptx_emitter *emitter = &self->emitter;
    unsigned multiplies = 0;
    zk_ptx_emit(emitter, "uint64_t carry = t->carry; uint8_t *local = t->local;\n");
    for (uint32_t i = start; i < end; i++) {
        zk_ptx_select(emitter, i);
        touch_registers(self, emitter->instruction);
        if (i + 1 < end && zk_ptx_starts_pair(emitter->instruction)) {
            touch_registers(self, emitter->instruction + 1);
            zk_ptx_emit_pair(emitter);
            zk_ptx_emit(emitter, "\n");
            multiplies++;
            i++;
        } else {
            multiplies += emit_instruction(emitter);
        }
    }
    zk_ptx_emit(emitter, "t->carry = carry; t->multiplies += %u;\n", multiplies);
    release_registers(self, end);
}

/* Returns the number of the piece with this body, defining it if it is new. Takes the text. */
static uint32_t define_piece(translator *self, zk_sim_text text)
{
    for (uint32_t i = 0; i < self->piece_count; i++) {
        if (self->pieces[i].length != text.length || strcmp(self->pieces[i].data, text.data) != 0) continue;
        free(text.data);
        return i;
    }
    zk_sim_print(&self->sources[self->routine],
                 "static __attribute__((noinline)) void piece%u(zk_sim_thread *t, uint64_t *restrict r, "
                 "const uint32_t *restrict table)\n{\n%s}\n",
                 self->piece_count, text.data);
    *ZK_SIM_APPEND(self->pieces, self->piece_count) = text;
    return self->piece_count - 1;
}

static void translate_piece(translator *self, uint32_t start, uint32_t end)
{
    zk_ptx_emitter *emitter = &self->emitter;
    zk_sim_text text = {0};
    emitter->out = &text;
    emitter->in_piece = true;
    emitter->table_length = emitter->pair_count = emitter->last_segment = 0;
    emit_piece_body(self, start, end);
    emitter->in_piece = false;
    emitter->out = &self->body;

    const uint32_t number = emitter->routine->first_instruction + start, piece = define_piece(self, text);
    if (self->routine == 0)
        zk_ptx_emit(emitter, "piece%u(t, r, table%u);\n", piece, number);
    else
        zk_ptx_emit(emitter, "t->block->pieces[%u][%u](t, r, table%u);\n", self->routine, piece, number);
    zk_sim_print(self->sources, "static const uint32_t table%u[] = {", number);
    for (uint32_t i = 0; i < emitter->table_length; i++)
        zk_sim_print(self->sources, "%u,", emitter->table[i]);
    zk_sim_print(self->sources, "0};\n");
}

static void list_pieces(const translator *self)
{
    zk_sim_text *source = &self->sources[self->routine];
    zk_sim_print(source, "zk_sim_piece *const zk_sim_pieces[] = {");
    for (uint32_t i = 0; i < self->piece_count; i++) zk_sim_print(source, "piece%u,", i);
    zk_sim_print(source, "0};\n");
}

static void translate_routine(translator *self, const zk_ptx_routine *routine)
{
    zk_ptx_emitter *emitter = &self->emitter;
    const zk_ptx_function *function = routine->function;
    emitter->routine = routine;
    emitter->registers = survey_registers(function);
    self->free_slot_count = 0; /* a caller's slots must outlive the call */
    for (uint32_t i = 0; i < function->instruction_count;) {
        uint32_t number = routine->first_instruction + i, length = self->piece_lengths[number];
        if (i == 0 || function->instructions[i].is_labelled) zk_ptx_emit(emitter, "at%u:;\n", number);
        if (length) {
            translate_piece(self, i, i + length);
            i += length;
        } else {
            zk_ptx_select(emitter, i);
            touch_registers(self, emitter->instruction);
            emit_instruction(emitter);
            release_registers(self, ++i);
        }
    }
    free(emitter->registers);
    if (self->routine > 0) list_pieces(self);
    while (self->piece_count > 0) free(self->pieces[--self->piece_count].data);
}

void zk_ptx_translate(zk_ptx_kernel *kernel, zk_sim_text *sources)
{
    translator self = {.emitter.kernel = kernel, .sources = sources, .piece_lengths = zk_ptx_cut(kernel)};
    self.emitter.out = &self.body;
    kernel->slot_count = kernel->routine_count; /* the return addresses */
    for (; self.routine < kernel->routine_count; self.routine++)
        translate_routine(&self, &kernel->routines[self.routine]);

    zk_sim_text *source = &sources[0];
    zk_sim_print(source, "zk_sim_stop zk_sim_kernel(zk_sim_thread *t)\n{\nuint64_t *r = t->registers; "
                         "uint8_t *local = t->local;\n"
                         "dispatch: switch (t->resume) {\n");
    for (uint32_t i = 0; i < self.emitter.resume_count; i++)
        zk_sim_print(source, "case %u: goto after%u;\n", self.emitter.resumes[i] + 1,
                     self.emitter.resumes[i]);
    zk_sim_print(source, "}\n%s}\n", self.body.data);

    free(self.pieces);
    free(self.piece_lengths);
    free(self.free_slots);
    free(self.touched);
    free(self.body.data);
    free(self.emitter.table);
    free(self.emitter.resumes);
}
