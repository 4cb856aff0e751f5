/* Tallying a lookup, by a hash table with linear probing, and sorting it by its tallies. One thread a row. */
#pragma once

#include "cuda/kernels/column_parameters.h"
#include "cuda/kernels/kernel.cuh"

namespace zk
{

template <class Field> ZK_DEVICE bool are_equal(const Field a, const Field b)
{
    return Field::from_limbs([&](int i) { return a.limb[i] ^ b.limb[i]; }).is_zero();
}

template <class Field> ZK_DEVICE uint32_t first_slot(const zk_hash_table_parameters &p, const Field &element)
{
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = p.seed;
#pragma unroll
    for (int i = 0; i < Field::limbs; i += 2) {
        hash ^= uint64_t(element.limb[i + 1]) << 32 | element.limb[i];
        hash = hash * golden_ratio ^ __umul64hi(hash, golden_ratio);
    }
    return uint32_t(hash) & p.slot_mask;
}

/* A slot keeps its element, and its row only falls. So a stale read does no harm, and it spares most of a
 * table's equal rows an atomic operation. */
template <class Field> ZK_DEVICE void hash_table(const zk_hash_table_parameters &p)
{
    if (thread_number() >= p.count) return;
    const uint32_t row = uint32_t(thread_number());
    const Field *table = array_at<Field>(p.table), element = table[row];
    if (row > 0 && are_equal(table[row - 1], element)) return;
#pragma unroll 1
    for (uint32_t slot = first_slot(p, element);; slot = slot + 1 & p.slot_mask) {
        uint32_t *place = array_at<uint32_t>(p.slots) + slot, held = *static_cast<volatile uint32_t *>(place);
        if (held == 0) held = atomicCAS(place, 0, ~row);
        if (held == 0) return;
        if (!are_equal(table[~held], element)) continue;
        if (row < ~held) atomicMax(place, ~row);
        return;
    }
}

/* Of the lanes that find one row, or none, the first speaks for all. */
template <class Field> ZK_DEVICE void tally_inputs(const zk_tally_inputs_parameters &p)
{
    const uint32_t lanes = __ballot_sync(whole_warp, thread_number() < p.count);
    if (thread_number() >= p.count) return;
    const uint32_t index = uint32_t(thread_number());
    const Field element = array_at<Field>(p.inputs)[index];
    uint32_t held;
#pragma unroll 1
    for (uint32_t slot = first_slot(p, element);; slot = slot + 1 & p.slot_mask) {
        held = array_at<uint32_t>(p.slots)[slot];
        if (held == 0 || are_equal(array_at<Field>(p.table)[~held], element)) break;
    }
    const uint32_t alike = __match_any_sync(lanes, held);
    if (alike & (1U << lane_number()) - 1) return;
    if (held == 0)
        atomicMin(array_at<uint32_t>(p.missing), index);
    else
        atomicAdd(array_at<uint32_t>(p.tallies) + ~held, __popc(alike));
}

template <class Field> ZK_DEVICE void mark_tallies(const zk_mark_tallies_parameters &p)
{
    if (thread_number() >= p.count) return;
    const uint32_t row = uint32_t(thread_number()), tally = array_at<uint32_t>(p.tallies)[row];
    array_at<uint32_t>(p.sums)[row] = tally;
    array_at<uint32_t>(p.sums)[p.count + row] = tally != 0;
}

ZK_DEVICE uint32_t used_rows_before(const zk_arrange_parameters &p, uint32_t row)
{
    const uint32_t *sums = array_at<uint32_t>(p.sums) + p.count;
    return sums[row] - sums[0];
}

template <class Field> ZK_DEVICE void list_unused(const zk_list_unused_parameters &p)
{
    if (thread_number() >= p.count) return;
    const uint32_t row = uint32_t(thread_number());
    if (array_at<uint32_t>(p.tallies)[row] == 0)
        array_at<uint32_t>(p.unused)[row - used_rows_before(p, row)] = row;
}

/* Each place searches for the last row whose copies start no later, so skewed tallies load the lanes evenly.
 * Only wrong tallies reach the clamps. */
template <class Field> ZK_DEVICE void arrange(const zk_arrange_parameters &p)
{
    if (thread_number() >= p.count) return;
    const uint32_t place = uint32_t(thread_number()), last = p.count - 1,
                   *starts = array_at<uint32_t>(p.sums);
    uint32_t row = 0;
#pragma unroll 1
    for (uint32_t most = last; row < most;) {
        const uint32_t middle = (row + most + 1) / 2;
        if (starts[middle] <= place)
            row = middle;
        else
            most = middle - 1;
    }
    const Field *table = array_at<Field>(p.table);
    array_at<Field>(p.inputs)[place] = table[row];
    if (starts[row] != place)
        row = min(array_at<uint32_t>(p.unused)[min(place - used_rows_before(p, row) - 1, last)], last);
    array_at<Field>(p.beside)[place] = table[row];
}

} // namespace zk
