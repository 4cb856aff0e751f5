#include "tests/gpu_check/library_calls.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/algebra/bn254.h"
#include "core/sys/clock.h"
#include "lib/zkrig.h"
#include "runtime/selftest/reference.h"

#define ROUNDS 4 /* of which the first allocates */
#define DISTINCT 65521

static const unsigned sizes[] = {12, 16, 20, 22, 24};

typedef struct {
    zkrig_engine *card, *cpu;
    zkrig_bases *bases;
    unsigned log_n;
    zk_bn254_g1_affine *points, sums[2];
    zk_scalar *scalars;
    zkrig_error err;
} calls;

static zkrig_status msm(calls *it)
{
    return zkrig_msm(it->card, ZKRIG_BN254_G1, &it->sums[0], it->points, it->scalars, (size_t)1 << it->log_n,
                     0, &it->err);
}

static zkrig_status bases_msm(calls *it)
{
    return zkrig_bases_msm(it->bases, &it->sums[1], 0, it->scalars, (size_t)1 << it->log_n, 0, &it->err);
}

static zkrig_status ntt(calls *it)
{
    return zkrig_ntt(it->card, ZKRIG_BN254_FR, it->scalars, it->log_n, 1, NULL, NULL, 0, &it->err);
}

static zkrig_status inverse_on_cpu(calls *it)
{
    return zkrig_ntt(it->cpu, ZKRIG_BN254_FR, it->scalars, it->log_n, 1, NULL, NULL, ZKRIG_NTT_INVERSE,
                     &it->err);
}

static zkrig_status time_call(calls *it, const char *name, zkrig_status (*call)(calls *), bool is_timed)
{
    double best = INFINITY;
    for (int round = 0; round < (is_timed ? ROUNDS : 1); round++) {
        const double began = zk_now();
        const zkrig_status status = call(it);
        if (status != ZKRIG_OK) return status;
        best = fmin(best, zk_now() - began);
    }
    printf("%-24s 2^%-2u", name, it->log_n);
    if (is_timed) printf(" %10.3f", 1e3 * best);
    printf("\n");
    return ZKRIG_OK;
}

static zk_scalar scalar_at(uint64_t index)
{
    return zk_sample_scalar(zk_field_of(ZK_FIELD_BN254_FR), 0, index);
}

/* The two sums must agree, and the CPU's inverses must undo the card's transforms. */
static bool results_are_right(const calls *it)
{
    bool are_right = memcmp(&it->sums[0], &it->sums[1], sizeof *it->sums) == 0;
    for (uint64_t i = 0; i >> it->log_n == 0; i += i / 16 + 1)
        are_right &= zk_bn254_fr_equal(it->scalars[i], scalar_at(i));
    return are_right;
}

static bool time_size(calls *it, unsigned log_n, bool is_timed)
{
    const size_t count = (size_t)1 << log_n;
    const zk_known_points known = zk_known_points_of(ZK_GROUP_BN254_G1);
    it->log_n = log_n;
    it->points = malloc(count * sizeof *it->points);
    it->scalars = malloc(count * sizeof *it->scalars);
    it->err = (zkrig_error){ZKRIG_E_MEMORY, "the host has no memory left for the inputs"};
    zkrig_status status = ZKRIG_E_MEMORY;
    if (it->points && it->scalars) {
        zk_known_points_write(it->points, &known, 0, zk_min(count, DISTINCT));
        for (size_t i = 0; i < count; i++)
            it->points[i] = it->points[i % DISTINCT], it->scalars[i] = scalar_at(i);
        status = zkrig_bases_new(&it->bases, it->card, ZKRIG_BN254_G1, it->points, count, &it->err);
    }
    if (status == ZKRIG_OK) status = time_call(it, "zkrig_msm", msm, is_timed);
    if (status == ZKRIG_OK) status = time_call(it, "zkrig_bases_msm", bases_msm, is_timed);
    if (status == ZKRIG_OK) status = time_call(it, "zkrig_ntt", ntt, is_timed);
    if (status == ZKRIG_OK) status = time_call(it, "zkrig_ntt on the CPU", inverse_on_cpu, is_timed);

    const bool passes = status == ZKRIG_OK ? results_are_right(it) : status == ZKRIG_E_MEMORY;
    if (status != ZKRIG_OK || !passes)
        printf("2^%u: %s: %s\n", log_n, passes ? "left out" : "FAILED",
               status == ZKRIG_OK ? "a result is wrong" : it->err.message);
    zkrig_bases_free(it->bases);
    it->bases = NULL;
    free(it->points);
    free(it->scalars);
    return passes;
}

int zk_time_library_calls(unsigned log_n)
{
    calls it = {0};
    bool passes = zkrig_engine_new(&it.card, &(zkrig_options){sizeof(zkrig_options), .devices = "0"},
                                   &it.err) == ZKRIG_OK &&
                  zkrig_engine_new(&it.cpu, &(zkrig_options){sizeof(zkrig_options), .devices = "cpu"},
                                   &it.err) == ZKRIG_OK;
    if (passes) {
        const bool is_timed = !strstr(zkrig_device_name(it.card, 0), "Simulated GPU");
        printf("%-24s %-4s%s\n", "CALL", "SIZE", is_timed ? "    BEST ms" : "");
        for (size_t i = 0; i < ZK_COUNT_OF(sizes) && sizes[i] < log_n && passes; i++)
            passes = time_size(&it, sizes[i], is_timed);
        passes = passes && time_size(&it, log_n, is_timed);
    } else {
        printf("FAILED: %s\n", it.err.message);
    }
    zkrig_engine_free(it.card);
    zkrig_engine_free(it.cpu);
    return passes ? EXIT_SUCCESS : EXIT_FAILURE;
}
