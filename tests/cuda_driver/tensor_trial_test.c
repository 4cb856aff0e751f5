/* How a card chooses between its two accumulation kernels. On the simulator, events measure only the delays
 * that faults add, so each test says how long the kernels take. */
#include <stdio.h>
#include <string.h>

#include "core/algebra/bls377.h"
#include "core/algebra/bn254_tower.h"
#include "core/sys/log.h"
#include "cuda/ops/windows.h"
#include "cuda/stream.h"
#include "cuda/tensor_trial.h"
#include "runtime/selftest/reference.h"
#include "tests/cuda_work/card.h"
#include "tests/devices/gpu.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define POINTS 600 /* just enough for a launch to count, on one multiprocessor */
#define REPEATS 3
#define REPEAT_PERIOD 50
#define DIGITS_BEFORE (UINT64_C(1) << 23)

#define PLAIN_TAKES(ms) "hang:name=zk_accumulate_*:count=all:ms=" #ms
#define TENSOR_TAKES(ms) "hang:name=zk_warp_accumulate_*:count=all:ms=" #ms

static zk_error err;
static zk_op sum;
static char last_line[ZK_LOG_LINE_BYTES];

static void keep_line(void *context, zk_log_level level, const char *line)
{
    (void)context, (void)level;
    snprintf(last_line, sizeof last_line, "%s", line);
}

static void set_faults(const char *list)
{
    ((__typeof__(zk_gpusim_set_faults) *)zk_card_entry("zk_gpusim_set_faults"))(list);
}

/* A few, so that the kernels have little to do. Their digits fill buckets of several runs, and one has a
 * digit in every window. */
static zk_scalar few_scalars(uint64_t index)
{
    if (index == POINTS - 1)
        return (zk_scalar){{UINT64_MAX / 3, UINT64_MAX / 3, UINT64_MAX / 3, UINT64_MAX / 48}};
    return (zk_scalar){{index < 100 ? 1 + index % 3 : 0}};
}

static void open_card(unsigned architecture, zk_group_id group)
{
    zk_card_open(architecture, 1);
    zk_log_set_sink(keep_line, NULL, ZK_LOG_INFO);
    zk_bases *bases = zk_card_bases((zk_bases_shape){group, POINTS, false});
    const zk_view scalars = zk_card_memory(POINTS * sizeof(zk_scalar));
    zk_card_fill_bases(bases, NULL);
    zk_card_fill_scalars(scalars, POINTS, few_scalars);
    sum = (zk_op){ZK_OP_MSM, .msm = {scalars, .integer_scalars = true, .batch = 1, .range_count = 1,
                                     .ranges = {{bases, 0, 0, POINTS, zk_card_memory(ZK_MAX_POINT_BYTES)}}}};
}

static void close_card(void)
{
    zk_card_close();
    ck_assert_uint_eq(zk_test_gpu_counter("violations"), 0);
    ck_assert_uint_eq(zk_test_gpu_counter("leaks"), 0);
}

/* Stands for the many sums that would take the simulator minutes. */
static void pretend_work(uint64_t digits)
{
    for (zk_group_id group = 0; group < ZK_TENSOR_GROUPS; group++)
        atomic_fetch_add(&zk_gpu_of(zk_card())->tensor_choices[group].digits, digits);
}

/* Runs the sum, which must launch each kernel so many times. */
static zk_any_affine run_expecting(unsigned plain, unsigned tensor)
{
    zk_any_affine result = {0};
    zk_view host = {0};
    ZK_ASSERT_OK(zk_buffer_wrap(&host.buffer, zk_card(), &result, sizeof result, &err));
    const uint64_t bytes = zk_group_of(sum.msm.ranges[0].bases->shape.group)->point_bytes;
    zk_card_reset_counters();
    zk_card_run((zk_op[]){sum, {ZK_OP_COPY, .copy = {host, sum.msm.ranges[0].out, bytes, 1}}}, 2);
    zk_buffer_free(host.buffer);
    ck_assert_double_eq(zk_card_counter("launches", "zk_accumulate_*"), plain);
    ck_assert_double_eq(zk_card_counter("launches", "zk_warp_accumulate_*"), tensor);
    ck_assert_double_eq(zk_card_counter("spinning_waits", NULL), 0);
    return result;
}

static void assert_same(zk_any_affine found, zk_any_affine expected)
{
    ck_assert_mem_eq(&found, &expected, sizeof found);
}

