/* Instantiates every kernel for the including tier (see field.h). A new curve is added here, once. */
#pragma once

#include "core/algebra/bls377.h"
#include "core/algebra/bls381_tower.h"
#include "core/algebra/bn254_tower.h"
#include "cpu_fallback/lanes/blake2b.h"
#include "cpu_fallback/lanes/field.h"
#include "cpu_fallback/lanes/keys.h"

/* In the templates, V is the lanes of ZK_F. */
#define V ZK_CAT(ZK_F, _lanes)
#define F(name) ZK_CAT(V, name)

#define ZK_F zk_bls377_fr
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/scalars.tmpl.h"
#undef ZK_F

#define ZK_F zk_bls377_fq
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/bank.tmpl.h"
#undef ZK_F

#define ZK_F zk_bn254_fr
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/scalars.tmpl.h"
#if ZK_LANES > 1
#include "cpu_fallback/lanes/straight_line.tmpl.h"
#define ZK_LINE_EVALUATOR(field) &field##_lanes_line_evaluator
#else
#define ZK_LINE_EVALUATOR(field) NULL
#endif
#undef ZK_F

#define ZK_F zk_bn254_fq
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/bank.tmpl.h"
#undef ZK_F

#define ZK_F zk_bn254_fq2
#define ZK_REAL_F zk_bn254_fq
#include "cpu_fallback/lanes/complex.tmpl.h"

#include "cpu_fallback/lanes/bank.tmpl.h"
#undef ZK_REAL_F
#undef ZK_F

#define ZK_F zk_bls381_fr
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/scalars.tmpl.h"
#if ZK_LANES > 1
#include "cpu_fallback/lanes/straight_line.tmpl.h"
#endif
#undef ZK_F

#define ZK_F zk_bls381_fq
#include ZK_LANES_TEMPLATE
#include "cpu_fallback/lanes/bank.tmpl.h"
#undef ZK_F

#define ZK_F zk_bls381_fq2
#define ZK_REAL_F zk_bls381_fq
#include "cpu_fallback/lanes/complex.tmpl.h"

#include "cpu_fallback/lanes/bank.tmpl.h"
#undef ZK_REAL_F
#undef ZK_F

#undef F
#undef V

/* clang-format off */
#define ZK_TIER(tier_name, goldilocks_kernels) {               \
    .name = (tier_name),                                       \
    .make_keys = zk_make_keys,                                 \
    .field[ZK_FIELD_BLS377_FR] = &zk_bls377_fr_lanes_kernels,  \
    .field[ZK_FIELD_BN254_FR] = &zk_bn254_fr_lanes_kernels,    \
    .field[ZK_FIELD_BLS381_FR] = &zk_bls381_fr_lanes_kernels,  \
    .group[ZK_GROUP_BLS377_G1] = &zk_bls377_fq_lanes_kernels,  \
    .group[ZK_GROUP_BN254_G1] = &zk_bn254_fq_lanes_kernels,    \
    .group[ZK_GROUP_BN254_G2] = &zk_bn254_fq2_lanes_kernels,   \
    .group[ZK_GROUP_BLS381_G1] = &zk_bls381_fq_lanes_kernels,  \
    .group[ZK_GROUP_BLS381_G2] = &zk_bls381_fq2_lanes_kernels, \
    .goldilocks = (goldilocks_kernels),                        \
    .line_evaluator = {                                        \
        [ZK_FIELD_BN254_FR] = ZK_LINE_EVALUATOR(zk_bn254_fr),  \
        [ZK_FIELD_BLS381_FR] = ZK_LINE_EVALUATOR(zk_bls381_fr) \
    },                                                         \
}
/* clang-format on */
