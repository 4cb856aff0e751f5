/* Field elements that are not fully reduced, and their products before any reduction, with as much of a
 * field's interface as a mixed addition needs. Bounds count 64ths of p and are part of the types, so the
 * compiler checks that nothing overflows, and nothing is conditionally subtracted. */
#pragma once

#include "cuda/kernels/field.cuh"
#include "cuda/kernels/integer.cuh"

namespace zk
{

constexpr int bound_of_p = 64;

template <class Modulus> struct bounds {
    static constexpr uint64_t p_top = Modulus::p(Modulus::limbs - 1) + 1ULL; /* p's top limb, rounded up */
    static constexpr int of_r = (uint64_t(bound_of_p) << 32) / p_top;        /* rounded down */
};

/* low + high R, where `high` is within the bound. */
template <class Modulus, int bound> struct wide {
    static_assert(bound <= bounds<Modulus>::of_r, "its high half is below R");
    using half = integer<Modulus::limbs>;
    half low, high;
};

/* For products of factors whose bounds, multiplied and summed, come to `bound`. */
template <class Modulus, int bound> ZK_DEVICE auto wide_product(const integer<2 * Modulus::limbs> &a)
{
    using half = integer<Modulus::limbs>;
    return wide<Modulus, bound / bounds<Modulus>::of_r + 1>{
        half::from_limbs([&](int i) { return a.limb[i]; }),
        half::from_limbs([&](int i) { return a.limb[Modulus::limbs + i]; })};
}

/* At most bound / 64 times p. With a bound of 64, it reads a field element's memory. */
template <class Modulus, int bound> struct loose {
    static constexpr int limbs = Modulus::limbs, room = bounds<Modulus>::of_r;
    static_assert(bound <= room, "it is below R");
    template <int other> using within = loose<Modulus, other>;
    integer<limbs> value;

    template <bool is_compact> static ZK_DEVICE loose from(const field<Modulus, is_compact> &a)
    {
        return within<bound_of_p>{integer<limbs>::from_limbs([&](int i) { return a.limb[i]; })};
    }

    template <class Field> ZK_DEVICE Field to() const
    {
        static_assert(bound < 2 * bound_of_p, "one subtraction of p is enough");
        return Field::from_limbs([&](int i) { return value.limb[i]; }).reduced();
    }

    template <int wider> ZK_DEVICE operator loose<Modulus, wider>() const
    {
        static_assert(bound <= wider, "a bound only grows");
        return {value};
    }

    static ZK_DEVICE loose zero()
    {
        return {};
    }

    static ZK_DEVICE loose one()
    {
        return from(field<Modulus>::one());
    }

    /* True for 0 and p, and for about one other value in 2^31. */
    ZK_DEVICE bool may_be_zero() const
    {
        static_assert(bound < 2 * bound_of_p, "2p is out of reach");
        return value.limb[0] == 0 || value.limb[0] == Modulus::p(0);
    }

    template <int a> static ZK_DEVICE within<a> select(bool condition, const within<a> &x, const within<a> &y)
    {
        return {
            integer<limbs>::from_limbs([&](int i) { return condition ? x.value.limb[i] : y.value.limb[i]; })};
    }

    template <int b> ZK_DEVICE within<bound + b> operator+(const within<b> &y) const
    {
        return {value + y.value};
    }

    /* Subtracts it from the least multiple of p that reaches its bound. */
    ZK_DEVICE auto operator-() const
    {
        constexpr int times = (bound + bound_of_p - 1) / bound_of_p;
        uint64_t sum = 0;
        auto limb = [&](int i) { return uint32_t(sum = (sum >> 32) + uint64_t(times) * Modulus::p(i)); };
        return within<times * bound_of_p>{integer<limbs>::from_limbs(limb) - value};
    }

    template <int b> ZK_DEVICE auto operator-(const within<b> &y) const
    {
        return *this + -y;
    }

    ZK_DEVICE auto twice() const
    {
        return within<2 * bound>{value << 1};
    }

    /* limbs^2 wide multiplies. */
    template <int b> ZK_DEVICE auto operator*(const within<b> &y) const
    {
        return wide_product<Modulus, bound * b>(
            sum_of_products<bound + b <= room, limbs, 1>({value}, {y.value}));
    }

    /* x * y + z * w */
    template <int a, int b, int c, int d>
    static ZK_DEVICE auto dot(const within<a> &x, const within<b> &y, const within<c> &z, const within<d> &w)
    {
        static_assert(a + c <= room, "the first factors sum to less than R");
        return wide_product<Modulus, a * b + c * d>(
            sum_of_products<a + b + c + d <= room, limbs, 2>({x.value, z.value}, {y.value, w.value}));
    }

    ZK_DEVICE auto squared() const
    {
        static_assert(2 * bound <= room, "its double is below R");
        return wide_product<Modulus, bound * bound>(square_of(value));
    }
};

/* What is taken from a product before its reduction needs none of its own. */
template <class Modulus, int a, int b>
ZK_DEVICE auto operator-(const wide<Modulus, a> &x, const loose<Modulus, b> &y)
{
    constexpr int bound = a + (b + bound_of_p - 1) / bound_of_p * bound_of_p;
    const loose<Modulus, bound> high = loose<Modulus, a>{x.high} - y;
    return wide<Modulus, bound>{x.low, high.value};
}

} // namespace zk
