/* Written by scripts/gen-constants: do not edit. */
/* clang-format off */
#pragma once

#include <stdint.h>

struct zk_bls381_fq_modulus {
    static constexpr int limbs = 12, bits = 381;
    static constexpr uint32_t negated_inverse = 0xfffcfffd;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0,
        0xf38512bf, 0x64774b84, 0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0x0002fffd, 0x76090000, 0xc40c0002, 0xebf4000b, 0x53c758ba, 0x5f489857,
        0x70525745, 0x77ce5853, 0xa256ec6d, 0x5c071a97, 0xfa80e493, 0x15f65ec3};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0x1c341746, 0xf4df1f34, 0x09d104f1, 0x0a76e6a6, 0x4c95b6d5, 0x8de5476c,
        0x939d83c0, 0x67eb88a9, 0xb519952d, 0x9a793e85, 0x92cae3aa, 0x11988fe5};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0xd94ca1e0, 0xed48ac6b, 0x03a7adf8, 0x315f831e, 0x615e29dd, 0x9a53352a,
        0x921e1761, 0x34c04e5e, 0x65724728, 0x2512d435, 0x91755d4d, 0x0aa63460};
        return limb[i];
    }
};

struct zk_bls381_fr_modulus {
    static constexpr int limbs = 8, bits = 255;
    static constexpr uint32_t negated_inverse = 0xffffffff;
    __device__ static constexpr uint32_t p(int i)
    {
        constexpr uint32_t limb[] = {0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808,
        0x299d7d48, 0x73eda753};
        return limb[i];
    }
    __device__ static constexpr uint32_t one(int i)
    {
        constexpr uint32_t limb[] = {0xfffffffe, 0x00000001, 0x00034802, 0x5884b7fa, 0xecbc4ff5, 0x998c4fef,
        0xacc5056f, 0x1824b159};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_squared(int i)
    {
        constexpr uint32_t limb[] = {0xf3f29c6d, 0xc999e990, 0x87925c23, 0x2b6cedcb, 0x7254398f, 0x05d31496,
        0x9f59ff11, 0x0748d9d9};
        return limb[i];
    }
    __device__ static constexpr uint32_t r_cubed(int i)
    {
        constexpr uint32_t limb[] = {0x439b73af, 0xc62c1807, 0x8cf06990, 0x1b3e0d18, 0xc7b5f418, 0x73d13c71,
        0xc8db33e9, 0x6e2a5bb9};
        return limb[i];
    }
};