static const struct {
    zk_group_id group;
    bool wins;
    const char *faults, *line;
} outcomes[] = {
    {ZK_GROUP_BN254_G1, true, PLAIN_TAKES(6) "," TENSOR_TAKES(5),
     "gpu0: using its tensor cores for BN254 G1: a trial took 5.00 ms with them and 6.00 without"},
    {ZK_GROUP_BLS377_G1, true, PLAIN_TAKES(6) "," TENSOR_TAKES(5),
     "gpu0: using its tensor cores for BLS12-377"},
    {ZK_GROUP_BN254_G1, false, PLAIN_TAKES(5) "," TENSOR_TAKES(6), "gpu0: not using"},
    {ZK_GROUP_BN254_G1, false, PLAIN_TAKES(41) "," TENSOR_TAKES(40), "gpu0: not using"},
    /* One run of each is disturbed. */
    {ZK_GROUP_BN254_G1, false, PLAIN_TAKES(2) "," TENSOR_TAKES(3) ",hang:name=zk_accumulate_*:ms=9",
     "not using"},
    {ZK_GROUP_BN254_G1, true, PLAIN_TAKES(3) "," TENSOR_TAKES(2) ",hang:name=zk_warp*:after=1:ms=9",
     ": using"},
};

START_TEST(the_faster_kernel_is_kept)
{
    const unsigned wins = outcomes[_i].wins;
    open_card(86, outcomes[_i].group);
    pretend_work(DIGITS_BEFORE - 1);
    const zk_any_affine expected = run_expecting(1, 0);
    set_faults(outcomes[_i].faults);
    assert_same(run_expecting(3 - wins, 2 + wins), expected);
    ZK_ASSERT_CONTAINS(last_line, outcomes[_i].line);
    ck_assert_double_eq(zk_card_counter("pinned_allocations", NULL), 0);
    ck_assert_double_eq(zk_card_counter("allocations", NULL), 1); /* the stream's scratch */
    pretend_work(100 * DIGITS_BEFORE);
    assert_same(run_expecting(1 - wins, wins), expected);

    sum.msm.ranges[0].count = POINTS / 4;
    run_expecting(1, 0);
    close_card();
}

START_TEST(only_some_cards_and_groups_are_tried)
{
    open_card(_i ? 86 : 75, _i ? ZK_GROUP_BN254_G2 : ZK_GROUP_BN254_G1);
    pretend_work(DIGITS_BEFORE);
    run_expecting(1, 0);
    close_card();
}

START_TEST(a_trial_too_short_to_tell_is_made_again_later)
{
    open_card(86, ZK_GROUP_BN254_G1);
    pretend_work(DIGITS_BEFORE);
    run_expecting(3, 2);
    ck_assert_str_eq(last_line, "");
    set_faults(PLAIN_TAKES(1));
    run_expecting(1, 0);
    pretend_work(DIGITS_BEFORE);
    run_expecting(2, 3);
    close_card();
}

/* The kernels' results */

/* What the tensor cores' kernel gets wrong: one word, or all of an array, which it leaves unwritten. */
static enum { NOTHING, A_BUCKET, A_HEAD, A_HEADS_BUCKET, ALL_BUCKETS, ALL_HEADS, FAULTS } to_spoil;
static zk_gpu_address elsewhere;
static uint32_t buckets_in_trial, buckets_in_all;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_launch) __real_zk_launch, __wrap_zk_launch;

