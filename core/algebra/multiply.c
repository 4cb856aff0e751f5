/* Modular multiplication, which is most of the cost of checking a proof. It uses ADX wherever that exists. */
#include "core/algebra/words.h"

#if defined(__x86_64__)
#include <cpuid.h>

#include "core/algebra/adx.h"

static bool has_adx;

__attribute__((constructor)) static void detect_adx(void)
{
    unsigned eax, ebx, ecx, edx;
    has_adx = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_ADX) && (ebx & bit_BMI2);
}
#else
static const bool has_adx = false;
#endif

bool zk_has_adx(void)
{
    return has_adx;
}

/* As zk_words_montgomery_sum, but c is NULL for a single product. */
ZK_INLINE void montgomery(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                          const uint64_t *d, unsigned length, const zk_modulus *m, unsigned words)
{
#if defined(__x86_64__)
    if (has_adx) {
        zk_adx_montgomery_sum(out, a, b, c, d, length, m, words);
        return;
    }
#endif
    if (c)
        zk_words_montgomery_sum(out, a, b, c, d, length, m, words);
    else
        zk_words_montgomery(out, a, b, m, words);
}

ZK_INLINE void multiply(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c,
                        const uint64_t *d, unsigned length, const zk_modulus *m)
{
    uint64_t total[ZK_MAX_WORDS];
    if (m->words == ZK_SCALAR_WORDS) {
        montgomery(total, a, b, c, d, length, m, ZK_SCALAR_WORDS);
        zk_words_sub_mod(out, total, m->p, m->p, ZK_SCALAR_WORDS);
    } else {
        montgomery(total, a, b, c, d, length, m, ZK_MAX_WORDS);
        zk_words_sub_mod(out, total, m->p, m->p, ZK_MAX_WORDS);
    }
}

void zk_mod_mul(uint64_t *out, const uint64_t *a, const uint64_t *b, const zk_modulus *m)
{
    multiply(out, a, b, NULL, NULL, 1, m);
}

/* nonnull takes the tests of c out of the loops. */
__attribute__((nonnull)) void zk_mod_mul_sum(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                             const uint64_t *c, const uint64_t *d, const zk_modulus *m)
{
    multiply(out, a, b, c, d, 1, m);
}

__attribute__((nonnull)) void zk_mod_dot_sum(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                             const uint64_t *c, const uint64_t *d, const zk_modulus *m)
{
    multiply(out, a, b, c, d, 2, m);
}
