/* ZK_OP_WIDEN, ZK_OP_INVERT and ZK_OP_SCAN. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

static void check_widen(uint64_t count, unsigned width, bool in_place)
{
    zk_operand *integers = zk_rig_operand("integers", count * width, 1);
    zk_operand *out = in_place ? integers : zk_rig_operand("out", count * sizeof(zk_scalar), 1);
    uint8_t *bytes = zk_rig_vector(integers, 0);
    for (uint64_t i = 0; i < count; i++)
        if (zk_test_random_below(4) == 0)
            memset(bytes + i * width, zk_test_random_below(2) ? 0xff : 0, width);
    if (count > 0 && width == sizeof(zk_scalar)) {
        zk_scalar modulus = zk_ref_negate((zk_scalar){{1}});
        modulus.word[0]++;
        memcpy(bytes, &modulus, width);
    }
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_WIDEN, .widen = {zk_ref_field(), out->view, integers->view, width, count}});
    zk_scalar *elements = zk_rig_vector(out, 0);
    for (uint64_t i = 0; i < count; i++) elements[i] = zk_ref_from_bytes(bytes + i * width, width);
    zk_rig_check("widening %" PRIu64 " integers of %u bytes", count, width);
}

static bool is_zero(zk_scalar a)
{
    return memcmp(&a, &(zk_scalar){{0}}, sizeof a) == 0;
}

/* One inversion serves all, as the reference's is slow. */
static void invert_all(zk_scalar *out, const zk_scalar *in, uint64_t count)
{
    zk_scalar product = zk_ref_scalar(1);
    for (uint64_t i = 0; i < count; i++) {
        out[i] = is_zero(in[i]) ? in[i] : product;
        if (!is_zero(in[i])) product = zk_ref_mul(product, in[i]);
    }
    product = zk_ref_invert(product);
    for (uint64_t i = count; i-- > 0;) {
        out[i] = zk_ref_mul(out[i], product);
        if (!is_zero(in[i])) product = zk_ref_mul(product, in[i]);
    }
}

static void check_invert(uint64_t count, zk_scalar_pattern pattern)
{
    zk_operand *in = zk_rig_scalars("in", count, pattern), *out = zk_rig_operand("out", in->bytes, 1);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_INVERT, .invert = {zk_ref_field(), out->view, in->view, count}});
    invert_all(zk_rig_vector(out, 0), zk_rig_vector(in, 0), count);
    zk_rig_check("inverting %" PRIu64 " elements (%s)", count, zk_scalar_pattern_name(pattern));
}

static void check_scan(uint64_t count, zk_scalar_pattern pattern, bool is_product)
{
    zk_operand *in = zk_rig_scalars("in", count, pattern);
    zk_operand *out = zk_rig_operand("out", in->bytes + sizeof(zk_scalar), 1);
    const zk_scan_op op = {zk_ref_field(), out->view, in->view, count, is_product, zk_ref_random()};
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_SCAN, .scan = op});
    zk_scalar *terms = zk_rig_vector(in, 0), *prefixes = zk_rig_vector(out, 0);
    prefixes[0] = op.start;
    for (uint64_t i = 0; i < count; i++)
        prefixes[i + 1] = (is_product ? zk_ref_mul : zk_ref_add)(prefixes[i], terms[i]);
    zk_rig_check("prefix %s of %" PRIu64 " elements (%s)", is_product ? "products" : "sums", count,
                 zk_scalar_pattern_name(pattern));
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(4097, 16385, 40003); i++) {
        if (!zk_rig_takes(i)) continue;
        const uint64_t count = zk_rig_length(i);
        check_widen(count, 1U << i % 6, false);
        check_invert(count, i % 3 ? ZK_SCALARS_UNIFORM : ZK_SCALARS_WITNESS);
        check_scan(count, ZK_SCALARS_UNIFORM, true);
        check_scan(count, ZK_SCALARS_UNIFORM, false);
    }
}
END_TEST

START_TEST(every_width)
{
    for (unsigned width = 1; width <= sizeof(zk_scalar); width *= 2) check_widen(301, width, false);
    check_widen(301, sizeof(zk_scalar), true);
}
END_TEST

START_TEST(every_pattern)
{
    for (zk_scalar_pattern pattern = 0; pattern < ZK_SCALAR_PATTERNS; pattern++) {
        if (!zk_rig_takes(pattern)) continue;
        check_invert(150, pattern);
        check_scan(150, pattern, true);
        check_scan(150, pattern, false);
    }
}
END_TEST

void zk_add_column_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, every_length);
    if (threads > 1) return;
    tcase_add_test(tcase, every_width);
    tcase_add_test(tcase, every_pattern);
}
