/* A tier's make_keys. It is plain C without branches, which the compiler vectorises for the tier. */
#pragma once

#include "cpu_fallback/kernels.h"

/* Booth's digit is the window's bits read as signed, plus the bit below them, so no window waits for
 * another's carry. */
static void zk_make_keys(uint32_t *restrict keys, const zk_window_bits *window, size_t count)
{
    const zk_window_bits it = *window;
    const uint32_t mask = (2U << it.width) - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = (it.low[i] >> it.shift | it.high[i] << 1 << (31 - it.shift)) & mask;
        uint32_t negative = bits >> it.width;
        uint32_t magnitude = (((bits ^ -negative) & mask) + 1) >> 1;
        uint32_t bucket = magnitude ? it.first_bucket + (magnitude & (it.buckets - 1)) : it.bucket_of_zeros;
        keys[i] = 2 * bucket + negative;
    }
}
