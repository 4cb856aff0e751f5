/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_modulus zk_bls377_fq_modulus = {
    .words = 6,
    .bits = 377,
    .p = {0x8508c00000000001, 0x170b5d4430000000, 0x1ef3622fba094800, 0x1a22d9f300f5138f,
        0xc63b05c06ca1493b, 0x01ae3a4617c510ea},
    .negated_inverse = 0x8508bfffffffffff,
    .one = {0x02cdffffffffff68, 0x51409f837fffffb1, 0x9f7db3a98a7d3ff2, 0x7b4e97b76e7c6305,
        0x4cf495bf803c84e8, 0x008d6661e2fdf49a},
    .r_squared = {0xb786686c9400cd22, 0x0329fcaab00431b1, 0x22a5f11162d6b46d, 0xbfdf7d03827dc3ac,
        0x837e92f041790bf9, 0x006dfccb1e914b88},
    .r_cubed = {0x581f532f8815de20, 0xe50f4148be329585, 0x2be8b1180449f513, 0x6a2a9516c804a20e,
        0x3f72540713590cb9, 0x01065ab4c0e7dda5},
    .two_adicity = 46,
    .root_of_unity = {0x1c104955744e6e0f, 0xf1bd15c3898dd1af, 0x76da78169a7f3950, 0xee086c1fe367c337,
        0xf95564f4cbc1b61f, 0x00f3c1414ef58c54},
};

static const zk_modulus zk_bls377_fr_modulus = {
    .words = 4,
    .bits = 253,
    .p = {0x0a11800000000001, 0x59aa76fed0000001, 0x60b44d1e5c37b001, 0x12ab655e9a2ca556},
    .negated_inverse = 0x0a117fffffffffff,
    .one = {0x7d1c7ffffffffff3, 0x7257f50f6ffffff2, 0x16d81575512c0fee, 0x0d4bda322bbb9a9d},
    .r_squared = {0x25d577bab861857b, 0xcc2c27b58860591f, 0xa7cc008fe5dc8593, 0x011fdae7eff1c939},
    .r_cubed = {0x6a4295c90f65454c, 0x624d23ffae271699, 0xb1e55ef6f1c9d713, 0x0601dfa555c48dda},
    .two_adicity = 47,
    .root_of_unity = {0xaf80da4dda3ad648, 0x5e223adbfc381dac, 0x03ba0666b2f92525, 0x0f906c5b3befb0ce},
};

static const zk_bls377_fq zk_bls377_g1_b = {{0x02cdffffffffff68, 0x51409f837fffffb1, 0x9f7db3a98a7d3ff2,
        0x7b4e97b76e7c6305, 0x4cf495bf803c84e8, 0x008d6661e2fdf49a}};

#define ZK_BLS377_G1_GENERATOR {{{0x260f33b9772451f4, 0xc54dd773169d5658, 0x5c1551c469a510dd, \
        0x761662e4425e1698, 0xc97d78cc6f065272, 0x00a41206b361fd4d}}, {{0x8193961fb8cb81f3, \
        0x00638d4c5f44adb8, 0xfafaf3dad4daf54a, 0xc27849e2d655cd18, 0x2ec3ddb401d52814, \
        0x007da93326303c71}}}

static const zk_endomorphism zk_bls377_g1_endomorphism = {
    .lambda = {{0xae8012cd506fe7e2, 0x8adb5f3b1ec9d536, 0x15b65fe3a66fe319, 0x091f331343200452}},
    .weight = {{{0x7d1c7ffffffffff3, 0x7257f50f6ffffff2, 0x16d81575512c0fee, 0x0d4bda322bbb9a9d}},
        {{0xe8866d32af90182d, 0xb62199b311362ad8, 0x94da24e3c0d36cfa, 0x0eebbd77c57dabbd}}},
    .rounder = {{{0x7f72ed32af90182c, 0xb3f7aa969fd37160, 0x0000000000000003, 0x0000000000000000}},
        {{0x000000000000000d, 0x0000000000000000, 0x0000000000000000, 0x0000000000000000}}},
    .half_bits = 127,
    .beta = {0xdacd106da5847973, 0xd8fe2454bac2a79a, 0x1ada4fd6fd832edc, 0xfb9868449d150908,
        0xd63eb8aeea32285e, 0x0167d6a36f873fd0},
};
