#include <stdlib.h>
#include <string.h>

#include "tests/library/fixture.h"

enum { LOG_N = 5, N = 1 << LOG_N, VECTORS = 3, ALL_FLAGS = 7 };

static const struct {
    zkrig_field field;
    zk_field_id id;
} fields[] = {{ZKRIG_BN254_FR, ZK_FIELD_BN254_FR},
              {ZKRIG_BLS12_377_FR, ZK_FIELD_BLS377_FR},
              {ZKRIG_BLS12_381_FR, ZK_FIELD_BLS381_FR}};

static void arrange(zk_scalar out[N], const zk_scalar in[N], bool reversed)
{
    for (size_t i = 0; i < N; i++) out[reversed ? zk_reverse_bits(i, LOG_N) : i] = in[i];
}

START_TEST(every_direction_and_order_equals_the_reference)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_ref_use(fields[_i].id);
    const zk_scalar root = zk_ref_pow(zk_ref_root(N), 3), shift = zk_ref_random();
    zk_scalar coefficients[VECTORS][N], evaluations[VECTORS][N], values[VECTORS][N], expected[VECTORS][N];
    for (size_t v = 0; v < VECTORS; v++) {
        for (size_t i = 0; i < N; i++) {
            coefficients[v][i] = zk_ref_random();
            evaluations[v][i] = zk_ref_mul(coefficients[v][i], zk_ref_pow(shift, i));
        }
        zk_ref_transform(evaluations[v], N, root);
    }
    for (uint32_t flags = 0; flags <= ALL_FLAGS; flags++) {
        const bool inverse = flags & ZKRIG_NTT_INVERSE;
        for (size_t v = 0; v < VECTORS; v++) {
            arrange(values[v], inverse ? evaluations[v] : coefficients[v], flags & ZKRIG_NTT_INPUT_REVERSED);
            arrange(expected[v], inverse ? coefficients[v] : evaluations[v],
                    flags & ZKRIG_NTT_OUTPUT_REVERSED);
        }
        SUCCEEDS(zkrig_ntt(engine, fields[_i].field, values, LOG_N, VECTORS, &root, &shift, flags, &err));
        ck_assert_msg(memcmp(values, expected, sizeof values) == 0, "wrong values with flags %u", flags);
    }
    zkrig_engine_free(engine);
}
END_TEST

START_TEST(the_default_root_is_a_power_of_the_generator)
{
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    zk_ref_use(fields[_i].id);
    for (unsigned log_n = 0; log_n <= LOG_N; log_n++) {
        const size_t n = (size_t)1 << log_n;
        zk_scalar values[N], expected[N];
        for (size_t i = 0; i < n; i++) values[i] = expected[i] = zk_ref_random();
        zk_ref_transform(expected, n, zk_ref_root(n));
        SUCCEEDS(zkrig_ntt(engine, fields[_i].field, values, log_n, 1, NULL, NULL, 0, &err));
        ck_assert_mem_eq(values, expected, n * sizeof *values);
    }
    zkrig_engine_free(engine);
}
END_TEST

/* On one card, each of two pieces crosses the bus in three chunks, the last of them short. The memory is
 * aligned to 8 and no more. The transform of a pair is its sum and its difference. */
START_TEST(a_long_batch_comes_back_in_order)
{
    enum { PAIRS = 2 * (1 << 16) + 1001 };
    setenv("GPUSIM_DEVICES", "1", true);
    zkrig_error err;
    zkrig_engine *engine = zk_open_engine(0);
    uint64_t *memory = calloc(1 + 2 * PAIRS * 4, sizeof *memory);
    ck_assert(memory);
    zk_scalar(*pairs)[2] = (void *)(memory + 1);
    for (uint64_t i = 0; i < PAIRS; i++) pairs[i][0].word[0] = 3 * i, pairs[i][1].word[0] = i;

    SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, pairs, 1, PAIRS, NULL, NULL, 0, &err));
    size_t wrong = 0;
    for (uint64_t i = 0; i < PAIRS; i++) {
        const zk_scalar sum_and_difference[2] = {{{4 * i}}, {{2 * i}}};
        wrong += memcmp(pairs[i], sum_and_difference, sizeof sum_and_difference) != 0;
    }
    ck_assert_uint_eq(wrong, 0);
    free(memory);
    zkrig_engine_free(engine);
}
END_TEST

void zk_add_ntt_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_direction_and_order_equals_the_reference, 0, ZK_COUNT_OF(fields));
    tcase_add_loop_test(tests, the_default_root_is_a_power_of_the_generator, 0, ZK_COUNT_OF(fields));
    tcase_add_test(tests, a_long_batch_comes_back_in_order);
}
