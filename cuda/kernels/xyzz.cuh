/* Points of a curve y^2 = x^3 + b. The formulas are right for any points of it: equal, opposite or at
 * infinity. Costs count multiplies, with a field::dot as one and a half. */
#pragma once

#include "cuda/kernels/team.cuh"

namespace zk
{

/* The packed form: infinity is (0, 0). */
template <class Field> struct affine {
    Field x, y;

    ZK_DEVICE bool is_infinity() const
    {
        return x.is_zero() && y.is_zero();
    }
};

/* The point (x / zz, y / zzz), where zz^3 = zzz^2; infinity if zz is 0. */
template <class Field> struct xyzz {
    using base = affine<Field>;
    Field x, y, zz, zzz;

    static ZK_DEVICE xyzz from(const affine<Field> &a)
    {
        Field z = Field::select(a.is_infinity(), Field::zero(), Field::one());
        return {a.x, a.y, z, z};
    }

    ZK_DEVICE bool is_empty() const
    {
        return zz.is_zero();
    }

    ZK_DEVICE void restart()
    {
        zz = Field::zero();
    }

    ZK_DEVICE Field affine_denominator() const
    {
        return zzz;
    }

    /* 4 multiplies, given 1 / zzz. Zero in its place gives infinity. */
    ZK_DEVICE affine<Field> to_affine(const Field &zzz_inverse) const
    {
        return {x * (zz * zzz_inverse).squared(), y * zzz_inverse};
    }

    ZK_DEVICE Field base_denominator() const
    {
        return zzz;
    }

    ZK_DEVICE base to_base(const Field &zzz_inverse) const
    {
        return to_affine(zzz_inverse);
    }

    /* 8.5 multiplies. */
    ZK_DEVICE void twice(const alone &)
    {
        const Field xx = x.squared(), run = y.twice(), rise = xx.twice() + xx;
        follow_line(run, run.squared(), rise, false);
    }

    /* The same in three rounds. */
    ZK_DEVICE void twice(const team &lanes)
    {
        const Field run = y.twice();
        const auto first = lanes.multiply({run, x}, {run, x});
        const auto &[run_squared, xx] = first.value;
        follow_line(run, run_squared, xx.twice() + xx, false, lanes);
    }

    /* The mixed addition in its general case follows the chord with this run and rise: 9.5 multiplies, two of
     * which are squares. */
    template <class Given, class Lanes = alone>
    ZK_DEVICE Field run_to(const Given &a_x, const Lanes &lanes = {}) const
    {
        return lanes.reduce(a_x * zz - x);
    }

    template <class Given, class Lanes = alone>
    ZK_DEVICE Field rise_to(const Given &a_y, const Lanes &lanes = {}) const
    {
        return lanes.reduce(a_y * zzz - y);
    }

    /* Moves to the sum on the line of slope rise / run: 6.5 multiplies. A chord's other point is `run`
     * further along, and a tangent's is this one. A run of 0 gives infinity. No product needs the one just
     * before it, so each can overlap that one's reduction. */
    template <class Lanes = alone>
    ZK_DEVICE void follow_line(const Field &run, const Field &run_squared, const Field &rise, bool chord,
                               const Lanes &lanes = {})
    {
        const Field run_cubed = lanes.reduce(run_squared * run), scaled_x = lanes.reduce(x * run_squared);
        zz = lanes.reduce(zz * run_squared);
        x = lanes.reduce(rise.squared() - scaled_x.twice() - Field::select(chord, run_cubed, Field::zero()));
        zzz = lanes.reduce(zzz * run_cubed);
        y = lanes.reduce(Field::dot(rise, scaled_x - x, run_cubed, -y));
    }

    ZK_DEVICE void add(affine<Field> a, bool negated)
    {
        a.y = Field::select(negated, -a.y, a.y);
        if (a.is_infinity()) return;
        if (is_empty())
            *this = from(a);
        else
            add_finite(run_to(a.x), rise_to(a.y));
    }

    /* 13.5 multiplies: this point is first scaled to the denominators that the two will share. */
    ZK_DEVICE void add(const xyzz &a, const alone &)
    {
        if (a.is_empty()) return;
        if (is_empty()) {
            *this = a;
            return;
        }
        x = x * a.zz;
        y = y * a.zzz;
        Field run = a.x * zz - x, rise = a.y * zzz - y;
        zz = zz * a.zz;
        zzz = zzz * a.zzz;
        add_finite(run, rise);
    }

    /* The same in four rounds. */
    ZK_DEVICE void add(const xyzz &a, const team &lanes)
    {
        if (a.is_empty()) return;
        if (is_empty()) {
            *this = a;
            return;
        }
        const auto first = lanes.multiply({x, y, a.x, a.y}, {a.zz, a.zzz, zz, zzz});
        x = first.value[0], y = first.value[1];
        const Field gap = first.value[2] - x, rise = first.value[3] - y;
        const bool equal = gap.is_zero() && rise.is_zero();
        const Field run = Field::select(equal, y.twice(), gap);
        const auto second = lanes.multiply({run, x, zz, zzz}, {run, x, a.zz, a.zzz});
        const auto &[run_squared, xx, shared_zz, shared_zzz] = second.value;
        zz = shared_zz, zzz = shared_zzz;
        follow_line(run, run_squared, Field::select(equal, xx.twice() + xx, rise), !equal, lanes);
    }

  private:
    /* follow_line in two rounds. */
    ZK_DEVICE void follow_line(const Field &run, const Field &run_squared, const Field &rise, bool chord,
                               const team &lanes)
    {
        const auto first = lanes.multiply({run, x, zz, rise}, {run_squared, run_squared, run_squared, rise});
        const auto &[run_cubed, scaled_x, new_zz, rise_squared] = first.value;
        x = rise_squared - scaled_x.twice() - Field::select(chord, run_cubed, Field::zero());
        zz = new_zz;
        const auto second = lanes.multiply({rise, y, zzz}, {scaled_x - x, run_cubed, run_cubed});
        y = second.value[0] - second.value[1];
        zzz = second.value[2];
    }

    /* Equal points only change the line, so the rare case adds one multiply to the code, not nine. */
    ZK_DEVICE void add_finite(Field run, Field rise)
    {
        bool equal = run.is_zero() && rise.is_zero();
        if (equal) {
            Field xx = x.squared();
            run = y.twice();
            rise = xx.twice() + xx;
        }
        follow_line(run, run.squared(), rise, !equal);
    }
};

} // namespace zk
