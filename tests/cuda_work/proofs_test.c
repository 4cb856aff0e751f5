/* Modelled times of Groth16 proofs with a resident key, through the prover that the drop-in library and a rig
 * use. The figures are those in docs/performance.md, and a change that moves one by a tenth must say so in
 * both. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/pieces.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/outline.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define TOLERANCE 0.1
#define PROOFS_A_CALLER 8

/* The first has the counts of Semaphore's key of depth 32, and the rest are the practice
 * circuit's. */
static const zk_outline semaphore = {9418, 37617, 14, false};
static const zk_outline bits_20 = {1 << 20, 4 << 20, 20, true};
static const zk_outline dense_20 = {1 << 20, 5 << 20, 20, false};
static const zk_outline dense_22 = {1 << 22, 5 << 22, 22, false};

static const struct {
    const char *name;
    const zk_outline *circuit;
    const zk_card_model *card;
    zk_table_rule table;
    double alone_ms, loaded_ms;
} rows[] = {
    {"Semaphore 32", &semaphore, &zk_h100, ZK_TABLE_AT_ONCE, 2.1, 0.243},
    {"bits 2^20", &bits_20, &zk_h100, ZK_TABLE_AT_ONCE, 7.1, 4.8},
    {"dense 2^20", &dense_20, &zk_h100, ZK_TABLE_AT_ONCE, 17.7, 15.3},
    {"dense 2^20 with no table", &dense_20, &zk_h100, ZK_TABLE_NEVER, 20.4, 17.9},
    {"dense 2^22", &dense_22, &zk_h100, ZK_TABLE_AT_ONCE, 61, 56},
    {"Semaphore 32 on a riser", &semaphore, &zk_rtx_4090, ZK_TABLE_AT_ONCE, 2.2, 0.34},
    {"dense 2^20 on a riser", &dense_20, &zk_rtx_4090, ZK_TABLE_AT_ONCE, 51, 34},
};

static zk_status keep_proving(void *context, uint64_t caller, zk_error *err)
{
    (void)caller, (void)err;
    for (unsigned i = 0; i < PROOFS_A_CALLER; i++) zk_outline_prove(context);
    return ZK_OK;
}

START_TEST(a_proof_takes_its_stated_time)
{
    zk_error err;
    const zk_card_model *card = rows[_i].card;
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    zk_card_open(card->architecture, card->multiprocessors);
    zk_timeline_start(card);
    const zk_groth16_key *key = zk_outline_open(*rows[_i].circuit);
    const zk_prover_settings settings = {{.list = "0", .threads = ZK_OUTLINE_THREADS},
                                         .table = rows[_i].table};
    zk_prover *prover;
    ZK_ASSERT_OK(zk_prover_open(&prover, key, &settings, &err));
    zk_outline_prove(prover);
    double began = zk_timeline_now();
    zk_outline_prove(prover);
    const double alone_ms = 1e3 * (zk_timeline_now() - began);

    const unsigned callers = zk_prover_width(prover);
    const double work_before = zk_timeline_work_seconds();
    began = zk_timeline_now();
    ZK_ASSERT_OK(zk_run_concurrently(callers, callers, keep_proving, prover, &err));
    const double seconds = zk_timeline_now() - began, loaded_ms = 1e3 * seconds / (callers * PROOFS_A_CALLER);
    const double kernels_ms = loaded_ms * (zk_timeline_work_seconds() - work_before) / seconds;
    printf(
        "%s, modelled for an %s: %.3g ms alone; for %u callers %.3g ms a proof, of which kernels are %.3g\n",
        rows[_i].name, card->name, alone_ms, callers, loaded_ms, kernels_ms);
    fflush(stdout);
    ck_assert_double_ge(loaded_ms,
                        1e3 * (double)(rows[_i].circuit->wires * sizeof(zk_scalar)) / card->bus_bandwidth);
    ck_assert_double_eq_tol(alone_ms / rows[_i].alone_ms, 1, TOLERANCE);
    ck_assert_double_eq_tol(loaded_ms / rows[_i].loaded_ms, 1, TOLERANCE);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("modelled proofs");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, a_proof_takes_its_stated_time, 0, ZK_COUNT_OF(rows));
    suite_add_tcase(suite, tests);
    return suite;
}
