/* ZK_OP_DIVIDE. Each test runs without a quotient and with one. */
#include <inttypes.h>

#include "tests/conformance/rig.h"

typedef struct {
    bool with_quotient;
    uint64_t count, batch;
    bool shared_polynomial, shared_point;
    zk_scalar_pattern coefficients, points;
} divide_case;

static zk_operand *input(const char *name, uint64_t count, uint64_t batch, bool shared,
                         zk_scalar_pattern pattern)
{
    uint64_t bytes = count * sizeof(zk_scalar);
    zk_operand *operand = shared ? zk_rig_shared_operand(name, bytes) : zk_rig_operand(name, bytes, batch);
    for (uint64_t vector = 0; vector < batch; vector++)
        zk_fill_scalars(zk_rig_vector(operand, vector), count, pattern);
    return operand;
}

/* Horner's rule: its partial values are the quotient's coefficients. */
static zk_scalar divide(zk_scalar *quotient, const zk_scalar *polynomial, uint64_t count, zk_scalar point)
{
    zk_scalar value = {{0}};
    for (uint64_t i = count; i-- > 0;) {
        value = zk_ref_add(zk_ref_mul(value, point), polynomial[i]);
        if (quotient && i > 0) quotient[i - 1] = value;
    }
    return value;
}

static void check_divide(divide_case test)
{
    zk_operand *polynomial =
        input("polynomial", test.count, test.batch, test.shared_polynomial, test.coefficients);
    zk_operand *point = input("point", 1, test.batch, test.shared_point, test.points);
    zk_operand *remainder = zk_rig_operand("remainder", sizeof(zk_scalar), test.batch), *quotient = NULL;
    zk_divide_op op = {zk_ref_field(), {0},        remainder->view, polynomial->view,
                       point->view,    test.count, test.batch};
    if (test.with_quotient) {
        quotient = zk_rig_operand("quotient", (zk_max(test.count, 1) - 1) * sizeof(zk_scalar), test.batch);
        op.quotient = quotient->view;
    }
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_DIVIDE, .divide = op});
    for (uint64_t vector = 0; vector < test.batch; vector++) {
        zk_scalar *value = zk_rig_vector(remainder, vector), *at = zk_rig_vector(point, vector);
        *value = divide(quotient ? zk_rig_vector(quotient, vector) : NULL, zk_rig_vector(polynomial, vector),
                        test.count, *at);
    }
    zk_rig_check("dividing %" PRIu64 " polynomials of %" PRIu64 " coefficients (%s) at points (%s)",
                 test.batch, test.count, zk_scalar_pattern_name(test.coefficients),
                 zk_scalar_pattern_name(test.points));
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(8193, 16385, 65537); i++)
        if (zk_rig_takes(i + _i))
            check_divide((divide_case){.with_quotient = _i, .count = zk_rig_length(i), .batch = 1});
}
END_TEST

START_TEST(batches)
{
    static const uint64_t shapes[][2] = {{5, 0}, {0, 2}, {1, 33}, {2, 9}, {77, 8}, {4097, 3}};
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++)
        for (unsigned shared = 0; shared < 4; shared++)
            if (zk_rig_takes(i + shared))
                check_divide((divide_case){.with_quotient = _i,
                                           .count = shapes[i][0],
                                           .batch = shapes[i][1],
                                           .shared_polynomial = shared & 1,
                                           .shared_point = shared & 2});
}
END_TEST

START_TEST(every_pair_of_patterns)
{
    for (zk_scalar_pattern coefficients = 0; coefficients < ZK_SCALAR_PATTERNS; coefficients++)
        for (zk_scalar_pattern points = 0; points < ZK_SCALAR_PATTERNS; points++)
            if (zk_rig_takes(coefficients + points + _i))
                check_divide((divide_case){_i, 150, 2, .coefficients = coefficients, .points = points});
}
END_TEST

void zk_add_divide_tests(TCase *tcase, unsigned threads)
{
    tcase_add_loop_test(tcase, every_length, 0, 2);
    tcase_add_loop_test(tcase, batches, 0, 2);
    if (threads == 1) tcase_add_loop_test(tcase, every_pair_of_patterns, 0, 2);
}