void __wrap_zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
                      const void *parameters)
{
    zk_gpu_stream *stream = launcher->stream->handle;
    ck_assert_int_ne(pthread_mutex_trylock(&stream->queueing), 0);
    if (kernel == ZK_KERNEL_accumulate)
        buckets_in_all = ((const zk_accumulate_parameters *)parameters)->buckets;
    if (kernel != ZK_KERNEL_warp_accumulate) {
        __real_zk_launch(launcher, kernel, instance, grid, parameters);
        return;
    }
    zk_accumulate_parameters p = *(const zk_accumulate_parameters *)parameters;
    buckets_in_trial = p.buckets;
    if (to_spoil == ALL_BUCKETS) p.sums = elsewhere;
    if (to_spoil == ALL_HEADS) p.heads.sums = elsewhere;
    __real_zk_launch(launcher, kernel, instance, grid, &p);

    const uint64_t sum_bytes = zk_gpu_sum_bytes(instance), word = sizeof(uint32_t);
    const zk_gpu_address words[FAULTS] = {[A_BUCKET] = p.sums + sum_bytes - word,
                                          [A_HEAD] = p.heads.sums + 2 * sum_bytes - word,
                                          [A_HEADS_BUCKET] = p.heads.buckets + (p.heads.count - 1) * word};
    if (words[to_spoil]) zk_launch_zero(launcher, words[to_spoil], word);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

START_TEST(tensor_cores_that_differ_are_never_used)
{
    open_card(86, ZK_GROUP_BN254_G1);
    const zk_any_affine expected = run_expecting(1, 0);
    pretend_work(DIGITS_BEFORE);
    set_faults(PLAIN_TAKES(1));
    to_spoil = _i;
    elsewhere = zk_gpu_view_of(zk_card_memory(zk_op_scratch(zk_card(), &sum))).address;
    assert_same(run_expecting(3, 2), expected);
    ZK_ASSERT_CONTAINS(last_line, "gpu0: its tensor cores and its multipliers disagree on sums in BN254 G1");
    pretend_work(100 * DIGITS_BEFORE);
    run_expecting(1, 0);
    close_card();
}

/* A run has 2^17 digits, which here is more than 1 vector's and less than half of 16's. */
START_TEST(a_trial_takes_only_part_of_the_buckets)
{
    open_card(86, ZK_GROUP_BN254_G1);
    sum.msm.batch = _i ? 16 : 1;
    sum.msm.ranges[0].out = zk_card_memory(sum.msm.batch * ZK_MAX_POINT_BYTES);
    sum.msm.ranges[0].out.stride = ZK_MAX_POINT_BYTES;
    const zk_any_affine expected = run_expecting(1, 0);
    pretend_work(DIGITS_BEFORE);
    assert_same(run_expecting(3, 2), expected);
    ck_assert_str_eq(last_line, "");
    ck_assert_uint_lt(buckets_in_trial, buckets_in_all / (_i ? 2 : 1));
    ck_assert_uint_gt(buckets_in_trial, buckets_in_all / 8);
    close_card();
}

/* Often 1, p - 1, or all ones below the top word. 0 is rare, as it takes a whole warp off its usual path. */
static void draw_awkward(uint64_t *words, const zk_modulus *field)
{
    const uint64_t kind = zk_test_random_below(300) == 0 ? 0 : 1 + zk_test_random_below(20),
                   top = field->words - 1;
    for (unsigned i = 0; i < field->words; i++)
        words[i] = kind < 2    ? i == 0 && kind == 1
                   : kind == 2 ? field->p[i] - (i == 0)
                   : kind == 3 ? (i < top ? UINT64_MAX : field->p[i] - 1)
                               : zk_test_random_below(i < top ? UINT64_MAX : field->p[i]);
}

/* A base and its repetitions have a bucket to themselves. */
static zk_scalar small_scalar(uint64_t index)
{
    if (index % REPEAT_PERIOD < REPEATS) return (zk_scalar){{0, 1 + index / REPEAT_PERIOD}};
    return (zk_scalar){{zk_card_dense(index).word[0] % 4096}};
}

/* Both kernels work out the same polynomials, so a base need not be on the curve. Some are repeated, whole or
 * in their first coordinate, and one is at infinity, which loses a run in Edwards form. */
START_TEST(the_kernels_agree_on_extreme_coordinates)
{
    static uint64_t words[POINTS * 3 * ZK_MAX_WORDS];
    const zk_modulus *field = _i == ZK_GROUP_BN254_G1 ? &zk_bn254_fq_modulus : &zk_bls377_fq_modulus;
    const size_t base_words = zk_gpu_prepared_point_bytes(_i) / sizeof *words;
    for (size_t i = 0; i < POINTS * base_words; i += field->words) draw_awkward(&words[i], field);
    for (size_t first = 0; first < POINTS; first += REPEAT_PERIOD)
        for (size_t i = first + 1; i < first + REPEATS; i++)
            memcpy(&words[i * base_words], &words[first * base_words],
                   (first / REPEAT_PERIOD % 2 ? field->words : base_words) * sizeof *words);
    memset(&words[REPEATS * base_words], 0, 2 * sizeof *words * field->words);

    open_card(86, _i);
    zk_view host = {0};
    const zk_view storage = {.buffer = sum.msm.ranges[0].bases->storage};
    ZK_ASSERT_OK(zk_buffer_wrap(&host.buffer, zk_card(), words, sizeof words, &err));
    zk_card_run(&(zk_op){ZK_OP_COPY, .copy = {storage, host, POINTS * base_words * sizeof *words, 1}}, 1);
    zk_buffer_free(host.buffer);
    zk_card_fill_scalars(sum.msm.scalars, POINTS, small_scalar);
    pretend_work(DIGITS_BEFORE);
    set_faults(PLAIN_TAKES(1));
    run_expecting(2, 3);
    close_card();
}

/* Other streams */

static __typeof__(cuStreamWaitEvent) *real_wait;
static CUstream waiters[4];
static size_t wait_count;

static CUresult note_wait(CUstream queue, CUevent marker, unsigned flags)
{
    ck_assert_uint_lt(wait_count, ZK_COUNT_OF(waiters));
    waiters[wait_count++] = queue;
    return real_wait(queue, marker, flags);
}

START_TEST(a_trial_has_the_card_to_itself)
{
    open_card(86, ZK_GROUP_BN254_G1);
    pretend_work(DIGITS_BEFORE);
    set_faults(PLAIN_TAKES(1));
    zk_stream *other;
    ZK_ASSERT_OK(zk_stream_new(&other, zk_card(), 0, &err));
    zk_gpu_stream *state = other->handle;
    real_wait = zk_driver.cuStreamWaitEvent;
    zk_driver.cuStreamWaitEvent = note_wait;

    pthread_mutex_lock(&state->queueing);
    run_expecting(1, 0);
    pthread_mutex_unlock(&state->queueing);
    ck_assert_uint_eq(wait_count, 0);

    run_expecting(2, 3);
    ck_assert_uint_eq(wait_count, 2);
    ck_assert_ptr_ne(waiters[0], state->queue);
    ck_assert_ptr_eq(waiters[1], state->queue);
    ZK_ASSERT_OK(zk_stream_enqueue(other, &(zk_op){ZK_OP_ZERO, .zero = {sum.msm.scalars, 32, 1}}, 1, &err));
    zk_stream_free(other);
    close_card();
}

/* Failures */

static const struct {
    const char *faults, *message;
} failures[] = {
    {"call:name=cuEventCreate:after=3", "could not time the tensor cores"},
    {"call:name=cuEventRecord", "could not order two streams"},
    {"call:name=cuEventRecord:after=2", "could not time the tensor cores"},
    {"call:name=cuModuleLoadData", "could not load the kernels"},
    {"call:name=cuMemcpyDtoHAsync*", "could not time the tensor cores"},
    {"call:name=cuEventElapsedTime*:after=1", "could not time the tensor cores"},
};

static zk_stream *stream_for_trial(void)
{
    zk_stream *stream;
    open_card(86, ZK_GROUP_BN254_G1);
    run_expecting(1, 0);
    pretend_work(DIGITS_BEFORE);
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_card(), zk_op_scratch(zk_card(), &sum), &err));
    return stream;
}

