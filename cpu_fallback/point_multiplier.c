/* The endomorphism halves each scalar, and the halves share their doublings. Digits are signed and of
 * fixed width, so that every point of the block takes the same steps. */
#include "cpu_fallback/point_multiplier.h"

#include "core/algebra/scalar.h"

#define DIGIT_BITS 4
#define MULTIPLES (1 << (DIGIT_BITS - 1))

/* The halves' magnitudes are doubled, to give the lowest Booth digit a zero bit below it. */
struct zk_split_scalar {
    zk_scalar doubled[2];
    bool negative[2];
};

zk_multiplier zk_multiplier_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group)
{
    zk_multiplier multiplier = {.block = zk_block_take(arena, cpu, group)};
    const size_t capacity = multiplier.block.capacity;
    /* The input is the first of its multiples, and their images under the endomorphism follow. */
    multiplier.points = zk_arena_take(arena, capacity * 2 * MULTIPLES, multiplier.block.group->point_bytes);
    multiplier.halves = zk_arena_take(arena, capacity, sizeof(struct zk_split_scalar));
    for (size_t half = 0; half < 2; half++)
        multiplier.addends[half] = zk_arena_take(arena, capacity, sizeof(zk_addend));
    return multiplier;
}

/* floor(a * b / 2^256) */
static zk_scalar high_product(zk_scalar a, zk_scalar b)
{
    zk_scalar sum = {{0}};
    for (size_t i = 0; i < ZK_SCALAR_WORDS; i++) {
        uint64_t carry = 0;
        zk_multiply_add(a.word[0], b.word[i], sum.word[0], &carry);
        for (size_t j = 1; j < ZK_SCALAR_WORDS; j++)
            sum.word[j - 1] = zk_multiply_add(a.word[j], b.word[i], sum.word[j], &carry);
        sum.word[ZK_SCALAR_WORDS - 1] = carry;
    }
    return sum;
}

/* The Montgomery product of an integer and an element is an integer, so the halves come out plain. */
void zk_multiplier_set(const zk_multiplier *multiplier, size_t index, zk_scalar scalar)
{
    const zk_endomorphism *map = multiplier->block.group->endomorphism;
    const zk_modulus *field = zk_field_of(multiplier->block.group->scalar_field);
    zk_scalar integer = zk_scalar_to_integer(scalar, field), half[2];
    half[1] =
        zk_scalar_add(zk_scalar_mul(map->weight[0], high_product(integer, map->rounder[0]), field),
                      zk_scalar_mul(map->weight[1], high_product(integer, map->rounder[1]), field), field);
    half[0] = zk_scalar_sub(integer, zk_scalar_mul(map->lambda, half[1], field), field);

    struct zk_split_scalar *split = &multiplier->halves[index];
    for (size_t i = 0; i < 2; i++) {
        split->negative[i] = half[i].word[ZK_SCALAR_WORDS - 1] != 0;
        if (split->negative[i]) half[i] = zk_scalar_sub((zk_scalar){{0}}, half[i], field);
        zk_words_add(split->doubled[i].word, half[i].word, half[i].word, ZK_SCALAR_WORDS);
    }
}

/* The block's points times `factor`, or with half 1 their images. */
static char *multiples(const zk_multiplier *multiplier, size_t half, size_t factor)
{
    const zk_point_block *block = &multiplier->block;
    return multiplier->points + (half * MULTIPLES + factor - 1) * block->count * block->group->point_bytes;
}

static void make_multiples(const zk_multiplier *multiplier)
{
    const zk_point_block *block = &multiplier->block;
    zk_block_clear(block);
    zk_block_add(block, multiplier->points, false);
    for (size_t factor = 2; factor <= MULTIPLES; factor++) {
        if (factor == 2)
            zk_block_twice(block, 1);
        else
            zk_block_add(block, multiplier->points, false);
        zk_block_store(block, multiples(multiplier, 0, factor), block->group->point_bytes);
    }
    block->kernels->multiply_x(multiples(multiplier, 1, 1), multiplier->points, MULTIPLES * block->count,
                               block->group->endomorphism->beta);
}

static zk_addends addends_of(const zk_multiplier *multiplier, size_t half, unsigned window)
{
    const zk_point_block *block = &multiplier->block;
    zk_addend *addends = multiplier->addends[half];
    for (size_t i = 0; i < block->count; i++) {
        const struct zk_split_scalar *split = &multiplier->halves[i];
        uint64_t bits =
            zk_words_bits(split->doubled[half].word, ZK_SCALAR_WORDS, window * DIGIT_BITS, DIGIT_BITS + 1);
        uint64_t negative = bits >> DIGIT_BITS, magnitude = ((bits ^ -negative) % (2 << DIGIT_BITS) + 1) / 2;
        addends[i] = magnitude == 0 ? (zk_addend)&zk_no_point
                                    : multiples(multiplier, half, magnitude) + i * block->group->point_bytes +
                                          (negative ^ split->negative[half]);
    }
    return (zk_addends){addends, block->count};
}

void zk_multiplier_run(const zk_multiplier *multiplier)
{
    const zk_point_block *block = &multiplier->block;
    make_multiples(multiplier);
    zk_block_clear(block);
    unsigned window = block->group->endomorphism->half_bits / DIGIT_BITS;
    zk_addends plain = addends_of(multiplier, 0, window);
    for (;; window--) {
        zk_addends images = addends_of(multiplier, 1, window);
        block->kernels->add(block->bank, plain, images);
        plain = window > 0 ? addends_of(multiplier, 0, window - 1) : (zk_addends){0};
        block->kernels->add(block->bank, images, plain);
        if (window == 0) break;
        zk_block_twice(block, DIGIT_BITS);
    }
}
