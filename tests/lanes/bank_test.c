/* Each tier's bank against the plain group law, on coordinates whose limbs are all ones, all zeros or close
 * to 2p. No point of the curve can be made to have those, but chords and tangents do not need the curve. */
#include <stdlib.h>
#include <string.h>

#include "cpu_fallback/kernels.h"
#include "tests/algebra/numbers.h"
#include "tests/support/test.h"

#define SUMS 61 /* the last vector is not full */
#define STEPS 3

#if defined(ZK_TEST_BN254)
static const zk_group_id groups[] = {ZK_GROUP_BN254_G1, ZK_GROUP_BN254_G2};
#elif defined(ZK_TEST_BLS381)
static const zk_group_id groups[] = {ZK_GROUP_BLS381_G1, ZK_GROUP_BLS381_G2};
#else
static const zk_group_id groups[] = {ZK_GROUP_BLS377_G1};
#endif

/* Below 2p. One word is random, since points with equal x would have to be on a curve. */
static void draw_native_element(uint64_t *out)
{
    const zk_modulus *m = &FQ(_modulus);
    const uint64_t top = FQ_WORDS - 1, all_ones = UINT64_MAX >> (64 * FQ_WORDS - m->bits);
    const uint64_t tops[] = {0, all_ones, 2 * m->p[top] - 1};
    memset(out, zk_test_random_below(3) ? 0xff : 0, top * sizeof *out);
    out[top] = tops[zk_test_random_below(ZK_COUNT_OF(tops))];
    out[zk_test_random_below(top)] = zk_test_random();
}

static void negate_packed_element(uint64_t *words)
{
    FQ_T element;
    memcpy(&element, words, sizeof element);
    element = FQ(_neg)(element);
    memcpy(words, &element, sizeof element);
}

static void check_sums(const zk_group_kernels *kernels, const zk_group *group)
{
    const size_t point_words = group->point_bytes / sizeof(uint64_t);
    void *bank = aligned_alloc(ZK_CACHE_LINE, zk_round_up(kernels->bank_bytes, ZK_CACHE_LINE));
    zk_any_point expected[SUMS] = {0}, points[SUMS];
    zk_addend addends[SUMS];
    void *to[SUMS];
    kernels->clear(bank, SUMS);
    for (unsigned step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < SUMS; i++) {
            for (size_t word = 0; word < point_words; word += FQ_WORDS)
                draw_native_element(points[i].word + word);
            zk_any_point packed;
            kernels->to_packed(&packed, &points[i], 1);
            const bool subtracted = zk_test_random_below(2);
            for (size_t word = point_words / 2; subtracted && word < point_words; word += FQ_WORDS)
                negate_packed_element(packed.word + word);
            group->add_affine(&expected[i], &packed);
            to[i] = points[i].word;
            addends[i] = (zk_addend)to[i] + subtracted;
        }
        kernels->add(bank, (zk_addends){addends, SUMS}, (zk_addends){0});
    }
    kernels->twice(bank, SUMS);
    kernels->store(to, bank, SUMS);
    for (size_t i = 0; i < SUMS; i++) {
        kernels->to_packed(&points[i], &points[i], 1);
        zk_any_point affine;
        group->twice(&expected[i]);
        group->to_affine(&affine, &expected[i]);
        ck_assert_mem_eq(&points[i], &affine, group->point_bytes);
    }
    free(bank);
}

START_TEST(extreme_limbs_give_the_same_sums)
{
    const zk_cpu_tier *tier;
    for (size_t index = 0; (tier = zk_cpu_usable_tier(index)); index++)
        for (unsigned round = 0; round < (zk_test_small() ? 4 : 200); round++)
            check_sums(tier->group[groups[_i]], zk_group_of(groups[_i]));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("bank");
    tcase_add_loop_test(tcase, extreme_limbs_give_the_same_sums, 0, (int)ZK_COUNT_OF(groups));
    Suite *suite = suite_create("bank");
    suite_add_tcase(suite, tcase);
    return suite;
}
