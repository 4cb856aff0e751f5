/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_modulus zk_bls381_fq_modulus = {
    .words = 6,
    .bits = 381,
    .p = {0xb9feffffffffaaab, 0x1eabfffeb153ffff, 0x6730d2a0f6b0f624, 0x64774b84f38512bf,
        0x4b1ba7b6434bacd7, 0x1a0111ea397fe69a},
    .negated_inverse = 0x89f3fffcfffcfffd,
    .one = {0x760900000002fffd, 0xebf4000bc40c0002, 0x5f48985753c758ba, 0x77ce585370525745,
        0x5c071a97a256ec6d, 0x15f65ec3fa80e493},
    .r_squared = {0xf4df1f341c341746, 0x0a76e6a609d104f1, 0x8de5476c4c95b6d5, 0x67eb88a9939d83c0,
        0x9a793e85b519952d, 0x11988fe592cae3aa},
    .r_cubed = {0xed48ac6bd94ca1e0, 0x315f831e03a7adf8, 0x9a53352a615e29dd, 0x34c04e5e921e1761,
        0x2512d43565724728, 0x0aa6346091755d4d},
    .two_adicity = 1,
    .root_of_unity = {0x43f5fffffffcaaae, 0x32b7fff2ed47fffd, 0x07e83a49a2e99d69, 0xeca8f3318332bb7a,
        0xef148d1ea0f4c069, 0x040ab3263eff0206},
};

static const zk_modulus zk_bls381_fr_modulus = {
    .words = 4,
    .bits = 255,
    .p = {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48},
    .negated_inverse = 0xfffffffeffffffff,
    .one = {0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f},
    .r_squared = {0xc999e990f3f29c6d, 0x2b6cedcb87925c23, 0x05d314967254398f, 0x0748d9d99f59ff11},
    .r_cubed = {0xc62c1807439b73af, 0x1b3e0d188cf06990, 0x73d13c71c7b5f418, 0x6e2a5bb9c8db33e9},
    .two_adicity = 32,
    .root_of_unity = {0xb9b58d8c5f0e466a, 0x5b1b4c801819d7ec, 0x0af53ae352a31e64, 0x5bf3adda19e9b27b},
};

static const zk_bls381_fq zk_bls381_g1_b = {{0xaa270000000cfff3, 0x53cc0032fc34000a, 0x478fe97a6b0a807f,
        0xb1d37ebee6ba24d7, 0x8ec9733bbf78ab2f, 0x09d645513d83de7e}};

#define ZK_BLS381_G1_GENERATOR {{{0x5cb38790fd530c16, 0x7817fc679976fff5, 0x154f95c7143ba1c1, \
        0xf0ae6acdf3d0e747, 0xedce6ecc21dbf440, 0x120177419e0bfb75}}, {{0xbaac93d50ce72271, \
        0x8c22631a7918fd8e, 0xdd595f13570725ce, 0x51ac582950405194, 0x0e1c8c3fad0059c0, \
        0x0bbc3efc5008a26a}}}

static const zk_endomorphism zk_bls381_g1_endomorphism = {
    .lambda = {{0x92d9090b093011d2, 0xfc9cbd719d6aa073, 0xc1f14ef0cd65a1a6, 0x017f6d35e72fcdeb}},
    .weight = {{{0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f}},
        {{0x6d26f6f1f6cfee31, 0xfe9c2e9762907389, 0xd7bc39274f7fe668, 0x5a4988c395a8a9ec}}},
    .rounder = {{{0x63f6e522f6cfee30, 0x7c6becf1e01faadd, 0x0000000000000001, 0x0000000000000000}},
        {{0x0000000000000002, 0x0000000000000000, 0x0000000000000000, 0x0000000000000000}}},
    .half_bits = 128,
    .beta = {0xcd03c9e48671f071, 0x5dab22461fcda5d2, 0x587042afd3851b95, 0x8eb60ebe01bacb9e,
        0x03f97d6e83d050d2, 0x18f0206554638741},
};
