/* The reduction on tensor cores, against the host's arithmetic. The types in loose.cuh trust its bound, which
 * whole sums would seldom show to be broken. */
#include "core/algebra/bls377.h"
#include "core/algebra/bn254_tower.h"
#include "cuda/kernels/msm_parameters.h"
#include "tests/gpusim/tests/rig.h"

enum { BLOCKS = 32, COUNT = BLOCKS * ZK_POINT_THREADS };

static const struct {
    const char *kernel;
    const zk_modulus *field;
} fields[] = {{"reduce_bn254", &zk_bn254_fq_modulus}, {"reduce_bls377", &zk_bls377_fq_modulus}};

/* Any integer below R: 0, R - 1, one with few bits clear, which has a large quotient, or a uniform one. */
static void draw(uint64_t *words, size_t count)
{
    const uint64_t kind = zk_test_random_below(4);
    for (size_t i = 0; i < count; i++) {
        const uint64_t random = zk_test_random_below(UINT64_MAX);
        words[i] = (uint64_t[]){0, UINT64_MAX, random | 0xf0f0f0f0f0f0f0f0, random}[kind];
    }
}

START_TEST(a_result_is_right_and_within_65_64ths_of_p)
{
    static uint64_t inputs[COUNT * 2 * ZK_MAX_WORDS], outputs[COUNT * 2 * ZK_MAX_WORDS];
    const zk_modulus *field = fields[_i].field;
    const size_t words = field->words;
    for (size_t i = 0; i < 2 * COUNT; i++) draw(&inputs[i * words], words);

    CUmodule module;
    CUfunction kernel;
    zk_rig_open(0);
    RIG_OK(cuModuleLoadData(&module, zk_rig_read_file(REDUCTION_PTX)));
    RIG_OK(cuModuleGetFunction(&kernel, module, fields[_i].kernel));
    CUdeviceptr data = zk_rig_upload(inputs, sizeof inputs);
    RIG_OK(zk_rig_run(kernel, BLOCKS, ZK_POINT_THREADS, 0, (void *[]){&data}));
    zk_rig_download(outputs, data, sizeof outputs);

    for (size_t i = 0; i < COUNT; i++) {
        const uint64_t *low = &inputs[2 * i * words], *high = low + words, *result = &outputs[2 * i * words];
        uint64_t expected[ZK_MAX_WORDS], found[ZK_MAX_WORDS];
        zk_mod_mul_sum(expected, (uint64_t[ZK_MAX_WORDS]){1}, low, field->one, high, field);
        zk_mod_mul(found, field->one, result, field);
        ck_assert_mem_eq(found, expected, words * sizeof *found);
        ck_assert_uint_lt(result[words - 1], field->p[words - 1] / 64 * 65);
    }
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the reduction on tensor cores");
    TCase *tests = tcase_create("reduction");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, a_result_is_right_and_within_65_64ths_of_p, 0, ZK_COUNT_OF(fields));
    suite_add_tcase(suite, tests);
    return suite;
}
