/* Holds one device to core/backend.h and core/ops.h. ZKRIG_TEST_DEVICE names it (tests/devices/devices.h);
 * the default is the fastest CPU tier. Cases are named like "msm" or, with more threads, "msm/5". A case is
 * there once for each field or group, with a tag such as "bn254-g2". */
#include <stdio.h>

#include "tests/conformance/rig.h"

typedef struct {
    const char *name;
    void (*add_tests)(TCase *tcase, unsigned threads);
    enum { MAIN_GROUP, EACH_FIELD, EACH_GROUP } variants;
    enum { ONE_THREAD, ANY_THREADS, ALWAYS_THREADED } threading;
} part;

static const part parts[] = {
    {"copy", zk_add_copy_tests, MAIN_GROUP, ANY_THREADS},
    {"hash", zk_add_hash_tests, EACH_FIELD, ANY_THREADS},
    {"vector", zk_add_vector_tests, EACH_FIELD, ANY_THREADS},
    {"divide", zk_add_divide_tests, EACH_FIELD, ANY_THREADS},
    {"columns", zk_add_column_tests, EACH_FIELD, ANY_THREADS},
    {"program", zk_add_program_tests, EACH_FIELD, ANY_THREADS},
    {"lookups", zk_add_lookup_tests, MAIN_GROUP, ANY_THREADS},
    {"sparse", zk_add_sparse_tests, EACH_FIELD, ANY_THREADS},
    {"ntt", zk_add_ntt_tests, EACH_FIELD, ANY_THREADS},
    {"msm", zk_add_msm_tests, EACH_GROUP, ANY_THREADS},
    {"sort", zk_add_sort_tests, MAIN_GROUP, ONE_THREAD},
    {"goldilocks", zk_add_goldilocks_tests, MAIN_GROUP, ANY_THREADS},
    {"points", zk_add_point_tests, EACH_GROUP, ANY_THREADS},
    {"resources", zk_add_resource_tests, EACH_GROUP, ANY_THREADS},
    {"misuse", zk_add_misuse_tests, MAIN_GROUP, ONE_THREAD},
    {"streams", zk_add_stream_tests, MAIN_GROUP, ALWAYS_THREADED},
};

/* Check gives a fixture no argument. */

static void choose_bls377_g1(void)
{
    zk_rig_choose(ZK_GROUP_BLS377_G1, ZK_FIELD_BLS377_FR);
}

static void choose_bn254_g1(void)
{
    zk_rig_choose(ZK_GROUP_BN254_G1, ZK_FIELD_BN254_FR);
}

static void choose_bn254_g2(void)
{
    zk_rig_choose(ZK_GROUP_BN254_G2, ZK_FIELD_BN254_FR);
}

static void choose_bls381_g1(void)
{
    zk_rig_choose(ZK_GROUP_BLS381_G1, ZK_FIELD_BLS381_FR);
}

static void choose_bls381_g2(void)
{
    zk_rig_choose(ZK_GROUP_BLS381_G2, ZK_FIELD_BLS381_FR);
}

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

typedef struct {
    const char *tag;
    SFun choose;
    bool repeats_a_field;
} variant;

static const variant variants[ZK_GROUP_IDS] = {
    {"bls12-377-g1", choose_bls377_g1, false}, {"bn254-g1", choose_bn254_g1, false},
    {"bn254-g2", choose_bn254_g2, true},       {"bls12-381-g1", choose_bls381_g1, false},
    {"bls12-381-g2", choose_bls381_g2, true},
};

static const struct {
    unsigned threads;
    SFun open;
} rigs[] = {{1, open_with_1_thread}, {2, open_with_2_threads}, {5, open_with_5_threads}};

/* The largest cases are those with 2 threads. Work is shared among threads by the same code in any group, so
 * 5 threads are for the main one. */
static bool is_run(const part *tests, const variant *over, unsigned threads)
{
    if (threads > 1 && tests->threading == ONE_THREAD) return false;
    if (threads == 2 && zk_test_small()) return false;
    if (zk_rig_group == ZK_RIG_MAIN_GROUP) return true;
    return threads < 5 &&
           (tests->variants == EACH_GROUP || (tests->variants == EACH_FIELD && !over->repeats_a_field));
}

static void add_part(Suite *suite, const part *tests, const variant *over)
{
    static char names[ZK_COUNT_OF(parts)][ZK_COUNT_OF(rigs)][32];
    over->choose();
    for (size_t i = 0; i < ZK_COUNT_OF(rigs); i++) {
        unsigned threads = rigs[i].threads;
        if (!is_run(tests, over, threads)) continue;
        char *name = names[tests - parts][i], tags[32];
        snprintf(name, sizeof names[0][0], "%s/%u", tests->name, threads);
        snprintf(tags, sizeof tags, "%s%s", over->tag,
                 threads > 1 || tests->threading == ALWAYS_THREADED ? " threaded" : "");
        TCase *tcase = tcase_create(threads == 1 ? tests->name : name);
        tcase_set_tags(tcase, tags);
        tcase_add_checked_fixture(tcase, over->choose, NULL);
        tcase_add_checked_fixture(tcase, rigs[i].open, zk_rig_close);
        tests->add_tests(tcase, threads);
        suite_add_tcase(suite, tcase);
    }
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create(zk_rig_kind()->name);
    zk_ref_start();
    for (size_t i = 0; i < ZK_COUNT_OF(parts); i++)
        for (size_t j = 0; j < ZK_COUNT_OF(variants); j++) add_part(suite, &parts[i], &variants[j]);
    return suite;
}
