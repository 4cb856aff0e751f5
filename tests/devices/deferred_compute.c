#include "tests/devices/deferred_compute.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A device address is the address of the CPU's buffer with this bit set, which no process can map. */
#define UNMAPPABLE (UINT64_C(1) << 55)

static void *flip_address(const void *address)
{
    return (void *)((uintptr_t)address ^ UNMAPPABLE); /* NOLINT(performance-no-int-to-ptr) */
}

static zk_buffer *cpu_buffer_of(const zk_buffer *buffer)
{
    return flip_address(buffer->address);
}

static uint8_t *vector_at(zk_view view, uint64_t index)
{
    const zk_buffer *buffer =
        view.buffer->kind == ZK_MEMORY_DEVICE ? cpu_buffer_of(view.buffer) : view.buffer;
    return (uint8_t *)buffer->address + view.offset + index * view.stride;
}

static void fill_with_junk(void *memory, uint64_t bytes, uint64_t seed)
{
    uint8_t *next = memory;
    for (uint64_t word = seed | 1; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        word += 0x9e3779b97f4a7c16; /* even, so no word is zero */
        memcpy(next, &word, sizeof word);
    }
    memset(next, 0xa5, bytes);
}

zk_status zk_deferred_memory_new(zk_buffer *buffer, zk_device *cpu, uint64_t seed, zk_error *err)
{
    if (buffer->kind == ZK_MEMORY_HOST) {
        zk_status status =
            zk_budget_alloc(&buffer->address, cpu->info.memory, buffer->bytes, "a host buffer", err);
        if (status == ZK_OK) fill_with_junk(buffer->address, buffer->bytes, seed);
        return status;
    }
    zk_buffer *backing;
    zk_status status = zk_buffer_new(&backing, cpu, buffer->bytes, err);
    if (status != ZK_OK) return status;
    fill_with_junk(backing->address, buffer->bytes, seed);
    buffer->address = flip_address(backing);
    return ZK_OK;
}

void zk_deferred_memory_free(zk_buffer *buffer, zk_device *cpu)
{
    if (buffer->kind == ZK_MEMORY_HOST)
        zk_budget_free(cpu->info.memory, buffer->address, buffer->bytes);
    else
        zk_buffer_free(cpu_buffer_of(buffer));
}

/* Where an operation's description names memory. Both lists end with NULL. */
typedef struct {
    zk_view *views[ZK_POSEIDON2_RATE + 2];
    const zk_bases **bases[ZK_MAX_MSM_RANGES + 1];
} references;

static references msm_references(zk_msm_op *op)
{
    references found = {.views = {&op->scalars}};
    for (unsigned i = 0; i < op->range_count; i++) {
        found.views[1 + i] = &op->ranges[i].out;
        found.bases[i] = &op->ranges[i].bases;
    }
    return found;
}

static references absorb_references(zk_absorb_op *op)
{
    references found = {.views = {&op->sponges}};
    for (unsigned i = 0; i < op->column_count; i++) found.views[1 + i] = &op->columns[i];
    return found;
}

