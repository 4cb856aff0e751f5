/* ZK_OP_SPARSE. The outputs never start as zero, so every case also sees that the products are added. */
#include <inttypes.h>

#include "tests/conformance/rig.h"

#define SHORT_RUN 4

typedef struct {
    uint64_t vectors, rows, columns;
    uint64_t terms;         /* in the buffer */
    uint64_t first, spared; /* those before and after the operation's */
    uint64_t longest_run;   /* of terms for one element, unless that would leave too few elements */
    unsigned strays;        /* about one term in this many is out of bounds, or none if it is 0 */
    bool shuffled;          /* the elements come in no order */
    uint64_t piece;         /* the most terms in one operation, or all if it is 0 */
    zk_scalar_pattern factors, inputs;
    uint64_t more_inputs; /* than one */
} sparse_case;

/* Just past the bound, far past it, or where 32-bit arithmetic on bytes would wrap back into it. */
static uint32_t out_of_bounds(uint64_t bound)
{
    const uint64_t choices[] = {bound, bound + 1, UINT32_MAX, UINT32_C(1) << 31, UINT32_C(1) << 27};
    return (uint32_t)choices[zk_test_random_below(ZK_COUNT_OF(choices))];
}

static uint64_t *element_order(uint64_t elements, bool shuffled)
{
    uint64_t *order = zk_rig_alloc(elements, sizeof *order);
    for (uint64_t i = 0; i < elements; i++) {
        uint64_t place = shuffled ? zk_test_random_below(i + 1) : i;
        order[i] = order[place];
        order[place] = i;
    }
    return order;
}

static bool is_stray(const sparse_case *test)
{
    return test->strays && zk_test_random_below(test->strays) == 0;
}

/* Unless shuffled, each row's vectors come together, as A's and B's terms do in a key. Some runs are empty. A
 * stray column may be anywhere in a run, while a stray vector or row takes a whole one. */
static void fill_terms(zk_sparse_term *terms, const sparse_case *test)
{
    uint64_t elements = test->vectors * test->rows, *order = element_order(elements, test->shuffled);
    for (uint64_t i = 0, element = 0; i < test->terms; element++) {
        uint64_t run = element + 1 < elements ? zk_test_random_below(test->longest_run + 1) : test->terms;
        zk_sparse_term term = {0};
        if (elements > 0)
            term = (zk_sparse_term){.vector = order[element] % test->vectors,
                                    .row = order[element] / test->vectors};
        if (is_stray(test)) term.vector = out_of_bounds(test->vectors);
        if (is_stray(test)) term.row = out_of_bounds(test->rows);
        for (uint64_t end = zk_min(i + run, test->terms); i < end; i++) {
            zk_scalar factor;
            zk_fill_scalars(&factor, 1, test->factors);
            term.factor = factor;
            term.column = is_stray(test) ? out_of_bounds(test->columns) : zk_test_random_below(test->columns);
            terms[i] = term;
        }
    }
}

static void check_sparse(sparse_case test)
{
    const uint64_t batch = 1 + test.more_inputs;
    zk_operand *out = zk_rig_operand("out", test.rows * sizeof(zk_scalar), test.vectors * batch);
    zk_operand *in = zk_rig_operand("in", test.columns * sizeof(zk_scalar), batch);
    zk_operand *matrix = zk_rig_operand("terms", test.terms * sizeof(zk_sparse_term), 1);
    zk_sparse_term *terms = zk_rig_vector(matrix, 0);
    for (uint64_t vector = 0; vector < test.vectors * batch; vector++)
        zk_fill_scalars(zk_rig_vector(out, vector), test.rows, ZK_SCALARS_MIXED);
    for (uint64_t i = 0; i < batch; i++) zk_fill_scalars(zk_rig_vector(in, i), test.columns, test.inputs);
    fill_terms(terms, &test);
    zk_rig_send();

    uint64_t end = test.terms - test.spared;
    zk_sparse_op op = {zk_ref_field(), out->view,  in->view, matrix->view, test.vectors, test.rows,
                       test.columns,   test.first, 0,        batch};
    do {
        op.count = test.piece ? zk_min(end - op.first, 1 + zk_test_random_below(test.piece)) : end - op.first;
        zk_rig_run(&(zk_op){ZK_OP_SPARSE, .sparse = op});
        op.first += op.count;
    } while (op.first < end);

    for (const zk_sparse_term *term = terms + test.first; term < terms + end; term++) {
        if (term->vector >= test.vectors || term->row >= test.rows || term->column >= test.columns) continue;
        for (uint64_t i = 0; i < batch; i++) {
            const zk_scalar *inputs = zk_rig_vector(in, i);
            zk_scalar *sum = (zk_scalar *)zk_rig_vector(out, term->vector * batch + i) + term->row;
            *sum = zk_ref_add(*sum, zk_ref_mul(term->factor, inputs[term->column]));
        }
    }
    zk_rig_check("terms %" PRIu64 " to %" PRIu64 " (%s) in runs of up to %" PRIu64 ", on %" PRIu64
                 " vectors of %" PRIu64 " from %" PRIu64 " columns (%s), with strays %u",
                 test.first, end, zk_scalar_pattern_name(test.factors), test.longest_run, test.vectors,
                 test.rows, test.columns, zk_scalar_pattern_name(test.inputs), test.strays);
}

