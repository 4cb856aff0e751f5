/* Products by factors that are known in advance, and the kernels that make tables of them.
 *
 * A factor w is kept as K multiples: multiple k is the integer w * 2^(256 (k + 1) / K) mod p. With x cut into
 * K pieces, the sum of piece k times multiple k is x * w * 2^(256 / K), which only 8 / K Montgomery steps
 * bring back to 8 limbs. That takes 64 + 64 / K wide multiplies, where a general product takes 128. */
#pragma once

#include "cuda/kernels/bits.cuh"
#include "cuda/kernels/kernel.cuh"
#include "cuda/kernels/ntt_parameters.h"

namespace zk
{

/* An entry of a table. A multiple is stored as its even limbs and its odd limbs, since ptxas runs those two
 * chains far apart. A group's entries are interleaved, so that neighbours share a cache line. */
template <int multiples> class twiddle
{
    static constexpr int group = ZK_TWIDDLE_GROUP, steps = 8 / multiples;
    uint4 *first;

    ZK_DEVICE explicit twiddle(uint4 *place) : first(place)
    {
    }

  public:
    ZK_DEVICE twiddle(zk_gpu_address table, uint32_t entry)
        : first(array_at<uint4>(table) + (entry / group * group * 2 * multiples + entry % group))
    {
    }

    /* The entry so many further on, which must be in the same group. */
    ZK_DEVICE twiddle operator+(unsigned entries) const
    {
        return twiddle(first + entries);
    }

    /* Multiplies `count` integers below 2^256. Each result is below p plus the sum of the multiples. */
    template <int count = 1, class Modulus> ZK_DEVICE void multiply(field<Modulus> *x) const
    {
        static_assert(headroom<Modulus> >= ZK_NTT_LIFT(Modulus::bits) + 1, "a result is below R");
        montgomery_sum<Modulus, steps> sum[count];
        uint32_t multiple[multiples][8];
#pragma unroll
        for (int i = 0; i < steps; i++) {
#pragma unroll
            for (int k = 0; k < multiples; k++) {
                if (i == 0) read(multiple[k], k);
#pragma unroll
                for (int n = 0; n < count; n++) sum[n].add(i, multiple[k], x[n].limb[steps * k + i], k == 0);
            }
#pragma unroll
            for (int n = 0; n < count; n++) sum[n].clear(i);
        }
#pragma unroll
        for (int n = 0; n < count; n++) sum[n].finish(x[n].limb, steps);
    }

    /* The factor's Montgomery form is its last multiple. */
    template <class Field> static ZK_DEVICE Field multiple_of(const Field &factor, int k)
    {
        if (k == multiples - 1) return factor;
        return factor * Field::from_limbs([=](int i) { return uint32_t(i == steps * (k + 1)); });
    }

    ZK_DEVICE void write(int k, const uint32_t *limb) const
    {
        first[group * 2 * k] = {limb[0], limb[2], limb[4], limb[6]};
        first[group * (2 * k + 1)] = {limb[1], limb[3], limb[5], limb[7]};
    }

  private:
    ZK_DEVICE void read(uint32_t *limb, int k) const
    {
        const uint4 even = __ldg(first + group * 2 * k), odd = __ldg(first + group * (2 * k + 1));
        limb[0] = even.x, limb[2] = even.y, limb[4] = even.z, limb[6] = even.w;
        limb[1] = odd.x, limb[3] = odd.y, limb[5] = odd.z, limb[7] = odd.w;
    }
};

/* The multiples of either add up to lift * p at most, so products by them are below (lift + 1) p. */
template <class Field> using root_entry = twiddle<ZK_ROOT_MULTIPLES(Field::bits)>;
template <class Field> using twist_entry = twiddle<ZK_TWIST_MULTIPLES(Field::bits)>;

template <class Field> ZK_DEVICE Field element_of(const zk_gpu_scalar &scalar)
{
    return Field::from_limbs([&](int i) { return scalar.limb[i]; });
}

/* Gives value * base^exponent, for an exponent of so many bits, and leaves base^(2^bits) in `base`. */
template <class Field> ZK_DEVICE Field times_power(Field value, Field &base, uint32_t exponent, unsigned bits)
{
#pragma unroll 1
    for (unsigned bit = 0; bit < bits; bit++, base = base * base)
        if (exponent >> bit & 1) value = value * base;
    return value;
}

/* The K multiples of w and those of -w add up to K p, so those of one of the two make half that at most. */
template <class Field> ZK_DEVICE void make_roots(const zk_make_roots_parameters &p)
{
    using Element = typename Field::compact;
    constexpr int multiples = ZK_ROOT_MULTIPLES(Field::bits);
    __shared__ bool is_negated[1 << ZK_NTT_LOG_TILE >> 1];
    const unsigned b = threadIdx.x;
    Element root = element_of<Element>(p.root), sum = Element::zero(), multiple[multiples];
    const Element factor = times_power(Element::one(), root, reverse_bits(b, p.log_count), p.log_count);
    int wraps = 0;
#pragma unroll
    for (int k = 0; k < multiples; k++) {
        multiple[k] = root_entry<Field>::multiple_of(factor, k);
        sum = sum + multiple[k];
        wraps += sum < multiple[k];
    }
    const bool negates = is_negated[b] = b > 0 && wraps >= multiples / 2; /* entry 0 is never read */
#pragma unroll
    for (int k = 0; k < multiples; k++)
        root_entry<Field>(p.out.entries, b)
            .write(k, Element::select(negates, -multiple[k], multiple[k]).limb);
    __syncthreads();
    if (2 * b < blockDim.x)
        array_at<uint8_t>(p.out.signs)[b] = negates | is_negated[2 * b] << 1 | is_negated[2 * b + 1] << 2;
}

/* A thread makes a run of evenly spaced rows of one column, each from the one before. */
template <class Field> ZK_DEVICE void make_twists(const zk_make_twists_parameters &p)
{
    using Element = typename Field::compact;
    const unsigned log_gap = p.log_height - p.log_run;
    const uint32_t column = uint32_t(thread_number()) >> log_gap,
                   first_row = low_bits(thread_number(), log_gap);
    if (column >> p.log_columns) return;
    Element by_column = element_of<Element>(p.by_column), by_both = element_of<Element>(p.by_both);
    Element factor = times_power(element_of<Element>(p.scale), by_column, column, p.log_columns);
    Element ratio = times_power(element_of<Element>(p.by_row), by_both, column, p.log_columns);
    factor = times_power(factor, ratio, first_row, log_gap);
#pragma unroll 1
    for (uint32_t row = first_row; row >> p.log_height == 0; row += 1 << log_gap, factor = factor * ratio) {
        const twist_entry<Field> entry(p.out, column << p.log_height |
                                                  (p.reversed ? reverse_bits(row, p.log_height) : row));
#pragma unroll
        for (int k = 0; k < ZK_TWIST_MULTIPLES(Field::bits); k++)
            entry.write(k, twist_entry<Field>::multiple_of(factor, k).limb);
    }
}

} // namespace zk
