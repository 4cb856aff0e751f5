/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

static const zk_limb_modulus zk_bls381_fq_limbs = {
    .headroom = 42282111731,
    .p = {0xeffffffffaaab, 0xfeb153ffffb9f, 0x6b0f6241eabff, 0x12bf6730d2a0f, 0x764774b84f385,
        0x1ba7b6434bacd, 0x1ea397fe69a4b, 0x000000001a011},
    .negated_inverse = 0x3fffcfffcfffd,
    .top_reciprocal = 0x9d8307de6,
    .one = {0x6480ea8e9b9af, 0x65766c8fe444f, 0x8b540fea96f7d, 0x3b2ee82efd422, 0xa6723e5f0ade5,
        0xff6eb6fdd4230, 0xe06ef23c24a25, 0x0000000014c8e},
    .from_packed = {0x7fde37dba9366, 0x4e27525bc342b, 0x1f5b1e9778489, 0xb872b2b91b9dc, 0xb206f497dfcaf,
        0x4137cc89a9b0b, 0xd9d20d7e39959, 0x000000000411c},
    .to_packed = {0x900000002fffd, 0x0bc40c0002760, 0x3c758baebf400, 0x57455f4898575, 0xd77ce58537052,
        0x071a97a256ec6, 0xec3fa80e4935c, 0x0000000015f65},
    .to_integer = {0x0000100000000, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000,
        0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0x551039a1d2c25, 0xc857a984373dc, 0x3331128e8da66, 0xba38b82e8f651, 0xbb197b6252a29,
        0xcbe4f4e32928c, 0x80ef81f158c5d, 0x000000000e91f},
    .from_high_integer = {0x1c4d1f7fa3a69, 0x58544faf58081, 0xf9f4bf53259bb, 0xdf3f4033aafb9,
        0x1d6a5cd1d3123, 0x0e4364c8a28ad, 0xb7d7a1822c0b7, 0x0000000017e15},
};

static const zk_limb_modulus zk_bls381_fr_limbs = {
    .headroom = 35,
    .p = {0xfffff00000001, 0x02fffe5bfefff, 0x9a1d80553bda4, 0x7d483339d8080, 0x073eda753299d},
    .negated_inverse = 0xffffeffffffff,
    .top_reciprocal = 0x23,
    .one = {0x00022ffffffdd, 0x9700396c23000, 0xedf77458d1293, 0xdf20ff1776e6a, 0x026821fa14f77},
    .from_packed = {0x00234fffffdcb, 0x61039ef635000, 0xdce3c3e2e7505, 0x7fa6f1563642b, 0x0247db575276a},
    .to_packed = {0x00001fffffffe, 0xfa00034802000, 0xcbc4ff55884b7, 0x056f998c4fefe, 0x01824b159acc5},
    .to_integer = {0x0000000000010, 0x0000000000000, 0x0000000000000, 0x0000000000000, 0x0000000000000},
    .from_integer = {0xe99103f29c6cf, 0xb57927663d999, 0xba1c0ed631138, 0x73c829f7715f1, 0x0009ff646cc02},
    .from_high_integer = {0x1808339b73ae1, 0x5bcf1f351b62c, 0xae39931cbc435, 0xe75c3cb01ea3e,
        0x017b8edbd1d78},
};
