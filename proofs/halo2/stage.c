#include "proofs/halo2/stage.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/log.h"
#include "proofs/halo2/domain.h"
#include "runtime/plan.h"

/* A lane and the thread that drives it. */
typedef struct {
    zk_halo2_stage *stage;
    size_t device_index;
    zk_bases *own_bases; /* each device's first runner has them, unless the caller does */
    zk_halo2_lane lane;
    pthread_t thread;
} runner;

typedef zk_status runner_task(runner *self, zk_error *err);

struct zk_halo2_stage {
    /* What is under way. */
    runner_task *task;
    const zk_bn254_g1_affine *points;
    const zk_halo2_client *client;
    uint64_t columns;
    _Atomic uint64_t next_column;
    atomic_bool failed;
    zk_error failure; /* written by whoever set `failed` */

    size_t runner_count;
    runner runners[];
};

zk_status zk_halo2_check_shape(zk_halo2_shape shape, zk_error *err)
{
    if (shape.log_n > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_MISUSE, "k is %u, expected at most %d", shape.log_n, ZK_MAX_LOG_DOMAIN);
    if (shape.log_extension > ZK_HALO2_MAX_LOG_EXTENDED - shape.log_n)
        return zk_fail(err, ZK_E_MISUSE,
                       "2^%u rows cannot be extended 2^%u-fold: BN254's largest domain is 2^%d", shape.log_n,
                       shape.log_extension, ZK_HALO2_MAX_LOG_EXTENDED);
    return ZK_OK;
}

/* Planning. Lanes are dealt out in rounds, so every device has one before any has two. */

static unsigned lanes_wanted(const zk_halo2_settings *settings, const zk_device *device)
{
    if (settings->streams) return settings->streams;
    const bool cannot_overlap =
        zk_device_describe(device)->is_host && zk_threads_count(settings->threads) == 1;
    return cannot_overlap ? 1 : ZK_DEFAULT_STREAMS;
}

/* What a device needs to have this many lanes, while `host_bytes` are promised elsewhere. */
static zk_plan plan_for(const zk_halo2_settings *settings, const zk_device *device, unsigned lanes,
                        uint64_t host_bytes)
{
    const zk_bases_shape bases = zk_halo2_bases_shape(settings->shape);
    zk_plan plan = zk_halo2_lane_plan(device, settings->shape);
    plan.device_bytes *= lanes;
    if (lanes > 0 && !settings->bases) plan.device_bytes += zk_bases_bytes(device, &bases);
    plan.host_bytes = host_bytes + lanes * plan.host_bytes;
    return plan;
}

static uint64_t host_share(const zk_plan *plan, const zk_device *device)
{
    const zk_device_info *info = zk_device_describe(device);
    return plan->host_bytes + (info->memory == info->host_memory ? plan->device_bytes : 0);
}

static zk_status refuse(const zk_halo2_settings *settings, const zk_device *device, uint64_t host_bytes,
                        zk_error *err)
{
    const zk_device_info *info = zk_device_describe(device);
    const zk_plan least = plan_for(settings, device, 1, host_bytes);
    char work[64];
    snprintf(work, sizeof work, "halo2's commit stage at k = %u on %s", settings->shape.log_n, info->id);
    zk_error reason;
    zk_plan_refuse(&least, device, work, &reason);

    const uint64_t needed = host_share(&least, device), mebibyte = 1 << 20;
    if (needed <= zk_budget_left(info->host_memory)) return zk_fail(err, ZK_E_NOMEM, "%s", reason.message);
    const uint64_t limit = zk_budget_host_limit_for(info->host_memory->used + needed);
    return zk_fail(err, ZK_E_NOMEM, "%s; a limit of %" PRIu64 "M is enough", reason.message,
                   zk_div_ceil(limit, mebibyte));
}

