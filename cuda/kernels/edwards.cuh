/* Points of y^2 = x^3 + 1 on its twisted Edwards form, -x^2 + y^2 = 1 + d x^2 y^2. Costs count multiplies.
 *
 * d is a square, so the form has four points at infinity, of orders 2 and 4, and the usual addition law
 * fails for two points whose difference is one of them. That never happens within a subgroup of odd order,
 * but a caller's points may lie anywhere on the curve. So all but `hasty_edwards` is right for any of them.
 * `Form` comes from <curve>_constants.cuh. */
#pragma once

#include "cuda/kernels/team.cuh"
#include "cuda/kernels/xyzz.cuh"

namespace zk
{

/* A prepared point: (y - x) / 2, (y + x) / 2 and d x y. One at infinity has two zeros, and then whichever of
 * X / T and Y / T is not zero. */
template <class Field> struct edwards_base {
    Field half[2], product;
};

/* The point (X / Z, Y / Z), where T Z = X Y. Zeros are no point of the curve; they stand for an empty sum. */
template <class Field, class Form> struct edwards {
    using base = edwards_base<Field>;
    Field x, y, t, z;

    static ZK_DEVICE Field d()
    {
        return Field::from_limbs([](int i) { return Form::d(i); });
    }

    static ZK_DEVICE Field root_of_3()
    {
        return Field::from_limbs([](int i) { return Form::root_of_3(i); });
    }

    static ZK_DEVICE Field x_scale()
    {
        return Field::from_limbs([](int i) { return Form::x_scale(i); });
    }

    /* With w = x + 1, the map gives (x_scale w / y, (w - root) / (w + root)). At (-1, 0), 0 / 0 is 0. */
    static ZK_DEVICE edwards from(const affine<Field> &a)
    {
        if (a.is_infinity()) return {};
        const Field w = a.x + Field::one();
        return of_fractions(alone(), x_scale() * w, Field::select(w.is_zero(), Field::one(), a.y),
                            w - root_of_3(), w + root_of_3());
    }

    ZK_DEVICE bool is_empty() const
    {
        return x.is_zero() && y.is_zero();
    }

    ZK_DEVICE void restart()
    {
        x = t = Field::zero();
        y = z = Field::one();
    }

    /* Zero only for an empty sum. */
    ZK_DEVICE Field base_denominator() const
    {
        return Field::select(z.is_zero(), t, z.twice());
    }

    ZK_DEVICE base to_base(const Field &inverse) const
    {
        const Field sum = (y + x) * inverse;
        if (z.is_zero()) return {{}, sum};
        return {{(y - x) * inverse, sum}, d() * t.twice() * inverse};
    }

    /* Zero at (0, 1) and (0, -1), which are infinity and (-1, 0). */
    ZK_DEVICE Field affine_denominator() const
    {
        return x - t;
    }

    ZK_DEVICE affine<Field> to_affine(const Field &inverse) const
    {
        if (x.is_zero() && (y - z).is_zero()) return {};
        const Field scale = root_of_3() * inverse;
        return {(x + t) * scale - Field::one(), x_scale() * (z + y) * scale};
    }

    /* 8 multiplies, in two rounds. */
    template <class Lanes> ZK_DEVICE void twice(const Lanes &lanes)
    {
        const auto first = lanes.multiply({x, y, z, x}, {x, y, z, y});
        const auto &[xx, yy, zz, xy] = first.value;
        const Field gap = yy - xx;
        *this = of_fractions(lanes, xy.twice(), gap, yy + xx, zz.twice() - gap);
    }

    /* 9 multiplies, in three rounds. Where the usual law gives 0 / 0, its dual does not (Bernstein and
     * Lange). */
    template <class Lanes> ZK_DEVICE void add(const edwards &a, const Lanes &lanes)
    {
        if (a.is_empty()) return;
        if (is_empty()) {
            *this = a;
            return;
        }
        const auto first = lanes.multiply({y - x, y + x, t, z}, {a.y - a.x, a.y + a.x, a.t, a.z.twice()});
        const auto &[minus, plus, bare_tt, zz] = first.value;
        const Field tt = bare_tt * d().twice();
        Field x_over = plus - minus, x_under = zz + tt, y_over = plus + minus, y_under = zz - tt;
        if ((x_over.is_zero() && x_under.is_zero()) || (y_over.is_zero() && y_under.is_zero())) {
            x_under = y * a.y - x * a.x;
            y_under = x * a.y - y * a.x;
            const Field tz = t * a.z, zt = z * a.t;
            x_over = tz + zt;
            y_over = tz - zt;
        }
        *this = of_fractions(lanes, x_over, x_under, y_over, y_under);
    }

    ZK_DEVICE void add(const base &a, bool negated)
    {
        const Field minus = a.half[0], plus = a.half[1], product = a.product;
        edwards addend = {d() * (plus - minus), d() * (plus + minus), product, d()};
        if (addend.is_empty()) {
            const bool is_y = (product.squared() - d()).is_zero();
            addend = {Field::select(is_y, Field::zero(), product),
                      Field::select(is_y, product, Field::zero()), Field::one(), Field::zero()};
        }
        if (negated) addend.x = -addend.x, addend.t = -addend.t;
        add(addend, alone());
    }

    /* The point (x_over / x_under, y_over / y_under). */
    template <class Lanes, class A, class B, class C, class D>
    static ZK_DEVICE edwards of_fractions(const Lanes &lanes, const A &x_over, const B &x_under,
                                          const C &y_over, const D &y_under)
    {
        const auto out =
            lanes.multiply({x_over, x_over, y_over, x_under}, {y_over, y_under, x_under, y_under});
        const auto &[t, x, y, z] = out.value;
        return {x, y, t, z};
    }
};

/* A sum of bases by the usual law alone: 7 multiplies each, and no branch. Where that law fails, or a base
 * is at infinity, X and Y both become 0 and stay so. The sum is then lost, and must be made again. */
template <class Field, class Form> struct hasty_edwards : edwards<Field, Form> {
    template <class Given, class Lanes = alone>
    ZK_DEVICE void add(const edwards_base<Given> &a, bool negated, const Lanes &lanes = {})
    {
        const Given a_minus = a.half[negated];
        const Field minus = lanes.reduce((this->y - this->x) * a_minus);
        const Given a_plus = a.half[!negated];
        const Field plus = lanes.reduce((this->y + this->x) * a_plus);
        const Given product = a.product;
        const Field tt = lanes.reduce(this->t * Given::select(negated, -product, product));
        *this = {this->of_fractions(lanes, plus - minus, this->z + tt, plus + minus, this->z - tt)};
    }
};

} // namespace zk
