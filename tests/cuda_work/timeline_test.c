/* Modelled times of full-size work, beside those that were measured on an H100 at commit 614feac. A row whose
 * work has not changed since must stay within a fifth of its measured time: that is the check of the model.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/zkrig.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/outline.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define TOLERANCE 0.2
#define HOST_THREADS 16
#define MOST_CALLERS 8
#define PROOFS_UNDER_LOAD 16

typedef struct row row;

/* Gives the seconds of one operation. */
typedef double timer(const row *it, const zk_card_model *card);

struct row {
    const char *name;
    double measured_ms;
    timer *time;
    unsigned log_n;
    zk_group_id group;
    const zk_outline *circuit;
    unsigned callers, provers;
    bool has_table;
};

static zk_error err;

/* One operation, with its data on the card */

static double time_ops(const zk_op *ops, size_t count, const zk_card_model *card)
{
    uint64_t scratch = 0;
    for (size_t i = 0; i < count; i++) scratch = zk_max(scratch, zk_op_scratch(zk_card(), &ops[i]));
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_card(), scratch, &err));
    zk_timeline_start(card);
    ZK_ASSERT_OK(zk_stream_enqueue(stream, ops, count, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    return zk_timeline_now();
}

static double msm(const row *it, const zk_card_model *card)
{
    zk_card_open(card->multiprocessors);
    const uint64_t count = UINT64_C(1) << it->log_n;
    const zk_msm_range range = {zk_card_bases((zk_bases_shape){it->group, count, false}), 0, 0, count,
                                zk_card_memory(ZK_MAX_POINT_BYTES)};
    const zk_msm_op op = {zk_card_memory(count * sizeof(zk_scalar)), .batch = 1, .range_count = 1,
                          .ranges = {range}};
    return time_ops(&(zk_op){ZK_OP_MSM, .msm = op}, 1, card);
}

static double ntt(const row *it, const zk_card_model *card)
{
    zk_card_open(card->multiprocessors);
    zk_op op = {ZK_OP_NTT, .ntt = zk_ntt_forward(ZK_FIELD_BN254_FR, it->log_n)};
    op.ntt.data = zk_card_memory(sizeof(zk_scalar) << it->log_n);
    op.ntt.output_order = ZK_ORDER_BIT_REVERSED;
    return time_ops(&op, 1, card);
}

static double goldilocks_ntt(const row *it, const zk_card_model *card)
{
    zk_card_open(card->multiprocessors);
    const zk_view data = zk_card_memory(sizeof(uint64_t) << it->log_n);
    const zk_gl_ntt_op op = {
        data, data, it->log_n, .batch = 1, .scale = 1, .shift = 1, .output_order = ZK_ORDER_BIT_REVERSED};
    return time_ops(&(zk_op){ZK_OP_GL_NTT, .gl_ntt = op}, 1, card);
}

/* Proofs with a resident key, through the prover that the drop-in library and a rig use */

typedef struct {
    pthread_t thread;
    zk_prover *prover;
    unsigned proofs;
} caller;

static void *call(void *argument)
{
    const caller *self = argument;
    for (unsigned i = 0; i < self->proofs; i++) zk_outline_prove(self->prover);
    return NULL;
}

static double proofs(const row *it, const zk_card_model *card)
{
    zk_card_open(card->multiprocessors);
    zk_timeline_start(card);
    const zk_zkey *key = zk_outline_open(*it->circuit);
    const zk_prover_settings settings = {{.list = "0", .threads = HOST_THREADS}, .table = it->has_table};
    const unsigned total = it->callers == 1 ? 1 : PROOFS_UNDER_LOAD;
    caller callers[MOST_CALLERS];
    for (unsigned i = 0; i < it->callers; i++) {
        callers[i] = (caller){.proofs = total / it->callers};
        if (i >= it->provers) {
            callers[i].prover = callers[i - it->provers].prover;
        } else {
            ZK_ASSERT_OK(zk_prover_open(&callers[i].prover, key, &settings, &err));
            zk_outline_prove(callers[i].prover);
        }
    }
    const double began = zk_timeline_now(), busy_before = zk_timeline_busy_seconds();
    for (caller *next = callers; next < callers + it->callers; next++)
        ck_assert_int_eq(pthread_create(&next->thread, NULL, call, next), 0);
    for (unsigned i = 0; i < it->callers; i++) pthread_join(callers[i].thread, NULL);
    const double seconds = zk_timeline_now() - began;
    printf("[%3.0f%% busy] ", 100 * (zk_timeline_busy_seconds() - busy_before) / seconds);
    return seconds / total;
}

/* libzkrig, from ordinary memory. A first call has the card pass its self-test, for which kernels must run.
 */

static zkrig_engine *open_engine(const zk_card_model *card)
{
    zk_card_open(card->multiprocessors);
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, "0", .threads = HOST_THREADS};
    ck_assert_int_eq(zkrig_engine_new(&engine, &options, NULL), ZKRIG_OK);
    return engine;
}

