/* What a Groth16 proof's sums over its wires cost a GPU: A, B in both groups, and C over all but the first
 * few. A third of B's bases are at infinity. The answers are the conformance suite's to check. */
#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "proofs/primitives/reference.h"
#include "tests/devices/gpu.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define PUBLIC_WIRES 3
#define DISTINCT_POINTS 1021
#define G1_ADDITION 1216 /* wide multiplies */
#define G2_ADDITION 3456

enum { A, B1, B2, C, RANGES };

static zk_error err;
static zk_test_device *gpu;

static void *simulator_entry(const char *name)
{
    void *entry = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    ck_assert_msg(entry, "this test needs the simulated driver on LD_LIBRARY_PATH");
    return entry;
}

static double counter(const char *name, const char *kernels)
{
    __typeof__(zk_gpusim_counter) *read = simulator_entry("zk_gpusim_counter");
    return (double)read(name, ZK_GPUSIM_ALL_DEVICES, kernels);
}

static void open_gpu(void)
{
    const zk_test_device_kind *kind = zk_test_device_named("gpu");
    ck_assert_msg(kind, "this test needs ZKRIG_TEST_DEVICE=gpu and the simulated driver");
    gpu = zk_test_device_open(kind, 1);
}

static void close_gpu(void)
{
    zk_test_device_close(gpu);
}

static zk_bases_shape shape_of(unsigned range, uint64_t wires)
{
    return (zk_bases_shape){range == B2 ? ZK_GROUP_BN254_G2 : ZK_GROUP_BN254_G1,
                            range == C ? wires - PUBLIC_WIRES : wires, false};
}

/* As in a circuit, some come in long runs and some alone. */
static bool is_infinite(unsigned range, uint64_t wire)
{
    return (range == B1 || range == B2) && (wire / 100 % 5 == 0 || wire % 6 == 0);
}

static zk_msm_range range_over(const zk_bases *bases, uint64_t wires, zk_view out)
{
    return (zk_msm_range){bases, 0, wires - bases->shape.count, bases->shape.count, out};
}

/* Witnesses */

static zk_scalar dense(uint64_t wire)
{
    return zk_sample_scalar(zk_field_of(ZK_FIELD_BN254_FR), 0, wire);
}

static zk_scalar bits(uint64_t wire)
{
    return (zk_scalar){{dense(wire).word[0] % 2}};
}

static zk_scalar mostly_bits(uint64_t wire)
{
    return wire % 10 == 1 ? dense(wire) : bits(wire);
}

static const struct {
    const char *name;
    zk_scalar (*value_of)(uint64_t wire);
    uint64_t wires;
    unsigned first_range, range_count;
    double most_additions; /* of the whole call, for each finite base */
    double least_balance;
} witnesses[] = {
    {"dense", dense, 1 << 12, A, RANGES, 36, 0.9},
    {"dense, B1 alone", dense, 1 << 12, B1, 1, 36, 0.9},
    {"mostly bits", mostly_bits, 1 << 14, A, RANGES, 7,
     0.75}, /* a bucket's first point is free, and many have few */
    {"bits", bits, 1 << 15, A, RANGES, 0.6, 0.9},
};

/* Running */