/* Sets each runner's device, and their count. */
static zk_status deal_lanes(zk_halo2_stage *stage, const zk_halo2_settings *settings, const bool *left_out,
                            zk_error *err)
{
    uint64_t host_bytes = settings->other_host_bytes;
    zk_error refusal = {0};
    for (unsigned round = 0; round < ZK_MAX_STREAMS; round++) {
        for (size_t i = 0; i < settings->device_count && stage->runner_count < settings->columns; i++) {
            const zk_device *device = settings->devices[i];
            if (left_out[i]) continue;
            unsigned lanes = 0;
            for (size_t j = 0; j < stage->runner_count; j++) lanes += stage->runners[j].device_index == i;
            if (lanes < round || lanes == lanes_wanted(settings, device)) continue;

            const zk_plan so_far = plan_for(settings, device, lanes, 0),
                          plan =
                              plan_for(settings, device, lanes + 1, host_bytes - host_share(&so_far, device));
            if (zk_plan_fits(&plan, device)) {
                stage->runners[stage->runner_count++].device_index = i;
                host_bytes = host_share(&plan, device);
            } else if (lanes == 0) {
                refuse(settings, device, host_bytes, &refusal);
                if (settings->device_count > 1) zk_log(ZK_LOG_WARNING, "%s", refusal.message);
            }
        }
    }
    return stage->runner_count > 0 ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "%s", refusal.message);
}

static zk_status open_runner(zk_halo2_stage *stage, runner *self, const zk_halo2_settings *settings,
                             zk_error *err)
{
    zk_device *device = settings->devices[self->device_index];
    const runner *first = stage->runners;
    while (first->device_index != self->device_index) first++;
    const zk_bases_shape shape = zk_halo2_bases_shape(settings->shape);
    zk_status status = ZK_OK;
    if (first == self && !settings->bases) status = zk_bases_new(&self->own_bases, device, &shape, err);
    if (status != ZK_OK) return status;
    const zk_bases *bases = settings->bases ? settings->bases[self->device_index] : first->own_bases;

    const double patience = zk_device_describe(device)->is_host ? (double)INFINITY : settings->watchdog;
    self->stage = stage;
    self->lane = (zk_halo2_lane){device, settings->shape, bases, settings->threads, .patience = patience};
    return zk_halo2_lane_open(&self->lane, err);
}

/* A device's other lanes come after the one that has its bases, and may have work queued on them. */
static void close_runners(zk_halo2_stage *stage)
{
    while (stage->runner_count > 0) {
        runner *last = &stage->runners[--stage->runner_count];
        zk_halo2_lane_close(&last->lane);
        zk_bases_free(last->own_bases);
        *last = (runner){0};
    }
}

/* A device that fails, or refuses memory which its budget promised, is left out, and the others are dealt
 * again. */
static zk_status open_runners(zk_halo2_stage *stage, const zk_halo2_settings *settings, bool *left_out,
                              zk_error *err)
{
    size_t devices_left = 0;
    for (size_t i = 0; i < settings->device_count; i++) {
        left_out[i] = settings->bases && !settings->bases[i];
        devices_left += !left_out[i];
    }
    for (;;) {
        zk_status status = deal_lanes(stage, settings, left_out, err);
        if (status != ZK_OK) return status;
        zk_error reason;
        runner *it = stage->runners;
        while ((status = open_runner(stage, it, settings, &reason)) == ZK_OK)
            if (++it == stage->runners + stage->runner_count) return ZK_OK;
        if (--devices_left == 0) return zk_fail(err, status, "%s", reason.message);
        zk_log(ZK_LOG_WARNING, "%s", reason.message);
        left_out[it->device_index] = true;
        close_runners(stage);
    }
}

zk_status zk_halo2_stage_new(zk_halo2_stage **out, const zk_halo2_settings *settings, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_halo2_check_shape(settings->shape, err);
    if (status != ZK_OK) return status;
    zk_halo2_stage *stage =
        calloc(1, sizeof *stage + settings->device_count * ZK_MAX_STREAMS * sizeof(runner));
    bool *left_out = calloc(settings->device_count, sizeof *left_out);
    status = stage && left_out
                 ? open_runners(stage, settings, left_out, err)
                 : zk_fail(err, ZK_E_NOMEM, "the system has no memory left for halo2's commit stage");
    free(left_out);
    if (status == ZK_OK)
        *out = stage;
    else
        zk_halo2_stage_free(stage);
    return status;
}

