/* Unsigned integers in 32-bit limbs, and their whole products. Sums and differences are modulo R, which is
 * 2^(32 n). */
#pragma once

#include "cuda/kernels/carry.cuh"

namespace zk
{

template <int n> struct alignas(16) integer {
    uint32_t limb[n];

    /* Limb i is source(i), asked for in rising order. */
    template <class Limbs> static ZK_DEVICE integer from_limbs(Limbs source)
    {
        integer value;
#pragma unroll
        for (int i = 0; i < n; i++) value.limb[i] = source(i);
        return value;
    }

    friend ZK_DEVICE integer operator+(const integer &a, const integer &b)
    {
        add_chain chain;
        return from_limbs([&](int i) { return chain.add(a.limb[i], b.limb[i]); });
    }

    friend ZK_DEVICE integer operator-(const integer &a, const integer &b)
    {
        sub_chain chain;
        return from_limbs([&](int i) { return chain.sub(a.limb[i], b.limb[i]); });
    }

    /* By fewer than 32 bits. */
    ZK_DEVICE integer operator<<(int bits) const
    {
        return from_limbs([&](int i) { return __funnelshift_l(i > 0 ? limb[i - 1] : 0, limb[i], bits); });
    }
};

/* Products that start at even limbs and those that start at odd ones, kept apart as in montgomery_sum. */
template <int n> class product_sum
{
    uint32_t part[2][2 * n + 1] = {};

  public:
    /* Adds a * b at limb `at`. */
    ZK_DEVICE void add(add_chain &chain, int at, uint32_t a, uint32_t b)
    {
        chain.add_product(part[at % 2][at], part[at % 2][at + 1], a, b);
    }

    /* The same for a long factor. Gives its even limbs' chain, whose carry belongs at limb at + n. */
    ZK_DEVICE add_chain add_row(int at, const integer<n> &a, uint32_t b)
    {
        add_chain odd, even;
#pragma unroll
        for (int j = 1; j < n; j += 2) add(odd, at + j, a.limb[j], b);
#pragma unroll
        for (int j = 0; j < n; j += 2) add(even, at + j, a.limb[j], b);
        return even;
    }

    ZK_DEVICE void add_carry(add_chain &chain, int at)
    {
        part[1 - at % 2][at] = chain.add(part[1 - at % 2][at], 0);
    }

    ZK_DEVICE integer<2 * n> total() const
    {
        add_chain chain;
        return integer<2 * n>::from_limbs(
            [&](int i) { return i ? chain.add(part[0][i], part[1][i]) : part[0][0]; });
    }
};

/* The sum of a[k] * b[k], where the a[k] sum to less than R. If `is_small`, all the factors together do. Then
 * the products with a top limb cannot overflow their pair of limbs, so each chain can end in one of the last
 * row's, and no instruction is spent on its carry. */
template <bool is_small, int n, int terms>
ZK_DEVICE integer<2 * n> sum_of_products(const integer<n> (&a)[terms], const integer<n> (&b)[terms])
{
    product_sum<n> sum;
#pragma unroll
    for (int k = 0; k < terms; k++) {
        add_chain chain;
        if (is_small) sum.add(chain, n - 1, a[k].limb[0], b[k].limb[n - 1]);
    }
#pragma unroll
    for (int i = 0; i < n - is_small; i++) {
#pragma unroll
        for (int k = 0; k < terms; k++) {
            add_chain chain = sum.add_row(i, a[k], b[k].limb[i]);
            if constexpr (is_small)
                sum.add(chain, i + n, a[k].limb[i + 1], b[k].limb[n - 1]);
            else if (i + k > 0)
                sum.add_carry(chain, i + n);
        }
    }
    return sum.total();
}

/* For a below R / 2. A chain takes the limbs that are `gap` apart, and ends in a pair that was still zero. */
template <int n> ZK_DEVICE integer<2 * n> square_of(const integer<n> &a)
{
    const integer<n> twice = a << 1;
    product_sum<n> sum;
#pragma unroll
    for (int gap = n - 1; gap >= 0; gap--) {
        add_chain chain;
#pragma unroll
        for (int j = 0; j < n; j++) {
            const uint32_t factor = gap > 1 ? twice.limb[j] : __funnelshift_l(0, a.limb[j], gap);
            if (j >= gap) sum.add(chain, 2 * j - gap, factor, a.limb[j - gap]);
        }
    }
    return sum.total();
}

} // namespace zk