static void run(const zk_op *ops, size_t count)
{
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, gpu->device, zk_op_scratch(gpu->device, &ops[count - 1]), &err));
    ZK_ASSERT_OK(zk_stream_enqueue(stream, ops, count, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    zk_stream_free(stream);
}

static zk_bases *make_bases(unsigned range, uint64_t wires, zk_view host, zk_view card)
{
    const zk_bases_shape shape = shape_of(range, wires);
    const zk_known_points known = zk_known_points_of(shape.group);
    const size_t bytes = known.group->point_bytes;
    uint8_t *points = zk_buffer_host(host.buffer);
    zk_known_points_write(points, &known, 0, DISTINCT_POINTS);
    for (uint64_t i = shape.count; i-- > 0;) {
        memmove(points + i * bytes, points + i % DISTINCT_POINTS * bytes, bytes);
        if (is_infinite(range, i)) memset(points + i * bytes, 0, bytes);
    }
    zk_bases *bases;
    ZK_ASSERT_OK(zk_bases_new(&bases, gpu->device, &shape, &err));
    run((zk_op[]){{ZK_OP_COPY, .copy = {card, host, shape.count * bytes, 1}},
                  {ZK_OP_PREPARE, .prepare = {bases, card, 0, shape.count}}},
        2);
    return bases;
}

/* Gives the wide multiplies of adding each finite base once. */
static double sum_wires(size_t witness)
{
    const uint64_t wires = witnesses[witness].wires, bytes = wires * sizeof(zk_scalar);
    zk_view host = {0}, card = {0};
    ZK_ASSERT_OK(zk_buffer_new_host(&host.buffer, gpu->device, wires * ZK_MAX_POINT_BYTES, &err));
    ZK_ASSERT_OK(zk_buffer_new(&card.buffer, gpu->device, wires * ZK_MAX_POINT_BYTES, &err));

    zk_msm_op msm = {card, .integer_scalars = true, .batch = 1,
                     .range_count = witnesses[witness].range_count};
    zk_bases *bases[RANGES] = {0};
    double one_pass = 0;
    for (unsigned i = 0; i < msm.range_count; i++) {
        const unsigned range = witnesses[witness].first_range + i;
        bases[i] = make_bases(range, wires, host, card);
        msm.ranges[i] =
            range_over(bases[i], wires, (zk_view){card.buffer, bytes + i * ZK_MAX_POINT_BYTES, 0});
        for (uint64_t wire = 0; wire < msm.ranges[i].count; wire++)
            if (!is_infinite(range, wire)) one_pass += range == B2 ? G2_ADDITION : G1_ADDITION;
    }
    zk_scalar *values = zk_buffer_host(host.buffer);
    for (uint64_t wire = 0; wire < wires; wire++) values[wire] = witnesses[witness].value_of(wire);
    run((zk_op[]){{ZK_OP_COPY, .copy = {card, host, bytes, 1}}, {ZK_OP_MSM, .msm = msm}}, 2);

    for (unsigned i = 0; i < RANGES; i++) zk_bases_free(bases[i]);
    zk_buffer_free(card.buffer);
    zk_buffer_free(host.buffer);
    return one_pass;
}

START_TEST(one_sort_feeds_every_lane_evenly)
{
    const double one_pass = sum_wires((size_t)_i), additions = counter("multiplies", NULL) / one_pass;
    const double balance =
        counter("multiplies", "zk_accumulate_*") / counter("warp_multiplies", "zk_accumulate_*");
    printf("%s, %" PRIu64 " wires: %.2f additions a finite base, lanes %.1f%% evenly loaded\n",
           witnesses[_i].name, witnesses[_i].wires, additions, 100 * balance);
    fflush(stdout);
    ck_assert_double_eq(counter("launches", "zk_place_digits_*"), 1);
    ck_assert_double_le(additions, witnesses[_i].most_additions);
    ck_assert_double_ge(balance, witnesses[_i].least_balance);
}

static const struct {
    unsigned log_wires, most_bytes; /* for each wire */
} scratches[] = {{8, 2800}, {12, 1400}, {16, 900}, {18, 700}, {20, 350}, {22, 250}, {24, 250}};

START_TEST(scratch_is_in_proportion_to_the_wires)
{
    for (size_t row = 0; row < ZK_COUNT_OF(scratches); row++) {
        const uint64_t wires = UINT64_C(1) << scratches[row].log_wires;
        zk_bases bases[RANGES];
        zk_op op = {ZK_OP_MSM, .msm = {.batch = 1, .range_count = RANGES}};
        for (unsigned i = 0; i < RANGES; i++) {
            bases[i] = (zk_bases){.shape = shape_of(i, wires)};
            op.msm.ranges[i] = range_over(&bases[i], wires, (zk_view){0});
        }
        const uint64_t bytes = zk_op_scratch(gpu->device, &op) / wires;
        printf("2^%u wires: %" PRIu64 " bytes of scratch each\n", scratches[row].log_wires, bytes);
        fflush(stdout);
        ck_assert_uint_le(bytes, scratches[row].most_bytes);
    }
}

static void open_small_gpu(void)
{
    setenv("GPUSIM_SMS", "1", true); /* so that a thread's run is as long as on a card at full size */
    open_gpu();
}

static void open_large_gpu(void)
{
    setenv("GPUSIM_SMS", "128", true);
    open_gpu();
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a proof's wires on the GPU");
    TCase *work = tcase_create("work"), *scratch = tcase_create("scratch");
    tcase_set_timeout(work, 300);
    tcase_add_checked_fixture(work, open_small_gpu, close_gpu);
    tcase_add_loop_test(work, one_sort_feeds_every_lane_evenly, 0, ZK_COUNT_OF(witnesses));
    suite_add_tcase(suite, work);
    tcase_add_checked_fixture(scratch, open_large_gpu, close_gpu);
    tcase_add_test(scratch, scratch_is_in_proportion_to_the_wires);
    suite_add_tcase(suite, scratch);
    return suite;
}
