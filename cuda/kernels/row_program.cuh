/* The interpreter of ZK_OP_PROGRAM, with one thread a row. All threads take the same step, so none diverges.
 */
#pragma once

#include "cuda/kernels/column_parameters.h"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

/* Each half of a register lies beside those of the other threads, so that no two lanes meet in a bank. */
ZK_DEVICE uint4 *row_register(uint32_t number)
{
    extern __shared__ uint4 row_registers[];
    return row_registers + number * 2 * ZK_PROGRAM_THREADS + threadIdx.x;
}

template <class Field> ZK_DEVICE Field read_register(uint32_t number)
{
    const uint4 low = row_register(number)[0], high = row_register(number)[ZK_PROGRAM_THREADS];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

template <class Field> ZK_DEVICE void write_register(uint32_t number, const Field &value)
{
    const uint32_t *limb = value.limb;
    row_register(number)[0] = {limb[0], limb[1], limb[2], limb[3]};
    row_register(number)[ZK_PROGRAM_THREADS] = {limb[4], limb[5], limb[6], limb[7]};
}

/* A step is read in one load. */
ZK_DEVICE zk_row_step step_of(uint2 words)
{
    return {uint8_t(words.x), uint8_t(words.x >> 8), uint8_t(words.x >> 16), uint8_t(words.x >> 24), words.y};
}

/* Each block checks the program for itself, at a small part of the cost of running it. */
template <class Field> ZK_DEVICE void run_program(const zk_run_program_parameters &p)
{
    const uint2 *steps = array_at<uint2>(p.steps);
    const zk_row_cell *cells = array_at<zk_row_cell>(p.cells);
    const zk_row_limits limits = p.limits;
    bool is_sound = true;
#pragma unroll 1
    for (uint64_t i = threadIdx.x; i < p.step_count; i += ZK_PROGRAM_THREADS)
        is_sound &= zk_row_step_is_in_bounds(step_of(steps[i]), cells, &limits);
    if (!__syncthreads_and(is_sound) || thread_number() >= limits.rows) return;

    const uint32_t row = limits.first_row + uint32_t(thread_number());
    uint2 next = steps[0];
#pragma unroll 1
    for (uint32_t i = 0; i < p.step_count;) {
        const zk_row_step step = step_of(next);
        if (++i < p.step_count) next = steps[i];
        Field value;
        if (step.kind <= ZK_ROW_STORE) {
            const zk_row_cell cell = cells[step.c];
            Field *element = array_at<Field>(p.columns) + cell.first + ((row + cell.rotation) & cell.mask);
            if (step.kind == ZK_ROW_STORE) {
                *element = read_register<Field>(step.a);
                continue;
            }
            value = *element;
        } else {
            const bool has_constant = step.kind == ZK_ROW_CONSTANT || step.kind >= ZK_ROW_SCALE;
            value = has_constant ? array_at<Field>(p.constants)[step.c] : read_register<Field>(step.b);
            if (step.kind != ZK_ROW_CONSTANT) {
                Field other = read_register<Field>(step.a);
                if (step.kind >= ZK_ROW_MUL) value = other * value;
                if (step.kind == ZK_ROW_SCALE_ADD) other = read_register<Field>(step.b);
                if (step.kind == ZK_ROW_ADD || step.kind == ZK_ROW_SCALE_ADD) value = other + value;
                if (step.kind == ZK_ROW_SUB) value = other - value;
            }
        }
        write_register(step.out, value);
    }
}

} // namespace zk
