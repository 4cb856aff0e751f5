/* ZK_OP_POINT_SCALE and ZK_OP_POINT_NTT, for devices whose memory is the host's. */
#include <inttypes.h>

#include "tests/conformance/rig.h"

static void place(zk_operand *points, uint64_t index, zk_ref_point point)
{
    uint8_t *stored = zk_rig_vector(points, 0);
    zk_ref_pack(zk_rig_group, stored + index * zk_ref_point_bytes(zk_rig_group), &point, 1);
}

static void check_scale(uint64_t count, zk_point_pattern point_pattern, zk_scalar_pattern scalar_pattern,
                        bool in_place)
{
    zk_operand *points = zk_rig_operand("points", count * zk_ref_point_bytes(zk_rig_group), 1);
    zk_operand *scalars = zk_rig_operand("scalars", count * sizeof(zk_scalar), 1);
    zk_operand *out = in_place ? points : zk_rig_operand("out", points->bytes, 1);
    zk_ref_point *given = zk_rig_alloc(count, sizeof *given);
    zk_scalar *logs = zk_rig_alloc(count, sizeof *logs), *factors = zk_rig_vector(scalars, 0);
    zk_fill_points(zk_rig_group, given, logs, count, point_pattern);
    zk_ref_pack(zk_rig_group, zk_rig_vector(points, 0), given, count);
    zk_fill_scalars(factors, count, scalar_pattern);
    zk_rig_send();
    zk_point_scale_op op = {zk_rig_group, out->view, points->view, scalars->view, count};
    op.scalars.stride = UINT64_MAX; /* to be ignored */
    zk_rig_run(&(zk_op){ZK_OP_POINT_SCALE, .point_scale = op});
    for (uint64_t i = 0; i < count; i++)
        place(out, i, zk_ref_point_of(zk_rig_group, zk_ref_mul(logs[i], factors[i])));
    zk_rig_check("scaling %" PRIu64 " points (%s) by scalars (%s)", count,
                 zk_point_pattern_name(point_pattern), zk_scalar_pattern_name(scalar_pattern));
}

START_TEST(scaling_short_lengths)
{
    for (size_t i = 0; zk_rig_length(i) <= 65; i++)
        if (zk_rig_takes(i)) check_scale(zk_rig_length(i), ZK_POINTS_MIXED, ZK_SCALARS_UNIFORM, i % 2);
}
END_TEST

START_TEST(scaling_many_points)
{
    check_scale(zk_rig_scaled(zk_rig_pick(257, 513, 1025)), ZK_POINTS_MIXED, ZK_SCALARS_MIXED,
                zk_test_random_below(2));
}
END_TEST

START_TEST(scaling_every_pattern)
{
    for (zk_scalar_pattern pattern = 0; pattern < ZK_SCALAR_PATTERNS; pattern++)
        if (zk_rig_takes(pattern)) check_scale(19, ZK_POINTS_MIXED, pattern, pattern % 2);
    for (zk_point_pattern pattern = 0; pattern < ZK_POINT_PATTERNS; pattern++)
        if (zk_rig_takes(pattern)) check_scale(11, pattern, ZK_SCALARS_EQUAL, pattern % 2);
}
END_TEST

/* Pieces hold from 0 to `longest_piece` butterflies, or all of them if that is 0. */
static void run_in_pieces(zk_point_ntt_op op, uint64_t longest_piece)
{
    uint64_t butterflies = ((uint64_t)op.log_n << op.log_n) / 2;
    do {
        uint64_t left = butterflies - op.first;
        op.count = longest_piece ? zk_min(left, zk_test_random_below(longest_piece + 1)) : left;
        zk_rig_run(&(zk_op){ZK_OP_POINT_NTT, .point_ntt = op});
        op.first += op.count;
    } while (op.first < butterflies);
}

/* Transforming the points' logs gives the logs of the outputs. */
static void check_point_ntt(unsigned log_n, zk_order input_order, zk_point_pattern pattern,
                            uint64_t longest_piece)
{
    uint64_t n = UINT64_C(1) << log_n;
    zk_ref_point *natural = zk_rig_alloc(n, sizeof *natural);
    zk_scalar *logs = zk_rig_alloc(n, sizeof *logs);
    zk_fill_points(zk_rig_group, natural, logs, n, pattern);
    zk_operand *points = zk_rig_operand("points", n * zk_ref_point_bytes(zk_rig_group), 1);
    for (uint64_t i = 0; i < n; i++) place(points, zk_position_of(i, log_n, input_order), natural[i]);
    zk_scalar root = zk_ref_pow(zk_ref_root(n), zk_test_random() | 1);
    zk_rig_send();
    run_in_pieces((zk_point_ntt_op){zk_rig_group, points->view, log_n, root, input_order, 0, 0},
                  longest_piece);

    zk_ref_transform(logs, n, root);
    zk_order output_order = input_order == ZK_ORDER_NATURAL ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL;
    for (uint64_t i = 0; i < n; i++)
        place(points, zk_position_of(i, log_n, output_order), zk_ref_point_of(zk_rig_group, logs[i]));
    zk_rig_check("transforming 2^%u points (%s) from order %d in pieces of up to %" PRIu64, log_n,
                 zk_point_pattern_name(pattern), (int)input_order, longest_piece);
}

START_TEST(small_transforms)
{
    for (unsigned log_n = 0; log_n <= 5; log_n++) {
        if (!zk_rig_takes(log_n + _i)) continue;
        check_point_ntt(log_n, _i, ZK_POINTS_DISTINCT, 0);
        check_point_ntt(log_n, _i, ZK_POINTS_DISTINCT, 2 + 4 * log_n);
    }
}
END_TEST

START_TEST(transforming_every_pattern)
{
    for (zk_point_pattern pattern = 0; pattern < ZK_POINT_PATTERNS; pattern++)
        if (zk_rig_takes(pattern + _i)) check_point_ntt(zk_test_small() ? 3 : 5, _i, pattern, 40);
}
END_TEST

START_TEST(a_large_transform)
{
    unsigned log_n = zk_bit_length(zk_rig_scaled(zk_rig_pick(128, 256, 512)) / 2);
    check_point_ntt(log_n, _i, ZK_POINTS_MIXED, UINT64_C(2) << log_n);
}
END_TEST

void zk_add_point_tests(TCase *tcase, unsigned threads)
{
    if (!zk_rig_kind()->is_host) return;
    tcase_add_test(tcase, scaling_many_points);
    tcase_add_loop_test(tcase, a_large_transform, ZK_ORDER_NATURAL, ZK_ORDER_BIT_REVERSED + 1);
    if (threads > 1) return;
    tcase_add_test(tcase, scaling_short_lengths);
    tcase_add_test(tcase, scaling_every_pattern);
    tcase_add_loop_test(tcase, small_transforms, ZK_ORDER_NATURAL, ZK_ORDER_BIT_REVERSED + 1);
    tcase_add_loop_test(tcase, transforming_every_pattern, ZK_ORDER_NATURAL, ZK_ORDER_BIT_REVERSED + 1);
}
