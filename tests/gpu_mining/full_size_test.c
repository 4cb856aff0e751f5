/* The real Testnet3 share by the shortcut on the simulated GPU, and what an attempt costs there. It is one
 * test because the epoch's bases and their table take most of its time. */
#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "proofs/aleo/epoch_bases.h"
#include "proofs/aleo/prover.h"
#include "runtime/plan.h"
#include "tests/aleo/examples.h"
#include "tests/devices/gpu.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define TERMS (ZK_ALEO_MAX_DEGREE + 1)
#define BATCH 2
#define WIDE_MULTIPLIES_EACH 288 /* in one multiplication of the base field */
#define MOST_MULTIPLICATIONS 1400000
#define LEAST_LANE_BALANCE 0.92
#define MOST_BUS_BYTES 128 /* a seed up and a point down */

static zk_error err;
static zk_aleo_prover *prover;
static zk_stream *stream;

static void *simulator_entry(const char *name)
{
    void *entry = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    ck_assert_msg(entry, "this test needs the simulated driver on LD_LIBRARY_PATH");
    return entry;
}

static void reset_counters(void)
{
    ((__typeof__(zk_gpusim_reset_counters) *)simulator_entry("zk_gpusim_reset_counters"))();
}

static double accumulation_counter(const char *name)
{
    __typeof__(zk_gpusim_counter) *counter = simulator_entry("zk_gpusim_counter");
    return (double)counter(name, ZK_GPUSIM_ALL_DEVICES, "zk_accumulate_*");
}

static void check_work(const char *what, uint64_t vectors)
{
    uint64_t multiplications = zk_test_gpu_counter("multiplies") / WIDE_MULTIPLIES_EACH / vectors;
    double balance = accumulation_counter("multiplies") / accumulation_counter("warp_multiplies");
    printf("%s: %" PRIu64 " multiplications, lanes %.1f%% evenly loaded in the accumulation\n", what,
           multiplications, 100 * balance);
    fflush(stdout);
    ck_assert_uint_gt(multiplications, TERMS);
    ck_assert_uint_le(multiplications, MOST_MULTIPLICATIONS);
    ck_assert_double_ge(balance, LEAST_LANE_BALANCE);
}

