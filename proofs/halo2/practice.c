#include "proofs/halo2/practice.h"

#include "core/algebra/scalar.h"
#include "proofs/halo2/domain.h"
#include "runtime/selftest/reference.h"

#define PARTS (1 << ZK_HALO2_PRACTICE_LOG_EXTENSION)
#define SAMPLED_COEFFICIENTS 4
#define ANSWERS (PARTS + SAMPLED_COEFFICIENTS + 1) /* for each pattern; the last is its sum */
#define BLINDED_ROWS 6
#define ROWS_AN_ITEM 2048

static const unsigned small_widths[] = {1, 8, 16};
static const zk_modulus *const field = &zk_bn254_fr_modulus;

typedef struct {
    zk_scalar *values;
    zk_known_sum sum;
    zk_scalar parts[PARTS], coefficients[SAMPLED_COEFFICIENTS]; /* each at its sampled place */
} pattern;

struct zk_halo2_practice {
    zk_budget *budget;
    unsigned log_n;
    uint64_t n;
    bool small;
    zk_scalar root;
    zk_known_points known;
    pattern patterns[ZK_COUNT_OF(small_widths)];
    zk_bn254_g1_affine bases[]; /* and after them the patterns' values */
};

static size_t pattern_count(bool small)
{
    return small ? ZK_COUNT_OF(small_widths) : 1;
}

static uint64_t sampled_place(const zk_halo2_practice *practice, uint64_t sample)
{
    return zk_sample_scalar(field, ZK_COUNT_OF(small_widths), sample).word[0] % practice->n;
}

static zk_scalar over_n(const zk_halo2_practice *practice, zk_scalar a)
{
    return zk_bn254_fr_mul(a, zk_bn254_fr_invert(zk_bn254_fr_from_u64(practice->n)));
}

/* Making it */

static void make_rows(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    zk_halo2_practice *practice = context;
    const uint64_t first = item * ROWS_AN_ITEM, end = zk_min(first + ROWS_AN_ITEM, practice->n);
    zk_known_points_write(practice->bases + first, &practice->known, first, end - first);
    for (size_t i = 0; i < pattern_count(practice->small); i++) {
        for (uint64_t row = first; row < end; row++) {
            zk_scalar value = zk_sample_scalar(field, i, row);
            if (practice->small && row + BLINDED_ROWS < practice->n)
                value = zk_bn254_fr_from_u64(value.word[0] >> (64 - small_widths[i]));
            practice->patterns[i].values[row] = value;
        }
    }
}

/* f(z) = (z^n - 1) / n * sum of values[i] / (z / root^i - 1), for z outside the domain. */
static zk_scalar interpolate_at(const zk_halo2_practice *practice, const zk_scalar *values, zk_scalar z)
{
    const zk_scalar one = zk_bn254_fr_one(), step = zk_bn254_fr_invert(practice->root);
    const zk_scalar vanishing = zk_bn254_fr_sub(zk_scalar_pow(z, practice->n, field), one);
    zk_scalar numerator = zk_bn254_fr_zero(), denominator = one;
    for (uint64_t i = 0; i < practice->n; i++, z = zk_bn254_fr_mul(z, step)) {
        const zk_scalar divisor = zk_bn254_fr_sub(z, one);
        numerator =
            zk_bn254_fr_add(zk_bn254_fr_mul(numerator, divisor), zk_bn254_fr_mul(values[i], denominator));
        denominator = zk_bn254_fr_mul(denominator, divisor);
    }
    return over_n(practice,
                  zk_bn254_fr_mul(zk_bn254_fr_mul(vanishing, numerator), zk_bn254_fr_invert(denominator)));
}

static void work_out_answer(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    zk_halo2_practice *practice = context;
    pattern *it = &practice->patterns[item / ANSWERS];
    const uint64_t answer = item % ANSWERS;
    const zk_scalar point = zk_scalar_pow(practice->root, sampled_place(practice, answer), field);
    if (answer < PARTS) {
        const zk_scalar shift = zk_halo2_part_shift(practice->log_n, ZK_HALO2_PRACTICE_LOG_EXTENSION, answer);
        it->parts[answer] = interpolate_at(practice, it->values, zk_bn254_fr_mul(shift, point));
    } else if (answer < PARTS + SAMPLED_COEFFICIENTS) {
        it->coefficients[answer - PARTS] = over_n(
            practice, zk_reference_evaluate(field, it->values, practice->n, zk_bn254_fr_invert(point)));
    } else {
        for (uint64_t row = practice->n; row-- > 0;) zk_known_sum_prepend(&it->sum, field, it->values[row]);
    }
}

uint64_t zk_halo2_practice_bytes(unsigned log_n, bool small)
{
    const uint64_t row_bytes = sizeof(zk_bn254_g1_affine) + pattern_count(small) * sizeof(zk_scalar);
    return sizeof(zk_halo2_practice) + (row_bytes << log_n);
}

