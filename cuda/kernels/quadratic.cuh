/* Base[u] / (u^2 + 1), with as much of a field's interface as points need. Costs count the base's
 * multiplies. */
#pragma once

#include "cuda/kernels/inverse.cuh"

namespace zk
{

template <class Base> struct quadratic {
    using compact = quadratic<typename Base::compact>;
    Base c0, c1;

    static ZK_DEVICE quadratic zero()
    {
        return {};
    }

    static ZK_DEVICE quadratic one()
    {
        return {Base::one(), Base::zero()};
    }

    ZK_DEVICE bool is_zero() const
    {
        return c0.is_zero() && c1.is_zero();
    }

    static ZK_DEVICE quadratic select(bool condition, const quadratic &a, const quadratic &b)
    {
        return {Base::select(condition, a.c0, b.c0), Base::select(condition, a.c1, b.c1)};
    }

    friend ZK_DEVICE quadratic operator+(const quadratic &a, const quadratic &b)
    {
        return {a.c0 + b.c0, a.c1 + b.c1};
    }

    friend ZK_DEVICE quadratic operator-(const quadratic &a, const quadratic &b)
    {
        return {a.c0 - b.c0, a.c1 - b.c1};
    }

    ZK_DEVICE quadratic operator-() const
    {
        return {-c0, -c1};
    }

    /* 3 multiplies, as by Karatsuba's method, but without its five additions and their registers. */
    friend ZK_DEVICE quadratic operator*(const quadratic &a, const quadratic &b)
    {
        return {Base::dot(a.c0, b.c0, -a.c1, b.c1), Base::dot(a.c0, b.c1, a.c1, b.c0)};
    }

    /* a * b + c * d: 5 multiplies. */
    static ZK_DEVICE quadratic dot(const quadratic &a, const quadratic &b, const quadratic &c,
                                   const quadratic &d)
    {
        return {Base::dot({a.c0, -a.c1, c.c0, -c.c1}, {b.c0, b.c1, d.c0, d.c1}),
                Base::dot({a.c0, a.c1, c.c0, c.c1}, {b.c1, b.c0, d.c1, d.c0})};
    }

    /* 2 multiplies. */
    ZK_DEVICE quadratic squared() const
    {
        return {(c0 + c1) * (c0 - c1), c0.twice() * c1};
    }

    ZK_DEVICE quadratic twice() const
    {
        return *this + *this;
    }

    /* The conjugate over the norm, so 0 gives 0. */
    friend ZK_DEVICE quadratic inverse_of(const quadratic &a)
    {
        Base scale = inverse_of(Base::dot(a.c0, a.c0, a.c1, a.c1));
        return {a.c0 * scale, -a.c1 * scale};
    }
};

} // namespace zk
