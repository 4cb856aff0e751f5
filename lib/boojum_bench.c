#include <inttypes.h>

#include "lib/commit_bench.h"
#include "proofs/boojum/practice.h"
#include "proofs/boojum/stage.h"

#define LEAST_ROUNDS 3

typedef struct {
    const zk_bench_settings *settings;
    zk_executor *executor;
    zk_boojum_practice practice;
    uint64_t checks;
} bench;

static zk_status commit(void *context, _Atomic uint64_t *done, zk_error *err)
{
    bench *run = context;
    const zk_boojum_shape *shape = &run->practice.shape;
    if (run->settings->interrupted && run->settings->interrupted(run->settings->context))
        return zk_fail(err, ZK_E_CANCELLED, "the benchmark was stopped");
    const zk_boojum_commitment commitment = {*shape, run->practice.memory, .blocks_done = done};
    zk_status status = zk_boojum_commit(run->executor, &commitment, err);

    /* A share that another device has redone would spoil the figures. */
    for (size_t i = 0; i < zk_executor_count(run->executor) && status == ZK_OK; i++) {
        const char *fault = zk_executor_status(run->executor, i).fault;
        if (fault) status = zk_fail(err, ZK_E_DEVICE, "%s", fault);
    }
    for (uint64_t block = 0; block >> shape->log_extension == 0 && status == ZK_OK; block++) {
        const uint64_t row = (++run->checks * 0x9e3779b97f4a7c15 >> 32) % (UINT64_C(1) << shape->log_n);
        if (!zk_boojum_practice_has_leaf(&run->practice, block << shape->log_n | row))
            status = zk_fail(err, ZK_E_DEVICE,
                             "a device was wrong in block %" PRIu64 ": try `zkrig selftest`", block);
    }
    return status;
}

zk_status zk_bench_boojum(zk_bench_report *report, const zk_bench_settings *settings, zk_executor *executor,
                          zk_error *err)
{
    *report = (zk_bench_report){0};
    if (settings->request.batch > 1 || settings->request.streams > 1)
        return zk_fail(err, ZK_E_SETTING,
                       "%s is set, but the devices share one commitment at a time: leave it out",
                       settings->request.batch > 1 ? "--batch" : "--streams");
    bench run = {settings, .executor = executor};
    zk_status status =
        zk_boojum_practice_open(&run.practice, settings->options.log_n, settings->options.columns,
                                zk_executor_host(executor)->cpu, err);
    if (status == ZK_OK) status = commit(&run, NULL, err);
    const zk_shared_operation operation = {commit, &run, UINT64_C(1) << run.practice.shape.log_extension,
                                           LEAST_ROUNDS};
    if (status == ZK_OK)
        status = zk_bench_shared(report, settings, zk_executor_count(executor), &operation, err);
    zk_boojum_practice_close(&run.practice);
    report->interrupted |= status == ZK_E_CANCELLED;
    return report->interrupted ? ZK_OK : status;
}
