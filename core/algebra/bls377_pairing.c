#include "core/algebra/bls377_pairing.h"

#define ZK_C zk_bls377
#include "core/algebra/pairing_impl.tmpl.h"
#define ZK_C zk_bls377
#include "core/algebra/bls12_impl.tmpl.h"

#define ZK_C zk_bls377
#define ZK_G zk_bls377_g1
#define ZK_F zk_bls377_fq
#define ZK_ENDOMORPHISM zk_bls377_g1_times_lambda
#define ZK_SPLIT zk_bls377_g1_endomorphism
#include "core/algebra/glv_impl.tmpl.h"
