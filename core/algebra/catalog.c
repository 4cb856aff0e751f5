#include "core/algebra/catalog.h"

#include <string.h>

#include "core/algebra/bls377.h"
#include "core/algebra/bls381_tower.h"
#include "core/algebra/bn254_tower.h"

#define ZK_G zk_bls377_g1
#define ZK_G_NAME "BLS12-377 G1"
#define ZK_G_SCALAR_FIELD ZK_FIELD_BLS377_FR
#define ZK_G_BASE_FIELD zk_bls377_fq_modulus
#include "core/algebra/group.tmpl.h"

#define ZK_G zk_bn254_g1
#define ZK_G_NAME "BN254 G1"
#define ZK_G_SCALAR_FIELD ZK_FIELD_BN254_FR
#define ZK_G_BASE_FIELD zk_bn254_fq_modulus
#include "core/algebra/group.tmpl.h"

#define ZK_G zk_bn254_g2
#define ZK_G_NAME "BN254 G2"
#define ZK_G_SCALAR_FIELD ZK_FIELD_BN254_FR
#define ZK_G_BASE_FIELD zk_bn254_fq_modulus
#include "core/algebra/group.tmpl.h"

#define ZK_G zk_bls381_g1
#define ZK_G_NAME "BLS12-381 G1"
#define ZK_G_SCALAR_FIELD ZK_FIELD_BLS381_FR
#define ZK_G_BASE_FIELD zk_bls381_fq_modulus
#include "core/algebra/group.tmpl.h"

#define ZK_G zk_bls381_g2
#define ZK_G_NAME "BLS12-381 G2"
#define ZK_G_SCALAR_FIELD ZK_FIELD_BLS381_FR
#define ZK_G_BASE_FIELD zk_bls381_fq_modulus
#include "core/algebra/group.tmpl.h"

const zk_modulus *zk_field_of(zk_field_id id)
{
    static const zk_modulus *const fields[ZK_FIELD_IDS] = {
        [ZK_FIELD_BLS377_FR] = &zk_bls377_fr_modulus,
        [ZK_FIELD_BN254_FR] = &zk_bn254_fr_modulus,
        [ZK_FIELD_BLS381_FR] = &zk_bls381_fr_modulus,
    };
    return fields[id];
}

const zk_group *zk_group_of(zk_group_id id)
{
    static const zk_group *const groups[ZK_GROUP_IDS] = {
        [ZK_GROUP_BLS377_G1] = &zk_bls377_g1_group, [ZK_GROUP_BN254_G1] = &zk_bn254_g1_group,
        [ZK_GROUP_BN254_G2] = &zk_bn254_g2_group,   [ZK_GROUP_BLS381_G1] = &zk_bls381_g1_group,
        [ZK_GROUP_BLS381_G2] = &zk_bls381_g2_group,
    };
    return groups[id];
}

void zk_add_parts(zk_any_point *sum, const zk_group *group, const void *parts)
{
    static const zk_any_point infinity;
    zk_any_point joined = infinity;
    for (size_t i = ZK_SUM_PARTS; i-- > 0;) {
        if (memcmp(&joined, &infinity, sizeof joined) != 0)
            for (unsigned bit = 0; bit < ZK_SUM_PART_BITS; bit++) group->twice(&joined);
        group->add_affine(&joined, (const uint8_t *)parts + i * group->point_bytes);
    }
    group->add(sum, &joined);
}
