/* Arithmetic modulo a prime of 4 or 6 words, on little-endian arrays of that many words.
 *
 * Elements are in Montgomery form, R = 2^(64 * words), and below p unless a function says otherwise.
 * Outputs may alias inputs. Nothing here runs in constant time. field.tmpl.h gives each field a type. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_MAX_WORDS 6
#define ZK_SCALAR_WORDS 4

typedef struct {
    unsigned words, bits; /* 2p < R: BLS12-381's scalar field has no more room than that */
    uint64_t p[ZK_MAX_WORDS];
    uint64_t negated_inverse; /* -1/p mod 2^64 */
    uint64_t one[ZK_MAX_WORDS], r_squared[ZK_MAX_WORDS], r_cubed[ZK_MAX_WORDS];
    unsigned two_adicity;
    uint64_t root_of_unity[ZK_MAX_WORDS]; /* of order 2^two_adicity */
} zk_modulus;

/* Whether this processor can run adx.h. */
bool zk_has_adx(void);

/* out = a * b / R. b may be any integer below R. */
void zk_mod_mul(uint64_t *out, const uint64_t *a, const uint64_t *b, const zk_modulus *m);

/* out = (a * b + c * d) / R, for less than the cost of two multiplies. Needs a + c + p < R. So a and c
 * need not be reduced in a field with bits to spare, and being reduced is not enough in one with a single
 * bit. */
void zk_mod_mul_sum(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c, const uint64_t *d,
                    const zk_modulus *m);

/* The same for dot products: each of a, b, c and d is two elements, one after the other. */
void zk_mod_dot_sum(uint64_t *out, const uint64_t *a, const uint64_t *b, const uint64_t *c, const uint64_t *d,
                    const zk_modulus *m);

/* out = 1 / a, or 0 for 0. */
void zk_mod_invert(uint64_t *out, const uint64_t *a, const zk_modulus *m);

/* The exponent is an integer of exponent_words words. */
void zk_mod_pow(uint64_t *out, const uint64_t *a, const uint64_t *exponent, unsigned exponent_words,
                const zk_modulus *m);

/* Gives one of the square roots, or false (and leaves out alone) if there is none. */
bool zk_mod_sqrt(uint64_t *out, const uint64_t *a, const zk_modulus *m);

/* An element of a scalar field, all of which have the same size. */
typedef struct {
    uint64_t word[ZK_SCALAR_WORDS];
} zk_scalar;
