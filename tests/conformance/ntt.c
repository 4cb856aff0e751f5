/* ZK_OP_NTT, zk_ntt_forward and zk_ntt_inverse. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

/* What sets a transform apart from the plain one. */
enum { INPUT_SHIFT = 1, OUTPUT_SHIFT = 2, SCALE = 4, OTHER_ROOT = 8, EVERY_TWIST = 15 };

#define ORDER_PAIRS 4
#define PERIOD 5
#define SAMPLES 48

static zk_ntt_op transform_with(unsigned log_n, unsigned twists)
{
    zk_ntt_op op = zk_ntt_forward(zk_ref_field(), log_n);
    if (twists & INPUT_SHIFT) op.input_shift = zk_ref_random();
    if (twists & OUTPUT_SHIFT) op.output_shift = zk_ref_random();
    if (twists & SCALE) op.scale = zk_ref_random();
    if (twists & OTHER_ROOT) op.root = zk_ref_pow(op.root, zk_test_random() | 1);
    return op;
}

static void set_orders(zk_ntt_op *op, unsigned pair)
{
    op->input_order = pair & 1 ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    op->output_order = pair & 2 ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
}

/* values[i] *= first * ratio^i */
static void scale_by_powers(zk_scalar *values, uint64_t n, zk_scalar first, zk_scalar ratio)
{
    for (uint64_t i = 0; i < n; i++, first = zk_ref_mul(first, ratio))
        values[i] = zk_ref_mul(values[i], first);
}

/* Lays natural-order vectors out in an operand's image. */
static void place(zk_operand *data, const zk_scalar *vectors, const zk_ntt_op *op, zk_order order)
{
    uint64_t n = UINT64_C(1) << op->log_n;
    for (uint64_t vector = 0; vector < op->batch; vector++) {
        zk_scalar *stored = zk_rig_vector(data, vector);
        for (uint64_t i = 0; i < n; i++)
            stored[zk_position_of(i, op->log_n, order)] = vectors[vector * n + i];
    }
}

static void check_mapping(zk_ntt_op op, const zk_scalar *in, const zk_scalar *out, const char *label)
{
    zk_operand *data = zk_rig_operand("data", sizeof(zk_scalar) << op.log_n, op.batch);
    op.data = data->view;
    place(data, in, &op, op.input_order);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_NTT, .ntt = op});
    place(data, out, &op, op.output_order);
    zk_rig_check("%" PRIu64 " transforms of 2^%u from order %d to order %d (%s)", op.batch, op.log_n,
                 (int)op.input_order, (int)op.output_order, label);
}

typedef enum { FORWARD_ONLY, AND_BACK } directions;

/* Compares every output, for the first so many pairs of orders. */
static void check_orders(zk_ntt_op op, zk_scalar_pattern pattern, directions ways, unsigned pairs)
{
    uint64_t n = UINT64_C(1) << op.log_n;
    zk_scalar *in = zk_rig_alloc(op.batch * n, sizeof *in), *out = zk_rig_alloc(op.batch * n, sizeof *out);
    zk_fill_scalars(in, op.batch * n, pattern);
    memcpy(out, in, op.batch * n * sizeof *in);
    for (zk_scalar *vector = out; vector < out + op.batch * n; vector += n) {
        scale_by_powers(vector, n, zk_ref_scalar(1), op.input_shift);
        zk_ref_transform(vector, n, op.root);
        scale_by_powers(vector, n, op.scale, op.output_shift);
    }
    for (unsigned pair = 0; pair < pairs; pair++) {
        set_orders(&op, pair);
        check_mapping(op, in, out, zk_scalar_pattern_name(pattern));
        if (ways == AND_BACK) check_mapping(zk_ntt_inverse(&op), out, in, "inverse");
    }
}

static void check_ntt(zk_ntt_op op, zk_scalar_pattern pattern, directions ways)
{
    check_orders(op, pattern, ways, ORDER_PAIRS);
}

START_TEST(the_standard_roots)
{
    for (unsigned log_n = 0; log_n <= ZK_MAX_LOG_DOMAIN; log_n++) {
        zk_ntt_op op = zk_ntt_forward(zk_ref_field(), log_n);
        zk_scalar root = zk_ref_root(UINT64_C(1) << log_n), one = zk_ref_scalar(1);
        ck_assert_mem_eq(&op.root, &root, sizeof root);
        ck_assert_mem_eq(&op.scale, &one, sizeof one);
        ck_assert_mem_eq(&op.input_shift, &one, sizeof one);
        ck_assert_mem_eq(&op.output_shift, &one, sizeof one);
        ck_assert(op.batch == 1 && op.input_order == ZK_ORDER_NATURAL &&
                  op.output_order == ZK_ORDER_BIT_REVERSED);
    }
}
END_TEST

START_TEST(every_size)
{
    bool plain = zk_rig_takes(_i);
    if (plain) check_ntt(transform_with(_i, 0), ZK_SCALARS_UNIFORM, AND_BACK);
    check_ntt(transform_with(_i, EVERY_TWIST), ZK_SCALARS_UNIFORM, plain ? AND_BACK : FORWARD_ONLY);
}
END_TEST

