/* The work of full-size jobs, and how much of it a wide card would spend waiting for a few threads. These
 * figures are computed by model.c. Each job is first run at a small size, to hold the model to the simulator.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "proofs/groth16/layout.h"
#include "proofs/groth16/zkey.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/model.h"
#include "tests/support/test.h"

#define TERMS_A_ROW 4

/* A job makes its inputs only if its kernels are to run. It starts the counts when it has. */
typedef void job_fn(unsigned log_n, bool runs);

static void start_counting(bool runs)
{
    zk_card_reset_counters();
    zk_model_start(runs);
    zk_model_expect(0, 1);
    zk_model_expect_bits(0);
}

/* Of 2^13 terms at full size, in a batch of 1,024. */
static void attempts(unsigned log_n, bool runs)
{
    const uint64_t terms = UINT64_C(1) << log_n, batch = runs ? 4 : 1024;
    zk_bases *table = zk_card_bases((zk_bases_shape){ZK_GROUP_BLS377_G1, terms, true});
    zk_view seeds = zk_card_memory(batch * ZK_SEED_BYTES), out = zk_card_memory(batch * ZK_MAX_POINT_BYTES),
            polynomials = zk_card_memory(batch * terms * sizeof(zk_scalar));
    seeds.stride = ZK_SEED_BYTES, out.stride = ZK_MAX_POINT_BYTES,
    polynomials.stride = terms * sizeof(zk_scalar);
    if (runs) {
        zk_card_fill_bases(table, NULL);
        zk_card_fill_scalars(seeds, batch, zk_card_dense);
    }
    const zk_msm_op msm = {polynomials, .batch = batch, .range_count = 1,
                           .ranges = {{table, 0, 0, terms, out}}};
    start_counting(runs);
    zk_card_run((zk_op[]){{ZK_OP_HASH, .hash = {ZK_FIELD_BLS377_FR, polynomials, seeds, terms, batch}},
                          {ZK_OP_MSM, .msm = msm}},
                2);
}

static void one_sum(zk_group_id group, unsigned log_n, bool runs)
{
    const uint64_t count = UINT64_C(1) << log_n;
    zk_bases *bases = zk_card_bases((zk_bases_shape){group, count, false});
    const zk_view scalars = zk_card_memory(count * sizeof(zk_scalar)),
                  out = zk_card_memory(ZK_MAX_POINT_BYTES);
    const zk_hash_op draw = {zk_group_of(group)->scalar_field, scalars, zk_card_memory(ZK_SEED_BYTES), count,
                             1};
    if (runs) {
        zk_card_fill_bases(bases, NULL);
        zk_card_run(&(zk_op){ZK_OP_HASH, .hash = draw}, 1);
    }
    const zk_msm_op msm = {scalars, .batch = 1, .range_count = 1, .ranges = {{bases, 0, 0, count, out}}};
    start_counting(runs);
    zk_card_run(&(zk_op){ZK_OP_MSM, .msm = msm}, 1);
}

static void bn254_sum(unsigned log_n, bool runs)
{
    one_sum(ZK_GROUP_BN254_G1, log_n, runs);
}

static zk_scalar word_at(uint64_t index)
{
    return (zk_scalar){{(uint32_t)zk_card_dense(index).word[0]}};
}

/* Of 32-bit scalars. */
static void sum_of_words(unsigned log_n, bool runs)
{
    const uint64_t count = UINT64_C(1) << log_n;
    zk_bases *bases = zk_card_bases((zk_bases_shape){ZK_GROUP_BN254_G1, count, false});
    const zk_view scalars = zk_card_memory(count * sizeof(zk_scalar));
    const zk_view out = zk_card_memory(zk_msm_result_bytes(ZK_GROUP_BN254_G1, true));
    if (runs) {
        zk_card_fill_bases(bases, NULL);
        zk_card_fill_scalars(scalars, count, word_at);
    }
    const zk_msm_op msm = {scalars, true, 1, 1, {{bases, 0, 0, count, out}}, .in_parts = true};
    start_counting(runs);
    zk_model_expect_bits(32);
    zk_card_run(&(zk_op){ZK_OP_MSM, .msm = msm}, 1);
}

static void bls377_sum(unsigned log_n, bool runs)
{
    one_sum(ZK_GROUP_BLS377_G1, log_n, runs);
}

