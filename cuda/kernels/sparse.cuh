/* One level of a sparse product: see ops/sparse.c. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/scalar_parameters.h"

namespace zk
{

/* Gives each lane the sum from itself to the end of its row. `starts` has the lanes that begin one. It
 * takes as many steps as the warp's longest row needs. */
template <class Field> ZK_DEVICE Field sum_to_row_end(Field value, unsigned starts)
{
    unsigned reaching = ~starts >> 1; /* the lanes whose row goes on for `distance` more */
#pragma unroll 1
    for (unsigned distance = 1; reaching != 0; reaching &= reaching >> distance, distance *= 2) {
        const Field later =
            Field::from_limbs([&](int i) { return __shfl_down_sync(whole_warp, value.limb[i], distance); });
        value = Field::select(reaching >> lane_number() & 1, value + later, value);
    }
    return value;
}

/* One thread for each term and input. */
template <class Field> ZK_DEVICE void sum_rows(const zk_sum_rows_parameters &p)
{
    const uint32_t threads_an_input = (p.count + warp_lanes - 1) / warp_lanes * warp_lanes;
    const uint32_t input = thread_number() / threads_an_input, number = thread_number() % threads_an_input;
    if (input >= p.inputs) return;
    const bool present = number < p.count;
    const zk_gpu_term *term = vector_of<zk_gpu_term>(p.terms, input) + (present ? number : 0);
    const uint32_t vector = term->vector, row = term->row;
    const bool continues = present && number > 0 && term[-1].vector == vector && term[-1].row == row;

    Field value = Field::zero();
    if (present && (!p.in.address || term->column < p.columns)) {
        value = Field::from_limbs([&](int i) { return term->factor.limb[i]; });
        if (p.in.address) {
            const Field element = vector_of<Field>(p.in, input)[term->column];
            value = element * value;
        }
    }
    value = sum_to_row_end(value, __ballot_sync(whole_warp, !continues));

    if (!continues && vector < p.vectors && row < p.rows && !value.is_zero()) {
        Field *out = vector_of<Field>(p.out, vector * p.batch + input) + row;
        const Field before = *out;
        *out = before + value;
    }
    if (lane_number() == 0 && p.heads) {
        zk_gpu_term head = {vector, row};
#pragma unroll
        for (int i = 0; i < Field::limbs; i++) head.factor.limb[i] = continues ? value.limb[i] : 0;
        array_at<zk_gpu_term>(p.heads)[thread_number() / warp_lanes] = head;
    }
}

} // namespace zk