START_TEST(every_mix_of_shifts_scale_and_root)
{
    static const unsigned log_sizes[] = {0, 1, 3, 4, 6, 7, 9};
    for (size_t i = 0; i < ZK_COUNT_OF(log_sizes); i++)
        if (zk_rig_takes(i + _i)) check_ntt(transform_with(log_sizes[i], _i), ZK_SCALARS_UNIFORM, AND_BACK);
    if (!zk_test_small() && zk_rig_takes(_i))
        check_ntt(transform_with(12, _i), ZK_SCALARS_UNIFORM, FORWARD_ONLY);
}
END_TEST

START_TEST(shifts_and_scales_of_zero_and_minus_one)
{
    const zk_scalar values[] = {zk_ref_scalar(0), zk_ref_negate(zk_ref_scalar(1))};
    for (size_t i = 0; i < ZK_COUNT_OF(values); i++) {
        for (unsigned log_n = 0; log_n <= 8; log_n += 4) {
            zk_ntt_op op = transform_with(log_n, 0);
            zk_scalar *parameters[] = {&op.input_shift, &op.output_shift, &op.scale};
            *parameters[_i] = values[i];
            check_ntt(op, ZK_SCALARS_UNIFORM, FORWARD_ONLY);
        }
    }
}
END_TEST

START_TEST(every_pattern)
{
    check_ntt(transform_with(5, 0), _i, AND_BACK);
    if (zk_rig_takes(_i)) check_ntt(transform_with(zk_rig_pick(8, 11, 11), 0), _i, AND_BACK);
}
END_TEST

START_TEST(batches)
{
    static const unsigned shapes[][2] = {{4, 0}, {0, 5}, {1, 9}, {2, 17}, {5, 11}, {8, 7}, {11, 3}, {12, 2}};
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++) {
        zk_ntt_op op = transform_with(shapes[i][0], i % 2 ? EVERY_TWIST : 0);
        op.batch = shapes[i][1];
        if (zk_rig_takes(i)) check_ntt(op, ZK_SCALARS_UNIFORM, FORWARD_ONLY);
    }
}
END_TEST

/* A stream may keep twiddles. Each of these differs from the one before in one thing, and there are more of
 * them than it keeps. Between them come a wipe, and a batch whose scratch reaches into theirs. */
START_TEST(one_stream_takes_many_transforms)
{
    zk_error err;
    zk_op wide = {ZK_OP_NTT, .ntt = transform_with(10, 0)};
    wide.ntt.output_order = ZK_ORDER_NATURAL;
    wide.ntt.batch = 4;
    const uint64_t bytes = zk_op_scratch(zk_rig->device, &wide);
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_rig->device, 2 * bytes, &err));
    zk_rig_use_stream(stream);

    zk_ntt_op op = transform_with(3, 0);
    zk_scalar *const parameters[] = {&op.scale, &op.input_shift, &op.output_shift, &op.root};
    for (unsigned i = 0; i < ZK_MAX_KEPT_TWIDDLES / 2; i++) {
        zk_scalar *changed = parameters[i % ZK_COUNT_OF(parameters)];
        *changed = changed == &op.root ? zk_ref_pow(op.root, 3) : zk_ref_random();
        check_ntt(op, ZK_SCALARS_UNIFORM, FORWARD_ONLY);
    }
    check_ntt(op, ZK_SCALARS_UNIFORM, FORWARD_ONLY);
    zk_rig_run(&(zk_op){ZK_OP_ZERO, .zero = {zk_stream_scratch(stream), 2 * bytes, 1}});
    check_ntt(op, ZK_SCALARS_UNIFORM, FORWARD_ONLY);

    /* Of two sets of twiddles, the second is now where the larger batch has its copy. */
    for (unsigned round = 0; round < 3; round++) {
        wide.ntt.batch = round == 2 ? 9 : 1;
        wide.ntt.scale = zk_ref_scalar(round > 0 ? 2 : 1);
        check_orders(wide.ntt, ZK_SCALARS_UNIFORM, FORWARD_ONLY, 1);
    }
    zk_rig_use_stream(NULL);
    zk_stream_free(stream);
}
END_TEST

/* Output k for an input that repeats `cycle`: each place in the cycle contributes a geometric series. */
static zk_scalar periodic_output(const zk_ntt_op *op, const zk_scalar cycle[PERIOD], uint64_t k)
{
    uint64_t n = UINT64_C(1) << op->log_n;
    zk_scalar one = zk_ref_scalar(1), x = zk_ref_mul(op->input_shift, zk_ref_pow(op->root, k));
    zk_scalar ratio = zk_ref_pow(x, PERIOD), sum = {{0}};
    bool constant = memcmp(&ratio, &one, sizeof one) == 0;
    zk_scalar over = constant ? one : zk_ref_invert(zk_ref_sub(ratio, one));
    for (uint64_t i = 0; i < PERIOD; i++) {
        uint64_t terms = zk_div_ceil(n - i, PERIOD);
        zk_scalar series =
            constant ? zk_ref_scalar(terms) : zk_ref_mul(zk_ref_sub(zk_ref_pow(ratio, terms), one), over);
        sum = zk_ref_add(sum, zk_ref_mul(zk_ref_mul(cycle[i], zk_ref_pow(x, i)), series));
    }
    return zk_ref_mul(sum, zk_ref_mul(op->scale, zk_ref_pow(op->output_shift, k)));
}

