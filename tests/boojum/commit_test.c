/* Boojum's commit stage as users see it, through libzkrig.so: on the CPU, or on simulated cards. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tests/boojum/vectors.h"
#include "tests/gpusim/gpusim.h"
#include "tests/library/fixture.h"

enum { CARDS = 3, MOST_COLUMNS = 156, MOST_BLOCKS = 2 * MOST_COLUMNS };

static zkrig_error err;

static bool on_cards(void)
{
    const char *device = getenv("ZKRIG_TEST_DEVICE");
    return device && strcmp(device, "gpu") == 0;
}

static zkrig_engine *open_engine(uint64_t max_memory)
{
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, on_cards() ? "0,1,2" : "cpu", max_memory, .threads = 3};
    SUCCEEDS(zkrig_engine_new(&engine, &options, &err));
    return engine;
}

typedef struct {
    zkrig_boojum_shape shape;
    uint32_t flags;
    size_t n, block_count, tree_size;
    uint64_t *columns[MOST_COLUMNS], *blocks[MOST_BLOCKS];
    zk_gl_digest *tree;
} commitment;

/* Every array is an allocation of its own, so that a sanitizer sees any overrun. */
static commitment prepare(const zk_boojum_shape *shape)
{
    commitment it = {
        .shape = {sizeof it.shape, shape->columns, shape->log_n, shape->log_extension, shape->log_committed,
                  shape->log_cap},
        .flags = shape->is_coefficients ? ZKRIG_BOOJUM_COEFFICIENTS : 0,
        .n = (size_t)1 << shape->log_n,
        .block_count = shape->columns << shape->log_extension,
        .tree_size = zk_boojum_tree_size(shape),
    };
    for (uint64_t column = 0, i = 1; column < shape->columns; column++) {
        it.columns[column] = malloc(it.n * sizeof(uint64_t));
        for (size_t row = 0; row < it.n; row++, i++) it.columns[column][row] = i * i * i * 0x9e3779b97f4a7c15;
    }
    for (size_t i = 0; i < it.block_count; i++) it.blocks[i] = calloc(it.n, sizeof(uint64_t));
    it.tree = calloc(it.tree_size, sizeof *it.tree);
    return it;
}

static void release(const commitment *it)
{
    for (size_t i = 0; i < MOST_COLUMNS; i++) free(it->columns[i]);
    for (size_t i = 0; i < MOST_BLOCKS; i++) free(it->blocks[i]);
    free(it->tree);
}

static zkrig_status commit(zkrig_engine *engine, const commitment *it)
{
    return zkrig_boojum_commit(engine, it->blocks, it->tree, (const uint64_t *const *)it->columns, &it->shape,
                               it->flags, &err);
}

static zkrig_status build_tree(zkrig_engine *engine, const commitment *it)
{
    return zkrig_boojum_tree(engine, it->tree, (const uint64_t *const *)it->blocks, &it->shape, &err);
}

static uint64_t checksum(const commitment *it)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < it->block_count; i++)
        for (size_t row = 0; row < it->n; row++) sum = 3 * sum + it->blocks[i][row];
    return sum;
}

static const zk_gl_digest *cap_of(const commitment *it)
{
    return it->tree + it->tree_size - ((size_t)1 << it->shape.log_cap);
}

/* As a verifier would: from the row of the blocks, by its path, to the cap. */
static void check_opening(const commitment *it, const zk_boojum_shape *shape, uint64_t leaf)
{
    uint64_t row[MOST_COLUMNS];
    for (size_t i = 0; i < shape->columns; i++)
        row[i] = it->blocks[(i << shape->log_extension) + leaf / it->n][leaf % it->n];
    zk_gl_digest path[32];
    SUCCEEDS(zkrig_boojum_path(path, it->tree, &it->shape, leaf, &err));
    const unsigned depth = zk_boojum_depth(shape);
    const zk_gl_digest top = zk_boojum_follow_path(zk_poseidon2_hash(row, shape->columns), leaf, path, depth);
    ck_assert_mem_eq(&top, &cap_of(it)[leaf >> depth], sizeof top);
}

static void check_vector(zkrig_engine *engine, const zk_boojum_vector *vector)
{
    const zk_boojum_shape *shape = &vector->shape;
    const commitment it = prepare(shape);
    SUCCEEDS(commit(engine, &it));
    ck_assert_uint_eq(checksum(&it), vector->checksum);
    ck_assert_mem_eq(cap_of(&it), vector->cap, sizeof(zk_gl_digest) << shape->log_cap);
    zk_gl_digest path[ZK_COUNT_OF(vector->path)] = {0};
    SUCCEEDS(zkrig_boojum_path(path, it.tree, &it.shape, vector->leaf, &err));
    ck_assert_mem_eq(path, vector->path, sizeof path);
    for (int i = 0; i < 8; i++) check_opening(&it, shape, zk_test_random_below(it.n << shape->log_committed));
    release(&it);
}