static void bls381_sum(unsigned log_n, bool runs)
{
    one_sum(ZK_GROUP_BLS381_G1, log_n, runs);
}

static void bls381_g2_sum(unsigned log_n, bool runs)
{
    one_sum(ZK_GROUP_BLS381_G2, log_n, runs);
}

/* A proof's operations, with its key on the card. All three sums over the wires lack a third of their bases,
 * where a real key's A and C have them all: that leaves less work to hide the same tails. */
static void prove(unsigned log_n, bool bits, bool runs)
{
    const uint64_t rows = UINT64_C(1) << log_n;
    zk_groth16_header key = zk_zkey_outline(zk_curve_of(ZK_CURVE_BN254), rows, 0, log_n);
    key.terms = TERMS_A_ROW * rows;
    const zk_groth16_plan plan = {&key, zk_card(), true, true, .piece = rows};
    zk_groth16_layout layout = zk_groth16_lay_out(&plan, false, zk_groth16_whole(&key), 1, NULL);
    layout = zk_groth16_lay_out(&plan, false, zk_groth16_whole(&key), 1, zk_card_memory(layout.bytes).buffer);
    layout.shapes.has_h_after_c = false;
    zk_bases *bases[ZK_GROTH16_SUMS];
    for (zk_groth16_array i = 0; i < ZK_GROTH16_SUMS; i++) {
        bases[i] = zk_card_bases((zk_bases_shape){zk_groth16_group(key.curve, i), rows, false});
        if (runs) zk_card_fill_bases(bases[i], i == ZK_GROTH16_H ? NULL : zk_card_b_lacks);
    }
    const zk_view a = layout.vectors[0], b = layout.vectors[1], c = layout.vectors[2];
    zk_op products = zk_groth16_products(&layout, key.terms);
    products.sparse.terms = zk_card_memory(key.terms * sizeof(zk_sparse_term));
    if (runs) {
        zk_card_fill_scalars(layout.witness, rows, bits ? zk_card_bits : zk_card_dense);
        zk_card_fill_scalars(a, 2 * rows, zk_card_dense);
        zk_card_run(
            &(zk_op){ZK_OP_ZERO, .zero = {products.sparse.terms, key.terms * sizeof(zk_sparse_term), 1}}, 1);
    }

    const zk_field_id field = ZK_FIELD_BN254_FR;
    zk_op_list list = {0};
    zk_op_list_add(&list, products);
    zk_op_list_add(&list, (zk_op){ZK_OP_VECTOR, .vector = {field, ZK_VECTOR_MUL, c, a, b, rows, 1}});
    zk_groth16_list_transforms(&list, &layout, 0, ZK_GROTH16_VECTORS);
    zk_op_list_add(&list, (zk_op){ZK_OP_VECTOR, .vector = {field, ZK_VECTOR_MUL, a, a, b, rows, 1}});
    zk_op_list_add(&list, (zk_op){ZK_OP_VECTOR, .vector = {field, ZK_VECTOR_SUB, a, a, c, rows, 1}});
    zk_op_list_add(&list, zk_groth16_msm(&layout, &layout.sums[1], (zk_span){0, rows}, bases));
    const zk_op sum_wires = zk_groth16_msm(&layout, &layout.sums[0], (zk_span){0, rows}, bases);
    start_counting(runs);
    zk_card_run(list.ops, list.count);
    zk_model_expect(bits ? rows : 0, 2.0 / 3);
    zk_card_run(&sum_wires, 1);
}

static void dense_proof(unsigned log_n, bool runs)
{
    prove(log_n, false, runs);
}

static void proof_of_bits(unsigned log_n, bool runs)
{
    prove(log_n, true, runs);
}

static void one_transform(zk_field_id field, unsigned log_n, bool runs)
{
    zk_op op = {ZK_OP_NTT, .ntt = zk_ntt_forward(field, log_n)};
    op.ntt.data = zk_card_memory(sizeof(zk_scalar) << log_n);
    if (runs) zk_card_fill_scalars(op.ntt.data, UINT64_C(1) << log_n, zk_card_dense);
    start_counting(runs);
    zk_card_run(&op, 1);
}

static void transform(unsigned log_n, bool runs)
{
    one_transform(ZK_FIELD_BN254_FR, log_n, runs);
}

static void bls381_transform(unsigned log_n, bool runs)
{
    one_transform(ZK_FIELD_BLS381_FR, log_n, runs);
}

