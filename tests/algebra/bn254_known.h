/* BN254 as it is published, and not from the generated constants. The generators and their pairing are
 * gnark-crypto 0.22.0's, from its Generators and Pair, with coordinates in the order of our structs. */
#pragma once

#include "core/algebra/bn254_pairing.h"

#define ZK_C zk_bn254
#define ZK_TEST_Q_HEX "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47"
#define ZK_TEST_R_HEX "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001"
#define ZK_TEST_SEED UINT64_C(4965661367192848881)
#define ZK_TEST_B 3
#define ZK_TEST_MINUS_U_SQUARED 1
#define ZK_TEST_XI_MINUS_U 9

/* The twist has r times this many points, which is 2 q - r. Its only other prime factor has 178 bits. */
#define ZK_TEST_TWIST_COFACTOR_HEX "30644e72e131a029b85045b68181585e06ceecda572a2489345f2299c0f9fa8d"
#define ZK_TEST_TWIST_SMALL_ORDERS 10069, 5864401, 1875725156269

static const char *const known_g1[] = {
    "1",
    "2",
};

static const char *const known_g2[] = {
    "1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed",
    "198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2",
    "12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa",
    "90689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b",
};

static const char *const known_pairing[] = {
    "262b253feda94cfe0da01bde280a3ed6f87e5feb898578b55e1f63739d870e95",
    "2e02d2cc795a2000a1b1f823879abbd397c4dea0918ed66b49d34b48efb8a4a",
    "13a9f2d6e29b128da5b1ad44b31977935fd2957387ecb1fc4e135402fdbd1de0",
    "40ba9fa500f1a5c4b31984a74e68659c4b420bd699ce630b130b08a6ea1162b",
    "afc2f3fd870678fbe359d7f9873f052478f590b211ce30bf5e3eeaef89eafdb",
    "1c54a530398c9064bdc662d929e645cadda9a712cc5a8243f9cddbd2d98dd1f0",
    "95c0fbf5d5a1ac023794a0d856f92591ba990ecfd4b7aef5c0d58c5dc2429fe",
    "14d3d6ca72d8a950a31dc10f7b4053c9e9ad9ebb590cb4a60f8215d4b99f2b4a",
    "1dc0e7bbc3d70e6689dc206b4b91c85759dc1a23043c585fdfaf545838ca7429",
    "b53320e5a6488cb98a855ffc837d2a75ab90d61ac16cc1b7ab2cd3ed5e22b97",
    "13a8afd3085dae4c6c91476ef36cd1d318ce07bac42a9c0f9bd7fddaf5ebd723",
    "f97b5221474526b601f3730a3afa965ceee1b343940c383e5314859e762c97",
};
