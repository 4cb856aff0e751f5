/* When transforms make their twiddles, what they read and write, and their modelled times. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/algebra/scalar.h"
#include "cuda/kernels/ntt_parameters.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/timeline.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define LINE_BYTES 128
#define EXTREMES 4096
#define TOLERANCE 0.2

static zk_error err;

typedef zk_op transform_fn(unsigned log_n, uint64_t batch);

static zk_op over_field(zk_field_id field, unsigned log_n, uint64_t batch)
{
    zk_op op = {ZK_OP_NTT, .ntt = zk_ntt_forward(field, log_n)};
    op.ntt.batch = batch;
    op.ntt.data = zk_card_memory(batch * sizeof(zk_scalar) << log_n);
    op.ntt.data.stride = sizeof(zk_scalar) << log_n;
    return op;
}

static zk_op bn254(unsigned log_n, uint64_t batch)
{
    return over_field(ZK_FIELD_BN254_FR, log_n, batch);
}

static zk_op bls381(unsigned log_n, uint64_t batch)
{
    return over_field(ZK_FIELD_BLS381_FR, log_n, batch);
}

static zk_op goldilocks(unsigned log_n, uint64_t batch)
{
    zk_view data = zk_card_memory(batch * sizeof(uint64_t) << log_n);
    data.stride = sizeof(uint64_t) << log_n;
    return (zk_op){ZK_OP_GL_NTT, .gl_ntt = {data, data, log_n, batch, false, 1, 1, ZK_ORDER_BIT_REVERSED}};
}

static zk_stream *stream_for(const zk_op *op, uint64_t more_bytes)
{
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_card(), zk_op_scratch(zk_card(), op) + more_bytes, &err));
    return stream;
}

/* The counters are then for this operation alone. */
static void run(zk_stream *stream, const zk_op *op)
{
    zk_card_reset_counters();
    ZK_ASSERT_OK(zk_stream_enqueue(stream, op, 1, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

static bool makes_twiddles(zk_stream *stream, const zk_op *op)
{
    run(stream, op);
    return zk_card_counter("launches", "zk_make_*") > 0;
}

static void open_card(void)
{
    zk_card_open(zk_h100.architecture, zk_h100.multiprocessors);
}

START_TEST(a_repeated_transform_only_multiplies_its_data)
{
    const zk_op op = (_i ? goldilocks : bn254)(12, 1);
    zk_stream *stream = stream_for(&op, 0);
    ck_assert(makes_twiddles(stream, &op));
    const double first = zk_card_counter("multiplies", NULL);
    ck_assert(!makes_twiddles(stream, &op));
    printf("%s NTT of 2^12: %.0f wide multiplies at first, then %.0f\n", _i ? "Goldilocks" : "BN254", first,
           zk_card_counter("multiplies", NULL));
    ck_assert_double_le(zk_card_counter("multiplies", NULL), _i ? 0.14e6 : 2.3e6);
    ck_assert_double_eq(zk_card_counter("allocations", NULL), 0);
    zk_stream_free(stream);
}

static zk_op with_scale(zk_op op, uint64_t scale)
{
    op.ntt.scale = (zk_scalar){{scale}};
    return op;
}

START_TEST(twiddles_stay_until_their_room_is_needed)
{
    const zk_op op = bn254(4, 1), first = with_scale(op, 1), second = with_scale(op, 2),
                third = with_scale(op, 3);
    const uint64_t bytes = zk_op_twiddle_bytes(zk_card(), &op), below = 256;
    zk_stream *stream = stream_for(&op, below + bytes);
    ck_assert(makes_twiddles(stream, &first) && makes_twiddles(stream, &second));
    zk_op wipe = {ZK_OP_ZERO, .zero = {zk_stream_scratch(stream), below, 1}};
    run(stream, &wipe);
    ck_assert(!makes_twiddles(stream, &first) && !makes_twiddles(stream, &second));
    const zk_op elsewhere = with_scale(bn254(4, 3), 1);
    ck_assert(!makes_twiddles(stream, &elsewhere));

    /* Stale ones go too, or else they would keep the rest in the way of other work for ever. */
    wipe.zero.bytes++;
    run(stream, &wipe);
    ck_assert(makes_twiddles(stream, &second));
    run(stream, &wipe);
    ck_assert(!makes_twiddles(stream, &second));

    ck_assert(makes_twiddles(stream, &first) && makes_twiddles(stream, &third));
    ck_assert(makes_twiddles(stream, &second) && !makes_twiddles(stream, &third));
    zk_stream_free(stream);
}

static const zk_modulus *extreme_field;

/* Half of the vectors have only zeros at even places, which leaves the last layer the least to subtract from.
 */
static bool is_gap(uint64_t index)
{
    return index % 2 == 0 && index >= EXTREMES / 2;
}

/* Near 0 or near p, as it is stored: most are so near that their top limb is the same. */
static zk_scalar extreme(uint64_t index)
{
    if (is_gap(index)) return (zk_scalar){{0}};
    const zk_scalar random = zk_card_dense(index);
    const zk_scalar small = {{random.word[0], [3] = random.word[3] % 4 ? 0 : random.word[0] >> 16}};
    return random.word[1] % 2 ? small : zk_scalar_sub((zk_scalar){{0}}, small, extreme_field);
}

/* The same, plus a multiple of p up to the lift. */
static zk_scalar unreduced(uint64_t index)
{
    zk_scalar value = extreme(index);
    const uint64_t times =
        is_gap(index) ? 0 : zk_card_dense(index).word[2] % (ZK_NTT_LIFT(extreme_field->bits) + 1);
    unsigned __int128 carry = 0;
    for (size_t i = 0; i < ZK_SCALAR_WORDS; i++, carry >>= 64) {
        carry += (unsigned __int128)times * extreme_field->p[i] + value.word[i];
        value.word[i] = (uint64_t)carry;
    }
    return value;
}

/* A pass may be left anything below (lift + 1) p by the one before, but products near that bound are too rare
 * for other tests to meet. So a lone pass is given them. */
START_TEST(a_pass_takes_values_up_to_its_bound)
{
    const unsigned log_n = _i / 2;
    const zk_op op = (_i % 2 ? bls381 : bn254)(log_n, EXTREMES >> log_n);
    extreme_field = zk_field_of(op.ntt.field);
    const uint64_t bytes = EXTREMES * sizeof(zk_scalar);
    zk_buffer *results;
    ZK_ASSERT_OK(zk_buffer_new_host(&results, zk_card(), 2 * bytes, &err));
    for (unsigned turn = 0; turn < 2; turn++) {
        zk_card_fill_scalars(op.ntt.data, EXTREMES, turn ? unreduced : extreme);
        zk_card_run((zk_op[]){op, {ZK_OP_COPY, .copy = {{results, turn * bytes, 0}, op.ntt.data, bytes, 1}}},
                    2);
    }
    const char *both = zk_buffer_host(results);
    ck_assert(memcmp(both, both + bytes, bytes) == 0);
    zk_buffer_free(results);
}

/* Each pair of orders has its turn. 2^14 takes passes of 2^6 and 2^8 rows, and a row of the second's tile is
 * half a line, unless its lines are contiguous. */
START_TEST(a_pass_reads_and_writes_its_data_once)
{
    zk_op op = bn254(14, 1);
    op.ntt.input_order = _i / 2;
    op.ntt.output_order = _i % 2;
    const double bytes = (double)op.ntt.data.stride;
    zk_stream *stream = stream_for(&op, 0);
    __typeof__(zk_gpusim_watch) *watch = zk_card_entry("zk_gpusim_watch");
    watch(zk_gpu_view_of(op.ntt.data).address, op.ntt.data.stride);
    run(stream, &op);
    ck_assert_double_eq(zk_card_counter("launches", "zk_ntt_pass_*"), 2);
    ck_assert_double_eq(zk_card_counter("bytes_written", "zk_ntt_pass_*"), 2 * bytes);
    /* A half line counts as a whole. Between two passes for the same order, the data is in scratch, where it
     * is not watched. */
    static const double sweeps[] = {3, 4, 6, 2};
    ck_assert_double_eq(zk_card_counter("watched_lines", NULL) * LINE_BYTES, sweeps[_i] * bytes);
    zk_stream_free(stream);
}

typedef struct {
    const char *name;
    transform_fn *make;
    unsigned log_n, batch;
    double h100_ms;
} transform;

/* The times are those of the programs from which the kernels were taken, by events on an H100, with the
 * tables made beforehand. */
static const transform measured[] = {
    /* clang-format off */
    {"BN254", bn254, 16, 1, 0.024},
    {"BN254", bn254, 20, 1, 0.179},
    {"BN254", bn254, 22, 1, 0.686},
    {"BN254", bn254, 24, 1, 2.81},
    {"Goldilocks", goldilocks, 20, 1, 0.023},
    {"Goldilocks", goldilocks, 22, 1, 0.073},
    {"Goldilocks", goldilocks, 24, 1, 0.317},
    {"Goldilocks", goldilocks, 26, 1, 1.25},
    {"Goldilocks", goldilocks, 20, 64, 64 * 0.0135},
    /* clang-format on */
};

/* These have never been timed. The figures are the model's own, as docs/performance.md gives them. */
static const transform stated[] = {{"BLS12-381", bls381, 20, 1, 0.198}, {"BLS12-381", bls381, 24, 1, 3.30}};

static const transform *row_at(size_t index)
{
    return index < ZK_COUNT_OF(measured) ? &measured[index] : &stated[index - ZK_COUNT_OF(measured)];
}

static double modelled_ms(const transform *row, const zk_card_model *card)
{
    setenv("GPUSIM_MEMORY", "80G", true); /* none of it is written */
    zk_card_open(card->architecture, card->multiprocessors);
    const zk_op op = row->make(row->log_n, row->batch);
    zk_stream *stream = stream_for(&op, 0);
    zk_timeline_start(card);
    run(stream, &op);
    const double began = zk_timeline_now(), first_ms = 1e3 * zk_timeline_kernels_end();
    run(stream, &op);
    const double ms = 1e3 * (zk_timeline_kernels_end() - began);
    printf("%s NTT, %u of 2^%u: %.3g ms (%.3g at first, %.3g to the host's waking), modelled for an %s\n",
           row->name, row->batch, row->log_n, ms, first_ms, 1e3 * (zk_timeline_now() - began), card->name);
    fflush(stdout);
    return ms;
}

START_TEST(the_model_is_near_its_figure)
{
    ck_assert_double_eq_tol(modelled_ms(row_at(_i), &zk_h100) / row_at(_i)->h100_ms, 1, TOLERANCE);
}

/* With a third of the bandwidth, a transform takes little longer than on an H100, or than three copies. */
START_TEST(a_consumer_card_is_bound_only_by_three_passes_over_memory)
{
    const transform *row = row_at(_i);
    const double ms = modelled_ms(row, &zk_rtx_4090);
    const double element_bytes = row->make == goldilocks ? sizeof(uint64_t) : sizeof(zk_scalar);
    const double copy_ms = 2e3 * row->batch * element_bytes * exp2(row->log_n) / zk_rtx_4090.memory_bandwidth;
    ck_assert_double_le(ms, 1.05 * fmax(row->h100_ms, 3 * copy_ms));
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("transforms");
    TCase *counted = tcase_create("counted"), *modelled = tcase_create("modelled");
    tcase_set_timeout(counted, 300);
    tcase_add_checked_fixture(counted, open_card, zk_card_close);
    tcase_add_loop_test(counted, a_repeated_transform_only_multiplies_its_data, 0, 2);
    tcase_add_test(counted, twiddles_stay_until_their_room_is_needed);
    tcase_add_loop_test(counted, a_pass_reads_and_writes_its_data_once, 0, 4);
    tcase_add_loop_test(counted, a_pass_takes_values_up_to_its_bound, 2 * 3, 2 * 10);
    suite_add_tcase(suite, counted);
    const int rows = ZK_COUNT_OF(measured) + ZK_COUNT_OF(stated);
    tcase_set_timeout(modelled, 300);
    tcase_add_loop_test(modelled, the_model_is_near_its_figure, 0, rows);
    tcase_add_loop_test(modelled, a_consumer_card_is_bound_only_by_three_passes_over_memory, 0, rows);
    suite_add_tcase(suite, modelled);
    return suite;
}
