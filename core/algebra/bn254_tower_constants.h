/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

enum { zk_bn254_minus_u_squared = 1, zk_bn254_xi_minus_u = 9 };

/* w^(i * (q - 1)) */
static const zk_bn254_fq2 zk_bn254_frobenius[6] = {{{{0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d,
        0x666ea36f7879462c, 0x0e0a77c19a07df2f}}, {{0x0000000000000000, 0x0000000000000000,
        0x0000000000000000, 0x0000000000000000}}}, {{{0xaf9ba69633144907, 0xca6b1d7387afb78a,
        0x11bded5ef08a2087, 0x02f34d751a1f3a7c}}, {{0xa222ae234c492d72, 0xd00f02a4565de15b,
        0xdc2ff3a253dfc926, 0x10a75716b3899551}}}, {{{0xb5773b104563ab30, 0x347f91c8a9aa6454,
        0x7a007127242e0991, 0x1956bcd8118214ec}}, {{0x6e849f1ea0aa4757, 0xaa1c7b6d89f89141,
        0xb6e713cdfae0ca3a, 0x26694fbb4e82ebc3}}}, {{{0xe4bbdd0c2936b629, 0xbb30f162e133bacb,
        0x31a9d1b6f9645366, 0x253570bea500f8dd}}, {{0xa1d77ce45ffe77c7, 0x07affd117826d1db,
        0x6d16bd27bb7edc6b, 0x2c87200285defecc}}}, {{{0x7361d77f843abe92, 0xa5bb2bd3273411fb,
        0x9c941f314b3e2399, 0x15df9cddbb9fd3ec}}, {{0x5dddfd154bd8c949, 0x62cb29a5a4445b60,
        0x37bc870a0c7dd2b9, 0x24830a9d3171f0fd}}}, {{{0xc970692f41690fe7, 0xe240342127694b0b,
        0x32bee66b83c459e8, 0x12aabced0ab08841}}, {{0x0d485d2340aebfa9, 0x05193418ab2fcc57,
        0xd3b0a40b8a4910f5, 0x2f21ebb535d2925a}}}};

static const zk_bn254_fq2 zk_bn254_g2_b = {{{0x3bf938e377b802a8, 0x020b1b273633535d, 0x26b7edf049755260,
        0x2514c6324384a86d}}, {{0x38e7ecccd1dcff67, 0x65f0b37d93ce0d3e, 0xd749d0dd22ac00aa,
        0x0141b9ce4a688d4d}}};

enum { zk_bn254_twist_is_m_type = 0 };

/* The factors of x and y in psi. */
static const zk_bn254_fq2 zk_bn254_psi[2] = {{{{0xb5773b104563ab30, 0x347f91c8a9aa6454, 0x7a007127242e0991,
        0x1956bcd8118214ec}}, {{0x6e849f1ea0aa4757, 0xaa1c7b6d89f89141, 0xb6e713cdfae0ca3a,
        0x26694fbb4e82ebc3}}}, {{{0xe4bbdd0c2936b629, 0xbb30f162e133bacb, 0x31a9d1b6f9645366,
        0x253570bea500f8dd}}, {{0xa1d77ce45ffe77c7, 0x07affd117826d1db, 0x6d16bd27bb7edc6b,
        0x2c87200285defecc}}}};

static const uint64_t zk_bn254_seed_magnitude = 0x44e992b44a6909f1;

enum { zk_bn254_seed_is_negative = 0 };

/* The magnitude in base 2, highest digit first: zero or odd. */
static const int8_t zk_bn254_seed_digits[] = {1, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, -3, 0, 0, 0, 3, 0, 0, 0, 0,
        5, 0, 0, 0, -5, 0, 0, 0, -3, 0, 0, 0, 1, 0, 0, 0, 0, 5, 0, 0, 0, 0, 7, 0, 0, 0, -7, 0, 0, 0, 0, 0,
        0, 5, 0, 0, 0, 0, -1, 0, 0, 0, 1};

enum { zk_bn254_largest_seed_digit = 7 };

static const int8_t zk_bn254_loop_steps[] = {0, 1, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, -1, 0, 0, 0, 0, -1, 0, 0,
        1, 0, 0, -1, 0, 0, 0, -1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1, 0, 0, 0, 0, 0, -1,
        0, 0, 1, 0, 0, 0, 0, -1, 0, 0, -1, 0, 0, 0, 1, 0, 0, 0, 0, -1, 0, 0, 0, -1, 0, 0, 1, 0, 0, 1, 0, 0,
        0, 2, -3};

