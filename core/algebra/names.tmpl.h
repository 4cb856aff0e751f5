/* Short names for the templates that span a whole curve, whose prefix is ZK_C. For zk_bls377, FQ2_T is the
 * type zk_bls377_fq2 and FQ2(_mul) is zk_bls377_fq2_mul. No include guard, on purpose. */
#include "core/sys/compiler.h"

#define CURVE(name) ZK_CAT(ZK_C, name)
#define FQ_T CURVE(_fq)
#define FQ(name) ZK_CAT(FQ_T, name)
#define FR_T CURVE(_fr)
#define FR(name) ZK_CAT(FR_T, name)
#define FQ2_T CURVE(_fq2)
#define FQ2(name) ZK_CAT(FQ2_T, name)
#define FQ6_T CURVE(_fq6)
#define FQ6(name) ZK_CAT(FQ6_T, name)
#define FQ12_T CURVE(_fq12)
#define FQ12(name) ZK_CAT(FQ12_T, name)
#define G1_T CURVE(_g1)
#define G1(name) ZK_CAT(G1_T, name)
#define G2_T CURVE(_g2)
#define G2(name) ZK_CAT(G2_T, name)
