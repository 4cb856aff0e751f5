/* A zk_group, for catalog.c. Define ZK_G as in curve.tmpl.h, with ZK_G_NAME, ZK_G_SCALAR_FIELD and
 * ZK_G_BASE_FIELD. */
#include <string.h>

#include "core/algebra/catalog.h"

#define G(name) ZK_CAT(ZK_G, name)

_Static_assert(sizeof(ZK_G) <= sizeof(zk_any_point), "zk_any_point must hold every group's points");

static ZK_G G(_from_any)(const zk_any_point *any)
{
    ZK_G point;
    memcpy(&point, any, sizeof point);
    return point;
}

static bool G(_any_is_on_curve)(const void *point)
{
    G(_affine) affine;
    memcpy(&affine, point, sizeof affine);
    return G(_affine_on_curve)(affine);
}

static void G(_any_twice)(zk_any_point *sum)
{
    ZK_G result = G(_twice)(G(_from_any)(sum));
    memcpy(sum, &result, sizeof result);
}

static void G(_any_add)(zk_any_point *sum, const zk_any_point *addend)
{
    ZK_G result = G(_add)(G(_from_any)(sum), G(_from_any)(addend));
    memcpy(sum, &result, sizeof result);
}

static void G(_any_add_affine)(zk_any_point *sum, const void *addend)
{
    G(_affine) affine;
    memcpy(&affine, addend, sizeof affine);
    ZK_G result = G(_add_affine)(G(_from_any)(sum), affine);
    memcpy(sum, &result, sizeof result);
}

static void G(_any_to_affine)(void *out, const zk_any_point *point)
{
    G(_affine) affine = G(_to_affine)(G(_from_any)(point));
    memcpy(out, &affine, sizeof affine);
}

static const zk_group G(_group) = {
    .name = ZK_G_NAME,
    .scalar_field = ZK_G_SCALAR_FIELD,
    .base_field = &ZK_G_BASE_FIELD,
    .point_bytes = sizeof(G(_affine)),
    .generator = &G(_generator),
    .endomorphism = &G(_endomorphism),
    .is_on_curve = G(_any_is_on_curve),
    .twice = G(_any_twice),
    .add = G(_any_add),
    .add_affine = G(_any_add_affine),
    .to_affine = G(_any_to_affine),
};

#undef G
#undef ZK_G
#undef ZK_G_NAME
#undef ZK_G_SCALAR_FIELD
#undef ZK_G_BASE_FIELD
