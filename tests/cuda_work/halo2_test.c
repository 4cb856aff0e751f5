/* The modelled time of a whole halo2 proof of the practice circuit, which has zkWasm's shape: from a key and
 * finished advice on the host to the last commitment. The figures are those in docs/performance.md, and a
 * change that moves a proof's time by a tenth, or a stage's by a twentieth of the proof's, must say so in
 * both. */
#include <stdio.h>
#include <stdlib.h>

#include "proofs/halo2/prover/practice_circuit.h"
#include "proofs/halo2/prover/prover.h"
#include "runtime/column_program.h"
#include "runtime/devices.h"
#include "runtime/tester.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define LOG_N 22
#define TOLERANCE 0.1
#define MOST_SECONDS 4
#define HOST_THREADS 16

/* No multiplicity is longer. Most are far shorter, or 0. */
#define MULTIPLICITY_BITS 32

static const struct {
    bool is_in_files;
    double ms[ZK_HALO2_STAGES];
} rows[] = {
    {false, {223, 80, 343, 1535, 120, 70}},
    {true, {425, 112, 561, 1536, 120, 70}},
};

static const char *const stage_names[ZK_HALO2_STAGES] = {"advice",   "lookups",     "running columns",
                                                         "quotient", "evaluations", "opening"};

static const zk_source no_file;
static zk_halo2_stage stage_at_hand;
static double stage_ends[1 + ZK_HALO2_STAGES], kernel_seconds[1 + ZK_HALO2_STAGES];

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_cache_load) __real_zk_cache_load, __wrap_zk_cache_load;
__typeof__(zk_cache_run) __real_zk_cache_run, __wrap_zk_cache_run;
__typeof__(zk_extent_read) __real_zk_extent_read, __wrap_zk_extent_read;
__typeof__(zk_tester_require) __wrap_zk_tester_require;

/* An advice column is summed as soon as it is loaded. */
void __wrap_zk_cache_load(zk_column_cache *cache, zk_view slot, const zk_column *from)
{
    const bool is_short = from->width < sizeof(zk_scalar);
    if (stage_at_hand == ZK_HALO2_ADVICE_STAGE) zk_model_expect_bits(is_short ? 8 * from->width : 0);
    __real_zk_cache_load(cache, slot, from);
}

void __wrap_zk_cache_run(zk_column_cache *cache, const zk_column_program *program)
{
    zk_model_expect_steps(program->steps, program->step_count);
    __real_zk_cache_run(cache, program);
}

zk_status __wrap_zk_extent_read(void *out, zk_extent extent, uint64_t at, uint64_t size, zk_error *err)
{
    return extent.file ? ZK_OK : __real_zk_extent_read(out, extent, at, size, err);
}