enum { zk_bn254_loop_end = -4 };

#define ZK_BN254_G2_GENERATOR {{{{0x8e83b5d102bc2026, 0xdceb1935497b0172, 0xfbb8264797811adf, \
        0x19573841af96503b}}, {{0xafb4737da84c6140, 0x6043dd5a5802d8c4, 0x09e950fc52a02f86, \
        0x14fef0833aea7b6b}}}, {{{0x619dfa9d886be9f6, 0xfe7fd297f59e9b78, 0xff9e1a62231b7dfe, \
        0x28fd7eebae9e4206}}, {{0x64095b56c71856ee, 0xdc57f922327d3cbb, 0x55f935be33351076, \
        0x0da4a0e693fd6482}}}}

static const zk_endomorphism zk_bn254_g2_endomorphism = {
    .lambda = {{0x93e7cede4a0329b3, 0x7d4fdca77a96c167, 0x8be4ba08b19a750a, 0x1cbd5653a5661c25}},
    .weight = {{{0x6f7e7ac096e14e73, 0x2f18111c3eb36423, 0x211eb72d4914eabb, 0x1f5baa27fa2767c8}},
        {{0x1f7cc8d147e0b3d8, 0x71b98e53f86c230d, 0xc13246fc769bb9eb, 0x1b76169efc0e7649}}},
    .rounder = {{{0xd91d232ec7e0b3d7, 0x0000000000000002, 0x0000000000000000, 0x0000000000000000}},
        {{0x7a7bd9d4391eb18d, 0x4ccef014a773d2cf, 0x0000000000000002, 0x0000000000000000}}},
    .half_bits = 128,
    .beta = {0x3350c88e13e80b9c, 0x7dce557cdb5e56b9, 0x6001b4b8b615564a, 0x2682e617020217e0},
};

static const struct {
    zk_scalar lambda, weight[12], rounder[4];
} zk_bn254_g2_frobenius_split = {
    .lambda = {{0xf7af821a3ec20245, 0xaf9a2dbd5cc6e3c8, 0x906f5be2b6a89277, 0x1877ea15af0c1d17}},
    .weight = {{{0x07fa7940c3f059ea, 0x6874f69908c33064, 0x6ff89811384b2c3b, 0x2cf26e69bba3fad1}},
        {{0x3be77c532c0fa617, 0xbfbef1af70f6402d, 0x4857ada549362c21, 0x0371e009258da558}},
        {{0x1f7cc8d147e0b3d8, 0x71b98e53f86c230d, 0xc13246fc769bb9eb, 0x1b76169efc0e7649}},
        {{0x48ca5985503e9852, 0x6cf4b3e9029a9b08, 0xee3bfd7415cb3ce3, 0x29dc6fa7ca4653bf}},
        {{0x07fa7940c3f059ea, 0x6874f69908c33064, 0x6ff89811384b2c3b, 0x2cf26e69bba3fad1}},
        {{0xe87db06f7c0fa612, 0xf6bb684510570d56, 0xaec65114c1af724f, 0x117c57cabf958487}},
        {{0x1f7cc8d147e0b3d8, 0x71b98e53f86c230d, 0xc13246fc769bb9eb, 0x1b76169efc0e7649}},
        {{0x34c73b75f7e0b3cd, 0xb77e9336bd744ccf, 0xd5bf4824e60cedea, 0x0726b7af4eec947e}},
        {{0x77cef8a6581f4c2e, 0x7f7de35ee1ec805a, 0x90af5b4a926c5843, 0x06e3c0124b1b4ab0}},
        {{0x3be77c532c0fa617, 0xbfbef1af70f6402d, 0x4857ada549362c21, 0x0371e009258da558}},
        {{0x1f7cc8d147e0b3d8, 0x71b98e53f86c230d, 0xc13246fc769bb9eb, 0x1b76169efc0e7649}},
        {{0xd3333dcacc0fa61d, 0xb0f663624b4ee394, 0x9a394fec523e3e50, 0x25cbb6ba6cb76652}}},
    .rounder = {{{0xd0cb46fd51906254, 0xc444fab18d269b9d, 0x0000000000000000, 0x0000000000000000}},
        {{0x001378f5ee78976d, 0x22df9f942d7d77c7, 0x3d00631561b25729, 0x0000000000000001}},
        {{0x36510546a93478ab, 0x916fcfca16bebbe4, 0x9e80318ab0d92b94, 0x0000000000000000}},
        {{0xf7ae23ce89afae7c, 0xc444fab18d269b9a, 0x0000000000000000, 0x0000000000000000}}},
};
