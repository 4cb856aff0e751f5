/* Chooses where pieces begin and end.
 *
 * A C compiler's time grows faster than the length of a function, and a kernel is mostly copies of one
 * inlined multiplication. So straight code is cut into short pieces, and wherever the opcodes of an
 * earlier piece come round again, the cut is made there. Such pieces mostly become the same C text,
 * which is compiled once. Any cut is correct; this only decides the time. */
#include "tests/gpusim/ptx/emitter.h"

#include <stdlib.h>

/* A shorter pattern would match every row of a multiplication, and short pieces run slowly. */
enum { LONGEST_PIECE = 480, SHORTEST_PATTERN = 300 };

static const uint64_t hash_base = 0x100000001b3;

typedef struct {
    uint32_t length;
    uint64_t hash;
} pattern;

typedef struct {
    uint64_t *prefix_hashes; /* [n] is the polynomial hash of the kernel's first n instructions */
    uint64_t powers[LONGEST_PIECE + 2];
    pattern *patterns;
    size_t pattern_count;
    uint32_t *lengths;
} cutter;

static uint64_t hash_shape(const zk_ptx_instruction *instruction)
{
    uint64_t hash = instruction->guard.kind;
    for (const char *c = instruction->opcode; *c; c++) hash = hash * hash_base + (uint8_t)*c;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        hash =
            (hash * hash_base + instruction->operands[i].kind) * hash_base + instruction->operands[i].value;
    return zk_sim_random(&hash);
}

static uint64_t hash_range(const cutter *cuts, uint32_t start, uint32_t length)
{
    return cuts->prefix_hashes[start + length] - cuts->prefix_hashes[start] * cuts->powers[length];
}

static uint32_t longest_match(const cutter *cuts, uint32_t start, uint32_t end)
{
    uint32_t best = 0;
    for (size_t i = 0; i < cuts->pattern_count; i++) {
        const pattern *known = &cuts->patterns[i];
        if (known->length > best && known->length <= end - start &&
            known->hash == hash_range(cuts, start, known->length))
            best = known->length;
    }
    return best;
}

/* A new piece runs until a known one starts, but does not part the halves of a product. */
static uint32_t new_piece(cutter *cuts, const zk_ptx_kernel *kernel, uint32_t start, uint32_t end)
{
    uint32_t length = 1;
    while (start + length < end && length < LONGEST_PIECE && !longest_match(cuts, start + length, end))
        length++;
    if (start + length < end && zk_ptx_starts_pair(zk_ptx_instruction_at(kernel, start + length - 1)))
        length++;
    if (length >= SHORTEST_PATTERN)
        *ZK_SIM_APPEND(cuts->patterns, cuts->pattern_count) =
            (pattern){length, hash_range(cuts, start, length)};
    return length;
}

static void cut_run(cutter *cuts, const zk_ptx_kernel *kernel, uint32_t start, uint32_t end)
{
    for (; start < end; start += cuts->lengths[start]) {
        uint32_t known = longest_match(cuts, start, end);
        cuts->lengths[start] = known ? known : new_piece(cuts, kernel, start, end);
    }
}

uint32_t *zk_ptx_cut(const zk_ptx_kernel *kernel)
{
    uint32_t count = kernel->instruction_count;
    cutter cuts = {.prefix_hashes = zk_sim_alloc(count + 1, sizeof(uint64_t)),
                   .powers = {1},
                   .lengths = zk_sim_alloc(count, sizeof(uint32_t))};
    for (size_t i = 1; i < ZK_COUNT_OF(cuts.powers); i++) cuts.powers[i] = cuts.powers[i - 1] * hash_base;

    for (uint32_t i = 0, start = 0, routine = 0; i < count; i++) {
        if (routine < kernel->routine_count && kernel->routines[routine].first_instruction == i)
            routine++, cuts.pattern_count = 0; /* a function is cut alike whatever calls it */
        const zk_ptx_instruction *instruction = zk_ptx_instruction_at(kernel, i);
        cuts.prefix_hashes[i + 1] = cuts.prefix_hashes[i] * hash_base + hash_shape(instruction);
        bool is_control = zk_ptx_is_control(instruction);
        if (!is_control && !instruction->is_labelled) continue;
        cut_run(&cuts, kernel, start, i);
        start = i + is_control;
    }
    free(cuts.prefix_hashes);
    free(cuts.patterns);
    return cuts.lengths;
}
