/* Fills the buckets. Every thread takes an equal run of the sorted refs, wherever the buckets begin and
 * end, so lanes are evenly loaded however skewed the scalars are. A bucket belongs to the thread in whose
 * run it begins. What later threads sum of it are their heads, which are merged into it afterwards. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

/* What a head may have in the place of its bucket. */
constexpr uint32_t no_bucket = 0xffffffff, run_was_lost = 0xfffffffe;

/* The bucket that holds the position, which is `first` or a later one. */
ZK_DEVICE uint32_t bucket_at(uint32_t position, const uint32_t *ends, uint32_t first, uint32_t buckets)
{
    if (ends[first] > position) return first;
    uint32_t last = buckets - 1;
    while (first < last) {
        uint32_t middle = (first + last) / 2;
        if (ends[middle] > position)
            last = middle;
        else
            first = middle + 1;
    }
    return first;
}

ZK_DEVICE uint32_t run_length(const zk_accumulate_parameters &p, uint32_t total)
{
    return max((total + p.heads.count - 1) / p.heads.count, ZK_LEAST_RUN);
}

/* Where the sum goes with which a run starts: to its bucket if that starts there too, else to its head. */
template <class Sum>
ZK_DEVICE Sum *first_destination(const zk_accumulate_parameters &p, uint32_t thread, uint32_t position,
                                 uint32_t bucket)
{
    Sum *destination = array_at<Sum>(p.sums) + bucket;
    if (position > (bucket > 0 ? array_at<uint32_t>(p.sorted.ends)[bucket - 1] : 0)) {
        array_at<uint32_t>(p.heads.buckets)[thread] = bucket;
        destination = array_at<Sum>(p.heads.sums) + thread;
    }
    return destination;
}

/* A bucket that has no digit is not written. A bulky sum is added up where it belongs. */
template <class Sum, bool can_lose> ZK_DEVICE void sum_run(const zk_accumulate_parameters &p, uint32_t thread)
{
    const uint32_t *ends = array_at<uint32_t>(p.sorted.ends), *refs = array_at<uint32_t>(p.sorted.refs);
    const uint32_t total = ends[p.buckets - 1], run = run_length(p, total);
    uint32_t position = thread * run, *head_bucket = array_at<uint32_t>(p.heads.buckets) + thread;
    *head_bucket = no_bucket;
    if (position >= total) return;

    uint32_t bucket = bucket_at(position, ends, 0, p.buckets), bucket_end = ends[bucket];
    Sum *destination = first_destination<Sum>(p, thread, position, bucket);

    Sum in_registers = {};
    auto running = [&]() -> Sum & { return is_bulky<Sum> ? *destination : in_registers; };
    running().restart();
    auto put_away = [&] {
        *destination = running();
        if (can_lose && running().is_empty()) *head_bucket = run_was_lost;
    };
#pragma unroll 1
    for (const uint32_t end = min(position + run, total); position < end; position++) {
        if (position == bucket_end) {
            put_away();
            bucket = bucket_at(position, ends, bucket + 1, p.buckets);
            bucket_end = ends[bucket];
            destination = array_at<Sum>(p.sums) + bucket;
            running().restart();
        }
        const uint32_t ref = refs[position];
        running().add(array_at<typename Sum::base>(p.points)[ref / 2], ref % 2);
    }
    put_away();
}

template <class Group> ZK_DEVICE void accumulate(const zk_accumulate_parameters &p)
{
    const uint32_t thread = thread_number();
    if (thread < p.heads.count) sum_run<typename Group::hot_sum, Group::can_lose_sums>(p, thread);
}

/* Sums the lost runs again, with care. Only bases outside the subgroup of odd order can cause one. This is a
 * kernel of its own so that its registers do not cost the accumulation any warps. */
template <class Group> ZK_DEVICE void mend_runs(const zk_mend_runs_parameters &p)
{
    if constexpr (Group::can_lose_sums) {
        const uint32_t thread = thread_number();
        if (thread < p.heads.count && array_at<uint32_t>(p.heads.buckets)[thread] == run_was_lost)
            sum_run<typename Group::sum, false>(p, thread);
    }
}

} // namespace zk
