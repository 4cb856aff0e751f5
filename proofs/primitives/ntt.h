/* A benchmark of forward NTTs in any field, in place, from natural order.
 *
 * A step that is not timed fills the data with a pattern whose period is a small prime. The first transform
 * of the next step is sampled at places that change each time, and the samples are checked by evaluating
 * the pattern there, which takes microseconds at any size. */
#pragma once

#include "runtime/workload.h"

#define ZK_NTT_SAMPLES 4

/* A variant beside the zk_field_ids. Its values are the low words of the samples. */
#define ZK_NTT_GOLDILOCKS ZK_FIELD_IDS

typedef struct {
    uint64_t vector;
    uint64_t places[ZK_NTT_SAMPLES]; /* in the output as it is stored */
    zk_scalar values[ZK_NTT_SAMPLES];
} zk_ntt_result;

/* A pointer to the workload for one field. */
#define ZK_NTT_WORKLOAD(workload_name, field)                            \
    (&(const zk_workload){                                               \
        .name = (workload_name),                                         \
        .summary = "one forward number-theoretic transform, in place",   \
        .variant = (field),                                              \
        .least_log_n = (field) == ZK_NTT_GOLDILOCKS, /* for alignment */ \
        .default_log_n = 20,                                             \
        .most_log_n = ZK_MAX_LOG_DOMAIN,                                 \
        .has_order_option = true,                                        \
        .result_bytes = sizeof(zk_ntt_result),                           \
        .load = zk_ntt_bench_load,                                       \
        .unload = zk_ntt_bench_unload,                                   \
        .plan = zk_ntt_bench_plan,                                       \
        .attach = zk_ntt_bench_attach,                                   \
        .detach = zk_ntt_bench_detach,                                   \
        .step = zk_ntt_bench_step,                                       \
        .verify = zk_ntt_bench_verify,                                   \
    })

zk_status zk_ntt_bench_load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                            const zk_host *host, zk_error *err);
void zk_ntt_bench_unload(void *shared);
zk_status zk_ntt_bench_plan(zk_plan *plan, const void *shared, const zk_device *device,
                            const zk_request *request, zk_error *err);
zk_status zk_ntt_bench_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                              zk_error *err);
void zk_ntt_bench_detach(void *attachment);
zk_step_outcome zk_ntt_bench_step(void *attachment, zk_step *step, zk_error *err);
zk_status zk_ntt_bench_verify(bool *valid, void *shared, const void *result, zk_error *err);
