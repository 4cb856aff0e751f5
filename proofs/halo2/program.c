#include "proofs/halo2/program.h"

zk_status zk_halo2_program_check(const zk_halo2_program *program, uint32_t query_count,
                                 uint32_t challenge_count, zk_error *err)
{
    for (uint32_t i = 0; i < program->instruction_count; i++) {
        const struct {
            uint32_t a, b;
        } bounds[] = {
            [ZK_HALO2_CONSTANT] = {program->constant_count, 1},
            [ZK_HALO2_QUERY] = {query_count, 1},
            [ZK_HALO2_CHALLENGE] = {challenge_count, 1},
            [ZK_HALO2_THETA] = {1, 1},
            [ZK_HALO2_NEGATE] = {i, 1},
            [ZK_HALO2_ADD] = {i, i},
            [ZK_HALO2_SUBTRACT] = {i, i},
            [ZK_HALO2_MULTIPLY] = {i, i},
        };
        const zk_halo2_instruction step = program->instructions[i];
        if (step.opcode >= ZK_COUNT_OF(bounds))
            return zk_fail(err, ZK_E_INPUT, "instruction %u has the unknown opcode %u", i, step.opcode);
        if (step.a >= bounds[step.opcode].a || step.b >= bounds[step.opcode].b)
            return zk_fail(err, ZK_E_INPUT, "instruction %u has an operand that does not exist", i);
    }
    return ZK_OK;
}
