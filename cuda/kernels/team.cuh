/* Ways for a formula to take its products. `multiply` takes up to four that do not depend on each other, and
 * `reduce` makes a field element of one, less any terms. tensor_cores.cuh has a third way. */
#pragma once

#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/msm_parameters.h"

namespace zk
{

template <class Field, int count> struct products {
    Field value[count];
};

/* One after another. */
struct alone {
    /* A field's own multiply has reduced it. */
    template <class Field> ZK_DEVICE Field reduce(const Field &product) const
    {
        return product;
    }

    template <class Field, int count>
    ZK_DEVICE products<Field, count> multiply(const Field (&a)[count], const Field (&b)[count]) const
    {
        products<Field, count> out;
#pragma unroll
        for (int i = 0; i < count; i++) out.value[i] = a[i] * b[i];
        return out;
    }
};

/* Where a block's teams exchange their products. */
template <class Field> ZK_DEVICE Field *team_results()
{
    __shared__ Field results[ZK_POINT_THREADS];
    return results;
}

/* All at once, on neighbouring lanes that hold the same values and make the same calls. It shortens a chain
 * that the whole card would otherwise wait for. */
struct team {
    const unsigned member = threadIdx.x % ZK_TEAM_LANES, first_thread = threadIdx.x - member;

    /* Each member then sees what the others have written. */
    ZK_DEVICE void meet() const
    {
        __syncwarp(((1U << ZK_TEAM_LANES) - 1) << first_thread % warp_lanes);
    }

    /* Every member's earlier reads see the old value, and its later ones the new. */
    template <class Value> ZK_DEVICE void store(Value *to, const Value &value) const
    {
        meet();
        if (member == 0) *to = value;
        meet();
    }

    template <class Field, int count>
    ZK_DEVICE products<Field, count> multiply(const Field (&a)[count], const Field (&b)[count]) const
    {
        static_assert(count <= ZK_TEAM_LANES, "a product for each member");
        Field *results = team_results<Field>();
        Field own_a = a[0], own_b = b[0];
#pragma unroll
        for (int i = 1; i < count; i++) {
            own_a = Field::select(member == i, a[i], own_a);
            own_b = Field::select(member == i, b[i], own_b);
        }
        if (member < count) results[threadIdx.x] = own_a * own_b;
        meet();
        products<Field, count> out;
#pragma unroll
        for (int i = 0; i < count; i++) out.value[i] = results[first_thread + i];
        meet();
        return out;
    }
};

} // namespace zk
