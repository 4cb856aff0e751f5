/* The accumulation of msm_accumulate.cuh with its products reduced on the tensor cores. It has the same
 * parameters and formulas, and gives the same sums bit for bit, but for what an empty sum's other coordinates
 * hold. A reduction needs the whole warp, so here a warp's lanes never part. */
#pragma once

#include "cuda/kernels/msm_accumulate.cuh"
#include "cuda/kernels/tensor_cores.cuh"

namespace zk
{

/* Running sums. Each takes a `base` from memory, and gives a `sum` to store. */

template <class Modulus> struct warp_xyzz {
    using cores = tensor_cores<Modulus>;
    using element = typename cores::element;
    using exact = loose<Modulus, bound_of_p>;
    using coordinate = typename field<Modulus>::compact;
    using base = affine<exact>;
    using sum = xyzz<coordinate>;

    xyzz<element> point = {};
    bool is_fresh;

    ZK_DEVICE void restart()
    {
        is_fresh = true;
    }

    ZK_DEVICE sum value() const
    {
        return {point.x.template to<coordinate>(), point.y.template to<coordinate>(),
                point.zz.template to<coordinate>(), point.zzz.template to<coordinate>()};
    }

    /* If any lane may have equal, opposite or infinite points, the whole warp adds in the ordinary way. A
     * fresh lane goes through the motions with the others, and then takes the base. */
    ZK_DEVICE void add(const base &a, bool negated, const cores &lanes)
    {
        const auto &ordinary = reinterpret_cast<const affine<coordinate> &>(a);
        const exact a_x = a.x;
        const element run = point.run_to(a_x, lanes);
        const bool is_rare = run.may_be_zero() || point.zz.may_be_zero() || a_x.may_be_zero();
        if (__any_sync(whole_warp, is_rare && !is_fresh)) {
            sum total = value();
            total.add(ordinary, negated);
            become(total);
        } else {
            const element run_squared = lanes.reduce(run.squared());
            const exact a_y = a.y;
            point.follow_line(run, run_squared, point.rise_to(exact::select(negated, -a_y, a_y), lanes), true,
                              lanes);
        }
        if (is_fresh) {
            affine<coordinate> first = ordinary;
            if (negated) first.y = -first.y;
            become(sum::from(first));
        }
        is_fresh = false;
    }

  private:
    ZK_DEVICE void become(const sum &a)
    {
        point = {element::from(a.x), element::from(a.y), element::from(a.zz), element::from(a.zzz)};
    }
};

template <class Modulus, class Form>
struct warp_edwards : hasty_edwards<typename tensor_cores<Modulus>::element, Form> {
    using cores = tensor_cores<Modulus>;
    using coordinate = field<Modulus>;
    using base = edwards_base<loose<Modulus, bound_of_p>>;
    using sum = edwards<coordinate, Form>;

    ZK_DEVICE sum value() const
    {
        return {this->x.template to<coordinate>(), this->y.template to<coordinate>(),
                this->t.template to<coordinate>(), this->z.template to<coordinate>()};
    }
};

/* The groups of group.cuh that have this kernel. `hot_blocks` are as many as their registers allow. */

struct bls377_g1_tensor : bls377_g1 {
    using hot_sum = warp_edwards<zk_bls377_fq_modulus, zk_bls377_edwards_form>;
};

struct bn254_g1_tensor : bn254_g1 {
    using hot_sum = warp_xyzz<zk_bn254_fq_modulus>;
    static constexpr int hot_blocks = 4;
};

/* A lane whose run is short, or that has none, goes on adding the last ref and stores nothing. */
template <class Group> ZK_DEVICE void warp_accumulate(const zk_warp_accumulate_parameters &p)
{
    using running_sum = typename Group::hot_sum;
    using sum = typename running_sum::sum;
    const uint32_t *ends = array_at<uint32_t>(p.sorted.ends), *refs = array_at<uint32_t>(p.sorted.refs);
    const uint32_t thread = thread_number(), total = ends[p.buckets - 1], run = run_length(p, total);
    uint32_t position = thread * run, *head_bucket = array_at<uint32_t>(p.heads.buckets) + thread;
    if (thread < p.heads.count) *head_bucket = no_bucket;
    if (__all_sync(whole_warp, position >= total)) return;

    const uint32_t end = min(position + run, total);
    uint32_t bucket = 0, stop = 0; /* the position after which the sum is stored */
    sum *destination = nullptr;
    if (position < end) {
        bucket = bucket_at(position, ends, 0, p.buckets);
        stop = min(ends[bucket], end);
        destination = first_destination<sum>(p, thread, position, bucket);
    }

    const typename running_sum::cores lanes;
    const auto *points = array_at<typename running_sum::base>(p.points);
    running_sum running;
    running.restart();
    uint32_t next_ref = refs[min(position, end - 1)];
#pragma unroll 1
    do {
        const uint32_t ref = next_ref;
        position++;
        next_ref = refs[min(position, end - 1)];
        running.add(points[ref / 2], ref % 2, lanes);
        if (position == stop) {
            const sum value = running.value();
            *destination = value;
            if (Group::can_lose_sums && value.is_empty()) *head_bucket = run_was_lost;
            running.restart();
            if (position < end) {
                bucket = bucket_at(position, ends, bucket + 1, p.buckets);
                stop = min(ends[bucket], end);
                destination = array_at<sum>(p.sums) + bucket;
            }
        }
    } while (__any_sync(whole_warp, position < end));
}

/* A checksum of all that either accumulation has left in memory that was cleared before it. */
template <class Group> ZK_DEVICE void digest_sums(const zk_digest_sums_parameters &p)
{
    using sum = typename Group::sum;
    const zk_accumulate_parameters &filled = p.filled;
    const uint32_t thread = thread_number(), head = thread - filled.buckets;
    const bool is_head = thread >= filled.buckets;
    if (is_head && head >= filled.heads.count) return;
    const sum &item = is_head ? array_at<sum>(filled.heads.sums)[head] : array_at<sum>(filled.sums)[thread];

    uint32_t hash = thread;
    auto mix = [&](uint32_t word) { hash = __funnelshift_l(hash, hash, 13) * 0x9e3779b1 + word; };
    if (is_head) mix(array_at<uint32_t>(filled.heads.buckets)[head]);
    const unsigned words = item.is_empty() ? 0 : sizeof item / sizeof(uint32_t);
#pragma unroll 1
    for (unsigned i = 0; i < words; i++) mix(reinterpret_cast<const uint32_t *>(&item)[i]);
    mix(0);
    atomicAdd(array_at<uint32_t>(p.digest), hash);
}

} // namespace zk