START_TEST(a_failed_call_fails_the_card_and_leaves_nothing)
{
    zk_stream *stream = stream_for_trial();
    set_faults(failures[_i].faults);
    ck_assert_int_eq(zk_stream_enqueue(stream, &sum, 1, &err), ZK_E_DEVICE);
    ZK_ASSERT_CONTAINS(err.message, failures[_i].message);
    zk_stream_free(stream);
    close_card();
}

START_TEST(no_memory_for_the_kernels_puts_the_trial_off)
{
    open_card(86, ZK_GROUP_BN254_G1);
    run_expecting(1, 0);
    pretend_work(DIGITS_BEFORE);
    set_faults("call:name=cuModuleLoadData:code=2");
    run_expecting(1, 0);
    run_expecting(1, 0);
    close_card();
}

START_TEST(a_card_that_hangs_in_a_trial_is_given_up)
{
    zk_stream *stream = stream_for_trial();
    zk_gpu_of(zk_card())->patience = 0.05;
    set_faults("hang:name=zk_warp_accumulate_*");
    ck_assert_int_eq(zk_stream_enqueue(stream, &sum, 1, &err), ZK_E_DEVICE);
    ZK_ASSERT_CONTAINS(err.message, "seems to have hung");
    zk_stream_free(stream);
    zk_card_close();
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the trial of the tensor cores");
    TCase *tests = tcase_create("trial");
    tcase_set_timeout(tests, 300);
    tcase_add_loop_test(tests, the_faster_kernel_is_kept, 0, ZK_COUNT_OF(outcomes));
    tcase_add_loop_test(tests, only_some_cards_and_groups_are_tried, 0, 2);
    tcase_add_test(tests, a_trial_too_short_to_tell_is_made_again_later);
    tcase_add_loop_test(tests, tensor_cores_that_differ_are_never_used, A_BUCKET, FAULTS);
    tcase_add_loop_test(tests, the_kernels_agree_on_extreme_coordinates, 0, ZK_TENSOR_GROUPS);
    tcase_add_loop_test(tests, a_trial_takes_only_part_of_the_buckets, 0, 2);
    tcase_add_test(tests, a_trial_has_the_card_to_itself);
    tcase_add_loop_test(tests, a_failed_call_fails_the_card_and_leaves_nothing, 0, ZK_COUNT_OF(failures));
    tcase_add_test(tests, no_memory_for_the_kernels_puts_the_trial_off);
    tcase_add_test(tests, a_card_that_hangs_in_a_trial_is_given_up);
    suite_add_tcase(suite, tests);
    return suite;
}
