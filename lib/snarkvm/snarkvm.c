#include "lib/snarkvm/snarkvm.h"

#include <string.h>

#include "core/algebra/bls377.h"
#include "lib/api/bases.h"
#include "lib/snarkvm/host_copy.h"
#include "lib/snarkvm/product.h"

#define COSET_SHIFT 22
#define MOST_STRIDE 4096

static pthread_once_t engine_once = PTHREAD_ONCE_INIT;
static zkrig_engine *engine; /* never freed: other threads may be calling while the process exits */
static zkrig_error engine_fault;

static void open_engine(void)
{
    zkrig_engine_new(&engine, NULL, &engine_fault);
}

/* snarkVM has no way to ask for a new engine, so a child of fork() opens one at its first call. */
static void forget_engine(void)
{
    engine_once = (pthread_once_t)PTHREAD_ONCE_INIT;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget_engine);
}

static bool has_engine(void)
{
    pthread_once(&engine_once, open_engine);
    return engine != NULL;
}

static snarkvm_error pass_on(zkrig_status status, const zkrig_error *err)
{
    return (snarkvm_error){(int)status, status == ZKRIG_OK ? NULL : strdup(err->message)};
}

static snarkvm_error answer(zk_status status, const zk_error *reason)
{
    zkrig_error err;
    return pass_on(zk_api_answer(status, reason, &err), &err);
}

/* Transforms */

static zk_status check_choice(int value, int most, const char *name, zk_error *err)
{
    if (value >= 0 && value <= most) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "%s is %d, expected 0 to %d", name, value, most);
}

static zk_status check_log_n(uint32_t log_n, zk_error *err)
{
    if (log_n <= ZK_MAX_LOG_DOMAIN) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "log_n is %u, expected at most %d", log_n, ZK_MAX_LOG_DOMAIN);
}

/* On a copy, since a card can fail when half of its results have come back. */
snarkvm_error snarkvm_ntt(void *values, uint32_t log_n, int order, int direction, int type)
{
    if (!has_engine()) return pass_on(engine_fault.status, &engine_fault);
    zk_error reason;
    zk_status status = zk_api_check_pointer(values, "values", &reason);
    if (status == ZK_OK) status = check_log_n(log_n, &reason);
    if (status == ZK_OK) status = check_choice(order, 3, "order", &reason);
    if (status == ZK_OK) status = check_choice(direction, 1, "direction", &reason);
    if (status == ZK_OK) status = check_choice(type, 1, "type", &reason);
    zk_snarkvm_copy copy;
    if (status == ZK_OK) status = zk_snarkvm_copy_new(&copy, engine, sizeof(zk_scalar) << log_n, &reason);
    if (status != ZK_OK) return answer(status, &reason);

    const zk_scalar shift = zk_bls377_fr_from_u64(COSET_SHIFT);
    const uint32_t flags = (direction ? ZKRIG_NTT_INVERSE : 0) | (order & 1 ? ZKRIG_NTT_OUTPUT_REVERSED : 0) |
                           (order & 2 ? ZKRIG_NTT_INPUT_REVERSED : 0);
    zkrig_error err;
    memcpy(copy.memory, values, copy.bytes);
    zkrig_status outcome =
        zkrig_ntt(engine, ZKRIG_BLS12_377_FR, copy.memory, log_n, 1, NULL, type ? &shift : NULL, flags, &err);
    if (outcome == ZKRIG_OK) memcpy(values, copy.memory, copy.bytes);
    zk_snarkvm_copy_free(&copy);
    return pass_on(outcome, &err);
}

snarkvm_error snarkvm_polymul(void *out, size_t polynomial_count, const void *const *polynomials,
                              const size_t *polynomial_lengths, size_t evaluation_count,
                              const void *const *evaluations, const size_t *evaluation_lengths,
                              uint32_t log_n)
{
    if (!has_engine()) return pass_on(engine_fault.status, &engine_fault);
    const zk_factors as_coefficients = {polynomial_count, polynomials, polynomial_lengths},
                     as_values = {evaluation_count, evaluations, evaluation_lengths};
    zk_error reason;
    zk_status status = zk_api_check_pointer(out, "out", &reason);
    if (status == ZK_OK) status = check_log_n(log_n, &reason);
    if (status == ZK_OK)
        status = zk_snarkvm_multiply(out, engine, as_coefficients, as_values, log_n, &reason);
    return answer(status, &reason);
}

/* Sums */

static zk_status check_stride(size_t stride, zk_error *err)
{
    if (stride > sizeof(zk_bls377_g1_affine) && stride <= MOST_STRIDE) return ZK_OK;
    return zk_fail(
        err, ZK_E_MISUSE,
        "points are %zu bytes apart, expected %zu for BLS12-377's x and y, and a flag for infinity", stride,
        sizeof(zk_bls377_g1_affine));
}

static void pack_points(zk_bls377_g1_affine *out, const uint8_t *points, size_t count, size_t stride)
{
    for (size_t i = 0; i < count; i++, points += stride) {
        if (points[sizeof *out])
            memset(&out[i], 0, sizeof *out);
        else
            memcpy(&out[i], points, sizeof *out);
    }
}

snarkvm_error snarkvm_msm(void *out, const void *points, size_t count, const void *scalars,
                          size_t point_stride)
{
    if (!has_engine()) return pass_on(engine_fault.status, &engine_fault);
    zk_error reason;
    zk_bls377_g1_affine sum;
    zk_status status = zk_api_check_pointer(out, "out", &reason);
    if (status == ZK_OK) status = zk_api_check_point_count(count, &reason);
    if (status == ZK_OK && count > 0) status = zk_api_check_pointer(points, "points", &reason);
    if (status == ZK_OK) status = check_stride(point_stride, &reason);
    zk_snarkvm_copy packed;
    if (status == ZK_OK) status = zk_snarkvm_copy_new(&packed, engine, count * sizeof sum, &reason);
    if (status != ZK_OK) return answer(status, &reason);

    zkrig_error err;
    pack_points(packed.memory, points, count, point_stride);
    zkrig_status outcome =
        zkrig_msm(engine, ZKRIG_BLS12_377_G1, &sum, packed.memory, scalars, count, ZKRIG_MSM_INTEGERS, &err);
    zk_snarkvm_copy_free(&packed);
    if (outcome != ZKRIG_OK) return pass_on(outcome, &err);

    zk_bls377_g1 *jacobian = out;
    *jacobian = zk_bls377_g1_from_affine(sum);
    if (zk_bls377_g1_is_infinity(*jacobian)) jacobian->y = zk_bls377_fq_one(); /* as snarkVM writes it */
    return pass_on(ZKRIG_OK, NULL);
}