/* A process makes these tests once, and they need kernels to run. */
zk_status __wrap_zk_tester_require(zk_tester *tester, zk_op_set ops, zk_error *err)
{
    (void)tester, (void)ops, (void)err;
    return ZK_OK;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* With no kernel run, every commitment would be at infinity, which no transcript of a key's takes. */

static zk_status take_scalar(void *context, zk_scalar scalar, bool is_sent, zk_error *err)
{
    (void)context, (void)scalar, (void)is_sent, (void)err;
    return ZK_OK;
}

static zk_status take_point(void *context, zk_bn254_g1_affine point, bool is_sent, zk_error *err)
{
    (void)context, (void)point, (void)is_sent, (void)err;
    return ZK_OK;
}

static zk_status squeeze(void *context, zk_scalar *challenge, zk_error *err)
{
    (void)err;
    *challenge = zk_card_dense(++*(uint64_t *)context);
    return ZK_OK;
}

static zk_status end_stage(void *context, zk_halo2_stage stage, zk_error *err)
{
    (void)context;
    stage_ends[1 + stage] = zk_timeline_now();
    kernel_seconds[1 + stage] = zk_timeline_work_seconds();
    stage_at_hand = stage + 1;
    zk_model_expect_bits(stage_at_hand == ZK_HALO2_LOOKUP_STAGE ? MULTIPLICITY_BITS : 0);
    return stage_at_hand < ZK_HALO2_STAGES ? ZK_OK
                                           : zk_fail(err, ZK_E_CANCELLED, "there is no proof to verify");
}

/* No byte is read, so every column lies at the same place. */
static void prove(zk_executor *executor, zk_extent place)
{
    zk_error err;
    zk_halo2_vkey vkey = {.opening = ZK_HALO2_SHPLONK};
    ZK_ASSERT_OK(zk_halo2_practice_circuit(&vkey.circuit, LOG_N, &err));
    zk_column advice[ZK_HALO2_PRACTICE_ADVICE], fixed[ZK_HALO2_PRACTICE_FIXED],
        sigmas[ZK_HALO2_PRACTICE_PERMUTED];
    for (uint32_t i = 0; i < ZK_COUNT_OF(advice); i++) {
        advice[i] = zk_halo2_practice_column(&vkey.circuit, ZK_HALO2_ADVICE, i);
        advice[i].values = place;
    }
    for (uint32_t i = 0; i < ZK_COUNT_OF(fixed); i++) {
        fixed[i] = zk_halo2_practice_column(&vkey.circuit, ZK_HALO2_FIXED, i);
        fixed[i].values = place;
    }
    for (uint32_t i = 0; i < ZK_COUNT_OF(sigmas); i++)
        sigmas[i] = (zk_column){place, 1U << LOG_N, ZK_WIDTH_PACKED};

    const zk_halo2_key key = {&vkey, place, fixed, sigmas};
    const zk_halo2_instances instances = {&(zk_halo2_instance_column){0}, 1};
    const zk_halo2_callers_transcript transcript = {take_scalar, take_point, squeeze, &(uint64_t){0}};
    const zk_halo2_job job = {executor, &key, &instances, &transcript, .end_stage = end_stage};
    zk_halo2_prover *prover;
    zk_halo2_proof proof;
    ZK_ASSERT_OK(zk_halo2_prover_new(&prover, &job, &err));
    ZK_ASSERT_FAILS(zk_halo2_prover_finish(&proof, prover, advice, &err), ZK_E_CANCELLED,
                    "no proof to verify");
    zk_halo2_prover_free(prover);
    zk_halo2_practice_circuit_free(&vkey.circuit);
}

START_TEST(a_proof_takes_its_stated_time)
{
    zk_error err;
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    zk_card_open(zk_h100.architecture, zk_h100.multiprocessors);
    zk_timeline_start(&zk_h100);
    zk_devices *devices;
    ZK_ASSERT_OK(zk_devices_open_under(&devices, &(zk_device_choice){"0", .threads = HOST_THREADS},
                                       &(zk_device_policy){0}, &err));
    void *zeros = calloc(sizeof(zk_bn254_g1_affine), (size_t)1 << LOG_N);
    const zk_extent in_memory = {.memory = zeros}, in_a_file = {.file = &no_file};
    prove(devices->executor, rows[_i].is_in_files ? in_a_file : in_memory);
    free(zeros);

    const double ms = 1e3 * stage_ends[ZK_HALO2_STAGES];
    double stated_ms = 0;
    printf("halo2 at k=%d from %s, modelled for an %s: %.4g ms, with %.0f launches\n", LOG_N,
           rows[_i].is_in_files ? "files" : "memory", zk_h100.name, ms,
           zk_model_cost_of(ZK_KERNELS).launches);
    for (size_t i = 0; i < ZK_HALO2_STAGES; i++) {
        printf("  %-16s %7.1f ms, of which kernels are %.1f\n", stage_names[i],
               1e3 * (stage_ends[i + 1] - stage_ends[i]), 1e3 * (kernel_seconds[i + 1] - kernel_seconds[i]));
        stated_ms += rows[_i].ms[i];
    }
    zk_timeline_print_shares();
    fflush(stdout);
    ck_assert_double_lt(ms, 1e3 * MOST_SECONDS);
    ck_assert_double_eq_tol(ms / stated_ms, 1, TOLERANCE);
    for (size_t i = 0; i < ZK_HALO2_STAGES; i++)
        ck_assert_double_eq_tol(1e3 * (stage_ends[i + 1] - stage_ends[i]), rows[_i].ms[i],
                                TOLERANCE / 2 * stated_ms);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("modelled halo2 proofs");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, a_proof_takes_its_stated_time, 0, ZK_COUNT_OF(rows));
    suite_add_tcase(suite, tests);
    return suite;
}
