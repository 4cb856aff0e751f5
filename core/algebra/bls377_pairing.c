#include "core/algebra/bls377_pairing.h"

#define ZK_C zk_bls377
#include "core/algebra/glv_impl.tmpl.h"
#define ZK_C zk_bls377
#include "core/algebra/pairing_impl.tmpl.h"
#define ZK_C zk_bls377
#include "core/algebra/bls12_impl.tmpl.h"