/* A column is widened, goes through a short program, and is inverted, scanned and divided. */
static void running_product(unsigned log_n, bool runs)
{
    const zk_field_id field = ZK_FIELD_BN254_FR;
    const uint32_t rows = 1U << log_n;
    struct {
        zk_scalar constant;
        zk_row_cell cell;
        zk_row_step steps[6];
    } code = {zk_card_dense(0),
              {0, 0, rows - 1},
              {{ZK_ROW_LOAD, .c = 0},
               {ZK_ROW_SCALE, .out = 1},
               {ZK_ROW_MUL, .a = 1},
               {ZK_ROW_SUB, .a = 1},
               {ZK_ROW_SCALE_ADD, .b = 1},
               {ZK_ROW_STORE, .c = 0}}};
    const zk_view a = zk_card_memory((rows + 1) * sizeof(zk_scalar)),
                  b = zk_card_memory(rows * sizeof(zk_scalar));
    const zk_view constant = zk_card_copy_of(&code.constant, sizeof code.constant),
                  value = zk_card_memory(sizeof(zk_scalar));
    const zk_view steps = zk_card_copy_of(code.steps, sizeof code.steps),
                  cell = zk_card_copy_of(&code.cell, sizeof code.cell);
    if (runs) zk_card_fill_scalars(b, rows, zk_card_dense);
    const zk_op ops[] = {
        {ZK_OP_WIDEN, .widen = {field, a, b, sizeof(uint64_t), rows}},
        {ZK_OP_PROGRAM,
         .program = {field, a, steps, cell, constant, rows, ZK_COUNT_OF(code.steps), 1, 1, 2, 0, rows}},
        {ZK_OP_INVERT, .invert = {field, b, a, rows}},
        {ZK_OP_SCAN, .scan = {field, a, b, rows, true, code.constant}},
        {ZK_OP_DIVIDE, .divide = {field, b, value, a, constant, rows, 1}},
    };
    start_counting(runs);
    zk_model_expect_steps(code.steps, ZK_COUNT_OF(code.steps));
    zk_card_run(ops, ZK_COUNT_OF(ops));
}

static const struct {
    const char *name;
    job_fn *run;
    unsigned small_log_n, small_multiprocessors; /* on one, runs are long and fans wide, as at full size */
    unsigned log_n;
    double items;                                      /* attempts, points and so on */
    double wide_multiplies_each, most_multiplications; /* for an item */
    double most_tail;                                  /* its time, over that of perfectly spread work */
} jobs[] = {
    {"1,024 Aleo attempts", attempts, 9, 1, 13, 1024, 288, 1.4e6, 1.15},
    {"a dense Groth16 proof of 2^21", dense_proof, 11, 132, 21, 1 << 21, 128, INFINITY, 1.15},
    {"a Groth16 proof of 2^21 bits", proof_of_bits, 12, 1, 21, 1 << 21, 128, INFINITY, 1.15},
    {"a BN254 G1 MSM of 2^20", bn254_sum, 13, 1, 20, 1 << 20, 128, 185, 1.15},
    {"a BLS12-377 MSM of 2^24", bls377_sum, 11, 132, 24, 1 << 24, 288, INFINITY, 1.15},
    {"a BN254 NTT of 2^24", transform, 15, 1, 24, 1 << 24, 128, INFINITY, 1.15},
    {"a running product of 2^22", running_product, 13, 1, 22, 1 << 22, 128, 12, 1.2},
    {"a BN254 G1 MSM of 2^22 words", sum_of_words, 14, 1, 22, 1 << 22, 128, 21, 1.15},
    {"a BLS12-381 G1 MSM of 2^22", bls381_sum, 10, 1, 22, 1 << 22, 288, 150, 1.15},
    {"a BLS12-381 G2 MSM of 2^22", bls381_g2_sum, 9, 1, 22, 1 << 22, 288, 460, 1.15},
    {"a BLS12-381 NTT of 2^24", bls381_transform, 12, 1, 24, 1 << 24, 128, 10, 1.15},
    /* Other sizes for which times have been published. */
    {"a BLS12-377 MSM of 2^22", bls377_sum, 0, 0, 22, 1 << 22, 288, INFINITY, 1.15},
    {"a BLS12-377 MSM of 2^26", bls377_sum, 0, 0, 26, 1 << 26, 288, INFINITY, 1.15},
    {"a BN254 NTT of 2^22", transform, 0, 0, 22, 1 << 22, 128, INFINITY, 1.15},
};

