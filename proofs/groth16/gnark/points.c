#include "proofs/groth16/gnark/points.h"

#include <endian.h>
#include <string.h>

#include "core/algebra/solve_y.h"
#include "core/algebra/words.h"

/* BN254 has two bits to spare, so its raw infinity is just zeros. BLS12-381's three are Zcash's. */
typedef struct {
    uint8_t mask, raw_infinity, smaller, larger, infinity;
} flags;

static flags flags_of(const zk_curve *curve)
{
    return curve->fq->bits % 8 == 6 ? (flags){0xc0, 0x00, 0x80, 0xc0, 0x40}
                                    : (flags){0xe0, 0x40, 0x80, 0xa0, 0xc0};
}

/* Of one coordinate: 1 in G1, and 2 in G2. */
static unsigned halves_of(zk_gnark_encoding encoding)
{
    return encoding.group == encoding.curve->g2 ? 2 : 1;
}

size_t zk_gnark_point_bytes(zk_gnark_encoding encoding)
{
    return zk_group_of(encoding.group)->point_bytes >> encoding.is_compressed;
}

bool zk_gnark_is_compressed(const zk_curve *curve, uint8_t first_byte)
{
    const flags known = flags_of(curve);
    return (first_byte & known.mask) != 0 && (first_byte & known.mask) != known.raw_infinity;
}

void zk_gnark_decode_integer(uint64_t *out, const uint8_t *bytes, unsigned words)
{
    for (unsigned i = words; i-- > 0; bytes += sizeof *out) {
        memcpy(&out[i], bytes, sizeof *out);
        out[i] = be64toh(out[i]);
    }
}

uint8_t *zk_gnark_encode_integer(uint8_t *out, const uint64_t *integer, unsigned words)
{
    for (unsigned i = words; i-- > 0;) out = mempcpy(out, &(uint64_t){htobe64(integer[i])}, sizeof *integer);
    return out;
}

static void to_integer(uint64_t *out, const uint64_t *element, const zk_modulus *fq)
{
    zk_mod_mul(out, element, (const uint64_t[ZK_MAX_WORDS]){1}, fq);
}

/* Whether y is above -y, by its imaginary half unless that is 0. */
static bool is_larger(const uint64_t *y, unsigned halves, const zk_modulus *fq)
{
    const uint64_t *top = y + (size_t)(halves - 1) * fq->words;
    uint64_t integer[ZK_MAX_WORDS], opposite[ZK_MAX_WORDS];
    to_integer(integer, zk_words_are_zero(top, fq->words) ? y : top, fq);
    zk_words_sub(opposite, fq->p, integer, fq->words);
    return zk_words_less(opposite, integer, fq->words);
}

static bool recover_y(uint64_t *point, zk_gnark_encoding encoding, bool wants_larger)
{
    const zk_curve *curve = encoding.curve;
    const zk_modulus *fq = curve->fq;
    const unsigned halves = halves_of(encoding);
    uint64_t *y = point + (size_t)halves * fq->words;
    if (!(halves == 2 ? zk_g2_solve_y : zk_g1_solve_y)(y, curve, point)) return false;
    if (is_larger(y, halves, fq) == wants_larger) return true;
    for (unsigned i = 0; i < halves; i++, y += fq->words)
        if (!zk_words_are_zero(y, fq->words)) zk_words_sub(y, fq->p, y, fq->words);
    return true;
}

const char *zk_gnark_decode_point(void *out, zk_gnark_encoding encoding, const uint8_t *bytes)
{
    const zk_modulus *fq = encoding.curve->fq;
    const flags known = flags_of(encoding.curve);
    const uint8_t flag = bytes[0] & known.mask;
    const bool is_infinity = flag == (encoding.is_compressed ? known.infinity : known.raw_infinity) && flag;
    if (!is_infinity && (encoding.is_compressed ? flag != known.smaller && flag != known.larger : flag))
        return encoding.is_compressed ? "is not compressed, as those before it are"
                                      : "is not raw, as those before it are";

    const unsigned halves = halves_of(encoding), count = 2 * halves >> encoding.is_compressed;
    uint64_t point[4 * ZK_MAX_WORDS] = {0};
    for (unsigned i = 0; i < count; i++, bytes += fq->words * sizeof *point) {
        uint64_t *element = point + (size_t)(i ^ (halves - 1)) * fq->words;
        zk_gnark_decode_integer(element, bytes, fq->words);
        if (i == 0) element[fq->words - 1] &= ~((uint64_t)known.mask << 56);
        if (!zk_words_less(element, fq->p, fq->words)) return "has a coordinate of q or more";
        zk_mod_mul(element, element, fq->r_squared, fq);
    }
    if (is_infinity && !zk_words_are_zero(point, ZK_COUNT_OF(point)))
        return "is marked as infinity, but has a coordinate";
    if (!is_infinity && encoding.is_compressed && !recover_y(point, encoding, flag == known.larger))
        return "is not on the curve";
    memcpy(out, point, zk_group_of(encoding.group)->point_bytes);
    return NULL;
}

uint8_t *zk_gnark_encode_point(uint8_t *out, zk_gnark_encoding encoding, const void *point)
{
    const zk_modulus *fq = encoding.curve->fq;
    const flags known = flags_of(encoding.curve);
    const unsigned halves = halves_of(encoding), count = 2 * halves >> encoding.is_compressed;
    uint64_t words[4 * ZK_MAX_WORDS] = {0}, integer[ZK_MAX_WORDS];
    memcpy(words, point, zk_group_of(encoding.group)->point_bytes);
    uint8_t *end = out;
    for (unsigned i = 0; i < count; i++) {
        to_integer(integer, words + (size_t)(i ^ (halves - 1)) * fq->words, fq);
        end = zk_gnark_encode_integer(end, integer, fq->words);
    }
    if (zk_words_are_zero(words, ZK_COUNT_OF(words)))
        *out = encoding.is_compressed ? known.infinity : known.raw_infinity;
    else if (encoding.is_compressed)
        *out |= is_larger(words + (size_t)halves * fq->words, halves, fq) ? known.larger : known.smaller;
    return end;
}
