/* A copy that goes round the caches. A card reads a buffer twice as fast if no core holds its lines dirty. */
#include <string.h>

#include "runtime/staging.h"

#ifdef __SSE2__
#include <emmintrin.h>

#define LINE_BYTES 64

void zk_copy_streaming(void *to, const void *from, uint64_t bytes)
{
    const uint64_t head = zk_min(-(uintptr_t)to % LINE_BYTES, bytes);
    const uint64_t end = bytes - (bytes - head) % LINE_BYTES;
    char *out = to;
    const char *in = from;
    memcpy(out, in, head);
    for (uint64_t line = head; line < end; line += LINE_BYTES)
#pragma GCC unroll 4
        for (unsigned i = 0; i < LINE_BYTES; i += sizeof(__m128i))
            _mm_stream_si128((void *)(out + line + i), _mm_loadu_si128((const void *)(in + line + i)));
    memcpy(out + end, in + end, bytes - end);
    _mm_sfence();
}
#else
void zk_copy_streaming(void *to, const void *from, uint64_t bytes)
{
    memcpy(to, from, bytes);
}
#endif
