/* Holds one device to core/backend.h and core/ops.h. ZKRIG_TEST_DEVICE names it (tests/devices/devices.h);
 * the default is the fastest CPU tier. Cases are named like "msm" or, with more threads, "msm/5". */
#include <stdio.h>

#include "tests/conformance/rig.h"

typedef struct {
    const char *name;
    void (*add_tests)(TCase *tcase, unsigned threads);
    enum { ONE_THREAD, ANY_THREADS, ALWAYS_THREADED } threading;
} part;

static const part parts[] = {
    {"copy", zk_add_copy_tests, ANY_THREADS},     {"hash", zk_add_hash_tests, ANY_THREADS},
    {"vector", zk_add_vector_tests, ANY_THREADS}, {"divide", zk_add_divide_tests, ANY_THREADS},
    {"ntt", zk_add_ntt_tests, ANY_THREADS},       {"msm", zk_add_msm_tests, ANY_THREADS},
    {"points", zk_add_point_tests, ANY_THREADS},  {"resources", zk_add_resource_tests, ANY_THREADS},
    {"misuse", zk_add_misuse_tests, ONE_THREAD},  {"streams", zk_add_stream_tests, ALWAYS_THREADED},
};

static void open_with_1_thread(void)
{
    zk_rig_open(1);
}

static void open_with_2_threads(void)
{
    zk_rig_open(2);
}

static void open_with_5_threads(void)
{
    zk_rig_open(5);
}

static const struct {
    unsigned threads;
    SFun open;
} rigs[] = {{1, open_with_1_thread}, {2, open_with_2_threads}, {5, open_with_5_threads}};

Suite *zk_test_suite(void)
{
    static char case_names[ZK_COUNT_OF(parts)][ZK_COUNT_OF(rigs)][32];
    Suite *suite = suite_create(zk_rig_kind()->name);
    for (size_t i = 0; i < ZK_COUNT_OF(parts); i++) {
        for (size_t j = 0; j < (parts[i].threading == ONE_THREAD ? 1 : ZK_COUNT_OF(rigs)); j++) {
            unsigned threads = rigs[j].threads;
            if (threads == 2 && zk_test_small()) continue; /* the largest cases are there */
            snprintf(case_names[i][j], sizeof case_names[i][j], "%s/%u", parts[i].name, threads);
            TCase *tcase = tcase_create(threads == 1 ? parts[i].name : case_names[i][j]);
            if (threads > 1 || parts[i].threading == ALWAYS_THREADED) tcase_set_tags(tcase, "threaded");
            tcase_add_checked_fixture(tcase, rigs[j].open, zk_rig_close);
            parts[i].add_tests(tcase, threads);
            suite_add_tcase(suite, tcase);
        }
    }
    return suite;
}
