/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

#include <stdint.h>

struct zk_bn254_fq_modulus {
    static constexpr int limbs = 8, bits = 254;
    static constexpr uint32_t negated_inverse = 0xe4866389;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6,
        0xe131a029, 0x30644e72};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0xc58f0d9d, 0xd35d438d, 0xf5c70b3d, 0x0a78eb28, 0x7879462c, 0x666ea36f,
        0x9a07df2f, 0x0e0a77c1};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0x538afa89, 0xf32cfc5b, 0xd44501fb, 0xb5e71911, 0x0a417ff6, 0x47ab1eff,
        0xcab8351f, 0x06d89f71};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0xda1530df, 0xb1cd6daf, 0xa7283db6, 0x62f210e6, 0x0ada0afb, 0xef7f0b0c,
        0x2d592544, 0x20fd6e90};
        return limb[i];
    }
};

struct zk_bn254_fr_modulus {
    static constexpr int limbs = 8, bits = 254;
    static constexpr uint32_t negated_inverse = 0xefffffff;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0xf0000001, 0x43e1f593, 0x79b97091, 0x2833e848, 0x8181585d, 0xb85045b6,
        0xe131a029, 0x30644e72};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0x4ffffffb, 0xac96341c, 0x9f60cd29, 0x36fc7695, 0x7879462e, 0x666ea36f,
        0x9a07df2f, 0x0e0a77c1};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0xae216da7, 0x1bb8e645, 0xe35c59e3, 0x53fe3ab1, 0x53bb8085, 0x8c49833d,
        0x7f4e44a5, 0x0216d0b1};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0xb4bf0040, 0x5e94d8e1, 0x1cfbb6b8, 0x2a489cbe, 0xa19fcfed, 0x893cc664,
        0x7fcc657c, 0x0cf8594b};
        return limb[i];
    }
};
