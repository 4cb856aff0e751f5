/* The bounds of lazy values, which a test build checks.
 *
 * With ZK_CHECK_BOUNDS, every value carries the least and the most that it could be, in multiples of p. These
 * follow from the operations that made it and not from its digits, so one run of a loop checks it for all
 * inputs. Otherwise the macros are nothing, and their arguments are not compiled. */
#pragma once

#include "core/sys/compiler.h"

typedef struct {
    double least, most;
} zk_bounds;

#ifdef ZK_CHECK_BOUNDS

/* The test supplies this. */
void zk_bounds_exceeded(const char *function, zk_bounds found, zk_bounds allowed);

static inline void zk_require_bounds(const char *function, zk_bounds found, zk_bounds allowed)
{
    if (!(found.least >= allowed.least && found.most <= allowed.most))
        zk_bounds_exceeded(function, found, allowed);
}

/* Those of a Montgomery product, whose factors must be positive and fit the limbs. */
static inline zk_bounds zk_product_bounds(const char *function, zk_bounds a, zk_bounds b, double headroom)
{
    zk_require_bounds(function, a, (zk_bounds){0, headroom});
    zk_require_bounds(function, b, (zk_bounds){0, headroom});
    return (zk_bounds){0, 1 + a.most * b.most / headroom + 0x1p-26};
}

static inline zk_bounds zk_either_bounds(zk_bounds a, zk_bounds b)
{
    return (zk_bounds){a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most};
}

#define ZK_IF_CHECKED(...) __VA_ARGS__
#else
#define ZK_IF_CHECKED(...)
#endif

#define ZK_LEAST(value) (value).bounds.least
#define ZK_MOST(value) (value).bounds.most
#define ZK_BOUND(value, least, most) ZK_IF_CHECKED((value).bounds = (zk_bounds){least, most})
#define ZK_REQUIRE(value, least, most) \
    ZK_IF_CHECKED(zk_require_bounds(__func__, (value).bounds, (zk_bounds){least, most}))
#define ZK_BOUND_PRODUCT(value, a, b) \
    ZK_IF_CHECKED((value).bounds = zk_product_bounds(__func__, (a).bounds, (b).bounds, MODULUS.headroom))