static references references_of(zk_op *op)
{
    switch (op->kind) {
    case ZK_OP_COPY:
        return (references){.views = {&op->copy.to, &op->copy.from}};
    case ZK_OP_ZERO:
        return (references){.views = {&op->zero.to}};
    case ZK_OP_HASH:
        return (references){.views = {&op->hash.out, &op->hash.seeds}};
    case ZK_OP_VECTOR:
        return (references){.views = {&op->vector.out, &op->vector.a, &op->vector.b}};
    case ZK_OP_DIVIDE:
        return (references){.views = {&op->divide.remainder, &op->divide.polynomial, &op->divide.point,
                                      op->divide.quotient.buffer ? &op->divide.quotient : NULL}};
    case ZK_OP_WIDEN:
        return (references){.views = {&op->widen.out, &op->widen.integers}};
    case ZK_OP_PROGRAM:
        return (references){
            .views = {&op->program.columns, &op->program.steps, &op->program.cells, &op->program.constants}};
    case ZK_OP_INVERT:
        return (references){.views = {&op->invert.out, &op->invert.in}};
    case ZK_OP_SCAN:
        return (references){.views = {&op->scan.out, &op->scan.in}};
    case ZK_OP_TALLY:
        return (references){
            .views = {&op->tally.tallies, &op->tally.missing, &op->tally.inputs, &op->tally.table}};
    case ZK_OP_ARRANGE:
        return (references){
            .views = {&op->arrange.inputs, &op->arrange.beside, &op->arrange.tallies, &op->arrange.table}};
    case ZK_OP_SPARSE:
        return (references){.views = {&op->sparse.out, &op->sparse.in, &op->sparse.terms}};
    case ZK_OP_NTT:
        return (references){.views = {&op->ntt.data}};
    case ZK_OP_PREPARE:
        return (references){.views = {&op->prepare.points}, .bases = {(const zk_bases **)&op->prepare.bases}};
    case ZK_OP_MSM:
        return msm_references(&op->msm);
    case ZK_OP_GL_NTT:
        return (references){.views = {&op->gl_ntt.out, &op->gl_ntt.in}};
    case ZK_OP_ABSORB:
        return absorb_references(&op->absorb);
    case ZK_OP_JOIN:
        return (references){.views = {&op->join.parents, &op->join.children}};
    case ZK_OP_POINT_SCALE:
    case ZK_OP_POINT_NTT:
    case ZK_OP_KINDS:
        break;
    }
    abort(); /* the front end refuses these */
}

unsigned zk_deferred_uses(const zk_op *op, const zk_buffer *uses[ZK_DEFERRED_MAX_USES])
{
    zk_op copy = *op;
    references found = references_of(&copy);
    unsigned count = 0;
    for (unsigned i = 0; found.views[i]; i++) uses[count++] = found.views[i]->buffer;
    for (unsigned i = 0; found.bases[i]; i++) uses[count++] = (*found.bases[i])->storage;
    return count;
}

static void copy_vectors(const zk_copy_op *op)
{
    if (op->bytes == 0) return;
    for (uint64_t i = 0; i < op->batch; i++) memcpy(vector_at(op->to, i), vector_at(op->from, i), op->bytes);
}

zk_status zk_deferred_compute(const zk_op *op, zk_stream *cpu_stream, uint64_t seed, zk_error *err)
{
    if (op->kind == ZK_OP_COPY) {
        copy_vectors(&op->copy);
        return ZK_OK;
    }
    zk_op cpu_op = *op;
    zk_bases cpu_bases[ZK_MAX_MSM_RANGES];
    references found = references_of(&cpu_op);
    for (unsigned i = 0; found.views[i]; i++) found.views[i]->buffer = cpu_buffer_of(found.views[i]->buffer);
    for (unsigned i = 0; found.bases[i]; i++) {
        const zk_bases *bases = *found.bases[i];
        cpu_bases[i] = (zk_bases){bases->shape, cpu_buffer_of(bases->storage)};
        *found.bases[i] = &cpu_bases[i];
    }
    fill_with_junk(cpu_stream->scratch->address, zk_op_scratch(cpu_stream->device, &cpu_op), seed);
    zk_status status = zk_stream_enqueue(cpu_stream, &cpu_op, 1, err);
    return status == ZK_OK ? zk_stream_wait(cpu_stream, INFINITY, err) : status;
}

void zk_deferred_spoil(const zk_msm_op *op)
{
    for (unsigned i = 0; i < op->range_count; i++) {
        const zk_group *group = zk_group_of(op->ranges[i].bases->shape.group);
        for (uint64_t vector = 0; vector < op->batch; vector++) {
            void *result = vector_at(op->ranges[i].out, vector);
            zk_any_point sum = {0};
            group->add_affine(&sum, result);
            group->add_affine(&sum, group->generator);
            group->to_affine(result, &sum);
        }
    }
}
