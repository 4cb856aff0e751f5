/* Additions of sums, for the kernels that do a small part of an MSM's work. Their points stay in memory,
 * which costs little beside the multiplies, and their code exists once. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

template <class Sum> __device__ __noinline__ void add_alone(Sum *sum, const Sum *addend)
{
    working<Sum> value = *sum;
    value.add(*addend, alone()); /* read as it is needed: a copy would take the last of G2's registers */
    *sum = value;
}

template <class Sum> __device__ __noinline__ void add_as_team(Sum *sum, const Sum *addend)
{
    const team lanes{};
    Sum value = *sum;
    value.add(*addend, lanes);
    lanes.store(sum, value);
}

/* One thread, or a team. */
struct adder {
    bool is_team;

    template <class Sum> ZK_DEVICE void add(Sum *sum, const Sum *addend) const
    {
        if (is_team)
            add_as_team(sum, addend);
        else
            add_alone(sum, addend);
    }
};

/* The whole block makes `count` calls of job(number, adder), which do not depend on each other, and meets
 * after them. A team takes under a third of a thread's time, so where there are few, teams make them. */
template <class Job> ZK_DEVICE void share_additions(uint32_t count, Job job)
{
    const adder lanes = {count <= ZK_MOST_TEAM_ADDITIONS};
    const unsigned width = lanes.is_team ? ZK_TEAM_LANES : 1;
#pragma unroll 1
    for (uint32_t i = threadIdx.x / width; i < count; i += ZK_POINT_THREADS / width) job(i, lanes);
    __syncthreads();
}

} // namespace zk