static double library_ntt(const row *it, const zk_card_model *card)
{
    zkrig_engine *engine = open_engine(card);
    void *values = calloc(sizeof(zk_scalar), (size_t)1 << it->log_n);
    ck_assert_int_eq(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, NULL), ZKRIG_OK);
    zk_timeline_start(card);
    ck_assert_int_eq(zkrig_ntt(engine, ZKRIG_BN254_FR, values, it->log_n, 1, NULL, NULL, 0, NULL), ZKRIG_OK);
    free(values);
    return zk_timeline_now();
}

static double library_msm(const row *it, const zk_card_model *card)
{
    zkrig_engine *engine = open_engine(card);
    const size_t count = (size_t)1 << it->log_n;
    void *zeros = calloc(sizeof(zk_bn254_g1_affine), count);
    zk_bn254_g1_affine sum;
    ck_assert_int_eq(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, zeros, zeros, 1, 0, NULL), ZKRIG_OK);
    zk_timeline_start(card);
    zkrig_bases *bases;
    ck_assert_int_eq(zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, zeros, count, NULL), ZKRIG_OK);
    const double began = zk_timeline_now();
    ck_assert_int_eq(zkrig_bases_msm(bases, &sum, 0, zeros, count, 0, NULL), ZKRIG_OK);
    free(zeros);
    return zk_timeline_now() - began;
}

/* The first two have the counts of real keys, Semaphore's of depth 32, and the rest are the practice
 * circuit's. */
static const zk_outline semaphore = {9418, 37617, 14, false};
static const zk_outline sha256 = {29325, 169389, 15, true};
static const zk_outline dense_16 = {1 << 16, 5 << 16, 16, false};
static const zk_outline bits_20 = {1 << 20, 4 << 20, 20, true};
static const zk_outline dense_20 = {1 << 20, 5 << 20, 20, false};
static const zk_outline dense_22 = {1 << 22, 5 << 22, 22, false};

#define MSM(name, id, k, ms)                                  \
    {                                                         \
        name " MSM 2^" #k, ms, msm, k, .group = ZK_GROUP_##id \
    }
#define SIZED(name, timer, k, ms)              \
    {                                          \
        name " 2^" #k, ms, timer, .log_n = (k) \
    }
#define ALONE(it, ms)                                          \
    {                                                          \
#it ", one caller", ms, proofs, .circuit = &(it), 1, 1 \
    }
#define SHARED(it, ms)                                            \
    {                                                             \
#it ", eight callers", ms, proofs, .circuit = &(it), 8, 1 \
    }
#define APART(it, ms)                                            \
    {                                                            \
#it ", four provers", ms, proofs, .circuit = &(it), 4, 4 \
    }
#define TABLES(it, ms)                                                             \
    {                                                                              \
#it ", four provers with tables", ms, proofs, .circuit = &(it), 4, 4, true \
    }

