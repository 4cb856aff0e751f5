#include "tests/library/fixture.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/gpusim/gpusim.h"

/* Points repeat after this many, which is prime so that a piece taken from the wrong place shows. */
#define DISTINCT_POINTS 257

const zk_test_group zk_test_groups[ZK_TEST_GROUPS] = {
    [ZK_BN254_G1] = {ZKRIG_BN254_G1, ZK_GROUP_BN254_G1, ZK_FIELD_BN254_FR},
    [ZK_BLS377_G1] = {ZKRIG_BLS12_377_G1, ZK_GROUP_BLS377_G1, ZK_FIELD_BLS377_FR},
    [ZK_BN254_G2] = {ZKRIG_BN254_G2, ZK_GROUP_BN254_G2, ZK_FIELD_BN254_FR},
    [ZK_BLS381_G1] = {ZKRIG_BLS12_381_G1, ZK_GROUP_BLS381_G1, ZK_FIELD_BLS381_FR},
    [ZK_BLS381_G2] = {ZKRIG_BLS12_381_G2, ZK_GROUP_BLS381_G2, ZK_FIELD_BLS381_FR},
};

bool zk_on_gpus(void)
{
    const char *device = getenv("ZKRIG_TEST_DEVICE");
    return device && strcmp(device, "gpu") == 0;
}

zkrig_engine *zk_open_engine(uint64_t max_memory)
{
    zkrig_error err;
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, zk_on_gpus() ? NULL : "cpu", max_memory, .threads = 3};
    SUCCEEDS(zkrig_engine_new(&engine, &options, &err));
    ck_assert_str_eq(zkrig_device_id(engine, 0), zk_on_gpus() ? "gpu0" : "cpu");
    return engine;
}

void *zk_driver_entry(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *entry = driver ? dlsym(driver, name) : NULL;
    ck_assert_msg(entry, "the driver has no %s", name);
    return entry;
}

uint64_t zk_counter(const char *name, int card)
{
    return ((__typeof__(&zk_gpusim_counter))zk_driver_entry("zk_gpusim_counter"))(name, card, NULL);
}

size_t zk_thread_count(void)
{
    struct stat tasks;
    ck_assert_int_eq(stat("/proc/self/task", &tasks), 0);
    return tasks.st_nlink - 2;
}

void zk_await_thread_count(size_t count)
{
    for (int i = 0; i < 1000 && zk_thread_count() != count; i++) usleep(10000);
    ck_assert_uint_eq(zk_thread_count(), count);
}

zk_msm_terms zk_random_terms(zk_test_group curve, size_t count, size_t nonzero)
{
    zk_ref_use(curve.field);
    zk_msm_terms terms = {curve, count, .point_bytes = zk_ref_point_bytes(curve.id)};
    terms.points = calloc(count, terms.point_bytes);
    terms.logs = calloc(count, sizeof(zk_scalar));
    terms.scalars = calloc(count, sizeof(zk_scalar));
    ck_assert(terms.points && terms.logs && terms.scalars);

    zk_ref_point points[DISTINCT_POINTS];
    zk_scalar logs[DISTINCT_POINTS];
    zk_ref_random_points(curve.id, points, logs, zk_min(count, DISTINCT_POINTS));
    if (count > 7) points[7] = (zk_ref_point){0}, logs[7] = zk_ref_scalar(0);
    for (size_t i = 0; i < count; i++) {
        memcpy(terms.points + i * terms.point_bytes, &points[i % DISTINCT_POINTS], terms.point_bytes);
        terms.logs[i] = logs[i % DISTINCT_POINTS];
        if (i + 1 == count || zk_test_random_below(count) < nonzero) terms.scalars[i] = zk_ref_random();
    }
    return terms;
}

void zk_msm_terms_free(zk_msm_terms *terms)
{
    free(terms->points);
    free(terms->logs);
    free(terms->scalars);
}

zk_ref_point zk_expected_sum(const zk_msm_terms *terms, size_t first, size_t count)
{
    const zk_scalar zero = {0};
    zk_scalar log = zero;
    for (size_t i = 0; i < count; i++)
        if (memcmp(&terms->scalars[i], &zero, sizeof zero) != 0)
            log = zk_ref_add(log, zk_ref_mul(terms->scalars[i], terms->logs[first + i]));
    return zk_ref_point_of(terms->curve.id, log);
}

static void add_case(Suite *suite, const char *name, void (*add_tests)(TCase *))
{
    TCase *tests = tcase_create(name);
    add_tests(tests);
    suite_add_tcase(suite, tests);
}

Suite *zk_test_suite(void)
{
    zk_ref_start();
    Suite *suite = suite_create("library");
    if (getenv("ZKRIG_TEST_PLANTING")) {
        add_case(suite, "wrong kernels", zk_add_wrong_kernel_tests);
        return suite;
    }
    add_case(suite, "msm", zk_add_msm_tests);
    add_case(suite, "ntt", zk_add_ntt_tests);
    add_case(suite, "threads", zk_add_thread_tests);
    add_case(suite, "fork", zk_add_fork_tests);
    if (zk_on_gpus()) {
        add_case(suite, "cards", zk_add_card_tests);
    } else {
        add_case(suite, "misuse", zk_add_misuse_tests);
        add_case(suite, "halo2 prover", zk_add_halo2_prover_tests);
        add_case(suite, "budget", zk_add_budget_tests);
    }
    return suite;
}
