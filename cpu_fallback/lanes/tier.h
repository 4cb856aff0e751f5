/* Instantiates every kernel for the including tier (see field.h). A new curve is added here, once. */
#pragma once

#include "core/algebra/bls377.h"
#include "cpu_fallback/lanes/blake2b.h"
#include "cpu_fallback/lanes/field.h"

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

#undef F
#undef V

#define ZK_TIER(tier_name)                                                                  \
    {                                                                                       \
        .name = (tier_name), .field = {[ZK_FIELD_BLS377_FR] = &zk_bls377_fr_lanes_kernels}, \
        .group = {[ZK_GROUP_BLS377_G1] = &zk_bls377_fq_lanes_kernels},                      \
    }
