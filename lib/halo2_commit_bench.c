#include <inttypes.h>

#include "lib/commit_bench.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/stage.h"

typedef struct {
    const zk_bench_settings *settings;
    zk_executor *executor;
    zk_halo2_practice *practice;
    zk_halo2_settings stage;
    _Atomic uint64_t *columns_done; /* in this round */
} bench;

/* All of a column's calls come from one thread. */
static _Thread_local size_t device_at_work;

static zk_status check(const bench *run, bool is_right, const char *result, uint64_t column, zk_error *err)
{
    const zk_bench_settings *settings = run->settings;
    if (!is_right)
        return zk_fail(err, ZK_E_DEVICE, "%s gave column %" PRIu64 " %s: try `zkrig selftest`",
                       zk_device_describe(zk_executor_device(run->executor, device_at_work))->id, column,
                       result);
    if (settings->interrupted && settings->interrupted(settings->context))
        return zk_fail(err, ZK_E_CANCELLED, "the benchmark was stopped");
    return ZK_OK;
}

static zk_status fill(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    (void)err;
    const bench *run = context;
    zk_threads *threads = zk_executor_host(run->executor)->threads;
    zk_threads_enter(threads);
    zk_halo2_practice_fill(values, run->practice, column);
    zk_threads_leave(threads);
    return ZK_OK;
}

static zk_status take_commitment(void *context, uint64_t column, const zk_bn254_g1_affine *commitment,
                                 size_t device_index, zk_error *err)
{
    bench *run = context;
    device_at_work = device_index;
    run->columns_done[device_index]++;
    bool is_right = zk_halo2_practice_has_commitment(run->practice, column, commitment);
    return check(run, is_right, "a wrong commitment", column, err);
}

static zk_status take_coefficients(void *context, uint64_t column, const zk_scalar *coefficients,
                                   zk_error *err)
{
    const bench *run = context;
    bool is_right = zk_halo2_practice_has_coefficients(run->practice, column, coefficients);
    return check(run, is_right, "wrong coefficients", column, err);
}

static zk_status take_part(void *context, uint64_t column, uint64_t part, const zk_scalar *values,
                           zk_error *err)
{
    const bench *run = context;
    bool is_right = zk_halo2_practice_has_part(run->practice, column, part, values);
    return check(run, is_right, "a wrong extension", column, err);
}

static zk_status run_round(void *context, _Atomic uint64_t *done, zk_error *err)
{
    bench *run = context;
    run->columns_done = done;
    const zk_halo2_client client = {fill, take_commitment, take_coefficients, take_part, run};
    return zk_halo2_commit(run->executor, &run->stage, &client, err);
}

static zk_status measure(zk_bench_report *report, bench *run, zk_error *err)
{
    const size_t devices = zk_executor_count(run->executor);
    const uint64_t columns = run->settings->options.columns;
    const unsigned streams = run->stage.streams ? run->stage.streams : ZK_DEFAULT_STREAMS;
    _Atomic uint64_t uncounted[ZK_MAX_DEVICES] = {0};
    run->stage.columns = zk_min(columns, devices * streams);
    const zk_status status = run_round(run, uncounted, err);
    run->stage.columns = columns;
    const zk_shared_operation operation = {run_round, run, columns, .least_rounds = 1};
    return status == ZK_OK ? zk_bench_shared(report, run->settings, devices, &operation, err) : status;
}

/* So that a refusal comes at once, and names all that the benchmark needs. */
static zk_status check_room(const bench *run, bool small, zk_error *err)
{
    const zk_halo2_shape shape = run->stage.shape;
    const zk_bases_shape bases = zk_halo2_bases_shape(shape);
    zk_status status = ZK_E_NOMEM;
    for (size_t i = 0; i < zk_executor_count(run->executor) && status != ZK_OK; i++) {
        const zk_device *device = zk_executor_device(run->executor, i);
        const zk_footprint besides = {zk_bases_bytes(device, &bases),
                                      zk_halo2_practice_bytes(shape.log_n, small)};
        status = zk_halo2_check_room(device, shape, besides, err);
    }
    return status;
}

zk_status zk_bench_halo2_commit(zk_bench_report *report, const zk_bench_settings *settings, bool small,
                                zk_executor *executor, zk_error *err)
{
    *report = (zk_bench_report){0};
    if (settings->request.batch > 1)
        return zk_fail(err, ZK_E_SETTING,
                       "--batch is set, but a stream takes one column at a time: leave it out");
    const zk_halo2_shape shape = {settings->options.log_n, ZK_HALO2_PRACTICE_LOG_EXTENSION};
    zk_replicas g_lagrange = {0};
    bench run = {settings, executor, .stage = {shape, .g_lagrange = &g_lagrange, settings->request.streams}};
    zk_status status = zk_halo2_check_shape(shape, err);
    if (status == ZK_OK) status = check_room(&run, small, err);
    if (status == ZK_OK)
        status = zk_halo2_practice_new(&run.practice, shape.log_n, small, zk_executor_host(executor), err);
    if (status == ZK_OK)
        status = zk_replicas_allocate(&g_lagrange, executor, zk_halo2_bases_shape(shape), err);
    if (status == ZK_OK)
        status = zk_replicas_fill(&g_lagrange, executor, zk_halo2_practice_bases(run.practice), err);
    if (status == ZK_OK) status = measure(report, &run, err);
    zk_replicas_free(&g_lagrange);
    zk_halo2_practice_free(run.practice);
    report->interrupted |= status == ZK_E_CANCELLED;
    return report->interrupted ? ZK_OK : status;
}
