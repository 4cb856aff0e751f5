#include "core/algebra/bn254_pairing.h"

#define ZK_C zk_bn254
#include "core/algebra/glv_impl.tmpl.h"
#define ZK_C zk_bn254
#include "core/algebra/pairing_impl.tmpl.h"
#define ZK_C zk_bn254
#include "core/algebra/bn_impl.tmpl.h"
