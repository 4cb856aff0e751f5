/* libzkrig's MSM and NTT, on inputs whose answers are known. */
#include "core/algebra/bn254.h"
#include "core/algebra/scalar.h"
#include "runtime/selftest/reference.h"
#include "tests/compare/library_timer.h"

#define DISTINCT_POINTS 65521 /* each costs an inversion, so they repeat after this many */

static unsigned size_log;
static size_t count;
static zk_scalar *scalars, *values, value_at_root;
static zk_bn254_g1_affine *points;
static zk_any_affine sum, right_sum;
static zkrig_bases *bases;
static zkrig_error err;

static void draw_scalars(unsigned log_n)
{
    size_log = log_n, count = (size_t)1 << log_n;
    scalars = zk_zeros(count, sizeof *scalars);
    for (size_t i = 0; i < count; i++) scalars[i] = zk_sample_scalar(&zk_bn254_fr_modulus, 0, i);
    value_at_root = zk_reference_evaluate(&zk_bn254_fr_modulus, scalars, count,
                                          zk_scalar_root_of_unity(log_n, &zk_bn254_fr_modulus));
}

static void draw_points(void)
{
    const zk_known_points known = zk_known_points_of(ZK_GROUP_BN254_G1);
    zk_scalar logarithm = {{0}};
    points = zk_zeros(count, sizeof *points);
    zk_known_points_write(points, &known, 0, zk_min(count, DISTINCT_POINTS));
    for (size_t first = 0; first < count; first += DISTINCT_POINTS) {
        zk_known_sum part = {0};
        for (size_t i = zk_min(count - first, DISTINCT_POINTS); i-- > 0;) {
            points[first + i] = points[i];
            zk_known_sum_prepend(&part, &zk_bn254_fr_modulus, scalars[first + i]);
        }
        logarithm = zk_bn254_fr_add(logarithm, zk_known_sum_logarithm(&part, &known));
    }
    right_sum = zk_reference_point(known.group, logarithm);
}

void zk_write_call_inputs(FILE *out, unsigned log_n)
{
    draw_scalars(log_n);
    draw_points();
    fwrite(points, sizeof *points, count, out);
    fwrite(scalars, sizeof *scalars, count, out);
    fwrite(&right_sum, sizeof *points, 1, out);
    fwrite(&value_at_root, sizeof value_at_root, 1, out);
    zk_insist(fflush(out) == 0 && !ferror(out), "the inputs could not be written");
}

static void reset_sum(void)
{
    sum = (zk_any_affine){0};
}

static void run_msm(void)
{
    const zkrig_status status =
        bases ? zkrig_bases_msm(bases, &sum, 0, scalars, count, 0, &err)
              : zkrig_msm(zk_timed_engine(), ZKRIG_BN254_G1, &sum, points, scalars, count, 0, &err);
    zk_insist(status == ZKRIG_OK, err.message);
}

static void check_sum(void)
{
    zk_insist(memcmp(&sum, &right_sum, sizeof sum) == 0, "the sum is wrong");
}

zk_timed_call zk_msm_call(unsigned log_n, bool has_bases)
{
    draw_scalars(log_n);
    draw_points();
    if (has_bases)
        zk_insist(zkrig_bases_new(&bases, zk_timed_engine(), ZKRIG_BN254_G1, points, count, &err) == ZKRIG_OK,
                  err.message);
    return (zk_timed_call){reset_sum, run_msm, check_sum};
}

static void reset_values(void)
{
    memcpy(values, scalars, count * sizeof *values);
}

static void run_ntt(void)
{
    const zkrig_status status = zkrig_ntt(zk_timed_engine(), ZKRIG_BN254_FR, values, size_log, 1, NULL, NULL,
                                          ZKRIG_NTT_OUTPUT_REVERSED, &err);
    zk_insist(status == ZKRIG_OK, err.message);
}

static void check_values(void)
{
    zk_insist(zk_scalar_equal(values[count / 2], value_at_root), "the transform is wrong");
}

zk_timed_call zk_ntt_call(unsigned log_n)
{
    draw_scalars(log_n);
    values = zk_zeros(count, sizeof *values);
    return (zk_timed_call){reset_values, run_ntt, check_values};
}
