/* ZK_OP_VECTOR. Each test loops over the three kinds. */
#include <inttypes.h>

#include "tests/conformance/rig.h"

typedef enum { APART, OUT_IS_A, OUT_IS_B, A_IS_B, ALL_ONE, A_SHARED, B_SHARED, LAYOUTS } layout;

typedef struct {
    zk_vector_kind kind;
    uint64_t count, batch;
    layout layout;
    bool patterned; /* the vectors go through every pair of patterns, instead of being uniform */
} vector_case;

/* The pattern changes after every `period` vectors. */
static zk_operand *input(const char *name, const vector_case *test, uint64_t period, bool shared)
{
    uint64_t bytes = test->count * sizeof(zk_scalar);
    zk_operand *operand =
        shared ? zk_rig_shared_operand(name, bytes) : zk_rig_operand(name, bytes, test->batch);
    for (uint64_t vector = 0; vector < test->batch; vector++)
        zk_fill_scalars(zk_rig_vector(operand, vector), test->count,
                        test->patterned ? vector / period % ZK_SCALAR_PATTERNS : ZK_SCALARS_UNIFORM);
    return operand;
}

static void check_vector(vector_case test)
{
    static zk_scalar (*const reference[])(zk_scalar, zk_scalar) = {
        [ZK_VECTOR_ADD] = zk_ref_add, [ZK_VECTOR_SUB] = zk_ref_sub, [ZK_VECTOR_MUL] = zk_ref_mul};

    zk_operand *a = input("a", &test, ZK_SCALAR_PATTERNS, test.layout == A_SHARED), *b = a, *out = a;
    if (test.layout != A_IS_B && test.layout != ALL_ONE) b = input("b", &test, 1, test.layout == B_SHARED);
    if (test.layout == OUT_IS_B)
        out = b;
    else if (test.layout != OUT_IS_A && test.layout != ALL_ONE)
        out = zk_rig_operand("out", a->bytes, test.batch);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_VECTOR, .vector = {zk_ref_field(), test.kind, out->view, a->view, b->view,
                                                 test.count, test.batch}});
    for (uint64_t vector = 0; vector < test.batch; vector++) {
        const zk_scalar *left = zk_rig_vector(a, vector), *right = zk_rig_vector(b, vector);
        zk_scalar *expected = zk_rig_vector(out, vector);
        for (uint64_t i = 0; i < test.count; i++) expected[i] = reference[test.kind](left[i], right[i]);
    }
    zk_rig_check("%" PRIu64 " vectors of %" PRIu64 " in layout %d", test.batch, test.count, (int)test.layout);
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(4097, 16385, 16385); i++)
        if (zk_rig_takes(i + _i))
            check_vector((vector_case){.kind = _i, .count = zk_rig_length(i), .batch = 1});
}
END_TEST

START_TEST(every_layout)
{
    static const uint64_t shapes[][2] = {{5, 0}, {0, 2}, {1, 33}, {13, 3}, {2049, 3}, {8193, 2}};
    for (layout each = 0; each < LAYOUTS; each++)
        for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++)
            if (zk_rig_takes(each + i + _i))
                check_vector(
                    (vector_case){.kind = _i, .count = shapes[i][0], .batch = shapes[i][1], .layout = each});
}
END_TEST

START_TEST(every_pair_of_patterns)
{
    check_vector((vector_case){_i, 43, ZK_SCALAR_PATTERNS * ZK_SCALAR_PATTERNS, APART, .patterned = true});
}
END_TEST

void zk_add_vector_tests(TCase *tcase, unsigned threads)
{
    tcase_add_loop_test(tcase, every_length, ZK_VECTOR_ADD, ZK_VECTOR_MUL + 1);
    tcase_add_loop_test(tcase, every_layout, ZK_VECTOR_ADD, ZK_VECTOR_MUL + 1);
    if (threads == 1) tcase_add_loop_test(tcase, every_pair_of_patterns, ZK_VECTOR_ADD, ZK_VECTOR_MUL + 1);
}
