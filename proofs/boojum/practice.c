#include "proofs/boojum/practice.h"

#include <string.h>

#include "core/algebra/goldilocks.h"
#include "runtime/plan.h"

#define LOG_EXTENSION 1
#define LOG_CAP 4

/* Column c holds the values of f(w^c x), where f(x) is the sum of (RATIO x)^j over j < n. */
#define RATIO UINT64_C(0x243f6a8885a308d3)

static uint64_t one_minus(uint64_t reduced)
{
    return zk_gl_add(1, ZK_GL_MODULUS - reduced);
}

/* f(x) = (1 - (RATIO x)^n) / (1 - RATIO x). On the roots of unity all the divisions share one inversion. */
static void fill_first_column(uint64_t *values, unsigned log_n)
{
    const uint64_t n = UINT64_C(1) << log_n, root = zk_gl_root_of_unity(log_n), back = zk_gl_invert(root);
    uint64_t product = 1, term = RATIO;
    for (uint64_t i = 0; i < n; i++, term = zk_gl_mul(term, root)) {
        values[i] = product;
        product = zk_gl_mul(product, one_minus(term));
    }
    uint64_t quotient = zk_gl_mul(one_minus(zk_gl_pow(RATIO, n)), zk_gl_invert(product));
    for (uint64_t i = n; i-- > 0;) {
        term = zk_gl_mul(term, back);
        values[i] = zk_gl_mul(values[i], quotient);
        quotient = zk_gl_mul(quotient, one_minus(term));
    }
}

/* The allocation has the columns, their blocks, the tree, a pointer to each column and block, and one row. */
zk_status zk_boojum_practice_open(zk_boojum_practice *out, unsigned log_n, uint64_t columns,
                                  const zk_device *cpu, zk_error *err)
{
    const unsigned log_cap = (unsigned)zk_min(LOG_CAP, log_n + LOG_EXTENSION);
    const zk_boojum_shape shape = {log_n, columns, LOG_EXTENSION, LOG_EXTENSION, log_cap, false};
    const uint64_t n = UINT64_C(1) << log_n, arrays = columns + (columns << LOG_EXTENSION),
                   digests = zk_boojum_tree_size(&shape);
    *out = (zk_boojum_practice){shape, .budget = zk_device_describe(cpu)->host_memory};
    out->bytes = (arrays * (n + 1) + columns) * sizeof(uint64_t) + digests * sizeof(zk_gl_digest);
    const zk_plan plan = {.host_bytes = out->bytes};
    const zk_status status =
        zk_plan_fits(&plan, cpu)
            ? zk_budget_alloc(&out->allocation, out->budget, out->bytes, "the columns", err)
            : zk_plan_refuse(&plan, cpu, "holding these columns and their commitment", err);
    if (status != ZK_OK) return status;

    uint64_t *words = out->allocation;
    zk_gl_digest *tree = (void *)(words + arrays * n);
    uint64_t **starts = (uint64_t **)(tree + digests);
    for (uint64_t i = 0; i < arrays; i++) starts[i] = words + i * n;
    out->memory = (zk_boojum_memory){(const uint64_t *const *)starts, starts + columns, tree};
    out->row = (uint64_t *)(tree + digests) + arrays;

    fill_first_column(words, log_n);
    for (uint64_t column = 1; column < columns; column++) {
        const uint64_t turn = column % n;
        memcpy(starts[column], words + turn, (n - turn) * sizeof *words);
        memcpy(starts[column] + n - turn, words, turn * sizeof *words);
    }
    return ZK_OK;
}

void zk_boojum_practice_close(const zk_boojum_practice *practice)
{
    zk_budget_free(practice->budget, practice->allocation, practice->bytes);
}

bool zk_boojum_practice_has_leaf(const zk_boojum_practice *practice, uint64_t leaf)
{
    const zk_boojum_shape *shape = &practice->shape;
    const unsigned log_leaves = shape->log_n + LOG_EXTENSION, depth = zk_boojum_depth(shape);
    const uint64_t rows = UINT64_C(1) << shape->log_n, root = zk_gl_root_of_unity(shape->log_n);
    uint64_t term = zk_gl_mul(zk_gl_mul(RATIO, ZK_GL_GENERATOR),
                              zk_gl_pow(zk_gl_root_of_unity(log_leaves), zk_reverse_bits(leaf, log_leaves)));
    const uint64_t numerator = one_minus(zk_gl_pow(term, rows));
    for (uint64_t column = 0; column < shape->columns; column++, term = zk_gl_mul(term, root)) {
        practice->row[column] = practice->memory.blocks[(column << LOG_EXTENSION) + leaf / rows][leaf % rows];
        if (practice->row[column] != zk_gl_mul(numerator, zk_gl_invert(one_minus(term)))) return false;
    }

    const zk_gl_digest *tree = practice->memory.tree;
    zk_gl_digest path[ZK_MAX_LOG_DOMAIN + LOG_EXTENSION];
    zk_boojum_path(path, tree, shape, leaf);
    const zk_gl_digest top =
        zk_boojum_follow_path(zk_poseidon2_hash(practice->row, shape->columns), leaf, path, depth);
    return memcmp(&top, &tree[zk_boojum_layer_start(shape, depth) + (leaf >> depth)], sizeof top) == 0;
}

const zk_workload zk_boojum_workload = {
    .name = "boojum-commit",
    .summary = "all the columns' 2-fold extension and Poseidon2 tree",
    .default_log_n = 16,
    .most_log_n = ZK_MAX_LOG_DOMAIN,
    .default_columns = 156,
    .most_columns = ZK_BOOJUM_MAX_COLUMNS,
};