static void load(zk_bases *bases, const zk_bls377_g1_affine *points, uint64_t first)
{
    memcpy(zk_aleo_prover_staging(prover), points + first, TERMS * sizeof *points);
    ZK_ASSERT_OK(zk_aleo_queue_bases(prover, stream, bases, first, TERMS, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

static void load_table(const zk_aleo_setup *setup, const zk_aleo_challenge *challenge, zk_device *cpu)
{
    zk_aleo_epoch_bases *bases;
    zk_stream *builder;
    ZK_ASSERT_OK(zk_aleo_epoch_bases_new(&bases, setup, cpu, &err));
    ZK_ASSERT_OK(zk_stream_new(&builder, cpu, zk_aleo_epoch_bases_scratch(bases), &err));
    ZK_ASSERT_OK(zk_aleo_epoch_bases_start(bases, challenge, &err));
    while (zk_aleo_epoch_bases_next(bases) > 0)
        ZK_ASSERT_OK(zk_aleo_epoch_bases_queue(bases, builder, zk_aleo_epoch_bases_next(bases), &err));
    ZK_ASSERT_OK(zk_stream_wait(builder, INFINITY, &err));
    load(prover->table, zk_aleo_epoch_bases_points(bases), 0);
    zk_stream_free(builder);
    zk_aleo_epoch_bases_free(bases);
}

/* The share's nonce is the last of its batch. */
static void reproduce(const zk_aleo_share *expected)
{
    zk_aleo_lane *lane = &prover->lanes[0];
    zk_aleo_job job = {expected->challenge, expected->address};
    reset_counters();
    ZK_ASSERT_OK(zk_aleo_queue_attempts(lane, stream, ZK_ALEO_SHORTCUT, &job, expected->nonce - (BATCH - 1),
                                        BATCH, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    check_work("an attempt", BATCH);
    uint64_t up = zk_test_gpu_counter("bytes_to_device"), down = zk_test_gpu_counter("bytes_to_host");
    printf("an attempt: %" PRIu64 " bytes to the card and %" PRIu64 " back\n", up / BATCH, down / BATCH);
    ck_assert_uint_le(up + down, (uint64_t)MOST_BUS_BYTES * BATCH);

    zk_aleo_attempt attempt = {expected->nonce, zk_aleo_lane_results(lane)[BATCH - 1]};
    ZK_ASSERT_OK(zk_aleo_queue_openings(lane, stream, &job, &attempt, 1, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    zk_aleo_share share = zk_aleo_share_from(&job, &attempt, *zk_aleo_lane_results(lane));
    ck_assert_mem_eq(share.commitment, expected->commitment, sizeof share.commitment);
    ck_assert_mem_eq(share.proof, expected->proof, sizeof share.proof);
}

/* Every window has one bucket with all the points. */
static zk_scalar all_equal(uint32_t index)
{
    (void)index;
    return zk_test_coefficient((uint8_t[ZK_SEED_BYTES]){0}, 0);
}

/* As in a witness: one huge bucket among many that are nearly empty. */
static zk_scalar mostly_bits(uint32_t index)
{
    if (index % 10 == 0) return zk_test_coefficient((uint8_t[ZK_SEED_BYTES]){0}, index);
    return index % 3 ? zk_bls377_fr_one() : (zk_scalar){{0}};
}

static void sum_skewed(const char *what, zk_scalar (*scalar_at)(uint32_t), zk_device *gpu)
{
    zk_buffer *host;
    ZK_ASSERT_OK(zk_buffer_new_host(&host, gpu, TERMS * sizeof(zk_scalar), &err));
    zk_scalar *scalars = zk_buffer_host(host);
    for (uint32_t i = 0; i < TERMS; i++) scalars[i] = scalar_at(i);

    zk_msm_op msm = {
        .scalars = {prover->lanes[0].polynomials, 0, 0},
        .batch = 1,
        .range_count = 1,
        .ranges = {{.bases = prover->table, .count = TERMS, .out = {prover->staging, 0, 0}}},
    };
    zk_op_list list = {0};
    zk_op_list_copy(&list, msm.scalars, (zk_view){host, 0, 0}, TERMS * sizeof *scalars);
    zk_op_list_add(&list, (zk_op){ZK_OP_MSM, .msm = msm});
    reset_counters();
    ZK_ASSERT_OK(zk_op_list_enqueue(&list, stream, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    check_work(what, 1);
    zk_buffer_free(host);
}

START_TEST(the_real_share_comes_within_the_budget)
{
    const zk_test_device_kind *kind = zk_test_device_named("gpu");
    ck_assert_msg(kind, "this test needs ZKRIG_TEST_DEVICE=gpu and the simulated driver");
    zk_test_device *gpu = zk_test_device_open(kind, 1);
    zk_test_device *cpu = zk_test_device_open(zk_test_device_named("cpu"), 2);
    zk_aleo_setup *setup;
    zk_aleo_setup_source source = {.folder = zk_test_setup_dir()};
    ZK_ASSERT_OK(zk_aleo_setup_load(&setup, &source, &cpu->host_memory, &err));
    zk_aleo_share share = zk_test_vector_share(&zk_aleo_vectors[0]);
    ck_assert_uint_eq(share.challenge.degree, ZK_ALEO_MAX_DEGREE);

    zk_plan plan = {.streams = 1, .max_batch = BATCH, .table = true};
    zk_aleo_prover_measure(&plan, setup, gpu->device);
    ZK_ASSERT_OK(zk_aleo_prover_new(&prover, setup, gpu->device, &plan, &err));
    ZK_ASSERT_OK(zk_stream_new(&stream, gpu->device, plan.scratch_bytes, &err));
    load(prover->powers, setup->powers, 0);
    load(prover->powers, setup->powers, TERMS);
    load_table(setup, &share.challenge, cpu->device);

    reproduce(&share);
    sum_skewed("equal scalars", all_equal, gpu->device);
    sum_skewed("scalars that are mostly 0 or 1", mostly_bits, gpu->device);

    zk_stream_free(stream);
    zk_aleo_prover_free(prover);
    zk_aleo_setup_free(setup);
    zk_test_device_close(cpu);
    zk_test_device_close(gpu);
}
END_TEST

Suite *zk_test_suite(void)
{
    zk_test_need_setup();
    Suite *suite = suite_create("full size on the GPU");
    TCase *tcase = tcase_create("shortcut");
    tcase_set_timeout(tcase, 1500);
    tcase_add_test(tcase, the_real_share_comes_within_the_budget);
    suite_add_tcase(suite, tcase);
    return suite;
}