/* Kernels' totals are near the counts. Longest threads may be overrated, which errs against the product. */
static void compare(zk_kernel kernel, const char *pattern)
{
    const zk_model_cost model = zk_model_cost_of(kernel), whole = zk_model_cost_of(ZK_KERNELS);
    const double multiplies = zk_card_counter("multiplies", pattern),
                 longest = zk_card_counter("critical_path", pattern);
    if (multiplies == 0 && model.multiplies == 0) return;
    printf("  %-22s multiplies %10.0f counted, %10.0f computed; longest threads %8.0f, %8.0f\n", pattern,
           multiplies, model.multiplies, longest, model.longest);
    fflush(stdout);
    ck_assert_double_eq_tol(model.multiplies, multiplies, 0.03 * multiplies + 0.01 * whole.multiplies);
    ck_assert_double_le(longest, 1.03 * model.longest + 0.005 * whole.longest);
}

START_TEST(the_model_agrees_with_the_simulator)
{
    zk_card_open(90, jobs[_i].small_multiprocessors);
    jobs[_i].run(jobs[_i].small_log_n, true);
    printf("%s, cut down to 2^%u:\n", jobs[_i].name, jobs[_i].small_log_n);
#define COMPARE(name) compare(ZK_KERNEL_##name, "zk_" #name "_*");
    ZK_FIELD_KERNELS(COMPARE)
    ZK_SORT_KERNELS(COMPARE)
    ZK_GROUP_KERNELS(COMPARE)
    compare(ZK_KERNELS, "*");
    zk_card_close();
}

/* A multiprocessor takes 32 wide multiplies a clock. */
static const struct {
    const char *name;
    double multiprocessors, hertz;
} cards[] = {{"RTX 3090", 82, 1.70e9}, {"RTX 4090", 128, 2.52e9}, {"H100 SXM", 132, 1.98e9}};

/* Twiddles are made only the first time. */
static zk_model_cost cost_when_repeated(void)
{
    const zk_model_cost all = zk_model_cost_of(ZK_KERNELS), roots = zk_model_cost_of(ZK_KERNEL_make_roots),
                        twists = zk_model_cost_of(ZK_KERNEL_make_twists);
    return (zk_model_cost){all.launches - roots.launches - twists.launches,
                           all.multiplies - roots.multiplies - twists.multiplies,
                           all.longest - roots.longest - twists.longest, all.time - roots.time - twists.time};
}

START_TEST(full_size_jobs_keep_a_wide_card_busy)
{
    setenv("GPUSIM_MEMORY", "24G", true); /* none of it is written */
    zk_card_open(90, ZK_MODEL_LANES / 128);
    jobs[_i].run(jobs[_i].log_n, false);
    const zk_model_cost cost = cost_when_repeated();
    const double multiplications = cost.multiplies / jobs[_i].wide_multiplies_each / jobs[_i].items,
                 tail = cost.time / (cost.multiplies / ZK_MODEL_LANES);
    printf("%s, computed: %.1f multiplications each, %.0f launches, %.3f times the spread cost; floors",
           jobs[_i].name, multiplications, cost.launches, tail);
    for (size_t i = 0; i < ZK_COUNT_OF(cards); i++)
        printf(" %.3g ms (%s)", 1e3 * cost.multiplies / (32 * cards[i].multiprocessors * cards[i].hertz),
               cards[i].name);
    printf("\n");
    fflush(stdout);
    ck_assert_double_gt(multiplications, 1);
    ck_assert_double_le(multiplications, jobs[_i].most_multiplications);
    ck_assert_double_le(tail, jobs[_i].most_tail);
    zk_card_close();
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("a model of a wide card");
    TCase *small = tcase_create("small"), *full = tcase_create("full");
    tcase_set_timeout(small, 300);
    for (int i = 0; i < (int)ZK_COUNT_OF(jobs); i++)
        if (jobs[i].small_log_n > 0)
            tcase_add_loop_test(small, the_model_agrees_with_the_simulator, i, i + 1);
    suite_add_tcase(suite, small);
    tcase_set_timeout(full, 300);
    tcase_add_loop_test(full, full_size_jobs_keep_a_wide_card_busy, 0, ZK_COUNT_OF(jobs));
    suite_add_tcase(suite, full);
    return suite;
}
