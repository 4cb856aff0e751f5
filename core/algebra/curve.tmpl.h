/* The curve y^2 = x^3 + b. Define ZK_G as the name of its points and ZK_F as their field, which has a
 * constant named <ZK_G>_b. No include guard, on purpose.
 *
 * The formulas take any points of the curve, in variable time. Costs count multiplies and squares. */
#include "core/algebra/modulus.h"

#define F(name) ZK_CAT(ZK_F, name)
#define G(name) ZK_CAT(ZK_G, name)

/* Infinity is (0, 0), which is not on the curve. */
typedef struct {
    ZK_F x, y;
} G(_affine);

/* Jacobian: the point (x / z^2, y / z^3), or infinity if z is 0. */
typedef struct {
    ZK_F x, y, z;
} ZK_G;

static inline bool G(_affine_is_infinity)(G(_affine) a)
{
    return F(_is_zero)(a.x) && F(_is_zero)(a.y);
}

static inline G(_affine) G(_affine_neg)(G(_affine) a)
{
    return (G(_affine)){a.x, F(_neg)(a.y)};
}

/* The square of y at the given x. */
static inline ZK_F G(_y_squared)(ZK_F x)
{
    return F(_add)(F(_mul)(F(_sqr)(x), x), G(_b));
}

/* Infinity counts as on the curve. */
static inline bool G(_affine_on_curve)(G(_affine) a)
{
    return G(_affine_is_infinity)(a) || F(_equal)(F(_sqr)(a.y), G(_y_squared)(a.x));
}

static inline ZK_G G(_infinity)(void)
{
    return (ZK_G){F(_zero)(), F(_zero)(), F(_zero)()};
}

static inline bool G(_is_infinity)(ZK_G a)
{
    return F(_is_zero)(a.z);
}

static inline ZK_G G(_from_affine)(G(_affine) a)
{
    return G(_affine_is_infinity)(a) ? G(_infinity)() : (ZK_G){a.x, a.y, F(_one)()};
}

/* One inversion, which turns infinity into (0, 0) by itself. */
static inline G(_affine) G(_to_affine)(ZK_G a)
{
    ZK_F inverse = F(_invert)(a.z), inverse_squared = F(_sqr)(inverse);
    return (G(_affine)){F(_mul)(a.x, inverse_squared), F(_mul)(a.y, F(_mul)(inverse_squared, inverse))};
}

static inline ZK_G G(_neg)(ZK_G a)
{
    return (ZK_G){a.x, F(_neg)(a.y), a.z};
}

/* 7 multiplies. */
static inline ZK_G G(_twice)(ZK_G a)
{
    ZK_F xx = F(_sqr)(a.x), slope = F(_add)(F(_twice)(xx), xx);
    ZK_F two_yy = F(_twice)(F(_sqr)(a.y));
    ZK_F scaled_x = F(_twice)(F(_mul)(a.x, two_yy)), scaled_y = F(_twice)(F(_sqr)(two_yy));
    ZK_F x = F(_sub)(F(_sqr)(slope), F(_twice)(scaled_x));
    ZK_F y = F(_sub)(F(_mul)(slope, F(_sub)(scaled_x, x)), scaled_y);
    return (ZK_G){x, y, F(_twice)(F(_mul)(a.y, a.z))};
}

/* Adds the finite points a and (other_x, other_y, a.z), which share their z. 7 multiplies. */
static inline ZK_G G(_add_same_z)(ZK_G a, ZK_F other_x, ZK_F other_y)
{
    ZK_F run = F(_sub)(other_x, a.x), rise = F(_sub)(other_y, a.y);
    if (F(_is_zero)(run)) return F(_is_zero)(rise) ? G(_twice)(a) : G(_infinity)();
    ZK_F run_squared = F(_sqr)(run), run_cubed = F(_mul)(run_squared, run);
    ZK_F scaled_x = F(_mul)(a.x, run_squared);
    ZK_F x = F(_sub)(F(_sub)(F(_sqr)(rise), run_cubed), F(_twice)(scaled_x));
    ZK_F y = F(_sub)(F(_mul)(rise, F(_sub)(scaled_x, x)), F(_mul)(a.y, run_cubed));
    return (ZK_G){x, y, F(_mul)(a.z, run)};
}

/* 11 multiplies. */
static inline ZK_G G(_add_affine)(ZK_G a, G(_affine) b)
{
    if (G(_is_infinity)(a)) return G(_from_affine)(b);
    if (G(_affine_is_infinity)(b)) return a;
    ZK_F zz = F(_sqr)(a.z);
    return G(_add_same_z)(a, F(_mul)(b.x, zz), F(_mul)(b.y, F(_mul)(zz, a.z)));
}

/* 16 multiplies. */
static inline ZK_G G(_add)(ZK_G a, ZK_G b)
{
    if (G(_is_infinity)(a)) return b;
    if (G(_is_infinity)(b)) return a;
    ZK_F a_zz = F(_sqr)(a.z), b_zz = F(_sqr)(b.z);
    ZK_G scaled = {F(_mul)(a.x, b_zz), F(_mul)(a.y, F(_mul)(b_zz, b.z)), F(_mul)(a.z, b.z)};
    return G(_add_same_z)(scaled, F(_mul)(b.x, a_zz), F(_mul)(b.y, F(_mul)(a_zz, a.z)));
}

/* Multiplies by an integer of the given number of words: not in Montgomery form, and not reduced. */
static inline ZK_G G(_mul)(G(_affine) a, const uint64_t *integer, unsigned words)
{
    ZK_G sum = G(_infinity)();
    for (unsigned bit = 64 * words; bit-- > 0;) {
        if (!G(_is_infinity)(sum)) sum = G(_twice)(sum);
        if (integer[bit / 64] >> bit % 64 & 1) sum = G(_add_affine)(sum, a);
    }
    return sum;
}

#undef G
#undef F
#undef ZK_G
#undef ZK_F