/* Two matrices with short rows. */
static sparse_case like_a_circuit(uint64_t terms)
{
    return (sparse_case){2, terms / 3 + 1, terms / 5 + 1, terms, .longest_run = SHORT_RUN};
}

START_TEST(every_number_of_terms)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(4097, 16385, 65537); i++) {
        sparse_case test = like_a_circuit(zk_rig_length(i));
        test.shuffled = i % 2;
        if (zk_rig_takes(i)) check_sparse(test);
    }
}
END_TEST

START_TEST(nothing_to_do)
{
    check_sparse((sparse_case){0});
    check_sparse((sparse_case){2, 5, 3, .terms = 0});
    check_sparse((sparse_case){2, 5, 3, .terms = 9, .first = 9, .longest_run = 1});
    check_sparse((sparse_case){0, 5, 3, .terms = 9});
    check_sparse((sparse_case){2, 0, 3, .terms = 9});
    check_sparse((sparse_case){2, 5, 0, .terms = 9, .longest_run = 1});
    check_sparse((sparse_case){2, 50, 3, .terms = 90, .longest_run = 2, .strays = 1});
}
END_TEST

/* Rows that cross every boundary between lanes, warps, blocks and threads. */
START_TEST(long_rows)
{
    uint64_t terms = zk_rig_pick(9001, 40003, 140003);
    check_sparse(
        (sparse_case){1, 1, 77, terms, .factors = ZK_SCALARS_STORED_HIGH, .inputs = ZK_SCALARS_STORED_HIGH});
    check_sparse((sparse_case){2, 3, 77, terms, .first = 3, .longest_run = terms / 2, .strays = 50});
    check_sparse((sparse_case){3, 99, 77, terms / 2, .longest_run = 300, .shuffled = true});
}
END_TEST

START_TEST(terms_out_of_bounds_are_skipped)
{
    static const unsigned strays[] = {2, 9, 200};
    for (size_t i = 0; i < ZK_COUNT_OF(strays); i++) {
        sparse_case test = like_a_circuit(2500);
        test.strays = strays[i];
        check_sparse(test);
    }
}
END_TEST

/* The ends fall inside runs, and terms start at every multiple of 4 bytes. */
START_TEST(only_the_terms_asked_for)
{
    for (uint64_t first = 1; first <= 9; first++)
        check_sparse((sparse_case){2, 20, 9, 150, first, .spared = first % 4, .longest_run = 12});
    check_sparse((sparse_case){2, 900, 9, 5000, .first = 2345, .spared = 77, .longest_run = 12});
}
END_TEST

START_TEST(pieces_add_up)
{
    check_sparse((sparse_case){2, 9, 9, 60, .longest_run = 9, .piece = 5});
    check_sparse((sparse_case){2, 50, 99, 6000, .longest_run = 200, .piece = 1500});
}
END_TEST

/* Each input's last warp is short, at every level of heads, and the last case takes two launches. */
START_TEST(a_batch_of_inputs)
{
    check_sparse(
        (sparse_case){2, 3, 7, 1101, .first = 2, .longest_run = 700, .strays = 50, .more_inputs = 2});
    check_sparse((sparse_case){2, 40, 9, 64, .longest_run = SHORT_RUN, .more_inputs = 8});
    check_sparse((sparse_case){1, 1, 2, 2, .more_inputs = 1030});
}
END_TEST

START_TEST(every_pair_of_patterns)
{
    for (zk_scalar_pattern factors = 0; factors < ZK_SCALAR_PATTERNS; factors++)
        for (zk_scalar_pattern inputs = 0; inputs < ZK_SCALAR_PATTERNS; inputs++)
            if (zk_rig_takes(factors + inputs))
                check_sparse(
                    (sparse_case){2, 6, 9, 70, .longest_run = 12, .factors = factors, .inputs = inputs});
}
END_TEST

void zk_add_sparse_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, every_number_of_terms);
    tcase_add_test(tcase, long_rows);
    tcase_add_test(tcase, terms_out_of_bounds_are_skipped);
    tcase_add_test(tcase, only_the_terms_asked_for);
    tcase_add_test(tcase, a_batch_of_inputs);
    if (threads > 1) return;
    tcase_add_test(tcase, nothing_to_do);
    tcase_add_test(tcase, pieces_add_up);
    tcase_add_test(tcase, every_pair_of_patterns);
}
