#include "cpu_fallback/msm/fold.h"

#include <string.h>

#include "core/algebra/words.h"

#define BLOCK_SCALARS 512

/* Scalars on their way to the planes. The lists have room for a place that is written and not counted. */
typedef struct {
    zk_scalar doubled[BLOCK_SCALARS];
    uint32_t tag[BLOCK_SCALARS];
    uint16_t members[ZK_SIZE_CLASSES][BLOCK_SCALARS + 1];
    unsigned count[ZK_SIZE_CLASSES];
} block;

/* Replaces an integer s by twice the smaller of s and r - s, and gives whether that was r - s. */
static inline bool fold(zk_scalar *scalar, const zk_modulus *field)
{
    uint64_t *value = scalar->word, negated[ZK_SCALAR_WORDS], below = 0;
    zk_words_sub(negated, field->p, value, ZK_SCALAR_WORDS);
    uint64_t negative = -(uint64_t)zk_words_less(negated, value, ZK_SCALAR_WORDS);
    ZK_UNROLL
    for (size_t w = 0; w < ZK_SCALAR_WORDS; w++) {
        uint64_t word = value[w] ^ ((value[w] ^ negated[w]) & negative);
        value[w] = word << 1 | below >> 63;
        below = word;
    }
    return negative & 1;
}

/* Sizes come at random, so this does not branch on them. */
static void fill_block(block *out, const zk_fold_input *in, size_t first, size_t count)
{
    if (in->integers)
        memcpy(out->doubled, in->scalars + first, count * sizeof(zk_scalar));
    else
        in->kernels->to_integers(out->doubled, in->scalars + first, count);

    const uint32_t user_mask = in->name_users ? UINT32_MAX : 0;
    unsigned wides = 0, narrows = 0;
    for (size_t i = 0; i < count; i++) {
        bool negative = fold(&out->doubled[i], in->field);
        const uint64_t *word = out->doubled[i].word;
        uint32_t users = in->users[first + i], base = in->first_base + (uint32_t)(first + i);
        out->tag[i] = (users << ZK_TAG_REF_BITS & user_mask) | 2 * base * in->points_a_base | negative;

        bool wide = (word[0] >> (ZK_NARROW_BITS + 1) | word[1] | word[2] | word[3]) != 0;
        out->members[ZK_WIDE][wides] = out->members[ZK_NARROW][narrows] = (uint16_t)i;
        wides += (users != 0) & wide;
        narrows += (users != 0) & !wide & (word[0] != 0);
    }
    out->count[ZK_WIDE] = wides;
    out->count[ZK_NARROW] = narrows;
}

static void raise_to(atomic_uint *most, unsigned value)
{
    unsigned seen = *most;
    while (seen < value && !atomic_compare_exchange_weak(most, &seen, value)) continue;
}

static void move_class(zk_folded_vector *out, const block *in, zk_size_class size)
{
    const unsigned count = in->count[size];
    if (count == 0) return;
    const size_t taken = atomic_fetch_add(&out->count[size], count), stride = out->folded.plane_stride;
    uint32_t *place = out->folded.words + (size == ZK_WIDE ? taken : out->places - taken - count);
    uint64_t any_bit[ZK_SCALAR_WORDS] = {0};
    for (const uint16_t *member = in->members[size]; member < in->members[size] + count; member++, place++) {
        ZK_UNROLL
        for (size_t w = 0; w < ZK_SCALAR_WORDS; w++) {
            uint64_t word = in->doubled[*member].word[w];
            any_bit[w] |= word;
            place[2 * w * stride] = (uint32_t)word;
            place[(2 * w + 1) * stride] = (uint32_t)(word >> 32);
        }
        place[ZK_MAGNITUDE_PLANES * stride] = in->tag[*member];
    }
    unsigned top = ZK_SCALAR_WORDS - 1;
    while (top > 0 && any_bit[top] == 0) top--;
    raise_to(&out->bits[size], 64 * top + zk_bit_length(any_bit[top]) - 1);
}

void zk_fold_scalars(zk_folded_vector *out, const zk_fold_input *in)
{
    block folded;
    for (size_t first = 0; first < in->count; first += BLOCK_SCALARS) {
        fill_block(&folded, in, first, zk_min(BLOCK_SCALARS, in->count - first));
        move_class(out, &folded, ZK_WIDE);
        move_class(out, &folded, ZK_NARROW);
    }
}

zk_folded zk_folded_class(const zk_folded_vector *vector, zk_size_class size)
{
    size_t first = size == ZK_WIDE ? 0 : vector->places - vector->count[ZK_NARROW];
    return (zk_folded){vector->folded.words + first, vector->folded.plane_stride};
}
