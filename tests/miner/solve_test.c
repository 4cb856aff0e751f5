/* The prover against shares that are made from the practice setup's secret, with no MSM or transform. */
#include <math.h>

#include "proofs/aleo/epoch_bases.h"
#include "proofs/aleo/prover.h"
#include "proofs/aleo/solve.h"
#include "tests/aleo/examples.h"
#include "tests/scheduler/rig.h"

#define MAX_DEGREE 63

static zk_error err;
static zk_test_rig *rig;
static zk_aleo_setup *setup;

static void open_rig(void)
{
    rig = zk_test_rig_open(1, false, 2);
    ZK_ASSERT_OK(zk_aleo_setup_practice(&setup, MAX_DEGREE, rig->host.cpu, &err));
}

static void close_rig(void)
{
    zk_aleo_setup_free(setup);
    zk_test_rig_close(rig);
}

START_TEST(every_degree_is_solved_both_ways)
{
    zk_test_device *tested = zk_test_device_open(zk_test_device_at(_i), 2);
    zk_aleo_solver solver = {setup, tested->device, rig->host.cpu, false, INFINITY};
    for (uint32_t degree = 1; degree <= MAX_DEGREE; degree = 2 * degree + 1) {
        zk_aleo_share expected = zk_test_practice_share(degree);
        for (int way = 0; way < 2; way++) {
            zk_aleo_share share = {
                .challenge = expected.challenge, .address = expected.address, .nonce = expected.nonce};
            solver.shortcut = way;
            ZK_ASSERT_OK(zk_aleo_solve(&share, &solver, &err));
            ck_assert_mem_eq(share.commitment, expected.commitment, sizeof share.commitment);
            ck_assert_mem_eq(share.proof, expected.proof, sizeof share.proof);
        }
    }
    zk_test_device_close(tested);
}

START_TEST(a_challenge_that_the_setup_cannot_serve_is_refused)
{
    zk_aleo_solver solver = {setup, rig->devices[0], rig->host.cpu, false, INFINITY};
    zk_aleo_share share = {.challenge.degree = 127};
    ZK_ASSERT_FAILS(zk_aleo_solve(&share, &solver, &err), ZK_E_INPUT, "only reaches degree 63");
    share.challenge.degree = 30;
    ZK_ASSERT_FAILS(zk_aleo_solve(&share, &solver, &err), ZK_E_INPUT, "30");
}

/* Queues random pieces until `work` has been queued or none is left. Gives how much was. */
static uint64_t build(zk_aleo_epoch_bases *bases, zk_stream *stream, const zk_aleo_challenge *challenge,
                      uint64_t work)
{
    uint64_t queued = 0;
    ZK_ASSERT_OK(zk_aleo_epoch_bases_start(bases, challenge, &err));
    while (queued < work && zk_aleo_epoch_bases_next(bases) > 0) {
        uint64_t piece = 1 + zk_test_random_below(zk_min(zk_aleo_epoch_bases_next(bases), 20));
        ZK_ASSERT_OK(zk_aleo_epoch_bases_queue(bases, stream, piece, &err));
        queued += piece;
    }
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    return queued;
}

/* B_i = beta^i * E(beta) * G */
static void check_bases(const zk_aleo_epoch_bases *bases, const zk_aleo_challenge *challenge)
{
    uint8_t seed[ZK_SEED_BYTES];
    ck_assert(zk_aleo_epoch_seed(seed, challenge));
    zk_bls377_fr value = zk_bls377_fr_zero(), beta = zk_test_practice_beta();
    for (uint32_t i = challenge->degree + 1; i-- > 0;)
        value = zk_bls377_fr_add(zk_bls377_fr_mul(value, beta), zk_test_coefficient(seed, i));
    zk_bls377_fr integer = zk_bls377_fr_to_integer(value);
    for (uint32_t i = 0; i <= challenge->degree; i++) {
        zk_bls377_g1_affine expected =
            zk_bls377_g1_to_affine(zk_bls377_g1_mul(setup->powers[i], integer.word, ZK_SCALAR_WORDS));
        ck_assert_mem_eq(&zk_aleo_epoch_bases_points(bases)[i], &expected, sizeof expected);
    }
}

START_TEST(bases_may_be_abandoned_anywhere_and_keep_what_they_can)
{
    const uint64_t transform = 5 * 32 / 2, scaling = 32; /* at degree 15 */
    zk_aleo_epoch_bases *bases;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_aleo_epoch_bases_new(&bases, setup, rig->host.cpu, &err));
    ZK_ASSERT_OK(zk_stream_new(&stream, rig->host.cpu, zk_aleo_epoch_bases_scratch(bases), &err));

    zk_aleo_challenge challenge = {.degree = 15};
    ck_assert_uint_eq(build(bases, stream, &challenge, UINT64_MAX), 2 * transform + scaling);
    challenge.epoch++;
    ck_assert_uint_eq(build(bases, stream, &challenge, UINT64_MAX), transform + scaling);
    check_bases(bases, &challenge);

    for (int round = 0; round < 8; round++) {
        challenge = (zk_aleo_challenge){.epoch = (uint32_t)zk_test_random(), .degree = round % 2 ? 15 : 7};
        build(bases, stream, &challenge, zk_test_random_below(2 * transform + scaling));
        challenge.epoch++;
        if (round % 4 == 3) challenge.degree = 3;
        build(bases, stream, &challenge, UINT64_MAX);
        check_bases(bases, &challenge);
    }
    zk_stream_free(stream);
    zk_aleo_epoch_bases_free(bases);
}

START_TEST(a_plan_is_what_is_allocated)
{
    zk_plan plan = {.streams = 1 + (unsigned)_i, .max_batch = 1 + zk_test_random_below(20), .table = _i % 2};
    zk_aleo_prover_measure(&plan, setup, rig->devices[0]);
    uint64_t host_before = rig->cpu->host_memory.used;
    zk_aleo_prover *prover;
    ZK_ASSERT_OK(zk_aleo_prover_new(&prover, setup, rig->devices[0], &plan, &err));
    ck_assert_uint_eq(rig->card_memory[0].used + plan.streams * plan.scratch_bytes, plan.device_bytes);
    ck_assert_uint_eq(rig->cpu->host_memory.used - host_before, plan.host_bytes);
    zk_aleo_prover_free(prover);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("aleo solve");
    TCase *tcase = tcase_create("solve");
    tcase_add_checked_fixture(tcase, open_rig, close_rig);
    tcase_add_loop_test(tcase, every_degree_is_solved_both_ways, 0, zk_test_device_count());
    tcase_add_test(tcase, a_challenge_that_the_setup_cannot_serve_is_refused);
    tcase_add_test(tcase, bases_may_be_abandoned_anywhere_and_keep_what_they_can);
    tcase_add_loop_test(tcase, a_plan_is_what_is_allocated, 0, 4);
    suite_add_tcase(suite, tcase);
    return suite;
}