static const row rows[] = {
    /* clang-format off */
    MSM("BN254 G1", BN254_G1, 16, 1.47),
    MSM("BN254 G1", BN254_G1, 20, 5.23),
    MSM("BN254 G1", BN254_G1, 22, 16.8),
    MSM("BN254 G1", BN254_G1, 24, 64.3),
    MSM("BLS12-377", BLS377_G1, 16, 1.89),
    MSM("BLS12-377", BLS377_G1, 20, 7.81),
    MSM("BLS12-377", BLS377_G1, 22, 24.7),
    MSM("BLS12-377", BLS377_G1, 24, 92.0),
    MSM("BN254 G2", BN254_G2, 20, 14.2),
    SIZED("BN254 NTT", ntt, 16, 0.09),
    SIZED("BN254 NTT", ntt, 20, 0.34),
    SIZED("BN254 NTT", ntt, 22, 1.12),
    SIZED("BN254 NTT", ntt, 24, 4.47),
    SIZED("Goldilocks NTT", goldilocks_ntt, 20, 0.107),
    SIZED("Goldilocks NTT", goldilocks_ntt, 22, 0.245),
    SIZED("Goldilocks NTT", goldilocks_ntt, 24, 0.80),
    ALONE(semaphore, 6.64), SHARED(semaphore, 5.29), APART(semaphore, 1.88), TABLES(semaphore, 1.38),
    ALONE(sha256, 3.72),    SHARED(sha256, 2.24),    APART(sha256, 1.16),    TABLES(sha256, 1.13),
    ALONE(dense_16, 8.51),  SHARED(dense_16, 7.07),  APART(dense_16, 3.38),  TABLES(dense_16, 2.47),
    ALONE(bits_20, 16.7),   SHARED(bits_20, 16.2),   APART(bits_20, 8.68),   TABLES(bits_20, 8.01),
    ALONE(dense_20, 35.9),  SHARED(dense_20, 34.6),  APART(dense_20, 24.6),  TABLES(dense_20, 21.4),
    ALONE(dense_22, 110),
    SIZED("zkrig_ntt", library_ntt, 20, 12.1),
    SIZED("zkrig_ntt", library_ntt, 22, 39.8),
    SIZED("zkrig_bases_msm", library_msm, 20, 8.93),
    SIZED("zkrig_bases_msm", library_msm, 24, 105),
    /* clang-format on */
};

static double modelled_ms(const row *it, const zk_card_model *card)
{
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    const double ms = 1e3 * it->time(it, card);
    printf("%s: %.3g ms, modelled for an %s", it->name, ms, card->name);
    return ms;
}

START_TEST(the_model_is_near_what_was_measured)
{
    const double ms = modelled_ms(&rows[_i], &zk_h100), ratio = ms / rows[_i].measured_ms;
    printf("; %.2f times the measured %g\n", ratio, rows[_i].measured_ms);
    fflush(stdout);
    ck_assert_double_eq_tol(ratio, 1, TOLERANCE);
}
END_TEST

/* Nothing has been measured on this card. */
START_TEST(a_riser_bounds_what_crosses_it)
{
    static const struct {
        row row;
        double bytes;
    } cases[] = {
        {SHARED(dense_20, 0), 32 << 20},
        {SHARED(semaphore, 0), 32 * 9418},
        {SIZED("zkrig_ntt", library_ntt, 20, 0), 2 * (32 << 20)},
    };
    const double ms = modelled_ms(&cases[_i].row, &zk_rtx_4090);
    printf(" on a riser\n");
    fflush(stdout);
    ck_assert_double_ge(ms, 1e3 * cases[_i].bytes / zk_rtx_4090.bus_bandwidth);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a modelled timeline");
    TCase *tests = tcase_create("rows");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, the_model_is_near_what_was_measured, 0, ZK_COUNT_OF(rows));
    tcase_add_loop_test(tests, a_riser_bounds_what_crosses_it, 0, 3);
    suite_add_tcase(suite, tests);
    return suite;
}