zk_status zk_halo2_practice_new(zk_halo2_practice **out, unsigned log_n, bool small, const zk_host *host,
                                zk_error *err)
{
    zk_budget *budget = zk_device_describe(host->cpu)->host_memory;
    zk_status status = zk_budget_alloc((void **)out, budget, zk_halo2_practice_bytes(log_n, small),
                                       "making up columns", err);
    if (status != ZK_OK) return status;
    zk_halo2_practice *practice = *out;
    const uint64_t n = UINT64_C(1) << log_n;
    *practice = (zk_halo2_practice){
        budget, log_n, n, small, zk_halo2_root(log_n), .known = zk_known_points_of(ZK_GROUP_BN254_G1)};
    for (size_t i = 0; i < pattern_count(small); i++)
        practice->patterns[i].values = (zk_scalar *)(practice->bases + n) + i * n;

    zk_threads_enter(host->threads);
    zk_parallel_for(host->threads, zk_div_ceil(n, ROWS_AN_ITEM), make_rows, practice);
    zk_parallel_for(host->threads, pattern_count(small) * ANSWERS, work_out_answer, practice);
    zk_threads_leave(host->threads);
    return ZK_OK;
}

void zk_halo2_practice_free(zk_halo2_practice *practice)
{
    if (!practice) return;
    zk_budget_free(practice->budget, practice, zk_halo2_practice_bytes(practice->log_n, practice->small));
}

/* Using it. Row i of a column is row i + turn of its pattern, where turn is the column's number mod n. */

static const pattern *pattern_of(const zk_halo2_practice *practice, uint64_t column)
{
    return &practice->patterns[column % pattern_count(practice->small)];
}

const zk_bn254_g1_affine *zk_halo2_practice_bases(const zk_halo2_practice *practice)
{
    return practice->bases;
}

void zk_halo2_practice_fill(zk_scalar *values, const zk_halo2_practice *practice, uint64_t column)
{
    const zk_scalar *source = pattern_of(practice, column)->values;
    const uint64_t turn = column % practice->n, rest = practice->n - turn;
    memcpy(values, source + turn, rest * sizeof *values);
    memcpy(values + rest, source, turn * sizeof *values);
}

bool zk_halo2_practice_has_commitment(const zk_halo2_practice *practice, uint64_t column,
                                      const zk_bn254_g1_affine *commitment)
{
    /* Every value moves down by `turn` rows, and those that wrap around move up by n as well. */
    const pattern *it = pattern_of(practice, column);
    const uint64_t turn = column % practice->n;
    zk_scalar wrapped = zk_bn254_fr_zero();
    for (uint64_t row = 0; row < turn; row++) wrapped = zk_bn254_fr_add(wrapped, it->values[row]);
    zk_known_sum sum = it->sum;
    sum.weighted = zk_bn254_fr_sub(sum.weighted, zk_bn254_fr_mul(sum.plain, zk_bn254_fr_from_u64(turn)));
    sum.weighted = zk_bn254_fr_add(sum.weighted, zk_bn254_fr_mul(wrapped, zk_bn254_fr_from_u64(practice->n)));
    const zk_any_affine expected =
        zk_reference_point(practice->known.group, zk_known_sum_logarithm(&sum, &practice->known));
    return memcmp(&expected, commitment, sizeof *commitment) == 0;
}

bool zk_halo2_practice_has_coefficients(const zk_halo2_practice *practice, uint64_t column,
                                        const zk_scalar *coefficients)
{
    for (unsigned i = 0; i < SAMPLED_COEFFICIENTS; i++) {
        const uint64_t place = sampled_place(practice, PARTS + i);
        const zk_scalar factor = zk_scalar_pow(practice->root, place * (column % practice->n), field);
        const zk_scalar expected = zk_bn254_fr_mul(pattern_of(practice, column)->coefficients[i], factor);
        if (!zk_bn254_fr_equal(coefficients[place], expected)) return false;
    }
    return true;
}

bool zk_halo2_practice_has_part(const zk_halo2_practice *practice, uint64_t column, uint64_t part,
                                const zk_scalar *values)
{
    const uint64_t place = (sampled_place(practice, part) - column) % practice->n;
    return zk_bn254_fr_equal(values[place], pattern_of(practice, column)->parts[part]);
}

const zk_workload zk_halo2_commit_workload = {
    .name = "halo2-commit",
    .summary = "all columns committed to, interpolated and extended 8-fold",
    .least_log_n = 1,
    .default_log_n = 16,
    .default_columns = 8,
    .most_columns = ZK_MAX_BENCH_COLUMNS,
    .most_log_n = ZK_HALO2_MAX_LOG_EXTENDED - ZK_HALO2_PRACTICE_LOG_EXTENSION,
};