size_t zk_halo2_stage_lanes(const zk_halo2_stage *stage)
{
    return stage->runner_count;
}

void zk_halo2_stage_free(zk_halo2_stage *stage)
{
    if (stage) close_runners(stage);
    free(stage);
}

/* Running */

static void record_failure(zk_halo2_stage *stage, zk_status status, const zk_error *reason)
{
    if (status == ZK_OK || atomic_exchange(&stage->failed, true)) return;
    zk_error_set(&stage->failure, status, "%s", reason->message);
}

static void *run_task(void *argument)
{
    runner *self = argument;
    zk_error reason = {0};
    record_failure(self->stage, self->stage->task(self, &reason), &reason);
    return NULL;
}

/* The calling thread drives the first lane. */
static zk_status on_every_lane(zk_halo2_stage *stage, runner_task *task, zk_error *err)
{
    stage->task = task;
    stage->failed = false;
    size_t started = 1;
    for (; started < stage->runner_count; started++) {
        runner *it = &stage->runners[started];
        zk_error reason;
        zk_status status = zk_thread_start(&it->thread, "zk-halo2", run_task, it, &reason);
        record_failure(stage, status, &reason);
        if (status != ZK_OK) break;
    }
    run_task(&stage->runners[0]);
    while (--started > 0) pthread_join(stage->runners[started].thread, NULL);
    return stage->failed ? zk_fail(err, stage->failure.status, "%s", stage->failure.message) : ZK_OK;
}

static zk_status load_bases(runner *self, zk_error *err)
{
    return self->own_bases ? zk_halo2_lane_prepare(&self->lane, self->own_bases, self->stage->points, err)
                           : ZK_OK;
}

zk_status zk_halo2_stage_load(zk_halo2_stage *stage, const zk_bn254_g1_affine *g_lagrange, zk_error *err)
{
    stage->points = g_lagrange;
    return on_every_lane(stage, load_bases, err);
}

static zk_status run_column(runner *self, uint64_t column, zk_error *err)
{
    const zk_halo2_client *client = self->stage->client;
    zk_halo2_lane *lane = &self->lane;
    zk_scalar *window = zk_halo2_lane_window(lane);
    zk_bn254_g1_affine commitment;
    zk_status status = client->fill(client->context, column, window, err);
    if (status == ZK_OK)
        status = zk_halo2_lane_commit(&commitment, lane, client->take_coefficients || client->take_part, err);
    if (status == ZK_OK)
        status = client->take_commitment(client->context, column, &commitment, self->device_index, err);
    if (status == ZK_OK && client->take_coefficients) {
        status = zk_halo2_lane_coefficients(lane, err);
        if (status == ZK_OK) status = client->take_coefficients(client->context, column, window, err);
    }
    const uint64_t parts = client->take_part ? UINT64_C(1) << lane->shape.log_extension : 0;
    for (uint64_t part = 0; part < parts && status == ZK_OK && !self->stage->failed; part++) {
        status = zk_halo2_lane_part(lane, part, err);
        if (status == ZK_OK) status = client->take_part(client->context, column, part, window, err);
    }
    return status;
}

/* Each lane's first column is set aside for it, so that a short run still reaches every device. */
static zk_status run_columns(runner *self, zk_error *err)
{
    zk_halo2_stage *stage = self->stage;
    zk_status status = ZK_OK;
    for (uint64_t column = (uint64_t)(self - stage->runners);
         column < stage->columns && status == ZK_OK && !stage->failed; column = stage->next_column++)
        status = run_column(self, column, err);
    return status;
}

zk_status zk_halo2_stage_run(zk_halo2_stage *stage, uint64_t columns, const zk_halo2_client *client,
                             zk_error *err)
{
    stage->client = client;
    stage->columns = columns;
    stage->next_column = stage->runner_count;
    return on_every_lane(stage, run_columns, err);
}
