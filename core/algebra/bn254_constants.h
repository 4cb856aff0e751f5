/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_modulus zk_bn254_fq_modulus = {
    .words = 4,
    .bits = 254,
    .p = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029},
    .negated_inverse = 0x87d20782e4866389,
    .one = {0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d, 0x666ea36f7879462c, 0x0e0a77c19a07df2f},
    .r_squared = {0xf32cfc5b538afa89, 0xb5e71911d44501fb, 0x47ab1eff0a417ff6, 0x06d89f71cab8351f},
    .r_cubed = {0xb1cd6dafda1530df, 0x62f210e6a7283db6, 0xef7f0b0c0ada0afb, 0x20fd6e902d592544},
    .two_adicity = 1,
    .root_of_unity = {0x68c3488912edefaa, 0x8d087f6872aabf4f, 0x51e1a24709081231, 0x2259d6b14729c0fa},
};

static const zk_modulus zk_bn254_fr_modulus = {
    .words = 4,
    .bits = 254,
    .p = {0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029},
    .negated_inverse = 0xc2e1f593efffffff,
    .one = {0xac96341c4ffffffb, 0x36fc76959f60cd29, 0x666ea36f7879462e, 0x0e0a77c19a07df2f},
    .r_squared = {0x1bb8e645ae216da7, 0x53fe3ab1e35c59e3, 0x8c49833d53bb8085, 0x0216d0b17f4e44a5},
    .r_cubed = {0x5e94d8e1b4bf0040, 0x2a489cbe1cfbb6b8, 0x893cc664a19fcfed, 0x0cf8594b7fcc657c},
    .two_adicity = 28,
    .root_of_unity = {0x636e735580d13d9c, 0xa22bf3742445ffd6, 0x56452ac01eb203d8, 0x1860ef942963f9e7},
};

static const zk_bn254_fq zk_bn254_g1_b = {{0x7a17caa950ad28d7, 0x1f6ac17ae15521b9, 0x334bea4e696bd284,
        0x2a1f6744ce179d8e}};

#define ZK_BN254_G1_GENERATOR {{{0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d, 0x666ea36f7879462c, \
        0x0e0a77c19a07df2f}}, {{0xa6ba871b8b1e1b3a, 0x14f1d651eb8e167b, 0xccdd46def0f28c58, \
        0x1c14ef83340fbe5e}}}

static const zk_endomorphism zk_bn254_g1_endomorphism = {
    .lambda = {{0x93e7cede4a0329b3, 0x7d4fdca77a96c167, 0x8be4ba08b19a750a, 0x1cbd5653a5661c25}},
    .weight = {{{0x6f7e7ac096e14e73, 0x2f18111c3eb36423, 0x211eb72d4914eabb, 0x1f5baa27fa2767c8}},
        {{0x1f7cc8d147e0b3d8, 0x71b98e53f86c230d, 0xc13246fc769bb9eb, 0x1b76169efc0e7649}}},
    .rounder = {{{0xd91d232ec7e0b3d7, 0x0000000000000002, 0x0000000000000000, 0x0000000000000000}},
        {{0x7a7bd9d4391eb18d, 0x4ccef014a773d2cf, 0x0000000000000002, 0x0000000000000000}}},
    .half_bits = 128,
    .beta = {0x71930c11d782e155, 0xa6bb947cffbe3323, 0xaa303344d4741444, 0x2c3b3f0d26594943},
};
