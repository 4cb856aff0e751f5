/* Inversion by Bernstein and Yang's division steps. It has about a tenth of the instructions of Fermat's
 * power, which counts because an MSM ends with one thread inverting while the card waits. */
#pragma once

#include "cuda/kernels/field.cuh"

namespace zk
{

constexpr int division_steps = 30;

/* The integer (of_f * f + of_g * g) / 2^division_steps. The factors' sizes add up to 2^30 at most. */
struct combination {
    int32_t of_f, of_g;

    /* Over the integers, in two's complement. The division is exact. */
    template <class Field> ZK_DEVICE Field of_integers(const Field &f, const Field &g) const
    {
        auto column = [&](int i) {
            return i + 1 < Field::limbs
                       ? of_f * int64_t(f.limb[i]) + of_g * int64_t(g.limb[i])
                       : of_f * int64_t(int32_t(f.limb[i])) + of_g * int64_t(int32_t(g.limb[i]));
        };
        int64_t sum = column(0);
        return Field::from_limbs([&](int i) {
            const uint32_t low = uint32_t(sum);
            sum = (sum >> 32) + (i + 1 < Field::limbs ? column(i + 1) : 0);
            return __funnelshift_r(low, uint32_t(sum), division_steps);
        });
    }

    template <class Field> ZK_DEVICE Field of_elements(const Field &f, const Field &g) const
    {
        const Field quarter = Field::short_dot(Field::select(of_f < 0, -f, f), abs(of_f),
                                               Field::select(of_g < 0, -g, g), abs(of_g));
        return quarter.twice().twice();
    }
};

struct transition {
    combination f, g;
};

/* The next steps of the gcd depend only on the lowest limbs. f is odd. */
ZK_DEVICE transition take_division_steps(int &delta, uint32_t f, uint32_t g)
{
    transition next = {{1, 0}, {0, 1}};
#pragma unroll 2
    for (int step = 0; step < division_steps; step++) {
        if (g % 2 && delta > 0) {
            const uint32_t old_f = f;
            f = g, g = -old_f, delta = -delta;
            next = {next.g, {-next.f.of_f, -next.f.of_g}};
        }
        if (g % 2) g += f, next.g = {next.g.of_f + next.f.of_f, next.g.of_g + next.f.of_g};
        g /= 2, delta++;
        next.f = {2 * next.f.of_f, 2 * next.f.of_g};
    }
    return next;
}

/* 0 gives 0. The integers f and g stay congruent to d and e times value / R^2, until f is 1 or -1. */
template <class Modulus, bool is_compact>
ZK_DEVICE field<Modulus, is_compact> inverse_of(const field<Modulus, is_compact> &value)
{
    using Field = field<Modulus, is_compact>;
    Field f = Field::from_limbs([](int i) { return Modulus::p(i); }), g = value;
    Field d = Field::zero(), e = Field::from_limbs([](int i) { return Modulus::r_squared(i); });
#pragma unroll 1
    for (int delta = 1; !g.is_zero();) {
        const transition next = take_division_steps(delta, f.limb[0], g.limb[0]);
        const Field old_f = f, old_d = d;
        f = next.f.of_integers(f, g), g = next.g.of_integers(old_f, g);
        d = next.f.of_elements(d, e), e = next.g.of_elements(old_d, e);
    }
    return Field::select(int32_t(f.limb[Field::limbs - 1]) < 0, -d, d);
}

} // namespace zk
