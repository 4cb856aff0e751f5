/* Modelled times of libzkrig's calls at full size, from ordinary memory and back to it. Each must stay within
 * a tenth of the figure that docs/performance.md gives. */
#include <stdio.h>
#include <stdlib.h>

#include "cuda/pcie.h"
#include "lib/zkrig.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define TOLERANCE 0.1
#define BOOJUM_COLUMNS 156
#define SCALAR_BYTES 32
#define POINT_BYTES 64

/* Makes one call over zeros, which take no memory until they are written. */
typedef void call(zkrig_engine *engine, unsigned log_n);

static double began, busy_before, bus_bandwidth;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
__typeof__(zk_pcie_bandwidth) __wrap_zk_pcie_bandwidth;

double __wrap_zk_pcie_bandwidth(const char *folder)
{
    (void)folder;
    return bus_bandwidth;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void start_clock(void)
{
    began = zk_timeline_now();
    busy_before = zk_timeline_busy_seconds();
}

static void ntt(zkrig_engine *engine, unsigned log_n)
{
    void *values = calloc(SCALAR_BYTES, (size_t)1 << log_n);
    ck_assert_int_eq(zkrig_ntt(engine, ZKRIG_BN254_FR, values, log_n, 1, NULL, NULL, 0, NULL), ZKRIG_OK);
    free(values);
}

static void bases_msm(zkrig_engine *engine, unsigned log_n)
{
    const size_t count = (size_t)1 << log_n;
    void *zeros = calloc(POINT_BYTES, count);
    uint64_t sum[POINT_BYTES / sizeof(uint64_t)];
    zkrig_bases *bases;
    ck_assert_int_eq(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, zeros, count, NULL), ZKRIG_OK);
    start_clock();
    ck_assert_int_eq(zkrig_bases_msm(bases, sum, 0, zeros, count, 0, NULL), ZKRIG_OK);
    free(zeros);
}

/* The shape of `zkrig bench boojum-commit`. Nothing is really copied, so one array stands for all. */
static void boojum(zkrig_engine *engine, unsigned log_n)
{
    const zkrig_boojum_shape shape = {sizeof shape, log_n > 4 ? BOOJUM_COLUMNS : 1, log_n, 1, 1, 4};
    uint64_t *words = calloc(16 * sizeof *words, (size_t)1 << log_n), *arrays[2 * BOOJUM_COLUMNS];
    for (size_t i = 0; i < ZK_COUNT_OF(arrays); i++) arrays[i] = words;
    ck_assert_int_eq(zkrig_boojum_commit(engine, arrays, words, (const uint64_t **)arrays, &shape, 0, NULL),
                     ZKRIG_OK);
    free(words);
}

static const struct {
    const char *name;
    call *make;
    unsigned log_n, threads;
    const zk_card_model *card;
    double ms;
} rows[] = {
    {"zkrig_ntt", ntt, 20, 16, &zk_h100, 2.7},
    {"zkrig_ntt", ntt, 22, 16, &zk_h100, 9.35},
    {"zkrig_ntt", ntt, 22, 2, &zk_h100, 24.9},
    {"zkrig_bases_msm", bases_msm, 20, 16, &zk_h100, 4.5},
    {"zkrig_bases_msm", bases_msm, 24, 16, &zk_h100, 43.4},
    {"zkrig_boojum_commit", boojum, 20, 16, &zk_h100, 134},
    {"zkrig_ntt", ntt, 20, 2, &zk_rtx_4090, 68.2},
    {"zkrig_bases_msm", bases_msm, 22, 2, &zk_rtx_4090, 137},
};

START_TEST(a_call_takes_its_modelled_time)
{
    setenv("GPUSIM_MEMORY", "80G", true);
    bus_bandwidth = rows[_i].card->bus_bandwidth;
    zk_card_open(rows[_i].card->architecture, rows[_i].card->multiprocessors);
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, "0", .threads = rows[_i].threads};
    ck_assert_int_eq(zkrig_engine_new(&engine, &options, NULL), ZKRIG_OK);
    rows[_i].make(engine, 3); /* the card passes its known-answer tests, for which kernels must run */

    zk_timeline_start(rows[_i].card);
    start_clock();
    rows[_i].make(engine, rows[_i].log_n);
    const double ms = 1e3 * (zk_timeline_now() - began);
    printf("%s 2^%u: %.3g ms, with a kernel running for %.3g, modelled for an %s and %u threads\n",
           rows[_i].name, rows[_i].log_n, ms, 1e3 * (zk_timeline_busy_seconds() - busy_before),
           rows[_i].card->name, rows[_i].threads);
    fflush(stdout);
    ck_assert_double_eq_tol(ms / rows[_i].ms, 1, TOLERANCE);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the library on a modelled timeline");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, a_call_takes_its_modelled_time, 0, ZK_COUNT_OF(rows));
    suite_add_tcase(suite, tests);
    return suite;
}
