#include "core/algebra/bn254_pairing.h"

#define ZK_C zk_bn254
#include "core/algebra/pairing_impl.tmpl.h"
#define ZK_C zk_bn254
#include "core/algebra/bn_impl.tmpl.h"

#define ZK_C zk_bn254
#define ZK_G zk_bn254_g1
#define ZK_F zk_bn254_fq
#define ZK_ENDOMORPHISM zk_bn254_g1_times_lambda
#define ZK_SPLIT zk_bn254_g1_endomorphism
#include "core/algebra/glv_impl.tmpl.h"

#define ZK_C zk_bn254
#define ZK_G zk_bn254_g2
#define ZK_F zk_bn254_fq2
#define ZK_ENDOMORPHISM zk_bn254_g2_frobenius
#define ZK_SPLIT zk_bn254_g2_frobenius_split
#include "core/algebra/glv_impl.tmpl.h"
