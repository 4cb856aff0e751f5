/* A prime field in 32-bit limbs, with the layout and the Montgomery form of packed elements. Every value
 * is below p. `Modulus` comes from <curve>_constants.cuh. R is 2^(32 limbs). */
#pragma once

#include "cuda/kernels/carry.cuh"

namespace zk
{

/* How many times p fits below R, with a unit of the top limb to spare for each. Bounds are held to it. */
template <class Modulus> constexpr int headroom = (1ULL << 32) / (Modulus::p(Modulus::limbs - 1) + 2ULL);

/* A sum of products, reduced a limb at a time.
 *
 * A wide multiply adds to an aligned pair of registers, so products that start at even limbs and those
 * that start at odd ones go to separate accumulators, each with its own unbroken carry chain. The two
 * are merged only at the limb that is about to be cleared. The sum must stay below 2^32 R.
 *
 * A sum of few steps and many rows gives its number of steps, which saves additions in the last. */
template <class Modulus, int known_steps = 0> class montgomery_sum
{
    static constexpr int limbs = Modulus::limbs;
    uint32_t part[2][2 * limbs] = {};

    /* Adds a(j) * b at limb i + j, for odd j from `first`. Nothing can overflow the top limb. */
    template <class Limbs> ZK_DEVICE void add_odd(int i, add_chain chain, Limbs a, uint32_t b, int first)
    {
        uint32_t *odd = &part[1 - i % 2][i];
#pragma unroll
        for (int j = 1; j < limbs; j += 2)
            if (j >= first) chain.add_product(odd[j], odd[j + 1], a(j), b);
    }

    /* The same for even j from `first`. The carry goes to the other accumulator's top limb or, in a last
     * step, to its own, where ptxas can add two carries at a time. */
    template <class Limbs> ZK_DEVICE void add_even(int i, add_chain chain, Limbs a, uint32_t b, int first)
    {
        uint32_t *even = &part[i % 2][i], &top = part[i + 1 == known_steps ? i % 2 : 1 - i % 2][i + limbs];
#pragma unroll
        for (int j = 0; j < limbs; j += 2)
            if (j >= first) chain.add_product(even[j], even[j + 1], a(j), b);
        top = chain.add(top, 0);
    }

    /* Leaves all of limb i in one accumulator. Its carry is for a chain that starts at the next limb. */
    ZK_DEVICE add_chain merge(int i)
    {
        add_chain chain;
        if (i > 0) part[i % 2][i] = chain.add(part[i % 2][i], part[1 - i % 2][i]);
        return chain;
    }

  public:
    /* Step i adds one or more rows, and then clears its limb. */
    ZK_DEVICE void add(int i, const uint32_t *a, uint32_t b, bool is_first_row)
    {
        auto factor = [a](int j) { return a[j]; };
        add_odd(i, is_first_row ? merge(i) : add_chain(), factor, b, 1);
        add_even(i, add_chain(), factor, b, 0);
    }

    /* The whole of a square's step i: a[i] times itself and twice the higher limbs. */
    ZK_DEVICE void add_square_and_clear(int i, const uint32_t *a)
    {
        auto factor = [=](int j) {
            return j == i ? a[j] : __funnelshift_l(j > i + 1 ? a[j - 1] : 0, a[j], 1);
        };
        auto modulus = [](int j) { return Modulus::p(j); };
        add_odd(i, add_chain(), factor, a[i], i);
        if (i + 1 < limbs) add_even(i, add_chain(), factor, a[i], i);
        const add_chain merged = merge(i);
        const uint32_t quotient = part[i % 2][i] * Modulus::negated_inverse;
        add_odd(i, merged, modulus, quotient, 1);
        add_even(i, add_chain(), modulus, quotient, 0);
    }

    ZK_DEVICE void clear(int i)
    {
        auto modulus = [](int j) { return Modulus::p(j); };
        uint32_t *even = &part[i % 2][i], quotient;
        add_chain chain;
        if (Modulus::p(0) == 1) {
            /* The quotient is -even[0], and adding it carries just when adding -1 does. Written as a
             * negation, ptxas would fold it into the low halves and then fail to pair them up. */
            quotient = ~chain.add(even[0], 0xffffffff);
            even[1] = chain.add(even[1], 0);
            add_even(i, chain, modulus, quotient, 2);
        } else {
            quotient = even[0] * Modulus::negated_inverse;
            add_even(i, chain, modulus, quotient, 0);
        }
        add_odd(i, add_chain(), modulus, quotient, 1);
    }

    /* After the last step: the sum over 2^(32 steps). */
    ZK_DEVICE void finish(uint32_t *out, int steps) const
    {
        add_chain chain;
#pragma unroll
        for (int j = 0; j < limbs; j++) out[j] = chain.add(part[0][steps + j], part[1][steps + j]);
    }
};

/* A compact field calls its multiplies, so that a kernel has one copy of each. That costs a move of each
 * limb, and spares the instruction cache and the compiler. */
template <class Modulus, bool is_compact = false> struct alignas(16) field {
    using compact = field<Modulus, true>;
    static constexpr int limbs = Modulus::limbs, bits = Modulus::bits;
    static_assert(headroom<Modulus> >= 2, "a sum of two elements is below R, and p is positive if signed");
    uint32_t limb[limbs];

    /* Limb i is source(i), asked for in rising order. */
    template <class Limbs> static ZK_DEVICE field from_limbs(Limbs source)
    {
        field value;
#pragma unroll
        for (int i = 0; i < limbs; i++) value.limb[i] = source(i);
        return value;
    }

    static ZK_DEVICE field zero()
    {
        return {};
    }

    static ZK_DEVICE field one()
    {
        return from_limbs([](int i) { return Modulus::one(i); });
    }

    ZK_DEVICE bool is_zero() const
    {
        uint32_t any_bit = 0;
#pragma unroll
        for (int i = 0; i < limbs; i++) any_bit |= limb[i];
        return any_bit == 0;
    }

    static ZK_DEVICE field select(bool condition, const field &a, const field &b)
    {
        return from_limbs([&](int i) { return condition ? a.limb[i] : b.limb[i]; });
    }

    /* Whether a < b as integers. */
    friend ZK_DEVICE bool operator<(const field &a, const field &b)
    {
        sub_chain chain;
#pragma unroll
        for (int i = 0; i < limbs; i++) chain.sub(a.limb[i], b.limb[i]);
        return chain.borrow_mask() != 0;
    }

    friend ZK_DEVICE field operator+(const field &a, const field &b)
    {
        add_chain chain;
        return from_limbs([&](int i) { return chain.add(a.limb[i], b.limb[i]); }).reduced();
    }

    friend ZK_DEVICE field operator-(const field &a, const field &b)
    {
        sub_chain down;
        field difference = from_limbs([&](int i) { return down.sub(a.limb[i], b.limb[i]); });
        uint32_t negative = down.borrow_mask();
        add_chain up;
        return from_limbs([&](int i) { return up.add(difference.limb[i], Modulus::p(i) & negative); });
    }

    ZK_DEVICE field operator-() const
    {
        return zero() - *this;
    }

    /* 2 limbs^2 wide multiplies, less `limbs` where p is 1 mod 2^32. b may be any integer below R. */
    friend ZK_DEVICE field operator*(const field &a, const field &b)
    {
        if constexpr (is_compact)
            return called_product(a, b);
        else
            return sum_of_products({a}, {b});
    }

    /* a * b + c * d, for the price of one and a half multiplies. */
    static ZK_DEVICE field dot(const field &a, const field &b, const field &c, const field &d)
    {
        if constexpr (is_compact)
            return called_dot(a, b, c, d);
        else
            return sum_of_products({a, c}, {b, d});
    }

    /* The sum of a[i] * b[i], for two and a half where it is inlined. */
    static ZK_DEVICE field dot(const field (&a)[4], const field (&b)[4])
    {
        if constexpr (is_compact)
            return dot(a[0], b[0], a[1], b[1]) + dot(a[2], b[2], a[3], b[3]);
        else
            return sum_of_products(a, b);
    }

    /* (a * u + b * v) / 2^32, where u + v is below 2^32. */
    static ZK_DEVICE field short_dot(const field &a, uint32_t u, const field &b, uint32_t v)
    {
        montgomery_sum<Modulus> sum;
        sum.add(0, a.limb, u, true);
        sum.add(0, b.limb, v, false);
        sum.clear(0);
        return result_of(sum, 1);
    }

    /* Where it is inlined, each product of two different limbs is taken once: 0.8 multiplies. Its first
     * row is of twice the value, so the sum needs room for 3p. */
    ZK_DEVICE field squared() const
    {
        if constexpr (is_compact || headroom<Modulus> < 3) {
            return *this * *this;
        } else {
            montgomery_sum<Modulus> sum;
#pragma unroll
            for (int i = 0; i < limbs; i++) sum.add_square_and_clear(i, limb);
            return result_of(sum, limbs);
        }
    }

    ZK_DEVICE field twice() const
    {
        return *this + *this;
    }

    /* Out of Montgomery form. */
    ZK_DEVICE field to_integer() const
    {
        return *this * field{{1}};
    }

    /* Into Montgomery form, from any integer below R. */
    static ZK_DEVICE field from_integer(const field &integer)
    {
        return from_limbs([](int i) { return Modulus::r_squared(i); }) * integer;
    }

    /* The element low + high * R, from any two integers below R. */
    static ZK_DEVICE field from_wide(const field &low, const field &high)
    {
        field r_squared = from_limbs([](int i) { return Modulus::r_squared(i); });
        field r_cubed = from_limbs([](int i) { return Modulus::r_cubed(i); });
        return r_squared * low + r_cubed * high;
    }

    /* From a value below 2p. */
    ZK_DEVICE field reduced() const
    {
        sub_chain chain;
        field less = from_limbs([&](int i) { return chain.sub(limb[i], Modulus::p(i)); });
        return select(chain.borrow_mask() != 0, *this, less);
    }

  private:
    static ZK_DEVICE field result_of(const montgomery_sum<Modulus> &sum, int steps)
    {
        field value;
        sum.finish(value.limb, steps);
        return value.reduced();
    }

    template <int terms>
    static ZK_DEVICE field sum_of_products(const field (&a)[terms], const field (&b)[terms])
    {
        static_assert(headroom<Modulus> >= terms + 1, "(terms + 1) p is below R");
        montgomery_sum<Modulus> sum;
#pragma unroll
        for (int i = 0; i < limbs; i++) {
#pragma unroll
            for (int term = 0; term < terms; term++) sum.add(i, a[term].limb, b[term].limb[i], term == 0);
            sum.clear(i);
        }
        return result_of(sum, limbs);
    }

    static __device__ __noinline__ field called_product(field a, field b)
    {
        return sum_of_products({a}, {b});
    }

    static __device__ __noinline__ field called_dot(field a, field b, field c, field d)
    {
        return sum_of_products({a, c}, {b, d});
    }
};

} // namespace zk
