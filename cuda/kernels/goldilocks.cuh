/* The Goldilocks field, p = 2^64 - 2^32 + 1, in which 2^64 is epsilon = 2^32 - 1 and 2^96 is -1. */
#pragma once

#include "cuda/kernels/carry.cuh"

namespace zk
{

/* An integer modulo 2^96, in which words are summed and shifted without reduction. */
struct goldilocks_sum {
    uint32_t limb[3];

    ZK_DEVICE goldilocks_sum operator+(const goldilocks_sum &other) const
    {
        add_chain chain;
        return {{chain.add(limb[0], other.limb[0]), chain.add(limb[1], other.limb[1]),
                 chain.add(limb[2], other.limb[2])}};
    }

    ZK_DEVICE goldilocks_sum operator-(const goldilocks_sum &other) const
    {
        sub_chain chain;
        return {{chain.sub(limb[0], other.limb[0]), chain.sub(limb[1], other.limb[1]),
                 chain.sub(limb[2], other.limb[2])}};
    }

    /* Needs bits < 32. */
    ZK_DEVICE goldilocks_sum operator<<(unsigned bits) const
    {
        return {{limb[0] << bits, __funnelshift_l(limb[0], limb[1], bits),
                 __funnelshift_l(limb[1], limb[2], bits)}};
    }
};

/* Any word. Each function says which must be below p, and whether its result is. */
struct goldilocks {
    static constexpr uint32_t epsilon = 0xffffffff;

    uint64_t word;

    static ZK_DEVICE goldilocks of(uint32_t low, uint32_t high)
    {
        return {uint64_t(high) << 32 | low};
    }

    ZK_DEVICE uint32_t low() const
    {
        return uint32_t(word);
    }

    ZK_DEVICE uint32_t high() const
    {
        return uint32_t(word >> 32);
    }

    ZK_DEVICE goldilocks_sum widened() const
    {
        return {{low(), high(), 0}};
    }

    /* Not reduced. */
    static ZK_DEVICE goldilocks narrowed(goldilocks_sum sum)
    {
        add_chain chain;
        chain.add_product(sum.limb[0], sum.limb[1], sum.limb[2], epsilon);
        return {of(sum.limb[0], sum.limb[1]).word + uint32_t(-chain.add(0, 0))};
    }

    /* The words from p up have all ones in the high half, and not zero in the low. */
    ZK_DEVICE goldilocks reduced() const
    {
        return high() == epsilon && low() != 0 ? of(low() - 1, 0) : *this;
    }

    /* Needs other <= p, and is reduced if the true difference is below p. */
    ZK_DEVICE goldilocks operator-(goldilocks other) const
    {
        sub_chain chain;
        const uint32_t difference_low = chain.sub(low(), other.low());
        const uint32_t difference_high = chain.sub(high(), other.high());
        return {of(difference_low, difference_high).word - chain.borrow_mask()};
    }

    /* Needs other <= p, and is reduced if the true sum is below 2p. */
    ZK_DEVICE goldilocks operator+(goldilocks other) const
    {
        return *this - goldilocks{of(1, epsilon).word - other.word};
    }

    /* Not reduced. */
    ZK_DEVICE goldilocks lazy_times(goldilocks other) const
    {
        const unsigned __int128 product = (unsigned __int128)word * other.word;
        const goldilocks bottom = {uint64_t(product)}, top = {uint64_t(product >> 64)};
        uint32_t sum_low = bottom.low(), sum_high = bottom.high();
        add_chain fold;
        fold.add_product(sum_low, sum_high, top.low(), epsilon);
        const uint32_t carry = fold.add(0, 0);
        sub_chain chain;
        sum_low = chain.sub(sum_low, top.high());
        sum_high = chain.sub(sum_high, 0);
        const int32_t wraps = chain.sub(carry, 0); /* -1, 0 or 1; making up for it cannot wrap again */
        return {of(sum_low, sum_high + wraps).word - wraps};
    }

    /* Reduced. */
    ZK_DEVICE goldilocks operator*(goldilocks other) const
    {
        return lazy_times(other).reduced();
    }
};

} // namespace zk
