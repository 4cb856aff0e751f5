#include "proofs/known_setup.h"

#include <string.h>

#include "core/algebra/bls381_tower.h"
#include "core/algebra/bn254_tower.h"
#include "core/algebra/scalar.h"

#define LEAST_WINDOW_BITS 2
#define MOST_WINDOW_BITS 13
#define POINTS_AN_ITEM 256

#define ZK_G zk_bn254_g1
#define ZK_F zk_bn254_fq
#include "proofs/known_setup.tmpl.h"
#define ZK_G zk_bn254_g2
#define ZK_F zk_bn254_fq2
#include "proofs/known_setup.tmpl.h"
#define ZK_G zk_bls381_g1
#define ZK_F zk_bls381_fq
#include "proofs/known_setup.tmpl.h"
#define ZK_G zk_bls381_g2
#define ZK_F zk_bls381_fq2
#include "proofs/known_setup.tmpl.h"

static zk_budget *budget_of(const zk_generator_table *table)
{
    return zk_device_describe(table->host->cpu)->host_memory;
}

static void *entry(const zk_generator_table *table, uint64_t window, uint64_t digit)
{
    return table->points + ((window << table->window_bits) + digit) * table->group->point_bytes;
}

/* Needs the window's entry for the digit 1. */
static void fill_window(void *context, uint64_t window, unsigned runner)
{
    (void)runner;
    const zk_generator_table *table = context;
    zk_any_point sum = {0};
    for (uint64_t digit = 0; digit >> table->window_bits == 0; digit++) {
        table->group->to_affine(entry(table, window, digit), &sum);
        table->group->add_affine(&sum, entry(table, window, 1));
    }
}

zk_status zk_generator_table_make(zk_generator_table *out, zk_group_id group_id, unsigned log_uses,
                                  const zk_host *host, zk_error *err)
{
    static __typeof__(zk_bn254_g1_add_each) *const adders[ZK_GROUP_IDS] = {
        [ZK_GROUP_BN254_G1] = zk_bn254_g1_add_each,
        [ZK_GROUP_BN254_G2] = zk_bn254_g2_add_each,
        [ZK_GROUP_BLS381_G1] = zk_bls381_g1_add_each,
        [ZK_GROUP_BLS381_G2] = zk_bls381_g2_add_each,
    };
    const zk_group *group = zk_group_of(group_id);
    *out = (zk_generator_table){
        group, host, adders[group_id],
        .window_bits = (unsigned)zk_clamp(log_uses * 2 / 3, LEAST_WINDOW_BITS, MOST_WINDOW_BITS)};
    /* Half of a tight budget is left for the other group's table. */
    for (;; out->window_bits--) {
        out->windows = (unsigned)zk_div_ceil(zk_field_of(group->scalar_field)->bits, out->window_bits);
        out->bytes = ((uint64_t)out->windows << out->window_bits) * group->point_bytes;
        if (out->window_bits == LEAST_WINDOW_BITS || out->bytes <= zk_budget_left(budget_of(out)) / 2) break;
    }
    zk_status status =
        zk_budget_alloc((void **)&out->points, budget_of(out), out->bytes, "making a practice key", err);
    if (status != ZK_OK) return status;

    zk_any_point power = {0};
    group->add_affine(&power, group->generator);
    for (unsigned window = 0; window < out->windows; window++) {
        group->to_affine(entry(out, window, 1), &power);
        for (unsigned bit = 0; bit < out->window_bits; bit++) group->twice(&power);
    }
    zk_parallel_for(host->threads, out->windows, fill_window, out);
    return ZK_OK;
}

void zk_generator_table_free(const zk_generator_table *table)
{
    if (table->points) zk_budget_free(budget_of(table), table->points, table->bytes);
}

typedef struct {
    uint8_t *out;
    const zk_generator_table *table;
    const zk_scalar *logarithms;
    uint64_t count;
} multiplication;

/* A sum's logarithm is below its addend's, and the two together are below r, so their x differ. */
static void multiply_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const multiplication *job = context;
    const zk_generator_table *table = job->table;
    const uint64_t first = item * POINTS_AN_ITEM, count = zk_min(POINTS_AN_ITEM, job->count - first);
    const zk_modulus *field = zk_field_of(table->group->scalar_field);
    zk_scalar integers[POINTS_AN_ITEM];
    for (size_t i = 0; i < count; i++) integers[i] = zk_scalar_to_integer(job->logarithms[first + i], field);

    const size_t point_bytes = table->group->point_bytes;
    void *sums = memset(job->out + first * point_bytes, 0, count * point_bytes);
    for (unsigned window = 0, bits = table->window_bits; window < table->windows; window++) {
        const void *addends[POINTS_AN_ITEM];
        for (size_t i = 0; i < count; i++) {
            addends[i] =
                entry(table, window, zk_words_bits(integers[i].word, ZK_SCALAR_WORDS, window * bits, bits));
            __builtin_prefetch(addends[i]);
        }
        table->add_each(sums, addends, count);
    }
}

void zk_generator_multiples(void *out, const zk_generator_table *table, const zk_scalar *logarithms,
                            uint64_t count)
{
    multiplication job = {out, table, logarithms, count};
    zk_parallel_for(table->host->threads, zk_div_ceil(count, POINTS_AN_ITEM), multiply_item, &job);
}

/* The one for the point x is (tau^n - 1) / n * x / (tau - x). One inversion serves them all. */
void zk_lagrange_at(zk_scalar *out, const zk_modulus *field, zk_scalar tau, zk_scalar root, unsigned log_n,
                    uint64_t first, uint64_t stride, uint64_t count, zk_scalar scale)
{
    const uint64_t n = UINT64_C(1) << log_n;
    const zk_scalar step = zk_scalar_pow(root, stride, field), step_back = zk_scalar_invert(step, field);
    zk_scalar x = zk_scalar_pow(root, first, field), gaps = zk_scalar_one(field);
    for (uint64_t i = 0; i < count; i++, x = zk_scalar_mul(x, step, field)) {
        out[i] = zk_scalar_mul(gaps, x, field);
        gaps = zk_scalar_mul(gaps, zk_scalar_sub(tau, x, field), field);
    }
    zk_scalar factor =
        zk_scalar_mul(zk_scalar_sub(zk_scalar_pow(tau, n, field), zk_scalar_one(field), field), scale, field);
    factor = zk_scalar_mul(
        factor,
        zk_scalar_invert(zk_scalar_mul(gaps, zk_scalar_from_integer((zk_scalar){{n}}, field), field), field),
        field);
    for (uint64_t i = count; i-- > 0;) {
        x = zk_scalar_mul(x, step_back, field);
        out[i] = zk_scalar_mul(out[i], factor, field);
        factor = zk_scalar_mul(factor, zk_scalar_sub(tau, x, field), field);
    }
}
