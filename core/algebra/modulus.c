#include "core/algebra/modulus.h"

#include <string.h>

#include "core/algebra/words.h"

static void copy(uint64_t *out, const uint64_t *a, const zk_modulus *m)
{
    memcpy(out, a, m->words * sizeof *a);
}

static bool is_one(const uint64_t *a, const zk_modulus *m)
{
    return memcmp(a, m->one, m->words * sizeof *a) == 0;
}

/* out = a^(exponent >> skipped_bits) */
static void power(uint64_t *out, const uint64_t *a, const uint64_t *exponent, unsigned exponent_words,
                  unsigned skipped_bits, const zk_modulus *m)
{
    uint64_t result[ZK_MAX_WORDS];
    copy(result, m->one, m);
    bool started = false;
    for (unsigned bit = 64 * exponent_words; bit-- > skipped_bits;) {
        if (started) zk_mod_mul(result, result, result, m);
        if (exponent[bit / 64] >> bit % 64 & 1) {
            zk_mod_mul(result, result, a, m);
            started = true;
        }
    }
    copy(out, result, m);
}

void zk_mod_pow(uint64_t *out, const uint64_t *a, const uint64_t *exponent, unsigned exponent_words,
                const zk_modulus *m)
{
    power(out, a, exponent, exponent_words, 0, m);
}

/* The k for which a has order 2^k. */
static unsigned log_order(const uint64_t *a, const zk_modulus *m)
{
    uint64_t square[ZK_MAX_WORDS];
    copy(square, a, m);
    unsigned k = 0;
    for (; !is_one(square, m); k++) zk_mod_mul(square, square, square, m);
    return k;
}

/* Tonelli and Shanks. With p - 1 = odd * 2^s, root^2 = a * excess throughout, and the order of excess,
 * a power of two, falls with each round. */
bool zk_mod_sqrt(uint64_t *out, const uint64_t *a, const zk_modulus *m)
{
    if (zk_words_are_zero(a, m->words)) {
        copy(out, a, m);
        return true;
    }
    uint64_t root[ZK_MAX_WORDS], excess[ZK_MAX_WORDS], unity[ZK_MAX_WORDS];
    power(excess, a, m->p, m->words, m->two_adicity + 1, m); /* a^((odd - 1) / 2) */
    zk_mod_mul(root, excess, a, m);
    zk_mod_mul(excess, excess, root, m);

    copy(unity, m->root_of_unity, m);
    unsigned unity_log_order = m->two_adicity;
    for (unsigned k; (k = log_order(excess, m)) != 0;) {
        if (k == m->two_adicity) return false;
        for (; unity_log_order > k + 1; unity_log_order--) zk_mod_mul(unity, unity, unity, m);
        zk_mod_mul(root, root, unity, m);
        zk_mod_mul(unity, unity, unity, m);
        unity_log_order--;
        zk_mod_mul(excess, excess, unity, m);
    }
    copy(out, root, m);
    return true;
}
