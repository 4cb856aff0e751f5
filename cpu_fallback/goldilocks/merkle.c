/* ZK_OP_ABSORB and ZK_OP_JOIN: gathers Poseidon2 states for the tier to permute. */
#include <string.h>

#include "cpu_fallback/operations.h"

#define STATES_AN_ITEM (32 * ZK_GL_STATES)

typedef struct {
    const zk_gl_kernels *kernels;
    const zk_op *op;
} hashing;

static void read_digests(zk_gl_states *states, unsigned word, const zk_gl_digest *from, size_t stride,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_POSEIDON2_DIGEST; j++)
            states->word[word + j][i] = from[i * stride].word[j];
    }
}

static void write_digests(zk_gl_digest *to, const zk_gl_states *states, unsigned word, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_POSEIDON2_DIGEST; j++) to[i].word[j] = states->word[word + j][i];
    }
}

static void absorb_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const hashing *job = context;
    const zk_absorb_op *op = &job->op->absorb;
    const uint64_t end = zk_min((item + 1) * STATES_AN_ITEM, op->rows);
    for (uint64_t row = item * STATES_AN_ITEM; row < end; row += ZK_GL_STATES) {
        const size_t count = zk_min(ZK_GL_STATES, end - row);
        zk_gl_digest *sponges = (zk_gl_digest *)zk_view_address(op->sponges, 0) + row;
        zk_gl_states states = {0};
        for (unsigned i = 0; i < op->column_count; i++)
            memcpy(states.word[i], (uint64_t *)zk_view_address(op->columns[i], 0) + row,
                   count * sizeof(uint64_t));
        if (!op->is_first) read_digests(&states, ZK_POSEIDON2_RATE, sponges, 1, count);
        job->kernels->permute(&states);
        write_digests(sponges, &states, op->is_last ? 0 : ZK_POSEIDON2_RATE, count);
    }
}

void zk_cpu_absorb(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    hashing job = {cpu->tier->goldilocks, op};
    zk_parallel_for(cpu->threads, zk_div_ceil(op->absorb.rows, STATES_AN_ITEM), absorb_item, &job);
}

static void join_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const hashing *job = context;
    const zk_join_op *op = &job->op->join;
    const uint64_t vector = item % op->batch, start = item / op->batch * STATES_AN_ITEM;
    const zk_gl_digest *children = zk_view_address(op->children, vector);
    zk_gl_digest *parents = zk_view_address(op->parents, vector);
    for (uint64_t first = start; first < zk_min(start + STATES_AN_ITEM, op->count); first += ZK_GL_STATES) {
        const size_t count = zk_min(ZK_GL_STATES, op->count - first);
        zk_gl_states states = {0};
        read_digests(&states, 0, children + 2 * first, 2, count);
        read_digests(&states, ZK_POSEIDON2_DIGEST, children + 2 * first + 1, 2, count);
        job->kernels->permute(&states);
        write_digests(parents + first, &states, 0, count);
    }
}

void zk_cpu_join(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    hashing job = {cpu->tier->goldilocks, op};
    zk_parallel_for(cpu->threads, op->join.batch * zk_div_ceil(op->join.count, STATES_AN_ITEM), join_item,
                    &job);
}
