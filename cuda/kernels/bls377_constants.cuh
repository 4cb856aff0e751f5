/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

#include <stdint.h>

struct zk_bls377_fq_modulus {
    static constexpr int limbs = 12, bits = 377;
    static constexpr uint32_t negated_inverse = 0xffffffff;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0x00000001, 0x8508c000, 0x30000000, 0x170b5d44, 0xba094800, 0x1ef3622f,
        0x00f5138f, 0x1a22d9f3, 0x6ca1493b, 0xc63b05c0, 0x17c510ea, 0x01ae3a46};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0xffffff68, 0x02cdffff, 0x7fffffb1, 0x51409f83, 0x8a7d3ff2, 0x9f7db3a9,
        0x6e7c6305, 0x7b4e97b7, 0x803c84e8, 0x4cf495bf, 0xe2fdf49a, 0x008d6661};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0x9400cd22, 0xb786686c, 0xb00431b1, 0x0329fcaa, 0x62d6b46d, 0x22a5f111,
        0x827dc3ac, 0xbfdf7d03, 0x41790bf9, 0x837e92f0, 0x1e914b88, 0x006dfccb};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0x8815de20, 0x581f532f, 0xbe329585, 0xe50f4148, 0x0449f513, 0x2be8b118,
        0xc804a20e, 0x6a2a9516, 0x13590cb9, 0x3f725407, 0xc0e7dda5, 0x01065ab4};
        return limb[i];
    }
};

struct zk_bls377_fr_modulus {
    static constexpr int limbs = 8, bits = 253;
    static constexpr uint32_t negated_inverse = 0xffffffff;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0x00000001, 0x0a118000, 0xd0000001, 0x59aa76fe, 0x5c37b001, 0x60b44d1e,
        0x9a2ca556, 0x12ab655e};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0xfffffff3, 0x7d1c7fff, 0x6ffffff2, 0x7257f50f, 0x512c0fee, 0x16d81575,
        0x2bbb9a9d, 0x0d4bda32};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0xb861857b, 0x25d577ba, 0x8860591f, 0xcc2c27b5, 0xe5dc8593, 0xa7cc008f,
        0xeff1c939, 0x011fdae7};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0x0f65454c, 0x6a4295c9, 0xae271699, 0x624d23ff, 0xf1c9d713, 0xb1e55ef6,
        0x55c48dda, 0x0601dfa5};
        return limb[i];
    }
};

struct zk_bls377_edwards_form {
    __device__ static constexpr uint32_t root_of_3(int i)
    {
        constexpr uint32_t limb[] = {0x8894e1e4, 0x3fabdfd0, 0xcc1f55aa, 0xcbf921dd, 0x460edc0c, 0xd17deff1,
        0x7897028d, 0xd394e81e, 0x0912681a, 0xc29c995d, 0xaff9d568, 0x01515e6c};
        return limb[i];
    }
    __device__ static constexpr uint32_t x_scale(int i)
    {
        constexpr uint32_t limb[] = {0xead605e4, 0xfb7c0ab8, 0xe2752c7a, 0x363b93d1, 0x144be536, 0xd2246835,
        0x429f2077, 0xeb8bf6dd, 0x0234d423, 0x3a9efda2, 0xba0c72a4, 0x013c7943};
        return limb[i];
    }
    __device__ static constexpr uint32_t d(int i)
    {
        constexpr uint32_t limb[] = {0x22538363, 0x7925bf42, 0xc07d547d, 0xf57011ba, 0x3f79c7d2, 0x07a6be79,
        0xe2f95d93, 0x2acb84be, 0x86cad49f, 0x45fb60ee, 0x7dffb145, 0x00bc2301};
        return limb[i];
    }
};