static void place_periodic(zk_operand *data, const zk_ntt_op *op, const zk_scalar cycle[PERIOD])
{
    zk_scalar *stored = zk_rig_vector(data, 0);
    for (uint64_t i = 0; i < UINT64_C(1) << op->log_n; i++)
        stored[i] = cycle[zk_position_of(i, op->log_n, op->input_order) % PERIOD];
}

/* Too large to transform in the reference: compares some outputs, and then all that the inverse gives. */
static void check_large_ntt(unsigned log_n, unsigned twists, unsigned order_pair)
{
    uint64_t n = UINT64_C(1) << log_n;
    zk_ntt_op op = transform_with(log_n, twists);
    set_orders(&op, order_pair);
    zk_scalar cycle[PERIOD];
    zk_fill_scalars(cycle, PERIOD, ZK_SCALARS_UNIFORM);
    zk_operand *data = zk_rig_operand("data", n * sizeof(zk_scalar), 1);
    op.data = data->view;
    place_periodic(data, &op, cycle);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_NTT, .ntt = op});

    zk_rig_receive(data);
    const zk_scalar *found = zk_rig_vector(data, 0);
    const uint64_t edges[] = {0, 1, n / 2, n - 1};
    for (size_t i = 0; i < SAMPLES; i++) {
        uint64_t k = i < ZK_COUNT_OF(edges) ? edges[i] : zk_test_random_below(n);
        zk_scalar expected = periodic_output(&op, cycle, k);
        ck_assert_msg(memcmp(&found[zk_position_of(k, log_n, op.output_order)], &expected, sizeof expected) ==
                          0,
                      "output %" PRIu64 " of 2^%u is wrong, with twists %u, from order %d to order %d", k,
                      log_n, twists, (int)op.input_order, (int)op.output_order);
    }
    zk_rig_run(&(zk_op){ZK_OP_NTT, .ntt = zk_ntt_inverse(&op)});
    place_periodic(data, &op, cycle);
    zk_rig_check("2^%u there and back, with twists %u and order pair %u", log_n, twists, order_pair);
}

START_TEST(large_sizes_in_every_order)
{
    for (unsigned log_n = 14; log_n <= zk_rig_pick(14, 16, 17); log_n++)
        if (zk_rig_takes(log_n + _i)) check_large_ntt(log_n, (log_n + _i) % 2 ? EVERY_TWIST : 0, _i);
}
END_TEST

START_TEST(the_largest_sizes)
{
    enum { NATURAL_TO_NATURAL = 0, REVERSED_TO_NATURAL = 1, NATURAL_TO_REVERSED = 2 };
    if (zk_rig->kind->size == ZK_TEST_SMALL) {
        /* A GPU's passes are at their highest from 2^17, and it takes a third from 2^19. */
        const unsigned on_gpu = zk_rig_group == ZK_RIG_MAIN_GROUP ? 19 : 17;
        check_large_ntt(zk_rig->kind->is_host ? 16 : on_gpu, EVERY_TWIST, NATURAL_TO_REVERSED);
        return;
    }
    check_large_ntt(18, 0, REVERSED_TO_NATURAL);
    check_large_ntt(19, EVERY_TWIST, NATURAL_TO_NATURAL);
    if (zk_rig->kind->size == ZK_TEST_MEDIUM || zk_rig_group != ZK_RIG_MAIN_GROUP) return;
    check_large_ntt(22, 0, NATURAL_TO_REVERSED);
    check_large_ntt(23, EVERY_TWIST, NATURAL_TO_REVERSED);
}
END_TEST

void zk_add_ntt_tests(TCase *tcase, unsigned threads)
{
    tcase_add_loop_test(tcase, every_size, threads == 1 ? 0 : 10, zk_test_small() ? 12 : 14);
    tcase_add_test(tcase, batches);
    tcase_add_loop_test(tcase, large_sizes_in_every_order, 0, zk_test_small() ? 1 : ORDER_PAIRS);
    if (threads == 2) tcase_add_test(tcase, the_largest_sizes);
    if (threads > 1) return;
    tcase_add_test(tcase, the_standard_roots);
    tcase_add_test(tcase, one_stream_takes_many_transforms);
    tcase_add_loop_test(tcase, every_mix_of_shifts_scale_and_root, 1, EVERY_TWIST);
    tcase_add_loop_test(tcase, shifts_and_scales_of_zero_and_minus_one, 0, 3);
    tcase_add_loop_test(tcase, every_pattern, 0, ZK_SCALAR_PATTERNS);
}
