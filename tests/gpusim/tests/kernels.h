/* What kernels.cu and its tests both compile: types, and ordinary code whose result must not depend on
 * which compiler and machine it went through. */
#pragma once

#include <stdint.h>

#ifdef __CUDACC__
#define SHARED_CODE static __device__ __forceinline__
#define SHARED_CALL static __device__ __noinline__
#define SHARED_TABLE static __constant__
#else
#define SHARED_CODE static inline
#define SHARED_CALL static __attribute__((unused))
#define SHARED_TABLE static const
#endif

enum { LIMBS = 12, CHAIN_LENGTH = 6 };

typedef struct {
    uint32_t limbs[LIMBS];
} element;

/* BLS12-377's base field. It is 1 mod 2^32, so the Montgomery factor is -1. */
SHARED_TABLE uint32_t modulus[LIMBS] = {0x00000001, 0x8508c000, 0x30000000, 0x170b5d44,
                                        0xba094800, 0x1ef3622f, 0x00f5138f, 0x1a22d9f3,
                                        0x6ca1493b, 0xc63b05c0, 0x17c510ea, 0x01ae3a46};

SHARED_TABLE int8_t signed_table[8] = {-128, -7, 0, 3, 127, -1, 64, 9};

typedef struct {
    uint8_t small;
    int16_t weights[7];
    uint64_t large;
    uint32_t rounds;
} recipe;

typedef struct {
    uint64_t sum;
    int16_t tag;
} tally;

SHARED_CALL tally absorb(tally so_far, const uint64_t *words, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) so_far.sum = (so_far.sum << 7 | so_far.sum >> 57) ^ words[i];
    so_far.tag = (int16_t)(so_far.tag * 3 - (int8_t)so_far.sum);
    return so_far;
}

SHARED_CODE uint64_t scramble_once(uint64_t x, uint64_t y, const recipe *with)
{
    uint32_t low = (uint32_t)x, high = (uint32_t)(y >> 32);
    switch (y % 14) {
    case 0:
        return x / (y >> (low & 63) | 1) + x % 1000003;
    case 1:
        return (uint64_t)((int64_t)x / ((int64_t)(int16_t)y | 0x100)) + (uint64_t)((int32_t)low % 77);
    case 2:
        return (uint64_t)((unsigned __int128)x * y >> 64) +
               (uint64_t)((__int128)(int64_t)x * (int64_t)y >> 70);
    case 3:
        return (uint64_t)((int64_t)x >> (y >> 58)) ^ (low << (high & 31) | low >> (-high & 31));
    case 4:
        return (uint64_t)with->weights[x % 7] * with->large + with->small;
    case 5:
        return (uint64_t)signed_table[low & 7] + (uint64_t)(int16_t)high * (uint8_t)low;
    case 6:
        return (int32_t)low < (int32_t)high ? x >> 13 & 0x3ff : (uint64_t)(low > high) - (x < y);
    case 7:
        return low >> 24 | (low >> 8 & 0xff00) | (low & 0xff00) << 8 | low << 24;
    case 8:
        return (uint16_t)((uint16_t)x / ((uint16_t)y | 1)) + (uint64_t)((int8_t)x >> (high & 7));
    case 9:
        return (uint64_t)((int64_t)(int32_t)low * (int32_t)high) + (uint64_t)low * high;
    case 10:
        return (uint64_t)((((unsigned __int128)x << 64 | y) + ((unsigned __int128)y << 61)) >> (low & 127));
    case 11:
        return (int16_t)x < 0 ? (uint64_t) - (int16_t)x : (uint64_t)(low < high ? low : high);
    case 12:
        return (x & ~(uint64_t)0xff00) | (y << 8 & 0xff00);
    default:
        return ~x + low / 10;
    }
}

SHARED_CODE uint64_t scramble(uint64_t seed, const uint64_t *in_memory, const recipe *with)
{
    uint64_t history[16];
    for (int i = 0; i < 16; i++) history[i] = seed = seed * 0x5851f42d4c957f2d + 1;
    tally total = {0, 1};
    for (uint32_t round = 0; round < with->rounds; round++) {
        seed = seed * 0x5851f42d4c957f2d + 1;
        history[seed >> 60] += scramble_once(history[round % 16], seed, with);
        total = absorb(total, round % 2 ? history : in_memory, round % 2 ? 16 : 1);
    }
    return total.sum + (uint64_t)total.tag;
}
