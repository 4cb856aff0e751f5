#include "core/algebra/bls381_pairing.h"

#define ZK_C zk_bls381
#include "core/algebra/pairing_impl.tmpl.h"
#define ZK_C zk_bls381
#include "core/algebra/bls12_impl.tmpl.h"

#define ZK_C zk_bls381
#define ZK_G zk_bls381_g1
#define ZK_F zk_bls381_fq
#define ZK_ENDOMORPHISM zk_bls381_g1_times_lambda
#define ZK_SPLIT zk_bls381_g1_endomorphism
#include "core/algebra/glv_impl.tmpl.h"

#define ZK_C zk_bls381
#define ZK_G zk_bls381_g2
#define ZK_F zk_bls381_fq2
#define ZK_ENDOMORPHISM zk_bls381_g2_frobenius
#define ZK_SPLIT zk_bls381_g2_frobenius_split
#include "core/algebra/glv_impl.tmpl.h"
