/* Points of a curve y^2 = x^3 + b. The formulas are right for any points of it: equal, opposite or at
 * infinity. Costs count multiplies, with a field::dot as one and a half. */
#pragma once

#include "cuda/kernels/field.cuh"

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
    Field x, y, zz, zzz;

    static ZK_DEVICE xyzz from(const affine<Field> &a)
    {
        Field z = Field::select(a.is_infinity(), Field::zero(), Field::one());
        return {a.x, a.y, z, z};
    }

    ZK_DEVICE bool is_infinity() const
    {
        return zz.is_zero();
    }

    /* 4 multiplies, given 1 / zzz. Zero in its place gives infinity. */
    ZK_DEVICE affine<Field> to_affine(const Field &zzz_inverse) const
    {
        return {x * (zz * zzz_inverse).squared(), y * zzz_inverse};
    }

    /* 8.5 multiplies. */
    ZK_DEVICE void twice()
    {
        Field xx = x.squared();
        follow_line(y.twice(), xx.twice() + xx, false);
    }

    /* The mixed addition in its general case is add_chord(run_to(a), rise_to(a)): 9.5 multiplies. */
    ZK_DEVICE Field run_to(const affine<Field> &a) const
    {
        return a.x * zz - x;
    }

    ZK_DEVICE Field rise_to(const affine<Field> &a) const
    {
        return a.y * zzz - y;
    }

    ZK_DEVICE void add_chord(const Field &run, const Field &rise)
    {
        follow_line(run, rise, true);
    }

    ZK_DEVICE void add(const affine<Field> &a)
    {
        if (a.is_infinity()) return;
        if (is_infinity())
            *this = from(a);
        else
            add_finite(run_to(a), rise_to(a));
    }

    /* 13.5 multiplies: this point is first scaled to the denominators that the two will share. */
    ZK_DEVICE void add(const xyzz &a)
    {
        if (a.is_infinity()) return;
        if (is_infinity()) {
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

  private:
    /* Moves to the sum on the line of slope rise / run: 7.5 multiplies. A chord's other point is `run`
     * further along, and a tangent's is this one. A run of 0 gives infinity. */
    ZK_DEVICE void follow_line(const Field &run, const Field &rise, bool chord)
    {
        Field run_squared = run.squared(), run_cubed = run_squared * run, scaled_x = x * run_squared;
        zz = zz * run_squared;
        zzz = zzz * run_cubed;
        x = rise.squared() - scaled_x.twice() - Field::select(chord, run_cubed, Field::zero());
        y = Field::dot(rise, scaled_x - x, run_cubed, -y);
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
        follow_line(run, rise, !equal);
    }
};

/* For the kernels that do a small part of the work. Their points stay in memory, which costs little
 * beside the multiplies, and their code exists once. */
template <class Field> __device__ __noinline__ void add_into(xyzz<Field> *sum, const xyzz<Field> *addend)
{
    if (addend->is_infinity()) return; /* as nearly every bucket of a witness of bits is */
    xyzz<Field> value = *sum;
    value.add(*addend);
    *sum = value;
}

template <class Field> __device__ __noinline__ void double_in_place(xyzz<Field> *point, unsigned times)
{
    xyzz<Field> value = *point;
#pragma unroll 1
    for (; times > 0 && !value.is_infinity(); times--) value.twice();
    *point = value;
}

template <class Field> __device__ __noinline__ void invert_in_place(Field *value)
{
    *value = value->inverse();
}

} // namespace zk