START_TEST(caps_and_paths_equal_the_crates)
{
    zkrig_engine *engine = open_engine(0);
    const unsigned most_log_n = on_cards() || zk_test_small() ? 13 : 16;
    for (size_t i = 0; i < ZK_COUNT_OF(zk_boojum_vectors); i++)
        if (zk_boojum_vectors[i].shape.log_n <= most_log_n) check_vector(engine, &zk_boojum_vectors[i]);
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(the_permutation_of_counting_words)
{
    static const uint64_t expected[ZK_POSEIDON2_WIDTH] = {
        0x5d82c16b87f07f98, 0x3655af22bb2f037d, 0x82c1535dfb4bdf90, 0x4d318cfdafd2378e,
        0xeb1268ea6a2a193d, 0x9c63e30e83c421f1, 0x3c92467548423cb5, 0xa35f46ad84b528d8,
        0x78772d90dcdfc5a9, 0x9e40a5ac16fc1a22, 0xd9d4ef30b7fd161e, 0x65d6088403490555,
    };
    uint64_t state[ZK_POSEIDON2_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    zk_poseidon2_permute(state);
    ck_assert_mem_eq(state, expected, sizeof state);
}
END_TEST

START_TEST(the_cap_of_squares)
{
    static const zk_gl_digest expected[] = {
        {{0x772ecbdac12dc41c, 0x0506f2d803ae9562, 0x6a2c6261f8738749, 0x44027bce8608f618}},
        {{0x25a32b4faddd2d9b, 0xf7cbb7273755aeee, 0x2a9e6b6d96f1f827, 0x33d5d6865dbe2fc6}},
    };
    zkrig_engine *engine = open_engine(0);
    const commitment it = prepare(&(zk_boojum_shape){6, 11, 1, 1, 1, false});
    for (uint64_t i = 0; i < 11 * 64; i++) it.columns[i / 64][i % 64] = i * i;
    SUCCEEDS(commit(engine, &it));
    ck_assert_mem_eq(cap_of(&it), expected, sizeof expected);
    release(&it);
    zkrig_engine_free(engine);
}
END_TEST

/* One row, no extension, and a cap of all the leaves. */
START_TEST(the_least_shapes)
{
    static const zk_boojum_shape shapes[] = {
        {0, 1, 0, 0, 0, false}, {0, 9, 2, 2, 0, false}, {1, 3, 1, 0, 1, true}, {3, 2, 0, 0, 1, false}};
    zkrig_engine *engine = open_engine(0);
    for (const zk_boojum_shape *shape = shapes; shape < shapes + ZK_COUNT_OF(shapes); shape++) {
        const commitment it = prepare(shape);
        for (size_t row = 0; row < it.n; row++)
            it.columns[0][row] = shape->is_coefficients && row > 0 ? 0 : UINT64_MAX;
        SUCCEEDS(commit(engine, &it));
        ck_assert_uint_eq(it.blocks[0][it.n - 1], UINT32_MAX - 1); /* a constant polynomial, reduced */
        for (uint64_t leaf = 0; leaf < it.n << shape->log_committed; leaf++) check_opening(&it, shape, leaf);
        release(&it);
    }
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(the_tree_may_be_built_apart)
{
    zkrig_engine *engine = open_engine(0);
    for (const zk_boojum_vector *vector = zk_boojum_vectors; vector->shape.log_n < 13; vector++) {
        const commitment it = prepare(&vector->shape);
        commitment bare = it;
        bare.tree = NULL;
        SUCCEEDS(commit(engine, &bare));
        SUCCEEDS(build_tree(engine, &it));
        ck_assert_uint_eq(checksum(&it), vector->checksum);
        ck_assert_mem_eq(cap_of(&it), vector->cap, sizeof(zk_gl_digest) << it.shape.log_cap);
        check_opening(&it, &vector->shape, vector->leaf);
        release(&it);
    }
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(given_blocks_need_not_be_reduced)
{
    const zk_boojum_shape shape = {5, 9, 1, 1, 0, false};
    zkrig_engine *engine = open_engine(0);
    const commitment it = prepare(&shape);
    for (size_t i = 0; i < it.block_count * it.n; i++) it.blocks[i / it.n][i % it.n] = UINT64_MAX - i;
    SUCCEEDS(build_tree(engine, &it));
    for (size_t i = 0; i < it.block_count * it.n; i++) it.blocks[i / it.n][i % it.n] = UINT32_MAX - 1 - i;
    for (uint64_t leaf = 0; leaf < 2 * it.n; leaf++) check_opening(&it, &shape, leaf);
    release(&it);
    zkrig_engine_free(engine);
}
END_TEST

#define REFUSES(field, value, text)                            \
    do {                                                       \
        commitment wrong = it;                                 \
        wrong.field = (value);                                 \
        FAILS(commit(engine, &wrong), ZKRIG_E_ARGUMENT, text); \
    } while (0)

START_TEST(wrong_arguments_are_named)
{
    zkrig_engine *engine = open_engine(0);
    const commitment it = prepare(&(zk_boojum_shape){3, 2, 1, 1, 1, false});
    REFUSES(shape.size, 8, "shape");
    REFUSES(shape.columns, 0, "columns is 0, expected 1 to 65536");
    REFUSES(shape.columns, SIZE_MAX, "expected 1 to 65536");
    REFUSES(shape.log_n, 28, "log_n is 28, expected at most 27");
    REFUSES(shape.log_extension, UINT32_MAX, "expected at most 8");
    REFUSES(shape.log_committed, 2, "log_committed is 2, expected at most 1");
    REFUSES(shape.log_cap, 5, "log_cap is 5, expected at most 4");
    REFUSES(flags, 2, "flags");
    REFUSES(columns[1], NULL, "columns[1]");
    REFUSES(blocks[3], NULL, "blocks[3]");
    FAILS(commit(NULL, &it), ZKRIG_E_ARGUMENT, "engine");
    FAILS(zkrig_boojum_commit(engine, it.blocks, it.tree, NULL, &it.shape, 0, &err), ZKRIG_E_ARGUMENT,
          "columns");

    FAILS(build_tree(NULL, &it), ZKRIG_E_ARGUMENT, "engine");
    FAILS(build_tree(engine, &(commitment){.shape = it.shape}), ZKRIG_E_ARGUMENT, "tree");
    FAILS(build_tree(engine, &(commitment){.shape = it.shape, .tree = it.tree}), ZKRIG_E_ARGUMENT,
          "blocks[0]");
    FAILS(build_tree(engine, &(commitment){.tree = it.tree}), ZKRIG_E_ARGUMENT, "shape");

    zk_gl_digest path[3];
    FAILS(zkrig_boojum_path(path, it.tree, &it.shape, 16, &err), ZKRIG_E_ARGUMENT,
          "leaf is 16, expected less than 2^4");
    FAILS(zkrig_boojum_path(NULL, it.tree, &it.shape, 0, &err), ZKRIG_E_ARGUMENT, "path");
    FAILS(zkrig_boojum_path(path, NULL, &it.shape, 0, &err), ZKRIG_E_ARGUMENT, "tree");
    FAILS(zkrig_boojum_path(path, it.tree, NULL, 0, &err), ZKRIG_E_ARGUMENT, "shape");
    release(&it);
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(too_little_memory_is_refused_with_the_figure)
{
    setenv("GPUSIM_MEMORY", "1G", true);
    zkrig_engine *engine = open_engine(on_cards() ? 0 : 64 << 20);
    commitment it = prepare(&(zk_boojum_shape){1, 8, 1, 1, 1, false});
    it.shape.log_n = 24; /* nothing is read or written before the refusal */
    FAILS(commit(engine, &it), ZKRIG_E_MEMORY, on_cards() ? "GiB of device memory" : "GiB of host memory");
    release(&it);
    zkrig_engine_free(engine);
}
END_TEST

static uint64_t counter(const char *name, int card)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    ck_assert(driver);
    return ((__typeof__(&zk_gpusim_counter))dlsym(driver, "zk_gpusim_counter"))(name, card, NULL);
}

START_TEST(every_card_takes_blocks_and_nothing_is_left_behind)
{
    setenv("GPUSIM_DELAY_MS", "10", true); /* so that no share ends before the last has begun */
    zkrig_engine *engine = open_engine(0);
    check_vector(engine, &zk_boojum_vectors[2]);
    for (int card = 0; card < CARDS; card++) ck_assert_uint_gt(counter("launches", card), 0);
    zkrig_engine_free(engine);
    const char *const mistakes[] = {"violations", "leaks", "memory_used", "pageable_copies"};
    for (size_t i = 0; i < ZK_COUNT_OF(mistakes); i++)
        ck_assert_msg(counter(mistakes[i], ZK_GPUSIM_ALL_DEVICES) == 0, "there were %s", mistakes[i]);
}
END_TEST

START_TEST(another_card_redoes_the_share_of_one_that_fails)
{
    setenv("GPUSIM_FAULTS", "sticky:device=0:name=*absorb*:after=2", true); /* the self-test launches two */
    zkrig_engine *engine = open_engine(0);
    check_vector(engine, &zk_boojum_vectors[5]);
    FAILS(zkrig_device_check(engine, 0, &err), ZKRIG_E_DEVICE, "gpu0: could not");
    zkrig_engine_free(engine);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("boojum");
    TCase *tcase = tcase_create("commit");
    tcase_add_test(tcase, caps_and_paths_equal_the_crates);
    tcase_add_test(tcase, the_cap_of_squares);
    tcase_add_test(tcase, the_least_shapes);
    tcase_add_test(tcase, the_tree_may_be_built_apart);
    tcase_add_test(tcase, given_blocks_need_not_be_reduced);
    tcase_add_test(tcase, too_little_memory_is_refused_with_the_figure);
    if (on_cards()) {
        tcase_add_test(tcase, every_card_takes_blocks_and_nothing_is_left_behind);
        tcase_add_test(tcase, another_card_redoes_the_share_of_one_that_fails);
    } else {
        tcase_add_test(tcase, the_permutation_of_counting_words);
        tcase_add_test(tcase, wrong_arguments_are_named);
    }
    suite_add_tcase(suite, tcase);
    return suite;
}
