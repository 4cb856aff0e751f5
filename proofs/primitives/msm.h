/* A benchmark of MSMs in any group: uniform scalars, and distinct points that stay on the device. The
 * points' discrete logarithms are known, so checking a result is one comparison. */
#pragma once

#include "runtime/selftest/reference.h"
#include "runtime/workload.h"

typedef struct {
    uint64_t vector; /* which scalars */
    zk_any_affine sum;
} zk_msm_result;

/* A pointer to the workload for one group. */
#define ZK_MSM_WORKLOAD(workload_name, group)                               \
    (&(const zk_workload){                                                  \
        .name = (workload_name),                                            \
        .summary = "one multi-scalar multiplication, with uniform scalars", \
        .variant = (group),                                                 \
        .default_log_n = 16,                                                \
        .most_log_n = ZK_MAX_LOG_DOMAIN,                                    \
        .has_table_option = true,                                           \
        .result_bytes = sizeof(zk_msm_result),                              \
        .load = zk_msm_bench_load,                                          \
        .unload = zk_msm_bench_unload,                                      \
        .plan = zk_msm_bench_plan,                                          \
        .attach = zk_msm_bench_attach,                                      \
        .detach = zk_msm_bench_detach,                                      \
        .step = zk_msm_bench_step,                                          \
        .set_waker = zk_msm_bench_set_waker,                                \
        .verify = zk_msm_bench_verify,                                      \
    })

zk_status zk_msm_bench_load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                            const zk_host *host, zk_error *err);
void zk_msm_bench_unload(void *shared);
zk_status zk_msm_bench_plan(zk_plan *plan, const void *shared, const zk_device *device,
                            const zk_request *request, zk_error *err);
zk_status zk_msm_bench_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                              zk_error *err);
void zk_msm_bench_detach(void *attachment);
zk_step_outcome zk_msm_bench_step(void *attachment, zk_step *step, zk_error *err);
void zk_msm_bench_set_waker(void *shared, const zk_waker *waker);
zk_status zk_msm_bench_verify(bool *valid, void *shared, const void *result, zk_error *err);
